//! The reference transfer functions: they try every combination of members if there are few, and otherwise use a
//! textbook rule.
//!
//! A set means "one of these values, or poison". The rules use only the bounds and the known bits of their operands.
//! They ignore flags, which can only remove results.

use thimble_word::{MachineWord, Opcode, Operand, Operator, Predicate, Relation, evaluate, mask};

use crate::set::{Bits, Set};

/// How many combinations [`forward`] tries. It is small so that the dense analysis stays quick.
const FEW_COMBINATIONS: usize = 16;

/// Operands, and the result that is neither poison nor undefined which an operator gives for them.
pub type Row = (Vec<u128>, u128);

/// Every such row for operands in these sets, unless that takes more than `limit` combinations.
pub fn table(operator: Operator, operands: &[&Set], result_width: u32, limit: usize) -> Option<Vec<Row>> {
    let counts = operands.iter().map(|set| set.members().take(limit + 1).count());
    if counts.fold(1, usize::saturating_mul) > limit {
        return None;
    }
    let mut combinations = vec![Vec::new()];
    for set in operands {
        let longer =
            |start: &Vec<u128>| set.members().map(|member| [start, &[member][..]].concat()).collect::<Vec<_>>();
        combinations = combinations.iter().flat_map(longer).collect();
    }
    let row =
        |members: Vec<u128>| result_of(operator, operands, &members, result_width).map(|result| (members, result));
    Some(combinations.into_iter().filter_map(row).collect())
}

/// What an operator gives for one member of each set, unless that is poison or undefined.
pub fn result_of(operator: Operator, operands: &[&Set], members: &[u128], result_width: u32) -> Option<u128> {
    let word = |(set, &member): (&&Set, &u128)| Operand::defined(MachineWord::new(set.width(), member));
    let outcome = evaluate(operator, &operands.iter().zip(members).map(word).collect::<Vec<_>>(), result_width);
    (!outcome.poison && !outcome.undefined).then_some(outcome.value.pattern())
}

/// A set that holds every result of an operator for operands in these sets.
pub fn forward(operator: Operator, operands: &[&Set], width: u32) -> Set {
    match operator.opcode {
        // Its operand may be poison, and then anything comes out.
        Opcode::Freeze => Set::full(width),
        // The arm that is not taken may be poison, and so empty.
        Opcode::Select => [(1, operands[1]), (0, operands[2])]
            .into_iter()
            .filter(|&(outcome, _)| operands[0].contains(outcome))
            .fold(Set::empty(width), |results, (_, arm)| results.union(arm)),
        _ if operands.iter().any(|operand| operand.is_empty()) => Set::empty(width),
        opcode => match table(operator, operands, width, FEW_COMBINATIONS) {
            Some(rows) => Set::of(width, rows.into_iter().map(|(_, result)| result)),
            None => by_bounds(opcode, operands, width).with_bits(by_bits(opcode, operands, width)),
        },
    }
}

/// The members of `own` that satisfy a predicate with some member of `other`. The answer is exact.
pub fn satisfying(own: &Set, predicate: Predicate, other: &Set) -> Set {
    let width = own.width();
    let Some(((least, greatest), (signed_least, signed_greatest))) = other.unsigned_bounds().zip(other.signed_bounds())
    else {
        return Set::empty(width);
    };
    let signed_min = 1 << (width - 1);
    own.intersect(&match predicate {
        Predicate::Eq => other.clone(),
        Predicate::Ne if least == greatest => other.outside(),
        Predicate::Ne => Set::full(width),
        Predicate::Ule => Set::arc(width, 0, greatest),
        Predicate::Uge => Set::arc(width, least, mask(width)),
        Predicate::Ugt => Set::arc(width, 0, least).outside(),
        Predicate::Ult => Set::arc(width, greatest, mask(width)).outside(),
        Predicate::Sle => Set::arc(width, signed_min, signed_greatest),
        Predicate::Sge => Set::arc(width, signed_least, signed_min - 1),
        Predicate::Sgt => Set::arc(width, signed_min, signed_least).outside(),
        Predicate::Slt => Set::arc(width, signed_greatest, signed_min - 1).outside(),
    })
}

/// The predicate that holds when this one does not.
pub fn negated(predicate: Predicate) -> Predicate {
    predicate_for(!Relation::of(predicate))
}

/// The predicate with its sides exchanged.
pub fn swapped(predicate: Predicate) -> Predicate {
    predicate_for(Relation::of(predicate).swapped())
}

