//! The path solver. It keeps a stack of temporary assumptions (*layers*) on top of the ranger, pushes them as the path
//! is extended, and pops them to backtrack.

use std::cell::RefCell;
use std::rc::Rc;

use thimble_ir::{Block, Edge, Point, Value};
use thimble_word::Relation;

use crate::implications::Implications;
use crate::view::{Layer, View};
use crate::{Choices, Known, Range, Ranger, Related, Why};

/// Enough for most paths that the threader asks about.
const USUAL_LAYERS: usize = 6;

/// What is known along a path that starts at the end of one block.
///
/// Values defined before the path are read from the ranger's cache. A path may cross back edges: an SSA name that it
/// defines again denotes a new value from there on. The cost of pushing a layer is proportional to what the layer adds,
/// and popping it frees that.
pub struct Path<'r> {
    ranger: &'r Ranger<'r>,
    start: Point,
    layers: Vec<Layer>,
}

impl<'r> Path<'r> {
    pub(crate) fn new(ranger: &'r Ranger<'r>, start: Block) -> Self {
        Self { ranger, start: Point::end(start), layers: Vec::with_capacity(USUAL_LAYERS) }
    }

    /// Extends the path along an edge out of its current block, to the end of the edge's target.
    pub fn follow(&mut self, edge: Edge) {
        self.assume(edge);
        self.enter(edge);
    }

    /// Assumes the condition of an edge. The edge must leave the path's current block. Or, if the path continues down
    /// the dominator tree without entering more blocks, it must be the only edge into the next block there.
    pub fn assume(&mut self, edge: Edge) {
        let source = self.ranger.function.source(edge);
        if self.ranger.function.condition(source).is_some() {
            // The cached implications of the edge are just as precise, unless the path knows more about one of its
            // exports.
            let is_affected = self.ranger.exports_any(source, |value| self.has_news_of(value));
            let is_tabled = !is_affected && !self.ranger.sites.exports_of(source).is_empty();
            let implications =
                if is_tabled { self.ranger.implications(edge) } else { Rc::new(self.view().solve_edge(edge)) };
            self.layers.push(Layer::Assumed(implications));
        }
    }

    /// Assumes that a condition is well defined and has this outcome, as if a branch had tested it. The assumption is
    /// not recorded in the evidence, so later answers cannot be certified.
    pub fn suppose(&mut self, condition: Value, outcome: bool) {
        let implications = self.view().solve(condition, Known::plainly(Range::boolean(outcome)));
        self.layers.push(Layer::Assumed(Rc::new(implications)));
    }

    /// As [`Self::suppose`], but quicker, because nothing is inferred about what the condition is computed from.
    pub fn suppose_plainly(&mut self, condition: Value, outcome: bool) {
        let mut implications = Implications::default();
        implications.set_range(condition, Known::plainly(Range::boolean(outcome)));
        self.layers.push(Layer::Assumed(Rc::new(implications)));
    }

    /// Assumes that two integers of one type are equal. As with [`Self::suppose`], later answers cannot be certified.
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

    /// Extends the path along an edge, without assuming the edge's condition.
    pub fn enter(&mut self, edge: Edge) {
        self.layers.push(Layer::Entered { edge, ranges: RefCell::default() });
    }

    /// The number of layers, to return to with [`Self::pop_to`].
    pub fn height(&self) -> usize {
        self.layers.len()
    }

    /// Forgets all that was learned since the path had this height.
    pub fn pop_to(&mut self, height: usize) {
        self.layers.truncate(height);
    }

    /// The evidence that the path is infeasible, if there is any.
    pub fn why_impossible(&self) -> Option<Why> {
        self.layers.iter().find_map(|layer| match layer {
            Layer::Assumed(implications) => implications.contradiction,
            Layer::Entered { .. } => None,
        })
    }

    /// The range of a value at the end of the path. The value must exist there.
    pub fn range(&self, value: Value) -> Known {
        self.view().range(value)
    }

    /// The relation between two values at the end of the path.
    pub fn relation(&self, left: Value, right: Value) -> Related {
        self.view().relation(left, right)
    }

    /// The successors that the path's current block can take, if they all share one edge.
    pub fn decision(&self, block: Block) -> Option<Choices> {
        self.view().choices(block, true)
    }

    fn view(&self) -> View<'_> {
        View::at(self.ranger, self.start).under(&self.layers)
    }
}
