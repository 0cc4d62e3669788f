//! Loops, their counters and their recurrences, and state machines.
//!
//! Nothing else assigns a loop's counter, and every path through the loop steps it, so the loop terminates.

use std::mem::replace;

use thimble_ir::{Metadata, MetadataKind, Type, Value};
use thimble_reference::rules::{negated, swapped};
use thimble_word::{Flags, Opcode, Operator, Predicate, mask};

use super::flow::Label;
use super::operations::Flagging;
use super::patterns::{RECURRENCES, Term};
use super::types::{Class, INT, LONG};
use super::{Features, Step, Writer};

/// How a loop counts. It goes on while `counter predicate bound` holds.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub start: Value,
    pub stride: Stride,
    pub predicate: Predicate,
    pub bound: Value,
    /// Whether the loop may fail to terminate if its first iteration runs without a test.
    pub needs_test: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Stride {
    By(Operator, Value),
    /// To the next element of an array.
    Element(Type),
    ClearLowestBit,
}

/// Where a loop tests its counter.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// In its header.
    While,
    /// Before its header and in its latch, as after rotation.
    Guarded,
    /// In its latch.
    DoWhile,
    /// In its latch, using the value from before the step. This gives one more iteration.
    DoWhileOld,
}

/// A loop whose header has begun.
pub(super) struct OpenLoop {
    counter: Counter,
    /// The counter's variable.
    pub variable: usize,
    form: Form,
    header: Label,
    /// A second entry into the loop. Its block must be started within the body.
    side_entry: Label,
    outer_assignable: Vec<usize>,
}

/// A variable that a pattern updates in each iteration.
#[derive(Clone, Copy)]
pub(super) struct Recurrence {
    pub variable: usize,
    pattern: &'static Term,
}

impl Writer<'_, '_> {
    pub(super) fn any_loop(&mut self) {
        let is_outermost = usize::from(self.draft.loop_depth == 0);
        let steps: [(usize, Step); 5] = [
            (7, Self::general_loop),
            (self.weight(Features::SWITCHES, 2), Self::state_machine),
            (self.weight(Features::REDUCTIONS, 3), Self::counting_loop),
            (self.weight(Features::MEMORY, 4), Self::memory_loop),
            (self.weight(Features::MEMORY | Features::ARRAYS, 2 + 16 * is_outermost), Self::array_loops),
        ];
        self.dice.weighted(&steps)(self);
    }

    /// A loop with any body.
    fn general_loop(&mut self) {
        let (counter, ty) = (self.counter(), self.palette.usual());
        let (form, recurrences) = (self.form(&counter), self.begin_recurrences(ty, 1));
        let is_irreducible = !counter.needs_test && self.sometimes(Features::IRREDUCIBLE, 70);
        let assignable = self.some_assignable();
        let mut open = self.open_loop(counter, form, assignable, &recurrences, is_irreducible);
        self.draft.exits.push(self.label("latch"));
        self.use_counter(&open);
        self.body(55);
        if open.side_entry.is_reached() {
            let side_entry = replace(&mut open.side_entry, self.label("side"));
            self.fall_into(side_entry);
            self.body(40);
        }
        if form == Form::While && self.dice.chance(15) {
            self.second_latch(&mut open);
        }
        self.close_exit();
        if !recurrences.is_empty() {
            let element = self.value(ty);
            self.advance(&recurrences, element, self.variable(open.variable));
        }
        let last = self.close_loop(open);
        self.end_recurrences(&recurrences);
        if self.dice.chance(50) {
            self.keep(last);
        }
    }

    /// A loop of nothing but recurrences, whose results may have closed forms.
    fn counting_loop(&mut self) {
        let (counter, ty) = (self.counter(), self.scalar_type());
        let ty = if ty == Type::BOOLEAN { self.palette.usual() } else { ty };
        let (form, recurrences) = (self.form(&counter), self.begin_recurrences(ty, 2));
        let invariant = self.invariant(ty);
        let open = self.open_loop(counter, form, Vec::new(), &recurrences, false);
        let count = self.variable(open.variable);
        if self.ty(count) != Type::POINTER && self.dice.chance(30) {
            self.second_exit(count);
        }
        let element = if self.dice.chance(50) { count } else { invariant };
        self.advance(&recurrences, element, count);
        let last = self.close_loop(open);
        self.end_recurrences(&recurrences);
        self.observe(last);
    }

