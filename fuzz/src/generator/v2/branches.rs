//! Control flow that only goes forward: diamonds, early exits, guards and switches.

use thimble_ir::{Type, Value};
use thimble_word::{Opcode, Operator, Predicate, mask};

use super::flow::Label;
use super::objects::Object;
use super::operations::Flagging;
use super::{Features, Step, Writer};

impl Writer<'_, '_> {
    /// One construct, with a statement or none after it.
    pub(super) fn construct(&mut self) {
        self.draft.budget = self.draft.budget.saturating_sub(1);
        let (depth, is_in_loop) = (self.draft.loop_depth, usize::from(self.draft.loop_depth > 0));
        let steps: [(usize, Step); 16] = [
            (4, Self::conditional),
            (8, Self::flag_then_test),
            (2, Self::speculatable_diamond),
            (2, Self::twin_arms),
            (3, Self::early_exit),
            (1, Self::region),
            (self.weight(Features::SWITCHES, 2), Self::any_switch),
            (self.weight(Features::SWITCHES, 2), Self::lookup_switch),
            (self.weight(Features::DIVISION, 1 + 3 * is_in_loop), Self::guarded_division),
            (self.weight(Features::MEMORY, 2), Self::reload),
            (self.weight(Features::MEMORY, 2), Self::conditional_accesses),
            (self.weight(Features::MEMORY, 1), Self::equal_fields),
            (self.weight(Features::MEMORY | Features::POINTERS, 2), Self::guarded_access),
            (self.weight(Features::MEMORY | Features::LIFETIMES, 4), Self::scoped_alloca),
            (self.weight(Features::ASSUMPTIONS, 1), Self::never),
            (self.weight(Features::LOOPS, [8, 4, 1].get(depth).copied().unwrap_or(0)), Self::any_loop),
        ];
        self.dice.weighted(&steps)(self);
        self.statements(1);
    }

    /// The inside of a construct: statements, and perhaps more constructs.
    pub(super) fn body(&mut self, nesting_percent: usize) {
        self.statements(2);
        while self.draft.budget > 0 && self.dice.chance(nesting_percent) {
            self.construct();
        }
    }

    fn conditional(&mut self) {
        let condition = self.condition();
        self.conditional_on(condition);
    }

    /// A diamond or triangle whose arms have observably different effects.
    pub(super) fn conditional_on(&mut self, condition: Value) {
        let has_else = self.dice.chance(50);
        self.diamond(condition, has_else, &mut |this, _| {
            let effect = if this.sometimes(Features::CALLS, 40) { Self::external_call } else { Self::assignment };
            effect(this);
            if this.draft.budget > 0 && this.dice.chance(40) {
                this.body(40);
            }
        });
    }

    /// Sets a variable on each side of a branch, and tests it after the join.
    pub(super) fn flag_then_test(&mut self) {
        let (flag, condition, has_else) =
            (self.dice.pick(&self.draft.assignable), self.condition(), self.dice.chance(60));
        let ty = self.ty(self.variable(flag));
        self.diamond(condition, has_else, &mut |this, holds| {
            this.statements(1);
            let value = if holds && this.dice.chance(85) { this.constant(ty) } else { this.expression(ty) };
            let value = this.ill_defined(ty, 15).unwrap_or(value);
            this.assign(flag, value);
        });
        if self.dice.chance(25) {
            self.body(30);
        }
        let (mut tested, is_integer) = (self.variable(flag), matches!(ty, Type::Integer(2..)));
        if is_integer && self.dice.chance(25) {
            tested = self.derive(tested);
        }
        if ty != Type::POINTER && self.sometimes(Features::POISON, 30) {
            tested = self.freeze(tested);
        }
        if is_integer && self.sometimes(Features::SWITCHES, 20) {
            self.switch_on(tested);
        } else {
            let test = self.test(tested);
            self.conditional_on(test);
        }
    }

    /// A diamond that could be a `select`, unless an arm happens to divide, load or call.
    fn speculatable_diamond(&mut self) {
        let (variable, condition, has_else) =
            (self.dice.pick(&self.draft.assignable), self.condition(), self.dice.chance(50));
        self.diamond(condition, has_else, &mut |this, _| {
            let value = this.expression(this.ty(this.variable(variable)));
            this.assign(variable, value);
        });
    }

