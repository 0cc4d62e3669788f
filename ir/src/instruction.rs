//! What defines a value: a parameter, a constant or an instruction.
//!
//! Control flow and scalar integer arithmetic, which the range analysis models, are stored inline. Any other
//! instruction is [`Opaque`] to that analysis: it is an [`Inst`], with a summary of what it can do and its printed
//! text.

use std::sync::Arc;

use smallvec::SmallVec;
use thimble_semantics::{Attributes, Inst, Model, Promise, Role, Site, Summary, Traits, Type};
use thimble_word::Operator;

use crate::{Attachments, Block, Literal, Value};

/// A value's definition.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// What it does.
    pub op: Op,
    /// The type of its result.
    pub ty: Type,
    /// What it reads. A phi has one operand for each of its block's incoming edges, in their order.
    pub operands: SmallVec<[Value; 4]>,
    /// Its name without `%`, quotes or escapes that are not needed; `None` if it is only numbered. The writer makes names unique.
    pub name: Option<Arc<str>>,
    /// Its metadata, but for branch weights, which are in its block's successors.
    pub attachments: Attachments,
}

impl Node {
    /// A node without a name or metadata.
    pub fn new(op: Op, ty: Type, operands: &[Value]) -> Self {
        Self { op, ty, operands: SmallVec::from_slice(operands), name: None, attachments: Attachments::default() }
    }

    /// Its opaque part, if it has one.
    #[inline]
    pub fn opaque(&self) -> Option<&Opaque> {
        match &self.op {
            Op::Opaque(opaque) => Some(opaque),
            _ => None,
        }
    }

    /// Its instruction, if it is opaque.
    #[inline]
    pub fn inst(&self) -> Option<&Inst> {
        self.opaque().map(Opaque::inst)
    }

    /// What an analysis can make of it, if it is opaque.
    #[inline]
    pub fn model(&self) -> &Model {
        self.opaque().map_or(&Model::None, |opaque| &opaque.summary.model)
    }

    /// Whether none of its metadata affects what it does.
    pub fn has_only_hints(&self) -> bool {
        self.attachments.iter().all(|attachment| attachment.kind.role() == Role::Hint)
    }

    /// Whether it is harmless wherever it runs, with its metadata.
    pub fn is_speculatable(&self) -> bool {
        let is_harmless = |attachment: &crate::Attachment| matches!(attachment.kind.role(), Role::Poison | Role::Hint);
        self.traits().contains(Traits::SPECULATABLE)
            && (self.opaque().is_none() || self.attachments.iter().all(is_harmless))
    }

    /// What running it can do, and what may be done to it.
    #[inline]
    pub fn traits(&self) -> Traits {
        match &self.op {
            Op::Opaque(opaque) => opaque.summary.traits,
            Op::Integer(operator) if operator.opcode.is_division() => Traits::empty(),
            Op::Integer(_) => Traits::SPECULATABLE,
            Op::Jump | Op::Branch | Op::Switch | Op::Return | Op::Unreachable => Traits::TERMINATOR | Traits::EFFECT,
            Op::Parameter(_) | Op::Constant(_) | Op::Phi | Op::Debug(_) => Traits::empty(),
        }
    }

    /// Whether it is a phi.
    #[inline]
    pub fn is_phi(&self) -> bool {
        matches!(self.op, Op::Phi)
    }

    /// Whether it is a debug record, which must never affect a decision or keep a value alive.
    #[inline]
    pub fn is_debug(&self) -> bool {
        matches!(self.op, Op::Debug(_))
    }

    /// Whether it can be deleted when nothing reads its result.
    #[inline]
    pub fn is_removable(&self) -> bool {
        !self.traits().intersects(Traits::EFFECT | Traits::WRITES | Traits::TERMINATOR | Traits::PAD)
    }

    /// What its attributes and metadata say of its result.
    pub fn promise(&self) -> Option<&Promise> {
        match &self.op {
            Op::Parameter(promise) => Some(promise),
            Op::Opaque(opaque) => Some(&opaque.summary.promise),
            _ => None,
        }
    }
}

/// What a node does.
#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// A parameter of the function.
    Parameter(Arc<Promise>),
    /// A constant. Held inline, it would make every node a third larger.
    Constant(Arc<Constant>),
    /// An integer instruction; also a scalar `icmp` of pointers, a `select` on an `i1` and a `freeze`, of any type.
    /// One with fast-math flags is opaque instead.
    Integer(Operator),
    /// A phi. Its fast-math flags, if any, are among its attachments.
    Phi,
    /// `br label`.
    Jump,
    /// `br i1`. Successor 0 is taken on true.
    Branch,
    /// A `switch` on a modelled integer. Successor 0 is the default.
    Switch,
    /// `ret`, with one operand or none.
    Return,
    /// `unreachable`.
    Unreachable,
    /// Any other instruction.
    Opaque(Arc<Opaque>),
    /// A debug record, or a call of `llvm.dbg.*`. Its operands need not dominate it.
    Debug(Arc<Template>),
}

/// A constant. Each function holds one value for each constant of each type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// The bit pattern of an integer, or 0 for `null`.
    Integer(u128),
    /// `undef`: any value, chosen anew at each use.
    Undef,
    /// `poison`.
    Poison,
    /// The address of a global variable or a function.
    Global {
        /// Its name, without `@`.
        name: Arc<str>,
        /// Whether it is known not to be null: in address space 0, and neither `extern_weak` nor an alias.
        non_null: bool,
    },
    /// The address of a block of the same function.
    BlockAddress(Block),
    /// Any other constant. It may hold `undef` or be poison.
    Other(Arc<Literal>),
}

/// An instruction that ranges do not model. It cannot be changed, so its parts always agree; make another with
/// [`crate::Function::node`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Opaque {
    inst: Inst,
    operand_types: Box<[Type]>,
    metadata: Attributes,
    summary: Summary,
    non_zero_operands: SmallVec<[u32; 4]>,
    /// Without its result's name or its metadata.
    pub(crate) text: Template,
}

impl Opaque {
    pub(crate) fn new(inst: Inst, site: &Site<'_>, metadata: Attributes, summary: Summary, text: Template) -> Self {
        let non_zero_operands = crate::hazards::non_zero_operands(&inst, &summary, site.operands);
        Self { inst, operand_types: site.operands.into(), metadata, summary, non_zero_operands, text }
    }

    /// What it does.
    #[inline]
    pub fn inst(&self) -> &Inst {
        &self.inst
    }

    /// The types that its operands must have.
    #[inline]
    pub fn operand_types(&self) -> &[Type] {
        &self.operand_types
    }

    /// What the metadata that it was made with says of its result.
    #[inline]
    pub fn metadata(&self) -> &Attributes {
        &self.metadata
    }

    /// What it can do, from its opcode, its attributes and those of its callee.
    #[inline]
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The numbers of its [`crate::Function::non_zero_operands`].
    #[inline]
    pub fn non_zero_operands(&self) -> &[u32] {
        &self.non_zero_operands
    }
}

/// Equal instructions have equal texts, which are quicker to hash.
impl std::hash::Hash for Opaque {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}

/// An instruction's text in one normal spelling, with holes for its operands and labels. It is only for printing.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Template {
    pub(crate) text: Box<str>,
    pub(crate) holes: SmallVec<[crate::template::Hole; 2]>,
}
