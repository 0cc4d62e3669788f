//! Counted loops over arrays (single, adjacent and nested), which the vectorizer and dependence analysis look for.
//!
//! Each counter stays within known bounds, and a subscript is generated only if that keeps it within its array.

use thimble_ir::{Shape, Type, Value};
use thimble_word::{Flags, Opcode, Predicate};

use super::accesses::{Place, Reach, alignment_at};
use super::loops::{Counter, Form, Recurrence, Stride};
use super::objects::Object;
use super::patterns::IDIOMS;
use super::types::{BYTE, Class, INT, LONG};
use super::{Features, Writer};

/// How far a subscript may be from its counter.
const MAX_OFFSET: u64 = 2;

/// What the loops of one construct share.
struct Sweep {
    element: Type,
    arrays: Vec<Object>,
    /// Loop-invariant values.
    invariants: [Value; 2],
    recurrences: Vec<Recurrence>,
    /// If the loops are textbook-regular, the single kind of subscript that they use. Most loop-nest passes need that.
    regular: Option<usize>,
    /// The counter of each enclosing loop, outermost first.
    indices: Vec<Index>,
}

/// A counter, which is not negative and is below `length`.
#[derive(Clone, Copy)]
struct Index {
    value: Value,
    length: u64,
    /// The number of trips, which is at most `length`.
    trips: Value,
}

/// How one loop counts from 0 to below `length` at most, or down from there.
#[derive(Clone, Copy)]
struct Range {
    counter: Counter,
    form: Form,
    length: u64,
    trips: Value,
}

impl Writer<'_, '_> {
    pub(super) fn array_loops(&mut self) {
        let element = self.element_type();
        let least = 4 * self.size(element);
        let regular = self.dice.chance(45).then(|| 7 + self.dice.below(6));
        // Two globals are known not to overlap.
        let (has_globals, count) = (regular.is_some() && self.dice.chance(65), 1 + self.dice.below(3));
        let array = |number| match has_globals {
            true => self.global_array(),
            false => self.object_that(|object| object.bytes >= least && (object.is_writable || number > 0)),
        };
        let arrays: Vec<_> = (0..count).map(array).collect();
        let room = arrays.iter().map(|array| array.bytes / self.size(element)).min().unwrap_or(0);
        // Only a few loops are long enough for a wide vector body plus a remainder, because long loops are slow to run.
        let room = room.min(self.dice.pick(&[10, 12, 14, 22]));
        let invariants = [self.value(element), self.operand(element)];
        let ty =
            if self.sometimes(Features::WIDTHS, 25) && self.class(element) == Class::Integer { LONG } else { element };
        let recurrences = if self.dice.chance(60) { self.begin_recurrences(ty, 2) } else { Vec::new() };
        let mut sweep = Sweep { element, arrays, invariants, recurrences, regular, indices: Vec::new() };
        let counted =
            if self.has(Features::WIDTHS) { self.dice.pick(&[LONG, LONG, LONG, INT, INT, BYTE]) } else { INT };
        match self.dice.below(10) {
            0..4 if room >= 8 => {
                let inner = 2 + self.dice.below(room.isqrt() as usize - 1) as u64;
                let ranges =
                    [(room - MAX_OFFSET) / inner, inner].map(|length| self.range(counted, length.min(5), &sweep));
                self.sweep_over(&ranges, &mut sweep);
            }
            kind => {
                let length = room - MAX_OFFSET - self.dice.below(room as usize / 3) as u64;
                let range = self.range(counted, length, &sweep);
                // Two loops with the same range can be fused.
                (0..1 + usize::from(kind >= 8)).for_each(|_| self.sweep_over(&[range], &mut sweep));
            }
        }
        self.end_recurrences(&sweep.recurrences);
    }

