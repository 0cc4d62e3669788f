//! Control flow that only goes forward: diamonds, early exits, guards and switches.

use thimble_word::Predicate;

use super::values::{Operand, Type};
use super::{Features, Generator, Label};

type Construct<'a, 'data> = fn(&mut Generator<'a, 'data>);

impl Generator<'_, '_> {
    /// One construct, with a few statements after it.
    pub(super) fn construct(&mut self) {
        self.draft.budget = self.draft.budget.saturating_sub(1);
        let loops = [9, 2, 1].get(self.draft.loop_depth).copied().unwrap_or(0);
        let constructs: [(usize, Construct); 12] = [
            (5, Self::conditional),
            (6, Self::flag_then_test),
            (2, Self::speculatable_diamond),
            (3, Self::early_exit),
            (1, Self::region),
            (self.weight(Features::SWITCHES, 3), Self::any_switch),
            (self.weight(Features::DIVISION, 1), Self::guarded_division),
            (self.weight(Features::MEMORY, 3), Self::reload),
            (self.weight(Features::MEMORY | Features::POINTERS, 3), Self::guarded_access),
            (self.weight(Features::ASSUMPTIONS, 1), Self::never),
            (self.weight(Features::LOOPS, loops), Self::any_loop),
            (self.weight(Features::LOOPS | Features::SWITCHES, loops / 2), Self::state_machine),
        ];
        self.dice.weighted(&constructs)(self);
        self.statements(1);
    }

    /// The inside of a construct: statements, and perhaps more constructs.
    pub(super) fn body(&mut self, nesting_percent: usize) {
        self.statements(2);
        while self.draft.budget > 0 && self.dice.chance(nesting_percent) {
            self.construct();
        }
    }

    /// Emits a diamond or triangle. Calls `arm` with `true` for the `then` block and, if `has_else`, with `false` for
    /// the `else` block.
    fn diamond(&mut self, condition: Operand, has_else: bool, arm: &mut dyn FnMut(&mut Self, bool)) {
        let (mut then, mut otherwise, mut join) = (self.label(), self.label(), self.label());
        self.branch(condition, &mut then, if has_else { &mut otherwise } else { &mut join });
        for (label, holds) in [(then, true), (otherwise, false)].into_iter().take(1 + usize::from(has_else)) {
            self.begin(label, &[]);
            arm(self, holds);
            self.jump(&mut join);
        }
        self.begin(join, &[]);
    }

    fn conditional(&mut self) {
        let condition = self.condition();
        self.conditional_on(condition);
    }

    /// A diamond or triangle whose arms have observably different effects.
    pub(super) fn conditional_on(&mut self, condition: Operand) {
        let has_else = self.dice.chance(55);
        self.diamond(condition, has_else, &mut |this, _| {
            if this.sometimes(Features::CALLS, 50) {
                this.external_call()
            } else {
                this.assignment()
            }
            if this.dice.chance(50) {
                this.body(40);
            }
        });
    }

    /// Sets a variable on each side of a branch, and tests it after the join.
    fn flag_then_test(&mut self) {
        let (variable, condition) = (self.dice.pick(&self.draft.assignable), self.condition());
        let (ty, has_else) = (self.draft.scope.variables[variable].ty, self.dice.chance(60));
        self.diamond(condition, has_else, &mut |this, holds| {
            this.body(15);
            let value = if holds && this.dice.chance(85) { this.constant(ty) } else { this.expression(ty) };
            this.draft.scope.variables[variable] = this.ill_defined(ty, 15).unwrap_or(value);
        });
        if self.dice.chance(35) {
            self.body(30);
        }
        let mut tested = self.draft.scope.variables[variable];
        if matches!(ty, Type::Integer(2..)) && self.dice.chance(25) {
            tested = self.derive(tested);
        }
        if self.sometimes(Features::POISON, 30) && ty != Type::Pointer {
            tested = self.freeze(tested);
        }
        if matches!(ty, Type::Integer(2..)) && self.sometimes(Features::SWITCHES, 20) {
            return self.switch_on(tested);
        }
        let condition = self.test(tested);
        self.conditional_on(condition);
    }

    /// A diamond that could be a `select`, unless an arm happens to divide, load or call.
    fn speculatable_diamond(&mut self) {
        let (variable, condition) = (self.dice.pick(&self.draft.assignable), self.condition());
        let (ty, has_else) = (self.draft.scope.variables[variable].ty, self.dice.chance(50));
        self.diamond(condition, has_else, &mut |this, _| this.draft.scope.variables[variable] = this.expression(ty));
    }

