//! The proof steps that execute an instruction other than a jump, branch or switch.

use std::rc::Rc;

use thimble_certificate::simulation::{
    Effort, HeapCall, ObstacleKind, Path, Progress, Side, Symbol, is_assumption, is_guard, is_plain_access,
    is_pure_call, is_repeated_if_it_returns,
};
use thimble_ir::{Inst, Node, Op, Traits, Value};
use thimble_semantics::{Attribute, Flag, ModRef, Parameterized, Special};
use thimble_word::Opcode;

use crate::SymbolicPath;
use crate::address::{Extent, Location};
use crate::memory::{Contents, Event, Write};
use crate::objects::{Object, Voucher};
use crate::path::{Stepped, require};
use crate::sampling::Bound;
use crate::symbol::{Form, Sort};
use crate::transfers::is_transfer;

/// A call without effects that the original has run.
#[derive(Clone)]
pub(super) struct Answer {
    pub instruction: Value,
    operands: Vec<Symbol>,
    pub result: Symbol,
    /// Whether a call of the result may still count as this one.
    pub is_open: bool,
}

impl SymbolicPath<'_> {
    pub(super) fn run_original(&mut self, effort: Effort) -> Stepped<Self> {
        let ((old, node), function) = (self.next(Side::Before), self.track(Side::Before).function);
        let result = if is_plain_access(function, old) {
            self.access_original()
        } else if let Some(kind) = self.heap_call(Side::Before, old) {
            self.run_heap_call(kind, effort)
        } else if node.is_removable() || is_assumption(function, old) {
            self.assume_defined(old);
            self.compute_original()
        } else if is_guard(function, old) {
            // A guard may fail spuriously, but the original is free to pass it when its condition is true.
            require(self.holds_exactly(self.operands(Side::Before)[0], 1, effort), ObstacleKind::Unmatched)?;
            self.start.unknown((Side::Before, old))
        } else if is_repeated_if_it_returns(function, old) {
            self.earlier_answer(old).ok_or(ObstacleKind::Unmatched)?
        } else {
            require(
                function.overwritten(old).is_some() && !node.traits().contains(Traits::TERMINATOR),
                ObstacleKind::Unmatched,
            )?;
            self.assume_defined(old);
            self.execute(Some(Side::Before))?
        };
        self.advance(Side::Before, result);
        Ok(Progress::Going)
    }

    /// The result of the original's next instruction, which has no effect.
    fn compute_original(&mut self) -> Symbol {
        let (old, node) = self.next(Side::Before);
        if let Some(answer) = self.earlier_answer(old) {
            return answer;
        }
        let (inputs, operands) = (self.start.context.inputs((Side::Before, old)), self.operands(Side::Before));
        if let Some(inputs) = inputs.filter(|_| node.traits().contains(Traits::SPECULATABLE)) {
            return self.computed(Side::Before, inputs);
        }
        if inputs.is_none() {
            // The symbol of its result will not show which choices it depends on.
            self.settle_choices(&operands);
        }
        let is_open = self.first_seen_write(old, &operands).is_none();
        if !is_open {
            self.settle_all_choices();
        }
        let result = self.result_of_original();
        if node.traits().contains(Traits::REPEATABLE) {
            self.answers.push(Answer { instruction: old, operands, result, is_open });
        }
        result
    }

    /// The result of an earlier equal call. The original may choose to return the same value again, but then no call of
    /// the result can be matched with this one.
    fn earlier_answer(&self, call: Value) -> Option<Symbol> {
        let (track, pair) = (self.track(Side::Before), &self.start.context.pair);
        let has_returned = is_repeated_if_it_returns(track.function, call);
        track
            .function
            .call(call)
            .filter(|_| has_returned || track.function[call].traits().contains(Traits::REPEATABLE))?;
        let operands = |it: Value| self.symbols(Side::Before, &track.function[it].operands);
        let is_alike = |earlier: Value| {
            pair.canonical(Side::Before, earlier) == pair.canonical(Side::Before, call)
                && [earlier, call].iter().all(|&it| pair.is_told_in_full(Side::Before, it))
        };
        if is_pure_call(track.function, call) {
            let earlier = track.pure_calls_before(call).find(|&it| operands(it) == operands(call) && is_alike(it))?;
            return Some(self.symbol(Side::Before, earlier));
        }
        let answers =
            self.answers.iter().filter(|_| has_returned || track.function[call].traits().contains(Traits::READS));
        answers.rev().find(|it| it.operands == operands(call) && is_alike(it.instruction)).map(|it| it.result)
    }

    /// Forgets the answers that rest on memory.
    pub(super) fn forget_readings(&mut self) {
        let function = self.track(Side::Before).function;
        self.answers.retain(|answer| !function[answer.instruction].traits().contains(Traits::READS));
    }

    pub(super) fn run_result(&mut self, effort: Effort) -> Stepped<Self> {
        let ((new, node), function) = (self.next(Side::After), self.track(Side::After).function);
        let operands = self.operands(Side::After);
        let result = match (&node.op, self.start.context.inputs((Side::After, new))) {
            (Op::Integer(operator), _) if operator.opcode == Opcode::Freeze => self.start.frozen(operands[0]),
            _ if is_plain_access(function, new) => self.access_result(effort),
            _ if is_transfer(function, new) => self.transfer_result(effort)?,
            _ if self.heap_call(Side::After, new) == Some(HeapCall::Free) => {
                self.require_idle_free(effort).map(|()| operands[0])?
            }
            _ if is_assumption(function, new) => {
                require(self.shows_assumption(effort), ObstacleKind::Undefined)?;
                operands[0]
            }
            (_, Some(inputs)) => {
                let is_defined = match self.trap(node, &operands) {
                    Some(trap) => self.holds_exactly(trap, 0, effort),
                    None => self.start.context.pair.can_run_alone(new),
                };
                require(is_defined, ObstacleKind::Undefined)?;
                self.computed(Side::After, inputs)
            }
            _ if is_pure_call(function, new) => {
                require(self.start.context.pair.can_run_alone(new), ObstacleKind::Unmatched)?;
                self.start.unknown((Side::After, new))
            }
            _ => return Err(ObstacleKind::Unmatched),
        };
        self.advance(Side::After, result);
        Ok(Progress::Going)
    }

    pub(super) fn share(&mut self, old: Value, effort: Effort) -> Stepped<Self> {
        let is_wanted = |answer: &Answer| answer.instruction == old && answer.is_open;
        let number = self.answers.iter().rposition(is_wanted).ok_or(ObstacleKind::Unmatched)?;
        self.check_match([old, self.place[1]], [&self.answers[number].operands, &self.operands(Side::After)], effort)?;
        // A second call could return a different value, so each call of the original is matched only once.
        self.answers[number].is_open = false;
        self.advance(Side::After, self.answers[number].result);
        Ok(Progress::Going)
    }

    pub(super) fn run_both(&mut self, effort: Effort) -> Stepped<Self> {
        let ((old, node), function) = (self.next(Side::Before), self.track(Side::Before).function);
        require(!(is_plain_access(function, old) && function.is_load(old)), ObstacleKind::Unmatched)?;
        self.assume_defined(old);
        let [given, taken] = Side::BOTH.map(|side| self.operands(side));
        self.check_match(self.place, [&given, &taken], effort)?;
        if !self.lets_doubts_pass(old) {
            self.clear_doubts(effort)?;
        }
        if let Some(write) = self.first_seen_write(old, &given) {
            return Err(ObstacleKind::Memory(write.writer.0, write.writer.1));
        }
        let result = self.execute(None)?;
        if is_guard(function, old) {
            self.assume_passed(old);
        }
        if let Some(kind) = self.heap_call(Side::Before, old) {
            self.note_heap_call(kind, result);
        }
        if !node.is_removable() {
            self.answers.iter_mut().for_each(|answer| answer.is_open = false);
        }
        if node.is_removable() && node.traits().contains(Traits::REPEATABLE | Traits::READS)
            || is_repeated_if_it_returns(function, old)
        {
            self.answers.push(Answer { instruction: old, operands: given, result, is_open: false });
        }
        Ok(self.go_on_together(result))
    }

    /// Takes both functions past an instruction that they have run.
    fn go_on_together(&mut self, result: Symbol) -> Progress<Self> {
        let ((old, node), promise) = (self.next(Side::Before), self.callees_promise(result));
        let returns = self.track(Side::Before).function.call(old).is_none_or(|call| !call.has(Flag::NoReturn));
        Side::BOTH.into_iter().for_each(|side| self.bind(side, self.place[side as usize], result));
        if !self.next(Side::After).1.traits().contains(Traits::TERMINATOR) {
            promise.into_iter().for_each(|bound| self.knowledge.assume(bound));
            if node.traits().contains(Traits::TERMINATOR) {
                // An `invoke` that cannot unwind has become a call.
                self.enter(
                    Side::Before,
                    self.track(Side::Before).function.successors(self.block(Side::Before))[0].edge,
                );
            } else {
                self.advance(Side::Before, result);
            }
            self.advance(Side::After, result);
            return if returns { Progress::Going } else { Progress::Forked(Vec::new()) };
        }
        let [old_successors, new_successors] =
            Side::BOTH.map(|side| self.track(side).function.successors(self.block(side)));
        let fork = |(old, new): (&thimble_ir::Successor, &thimble_ir::Successor)| {
            let mut path = self.forked();
            path.enter(Side::Before, old.edge);
            path.enter(Side::After, new.edge);
            path
        };
        let mut paths: Vec<_> = old_successors.iter().zip(new_successors).map(fork).collect();
        // An `invoke` has a result only on its normal edge.
        promise.into_iter().for_each(|bound| paths[0].knowledge.assume(bound));
        Progress::Forked(paths)
    }

    /// The first write made by only one of the functions that this instruction of the original may make observable.
    fn first_seen_write(&self, old: Value, operands: &[Symbol]) -> Option<&Write<'_>> {
        let function = self.track(Side::Before).function;
        let node = &function[old];
        let is_hint = matches!(function.special(old), Some(Special::Assume | Special::DeclareScope));
        let is_copy = function.overwritten(old).is_some()
            && matches!(function.special(old), Some(Special::MemCopy | Special::MemMove));
        let is_blind = (node.is_removable() && !node.traits().contains(Traits::READS))
            || is_plain_access(function, old)
            || (function.overwritten(old).is_some() && !is_copy)
            || matches!(node.inst(), Some(Inst::LandingPad { .. }));
        let leaves = node.op == Op::Return || matches!(node.inst(), Some(Inst::Resume));
        let comes_back = function.call(old).is_some_and(|call| call.has(Flag::NoUnwind) && call.has(Flag::WillReturn));
        let is_unseen = |write: &&Write<'_>| {
            let is_local = self.objects(write.location.base).iter().all(|it| matches!(it, Object::Local(_)));
            match () {
                () if self.is_elided(write.location) && !is_copy => true,
                () if leaves => is_local || write.owner == Some(Side::Before) && self.is_dead_on_return(write.location),
                () if is_copy => {
                    self.are_apart(write.vouched(), (self.transfer(Side::Before, 1).location, Some(Voucher(None))))
                }
                // After a `longjmp` out of the call, the function may read its allocas again.
                () if self.is_hidden_from(old, write.vouched()) => {
                    comes_back || is_local && !self.track(Side::Before).may_return_twice
                }
                () => {
                    !node.traits().contains(Traits::EFFECT)
                        && self.touches_only_strangers(old, operands, write.location, ModRef::all())
                }
            }
        };
        self.unshared().filter(|_| !is_blind && !is_hint).find(|write| !is_unseen(write))
    }

    /// Whether the caller never reads some bytes. A write to a whole object stands for a `free`, which it may notice.
    fn is_dead_on_return(&self, location: Location) -> bool {
        let dead = Attribute::Parameterized(Parameterized::DeadOnReturn, "".into());
        location.extent != Extent::Whole
            && self.parameter_under(location).is_some_and(|attributes| attributes.with_arguments().contains(&dead))
    }

    /// The range that the result's callee promises for its return value. The callee's own proof covers any gain.
    fn callees_promise(&self, result: Symbol) -> Option<Bound> {
        let (new, node) = self.next(Side::After);
        let is_exact = self.start.context.pair.has_exact_callee(new);
        let promise = node.promise().filter(|promise| is_exact && !promise.intervals.is_empty())?;
        Some(Bound { symbol: result, intervals: promise.intervals[..].into(), allows_poison: true })
    }

    /// Whether a division is undefined, in any of its lanes.
    pub(super) fn trap(&self, node: &Node, operands: &[Symbol]) -> Option<Symbol> {
        let has_lanes = || matches!(self.start.symbols.borrow()[operands[0]].expression.sort, Sort::Lanes(_));
        let opcode = match (&node.op, node.inst()) {
            (Op::Integer(operator), _) => operator.opcode,
            (_, Some(Inst::Int(operator))) if has_lanes() => operator.opcode,
            _ => return None,
        };
        opcode.is_division().then(|| self.start.make(Form::Traps(opcode), Sort::Integer(1), operands))
    }

    /// Executes the original's next instruction, alone or together with the result, and returns its value.
    fn execute(&mut self, owner: Option<Side>) -> Result<Symbol, ObstacleKind> {
        let ((old, node), function) = (self.next(Side::Before), self.track(Side::Before).function);
        if is_plain_access(function, old) {
            self.store_original(owner);
        } else if self.changes_no_byte(old) {
            return Ok(self.result_of_original());
        } else if let Some(write) = self.overwrite(owner)? {
            self.record(write);
        } else if node.traits().contains(Traits::WRITES) {
            self.forget_readings();
            self.history.push(Event::Effect(old, Rc::from(self.operands(Side::Before))));
        }
        self.outdate_witnesses(old);
        Ok(self.result_of_original())
    }

    /// What the original's next instruction writes, if it is a lifetime marker, a `memcpy` or the like.
    fn overwrite(&self, owner: Option<Side>) -> Result<Option<Write<'static>>, ObstacleKind> {
        let (old, function) = (self.place[0], self.track(Side::Before).function);
        let Some((address, _)) = function.overwritten(old) else { return Ok(None) };
        let (pointer, ty) =
            (self.symbol(Side::Before, address), self.start.context.pair.type_of(Side::Before, address));
        let mut voucher = Some(Voucher(None));
        let (location, contents) = match function.special(old) {
            Some(Special::MemSet | Special::MemCopy | Special::MemMove) => {
                (self.transfer(Side::Before, 0).location, self.transferred(Side::Before))
            }
            special if function.allocation(address).is_some() => {
                let starts = special == Some(Special::LifetimeStart);
                self.start.context.lone_starts.borrow_mut().extend((starts && owner.is_some()).then_some(address));
                (self.start.locate(pointer, ty, Extent::Whole), self.uninitialized(starts))
            }
            // Before LLVM 22 a marker may name anything.
            _ => {
                require(owner.is_none(), ObstacleKind::Unmatched)?;
                voucher = None;
                (self.start.locate(pointer, ty, Extent::Unknown), Contents::Unknown)
            }
        };
        let contents = if location.extent == Extent::Unknown { Contents::Unknown } else { contents };
        Ok(Some(Write { location, voucher, contents, owner, writer: (Side::Before, old) }))
    }

    /// What an alloca holds until it is written.
    fn uninitialized(&self, is_alive: bool) -> Contents {
        Contents::Fill(self.start.make(if is_alive { Form::Undef } else { Form::Poison }, Sort::Integer(8), &[]))
    }

    /// A symbol for the result of the original's next instruction, which one run of the result may share.
    fn result_of_original(&mut self) -> Symbol {
        let ((old, node), track) = (self.next(Side::Before), self.track(Side::Before));
        let result = match (&node.op, self.start.context.inputs((Side::Before, old))) {
            (_, Some(inputs)) => self.start.computed((Side::Before, old), &self.symbols(Side::Before, inputs), None),
            (Op::Integer(_), _) => self.start.frozen(self.symbol(Side::Before, node.operands[0])),
            _ => self.start.unknown((Side::Before, old)),
        };
        if track.function.allocation(old).is_some() {
            let (location, contents) = (self.whole(old, result), self.uninitialized(!track.begins_dead(old)));
            self.history.push(Event::Write(Write {
                location,
                voucher: None,
                contents,
                owner: None,
                writer: (Side::Before, old),
            }));
        }
        result
    }

    /// All of an alloca of the original that has a symbol.
    pub(super) fn whole(&self, alloca: Value, symbol: Symbol) -> Location {
        self.start.locate(symbol, self.start.context.pair.type_of(Side::Before, alloca), Extent::Whole)
    }

    /// The result of a computation that a function runs alone.
    fn computed(&mut self, side: Side, inputs: &[Value]) -> Symbol {
        let ((value, node), inputs) = (self.next(side), self.symbols(side, inputs));
        let chooses = node.traits().contains(Traits::CHOOSES);
        let choice = chooses.then(|| self.choose(side, self.start.context.pair.canonical(side, value), &inputs));
        self.start.computed((side, value), &inputs, choice)
    }

    pub(super) fn operands(&self, side: Side) -> Vec<Symbol> {
        self.symbols(side, &self.next(side).1.operands)
    }

    pub(super) fn symbols(&self, side: Side, values: &[Value]) -> Vec<Symbol> {
        values.iter().map(|&value| self.symbol(side, value)).collect()
    }
}
