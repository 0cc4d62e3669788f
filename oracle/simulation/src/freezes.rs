//! The proof steps that pick the result of the original's `freeze`. Any well-defined value that refines its operand
//! will do.

use rustc_hash::FxHashMap;
use thimble_certificate::simulation::{Effort, ObstacleKind, Path, Progress, Side, Symbol};
use thimble_ir::{Function, Op, Value};
use thimble_word::Opcode;

use crate::SymbolicPath;
use crate::path::{Stepped, require};
use crate::symbol::{Expression, Form, Operands};

/// How many of the result's latest instructions are searched for a `freeze`.
const MAX_SEARCHED: usize = 256;
/// Through how many levels of operations a `freeze` is pushed.
const MAX_DEPTH: u32 = 16;

impl SymbolicPath<'_> {
    /// Picks a value that either function has computed.
    pub(super) fn choose_frozen(&mut self, side: Side, value: Value, effort: Effort) -> Stepped<Self> {
        let pair = &self.start.context.pair;
        require(self.track(side).has_before(value, self.place[side as usize]), ObstacleKind::Malformed)?;
        require(pair.type_of(side, value) == pair.type_of(Side::Before, self.place[0]), ObstacleKind::Malformed)?;
        self.freeze_to(self.symbol(side, value), effort)
    }

    /// Picks the operand as it would be without flags, and with the result's `freeze`s in place of what they freeze.
    pub(super) fn push_freeze(&mut self, effort: Effort) -> Stepped<Self> {
        let track = self.track(Side::After);
        let freezes = track.above(self.place[1]).take(MAX_SEARCHED).filter(|&it| is_freeze(track.function, it));
        let both = |it: Value| [track.function[it].operands[0], it].map(|it| self.symbol(Side::After, it)).into();
        let chosen = self.rebuilt(self.frozen_operand()?, &mut freezes.map(both).collect(), MAX_DEPTH);
        self.freeze_to(chosen, effort)
    }

    fn rebuilt(&self, symbol: Symbol, known: &mut FxHashMap<Symbol, Symbol>, depth: u32) -> Symbol {
        if let Some(&rebuilt) = known.get(&symbol) {
            return rebuilt;
        }
        let Expression { form, sort, operands } = self.start.symbols.borrow()[symbol].expression.clone();
        let form = match form {
            Form::Operation(operator) if depth > 0 => Form::Operation(operator.opcode.into()),
            Form::Opaque(_, None) if depth > 0 => form,
            _ => return symbol,
        };
        self.charge(1);
        let operands: Operands = operands.iter().map(|&operand| self.rebuilt(operand, known, depth - 1)).collect();
        *known.entry(symbol).or_insert(self.start.make(form, sort, &operands))
    }

    fn frozen_operand(&self) -> Result<Symbol, ObstacleKind> {
        require(is_freeze(self.track(Side::Before).function, self.place[0]), ObstacleKind::Malformed)?;
        Ok(self.operands(Side::Before)[0])
    }

    fn freeze_to(&mut self, chosen: Symbol, effort: Effort) -> Stepped<Self> {
        let operand = self.frozen_operand()?;
        require(self.ask(effort, |it| it.is_settled(chosen) && it.refines(chosen, operand)), ObstacleKind::Operand(0))?;
        self.settle_choices(&[chosen, operand]);
        self.advance(Side::Before, chosen);
        Ok(Progress::Going)
    }
}

fn is_freeze(function: &Function, value: Value) -> bool {
    function[value].op == Op::Integer(Opcode::Freeze.into())
}
