//! What defines a value: a parameter, a constant or an instruction.
//!
//! Integer arithmetic and control flow are modelled. Any other instruction is [`Opaque`]: its text is kept, with a hole
//! for each operand and label, and the reader resolves what its attributes and metadata mean.

use std::sync::Arc;

use smallvec::SmallVec;
use thimble_word::{Operator, Overflow};

use crate::{Block, Detail, Type, Value};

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

    /// What running it can do, and what may be done to it.
    pub fn traits(&self) -> Traits {
        match &self.op {
            Op::Opaque(opaque) => opaque.traits,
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
    pub fn is_removable(&self) -> bool {
        !self.traits().intersects(Traits::EFFECT | Traits::WRITES | Traits::TERMINATOR | Traits::PAD)
    }

    /// What its attributes and metadata say of its result.
    pub fn promise(&self) -> Option<&Promise> {
        match &self.op {
            Op::Parameter(promise) => Some(promise),
            Op::Opaque(opaque) => Some(&opaque.promise),
            _ => None,
        }
    }
}

/// What a node does.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Op {
    /// A parameter of the function.
    Parameter(Arc<Promise>),
    /// A constant. Held inline, it would make every node a third larger.
    Constant(Arc<Constant>),
    /// An integer instruction; also a scalar `icmp` of pointers, a `select` on an `i1` and a `freeze`, of any type.
    /// One with fast-math flags is opaque instead.
    Integer(Operator),
    /// A phi. Its fast-math flags, if any, are the attachment [`Attachment::PHI_FLAGS`].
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
    /// Any other constant, in one normal spelling. It may hold `undef` or be poison.
    Other(Arc<str>),
}

/// An instruction that is kept as text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Opaque {
    /// Its text, without its result's name or its metadata.
    pub text: Template,
    /// What kind of instruction it is.
    pub kind: Kind,
    /// What it can do, from its opcode, its attributes and those of its callee.
    pub traits: Traits,
    /// What is known of its result.
    pub promise: Promise,
    /// Sizes, attributes and the like.
    pub detail: Detail,
    /// The types that its text gives its operands.
    pub operand_types: Box<[Type]>,
}

/// The kinds of opaque instruction that an analysis tells apart.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// A call of an integer intrinsic on modelled integers. The operator's operands come first.
    Intrinsic(Operator),
    /// A call of a `with.overflow` intrinsic on modelled integers. The two integers are the first operands.
    WithOverflow(Overflow),
    /// A call of `llvm.assume` without operand bundles. The condition is the first operand.
    Assume,
    /// Any other `call`. Its operands are the arguments, the callee and those of its bundles, in that order.
    Call {
        /// How many arguments it has.
        arguments: usize,
    },
    /// `invoke`, with operands as for a call. Successor 0 is the normal edge, on which alone its result exists.
    Invoke {
        /// How many arguments it has.
        arguments: usize,
    },
    /// `load`. Its operand is the address.
    Load,
    /// `store`. Its operands are the value and the address.
    Store,
    /// `alloca`.
    Alloca,
    /// A `getelementptr` that gives one pointer. Its first operand is the base.
    ElementAddress {
        /// Whether it is `inbounds`.
        inbounds: bool,
        /// The bytes that its constant indices add, and the bytes that one step of each other index adds, by operand
        /// number. `None` where a size is not fixed.
        offset: Option<(i64, Vec<(usize, i64)>)>,
    },
    /// `extractvalue`, with its indices.
    ExtractValue(Vec<u32>),
    /// `indirectbr`. Its operand is the address.
    IndirectBranch,
    /// Any other instruction, by its opcode.
    Other(&'static str),
}