    fn range(&mut self, ty: Type, length: u64, sweep: &Sweep) -> Range {
        use Predicate::*;
        let (mut trips, mut may_be_empty) = (self.integer(ty, length.into()), false);
        if self.dice.chance(50) {
            let value = self.invariant(ty);
            may_be_empty = self.is_irregular(sweep, 70);
            trips = match may_be_empty && self.has(Features::INTRINSICS) {
                true => self.with_number(Opcode::UMin, value, length.into()),
                false => self.index_below(value, length),
            };
            if !may_be_empty {
                let increment = self.with_some_flags(Opcode::Add, Flags::NSW | Flags::NUW);
                trips = self.with_number(increment, trips, (length + 1 - (1 << length.ilog2())).into());
            }
        }
        let form = self
            .dice
            .pick(&[Form::Guarded, Form::While, Form::DoWhile, Form::DoWhile][..if may_be_empty { 2 } else { 4 }]);
        let (zero, step) =
            (self.integer(ty, 0), if self.is_irregular(sweep, 55) { self.dice.pick(&[-1, -1, 2, 3]) } else { 1 });
        let (start, predicate, bound, holding) = match step {
            -1 => (self.with_number(Opcode::Add, trips, -1), Sge, zero, Flags::NSW),
            1 => (zero, self.dice.pick(&[Ult, Slt, Ne]), trips, Flags::NSW | Flags::NUW),
            _ => (zero, self.dice.pick(&[Ult, Slt]), trips, Flags::NSW | Flags::NUW),
        };
        let stride = Stride::By(self.with_some_flags(Opcode::Add, holding), self.integer(ty, step));
        Range { counter: Counter { start, stride, predicate, bound, needs_test: may_be_empty }, form, length, trips }
    }

    fn is_irregular(&mut self, sweep: &Sweep, percent: usize) -> bool {
        self.dice.chance(if sweep.regular.is_some() { percent / 8 } else { percent })
    }

    /// A nest of loops, one for each range.
    fn sweep_over(&mut self, ranges: &[Range], sweep: &mut Sweep) {
        let Some((range, inner)) = ranges.split_first() else { return self.kernel(sweep) };
        let open = self.open_loop(range.counter, range.form, Vec::new(), &sweep.recurrences, false);
        sweep.indices.push(Index { value: self.variable(open.variable), length: range.length, trips: range.trips });
        self.sweep_over(inner, sweep);
        if !inner.is_empty() && self.is_irregular(sweep, 40) {
            self.array_store(sweep);
        }
        sweep.indices.pop();
        let last = self.close_loop(open);
        if sweep.indices.is_empty() && self.dice.chance(25) {
            self.observe(last);
        }
    }

    /// The body of the innermost loop.
    fn kernel(&mut self, sweep: &Sweep) {
        let count = sweep.indices[sweep.indices.len() - 1].value;
        if self.is_irregular(sweep, 30) {
            let (condition, stays) = (self.kernel_condition(sweep), self.dice.chance(50));
            let depth = self.dice.below(sweep.indices.len() + 1).min(self.dice.below(3));
            self.leave_unless(condition, stays, depth);
        }
        let stores =
            self.dice.pick(&[1, 1, 1, 2, 2, 3]) - usize::from(!sweep.recurrences.is_empty() && self.dice.chance(65));
        let advances_at = self.dice.below(stores + 1);
        for position in 0..=stores {
            let mut statement = |this: &mut Self, _| match position == advances_at {
                true if sweep.recurrences.is_empty() => {}
                true => {
                    let element = this.array_load(sweep);
                    this.advance(&sweep.recurrences, element, count);
                }
                false => this.array_store(sweep),
            };
            if (position != advances_at || !sweep.recurrences.is_empty()) && self.is_irregular(sweep, 35) {
                let (condition, has_else) = (self.kernel_condition(sweep), self.dice.chance(30));
                self.diamond(condition, has_else, &mut statement);
            } else {
                statement(self, true);
            }
        }
    }

    /// A test of an element, of a counter or of something invariant.
    fn kernel_condition(&mut self, sweep: &Sweep) -> Value {
        let tested = match self.dice.below(5) {
            0 | 1 => self.array_load(sweep),
            2 => sweep.invariants[0],
            _ => {
                let index = self.dice.pick(&sweep.indices);
                return self.test_of_counter(index.value);
            }
        };
        self.test(tested)
    }

    fn array_load(&mut self, sweep: &Sweep) -> Value {
        let array = self.dice.pick(&sweep.arrays);
        let place = self.subscript(array, sweep);
        self.load(place)
    }

