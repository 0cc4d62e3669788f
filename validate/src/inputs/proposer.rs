//! Draws the candidates of a search: new ones, and small changes to those that were kept.

use thimble_ir::{Function, MetadataKind, Type};
use thimble_reference::interpreter::{Argument, Input, Region};
use thimble_semantics::{Attributes, Flag, Typed};
use thimble_word::{mask, to_signed};

use super::{Memory, Search};
use crate::dice::{Dice, case_seed};

pub(super) const REGION_BYTES: u64 = 64;
const MAX_REGION_BYTES: u64 = 1 << 12;
/// New memory repeats itself after this many bytes.
const FILLER_BYTES: usize = 1 << 10;

pub(super) struct Proposer<'a, 'data> {
    pub dice: Dice<'a, 'data>,
    pub function: &'a Function,
    pub dictionary: &'a [i128],
    pub search: Search,
    pub memory: Memory,
}

impl Proposer<'_, '_> {
    pub fn fresh(&mut self) -> Input {
        let mut input = Input::default();
        self.new_world(&mut input);
        for (_, attributes) in self.pointer_parameters() {
            let by_value = attributes.type_of(Typed::ByValue).and_then(|ty| self.function.types().stride(ty));
            let size = attributes.dereferenceable().max(by_value.unwrap_or(0)).clamp(REGION_BYTES, MAX_REGION_BYTES);
            let exclusive = attributes.has(Flag::NoAlias);
            input.regions.push(Region { bytes: vec![0; size as usize], exclusive });
        }
        (0..input.regions.len()).for_each(|number| self.fill(&mut input.regions, number));
        input.arguments = (0..self.function.parameters().len()).map(|n| self.argument(n, &input.regions)).collect();
        input
    }

    pub fn vary(&mut self, mut input: Input) -> Input {
        input.halt_at = None;
        for _ in 0..1 + self.dice.below(2) {
            let (arguments, regions) = (input.arguments.len(), input.regions.len());
            match self.dice.below(arguments + regions + 1) {
                // Fitted memory is varied where it is read, and must keep its pointers.
                number if self.memory == Memory::Fitted && self.is_of_memory(number, regions) => {}
                number if number < arguments => input.arguments[number] = self.argument(number, &input.regions),
                number if number < arguments + regions => self.fill(&mut input.regions, number - arguments),
                _ => self.new_world(&mut input),
            }
        }
        input
    }

    /// Whether this place, among the arguments and then the regions, is a pointer or a region.
    fn is_of_memory(&self, number: usize, regions: usize) -> bool {
        match self.function.parameters().get(number) {
            Some(&parameter) => matches!(self.function[parameter].ty, Type::Pointer(_)),
            None => number < self.function.parameters().len() + regions,
        }
    }

    fn new_world(&mut self, input: &mut Input) {
        input.seed = self.dice.bits(16) as u64;
        input.answers = (0..1 + self.dice.below(4)).map(|_| self.number(32) as i64).collect();
    }

    pub fn pointer_parameters(&self) -> Vec<(usize, Attributes)> {
        let is_pointer = |&(number, _): &(usize, _)| {
            matches!(self.function[self.function.parameters()[number]].ty, Type::Pointer(_))
        };
        self.function.signature().interface.parameters.iter().cloned().enumerate().filter(is_pointer).collect()
    }

    fn number(&mut self, width: u32) -> i128 {
        match self.dice.below(20) {
            0..7 => self.dice.below(9) as i128,
            7..17 => {
                let known = self.dice.pick(self.dictionary);
                self.dice.near(known as u128) as i128
            }
            17..19 => to_signed(self.dice.boundary(width), width),
            _ => to_signed(self.dice.bits(width), width),
        }
    }

    /// A value for one load. Many are negative, as a load cannot be told from the constants to be signed.
    pub fn loaded_number(&mut self, ty: Type, width: u32) -> u128 {
        match (ty, self.dice.below(4)) {
            (Type::Integer(_), 0) => self.dice.boundary(width),
            (Type::Integer(_), 1) => !self.number(width) as u128,
            (Type::Integer(_), _) => self.number(width) as u128,
            _ => self.float(ty),
        }
    }

