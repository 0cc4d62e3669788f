//! Floating-point instructions and intrinsics: what LLVM adds to IEEE 754, whose arithmetic the domain supplies.
//!
//! That is the fast-math flags, the treatment of denormal numbers, and the choice of the bits of a NaN.

mod number;

use smallvec::SmallVec;
use thimble_word::{Bit, Word};

use self::number::Number;
use crate::domain::any;
use crate::value::{boolean, ill_typed, lanewise, scalar_width};
use crate::{
    Arithmetic, DenormalMode, Domain, FastMath, FloatClass, FloatFormat, FloatIntrinsic, FloatOp, FloatPredicate,
    Rounding, Scalar, ScalarOf, Site, Step, Truth, Type, Types, ValueOf,
};

#[derive(Clone, Copy)]
pub(super) enum Operation {
    Instruction(FloatOp),
    Compare(FloatPredicate),
    Intrinsic(FloatIntrinsic),
}

impl From<FloatOp> for Operation {
    fn from(op: FloatOp) -> Self {
        Self::Instruction(op)
    }
}

impl From<FloatPredicate> for Operation {
    fn from(predicate: FloatPredicate) -> Self {
        Self::Compare(predicate)
    }
}

impl From<FloatIntrinsic> for Operation {
    fn from(intrinsic: FloatIntrinsic) -> Self {
        Self::Intrinsic(intrinsic)
    }
}

pub(super) fn operate<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    operation: Operation,
    flags: FastMath,
    operands: &[ValueOf<D>],
) -> Step<D, ValueOf<D>> {
    let (format, width) = (format_of(site.types, site.result), scalar_width(domain, site.types, site.result)?);
    lanewise(domain, operands, |domain, scalars| {
        let poison = any(domain, scalars.iter().map(|scalar| scalar.poison.clone()));
        let (floats, integers) = Default::default();
        let mut lane = Lane { domain, site, flags, format, width, floats, integers, poison };
        for (scalar, &ty) in scalars.iter().zip(site.operands) {
            lane.take(scalar, format_of(site.types, ty))?;
        }
        let mut bits = lane.compute(operation)?;
        if flags.intersects(FastMath::REWRITES) {
            bits = lane.domain.approximate(bits);
        }
        if bits.width() != width {
            return Err(ill_typed(lane.domain));
        }
        if let Some(format) = format {
            bits = lane.heed_flags(Number { format, bits }).bits;
        }
        Ok(Scalar::number(bits).poisoned_if(&lane.poison))
    })
}

/// Applies fast-math flags to the result of a phi, a select or a call.
pub fn flagged<D: Domain>(domain: &mut D, site: &Site<'_>, flags: FastMath, value: ValueOf<D>) -> Step<D, ValueOf<D>> {
    let Some(format) = format_of(site.types, site.result).filter(|_| !flags.is_empty()) else { return Ok(value) };
    value.try_map(&mut |scalar| {
        let (floats, integers, poison) = (SmallVec::new(), SmallVec::new(), scalar.poison.clone());
        let mut lane =
            Lane { domain, site, flags, format: Some(format), width: format.width(), floats, integers, poison };
        let bits = lane.domain.number(scalar);
        let number = Number::new(lane.domain, format, bits)?;
        Ok(Scalar::number(lane.heed_flags(number).bits).poisoned_if(&lane.poison))
    })
}

/// Whether a scalar of a value of the site's result type is in one of some classes.
pub(super) fn has_class<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    scalar: &ScalarOf<D>,
    classes: FloatClass,
) -> Step<D, Truth<D>> {
    let (format, bits) = (format_of(site.types, site.result).ok_or_else(|| ill_typed(domain))?, domain.number(scalar));
    Ok(Number::new(domain, format, bits)?.is_in(classes))
}