    /// A loop that accesses an invariant address, so that the access could be moved out of the loop, and another
    /// address that may overlap it.
    fn memory_loop(&mut self) {
        let (counter, [place, other], assignable) = (self.counter(), self.rival_places(), self.some_assignable());
        let form = self.form(&counter);
        let open = self.open_loop(counter, form, assignable, &[], false);
        let (count, loaded) = (self.variable(open.variable), self.load(place));
        self.keep(loaded);
        for target in [other, place].into_iter().take(self.dice.pick(&[1, 1, 2])) {
            let mut update = |this: &mut Self, _| {
                let value = if this.dice.chance(60) { this.derive(loaded) } else { count };
                this.store(value, target);
            };
            if self.dice.chance(35) {
                let condition = self.condition();
                self.diamond(condition, false, &mut update);
            } else {
                update(self, true);
            }
        }
        self.close_loop(open);
    }

    /// Emits something that loop passes look for: a test or an access that depends on the counter, or invariant work.
    fn use_counter(&mut self, open: &OpenLoop) {
        let count = self.variable(open.variable);
        if let Stride::Element(ty) = open.counter.stride {
            if open.form != Form::DoWhileOld && !open.side_entry.is_reached() {
                let element = self.load_plainly(ty, count);
                self.keep(element);
            }
            return;
        }
        match self.dice.below(10) {
            0 | 1 => self.second_exit(count),
            2 | 3 => {
                let condition = self.test_of_counter(count);
                self.conditional_on(condition);
            }
            4 => self.test_against_last_trip(count),
            5 if self.has(Features::DIVISION) => self.guarded_division(),
            6 if self.has(Features::MEMORY | Features::POINTERS) => self.guarded_access(),
            7 | 8 => {
                let narrow = if self.dice.chance(40) { self.derive(count) } else { count };
                let widened = self.convert(narrow, if self.has(Features::WIDTHS) { LONG } else { INT });
                self.observe(widened);
            }
            _ => self.keep(count),
        }
    }

    /// Compares a counter, or a value near it, with something invariant.
    pub(super) fn test_of_counter(&mut self, count: Value) -> Value {
        let mut tested = if self.dice.chance(30) { self.offset_from(count) } else { count };
        if self.sometimes(Features::WIDTHS, 20) {
            let ty = self.integer_type();
            tested = self.convert(tested, ty);
        }
        let (ty, predicate) = (self.ty(tested), self.predicate());
        let bound = if self.dice.chance(60) { self.invariant(ty) } else { self.constant(ty) };
        self.compare(predicate, tested, bound)
    }

    fn second_exit(&mut self, count: Value) {
        let (condition, stays) = (self.test_of_counter(count), self.dice.chance(50));
        let depth = self.dice.below(self.draft.exits.len().min(3));
        self.leave_unless(condition, stays, depth);
    }

    /// Compares a new value with the one that the same instruction produced in the previous iteration.
    fn test_against_last_trip(&mut self, count: Value) {
        let variable = self.dice.pick(&self.draft.assignable);
        let last = self.variable(variable);
        if let ty @ Type::Integer(2..) = self.ty(last) {
            let source = if self.dice.chance(50) { self.value(ty) } else { self.convert(count, ty) };
            let (now, predicate) = (self.derive(source), self.predicate());
            let condition = self.compare(predicate, last, now);
            self.assign(variable, now);
            self.conditional_on(condition);
        }
    }

    fn second_latch(&mut self, open: &mut OpenLoop) {
        let (condition, mut again, mut rest) = (self.condition(), self.label("again"), self.label("stay"));
        self.branch(condition, &mut again, &mut rest);
        self.begin(again);
        self.assignment();
        self.step(open);
        self.jump(&mut open.header);
        self.begin(rest);
    }

