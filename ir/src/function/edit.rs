//! Edits to a function. Each keeps edges, successors and the operands of phis consistent. The caller must maintain SSA
//! form.

use std::sync::{Arc, OnceLock};

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Block, BlockData, Edge, EdgeData, Function, FunctionTraits, Profile, Signature, Successor, Target, Value};
use crate::{Constant, Dominators, Node, Op, Type, Types};

/// Up to this many labels, a linear search is faster than a hash map.
const FEW_TARGETS: usize = 8;

impl Function {
    /// A function without parameters or blocks. The first block added is its entry.
    pub(crate) fn new(signature: Signature) -> Self {
        Self {
            signature: Arc::new(signature),
            parameters: Vec::new(),
            nodes: PrimaryMap::new(),
            homes: Default::default(),
            constants: FxHashMap::default(),
            blocks: PrimaryMap::new(),
            edges: PrimaryMap::new(),
            layout: Vec::new(),
            types: Types::standard(),
            access_tags: None,
            addressed: None,
            cfg_version: 0,
            dominators: OnceLock::new(),
            edited: true,
            has_had_records: false,
        }
    }

    /// Makes the writer print it, even if nothing has changed.
    pub fn mark_edited(&mut self) {
        self.edited = true;
    }

    /// Reserves room for a function of about this many values and blocks, and for the values that edits will add. Room
    /// that stays unused costs nothing, and a table that grows is copied.
    pub(crate) fn reserve(&mut self, values: usize, blocks: usize) {
        self.nodes.reserve(values + values / 2);
        self.constants.reserve(2 * values.isqrt());
        self.blocks.reserve(blocks);
        self.edges.reserve(blocks + blocks / 2);
        self.layout.reserve(blocks);
    }

    /// Records that it matches its source text, so it counts as unedited.
    pub(crate) fn finish_reading(&mut self, traits: FunctionTraits, addressed: FxHashMap<Arc<str>, Block>) {
        Arc::make_mut(&mut self.signature).traits = traits;
        self.addressed = (!addressed.is_empty()).then(|| Arc::new(addressed));
        self.edited = false;
    }

    pub(crate) fn keep_dominators(&mut self, dominators: Dominators) {
        self.dominators = Arc::new(dominators).into();
    }

    pub(crate) fn set_types(&mut self, types: Arc<Types>) {
        self.types = types;
    }

    pub(crate) fn set_signature(&mut self, signature: Signature) {
        self.signature = Arc::new(signature);
    }

    /// The type of this shape, which is added to its table if it is new.
    pub(crate) fn intern(&mut self, shape: crate::Shape) -> Type {
        self.types.find(&shape).unwrap_or_else(|| Arc::make_mut(&mut self.types).intern(shape))
    }

    /// Changes every node, placed or not, and keeps the table of constants in step.
    pub(crate) fn rebuild(&mut self, mut change: impl FnMut(&Self, Value) -> Node) {
        for value in self.nodes.keys() {
            self.nodes[value] = change(self, value);
        }
        let constant = |(value, node): (Value, &Node)| match &node.op {
            Op::Constant(constant) => Some(((node.ty, (**constant).clone()), value)),
            _ => None,
        };
        self.constants = self.nodes.iter().filter_map(constant).collect();
    }

    /// Adds a parameter, whose node is an [`Op::Parameter`].
    pub(crate) fn add_parameter(&mut self, node: Node) -> Value {
        self.edited = true;
        let value = self.create(node);
        self.parameters.push(value);
        value
    }

    /// The value of a constant.
    pub fn constant(&mut self, ty: Type, constant: Constant) -> Value {
        let entry = self.constants.entry((ty, constant));
        *entry.or_insert_with_key(|(_, constant)| {
            self.nodes.push(Node::new(Op::Constant(constant.clone().into()), ty, &[]))
        })
    }

    /// As [`Self::constant`], without allocating a copy of the constant.
    pub(crate) fn shared_constant(&mut self, ty: Type, constant: &Arc<Constant>) -> Value {
        let entry = self.constants.entry((ty, (**constant).clone()));
        *entry.or_insert_with(|| self.nodes.push(Node::new(Op::Constant(constant.clone()), ty, &[])))
    }

