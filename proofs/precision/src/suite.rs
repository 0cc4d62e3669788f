//! The operands that transfer functions are measured on. They never change, so that tables can be compared.

use thimble_range::Range;
use thimble_word::{Opcode, Operator, mask};

use crate::Random;
use crate::arc::Arc;
use crate::signature::{Members, Signature};

/// A fixed list of cases for each operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suite {
    /// Every arc of 4 bits, forward.
    Arcs4,
    /// Sampled arcs of 8 bits, forward.
    Arcs8,
    /// All known bits at 4 bits, forward.
    Bits4,
    /// Sampled unions of arcs with known bits, at 4 bits: forward, backward and relations.
    Mixed4,
    /// The same at 8 bits.
    Mixed8,
}

impl Suite {
    /// Every suite.
    pub const ALL: [Self; 5] = [Self::Arcs4, Self::Arcs8, Self::Bits4, Self::Mixed4, Self::Mixed8];

    /// Its name in tables.
    pub fn name(self) -> &'static str {
        match self {
            Self::Arcs4 => "arcs-4",
            Self::Arcs8 => "arcs-8",
            Self::Bits4 => "bits-4",
            Self::Mixed4 => "mixed-4",
            Self::Mixed8 => "mixed-8",
        }
    }

    pub(crate) fn is_mixed(self) -> bool {
        matches!(self, Self::Mixed4 | Self::Mixed8)
    }

    pub(crate) fn signature(self, operator: Operator) -> Option<Signature> {
        let width = match self {
            Self::Arcs4 | Self::Bits4 | Self::Mixed4 => 4,
            _ if operator.opcode == Opcode::Bswap => 16,
            _ => 8,
        };
        Signature::of(operator, width)
    }

    pub(crate) fn cases(self, signature: &Signature) -> Cases<Input> {
        match self {
            Self::Arcs4 => Cases::all_arcs(signature).map(|arc| Input::new(arc.range())),
            Self::Arcs8 => Cases::sampled_arcs(signature).map(|arc| Input::new(arc.range())),
            Self::Bits4 => Cases::exhaustive(signature, all_bits, Arc::range).map(Input::new),
            Self::Mixed4 => Cases::sampled(signature, 600, mixed, Arc::range).map(Input::new),
            Self::Mixed8 => Cases::sampled(signature, 300, mixed, Arc::range).map(Input::new),
        }
    }
}

/// A range that is not empty, with its members.
pub(crate) struct Input {
    pub range: Range,
    pub members: Vec<usize>,
}

impl Input {
    pub(crate) fn new(range: Range) -> Self {
        Self { members: range.members().map(|member| member as usize).collect(), range }
    }
}

pub(crate) fn members<'a>(inputs: &[&'a Input]) -> Members<'a, usize> {
    [0, 1, 2].map(|index| inputs.get(index).map_or(&[0][..], |input| &input.members))
}

/// A list of candidates for each operand. They are taken in every combination, or else side by side.
pub(crate) struct Cases<T> {
    candidates: Vec<Vec<T>>,
    combined: bool,
}

impl Cases<Arc> {
    pub(crate) fn all_arcs(signature: &Signature) -> Self {
        Self::exhaustive(signature, |width| Arc::all(width).collect(), |count| count)
    }

    pub(crate) fn sampled_arcs(signature: &Signature) -> Self {
        Self::sampled(signature, 1000, Arc::sample, |count| count)
    }
}

impl<T> Cases<T> {
    fn exhaustive(signature: &Signature, all: impl Fn(u32) -> Vec<T>, of_count: fn(Arc) -> T) -> Self {
        let candidates = signature.operand_widths.iter().enumerate().map(|(index, &width)| {
            if signature.is_limited_count(index) { counts(width).map(of_count).collect() } else { all(width) }
        });
        Self { candidates: candidates.collect(), combined: true }
    }

    fn sampled(signature: &Signature, length: usize, draw: fn(u32, &mut Random) -> T, of_count: fn(Arc) -> T) -> Self {
        let mut random = Random::new(1);
        let candidates = signature.operand_widths.iter().enumerate().map(|(index, &width)| {
            if signature.is_limited_count(index) && width <= 8 {
                return counts(width).cycle().take(length).map(of_count).collect();
            }
            (0..length).map(|_| draw(width, &mut random)).collect()
        });
        Self { candidates: candidates.collect(), combined: false }
    }

    pub(crate) fn map<U>(self, convert: impl Fn(T) -> U) -> Cases<U> {
        let candidates = self.candidates.into_iter().map(|list| list.into_iter().map(&convert).collect());
        Cases { candidates: candidates.collect(), combined: self.combined }
    }

    /// The operands of each case.
    pub(crate) fn iter(&self) -> impl Iterator<Item = Vec<&T>> {
        let length =
            if self.combined { self.candidates.iter().map(Vec::len).product() } else { self.candidates[0].len() };
        (0..length).map(|mut number| {
            let pick = |list| {
                let list: &Vec<T> = list;
                let candidate = &list[number % list.len()];
                number /= if self.combined { list.len() } else { 1 };
                candidate
            };
            self.candidates.iter().map(pick).collect()
        })
    }
}

/// Each count of a funnel shift alone, and then all of them.
fn counts(width: u32) -> impl Iterator<Item = Arc> + Clone {
    let most = u128::from(width) - 1;
    (0..=most).map(|count| (count, count)).chain([(0, most)]).map(move |(first, last)| Arc { width, first, last })
}

fn all_bits(width: u32) -> Vec<Range> {
    let pairs = (0..=mask(width)).flat_map(|zeros| (0..=mask(width)).map(move |ones| (zeros, ones)));
    pairs
        .filter(|(zeros, ones)| zeros & ones == 0)
        .map(|(zeros, ones)| Range::full(width).with_bits(zeros, ones))
        .collect()
}

/// An arc, now and then with a second one or with some bits known. It is never empty.
pub(crate) fn mixed(width: u32, random: &mut Random) -> Range {
    let arc = Arc::sample(width, random);
    match random.below(6) {
        0 => arc.range().union(&Arc::sample(width, random).range()),
        kind @ (1 | 2) => {
            let (outer, known) = (if kind == 1 { arc } else { Arc::full(width) }, random.pattern(width));
            outer.range().with_bits(known & !arc.first, known & arc.first)
        }
        _ => arc.range(),
    }
}
