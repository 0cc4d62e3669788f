//! The ranges of the original's values on one path, where they are narrower than the ranger's, which hold on all paths.

use rustc_hash::FxHashMap;
use thimble_certificate::simulation::{Expr, Path, Side, Statement, Symbol};
use thimble_ir::{Block, Edge, Function, Point, Type, Value};
use thimble_range::{Range, forward};
use thimble_ranger::{Ranger, exports};
use thimble_word::{Opcode, mask};

use crate::focus::Focus;

#[derive(Clone)]
pub(crate) struct Ranges<'a> {
    function: &'a Function,
    ranger: &'a Ranger<'a>,
    pub focus: &'a Focus,
    narrowed: FxHashMap<Symbol, Range>,
    /// The bounds that [`Self::new_bounds`] has last given for a symbol.
    stated: FxHashMap<Symbol, [u128; 2]>,
}

impl<'a> Ranges<'a> {
    pub fn new(function: &'a Function, ranger: &'a Ranger<'a>, focus: &'a Focus) -> Self {
        Self { function, ranger, focus, narrowed: FxHashMap::default(), stated: FxHashMap::default() }
    }

    pub fn narrow(&mut self, symbol: Symbol, range: &Range) {
        if !range.is_full() {
            self.narrowed
                .entry(symbol)
                .and_modify(|known| *known = known.intersect(range))
                .or_insert_with(|| range.clone());
        }
    }

    /// The values in focus that an edge's source block tests, or passes to the phis of its target.
    fn passed(&self, edge: Edge) -> impl Iterator<Item = Value> {
        let function = self.function;
        let inputs = function.phis(function.target(edge)).iter().map(move |&phi| function.phi_input(phi, edge));
        let has_range = move |&it: &Value| function[it].ty.width().is_some() && function.as_constant(it).is_none();
        exports(function, function.source(edge))
            .into_iter()
            .chain(inputs)
            .filter(has_range)
            .filter(|&it| self.focus.has(it))
    }

    /// Whether an edge out of a block may narrow a value in focus.
    pub fn learns_from(&self, block: Block) -> bool {
        self.function.outgoing(block).iter().any(|&edge| self.passed(edge).next().is_some())
    }

    /// Narrows the ranges by an edge that a path is about to take.
    pub fn take(&mut self, path: &impl Path, edge: Edge) {
        for value in self.passed(edge).collect::<Vec<_>>() {
            self.narrow(path.symbol(Side::Before, value), &self.ranger.range_on_edge(value, edge).range);
        }
    }

    /// Computes the range of an instruction that a path has just run.
    pub fn compute(&mut self, path: &impl Path, value: Value) {
        let Some((operator, operands)) = self.function.operation(value).filter(|_| self.focus.has(value)) else {
            return;
        };
        let is_known = |&operand: &Value| self.narrowed.contains_key(&path.symbol(Side::Before, operand));
        if let Some(width) = self.function[value].ty.width().filter(|_| operands.iter().any(is_known)) {
            let point = self.ranger.positions().before(value);
            let ranges: Vec<_> = operands.iter().map(|&operand| self.at(path, operand, point)).collect();
            let ranges: Vec<_> = ranges.iter().collect();
            self.narrow(path.symbol(Side::Before, value), &forward(operator, &ranges, width));
        }
    }

    /// The range of an integer or pointer at the path's current point.
    pub fn at(&self, path: &impl Path, value: Value, point: Point) -> Range {
        let (general, symbol) = (self.in_general(value, point), path.symbol(Side::Before, value));
        match (path.pattern(symbol), self.narrowed.get(&symbol)) {
            (Some(pattern), _) => Range::constant(general.width(), pattern),
            (_, Some(narrowed)) => without_bits(&general.intersect(narrowed)),
            _ => general,
        }
    }

    /// The signed or the unsigned bounds of an integer at the path's current point, whichever are tighter, unless they
    /// say nothing new.
    pub fn new_bounds(&mut self, path: &impl Path, value: Value, point: Point) -> Option<[u128; 2]> {
        let (range, symbol) = (self.at(path, value, point), path.symbol(Side::Before, value));
        let (largest, signed, unsigned) = (mask(range.width()), range.signed_bounds()?, range.unsigned_bounds()?);
        let span = |[low, high]: &[u128; 2]| high.wrapping_sub(*low) & largest;
        let both = [unsigned.into(), [signed.0, signed.1].map(|it| it.cast_unsigned() & largest)];
        let bounds =
            both.into_iter().min_by_key(span).filter(|it| span(it) < largest && path.pattern(symbol).is_none())?;
        (range.width() > 1 && self.stated.insert(symbol, bounds) != Some(bounds)).then_some(bounds)
    }

    /// The range of a value at a point, on every path to that point.
    pub fn in_general(&self, value: Value, point: Point) -> Range {
        without_bits(&self.ranger.range_at(value, point).range)
    }

    /// What the lowest bits of an integer are on every path to a point, if that is known of some and not of all.
    pub fn low_bits(&self, value: Value, point: Point) -> Option<Statement> {
        let Type::Integer(width) = self.function[value].ty else { return None };
        let range = self.ranger.range_at(value, point).range;
        let count =
            Some((range.known_zeros() | range.known_ones()).trailing_ones()).filter(|it| (1..width).contains(it))?;
        let bits = range.known_ones() & mask(count);
        Some(Statement::Within(Expr::Operation(Opcode::Trunc.into(), count, vec![value.into()]), vec![(bits, bits)]))
    }
}

/// Drops the known bits of a range, because [`Statement::Within`] has only intervals.
fn without_bits(range: &Range) -> Range {
    Range::from_intervals(range.width(), range.intervals())
}
