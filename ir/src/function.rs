//! A function: its values, blocks and edges, and queries on them. Editing is in [`edit`].
//!
//! Two blocks are joined by at most one edge, however many labels of the terminator name the target. Those labels are
//! the terminator's *successors*. So a phi has one operand per predecessor, and the writer repeats it as LLVM requires.
//!
//! Handles are never reused, so a handle means the same thing in a clone of a function and in its edited original.

mod edit;

use std::ops::Index;
use std::sync::{Arc, OnceLock};

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use thimble_semantics::{Attributes, Environment, Flag, Inst, Interface, Model, Site};
use thimble_word::Operator;

use crate::queries::AccessTags;
use crate::{Constant, Dominators, Node, Op, Promise, Template, Type, Types};

/// A parameter, a constant or an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

/// The way from one block to another.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Edge(u32);
entity_impl!(Edge, "e");

/// One label of a terminator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Successor {
    /// The edge that it leads along.
    pub edge: Edge,
    /// The value that selects it, if it is a case of a switch; otherwise 0.
    pub case: u128,
    /// Its branch weight, if the block has a [`Profile`]; otherwise 0.
    pub weight: u32,
}

/// One label of a terminator that is being made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// Where it leads.
    pub block: Block,
    /// As [`Successor::case`].
    pub case: u128,
    /// As [`Successor::weight`].
    pub weight: u32,
}

impl From<Block> for Target {
    fn from(block: Block) -> Self {
        Self { block, case: 0, weight: 0 }
    }
}

/// Where the weights of a branch or switch come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Profile {
    /// It has none.
    #[default]
    None,
    /// From profile counts.
    Measured,
    /// From `llvm.expect`.
    Expected,
}

bitflags::bitflags! {
    /// What a function's attributes, body and target ask of a pass.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FunctionTraits: u16 {
        /// `optnone`.
        const OPTNONE = 1;
        /// `optsize`.
        const OPTSIZE = 1 << 1;
        /// `minsize`.
        const MINSIZE = 1 << 2;
        /// `presplitcoroutine`.
        const COROUTINE = 1 << 3;
        /// Its threads may run in lockstep: the target is a GPU or is not known, or it or one of its calls is `convergent`.
        const GPU = 1 << 4;
        /// It uses funclet pads.
        const FUNCLETS = 1 << 5;
        /// `optforfuzzing` or `strictfp`: nothing may be speculated.
        const NO_SPECULATION = 1 << 6;
        /// A sanitizer instruments its loads, so none may be added.
        const SANITIZED = 1 << 7;
        /// `naked`.
        const NAKED = 1 << 8;
        /// It has a `swifterror` parameter or alloca, which no phi or select may carry.
        const SWIFT_ERROR = 1 << 9;
        /// `null_pointer_is_valid`.
        const NULL_IS_VALID = 1 << 10;
        /// `sanitize_type`: the program is run to find violations of `!tbaa`, so no rewrite may rely on `!tbaa`.
        const TYPES_SANITIZED = 1 << 11;
        /// It names a function whose attributes may make an argument poison.
        const NAMES_POISONING_CALLEE = 1 << 12;
    }
}

/// All of a function that precedes its body.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Signature {
    /// Its name, without `@`.
    pub name: Arc<str>,
    /// The type that it returns.
    pub result: Type,
    /// What its attributes say of the value that it returns.
    pub promise: Promise,
    /// What it asks of a pass.
    pub traits: FunctionTraits,
    /// Its calling convention and its attributes.
    pub interface: Arc<Interface>,
    /// What those change about its instructions.
    pub environment: Environment,
    /// Its text from `define` to the opening brace, with a hole for each parameter's name.
    pub(crate) text: Template,
}

impl Signature {
    pub(crate) fn new(name: Arc<str>, interface: Arc<Interface>, types: &Types, text: Template) -> Self {
        let result = match types.shape(interface.ty) {
            Some(crate::Shape::Function { result, .. }) => *result,
            _ => Type::Void,
        };
        let (environment, traits) = (Environment::of(&interface.function), FunctionTraits::of(&interface.function));
        let promise = Promise::of(&interface.result, &Site { types, environment, result, operands: &[] });
        let has_swift_error = interface.parameters.iter().any(|it| it.has(Flag::SwiftError));
        let traits = if has_swift_error { traits | FunctionTraits::SWIFT_ERROR } else { traits };
        Self { name, result, promise, traits, interface, environment, text }
    }
}

