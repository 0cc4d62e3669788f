//! Looks for a solution of a formula by trying likely values. If there is one, this is far quicker than a BDD.
//!
//! This proves nothing: finding a solution only avoids a proof attempt that cannot succeed.

use thimble_word::{MachineWord, Word, mask};

use super::bdd::conjuncts_of;
use super::term::{Binary, Node, Query, Shape};

/// How many assignments are tried.
pub(super) const TRIES: usize = 160;

/// A local search. It changes one variable of a false conjunct at a time, and keeps each change that does not increase
/// the number of false conjuncts.
pub(super) fn has_solution(query: &Query) -> bool {
    let conjuncts = conjuncts_of(query);
    let constant = |node: &Node| if let Shape::Constant(pattern) = node.shape { Some(pattern) } else { None };
    let constants: Vec<_> = query.iter().filter_map(constant).chain([0, u128::MAX]).collect();
    let (mut random, mut values) = (Random(1), vec![0; query.len()]);
    evaluate(query, &mut values, 0);
    let mut candidate = values.clone();
    for _ in 0..TRIES {
        let is_false = |values: &[u128], conjunct: u32| values[conjunct as usize] == 0;
        let broken: Vec<_> = conjuncts.iter().copied().filter(|&conjunct| is_false(&values, conjunct)).collect();
        if broken.is_empty() {
            return true;
        }
        let mut id = broken[random.below(broken.len())] as usize;
        while let operands @ [_, ..] = &query[id].shape.operands().collect::<Vec<_>>()[..] {
            id = operands[random.below(operands.len())] as usize;
        }
        if matches!(query[id].shape, Shape::Variable(_)) {
            let near = match random.below(4) {
                0 => random.next() >> random.below(128),
                1 => values[random.below(values.len())],
                _ => constants[random.below(constants.len())],
            };
            let changed =
                if query[id].width <= 1 { !values[id] } else { near.wrapping_add(random.next() % 3).wrapping_sub(1) };
            candidate.copy_from_slice(&values);
            candidate[id] = changed & mask(query[id].width.max(1));
            evaluate(query, &mut candidate, id + 1);
            if conjuncts.iter().filter(|&&conjunct| is_false(&candidate, conjunct)).count() <= broken.len() {
                std::mem::swap(&mut values, &mut candidate);
            }
        }
    }
    false
}

/// Computes the nodes from `first` on, but for the variables.
pub(super) fn evaluate(query: &Query, values: &mut [u128], first: usize) {
    for (id, node) in query.iter().enumerate().skip(first) {
        let word = |operand: u32| MachineWord::new(query[operand as usize].width.max(1), values[operand as usize]);
        values[id] = match node.shape {
            Shape::Variable(_) => values[id],
            Shape::Constant(pattern) => pattern,
            Shape::Not(operand) => values[operand as usize] ^ 1,
            Shape::Select(condition, then, otherwise) => {
                values[if values[condition as usize] == 1 { then } else { otherwise } as usize]
            }
            Shape::Resize(operand) => values[operand as usize] & mask(node.width),
            Shape::SignExtend(operand) => word(operand).sign_extend(node.width).pattern(),
            Shape::Binary(Binary::And, left, right) => values[left as usize] & values[right as usize],
            Shape::Binary(binary, left, right) => apply(binary, &word(left), &word(right)),
        };
    }
}

fn apply(binary: Binary, left: &MachineWord, right: &MachineWord) -> u128 {
    match binary {
        Binary::Equal => left.equals(right).into(),
        Binary::UnsignedLess => left.unsigned_less(right).into(),
        Binary::SignedLess => left.signed_less(right).into(),
        Binary::Add => left.add(right).pattern(),
        Binary::Sub => left.sub(right).pattern(),
        Binary::Mul => left.mul(right).pattern(),
        Binary::UDiv => left.udiv(right).pattern(),
        Binary::URem => left.urem(right).pattern(),
        Binary::Shl => left.shl(right).pattern(),
        Binary::LShr => left.lshr(right).pattern(),
        Binary::AShr => left.ashr(right).pattern(),
        Binary::And => left.and(right).pattern(),
        Binary::Or => left.or(right).pattern(),
        Binary::Xor => left.xor(right).pattern(),
    }
}

/// A fixed sequence, so that an answer depends on the formula alone.
struct Random(u128);

impl Random {
    fn next(&mut self) -> u128 {
        self.0 = self.0.wrapping_mul(0x2360_ED05_1FC6_5DA4_4385_DF64_9FCC_F645).wrapping_add(1);
        self.0 ^ self.0 >> 64
    }

    fn below(&mut self, bound: usize) -> usize {
        (self.next() >> 64) as usize % bound
    }
}
