//! A module: its source, and the functions and globals that were read from it.

use std::fmt;
use std::sync::Arc;

use thimble_semantics::{Interface, Shape};

use crate::read::{self, Contents};
use crate::{
    Constant, Expression, Form, Function, Global, Marker, Metadata, MetadataNode, ReadError, Reason, Type, Types,
};

/// A module of LLVM IR. Its bodies are edited in place, and all else with an [`crate::Editor`].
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

impl Module {
    /// Reads and verifies a module. A byte order mark is dropped, as LLVM rejects it.
    pub fn parse(source: impl Into<Vec<u8>>) -> Result<Self, ReadError> {
        let source = without_byte_order_mark(source.into());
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
        match self.definition(name) {
            Some(definition) => Some(&self.functions()[definition.function?]),
            None => self.appended().iter().find(|function| &*function.signature().name == name),
        }
    }

    /// Whether a function is exactly as this module read it: not edited, and not taken from another module.
    pub(crate) fn has_source_of(&self, function: &Function) -> bool {
        let tags = function.access_tags.as_ref();
        !function.is_edited() && tags.is_some_and(|tags| Arc::ptr_eq(tags, &self.contents.access_tags))
    }

    pub(crate) fn definition(&self, name: &str) -> Option<&read::Definition> {
        let outline = &self.contents.outline;
        let number = outline.definitions.binary_search_by_key(outline.by_name.get(name)?, |it| it.global).ok()?;
        Some(&outline.definitions[number])
    }

    /// The interface of the function with this name.
    pub fn interface(&self, name: &str) -> Option<&Arc<Interface>> {
        self.function(name)
            .map(|function| &function.signature().interface)
            .or_else(|| self.global(name)?.interface.as_ref())
    }

    /// The labels that a `blockaddress` names in a function, in the order of the source and with repetitions.
    pub fn addressed_labels(&self, function: &str) -> &[Arc<str>] {
        self.definition(function).map_or(&[], |definition| &definition.addressed)
    }

    /// The functions whose bodies are not understood.
    pub fn untouchable(&self) -> &[Untouchable] {
        &self.contents.untouchable
    }

    /// Adds a function from a [`crate::Builder`], under a name that the module does not have. It is written last, and
    /// so is a declaration for each of its callees that the module lacks.
    pub fn append(&mut self, mut function: Function) {
        let map = Arc::make_mut(&mut self.contents.types).adopt(function.types());
        function.move_to(self.contents.types.clone(), &map);
        function.mark_edited();
        let (signature, outline) = (function.signature(), &mut self.contents.outline);
        let global = Global::function(signature.name.clone(), signature.interface.clone());
        let address_space = self.contents.types.data_layout().program_address_space;
        outline.by_name.insert(signature.name.clone(), outline.globals.len());
        outline.globals.push(Global { is_defined: true, address_space, ..global });
        self.contents.functions.push(function);
    }

    /// The type of this shape, which is added if it is new.
    pub fn intern(&mut self, shape: Shape) -> Type {
        self.types().find(&shape).unwrap_or_else(|| {
            let ty = Arc::make_mut(&mut self.contents.types).intern(shape);
            self.contents.functions.iter_mut().for_each(|function| function.set_types(self.contents.types.clone()));
            ty
        })
    }

    pub(crate) fn appended(&self) -> &[Function] {
        self.functions().get(self.contents.outline.definitions.len() - self.untouchable().len()..).unwrap_or_default()
    }

    /// Its types, with their sizes and its data layout.
    pub fn types(&self) -> &Types {
        &self.contents.types
    }

    /// Its `target triple`.
    pub fn triple(&self) -> Option<&str> {
        self.contents.outline.triple.as_deref()
    }

    /// Its variables, functions and aliases, in the order written.
    pub fn globals(&self) -> &[Global] {
        &self.contents.outline.globals
    }

    /// The global of this name.
    pub fn global(&self, name: &str) -> Option<&Global> {
        self.contents.outline.by_name.get(name).map(|&index| &self.globals()[index])
    }

    /// The value that a variable is written with, or what an alias stands for. It is read anew at each call.
    pub fn written_value(&self, global: &Global) -> Option<Expression> {
        let (ty, span) = global.initializer.clone()?;
        self.contents.read_again(&self.source[span], |parser| match ty {
            Some(ty) => parser.constant(ty),
            None => parser.aliasee(),
        })
    }

    /// The same, unless the variable is `externally_initialized`.
    pub fn initializer(&self, global: &Global) -> Option<Expression> {
        self.written_value(global).filter(|_| !global.has(Marker::ExternallyInitialized))
    }

    /// The node `!number`. It is read anew at each call; `None` if it is not understood.
    pub fn metadata(&self, number: u32) -> Option<MetadataNode> {
        let start = self.contents.outline.metadata.get(number.into())?;
        self.contents.read_again(&self.source[start as usize..], |parser| parser.metadata_node())
    }

    /// What a piece of metadata holds, be it written in place or in a numbered node.
    pub fn resolved(&self, metadata: &Metadata) -> Option<Metadata> {
        if let Metadata::Node(number) = metadata {
            Some(self.metadata(*number)?.contents)
        } else {
            Some(metadata.clone())
        }
    }

    /// Each named node, such as `llvm.module.flags`, in the order written; `None` for one that is not understood.
    pub fn named_metadata(&self) -> impl Iterator<Item = (&Arc<str>, Option<Metadata>)> {
        let read = |start: usize| self.contents.read_again(&self.source[start..], |parser| parser.metadata());
        self.contents.outline.named_metadata.iter().map(move |(name, start)| (name, read(*start)))
    }

    /// How the comdat of this name is linked, such as `any`.
    pub fn comdat(&self, name: &str) -> Option<&str> {
        self.contents.outline.comdats.get(name).map(|kind| &**kind)
    }

    /// The lines of its `module asm`, each after its options.
    pub fn assembly(&self) -> &[[Arc<str>; 2]] {
        &self.contents.outline.assembly
    }
}

pub(crate) fn without_byte_order_mark(mut source: Vec<u8>) -> Vec<u8> {
    const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();
    if source.starts_with(BYTE_ORDER_MARK) {
        source.drain(..BYTE_ORDER_MARK.len());
    }
    source
}

impl Function {
    /// The structure of one of its constants. `None` for any other value, and for the address of a new block.
    pub fn expression(&self, value: crate::Value) -> Option<Expression> {
        let form = match self.as_constant(value)? {
            Constant::Integer(pattern) => Form::Integer(*pattern),
            Constant::Undef => Form::Undef,
            Constant::Poison => Form::Poison,
            Constant::Global { name, .. } => Form::Global(name.clone()),
            Constant::BlockAddress(block) => Form::BlockAddress {
                function: self.signature().name.clone(),
                label: self.address_label(*block)?.clone(),
            },
            Constant::Other(literal) => return Some(literal.expression().clone()),
        };
        Some(Expression { ty: self[value].ty, form })
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "a module of {} bytes and {} functions", self.source.len(), self.functions().len())
    }
}