impl FunctionTraits {
    fn of(attributes: &Attributes) -> Self {
        let of_flag = |flag: Flag| match flag {
            Flag::OptNone => Self::OPTNONE,
            Flag::OptSize => Self::OPTSIZE,
            Flag::MinSize => Self::MINSIZE,
            Flag::PresplitCoroutine => Self::COROUTINE,
            Flag::Convergent => Self::GPU,
            Flag::OptForFuzzing | Flag::StrictFloat => Self::NO_SPECULATION,
            Flag::Naked => Self::NAKED,
            Flag::NullPointerIsValid => Self::NULL_IS_VALID,
            Flag::SanitizeType => Self::SANITIZED | Self::TYPES_SANITIZED,
            _ if flag.is_sanitizer() => Self::SANITIZED,
            _ => Self::empty(),
        };
        let cautions =
            attributes.has_unknown().then_some(Self::NO_SPECULATION | Self::SANITIZED | Self::TYPES_SANITIZED);
        attributes.flags().map(of_flag).chain(cautions).collect()
    }

    /// The traits that a function has because it contains this instruction.
    #[inline]
    pub(crate) fn shown_by(inst: &Inst) -> Self {
        use thimble_semantics::{Intrinsic, Special};
        match inst {
            // `llvm.is.constant` is convergent only so that it is not copied.
            Inst::Call(call) if call.intrinsic == Some(Intrinsic::Special(Special::IsConstant)) => Self::empty(),
            Inst::Call(call) if call.forbids(Flag::Convergent) => Self::GPU,
            Inst::Alloca(alloca) if alloca.is_swift_error => Self::SWIFT_ERROR,
            Inst::Funclet { .. } => Self::FUNCLETS,
            _ => Self::empty(),
        }
    }
}

#[derive(Clone, Debug, Default)]
struct BlockData {
    name: Option<Arc<str>>,
    instructions: Vec<Value>,
    incoming: SmallVec<[Edge; 4]>,
    outgoing: SmallVec<[Edge; 4]>,
    successors: Vec<Successor>,
    profile: Profile,
    /// The function's [`Function::cfg_version`] just after the last change to its edges.
    cfg_version: u32,
    address_taken: bool,
    removed: bool,
}

#[derive(Clone, Debug)]
struct EdgeData {
    source: Block,
    target: Block,
    /// Its place among the target's incoming edges.
    position: u32,
    /// The numbers of the source's successors that lead along it. Empty once the edge is removed.
    successors: SmallVec<[u32; 4]>,
}

/// A function with a body.
#[derive(Clone, Debug)]
pub struct Function {
    signature: Arc<Signature>,
    parameters: Vec<Value>,
    nodes: PrimaryMap<Value, Node>,
    homes: SecondaryMap<Value, PackedOption<Block>>,
    constants: FxHashMap<(Type, Constant), Value>,
    blocks: PrimaryMap<Block, BlockData>,
    edges: PrimaryMap<Edge, EdgeData>,
    layout: Vec<Block>,
    types: Arc<Types>,
    pub(crate) access_tags: Option<Arc<AccessTags>>,
    /// The blocks that a `blockaddress` names, by their labels in the source.
    addressed: Option<Arc<FxHashMap<Arc<str>, Block>>>,
    cfg_version: u32,
    dominators: OnceLock<Arc<Dominators>>,
    edited: bool,
    has_had_records: bool,
}

impl Index<Value> for Function {
    type Output = Node;

    #[inline]
    fn index(&self, value: Value) -> &Node {
        &self.nodes[value]
    }
}

impl Function {
    /// All that precedes its body.
    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// The types of its module.
    pub fn types(&self) -> &Types {
        &self.types
    }

    /// Whether it may differ from its source. If not, the writer copies the source. Creating a constant, or an
    /// instruction that is in no block, does not count as an edit.
    pub fn is_edited(&self) -> bool {
        self.edited
    }

    /// Its dominator tree, which is kept until a block or an edge changes. Checkers build their own instead.
    pub fn dominators(&self) -> Arc<Dominators> {
        self.dominators.get_or_init(|| Arc::new(Dominators::new(self))).clone()
    }

    pub(crate) fn kept_dominators(&self) -> Option<&Dominators> {
        self.dominators.get().map(Arc::as_ref)
    }

    /// A number that rises with each change to its blocks or edges.
    pub fn cfg_version(&self) -> u32 {
        self.cfg_version
    }

    /// Whether a block is new, or has gained or lost an edge, since the function had this [`Self::cfg_version`].
    #[inline]
    pub fn has_changed_since(&self, block: Block, cfg_version: u32) -> bool {
        self.blocks[block].cfg_version > cfg_version
    }

    /// Its parameters, in order.
    pub fn parameters(&self) -> &[Value] {
        &self.parameters
    }

    /// The block where it starts.
    #[inline]
    pub fn entry(&self) -> Block {
        self.layout[0]
    }

