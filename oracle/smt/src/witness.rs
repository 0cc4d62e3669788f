//! Looks for a solution of a formula by local search. If there is one, this is far quicker than a BDD.
//!
//! This proves nothing: finding a solution only avoids a proof attempt that cannot succeed.

use thimble_word::{MachineWord, Word, mask};

use super::bdd::{conjuncts_of, variables_of};
use super::term::{Binary, Id, Node, Query, Shape};

/// How many moves are tried.
pub(super) const TRIES: usize = 160;

/// Whether a solution is found. A move picks a false conjunct, and passes the value that it needs down to a variable.
/// A move that makes more conjuncts false is mostly undone.
pub(super) fn has_solution(query: &Query) -> bool {
    let (conjuncts, variables) = (conjuncts_of(query), variables_of(query));
    let broken = |values: &[u128]| conjuncts.iter().copied().filter(|&id| values[id as usize] == 0).collect::<Vec<_>>();
    let mut search = Search { query, values: vec![0; query.len()], random: Random(1) };
    evaluate(query, &mut search.values);
    let (mut candidate, mut still_broken) = (search.values.clone(), broken(&search.values));
    for _ in 0..TRIES {
        if still_broken.is_empty() {
            break;
        }
        let conjunct = still_broken[search.random.below(still_broken.len())];
        let Some((variable, pattern)) = search.propagate(conjunct) else { continue };
        candidate.copy_from_slice(&search.values);
        candidate[variable] = pattern;
        for id in (variable + 1..query.len()).filter(|&id| variables[id] & variables[variable] != 0) {
            candidate[id] = value_of(query, &candidate, id);
        }
        let now_broken = broken(&candidate);
        if now_broken.len() <= still_broken.len() || search.random.below(4) == 0 {
            std::mem::swap(&mut search.values, &mut candidate);
            still_broken = now_broken;
        }
    }
    still_broken.is_empty()
}

struct Search<'a> {
    query: &'a Query,
    values: Vec<u128>,
    random: Random,
}

impl Search<'_> {
    /// A variable and a new value for it, which may make a conjunct true.
    fn propagate(&mut self, conjunct: Id) -> Option<(usize, u128)> {
        let (mut id, mut wanted) = (conjunct, 1);
        loop {
            let Node { shape, width } = self.query[id as usize];
            wanted &= mask(width.max(1));
            if wanted == self.value(id) {
                wanted = self.likely(width.max(1));
            }
            (id, wanted) = match shape {
                Shape::Variable(_) => return Some((id as usize, wanted)),
                Shape::Constant(_) => return None,
                Shape::Not(operand) => (operand, wanted ^ 1),
                Shape::Resize(operand) => (operand, self.value(operand) & !mask(width) | wanted),
                Shape::SignExtend(operand) => (operand, wanted),
                Shape::Select(condition, then, otherwise) => {
                    let taken = if self.value(condition) == 1 { then } else { otherwise };
                    let flips = self.is_constant(taken) || self.random.below(3) == 0;
                    if flips { (condition, self.value(condition) ^ 1) } else { (taken, wanted) }
                }
                Shape::Binary(binary, left, right) => {
                    let is_left = self.changes_left(binary, [left, right], wanted);
                    let (own, other) = if is_left { (left, right) } else { (right, left) };
                    (own, self.inverse(binary, own, self.value(other), is_left, wanted))
                }
            };
        }
    }

    fn changes_left(&mut self, binary: Binary, [left, right]: [Id; 2], wanted: u128) -> bool {
        let lacks = |operand: Id| binary == Binary::And && wanted & !self.value(operand) != 0;
        match [left, right].map(|operand| (!self.is_constant(operand), lacks(operand))) {
            [left, right] if left == right => self.random.below(2) == 0,
            [left, right] => left > right,
        }
    }

    /// A value for one operand that gives the wanted result, or at least may.
    fn inverse(&mut self, binary: Binary, own: Id, other: u128, is_left: bool, wanted: u128) -> u128 {
        let (width, present) = (self.query[own as usize].width.max(1), self.value(own));
        let (sign, count) = (1 << (width - 1), other.min(127) as u32);
        match (binary, is_left) {
            (Binary::Equal, _) if wanted == 1 => other,
            (Binary::UnsignedLess, _) => self.ordered(other, width, is_left, wanted == 1),
            (Binary::SignedLess, _) => self.ordered(other ^ sign, width, is_left, wanted == 1) ^ sign,
            (Binary::Add, _) => wanted.wrapping_sub(other),
            (Binary::Sub, true) => wanted.wrapping_add(other),
            (Binary::Sub, false) => other.wrapping_sub(wanted),
            (Binary::Xor, _) => wanted ^ other,
            (Binary::And, _) => wanted | present & !other,
            (Binary::Or, _) => wanted & (present | !other),
            (Binary::Mul, _) if other != 0 => wanted / other,
            (Binary::UDiv, true) => wanted.wrapping_mul(other),
            (Binary::URem, true) => wanted,
            (Binary::Shl, true) => wanted >> count,
            (Binary::LShr | Binary::AShr, true) => wanted << count,
            (Binary::Shl | Binary::LShr | Binary::AShr, false) => self.random.below(width as usize) as u128,
            (Binary::Equal | Binary::Mul | Binary::UDiv | Binary::URem, _) => self.likely(width),
        }
    }

    /// An unsigned operand that makes `left < right` hold or not.
    fn ordered(&mut self, other: u128, width: u32, is_left: bool, holds: bool) -> u128 {
        let is_above = is_left != holds;
        let room = if is_above { mask(width) - other } else { other };
        let distance = (self.likely(width).max(holds.into())).min(room);
        if is_above { other + distance } else { other - distance }
    }

    /// A small number, a value of the formula, or any other.
    fn likely(&mut self, width: u32) -> u128 {
        mask(width)
            & match self.random.below(4) {
                0 => self.random.next() >> (127 - self.random.below(width as usize)),
                1 => self.values[self.random.below(self.values.len())],
                2 => 0,
                _ => (self.random.next() % 4).wrapping_sub(1),
            }
    }

    fn value(&self, id: Id) -> u128 {
        self.values[id as usize]
    }

    fn is_constant(&self, id: Id) -> bool {
        matches!(self.query[id as usize].shape, Shape::Constant(_))
    }
}

/// Computes all nodes but the variables.
pub(super) fn evaluate(query: &Query, values: &mut [u128]) {
    (0..query.len()).for_each(|id| values[id] = value_of(query, values, id));
}

/// The value of a node, from those of its operands.
#[inline]
fn value_of(query: &Query, values: &[u128], id: usize) -> u128 {
    let node = &query[id];
    let word = |operand: u32| MachineWord::new(query[operand as usize].width.max(1), values[operand as usize]);
    match node.shape {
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
