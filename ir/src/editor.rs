//! Edits the parts of a module outside function bodies: globals, types, metadata and the target.
//!
//! Much of what the reader derives depends on these, such as the sizes in an instruction or what a call knows of its
//! callee. So no module is changed in place. An edit prints new text for its entity, the other entities keep their
//! text, and the result is parsed as a new module, in which nothing can be stale.

mod needs;

use std::sync::Arc;

use rustc_hash::FxHashSet;
use thimble_semantics::Interface;

pub use self::needs::Extractor;
use crate::read::{Entity, EntityKind, entities};
use crate::write::{listed, spell_global, spell_value};
use crate::{Expression, Global, Metadata, MetadataNode, Module, Quoted, ReadError, Shape, Symbol, Type, Types, name};

/// Makes a changed copy of a module. The data that it is given has the module's types, or those that it interned.
/// Comments between entities are not copied.
///
/// ```
/// use thimble_ir::{Expression, Form, Global, Linkage, Module};
///
/// let module = Module::parse("@limit = external global i8")?;
/// let mut limit = module.global("limit").unwrap().clone();
/// limit.linkage = Linkage::Internal;
/// let mut editor = module.editor();
/// editor.define(&limit, &Expression { ty: limit.ty, form: Form::Integer(7) });
/// assert_eq!(editor.finish()?.to_string(), "@limit = internal global i8 7\n");
/// # Ok::<(), thimble_ir::ReadError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Editor {
    entities: Vec<Entity>,
    types: Arc<Types>,
}

impl Module {
    /// An editor for the module as it would be written.
    pub fn editor(&self) -> Editor {
        let text = self.to_bytes();
        // Parsing fails only for an invalid function from a builder. The text is then kept as one entity, so that
        // `finish` reports the error.
        let whole = || Entity { kind: EntityKind::Definition, ..Entity::new(Symbol::Global("".into()), &*text) };
        let entities = entities(&text).map_or_else(|_| vec![whole()], |(all, _)| all);
        Editor { entities, types: self.contents.types.clone() }
    }
}

impl Editor {
    /// An editor for a part of a module, which may name what it does not define.
    pub fn parse(source: impl AsRef<[u8]>) -> Result<Self, ReadError> {
        entities(source.as_ref()).map(|(entities, types)| Self { entities, types: Arc::new(types) })
    }

    /// Parses and verifies the result. Its types, values and blocks get new handles.
    pub fn finish(&self) -> Result<Module, ReadError> {
        Module::parse(self.to_bytes())
    }

    /// The text of the result, be it valid or not.
    pub fn to_bytes(&self) -> Vec<u8> {
        write(&self.entities)
    }

    /// The types that the data of an edit has.
    pub fn types(&self) -> &Types {
        &self.types
    }

    /// The type of this shape, which is added if it is new.
    pub fn intern(&mut self, shape: Shape) -> Type {
        self.types.find(&shape).unwrap_or_else(|| Arc::make_mut(&mut self.types).intern(shape))
    }

    /// Whether it defines or declares this.
    pub fn has(&self, symbol: &Symbol) -> bool {
        self.get(symbol).is_some()
    }

    /// Whether anything names this, apart from where it is defined.
    pub fn is_used(&self, symbol: &Symbol) -> bool {
        self.entities.iter().flat_map(Entity::names).filter(|name| name == symbol).count() > self.has(symbol).into()
    }

    /// Removes a definition or declaration, and not its uses.
    pub fn remove(&mut self, symbol: &Symbol) {
        self.entities.retain(|entity| entity.symbol != *symbol);
    }

    /// Adds a global, or replaces the one with its name. If it is defined, it keeps the old body or initial value.
    /// [`Module::append`] adds a function with a body.
    pub fn set_global(&mut self, global: &Global) {
        let old = self.get(&Symbol::Global(global.name.clone())).filter(|_| global.is_defined);
        let (contents, parameters) =
            old.map(|old| (old.text[old.contents.clone()].to_vec(), old.parameters.clone())).unwrap_or_default();
        self.spell(global, &contents, parameters);
    }

    /// Adds or changes a variable with its initial value, or an alias with what it stands for.
    pub fn define(&mut self, global: &Global, value: &Expression) {
        let value = spell_value(&self.types, global.kind, value);
        self.spell(&Global { is_defined: true, ..global.clone() }, value.as_bytes(), Vec::new());
    }

    /// Replaces a function's header by that of `function` without the parameter at `number`, if there is one. Calls of
    /// the function are not updated.
    pub fn remove_parameter(&mut self, function: &Global, number: usize) {
        let (Some(interface), Some(Shape::Function { result, parameters, variadic })) =
            (&function.interface, self.types.shape(function.ty))
        else {
            return;
        };
        let parameters = without(parameters, number);
        let ty = self.intern(Shape::Function { result: *result, parameters, variadic: *variadic });
        let interface = Interface { ty, parameters: without(&interface.parameters, number), ..(**interface).clone() };
        let symbol = Symbol::Global(function.name.clone());
        if let Some(entity) = self.entities.iter_mut().find(|entity| entity.symbol == symbol) {
            entity.parameters = without(&entity.parameters, number);
        }
        self.set_global(&Global { ty, interface: Some(Arc::new(interface)), ..function.clone() });
    }

    /// Gives a global another name, in all its uses too. Names are in the form of [`Global::name`].
    pub fn rename(&mut self, old: &str, new: &str) {
        let new = new.into();
        self.entities.iter_mut().for_each(|entity| entity.rename(old, &new));
    }

    /// Adds a metadata node under a new number.
    pub fn add_metadata(&mut self, node: &MetadataNode) -> Metadata {
        let number = u32::try_from(self.unused_number()).unwrap_or(u32::MAX);
        self.entities.push(node_entity(number, node));
        Metadata::Node(number)
    }

