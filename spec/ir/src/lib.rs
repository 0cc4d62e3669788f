//! LLVM IR as Thimble reads, edits and writes it, and the certificates that justify a rewrite.

pub mod certificate;
mod definedness;
mod dominators;
mod function;
mod hazards;
mod instruction;
mod loops;
mod types;

pub use certificate::{Certificate, Checker, Verdict};
pub use definedness::Definedness;
pub use dominators::{Dominators, Frontiers, Point, Positions, Scopes};
pub use function::{Block, Edge, Function, FunctionTraits, Profile, Signature, Slot, Target, Value};
pub use instruction::{Attachment, Attachments, Constant, Kind, Node, Op, Opaque, Promise, Template, Traits};
pub use loops::LoopNest;
pub use types::{POINTER_WIDTH, Type, TypeId};
