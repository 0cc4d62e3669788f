//! Which object a pointer is based on, path by path.

use smallvec::SmallVec;
use thimble_ir::POINTER_WIDTH;
use thimble_semantics::Provenance;
use thimble_smt::Truth;
use thimble_word::{Bit, Word};

use super::memory::Object;

/// An object that a value may be an address in.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Target<'t> {
    /// The condition under which it is. The conditions of one value's targets are mutually exclusive.
    pub condition: Truth<'t>,
    pub object: Object,
    /// The latest loan that the value is based on.
    pub loan: Option<usize>,
}

/// How much of an address a value is.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Part {
    #[default]
    Whole,
    Byte(u32),
    /// It depends on the path.
    Mixed,
}

/// What a value may access. A number has no targets.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Origin<'t> {
    pub(super) targets: SmallVec<[Target<'t>; 1]>,
    pub(super) part: Part,
}

impl<'t> Provenance<Truth<'t>> for Origin<'t> {
    fn select(condition: &Truth<'t>, then: &Self, otherwise: &Self) -> Self {
        if then == otherwise {
            return then.clone();
        }
        let is_like = |one: &Target<'t>, other: &Target<'t>| (one.object, one.loan) == (other.object, other.loan);
        let mut targets = SmallVec::<[Target<'t>; 1]>::new();
        for target in then.targets.iter().chain(&otherwise.targets) {
            let [then, otherwise] = [then, otherwise].map(|side| {
                let same = side.targets.iter().find(|it| is_like(it, target));
                same.map_or(condition.term().truth(false), |it| it.condition)
            });
            let condition = condition.choose(then, otherwise);
            if condition.known() != Some(false) && !targets.iter().any(|it| is_like(it, target)) {
                targets.push(Target { condition, ..*target });
            }
        }
        let part = match (then.targets.is_empty(), otherwise.targets.is_empty()) {
            _ if targets.is_empty() => Part::Whole,
            (true, _) => otherwise.part,
            (_, true) => then.part,
            _ if then.part == otherwise.part => then.part,
            _ => Part::Mixed,
        };
        Self { targets, part }
    }

    fn byte(&self, number: u32) -> Self {
        match self.part {
            _ if self.targets.is_empty() => Self::default(),
            Part::Whole => Self { part: Part::Byte(number), ..self.clone() },
            Part::Byte(_) | Part::Mixed => Self { part: Part::Mixed, ..self.clone() },
        }
    }

    fn of_bytes(bytes: &[&Self]) -> Option<Self> {
        let whole = Self { part: Part::Whole, ..bytes[0].clone() };
        let is_complete = whole.targets.is_empty() || 8 * bytes.len() as u32 == POINTER_WIDTH;
        (is_complete && (0..).zip(bytes).all(|(number, byte)| **byte == whole.byte(number))).then_some(whole)
    }
}

impl<'t> Origin<'t> {
    /// Whether this and another address are in one object.
    pub(super) fn shares_object(&self, other: &Self, never: Truth<'t>) -> Truth<'t> {
        let pairs = self.targets.iter().flat_map(|own| other.targets.iter().map(move |others| (own, others)));
        let same = pairs.filter(|(own, others)| own.object == others.object);
        same.fold(never, |found, (own, others)| found.or(&own.condition.and(&others.condition)))
    }
}
