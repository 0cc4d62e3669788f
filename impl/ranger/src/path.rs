//! The path solver: layers of knowledge over the ranger, pushed as a path goes on and popped to try another way.

use std::cell::RefCell;
use std::rc::Rc;

use thimble_ir::{Block, Edge, Point, Value};
use thimble_word::Relation;

use crate::implications::Implications;
use crate::view::{Layer, View};
use crate::{Choices, Known, Range, Ranger, Related, Why};

/// What is known after starting at the end of one block and going some way on.
///
/// Values from before the path are read from the ranger's tables. A path may cross back edges: a name that it defines
/// again is a new value from there on. Pushing a layer costs what is learned in it, and popping frees that.
pub struct Path<'r> {
    ranger: &'r Ranger<'r>,
    start: Point,
    layers: Vec<Layer>,
}

impl<'r> Path<'r> {
    pub(crate) fn new(ranger: &'r Ranger<'r>, start: Block) -> Self {
        Self { ranger, start: Point::end(start), layers: Vec::new() }
    }

    /// Goes along an edge out of the block where the path is, to the end of its target.
    pub fn follow(&mut self, edge: Edge) {
        self.assume(edge);
        self.enter(edge);
    }

    /// Learns what taking an edge says. It must leave the block where the path is or, when the path goes on down the
    /// dominator tree without entering more blocks, be the only way into the next block there.
    pub fn assume(&mut self, edge: Edge) {
        let source = self.ranger.function.source(edge);
        if self.ranger.function.condition(source).is_some() {
            // What the tables hold for an edge is as good, unless the path has something to add.
            let is_affected = self.ranger.exports_any(source, |value| self.has_news_of(value));
            let is_tabled = !is_affected && !self.ranger.sites.exports_of(source).is_empty();
            let implications =
                if is_tabled { self.ranger.implications(edge) } else { Rc::new(self.view().solve_edge(edge)) };
            self.layers.push(Layer::Assumed(implications));
        }
    }

    /// Learns that a condition is well defined and has an outcome, as if a branch had tested it. The evidence of later
    /// answers does not show this, so they cannot be certified.
    pub fn suppose(&mut self, condition: Value, outcome: bool) {
        let implications = self.view().solve(condition, Known::plainly(Range::boolean(outcome)));
        self.layers.push(Layer::Assumed(Rc::new(implications)));
    }

    /// Learns that two integers of one type are equal. As with [`Self::suppose`], later answers cannot be certified.
    pub fn suppose_equal(&mut self, left: Value, right: Value) {
        let both = self.ranger.evidence.meet(self.range(left), &self.range(right));
        let mut implications = Implications::default();
        implications.set_range(left, both.clone());
        if self.ranger.function.as_constant(right).is_none() {
            implications.set_range(right, both);
            implications.relate(left, Relation::EQUAL, right, Why::NOTHING);
        }
        self.layers.push(Layer::Assumed(Rc::new(implications)));
    }

    fn has_news_of(&self, value: Value) -> bool {
        self.layers.iter().any(|layer| match layer {
            Layer::Assumed(implications) => implications.mentions(value),
            Layer::Entered { edge, .. } => {
                (self.ranger.function[value].is_phi() && self.view().is_renewed(value, *edge))
                    || (!self.ranger.settings.quick && self.ranger.is_narrowed_on_way_in(value, *edge))
            }
        })
    }

    /// Goes along an edge without learning from its condition.
    pub fn enter(&mut self, edge: Edge) {
        self.layers.push(Layer::Entered { edge, ranges: RefCell::default() });
    }

    /// How many layers the path has, to come back to with [`Self::pop_to`].
    pub fn height(&self) -> usize {
        self.layers.len()
    }

    /// Forgets all that was learned since the path had this height.
    pub fn pop_to(&mut self, height: usize) {
        self.layers.truncate(height);
    }

    /// Why no run takes this path, if that is known.
    pub fn why_impossible(&self) -> Option<Why> {
        self.layers.iter().find_map(|layer| match layer {
            Layer::Assumed(implications) => implications.contradiction,
            Layer::Entered { .. } => None,
        })
    }

    /// The range of a value that exists where the path is.
    pub fn range(&self, value: Value) -> Known {
        self.view().range(value)
    }

    /// How two values are ordered where the path is.
    pub fn relation(&self, left: Value, right: Value) -> Related {
        self.view().relation(left, right)
    }

    /// The labels that the block where the path is can choose, if they all lead along one edge.
    pub fn decision(&self, block: Block) -> Option<Choices> {
        self.view().choices(block, true)
    }

    fn view(&self) -> View<'_> {
        View::at(self.ranger, self.start).under(&self.layers)
    }
}
