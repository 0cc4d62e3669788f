//! Checks the SSA updater against naive SSA repair, with random variables on a function's CFG.

use std::collections::BTreeMap;

use thimble_ir::{Block, Constant, Dominators, Function, Node, Op, Type, Value, verify};
use thimble_passes::ssa::Updater;
use thimble_reference::ssa::{Variable, prune, repair};
use thimble_validate::dice::Dice;
use thimble_word::Opcode;

use super::{Compared, require};

const TYPE: Type = Type::Integer(32);

/// A value, named in a way that is comparable between the two repairs.
#[derive(Debug, PartialEq)]
enum Source {
    Definition(Value),
    PhiOf(Block),
}

/// What a repair made of one variable.
#[derive(Debug, PartialEq)]
struct Repaired {
    uses: Vec<Source>,
    /// What each new phi reads on the edges that can be reached.
    phis: BTreeMap<Block, Vec<Source>>,
}

pub(super) fn check(function: &Function, dice: &mut Dice) -> Compared {
    let (mut fast, dominators) = (function.clone(), Dominators::new(function));
    let variables = variables(&mut fast, &dominators, dice);
    let (mut slow, mut updater) = (fast.clone(), Updater::default());
    let handles: Vec<_> = variables.iter().map(|variable| declare(&mut updater, variable)).collect();
    let phis = updater.finish(&mut fast, &dominators);
    let validity = verify(&fast);
    require(validity.is_ok(), "the updater makes invalid IR", || format!("{validity:?}"))?;
    let compare = |(variable, handle): (&Variable, _)| {
        let own = phis.iter().filter(|(_, owner)| *owner == handle).map(|&(phi, _)| phi).collect();
        let (own, plain) = (prune(&mut fast, &dominators, own), repair(&mut slow, &dominators, variable));
        let agree =
            Repaired::new(&fast, &dominators, variable, &own) == Repaired::new(&slow, &dominators, variable, &plain);
        require(agree, "the updater and naive repair differ", || format!("the updater makes\n{fast}\nand not\n{slow}"))
    };
    variables.iter().zip(handles).map(compare).sum()
}

fn declare(updater: &mut Updater, variable: &Variable) -> thimble_passes::ssa::Variable {
    let handle = updater.declare(variable.ty, None);
    variable.definitions.iter().for_each(|&(block, value)| updater.define(handle, block, value));
    variable.uses.iter().for_each(|&(user, operand)| updater.read(handle, user, operand));
    handle
}

/// Adds the definitions and uses of a few variables. Some are defined in the same blocks, as copied values are.
fn variables(function: &mut Function, dominators: &Dominators, dice: &mut Dice) -> Vec<Variable> {
    let (reachable, mut homes) = (dominators.reverse_postorder(), Vec::new());
    let variable = |_| {
        if homes.is_empty() || dice.chance(50) {
            homes = (0..1 + dice.below(4)).map(|_| dice.pick(reachable)).collect();
            homes.sort_unstable();
            homes.dedup();
            homes.retain(|&block| block != function.entry());
        }
        let first = (function.entry(), insert(function, function.entry(), 0));
        let others = homes.iter().map(|&block| match dice.chance(25) {
            true => (block, function.integer(TYPE, block.as_u32().into())),
            false => (block, add_instruction(function, block, dice)),
        });
        let definitions = others.chain([first]).collect();
        let mut uses = Vec::new();
        for _ in 0..1 + dice.below(5) {
            let block = dice.pick(reachable);
            let user = if block == function.entry() {
                insert(function, block, 1)
            } else {
                add_instruction(function, block, dice)
            };
            uses.extend((0..function[user].operands.len()).map(|operand| (user, operand)));
        }
        Variable { ty: TYPE, definitions, uses }
    };
    (0..3).map(variable).collect()
}

/// A new phi, or a new `freeze` at a random place, in a block other than the entry. It reads poison.
fn add_instruction(function: &mut Function, block: Block, dice: &mut Dice) -> Value {
    let phis = function.phis(block).len();
    if function.is_pad(block) || dice.chance(30) {
        let inputs = vec![function.constant(TYPE, Constant::Poison); function.incoming(block).len()];
        let phi = function.create(Node::new(Op::Phi, TYPE, &inputs));
        function.insert(block, phis, &[phi]);
        return phi;
    }
    insert(function, block, phis + dice.below(function.instructions(block).len() - phis))
}

fn insert(function: &mut Function, block: Block, position: usize) -> Value {
    let poison = function.constant(TYPE, Constant::Poison);
    let value = function.create(Node::new(Op::Integer(Opcode::Freeze.into()), TYPE, &[poison]));
    function.insert(block, position, &[value]);
    value
}

impl Repaired {
    fn new(function: &Function, dominators: &Dominators, variable: &Variable, phis: &[Value]) -> Self {
        let home = |value: Value| function.block_of(value).expect("phis and uses are in blocks");
        let source =
            |value: Value| if phis.contains(&value) { Source::PhiOf(home(value)) } else { Source::Definition(value) };
        let read = |user: Value, operand: usize| {
            let from = || function.source(function.incoming(home(user))[operand]);
            (!function[user].is_phi() || dominators.is_reachable(from()))
                .then(|| source(function[user].operands[operand]))
        };
        let inputs = |phi: Value| (0..function[phi].operands.len()).filter_map(|operand| read(phi, operand)).collect();
        Self {
            uses: variable.uses.iter().filter_map(|&(user, operand)| read(user, operand)).collect(),
            phis: phis.iter().map(|&phi| (home(phi), inputs(phi))).collect(),
        }
    }
}
