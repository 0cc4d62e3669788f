//! LLVM IR as Thimble reads, edits and writes it, and the certificates that justify a rewrite.

mod builder;
pub mod certificate;
mod definedness;
mod detail;
mod dominators;
mod expression;
mod function;
mod hazards;
mod instruction;
mod location;
mod loops;
mod module;
mod name;
mod read;
mod template;
mod types;
mod verify;
mod write;

pub use builder::Builder;
pub use certificate::{Certificate, Checker, Verdict};
pub use definedness::Definedness;
pub use detail::{Access, Allocation, Call, Detail, ValueAttributes, ValueFlags};
pub use dominators::{Dominators, Frontiers, Point, Positions, Scopes};
pub use expression::{Expression, Form};
pub use function::{Block, Edge, Function, FunctionTraits, Profile, Signature, Slot, Target, Value};
pub use instruction::{Attachment, Attachments, Constant, Kind, Node, Op, Opaque, Promise, Template, Traits};
pub use location::Location;
pub use loops::LoopNest;
pub use module::{Global, GlobalKind, Module, Untouchable};
pub use name::Quoted;
pub use read::{Cause, MAX_NESTING, MAX_SOURCE_BYTES, ReadError, Reason};
pub use template::Piece;
pub use types::{DataLayout, FloatFormat, POINTER_WIDTH, Shape, Type, TypeId, Types};
pub use verify::{VerifyError, verify};
pub use write::Printer;
