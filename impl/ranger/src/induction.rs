//! Relations across joins: a relation between two values holds at a join if it holds on every incoming edge.
//!
//! At a loop header, the relation on the entry edges is the induction hypothesis for the previous iteration. It is
//! weakened until it holds on the back edges too, which finds invariants such as `i <= n` and `write <= read`. Nothing
//! is cached between queries, so each query has its own budget.

use std::cell::{Cell, RefCell};

use thimble_certificate::Statement;
use thimble_ir::{Block, Edge, Point, Value};
use thimble_word::{Predicate, Relation};

use crate::relations::Reach;
use crate::sites::Site;
use crate::view::View;
use crate::{Argument, Related, Why};

/// How many edges one query may examine.
const MAX_EDGES: u32 = 64;
/// How many nested joins one query may look through.
const MAX_JOINS: usize = 5;
/// How many of the values related to each side are paired with those of the other side.
const MAX_PAIRED: usize = 3;

/// The state of one query.
#[derive(Default)]
pub(crate) struct Induction {
    /// The joins being examined, outermost first, each with its induction hypothesis.
    hypotheses: RefCell<Vec<(Pair, Related)>>,
    edges_seen: Cell<u32>,
}

#[derive(Clone, Copy, PartialEq)]
struct Pair {
    left: Value,
    right: Value,
    join: Block,
}

impl View<'_> {
    pub fn behind_joins(self, from_left: &Reach, from_right: &Reach, induction: &Induction) -> Related {
        let mut related = Related::UNKNOWN;
        let ordered = |(_, related): &&(Value, Related)| !related.relation.then(related.relation).is_all();
        for &(left, first) in from_left.iter().filter(ordered).take(MAX_PAIRED) {
            for &(right, second) in from_right.iter().filter(ordered).take(MAX_PAIRED) {
                if let Some(join) =
                    self.join_of(left, right).filter(|_| !first.relation.then(second.relation.swapped()).is_all())
                {
                    let middle = self.at_join(Pair { left, right, join }, induction);
                    related = self
                        .ranger
                        .evidence
                        .meet_related(related, self.chain(self.chain(first, middle), second.swapped()));
                }
            }
        }
        related
    }

    /// The nearest join at which both values exist and their relation may differ between the incoming edges.
    fn join_of(self, left: Value, right: Value) -> Option<Block> {
        let ranger = self.ranger;
        let (first, second) = (ranger.positions.after(left), ranger.positions.after(right));
        let (later, point) =
            if ranger.dominators.point_dominates(first, second) { (right, second) } else { (left, first) };
        let tested_before = |value: Value| {
            let (sites, nearest) = ranger.nearest_site(value, self.base())?;
            let visible = std::iter::successors(Some(nearest), |&site| sites.above(site));
            visible.take(4).find(|&site| matches!(sites.item(site), Site::Join)).map(|site| sites.point(site).block)
        };
        let both_tested = tested_before(left).filter(|&join| Some(join) == tested_before(right));
        (both_tested.or(ranger.function[later].is_phi().then_some(point.block))).filter(|_| left != right)
    }

    fn at_join(self, pair: Pair, induction: &Induction) -> Related {
        let mirrored = Pair { left: pair.right, right: pair.left, ..pair };
        for &(assumed, related) in induction.hypotheses.borrow().iter() {
            match assumed {
                _ if assumed == pair => return related,
                _ if assumed == mirrored => return related.swapped(),
                _ => {}
            }
        }
        if induction.hypotheses.borrow().len() == MAX_JOINS {
            return Related::UNKNOWN;
        }
        induction.hypotheses.borrow_mut().push((pair, Related::UNKNOWN));
        let related = self.find_invariant(pair, induction);
        induction.hypotheses.borrow_mut().pop();
        related.unwrap_or(Related::UNKNOWN)
    }

    fn find_invariant(self, pair: Pair, induction: &Induction) -> Option<Related> {
        let (function, dominators, evidence) = (self.ranger.function, self.ranger.dominators, &self.ranger.evidence);
        let edges = || {
            function.incoming(pair.join).iter().copied().filter(|&edge| dominators.is_reachable(function.source(edge)))
        };
        let retreats = |edge: &Edge| dominators.is_retreating(function, *edge);
        let (mut relation, entering) =
            self.on_edges(pair, edges().filter(|edge| !retreats(edge)), Relation::empty(), induction)?;
        loop {
            let statement = Statement::Related(pair.left, relation, pair.right);
            let why = evidence.state(Point::start(pair.join), statement, Argument::Cases(pair.join, entering.clone()));
            induction.hypotheses.borrow_mut().last_mut()?.1 = Related { relation, why };
            let (loosened, returning) = self.on_edges(pair, edges().filter(retreats), relation, induction)?;
            if loosened == relation {
                evidence.complete(why, returning);
                return Some(Related { relation, why });
            }
            relation = loosened;
        }
    }

    /// Weakens a relation until it holds on all these edges. Returns `None` if it then implies no `icmp` predicate.
    fn on_edges(
        self,
        pair: Pair,
        edges: impl Iterator<Item = Edge>,
        mut relation: Relation,
        induction: &Induction,
    ) -> Option<(Relation, Vec<(Edge, Why)>)> {
        let mut cases = Vec::new();
        for edge in edges {
            if induction.edges_seen.replace(induction.edges_seen.get() + 1) >= MAX_EDGES {
                self.ranger.cut_short.set(true);
                return None;
            }
            let implications = self.ranger.implications(edge);
            let view = View::at(self.ranger, Point::end(self.ranger.function.source(edge))).assuming(&implications);
            let related =
                view.relation_by(self.before_edge(pair.left, edge)?, self.before_edge(pair.right, edge)?, induction);
            relation |= related.relation;
            if !Predicate::ALL.iter().any(|&predicate| Relation::of(predicate).contains(relation)) {
                return None;
            }
            cases.push((edge, related.why));
        }
        Some((relation, cases))
    }
}
