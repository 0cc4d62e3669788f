//! Optimistic value numbering with the ranger wired in, for what neither can show alone.
//!
//! ```text
//! for (i = j = 0; i < 10; i++, j++)     `j == i` as long as the test fails,
//!     if (j > 20) j += 5;               and the test fails as long as `j == i`
//! ```
//!
//! Where a sweep cannot decide a branch, its guesses become layers over the ranger, and are popped after the question.
//! So the ranger's tables never hold a guess, and nothing is stale when the next sweep has other ones.
//!
//! Answers under such layers prove nothing. So the result is built, with the untaken edges gone and one name for equal
//! values, and a new ranger must decide the same branches there. Its evidence is what the checker gets.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};
use thimble_ir::certificate::{Decision, Fact, Reuse, Rewrite};
use thimble_ir::{Block, Dominators, Function, Point, Type, Value};
use thimble_ranger::{Argument, Ranger, Settings, exports};

use super::numbers::Numbers;
use super::optimistic::{self, Guide};
use super::tested;
use crate::rounds::{Applied, Checked, Rounds};

/// How many other values of its class are looked at for each value that a branch tests, the latest first.
const MAX_MATES: usize = 8;

pub(super) fn run(function: &mut Function, dominators: &Dominators, rounds: &mut Rounds<'_, '_>) -> Checked<bool> {
    if !has_tested_twins(function, dominators) {
        return Ok(false);
    }
    let (ranger, mut after) = (Ranger::new(function, dominators, Settings::default()), function.clone());
    let mut guide =
        Layers { function, dominators, ranger: &ranger, classes: FxHashMap::default(), decided: BTreeMap::new() };
    let outcome = optimistic::iterated(&mut after, dominators, &mut guide);
    let Some((numbers, flow)) = outcome.filter(|_| !guide.decided.is_empty()) else { return Ok(false) };
    let decided = guide.decided;
    let condition = |block: Block| numbers.leader(function.condition(block).expect("a branch was decided"));
    let tests: Vec<_> = decided.iter().map(|(&block, &pattern)| (block, condition(block), pattern)).collect();
    let Some((reuse, _)) = optimistic::apply(&mut after, &numbers, &flow, &decided) else { return Ok(false) };
    let Some((decisions, facts)) = confirm(&after, &tests, rounds) else { return Ok(false) };
    let (claims, reuse) = (reuse.replaced.len() + decisions.len(), Reuse { decisions, ..reuse });
    let apply = |function: &mut Function, _: &[()]| {
        function.clone_from(&after);
        Applied { rewrite: Rewrite::Reuse(reuse.clone()), plan_of_claim: vec![0; claims] }
    };
    Ok(!rounds.apply(function, vec![()], facts, apply)?.is_empty())
}

/// Whether some loop has two integers that start alike, and that both decide branches.
fn has_tested_twins(function: &Function, dominators: &Dominators) -> bool {
    let mut is_tested = None;
    dominators.reverse_postorder().iter().any(|&block| {
        let is_retreating = |edge: &&_| dominators.is_retreating(function, **edge);
        if function.phis(block).len() < 2 || function.incoming(block).iter().find(is_retreating).is_none() {
            return false;
        }
        let entry = function
            .incoming(block)
            .iter()
            .find(|edge| dominators.is_reachable(function.source(**edge)) && !is_retreating(edge));
        let (&entry, mut starts) = (entry.expect("a reachable cycle has a way in"), FxHashSet::default());
        let is_tested = is_tested.get_or_insert_with(|| tested(function));
        let mut counters =
            function.phis(block).iter().filter(|&&phi| is_integer(function, phi) && is_tested[phi.index()]);
        counters.any(|&phi| !starts.insert(function.phi_input(phi, entry)))
    })
}

fn is_integer(function: &Function, value: Value) -> bool {
    matches!(function[value].ty, Type::Integer(_))
}

/// Why each condition has its value at the end of its block, if the ranger can show that for all.
fn confirm(
    after: &Function,
    tests: &[(Block, Value, u128)],
    rounds: &Rounds<'_, '_>,
) -> Option<(Vec<Decision>, Vec<Fact>)> {
    let dominators = Dominators::new(after);
    let ranger = Ranger::new(after, &dominators, rounds.ranger_settings());
    let argue = |&(block, condition, pattern): &(Block, Value, u128)| {
        let answers = [ranger.range_at(condition, Point::end(block)), ranger.thorough_range_of(condition)];
        answers
            .into_iter()
            .find(|known| known.range.as_constant() == Some(pattern))
            .map(|known| Argument::From(known.why))
    };
    let arguments: Vec<Argument> = tests.iter().map(argue).collect::<Option<_>>()?;
    let (proofs, facts) = rounds.certify(&ranger, arguments.iter());
    let decisions = tests.iter().zip(proofs).map(|(&(block, _, pattern), proof)| Decision { block, pattern, proof });
    Some((decisions.collect(), facts))
}

struct Layers<'a> {
    /// The function as it was, which lacks the constants that the sweeps make.
    function: &'a Function,
    dominators: &'a Dominators,
    ranger: &'a Ranger<'a>,
    /// For each leader, the values that this sweep has given it so far.
    classes: FxHashMap<Value, Vec<Value>>,
    /// The branches that this sweep has decided by ranges, with the values of their conditions.
    decided: BTreeMap<Block, u128>,
}

impl Guide for Layers<'_> {
    fn start_sweep(&mut self) {
        self.classes.clear();
        self.decided.clear();
    }

    fn note(&mut self, value: Value, leader: Value) {
        if leader != value && is_integer(self.function, value) {
            self.classes.entry(leader).or_default().push(value);
        }
    }

    fn decide(&mut self, numbers: &Numbers, block: Block) -> Option<u128> {
        let (function, mut path) = (self.function, self.ranger.path_from(block));
        let is_at_hand = |&mate: &Value| {
            function.has_value(mate)
                && function.block_of(mate).is_none_or(|home| self.dominators.dominates(home, block))
        };
        for value in exports(function, block).into_iter().rev() {
            let leader = numbers.leader(value);
            let class = self.classes.get(&leader).into_iter().flatten().rev().take(MAX_MATES).copied();
            for mate in class.chain([leader]).filter(|&mate| mate != value).filter(is_at_hand) {
                if is_integer(function, value) {
                    path.suppose_equal(value, mate);
                }
            }
        }
        let condition = function.condition(block).filter(|_| path.height() > 0)?;
        let pattern = path.range(condition).range.as_constant()?;
        self.decided.insert(block, pattern);
        Some(pattern)
    }
}
