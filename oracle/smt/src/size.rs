//! How large a formula is once it is bit-blasted. Z3's resource limit hardly counts that step, which for wide products and
//! quotients takes seconds and gigabytes, so it is estimated and paid for beforehand.

use crate::term::{Binary, Id, Node, Query, Shape};

/// How many gates a full adder has, and how many one cell of a divider has: a subtraction and a choice.
const ADDER: u64 = 5;
const DIVIDER_CELL: u64 = 8;

/// About how many gates a formula's circuit has.
pub(crate) fn gates(query: &Query) -> u64 {
    query.iter().map(|&node| gates_of(node, query)).sum()
}

fn gates_of(node: Node, query: &Query) -> u64 {
    let constant = |id: Id| if let Shape::Constant(pattern) = query[id as usize].shape { Some(pattern) } else { None };
    let (binary, left, right) = match node.shape {
        Shape::Variable(_) | Shape::Constant(_) | Shape::Not(_) | Shape::Resize(_) | Shape::SignExtend(_) => return 1,
        Shape::Select(..) => return node.width.into(),
        Shape::Binary(binary, left, right) => (binary, left, right),
    };
    let width = u64::from(query[left as usize].width.max(1));
    let gates_per_bit = match binary {
        Binary::Equal | Binary::And | Binary::Or | Binary::Xor => 1,
        Binary::UnsignedLess | Binary::SignedLess => 2,
        Binary::Add | Binary::Sub => ADDER,
        Binary::Shl | Binary::LShr | Binary::AShr if constant(right).is_some() => 1,
        Binary::Shl | Binary::LShr | Binary::AShr => u64::from(width.ilog2()) + 1,
        // A row of adders for each bit of a factor that may be set. The rows are half as long as a word on average.
        Binary::Mul => {
            constant(left).or(constant(right)).map_or(width, |factor| factor.count_ones().into()) * ADDER / 2
        }
        Binary::UDiv | Binary::URem if constant(right).is_some_and(u128::is_power_of_two) => 1,
        Binary::UDiv | Binary::URem => width * DIVIDER_CELL,
    };
    width * gates_per_bit
}