bitflags::bitflags! {
    /// What running an instruction can do, and what may be done to it.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Traits: u16 {
        /// Its result may depend on memory.
        const READS = 1;
        /// It may change memory, or order accesses to it.
        const WRITES = 1 << 1;
        /// It matters beyond its result and memory: it may unwind or not return, or is volatile, atomic or a hint.
        const EFFECT = 1 << 2;
        /// It ends a block.
        const TERMINATOR = 1 << 3;
        /// It begins a block that only unwind edges may reach.
        const PAD = 1 << 4;
        /// It must not be copied: an `alloca`; a `noduplicate`, `convergent` or `returns_twice` call; inline assembly;
        /// the declaration of a `noalias` scope; `llvm.localescape`.
        const NO_COPY = 1 << 5;
        /// It has no effect and is never undefined, wherever it runs and whatever its operands.
        const SPECULATABLE = 1 << 6;
        /// Equal operands, and equal memory if it `READS`, give an equal result.
        const REPEATABLE = 1 << 7;
        /// It is undefined on a null address: a load or store that is not volatile, in address space 0, in a function
        /// without `null_pointer_is_valid`.
        const NEEDS_NON_NULL = 1 << 8;
        /// A `ret` must follow it directly: a `musttail` call, or `llvm.experimental.deoptimize`.
        const BEFORE_RETURN = 1 << 9;
        /// Its operands must stay as they are written: a lifetime marker, or a call with `swifterror`, `inalloca` or
        /// `preallocated` arguments, of inline assembly or of `llvm.is.constant`.
        const FIXED_OPERANDS = 1 << 10;
        /// It is a terminator whose edges cannot be led elsewhere: all opaque ones but `invoke`.
        const FIXED_EDGES = 1 << 11;
    }
}

impl Traits {
    /// Those of an instruction that computes its result from its operands alone.
    pub(crate) const PURE: Self = Self::SPECULATABLE.union(Self::REPEATABLE);
    /// Those of an instruction of which nothing is known.
    pub(crate) const ANYTHING: Self = Self::READS.union(Self::WRITES).union(Self::EFFECT);
}

/// What attributes and metadata say of a value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Promise {
    /// If there are any, the value is poison or in one of these inclusive intervals of bit patterns.
    /// A pointer that is known not to be null has the interval from 1 up.
    pub intervals: Vec<(u128, u128)>,
    /// The value is neither poison nor undef, or else behaviour is undefined.
    pub well_defined: bool,
}

/// An instruction's text in one normal spelling, with holes for its operands and labels.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Template {
    pub(crate) text: Box<str>,
}

/// One piece of an instruction's metadata.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Attachment {
    /// Its kind without the `!`, such as `dbg`.
    pub kind: Arc<str>,
    /// Its node as written, such as `!12`.
    pub node: Box<str>,
}

impl Attachment {
    /// The kind under which a phi keeps its fast-math flags. No metadata can have this name.
    pub const PHI_FLAGS: &str = " flags";
}

/// An instruction's metadata.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attachments(Option<Arc<Vec<Attachment>>>);

impl Attachments {
    /// All of them, in the order written.
    pub fn iter(&self) -> impl Iterator<Item = &Attachment> {
        self.0.iter().flat_map(|list| list.iter())
    }

    /// The node of the given kind. Of several, LLVM keeps the last.
    pub fn get(&self, kind: &str) -> Option<&str> {
        self.iter().filter(|attachment| &*attachment.kind == kind).last().map(|attachment| &*attachment.node)
    }

    /// Those whose kind passes `keep`.
    pub fn filtered(&self, keep: impl Fn(&str) -> bool) -> Self {
        self.iter().filter(|attachment| keep(&attachment.kind)).cloned().collect()
    }

    /// These, after a phi's fast-math flags if it has any.
    pub(crate) fn with_phi_flags(self, flags: Option<Box<str>>) -> Self {
        let Some(node) = flags else { return self };
        std::iter::once(Attachment { kind: Attachment::PHI_FLAGS.into(), node }).chain(self.iter().cloned()).collect()
    }
}

impl FromIterator<Attachment> for Attachments {
    fn from_iter<I: IntoIterator<Item = Attachment>>(attachments: I) -> Self {
        let mut list: Vec<_> = attachments.into_iter().collect();
        list.shrink_to_fit();
        Self((!list.is_empty()).then(|| Arc::new(list)))
    }
}
