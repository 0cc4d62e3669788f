//! LLVM IR as Thimble reads, edits and writes it, and the certificates that justify a rewrite.

mod function;
mod instruction;
mod types;

pub use function::{Block, Edge, Function, FunctionTraits, Profile, Signature, Slot, Target, Value};
pub use instruction::{Attachment, Attachments, Constant, Kind, Node, Op, Opaque, Promise, Template, Traits};
pub use types::{POINTER_WIDTH, Type, TypeId};
