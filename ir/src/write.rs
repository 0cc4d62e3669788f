//! The writer. It copies the source, and prints a function only if it was edited.
//!
//! Printing can change a block's label, so each `blockaddress` in copied text is patched to follow it.

mod globals;
mod names;
mod printer;
mod spelling;

use std::borrow::Cow;
use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::globals::{spell_global, spell_value};
pub use self::printer::Printer;
pub(crate) use self::spelling::{listed, spell, spell_fast_math, spell_prototype};
pub use self::spelling::{spell_attribute, spell_constant, spell_convention};
use crate::read::Definition;
use crate::read::lexer::block_addresses;
use crate::{Function, Module, Quoted, name};

/// The new label of each addressed block in the functions that are printed, by function and label in the source.
#[derive(Default)]
struct Relabelling(FxHashMap<Arc<str>, FxHashMap<Arc<str>, String>>);

impl Relabelling {
    fn of<'a>(printed: impl IntoIterator<Item = &'a Function>) -> Self {
        let labels = |function: &Function| {
            let printer = Printer::new(function);
            let kept = function.addressed_blocks().filter(|&(_, block)| function.has_block(block));
            let labels = kept.map(|(old, block)| (old.clone(), printer.block(block).to_string())).collect();
            (function.signature().name.clone(), labels)
        };
        Self(printed.into_iter().filter(|function| function.addressed_blocks().next().is_some()).map(labels).collect())
    }

    /// A text that starts and ends between tokens, with the new labels.
    fn patch<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        if self.0.is_empty() {
            return Cow::Borrowed(text);
        }
        let (mut patched, mut copied) = (Vec::new(), 0);
        for (function, label) in block_addresses(text) {
            let [function, old] = [function, label].map(|token| name::normal(token.bare(text)));
            if let Some(new) = self.0.get(&*function).and_then(|labels| labels.get(&*old)) {
                patched.extend(&text[copied..label.start]);
                patched.extend(new.bytes());
                copied = label.end;
            }
        }
        if copied == 0 {
            return Cow::Borrowed(text);
        }
        patched.extend(&text[copied..]);
        Cow::Owned(patched)
    }
}

/// How a function of the source is written.
pub(crate) enum Form<'a> {
    Source,
    /// It has been printed, and none of its own blocks is addressed.
    Text(&'a str),
    Printed(&'a Function),
    Declaration,
}

impl Module {
    /// Writes the module. What was not edited comes out byte for byte.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let form = |definition: &Definition| match definition.function.map(|index| &self.functions()[index]) {
            Some(function) if !self.has_source_of(function) => Form::Printed(function),
            _ => Form::Source,
        };
        self.write_forms(out, self.contents.outline.definitions.iter().map(form).collect(), self.appended())
    }

    /// What [`Self::write`] writes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.source.len());
        self.write(&mut bytes).expect("writing to memory cannot fail");
        bytes
    }

    /// The module with only this body, which is one of its functions or a version of one. The other functions become
    /// declarations, but for those that a `blockaddress` or an alias needs, which stay as they were read.
    pub fn extract(&self, function: &Function) -> Vec<u8> {
        self.extract_body(&function.signature().name, Some(function).filter(|function| !self.has_source_of(function)))
    }

    /// As [`Self::extract`], with the body that the function of this name had when it was read.
    pub fn extract_original(&self, name: &str) -> Vec<u8> {
        self.extract_body(name, None)
    }

    fn extract_body(&self, name: &str, edited: Option<&Function>) -> Vec<u8> {
        let outline = &self.contents.outline;
        let is_in_source = |global: &usize| outline.definitions.binary_search_by_key(global, |it| it.global).is_ok();
        let global = outline.by_name.get(name).copied().filter(is_in_source);
        let form = |definition: &Definition| match Some(definition.global) == global {
            true => edited.map_or(Form::Source, Form::Printed),
            false if definition.is_pinned => Form::Source,
            false => Form::Declaration,
        };
        let appended = edited.filter(|_| global.is_none()).map_or(&[][..], std::slice::from_ref);
        let mut bytes = Vec::new();
        self.write_forms(&mut bytes, outline.definitions.iter().map(form).collect(), appended)
            .expect("writing to memory cannot fail");
        bytes
    }

    pub(crate) fn write_forms(&self, out: &mut impl Write, forms: Vec<Form>, appended: &[Function]) -> io::Result<()> {
        let printed =
            forms.iter().filter_map(|form| if let Form::Printed(function) = form { Some(*function) } else { None });
        let printed: Vec<_> = printed.chain(appended).collect();
        let relabelling = Relabelling::of(printed.iter().copied());
        let (mut copied, mut text) = (0, String::new());
        for (definition, form) in self.contents.outline.definitions.iter().zip(&forms) {
            if matches!(form, Form::Source) {
                continue;
            }
            out.write_all(&relabelling.patch(&self.source[copied..definition.span.start]))?;
            match form {
                Form::Source => unreachable!("it is copied with the text around it"),
                Form::Text(text) => out.write_all(&relabelling.patch(text.as_bytes()))?,
                Form::Printed(function) => {
                    text.clear();
                    Printer::relabelled(function, &relabelling).write_function(&mut text);
                    out.write_all(text.as_bytes())?;
                }
                Form::Declaration => {
                    out.write_all(&[b"declare ", &self.source[definition.prototype.clone()]].concat())?
                }
            }
            copied = definition.span.end;
        }
        out.write_all(&relabelling.patch(&self.source[copied..]))?;
        for function in appended {
            writeln!(out, "\n{}", Printer::relabelled(function, &relabelling))?;
        }
        self.write_missing_declarations(out, &printed)
    }

    /// Declares each function that printed code calls and the module lacks, such as an intrinsic that a pass brought in.
    fn write_missing_declarations(&self, out: &mut impl Write, printed: &[&Function]) -> io::Result<()> {
        let mut known: FxHashSet<&str> = printed.iter().map(|function| &*function.signature().name).collect();
        for function in
            printed.iter().filter(|function| function.named_globals().any(|name| self.global(name).is_none()))
        {
            for value in function.all_instructions() {
                let (Some(name), Some(call)) = (function.callee_name(value), function.call(value)) else { continue };
                if self.global(name).is_some() || !known.insert(name) {
                    continue;
                }
                let Some(crate::Shape::Function { result, parameters, variadic }) =
                    function.types().shape(call.site.ty)
                else {
                    continue;
                };
                let shown = |&ty| function.types().display(ty).to_string();
                let parameters = listed(parameters.iter().map(shown).chain(variadic.then(|| "...".to_owned())));
                writeln!(out, "\ndeclare {} @{}({parameters})", shown(result), Quoted(name))?;
            }
        }
        Ok(())
    }
}

/// What [`Module::write`] writes, with U+FFFD for bytes that are not UTF-8.
impl fmt::Display for Module {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&String::from_utf8_lossy(&self.to_bytes()))
    }
}

/// The function as LLVM would print it, from `define` to the closing brace.
impl fmt::Display for Function {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        Printer::relabelled(self, &Relabelling::of([self])).fmt(out)
    }
}
