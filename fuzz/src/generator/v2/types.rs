//! The types of a case. It has only a few, so that values can often be combined.

use thimble_ir::{FloatFormat, Module, Shape, Type, Types, Value};
use thimble_validate::dice::Dice;

use super::{Features, Writer};

pub(super) const BYTE: Type = Type::Integer(8);
pub(super) const INT: Type = Type::Integer(32);
pub(super) const LONG: Type = Type::Integer(64);

/// The types and small numbers that a case reuses throughout.
pub(super) struct Palette {
    /// The first is the usual one.
    pub widths: Vec<u32>,
    pub format: FloatFormat,
    pub vectors: Vec<Type>,
    pub aggregate: Type,
    /// The integer type of most accesses.
    pub stored: Type,
    pub numbers: [i128; 5],
    /// Whether accesses have `!tbaa`, if the case has alias information.
    pub has_tags: bool,
}

/// The kind of a type's lanes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Class {
    Boolean,
    Integer,
    Float,
    Pointer,
    Aggregate,
}

impl Palette {
    pub fn draw(dice: &mut Dice, features: Features, module: &mut Module) -> Self {
        let has_widths = features.contains(Features::WIDTHS);
        let (mut widths, mut format) = (vec![32], FloatFormat::Float);
        if has_widths {
            let usual = [(12, 32), (10, 64), (9, 8), (4, 16), (1, 3), (1, 4), (1, 7), (1, 33), (1, 65), (1, 128)];
            widths = (0..1 + dice.below(3)).map(|_| dice.weighted(&usual)).collect();
            format = dice.weighted(&[(5, FloatFormat::Float), (5, FloatFormat::Double), (1, FloatFormat::Half)]);
        }
        let stored =
            Type::Integer(widths.iter().copied().find(|width| matches!(width, 8 | 16 | 32 | 64)).unwrap_or(32));
        let length = dice.weighted(&[(5, 4), (4, 2), (1, 3), (usize::from(stored != LONG), 8)]);
        let elements = [stored].into_iter().chain(features.contains(Features::FLOATS).then_some(format.ty()));
        let vector = |element| module.intern(Shape::Vector { length, element, scalable: false });
        let vectors = elements.map(vector).collect();
        // Each has the same layout on every target, because a command may set the triple.
        let structure = |fields: &[Type]| Shape::Structure { fields: fields.to_vec(), packed: false };
        let aggregate = match dice.below(6) {
            1 => Shape::Array { length: 2, element: stored },
            2 if features.contains(Features::FLOATS) => structure(&[FloatFormat::Float.ty(), INT]),
            3 if has_widths => structure(&[INT, module.intern(Shape::Array { length: 2, element: Type::Integer(16) })]),
            4 if features.contains(Features::WIDTHS | Features::UNDEF) => structure(&[BYTE, INT]),
            5 => structure(&[stored; 3]),
            _ => structure(&[stored; 2]),
        };
        let [first, second, third] = [(); 3].map(|()| dice.below(12) as i128 - 2);
        let (aggregate, numbers) = (module.intern(aggregate), [0, 1, first, second, third]);
        Self { widths, format, vectors, aggregate, stored, numbers, has_tags: dice.chance(50) }
    }

    pub fn usual(&self) -> Type {
        Type::Integer(self.widths[0])
    }
}

impl Writer<'_, '_> {
    pub(super) fn types(&self) -> &Types {
        self.builder.function().types()
    }

    pub(super) fn ty(&self, value: Value) -> Type {
        self.builder.function()[value].ty
    }

    pub(super) fn scalar(&self, ty: Type) -> Type {
        self.types().scalar(ty)
    }

    pub(super) fn class(&self, ty: Type) -> Class {
        match self.scalar(ty) {
            Type::BOOLEAN => Class::Boolean,
            Type::Integer(_) => Class::Integer,
            Type::Pointer(_) => Class::Pointer,
            scalar if self.types().float_format(scalar).is_some() => Class::Float,
            _ => Class::Aggregate,
        }
    }

    /// The bits of a lane.
    pub(super) fn width(&self, ty: Type) -> u32 {
        self.types().scalar_width(self.scalar(ty)).expect("only an aggregate has no width") as u32
    }

    /// The bytes that an access touches.
    pub(super) fn size(&self, ty: Type) -> u64 {
        self.types().size(ty).expect("each generated type has a size")
    }

    pub(super) fn lanes(&self, ty: Type) -> Option<u64> {
        if let Some(Shape::Vector { length, .. }) = self.types().shape(ty) { Some(*length) } else { None }
    }

    pub(super) fn vector_of(&mut self, length: u64, element: Type) -> Type {
        self.builder.intern(Shape::Vector { length, element, scalable: false })
    }

    /// A type with as many lanes as `ty`, and with `scalar` as its element type.
    pub(super) fn like(&mut self, ty: Type, scalar: Type) -> Type {
        self.lanes(ty).map_or(scalar, |length| self.vector_of(length, scalar))
    }

    /// A type as it stands in the name of an intrinsic.
    pub(super) fn mangled(&self, ty: Type) -> String {
        let lanes = self.lanes(ty).map(|lanes| format!("v{lanes}")).unwrap_or_default();
        match self.class(ty) {
            Class::Pointer => format!("{lanes}p0"),
            Class::Float => format!("{lanes}f{}", self.width(ty)),
            _ => format!("{lanes}i{}", self.width(ty)),
        }
    }

    pub(super) fn integer_type(&mut self) -> Type {
        if self.dice.chance(50) { Type::Integer(self.dice.pick(&self.palette.widths)) } else { self.palette.usual() }
    }

    pub(super) fn scalar_type(&mut self) -> Type {
        match self.dice.chance(25) {
            _ if self.sometimes(Features::FLOATS, 45) => self.palette.format.ty(),
            true => Type::BOOLEAN,
            false => self.integer_type(),
        }
    }

    /// Any type but a pointer.
    pub(super) fn any_type(&mut self) -> Type {
        self.compound_type(40).unwrap_or_else(|| self.scalar_type())
    }

    /// A vector or an aggregate, at times.
    pub(super) fn compound_type(&mut self, percent: usize) -> Option<Type> {
        match self.sometimes(Features::VECTORS, percent) {
            true => Some(self.dice.pick(&self.palette.vectors)),
            false => self.sometimes(Features::AGGREGATES, percent).then_some(self.palette.aggregate),
        }
    }

    /// A number that fills 1, 2, 4 or 8 bytes.
    pub(super) fn element_type(&mut self) -> Type {
        match self.dice.chance(30) {
            _ if self.sometimes(Features::FLOATS, 35) => self.palette.format.ty(),
            true if self.has(Features::WIDTHS) => Type::Integer(8 << self.dice.below(4)),
            _ => self.palette.stored,
        }
    }
}
