//! Widening: how the guessed range of a loop phi grows when it turns out to be too small.

use rustc_hash::FxHashSet;
use thimble_ir::Value;
use thimble_range::Range;
use thimble_word::{Opcode, Predicate, mask};

use crate::Ranger;

/// How many values are examined to tell a state variable from a counter.
const MAX_CHOICES: usize = 256;
/// How many of the branches that test a phi contribute their constants as widening thresholds.
const MAX_TESTS: usize = 32;

/// The widening strategy for one phi. Each stage is tried a few times before the next, coarser one.
pub(crate) struct Widener {
    steps: u32,
    /// Up to this step, the guess grows only by the values that were seen.
    exact_steps: u32,
    /// Then, until this step, it grows to the nearest of `bounds`.
    bounded_steps: u32,
    /// The constants that the loop compares the phi with.
    bounds: Vec<u128>,
}

impl Widener {
    pub fn new(ranger: &Ranger<'_>, phi: Value) -> Self {
        let exact_steps = if is_state(ranger, phi) { 16 } else { 1 };
        let bounded_steps = exact_steps + if ranger.settings.quick { 1 } else { 7 };
        Self { steps: 0, exact_steps, bounded_steps, bounds: compared_constants(ranger, phi) }
    }

    /// Whether the guess has been given values that were not seen, so that narrowing may pay.
    pub fn has_overshot(&self) -> bool {
        self.steps > self.exact_steps
    }

    /// A guess that contains both the phi's range so far and its inputs on retreating edges.
    pub fn widen(&mut self, assumed: &Range, carried: &Range) -> Range {
        self.steps += 1;
        let seen = assumed.union(carried);
        match self.steps {
            step if step <= self.exact_steps => seen,
            step if step <= self.bounded_steps => stretch(assumed, &seen, &self.bounds),
            step if step <= self.bounded_steps + 3 => stretch(assumed, &seen, &[]),
            _ => Range::full(seen.width()),
        }
    }
}

/// Widens each new bound of `seen` to the next threshold, old bound or sign boundary. Known low bits are kept, which
/// preserves a stride.
fn stretch(assumed: &Range, seen: &Range, bounds: &[u128]) -> Range {
    let top = mask(seen.width());
    let old_ends = || assumed.intervals().flat_map(|(low, high)| [low, high]);
    let stops = |more: [u128; 2]| bounds.iter().copied().chain(old_ends()).chain(more);
    let intervals = seen.intervals().map(|(low, high)| {
        let down = stops([0, top / 2 + 1]).filter(|&stop| stop <= low).max().filter(|_| !assumed.contains(low));
        let up = stops([top / 2, top]).filter(|&stop| stop >= high).min().filter(|_| !assumed.contains(high));
        (down.unwrap_or(low), up.unwrap_or(high))
    });
    let known = seen.known_zeros() | seen.known_ones();
    let low_bits = known & !known.wrapping_add(1);
    Range::from_intervals(seen.width(), intervals)
        .with_bits(seen.known_zeros() & low_bits, seen.known_ones() & low_bits)
}

/// Whether a phi is a state variable, which is only selected from other values and never computed by arithmetic. It
/// then has either a few values or arbitrary ones.
fn is_state(ranger: &Ranger<'_>, phi: Value) -> bool {
    let function = ranger.function;
    let (mut seen, mut pending) = (FxHashSet::from_iter([phi]), vec![phi]);
    while let Some(value) = pending.pop() {
        let choices = match function.operation(value) {
            Some((operator, operands)) if operator.opcode == Opcode::Select => &operands[1..],
            Some((operator, operands)) if operator.opcode.arity() == 1 => operands,
            Some((operator, _)) if !matches!(operator.opcode, Opcode::ICmp(_) | Opcode::And | Opcode::Or) => {
                return false;
            }
            None if function[value].is_phi() => &function[value].operands[..],
            _ => &[],
        };
        let variables = choices.iter().take(MAX_CHOICES).filter(|&&choice| function.as_constant(choice).is_none());
        pending.extend(variables.filter(|&&choice| seen.len() < MAX_CHOICES && seen.insert(choice)));
    }
    true
}

fn compared_constants(ranger: &Ranger<'_>, phi: Value) -> Vec<u128> {
    let (function, top) = (ranger.function, mask(ranger.width(phi)));
    let mut bounds = Vec::new();
    for &export in ranger.sites.tests_of(phi).take(MAX_TESTS).flat_map(|block| ranger.sites.exports_of(block)) {
        if let Some((operator, &[left, right])) = function.operation(export)
            && let Opcode::ICmp(predicate) = operator.opcode
            && let Some(constant) = function.as_integer(right).or(function.as_integer(left))
        {
            let is_upper = matches!(predicate, Predicate::Ule | Predicate::Sle | Predicate::Ugt | Predicate::Sgt);
            let neighbour = if is_upper { constant.wrapping_add(1) } else { constant.wrapping_sub(1) };
            bounds.extend([constant & top, neighbour & top]);
        }
    }
    bounds
}