    /// A `switch` in a loop, whose arms choose the next state.
    fn state_machine(&mut self) {
        let (ty, states) = (self.integer_type(), 2 + self.dice.below(3));
        let first = if self.dice.chance(25) { self.value(ty) } else { self.integer(ty, 0) };
        let (second, counter) = (self.integer(ty, 1), self.counter());
        let own = [self.new_variable(first), self.new_variable(second)];
        let own = &own[..1 + usize::from(self.dice.chance(35))];
        let (form, assignable) =
            (if counter.needs_test { Form::Guarded } else { Form::DoWhile }, self.some_assignable());
        let open = self.open_loop_carrying(counter, form, assignable, own, false);
        let (mut latch, cases) = (self.label("latch"), (0..states as u128).collect::<Vec<_>>());
        let mut arms = self.switch(self.variable(own[0]), &cases).into_iter();
        self.begin(arms.next().expect("a switch has a default"));
        self.with_exit(0, Self::jump);
        for arm in arms {
            self.begin(arm);
            self.assignment();
            self.statements(1);
            // With two variables, the second holds the state after the next.
            for (position, &variable) in own.iter().enumerate() {
                let queued = own.get(position + 1).filter(|_| self.dice.chance(50));
                let next = queued.map(|&queued| self.variable(queued)).unwrap_or_else(|| self.next_state(ty, states));
                self.assign(variable, next);
            }
            self.jump(&mut latch);
        }
        self.begin(latch);
        self.close_loop(open);
        self.end_variable();
        self.end_variable();
    }

    fn next_state(&mut self, ty: Type, states: usize) -> Value {
        let [first, second] =
            [(); 2].map(|()| self.dice.below(states + 1)).map(|state| self.integer(ty, state as i128));
        if !self.sometimes(Features::SELECTS, 35) {
            return first;
        }
        let condition = self.condition();
        self.select(condition, first, second)
    }

    /// Some of the variables that may be assigned here, and at least one.
    fn some_assignable(&mut self) -> Vec<usize> {
        let (mut assignable, kept) = (self.draft.assignable.clone(), self.dice.pick(&self.draft.assignable));
        assignable.retain(|&variable| variable == kept || self.dice.chance(60));
        assignable
    }

    /// A counter that ends its loop within a few trips.
    fn counter(&mut self) -> Counter {
        use Predicate::*;
        let value = self.integer_value();
        let (ty, width) = (self.ty(value), self.width(self.ty(value)));
        let (zero, one) = (self.integer(ty, 0), self.integer(ty, 1));
        let (start, stride, predicate, bound) = match self.dice.below(20) {
            0..9 => {
                let ((bound, is_signed), step) = (self.small_number(value), self.dice.pick(&[1, 1, 1, 1, 2, 3]));
                let (start, starts_signed) = match self.dice.below(6) {
                    0 => (one, false),
                    1 | 2 => self.any_small_number(ty),
                    _ => (zero, false),
                };
                let predicate = match is_signed || starts_signed {
                    true => self.dice.pick(&[Slt, Slt, Sle]),
                    false if start == zero && step == 1 => self.dice.pick(&[Slt, Ult, Ne, Ne, Ule, Sle]),
                    false => self.dice.pick(&[Slt, Slt, Ult, Ule, Sle]),
                };
                let holding = if starts_signed { Flags::NSW } else { Flags::NSW | Flags::NUW };
                let operator = self.with_some_flags(Opcode::Add, holding);
                let step = if self.dice.chance(8) && predicate != Ne {
                    self.positive_number(ty)
                } else {
                    self.integer(ty, step)
                };
                (start, Stride::By(operator, step), predicate, bound)
            }
            9..12 => {
                let ((start, is_signed), step) = (self.small_number(value), self.dice.pick(&[-1, -1, -1, -2]));
                let predicate = self.dice.pick(&[Sgt, Sge, Ne, Ugt][..if is_signed || step != -1 { 2 } else { 4 }]);
                let operator = self.with_some_flags(Opcode::Add, Flags::NSW);
                (start, Stride::By(operator, self.integer(ty, step)), predicate, zero)
            }
            12..17 => return self.window_counter(value),
            17 if self.has(Features::MEMORY | Features::POINTERS) => {
                let (object, element) = (self.object(), self.palette.stored);
                let length = 1 + self.dice.below(4);
                let end = self.element_at(object.address, element, length as i128);
                (object.address, Stride::Element(element), self.dice.pick(&[Ne, Ult]), end)
            }
            _ => {
                let bits = self.with_number(Opcode::And, value, mask(width.min(9) - 1) as i128);
                let long = self.integer(ty, width.div_ceil(4).into());
                match self.dice.below(4) {
                    0 => (value, Stride::By(Opcode::LShr.into(), long), Ugt, one),
                    1 => (bits, Stride::By(self.dice.pick(&[Opcode::LShr, Opcode::AShr]).into(), one), Ne, zero),
                    2 => (bits, Stride::ClearLowestBit, Ne, zero),
                    _ => (one, Stride::By(Opcode::Shl.into(), one), Ult, bits),
                }
            }
        };
        let needs_test = matches!((predicate, stride), (Ne | Ugt, Stride::By(Operator { opcode: Opcode::Add, .. }, _)));
        Counter { start, stride, predicate, bound, needs_test }
    }

