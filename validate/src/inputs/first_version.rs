//! The inputs for the cases of generator version 1. They are part of those cases, so no random draw here may change.

use arbitrary::Unstructured;
use thimble_ir::{Function, MetadataKind, Type};
use thimble_reference::interpreter::{Argument, Choices, Input, Program, Region};
use thimble_semantics::{Flag, Typed};
use thimble_word::mask;

use super::numbers::{Dictionary, Numbers};
use super::proposer::{REGION_BYTES, new_world, pointer_parameters};
use super::{Chosen, Search, Watch, halt_before_failure};
use crate::dice::{Dice, case_seed, entropy};

const MAX_REGION_BYTES: u64 = 1 << 12;

/// As [`super::choose`], for a function of generator version 1. Each pointer argument has one region of a fixed size.
pub fn choose_for_generated(program: Program, seed: u64, search: Search) -> Chosen {
    let function = program.function;
    let (mut dictionary, mut watch) = (Dictionary::new(function, &[]), Watch::default());
    let (globals, mut chosen) = (program.visible_globals(), Chosen::default());
    for attempt in 0..search.attempts {
        let bytes = entropy(case_seed(seed, attempt as u64), 192 + 160 * function.parameters().len());
        let mut bytes = Unstructured::new(&bytes);
        let numbers = Numbers { dice: &mut Dice(&mut bytes), dictionary: &dictionary };
        let mut proposer = Proposer { numbers, function, search };
        let kept = proposer.numbers.dice.pick_recent(&chosen.inputs);
        let mut input = match kept.filter(|_| proposer.numbers.dice.chance(65)) {
            Some(kept) => proposer.vary(kept),
            None => Input { globals: globals.clone(), ..proposer.fresh() },
        };
        let mut run = program.observe(&input, search.fuel, Choices::random(0), &mut watch);
        if halt_before_failure(&run, &mut input) {
            run = program.observe(&input, search.fuel, Choices::random(0), &mut watch);
        }
        watch.teach(&mut dictionary);
        chosen.consider(&input, run, &watch.edges, search.is_due(attempt, &chosen));
    }
    chosen
}

struct Proposer<'a, 'dice, 'data> {
    numbers: Numbers<'a, 'dice, 'data>,
    function: &'a Function,
    search: Search,
}

impl Proposer<'_, '_, '_> {
    fn fresh(&mut self) -> Input {
        let mut input = Input::default();
        new_world(&mut input, &mut self.numbers);
        for (_, attributes) in pointer_parameters(self.function) {
            let by_value = attributes.type_of(Typed::ByValue).and_then(|ty| self.function.types().stride(ty));
            let size = attributes.dereferenceable().max(by_value.unwrap_or(0)).clamp(REGION_BYTES, MAX_REGION_BYTES);
            let exclusive = attributes.has(Flag::NoAlias);
            input.regions.push(Region { bytes: vec![0; size as usize], exclusive });
        }
        (0..input.regions.len()).for_each(|number| self.fill(&mut input.regions, number));
        input.arguments = (0..self.function.parameters().len()).map(|n| self.argument(n, &input.regions)).collect();
        input
    }

    fn vary(&mut self, mut input: Input) -> Input {
        input.halt_at = None;
        for _ in 0..1 + self.numbers.dice.below(2) {
            let (arguments, regions) = (input.arguments.len(), input.regions.len());
            match self.numbers.dice.below(arguments + regions + 1) {
                number if number < arguments => input.arguments[number] = self.argument(number, &input.regions),
                number if number < arguments + regions => self.fill(&mut input.regions, number - arguments),
                _ => new_world(&mut input, &mut self.numbers),
            }
        }
        input
    }

    /// Fills a region with a few numbers of one size. If the function loads pointers, it may include its own address.
    fn fill(&mut self, regions: &mut [Region], number: usize) {
        let loads_pointer = |value| {
            let address = self.function.access(value).map(|(address, _)| address);
            matches!(self.function[value].ty, Type::Pointer(_))
                && address.is_some_and(|a| self.function.as_constant(a).is_none())
        };
        let mut words = [(); 3].map(|()| self.numbers.usual(32) as u64);
        let mut size = self.numbers.dice.pick(&[1, 4, 4, 8]);
        if self.function.all_instructions().any(loads_pointer) && self.numbers.dice.chance(70) {
            (words[1], words[2], size) = (Region::address(number), Region::address(number), 8);
        }
        let order = self.numbers.dice.bits(64) as u64;
        for (index, chunk) in regions[number].bytes.chunks_mut(size).enumerate() {
            let word = words[(case_seed(order, index as u64) % 3) as usize];
            chunk.copy_from_slice(&word.to_le_bytes()[..chunk.len()]);
        }
    }

    fn argument(&mut self, number: usize, regions: &[Region]) -> Argument {
        let ty = self.function[self.function.parameters()[number]].ty;
        let attributes = &self.function.signature().interface.parameters[number];
        if !attributes.is_well_defined() && self.numbers.dice.chance(3) {
            let undefined = [(self.search.poison, Argument::Poison), (self.search.undef, Argument::Undef)];
            if let (true, argument) = self.numbers.dice.pick(&undefined) {
                return argument;
            }
        }
        Argument::Integer(match ty {
            Type::Pointer(_) => self.address(number, regions).into(),
            Type::Integer(1) => self.numbers.dice.bits(1),
            Type::Integer(width) => {
                let pattern = self.numbers.usual(width) as u128 & mask(width);
                self.numbers.within(pattern, &attributes.range(width).unwrap_or_default())
            }
            _ => self.float(ty),
        })
    }

    fn float(&mut self, ty: Type) -> u128 {
        let number = self.numbers.dice.pick(&[0.0, -0.0, 1.0, -2.5, 100.0, f64::INFINITY, f64::NAN]);
        let is_single = self.function.types().scalar_width(self.function.types().scalar(ty)) == Some(32);
        if is_single { (number as f32).to_bits().into() } else { number.to_bits().into() }
    }

    /// Picks an address, usually the parameter's own region. Two parameters only alias where nothing forbids that.
    fn address(&mut self, parameter: usize, regions: &[Region]) -> u64 {
        let (pointers, dice) = (pointer_parameters(self.function), &mut self.numbers.dice);
        let own = pointers.iter().position(|(number, _)| *number == parameter).unwrap_or(0);
        let (attributes, other) = (&pointers[own].1, dice.below(regions.len()));
        let is_typed = |value| self.function[value].attachments.get(MetadataKind::Tbaa).is_some();
        match dice.below(10) {
            7 | 8
                if !regions[own].exclusive
                    && !regions[other].exclusive
                    && !self.function.all_instructions().any(is_typed) =>
            {
                Region::address(other) + dice.pick(&[0, 0, 8])
            }
            9 if !attributes.has(Flag::NonNull) && attributes.dereferenceable() == 0 => 0,
            _ => Region::address(own),
        }
    }
}
