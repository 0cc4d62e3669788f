//! Constants with their structure.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use num_bigint::BigUint;
use thimble_semantics::{Inst, Type, Types, keywords};

use crate::Metadata;

/// A constant of any type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expression {
    /// Its type.
    pub ty: Type,
    /// What it is.
    pub form: Form,
}

/// What a constant is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// The bit pattern of an integer of up to 128 bits, or 0 for a null pointer.
    Integer(u128),
    /// The bit pattern of a wider integer, or of a value of a byte type.
    Wide(BigUint),
    /// The bit pattern of a floating-point number, in the format of its own type.
    Float(u128),
    /// `zeroinitializer` of any other type, or the token `none`.
    Zero,
    /// The null pointer of an address space in which that is not 0.
    Null,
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
    /// An instruction on constants.
    Operation {
        /// The instruction.
        inst: Box<Inst>,
        /// What it reads.
        operands: Vec<Expression>,
        /// The offsets of a `getelementptr`'s `inrange`. Before LLVM 19 `inrange` marks an index, and both fields then
        /// hold the position of that index.
        in_range: Option<(i64, i64)>,
    },
    /// A pointer that the linker or the loader derives from others.
    Derived(Derivation, Vec<Expression>),
    /// Inline assembly, as a callee.
    Assembly {
        /// Its keywords.
        flags: Vec<AssemblyFlag>,
        /// Its code and its constraints, with the escapes of a name.
        strings: [Arc<str>; 2],
    },
    /// Metadata, as an argument.
    Metadata(Metadata),
}

keywords! {
    /// How a pointer is derived.
    pub enum Derivation { LocalEquivalent = "dso_local_equivalent", NoCfi = "no_cfi", Signed = "ptrauth", }
}

keywords! {
    /// What inline assembly says of itself.
    pub enum AssemblyFlag {
        SideEffect = "sideeffect", AlignStack = "alignstack", IntelDialect = "inteldialect", Unwind = "unwind",
    }
}

impl Expression {
    /// The constants that it is made of.
    pub fn operands(&self) -> &[Self] {
        match &self.form {
            Form::Aggregate(operands) | Form::Operation { operands, .. } | Form::Derived(_, operands) => operands,
            Form::Splat(element) => std::slice::from_ref(element),
            _ => &[],
        }
    }

    /// The same constant for another table of types.
    pub fn map_types(&self, map: &impl Fn(Type) -> Type) -> Self {
        self.map_parts(map, &mut |operand| operand.map_types(map))
    }

    /// The constant with other types, and with other operands in place of its own.
    pub fn map_parts(&self, map: &impl Fn(Type) -> Type, change: &mut dyn FnMut(&Self) -> Self) -> Self {
        let mut operands = self.operands().iter().map(change);
        let form = match &self.form {
            Form::Aggregate(_) => Form::Aggregate(operands.collect()),
            Form::Splat(_) => Form::Splat(Box::new(operands.next().expect("a splat has an element"))),
            Form::Operation { inst, in_range, .. } => Form::Operation {
                inst: Box::new(inst.map_types(map)),
                operands: operands.collect(),
                in_range: *in_range,
            },
            Form::Derived(derivation, _) => Form::Derived(*derivation, operands.collect()),
            leaf => leaf.clone(),
        };
        Self { ty: map(self.ty), form }
    }

    /// Tells `visit` of each global that it names.
    pub fn for_each_global(&self, visit: &mut impl FnMut(&Arc<str>)) {
        if let Form::Global(name) | Form::BlockAddress { function: name, .. } = &self.form {
            visit(name);
        }
        self.operands().iter().for_each(|operand| operand.for_each_global(visit));
    }
}

/// A constant with its printed text. Both are immutable, so they always agree.
#[derive(Clone, Debug)]
pub struct Literal {
    expression: Expression,
    text: Box<str>,
}

impl Literal {
    /// A constant as an operand, which is printed without its type.
    pub fn new(types: &Types, expression: Expression) -> Self {
        Self { text: crate::write::spell_constant(types, &expression).into(), expression }
    }

    /// A constant in metadata, which is printed with its type.
    pub fn typed(types: &Types, expression: Expression) -> Self {
        let text = format!("{} {}", types.display(expression.ty), crate::write::spell_constant(types, &expression));
        Self { text: text.into(), expression }
    }

    pub(crate) fn read(expression: Expression, text: &str) -> Self {
        Self { expression, text: text.into() }
    }

    /// What it is.
    pub fn expression(&self) -> &Expression {
        &self.expression
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

/// Within one module, equal texts are equal constants. Two spellings of one constant count as two.
impl PartialEq for Literal {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Literal {}

impl PartialOrd for Literal {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Literal {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        (&self.text, self.expression.ty).cmp(&(&other.text, other.expression.ty))
    }
}

impl Hash for Literal {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}
