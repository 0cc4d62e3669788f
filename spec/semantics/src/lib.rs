//! The semantics of LLVM IR, following its Language Reference.
//!
//! [`step`] executes one instruction in a [`Domain`]: concretely for the interpreter, and symbolically for the
//! checkers. [`Summary`] says, without looking at operands, what an instruction can do and how it may be transformed.
//! Each attribute and each kind of metadata has a [`Role`], which says whether an optimizer may add it or drop it.
//!
//! Nothing here knows about functions, blocks or text. Anything without defined semantics is treated conservatively: it
//! must be the same on both sides of a comparison, nothing is inferred across it, and a run that meets it either stops
//! or is marked as doubtful.

mod attribute;
mod call;
mod domain;
mod ieee;
mod instruction;
mod intrinsic;
mod keywords;
pub mod library;
mod metadata;
mod step;
mod summary;
mod types;
mod value;

pub use attribute::{
    Attribute, Attributes, Captured, Captures, DenormalMode, Denormals, Flag, Location, MemoryEffects, ModRef,
    Parameterized, Role, Typed,
};
pub use call::{Assumption, Bundle, Call, CallForm, Convention, Interface, Tail};
pub use domain::{
    Arithmetic, Domain, Environment, Lifetime, Provenance, Rounding, Site, Step, Storage, Truth, Visible,
};
pub use instruction::{
    Access, Alloca, Atomic, Cast, Clause, FastMath, FloatClass, FloatOp, FloatPredicate, Funclet, Gep, GepFlags, Inst,
    Ordering, Update,
};
pub use intrinsic::{FloatIntrinsic, Intrinsic, Reduction, Special, X86};
pub use metadata::{AccessTag, MetadataKind, TagStep};
pub use step::{constrain, decide, flagged, pass_by_value, read_value, step, write_value};
pub use summary::{Extent, Model, Offset, Promise, Summary, Traits};
pub use types::{DataLayout, FloatFormat, POINTER_WIDTH, Shape, Type, TypeId, Types};
pub use value::{Scalar, ScalarOf, Value, ValueOf, filled};
