//! Small mutations that keep a function valid. Most of them target its conditions, so that branches become correlated.

use thimble_ir::{Dominators, Function, Op, Positions, Profile, Type, Value};
use thimble_validate::dice::Dice;
use thimble_word::{Flags, Opcode, Operator, Predicate, mask};

use crate::Features;
use crate::shrink::edit::Edit;

/// Operators whose operands and result have one type.
const BINARY: &[Opcode] = {
    use Opcode::*;
    &[Add, Sub, Mul, And, Or, Xor, Shl, LShr, AShr, UDiv, SDiv, URem, SRem]
};

/// Gives `None` if the function has nothing that it applies to.
type Mutation = fn(&mut Function, &mut Dice) -> Option<()>;

/// Makes one to four changes, as far as the function allows.
pub(super) fn mutate(function: &mut Function, dice: &mut Dice, features: Features) {
    let mutations: [(usize, Mutation); 8] = [
        (4, change_constant),
        (3, change_predicate),
        (2, change_operator),
        (if features.contains(Features::FLAGS) { 2 } else { 0 }, change_flags),
        (4, change_operand),
        (4, repeat_condition),
        (2, swap_targets),
        (1, drop_branch),
    ];
    let mut wanted = 1 + dice.below(4);
    for _ in 0..16 {
        if wanted > 0 && dice.weighted(&mutations)(function, dice).is_some() {
            wanted -= 1;
        }
    }
}

fn any_of<T: Clone>(items: impl Iterator<Item = T>, dice: &mut Dice) -> Option<T> {
    let items: Vec<_> = items.collect();
    (!items.is_empty()).then(|| dice.pick(&items))
}

fn any_operator(function: &Function, dice: &mut Dice, fits: fn(Opcode) -> bool) -> Option<(Value, Operator)> {
    let with_operator = |value: Value| match function[value].op {
        Op::Integer(operator) if fits(operator.opcode) => Some((value, operator)),
        _ => None,
    };
    any_of(function.all_instructions().filter_map(with_operator), dice)
}

/// A random integer operand, as its user and operand index. Operands of opaque instructions are never chosen, because
/// they may have to be literals.
fn any_operand(function: &Function, dice: &mut Dice, fits: impl Fn(Value, Value) -> bool) -> Option<(Value, usize)> {
    let users = function.all_instructions().filter(|&user| function[user].opaque().is_none());
    let uses = users
        .flat_map(|user| function[user].operands.iter().enumerate().map(move |(number, &old)| (user, number, old)));
    let uses = uses.filter(|&(user, _, old)| matches!(function[old].ty, Type::Integer(_)) && fits(user, old));
    any_of(uses.map(|(user, number, _)| (user, number)), dice)
}

fn change_constant(function: &mut Function, dice: &mut Dice) -> Option<()> {
    let (user, number) =
        any_operand(function, dice, |user, old| function[user].is_phi() || function.as_integer(old).is_some())?;
    let ty = function[function[user].operands[number]].ty;
    let operands = function.all_instructions().flat_map(|value| &function[value].operands);
    let known = any_of(operands.filter_map(|&operand| function.as_integer(operand)), dice);
    let pattern = match known.filter(|_| dice.chance(70)) {
        Some(known) => dice.near(known) & mask(ty.width()?),
        None => dice.boundary(ty.width()?),
    };
    function.node_mut(user).operands[number] = function.integer(ty, pattern);
    Some(())
}

fn change_predicate(function: &mut Function, dice: &mut Dice) -> Option<()> {
    let (value, _) = any_operator(function, dice, |opcode| matches!(opcode, Opcode::ICmp(_)))?;
    function.node_mut(value).op = Op::Integer(Opcode::ICmp(dice.pick(&Predicate::ALL)).into());
    Some(())
}

fn change_operator(function: &mut Function, dice: &mut Dice) -> Option<()> {
    let (value, _) = any_operator(function, dice, |opcode| BINARY.contains(&opcode))?;
    function.node_mut(value).op = Op::Integer(dice.pick(BINARY).into());
    Some(())
}

fn change_flags(function: &mut Function, dice: &mut Dice) -> Option<()> {
    let (value, Operator { opcode, .. }) = any_operator(function, dice, |opcode| !opcode.allowed_flags().is_empty())?;
    let flags = Flags::from_bits_truncate(dice.bits(8) as u8) & opcode.allowed_flags();
    function.node_mut(value).op = Op::Integer(Operator { opcode, flags });
    Some(())
}

fn change_operand(function: &mut Function, dice: &mut Dice) -> Option<()> {
    let (user, number) = any_operand(function, dice, |user, _| !function[user].is_phi())?;
    read_another(function, dice, user, number)
}

fn repeat_condition(function: &mut Function, dice: &mut Dice) -> Option<()> {
    let (branch, number) = any_operand(function, dice, |user, _| function[user].op == Op::Branch)?;
    read_another(function, dice, branch, number)
}

/// Replaces an operand with another value that dominates the use.
fn read_another(function: &mut Function, dice: &mut Dice, user: Value, number: usize) -> Option<()> {
    let (dominators, positions, old) =
        (Dominators::new(function), Positions::new(function), function[user].operands[number]);
    let fits = |&value: &Value| {
        function[value].ty == function[old].ty
            && value != old
            && dominators.point_dominates(positions.after(value), positions.before(user))
    };
    let new = any_of(function.parameters().iter().copied().chain(function.all_instructions()).filter(fits), dice)?;
    function.node_mut(user).operands[number] = new;
    Some(())
}

fn swap_targets(function: &mut Function, dice: &mut Dice) -> Option<()> {
    let block = any_of(function.blocks().iter().copied().filter(|&block| function.condition(block).is_some()), dice)?;
    let mut targets = function.targets(block);
    let (first, second) = (dice.below(targets.len()), dice.below(targets.len()));
    (targets[first].block, targets[second].block) = (targets[second].block, targets[first].block);
    function.set_targets(block, &targets, Profile::None);
    (first != second).then_some(())
}

/// Makes a branch unconditional, so that runs reach code behind a condition that inputs seldom satisfy.
fn drop_branch(function: &mut Function, dice: &mut Dice) -> Option<()> {
    let block = any_of(function.blocks().iter().copied().filter(|&block| function.condition(block).is_some()), dice)?;
    Edit::Jump(block, any_of(function.successor_blocks(block), dice)?).apply(function).then_some(())
}
