//! Lifts the integer operators of [`thimble_word`] to operands that have `undef` bits or are samples.
//!
//! Each use of `undef` chooses anew, so the result is the set of outcomes over all combinations. If one of them is
//! undefined or poison, so is the operation, as that allows everything that the others do.

use smallvec::SmallVec;
use thimble_word::{MachineWord, Opcode, Operand, Operator, evaluate, mask};

use super::choices::{ENUMERATED_BITS, subsets};
use super::machine::Machine;
use super::{Datum, Scalar, State, Step, undefined};

type Operands = SmallVec<[Scalar; 3]>;

impl Machine<'_> {
    /// Any operator on scalars.
    pub(super) fn operate(&mut self, operator: Operator, operands: &[Scalar], width: u32) -> Step<Scalar> {
        let is_plain = |operand: &Scalar| operand.state != State::Sampled && operand.undef == 0;
        match (operator.opcode, operands) {
            (Opcode::Freeze, &[operand]) => Ok(self.freeze(operand)),
            _ if operands.iter().all(|operand| is_plain(operand) && operand.object.is_none()) => {
                apply(operator, operands, width)
            }
            (Opcode::Select, &[condition, then, otherwise]) => {
                self.select(condition, &then.into(), &otherwise.into())?.scalar()
            }
            (Opcode::ICmp(predicate), &[left, right]) if self.memory.decides(predicate, left, right) => {
                apply(operator, operands, width)
            }
            _ => self.operate_on_sets(operator, operands.iter().map(|operand| operand.number()).collect(), width),
        }
    }

    fn operate_on_sets(&mut self, operator: Operator, operands: Operands, width: u32) -> Step<Scalar> {
        let is_enumerated = operands.iter().map(|operand| operand.undef.count_ones()).sum::<u32>() <= ENUMERATED_BITS;
        let mut outcomes = Vec::new();
        for combination in combinations(&operands, is_enumerated) {
            outcomes.push(apply(operator, &combination, width)?);
        }
        let picked: Operands = operands.iter().map(|&operand| self.pick(operand)).collect();
        let sample = apply(operator, &picked, width)?;
        let has_samples = operands.iter().any(|operand| operand.state == State::Sampled);
        self.doubtful |= (has_samples || !is_enumerated) && could_trap(operator.opcode, &operands);
        if outcomes.iter().any(Scalar::is_poison) {
            return Ok(Scalar::poison(width));
        }
        outcomes.sort_by_key(|outcome| outcome.pattern);
        outcomes.dedup();
        let varying = outcomes.iter().fold(0, |varying, outcome| varying | outcome.pattern ^ outcomes[0].pattern);
        let fills_its_bits = outcomes.len().checked_ilog2() == Some(varying.count_ones());
        let is_exact = match is_enumerated {
            true => fills_its_bits,
            false => {
                operator.flags.is_empty() && (is_bitwise(operator.opcode, &operands) || width == 1 && varying == 1)
            }
        };
        Ok(match is_exact && !has_samples {
            true => Scalar { undef: varying, ..Scalar::new(width, outcomes[0].pattern & !varying) },
            false => sample.sampled(),
        })
    }

    /// One of the values that a use can see.
    pub(super) fn pick(&mut self, scalar: Scalar) -> Scalar {
        match scalar.undef {
            0 => scalar,
            free => Scalar { pattern: scalar.pattern | self.choices.pick(free), ..scalar }.sampled(),
        }
    }

    /// `select` between values of any type.
    pub(super) fn select(&mut self, condition: Scalar, then: &Datum, otherwise: &Datum) -> Step<Datum> {
        let condition = self.pick(condition);
        let chosen = if condition.pattern == 1 { then } else { otherwise };
        match condition.state {
            State::Exact => Ok(chosen.clone()),
            State::Sampled => chosen.map(&mut |scalar| Ok(self.pick(scalar).sampled())),
            State::Poison => chosen.map(&mut |scalar| Ok(Scalar::poison(scalar.width))),
        }
    }

    pub(super) fn freeze(&mut self, scalar: Scalar) -> Scalar {
        let Scalar { pattern, undef, width, .. } =
            if scalar.is_poison() { Scalar::undef(scalar.width) } else { scalar };
        match undef.count_ones() {
            0 => scalar,
            1..=ENUMERATED_BITS => Scalar::new(width, pattern | self.choices.freeze(undef)),
            _ => Scalar::new(width, pattern | self.choices.pick(undef)).sampled(),
        }
    }
}

/// The operator on the operands' patterns.
fn apply(operator: Operator, operands: &[Scalar], width: u32) -> Step<Scalar> {
    let word =
        |scalar: &Scalar| Operand { value: MachineWord::new(scalar.width, scalar.pattern), poison: scalar.is_poison() };
    let words = [0, 1, 2].map(|number| word(&operands[number.min(operands.len() - 1)]));
    let outcome = evaluate(operator, &words[..operands.len()], width);
    match (outcome.undefined, outcome.poison) {
        (true, _) => undefined("a division by zero or poison, or one that overflows"),
        (_, true) => Ok(Scalar::poison(width)),
        _ => Ok(Scalar::new(width, outcome.value.pattern())),
    }
}

/// The operands with their `undef` bits set in every way, or else all set or all clear in each.
fn combinations(operands: &[Scalar], is_enumerated: bool) -> Vec<Operands> {
    let mut combinations = vec![Operands::from_slice(operands)];
    for (number, operand) in operands.iter().enumerate().filter(|(_, operand)| operand.undef != 0) {
        let settings = if is_enumerated { subsets(operand.undef).collect() } else { vec![0, operand.undef] };
        let set = |mut combination: Operands, bits: u128| {
            combination[number].pattern |= bits;
            combination
        };
        let vary = |combination: Operands| settings.iter().map(move |&bits| set(combination.clone(), bits));
        combinations = combinations.into_iter().flat_map(vary).collect();
    }
    combinations
}

/// Whether each bit of the result depends on its own one bit of each operand, so that the extremes show all outcomes.
fn is_bitwise(opcode: Opcode, operands: &[Scalar]) -> bool {
    match opcode {
        Opcode::And | Opcode::Or | Opcode::Xor | Opcode::Trunc | Opcode::ZExt => true,
        Opcode::Shl | Opcode::LShr => operands[1].is_certain(),
        _ => false,
    }
}

/// Whether other values for the uncertain operands could make it undefined.
fn could_trap(opcode: Opcode, operands: &[Scalar]) -> bool {
    opcode.is_division() && (!operands[1].is_certain() || operands[1].pattern == mask(operands[1].width))
}
