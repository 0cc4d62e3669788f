//! Lets optimistic value numbering query the ranger about the branches that a sweep's assumptions do not make constant.
//!
//! ```text
//! for (i = j = 0; i < n; i++, j++)      `j == i` as long as the test fails,
//!     if (j >= n) j = next();           and the test fails as long as `j == i`
//! ```
//!
//! The optimistic assumptions are pushed onto the ranger as temporary layers, and popped after each query. So they
//! never enter its cache, and nothing is stale when the next sweep makes different assumptions.
//!
//! An answer that depends on such assumptions is not a proof. So the result is built first, with dead edges removed and
//! equal values merged, and a new ranger must decide the same branches there. The checker gets that ranger's evidence.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};
use thimble_certificate::{Decision, Fact, Reuse, Rewrite};
use thimble_ir::{Block, Dominators, Edge, Function, Point, Type, Value};
use thimble_range::relation_of_ranges;
use thimble_ranger::{Argument, Range, Ranger, Settings, exports};
use thimble_word::{Opcode, Relation};

use super::flow::Flow;
use super::numbers::Numbers;
use super::{optimistic, tested};
use crate::rounds::{Applied, Checked, Rounds};

/// How many other members of its congruence class are tried for each value that a branch tests, the latest first.
const MAX_MATES: usize = 8;

/// Tracks the congruence classes of each sweep, and queries the ranger on its behalf.
pub(super) struct Guide<'a> {
    dominators: &'a Dominators,
    /// A copy of the function for the ranger, because the sweeps add constants to the original. The copy and the ranger
    /// are created on the first query.
    copy: &'a OnceCell<Function>,
    ranger: OnceCell<Ranger<'a>>,
    /// For each leader, the members of its class so far in this sweep. `None` if assuming equalities is unlikely to
    /// help.
    classes: Option<FxHashMap<Value, Vec<Value>>>,
    /// The branches that this sweep has decided by ranges, with the values of their conditions.
    pub decided: BTreeMap<Block, u128>,
}

impl<'a> Guide<'a> {
    pub fn new(function: &Function, dominators: &'a Dominators, copy: &'a OnceCell<Function>) -> Self {
        let classes = has_tested_twins(function, dominators).then(FxHashMap::default);
        Self { dominators, copy, ranger: OnceCell::new(), classes, decided: BTreeMap::new() }
    }

    pub fn start_sweep(&mut self) {
        self.classes.iter_mut().for_each(FxHashMap::clear);
        self.decided.clear();
    }

    pub fn note(&mut self, value: Value, leader: Value) {
        if let Some(classes) = self.classes.as_mut().filter(|_| leader != value) {
            classes.entry(leader).or_default().push(value);
        }
    }

    /// The value of a block's condition under the sweep's optimistic assumptions.
    pub fn decide(&mut self, function: &Function, numbers: &Numbers, block: Block) -> Option<u128> {
        let pattern = self.by_bound(function, numbers, block).or_else(|| self.by_layers(function, numbers, block))?;
        self.decided.insert(block, pattern);
        Some(pattern)
    }

