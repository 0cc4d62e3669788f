//! Integer operators on operands that have `undef` bits, and `freeze`.
//!
//! Each use of `undef` chooses independently, so the result is the set of outcomes over all combinations. If one
//! outcome is undefined or poison, so is the operation, because every other outcome refines that one.

use smallvec::SmallVec;
use thimble_word::{Bit, MAX_WIDTH, MachineWord, Opcode, Operand, Operator, Outcome, Word, evaluate};

use super::choices::{ENUMERATED_BITS, subsets};
use super::{Choices, Sample, SampleBit, Scalar};

type Operands = SmallVec<[Operand<MachineWord>; 3]>;

/// Evaluates an operator on the values that one use of each operand saw, and accounts for all that other uses could
/// see.
pub(super) fn operate(operator: Operator, operands: &[Operand<Sample>], width: u32) -> Outcome<Sample> {
    let is_narrow = width <= MAX_WIDTH && operands[0].value.width() <= MAX_WIDTH;
    let is_exact = operands.iter().all(|it| it.value.open == it.value.undef && !it.poison.is_open());
    match operands.iter().map(|operand| operand.value.undef.count_ones()).sum::<u32>() {
        0 if is_narrow && is_exact => sampled(evaluate(operator, &narrowed(operands), width)),
        free @ 1.. if is_narrow => on_sets(operator, operands, width, free <= ENUMERATED_BITS, is_exact),
        _ => on_one_use(operator, operands, width),
    }
}

fn narrowed(operands: &[Operand<Sample>]) -> Operands {
    let narrow = |it: &Operand<Sample>| Operand {
        value: MachineWord::new(it.value.width(), it.value.bits),
        poison: it.poison.holds,
    };
    operands.iter().map(narrow).collect()
}

fn sampled(Outcome { value, poison, undefined }: Outcome<MachineWord>) -> Outcome<Sample> {
    let [poison, undefined] = [poison, undefined].map(SampleBit::certain);
    Outcome { value: Sample::new(value.width(), value.pattern()), poison, undefined }
}

fn on_one_use(operator: Operator, operands: &[Operand<Sample>], width: u32) -> Outcome<Sample> {
    let mut outcome = evaluate(operator, operands, width);
    outcome.value.undef = 0;
    outcome
}

fn on_sets(
    operator: Operator,
    operands: &[Operand<Sample>],
    width: u32,
    is_enumerated: bool,
    is_exact: bool,
) -> Outcome<Sample> {
    let outcomes: Vec<_> =
        combinations(operands, is_enumerated).iter().map(|it| evaluate(operator, it, width)).collect();
    let mut patterns: Vec<_> = outcomes.iter().map(|outcome| outcome.value.pattern()).collect();
    patterns.sort_unstable();
    patterns.dedup();
    let varying = patterns.iter().fold(0, |varying, pattern| varying | pattern ^ patterns[0]);
    let is_complete = is_exact
        && (is_enumerated
            || operator.flags.is_empty() && (is_bitwise(operator.opcode, operands) || width == 1 && varying == 1));
    let mut outcome = on_one_use(operator, operands, width);
    if is_complete {
        let value = Sample::new(width, outcome.value.bits).opened(varying, true);
        let fills_its_bits = !is_enumerated || patterns.len().checked_ilog2() == Some(varying.count_ones());
        outcome =
            Outcome { value: if fills_its_bits { value.with_undef(varying) } else { value }, ..sampled(outcomes[0]) };
    }
    let found = |is_so: fn(&Outcome<MachineWord>) -> bool| SampleBit::certain(outcomes.iter().any(is_so));
    outcome.poison = outcome.poison.or(&found(|it| it.poison).and(&SampleBit::new(true, !is_exact)));
    outcome.undefined = outcome.undefined.or(&found(|it| it.undefined));
    outcome
}

/// The operands with every assignment of their `undef` bits if `is_enumerated`. Otherwise each operand has those bits
/// all set or all clear.
fn combinations(operands: &[Operand<Sample>], is_enumerated: bool) -> Vec<Operands> {
    let mut combinations = vec![narrowed(operands)];
    for (number, operand) in operands.iter().map(|operand| &operand.value).enumerate().filter(|(_, it)| it.undef != 0) {
        let settings = if is_enumerated { subsets(operand.undef).collect() } else { vec![0, operand.undef] };
        let set = |mut combination: Operands, bits: u128| {
            combination[number].value = MachineWord::new(operand.width(), operand.bits & !operand.undef | bits);
            combination
        };
        let vary = |combination: Operands| settings.iter().map(move |&bits| set(combination.clone(), bits));
        combinations = combinations.into_iter().flat_map(vary).collect();
    }
    combinations
}

/// Whether each bit of the result depends on a separate single bit of each operand, so that all zeros and all ones
/// cover every outcome.
fn is_bitwise(opcode: Opcode, operands: &[Operand<Sample>]) -> bool {
    match opcode {
        Opcode::And | Opcode::Or | Opcode::Xor | Opcode::Trunc | Opcode::ZExt => true,
        Opcode::Shl | Opcode::LShr => operands[1].value.open == 0,
        _ => false,
    }
}

/// What one use of a word sees.
pub(super) fn pick(choices: &mut Choices, word: &Sample) -> Sample {
    let mut picked = word.clone();
    if word.undef != 0 && word.width() <= MAX_WIDTH {
        picked.bits = word.bits & !word.undef | choices.pick(word.undef);
    }
    picked
}

pub(super) fn freeze(choices: &mut Choices, scalar: &Scalar) -> Scalar {
    let (width, all) = (scalar.bits.width(), scalar.bits.all());
    let free = if scalar.poison.holds { all } else { scalar.bits.undef };
    let others = if scalar.poison.is_open() && !scalar.poison.holds { all } else { scalar.bits.open & !free };
    let bits = match free.count_ones() {
        0 => scalar.bits.clone().opened(others, false),
        1..=ENUMERATED_BITS => {
            Sample::new(width, scalar.bits.bits & !free | choices.freeze(free)).opened(others, false)
        }
        _ => Sample::new(width, scalar.bits.bits & !free | choices.pick(free)).opened(others | free, false),
    };
    let mut frozen =
        Scalar { provenance: if free == 0 { scalar.provenance } else { Default::default() }, ..Scalar::number(bits) };
    frozen.bits.is_loose = false;
    frozen
}
