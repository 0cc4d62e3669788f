//! One of the two functions: what kind of instruction is next, and which values matter there.

use std::cell::OnceCell;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;
use thimble_certificate::simulation::is_pure_call;
use thimble_ir::{Block, Dominators, Function, MetadataKind, Model, Op, Positions, Traits, Value};
use thimble_word::Opcode;

/// How many definitions above a live value still matter: the other function may compute it later, or in another way.
const MAX_DEPTH: usize = 3;
/// How many live values are listed for one block and for all. Past that a proof is lost, and memory is not.
const MAX_LIVE: [usize; 2] = [2_000, 20_000_000];

/// How many pure calls are kept in mind after their last use.
const MAX_PURE_CALLS: usize = 64;

/// How an instruction takes part in a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// A jump, or a computation that can run anywhere.
    Free,
    /// One that an optimizer may drop, but not add or repeat: a load, a division, an assumption, a pure call.
    Optional,
    /// One that both functions must run.
    Effect,
    /// A branch or a switch.
    Decision,
    Unreachable,
}

pub(crate) struct Survey<'f> {
    pub function: &'f Function,
    pub dominators: Dominators,
    pub positions: Positions,
    /// For each block, the values that are needed after its end or by a phi beyond it.
    live_out: OnceCell<Vec<Vec<Value>>>,
    /// The other function may use the result of one of these in place of a later call's.
    pure_calls: Vec<Value>,
}

impl<'f> Survey<'f> {
    pub fn new(function: &'f Function) -> Self {
        Self {
            function,
            dominators: Dominators::new(function),
            positions: Positions::new(function),
            live_out: OnceCell::new(),
            pure_calls: function.all_instructions().filter(|&value| is_pure_call(function, value)).collect(),
        }
    }

    pub fn block_of(&self, instruction: Value) -> Block {
        self.positions.after(instruction).block
    }

    /// The first instruction that is neither a phi nor a debug record.
    pub fn start(&self) -> Value {
        let code = self.function.instructions(self.function.entry()).iter().copied();
        code.into_iter().find(|&value| !self.function[value].is_debug()).expect("a block has a terminator")
    }

    pub fn role(&self, instruction: Value) -> Role {
        let node = &self.function[instruction];
        match &node.op {
            Op::Jump => Role::Free,
            Op::Branch | Op::Switch => Role::Decision,
            Op::Unreachable => Role::Unreachable,
            Op::Integer(operator) if operator.opcode == Opcode::Freeze => Role::Optional,
            _ if *node.model() == Model::Assume => Role::Optional,
            _ if is_pure_call(self.function, instruction) => Role::Optional,
            _ if node.is_speculatable() && node.attachments.get(MetadataKind::FloatMath).is_none() => Role::Free,
            _ if node.is_removable() => Role::Optional,
            _ => Role::Effect,
        }
    }

    /// Whether a result follows from the operands alone.
    pub fn is_computed(&self, value: Value) -> bool {
        let node = &self.function[value];
        match node.op {
            Op::Integer(operator) => operator.opcode != Opcode::Freeze,
            _ if is_pure_call(self.function, value) => false,
            _ => node.traits().contains(Traits::REPEATABLE) && !node.traits().contains(Traits::READS),
        }
    }

    pub fn is_join(&self, block: Block) -> bool {
        self.function.predecessors(block).filter(|&from| self.dominators.is_reachable(from)).nth(1).is_some()
    }

    /// Whether a block is on a cycle that is entered there. Every cycle has one.
    pub fn is_header(&self, block: Block) -> bool {
        self.function.incoming(block).iter().any(|&edge| self.dominators.is_retreating(self.function, edge))
    }

    /// The values that an instruction or a later one may read, and those that they were computed from, sorted.
    pub fn relevant(&self, instruction: Value) -> Vec<Value> {
        let (function, block) = (self.function, self.block_of(instruction));
        let live_out = self.live_out.get_or_init(|| self.find_live_out());
        let mut live: FxHashSet<_> = live_out[block.index()].iter().copied().collect();
        for &value in function.instructions(block).iter().rev().filter(|&&value| !function[value].is_debug()) {
            live.remove(&value);
            live.extend(self.variables(value));
            if value == instruction {
                break;
            }
        }
        let point = self.positions.before(instruction);
        let has_run = |&&call: &&Value| self.dominators.point_dominates(self.positions.after(call), point);
        live.extend(self.pure_calls.iter().filter(has_run).take(MAX_PURE_CALLS));
        let mut layer: Vec<_> = live.iter().copied().collect();
        for _ in 0..MAX_DEPTH {
            let computed = layer.into_iter().filter(|&value| self.is_computed(value));
            layer = computed.flat_map(|value| self.variables(value)).filter(|&operand| live.insert(operand)).collect();
        }
        let mut relevant: Vec<_> = live.into_iter().collect();
        relevant.sort_unstable();
        relevant
    }

    fn variables(&self, user: Value) -> impl Iterator<Item = Value> {
        self.function[user].operands.iter().copied().filter(|&operand| self.function.as_constant(operand).is_none())
    }

    /// Walks back from the uses of each value to its definition.
    fn find_live_out(&self) -> Vec<Vec<Value>> {
        let function = self.function;
        let mut ends: Vec<(Value, Block)> = Vec::new();
        for &block in self.dominators.reverse_postorder() {
            let from_above = |&value: &Value| function.block_of(value) != Some(block);
            let code = function
                .instructions(block)
                .iter()
                .filter(|&&user| !function[user].is_phi() && !function[user].is_debug());
            let mut needed: Vec<_> = code.flat_map(|&user| self.variables(user)).filter(from_above).collect();
            needed.sort_unstable();
            needed.dedup();
            for &edge in
                function.incoming(block).iter().filter(|&&edge| self.dominators.is_reachable(function.source(edge)))
            {
                let inputs = function.phis(block).iter().map(|&phi| function.phi_input(phi, edge));
                let inputs = inputs.filter(|&input| function.as_constant(input).is_none());
                ends.extend(inputs.chain(needed.iter().copied()).map(|value| (value, function.source(edge))));
            }
        }
        ends.sort_unstable();
        let (mut live_out, mut total) = (vec![Vec::new(); function.block_bound()], 0);
        for (value, block) in ends {
            let mut pending = vec![block];
            while let Some(block) = pending.pop().filter(|_| total < MAX_LIVE[1]) {
                let list = &mut live_out[block.index()];
                if list.last() != Some(&value) && list.len() < MAX_LIVE[0] && self.dominators.is_reachable(block) {
                    list.push(value);
                    total += 1;
                    pending.extend(function.predecessors(block).filter(|_| function.block_of(value) != Some(block)));
                }
            }
        }
        live_out
    }
}
