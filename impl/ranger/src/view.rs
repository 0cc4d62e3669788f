//! What is known at one point: the ranger's cache, plus a stack of *layers* that hold temporary assumptions.
//!
//! Forward evaluation, backward solving and relations read values only through a [`View`], so the same code serves the
//! whole function, an edge, one arm of a select and a path. A layer holds only what it adds, and asks the view below it
//! for the rest.

use std::cell::RefCell;
use std::rc::Rc;

use smallvec::SmallVec;
use thimble_ir::{Edge, Point, Type, Value};
use thimble_range::{Range, narrow_by_relation};
use thimble_word::Relation;

use crate::cache::Entry;
use crate::implications::{Implications, Link, LinkKind, Links};
use crate::sites::dependencies;
use crate::{Known, Ranger, Why};

/// Through how many definitions the narrowing of a value is propagated to the values computed from it.
const RECOMPUTE_DEPTH: u8 = 4;
/// The same for a quick ranger.
const QUICK_RECOMPUTE_DEPTH: u8 = 2;
/// Through how many definitions in the blocks of a path a value is followed.
const PATH_DEPTH: u8 = 8;
/// How much of [`RECOMPUTE_DEPTH`] a step to a related value uses up. Each link has a reverse link, so only a few such
/// steps can be allowed.
const BOUND_STEP: u8 = 2;
/// How many links are used to bound a related value in turn, nearest first.
const MAX_FAR_BOUNDS: usize = 3;

/// The ranges that have been computed for the values that a block defines anew.
type Renewed = RefCell<SmallVec<[(Value, Known); 2]>>;

pub(crate) enum Layer {
    /// A condition holds.
    Assumed(Rc<Implications>),
    /// A block was entered. Its values, and those of the blocks that it dominates, are defined anew, so earlier facts
    /// about their names no longer apply.
    Entered { edge: Edge, ranges: Renewed },
}

#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub ranger: &'a Ranger<'a>,
    base: Point,
    layers: &'a [Layer],
    /// One more assumption, above the layers.
    pending: Option<&'a Implications>,
    /// Whether ranges are read from the cache as they are, without recomputing them or using relations.
    pub is_shallow: bool,
    recompute_depth: u8,
    path_depth: u8,
}

/// The top layer of a view, with the view below it.
enum Top<'a> {
    Tables,
    Assumed(&'a Implications, View<'a>),
    Entered(Edge, &'a Renewed, View<'a>),
}

fn full_depth(ranger: &Ranger<'_>) -> u8 {
    if ranger.settings.quick { QUICK_RECOMPUTE_DEPTH } else { RECOMPUTE_DEPTH }
}

impl<'a> View<'a> {
    pub fn at(ranger: &'a Ranger<'a>, base: Point) -> Self {
        let (recompute_depth, path_depth) = (full_depth(ranger), PATH_DEPTH);
        Self { ranger, base, layers: &[], pending: None, is_shallow: false, recompute_depth, path_depth }
    }

    /// The view from which an entry of the tables is computed.
    pub fn for_tables(ranger: &'a Ranger<'a>, base: Point) -> Self {
        Self { is_shallow: ranger.settings.quick, ..Self::at(ranger, base) }
    }

    /// This view, with narrowing propagated only to a value's direct users.
    pub fn nearsighted(self) -> Self {
        Self { recompute_depth: 1, ..self }
    }

    pub fn under(self, layers: &'a [Layer]) -> Self {
        Self { layers, ..self }
    }

    /// This view with one more assumption, in place of any pending one.
    pub fn assuming(self, implications: &'a Implications) -> Self {
        Self { pending: Some(implications), ..self }
    }

    /// Whether this view is used to recompute a value, where the more expensive rules are not worth their cost.
    pub fn is_recomputing(self) -> bool {
        self.pending.is_some() || self.recompute_depth < full_depth(self.ranger)
    }

    /// The point at which the cache is read, below all layers.
    pub fn base(self) -> Point {
        self.base
    }

