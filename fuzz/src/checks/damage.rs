//! Fuzzes the oracle: mutates ("damages") a correct round, and requires that the oracle does not prove it if a run
//! shows a difference.
//!
//! Mutating only the result tests the oracle's structural checks. Applying the same mutation to both functions, or to
//! the result and to what the certificate declares, keeps the structure valid, so only the logical checks can reject
//! it.

use thimble_certificate::{Checker, Rewrite, Verdict};
use thimble_ir::{Block, Constant, Dominators, Function, Op, Target, Value, verify};
use thimble_passes::optimize;
use thimble_validate::dice::Dice;
use thimble_word::{Opcode, Operator, Predicate, mask};

use super::behaviour::options;
use super::claims::values_at_end;
use super::oracle::hasty_oracle;
use super::rounds::{Recorder, Round, schedule};
use super::{Compared, forgery};
use crate::{Case, Failure, Kind};

/// How many damaged rounds are made of one function.
const TRIES: usize = 12;

/// Counts the wrong rounds that the oracle was asked about.
pub(super) fn check(case: &Case, dice: &mut Dice) -> Compared {
    let (passes, loops) = schedule(case);
    super::each_function(case, |function| {
        let mut recorder = Recorder { checker: None, rounds: Vec::new() };
        optimize(&mut function.clone(), &passes, &options(loops), Some(&mut recorder)).expect("nothing is refuted");
        (0..TRIES)
            .map(|_| damaged(function, &recorder.rounds, dice).map_or(Ok(0), |round| judge(case, round, dice)))
            .sum()
    })
}

fn damaged(function: &Function, rounds: &[Round], dice: &mut Dice) -> Option<Round> {
    if rounds.is_empty() || dice.chance(25) {
        return forgery::invent(function, dice);
    }
    let mut round = dice.pick(rounds);
    match dice.below(8) {
        0..=3 => damage_both(&mut round, dice),
        4 => damage_instruction(&mut round.after, dice),
        5 => damage_edge(&mut round.after, dice),
        6 => reorder(&mut round.after, dice),
        _ => forgery::misstate(&mut round, dice),
    }?;
    verify(&round.before).is_ok().then_some(round)
}

/// If a round is wrong, requires that the oracle does not prove it, either as it is or with forged proofs.
fn judge(case: &Case, mut round: Round, dice: &mut Dice) -> Compared {
    let wrong = match verify(&round.after).map(|()| round.refutation(case)) {
        Ok(Some(failure)) => *failure,
        Ok(None) => return Ok(0),
        Err(error) => Failure::new(Kind::InvalidIr, "", error.to_string()),
    };
    let mut oracle = hasty_oracle();
    for _ in 0..3 {
        if oracle.check(&round.before, &round.after, &round.certificate) == Verdict::Proved {
            let cause = format!("the oracle proves a wrong {}", round.kind());
            let detail = format!("{}\n{}", wrong.detail, round.describe());
            return Err(Box::new(Failure::new(Kind::Disagreement, cause, detail)));
        }
        forgery::forge_proofs(&mut round, dice);
    }
    Ok(usize::from(wrong.kind != Kind::InvalidIr))
}

/// One of some items, if there is any.
pub(super) fn any<T: Clone>(dice: &mut Dice, items: impl IntoIterator<Item = T>) -> Option<T> {
    let items: Vec<T> = items.into_iter().collect();
    (!items.is_empty()).then(|| dice.pick(&items))
}

/// A change to one instruction that can also be applied to its copies.
#[derive(Clone)]
enum Change {
    Operator(Operator),
    Operand(usize, Constant),
    SwapOperands,
    SwapTargets,
}

impl Change {
    fn choose(function: &Function, value: Value, dice: &mut Dice) -> Option<Self> {
        let node = &function[value];
        match node.op {
            Op::Branch => Some(Self::SwapTargets),
            Op::Integer(operator) if dice.chance(55) => similar(operator, dice).map(Self::Operator),
            Op::Integer(_) if node.operands.len() > 1 && dice.chance(25) => Some(Self::SwapOperands),
            _ => {
                let number = dice.below(node.operands.len());
                let operand = *node.operands.get(number)?;
                Some(Self::Operand(number, constant_near(function, operand, dice)?))
            }
        }
    }

    fn apply(&self, function: &mut Function, value: Value) -> Option<()> {
        let (block, count) = (function.block_of(value)?, function[value].operands.len());
        match self {
            Self::Operator(operator) if matches!(function[value].op, Op::Integer(_)) => {
                function.node_mut(value).op = Op::Integer(*operator);
            }
            Self::Operand(number, constant) => {
                let ty = function[*function[value].operands.get(*number)?].ty;
                function.node_mut(value).operands[*number] = function.constant(ty, constant.clone());
            }
            Self::SwapOperands if count > 1 => function.node_mut(value).operands.swap(count - 2, count - 1),
            Self::SwapTargets if function[value].op == Op::Branch => {
                let targets: Vec<Target> = function.targets(block).into_iter().rev().collect();
                function.set_targets(block, &targets, function.profile(block));
            }
            _ => return None,
        }
        Some(())
    }
}

