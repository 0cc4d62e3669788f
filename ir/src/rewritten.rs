//! Reads, edits and prints a module one function at a time, so that only one is in memory, and in the processor's
//! caches.

use std::io::{self, Write};
use std::ops::Range;

use crate::module::without_byte_order_mark;
use crate::read::{self, Bodies};
use crate::write::Form;
use crate::{Function, Module, Printer, ReadError};

/// A module whose functions have been edited, and are now only text.
///
/// ```
/// let source = "define i8 @one() { ret i8 1 }";
/// let (rewritten, names) = thimble_ir::Rewritten::new(source, |mut function, _| {
///     function.mark_edited();
///     (function.signature().name.clone(), Some(function))
/// })?;
/// let mut text = Vec::new();
/// rewritten.write(&mut text)?;
/// assert_eq!((&*names[0], &text[..]), ("one", &b"define i8 @one() {\n  ret i8 1\n}"[..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Rewritten {
    module: Module,
    /// One for each definition.
    versions: Vec<Version>,
    /// The printed functions, one after another.
    text: String,
}

/// What has become of a function.
enum Version {
    Source,
    Text(Range<usize>),
    /// Printing it affects other text: a `blockaddress` must follow its labels, or a callee must be declared.
    Unprinted {
        function: Box<Function>,
        lacks_types: bool,
    },
}

impl Rewritten {
    /// Reads a module as [`Module::parse`] does. `edit` gets each function that is understood, with its place in the
    /// source, and returns a result and the new function. If it returns no function, the source is kept.
    ///
    /// An error in the module may be found after `edit` has seen some functions. In a module with typed pointers it may
    /// see a function twice, and only its second result counts.
    pub fn new<T>(
        source: impl Into<Vec<u8>>,
        mut edit: impl FnMut(Function, Range<usize>) -> (T, Option<Function>),
    ) -> Result<(Self, Vec<T>), ReadError> {
        let source = without_byte_order_mark(source.into());
        let (contents, mut versions, results, text) = read::with_bodies(&source, |mut bodies| {
            // Room that is never filled takes no memory, but a buffer that grows is copied to new pages.
            let (mut versions, mut results, mut text) = (Vec::new(), Vec::new(), String::with_capacity(source.len()));
            for index in 0..bodies.outline.definitions.len() {
                let span = bodies.outline.definitions[index].span.clone();
                versions.push(bodies.read(index)?.map_or(Version::Source, |function| {
                    bodies.with_completed(function, |bodies, function| {
                        let (result, function) = edit(function, span);
                        results.push(result);
                        function.map_or(Version::Source, |function| Version::of(function, bodies, &mut text))
                    })
                }));
            }
            Ok((bodies.finish(Vec::new())?, versions, results, text))
        })?;
        for version in &mut versions {
            if let Version::Unprinted { function, lacks_types: true } = version {
                function.set_types(contents.types.clone());
            }
        }
        Ok((Self { module: Module { source, contents }, versions, text }, results))
    }

    /// The module as it was read, except that [`Module::functions`] is empty.
    pub fn outline(&self) -> &Module {
        &self.module
    }

    /// Writes what [`Module::write`] would, after the same edits.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        self.module.write_forms(out, self.versions.iter().map(|version| version.form(&self.text)).collect(), &[])
    }
}

impl Version {
    /// A function that can be printed now is appended to `text`.
    fn of(mut function: Function, bodies: &Bodies, text: &mut String) -> Self {
        if bodies.is_as_read(&function) {
            return Self::Source;
        }
        let is_declared = |name| bodies.outline.by_name.contains_key(name);
        if function.addressed_blocks().next().is_some() || !function.named_globals().all(is_declared) {
            let lacks_types = bodies.take_back(&mut function);
            return Self::Unprinted { function: Box::new(function), lacks_types };
        }
        let start = text.len();
        Printer::new(&function).write_function(text);
        Self::Text(start..text.len())
    }

    fn form<'a>(&'a self, text: &'a str) -> Form<'a> {
        match self {
            Self::Source => Form::Source,
            Self::Text(span) => Form::Text(&text[span.clone()]),
            Self::Unprinted { function, .. } => Form::Printed(function),
        }
    }
}