    fn array_store(&mut self, sweep: &Sweep) {
        let array = Some(self.dice.pick(&sweep.arrays)).filter(|array| array.is_writable).unwrap_or(sweep.arrays[0]);
        let (place, ty) = (self.subscript(array, sweep), sweep.element);
        let value = match self.dice.below(14) {
            0 => self.dice.pick(&sweep.invariants),
            12 => self.uniform(ty, 0),
            1 | 13 => self.array_load(sweep),
            2 => self.dice.pick(&sweep.indices).value,
            // Here a recurrence holds its value from either the previous iteration or the current one.
            3 | 4 if !sweep.recurrences.is_empty() => {
                let (recurrence, element) = (self.dice.pick(&sweep.recurrences), self.array_load(sweep));
                let earlier = self.variable(recurrence.variable);
                if self.dice.chance(50) { self.mix(element, earlier) } else { earlier }
            }
            kind => {
                let first = if kind < 7 { self.load(place) } else { self.array_load(sweep) };
                let second = if self.dice.chance(50) { self.array_load(sweep) } else { sweep.invariants[0] };
                let (mut instance, is_float) = (self.mild_instance(ty), self.class(ty) == Class::Float);
                instance.bind(if is_float { "f" } else { "x" }, first);
                instance.bind(if is_float { "g" } else { "y" }, second);
                if self.sometimes(Features::IDIOMS, 40) {
                    let pattern = self.pattern(&IDIOMS, is_float);
                    self.instantiate(pattern, &mut instance)
                } else {
                    let derived = self.arithmetic(first, &mut instance);
                    self.mix(derived, second)
                }
            }
        };
        self.store(value, place);
    }

    /// An array element indexed by the loop counters. Consecutive iterations usually access adjacent elements.
    fn subscript(&mut self, array: Object, sweep: &Sweep) -> Place {
        let (ty, size, mut base) = (sweep.element, self.size(sweep.element), array.address);
        let (room, offset) = (array.bytes / size, self.dice.pick(&[0, 0, 0, 1, 1, MAX_OFFSET]));
        let kind = sweep.regular.filter(|_| !self.dice.chance(8)).unwrap_or_else(|| self.dice.below(16));
        let index = match (&sweep.indices[..], kind) {
            (_, 0) => self.integer(LONG, offset.into()),
            (&[first, second], kind @ 4..) => {
                let [row, column] = if kind % 3 == 0 { [second, first] } else { [first, second] };
                if kind < 10 {
                    let rows = self.builder.intern(Shape::Array { length: column.length, element: ty });
                    let [row, column] = [row, column].map(|index| self.as_index(index.value, false));
                    base = self.element_at(base, ty, offset.into());
                    let address = self.gep(rows, &[base, row, column], Reach::Forward);
                    return Place { object: array, address, ty, alignment: alignment_at(size), room: size };
                }
                let start = self.affine(Opcode::Mul, row.value, column.trips);
                let index = self.affine(Opcode::Add, start, column.value);
                self.plus(index, offset)
            }
            (indices, kind) => {
                let index = self.dice.pick(indices);
                self.along(index, kind, offset, room)
            }
        };
        let index = self.as_index(index, false);
        let address = self.gep(ty, &[base, index], Reach::Forward);
        Place { object: array, address, ty, alignment: alignment_at(size), room: size }
    }

    /// An index below `room` that follows one counter: with a stride, backwards, wrapping round, or at an offset.
    fn along(&mut self, index: Index, kind: usize, offset: u64, room: u64) -> Value {
        let stride = 2 + self.dice.below(2) as u64;
        match kind {
            1..5 if (index.length - 1) * stride + offset < room => {
                let stride = self.integer_like(index.value, stride.into());
                let scaled = self.affine(Opcode::Mul, index.value, stride);
                self.plus(scaled, offset)
            }
            5 => {
                let last = self.integer_like(index.value, (index.length - 1 + offset).into());
                self.affine(Opcode::Sub, last, index.value)
            }
            6 => {
                let any = self.value(self.ty(index.value));
                let any = if self.dice.chance(50) { self.binary(Opcode::Add, any, index.value) } else { any };
                self.index_below(any, room)
            }
            _ => self.plus(index.value, offset),
        }
    }

    fn plus(&mut self, index: Value, offset: u64) -> Value {
        let step = self.integer_like(index, offset.into());
        if offset == 0 { index } else { self.affine(Opcode::Add, index, step) }
    }

    /// Arithmetic on subscripts, which does not wrap.
    fn affine(&mut self, opcode: Opcode, left: Value, right: Value) -> Value {
        let operator = self.with_some_flags(opcode, Flags::NSW | Flags::NUW);
        self.binary(operator, left, right)
    }
}
