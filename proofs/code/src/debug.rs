//! What debug information says of a fact's fields and of a place in the source. No proof depends on it.

use std::sync::Arc;

use thimble_ir::{Metadata, MetadataKind, Module};

use crate::executor::Place;

/// How deep types are followed, and how many fields are found.
const MAX_DEPTH: usize = 24;
const MAX_FIELDS: usize = 256;

/// A number in a fact.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub name: String,
    /// Both in bits.
    pub offset: u64,
    pub width: u32,
    pub is_signed: bool,
}

/// A type, with its size in bytes.
pub(crate) struct Described {
    pub size: u64,
    pub fields: Vec<Field>,
}

/// A node such as `!DIBasicType(name: "int", size: 32)`.
struct Node<'m>(&'m Module, Arc<str>);

impl<'m> Node<'m> {
    fn of(module: &'m Module, metadata: &Metadata) -> Option<Self> {
        if let Metadata::Debug(text) = module.resolved(metadata)? { Some(Self(module, text)) } else { None }
    }

    fn field(&self, name: &str) -> Option<&str> {
        let after = |lead: &str| self.1.split_once(&format!("{lead}{name}: ")).map(|(_, rest)| rest);
        let rest = after("(").or_else(|| after(", "))?;
        rest.strip_prefix('"').map_or_else(|| rest.split([',', ')']).next(), |text| text.split('"').next())
    }

    fn number(&self, name: &str) -> Option<u64> {
        self.field(name)?.parse().ok()
    }

    fn reference(&self, name: &str) -> Option<Metadata> {
        self.field(name)?.strip_prefix('!')?.parse().ok().map(Metadata::Node)
    }

    fn child(&self, name: &str) -> Option<Self> {
        Self::of(self.0, &self.reference(name)?)
    }

    fn children(&self, name: &str) -> Vec<Option<Self>> {
        let list = self.reference(name).and_then(|list| self.0.resolved(&list)).unwrap_or(Metadata::Null);
        list.elements().iter().map(|element| Self::of(self.0, element)).collect()
    }

    /// The type itself, without its qualifiers and other names.
    fn bare(self) -> Option<Self> {
        let is_wrapper = |node: &Self| node.1.contains("DIDerivedType(") && node.field("size").is_none();
        std::iter::successors(Some(self), |node| node.child("baseType")).take(MAX_DEPTH).find(|node| !is_wrapper(node))
    }

    /// Adds the numbers in a value of this type.
    fn add_fields(self, name: String, offset: u64, depth: usize, fields: &mut Vec<Field>) -> Option<()> {
        let ty = self.bare().filter(|_| depth < MAX_DEPTH && fields.len() < MAX_FIELDS)?;
        let size = ty.number("size")?;
        match ty.field("tag") {
            Some("DW_TAG_structure_type" | "DW_TAG_class_type" | "DW_TAG_union_type") => {
                for member in ty.children("elements").into_iter().flatten() {
                    member.add_member(&name, offset, depth, fields);
                }
            }
            Some("DW_TAG_array_type") => {
                let stride = ty.child("baseType")?.bare()?.number("size").filter(|&it| it > 0)?;
                for index in 0..size / stride {
                    ty.child("baseType")?.add_fields(
                        format!("{name}[{index}]"),
                        offset + index * stride,
                        depth + 1,
                        fields,
                    )?;
                }
            }
            _ => {
                let (width, is_signed) =
                    (size.try_into().ok()?, ty.field("encoding").is_some_and(|it| it.starts_with("DW_ATE_signed")));
                fields.push(Field { name, offset, width, is_signed });
            }
        }
        Some(())
    }

    fn add_member(self, outer: &str, offset: u64, depth: usize, fields: &mut Vec<Field>) -> Option<()> {
        let is_data = matches!(self.field("tag")?, "DW_TAG_member" | "DW_TAG_inheritance")
            && !self.1.contains("DIFlagStaticMember");
        let parts: Vec<_> = [outer, self.field("name").unwrap_or("")].into_iter().filter(|it| !it.is_empty()).collect();
        let offset = offset.checked_add(self.number("offset").unwrap_or(0)).filter(|&it| is_data && it < 1 << 32)?;
        self.child("baseType")?.add_fields(parts.join("."), offset, depth + 1, fields)?;
        if self.1.contains("DIFlagBitField") {
            fields.last_mut()?.width = self.number("size")?.try_into().ok()?;
        }
        Some(())
    }
}

fn parameter_type<'m>(module: &'m Module, function: &str, number: usize) -> Option<Node<'m>> {
    let subprogram = Node::of(module, module.global(function)?.attachments.get(MetadataKind::Debug)?)?;
    subprogram.child("type")?.children("types").into_iter().nth(1 + number)?
}

/// The width of a function's second parameter, if that is a `_BitInt` which does not fill its storage.
pub(crate) fn odd_width(module: &Module, function: &str) -> Option<u64> {
    parameter_type(module, function, 1)?.bare()?.number("dataSize")
}

/// The type that a function's first parameter points to.
pub(crate) fn pointee(module: &Module, function: &str) -> Option<Described> {
    let pointer = parameter_type(module, function, 0)?;
    let is_pointer =
        |node: &Node<'_>| matches!(node.field("tag"), Some("DW_TAG_pointer_type" | "DW_TAG_reference_type"));
    let pointer =
        std::iter::successors(Some(pointer), |node| node.child("baseType")).take(MAX_DEPTH).find(is_pointer)?;
    let (ty, mut fields) = (pointer.child("baseType")?.bare()?, Vec::new());
    let bits = ty.number("size")?;
    ty.add_fields(String::new(), 0, 0, &mut fields);
    fields.retain(|field| (1..=128).contains(&field.width) && field.offset + u64::from(field.width) <= bits / 8 * 8);
    Some(Described { size: bits / 8, fields })
}

/// The fields that a fact is taken to have where nothing describes it: words as wide as the values.
pub(crate) fn words(size: u64, width: u32) -> Vec<Field> {
    let bytes = u64::from(width.div_ceil(8).next_power_of_two());
    let word = |start: u64| Field {
        name: format!("+{start}"),
        offset: 8 * start,
        width: 8 * bytes.min(size - start) as u32,
        is_signed: false,
    };
    (0..size).step_by(bytes as usize).map(word).collect()
}

/// Where an instruction is: `at file.c:12`, or else `in function`.
pub(crate) fn location(module: &Module, (function, value): Place<'_>) -> String {
    let own = function[value].attachments.get(MetadataKind::Debug).cloned();
    let callers = std::iter::successors(own, |place| Node::of(module, place)?.reference("inlinedAt")).take(MAX_DEPTH);
    match callers.filter_map(|place| module.location(&place)).find(|location| location.line > 0) {
        Some(location) => format!("at {}:{}", location.file, location.line),
        None => format!("in `{}`", function.signature().name),
    }
}

/// What clang says of the check that has led to a trap.
pub(crate) fn trap_message(module: &Module, (function, value): Place<'_>) -> Option<String> {
    let scope = Node::of(module, function[value].attachments.get(MetadataKind::Debug)?)?.child("scope")?;
    let message = scope.field("name")?.strip_prefix("__clang_trap_msg$")?.split_once('$')?.1;
    let (first, rest) = message.split_at_checked(1)?;
    Some(first.to_lowercase() + rest)
}
