//! Decides a branch by a case split on the incoming edges of the joins that dominate it.
//!
//! A condition after a join may rule out some of its incoming edges, and the remaining ones may all decide the branch
//! the same way. For example, `kind == 2` may leave only the edge on which `length` is small. Threading finds that too,
//! but has to copy all the code in between.

use smallvec::SmallVec;
use thimble_ir::{Block, Dominators, Edge, Function, Value};
use thimble_ranger::{Argument, Ranger, exports};

/// How many dominators above a branch are looked at.
const MAX_DISTANCE: usize = 6;
/// A join with more incoming edges than this is not split on.
const MAX_CASES: usize = 8;

/// The successor that a two-way branch takes in every case.
pub(super) fn decide(
    function: &Function,
    dominators: &Dominators,
    ranger: &Ranger<'_>,
    branch: Block,
) -> Option<(u32, Argument)> {
    let mut split = Split { function, dominators, ranger, branch, taken: None };
    // The tests between the join and the branch, the last first.
    let mut tests = SmallVec::<[Edge; 4]>::new();
    for block in std::iter::successors(Some(branch), |&block| dominators.parent(block)).take(MAX_DISTANCE) {
        let incoming = function.incoming(block);
        if let &[edge] = incoming {
            tests.extend(function.condition(function.source(edge)).map(|_| edge));
        } else if incoming.len() <= MAX_CASES && split.is_promising(block, &tests) {
            split.taken = None;
            if let (Some(argument), Some(successor)) = (split.by_cases(block, None, &tests), split.taken) {
                return Some((successor, argument));
            }
        }
    }
    None
}

struct Split<'a> {
    function: &'a Function,
    dominators: &'a Dominators,
    ranger: &'a Ranger<'a>,
    branch: Block,
    /// The successor that the cases so far take.
    taken: Option<u32>,
}

impl Split<'_> {
    /// Whether a case split may be more precise than the ranger, which joins the range of each value separately. The
    /// branch must depend on two values that differ between the incoming edges, or on one such value after a condition
    /// that some incoming edge could fail.
    fn is_promising(&self, join: Block, tests: &[Edge]) -> bool {
        let (function, ranger) = (self.function, self.ranger);
        let is_phi = |value: Value| function[value].is_phi() && function.block_of(value) == Some(join);
        let is_narrowed = |value| function.incoming(join).iter().any(|&edge| ranger.is_narrowed_on_way_in(value, edge));
        let has_constant =
            |phi: Value| function[phi].operands.iter().any(|&input| function.as_constant(input).is_some());
        let can_fail = |&edge: &Edge| {
            ranger.exports_any(function.source(edge), |value| {
                if is_phi(value) { has_constant(value) } else { is_narrowed(value) }
            })
        };
        let differing = exports(function, self.branch).into_iter().filter(|&value| is_phi(value) || is_narrowed(value));
        match differing.take(2).count() {
            0 => false,
            count => tests.iter().any(can_fail) || (count == 2 && join == self.branch),
        }
    }

    /// Proves the branch's outcome for each edge into a join. From the join, the path follows `onward`, if given, and
    /// then `tests`.
    fn by_cases(&mut self, join: Block, onward: Option<Edge>, tests: &[Edge]) -> Option<Argument> {
        let (function, dominators) = (self.function, self.dominators);
        let entries =
            function.incoming(join).iter().copied().filter(|&edge| dominators.is_reachable(function.source(edge)));
        let case = |entry: Edge| {
            let argument = self.on_path(entry, onward, tests).or_else(|| {
                // The back-edge inputs of a loop's phis are usually selected together, at the last join before the back
                // edge.
                let above = std::iter::successors(Some(function.source(entry)), |&block| dominators.parent(block));
                let latch = above.take(MAX_DISTANCE).find(|&block| function.incoming(block).len() > 1)?;
                let chooses = !function.phis(latch).is_empty() && function.incoming(latch).len() <= MAX_CASES;
                let is_worth_it = chooses && onward.is_none() && !tests.is_empty() && latch != join;
                is_worth_it.then(|| self.by_cases(latch, Some(entry), tests))?
            });
            Some((entry, argument?))
        };
        Some(Argument::Nested(join, entries.map(case).collect::<Option<_>>()?))
    }

    fn on_path(&mut self, entry: Edge, onward: Option<Edge>, tests: &[Edge]) -> Option<Argument> {
        let mut path = self.ranger.path_from(self.function.source(entry));
        [entry].into_iter().chain(onward).for_each(|edge| path.follow(edge));
        tests.iter().rev().for_each(|&edge| path.assume(edge));
        if let Some(why) = path.why_impossible() {
            return Some(Argument::From(why));
        }
        let choices = path.decision(self.branch)?;
        choices
            .successors
            .iter()
            .all(|&successor| *self.taken.get_or_insert(successor) == successor)
            .then_some(Argument::From(choices.why))
    }
}