    /// A diamond whose arms do nearly the same, so that code can be hoisted from them or sunk.
    fn twin_arms(&mut self) {
        let (condition, variable, ty) = (self.condition(), self.dice.pick(&self.draft.assignable), self.integer_type());
        let place = self.sometimes(Features::MEMORY, 70).then(|| self.place());
        let (loads, stores, calls) = (self.dice.chance(50), self.dice.chance(60), self.sometimes(Features::CALLS, 30));
        let (shared, count) = (self.value(ty), self.dice.below(3));
        let operators: Vec<_> = (0..count)
            .map(|_| (self.dice.pick(&[Opcode::Add, Opcode::Mul, Opcode::Sub, Opcode::Or]), self.operand(ty)))
            .collect();
        self.diamond(condition, true, &mut |this, _| {
            this.statements(usize::from(!loads || !stores));
            let mut value = place.filter(|_| loads).map_or(shared, |place| this.load(place));
            for &(opcode, operand) in &operators {
                let operand = if this.dice.chance(25) { this.operand(ty) } else { operand };
                let (left, flags) = (this.convert(value, ty), this.flags(opcode, Flagging::Mild));
                value = this.binary(Operator { opcode, flags }, left, operand);
            }
            if let Some(place) = place.filter(|_| stores) {
                let place = if this.dice.chance(25) { this.place() } else { place };
                this.store(value, place);
            }
            if calls {
                this.show(value);
            }
            if this.ty(this.variable(variable)) == this.ty(value) {
                this.assign(variable, value);
            }
        });
    }

    /// Leaves an enclosing construct on some condition: `break`, `continue`, `goto` or `return`.
    pub(super) fn early_exit(&mut self) {
        let (condition, stays) = (self.condition(), self.dice.chance(50));
        let depth = self.dice.below(self.draft.exits.len()).min(self.dice.below(4));
        if self.dice.chance(50) {
            return self.leave_unless(condition, stays, depth);
        }
        let (mut rest, mut leaving) = (self.label("stay"), self.label("leave"));
        self.branch(condition, &mut rest, &mut leaving);
        self.begin(leaving);
        self.assignment();
        self.with_exit(depth, Self::jump);
        self.begin(rest);
    }

    /// A region with several early exits, which gives a join with many incoming edges.
    fn region(&mut self) {
        self.draft.exits.push(self.label("skip"));
        self.early_exit();
        self.body(50);
        self.early_exit();
        self.assignment();
        self.close_exit();
    }

    /// A division that only a test makes safe. In a loop its operands are often invariant.
    pub(super) fn guarded_division(&mut self) {
        let ty = self.integer_type();
        let [dividend, divisor] =
            [(); 2].map(|()| if self.dice.chance(65) { self.invariant(ty) } else { self.value(ty) });
        let (predicate, zero) = (self.dice.pick(&[Predicate::Ne, Predicate::Sgt]), self.integer(ty, 0));
        let condition = self.compare(predicate, divisor, zero);
        self.diamond(condition, false, &mut |this, _| {
            let opcode = this.dice.pick(&[Opcode::UDiv, Opcode::SDiv, Opcode::URem, Opcode::SRem]);
            let quotient = this.binary(opcode, dividend, divisor);
            this.keep(quotient);
        });
    }

    /// An access through a pointer that only a test makes safe.
    pub(super) fn guarded_access(&mut self) {
        let (pointer, null) = (self.value(Type::POINTER), self.null());
        let condition = self.icmp(Predicate::Ne, pointer, null);
        self.diamond(condition, false, &mut |this, _| {
            let ty = this.stored_type();
            let place = this.place_in(Object::behind(pointer), ty);
            this.access(place);
        });
    }

    /// Tests a place in memory twice, with code between that may change it.
    fn reload(&mut self) {
        let (place, predicate, ty) = (self.place(), self.predicate(), self.palette.stored);
        let bound = self.constant(ty);
        for _ in 0..2 {
            let loaded = self.load(place);
            let loaded = self.convert(loaded, ty);
            let condition = self.compare(predicate, loaded, bound);
            self.conditional_on(condition);
        }
    }

    /// Accesses to one place before, within and after a branch, some of which are redundant on some paths.
    fn conditional_accesses(&mut self) {
        let place = self.place();
        for _ in 0..1 + self.dice.below(2) {
            if self.dice.chance(50) {
                self.access(place);
            }
            let (condition, has_else) = (self.condition(), self.dice.chance(40));
            self.diamond(condition, has_else, &mut |this, _| {
                let place = if this.dice.chance(30) { this.place() } else { place };
                this.access(place);
            });
        }
        self.access(place);
    }

