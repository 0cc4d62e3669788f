//! The steps that run an instruction which is no jump, branch or switch.

use thimble_certificate::simulation::{Effort, ObstacleKind, Path, Place, Progress, Side, Symbol, is_pure_call};
use thimble_ir::{Model, Node, Op, POINTER_WIDTH, Traits, Type, Value};
use thimble_semantics::{Flag, Special};
use thimble_word::{Opcode, mask};

use crate::SymbolicPath;
use crate::path::{Stepped, require};
use crate::sampling::Bound;
use crate::symbol::{Form, Sort};

/// An instruction that the original has run alone, and that the result may still run.
#[derive(Clone)]
pub(super) struct Lead {
    pub instruction: Value,
    operands: Vec<Symbol>,
    pub result: Symbol,
}

impl SymbolicPath<'_> {
    pub(super) fn run_original(&mut self) -> Stepped<Self> {
        let (old, node) = self.next(Side::Before);
        let is_harmless = node.is_removable() || *node.model() == Model::Assume;
        require(is_harmless || self.always_goes_on(old), ObstacleKind::Unmatched)?;
        self.is_doomed |= !is_harmless;
        self.assume_defined(old);
        if let Some(answer) = self.earlier_answer(old) {
            // It leaves no lead, as a call of the result may answer otherwise.
            self.advance(Side::Before, answer);
            return Ok(Progress::Going);
        }
        // A second use of what is made anew each time, such as an alloca, would not be told from the first.
        let inputs = self.start.inputs((Side::Before, old)).filter(|_| node.traits().contains(Traits::SPECULATABLE));
        let (operands, is_free) = (self.operands(Side::Before), inputs.is_some());
        if self.start.inputs((Side::Before, old)).is_none() {
            // Its result will not show what it rests on.
            self.settle_choices(&operands);
        }
        let result = match inputs {
            Some(inputs) => self.computed(Side::Before, inputs),
            None => self.execute(),
        };
        if node.traits().contains(Traits::REPEATABLE) && !is_free {
            self.leads.push(Lead { instruction: old, operands, result });
        }
        self.advance(Side::Before, result);
        Ok(Progress::Going)
    }

    /// What an equal pure call has given. The original may choose that this one gives the same.
    fn earlier_answer(&self, call: Value) -> Option<Symbol> {
        let (track, pair) = (self.track(Side::Before), &self.start.context.pair);
        let operands =
            |it: Value| track.function[it].operands.iter().map(|&operand| self.symbol(Side::Before, operand));
        let is_equal = |&earlier: &Value| {
            operands(earlier).eq(operands(call))
                && pair.canonical(Side::Before, earlier) == pair.canonical(Side::Before, call)
                && [earlier, call].iter().all(|&it| pair.is_told_in_full(Side::Before, it))
        };
        is_pure_call(track.function, call).then_some(())?;
        Some(self.symbol(Side::Before, track.pure_calls_before(call).find(is_equal)?))
    }

    /// Whether undefined behaviour after an instruction of the original makes its effect void.
    fn always_goes_on(&self, old: Value) -> bool {
        let function = self.track(Side::Before).function;
        function.access(old).is_some_and(|(_, access)| access.plain) || function.overwritten(old).is_some()
    }

    pub(super) fn run_result(&mut self, effort: Effort) -> Stepped<Self> {
        let (new, node) = self.next(Side::After);
        let operands = self.operands(Side::After);
        let result = match (&node.op, self.start.inputs((Side::After, new))) {
            (Op::Integer(operator), _) if operator.opcode == Opcode::Freeze => {
                let frozen = self.frozen(operands[0], node);
                self.knowledge.assume_refinement(frozen, operands[0]);
                frozen
            }
            _ if *node.model() == Model::Assume => {
                let is_true = self.ask(effort, |inquiry| inquiry.holds(exactly(operands[0], 1)));
                require(is_true, ObstacleKind::Undefined)?;
                operands[0]
            }
            (_, Some(inputs)) => {
                let is_defined = match self.trap(node, &operands) {
                    Some(trap) => self.ask(effort, |inquiry| inquiry.holds(exactly(trap, 0))),
                    None => self.start.context.pair.can_run_alone(new),
                };
                require(is_defined, ObstacleKind::Undefined)?;
                self.computed(Side::After, inputs)
            }
            _ if is_pure_call(self.track(Side::After).function, new) => {
                require(self.start.context.pair.can_run_alone(new), ObstacleKind::Unmatched)?;
                self.start.unknown((Side::After, new))
            }
            _ => return Err(ObstacleKind::Unmatched),
        };
        self.advance(Side::After, result);
        Ok(Progress::Going)
    }

    pub(super) fn catch_up(&mut self, old: Value, effort: Effort) -> Stepped<Self> {
        let number = self.leads.iter().rposition(|lead| lead.instruction == old).ok_or(ObstacleKind::Unmatched)?;
        self.check_match([old, self.place[1]], [&self.leads[number].operands, &self.operands(Side::After)], effort)?;
        // A second call could answer otherwise, so a lead serves once.
        let lead = self.leads.remove(number);
        self.advance(Side::After, lead.result);
        Ok(Progress::Going)
    }

    pub(super) fn run_both(&mut self, effort: Effort) -> Stepped<Self> {
        let ((old, node), height) = (self.next(Side::Before), self.knowledge.height());
        require(self.debts.is_empty() || node.is_removable() || self.always_goes_on(old), ObstacleKind::Unmatched)?;
        self.assume_defined(old);
        let [given, taken] = Side::BOTH.map(|side| self.operands(side));
        self.check_match(self.place, [&given, &taken], effort).inspect_err(|_| self.knowledge.forget_from(height))?;
        let result = self.execute();
        let promise = self.callees_promise(result);
        if !node.is_removable() {
            self.leads.clear();
        }
        Side::BOTH.into_iter().for_each(|side| self.bind(side, self.place[side as usize], result));
        if !node.traits().contains(Traits::TERMINATOR) {
            promise.into_iter().for_each(|bound| self.knowledge.assume(bound));
            Side::BOTH.into_iter().for_each(|side| self.advance(side, result));
            return Ok(Progress::Going);
        }
        let [old_successors, new_successors] =
            Side::BOTH.map(|side| self.track(side).function.successors(self.block(side)));
        let fork = |(old, new): (&thimble_ir::Successor, &thimble_ir::Successor)| {
            let mut path = self.clone();
            path.enter(Side::Before, old.edge);
            path.enter(Side::After, new.edge);
            path
        };
        let mut paths: Vec<_> = old_successors.iter().zip(new_successors).map(fork).collect();
        // An `invoke` has a result only on its normal edge.
        promise.into_iter().for_each(|bound| paths[0].knowledge.assume(bound));
        Ok(Progress::Forked(paths))
    }

    /// A callee may promise more of its result than it did, which its own proof covers.
    fn callees_promise(&self, result: Symbol) -> Option<Bound> {
        let (new, node) = self.next(Side::After);
        let is_exact = self.start.context.pair.has_exact_callee(new);
        let promise = node.promise().filter(|promise| is_exact && !promise.intervals.is_empty())?;
        Some(Bound { symbol: result, intervals: promise.intervals[..].into(), allows_poison: true })
    }

    /// Checks that an instruction of the result refines one of the original, on the operands that each has or had.
    pub(super) fn check_match(
        &self,
        [old, new]: Place,
        operands: [&[Symbol]; 2],
        effort: Effort,
    ) -> Result<(), ObstacleKind> {
        let [before, after] = self.start.context.pair.functions();
        let node = &after[new];
        let is_same = match (&before[old].op, &node.op) {
            (Op::Return, Op::Return) => operands[0].len() == operands[1].len(),
            (Op::Integer(operator), Op::Integer(same)) => operator == same && before[old].ty.width() == node.ty.width(),
            _ => self.start.context.pair.matches([old, new]) && self.has_same_labels(old, new),
        };
        require(is_same && self.lives_as_long([old, new]), ObstacleKind::Unmatched)?;
        for (number, (&worse, &better)) in operands[0].iter().zip(operands[1]).enumerate() {
            let [old_demand, new_demand] =
                [(before, old), (after, new)].map(|(function, it)| demand(function, it, number));
            let is_demanded = !new_demand.is_empty() && new_demand != old_demand;
            let (better, worse) = match is_demanded {
                true => (self.start.restricted(better, new_demand), self.start.restricted(worse, old_demand)),
                false => (better, worse),
            };
            let ty = before[before[old].operands[number]].ty;
            let is_refined = ty == Type::METADATA
                || ((!is_demanded || ty.width().is_some())
                    && self.ask(effort, |inquiry| inquiry.refines(better, worse)));
            require(is_refined && self.keeps_constant([old, new], number), ObstacleKind::Operand(number))?;
        }
        let is_scope = before.special(old) == Some(Special::DeclareScope);
        let is_unique = before.call(old).is_some() && before[old].traits().contains(Traits::NO_COPY) && !is_scope;
        require(
            !is_unique || *self.start.context.partners.borrow_mut().entry(old).or_insert(new) == new,
            ObstacleKind::Unmatched,
        )
    }

    /// A lifetime marker makes an alloca begin dead, and `llvm.stackrestore` spares only those of the entry block.
    fn lives_as_long(&self, [old, new]: Place) -> bool {
        let [before, after] = Side::BOTH.map(|side| self.track(side));
        (before.begins_dead(old) || !after.begins_dead(new)) && (after.is_static(new) || !before.is_static(old))
    }

    /// Some instructions go by how an operand is written: a lifetime marker does nothing to `poison`, and
    /// `llvm.is.constant` is true of a literal. Another operand with a value as good does not refine those.
    fn keeps_constant(&self, place: Place, operand: usize) -> bool {
        let [old, new] = Side::BOTH.map(|side| {
            let function = self.track(side).function;
            let value = function[place[side as usize]].operands[operand];
            let is_constant = function.as_constant(value).is_some() && function[value].ty != Type::METADATA;
            is_constant.then(|| self.symbol(side, value))
        });
        let is_fixed = self.track(Side::Before).function[place[0]].traits().contains(Traits::FIXED_OPERANDS);
        !is_fixed || old.is_none() || old == new
    }

    /// An `indirectbr` or `callbr` goes by the address of a block, and not by its place in the list.
    fn has_same_labels(&self, old: Value, new: Value) -> bool {
        let addresses = |side: Side, terminator: Value| {
            let (track, pair) = (self.track(side), &self.start.context.pair);
            let is_indirect = track.function[terminator].traits().contains(Traits::FIXED_EDGES);
            let successors = track.function.successors(track.block_of(terminator)).iter().filter(move |_| is_indirect);
            successors.map(move |successor| pair.address_number(side, track.function.target(successor.edge)))
        };
        addresses(Side::Before, old).eq(addresses(Side::After, new))
    }

    /// Assumes that an instruction of the original is not undefined on its present operands.
    pub(super) fn assume_defined(&mut self, old: Value) {
        let function = self.track(Side::Before).function;
        for operand in function.non_zero_operands(old) {
            let intervals = [(1, mask(Sort::of(function[operand].ty).width()))].into();
            self.knowledge.assume(Bound {
                symbol: self.symbol(Side::Before, operand),
                intervals,
                allows_poison: false,
            });
        }
        let operands = self.symbols(Side::Before, &function[old].operands);
        if let Some(trap) = self.trap(&function[old], &operands) {
            self.knowledge.assume(exactly(trap, 0));
        }
    }

    /// Whether a division is undefined.
    fn trap(&self, node: &Node, operands: &[Symbol]) -> Option<Symbol> {
        let Op::Integer(operator) = node.op else { return None };
        operator.opcode.is_division().then(|| self.start.make(Form::Traps(operator.opcode), Sort::Integer(1), operands))
    }

    /// Has the effect of the original's next instruction, and gives its result, which one run of the result may share.
    fn execute(&mut self) -> Symbol {
        let (old, node) = self.next(Side::Before);
        self.write(old);
        match (&node.op, self.start.inputs((Side::Before, old))) {
            (_, Some(inputs)) => self.start.computed((Side::Before, old), &self.symbols(Side::Before, inputs), None),
            (Op::Integer(_), _) => self.frozen(self.symbol(Side::Before, node.operands[0]), node),
            _ => self.load(old).unwrap_or_else(|| self.start.unknown((Side::Before, old))),
        }
    }

    /// The result of a computation that a function runs alone.
    fn computed(&mut self, side: Side, inputs: &[Value]) -> Symbol {
        let ((value, node), inputs) = (self.next(side), self.symbols(side, inputs));
        let chooses = node.traits().contains(Traits::CHOOSES);
        let choice = chooses.then(|| self.choose(side, self.start.context.pair.canonical(side, value), &inputs));
        self.start.computed((side, value), &inputs, choice)
    }

    fn frozen(&self, operand: Symbol, node: &Node) -> Symbol {
        if self.pattern(operand).is_some() {
            return operand;
        }
        let number = self.start.symbols.borrow().unused_number();
        self.start.make(Form::Frozen(number), Sort::of(node.ty), &[operand])
    }

    pub(super) fn operands(&self, side: Side) -> Vec<Symbol> {
        self.symbols(side, &self.next(side).1.operands)
    }

    fn symbols(&self, side: Side, values: &[Value]) -> Vec<Symbol> {
        values.iter().map(|&value| self.symbol(side, value)).collect()
    }
}

/// The intervals outside which an argument or a returned value becomes poison, by the attributes that may differ.
fn demand(function: &thimble_ir::Function, instruction: Value, operand: usize) -> &[(u128, u128)] {
    const NON_NULL: &[(u128, u128)] = &[(1, u128::MAX >> (u128::BITS - POINTER_WIDTH))];
    let attributes = function.call(instruction).map(|call| call.site.parameter(operand));
    match function[instruction].op {
        Op::Return => &function.signature().promise.intervals,
        _ if attributes.is_some_and(|it| it.has(Flag::NonNull)) => NON_NULL,
        _ => &[],
    }
}

fn exactly(symbol: Symbol, pattern: u128) -> Bound {
    Bound { symbol, intervals: [(pattern, pattern)].into(), allows_poison: false }
}
