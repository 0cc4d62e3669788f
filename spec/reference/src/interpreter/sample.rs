//! Concrete bit patterns, with a mark on each bit that another nondeterministic choice could change.
//!
//! The marks propagate as unknown bits do in a known-bits analysis: too many bits may be marked, but never too few.

use std::sync::Arc;

use num_bigint::BigUint;
use thimble_word::{Bit, MAX_WIDTH, MachineWord, Word, mask};

/// A bit pattern of any width, with the value that it has in one run.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    width: u32,
    /// Whether two uses in one run may see different bits, because `undef` went into them.
    pub(super) is_loose: bool,
    pub(super) bits: u128,
    /// The bits that another choice could change. For a word of more than 128 bits, this is all or none.
    pub(super) open: u128,
    /// The open bits that each use chooses freely and independently. Only operations that just move bits preserve this.
    pub(super) undef: u128,
    /// The bits, if there are more than 128.
    wide: Option<Arc<BigUint>>,
}

/// A truth value, with the value that it has in one run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SampleBit {
    /// Whether it holds in this run.
    pub holds: bool,
    doubt: Doubt,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Doubt {
    #[default]
    None,
    /// Another choice could change it.
    Open,
    /// Even another use in this run could.
    Loose,
}

impl SampleBit {
    pub(super) const fn certain(holds: bool) -> Self {
        Self { holds, doubt: Doubt::None }
    }

    /// One that other choices could change, if `is_open`.
    pub(super) fn new(holds: bool, is_open: bool) -> Self {
        Self { holds, doubt: if is_open { Doubt::Open } else { Doubt::None } }
    }

    /// Whether another choice could change it.
    pub fn is_open(self) -> bool {
        self.doubt != Doubt::None
    }
}

impl Bit for SampleBit {
    fn and(&self, other: &Self) -> Self {
        let is_settled = [self, other].contains(&&Self::certain(false));
        Self {
            holds: self.holds && other.holds,
            doubt: if is_settled { Doubt::None } else { self.doubt.max(other.doubt) },
        }
    }

    fn or(&self, other: &Self) -> Self {
        self.not().and(&other.not()).not()
    }

    fn not(&self) -> Self {
        Self { holds: !self.holds, ..*self }
    }
}

impl Sample {
    #[inline]
    pub(super) fn new(width: u32, bits: u128) -> Self {
        if width > MAX_WIDTH {
            return Self::wide(width, bits.into());
        }
        Self { width, is_loose: false, bits: bits & mask(width), open: 0, undef: 0, wide: None }
    }

    #[cold]
    fn wide(width: u32, number: BigUint) -> Self {
        Self { width, is_loose: false, bits: 0, open: 0, undef: 0, wide: Some(Arc::new(number)) }
    }

    pub(super) fn from_big(width: u32, number: BigUint) -> Self {
        if let (..=MAX_WIDTH, Ok(bits)) = (width, u128::try_from(&number)) {
            return Self::new(width, bits);
        }
        let number = number & ((BigUint::from(1u8) << width) - 1u8);
        match u128::try_from(&number) {
            Ok(bits) => Self::new(width, bits),
            Err(_) => Self::wide(width, number),
        }
    }

    /// Its bits in this run, unless there are more than 128.
    pub fn pattern(&self) -> Option<u128> {
        self.wide.is_none().then_some(self.bits)
    }

    /// Whether any of its bits is `undef`.
    pub fn has_undef(&self) -> bool {
        self.undef != 0
    }

    pub(super) fn big(&self) -> BigUint {
        self.wide.as_deref().cloned().unwrap_or_else(|| self.bits.into())
    }

    /// The mask that marks every bit.
    pub(super) fn all(&self) -> u128 {
        mask(self.width.min(MAX_WIDTH))
    }

    /// Marks these bits as open too.
    #[inline]
    pub(super) fn opened(mut self, open: u128, is_loose: bool) -> Self {
        if open != 0 {
            self.open = if self.wide.is_some() { u128::MAX } else { (self.open | open) & self.all() };
        }
        self.is_loose = (self.is_loose || is_loose) && self.open != 0;
        self
    }

    /// The same, with these bits `undef`.
    #[inline]
    pub(super) fn with_undef(mut self, undef: u128) -> Self {
        if undef == 0 {
            return self;
        }
        self.undef |= undef & self.all();
        self.opened(undef, true)
    }

