//! Proves a formula unsatisfiable by reducing it to the false BDD.
//!
//! The bits of all variables are interleaved, with the most significant on top. Comparisons, sums and masks then have
//! BDDs of linear size, and nearly every obligation consists of those. The BDD is only used to prove: if it grows too
//! large or has a solution, Z3 is asked. A quotient, or a product of two variables, is replaced by a fresh variable,
//! which can only add solutions.

mod solutions;
mod table;
#[cfg(test)]
mod tests;

use super::memo::Memo;
use super::term::{Binary, Id, Query, Shape, TRUTH};
pub(super) use solutions::{solve, solve_for_all};
use table::{Bdd, FALSE, TRUE, Table};

/// A BDD for each bit of a term, lowest first. A truth value has one.
type Bits = Vec<Bdd>;

/// The step limit of a BDD. This many steps take about as long as starting Z3.
pub(super) const MAX_STEPS: usize = 200_000;

/// An attempt of fewer steps is not worth remembering.
const REMEMBERED_STEPS: usize = 1_000;

/// The most bits that a constant factor may have set for its product to be worked out.
const MAX_FACTOR_BITS: usize = 8;

/// The outcome of building a formula's BDD.
#[derive(Clone, Copy)]
pub(super) struct Attempt {
    pub is_impossible: bool,
    /// Whether nothing was cut short or taken to be arbitrary, so that Z3 could prove no more.
    pub is_exact: bool,
    pub steps: usize,
}

pub(super) fn attempt(query: &Query, most_steps: usize) -> Attempt {
    static ATTEMPTS: Memo<usize, Attempt> = Memo::new();
    if let Some(known) = ATTEMPTS.get(query, &most_steps) {
        return known;
    }
    let mut circuit = Circuit::new(query, most_steps);
    let is_impossible = is_impossible(query, &mut circuit);
    let (is_exact, steps) = (circuit.is_exact && !circuit.table.is_exhausted(), circuit.table.steps());
    let attempt = Attempt { is_impossible, is_exact, steps };
    if steps >= REMEMBERED_STEPS {
        ATTEMPTS.put(query, most_steps, attempt);
    }
    attempt
}

fn is_impossible(query: &Query, circuit: &mut Circuit<'_>) -> bool {
    let variables = variables_of(query);
    let mut conjuncts = conjuncts_of(query);
    for (variable, greatest) in conjuncts.iter().filter_map(|&conjunct| upper_bound(query, conjunct)) {
        circuit.bound(variable, greatest);
    }
    // Conjuncts that share no variable cannot contradict each other, and their BDDs would multiply.
    while let Some(first) = conjuncts.pop() {
        let (mut reached, mut product) = (variables[first as usize], circuit.truth(first));
        while product != FALSE {
            let newcomers = |id: Id| (variables[id as usize] & !reached).count_ones();
            let connected = (0..conjuncts.len()).filter(|&index| variables[conjuncts[index] as usize] & reached != 0);
            let Some(index) = connected.min_by_key(|&index| newcomers(conjuncts[index])) else { break };
            let next = conjuncts.remove(index);
            reached |= variables[next as usize];
            let conjunct = circuit.truth(next);
            product = circuit.table.and(product, conjunct);
        }
        if product == FALSE {
            return !circuit.table.is_exhausted();
        }
    }
    false
}

/// A variable and a number that it does not exceed, if a truth value says so.
fn upper_bound(query: &Query, truth: Id) -> Option<(Id, u128)> {
    let shape = |id: Id| query[id as usize].shape;
    let (low, high) = match shape(truth) {
        Shape::Binary(Binary::UnsignedLess | Binary::Equal, low, high) => (low, high),
        Shape::Not(denied) => match shape(denied) {
            Shape::Binary(Binary::UnsignedLess, high, low) => (low, high),
            _ => return None,
        },
        _ => return None,
    };
    if let (Shape::Variable(_), Shape::Constant(greatest)) = (shape(low), shape(high)) {
        Some((low, greatest))
    } else {
        None
    }
}

/// For each node, a bit set of the variables that it depends on. Several variables may share a bit.
pub(super) fn variables_of(query: &Query) -> Vec<u128> {
    let (mut variables, mut count) = (Vec::<u128>::with_capacity(query.len()), 0);
    for node in query {
        let mut under = 0;
        if let Shape::Variable(_) = node.shape {
            under = 1 << (count % u128::BITS);
            count += 1;
        }
        node.shape.operands().for_each(|operand| under |= variables[operand as usize]);
        variables.push(under);
    }
    variables
}