    /// A counter that starts anywhere, often just before it wraps, and makes a few steps from there.
    fn window_counter(&mut self, value: Value) -> Counter {
        use Predicate::*;
        let (ty, step) = (self.ty(value), self.dice.pick(&[1, 1, 1, -1, 2, -2, 3]));
        let (width, trips) = (self.width(ty), 1 + self.dice.below(6) as i128);
        let edge = self.dice.pick(&[1u128 << (width - 1), 1 << (width - 1), 0, 1 << (width / 2)]);
        let first = edge.wrapping_sub((step * self.dice.below(6) as i128) as u128);
        let (start, bound) = match self.dice.below(3) {
            0 => (value, self.with_number(Opcode::Add, value, step * trips)),
            1 => (self.uniform(ty, first), self.uniform(ty, first.wrapping_add((step * trips) as u128))),
            _ => {
                let (steps, start) = (self.positive_number(ty), self.uniform(ty, first));
                let distance = if step == 1 { steps } else { self.with_number(Opcode::Mul, steps, step) };
                (start, self.binary(Opcode::Add, distance, start))
            }
        };
        let predicate = self.dice.pick(&if step > 0 { [Ne, Slt, Ult] } else { [Ne, Sgt, Ugt] });
        let flags = if self.dice.chance(40) { self.flags(Opcode::Add, Flagging::Mild) } else { Flags::empty() };
        let stride = Stride::By(Operator { opcode: Opcode::Add, flags }, self.integer(ty, step));
        // If the bound has wrapped, an untested first step can jump past it.
        Counter { start, stride, predicate, bound, needs_test: predicate != Ne && self.dice.chance(70) }
    }

    /// A number from 1 to 4.
    fn positive_number(&mut self, ty: Type) -> Value {
        let value = self.value(ty);
        let bits = self.with_number(Opcode::And, value, 3);
        self.with_number(Opcode::Add, bits, 1)
    }

    fn any_small_number(&mut self, ty: Type) -> (Value, bool) {
        let value = self.value(ty);
        self.small_number(value)
    }

    /// A number within 8 of zero, most often made from `value`, and whether it may be negative.
    fn small_number(&mut self, value: Value) -> (Value, bool) {
        let width = self.width(self.ty(value));
        let bits = if width < 5 { width - 2 } else { 3 };
        let most = (1 << bits) - 1;
        match self.dice.below(10) {
            0..3 => {
                let number = 1 + self.dice.below(most as usize);
                (self.integer_like(value, number as i128), false)
            }
            3 => (self.with_number(Opcode::LShr, value, (width - bits).into()), false),
            4 if self.has(Features::INTRINSICS) => (self.with_number(Opcode::UMin, value, most), false),
            5 if self.has(Features::DIVISION) => (self.with_number(Opcode::SRem, value, most), true),
            6 | 7 => {
                let bits = self.with_number(Opcode::And, value, most);
                (self.with_number(Opcode::Add, bits, -(most / 3)), true)
            }
            _ => (self.with_number(Opcode::And, value, most), false),
        }
    }

