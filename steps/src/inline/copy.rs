//! Copies the blocks of a callee into its caller, and makes room for them.

use rustc_hash::FxHashMap;
use thimble_ir::{Block, Function, Node, Op, Profile, Target, Type, Value};
use thimble_semantics::Special;

/// The body of a callee in its caller.
pub struct Copied<'m> {
    pub callee: &'m Function,
    pub blocks: FxHashMap<Block, Block>,
    pub values: FxHashMap<Value, Value>,
}

impl<'m> Copied<'m> {
    /// Copies the blocks and the instructions, which have neither successors nor operands yet.
    pub fn new(function: &mut Function, callee: &'m Function) -> Self {
        let mut copy = Self { callee, blocks: FxHashMap::default(), values: FxHashMap::default() };
        for &block in callee.blocks() {
            let new = function.add_block(None);
            copy.blocks.insert(block, new);
            for value in callee.code(block) {
                let node = Node { operands: Default::default(), name: None, ..callee[value].clone() };
                copy.values.insert(value, function.append(new, node));
            }
        }
        copy
    }

    /// Each instruction of the callee with its copy.
    pub fn instructions(&self) -> impl Iterator<Item = (Value, Value)> {
        self.callee.blocks().iter().flat_map(|&block| self.callee.code(block)).map(|value| (value, self.values[&value]))
    }

    /// Moves the allocas to the caller's entry block, and returns those that have no `llvm.lifetime.start` of their
    /// own.
    pub fn hoist_allocas(&self, function: &mut Function) -> Vec<Value> {
        let callee = self.callee;
        let allocas: Vec<_> =
            self.instructions().filter(|&(original, _)| callee.allocation(original).is_some()).collect();
        let copies: Vec<_> = allocas.iter().map(|&(_, copy)| copy).collect();
        let entry = self.blocks[&callee.entry()];
        let others: Vec<_> = function.take_instructions(entry).into_iter().filter(|it| !copies.contains(it)).collect();
        function.insert(entry, 0, &others);
        function.insert(function.entry(), 0, &copies);
        let starts =
            || callee.all_instructions().filter(|&value| callee.special(value) == Some(Special::LifetimeStart));
        allocas
            .into_iter()
            .filter(|(it, _)| !starts().any(|start| callee[start].operands.contains(it)))
            .map(|it| it.1)
            .collect()
    }

    /// Gives the copies their successors and operands. The parameters must have values by now.
    pub fn connect(&self, function: &mut Function) {
        let callee = self.callee;
        let mapped = |function: &mut Function, value: Value| match callee.as_constant(value) {
            Some(constant) => function.constant(callee[value].ty, constant.clone()),
            None => self.values[&value],
        };
        for &block in callee.blocks() {
            let targets = callee.targets(block).into_iter().map(|it| Target { block: self.blocks[&it.block], ..it });
            function.set_targets(self.blocks[&block], &Vec::from_iter(targets), callee.profile(block));
        }
        for (original, copy) in self.instructions() {
            let operands: Vec<_> = callee[original].operands.iter().map(|&it| mapped(function, it)).collect();
            if !callee[original].is_phi() {
                function.node_mut(copy).operands = operands.into();
                continue;
            }
            let block = callee.block_of(original).expect("it was placed");
            for (source, input) in callee.predecessors(block).zip(operands) {
                let edge = function.edge_between(self.blocks[&source], self.blocks[&block]).expect("it was copied");
                function.set_phi_input(copy, edge, input);
            }
        }
    }
}

/// The unwind destination of an `invoke`, and the values that its phis received from that `invoke`.
pub struct Pad {
    block: Block,
    inputs: Vec<(Value, Value)>,
}

impl Pad {
    /// Records the unwind edge of `rest`, an empty block with the successors of an `invoke`, and ends `rest` with a
    /// jump to the normal destination.
    pub fn take(function: &mut Function, rest: Block) -> Self {
        let [normal, unwind] = [0, 1].map(|number| function.successors(rest)[number].edge);
        let block = function.target(unwind);
        let inputs = function.phis(block).iter().map(|&phi| (phi, function.phi_input(phi, unwind))).collect();
        jump(function, rest, function.target(normal));
        Self { block, inputs }
    }

    /// Splits the block after a call, and gives the call the successors of an `invoke` that unwinds to this pad.
    pub fn guard(&self, function: &mut Function, call: Value) -> Option<()> {
        let (block, rest) = (function.block_of(call)?, split(function, call)?);
        function.insert(block, function.instructions(block).len(), &[call]);
        function.set_targets(block, &[rest.into(), self.block.into()], Profile::None);
        let edge = function.edge_between(block, self.block)?;
        self.inputs.iter().for_each(|&(phi, input)| function.set_phi_input(phi, edge, input));
        Some(())
    }
}

/// Takes an instruction out of its block, and gives a new block with all that came after it.
pub fn split(function: &mut Function, value: Value) -> Option<Block> {
    let (block, rest) = (function.block_of(value)?, function.add_block(None));
    let all = function.take_instructions(block);
    let place = all.iter().position(|&other| other == value)?;
    function.insert(block, 0, &all[..place]);
    function.insert(rest, 0, &all[place + 1..]);
    function.move_outgoing(block, rest);
    Some(rest)
}

pub fn jump(function: &mut Function, block: Block, target: Block) {
    function.append(block, Node::new(Op::Jump, Type::Void, &[]));
    function.set_targets(block, &[target.into()], Profile::None);
}
