//! The analysis of one of the two functions: the role of each instruction, and the values that are relevant there.

use std::cell::OnceCell;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;
use thimble_certificate::simulation::{is_assumption, is_computation, is_plain_access, is_pure_call, sole_input};
use thimble_ir::{Block, Dominators, Edge, Function, Inst, LoopNest, MetadataKind, Op, Positions, Traits, Type, Value};
use thimble_semantics::Cast;
use thimble_word::Opcode;

/// How many levels of operands of a live value are still relevant. The other function may compute the value later, or
/// in another way.
const MAX_DEPTH: usize = 3;
/// How many of the values that one is computed from are searched for a phi of its loop.
const MAX_SOURCES: usize = 16;
/// How many live values are recorded for one block, and for all blocks. Beyond that the proof may fail, but memory use
/// stays bounded.
const MAX_LIVE: [usize; 2] = [2_000, 20_000_000];

/// How many pure calls stay relevant after their last use.
const MAX_PURE_CALLS: usize = 64;
/// How many of the function's pure calls are searched for those.
const MAX_SEARCHED_CALLS: usize = 1024;
/// How many instructions `ahead` looks at.
const MAX_AHEAD: usize = 48;
/// How many instructions `above` looks at.
const MAX_ABOVE: usize = 256;

/// How an instruction takes part in a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// An unconditional branch, or a computation that can be speculated.
    Free,
    /// A load that either function may run alone.
    Load,
    /// A store that either function may run alone.
    Store,
    /// An instruction that an optimizer may remove, but not add or duplicate: a division, an assumption, a call without
    /// effects.
    Optional,
    /// An instruction that both functions must run.
    Effect,
    /// A branch or a switch.
    Decision,
    Unreachable,
}

pub(crate) struct Survey<'f> {
    pub function: &'f Function,
    pub dominators: Dominators,
    pub positions: Positions,
    pub loops: LoopNest,
    /// The edges that a run may take, as far as the constant conditions of branches tell.
    live_edges: FxHashSet<Edge>,
    /// The headers of the loops that have a store or an effect.
    busy_loops: FxHashSet<Block>,
    /// For each block, the values that are live at its end, including the inputs of its successors' phis.
    live_out: OnceCell<Vec<Vec<Value>>>,
    /// The pure calls. The other function may reuse the result of one of these in place of a later call.
    pure_calls: Vec<Value>,
}

impl<'f> Survey<'f> {
    pub fn new(function: &'f Function) -> Self {
        let dominators = Dominators::new(function);
        let mut survey = Self {
            function,
            positions: Positions::new(function),
            loops: LoopNest::new(function, &dominators),
            dominators,
            live_edges: live_edges(function),
            busy_loops: FxHashSet::default(),
            live_out: OnceCell::new(),
            pure_calls: function
                .all_instructions()
                .filter(|&value| is_pure_call(function, value))
                .take(MAX_SEARCHED_CALLS)
                .collect(),
        };
        for &block in survey.dominators.reverse_postorder() {
            let is_busy =
                |value: Value| !function[value].is_phi() && matches!(survey.role(value), Role::Store | Role::Effect);
            let mut header = survey.loops.innermost(block).filter(|_| function.code(block).any(is_busy));
            while let Some(inner) = header.filter(|&it| survey.busy_loops.insert(it)) {
                header = survey.loops.outer(inner);
            }
        }
        survey
    }

    /// The headers of the loops around an instruction, from the inside out.
    pub fn loops_around(&self, instruction: Value) -> impl Iterator<Item = Block> {
        std::iter::successors(self.loops.innermost(self.block_of(instruction)), |&header| self.loops.outer(header))
    }

    /// Whether a value is a phi of a loop's header, or is computed from one in a few steps.
    pub fn moves_with(&self, header: Block, value: Value) -> bool {
        let is_inside =
            |&&it: &&Value| self.function.block_of(it).is_some_and(|block| self.loops.contains(header, block));
        let mut values = vec![value];
        for next in 0..MAX_SOURCES {
            match values.get(next) {
                Some(&it) if self.is_computed(it) => {
                    values.extend(self.function[it].operands.iter().filter(is_inside).copied())
                }
                Some(it) if self.function.phis(header).contains(it) => return true,
                _ => {}
            }
        }
        false
    }

    /// The header of the loop around an instruction, if that has neither a store nor an effect, and so may be deleted.
    pub fn idle_loop(&self, instruction: Value) -> Option<Block> {
        self.loops_around(instruction).next().filter(|header| !self.busy_loops.contains(header))
    }

    /// Whether the loop around an instruction is idle and contains another instruction.
    pub fn idle_loop_contains(&self, instruction: Value, other: Value) -> bool {
        self.idle_loop(instruction).is_some_and(|header| self.loops.contains(header, self.block_of(other)))
    }

    /// Whether an edge out of an instruction's block leaves the loop around it.
    pub fn is_exiting(&self, instruction: Value) -> bool {
        self.loops.is_exiting(self.function, self.block_of(instruction))
    }

    /// An instruction and those that certainly follow it, without phis.
    pub fn ahead(&self, instruction: Value) -> impl Iterator<Item = Value> {
        let (function, first) = (self.function, self.block_of(instruction));
        let next = |&block: &Block| {
            matches!(function.outgoing(block), [_]).then(|| function.target(function.outgoing(block)[0]))
        };
        let code = std::iter::successors(Some(first), next).flat_map(|block| function.code(block));
        code.skip_while(move |&value| value != instruction).filter(|&value| !function[value].is_phi()).take(MAX_AHEAD)
    }

