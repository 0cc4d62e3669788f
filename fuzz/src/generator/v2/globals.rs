//! Everything outside the function bodies: global variables, declarations and numbered metadata.

use std::sync::{Arc, LazyLock};

use thimble_ir::{
    Companion, Expression, Form, Function, Global, GlobalKind, Linkage, Literal, Metadata, MetadataNode, Module,
    Property, Shape, Symbol, Type, Value,
};
use thimble_semantics::Interface;

use super::Writer;
use super::types::{INT, LONG};

const PERSONALITY: &str = "__gxx_personality_v0";

/// The module so far.
pub(super) struct Globals {
    /// Holds the finished functions. Each builder starts from its types, and only adds to them.
    pub module: Module,
    variables: Vec<(Global, Expression)>,
    /// The functions whose headers need more than the module would print by default, such as attributes or a linkage.
    functions: Vec<Global>,
    nodes: Vec<MetadataNode>,
}

impl Globals {
    pub fn new() -> Self {
        static EMPTY: LazyLock<Module> = LazyLock::new(|| Module::new(""));
        Self { module: EMPTY.clone(), variables: Vec::new(), functions: Vec::new(), nodes: Vec::new() }
    }

    pub fn add_function(&mut self, function: Function, linkage: Linkage, has_invoke: bool) {
        let (name, interface) = (function.signature().name.clone(), function.signature().interface.clone());
        self.module.append(function);
        let mut global = Global::function(name, interface);
        (global.is_defined, global.linkage) = (true, linkage);
        if has_invoke {
            let ty = self.module.intern(Shape::Function { result: INT, parameters: Vec::new(), variadic: true });
            self.declare(PERSONALITY, || Interface::plain(ty, 0));
            let address = Expression { ty: Type::POINTER, form: Form::Global(PERSONALITY.into()) };
            global.properties.push(Property::Companion(Companion::Personality, address));
        }
        if has_invoke || linkage != Linkage::External {
            self.functions.push(global);
        }
    }

    /// Declares a function, unless it is already declared. A name must have the same interface in all cases, because
    /// cases are joined into one module.
    pub fn declare(&mut self, name: &str, interface: impl FnOnce() -> Interface) {
        if !self.functions.iter().any(|function| &*function.name == name) {
            self.functions.push(Global::function(name.into(), Arc::new(interface())));
        }
    }

    pub fn variable(&self, name: &str) -> Option<&Global> {
        self.variables.iter().map(|(global, _)| global).find(|global| &*global.name == name)
    }

    pub fn variable_count(&self) -> usize {
        self.variables.len()
    }

    /// The number of a node with these elements, which is added if it is new.
    fn node(&mut self, elements: &[Metadata]) -> Metadata {
        let node = MetadataNode { is_distinct: false, contents: Metadata::Tuple(elements.into()) };
        let number = self.nodes.iter().position(|old| *old == node).unwrap_or_else(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        });
        Metadata::Node(number as u32)
    }

    /// A new identifier of a loop, with its properties.
    pub fn loop_node(&mut self, properties: Vec<Metadata>) -> Metadata {
        let own = Metadata::Node(self.nodes.len() as u32);
        let contents = Metadata::Tuple([own.clone()].into_iter().chain(properties).collect());
        self.nodes.push(MetadataNode { is_distinct: true, contents });
        own
    }

    pub fn finish(self) -> Module {
        let mut editor = self.module.editor();
        editor.remove(&Symbol::SourceName);
        self.functions.iter().for_each(|function| editor.set_global(function));
        self.variables.iter().for_each(|(global, value)| editor.define(global, value));
        self.nodes.iter().zip(0..).for_each(|(node, number)| editor.set_metadata(number, node));
        editor.finish().unwrap_or_else(|error| {
            panic!("the generator wrote bad IR: {error}\n{}", String::from_utf8_lossy(&editor.to_bytes()))
        })
    }
}

impl Writer<'_, '_> {
    /// Defines a variable that is aligned to 8 bytes.
    pub(super) fn define_global(&mut self, name: &str, kind: GlobalKind, linkage: Linkage, value: Expression) {
        let mut global = Global::new(name.into(), kind, value.ty);
        (global.linkage, global.alignment) = (linkage, Some(8));
        self.globals.variables.push((global, value));
    }

    pub(super) fn address_of(&mut self, name: &str) -> Value {
        self.literal(Type::POINTER, Form::Global(name.into()))
    }

    pub(super) fn metadata_number(&self, ty: Type, bits: u128) -> Metadata {
        Metadata::Constant(Arc::new(Literal::typed(self.types(), self.lane_of_bits(ty, bits))))
    }

    /// The `!tbaa` tag of a C type. Every other type is a child of `char`, which may alias them all.
    pub(super) fn access_tag(&mut self, name: Option<&str>) -> Metadata {
        let (zero, root) = (self.metadata_number(LONG, 0), self.globals.node(&[Metadata::Text("C".into())]));
        let mut ty = root;
        for name in ["char"].into_iter().chain(name) {
            ty = self.globals.node(&[Metadata::Text(name.into()), ty, zero.clone()]);
        }
        self.globals.node(&[ty.clone(), ty, zero])
    }
}
