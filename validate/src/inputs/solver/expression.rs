//! The words of a concolic run: a concrete value, with a symbolic expression for it in terms of the input.
//!
//! Expressions are normalized as they are built, so that two versions of a function mostly get the same nodes.
//! Constants and bit fields need no node until they are used as an operand. So a value that is stored byte by byte and
//! loaded again gets its original expression back.

use thimble_word::{Bit, MachineWord, Word, mask};

use super::graph::{Field, Graph, Id, Op};

#[derive(Clone, Copy)]
pub(super) struct Expression<'g> {
    graph: &'g Graph,
    /// What it is on the input that is run.
    pub value: u128,
    width: u32,
    /// The node and the bit field of it that this expression stands for, or `None` for a constant.
    part: Option<(Id, Field)>,
}

#[derive(Clone, Copy)]
pub(super) struct Truth<'g>(pub Expression<'g>);

impl Graph {
    pub fn constant(&self, width: u32, pattern: u128) -> Expression<'_> {
        Expression { graph: self, value: pattern & mask(width), width, part: None }
    }

    pub fn expression(&self, id: Id) -> Expression<'_> {
        let nodes = self.nodes();
        let part = match nodes[id].op {
            Op::Constant(_) => None,
            Op::Field(field) => Some((nodes[id].operands()[0], field)),
            _ => Some((id, Field { low: 0, length: nodes[id].width as u8, at: 0 })),
        };
        Expression { graph: self, value: nodes.values[id as usize], width: nodes[id].width, part }
    }

    pub fn truth(&self, id: Id) -> Truth<'_> {
        Truth(self.expression(id))
    }

    pub fn operation(&self, op: Op, width: u32, operands: &[Expression<'_>]) -> Expression<'_> {
        let mut ids = [0; 3];
        ids.iter_mut().zip(operands).for_each(|(id, operand)| *id = operand.id());
        let result = self.expression(self.node(op, width, &ids[..operands.len()], 0));
        if operands.iter().all(Expression::is_constant) { self.constant(width, result.value) } else { result }
    }
}

impl<'g> Expression<'g> {
    pub fn is_constant(&self) -> bool {
        self.part.is_none()
    }

    pub fn id(&self) -> Id {
        match (self.whole(), self.part) {
            (Some(id), _) => id,
            (None, Some((id, field))) => self.graph.node(Op::Field(field), self.width, &[id], 0),
            (None, None) => self.graph.node(Op::Constant(self.value), self.width, &[], self.value),
        }
    }

    /// Its node, if the expression is a whole node and not a field of one.
    fn whole(&self) -> Option<Id> {
        let is_whole = |&(id, field): &(Id, Field)| {
            u32::from(field.length) == self.width && self.graph.nodes()[id].width == self.width
        };
        self.part.filter(is_whole).map(|(id, _)| id)
    }

    /// Its two operands, if it is the operation `op` with a constant second operand.
    pub fn split(&self, op: Op) -> Option<(Self, u128)> {
        let node = self.graph.nodes()[self.whole()?];
        let &[left, right] = node.operands() else { return None };
        let right = self.graph.expression(right);
        (node.op == op && right.is_constant()).then(|| (self.graph.expression(left), right.value))
    }

    /// The condition that it keeps the value that it has in this run.
    pub fn stays(&self) -> Truth<'g> {
        self.equals(&self.number(self.value))
    }

    fn number(&self, pattern: u128) -> Self {
        self.graph.constant(self.width, pattern)
    }

    fn machine(&self) -> MachineWord {
        MachineWord::new(self.width, self.value)
    }

    fn is(&self, pattern: u128) -> bool {
        self.is_constant() && self.value == pattern
    }

    fn is_same(&self, other: &Self) -> bool {
        self.part == other.part && self.value == other.value
    }

    /// Extracts `length` bits starting at `low`, and places them at bit `at` of a word of this width.
    pub fn field(&self, low: u32, length: u32, at: u32, width: u32) -> Self {
        let length = length.min(self.width.saturating_sub(low)).min(width.saturating_sub(at));
        if length == 0 {
            return self.graph.constant(width, 0);
        }
        let part = self.part.and_then(|(id, inner)| {
            let (start, end) = (low.max(inner.at.into()), (low + length).min(u32::from(inner.at + inner.length)));
            let (from, to) = (u32::from(inner.low) + start - u32::from(inner.at), at + start - low);
            (start < end).then(|| (id, Field { low: from as u8, length: (end - start) as u8, at: to as u8 }))
        });
        Self { graph: self.graph, value: (self.value >> low & mask(length)) << at, width, part }
    }

    /// Merges two fields into one, if `other` holds the next bits of the same node.
    fn joined(&self, other: &Self) -> Option<Self> {
        let ((id, first), (same, next)) = self.part.zip(other.part)?;
        let is_next = id == same && first.low + first.length == next.low && first.at + first.length == next.at;
        let part = || Some((id, Field { length: first.length + next.length, ..first }));
        is_next.then(|| Self { value: self.value | other.value, part: part(), ..*self })
    }

    fn binary(&self, op: Op, other: &Self, fold: fn(&MachineWord, &MachineWord) -> MachineWord) -> Self {
        match self.is_constant() && other.is_constant() {
            true => self.number(fold(&self.machine(), &other.machine()).pattern()),
            false => self.graph.operation(op, self.width, &[*self, *other]),
        }
    }

    fn test(&self, op: Op, other: &Self, fold: fn(&MachineWord, &MachineWord) -> bool) -> Truth<'g> {
        match self.is_constant() && other.is_constant() {
            true => self.truth(fold(&self.machine(), &other.machine())),
            false => Truth(self.graph.operation(op, 1, &[*self, *other])),
        }
    }

    /// The operands of a commutative operation, with any constant last.
    fn ordered(&self, other: &Self) -> (Self, Self) {
        let key = |it: &Self| it.part.map_or((Id::MAX, 0), |(id, field)| (id, field.low));
        if key(self) <= key(other) { (*self, *other) } else { (*other, *self) }
    }

    /// A less-than comparison in an order whose minimum is `least`. A constant operand is moved to the right.
    fn less(&self, op: Op, other: &Self, least: u128, fold: fn(&MachineWord, &MachineWord) -> bool) -> Truth<'g> {
        if self.is_same(other) || other.is(least) || self.is(least.wrapping_sub(1) & mask(self.width)) {
            self.truth(false)
        } else if self.is_constant() && !other.is_constant() {
            other.test(op, &self.number(self.value.wrapping_add(1)), fold).not()
        } else {
            self.test(op, other, fold)
        }
    }

    fn count(&self) -> Option<u32> {
        self.is_constant().then(|| self.value.min(self.width.into()) as u32)
    }

    fn exponent(&self) -> Option<u32> {
        (self.is_constant() && self.value.is_power_of_two()).then(|| self.value.ilog2())
    }
}

