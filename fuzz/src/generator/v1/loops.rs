//! Loops and state machines.
//!
//! Nothing else assigns a loop's counter, and every path through the loop steps it, so the loop terminates.

use thimble_word::Predicate;

use super::values::{Operand, Type};
use super::{Features, Generator, Label};

/// How a loop counts. It goes on while `counter predicate bound` holds.
#[derive(Clone, Copy)]
struct Counter {
    variable: usize,
    step: Step,
    predicate: Predicate,
    bound: Operand,
}

#[derive(Clone, Copy)]
enum Step {
    /// An operator with a constant.
    Arithmetic(&'static str, i128),
    /// To the next element of an array.
    Element(Type),
}

/// A loop whose header has begun.
struct OpenLoop {
    header: Label,
    /// The variable of each of the header's phis.
    carried: Vec<usize>,
    outer_assignable: Vec<usize>,
}

impl Generator<'_, '_> {
    pub(super) fn any_loop(&mut self) {
        let counter = self.counter();
        let mut side_entry = self.sometimes(Features::IRREDUCIBLE, 55).then(|| self.label());
        let mut open = self.open_loop(&[counter.variable], side_entry.as_mut());
        let tests_first = self.dice.chance(50);
        if let Step::Element(ty) = counter.step
            && !tests_first
        {
            let element = self.load_from((self.draft.scope.variables[counter.variable], ty));
            self.keep(element);
        }
        if tests_first {
            self.leave_unless_counting(counter);
        }
        let latch = self.label();
        self.draft.exits.push(latch);
        if self.dice.chance(30) {
            self.test_against_last_trip(counter);
        }
        self.body(55);
        if let Some(side_entry) = side_entry {
            self.fall_into(side_entry);
            self.body(40);
        }
        if tests_first && self.dice.chance(20) {
            self.second_latch(counter, &mut open.header);
        }
        self.close_exit();
        self.step(counter);
        if tests_first {
            self.jump(&mut open.header)
        } else {
            self.repeat_while_counting(counter, &mut open.header)
        }
        self.close_loop(open, 1);
    }

    /// A `switch` in a loop, whose arms choose the next state.
    pub(super) fn state_machine(&mut self) {
        let ty = self.integer_type();
        let states: Vec<_> =
            (0..2 + self.dice.below(3)).map(|state| Operand::local(ty, 0).like(state as i128)).collect();
        let first = if self.dice.chance(25) { self.value(ty) } else { states[0] };
        let (state, queued, counter) = (self.new_variable(first), self.new_variable(states[1]), self.counter());
        let has_queue = self.dice.chance(35);
        let own = if has_queue { vec![state, queued, counter.variable] } else { vec![state, counter.variable] };
        let mut open = self.open_loop(&own, None);
        let (mut latch, mut arms) = (self.label(), self.switch(self.draft.scope.variables[state], &states));
        self.begin(arms.remove(0), &[]);
        self.in_exit(|this, exit| this.jump(exit));
        for arm in arms {
            self.begin(arm, &[]);
            self.assignment();
            self.body(20);
            self.draft.scope.variables[state] = match self.dice.chance(40) {
                true if has_queue => self.draft.scope.variables[queued],
                _ => self.next_state(&states),
            };
            if has_queue && self.dice.chance(70) {
                self.draft.scope.variables[queued] = self.next_state(&states);
            }
            self.jump(&mut latch);
        }
        self.begin(latch, &[]);
        self.step(counter);
        self.repeat_while_counting(counter, &mut open.header);
        self.close_loop(open, 3);
    }

    fn next_state(&mut self, states: &[Operand]) -> Operand {
        let [first, second] = [(); 2].map(|()| states[0].like(self.dice.below(states.len() + 1) as i128));
        if !self.sometimes(Features::SELECTS, 35) {
            return first;
        }
        let condition = self.condition();
        self.select(condition, first, second)
    }

    fn new_variable(&mut self, initial: Operand) -> usize {
        self.draft.scope.variables.push(initial);
        self.draft.scope.variables.len() - 1
    }