    /// Leaves an enclosing construct on some condition: `break`, `continue`, `goto` or `return`.
    pub(super) fn early_exit(&mut self) {
        let (condition, mut rest) = (self.condition(), self.label());
        let depth = self.draft.exits.len() - 1 - self.dice.below(self.draft.exits.len()).min(self.dice.below(4));
        let mut exit = self.draft.exits.remove(depth);
        if self.dice.chance(50) {
            self.branch(condition, &mut exit, &mut rest);
        } else {
            let mut leaving = self.label();
            self.branch(condition, &mut rest, &mut leaving);
            self.begin(leaving, &[]);
            self.assignment();
            self.jump(&mut exit);
        }
        self.draft.exits.insert(depth, exit);
        self.begin(rest, &[]);
    }

    /// A region with several early exits, which gives a join with many incoming edges.
    fn region(&mut self) {
        let end = self.label();
        self.draft.exits.push(end);
        self.early_exit();
        self.body(50);
        self.early_exit();
        self.assignment();
        self.close_exit();
    }

    fn guarded_division(&mut self) {
        let (dividend, divisor) = (self.value(Type::Integer(self.widths[0])), self.integer_value());
        let predicate = self.dice.pick(&[Predicate::Ne, Predicate::Sgt]);
        let condition = self.compare(predicate, divisor, divisor.like(0));
        self.diamond(condition, false, &mut |this, _| {
            let dividend = this.convert(dividend, divisor.ty);
            let quotient = this.divide(dividend, divisor);
            this.keep(quotient);
        });
    }

    fn guarded_access(&mut self) {
        let pointer = self.value(Type::Pointer);
        let condition = self.compare(Predicate::Ne, pointer, Operand::NULL);
        self.diamond(condition, false, &mut |this, _| {
            let place = this.place_in(pointer);
            if this.dice.chance(35) {
                return this.store_to(place);
            }
            let loaded = this.load_from(place);
            this.keep(loaded);
        });
    }

    /// Tests a place in memory twice, with code between that may change it.
    fn reload(&mut self) {
        let place = self.place();
        let (predicate, bound) = (self.predicate(), self.constant(place.1));
        for _ in 0..2 {
            let loaded = self.load_from(place);
            let condition = self.compare(predicate, loaded, bound);
            self.conditional_on(condition);
        }
    }

    /// Assigns a value to a random variable, unless that is a pointer, so that the value is used.
    pub(super) fn keep(&mut self, value: Operand) {
        let variable = self.dice.pick(&self.draft.assignable);
        let ty = self.draft.scope.variables[variable].ty;
        if ty != Type::Pointer {
            self.draft.scope.variables[variable] = self.convert(value, ty);
        }
    }

    /// A branch to `unreachable`, at times after a call that need not return.
    fn never(&mut self) {
        let (condition, mut rest, mut failed) = (self.likely_condition(), self.label(), self.label());
        self.branch(condition, &mut rest, &mut failed);
        self.begin(failed, &[]);
        if self.sometimes(Features::CALLS, 60) {
            self.external_call();
        }
        self.emit(format_args!("unreachable"));
        self.begin(rest, &[]);
    }

    fn any_switch(&mut self) {
        let tested = self.integer_value();
        self.switch_on(tested);
    }

    fn switch_on(&mut self, tested: Operand) {
        let cases: Vec<_> = (0..1 + self.dice.below(5)).map(|_| self.constant(tested.ty)).collect();
        let (mut arms, mut join) = (self.switch(tested, &cases), self.label());
        // Often the default has no code of its own, and is simply the join block.
        if self.dice.chance(50) {
            join = arms.remove(0);
        }
        while let Some(arm) = arms.pop() {
            self.begin(arm, &[]);
            self.assignment();
            if self.dice.chance(40) {
                self.body(25);
            }
            let falls_through = self.dice.chance(20);
            self.jump(arms.last_mut().filter(|_| falls_through).unwrap_or(&mut join));
        }
        self.begin(join, &[]);
    }

    /// Ends the block in a `switch`. Gives the default's label, then the others; cases may share them.
    pub(super) fn switch(&mut self, tested: Operand, cases: &[Operand]) -> Vec<Label> {
        let mut arms = vec![self.label()];
        let (default, mut written) = (self.edge(&mut arms[0]), String::new());
        for (_, case) in cases.iter().enumerate().filter(|&(number, case)| !cases[..number].contains(case)) {
            let mut arm = self.dice.below(arms.len());
            if arms.len() == 1 || !self.dice.chance(20) {
                arm = arms.len();
                arms.push(self.label());
            }
            written += &format!("    {}, {}\n", case.typed(), self.edge(&mut arms[arm]));
        }
        self.emit(format_args!("switch {}, {default} [\n{written}  ]", tested.typed()));
        arms
    }
}
