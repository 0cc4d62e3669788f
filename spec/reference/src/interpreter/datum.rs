//! The values that a run computes with, and how they are shown.

use std::fmt;

use thimble_semantics::Provenance;
use thimble_word::{Word, to_signed};

use super::memory::Object;
use super::promises::Borrow;
use super::{Sample, SampleBit};

/// An integer, a pointer, or the bits of a floating-point number.
pub type Scalar = thimble_semantics::Scalar<Sample, Origin>;
/// A value of any type.
pub type Datum = thimble_semantics::Value<Scalar>;

/// The provenance of a value: the object that it points into, if any, and the borrow that it is based on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub(super) object: Option<Object>,
    pub(super) borrow: Borrow,
    /// Which byte of the pointer it is, unless it is the whole.
    pub(super) part: Option<u8>,
}

impl Origin {
    pub(super) fn of(object: Object) -> Self {
        Self { object: Some(object), ..Self::default() }
    }

    /// The object, if its address is one that the compiler is free to pick, such as that of an `alloca`.
    pub(super) fn private(self) -> Option<Object> {
        self.object.filter(|object| object.is_private)
    }
}

impl Provenance<SampleBit> for Origin {
    fn select(condition: &SampleBit, then: &Self, otherwise: &Self) -> Self {
        if condition.holds { *then } else { *otherwise }
    }

    fn byte(&self, number: u32) -> Self {
        Self { part: self.object.map(|_| number as u8), ..*self }
    }

    fn of_bytes(bytes: &[&Self]) -> Option<Self> {
        let whole = Self { part: None, ..*bytes[0] };
        let is_complete = whole.object.is_none_or(|object| usize::from(object.pointer_bytes) == bytes.len());
        (is_complete && (0..).zip(bytes).all(|(number, byte)| **byte == whole.byte(number))).then_some(whole)
    }
}

/// The bits of a scalar, if they are the same under every choice and it has no provenance.
#[inline]
pub(super) fn plain(scalar: &Scalar) -> Option<u128> {
    certain(scalar).filter(|_| scalar.provenance.object.is_none())
}

/// The bits of a scalar, if it is that one value whatever is chosen.
#[inline]
pub(super) fn certain(scalar: &Scalar) -> Option<u128> {
    scalar.bits.pattern().filter(|_| scalar.bits.open == 0 && scalar.poison == SampleBit::certain(false))
}

/// Shows a value.
pub struct Shown<'a>(pub &'a Datum);

impl fmt::Display for Shown<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Datum::Void => out.write_str("void"),
            Datum::Scalar(scalar) => show(scalar, out),
            Datum::Elements(all) => {
                write!(out, "{{ {} }}", all.iter().map(|one| Shown(one).to_string()).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

fn show(scalar: &Scalar, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    let (word, width) = (&scalar.bits, scalar.bits.width());
    match (word.pattern(), word.undef) {
        _ if scalar.poison.holds => return out.write_str("poison"),
        (_, undef) if undef == word.all() => out.write_str("undef")?,
        (None, _) => write!(out, "i{width} {:#x}", word.big())?,
        (Some(pattern), _) if scalar.provenance.object.is_some() => write!(out, "ptr {pattern:#x}")?,
        (Some(pattern), _) if width == 1 => write!(out, "i1 {}", pattern == 1)?,
        (Some(pattern), 0) => write!(out, "i{width} {}", to_signed(pattern, width))?,
        (Some(pattern), undef) => write!(out, "i{width} {:#x} with undef in {undef:#x}", pattern & !undef)?,
    }
    out.write_str(if word.open != word.undef || scalar.poison.is_open() { " (among others)" } else { "" })
}
