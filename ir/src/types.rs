//! Types, as small values that say what the passes need without a table. [`Types`] has the rest.

mod layout;
mod table;

pub use layout::DataLayout;
pub use table::{FloatFormat, Shape, Types};

/// Pointers are only ever compared, and sign extension keeps both orders, so one width models every address space.
pub const POINTER_WIDTH: u32 = 64;

/// A type's place in its module's table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId(pub(crate) u32);

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
}