/// An operator with the same types: another predicate, other flags or other arithmetic.
fn similar(operator: Operator, dice: &mut Dice) -> Option<Operator> {
    use Opcode::*;
    let arithmetic = [Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor];
    let opcode = match operator.opcode {
        ICmp(_) => ICmp(dice.pick(&Predicate::ALL)),
        ZExt | SExt => dice.pick(&[ZExt, SExt]),
        opcode if arithmetic.contains(&opcode) && dice.chance(50) => dice.pick(&arithmetic),
        opcode => opcode,
    };
    any(dice, Operator::all().filter(|other| other.opcode == opcode && *other != operator))
}

/// A constant of the value's type. If the value is itself a constant, the result is usually adjacent to it.
pub(super) fn constant_near(function: &Function, value: Value, dice: &mut Dice) -> Option<Constant> {
    let width = function[value].ty.width()?;
    let pattern =
        function.as_integer(value).map_or(dice.bits(1), |pattern| pattern.wrapping_add_signed(dice.pick(&[-1, 1])));
    Some(match dice.below(12) {
        0 => Constant::Undef,
        1 => Constant::Poison,
        _ if function[value].ty == thimble_ir::Type::POINTER => Constant::Integer(0),
        _ => Constant::Integer(pattern & mask(width)),
    })
}

/// Changes an instruction of the function before, and likewise each instance of it in the function after.
fn damage_both(round: &mut Round, dice: &mut Dice) -> Option<()> {
    let Round { before, after, certificate } = round;
    let cited = forgery::cited_values(before, certificate);
    let value =
        if cited.is_empty() || dice.chance(30) { any(dice, before.all_instructions())? } else { dice.pick(&cited) };
    let (block, change) = (before.block_of(value)?, Change::choose(before, value, dice)?);
    let mut instances = vec![value];
    if let Rewrite::Copy(copying) = &certificate.rewrite {
        let is_own = |value: &&Value| copying.phis.iter().all(|(phi, _)| phi != *value);
        let position = before.instructions(block).iter().position(|&other| other == value)?;
        let copies = copying.blocks.iter().filter(|&&(copy, original)| original == block && after.has_block(copy));
        instances.extend(copies.filter_map(|&(copy, _)| after.instructions(copy).iter().filter(is_own).nth(position)));
    }
    for instance in instances {
        let same_change = match change {
            // A phi's operands follow its block's edges, which the rewrite may have changed.
            Change::Operand(number, ref constant) if before[value].is_phi() => {
                after.block_of(instance).and_then(|home| {
                    let position = after.incoming(home).iter().position(|&edge| edge == before.incoming(block)[number]);
                    Some(Change::Operand(position?, constant.clone()))
                })
            }
            _ => Some(change.clone()),
        };
        same_change.and_then(|change| change.apply(after, instance));
    }
    change.apply(before, value)
}

/// Changes an instruction, or replaces an operand with another value, which may be a stale copy.
pub(super) fn damage_instruction(function: &mut Function, dice: &mut Dice) -> Option<()> {
    let newest =
        function.all_instructions().max()?.as_u32().saturating_sub(if dice.chance(50) { 12 } else { u32::MAX });
    let user = any(dice, function.all_instructions().filter(|value| value.as_u32() >= newest))?;
    if dice.chance(40) {
        return Change::choose(function, user, dice)?.apply(function, user);
    }
    let (number, block) = (any(dice, 0..function[user].operands.len())?, function.block_of(user)?);
    let from = if function[user].is_phi() { function.source(function.incoming(block)[number]) } else { block };
    function.node_mut(user).operands[number] = other_value(function, function[user].operands[number], from, dice)?;
    Some(())
}

/// Another value of the same type that exists at the end of a block.
pub(super) fn other_value(function: &Function, value: Value, block: Block, dice: &mut Dice) -> Option<Value> {
    let values = values_at_end(function, &Dominators::new(function), block).into_iter();
    any(dice, values.filter(|&other| other != value && function[other].ty == function[value].ty).take(6))
}

/// Retargets a successor of a terminator, or changes the value of a switch case.
pub(super) fn damage_edge(function: &mut Function, dice: &mut Dice) -> Option<()> {
    let block = dice.pick(function.blocks());
    let mut targets = function.targets(block);
    let successor = any(dice, 0..targets.len())?;
    if successor > 0 && function[function.terminator(block)].op == Op::Switch && dice.chance(50) {
        targets[successor].case ^= 1;
    } else {
        targets[successor].block = any(dice, function.blocks()[1..].iter().copied())?;
    }
    function.set_targets(block, &targets, function.profile(block));
    Some(())
}

/// Deletes an instruction that has no result, or exchanges one with the next.
pub(super) fn reorder(function: &mut Function, dice: &mut Dice) -> Option<()> {
    let has_effect = |&value: &Value| !function[value].is_removable() && function[value].opaque().is_some();
    let value = any(dice, function.all_instructions().filter(has_effect))?;
    let block = function.block_of(value).filter(|&block| function.terminator(block) != value)?;
    let position = function.instructions(block).iter().position(|&other| other == value)?;
    let is_last = position + 2 == function.instructions(block).len();
    function.retain_instructions(block, |other| other != value);
    if !is_last && (function[value].ty != thimble_ir::Type::Void || dice.chance(50)) {
        function.insert(block, position + 1, &[value]);
    }
    Some(())
}
