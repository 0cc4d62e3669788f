//! A module's table of types. Equal types have one [`TypeId`]; a named structure is equal only to itself.
//!
//! Every table starts with the same entries, so the common types are the same in all modules.

use std::fmt;
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;
use thimble_word::MAX_WIDTH;

use super::layout::{DataLayout, Layout};
use super::{Type, TypeId};

/// A floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is the LLVM type of that name")]
pub enum FloatFormat {
    Half,
    BFloat,
    Float,
    Double,
    X86Fp80,
    Fp128,
    PpcFp128,
}

impl FloatFormat {
    /// Every format.
    pub const ALL: [Self; 7] =
        [Self::Half, Self::BFloat, Self::Float, Self::Double, Self::X86Fp80, Self::Fp128, Self::PpcFp128];

    /// LLVM's name.
    pub fn name(self) -> &'static str {
        ["half", "bfloat", "float", "double", "x86_fp80", "fp128", "ppc_fp128"][self as usize]
    }

    /// Its width in bits.
    pub fn width(self) -> u32 {
        [16, 16, 32, 64, 80, 128, 128][self as usize]
    }

    /// Its type, which is the same in every module.
    pub const fn ty(self) -> Type {
        Type::Other(TypeId(FIRST_FLOAT + self as u32))
    }
}

/// What a type is made of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the fields are the parts of the LLVM type")]
pub enum Shape {
    /// A pointer. Only a typed one has a pointee.
    Pointer { address_space: u32, pointee: Option<Type> },
    /// An integer of more than 128 bits.
    WideInteger(u32),
    /// The byte type of this many bits, which holds whatever memory does.
    Byte(u32),
    /// A floating-point number.
    Float(FloatFormat),
    /// An array.
    Array { length: u64, element: Type },
    /// A vector.
    Vector { length: u64, element: Type, scalable: bool },
    /// A structure.
    Structure { fields: Vec<Type>, packed: bool },
    /// A named structure, by its name as it is written after `%`. [`Types::shape`] gives this only if it has no body.
    Named(Arc<str>),
    /// The type of a function.
    Function { result: Type, parameters: Vec<Type>, variadic: bool },
    /// `token`, `metadata`, `label` or a target's own type, by its text.
    Special(Box<str>),
}

impl Shape {
    fn map_types(&self, map: impl Fn(Type) -> Type) -> Self {
        let all = |types: &[Type]| types.iter().map(|&ty| map(ty)).collect();
        match *self {
            Self::Pointer { address_space, pointee } => Self::Pointer { address_space, pointee: pointee.map(&map) },
            Self::Array { length, element } => Self::Array { length, element: map(element) },
            Self::Vector { length, element, scalable } => Self::Vector { length, element: map(element), scalable },
            Self::Structure { ref fields, packed } => Self::Structure { fields: all(fields), packed },
            Self::Function { result, ref parameters, variadic } => {
                Self::Function { result: map(result), parameters: all(parameters), variadic }
            }
            Self::WideInteger(_) | Self::Byte(_) | Self::Float(_) | Self::Named(_) | Self::Special(_) => self.clone(),
        }
    }
}

const SPECIAL: [&str; 3] = ["token", "metadata", "label"];
const FIRST_FLOAT: u32 = 1 + SPECIAL.len() as u32;
const FIRST_PAIR: u32 = FIRST_FLOAT + FloatFormat::ALL.len() as u32;

impl Type {
    /// `token`.
    pub const TOKEN: Self = Self::Token(TypeId(1));
    /// `metadata`.
    pub const METADATA: Self = Self::Token(TypeId(2));
    /// `label`.
    pub const LABEL: Self = Self::Token(TypeId(3));

    /// `{ iN, i1 }`, the result of a `with.overflow` intrinsic on integers of 1 to 128 bits.
    pub const fn overflow_pair(width: u32) -> Self {
        assert!(1 <= width && width <= MAX_WIDTH);
        Self::Other(TypeId(FIRST_PAIR + width - 1))
    }

    pub(super) fn index(self) -> Option<usize> {
        match self {
            Self::Void | Self::Integer(_) => None,
            Self::Pointer(id) | Self::Token(id) | Self::Other(id) => Some(id.0 as usize),
        }
    }
}

#[derive(Clone)]
pub(super) struct Entry {
    shape: Shape,
    /// How deeply its text nests.
    depth: usize,
    /// The structure that a named one is defined as.
    body: Option<Type>,
}

/// The types of a module, with their sizes.
#[derive(Clone)]
pub struct Types {
    pub(super) entries: Vec<Entry>,
    by_shape: FxHashMap<Shape, Type>,
    pub(super) data_layout: DataLayout,
    /// One for each entry, once the data layout and the bodies of named structures are known; empty before.
    pub(super) layouts: Vec<Option<Layout>>,
}

impl fmt::Debug for Types {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} types", self.entries.len())
    }
}