    /// The value of a constant integer, or of `null` for a pointer type and 0.
    pub fn integer(&mut self, ty: Type, pattern: u128) -> Value {
        self.constant(ty, Constant::Integer(pattern))
    }

    /// Makes an instruction that is in no block yet.
    #[inline]
    pub fn create(&mut self, node: Node) -> Value {
        self.has_had_records |= node.is_debug();
        self.nodes.push(node)
    }

    /// An instruction's node, to change it.
    pub fn node_mut(&mut self, value: Value) -> &mut Node {
        self.edited = true;
        &mut self.nodes[value]
    }

    /// Adds an empty block after all others.
    pub fn add_block(&mut self, name: Option<Arc<str>>) -> Block {
        let block = self.blocks.push(BlockData { name, ..BlockData::default() });
        self.note_cfg_change(block);
        self.layout.push(block);
        block
    }

    /// Records that a `blockaddress` names the block.
    pub fn take_address(&mut self, block: Block) {
        self.blocks[block].address_taken = true;
    }

    /// Sorts the blocks, stably. The entry must stay first.
    pub fn sort_blocks<K: Ord>(&mut self, mut key: impl FnMut(Block) -> K) {
        if !self.layout.is_sorted_by_key(|&block| key(block)) {
            self.edited = true;
            self.layout.sort_by_key(|&block| key(block));
        }
    }

    /// Puts all blocks in this order.
    pub(crate) fn set_layout(&mut self, blocks: impl Iterator<Item = Block>) {
        self.dominators.take();
        self.layout.clear();
        self.layout.extend(blocks);
    }

    /// Adds an instruction at the end of a block.
    pub fn append(&mut self, block: Block, node: Node) -> Value {
        let value = self.create(node);
        self.insert(block, self.instructions(block).len(), &[value]);
        value
    }

    /// Puts instructions that are in no block into this one, before the instruction at `position`.
    pub fn insert(&mut self, block: Block, position: usize, values: &[Value]) {
        self.edited |= !values.is_empty();
        self.homes.resize(self.nodes.len());
        for &value in values {
            self.homes[value] = block.into();
        }
        let instructions = &mut self.blocks[block].instructions;
        if instructions.is_empty() {
            *instructions = values.to_vec();
        } else {
            instructions.extend_from_slice(values);
            instructions[position..].rotate_right(values.len());
        }
    }

    /// Takes all instructions out of a block, to put them back or elsewhere.
    pub fn take_instructions(&mut self, block: Block) -> Vec<Value> {
        self.edited = true;
        let instructions = std::mem::take(&mut self.blocks[block].instructions);
        for &value in &instructions {
            self.homes[value] = None.into();
        }
        instructions
    }

    /// Deletes the instructions of a block that fail `keep`.
    pub fn retain_instructions(&mut self, block: Block, mut keep: impl FnMut(Value) -> bool) {
        self.blocks[block].instructions.retain(|&value| {
            let kept = keep(value);
            if !kept {
                self.edited = true;
                self.homes[value] = None.into();
            }
            kept
        });
    }

    /// Sets the labels of a block's terminator. An edge to a block that stays a successor is kept, with what phis read
    /// on it. On a new edge they read poison until [`Self::set_phi_input`] is called.
    pub fn set_targets(&mut self, block: Block, targets: &[Target], profile: Profile) {
        self.note_cfg_change(block);
        let old_edges = std::mem::take(&mut self.blocks[block].outgoing);
        let mut edge_to: FxHashMap<Block, Edge> = FxHashMap::default();
        let are_few = old_edges.len().max(targets.len()) <= FEW_TARGETS;
        if !are_few {
            edge_to.extend(old_edges.iter().map(|&edge| (self.target(edge), edge)));
        }
        for &edge in &old_edges {
            self.edges[edge].successors.clear();
        }
        let mut successors = Vec::with_capacity(targets.len());
        for (number, target) in targets.iter().enumerate() {
            let edge = if are_few {
                let known =
                    old_edges.iter().chain(self.outgoing(block)).find(|&&edge| self.target(edge) == target.block);
                known.copied().unwrap_or_else(|| self.add_edge(block, target.block))
            } else {
                *edge_to.entry(target.block).or_insert_with(|| self.add_edge(block, target.block))
            };
            if self.edges[edge].successors.is_empty() {
                self.blocks[block].outgoing.push(edge);
            }
            self.edges[edge].successors.push(number as u32);
            successors.push(Successor { edge, case: target.case, weight: target.weight });
        }
        self.blocks[block].successors = successors;
        self.blocks[block].profile = profile;
        for edge in old_edges {
            if self.edges[edge].successors.is_empty() {
                self.detach(edge);
            }
        }
    }

