//! Operations that move values between lanes: insertions, extractions, shuffles and reductions.

use thimble_ir::{Expression, Form, Inst, Type, Value};
use thimble_semantics::Reduction;
use thimble_word::Opcode;

use super::idioms::Instance;
use super::types::{Class, INT, LONG};
use super::{Features, Maker, Writer};

/// The most lanes that a shuffle or a cast makes.
const MAX_LANES: u64 = 16;

impl Writer<'_, '_> {
    /// A vector whose lanes differ, so that the use of a wrong lane is noticed.
    pub(super) fn new_vector(&mut self, ty: Type) -> Value {
        let (scalar, lanes) = (self.scalar(ty), self.lanes(ty).unwrap_or(1));
        let lane = self.value(scalar);
        if self.dice.chance(50) && self.class(ty) != Class::Boolean {
            let first = self.dice.below(8) as u128;
            let steps = (first..).take(lanes as usize).map(|step| self.lane_of_bits(INT, step * step)).collect();
            let steps_type = self.vector_of(lanes, INT);
            let (all, steps) = (self.splat(lane, ty), self.literal(steps_type, Form::Aggregate(steps)));
            return self.mix(all, steps);
        }
        let (base, other) = (self.constant(ty), self.value(scalar));
        let vector = self.insert(base, lane);
        self.insert(vector, other)
    }

    pub(super) fn splat(&mut self, lane: Value, ty: Type) -> Value {
        let (unused, zero) = (self.literal(ty, Form::Poison), self.integer(LONG, 0));
        let first = self.builder.instruction(Inst::InsertElement, ty, &[unused, lane, zero]);
        self.shuffle_by(first, unused, vec![Some(0); self.lanes(ty).unwrap_or(1) as usize])
    }

    /// The number of a lane: most often a constant.
    fn lane_index(&mut self, ty: Type) -> Value {
        let lanes = self.lanes(ty).unwrap_or(1);
        if self.dice.chance(12) {
            let value = self.integer_value();
            return self.index_below(value, lanes);
        }
        let (index, ty) = (self.dice.below(lanes as usize), self.dice.pick(&[LONG, INT]));
        self.integer(ty, index as i128)
    }

    fn insert(&mut self, vector: Value, lane: Value) -> Value {
        let index = self.lane_index(self.ty(vector));
        self.builder.instruction(Inst::InsertElement, self.ty(vector), &[vector, lane, index])
    }

    fn extract(&mut self, vector: Value) -> Value {
        let index = self.lane_index(self.ty(vector));
        self.builder.instruction(Inst::ExtractElement, self.scalar(self.ty(vector)), &[vector, index])
    }

    /// One lane, or a reduction of all.
    pub(super) fn scalar_of(&mut self, vector: Value) -> Value {
        use Reduction::*;
        let (ty, scalar) = (self.ty(vector), self.scalar(self.ty(vector)));
        if !self.sometimes(Features::INTRINSICS, 50) {
            return self.extract(vector);
        }
        let reduction = match self.class(ty) {
            Class::Float => self.dice.pick(&[FloatAdd, FloatMul, FloatMax, FloatMin, FloatMaximum, FloatMinimum]),
            _ => self.dice.pick(&[Add, Add, Mul, And, Or, Xor, SMax, SMin, UMax, UMin]),
        };
        let start = matches!(reduction, FloatAdd | FloatMul).then(|| self.operand(scalar));
        let arguments: Vec<_> = start.into_iter().chain([vector]).collect();
        self.intrinsic(&format!("vector.reduce.{}", reduction.name()), &[ty], scalar, &arguments)
    }

    /// A mask for a result of `length` lanes, from two sources of `lanes` each or from the first alone.
    fn mask(&mut self, length: u64, lanes: u64, has_two_sources: bool) -> Vec<Option<u64>> {
        let all = if has_two_sources { 2 * lanes } else { lanes };
        let (kind, start) = (self.dice.below(12), self.dice.below(all as usize) as u64);
        let lane = |position: u64| {
            let source = match kind {
                0 => position,
                1 => length - 1 - position,
                2 => start,
                3 => start + position,
                4 | 5 => position + lanes * self.dice.below(2) as u64,
                6 => position / 2 + position % 2 * lanes,
                7 => 2 * position + start % 2,
                _ => self.dice.below(all as usize) as u64,
            };
            (!self.sometimes(Features::POISON, 15)).then_some(source % all)
        };
        (0..length).map(lane).collect()
    }

    fn shuffle_by(&mut self, first: Value, second: Value, mask: Vec<Option<u64>>) -> Value {
        let [ty, mask_type] = [self.scalar(self.ty(first)), INT].map(|lane| self.vector_of(mask.len() as u64, lane));
        let lane = |source: Option<u64>| Expression {
            ty: INT,
            form: source.map_or(Form::Poison, |it| Form::Integer(it.into())),
        };
        let mask = self.literal(mask_type, Form::Aggregate(mask.into_iter().map(lane).collect()));
        self.builder.instruction(Inst::ShuffleVector, ty, &[first, second, mask])
    }