impl Types {
    /// The entries that every table starts with, not laid out yet.
    pub fn starting() -> Self {
        // A module's own types come to about as many again.
        let room = 2 * (FIRST_PAIR + MAX_WIDTH) as usize;
        let mut types = Self {
            entries: Vec::with_capacity(room),
            by_shape: FxHashMap::with_capacity_and_hasher(room, Default::default()),
            data_layout: DataLayout::default(),
            layouts: Vec::new(),
        };
        let pair = |width| Shape::Structure { fields: vec![Type::Integer(width), Type::BOOLEAN], packed: false };
        let shapes = std::iter::once(Shape::Pointer { address_space: 0, pointee: None })
            .chain(SPECIAL.map(|text| Shape::Special(text.into())))
            .chain(FloatFormat::ALL.map(Shape::Float))
            .chain((1..=MAX_WIDTH).map(pair));
        for shape in shapes {
            types.intern(shape);
        }
        types
    }

    /// The table of a function that belongs to no module.
    pub fn standard() -> Arc<Self> {
        static STANDARD: LazyLock<Arc<Types>> = LazyLock::new(|| {
            let mut types = Types::starting();
            types.lay_out();
            Arc::new(types)
        });
        STANDARD.clone()
    }

    /// The type of this shape, if the module has it.
    pub fn find(&self, shape: &Shape) -> Option<Type> {
        self.by_shape.get(shape).copied()
    }

    /// The type of this shape, which is added if it is new.
    pub fn intern(&mut self, shape: Shape) -> Type {
        if let Some(ty) = self.find(&shape) {
            return ty;
        }
        let id = TypeId(self.entries.len() as u32);
        let deepest = |parts: &[Type]| parts.iter().map(|&part| self.depth(part)).max().unwrap_or(0);
        let (ty, inner_depth) = match &shape {
            Shape::Pointer { pointee, .. } => (Type::Pointer(id), deepest(pointee.as_slice())),
            Shape::Special(_) => (Type::Token(id), 0),
            Shape::WideInteger(_) | Shape::Byte(_) | Shape::Float(_) | Shape::Named(_) => (Type::Other(id), 0),
            Shape::Array { element, .. } | Shape::Vector { element, .. } => (Type::Other(id), self.depth(*element)),
            Shape::Structure { fields, .. } => (Type::Other(id), deepest(fields)),
            Shape::Function { result, parameters, .. } => {
                (Type::Other(id), deepest(parameters).max(self.depth(*result)))
            }
        };
        self.by_shape.insert(shape.clone(), ty);
        self.entries.push(Entry { shape, depth: inner_depth + 1, body: None });
        if !self.layouts.is_empty() {
            self.layouts.push(self.compute_layout(id.0 as usize));
        }
        ty
    }

    /// Gives a named structure its body.
    pub fn define(&mut self, named: Type, body: Type) {
        self.entries[named.index().expect("a named structure is in the table")].body = Some(body);
    }

    /// Makes `%name` stand for a type that is no structure.
    pub fn alias(&mut self, name: Arc<str>, ty: Type) {
        self.by_shape.insert(Shape::Named(name), ty);
    }

    /// How deeply the text of a type nests.
    pub fn depth(&self, ty: Type) -> usize {
        ty.index().map_or(0, |index| self.entries[index].depth)
    }

    /// What a type is made of; for a named structure, its body. `None` for `void` and integers of up to 128 bits.
    pub fn shape(&self, ty: Type) -> Option<&Shape> {
        ty.index().map(|index| self.shape_at(index))
    }

    pub(super) fn shape_at(&self, index: usize) -> &Shape {
        &self.entries[self.entries[index].body.and_then(Type::index).unwrap_or(index)].shape
    }

    /// Adds the types of another table by their structure alone, without names and pointees. The result gives, for a type
    /// of that table, the one here.
    pub fn import(&mut self, other: &Self) -> impl Fn(Type) -> Type + use<> {
        let mut imported: Vec<Option<Type>> = vec![None; other.entries.len()];
        for index in other.parts_first() {
            // A structure that contains itself is not laid out, and so is like one without a body.
            let shape = match other.shape_at(index) {
                &Shape::Pointer { address_space, .. } => Shape::Pointer { address_space, pointee: None },
                shape => shape.map_types(|ty| ty.index().map_or(ty, |index| imported[index].unwrap_or(Type::TOKEN))),
            };
            imported[index] = Some(self.intern(shape));
        }
        move |ty| ty.index().and_then(|index| *imported.get(index)?).unwrap_or(ty)
    }

    /// As [`Self::import`], but each type stays as it is written. A name refers to this table's definition.
    pub fn adopt(&mut self, other: &Self) -> impl Fn(Type) -> Type + use<> {
        let mut adopted: Vec<Type> = Vec::with_capacity(other.entries.len());
        for entry in &other.entries {
            adopted.push(self.intern(entry.shape.map_types(|ty| ty.index().map_or(ty, |index| adopted[index]))));
        }
        move |ty| ty.index().map_or(ty, |index| adopted[index])
    }