    /// Redirects an edge to a block that is not yet a successor of its source. The phis there get poison for this edge
    /// until [`Self::set_phi_input`] is called.
    pub fn redirect(&mut self, edge: Edge, target: Block) {
        debug_assert!(self.edge_between(self.source(edge), target).is_none());
        self.detach(edge);
        self.edges[edge].target = target;
        self.attach(edge);
    }

    /// Moves the successors and outgoing edges of `from` to `to`, which must have none. Phis keep their incoming
    /// values.
    pub fn move_outgoing(&mut self, from: Block, to: Block) {
        self.note_cfg_change(from);
        self.note_cfg_change(to);
        debug_assert!(self.outgoing(to).is_empty());
        self.blocks[to].outgoing = std::mem::take(&mut self.blocks[from].outgoing);
        self.blocks[to].successors = std::mem::take(&mut self.blocks[from].successors);
        self.blocks[to].profile = std::mem::take(&mut self.blocks[from].profile);
        for &edge in &self.blocks[to].outgoing {
            self.edges[edge].source = to;
        }
    }

    /// Sets the weight of one successor.
    pub fn set_weight(&mut self, block: Block, successor: usize, weight: u32) {
        self.edited |= std::mem::replace(&mut self.blocks[block].successors[successor].weight, weight) != weight;
    }

    /// Sets what a phi reads when its block is entered along `edge`.
    pub fn set_phi_input(&mut self, phi: Value, edge: Edge, input: Value) {
        let position = self.position(edge);
        self.edited |= std::mem::replace(&mut self.nodes[phi].operands[position], input) != input;
    }

    /// Deletes blocks with their instructions and outgoing edges. No other block may lead to them.
    pub fn remove_blocks(&mut self, blocks: &[Block]) {
        for &block in blocks {
            self.take_instructions(block);
        }
        for &block in blocks {
            self.set_targets(block, &[], Profile::None);
            self.blocks[block].removed = true;
        }
        self.layout.retain(|&block| !self.blocks[block].removed);
    }

    /// Makes every instruction read `replacement(operand)` in place of each operand.
    pub fn map_operands(&mut self, mut replacement: impl FnMut(Value) -> Value) {
        for &block in &self.layout {
            for &value in &self.blocks[block].instructions {
                for operand in &mut self.nodes[value].operands {
                    let new = replacement(*operand);
                    self.edited |= std::mem::replace(operand, new) != new;
                }
            }
        }
    }

    #[inline]
    fn note_cfg_change(&mut self, block: Block) {
        self.edited = true;
        self.cfg_version += 1;
        self.blocks[block].cfg_version = self.cfg_version;
        if self.dominators.get().is_some() {
            self.dominators.take();
        }
    }

    fn add_edge(&mut self, source: Block, target: Block) -> Edge {
        let edge = self.edges.push(EdgeData { source, target, position: 0, successors: SmallVec::new() });
        self.attach(edge);
        edge
    }

    fn attach(&mut self, edge: Edge) {
        let target = self.target(edge);
        self.note_cfg_change(target);
        self.edges[edge].position = self.incoming(target).len() as u32;
        self.blocks[target].incoming.push(edge);
        for index in 0..self.phis(target).len() {
            let phi = self.instructions(target)[index];
            let poison = self.constant(self[phi].ty, Constant::Poison);
            self.nodes[phi].operands.push(poison);
        }
    }

    fn detach(&mut self, edge: Edge) {
        let (target, position) = (self.target(edge), self.position(edge));
        self.note_cfg_change(target);
        self.blocks[target].incoming.swap_remove(position);
        if let Some(&moved) = self.blocks[target].incoming.get(position) {
            self.edges[moved].position = position as u32;
        }
        for index in 0..self.phis(target).len() {
            let phi = self.instructions(target)[index];
            self.nodes[phi].operands.swap_remove(position);
        }
    }
}