    fn shuffle(&mut self, vector: Value, length: u64) -> Value {
        let (ty, has_two_sources) = (self.ty(vector), self.dice.chance(65));
        let second = if has_two_sources { self.other_vector(vector) } else { self.literal(ty, Form::Poison) };
        let mask = self.mask(length, self.lanes(ty).unwrap_or(1), has_two_sources);
        if has_two_sources && self.dice.chance(30) {
            self.shuffle_by(second, vector, mask)
        } else {
            self.shuffle_by(vector, second, mask)
        }
    }

    fn other_vector(&mut self, vector: Value) -> Value {
        match self.operand(self.ty(vector)) {
            same if same == vector => self.constant(self.ty(vector)),
            other => other,
        }
    }

    /// A new vector of the same type, made by moving lanes.
    pub(super) fn rearranged(&mut self, vector: Value) -> Value {
        let makers: [(usize, Maker<Value>); 5] = [
            (6, |this, vector| this.shuffle(vector, this.lanes(this.ty(vector)).unwrap_or(1))),
            (2, |this, vector| {
                let lane = this.operand(this.scalar(this.ty(vector)));
                this.insert(vector, lane)
            }),
            (2, |this, vector| {
                let source = this.value(this.ty(vector));
                let lane = this.extract(source);
                this.insert(vector, lane)
            }),
            (1, |this, vector| {
                let lane = this.extract(vector);
                this.splat(lane, this.ty(vector))
            }),
            (self.weight(Features::INTRINSICS, 1), |this, vector| {
                this.intrinsic("vector.reverse", &[this.ty(vector)], this.ty(vector), &[vector])
            }),
        ];
        self.dice.weighted(&makers)(self, vector)
    }

    /// Emits a chain of lane-wise and cross-lane operators, and observes its result.
    pub(super) fn vector_idiom(&mut self) {
        let ty = self.dice.pick(&self.palette.vectors);
        let mut value = if self.dice.chance(15) { self.new_vector(ty) } else { self.value(ty) };
        let mut instance = self.bold_instance(ty);
        for _ in 0..1 + self.dice.below(3) {
            value = self.vector_link(value, &mut instance);
            if self.lanes(self.ty(value)) != self.lanes(ty) {
                instance = self.bold_instance(self.ty(value));
            }
        }
        if self.lanes(self.ty(value)).is_some() && self.dice.chance(50) {
            value = self.scalar_of(value);
        }
        self.observe(value);
    }

    fn vector_link(&mut self, value: Value, instance: &mut Instance) -> Value {
        let ty = self.ty(value);
        let Some(lanes) = self.lanes(ty) else { return self.link(value, instance) };
        let is_number = self.class(ty) != Class::Boolean;
        match self.dice.below(16) {
            0..6 => self.rearranged(value),
            6 => {
                let length = self.dice.pick(&[lanes.div_ceil(2), (2 * lanes).min(MAX_LANES)]);
                self.shuffle(value, length)
            }
            7 => self.regrouped(value, lanes),
            8 | 9 if is_number => {
                // VectorCombine moves the operator above two shuffles with one mask, or above two extractions.
                let (other, unused, mask) =
                    (self.value(ty), self.literal(ty, Form::Poison), self.mask(lanes, lanes, false));
                let is_shuffled = self.dice.chance(50);
                let [left, right] = [value, other]
                    .map(|it| if is_shuffled { self.shuffle_by(it, unused, mask.clone()) } else { self.extract(it) });
                let result = self.mix(left, right);
                if !is_shuffled && self.dice.chance(50) { self.insert(value, result) } else { result }
            }
            10 if is_number => {
                // The same operator on two vectors, and a blend of the results.
                let [first, second] = [(); 2].map(|()| self.arithmetic(value, instance));
                let mask = self.mask(lanes, lanes, true);
                self.shuffle_by(first, second, mask)
            }
            11 if self.has(Features::SELECTS) => {
                let (mask_type, other) = (self.like(ty, Type::BOOLEAN), self.other_vector(value));
                let condition = if self.dice.chance(50) { self.constant(mask_type) } else { self.value(Type::BOOLEAN) };
                self.operate(Opcode::Select.into(), ty, &[condition, value, other])
            }
            _ => self.link(value, instance),
        }
    }

    /// Bitcasts a vector to a type with more or fewer lanes.
    fn regrouped(&mut self, vector: Value, lanes: u64) -> Value {
        let width = u64::from(self.width(self.ty(vector)));
        let (bits, length) = (width * lanes, self.dice.pick(&[1, lanes / 2, 2 * lanes]));
        let ty = match length {
            _ if !self.has(Features::WIDTHS) || length == 0 || length > MAX_LANES => return vector,
            _ if !bits.is_multiple_of(length) || !(3..=128).contains(&(bits / length)) => return vector,
            1 => Type::Integer(bits as u32),
            _ => self.vector_of(length, Type::Integer((bits / length) as u32)),
        };
        self.bitcast(vector, ty)
    }
}