    /// The instructions that dominate an instruction, nearest first.
    pub fn above(&self, instruction: Value) -> impl Iterator<Item = Value> {
        let blocks = std::iter::successors(Some(self.block_of(instruction)), |&block| self.dominators.parent(block));
        let code = blocks.flat_map(|block| self.function.code(block).rev()).skip_while(move |&it| it != instruction);
        code.take(MAX_ABOVE).filter(move |&value| self.exists(value, instruction))
    }

    pub fn exists(&self, value: Value, instruction: Value) -> bool {
        self.dominators.point_dominates(self.positions.after(value), self.positions.before(instruction))
    }

    /// The address of a load or a store, and the type that it loads or stores.
    pub fn access(&self, access: Value) -> (Value, Type) {
        let node = &self.function[access];
        let moved = if self.function.is_load(access) { access } else { node.operands[0] };
        (node.operands[node.operands.len() - 1], self.function[moved].ty)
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
            _ if is_plain_access(self.function, instruction) => {
                if self.function.is_load(instruction) {
                    Role::Load
                } else {
                    Role::Store
                }
            }
            _ if is_assumption(self.function, instruction) => Role::Optional,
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
            Op::Phi => sole_input(self.function, value).is_some(),
            _ => is_computation(self.function, value),
        }
    }

    /// Whether an instruction may give different results on the same operands, as by the bits of a NaN.
    pub fn chooses(&self, value: Value) -> bool {
        self.function[value].traits().contains(Traits::CHOOSES)
    }

    /// Whether an instruction takes some of the bits of its operand, as one that replaces a narrower load does.
    pub fn is_coercion(&self, value: Value) -> bool {
        let node = &self.function[value];
        matches!(node.op, Op::Integer(operator) if operator.opcode == Opcode::Trunc)
            || node.inst() == Some(&Inst::Cast(Cast::Bit))
    }

    pub fn is_freeze(&self, value: Value) -> bool {
        self.function[value].op == Op::Integer(Opcode::Freeze.into())
    }

    /// The zero of an integer type, if a phi has it as an input.
    pub fn zero(&self, ty: Type) -> Option<Value> {
        let function = self.function;
        let phis = function.blocks().iter().flat_map(|&block| function.phis(block)).take(MAX_ABOVE);
        let mut inputs = phis.filter(|&&phi| function[phi].ty == ty).flat_map(|&phi| &function[phi].operands);
        inputs.find(|&&input| function.as_integer(input) == Some(0)).copied()
    }

    pub fn is_join(&self, block: Block) -> bool {
        self.live_predecessors(block).nth(1).is_some()
    }

    /// Whether a block is the target of a retreating edge that may be taken. Every cycle that can run has such a block.
    pub fn has_live_back_edge(&self, block: Block) -> bool {
        self.live_predecessors(block).any(|from| self.dominators.rank(from) >= self.dominators.rank(block))
    }

    fn live_predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        let edges = self.function.incoming(block).iter().filter(|edge| self.live_edges.contains(edge));
        edges.map(|&edge| self.function.source(edge))
    }

    /// The values that are live just before an instruction, and those that they were computed from, sorted.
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
        let has_run = |&&call: &&Value| self.exists(call, instruction);
        live.extend(self.pure_calls.iter().filter(has_run).take(MAX_PURE_CALLS));
        let mut layer: Vec<_> = live.iter().copied().collect();
        for _ in 0..MAX_DEPTH {
            let computed = layer.into_iter().filter(|&value| self.is_computed(value) || self.is_freeze(value));
            let operands = computed.flat_map(|value| self.variables(value)).flat_map(|it| self.with_sole_inputs(it));
            layer = operands.filter(|&operand| live.insert(operand)).collect();
        }
        let mut relevant: Vec<_> = live.into_iter().collect();
        relevant.sort_unstable();
        relevant
    }

    /// A value and, if it is a phi with one input, the values that it passes on.
    fn with_sole_inputs(&self, value: Value) -> impl Iterator<Item = Value> {
        let input = |&phi: &Value| sole_input(self.function, phi).filter(|&it| self.function.as_constant(it).is_none());
        std::iter::successors(Some(value), input).take(MAX_AHEAD)
    }

    /// Some values and all that they are computed from, sorted.
    pub fn sources(&self, mut pending: Vec<Value>) -> Vec<Value> {
        let mut found: FxHashSet<_> = pending.iter().copied().collect();
        while let Some(value) = pending.pop().filter(|_| found.len() < MAX_ABOVE) {
            let operands = self.variables(value).filter(|_| self.is_computed(value) || self.is_freeze(value));
            pending.extend(operands.filter(|&operand| found.insert(operand)));
        }
        let mut sources: Vec<_> = found.into_iter().collect();
        sources.sort_unstable();
        sources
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

fn live_edges(function: &Function) -> FxHashSet<Edge> {
    let (mut live, mut seen, mut pending) = (FxHashSet::default(), FxHashSet::default(), vec![function.entry()]);
    while let Some(block) = pending.pop() {
        let condition = function.condition(block).filter(|_| function[function.terminator(block)].op == Op::Branch);
        let taken = condition
            .and_then(|it| function.as_integer(it))
            .map(|it| function.successors(block)[usize::from(it == 0)].edge);
        for &edge in function.outgoing(block).iter().filter(|&&edge| taken.is_none_or(|taken| taken == edge)) {
            live.insert(edge);
            pending.extend(Some(function.target(edge)).filter(|&target| seen.insert(target)));
        }
    }
    live
}