    /// Marks every bit as open if any bit of an operand is.
    pub(super) fn depending_on<'a>(self, operands: impl IntoIterator<Item = &'a Self>) -> Self {
        operands.into_iter().filter(|it| it.open != 0).fold(self, |result, it| result.opened(u128::MAX, it.is_loose))
    }

    fn machine(&self) -> MachineWord {
        MachineWord::new(self.width, self.bits)
    }

    /// Both as machine words, which are quicker, if they are narrow and have no marks.
    #[inline]
    fn certain_with(&self, other: &Self) -> Option<[MachineWord; 2]> {
        (self.wide.is_none() && self.open | other.open == 0).then(|| [self.machine(), other.machine()])
    }

    /// Applies an operation, given its narrow and its wide implementation. `open` has the open bits of a narrow result.
    fn combine(
        &self,
        other: &Self,
        narrow: impl Fn(&MachineWord, &MachineWord) -> MachineWord,
        wide: impl Fn(BigUint, BigUint) -> BigUint,
        open: u128,
    ) -> Self {
        match self.wide {
            None => Self::new(self.width, narrow(&self.machine(), &other.machine()).pattern())
                .opened(open, self.is_loose || other.is_loose),
            Some(_) => Self::from_big(self.width, wide(self.big(), other.big())).depending_on([self, other]),
        }
    }

    /// The open bits of a sum or product. Carries only propagate upward, so the bits below the lowest open one are
    /// certain.
    fn carried(&self, other: &Self) -> u128 {
        u128::MAX.checked_shl((self.open | other.open).trailing_zeros()).unwrap_or(0)
    }

    fn everywhere(&self, other: &Self) -> u128 {
        if self.open | other.open == 0 { 0 } else { u128::MAX }
    }

    /// A bit of a bitwise operation's result stays `undef` if the other operand's bit is certain and passes it through.
    fn keeping_undef(self, [left, right]: [&Self; 2], lets_through: impl Fn(u128) -> u128) -> Self {
        let through = |undef: &Self, other: &Self| undef.undef & !other.open & lets_through(other.bits);
        if self.wide.is_some() { self } else { self.with_undef(through(left, right) | through(right, left)) }
    }

    fn shifted(
        &self,
        count: &Self,
        narrow: impl Fn(u128, u32) -> Option<u128>,
        wide: fn(BigUint, u32) -> BigUint,
    ) -> Self {
        let amount = u32::try_from(count.big_or_small()).ok().filter(|&amount| amount < self.width);
        let moved = |bits: u128| amount.and_then(|amount| narrow(bits, amount)).unwrap_or(0);
        match self.wide {
            None if count.open == 0 => Self::new(self.width, moved(self.bits))
                .opened(moved(self.open), self.is_loose)
                .with_undef(moved(self.undef)),
            None => Self::new(self.width, moved(self.bits)).depending_on([self, count]),
            Some(_) => {
                let number = amount.map_or(BigUint::ZERO, |amount| wide(self.big(), amount));
                Self::from_big(self.width, number).depending_on([self, count])
            }
        }
    }

    /// Its value, or the largest narrow one if it is larger.
    pub(super) fn big_or_small(&self) -> u128 {
        self.wide.as_deref().map_or(self.bits, |wide| u128::try_from(wide).unwrap_or(u128::MAX))
    }

    fn test(&self, other: &Self, holds: bool, is_settled: bool) -> SampleBit {
        let doubt = if self.is_loose || other.is_loose { Doubt::Loose } else { Doubt::Open };
        SampleBit { holds, doubt: if is_settled || self.open | other.open == 0 { Doubt::None } else { doubt } }
    }

    fn resized(&self, width: u32) -> Self {
        match (&self.wide, width <= MAX_WIDTH) {
            (None, true) => Self::new(width, self.bits).opened(self.open, self.is_loose).with_undef(self.undef),
            _ => Self::from_big(width, self.big()).depending_on([self]),
        }
    }

    fn counted(&self, count: impl Fn(&BigUint) -> u64) -> Self {
        Self::new(self.width, count(&self.big()).into()).depending_on([self])
    }

    fn reversed(&self, group: u32) -> Self {
        let number = |value: u32| Self::new(self.width, value.into());
        (0..self.width / group).fold(self.zero(), |result, index| {
            let part = self.lshr(&number(index * group)).and(&Self::new(self.width, mask(group)));
            result.or(&part.shl(&number(self.width - (index + 1) * group)))
        })
    }
}

impl Word for Sample {
    type Bit = SampleBit;

    fn width(&self) -> u32 {
        self.width
    }

    #[inline]
    fn constant(&self, width: u32, pattern: u128) -> Self {
        Self::new(width, pattern)
    }

    fn truth(&self, value: bool) -> SampleBit {
        SampleBit::certain(value)
    }

    fn select(condition: &SampleBit, then: &Self, otherwise: &Self) -> Self {
        let (chosen, other) = if condition.holds { (then, otherwise) } else { (otherwise, then) };
        if !condition.is_open() {
            return chosen.clone();
        }
        let differing = other.open | chosen.bits ^ other.bits | u128::from(chosen.wide != other.wide);
        Self { undef: chosen.undef & other.undef, ..chosen.clone() }
            .opened(differing, condition.doubt == Doubt::Loose || other.is_loose)
    }