    fn ranger(&self, function: &Function) -> &Ranger<'a> {
        let copy = || self.copy.get_or_init(|| function.clone());
        let settings = Settings::default().quickly().ignoring_loops(self.classes.is_none());
        self.ranger.get_or_init(|| Ranger::new(copy(), self.dominators, settings))
    }

    /// Decides a comparison between a value that is assumed constant, such as a counter on its first iteration, and the
    /// range of its bound.
    fn by_bound(&self, function: &Function, numbers: &Numbers, block: Block) -> Option<u128> {
        let (operator, &[left, right]) = function.operation(function.condition(block)?)? else { return None };
        let Opcode::ICmp(predicate) = operator.opcode else { return None };
        let guess = |value| function.as_integer(numbers.leader(value)).filter(|_| numbers.leader(value) != value);
        guess(left).or(guess(right)).filter(|_| is_integer(function, left))?;
        let width = function[left].ty.width()?;
        let range = |value| match guess(value) {
            Some(pattern) => Range::constant(width, pattern),
            None => self.ranger(function).range_at(value, Point::end(block)).range,
        };
        let (relation, holds) = (relation_of_ranges(&range(left), &range(right)), Relation::of(predicate));
        (holds.contains(relation) != (!holds).contains(relation)).then(|| holds.contains(relation).into())
    }

    /// Queries the ranger under the assumption that each value that the branch tests equals the other members of its
    /// class.
    fn by_layers(&self, function: &Function, numbers: &Numbers, block: Block) -> Option<u128> {
        let (classes, mut pairs) = (self.classes.as_ref()?, Vec::new());
        let is_at_hand = |&mate: &Value| {
            numbers.is_original(mate)
                && function.block_of(mate).is_none_or(|home| self.dominators.dominates(home, block))
        };
        for value in exports(function, block).into_iter().rev().filter(|&value| is_integer(function, value)) {
            let leader = numbers.leader(value);
            let class = classes.get(&leader).into_iter().flatten().rev().take(MAX_MATES).copied();
            let mates = class.chain([leader]).filter(|&mate| mate != value).filter(is_at_hand);
            pairs.extend(mates.map(|mate| (value, mate)));
        }
        let condition = function.condition(block).filter(|_| !pairs.is_empty())?;
        let mut path = self.ranger(function).path_from(block);
        pairs.into_iter().for_each(|(value, mate)| path.suppose_equal(value, mate));
        path.range(condition).range.as_constant()
    }
}

/// Applies the sweeps' result together with the guide's decisions, if those can be proved. Returns whether it did.
pub(super) fn apply(
    function: &mut Function,
    numbers: &Numbers,
    flow: &Flow<'_>,
    decided: &BTreeMap<Block, u128>,
    rounds: &mut Rounds<'_, '_>,
) -> Checked<bool> {
    let condition = |block: Block| numbers.leader(function.condition(block).expect("a branch was decided"));
    let tests: Vec<_> = decided.iter().map(|(&block, &pattern)| (block, condition(block), pattern)).collect();
    let mut after = function.clone();
    let Some((reuse, _)) = optimistic::apply(&mut after, numbers, flow, decided) else { return Ok(false) };
    let Some((decisions, facts)) = confirm(&after, &tests, rounds) else { return Ok(false) };
    let (claims, reuse) = (reuse.replaced.len() + decisions.len(), Reuse { decisions, ..reuse });
    let apply = |function: &mut Function, _: &[()]| {
        function.clone_from(&after);
        Applied { rewrite: Rewrite::Reuse(reuse.clone()), plan_of_claim: vec![0; claims] }
    };
    Ok(!rounds.apply(function, vec![()], facts, apply)?.is_empty())
}

/// Proves that each condition has the given value at the end of its block. `None` if the ranger fails on any of them.
fn confirm(
    after: &Function,
    tests: &[(Block, Value, u128)],
    rounds: &Rounds<'_, '_>,
) -> Option<(Vec<Decision>, Vec<Fact>)> {
    let dominators = after.dominators();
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

/// Whether some loop has two integer phis that have the same initial value and that both feed branch conditions.
fn has_tested_twins(function: &Function, dominators: &Dominators) -> bool {
    let mut is_tested = None;
    dominators.reverse_postorder().iter().filter(|&&block| function.phis(block).len() > 1).any(|&block| {
        let is_retreating = |edge: &Edge| dominators.is_retreating(function, *edge);
        let entry = dominators.entries(function, block).find(|edge| !is_retreating(edge));
        let Some(entry) = entry.filter(|_| function.incoming(block).iter().any(is_retreating)) else { return false };
        let (is_tested, mut starts) = (is_tested.get_or_insert_with(|| tested(function)), FxHashSet::default());
        let mut counters =
            function.phis(block).iter().filter(|&&phi| is_integer(function, phi) && is_tested[phi.index()]);
        counters.any(|&phi| !starts.insert(function.phi_input(phi, entry)))
    })
}

fn is_integer(function: &Function, value: Value) -> bool {
    matches!(function[value].ty, Type::Integer(_))
}
