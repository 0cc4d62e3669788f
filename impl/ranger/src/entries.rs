//! Computes the cache entries: a range at a definition, a range at a site, and whether a block is unreachable.

use thimble_certificate::{Premise, Statement};
use thimble_ir::{Block, Edge, Model, Point, Type, Value};
use thimble_range::Range;

use crate::cache::Entry;
use crate::implications::Implications;
use crate::sites::Site;
use crate::view::View;
use crate::{Argument, Known, Ranger, Why};

/// How many of a value's links are propagated from one site to the next, nearest first.
const MAX_LINKS: usize = 12;

impl Ranger<'_> {
    pub(crate) fn compute_definition(&self, value: Value) -> Known {
        if self.function[value].is_phi() {
            return self.compute_phi(value);
        }
        let known = self.promised(value, View::for_tables(self, self.positions.before(value)).fold(value));
        self.evidence.condense(value, self.positions.after(value), known)
    }

    /// Narrows a value's range by its attributes and metadata.
    pub(crate) fn promised(&self, value: Value, known: Known) -> Known {
        let promise = self.function[value].promise().filter(|promise| !promise.intervals.is_empty());
        let Some(promise) = promise else { return known };
        let range = Range::from_intervals(self.width(value), promise.intervals.iter().copied());
        self.evidence.meet(known, &Known::new(range, self.evidence.citing(Premise::Definition(value), Why::NOTHING)))
    }

    fn compute_phi(&self, phi: Value) -> Known {
        let point = self.positions.after(phi);
        let Some(carried) = self.carried(phi) else { return Known::plainly(Range::full(self.width(phi))) };
        let edges = self.function.incoming(point.block).iter().copied();
        let forward = edges.filter(|&edge| {
            self.dominators.is_reachable(self.function.source(edge))
                && !self.dominators.is_retreating(self.function, edge)
        });
        let (range, cases) = self.unite(forward, carried, |edge| self.function.phi_input(phi, edge));
        self.evidence.state_range(phi, point, range, Argument::Cases(point.block, cases))
    }

    /// The union of `start` and the range of a value on each edge. Unless the union is full, the evidence for each edge
    /// is returned too.
    pub(crate) fn unite(
        &self,
        edges: impl Iterator<Item = Edge>,
        start: Range,
        value_on: impl Fn(Edge) -> Value,
    ) -> (Range, Vec<(Edge, Why)>) {
        let width = start.width();
        let (mut ranges, mut cases) = (smallvec::SmallVec::<[Range; 4]>::from_elem(start, 1), Vec::new());
        for edge in edges {
            // Once a read has been deferred, keep going, so that one retry covers all the deferred reads.
            if ranges.last().is_some_and(Range::is_full) && !self.cache.is_incomplete() {
                return (Range::full(width), cases);
            }
            let known = match self.why_never_taken(edge) {
                Some(why) => Known { range: Range::empty(width), why },
                None => self.arriving(value_on(edge), edge),
            };
            ranges.push(known.range);
            if self.settings.record {
                cases.push((edge, known.why));
            }
        }
        (Range::union_all(width, &ranges), cases)
    }

    /// Like [`Self::range_on_edge`], but skips solving an edge whose condition cannot narrow the value.
    fn arriving(&self, value: Value, edge: Edge) -> Known {
        let source = self.function.source(edge);
        let view = View::for_tables(self, Point::end(source));
        match (self.function.as_constant(value), self.function.condition(source)) {
            (Some(_), _) => self.defined(value),
            (None, Some(_)) if !view.is_shallow || self.sites.exports_of(source).contains(&value) => {
                view.assuming(&self.implications(edge)).range(value)
            }
            (None, _) => view.range(value),
        }
    }

    pub(crate) fn compute_site(&self, value: Value, site: usize) -> Entry {
        let sites = self.sites_of(value).expect("a site belongs to a value that has some");
        let (above, point) = (self.at_site(value, sites.above(site)), sites.point(site));
        match *sites.item(site) {
            Site::Edge(edge) => self.narrowed(value, point, above, &self.implications(edge)),
            // Most accesses use a pointer that is already known to be non-null.
            Site::After(access) if !above.known.range.contains(0) && self.is_pointer_for(value, access) => above,
            Site::After(instruction) => {
                let implications =
                    View::for_tables(self, self.positions.before(instruction)).solve_execution(instruction);
                self.narrowed(value, point, above, &implications)
            }
            Site::Join => Entry { known: self.joined(value, point.block, above.known), links: above.links },
        }
    }

    /// Whether the only thing that executing an instruction can show about a value is that it is non-null.
    fn is_pointer_for(&self, value: Value, instruction: Value) -> bool {
        self.function[value].ty == Type::POINTER
            && self.function[instruction]
                .opaque()
                .is_some_and(|opaque| !matches!(opaque.summary().model, Model::Assume))
    }

    fn narrowed(&self, value: Value, point: Point, above: Entry, implications: &Implications) -> Entry {
        let known = match (implications.contradiction, implications.range(value)) {
            (Some(why), _) => Known { range: Range::empty(self.width(value)), why },
            (None, Some(implied)) => self.evidence.meet(above.known, implied),
            (None, None) => above.known,
        };
        let links = match implications.links_of(value).next() {
            None => above.links,
            Some(_) => {
                let inherited = above.links.as_deref().unwrap_or_default();
                self.cut_short.set(self.cut_short.get() || inherited.len() == MAX_LINKS);
                Some(implications.links_of(value).chain(inherited.iter().copied()).take(MAX_LINKS).collect())
            }
        };
        Entry { known: self.evidence.condense(value, point, known), links }
    }

    fn joined(&self, value: Value, join: Block, above: Known) -> Known {
        let entries = self.dominators.entries(self.function, join);
        let (range, cases) = self.unite(entries, Range::empty(self.width(value)), |_| value);
        if above.range.is_subset_of(&range) {
            return above;
        }
        let known = self.evidence.state_range(value, Point::start(join), range, Argument::Cases(join, cases));
        self.keep_on_back_edges(known.why, join);
        self.evidence.condense(value, Point::start(join), self.evidence.meet(above, &known))
    }

    pub(crate) fn compute_unreachable(&self, block: Block) -> Option<Why> {
        if let Some(edge) = self.sites.sole_entry(block) {
            return self.why_blocked(edge);
        }
        let above = self.why_unreachable(self.dominators.parent(block)?);
        if above.is_some() || !self.sites.is_plain_join(block) {
            return above;
        }
        let mut cases = Vec::new();
        for edge in self.dominators.entries(self.function, block) {
            match self.why_blocked(edge) {
                Some(why) => cases.push((edge, why)),
                None if self.cache.is_incomplete() => {}
                None => return None,
            }
        }
        let why = self.evidence.state(Point::start(block), Statement::Unreachable, Argument::Cases(block, cases));
        self.keep_on_back_edges(why, block);
        Some(why)
    }

    /// Adds the back-edge cases to the proof of a fact at a join. Nothing that the join dominates can change the fact,
    /// so each back edge cites the fact itself.
    fn keep_on_back_edges(&self, fact: Why, join: Block) {
        let edges = self.function.incoming(join).iter().copied();
        let back_edges = edges.filter(|&edge| self.dominators.dominates(join, self.function.source(edge)));
        self.evidence.complete(fact, back_edges.map(|edge| (edge, fact)));
    }
}