    /// Adds or changes the metadata node of this number.
    pub fn set_metadata(&mut self, number: u32, node: &MetadataNode) {
        self.set(node_entity(number, node), self.entities.len());
    }

    /// Adds or changes named metadata, such as `llvm.module.flags`. LLVM wants its elements to be numbered nodes.
    pub fn set_named_metadata(&mut self, name: &str, nodes: &[Metadata]) {
        let text = format!("!{name} = !{{{}}}", listed(nodes));
        self.set(Entity::new(Symbol::NamedNode(name.into()), text), self.entities.len());
    }

    /// Adds or changes a named structure, and gives its type. Without a body it is opaque.
    pub fn set_structure(&mut self, name: &str, body: Option<Type>) -> Type {
        let body = body.map_or("opaque".to_owned(), |body| self.types.display(body).to_string());
        let entity = Entity::new(Symbol::Type(name.into()), format!("%{} = type {body}", Quoted(name)));
        self.set(entity, self.first_global());
        self.intern(Shape::Named(Quoted(name).to_string().into()))
    }

    /// Adds or changes a comdat, with a way of linking such as `any`.
    pub fn set_comdat(&mut self, name: &str, kind: &str) {
        let entity = Entity::new(Symbol::Comdat(name.into()), format!("${} = comdat {kind}", Quoted(name)));
        self.set(entity, self.first_global());
    }

    /// Sets the `target triple`.
    pub fn set_triple(&mut self, triple: &str) {
        self.set(Entity::new(Symbol::Triple, format!("target triple = \"{}\"", name::escape(triple.as_bytes()))), 0);
    }

    /// Sets the `target datalayout`.
    pub fn set_data_layout(&mut self, layout: &str) {
        let text = format!("target datalayout = \"{}\"", name::escape(layout.as_bytes()));
        self.set(Entity::new(Symbol::DataLayout, text), 0);
    }

    /// Adds another module, and renumbers its metadata nodes and attribute groups. If both have the same name, this
    /// module's entity wins, unless it only declares a function that the other defines. The target stays this module's.
    pub fn join(&mut self, other: Self) {
        let mut added = other.entities;
        if added.iter().any(|entity| matches!(entity.symbol, Symbol::Node(_) | Symbol::Group(_))) {
            let offset = self.unused_number();
            added.iter_mut().for_each(|entity| entity.renumber(offset));
        }
        let bodies: FxHashSet<_> =
            added.iter().filter(|it| it.kind == EntityKind::Definition).map(|it| &it.symbol).collect();
        self.entities.retain(|own| own.kind != EntityKind::Declaration || !bodies.contains(&own.symbol));
        let known: FxHashSet<_> = self.entities.iter().map(|own| &own.symbol).collect();
        added.retain(|entity| match &entity.symbol {
            Symbol::Triple | Symbol::DataLayout | Symbol::SourceName | Symbol::Directives => false,
            Symbol::Assembly => self.entities.iter().all(|own| own.text != entity.text),
            symbol => !known.contains(symbol),
        });
        self.entities.extend(added);
    }

    fn get(&self, symbol: &Symbol) -> Option<&Entity> {
        self.entities.iter().find(|entity| entity.symbol == *symbol)
    }

    /// Puts an entity in the place of any with its symbol, or else at `position`.
    fn set(&mut self, entity: Entity, position: usize) {
        let position = self.entities.iter().position(|old| old.symbol == entity.symbol).unwrap_or(position);
        self.remove(&entity.symbol);
        self.entities.insert(position, entity);
    }

    fn spell(&mut self, global: &Global, contents: &[u8], parameters: Vec<String>) {
        let [before, after] = spell_global(&self.types, global, &parameters);
        let kind = match global.interface {
            Some(_) if global.is_defined => EntityKind::Definition,
            Some(_) => EntityKind::Declaration,
            None => EntityKind::Other,
        };
        let (symbol, text) =
            (Symbol::Global(global.name.clone()), [before.as_bytes(), contents, after.as_bytes()].concat());
        let contents = before.len()..before.len() + contents.len();
        self.set(Entity { symbol, kind, text, contents, parameters }, self.entities.len());
    }

    /// The position for a new type, which must be defined before a global needs its size.
    fn first_global(&self) -> usize {
        self.entities.iter().position(|it| matches!(it.symbol, Symbol::Global(_))).unwrap_or(self.entities.len())
    }

    /// A number above all metadata nodes and attribute groups that are mentioned. A group may be used without a
    /// definition.
    fn unused_number(&self) -> u64 {
        let after = |symbol| if let Symbol::Node(it) | Symbol::Group(it) = symbol { it.saturating_add(1) } else { 0 };
        self.entities.iter().flat_map(Entity::names).map(after).max().unwrap_or(0)
    }
}

fn node_entity(number: u32, node: &MetadataNode) -> Entity {
    let distinct = if node.is_distinct { "distinct " } else { "" };
    Entity::new(Symbol::Node(number.into()), format!("!{number} = {distinct}{}", node.contents))
}

fn without<T: Clone>(items: &[T], number: usize) -> Vec<T> {
    items.iter().enumerate().filter(|&(own, _)| own != number).map(|(_, item)| item.clone()).collect()
}

/// Each entity on its own line, with empty lines around bodies.
fn write<'a>(entities: impl IntoIterator<Item = &'a Entity>) -> Vec<u8> {
    let mut text = Vec::new();
    for entity in entities {
        if entity.kind == EntityKind::Definition && !text.is_empty() || text.ends_with(b"\n}\n") {
            text.push(b'\n');
        }
        text.extend(&entity.text);
        text.push(b'\n');
    }
    text
}
