//! The reader of LLVM's textual IR, from LLVM 15 on.
//!
//! It makes two passes. The first, [`outline`], reads everything but the bodies of functions and metadata nodes, where
//! it only matches brackets. The second, [`body`], reads and verifies each function, with all attributes, types and
//! metadata available. Only types and constants recurse, up to [`MAX_NESTING`].
//!
//! It checks what the passes and the oracle rely on. It is no substitute for LLVM's verifier on the rest.

mod attributes;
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
mod tags;
mod terminators;
mod types;

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::body::{Body, Shared};
pub use self::entities::Symbol;
pub(crate) use self::entities::{Entity, EntityKind, entities};
pub use self::error::{Cause, ReadError, Reason};
use self::error::{Result, Stop, invalid};
pub use self::fragments::Fragment;
use self::lexer::Token;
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
    if source.len() > MAX_SOURCE_BYTES {
        return Err(ReadError { line: 1, column: 1, cause: Cause::TooLarge });
    }
    let start = |pointers| Parser::new(source, 0, Cow::Owned(Types::starting()), pointers);
    let mut parser = start(Pointers::AsWritten);
    let mut result = contents(&mut parser);
    // LLVM 15 distinguishes `i8*` from `i32*`, so edits must too. A module that mixes them up is meant for a later
    // LLVM, so it is read again with opaque pointers.
    let is_about_types = |stop: &Stop| matches!(stop, Stop::Invalid(_, Cause::WrongType { .. } | Cause::Invalid(_)));
    if parser.has_typed_pointers && result.as_ref().is_err_and(|stop| is_about_types(stop)) {
        result = contents(&mut start(Pointers::Opaque));
    }
    result.map_err(|stop| stop.locate(source))
}

fn contents(parser: &mut Parser) -> Result<Contents> {
    let mut outline = parser.outline(|_, _| {})?;
    parser.keeps_elements = true;
    let mut addressed = addressed_labels(parser);
    // A `uselistorder` depends on how often a global or constant is used, which an edit to any function can change.
    let has_use_lists = lexer::find_word(parser.source, "uselistorder").next().is_some();
    let unknown_layout = parser.types.data_layout().unknown_part().map(|part| error::excerpt(part.as_bytes()));
    let refusal = unknown_layout.map(Reason::UnknownLayout).or(has_use_lists.then_some(Reason::UseListOrder));
    let (mut functions, mut untouchable, mut shared) = (Vec::new(), Vec::new(), Shared::default());
    for index in 0..outline.definitions.len() {
        let name = outline.globals[outline.definitions[index].global].name.clone();
        let labels = addressed.remove(&*name).unwrap_or_default();
        outline.definitions[index].is_pinned |= !labels.is_empty();
        outline.definitions[index].addressed = labels.iter().map(|&label| parser.name(label).into()).collect();
        let result = match &refusal {
            Some(reason) => error::unsupported(0, reason.clone()),
            None => Body::read(parser, &outline, &mut shared, &outline.definitions[index], &labels),
        };
        match result.map_err(|stop| *stop) {
            Ok(function) => {
                outline.definitions[index].function = Some(functions.len());
                functions.push(function);
            }
            Err(Stop::Unsupported(_, reason)) => untouchable.push(Untouchable { name, reason }),
            // An undefined type is reported first, because it is the cause of any error that involves it.
            Err(stop) => return parser.check_types().and(Err(Box::new(stop))),
        }
    }
    if let Some(label) = addressed.values().flatten().min_by_key(|label| label.start) {
        return invalid(label.start, Cause::Undefined(parser.describe(*label)));
    }
    parser.check_uses(&outline)?;
    let types = Arc::new(std::mem::replace(&mut parser.types, Cow::Owned(Types::starting())).into_owned());
    let tags = tags::read(parser.source, &outline, shared.access_tags.into_iter().collect());
    for function in &mut functions {
        function.set_types(types.clone());
        function.set_access_tags(tags.clone());
    }
    let pointers = if parser.has_typed_pointers { parser.pointers } else { Pointers::Opaque };
    Ok(Contents { outline, types, functions, untouchable, access_tags: tags, pointers })
}

/// The labels that a `blockaddress` names anywhere, by function.
fn addressed_labels<'a>(parser: &Parser<'a>) -> FxHashMap<Cow<'a, str>, Vec<Token>> {
    let mut labels: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (function, label) in lexer::block_addresses(parser.source) {
        labels.entry(parser.name(function)).or_default().push(label);
    }
    labels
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