/// The terms that the formula joins with `and`, the first one last.
pub(super) fn conjuncts_of(query: &Query) -> Vec<Id> {
    let (mut conjuncts, mut pending) = (Vec::new(), vec![query.len() as Id - 1]);
    let mut seen = vec![false; query.len()];
    while let Some(id) = pending.pop() {
        match query[id as usize].shape {
            _ if std::mem::replace(&mut seen[id as usize], true) => {}
            Shape::Binary(Binary::And, left, right) => pending.extend([left, right]),
            _ => conjuncts.push(id),
        }
    }
    conjuncts
}

struct Circuit<'a> {
    query: &'a Query,
    table: Table,
    bits: Vec<Option<Bits>>,
    is_exact: bool,
    /// Up to this width, every product and quotient is worked out.
    exact_width: usize,
}

impl<'a> Circuit<'a> {
    fn new(query: &'a Query, most_steps: usize) -> Self {
        Self { query, table: Table::new(most_steps), bits: vec![None; query.len()], is_exact: true, exact_width: 0 }
    }

    /// Clears the bits of a variable that no number up to `greatest` has. Nothing else may have been built yet.
    fn bound(&mut self, variable: Id, greatest: u128) {
        let mut bits = self.bits[variable as usize].take().unwrap_or_else(|| self.arbitrary(variable));
        bits.iter_mut().skip((u128::BITS - greatest.leading_zeros()) as usize).for_each(|bit| *bit = FALSE);
        self.bits[variable as usize] = Some(bits);
    }

    fn truth(&mut self, root: Id) -> Bdd {
        let mut pending = vec![root];
        while let Some(&id) = pending.last() {
            let missing = pending.len();
            if self.bits[id as usize].is_none() {
                pending.extend(
                    self.query[id as usize].shape.operands().filter(|&operand| self.bits[operand as usize].is_none()),
                );
                if pending.len() > missing {
                    continue;
                }
                self.bits[id as usize] = Some(self.build(id));
            }
            pending.pop();
        }
        self.of(root)[0]
    }

    fn of(&self, id: Id) -> Bits {
        self.bits[id as usize].clone().expect("operands are built first")
    }

    fn build(&mut self, id: Id) -> Bits {
        let width = self.query[id as usize].width.max(1) as usize;
        let padded =
            |bits: Bits, padding: Bdd| bits.into_iter().chain(std::iter::repeat(padding)).take(width).collect();
        match self.query[id as usize].shape {
            Shape::Variable(_) => self.arbitrary(id),
            Shape::Constant(pattern) => {
                (0..width).map(|bit| if pattern >> bit & 1 == 1 { TRUE } else { FALSE }).collect()
            }
            Shape::Not(operand) => vec![self.table.not(self.of(operand)[0])],
            Shape::Select(condition, then, otherwise) => {
                self.choose(self.of(condition)[0], &self.of(then), &self.of(otherwise))
            }
            Shape::Resize(operand) => padded(self.of(operand), FALSE),
            Shape::SignExtend(operand) => padded(self.of(operand), sign(&self.of(operand))),
            Shape::Binary(binary, left, right) => {
                let exact = self.binary(binary, self.of(left), self.of(right));
                self.is_exact &= exact.is_some();
                exact.unwrap_or_else(|| self.arbitrary(id))
            }
        }
    }

    fn arbitrary(&mut self, id: Id) -> Bits {
        let level = |rank: u32| (u64::from(rank) << 32) | u64::from(id);
        match self.query[id as usize].width {
            TRUTH | 1 => vec![self.table.variable(level(u32::MAX))],
            width => (0..width).map(|bit| self.table.variable(level(bit + 1))).collect(),
        }
    }

