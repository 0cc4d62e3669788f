//! A module: its source, and the functions and globals that were read from it.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::read::lexer::{self, Lexeme};
use crate::read::{self, Contents};
use crate::{Constant, Expression, Form, Function, ReadError, Reason, Type, Types};

/// A module of LLVM IR.
///
/// ```
/// let source = "define i8 @one() { ret i8 1 } ; kept as it is";
/// let module = thimble_ir::Module::parse(source)?;
/// assert_eq!(&*module.functions()[0].signature().name, "one");
/// assert_eq!(module.to_bytes(), source.as_bytes());
/// # Ok::<(), thimble_ir::ReadError>(())
/// ```
#[derive(Clone)]
pub struct Module {
    pub(crate) source: Vec<u8>,
    pub(crate) contents: Contents,
}

/// A function whose body is not understood, and so is written back as it is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Untouchable {
    /// Its name, without `@`.
    pub name: Arc<str>,
    /// Why.
    pub reason: Reason,
}

/// What a global is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GlobalKind {
    /// A variable.
    Variable,
    /// A variable that is never written.
    Constant,
    /// A function, with or without a body.
    Function,
    /// An `alias`.
    Alias,
    /// An `ifunc`.
    IndirectFunction,
}

/// Anything that has a name with `@`.
#[derive(Clone, Debug, PartialEq)]
pub struct Global {
    /// Its name, without `@`.
    pub name: Arc<str>,
    /// What it is.
    pub kind: GlobalKind,
    /// The type of what is at its address.
    pub ty: Type,
    /// Its linkage, as LLVM spells it.
    pub linkage: &'static str,
    /// Whether the module has its body or initial value.
    pub is_defined: bool,
    /// The address space that it states.
    pub address_space: u32,
    /// The alignment that it states, in bytes.
    pub alignment: Option<u64>,
    /// Whether it has `!absolute_symbol`, and so any number for its address.
    pub is_absolute: bool,
    pub(crate) initializer: Option<(Type, Range<usize>)>,
}

impl Global {
    pub(crate) fn new(name: Arc<str>, linkage: &'static str) -> Self {
        Self {
            name,
            kind: GlobalKind::Variable,
            ty: Type::Void,
            linkage,
            is_defined: false,
            address_space: 0,
            alignment: None,
            is_absolute: false,
            initializer: None,
        }
    }

    /// Whether its address is certainly that of an object.
    pub(crate) fn has_object(&self) -> bool {
        let is_indirect = matches!(self.kind, GlobalKind::Alias | GlobalKind::IndirectFunction);
        !is_indirect && !self.is_absolute && self.linkage != "extern_weak"
    }
}

impl Module {
    /// Reads and verifies a module. A byte order mark is dropped, as LLVM rejects it.
    pub fn parse(source: impl Into<Vec<u8>>) -> Result<Self, ReadError> {
        const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();
        let mut source = source.into();
        if source.starts_with(BYTE_ORDER_MARK) {
            source.drain(..BYTE_ORDER_MARK.len());
        }
        Ok(Self { contents: read::module(&source)?, source })
    }

    /// A module with nothing in it but its `source_filename`.
    pub fn new(source_filename: &str) -> Self {
        let source = format!("source_filename = \"{}\"\n", crate::name::escape(source_filename.as_bytes()));
        Self::parse(source).expect("any name can be escaped")
    }

    /// The functions whose bodies are understood, in the order written.
    pub fn functions(&self) -> &[Function] {
        &self.contents.functions
    }

    /// The same, to edit. Each must keep its place and its name.
    pub fn functions_mut(&mut self) -> &mut [Function] {
        &mut self.contents.functions
    }

    /// The understood function of this name.
    pub fn function(&self, name: &str) -> Option<&Function> {
        let outline = &self.contents.outline;
        let Some(global) = outline.by_name.get(name) else {
            return self.appended().iter().find(|function| &*function.signature().name == name);
        };
        let definition = outline.definitions.binary_search_by_key(global, |definition| definition.global).ok()?;
        Some(&self.functions()[outline.definitions[definition].function?])
    }

    /// The functions whose bodies are not understood.
    pub fn untouchable(&self) -> &[Untouchable] {
        &self.contents.untouchable
    }

    /// Adds a function from a [`crate::Builder`], under a name that the module does not have. It is written last, and
    /// so is a declaration for each of its callees that the module lacks.
    pub fn append(&mut self, mut function: Function) {
        function.set_types(self.contents.types.clone());
        function.mark_edited();
        self.contents.functions.push(function);
    }

    pub(crate) fn appended(&self) -> &[Function] {
        &self.functions()[self.contents.outline.definitions.len() - self.untouchable().len()..]
    }

    /// Its types, with their sizes and its data layout.
    pub fn types(&self) -> &Types {
        &self.contents.types
    }

    /// Its `target triple`.
    pub fn triple(&self) -> Option<&str> {
        self.contents.outline.triple.as_deref()
    }

    /// The variables, functions and aliases in its source, in the order written.
    pub fn globals(&self) -> &[Global] {
        &self.contents.outline.globals
    }

    /// The global of this name.
    pub fn global(&self, name: &str) -> Option<&Global> {
        self.contents.outline.by_name.get(name).map(|&index| &self.globals()[index])
    }

    /// A variable's initial value, unless it is external or `externally_initialized`; or what an alias stands for.
    /// It is read anew at each call.
    pub fn initializer(&self, global: &Global) -> Option<Expression> {
        let (ty, span) = global.initializer.clone()?;
        self.contents.expression(ty, &self.source[span])
    }

    /// The structure of a constant that one of its functions uses. `None` for a [`Constant::BlockAddress`], for inline
    /// assembly and for metadata. It is read anew at each call.
    pub fn expression(&self, ty: Type, constant: &Constant) -> Option<Expression> {
        let form = match constant {
            Constant::Integer(pattern) => Form::Integer(*pattern),
            Constant::Undef => Form::Undef,
            Constant::Poison => Form::Poison,
            Constant::Global { name, .. } => Form::Global(name.clone()),
            Constant::BlockAddress(_) => return None,
            Constant::Other(text) => return self.contents.expression(ty, text.as_bytes()),
        };
        Some(Expression { ty, form })
    }

    /// The source of the metadata node `!number`, after the `=`.
    pub fn metadata(&self, number: u64) -> Option<&[u8]> {
        let start = self.contents.outline.metadata.get(number)? as usize;
        let last = lexer::tokens(&self.source, start)
            .find(|token| matches!(token.kind, Lexeme::Mark(b'(' | b'{') | Lexeme::String | Lexeme::MetadataNumber))?;
        let is_group = matches!(last.kind, Lexeme::Mark(_));
        Some(&self.source[start..if is_group { lexer::group_end(&self.source, last.start, drop)? } else { last.end }])
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "a module of {} bytes and {} functions", self.source.len(), self.functions().len())
    }
}
