//! Why two functions, or two modules, cannot be compared.

use std::fmt;
use std::sync::Arc;

use thimble_ir::{Quoted, Reason};

/// Why two functions, or two modules, cannot be compared.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mismatch {
    /// The data layout or the target triple differs.
    Target,
    /// The module's assembly differs.
    Assembly,
    /// The module flag of this name differs.
    ModuleFlag(Arc<str>),
    /// The named metadata of this name differs.
    NamedMetadata(Arc<str>),
    /// The function's type, linkage or attributes differ, in this way.
    Signature(String),
    /// The global of this name differs, in this way.
    Global(Arc<str>, String),
    /// Only the original has the global of this name, which other modules may need.
    Removed(Arc<str>),
    /// Only the result has the global of this name, and puts it in a section, such as that of constructors.
    NewInSection(Arc<str>),
    /// Only the result defines this name, and its definition may take the place of one elsewhere.
    NewSymbol(Arc<str>),
    /// The reader does not understand a body.
    Untouchable(Reason),
    /// An edited function is not valid, for this reason.
    Invalid(String),
    /// The function's meaning rests on this, which is not modelled.
    Unmodelled(String),
}

impl fmt::Display for Mismatch {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Target => write!(out, "the data layout or the target differs"),
            Self::Assembly => write!(out, "the module's assembly differs"),
            Self::ModuleFlag(name) => write!(out, "the module flag \"{name}\" differs"),
            Self::NamedMetadata(name) => write!(out, "!{name} differs"),
            Self::Signature(what) => write!(out, "the signature differs: {what}"),
            Self::Global(name, what) => write!(out, "@{} differs: {what}", Quoted(name)),
            Self::Removed(name) => write!(out, "@{} is removed, though other modules may need it", Quoted(name)),
            Self::NewInSection(name) => {
                write!(out, "@{} is new, in a section that may give it an effect", Quoted(name))
            }
            Self::NewSymbol(name) => {
                write!(out, "@{} is new, and may take the place of another of its name", Quoted(name))
            }
            Self::Untouchable(reason) => write!(out, "a body is not understood: {reason}"),
            Self::Invalid(reason) => write!(out, "a body is not valid: {reason}"),
            Self::Unmodelled(what) => write!(out, "{what} is not modelled"),
        }
    }
}