    fn float(&mut self, ty: Type) -> u128 {
        let number = self.dice.pick(&[0.0, -0.0, 1.0, -2.5, 100.0, f64::INFINITY, f64::NAN]);
        let is_single = self.function.types().scalar_width(self.function.types().scalar(ty)) == Some(32);
        if is_single { (number as f32).to_bits().into() } else { number.to_bits().into() }
    }

    /// The contents of new memory.
    pub fn filler(&mut self, length: usize) -> Vec<u8> {
        let mut sample = [Region { bytes: vec![0; length.min(FILLER_BYTES)], exclusive: false }];
        self.fill(&mut sample, 0);
        sample[0].bytes.iter().copied().cycle().take(length).collect()
    }

    /// Fills a region with a few numbers of one size. Fixed memory may get its own address, for loaded pointers.
    fn fill(&mut self, regions: &mut [Region], number: usize) {
        let loads_pointer = |value| {
            let address = self.function.access(value).map(|(address, _)| address);
            matches!(self.function[value].ty, Type::Pointer(_))
                && address.is_some_and(|a| self.function.as_constant(a).is_none())
        };
        let mut words = [(); 3].map(|()| self.number(32) as u64);
        let mut size = self.dice.pick(&[1, 4, 4, 8]);
        if self.memory == Memory::Fixed && self.function.all_instructions().any(loads_pointer) && self.dice.chance(70) {
            (words[1], words[2], size) = (Region::address(number), Region::address(number), 8);
        }
        let order = self.dice.bits(64) as u64;
        for (index, chunk) in regions[number].bytes.chunks_mut(size).enumerate() {
            let word = words[(case_seed(order, index as u64) % 3) as usize];
            chunk.copy_from_slice(&word.to_le_bytes()[..chunk.len()]);
        }
    }

    fn argument(&mut self, number: usize, regions: &[Region]) -> Argument {
        let (ty, attributes) = (
            self.function[self.function.parameters()[number]].ty,
            &self.function.signature().interface.parameters[number],
        );
        if !attributes.is_well_defined() && self.dice.chance(3) {
            let (is_allowed, argument) =
                self.dice.pick(&[(self.search.poison, Argument::Poison), (self.search.undef, Argument::Undef)]);
            if is_allowed {
                return argument;
            }
        }
        Argument::Integer(match (ty, ty.width().and_then(|width| attributes.range(width)).as_deref()) {
            (Type::Pointer(_), _) => self.address(number, regions).into(),
            (Type::Integer(1), _) => self.dice.bits(1),
            (Type::Integer(width), Some(intervals @ [_, ..])) => {
                let (pattern, (low, high)) = (self.number(width) as u128 & mask(width), self.dice.pick(intervals));
                let is_allowed = intervals.iter().any(|&(low, high)| (low..=high).contains(&pattern));
                if is_allowed { pattern } else { self.dice.pick(&[low, high]) }
            }
            (Type::Integer(width), _) => self.number(width) as u128 & mask(width),
            _ => self.float(ty),
        })
    }

    /// Whether a second pointer may lead to a region: neither `noalias` nor the types of accesses forbid it.
    pub fn may_share(&self, region: &Region) -> bool {
        let is_typed = |value| self.function[value].attachments.get(MetadataKind::Tbaa).is_some();
        !region.exclusive && !self.function.all_instructions().any(is_typed)
    }

    /// Mostly the parameter's own region. Two parameters share one only where nothing forbids that.
    fn address(&mut self, parameter: usize, regions: &[Region]) -> u64 {
        let pointers = self.pointer_parameters();
        let own = pointers.iter().position(|(number, _)| *number == parameter).unwrap_or(0);
        let (attributes, other) = (&pointers[own].1, self.dice.below(regions.len()));
        match self.dice.below(10) {
            7 | 8 if !regions[own].exclusive && self.may_share(&regions[other]) => {
                Region::address(other) + self.dice.pick(&[0, 0, 8])
            }
            9 if !attributes.has(Flag::NonNull) && attributes.dereferenceable() == 0 => 0,
            _ => Region::address(own),
        }
    }
}