/// Stops at an `x86_fp80` that is not canonical, whose bits LLVM changes when it folds a `bitcast`.
pub(super) fn check_encoding<D: Domain>(domain: &mut D, site: &Site<'_>, value: &ValueOf<D>) -> Step<D, ()> {
    let Some(format @ FloatFormat::X86Fp80) = format_of(site.types, site.result) else { return Ok(()) };
    value.scalars().into_iter().try_for_each(|scalar| Number::new(domain, format, scalar.bits.clone()).map(drop))
}

/// The format of a number, or of the numbers in a vector or aggregate.
fn format_of(types: &Types, ty: Type) -> Option<FloatFormat> {
    let inner = std::iter::successors(Some(ty), |&outer| types.element(outer, 0));
    inner.take(64).find_map(|ty| types.float_format(ty))
}

/// An operation on one lane.
struct Lane<'a, D: Domain> {
    domain: &'a mut D,
    site: &'a Site<'a>,
    flags: FastMath,
    /// Those of the result.
    format: Option<FloatFormat>,
    width: u32,
    floats: SmallVec<[Number<D::Word>; 3]>,
    integers: SmallVec<[D::Word; 1]>,
    poison: Truth<D>,
}

impl<D: Domain> Lane<'_, D> {
    fn take(&mut self, operand: &ScalarOf<D>, format: Option<FloatFormat>) -> Step<D, ()> {
        let bits = self.domain.number(operand);
        match format {
            Some(format) => {
                let number = Number::new(self.domain, format, bits)?;
                let number = self.heed_flags(number);
                self.floats.push(number);
            }
            None => self.integers.push(bits),
        }
        Ok(())
    }

    /// Applies `nnan`, `ninf` and `nsz`, which affect operands and results alike.
    fn heed_flags(&mut self, number: Number<D::Word>) -> Number<D::Word> {
        for (flag, class) in [(FastMath::NNAN, FloatClass::NAN), (FastMath::NINF, FloatClass::INFINITE)] {
            if self.flags.contains(flag) {
                self.poison = self.poison.or(&number.is_in(class));
            }
        }
        let is_free = number.is_in(FloatClass::ZERO).and(&self.domain.truth(self.flags.contains(FastMath::NSZ)));
        if self.domain.may(&is_free) { number.negated_if(&is_free.and(&self.choice())) } else { number }
    }

    fn choice(&mut self) -> Truth<D> {
        self.domain.choose_whether(self.domain.truth(false))
    }

    /// A part of the denormal mode. All zeros stand for a machine that flushes every number and keeps its sign.
    fn unknown(&mut self) -> Truth<D> {
        self.domain.unknown(1).is_zero()
    }

    fn compute(&mut self, operation: Operation) -> Step<D, D::Word> {
        use FloatIntrinsic::*;
        let floats = self.floats.clone();
        let intrinsic = match (operation, &floats[..]) {
            (Operation::Compare(predicate), [left, right]) => return self.compare(predicate, left, right),
            (Operation::Compare(_), _) => return Err(ill_typed(self.domain)),
            (Operation::Instruction(op), _) => return self.instruction(op),
            (Operation::Intrinsic(intrinsic), _) => intrinsic,
        };
        match (intrinsic, &floats[..]) {
            (Abs, [number]) => Ok(number.negated_if(&number.is_negative()).bits),
            (CopySign, [number, sign]) => Ok(number.negated_if(&number.is_negative().xor(&sign.is_negative())).bits),
            (IsClass, [number]) => {
                let classes = self.integers.first().cloned().ok_or_else(|| ill_typed(self.domain))?;
                let classes = FloatClass::from_bits_truncate(self.domain.known(&classes)? as u16);
                Ok(boolean(self.domain, &number.is_in(classes)))
            }
            (Canonicalize, [number]) => self.canonicalize(number),
            (MinNum | MaxNum | Minimum | Maximum | MinimumNumber | MaximumNumber, [left, right]) => {
                self.extremum(intrinsic, left, right)
            }
            (MulAdd, [_, _, _]) => self.multiply_and_add(),
            (ToUnsignedSaturating | ToSignedSaturating, [number]) => {
                let arithmetic =
                    Arithmetic::ToInteger { is_signed: intrinsic == ToSignedSaturating, width: self.width };
                self.domain.compute(arithmetic, number.format, std::slice::from_ref(&number.bits))
            }
            (Sqrt, _) => self.math(Arithmetic::Sqrt, 1),
            (Fma, _) => self.math(Arithmetic::FusedMulAdd, 3),
            (Ldexp, _) => self.math(Arithmetic::Scale, 2),
            (Floor, _) => self.math(Arithmetic::ToIntegral(Rounding::Down), 1),
            (Ceil, _) => self.math(Arithmetic::ToIntegral(Rounding::Up), 1),
            (Trunc, _) => self.math(Arithmetic::ToIntegral(Rounding::TowardZero), 1),
            (Round, _) => self.math(Arithmetic::ToIntegral(Rounding::TiesAway), 1),
            (Rint | NearbyInt | RoundEven, _) => self.math(Arithmetic::ToIntegral(Rounding::TiesToEven), 1),
            (
                Abs | CopySign | IsClass | Canonicalize | MinNum | MaxNum | Minimum | Maximum | MinimumNumber
                | MaximumNumber | MulAdd | ToUnsignedSaturating | ToSignedSaturating,
                _,
            ) => Err(ill_typed(self.domain)),
        }
    }

    fn instruction(&mut self, op: FloatOp) -> Step<D, D::Word> {
        match (op, &self.floats.clone()[..], &self.integers.clone()[..], self.format) {
            (FloatOp::Add, ..) => self.math(Arithmetic::Add, 2),
            (FloatOp::Sub, ..) => self.math(Arithmetic::Sub, 2),
            (FloatOp::Mul, ..) => self.math(Arithmetic::Mul, 2),
            (FloatOp::Div, ..) => self.math(Arithmetic::Div, 2),
            (FloatOp::Rem, ..) => self.math(Arithmetic::Rem, 2),
            (FloatOp::Neg, [number], ..) => Ok(number.negated_if(&self.domain.truth(true)).bits),
            (FloatOp::Truncate | FloatOp::Extend, .., Some(format)) => self.math(Arithmetic::Convert(format), 1),
            (FloatOp::ToUnsigned | FloatOp::ToSigned, [number], ..) => {
                let (is_signed, width, operand) =
                    (op == FloatOp::ToSigned, self.width, std::slice::from_ref(&number.bits));
                let fits = self.domain.compute(Arithmetic::FitsInteger { is_signed, width }, number.format, operand)?;
                self.poison = self.poison.or(&fits.is_zero());
                self.domain.compute(Arithmetic::ToInteger { is_signed, width }, number.format, operand)
            }
            (FloatOp::FromUnsigned | FloatOp::FromSigned, _, integer @ [bits], Some(format)) => {
                self.poison = self.poison.or(&bits.is_negative().and(&bits.truth(self.flags.contains(FastMath::NNEG))));
                self.domain.compute(Arithmetic::FromInteger { is_signed: op == FloatOp::FromSigned }, format, integer)
            }
            (
                FloatOp::Neg
                | FloatOp::Truncate
                | FloatOp::Extend
                | FloatOp::ToUnsigned
                | FloatOp::ToSigned
                | FloatOp::FromUnsigned
                | FloatOp::FromSigned,
                ..,
            ) => Err(ill_typed(self.domain)),
        }
    }

    /// An operation of IEEE 754 on so many operands.
    fn math(&mut self, arithmetic: Arithmetic, arity: usize) -> Step<D, D::Word> {
        let floats = self.floats.clone();
        let fits = floats.len() + self.integers.len() == arity && floats.iter().all(|it| it.format == floats[0].format);
        let (Some(first), Some(format), true) = (floats.first(), self.format, fits) else {
            return Err(ill_typed(self.domain));
        };
        let mode = self.site.environment.denormals(first.format).input;
        let mut operands: SmallVec<[_; 3]> =
            floats.iter().map(|it| self.flushed(it, mode, Flush::UnlessDropped).bits).collect();
        operands.extend(self.integers.iter().cloned());
        let bits = self.domain.compute(arithmetic, first.format, &operands)?;
        let result = self.flushed(&Number { format, bits }, self.site.environment.denormals(format).output, Flush::May);
        let is_nan = any(self.domain, floats.iter().chain([&result]).map(|it| it.is_in(FloatClass::NAN)));
        let is_product = matches!(arithmetic, Arithmetic::Mul | Arithmetic::Div);
        Ok(self.nan_if(&is_nan, &result, is_product))
    }

    /// A number, or the zero that it may or must be flushed to if it is denormal.
    fn flushed(&mut self, number: &Number<D::Word>, mode: DenormalMode, flush: Flush) -> Number<D::Word> {
        let is_denormal = number.is_in(FloatClass::DENORMAL);
        let keeps_sign = match mode {
            DenormalMode::Ieee => return number.clone(),
            _ if !self.domain.may(&is_denormal) => return number.clone(),
            DenormalMode::PreserveSign => self.domain.truth(true),
            DenormalMode::PositiveZero => self.domain.truth(false),
            DenormalMode::Dynamic => self.unknown(),
        };
        let flushes = is_denormal.and(&match (flush, mode) {
            (Flush::UnlessDropped, _) | (_, DenormalMode::Dynamic) => self.unknown(),
            (Flush::May, _) => self.choice(),
            (Flush::Must, _) => self.domain.truth(true),
        });
        let zero = number.with(number.bits.zero()).negated_if(&keeps_sign.and(&number.is_negative()));
        number.with(Word::select(&flushes, &zero.bits, &number.bits))
    }

    /// Gives a NaN if the condition holds. It has either sign, and its payload is the preferred one, the target's, or
    /// that of an operand, quieted or unchanged. The neutral sign is that operand's, or that of a product of numbers.
    fn nan_if(&mut self, condition: &Truth<D>, otherwise: &Number<D::Word>, is_product: bool) -> D::Word {
        if !self.domain.may(condition) {
            return otherwise.bits.clone();
        }
        let (mut nan, mut was_negative) = (otherwise.preferred_nan(), self.domain.truth(false));
        for operand in self.floats.clone() {
            let is_nan = operand.is_in(FloatClass::NAN);
            if self.domain.may(&is_nan) {
                let propagated = otherwise.nan_from(&operand, &self.choice());
                let is_taken = is_nan.and(&self.domain.choose_whether(self.domain.truth(true)));
                nan = nan.with(Word::select(&is_taken, &propagated.bits, &nan.bits));
                was_negative = is_taken.and(&operand.is_negative()).or(&is_taken.not().and(&was_negative));
            }
        }
        if let ([left, right], true) = (&self.floats[..], is_product) {
            was_negative = left.is_negative().xor(&right.is_negative());
        }
        if self.site.environment.has_extra_nans {
            let extra = self.domain.unknown(nan.bits.width()).or(&otherwise.preferred_nan().bits);
            nan = nan.with(Word::select(&self.choice(), &extra, &nan.bits));
        }
        Word::select(condition, &nan.negated_if(&self.domain.choose_whether(was_negative)).bits, &otherwise.bits)
    }

    fn test(&mut self, relation: Arithmetic, left: &Number<D::Word>, right: &Number<D::Word>) -> Step<D, Truth<D>> {
        if left.format != right.format {
            return Err(ill_typed(self.domain));
        }
        Ok(self.domain.compute(relation, left.format, &[left.bits.clone(), right.bits.clone()])?.is_zero().not())
    }

    fn compare(
        &mut self,
        predicate: FloatPredicate,
        left: &Number<D::Word>,
        right: &Number<D::Word>,
    ) -> Step<D, D::Word> {
        let mode = self.site.environment.denormals(left.format).input;
        let [left, right] = [left, right].map(|number| self.flushed(number, mode, Flush::Must));
        let is_unordered = left.is_in(FloatClass::NAN).or(&right.is_in(FloatClass::NAN));
        let (is_less, is_greater) =
            (self.test(Arithmetic::Less, &left, &right)?, self.test(Arithmetic::Less, &right, &left)?);
        let ordered = [is_less.or(&is_greater).not(), is_greater, is_less].map(|it| it.and(&is_unordered.not()));
        let outcomes = (0..).zip(ordered.into_iter().chain([is_unordered]));
        let holds = any(self.domain, outcomes.filter(|(bit, _)| predicate as u8 >> bit & 1 == 1).map(|(_, it)| it));
        Ok(boolean(self.domain, &holds))
    }

    fn extremum(&mut self, kind: FloatIntrinsic, left: &Number<D::Word>, right: &Number<D::Word>) -> Step<D, D::Word> {
        use FloatIntrinsic::*;
        let mode = self.site.environment.denormals(left.format).input;
        let [left, right] = [left, right].map(|number| self.flushed(number, mode, Flush::UnlessDropped));
        let [first, second] =
            if matches!(kind, MinNum | Minimum | MinimumNumber) { [&left, &right] } else { [&right, &left] };
        let is_below =
            self.test(Arithmetic::Less, first, second)?.or(&first.is_negative().and(&second.is_negative().not()));
        let [left_is_nan, right_is_nan] = [&left, &right].map(|it| it.is_in(FloatClass::NAN));
        let takes_left = right_is_nan.or(&left_is_nan.not().and(&is_below));
        let gives_nan = match kind {
            Minimum | Maximum => left_is_nan.or(&right_is_nan),
            // A signalling NaN gives a NaN, but may always be taken for a quiet one.
            MinNum | MaxNum => {
                let signals = left.is_signalling().or(&right.is_signalling());
                let signals = if self.domain.may(&signals) { signals.and(&self.choice()) } else { signals };
                left_is_nan.and(&right_is_nan).or(&signals)
            }
            _ => left_is_nan.and(&right_is_nan),
        };
        Ok(self.nan_if(&gives_nan, &left.with(Word::select(&takes_left, &left.bits, &right.bits)), false))
    }

    fn canonicalize(&mut self, number: &Number<D::Word>) -> Step<D, D::Word> {
        let denormals = self.site.environment.denormals(number.format);
        let flushed = self.flushed(number, denormals.input, Flush::Must);
        let flushed = self.flushed(&flushed, denormals.output, Flush::May);
        let (is_nan, bits) =
            (number.is_in(FloatClass::NAN), self.nan_if(&number.is_in(FloatClass::NAN), &flushed, false));
        Ok(Word::select(&is_nan, &bits.or(&number.preferred_nan().bits), &bits))
    }

    /// `llvm.fmuladd`, which may round the product or not.
    fn multiply_and_add(&mut self) -> Step<D, D::Word> {
        let fused = self.math(Arithmetic::FusedMulAdd, 3)?;
        let addend = self.floats.pop().expect("there are three operands");
        let product = addend.with(self.math(Arithmetic::Mul, 2)?);
        self.floats = [product, addend].into_iter().collect();
        let unfused = self.math(Arithmetic::Add, 2)?;
        Ok(Word::select(&self.choice(), &fused, &unfused))
    }
}

/// How a mode that flushes denormal numbers applies to one number.
#[derive(Clone, Copy)]
enum Flush {
    Must,
    /// To a result.
    May,
    /// To an operand of arithmetic. LLVM may drop an operation that changes nothing, such as `x * 1.0`.
    UnlessDropped,
}