    #[inline]
    fn top(self) -> Top<'a> {
        if let Some(implications) = self.pending {
            return Top::Assumed(implications, Self { pending: None, ..self });
        }
        match self.layers.split_last() {
            None => Top::Tables,
            Some((Layer::Assumed(implications), layers)) => Top::Assumed(implications, self.under(layers)),
            Some((Layer::Entered { edge, ranges }, layers)) => Top::Entered(*edge, ranges, self.under(layers)),
        }
    }

    /// The last edge that the view's path took, and the view on that edge.
    pub fn last_entry(mut self) -> Option<(Edge, Self)> {
        loop {
            match self.top() {
                Top::Tables => return None,
                Top::Assumed(_, below) => self = below,
                Top::Entered(edge, _, below) => return Some((edge, below)),
            }
        }
    }

    pub fn range(self, value: Value) -> Known {
        if self.ranger.function.as_constant(value).is_some() {
            return self.ranger.defined(value);
        }
        match self.top() {
            Top::Tables => self.range_in_tables(value),
            Top::Assumed(implications, below) => self.range_assuming(value, implications, below),
            Top::Entered(edge, ranges, below) => {
                if !self.is_renewed(value, edge) {
                    return self.after_accesses(value, edge, below.range(value));
                }
                if let Some((_, known)) = ranges.borrow().iter().find(|(named, _)| *named == value) {
                    return known.clone();
                }
                let known = self.range_when_entered(value, edge, below);
                ranges.borrow_mut().push((value, known.clone()));
                known
            }
        }
    }

    fn range_in_tables(self, value: Value) -> Known {
        let Entry { known, links } = self.ranger.cached(value, self.base);
        let may_narrow = !self.is_shallow
            && ((links.is_some() && self.recompute_depth >= BOUND_STEP)
                || self.has_news_in_tables(value, self.recompute_depth));
        if may_narrow { self.ranger.refined(value, self.base, self.recompute_depth) } else { known }
    }

    /// Computes the range that [`Ranger::refined`] caches.
    pub fn refine(self, value: Value, recompute_depth: u8) -> Known {
        let (view, Entry { mut known, links }) =
            (Self { recompute_depth, ..self }, self.ranger.cached(value, self.base));
        if view.has_news_in_tables(value, recompute_depth) {
            known = view.recomputed(value, known);
        }
        view.bounded_by(links.iter().flat_map(|links| links.iter().copied()), known, |_| true)
    }

    /// Whether a value that `value` is computed from has been narrowed since `value` was defined.
    fn has_news_in_tables(self, value: Value, depth: u8) -> bool {
        let ranger = self.ranger;
        let defined_at = ranger.positions.after(value);
        let has_later_site = |operand: Value| {
            let site = ranger.last_narrowing(operand, self.base);
            site.is_some_and(|site| !ranger.dominators.point_dominates(site, defined_at))
        };
        depth > 0
            && defined_at.block != self.base.block
            && dependencies(ranger.function, value)
                .iter()
                .any(|&operand| has_later_site(operand) || self.has_news_in_tables(operand, depth - 1))
    }

    fn range_assuming(self, value: Value, implications: &Implications, below: Self) -> Known {
        if let Some(why) = implications.contradiction {
            return Known { range: Range::empty(self.ranger.width(value)), why };
        }
        let implied = implications.range(value);
        // The view below could only show that the assumption never holds, and solving it has mostly found that out.
        if let Some(constant) = implied.filter(|it| self.ranger.settings.quick && it.range.as_constant().is_some()) {
            return constant.clone();
        }
        let mut known = below.range(value);
        if let Some(implied) = implied {
            known = self.ranger.evidence.meet(known, implied);
        }
        if self.is_shallow {
            return known;
        }
        if self.has_news_in(implications, value, self.recompute_depth) {
            known = self.recomputed(value, known);
        }
        if implications.ranges.is_empty() || self.is_recomputing() {
            return known;
        }
        self.bounded_by(below.links(value).iter().copied(), known, |other| implications.range(other).is_some())
    }

    fn has_news_in(self, implications: &Implications, value: Value, depth: u8) -> bool {
        let is_news =
            |source: Value| implications.mentions(source) || self.has_news_in(implications, source, depth - 1);
        depth > 0
            && (dependencies(self.ranger.function, value).iter().any(|&operand| is_news(operand))
                || self.alias(value).is_some_and(is_news))
    }

    fn recomputed(self, value: Value, known: Known) -> Known {
        if known.range.as_constant().is_some() {
            return known;
        }
        let view = Self { recompute_depth: self.recompute_depth - 1, ..self };
        let again = self.alias(value).map_or_else(|| view.fold(value), |input| view.range(input));
        self.ranger.evidence.meet(known, &again)
    }

    /// Narrows a value by the ranges of those related values that satisfy `is_news`.
    fn bounded_by(self, links: impl Iterator<Item = Link>, mut known: Known, is_news: impl Fn(Value) -> bool) -> Known {
        let Some(recompute_depth) = self.recompute_depth.checked_sub(BOUND_STEP) else { return known };
        let evidence = &self.ranger.evidence;
        for link in links.take(if recompute_depth == 0 { MAX_FAR_BOUNDS } else { usize::MAX }) {
            if let LinkKind::Related(relation, other) = link.kind
                && is_news(other)
                && let bound = (Self { recompute_depth, ..self }).range(other)
                && !bound.range.is_full()
                && (relation != !Relation::EQUAL || bound.range.as_constant().is_some())
            {
                let range = narrow_by_relation(&known.range, relation, &bound.range);
                if range != known.range {
                    known = Known { range, why: evidence.both(known.why, evidence.both(link.why, bound.why)) };
                }
            }
        }
        known
    }

    /// Whether taking an edge redefines a value or takes it out of scope.
    pub fn is_renewed(self, value: Value, edge: Edge) -> bool {
        let function = self.ranger.function;
        function.block_of(value).is_some_and(|block| self.ranger.dominators.dominates(function.target(edge), block))
    }

    /// Translates a value to just before an edge: a phi of the edge's target becomes its input. `None` if the value
    /// does not exist there.
    #[inline(always)]
    pub fn before_edge(self, value: Value, edge: Edge) -> Option<Value> {
        let function = self.ranger.function;
        if function[value].is_phi() && function.block_of(value) == Some(function.target(edge)) {
            return Some(function.phi_input(value, edge));
        }
        (!self.is_renewed(value, edge)).then_some(value)
    }

    fn range_when_entered(self, value: Value, edge: Edge, below: Self) -> Known {
        let function = self.ranger.function;
        let known = match (self.before_edge(value, edge), self.path_depth.checked_sub(1)) {
            (Some(input), _) => below.range(input),
            (None, _) if dependencies(function, value).is_empty() => self.ranger.defined(value),
            (None, Some(path_depth)) => self
                .ranger
                .promised(value, Self { path_depth, recompute_depth: full_depth(self.ranger), ..self }.fold(value)),
            (None, None) => {
                self.ranger.cut_short.set(true);
                self.ranger.defined(value)
            }
        };
        self.after_accesses(value, edge, known)
    }

    /// Excludes null from a pointer's range if the entered block accesses memory through it.
    #[inline(always)]
    fn after_accesses(self, value: Value, edge: Edge, known: Known) -> Known {
        let (ranger, end) = (self.ranger, Point::end(self.ranger.function.target(edge)));
        let is_accessed_here =
            || ranger.last_narrowing(value, end).is_some_and(|site| site.block == end.block && site.position > 0);
        if ranger.function[value].ty == Type::POINTER && known.range.contains(0) && is_accessed_here() {
            return ranger.evidence.meet(known, &ranger.cached(value, end).known);
        }
        known
    }

    /// The input that a phi took on the view's path, unless that input has been redefined since. The two are then the
    /// same value.
    #[inline]
    pub fn alias(self, value: Value) -> Option<Value> {
        let function = self.ranger.function;
        let enters_home = |layer: &Layer| matches!(layer, Layer::Entered { edge, .. } if function.block_of(value) == Some(function.target(*edge)));
        if function[value].is_phi() && self.layers.iter().any(enters_home) { self.input_taken(value) } else { None }
    }

    fn input_taken(self, value: Value) -> Option<Value> {
        let (edge, below) = self.last_entry()?;
        let earlier = self.before_edge(value, edge)?;
        let input = if earlier == value { below.input_taken(value)? } else { earlier };
        (!self.is_renewed(input, edge) && self.ranger.function.as_constant(input).is_none()).then_some(input)
    }

    pub fn links(self, value: Value) -> Links {
        let mut links = self.learned_links(value);
        if let Some(input) = self.alias(value) {
            links.push(Link { kind: LinkKind::Related(Relation::EQUAL, input), why: Why::NOTHING });
        }
        links
    }

    fn learned_links(self, value: Value) -> Links {
        match self.top() {
            Top::Tables => {
                let site = self.ranger.nearest_site(value, self.base);
                let links = site.and_then(|(_, site)| self.ranger.at_site(value, Some(site)).links);
                links.map(|links| Links::from_slice(&links)).unwrap_or_default()
            }
            Top::Assumed(implications, below) => {
                let mut links = below.learned_links(value);
                if !implications.links.is_empty() {
                    links.insert_many(0, implications.links_of(value));
                }
                links
            }
            Top::Entered(edge, _, below) => {
                let earlier =
                    self.before_edge(value, edge).filter(|&input| input == value || self.is_renewed(input, edge));
                let mut links = earlier.map(|earlier| below.learned_links(earlier)).unwrap_or_default();
                links.retain(|link| match link.kind {
                    LinkKind::Related(_, named) | LinkKind::NoOverflow(named) => !self.is_renewed(named, edge),
                    LinkKind::Default(_) => true,
                });
                links
            }
        }
    }
}
