//! Draws numbers: small ones, those that a function names or compares with, and those at the edges of their types.

use thimble_ir::{FloatFormat, Form, Function, Op, Type};
use thimble_word::{mask, to_signed};

use super::scalars::{SPECIAL_FLOATS, extreme_floats, float_bits, is_ieee};
use crate::dice::Dice;

const MAX_DICTIONARY: usize = 96;

/// The numbers that are worth trying on one function.
pub(super) struct Dictionary {
    integers: Vec<i128>,
    floats: Vec<(FloatFormat, u128)>,
}

impl Dictionary {
    /// A dictionary of these numbers and the function's constants.
    pub fn new(function: &Function, numbers: &[i128]) -> Self {
        let mut dictionary = Self { integers: [&[0, 1], numbers].concat(), floats: Vec::new() };
        for &operand in function.all_instructions().flat_map(|value| &function[value].operands) {
            dictionary.learn(function[operand].ty, function.as_integer(operand));
            if let Some(format) = function.types().float_format(function[operand].ty)
                && let Some(Form::Float(bits)) = function.expression(operand).map(|it| it.form)
            {
                dictionary.floats.push((format, bits));
            }
        }
        for &block in function.blocks().iter().filter(|&&block| function[function.terminator(block)].op == Op::Switch) {
            let ty = function[function[function.terminator(block)].operands[0]].ty;
            function.successors(block).iter().for_each(|successor| dictionary.learn(ty, Some(successor.case)));
        }
        dictionary
    }

    pub fn learn(&mut self, ty: Type, pattern: Option<u128>) {
        if let (Type::Integer(width @ 2..), Some(pattern)) = (ty, pattern) {
            let number = to_signed(pattern, width);
            if self.integers.len() < MAX_DICTIONARY && !self.integers.contains(&number) {
                self.integers.push(number);
            }
        }
    }
}

pub(super) struct Numbers<'a, 'dice, 'data> {
    pub dice: &'a mut Dice<'dice, 'data>,
    pub dictionary: &'a Dictionary,
}

impl Numbers<'_, '_, '_> {
    /// Mostly a small number, or one beside a known one. It may not fit the width.
    pub fn usual(&mut self, width: u32) -> i128 {
        match self.dice.below(20) {
            0..7 => self.dice.below(9) as i128,
            7..17 => {
                let known = self.dice.pick(&self.dictionary.integers);
                self.dice.near(known as u128) as i128
            }
            17..19 => to_signed(self.dice.boundary(width), width),
            _ => to_signed(self.dice.bits(width), width),
        }
    }

    /// A small number that is suitable as an index or a count.
    pub fn tame(&mut self, width: u32) -> u128 {
        let known = self.dice.pick(&self.dictionary.integers);
        let pattern =
            if (0..=300).contains(&known) && self.dice.chance(30) { known as usize } else { self.dice.below(6) };
        pattern as u128 & mask(width)
    }

    /// Any pattern. Many are negative, as the constants of a function do not tell which values are signed.
    pub fn wild(&mut self, width: u32) -> u128 {
        let pattern = match self.dice.below(8) {
            0 => self.dice.boundary(width),
            1 => self.near_limit(width),
            2..5 => !self.usual(width) as u128,
            _ => self.usual(width) as u128,
        };
        pattern & mask(width)
    }

    /// A number at the boundary where adding or subtracting a known number starts to wrap.
    fn near_limit(&mut self, width: u32) -> u128 {
        let (limit, known) = (self.dice.pick(&[0, 1u128 << (width - 1)]), self.dice.pick(&self.dictionary.integers));
        let distance = self.dice.pick(&[0, known, known.wrapping_neg()]);
        self.dice.near(limit.wrapping_add_signed(distance))
    }

    /// Returns `pattern` if it lies in one of the intervals or there are none, and otherwise an endpoint of one.
    pub fn within(&mut self, pattern: u128, intervals: &[(u128, u128)]) -> u128 {
        if intervals.is_empty() {
            return pattern;
        }
        let (low, high) = self.dice.pick(intervals);
        let is_allowed = intervals.iter().any(|&(low, high)| (low..=high).contains(&pattern));
        if is_allowed { pattern } else { self.dice.pick(&[low, high]) }
    }

    pub fn float(&mut self, format: FloatFormat) -> u128 {
        let known: Vec<_> = self.dictionary.floats.iter().filter(|(other, _)| *other == format).collect();
        let (is_negative, infinity) = (self.dice.chance(45), float_bits(format, f64::INFINITY));
        let sign = u128::from(is_negative) << (format.width() - 1);
        let signed = |number: f64| float_bits(format, if is_negative { -number } else { number });
        match (self.dice.below(20), extreme_floats(format)) {
            (0..2, Some(extremes)) => sign | self.dice.pick(&extremes),
            (2..4, Some(_)) => sign | (self.dice.bits(format.width()) % infinity),
            (4..8, _) if !known.is_empty() => {
                let bits = self.dice.pick(&known).1;
                let has_neighbours = is_ieee(format) && (1..infinity).contains(&(bits & mask(format.width() - 1)));
                if has_neighbours { self.dice.near(bits) } else { bits }
            }
            (..12, _) => signed(self.dice.below(40) as f64 / self.dice.pick(&[1.0, 1.0, 4.0, 10.0])),
            _ => signed(self.dice.pick(&SPECIAL_FLOATS)),
        }
    }
}