    /// Its blocks, in the order in which they are written.
    #[inline]
    pub fn blocks(&self) -> &[Block] {
        &self.layout
    }

    /// One more than the index of any value that it ever had, to size a table.
    pub fn value_bound(&self) -> usize {
        self.nodes.len()
    }

    /// One more than the index of any block that it ever had.
    pub fn block_bound(&self) -> usize {
        self.blocks.len()
    }

    /// One more than the index of any edge that it ever had.
    pub fn edge_bound(&self) -> usize {
        self.edges.len()
    }

    /// Whether `block` is one of its blocks, and not a removed or foreign one.
    pub fn has_block(&self, block: Block) -> bool {
        self.blocks.get(block).is_some_and(|data| !data.removed)
    }

    /// Whether `edge` is one of its edges, and not a removed or foreign one.
    pub fn has_edge(&self, edge: Edge) -> bool {
        self.edges.get(edge).is_some_and(|data| !data.successors.is_empty())
    }

    /// Whether `value` is one of its parameters, constants or placed instructions.
    pub fn has_value(&self, value: Value) -> bool {
        let is_leaf = |node: &Node| matches!(node.op, Op::Parameter(_) | Op::Constant(_));
        self.block_of(value).is_some() || self.nodes.get(value).is_some_and(is_leaf)
    }

    /// A block's name, in the form of [`Node::name`].
    pub fn block_name(&self, block: Block) -> Option<&Arc<str>> {
        self.blocks[block].name.as_ref()
    }

    /// Whether a `blockaddress` names the block, which must then stay.
    pub fn is_address_taken(&self, block: Block) -> bool {
        self.blocks[block].address_taken
    }

    /// The block that a `blockaddress` in the source names with this label.
    pub fn addressed_block(&self, label: &str) -> Option<Block> {
        self.addressed.as_ref()?.get(label).copied()
    }

    /// The label with which a `blockaddress` in the source names this block.
    pub fn address_label(&self, block: Block) -> Option<&Arc<str>> {
        self.addressed_blocks().filter(|&(_, named)| named == block).map(|(label, _)| label).min()
    }

    /// Each label that a `blockaddress` in the source names, with its block, in no order.
    pub(crate) fn addressed_blocks(&self) -> impl Iterator<Item = (&Arc<str>, Block)> {
        self.addressed.iter().flat_map(|labels| labels.iter()).map(|(label, &block)| (label, block))
    }

    pub(crate) fn removed_addressed_block(&self) -> Option<Block> {
        self.blocks.iter().find(|(_, data)| data.address_taken && data.removed).map(|(block, _)| block)
    }

    /// A block's instructions: its phis, the rest, and last its terminator.
    #[inline]
    pub fn instructions(&self, block: Block) -> &[Value] {
        &self.blocks[block].instructions
    }

    /// A block's instructions without its debug records.
    #[inline]
    pub fn code(&self, block: Block) -> impl DoubleEndedIterator<Item = Value> {
        self.instructions(block).iter().copied().filter(|&value| !self[value].is_debug())
    }

    /// All debug records, in the order in which they are written. This takes no time if none was ever made.
    pub fn debug_records(&self) -> impl Iterator<Item = Value> {
        self.all_instructions().take_while(|_| self.has_had_records).filter(|&value| self[value].is_debug())
    }

    /// All instructions, in the order in which they are written.
    pub fn all_instructions(&self) -> impl Iterator<Item = Value> {
        self.layout.iter().flat_map(|&block| self.instructions(block)).copied()
    }

    /// A block's phis.
    pub fn phis(&self, block: Block) -> &[Value] {
        let instructions = self.instructions(block);
        &instructions[..instructions.iter().take_while(|&&value| self[value].is_phi()).count()]
    }

    /// A block's last instruction.
    #[inline]
    pub fn terminator(&self, block: Block) -> Value {
        *self.instructions(block).last().expect("a finished block ends in a terminator")
    }

    /// The value that a block's branch or switch tests.
    #[inline]
    pub fn condition(&self, block: Block) -> Option<Value> {
        let terminator = &self[self.terminator(block)];
        matches!(terminator.op, Op::Branch | Op::Switch).then(|| terminator.operands[0])
    }

    /// The value that chooses among a block's labels: its [`Self::condition`], or the address of a computed goto.
    #[inline]
    pub fn decider(&self, block: Block) -> Option<Value> {
        let terminator = &self[self.terminator(block)];
        let is_computed_goto = matches!(terminator.inst(), Some(Inst::IndirectBranch(_)));
        if is_computed_goto { Some(terminator.operands[0]) } else { self.condition(block) }
    }