impl Truth<'_> {
    pub fn holds(&self) -> bool {
        self.0.value == 1
    }
}

impl Bit for Truth<'_> {
    fn and(&self, other: &Self) -> Self {
        Self(self.0.and(&other.0))
    }

    fn or(&self, other: &Self) -> Self {
        Self(self.0.or(&other.0))
    }

    fn not(&self) -> Self {
        Self(self.0.not())
    }

    fn xor(&self, other: &Self) -> Self {
        Self(self.0.xor(&other.0))
    }
}

impl<'g> Word for Expression<'g> {
    type Bit = Truth<'g>;

    fn width(&self) -> u32 {
        self.width
    }

    fn constant(&self, width: u32, pattern: u128) -> Self {
        self.graph.constant(width, pattern)
    }

    fn truth(&self, value: bool) -> Truth<'g> {
        Truth(self.constant(1, value.into()))
    }

    fn select(condition: &Truth<'g>, then: &Self, otherwise: &Self) -> Self {
        if condition.0.is_constant() || then.is_same(otherwise) {
            *if condition.holds() { then } else { otherwise }
        } else if let Some((negated, _)) = condition.0.split(Op::Xor) {
            Self::select(&Truth(negated), otherwise, then)
        } else if then.is(1) && otherwise.is(0) {
            condition.0.zero_extend(then.width)
        } else if then.is(0) && otherwise.is(1) {
            condition.0.not().zero_extend(then.width)
        } else {
            then.graph.operation(Op::Select, then.width, &[condition.0, *then, *otherwise])
        }
    }

    fn equals(&self, other: &Self) -> Truth<'g> {
        let (left, right) = self.ordered(other);
        match left.part {
            _ if left.is_same(&right) => self.truth(true),
            Some((_, Field { length: 1, at, .. })) if right.is_constant() => {
                let bit = Truth(left.field(at.into(), 1, 0, 1));
                bit.xor(&self.truth(right.value == 0)).and(&self.truth(right.value & !(1 << at) == 0))
            }
            _ => left.test(Op::Equal, &right, Word::equals),
        }
    }

    fn unsigned_less(&self, other: &Self) -> Truth<'g> {
        self.less(Op::UnsignedLess, other, 0, Word::unsigned_less)
    }

    fn signed_less(&self, other: &Self) -> Truth<'g> {
        self.less(Op::SignedLess, other, 1 << (self.width - 1), Word::signed_less)
    }

    fn unsigned_mul_overflows(&self, other: &Self) -> Truth<'g> {
        let (left, right) = self.ordered(other);
        if right.is(0) || right.is(1) {
            self.truth(false)
        } else {
            left.test(Op::UnsignedMulOverflows, &right, Word::unsigned_mul_overflows)
        }
    }

    fn signed_mul_overflows(&self, other: &Self) -> Truth<'g> {
        let (left, right) = self.ordered(other);
        let is_harmless = right.is(0) || right.is(1) && self.width > 1;
        if is_harmless {
            self.truth(false)
        } else {
            left.test(Op::SignedMulOverflows, &right, Word::signed_mul_overflows)
        }
    }

    fn add(&self, other: &Self) -> Self {
        let (left, right) = self.ordered(other);
        match left.split(Op::Add).filter(|_| right.is_constant()) {
            _ if right.is(0) => left,
            Some((inner, addend)) => inner.add(&self.number(addend.wrapping_add(right.value))),
            None => left.binary(Op::Add, &right, Word::add),
        }
    }

    fn sub(&self, other: &Self) -> Self {
        match other.is_constant() {
            _ if self.is_same(other) => self.zero(),
            true => self.add(&self.number(other.value.wrapping_neg())),
            false => self.binary(Op::Sub, other, Word::sub),
        }
    }

    fn mul(&self, other: &Self) -> Self {
        let (left, right) = self.ordered(other);
        match right.exponent() {
            _ if right.is(0) => right,
            Some(exponent) => left.field(0, self.width, exponent, self.width),
            None => left.binary(Op::Mul, &right, Word::mul),
        }
    }

    fn udiv(&self, other: &Self) -> Self {
        let shifted = |exponent| self.field(exponent, self.width, 0, self.width);
        other.exponent().map_or_else(|| self.binary(Op::UDiv, other, Word::udiv), shifted)
    }

    fn urem(&self, other: &Self) -> Self {
        let masked = |exponent| self.field(0, exponent, 0, self.width);
        other.exponent().map_or_else(|| self.binary(Op::URem, other, Word::urem), masked)
    }

    fn sdiv(&self, other: &Self) -> Self {
        self.binary(Op::SDiv, other, Word::sdiv)
    }

    fn srem(&self, other: &Self) -> Self {
        self.binary(Op::SRem, other, Word::srem)
    }

    fn shl(&self, count: &Self) -> Self {
        let moved = |count| self.field(0, self.width, count, self.width);
        count.count().map_or_else(|| self.binary(Op::Shl, count, Word::shl), moved)
    }

    fn lshr(&self, count: &Self) -> Self {
        let moved = |count| self.field(count, self.width, 0, self.width);
        count.count().map_or_else(|| self.binary(Op::LShr, count, Word::lshr), moved)
    }

    fn ashr(&self, count: &Self) -> Self {
        if count.is(0) { *self } else { self.binary(Op::AShr, count, Word::ashr) }
    }

    fn and(&self, other: &Self) -> Self {
        let (left, right) = self.ordered(other);
        let (low, length) = (right.value.trailing_zeros(), right.value.count_ones());
        if left.is_same(&right) || right.is(0) {
            right
        } else if right.is_constant() && right.value >> low == mask(length) {
            left.field(low, length, low, self.width)
        } else {
            left.binary(Op::And, &right, Word::and)
        }
    }

    fn or(&self, other: &Self) -> Self {
        let (left, right) = self.ordered(other);
        match left.joined(&right) {
            Some(joined) => joined,
            None if right.is(0) => left,
            None if left.is_same(&right) || right.is(mask(self.width)) => right,
            None => left.binary(Op::Or, &right, Word::or),
        }
    }

    fn xor(&self, other: &Self) -> Self {
        let (left, right) = self.ordered(other);
        match left.split(Op::Xor).filter(|_| right.is_constant()) {
            _ if right.is(0) => left,
            _ if left.is_same(&right) => self.zero(),
            Some((inner, flipped)) => inner.xor(&self.number(flipped ^ right.value)),
            None => left.binary(Op::Xor, &right, Word::xor),
        }
    }

    fn truncate(&self, width: u32) -> Self {
        self.field(0, width, 0, width)
    }

    fn zero_extend(&self, width: u32) -> Self {
        self.field(0, self.width, 0, width)
    }

    fn sign_extend(&self, width: u32) -> Self {
        match self.is_constant() {
            true => self.constant(width, self.machine().sign_extend(width).pattern()),
            false => self.graph.operation(Op::SignExtend, width, &[*self]),
        }
    }

    fn leading_zeros(&self) -> Self {
        self.graph.operation(Op::LeadingZeros, self.width, &[*self])
    }

    fn trailing_zeros(&self) -> Self {
        self.graph.operation(Op::TrailingZeros, self.width, &[*self])
    }

    fn count_ones(&self) -> Self {
        self.graph.operation(Op::CountOnes, self.width, &[*self])
    }
}
