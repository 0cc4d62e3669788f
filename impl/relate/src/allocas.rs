//! Finds the allocas of the original that the result lacks. Two allocas of one type have identical definitions, so they
//! are told apart by their uses.

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_ir::{Function, Value};

/// How many allocas of one size are compared.
const MAX_ALLOCAS: usize = 200;

/// How often an alloca is loaded from, stored to, passed to a call and otherwise used.
type Uses = [u32; 4];

/// The allocas of the original that are left over after those of the result are matched, in order, with the ones whose
/// uses are most similar.
pub(crate) fn dropped(functions: [&Function; 2]) -> FxHashSet<Value> {
    let [old, new] = functions.map(by_size);
    let left_over = |(size, old): (&Option<u64>, &Vec<(Value, Uses)>)| {
        let new = new.get(size).map_or(&[][..], Vec::as_slice);
        if (new.len()..=MAX_ALLOCAS).contains(&old.len()) { unmatched(old, new) } else { Vec::new() }
    };
    old.iter().flat_map(left_over).collect()
}

fn by_size(function: &Function) -> FxHashMap<Option<u64>, Vec<(Value, Uses)>> {
    let mut uses = FxHashMap::<Value, Uses>::default();
    for user in function.all_instructions().filter(|&it| !function.is_gep(it) && !function[it].is_debug()) {
        let kind = match function.access(user) {
            Some(_) => usize::from(!function.is_load(user)),
            None => 2 + usize::from(function.call(user).is_none()),
        };
        let bases = function[user].operands.iter().map(|&operand| crate::accesses::base(function, operand));
        bases.filter(|&base| function.allocation(base).is_some()).for_each(|it| uses.entry(it).or_default()[kind] += 1);
    }
    let mut allocas = FxHashMap::<_, Vec<_>>::default();
    for value in function.code(function.entry()) {
        if let Some(alloca) = function.allocation(value) {
            let entry = allocas.entry(function.types().size(alloca.element)).or_default();
            entry.push((value, uses.get(&value).copied().unwrap_or_default()));
        }
    }
    allocas
}

fn unmatched(old: &[(Value, Uses)], new: &[(Value, Uses)]) -> Vec<Value> {
    // An optimizer seldom adds uses, and seldom keeps an alloca that has lost all of them.
    let cost = |old: &Uses, new: &Uses| -> u32 {
        old.iter()
            .zip(new)
            .map(|(&old, &new)| old.saturating_sub(new).min(4) + 4 * new.saturating_sub(old).min(4))
            .sum()
    };
    // `least[i][j]` is the least cost of matching the result's allocas from `j` on with the original's from `i` on.
    let mut least = vec![vec![u32::MAX / 2; new.len() + 1]; old.len() + 1];
    for first in (0..=old.len()).rev() {
        least[first][new.len()] = 0;
        for second in (0..new.len()).filter(|_| first < old.len()) {
            let matched = cost(&old[first].1, &new[second].1) + least[first + 1][second + 1];
            least[first][second] = matched.min(least[first + 1][second]);
        }
    }
    let mut second = 0;
    let is_left_over = |&(first, (_, uses)): &(usize, &(Value, Uses))| {
        let fits =
            new.get(second).is_some_and(|it| least[first][second] == cost(uses, &it.1) + least[first + 1][second + 1]);
        second += usize::from(fits);
        !fits
    };
    old.iter().enumerate().filter(is_left_over).map(|(_, &(value, _))| value).collect()
}
