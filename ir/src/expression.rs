//! Constants with their structure, for an interpreter. A module reads them on request.

use std::sync::Arc;

use crate::Type;

/// A constant of any type.
#[derive(Clone, Debug, PartialEq)]
pub struct Expression {
    /// Its type.
    pub ty: Type,
    /// What it is.
    pub form: Form,
}

/// What a constant is.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Form {
    /// The bit pattern of an integer of up to 128 bits, or 0 for a null pointer.
    Integer(u128),
    /// The bit pattern of a floating-point number, in the format of its own type.
    Float(u128),
    /// `zeroinitializer` of any other type.
    Zero,
    /// `undef`.
    Undef,
    /// `poison`.
    Poison,
    /// The address of the global of this name.
    Global(Arc<str>),
    /// `blockaddress`. [`crate::Function::addressed_block`] finds the block.
    BlockAddress {
        /// The name of the function.
        function: Arc<str>,
        /// The name or number that the block has in the source.
        label: Arc<str>,
    },
    /// An array of `i8` that is written as a string.
    Bytes(Vec<u8>),
    /// The elements of an array, structure or vector.
    Aggregate(Vec<Expression>),
    /// A vector whose elements are all the same.
    Splat(Box<Expression>),
    /// `getelementptr`.
    ElementAddress {
        /// Keywords such as `inbounds`.
        flags: Vec<String>,
        /// The type that the first index steps over.
        source: Type,
        /// The base, then the indices.
        operands: Vec<Expression>,
    },
    /// A cast or another operator on constants.
    Operation {
        /// LLVM's name for it.
        opcode: &'static str,
        /// Keywords such as `nsw`, and a predicate.
        flags: Vec<String>,
        /// What it reads.
        operands: Vec<Expression>,
    },
    /// A constant whose value is not read, such as a wider integer.
    Unread,
}
