//! LLVM IR as Thimble reads, edits and writes it.

mod builder;
mod choice;
mod definedness;
mod dominators;
mod editor;
mod expression;
mod function;
mod global;
mod hazards;
mod instruction;
mod loops;
mod metadata;
mod module;
mod name;
mod provenance;
mod queries;
mod read;
mod refresh;
mod rewritten;
mod template;
mod verify;
mod write;

pub use builder::Builder;
pub use choice::{Arm, Choice, Demands};
pub use definedness::Definedness;
pub use dominators::{Dominators, Frontiers, Point, Positions, Scopes};
pub use editor::{Editor, Extractor};
pub use expression::{AssemblyFlag, Derivation, Expression, Form, Literal};
pub use function::{Block, Edge, Function, FunctionTraits, Profile, Signature, Successor, Target, Value};
pub use global::{Companion, Global, GlobalKind, Linkage, Marker, Property, Setting};
pub use instruction::{Constant, Node, Op, Opaque, Template};
pub use loops::{LoopMarks, LoopNest};
pub use metadata::{Attachment, AttachmentKind, Attachments, Metadata, MetadataNode};
pub use module::{Module, Untouchable};
pub use name::Quoted;
pub use provenance::Provenance;
pub use read::{Cause, Fragment, Location, MAX_NESTING, MAX_SOURCE_BYTES, ReadError, Reason, Symbol};
pub use rewritten::Rewritten;
use template::Piece;
pub use thimble_semantics::{
    AccessTag, DataLayout, FloatFormat, Inst, MetadataKind, Model, POINTER_WIDTH, Promise, Role, Shape, Traits, Type,
    TypeId, Types,
};
pub use verify::{VerifyError, verify};
pub use write::{Printer, spell_attribute, spell_constant, spell_convention};