    /// The index of every type, each after its parts unless it contains itself.
    pub(super) fn parts_first(&self) -> Vec<usize> {
        let (mut order, mut entered) = (Vec::new(), vec![false; self.entries.len()]);
        let mut stack: Vec<_> = (0..self.entries.len()).map(|index| (index, false)).collect();
        while let Some((index, parts_are_done)) = stack.pop() {
            if parts_are_done {
                order.push(index);
            } else if !std::mem::replace(&mut entered[index], true) {
                stack.push((index, true));
                let (one, more) = match self.shape_at(index) {
                    Shape::Array { element, .. } | Shape::Vector { element, .. } => (Some(element), &[][..]),
                    Shape::Structure { fields, .. } => (None, &fields[..]),
                    Shape::Function { result, parameters, .. } => (Some(result), &parameters[..]),
                    _ => (None, &[][..]),
                };
                stack.extend(more.iter().chain(one).filter_map(|part| Some((part.index()?, false))));
            }
        }
        order
    }

    /// The type of a structure's field, or of any element of an array or vector.
    pub fn element(&self, ty: Type, index: u64) -> Option<Type> {
        match self.shape(ty)? {
            Shape::Array { element, .. } | Shape::Vector { element, .. } => Some(*element),
            Shape::Structure { fields, .. } => fields.get(usize::try_from(index).ok()?).copied(),
            _ => None,
        }
    }

    /// The type of a vector's elements, or else the type itself.
    pub fn scalar(&self, ty: Type) -> Type {
        match self.shape(ty) {
            Some(Shape::Vector { element, .. }) => *element,
            _ => ty,
        }
    }

    /// The address space of a pointer.
    pub fn address_space(&self, ty: Type) -> Option<u32> {
        match self.shape(ty)? {
            Shape::Pointer { address_space, .. } => Some(*address_space),
            _ => None,
        }
    }

    /// The format of a floating-point type.
    pub fn float_format(&self, ty: Type) -> Option<FloatFormat> {
        match self.shape(ty)? {
            Shape::Float(format) => Some(*format),
            _ => None,
        }
    }

    /// Shows a type as LLVM writes it.
    pub fn display(&self, ty: Type) -> impl fmt::Display {
        Shown(self, ty)
    }
}

struct Shown<'a>(&'a Types, Type);

impl Shown<'_> {
    fn list(&self, out: &mut fmt::Formatter<'_>, types: &[Type]) -> fmt::Result {
        let separator = |number| if number == 0 { "" } else { ", " };
        types.iter().enumerate().try_for_each(|(number, &ty)| write!(out, "{}{}", separator(number), Shown(self.0, ty)))
    }
}

impl fmt::Display for Shown<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |ty: &Type| Shown(self.0, *ty);
        let shape = match self.1 {
            Type::Void => return out.write_str("void"),
            Type::Integer(width) => return write!(out, "i{width}"),
            Type::Pointer(id) | Type::Token(id) | Type::Other(id) => &self.0.entries[id.0 as usize].shape,
        };
        match shape {
            Shape::Pointer { address_space: 0, pointee: None } => out.write_str("ptr"),
            Shape::Pointer { address_space, pointee: None } => write!(out, "ptr addrspace({address_space})"),
            Shape::Pointer { address_space: 0, pointee: Some(pointee) } => write!(out, "{}*", shown(pointee)),
            Shape::Pointer { address_space, pointee: Some(pointee) } => {
                write!(out, "{} addrspace({address_space})*", shown(pointee))
            }
            Shape::WideInteger(width) => write!(out, "i{width}"),
            Shape::Byte(width) => write!(out, "b{width}"),
            Shape::Float(format) => out.write_str(format.name()),
            Shape::Array { length, element } => write!(out, "[{length} x {}]", shown(element)),
            Shape::Vector { length, element, scalable } => {
                write!(out, "<{}{length} x {}>", if *scalable { "vscale x " } else { "" }, shown(element))
            }
            Shape::Structure { fields, packed } => {
                let space = if fields.is_empty() { "" } else { " " };
                write!(out, "{}{{{space}", if *packed { "<" } else { "" })?;
                self.list(out, fields)?;
                write!(out, "{space}}}{}", if *packed { ">" } else { "" })
            }
            Shape::Named(name) => write!(out, "%{name}"),
            Shape::Function { result, parameters, variadic } => {
                write!(out, "{} (", shown(result))?;
                self.list(out, parameters)?;
                out.write_str(match (variadic, parameters.is_empty()) {
                    (false, _) => ")",
                    (true, true) => "...)",
                    (true, false) => ", ...)",
                })
            }
            Shape::Special(text) => out.write_str(text),
        }
    }
}