fn predicate_for(relation: Relation) -> Predicate {
    let found = Predicate::ALL.into_iter().find(|&predicate| Relation::of(predicate) == relation);
    found.expect("each predicate has a negation and a mirror image")
}

fn by_bounds(opcode: Opcode, operands: &[&Set], width: u32) -> Set {
    let (first, second) = (operands[0], operands[operands.len() - 1]);
    let bounds = |set: &Set| set.unsigned_bounds().expect("no operand is empty");
    let ((low, high), (other_low, other_high)) = (bounds(first), bounds(second));
    let shifted = |pattern: u128, count: u128| if count < width.into() { pattern >> count } else { 0 };
    match opcode {
        Opcode::Add | Opcode::Sub => {
            sum(opcode, operands, Set::unsigned_bounds).intersect(&sum(opcode, operands, Set::signed_bounds))
        }
        Opcode::Mul if high.checked_mul(other_high).is_some_and(|product| product <= mask(width)) => {
            Set::arc(width, low * other_low, high * other_high)
        }
        Opcode::UDiv if other_high > 0 => Set::arc(width, low / other_high, high / other_low.max(1)),
        Opcode::URem if other_high > 0 => Set::arc(width, 0, high.min(other_high - 1)),
        Opcode::LShr => Set::arc(width, shifted(low, other_high), shifted(high, other_low)),
        Opcode::Trunc if high - low <= mask(width) => Set::arc(width, low, high),
        Opcode::Ctlz | Opcode::Cttz | Opcode::Ctpop => Set::arc(width, 0, width.into()),
        Opcode::ZExt | Opcode::UMin | Opcode::UMax | Opcode::UAddSat => {
            rising(opcode, operands, width, Set::unsigned_bounds)
        }
        Opcode::SExt | Opcode::SMin | Opcode::SMax | Opcode::SAddSat => {
            rising(opcode, operands, width, Set::signed_bounds)
        }
        Opcode::ICmp(predicate) => {
            let outcomes = [(1, predicate), (0, negated(predicate))].into_iter();
            Set::of(1, outcomes.filter(|&(_, test)| !satisfying(first, test, second).is_empty()).map(|(bit, _)| bit))
        }
        _ => Set::full(width),
    }
}

/// The ends of a set in one of the two orders.
type Bounds = fn(&Set) -> Option<(u128, u128)>;

/// The rule for `add` and `sub`: a wrapped interval as long as those of both operands together, or the full set if that
/// covers every value.
fn sum(opcode: Opcode, operands: &[&Set], bounds: Bounds) -> Set {
    let width = operands[0].width();
    let [first, second] = [0, 1].map(|index| bounds(operands[index]).expect("no operand is empty"));
    let length = |(low, high): (u128, u128)| high.wrapping_sub(low) & mask(width);
    let start = if opcode == Opcode::Add { first.0.wrapping_add(second.0) } else { first.0.wrapping_sub(second.1) };
    match length(first).checked_add(length(second)) {
        Some(length) if length <= mask(width) => Set::arc(width, start, start.wrapping_add(length)),
        _ => Set::full(width),
    }
}

/// The rule for an operator that is monotonically non-decreasing in each operand.
fn rising(opcode: Opcode, operands: &[&Set], width: u32, bounds: Bounds) -> Set {
    let (lows, highs): (Vec<_>, Vec<_>) = operands.iter().filter_map(|set| bounds(set)).unzip();
    let at = |ends: &[u128]| result_of(opcode.into(), operands, ends, width).expect("these operators are total");
    Set::arc(width, at(&lows), at(&highs))
}

fn by_bits(opcode: Opcode, operands: &[&Set], width: u32) -> Bits {
    let (first, second) = (operands[0].bits(), operands[operands.len() - 1].bits());
    let is_count = second.zeros | second.ones == mask(width) && second.ones < width.into();
    let (zeros, ones) = match opcode {
        Opcode::And => (first.zeros | second.zeros, first.ones & second.ones),
        Opcode::Or => (first.zeros & second.zeros, first.ones | second.ones),
        Opcode::Xor => (
            (first.zeros & second.zeros) | (first.ones & second.ones),
            (first.zeros & second.ones) | (first.ones & second.zeros),
        ),
        Opcode::Shl if is_count => (!(!first.zeros << second.ones), first.ones << second.ones),
        Opcode::LShr if is_count => (first.zeros >> second.ones, first.ones >> second.ones),
        Opcode::Trunc | Opcode::ZExt | Opcode::SExt => (first.zeros, first.ones),
        _ => (0, 0),
    };
    Bits { zeros: zeros & mask(width), ones: ones & mask(width) }
}
