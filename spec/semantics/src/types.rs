//! Types, as small values that hold what the passes need without a table lookup. [`Types`] has the rest.

mod layout;
mod table;

use thimble_word::{MAX_WIDTH, Opcode};

pub use layout::DataLayout;
pub use table::{FloatFormat, Shape, Types};

/// Pointers are only ever compared, and sign extension keeps both orders, so one width models every address space.
pub const POINTER_WIDTH: u32 = 64;

/// A type's place in its module's table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TypeId(pub(crate) u32);

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    /// No value.
    Void,
    /// An integer of 1 to 128 bits.
    Integer(u32),
    /// A pointer, typed or not, in any address space.
    Pointer(TypeId),
    /// A type that no phi or select may have: `token`, `metadata`, `label` or a target's own type.
    Token(TypeId),
    /// Any other type: a float, vector, aggregate or wider integer.
    Other(TypeId),
}

impl Type {
    /// `i1`.
    pub const BOOLEAN: Self = Self::Integer(1);
    /// `ptr`.
    pub const POINTER: Self = Self::Pointer(TypeId(0));

    /// The width at which ranges model this type, if they do.
    #[inline]
    pub fn width(self) -> Option<u32> {
        match self {
            Self::Integer(width) => Some(width),
            Self::Pointer(_) => Some(POINTER_WIDTH),
            _ => None,
        }
    }

    /// Whether an operator on scalars of up to 128 bits can give this type from operands of those.
    pub fn is_result_of(self, opcode: Opcode, operands: &[Self]) -> bool {
        use Type::{Integer, Other, Pointer};
        match (opcode, self, operands) {
            _ if operands.len() != opcode.arity() => false,
            (_, Integer(width), _) if !(1..=MAX_WIDTH).contains(&width) => false,
            (Opcode::Select, Integer(_) | Pointer(_) | Other(_), _) => operands == [Type::BOOLEAN, self, self],
            (Opcode::Freeze, _, _) => operands == [self],
            (Opcode::ICmp(_), _, &[left, right]) => self == Type::BOOLEAN && left == right && left.width().is_some(),
            (Opcode::Trunc, Integer(to), &[Integer(from)]) => to < from,
            (Opcode::ZExt | Opcode::SExt, Integer(to), &[Integer(from)]) => to > from,
            (Opcode::SCmp | Opcode::UCmp, Integer(width), &[left @ Integer(_), right]) => width >= 2 && left == right,
            (
                Opcode::Trunc | Opcode::ZExt | Opcode::SExt | Opcode::SCmp | Opcode::UCmp | Opcode::Overflows(_),
                _,
                _,
            ) => false,
            (Opcode::Bswap, Integer(width), _) if width % 16 != 0 => false,
            (_, Integer(_), _) => operands.iter().all(|&operand| operand == self),
            _ => false,
        }
    }
}