    fn form(&mut self, counter: &Counter) -> Form {
        let untested = usize::from(!counter.needs_test);
        self.dice.weighted(&[
            (6, Form::While),
            (4, Form::Guarded),
            (6 * untested, Form::DoWhile),
            (2, Form::DoWhileOld),
        ])
    }

    /// Begins a loop's body, in which only these variables may be assigned and these recurrences advanced.
    pub(super) fn open_loop(
        &mut self,
        counter: Counter,
        form: Form,
        assignable: Vec<usize>,
        recurrences: &[Recurrence],
        is_irreducible: bool,
    ) -> OpenLoop {
        let own: Vec<_> = recurrences.iter().map(|recurrence| recurrence.variable).collect();
        self.open_loop_carrying(counter, form, assignable, &own, is_irreducible)
    }

    fn open_loop_carrying(
        &mut self,
        counter: Counter,
        form: Form,
        assignable: Vec<usize>,
        own: &[usize],
        is_irreducible: bool,
    ) -> OpenLoop {
        let variable = self.new_variable(counter.start);
        let (mut header, mut side_entry) = (self.label("loop"), self.label("side"));
        self.draft.exits.push(self.label("exit"));
        if form == Form::Guarded {
            let (condition, stays) = self.is_counting(&counter, counter.start);
            self.leave_unless(condition, stays, 0);
        }
        if is_irreducible {
            let condition = self.condition();
            self.branch(condition, &mut header, &mut side_entry);
        } else {
            self.jump(&mut header);
        }
        self.begin_header(&mut header, &[&assignable, own, &[variable]].concat());
        let outer_assignable = replace(&mut self.draft.assignable, assignable);
        self.draft.loop_depth += 1;
        self.draft.has_loop = true;
        if form == Form::While {
            let (condition, stays) = self.is_counting(&counter, self.variable(variable));
            self.leave_unless(condition, stays, 0);
        }
        OpenLoop { counter, variable, form, header, side_entry, outer_assignable }
    }

    /// Ends a loop in its latch, and goes on after it. Gives the last value of its counter.
    pub(super) fn close_loop(&mut self, mut open: OpenLoop) -> Value {
        let old = self.variable(open.variable);
        self.step(&open);
        if open.form == Form::While {
            self.jump(&mut open.header);
        } else {
            let tested = if open.form == Form::DoWhileOld { old } else { self.variable(open.variable) };
            let (condition, stays) = self.is_counting(&open.counter, tested);
            self.with_exit(0, |this, exit| match stays {
                true => this.branch(condition, &mut open.header, exit),
                false => this.branch(condition, exit, &mut open.header),
            });
        }
        let (latches, hints) =
            (self.connect(&mut open.header), self.sometimes(Features::HINTS, 70).then(|| self.hints()));
        for (latch, hints) in latches.into_iter().flat_map(|latch| Some((latch, hints.clone()?))) {
            self.attach(self.terminator(latch), MetadataKind::Loop, hints);
        }
        let exit = self.draft.exits.pop().expect("a loop has an exit");
        self.begin(exit);
        self.draft.assignable = open.outer_assignable;
        self.draft.loop_depth -= 1;
        self.end_variable()
    }

    fn step(&mut self, open: &OpenLoop) {
        let old = self.variable(open.variable);
        let new = match open.counter.stride {
            Stride::By(operator, operand) => self.binary(operator, old, operand),
            Stride::Element(ty) => self.element_at(old, ty, 1),
            Stride::ClearLowestBit => {
                let less = self.with_number(Opcode::Add, old, -1);
                self.binary(Opcode::And, less, old)
            }
        };
        self.assign(open.variable, new);
    }

