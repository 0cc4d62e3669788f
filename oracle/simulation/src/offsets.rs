//! Shows that one chain of `getelementptr`s refines another from the ranges of its indices, without working out 64-bit
//! addresses and the bounds of their object.
//!
//! Two chains that are the same sum give the same pointer unless one is poison. Suppose that the original's is not, and
//! that each step of the result's is small and not negative. Then every pointer along the way lies between the base and
//! the original's pointer, and nothing wraps. So `inbounds` holds if it does on each step of the original, and `nuw`
//! and `nusw` hold if `inbounds` or `nuw` does.

use thimble_certificate::simulation::Symbol;
use thimble_ir::POINTER_WIDTH;
use thimble_semantics::GepFlags;
use thimble_word::mask;

use crate::address::{NEAR, are_same_sum, stays_within_object, strides};
use crate::knowledge::Knowledge;
use crate::sampling::Bound;
use crate::symbol::{Sort, Symbols};
use crate::world::World;

/// So many indices below 2^31, with strides below [`NEAR`], add up to less than 2^62.
const MAX_INDICES: usize = 8;
const INDEX_WIDTH: u32 = 31;
/// How many steps of a chain are followed.
const MAX_STEPS: usize = 8;

/// What remains to be shown of the result's indices, and what may be assumed of the original's.
pub(crate) struct Respelling {
    pub premises: Vec<Bound>,
    pub goals: Vec<Bound>,
}

impl Respelling {
    /// `None` unless the goals would show that the first pointer refines the second.
    pub fn of(symbols: &Symbols, world: &World<'_>, knowledge: &Knowledge, pointers: [Symbol; 2]) -> Option<Self> {
        (world.pointers_are_addresses && pointers.iter().any(|&it| symbols.form(it).address_flags().is_some()))
            .then_some(())?;
        let [new, old] = steps_from_common_base(symbols, pointers)?;
        let flags = new.iter().filter_map(|&it| symbols.form(it).address_flags()).fold(GepFlags::empty(), |a, b| a | b);
        let [new_indices, old_indices] = [&new, &old].map(|steps| -> Vec<_> {
            steps.iter().flat_map(|&step| &symbols[step].expression.operands[1..]).copied().collect()
        });
        let is_small = |stride: &u64| (1..NEAR as u64).contains(stride);
        let applies = justify_flags(symbols, world, &old, flags)
            && new_indices.len() <= MAX_INDICES
            && new_indices.iter().all(|&it| matches!(symbols[it].expression.sort, Sort::Integer(..=POINTER_WIDTH)))
            && new.iter().all(|&step| strides(symbols, world, step).is_some_and(|it| it.iter().all(is_small)))
            && pointers.iter().all(|&it| knowledge.has_one_sample(symbols, it, |_| false))
            && are_same_sum(symbols, &knowledge.ranges, world, pointers);
        let goal = |index: Symbol| {
            let largest = (mask(symbols[index].expression.sort.width()) >> 1).min(mask(INDEX_WIDTH));
            let small = Bound { symbol: index, intervals: [(0, largest)].into(), allows_poison: false };
            if flags.is_empty() { Bound::not_poison(index) } else { small }
        };
        applies.then(|| Self {
            premises: old_indices.into_iter().map(Bound::not_poison).collect(),
            goals: new_indices.into_iter().map(goal).collect(),
        })
    }
}

/// The `getelementptr`s that lead to each pointer from the nearest one that both are derived from.
fn steps_from_common_base(symbols: &Symbols, pointers: [Symbol; 2]) -> Option<[Vec<Symbol>; 2]> {
    let base = |&it: &Symbol| symbols.form(it).address_flags().map(|_| symbols[it].expression.operands[0]);
    let chains = pointers.map(|it| std::iter::successors(Some(it), base).take(MAX_STEPS).collect::<Vec<_>>());
    let common = *chains[0].iter().find(|it| chains[1].contains(it))?;
    Some(chains.map(|chain| chain.into_iter().take_while(|&it| it != common).collect()))
}

/// Whether the original's steps show that small forward steps to the same pointer may have these flags.
fn justify_flags(symbols: &Symbols, world: &World<'_>, old: &[Symbol], flags: GepFlags) -> bool {
    let all_have = |flag: GepFlags| {
        let has = |step: Symbol| symbols.form(step).address_flags().is_some_and(|flags| flags.contains(flag));
        old.iter().all(|&step| has(step) || stays_within_object(symbols, world, step))
    };
    flags.is_empty() || all_have(GepFlags::INBOUNDS) || !flags.contains(GepFlags::INBOUNDS) && all_have(GepFlags::NUW)
}