    fn counter(&mut self) -> Counter {
        use Predicate::*;
        let value = self.integer_value();
        let most = if value.width() < 5 { 3 } else { 7 };
        let trips = value.like(1 + self.dice.below(most) as i128);
        let limit = if self.dice.chance(50) { self.binary("and", value, value.like(most as i128)) } else { trips };
        let increment = self.flagged("add", &["add nsw", "add nuw", "add nuw nsw"]);
        let (start, step, predicate, bound) = match self.dice.below(10) {
            0..4 => (value.like(0), Step::Arithmetic(increment, 1), self.dice.pick(&[Slt, Ult, Ult, Ule]), limit),
            4 => (value.like(0), Step::Arithmetic(increment, 1), Ne, trips),
            5 => (value.like(self.dice.below(2) as i128), Step::Arithmetic(increment, 2), Ult, limit),
            6 => (
                limit,
                Step::Arithmetic(self.flagged("add", &["add nsw"]), -1),
                self.dice.pick(&[Sgt, Sge]),
                value.like(0),
            ),
            7 => (
                value,
                Step::Arithmetic("lshr", value.width().div_ceil(4).into()),
                Ugt,
                value.like(self.dice.below(3) as i128),
            ),
            8 if self.has(Features::MEMORY | Features::POINTERS) => {
                let (base, ty) = (self.safe_pointer(), self.stored_type());
                let length = 1 + self.dice.below((16 / super::memory::size(ty)).min(6) as usize);
                let end = self.element(base, ty, Operand::integer(64, length as i128));
                let [start, end] = [base, end].map(Operand::cursor);
                (start, Step::Element(ty), self.dice.pick(&[Ne, Ult]), end)
            }
            _ => (value, Step::Arithmetic(increment, 1), self.dice.pick(&[Slt, Ult]), self.binary("add", value, trips)),
        };
        Counter { variable: self.new_variable(start), step, predicate, bound }
    }

    fn step(&mut self, counter: Counter) {
        let old = self.draft.scope.variables[counter.variable];
        self.draft.scope.variables[counter.variable] = match counter.step {
            Step::Arithmetic(operator, number) => self.binary(operator, old, old.like(number)),
            Step::Element(ty) => self.element(old, ty, Operand::integer(64, 1)).cursor(),
        };
    }

    fn is_counting(&mut self, counter: Counter) -> Operand {
        self.compare(counter.predicate, self.draft.scope.variables[counter.variable], counter.bound)
    }

    /// Calls `act` with the innermost exit label.
    fn in_exit(&mut self, act: impl FnOnce(&mut Self, &mut Label)) {
        let mut exit = self.draft.exits.pop().expect("a loop has an exit");
        act(self, &mut exit);
        self.draft.exits.push(exit);
    }

    fn leave_unless_counting(&mut self, counter: Counter) {
        let (condition, mut inside) = (self.is_counting(counter), self.label());
        self.in_exit(|this, exit| this.branch(condition, &mut inside, exit));
        self.begin(inside, &[]);
    }

    fn repeat_while_counting(&mut self, counter: Counter, header: &mut Label) {
        let condition = self.is_counting(counter);
        self.in_exit(|this, exit| this.branch(condition, header, exit));
    }

    fn second_latch(&mut self, counter: Counter, header: &mut Label) {
        let (condition, mut again, mut rest) = (self.condition(), self.label(), self.label());
        self.branch(condition, &mut again, &mut rest);
        self.begin(again, &[]);
        self.assignment();
        self.step(counter);
        self.jump(header);
        self.begin(rest, &[]);
    }

    /// Compares a new value with the one that the same instruction produced in the previous iteration.
    fn test_against_last_trip(&mut self, counter: Counter) {
        let variable = self.dice.pick(&self.draft.assignable);
        let (last, count) = (self.draft.scope.variables[variable], self.draft.scope.variables[counter.variable]);
        let Type::Integer(2..) = last.ty else { return };
        let now = match self.dice.chance(50) {
            true => self.expression(last.ty),
            false => {
                let count = self.convert(count, last.ty);
                self.derive(count)
            }
        };
        let predicate = self.predicate();
        let condition = self.compare(predicate, last, now);
        self.draft.scope.variables[variable] = now;
        self.conditional_on(condition);
    }

    /// Begins a loop's header, with phis for the loop's own variables and for those that its body may assign.
    fn open_loop(&mut self, own: &[usize], side_entry: Option<&mut Label>) -> OpenLoop {
        let (mut header, exit) = (self.label(), self.label());
        match side_entry {
            Some(side_entry) => {
                let condition = self.condition();
                self.branch(condition, &mut header, side_entry);
            }
            None => self.jump(&mut header),
        }
        let outer_assignable = self.draft.assignable.clone();
        let kept = self.dice.pick(&outer_assignable);
        self.draft.assignable.retain(|&variable| variable == kept || self.dice.chance(65));
        let (block, carried) = (header.block, [&self.draft.assignable, own].concat());
        self.begin(header, &carried);
        self.draft.exits.push(exit);
        self.draft.loop_depth += 1;
        OpenLoop {
            header: Label { block, variables: self.draft.scope.variables.len(), edges: Vec::new() },
            carried,
            outer_assignable,
        }
    }

    /// Gives the header's phis their inputs from the latches, and goes on after the loop.
    fn close_loop(&mut self, open: OpenLoop, own_variables: usize) {
        for (phi, &variable) in self.draft.blocks[open.header.block].phis.iter_mut().zip(&open.carried) {
            phi.inputs.extend(open.header.edges.iter().map(|edge| (edge.variables[variable], edge.block)));
        }
        let exit = self.draft.exits.pop().expect("a loop has an exit");
        self.begin(exit, &[]);
        self.draft.scope.variables.truncate(self.draft.scope.variables.len() - own_variables);
        self.draft.assignable = open.outer_assignable;
        self.draft.loop_depth -= 1;
    }
}