    /// The counter's exit test, in one of its equivalent forms, and the value that the test has while the loop
    /// continues.
    fn is_counting(&mut self, counter: &Counter, count: Value) -> (Value, bool) {
        let (mut predicate, mut operands, stays) = (counter.predicate, [count, counter.bound], !self.dice.chance(25));
        if !stays {
            predicate = negated(predicate);
        }
        if self.dice.chance(10) {
            (predicate, operands) = (swapped(predicate), [counter.bound, count]);
        }
        let is_plain = self.ty(count) == Type::POINTER || self.draft.assignable.is_empty();
        let test = if is_plain { Self::icmp } else { Self::compare };
        (test(self, predicate, operands[0], operands[1]), stays)
    }

    /// A loop's `!llvm.loop` metadata, with `mustprogress` or a request for a transformation.
    fn hints(&mut self) -> Metadata {
        let (count, yes) = (self.dice.pick(&[2, 4, 3]), Some(self.metadata_number(Type::BOOLEAN, 1)));
        // A request to vectorize allows floating-point operations to be reordered.
        let vectors = if self.has(Features::FLOATS) { 0 } else { 3 };
        let requests = [
            (3, "mustprogress"),
            (2, "unroll.count"),
            (1, "unroll.disable"),
            (1, "unroll.full"),
            (1, "unroll_and_jam.count"),
            (2, "distribute.enable"),
            (vectors, "vectorize.width"),
            (vectors, "vectorize.predicate.enable"),
            (vectors / 2, "interleave.count"),
        ];
        let mut properties = Vec::new();
        for _ in 0..1 + self.dice.below(2) {
            let name = self.dice.weighted(&requests);
            let argument = match name.rsplit('.').next() {
                Some("count") => Some(self.metadata_number(INT, count)),
                Some("width") => Some(self.metadata_number(INT, count.next_power_of_two())),
                Some("enable") => yes.clone(),
                _ => None,
            };
            let name = Metadata::Text(format!("llvm.loop.{name}").into());
            properties.push(Metadata::Tuple([name].into_iter().chain(argument).collect()));
        }
        self.globals.loop_node(properties)
    }

    /// Begins up to `most` recurrences over numbers of this type, if the case has them.
    pub(super) fn begin_recurrences(&mut self, ty: Type, most: usize) -> Vec<Recurrence> {
        let count = if self.has(Features::REDUCTIONS) { 1 + self.dice.below(most) } else { 0 };
        let begin = |_| {
            let (pattern, edge) = (self.pattern(&RECURRENCES, self.class(ty) == Class::Float), self.edge_bits(ty));
            let start = match self.dice.below(4) {
                0 => self.uniform(ty, 0),
                1 => self.uniform(ty, edge),
                _ => self.operand(ty),
            };
            Recurrence { variable: self.new_variable(start), pattern }
        };
        (0..count).map(begin).collect()
    }

    /// Gives recurrences their values for the next trip.
    pub(super) fn advance(&mut self, recurrences: &[Recurrence], element: Value, count: Value) {
        for &Recurrence { variable, pattern } in recurrences {
            let (old, ty) = (self.variable(variable), self.ty(self.variable(variable)));
            let (mut instance, element) = (self.mild_instance(ty), self.convert(element, ty));
            let names = if self.class(ty) == Class::Float { ["f", "g"] } else { ["x", "y"] };
            instance.bind(names[0], old);
            instance.bind(names[1], element);
            if pattern.has_name("z") {
                let count = self.convert(count, ty);
                instance.bind("z", count);
            }
            let new = self.instantiate(pattern, &mut instance);
            let new = self.convert(new, ty);
            self.assign(variable, new);
        }
    }

    pub(super) fn end_recurrences(&mut self, recurrences: &[Recurrence]) {
        let results: Vec<_> = recurrences.iter().map(|_| self.end_variable()).collect();
        results.into_iter().for_each(|result| self.observe(result));
    }
}
