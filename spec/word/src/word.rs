//! The primitives in which every operator's meaning is written.
//!
//! Each required method is the SMT-LIB bit-vector function of that name, so it is total. Both operands of a binary
//! method have one width. The provided methods are definitions: an implementation may replace one with something faster
//! that gives the same values.

/// A truth value, known or symbolic.
pub trait Bit: Clone {
    /// Conjunction.
    fn and(&self, other: &Self) -> Self;
    /// Disjunction.
    fn or(&self, other: &Self) -> Self;
    /// Negation.
    fn not(&self) -> Self;

    /// Whether exactly one of the two holds.
    #[inline]
    fn xor(&self, other: &Self) -> Self {
        self.and(&other.not()).or(&self.not().and(other))
    }
}

impl Bit for bool {
    #[inline]
    fn and(&self, other: &Self) -> Self {
        *self & *other
    }

    #[inline]
    fn or(&self, other: &Self) -> Self {
        *self | *other
    }

    #[inline]
    fn not(&self) -> Self {
        !*self
    }
}

/// A bit pattern of 1 to 128 bits, known or symbolic.
pub trait Word: Clone {
    /// What comparisons give.
    type Bit: Bit;

    /// The number of bits.
    fn width(&self) -> u32;
    /// The word of `width` bits that holds `pattern`, which must fit. `self` only supplies the context, not a value.
    fn constant(&self, width: u32, pattern: u128) -> Self;
    /// A known truth value. `self` only supplies the context, not a value.
    fn truth(&self, value: bool) -> Self::Bit;
    /// `then` if `condition` holds, else `otherwise`.
    fn select(condition: &Self::Bit, then: &Self, otherwise: &Self) -> Self;

    /// Whether the patterns are the same.
    fn equals(&self, other: &Self) -> Self::Bit;
    /// `bvult`.
    fn unsigned_less(&self, other: &Self) -> Self::Bit;
    /// `bvslt`.
    fn signed_less(&self, other: &Self) -> Self::Bit;

    /// `bvadd`.
    fn add(&self, other: &Self) -> Self;
    /// `bvsub`.
    fn sub(&self, other: &Self) -> Self;
    /// `bvmul`.
    fn mul(&self, other: &Self) -> Self;
    /// `bvudiv`: all ones for a zero divisor.
    fn udiv(&self, other: &Self) -> Self;
    /// `bvurem`: the dividend for a zero divisor.
    fn urem(&self, other: &Self) -> Self;
    /// `bvshl`: zero for a count of the width or more.
    fn shl(&self, count: &Self) -> Self;
    /// `bvlshr`: zero for a count of the width or more.
    fn lshr(&self, count: &Self) -> Self;
    /// `bvand`.
    fn and(&self, other: &Self) -> Self;
    /// `bvor`.
    fn or(&self, other: &Self) -> Self;
    /// `bvxor`.
    fn xor(&self, other: &Self) -> Self;

    /// The low `width` bits, for a smaller width.
    fn truncate(&self, width: u32) -> Self;
    /// Padded with zeros to a larger width.
    fn zero_extend(&self, width: u32) -> Self;
    /// Padded with the sign to a larger width.
    fn sign_extend(&self, width: u32) -> Self;

    /// Zero, at this width.
    #[inline]
    fn zero(&self) -> Self {
        self.constant(self.width(), 0)
    }

    /// One, at this width.
    #[inline]
    fn one(&self) -> Self {
        self.constant(self.width(), 1)
    }

    /// All ones, at this width.
    #[inline]
    fn all_ones(&self) -> Self {
        self.constant(self.width(), crate::mask(self.width()))
    }

    /// The sign bit alone, at this width.
    #[inline]
    fn signed_min(&self) -> Self {
        self.constant(self.width(), 1 << (self.width() - 1))
    }

    /// The width itself, which always fits.
    #[inline]
    fn width_as_word(&self) -> Self {
        self.constant(self.width(), self.width().into())
    }

    /// [`Self::truncate`] to the width of `like`. In a proof for all widths, the width is not available as a number.
    #[inline]
    fn truncate_as(&self, like: &Self) -> Self {
        self.truncate(like.width())
    }

    /// [`Self::zero_extend`] to the width of `like`.
    #[inline]
    fn zero_extend_as(&self, like: &Self) -> Self {
        self.zero_extend(like.width())
    }

