//! The reader of LLVM's textual IR, from LLVM 15 on.
//!
//! It makes two passes. The first, [`outline`], reads everything but the bodies of functions and metadata nodes, where
//! it only matches brackets. The second, [`bodies`], reads and verifies each function, with all attributes, types and
//! metadata available. It parses a repeated instruction only once, with [`patterns`]. Only types and constants
//! recurse, up to [`MAX_NESTING`].
//!
//! It checks what the passes and the oracle rely on. It is no substitute for LLVM's verifier on the rest.

mod attributes;
mod bodies;
mod body;
mod calls;
mod constants;
mod entities;
mod error;
mod flags;
mod floats;
mod fragments;
mod globals;
mod instructions;
pub(crate) mod lexer;
mod locals;
mod location;
mod memory;
mod metadata;
mod numbered;
mod outline;
mod parser;
mod patterns;
mod tags;
mod terminators;
mod types;

use std::borrow::Cow;
use std::sync::Arc;

pub(crate) use self::bodies::Bodies;
pub use self::entities::Symbol;
pub(crate) use self::entities::{Entity, EntityKind, entities};
pub use self::error::{Cause, ReadError, Reason};
use self::error::{Result, Stop};
pub use self::fragments::Fragment;
pub use self::location::Location;
pub(crate) use self::metadata::{as_attribute, speaks_of_result};
pub(crate) use self::outline::{Definition, Outline};
use self::parser::{Parser, Pointers};
use crate::queries::AccessTags;
use crate::{Function, Types, Untouchable};

/// How deeply types and constants may nest.
pub const MAX_NESTING: usize = 256;

/// The size of the largest module that is read.
pub const MAX_SOURCE_BYTES: usize = 2 << 30;

/// All that is read from a module's source.
#[derive(Clone)]
pub(crate) struct Contents {
    pub outline: Outline,
    pub types: Arc<Types>,
    pub functions: Vec<Function>,
    pub untouchable: Vec<Untouchable>,
    pub access_tags: Arc<AccessTags>,
    pointers: Pointers,
}

/// Reads a module that has no byte order mark.
pub(crate) fn module(source: &[u8]) -> std::result::Result<Contents, ReadError> {
    with_bodies(source, |mut bodies| {
        let mut functions = Vec::new();
        for index in 0..bodies.outline.definitions.len() {
            if let Some(function) = bodies.read(index)? {
                bodies.outline.definitions[index].function = Some(functions.len());
                functions.push(function);
            }
        }
        bodies.finish(functions)
    })
}

/// Makes the first pass over such a module, and leaves the second to `read`, which may have to start again once.
pub(crate) fn with_bodies<T>(
    source: &[u8],
    mut read: impl FnMut(Bodies) -> Result<T>,
) -> std::result::Result<T, ReadError> {
    if source.len() > MAX_SOURCE_BYTES {
        return Err(ReadError { line: 1, column: 1, cause: Cause::TooLarge });
    }
    let start = |pointers| Parser::new(source, 0, Cow::Owned(Types::starting()), pointers);
    let mut parser = start(Pointers::AsWritten);
    let mut result = Bodies::new(&mut parser).and_then(&mut read);
    // LLVM 15 distinguishes `i8*` from `i32*`, so edits must too. A module that mixes them up is meant for a later
    // LLVM, so it is read again with opaque pointers.
    let is_about_types = |stop: &Stop| matches!(stop, Stop::Invalid(_, Cause::WrongType { .. } | Cause::Invalid(_)));
    if parser.has_typed_pointers && result.as_ref().is_err_and(|stop| is_about_types(stop)) {
        result = Bodies::new(&mut start(Pointers::Opaque)).and_then(read);
    }
    result.map_err(|stop| stop.locate(source))
}

impl Contents {
    /// Reads a part of this module's source again, for its structure.
    pub fn read_again<T>(&self, text: &[u8], part: impl FnOnce(&mut Parser) -> Result<T>) -> Option<T> {
        let mut parser = Parser::new(text, 0, Cow::Borrowed(&*self.types), self.pointers);
        (parser.keeps_elements, parser.metadata_uses) = (true, Default::default());
        let result = part(&mut parser).ok()?;
        // Reject the result if it added a type, whose id would be meaningless in the module's table.
        matches!(parser.types, Cow::Borrowed(_)).then_some(result)
    }
}