    /// The block that holds an instruction. Parameters, constants and deleted instructions have none.
    #[inline]
    pub fn block_of(&self, value: Value) -> Option<Block> {
        self.homes[value].expand()
    }

    /// The edges into a block, in the order of its phis' operands.
    #[inline]
    pub fn incoming(&self, block: Block) -> &[Edge] {
        &self.blocks[block].incoming
    }

    /// The edges out of a block.
    #[inline]
    pub fn outgoing(&self, block: Block) -> &[Edge] {
        &self.blocks[block].outgoing
    }

    /// The blocks with an edge to this one, each once.
    pub fn predecessors(&self, block: Block) -> impl ExactSizeIterator<Item = Block> {
        self.incoming(block).iter().map(|&edge| self.source(edge))
    }

    /// The blocks that this one has an edge to, each once.
    pub fn successor_blocks(&self, block: Block) -> impl ExactSizeIterator<Item = Block> {
        self.outgoing(block).iter().map(|&edge| self.target(edge))
    }

    /// The labels of a block's terminator, in the order written.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Successor] {
        &self.blocks[block].successors
    }

    /// A block's successors, in the form that [`Self::set_targets`] takes.
    pub fn targets(&self, block: Block) -> Vec<Target> {
        let target = |successor: &Successor| Target {
            block: self.target(successor.edge),
            case: successor.case,
            weight: successor.weight,
        };
        self.successors(block).iter().map(target).collect()
    }

    /// Where the weights of a block's successors come from.
    pub fn profile(&self, block: Block) -> Profile {
        self.blocks[block].profile
    }

    /// The block that an edge leaves.
    #[inline]
    pub fn source(&self, edge: Edge) -> Block {
        self.edges[edge].source
    }

    /// The block that an edge enters.
    #[inline]
    pub fn target(&self, edge: Edge) -> Block {
        self.edges[edge].target
    }

    /// An edge's place among its target's incoming edges, and so among the operands of a phi.
    #[inline]
    pub fn position(&self, edge: Edge) -> usize {
        self.edges[edge].position as usize
    }

    /// The numbers of the successors that lead along an edge, in rising order.
    #[inline]
    pub fn successor_numbers(&self, edge: Edge) -> &[u32] {
        &self.edges[edge].successors
    }

    /// The edge from one block to another.
    pub fn edge_between(&self, source: Block, target: Block) -> Option<Edge> {
        let (outgoing, incoming) = (self.outgoing(source), self.incoming(target));
        let shorter = if outgoing.len() <= incoming.len() { outgoing } else { incoming };
        shorter.iter().copied().find(|&edge| self.source(edge) == source && self.target(edge) == target)
    }

    /// What a phi reads when its block is entered along `edge`.
    #[inline]
    pub fn phi_input(&self, phi: Value, edge: Edge) -> Value {
        self[phi].operands[self.position(edge)]
    }

    /// The constant that a value is, if it is one.
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<&Constant> {
        match &self[value].op {
            Op::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    /// The globals that it has a constant for, in no order.
    pub(crate) fn named_globals(&self) -> impl Iterator<Item = &str> {
        self.constants.keys().filter_map(|(_, constant)| match constant {
            Constant::Global { name, .. } => Some(&**name),
            _ => None,
        })
    }

    /// The bit pattern of a constant integer or null pointer.
    #[inline]
    pub fn as_integer(&self, value: Value) -> Option<u128> {
        match self.as_constant(value)? {
            Constant::Integer(pattern) => Some(*pattern),
            _ => None,
        }
    }

    /// A value as an operator on other values, whether it is written as an instruction, as a call of an intrinsic or as
    /// a field of a `with.overflow` result. The value and all operands have a [`Type::width`].
    #[inline(always)]
    pub fn operation(&self, value: Value) -> Option<(Operator, &[Value])> {
        let node = &self[value];
        let operation = match &node.op {
            Op::Integer(operator) => (*operator, &node.operands[..]),
            Op::Opaque(opaque) => match (&opaque.summary().model, opaque.inst()) {
                (Model::Operator(operator), _) => (*operator, &node.operands[..operator.opcode.arity()]),
                (_, Inst::ExtractValue(indices)) => self.overflow_field(node.operands[0], indices)?,
                _ => return None,
            },
            _ => return None,
        };
        node.ty.width().and(Some(operation))
    }

    fn overflow_field(&self, pair: Value, indices: &[u32]) -> Option<(Operator, &[Value])> {
        let Model::WithOverflow(overflow) = *self[pair].model() else { return None };
        let opcode = match indices {
            [0] => overflow.wrapping(),
            [1] => thimble_word::Opcode::Overflows(overflow),
            _ => return None,
        };
        Some((opcode.into(), &self[pair].operands[..2]))
    }
}