    fn binary(&mut self, binary: Binary, mut left: Bits, mut right: Bits) -> Option<Bits> {
        Some(match binary {
            Binary::And => self.bitwise(&left, &right, Table::and),
            Binary::Or => self.bitwise(&left, &right, Table::or),
            Binary::Xor => self.bitwise(&left, &right, Table::xor),
            Binary::Equal => {
                let differing = self.bitwise(&left, &right, Table::xor);
                vec![differing.into_iter().fold(TRUE, |equal, differs| self.table.choose(differs, FALSE, equal))]
            }
            Binary::UnsignedLess => vec![self.less(&left, &right)],
            Binary::SignedLess => {
                // A set sign bit makes a number smaller, so swap the two sign bits and compare as unsigned.
                std::mem::swap(left.last_mut()?, right.last_mut()?);
                vec![self.less(&left, &right)]
            }
            Binary::Add => self.sum(&left, &right, FALSE),
            Binary::Sub => {
                let complement: Bits = right.iter().map(|&bit| self.table.not(bit)).collect();
                self.sum(&left, &complement, TRUE)
            }
            Binary::Mul if left.len() <= self.exact_width => self.long_product(&left, &right),
            Binary::UDiv if self.can_divide_by(&right) => self.long_division(&left, &right).0,
            Binary::URem if self.can_divide_by(&right) => self.long_division(&left, &right).1,
            Binary::Mul => self.product(&left, &right).or_else(|| self.product(&right, &left))?,
            Binary::Shl => {
                left.reverse();
                self.shifted_down(left, &right, FALSE).into_iter().rev().collect()
            }
            Binary::LShr => self.shifted_down(left, &right, FALSE),
            Binary::AShr => self.shifted_down(left.clone(), &right, sign(&left)),
            Binary::UDiv => moved_down(&left, sole_bit(&right)?, FALSE),
            Binary::URem => (0..left.len())
                .map(|bit| Some(if bit < sole_bit(&right)? { left[bit] } else { FALSE }))
                .collect::<Option<_>>()?,
        })
    }

    fn bitwise(&mut self, left: &[Bdd], right: &[Bdd], gate: fn(&mut Table, Bdd, Bdd) -> Bdd) -> Bits {
        left.iter().zip(right).map(|(&left, &right)| gate(&mut self.table, left, right)).collect()
    }

    fn choose(&mut self, condition: Bdd, then: &[Bdd], otherwise: &[Bdd]) -> Bits {
        then.iter().zip(otherwise).map(|(&then, &otherwise)| self.table.choose(condition, then, otherwise)).collect()
    }

    /// The highest bit in which the two differ decides.
    fn less(&mut self, left: &[Bdd], right: &[Bdd]) -> Bdd {
        left.iter().zip(right).fold(FALSE, |less, (&left, &right)| {
            let differs = self.table.xor(left, right);
            self.table.choose(differs, right, less)
        })
    }

    fn sum(&mut self, left: &[Bdd], right: &[Bdd], mut carry: Bdd) -> Bits {
        let add = |(&left, &right): (&Bdd, &Bdd)| {
            let differs = self.table.xor(left, right);
            let bit = self.table.xor(differs, carry);
            carry = self.table.choose(differs, carry, left);
            bit
        };
        left.iter().zip(right).map(add).collect()
    }

    /// A product with a constant factor that has few bits set.
    fn product(&mut self, word: &[Bdd], factor: &[Bdd]) -> Option<Bits> {
        let places = set_bits(factor).filter(|places| places.len() <= MAX_FACTOR_BITS)?;
        Some(places.into_iter().fold(vec![FALSE; word.len()], |total, place| {
            let moved: Bits = std::iter::repeat_n(FALSE, place).chain(word.iter().copied()).take(word.len()).collect();
            self.sum(&total, &moved, FALSE)
        }))
    }

    fn shifted_down(&mut self, word: Bits, count: &[Bdd], fill: Bdd) -> Bits {
        count.iter().enumerate().fold(word, |word, (place, &is_set)| {
            // No word is wider than 128 bits, so any higher bit of the count moves all of it out.
            let moved = moved_down(&word, 1 << place.min(7), fill);
            self.choose(is_set, &moved, &word)
        })
    }
}

fn sign(word: &[Bdd]) -> Bdd {
    word[word.len() - 1]
}

fn moved_down(word: &[Bdd], distance: usize, fill: Bdd) -> Bits {
    (0..word.len()).map(|bit| word.get(bit + distance).copied().unwrap_or(fill)).collect()
}

/// The places of the set bits of a constant.
fn set_bits(word: &[Bdd]) -> Option<Vec<usize>> {
    word.iter()
        .all(|&bit| bit == TRUE || bit == FALSE)
        .then(|| (0..word.len()).filter(|&place| word[place] == TRUE).collect())
}

/// The exponent of a constant power of two.
fn sole_bit(word: &[Bdd]) -> Option<usize> {
    set_bits(word).filter(|places| places.len() == 1).map(|places| places[0])
}
