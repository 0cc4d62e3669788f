//! The range of a floating-point value. The search answers only yes or no, so each bound is found by bisection.

use std::collections::BTreeSet;
use std::fmt;
use std::rc::Rc;

use thimble_certificate::linear::Clause;
use thimble_certificate::linear::floats::{
    Bounds, Format, INFINITY, NAN, NEG_INFINITY, format_of, of_rank, rank, rank_of,
};
use thimble_ir::{Edge, Function, Point, Value};

use super::Relations;
use super::search::Place;

/// The numbers that a floating-point value may be, unless it is poison.
#[derive(Clone, Copy, Debug)]
pub struct FloatRange {
    /// The least and the greatest, if there are any. -0 is below +0.
    pub numbers: Option<(f64, f64)>,
    /// Whether it may be a NaN.
    pub nan: bool,
}

impl FloatRange {
    /// Whether the range contains `number`, which may be a NaN.
    pub fn contains(&self, number: f64) -> bool {
        let is_within = |(low, high)| (rank_of(low)..=rank_of(high)).contains(&rank_of(number));
        if number.is_nan() { self.nan } else { self.numbers.is_some_and(is_within) }
    }

    /// Whether the range contains every number, and NaN.
    pub fn is_full(&self) -> bool {
        [f64::NEG_INFINITY, f64::INFINITY, f64::NAN].into_iter().all(|number| self.contains(number))
    }
}

/// Prints, for example, `[-0.0, 2.5] or NaN`.
impl fmt::Display for FloatRange {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.numbers {
            Some((low, high)) => write!(out, "[{low:?}, {high:?}]{}", if self.nan { " or NaN" } else { "" }),
            None => out.write_str(if self.nan { "NaN" } else { "empty" }),
        }
    }
}

impl Relations<'_> {
    /// The range of a value at a point. `path` lists the edges that lead to the point, the last one first, and
    /// `leaving` is the edge that is taken from it, if any. Returns `None` unless the value is a float that the
    /// analysis supports.
    pub fn float_range(
        &mut self,
        value: Value,
        point: Point,
        path: &[Edge],
        leaving: Option<Edge>,
    ) -> Option<FloatRange> {
        let (function, format) = (self.function, format_of(self.function, value)?);
        let forward = path.iter().take_while(|&&edge| !self.ranger.dominators.is_retreating(function, edge)).count();
        let place = Place { point, leaving, path: &path[..forward] };
        // A float range takes many queries, so they have their own fuel and do not use up that of other queries.
        std::mem::swap(&mut self.fuel, &mut self.float_fuel);
        let landmarks = self.landmarks.get_or_insert_with(|| landmarks(function)).clone();
        let mut excludes = |ranks: Bounds| {
            Clause::denying_gap(function, value, ranks).is_some_and(|denial| self.refute(place, &denial).is_some())
        };
        let nan = !excludes((NAN, NAN));
        let numbers = (!excludes((NEG_INFINITY, INFINITY))).then(|| {
            let low = least(format, &landmarks, |rank| excludes((NEG_INFINITY, rank)));
            (low, -least(format, &landmarks, |rank| excludes((-1 - rank, INFINITY))))
        });
        std::mem::swap(&mut self.fuel, &mut self.float_fuel);
        Some(FloatRange { numbers: numbers.filter(|&(low, high)| rank_of(low) <= rank_of(high)), nan })
    }
}

/// The likely bounds of a range, as sorted ranks: those around zero, infinity and each constant, with either sign.
fn landmarks(function: &Function) -> Rc<[i128]> {
    let operands =
        function.blocks().iter().flat_map(|&it| function.instructions(it)).flat_map(|&it| &function[it].operands);
    let constants = operands.filter_map(|&operand| rank(function, operand)?.as_constant()).chain([0, INFINITY]);
    let around = constants.flat_map(|it| [it, -1 - it]).flat_map(|it| [it - 1, it, it + 1]);
    around.collect::<BTreeSet<_>>().into_iter().collect()
}

/// Finds a lower bound in a format by bisection, first over the landmarks. `excludes_up_to` tests whether all values up
/// to a rank are ruled out.
fn least(format: Format, landmarks: &[i128], mut excludes_up_to: impl FnMut(i128) -> bool) -> f64 {
    // Most values have no bound at all, so the first test covers only infinity.
    let (mut low, mut middle, mut high) = (NEG_INFINITY, NEG_INFINITY, INFINITY);
    while low < high {
        if excludes_up_to(middle) {
            low = rank_of(format.ceiling(of_rank(middle + 1)));
        } else {
            high = middle;
        }
        let [first, end] = [low, high].map(|bound| landmarks.partition_point(|&it| it < bound));
        let next = if first < end { landmarks[first.midpoint(end)] } else { (low + high) >> 1 };
        middle = rank_of(format.floor(of_rank(next)));
    }
    of_rank(low)
}