    fn equals(&self, other: &Self) -> SampleBit {
        let differing = self.bits ^ other.bits;
        self.test(other, differing == 0 && self.wide == other.wide, differing & !(self.open | other.open) != 0)
    }

    fn unsigned_less(&self, other: &Self) -> SampleBit {
        let (least, greatest) = (|it: &Self| it.bits & !it.open, |it: &Self| it.bits | it.open);
        match self.wide {
            None => self.test(
                other,
                self.bits < other.bits,
                greatest(self) < least(other) || least(self) >= greatest(other),
            ),
            Some(_) => self.test(other, self.wide < other.wide, false),
        }
    }

    fn signed_less(&self, other: &Self) -> SampleBit {
        if let Some([left, right]) = self.certain_with(other) {
            return SampleBit::certain(left.signed_less(&right));
        }
        self.xor(&self.signed_min()).unsigned_less(&other.xor(&self.signed_min()))
    }

    fn add(&self, other: &Self) -> Self {
        self.combine(other, Word::add, |left, right| left + right, self.carried(other))
    }

    fn sub(&self, other: &Self) -> Self {
        self.combine(
            other,
            Word::sub,
            |left, right| left + (BigUint::from(1u8) << self.width) - right,
            self.carried(other),
        )
    }

    fn mul(&self, other: &Self) -> Self {
        self.combine(other, Word::mul, |left, right| left * right, self.carried(other))
    }

    fn udiv(&self, other: &Self) -> Self {
        let wide = |left, right| if right == BigUint::ZERO { self.all_ones().big() } else { left / right };
        self.combine(other, Word::udiv, wide, self.everywhere(other))
    }

    fn urem(&self, other: &Self) -> Self {
        self.combine(
            other,
            Word::urem,
            |left, right| if right == BigUint::ZERO { left } else { left % right },
            self.everywhere(other),
        )
    }

    fn shl(&self, count: &Self) -> Self {
        self.shifted(count, u128::checked_shl, |number, amount| number << amount)
    }

    fn lshr(&self, count: &Self) -> Self {
        self.shifted(count, u128::checked_shr, |number, amount| number >> amount)
    }

    #[inline]
    fn and(&self, other: &Self) -> Self {
        if self.certain_with(other).is_some() {
            return Self::new(self.width, self.bits & other.bits);
        }
        let open = self.open & (other.bits | other.open) | other.open & self.bits;
        self.combine(other, Word::and, |left, right| left & right, open).keeping_undef([self, other], |bits| bits)
    }

    #[inline]
    fn or(&self, other: &Self) -> Self {
        if self.certain_with(other).is_some() {
            return Self::new(self.width, self.bits | other.bits);
        }
        let open = self.open & (!other.bits | other.open) | other.open & !self.bits;
        self.combine(other, Word::or, |left, right| left | right, open).keeping_undef([self, other], |bits| !bits)
    }

    fn xor(&self, other: &Self) -> Self {
        self.combine(other, Word::xor, |left, right| left ^ right, self.open | other.open)
            .keeping_undef([self, other], |_| u128::MAX)
    }

    fn truncate(&self, width: u32) -> Self {
        self.resized(width)
    }

    fn zero_extend(&self, width: u32) -> Self {
        self.resized(width)
    }

    fn sign_extend(&self, width: u32) -> Self {
        if let Some([word, _]) = self.certain_with(self).filter(|_| width <= MAX_WIDTH) {
            return Self::new(width, word.sign_extend(width).pattern());
        }
        let (low, ones) = (Self { undef: 0, ..self.resized(width) }, Self::new(width, 0).all_ones());
        low.or(&Self::select(&self.is_negative(), &ones.shl(&Self::new(width, self.width.into())), &low.zero()))
    }

    fn all_ones(&self) -> Self {
        if self.wide.is_none() { Self::new(self.width, u128::MAX) } else { self.zero().sub(&self.one()) }
    }

    fn signed_min(&self) -> Self {
        self.one().shl(&Self::new(self.width, (self.width - 1).into()))
    }

    fn leading_zeros(&self) -> Self {
        self.counted(|number| u64::from(self.width) - number.bits())
    }

    fn trailing_zeros(&self) -> Self {
        self.counted(|number| number.trailing_zeros().unwrap_or(self.width.into()))
    }

    fn count_ones(&self) -> Self {
        self.counted(BigUint::count_ones)
    }

    fn reverse_bits(&self) -> Self {
        self.reversed(1)
    }

    fn swap_bytes(&self) -> Self {
        self.reversed(8)
    }
}
