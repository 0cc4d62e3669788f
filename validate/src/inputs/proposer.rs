//! Draws the arguments of a search's candidates: new ones, and small changes to those that were kept.

use thimble_ir::{Function, Type};
use thimble_reference::interpreter::{Argument, Input, Region, constrained_operation};
use thimble_semantics::Rounding::{Down, TowardZero, Up};
use thimble_semantics::{Attributes, Flag};
use thimble_word::mask;

use super::Search;
use super::numbers::Numbers;
use super::scalars::scalars_of;
use super::stock::is_shared;
use crate::dice::case_seed;

/// The usual initial number of bytes after a pointer argument. Half of those regions have as many bytes before it.
pub(super) const REGION_BYTES: u64 = 64;

pub(super) struct Proposer<'a, 'dice, 'data> {
    pub numbers: Numbers<'a, 'dice, 'data>,
    pub function: &'a Function,
    pub search: Search,
}

impl Proposer<'_, '_, '_> {
    /// An input with a region for each pointer parameter, in their order.
    pub fn fresh(&mut self) -> Input {
        let mut input = Input::default();
        self.new_world(&mut input);
        if self.function.all_instructions().any(|value| constrained_operation(self.function, value).is_some()) {
            input.rounding = self.numbers.dice.pick(&[None, Some(Down), Some(Up), Some(TowardZero)]);
        }
        for (_, attributes) in pointer_parameters(self.function) {
            // An empty region only grows as far as the original accesses it, so a speculated access is out of bounds.
            let size = self.numbers.dice.weighted(&[(4, REGION_BYTES), (4, 2 * REGION_BYTES), (2, 0)]);
            input.regions.push(Region { bytes: self.filler(size as usize), exclusive: attributes.has(Flag::NoAlias) });
        }
        for number in 0..self.function.parameters().len() {
            let argument = self.argument(number, &input);
            input.arguments.push(argument);
        }
        input
    }

    /// Mutates the arguments or the behaviour of external calls. Memory is mutated when a run reads it, not here.
    pub fn vary(&mut self, input: &mut Input) {
        input.halt_at = None;
        for _ in 0..1 + self.numbers.dice.below(2) {
            match self.numbers.dice.below(input.arguments.len() + 1) {
                number if number < input.arguments.len() => input.arguments[number] = self.argument(number, input),
                _ => self.new_world(input),
            }
        }
    }

    fn new_world(&mut self, input: &mut Input) {
        new_world(input, &mut self.numbers);
        input.calls_keep_memory = self.numbers.dice.chance(50);
    }

    /// Filler bytes made of a few numbers of one size, for memory that is copied or compared as a whole.
    fn filler(&mut self, length: usize) -> Vec<u8> {
        let words = [(); 3].map(|()| (self.numbers.usual(32) as u64).to_le_bytes());
        let (size, order) = (self.numbers.dice.pick(&[1, 4, 4, 8]), self.numbers.dice.bits(64) as u64);
        let chunks = (0..).map(|index| &words[(case_seed(order, index) % 3) as usize][..size]);
        chunks.flatten().copied().take(length).collect()
    }

    fn argument(&mut self, number: usize, input: &Input) -> Argument {
        let ty = self.function[self.function.parameters()[number]].ty;
        let attributes = &self.function.signature().interface.parameters[number];
        if let Some(undefined) = self.undefined(attributes) {
            return undefined;
        }
        match scalars_of(self.function.types(), ty).as_deref() {
            _ if matches!(ty, Type::Pointer(_)) => Argument::Integer(self.address(number, input).into()),
            Some(&[scalar]) => Argument::Integer(self.scalar(scalar, attributes, input)),
            Some(scalars) if !scalars.is_empty() => {
                let mut lane = |&scalar: &(Type, u32)| {
                    self.undefined(attributes)
                        .unwrap_or_else(|| Argument::Integer(self.scalar(scalar, attributes, input)))
                };
                Argument::Scalars(scalars.iter().map(&mut lane).collect())
            }
            _ => Argument::Integer(self.numbers.wild(u128::BITS)),
        }
    }

    /// Now and then poison or `undef`, where that is allowed.
    fn undefined(&mut self, attributes: &Attributes) -> Option<Argument> {
        match self.numbers.dice.below(100) {
            _ if attributes.is_well_defined() => None,
            93..99 if self.search.poison => Some(Argument::Poison),
            99 if self.search.undef => Some(Argument::Undef),
            _ => None,
        }
    }

    fn scalar(&mut self, (ty, width): (Type, u32), attributes: &Attributes, input: &Input) -> u128 {
        if let Some(format) = self.function.types().float_format(ty) {
            return self.numbers.float(format);
        }
        let pattern = match (ty, self.numbers.dice.below(10)) {
            (Type::Pointer(_), _) => {
                let number = self.numbers.dice.below(input.regions.len());
                return if is_shared(input, number) { Region::address(number).into() } else { 0 };
            }
            (Type::Integer(1), _) => self.numbers.dice.bits(1),
            (_, 0..6) => self.numbers.usual(width) as u128 & mask(width),
            _ => self.numbers.wild(width),
        };
        self.numbers.within(pattern, &attributes.range(width).unwrap_or_default())
    }

    /// The start or the middle of the parameter's own region, null, or a place at or beside another argument.
    fn address(&mut self, parameter: usize, input: &Input) -> u64 {
        let (pointers, dice) = (pointer_parameters(self.function), &mut self.numbers.dice);
        let own = pointers.iter().position(|(number, _)| *number == parameter).unwrap_or(0);
        let (attributes, alignment) = (pointers[own].1, pointers[own].1.alignment().max(1));
        let address_of = |&(number, _): &(usize, _)| match input.arguments.get(number) {
            Some(&Argument::Integer(address)) if number != parameter => Some(address as u64),
            _ => None,
        };
        let is_open = |&address: &u64| Region::near(address).is_some_and(|number| is_shared(input, number));
        let others: Vec<_> = pointers.iter().filter_map(address_of).filter(is_open).collect();
        match dice.below(20) {
            0 | 1 if !attributes.has(Flag::NonNull) && attributes.dereferenceable() == 0 => 0,
            2..10 if !others.is_empty() && is_shared(input, own) => {
                let (other, unit) = (dice.pick(&others), dice.pick(&[1, 2, 4, 4, 8, 8]).max(alignment));
                let beside = other.wrapping_add_signed(dice.pick(&[0, 0, 0, 1, 1, -1, -1, 2, -2, 3]) * unit as i64);
                if input.bytes_from(beside).is_some() { beside } else { other }
            }
            _ => {
                let has_middle = input.regions[own].bytes.len() as u64 >= 2 * REGION_BYTES && alignment <= REGION_BYTES;
                Region::address(own) + if has_middle { REGION_BYTES } else { 0 }
            }
        }
    }
}

/// Draws the values that external calls return.
pub(super) fn new_world(input: &mut Input, numbers: &mut Numbers) {
    input.seed = numbers.dice.bits(16) as u64;
    input.answers = (0..1 + numbers.dice.below(4)).map(|_| numbers.usual(32) as i64).collect();
}

/// The index and the attributes of each pointer parameter.
pub(super) fn pointer_parameters(function: &Function) -> Vec<(usize, &Attributes)> {
    let is_pointer = |&(number, _): &(usize, _)| matches!(function[function.parameters()[number]].ty, Type::Pointer(_));
    function.signature().interface.parameters.iter().enumerate().filter(is_pointer).collect()
}
