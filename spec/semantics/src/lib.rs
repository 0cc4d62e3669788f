//! What LLVM's IR means, after its Language Reference.
//!
//! [`step`] runs one instruction in a [`Domain`]: on numbers for the interpreter, and on symbols for the checkers.
//! [`Summary`] tells, without operands, what an instruction can do and what may be done to it. Each attribute and each
//! kind of metadata has a [`Role`], which says whether an optimizer may add it or drop it.
//!
//! Nothing here knows functions, blocks or text. What has no stated meaning fails safe: it must be the same on both
//! sides of a comparison, nothing is inferred across it, and a run does not go past it unremarked.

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
