//! Adds more inputs to a case. The inputs that were chosen to cover its branches are unremarkable, so this mutates them
//! towards what idioms need: boundary values, special floats, varied memory contents, aliasing pointers, and calls that
//! do not return.

use arbitrary::Unstructured;
use thimble_ir::{FloatFormat, Function, Type};
use thimble_reference::interpreter::{Argument, Choices, Input, Region};
use thimble_semantics::Attributes;
use thimble_validate::Trial;
use thimble_validate::dice::Dice;
use thimble_word::mask;

use super::Features;
use super::constants::{edge_float, edge_number, large_number, related_number};
use crate::{Case, case_seed, entropy};

/// How many variations are run at least, and at most.
const ATTEMPTS: [u64; 2] = [2, 8];

/// No further variation is run once this many instructions have been executed, so cases with short runs get the most.
const STEPS: u64 = 250;

/// The number of instructions that a candidate input may execute. Nearly all terminating runs need far fewer.
pub(in crate::generator) const FUEL: u64 = 1000;

const ENTROPY_BYTES: usize = 1 << 10;

/// Adds the variations of a case's trials on which it is defined and ends.
pub(in crate::generator) fn add_trials_at_edges(case: &mut Case, allowed: Features) {
    let Some(first) = case.trials.first() else { return };
    let (program, mut added) = (case.program(first), Vec::new());
    let (function, constants) = (program.function, constants(program.function));
    let mut steps = 0;
    for (attempt, trial) in (0..ATTEMPTS[1]).zip(case.trials.iter().cycle()) {
        if attempt >= ATTEMPTS[0] && steps >= STEPS {
            break;
        }
        let bytes = entropy(case_seed(!case.seed, attempt), ENTROPY_BYTES);
        let mut input = Input { halt_at: None, ..trial.input.clone() };
        let dice = Dice(&mut Unstructured::new(&bytes));
        let mut varier = Varier { dice, function, constants: &constants, allowed, features: case.features };
        varier.vary(&mut input);
        let run = program.observe(&input, FUEL, Choices::random(0), &mut ());
        steps += run.steps;
        let can_halt: Vec<_> =
            run.events.iter().enumerate().filter(|(_, event)| event.can_halt).map(|it| it.0).collect();
        let halts = varier.dice.chance(if case.features.contains(Features::EXCEPTIONS) { 45 } else { 12 });
        input.halt_at = varier.dice.pick_recent(&can_halt).filter(|_| halts || !run.end.is_complete());
        let end = if input.halt_at.is_some() {
            program.observe(&input, FUEL, Choices::random(0), &mut ()).end
        } else {
            run.end
        };
        if end.is_complete() {
            added.push(Trial { function: trial.function.clone(), input });
        }
    }
    case.trials.append(&mut added);
}

/// The integers that a function has as operands.
fn constants(function: &Function) -> Vec<u128> {
    let operands = function.all_instructions().flat_map(|value| &function[value].operands);
    operands.filter_map(|&operand| function.as_integer(operand)).filter(|&number| number > 8).collect()
}

struct Varier<'a, 'data> {
    dice: Dice<'a, 'data>,
    function: &'a Function,
    constants: &'a [u128],
    /// What the campaign allows.
    allowed: Features,
    /// What the case has.
    features: Features,
}

impl Varier<'_, '_> {
    fn vary(&mut self, input: &mut Input) {
        let (interface, mut region) = (&self.function.signature().interface, 0);
        for (number, &parameter) in self.function.parameters().iter().enumerate() {
            let ty = self.function[parameter].ty;
            if ty == Type::POINTER {
                input.arguments[number] = Argument::Integer(self.address(region, &input.regions).into());
                self.fill(&mut input.regions[region].bytes);
                region += 1;
            } else if self.dice.chance(75)
                && let Some(argument) = self.argument(ty, interface.parameter(number), &input.arguments[..number])
            {
                input.arguments[number] = argument;
            }
        }
    }

    /// An address near the start of a parameter's own region, or of the first region if the two may alias.
    fn address(&mut self, own: usize, regions: &[Region]) -> u64 {
        let may_share =
            !regions[own].exclusive && !regions[0].exclusive && regions[own].bytes.len() <= regions[0].bytes.len();
        let (region, percent) = if may_share && self.dice.chance(40) { (0, 35) } else { (own, 10) };
        Region::address(region) + if self.dice.chance(percent) { 8 } else { 0 }
    }

    fn argument(&mut self, ty: Type, attributes: &Attributes, earlier: &[Argument]) -> Option<Argument> {
        if self.allowed.contains(Features::POISON) && !attributes.is_well_defined() && self.dice.chance(3) {
            return Some(Argument::Poison);
        }
        let Type::Integer(width) = ty else {
            return Some(Argument::Integer(edge_float(&mut self.dice, self.function.types().float_format(ty)?)));
        };
        let number = match (self.dice.below(10), self.dice.pick_recent(earlier)) {
            (0..3, _) => large_number(&mut self.dice, width),
            (3..6, _) if !self.constants.is_empty() => {
                let constant = self.dice.pick(self.constants);
                related_number(&mut self.dice, constant & mask(width), width)
            }
            (6, Some(Argument::Integer(other))) => related_number(&mut self.dice, other & mask(width), width),
            _ => edge_number(&mut self.dice, width),
        };
        let is_allowed =
            |intervals: Vec<(u128, u128)>| intervals.iter().any(|&(low, high)| (low..=high).contains(&number));
        attributes.range(width).is_none_or(is_allowed).then_some(Argument::Integer(number))
    }

    /// Fills memory with differing elements, so that an access to a wrong address is noticed.
    fn fill(&mut self, bytes: &mut [u8]) {
        let (size, kind) = (self.dice.pick(&[4, 4, 1, 8, 2]), self.dice.below(4));
        let (format, key) =
            (if size == 8 { FloatFormat::Double } else { FloatFormat::Float }, self.dice.bits(64) as u64);
        for (chunk, index) in bytes.chunks_mut(size).zip(0..) {
            let random = u128::from(case_seed(key, index));
            let number = match kind {
                0 | 1 if size >= 4 && self.features.contains(Features::FLOATS) => edge_float(&mut self.dice, format),
                0 => random,
                1 if size >= 4 => edge_number(&mut self.dice, 8 * size as u32),
                _ => (random % 24).wrapping_sub(6),
            };
            chunk.copy_from_slice(&number.to_le_bytes()[..chunk.len()]);
        }
    }
}
