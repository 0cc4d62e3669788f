//! The ranges of floats, which linear relations give and the ranger does not.

use std::collections::BTreeSet;

use thimble_ir::{Block, Edge, Inst, Point, Value};
use thimble_ranger::exports;

use super::Surveyor;
use crate::ranges::listing::{BlockListing, Set, ValueRange};

impl Surveyor<'_> {
    /// Adds float ranges to a block's listing: those that hold on every path, or on the path through `earlier` if
    /// given.
    pub(super) fn add_floats(&self, listing: &mut BlockListing, block: Block, earlier: Option<&[Block]>) {
        let (function, end, blocks) = (self.function, Point::end(block), [earlier.unwrap_or(&[]), &[block]].concat());
        let path: Vec<Edge> = blocks.windows(2).rev().filter_map(|it| function.edge_between(it[0], it[1])).collect();
        let set = |value: Value, point: Point, leaving: Option<Edge>| {
            let width = function.types().float_format(function[value].ty)?.width();
            Set::of_floats(&self.relations.borrow_mut().float_range(value, point, &path, leaving)?, width)
        };
        let named = |value: Value, range: Option<Set>| Some(ValueRange { range: range?, value: self.name(value) });
        let shown_at = |point: Point| if earlier.is_some() { end } else { point };
        let outside = self.outside_floats(block, earlier).into_iter();
        listing.ranges.extend(outside.filter_map(|it| named(it, set(it, shown_at(Point::start(block)), None))));
        for (line, value) in listing.code.iter_mut().zip(function.code(block)).filter(|it| it.0.range.is_none()) {
            line.range = set(value, shown_at(self.ranger.positions().after(value)), None);
        }
        for (shown, &edge) in listing.edges.iter_mut().zip(function.outgoing(block)).filter(|it| it.0.possible) {
            let narrowed = |value: Value| {
                let (before, along) = (set(value, end, None), set(value, end, Some(edge)));
                named(value, along.filter(|along| before.is_none_or(|before| before.text != along.text)))
            };
            shown.ranges.extend(self.tested_floats(block).into_iter().filter_map(narrowed));
        }
    }

    /// The floats that a block's branch compares or classifies.
    fn tested_floats(&self, block: Block) -> BTreeSet<Value> {
        let function = self.function;
        let is_test = |&value: &Value| matches!(function[value].inst(), Some(Inst::FloatCompare(..) | Inst::Call(_)));
        let read = exports(function, block).into_iter().filter(is_test).flat_map(|test| &function[test].operands);
        read.copied().filter(|&value| self.is_float(value)).collect()
    }

    /// The floats from before a block that it reads or tests, or that the blocks before it tested.
    fn outside_floats(&self, block: Block, earlier: Option<&[Block]>) -> BTreeSet<Value> {
        let function = self.function;
        let before = self.dominators.sole_entry(function, block).map(|edge| function.source(edge));
        let tested = earlier.unwrap_or(before.as_slice()).iter().chain([&block]).flat_map(|&it| self.tested_floats(it));
        let values = self.read_by(block).filter(|&value| self.is_float(value)).chain(tested);
        values.filter(|&value| self.is_from_before(value, block)).collect()
    }

    fn is_float(&self, value: Value) -> bool {
        let function = self.function;
        function.types().float_format(function[value].ty).is_some() && function.as_constant(value).is_none()
    }
}