    /// Compares two objects element by element until one differs, which `memcmp` could do.
    fn equal_fields(&mut self) {
        let (objects, ty, no) = ([self.object(), self.object()], self.palette.stored, self.integer(Type::BOOLEAN, 0));
        let (result, mut join) = (self.new_variable(no), self.label("join"));
        let (fitting, first) = (objects[0].bytes.min(objects[1].bytes) / self.size(ty), self.dice.below(3) as u64);
        for (index, is_last) in [(first, false), (first + self.dice.pick(&[1, 1, 1, 2]), true)] {
            let [left, right] = objects.map(|object| {
                let place = self.element_place(object, ty, index % fitting);
                self.load(place)
            });
            let (is_equal, mut next) = (self.icmp(Predicate::Eq, left, right), self.label("next"));
            if is_last {
                self.assign(result, is_equal);
            } else {
                self.branch(is_equal, &mut next, &mut join);
                self.begin(next);
            }
        }
        self.fall_into(join);
        let result = self.end_variable();
        self.observe(result);
    }

    /// A branch to `unreachable`, at times after a call that need not return.
    fn never(&mut self) {
        let (condition, mut rest, mut failed) = (self.likely_condition(), self.label("stay"), self.label("never"));
        self.branch(condition, &mut rest, &mut failed);
        self.begin(failed);
        if self.sometimes(Features::CALLS, 60) {
            self.external_call();
        }
        self.builder.unreachable();
        self.begin(rest);
    }

    fn any_switch(&mut self) {
        let tested = self.integer_value();
        self.switch_on(tested);
    }

    fn switch_on(&mut self, tested: Value) {
        let cases: Vec<_> = (0..1 + self.dice.below(5)).map(|_| self.mild_bits(self.ty(tested))).collect();
        let (mut arms, mut join) = (self.switch(tested, &cases), self.label("join"));
        // Often the default has no code of its own, and is simply the join block.
        if self.dice.chance(50) {
            join = arms.remove(0);
        }
        while let Some(arm) = arms.pop() {
            self.begin(arm);
            self.assignment();
            if self.dice.chance(30) {
                self.body(25);
            }
            let falls_through = self.dice.chance(20);
            self.jump(arms.last_mut().filter(|_| falls_through).unwrap_or(&mut join));
        }
        self.begin(join);
    }

    /// A switch over evenly spaced cases that only chooses a constant, and so can be a table or a formula.
    fn lookup_switch(&mut self) {
        let (ty, mut tested) = (self.integer_type(), self.integer_value());
        let (width, is_edge) = (self.width(self.ty(tested)), self.dice.chance(25));
        let first = if is_edge { self.edge_bits(self.ty(tested)) } else { self.dice.pick(&[0, 0, 1, -2i128 as u128]) };
        let (stride, count) = (self.dice.pick(&[1, 1, 1, 2, 4, 0]), 2 + self.dice.below(5) as u128);
        let case = |number: u128| if stride == 0 { 1u128 << number } else { first.wrapping_add(number * stride) };
        let cases: Vec<_> = (0..count).map(|number| case(number) & mask(width)).collect();
        if self.dice.chance(40) {
            tested = self.derive(tested);
        }
        let initial = self.operand(ty);
        let (result, mut join) = (self.new_variable(initial), self.label("join"));
        let (base, slope, is_linear) = (self.edge_bits(ty), self.edge_bits(ty), self.dice.chance(40));
        for (arm, number) in self.switch(tested, &cases).into_iter().zip(0..) {
            self.begin(arm);
            let bits = if is_linear { base.wrapping_add(slope.wrapping_mul(number)) } else { self.mild_bits(ty) };
            if number > 0 {
                let value = self.ill_defined(ty, 10).unwrap_or_else(|| self.uniform(ty, bits));
                self.assign(result, value);
            }
            self.jump(&mut join);
        }
        self.begin(join);
        let result = self.end_variable();
        self.observe(result);
    }

    /// Ends the block in a `switch`. Gives the default's label, then the others; cases may share them.
    pub(super) fn switch(&mut self, tested: Value, cases: &[u128]) -> Vec<Label> {
        let (mut arms, mut targets) = (vec![self.label("default")], Vec::new());
        let default = self.edge(&mut arms[0]);
        for &case in cases {
            if targets.iter().any(|&(taken, _)| taken == case) {
                continue;
            }
            let shared = (arms.len() > 1 && self.dice.chance(20)).then(|| self.dice.below(arms.len()));
            let arm = shared.unwrap_or_else(|| {
                arms.push(self.label("case"));
                arms.len() - 1
            });
            targets.push((case, self.edge(&mut arms[arm])));
        }
        self.builder.switch(tested, default, &targets);
        arms
    }
}