    /// [`Self::sign_extend`] to the width of `like`.
    #[inline]
    fn sign_extend_as(&self, like: &Self) -> Self {
        self.sign_extend(like.width())
    }

    /// `bvnot`.
    #[inline]
    fn not(&self) -> Self {
        self.xor(&self.all_ones())
    }

    /// `bvneg`.
    #[inline]
    fn neg(&self) -> Self {
        self.zero().sub(self)
    }

    /// Whether no bit is set.
    #[inline]
    fn is_zero(&self) -> Self::Bit {
        self.equals(&self.zero())
    }

    /// Whether the sign bit is set.
    #[inline]
    fn is_negative(&self) -> Self::Bit {
        self.signed_less(&self.zero())
    }

    /// The distance from zero, to be read as unsigned.
    #[inline]
    fn magnitude(&self) -> Self {
        Self::select(&self.is_negative(), &self.neg(), self)
    }

    /// `bvsdiv`.
    fn sdiv(&self, other: &Self) -> Self {
        let quotient = self.magnitude().udiv(&other.magnitude());
        Self::select(&self.is_negative().xor(&other.is_negative()), &quotient.neg(), &quotient)
    }

    /// `bvsrem`.
    fn srem(&self, other: &Self) -> Self {
        let remainder = self.magnitude().urem(&other.magnitude());
        Self::select(&self.is_negative(), &remainder.neg(), &remainder)
    }

    /// `bvashr`.
    #[inline]
    fn ashr(&self, count: &Self) -> Self {
        Self::select(&self.is_negative(), &self.not().lshr(count).not(), &self.lshr(count))
    }

    /// Whether the unsigned product does not fit.
    fn unsigned_mul_overflows(&self, other: &Self) -> Self::Bit {
        other.is_zero().not().and(&self.all_ones().udiv(other).unsigned_less(self))
    }

    /// Whether the signed product does not fit.
    fn signed_mul_overflows(&self, other: &Self) -> Self::Bit {
        let (left, right) = (self.magnitude(), other.magnitude());
        let negative = self.is_negative().xor(&other.is_negative());
        let largest = Self::select(&negative, &self.signed_min(), &self.signed_min().not());
        left.unsigned_mul_overflows(&right).or(&largest.unsigned_less(&left.mul(&right)))
    }

    /// The number of zeros above the highest set bit; the width for zero.
    fn leading_zeros(&self) -> Self {
        (0..self.width()).fold(self.width_as_word(), |count, index| {
            Self::select(&is_set(self, index), &number(self, self.width() - 1 - index), &count)
        })
    }

    /// The number of zeros below the lowest set bit; the width for zero.
    fn trailing_zeros(&self) -> Self {
        (0..self.width())
            .rev()
            .fold(self.width_as_word(), |count, index| Self::select(&is_set(self, index), &number(self, index), &count))
    }

    /// The number of set bits.
    fn count_ones(&self) -> Self {
        (0..self.width()).fold(self.zero(), |count, index| count.add(&self.lshr(&number(self, index)).and(&self.one())))
    }

    /// The bits in the opposite order.
    fn reverse_bits(&self) -> Self {
        reverse_groups(self, 1)
    }

    /// The bytes in the opposite order, for a width that is a multiple of 8.
    fn swap_bytes(&self) -> Self {
        reverse_groups(self, 8)
    }
}

fn number<W: Word>(like: &W, value: u32) -> W {
    like.constant(like.width(), value.into())
}

fn is_set<W: Word>(word: &W, index: u32) -> W::Bit {
    word.and(&word.constant(word.width(), 1 << index)).is_zero().not()
}

fn reverse_groups<W: Word>(word: &W, size: u32) -> W {
    (0..word.width() / size).fold(word.zero(), |result, index| {
        let group = word.lshr(&number(word, index * size)).and(&word.constant(word.width(), crate::mask(size)));
        result.or(&group.shl(&number(word, word.width() - (index + 1) * size)))
    })
}

/// A word at another width: its low bits, or padded with zeros.
pub fn resized<W: Word>(word: &W, width: u32) -> W {
    match width.cmp(&word.width()) {
        std::cmp::Ordering::Less => word.truncate(width),
        std::cmp::Ordering::Equal => word.clone(),
        std::cmp::Ordering::Greater => word.zero_extend(width),
    }
}
