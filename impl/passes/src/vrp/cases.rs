//! Decides a branch by cases on how a join above it was entered.
//!
//! A test below a join may rule out some ways into it, and the others may agree: `kind == 2` leaves only the way on
//! which `length` is small. Threading finds that too, but has to copy all that lies between.

use smallvec::SmallVec;
use thimble_ir::{Block, Dominators, Edge, Function};
use thimble_ranger::{Argument, Ranger};

/// How many dominators above a branch are looked at.
const MAX_DISTANCE: usize = 8;
/// The most ways into a join that are tried.
const MAX_CASES: usize = 8;

/// The slot that a two-way branch takes in every case.
pub(super) fn decide(
    function: &Function,
    dominators: &Dominators,
    ranger: &Ranger<'_>,
    branch: Block,
) -> Option<(u32, Argument)> {
    // The tests between the join and the branch, the last first.
    let mut tests = SmallVec::<[Edge; 4]>::new();
    for block in std::iter::successors(Some(branch), |&block| dominators.parent(block)).take(MAX_DISTANCE) {
        let incoming = function.incoming(block);
        if let &[edge] = incoming {
            tests.extend(function.condition(function.source(edge)).map(|_| edge));
        } else if incoming.len() <= MAX_CASES {
            let differs_at = |tester: Block| {
                ranger.exports_any(tester, |value| {
                    (function[value].is_phi() && function.block_of(value) == Some(block))
                        || incoming.iter().any(|&edge| ranger.is_narrowed_on_way_in(value, edge))
                })
            };
            if differs_at(branch)
                && (block == branch || tests.iter().any(|&edge| differs_at(function.source(edge))))
                && let Some(decided) = decide_at(function, dominators, ranger, block, &tests, branch)
            {
                return Some(decided);
            }
        }
    }
    None
}

fn decide_at(
    function: &Function,
    dominators: &Dominators,
    ranger: &Ranger<'_>,
    join: Block,
    tests: &[Edge],
    branch: Block,
) -> Option<(u32, Argument)> {
    let (mut taken, mut cases) = (None, Vec::new());
    for &entry in function.incoming(join).iter().filter(|&&edge| dominators.is_reachable(function.source(edge))) {
        let mut path = ranger.path_from(function.source(entry));
        path.follow(entry);
        tests.iter().rev().for_each(|&edge| path.assume(edge));
        let why = match path.why_impossible() {
            Some(why) => why,
            None => {
                let choices = path.decision(branch)?;
                if choices.slots.iter().any(|&slot| *taken.get_or_insert(slot) != slot) {
                    return None;
                }
                choices.why
            }
        };
        cases.push((entry, why));
    }
    Some((taken?, Argument::Cases(join, cases)))
}
