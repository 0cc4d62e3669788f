//! Naive SSA repair: a phi at every join, and then pruning of those that nothing needs.

use std::collections::{BTreeMap, BTreeSet};

use thimble_ir::{Block, Constant, Dominators, Function, Node, Op, Type, Value};

/// Something that has several definitions.
#[derive(Clone, Debug)]
pub struct Variable {
    /// Its type.
    pub ty: Type,
    /// Each block that assigns it, with the value. The assignment is at the value's definition if that is in the block,
    /// and otherwise at the end.
    pub definitions: Vec<(Block, Value)>,
    /// Each instruction that reads it, with the number of the operand. A phi reads at the end of a predecessor.
    pub uses: Vec<(Value, usize)>,
}

/// Sets every use of a variable to the definition that reaches it, and returns the phis that this took.
pub fn repair(function: &mut Function, dominators: &Dominators, variable: &Variable) -> Vec<Value> {
    let joins = dominators.reverse_postorder().iter().filter(|&&block| function.incoming(block).len() > 1);
    let mut phis = BTreeMap::new();
    for block in joins.copied().collect::<Vec<_>>() {
        let phi = function.create(Node::new(Op::Phi, variable.ty, &[]));
        function.insert(block, 0, &[phi]);
        phis.insert(block, phi);
    }
    let unset = function.constant(variable.ty, Constant::Poison);
    let reaching = Reaching { dominators, variable, phis: &phis, unset };
    for (&block, &phi) in &phis {
        let inputs = function.predecessors(block).map(|source| reaching.at(function, source, None)).collect();
        function.node_mut(phi).operands = inputs;
    }
    for &(user, number) in &variable.uses {
        let block = function.block_of(user).expect("a use is in a block");
        function.node_mut(user).operands[number] = if function[user].is_phi() {
            reaching.at(function, function.source(function.incoming(block)[number]), None)
        } else {
            reaching.at(function, block, Some(user))
        };
    }
    prune(function, dominators, phis.into_values().collect())
}

/// Deletes those of some phis that are dead, or that only pass one value around. Returns the others.
pub fn prune(function: &mut Function, dominators: &Dominators, mut phis: Vec<Value>) -> Vec<Value> {
    phis.sort_by_key(|&phi| function.block_of(phi).map(|block| dominators.rank(block)));
    let candidates: BTreeSet<Value> = phis.iter().copied().collect();
    let mut replacements = BTreeMap::new();
    for &phi in &phis {
        if let Some(only) = only_source(function, dominators, phi, &candidates, &replacements) {
            replacements.insert(phi, only);
        }
    }
    function.map_operands(|operand| *replacements.get(&operand).unwrap_or(&operand));
    let live = live_among(function, &candidates);
    for &dead in candidates.difference(&live) {
        let block = function.block_of(dead).expect("a phi is in a block");
        function.retain_instructions(block, |value| value != dead);
    }
    forget_deleted_values(function);
    live.into_iter().collect()
}

/// Makes debug records read poison in place of values that are gone.
pub(crate) fn forget_deleted_values(function: &mut Function) {
    for record in function.all_instructions().filter(|&value| function[value].is_debug()).collect::<Vec<_>>() {
        for (number, operand) in function[record].operands.clone().into_iter().enumerate() {
            if !function.has_value(operand) {
                function.node_mut(record).operands[number] = function.constant(function[operand].ty, Constant::Poison);
            }
        }
    }
}

/// Finds a variable's value, once every join has a phi for it.
struct Reaching<'a> {
    dominators: &'a Dominators,
    variable: &'a Variable,
    phis: &'a BTreeMap<Block, Value>,
    unset: Value,
}

impl Reaching<'_> {
    /// The value just before an instruction of a block, or else at its end.
    fn at(&self, function: &Function, mut block: Block, mut user: Option<Value>) -> Value {
        while self.dominators.is_reachable(block) {
            let has_run = |value: Value| {
                user.is_none_or(|user| {
                    function
                        .instructions(block)
                        .iter()
                        .take_while(|&&earlier| earlier != user)
                        .any(|&earlier| earlier == value)
                })
            };
            let defined = self.variable.definitions.iter().find(|&&(home, value)| home == block && has_run(value));
            if let Some(&value) = defined.map(|(_, value)| value).or(self.phis.get(&block)) {
                return value;
            }
            let Some(only_predecessor) = function.predecessors(block).next() else { break };
            (block, user) = (only_predecessor, None);
        }
        self.unset
    }
}

/// The single value that a phi resolves to when other candidate phis are looked through, if there is one. Earlier phis
/// are already resolved in `replacements`.
fn only_source(
    function: &Function,
    dominators: &Dominators,
    phi: Value,
    candidates: &BTreeSet<Value>,
    replacements: &BTreeMap<Value, Value>,
) -> Option<Value> {
    let inputs = |phi: Value| {
        let edges = function.incoming(function.block_of(phi).expect("a phi is in a block")).iter();
        edges.filter(|&&edge| dominators.is_reachable(function.source(edge))).map(move |&edge| {
            let input = function.phi_input(phi, edge);
            (edge, *replacements.get(&input).unwrap_or(&input))
        })
    };
    let (_, only) = inputs(phi).find(|&(edge, _)| !dominators.is_retreating(function, edge))?;
    let (mut seen, mut pending) = (BTreeSet::from([phi, only]), vec![phi]);
    while let Some(next) = pending.pop() {
        if !candidates.contains(&next) {
            return None;
        }
        pending.extend(inputs(next).map(|(_, input)| input).filter(|&input| seen.insert(input)));
    }
    Some(only)
}

/// The candidates that another instruction reads, directly or through more of them. Debug records do not count.
fn live_among(function: &Function, candidates: &BTreeSet<Value>) -> BTreeSet<Value> {
    let is_root = |value: &Value| !candidates.contains(value) && !function[*value].is_debug();
    let (mut live, mut pending) = (BTreeSet::new(), function.all_instructions().filter(is_root).collect::<Vec<_>>());
    while let Some(user) = pending.pop() {
        pending.extend(function[user].operands.iter().filter(|&read| candidates.contains(read) && live.insert(*read)));
    }
    live
}
