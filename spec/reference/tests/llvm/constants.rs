//! Types, and random constants of them that favour the edges.

use std::fmt;

use num_bigint::BigUint;
use thimble_precision::Random;
use thimble_word::mask;

/// A floating-point type: its name, and the widths of its exponent and of what follows that.
#[derive(Clone, Copy, PartialEq)]
pub struct Format(pub &'static str, pub u32, pub u32);

pub const HALF: Ty = Ty::Float(Format("half", 5, 10));
pub const BFLOAT: Ty = Ty::Float(Format("bfloat", 8, 7));
pub const FLOAT: Ty = Ty::Float(Format("float", 8, 23));
pub const DOUBLE: Ty = Ty::Float(Format("double", 11, 52));
pub const X86_FP80: Ty = Ty::Float(Format("x86_fp80", 15, 64));
pub const FP128: Ty = Ty::Float(Format("fp128", 15, 112));
pub const FLOATS: [Ty; 6] = [HALF, BFLOAT, FLOAT, DOUBLE, X86_FP80, FP128];

#[derive(Clone, PartialEq)]
pub enum Ty {
    Int(u32),
    Float(Format),
    Vector(u32, Box<Ty>),
    Array(u32, Box<Ty>),
    Structure { fields: Vec<Ty>, is_packed: bool },
}

impl Ty {
    pub fn vector(&self, lanes: u32) -> Self {
        Self::Vector(lanes, Box::new(self.clone()))
    }

    /// A scalar or vector of the same shape with other lanes.
    pub fn with_lanes(&self, lane: Self) -> Self {
        if let Self::Vector(lanes, _) = self { lane.vector(*lanes) } else { lane }
    }

    pub fn lane(&self) -> &Self {
        if let Self::Vector(_, lane) = self { lane } else { self }
    }

    /// The bits of a scalar or vector.
    pub fn width(&self) -> u32 {
        match self {
            Self::Int(width) => *width,
            Self::Float(Format(_, exponent, rest)) => 1 + exponent + rest,
            Self::Vector(lanes, lane) => lanes * lane.width(),
            Self::Array(..) | Self::Structure { .. } => panic!("{self} has no width"),
        }
    }

    /// The types of the elements.
    pub fn parts(&self) -> Vec<Self> {
        match self {
            Self::Int(_) | Self::Float(_) => Vec::new(),
            Self::Vector(length, element) | Self::Array(length, element) => vec![(**element).clone(); *length as usize],
            Self::Structure { fields, .. } => fields.clone(),
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(width) => write!(out, "i{width}"),
            Self::Float(Format(name, ..)) => out.write_str(name),
            Self::Vector(length, lane) => write!(out, "<{length} x {lane}>"),
            Self::Array(length, element) => write!(out, "[{length} x {element}]"),
            Self::Structure { fields, .. } => out.write_str(&enclosed(self, fields.iter().map(Self::to_string))),
        }
    }
}

fn enclosed(ty: &Ty, parts: impl Iterator<Item = String>) -> String {
    let parts = parts.collect::<Vec<_>>().join(", ");
    match ty {
        Ty::Vector(..) => format!("<{parts}>"),
        Ty::Array(..) => format!("[{parts}]"),
        Ty::Structure { is_packed: true, .. } => format!("<{{ {parts} }}>"),
        _ => format!("{{ {parts} }}"),
    }
}

pub struct Source {
    pub random: Random,
    /// Whether a scalar is now and then poison.
    pub has_poison: bool,
}

impl Source {
    pub fn new(seed: u64, has_poison: bool) -> Self {
        Self { random: Random::new(seed), has_poison }
    }

    pub fn below(&mut self, limit: u32) -> u32 {
        self.random.below(limit)
    }

    pub fn pick<T: Clone>(&mut self, all: &[T]) -> T {
        all[self.below(all.len() as u32) as usize].clone()
    }

    /// Operands of these types. Some are equal.
    pub fn operands(&mut self, types: &[&Ty]) -> Vec<(Ty, String)> {
        let mut operands: Vec<_> = types.iter().map(|&ty| (ty.clone(), self.constant(ty))).collect();
        if types.len() > 1 && types[0] == types[1] && self.below(10) == 0 {
            operands[1] = operands[0].clone();
        }
        operands
    }

    pub fn constant(&mut self, ty: &Ty) -> String {
        match ty {
            Ty::Int(_) | Ty::Float(_) if self.has_poison && self.below(30) == 0 => "poison".to_owned(),
            Ty::Int(width) => self.integer(*width).to_string(),
            Ty::Float(format) => format!("bitcast (i{} {} to {ty})", ty.width(), self.float(*format)),
            _ => enclosed(ty, ty.parts().iter().map(|part| format!("{part} {}", self.constant(part)))),
        }
    }

    fn integer(&mut self, width: u32) -> BigUint {
        let power = |exponent: u32| BigUint::from(1u8) << exponent;
        let number = match self.below(6) {
            0 => self.below(width + 2).into(),
            _ if width <= 128 => self.random.pattern(width).into(),
            1 => power(width) + power(self.below(width)) + self.below(3) - 1u8,
            2 => power(self.pick(&[width - 1, width])) + self.below(3) - 1u8,
            3 => power(width) - self.random.small(128),
            _ => {
                let words =
                    (0..width.div_ceil(128)).map(|word| BigUint::from(self.random.uniform(128)) << (128 * word));
                words.sum::<BigUint>() >> self.below(width)
            }
        };
        number % power(width)
    }

    fn float(&mut self, Format(_, exponent_width, rest): Format) -> u128 {
        // Only `x86_fp80` spells out its integer bit.
        let fraction_width = if rest == 64 { 63 } else { rest };
        let (top, bias) = (mask(exponent_width), mask(exponent_width - 1));
        let exponent = match self.below(10) {
            0 => 0,
            1 => top,
            2 => self.pick(&[1, 2, top - 1]),
            3 => self.random.uniform(exponent_width),
            4 => (bias + self.pick(&[7, 8, 31, 32, 63, 64, 127, 128, 199, 200, fraction_width.into()])).min(top - 1),
            _ => bias + u128::from(self.below(8)) - 2,
        };
        let fraction = match self.below(4) {
            0 => 0,
            1 => self.random.uniform(3) << (fraction_width - 3),
            _ => self.random.pattern(fraction_width),
        };
        let integer_bit = u128::from(rest == 64 && exponent != 0) << 63;
        (self.random.uniform(1) << exponent_width | exponent) << rest | integer_bit | fraction
    }

    /// A scalar, vector, array or structure, nested at most so deep.
    pub fn ty(&mut self, depth: u32) -> Ty {
        let scalars = [Ty::Int(8), Ty::Int(16), Ty::Int(32), Ty::Int(64), Ty::Int(128), HALF, FLOAT, DOUBLE];
        match if depth == 0 { 0 } else { self.below(5) } {
            0 => self.pick(&scalars),
            1 => self.pick(&scalars).vector(1 + self.below(4)),
            2 => Ty::Array(1 + self.below(3), Box::new(self.ty(depth - 1))),
            _ => {
                let fields = (0..=self.below(3)).map(|_| self.ty(depth - 1)).collect();
                Ty::Structure { fields, is_packed: self.below(4) == 0 }
            }
        }
    }
}
