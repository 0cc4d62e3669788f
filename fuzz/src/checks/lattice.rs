//! Checks the fast lattice against the reference lattice. Also generates random ranges for this and the range-op check.

use thimble_range::Range;
use thimble_reference::set::{Bits, Set};
use thimble_validate::dice::Dice;
use thimble_word::mask;

use super::{Compared, require};

/// The reference set with the same members.
pub(super) fn plain(range: &Range) -> Set {
    Set::new(range.width(), range.intervals(), Bits { zeros: range.known_zeros(), ones: range.known_ones() })
}

/// Random intervals, often short and near boundary values. Sometimes there are more than a range can hold.
fn intervals(dice: &mut Dice, width: u32) -> Vec<(u128, u128)> {
    let count = dice.weighted(&[(8, 1), (4, 2), (3, 4), (1, Range::MAX_INTERVALS), (1, 2 * Range::MAX_INTERVALS)]);
    let interval = |_| {
        let low = pattern(dice, width);
        let length = if count <= 4 && dice.chance(50) { pattern(dice, width) } else { dice.bits(2) };
        (low, low.saturating_add(length).min(mask(width)))
    };
    (0..count).map(interval).collect()
}

pub(super) fn pattern(dice: &mut Dice, width: u32) -> u128 {
    match dice.below(3) {
        0 => dice.boundary(width),
        1 => dice.bits(width.min(6)),
        _ => dice.bits(width),
    }
}

/// A few known bits, or none. They are those of `member`.
fn bits_of(dice: &mut Dice, width: u32, member: u128) -> Bits {
    let known = if dice.chance(35) { pattern(dice, width) & pattern(dice, width) } else { 0 };
    Bits { zeros: known & !member, ones: known & member }
}

/// A random range that holds `member`.
pub(super) fn range_around(dice: &mut Dice, width: u32, member: u128) -> Range {
    let mut reach = || if dice.chance(40) { 0 } else { pattern(dice, width) };
    let own = (member.saturating_sub(reach()), member.saturating_add(reach()).min(mask(width)));
    let others = if dice.chance(50) { intervals(dice, width) } else { Vec::new() };
    let Bits { zeros, ones } = bits_of(dice, width, member);
    Range::from_intervals(width, others.into_iter().chain([own])).with_bits(zeros, ones)
}

/// Applies a chain of random operations to a range, and compares each result with that of the reference lattice.
pub(super) fn check(dice: &mut Dice) -> Compared {
    let width = dice.pick(&[1, 3, 6, 8, 8, 16, 32, 64, 65, 128]);
    let spelled = intervals(dice, width);
    let mut range = Range::from_intervals(width, spelled.iter().copied());
    let mut compared = agree("from_intervals", &range, &Set::from_intervals(width, spelled.iter().copied()), &spelled)?;
    for _ in 0..4 {
        let member = pattern(dice, width);
        let other = range_around(dice, width, member);
        compared += queries(&range, &other, member)?;
        range = match dice.below(5) {
            0 | 1 => join(&range, &other)?,
            2 => meet("intersect", &range, range.intersect(&other), &plain(&other))?,
            3 => {
                let bits = bits_of(dice, width, member);
                meet("with_bits", &range, range.with_bits(bits.zeros, bits.ones), &Set::full(width).with_bits(bits))?
            }
            _ => {
                let points: Vec<_> = other.intervals().map(|(low, _)| low).collect();
                meet("without", &range, range.without(&points), &Set::of(width, points).outside())?
            }
        };
    }
    Ok(compared)
}

fn agree(operation: &str, fast: &Range, exact: &Set, operands: &dyn std::fmt::Debug) -> Compared {
    let detail = || format!("{operation} of {operands:?} is {fast:?}, against {exact}");
    require(exact.is_subset_of(&plain(fast)), &format!("{operation} loses a member"), detail)?;
    let fits = exact.intervals().len() <= Range::MAX_INTERVALS;
    require(!fits || plain(fast).is_subset_of(exact), &format!("{operation} is not exact though it fits"), detail)
}

fn meet(operation: &str, range: &Range, met: Range, other: &Set) -> Result<Range, Box<crate::Failure>> {
    agree(operation, &met, &plain(range).intersect(other), &(range, other))?;
    let detail = || format!("{operation} of {range:?} and {other} is {met:?}");
    require(plain(&met).is_subset_of(&plain(range)), "a meet grows", detail)?;
    Ok(met)
}

/// Checks a union. The reference union forgets the holes implied by a known bit that it loses, so the inputs are first
/// expanded into explicit intervals, if there are few enough.
fn join(first: &Range, second: &Range) -> Result<Range, Box<crate::Failure>> {
    let (joined, inputs) = (first.union(second), [first, second]);
    let detail = || format!("the union of {first:?} and {second:?} is {joined:?}");
    require(inputs.iter().all(|input| plain(input).is_subset_of(&plain(&joined))), "union loses a member", detail)?;
    if inputs.iter().all(|input| input.runs().nth(Range::MAX_INTERVALS).is_none()) {
        agree("union", &joined, &Set::from_intervals(first.width(), first.runs().chain(second.runs())), &inputs)?;
    }
    Ok(joined)
}

fn queries(range: &Range, other: &Range, pattern: u128) -> Compared {
    let (set, others) = (plain(range), plain(other));
    let as_pattern = |number: i128| number.cast_unsigned() & mask(range.width());
    let answers = [
        ("contains", range.contains(pattern) == set.contains(pattern)),
        ("is_subset_of", range.is_subset_of(other) == set.is_subset_of(&others)),
        ("intersects", range.intersects(other) != set.intersect(&others).is_empty()),
        ("equality", (range == other) == (set.is_subset_of(&others) && others.is_subset_of(&set))),
        ("known bits", Bits { zeros: range.known_zeros(), ones: range.known_ones() } == set.bits()),
        ("unsigned_bounds", range.unsigned_bounds() == set.unsigned_bounds()),
        (
            "signed_bounds",
            range.signed_bounds().map(|(low, high)| (as_pattern(low), as_pattern(high))) == set.signed_bounds(),
        ),
    ];
    let detail = || format!("of {range:?}, with {other:?} and {pattern}");
    answers.into_iter().map(|(query, agrees)| require(agrees, &format!("{query} differs"), detail)).sum()
}
