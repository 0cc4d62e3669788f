//! The interface that [`crate::step`] runs on: concrete or symbolic words, with memory and functions.
//!
//! A domain need not support everything. A step that needs something unsupported stops with [`Domain::lacks`]. Any
//! undefined behaviour that the step has reported before that still counts.

use thimble_word::{Bit, Operand, Operator, Outcome, Predicate, Word};

use crate::{
    Atomic, Attribute, Attributes, Call, DenormalMode, Denormals, Flag, FloatFormat, ScalarOf, Type, Types, ValueOf,
};

/// A truth value of a domain.
pub type Truth<D> = <<D as Domain>::Word as Word>::Bit;

/// The result of a step, or else why there is none.
pub type Step<D, T> = Result<T, <D as Domain>::Stop>;

/// What a function's attributes change about the meaning of its instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Environment {
    /// Whether an object can be at the null address of the default address space.
    pub null_is_valid: bool,
    /// Whether the floating-point environment may be in use.
    pub is_strict: bool,
    /// Whether the function may resume in another thread.
    pub is_coroutine: bool,
    /// Whether the target may give a NaN a payload of its own. A function's attributes do not tell that.
    pub has_extra_nans: bool,
    denormals: Option<Denormals>,
    single_denormals: Option<Denormals>,
}

impl Environment {
    /// That of a function with these attributes.
    pub fn of(attributes: &Attributes) -> Self {
        let mut environment = Self {
            null_is_valid: attributes.has(Flag::NullPointerIsValid),
            is_strict: attributes.has(Flag::StrictFloat),
            is_coroutine: attributes.has(Flag::PresplitCoroutine),
            ..Self::default()
        };
        for attribute in attributes.with_arguments() {
            if let Attribute::Denormals(denormals) = attribute {
                environment.denormals = Some(*denormals);
            } else if let Attribute::SingleDenormals(denormals) = attribute {
                environment.single_denormals = Some(*denormals);
            }
        }
        environment
    }

    /// Whether denormal numbers of a format are flushed neither in operands nor in results.
    pub fn keeps_denormals(&self, format: FloatFormat) -> bool {
        self.denormals(format) == Denormals { output: DenormalMode::Ieee, input: DenormalMode::Ieee }
    }

    pub(crate) fn denormals(&self, format: FloatFormat) -> Denormals {
        let stated = self.single_denormals.filter(|_| format == FloatFormat::Float).or(self.denormals);
        stated.unwrap_or(Denormals { output: DenormalMode::Ieee, input: DenormalMode::Ieee })
    }
}

/// The context of an instruction: its types, and its function's environment.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    /// The module's types.
    pub types: &'a Types,
    /// The function's environment.
    pub environment: Environment,
    /// The type of its result.
    pub result: Type,
    /// The types of its operands.
    pub operands: &'a [Type],
}

impl Site<'_> {
    /// Whether an object can be at the null address of a pointer type.
    #[inline]
    pub fn null_is_valid(&self, pointer: Type) -> bool {
        self.environment.null_is_valid || pointer != Type::POINTER && self.types.address_space(pointer) != Some(0)
    }

    /// The site of a value of another type in the same function.
    pub fn giving(&self, result: Type) -> Self {
        Self { result, ..*self }
    }
}

/// What a value may access: the object that it was derived from, and with which permissions. The default is nothing.
pub trait Provenance<B>: Clone + Default {
    /// `then` if `condition` holds, else `otherwise`.
    fn select(condition: &B, then: &Self, otherwise: &Self) -> Self;

    /// That of one byte of the value, counted from the least significant.
    fn byte(&self, _number: u32) -> Self {
        self.clone()
    }

    /// The provenance of a value that is assembled from bytes with these provenances, least significant first.
    fn of_bytes(_bytes: &[&Self]) -> Option<Self> {
        None
    }
}

/// A correctly rounded operation of IEEE 754. The bits of a NaN that it gives do not matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the operation of that name")]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    /// The remainder of C's `fmod`.
    Rem,
    FusedMulAdd,
    Sqrt,
    /// Times two to the power of a signed integer.
    Scale,
    ToIntegral(Rounding),
    /// One bit.
    Less,
    Convert(FloatFormat),
    FromInteger {
        is_signed: bool,
    },
    /// Toward zero, and to the nearest limit if it does not fit.
    ToInteger {
        is_signed: bool,
        width: u32,
    },
    /// One bit: whether [`Self::ToInteger`] needs no limit.
    FitsInteger {
        is_signed: bool,
        width: u32,
    },
}

/// A direction of rounding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the direction of that name")]
pub enum Rounding {
    Down,
    Up,
    TowardZero,
    TiesToEven,
    TiesAway,
}

impl Rounding {
    /// Each direction, with its name in a constrained intrinsic.
    pub const NAMES: [(&str, Self); 5] = [
        ("round.downward", Self::Down),
        ("round.upward", Self::Up),
        ("round.towardzero", Self::TowardZero),
        ("round.tonearest", Self::TiesToEven),
        ("round.tonearestaway", Self::TiesAway),
    ];

    /// The direction of this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.into_iter().find(|it| it.0 == name).map(|it| it.1)
    }

    /// Its name.
    pub fn name(self) -> &'static str {
        Self::NAMES.into_iter().find(|it| it.1 == self).expect("each is listed").0
    }
}

/// Where an object lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// Until its function returns.
    Stack,
    /// Until it is freed.
    Heap,
}

/// What can happen to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    /// `llvm.lifetime.start`.
    Start,
    /// `llvm.lifetime.end`.
    End,
    /// `free`.
    Free,
    /// The end of the call that a `byval` copy was made for.
    Release,
}

/// Something that the world outside sees.
pub enum Visible<'a, V> {
    /// A volatile load.
    VolatileLoad,
    /// A volatile store of this value.
    VolatileStore(&'a V),
    /// A volatile `llvm.memcpy`, `llvm.memmove` or `llvm.memset`.
    VolatileTransfer,
    /// An atomic instruction, by its opcode, with its address if it has one.
    Atomic(&'static str, &'a Atomic, Option<&'a V>),
}

/// Values, and the world that they act on.
#[allow(unused_variables, reason = "what a domain leaves out needs no operands")]
pub trait Domain: Sized {
    /// Bit patterns.
    type Word: Word;
    /// What a value may access.
    type Provenance: Provenance<Truth<Self>>;
    /// Why a step has no result.
    type Stop;

    /// The word of `width` bits that holds `pattern`, which fits.
    fn constant(&self, width: u32, pattern: u128) -> Self::Word;

    /// The bits of a word, if it is known to be that constant.
    fn pattern(&self, word: &Self::Word) -> Option<u128>;

    /// Arbitrary bits, chosen once. A proof may pick any value for them, so each must be one that an implementation may
    /// produce.
    fn choose(&mut self, width: u32) -> Self::Word;

    /// A choice between yes and no. `neutral` is the answer that leaves the operation's operand as it is.
    fn choose_whether(&mut self, _neutral: Truth<Self>) -> Truth<Self> {
        self.choose(1).is_zero().not()
    }

    /// Bits that the machine or the target decides, and that no optimizer may pick. Not every combination of such bits
    /// occurs on a machine, but all zeros must.
    fn unknown(&mut self, width: u32) -> Self::Word {
        self.choose(width)
    }

    /// Behaviour is undefined if the condition holds.
    fn undefined_if(&mut self, condition: Truth<Self>, reason: &'static str) -> Step<Self, ()>;

    /// The stop for a step that needs what this domain lacks.
    fn lacks(&self, what: &dyn std::fmt::Display) -> Self::Stop;

    /// Whether so many bytes from a pointer on lie in its object. If `must_live`, that has not been freed.
    fn has_bytes(&mut self, pointer: &ScalarOf<Self>, size: u64, must_live: bool, null_is_valid: bool) -> Truth<Self>;

    /// A known truth value.
    fn truth(&self, value: bool) -> Truth<Self> {
        self.constant(1, 0).truth(value)
    }

    /// Whether a condition can hold at all. This only saves work, so `true` is always a correct answer.
    fn may(&self, condition: &Truth<Self>) -> bool {
        true
    }

    /// `undef`: bits that each use chooses anew.
    fn undef(&mut self, width: u32) -> Self::Word {
        self.choose(width)
    }

    /// Whether two uses of a word can see different bits.
    fn is_undef(&self, word: &Self::Word) -> Truth<Self> {
        self.truth(false)
    }

    /// The bits that one use of a value observes, as a plain number.
    fn number(&mut self, scalar: &ScalarOf<Self>) -> Self::Word {
        scalar.bits.clone()
    }

    /// The least and the greatest value that uses of a value can see, if those differ.
    fn extremes(&self, scalar: &ScalarOf<Self>) -> Option<[ScalarOf<Self>; 2]> {
        None
    }

    /// The bits that one use of a pointer observes, when they serve to compute another pointer into the same object.
    fn offset_base(&mut self, pointer: &ScalarOf<Self>) -> Self::Word {
        pointer.bits.clone()
    }

    /// What a comparison of two pointers sees.
    fn addresses(&mut self, predicate: Predicate, pointers: [&ScalarOf<Self>; 2]) -> [Self::Word; 2] {
        pointers.map(|pointer| self.number(pointer))
    }

    /// How many of the low bits of a pointer are its address.
    fn address_width(&self, types: &Types, pointer: Type) -> u32 {
        types.address_width(pointer)
    }

    /// Evaluates an integer operator on what one use of each operand observes. A domain that tracks `undef` may try
    /// every possible use.
    fn evaluate(&mut self, operator: Operator, operands: &[Operand<Self::Word>], width: u32) -> Outcome<Self::Word> {
        thimble_word::evaluate(operator, operands, width)
    }

    /// `freeze`.
    fn freeze(&mut self, scalar: &ScalarOf<Self>) -> ScalarOf<Self> {
        let chosen = ScalarOf::<Self>::number(self.choose(scalar.bits.width()));
        ScalarOf::<Self> { poison: self.truth(false), ..ScalarOf::<Self>::select(&scalar.poison, &chosen, scalar) }
    }

    /// Returns the word, or an arbitrary one if its arithmetic would cost a solver more than it is worth.
    fn coarsen(&mut self, word: Self::Word) -> Self::Word {
        word
    }

    /// Marks a word as just one of several allowed results, the others being unspecified, as with `reassoc`.
    fn approximate(&mut self, word: Self::Word) -> Self::Word {
        self.choose(word.width())
    }

    /// Notes that the run has met a promise that is not checked, so it may have undefined behaviour that goes
    /// undetected.
    fn unchecked(&mut self) {}

    /// The concrete bits of a word that controls what the step does next, such as a length.
    fn known(&mut self, word: &Self::Word) -> Step<Self, u128> {
        self.pattern(word).ok_or_else(|| self.lacks(&"a known number"))
    }

    /// Floating-point arithmetic on operands of this format; on integers to it, for [`Arithmetic::FromInteger`].
    fn compute(
        &mut self,
        arithmetic: Arithmetic,
        format: FloatFormat,
        operands: &[Self::Word],
    ) -> Step<Self, Self::Word> {
        Err(self.lacks(&"floating-point arithmetic"))
    }

    /// Makes a pointer from an address. It may point into the object at that address even if the address has no
    /// provenance.
    fn resolve(&mut self, address: ScalarOf<Self>, address_width: u32) -> Step<Self, ScalarOf<Self>> {
        Err(self.lacks(&"memory"))
    }

    /// A pointer of this type to a new object that holds `undef`.
    fn allocate(&mut self, storage: Storage, pointer: Type, size: u64, alignment: u64) -> Step<Self, ScalarOf<Self>> {
        Err(self.lacks(&"memory"))
    }

    /// Whether this call of `malloc` or the like returns null.
    fn allocation_fails(&mut self) -> bool {
        false
    }

    /// Starts or ends the life of a pointer's object.
    fn change(&mut self, pointer: &ScalarOf<Self>, lifetime: Lifetime) -> Step<Self, ()> {
        Err(self.lacks(&"memory"))
    }

    /// The number of bytes from a pointer to the end of its object; zero if it has no object.
    fn bytes_behind(&mut self, pointer: &ScalarOf<Self>) -> Step<Self, u64> {
        Err(self.lacks(&"memory"))
    }

    /// Bytes that are known to lie in the pointer's object.
    fn read(&mut self, pointer: &ScalarOf<Self>, size: u64) -> Step<Self, Vec<ScalarOf<Self>>> {
        Err(self.lacks(&"memory"))
    }

    /// Writes bytes that are known to lie in the pointer's object.
    fn write(&mut self, pointer: &ScalarOf<Self>, bytes: &[ScalarOf<Self>]) -> Step<Self, ()> {
        Err(self.lacks(&"memory"))
    }

    /// Shows something to the world outside.
    fn show(&mut self, event: Visible<'_, ValueOf<Self>>) -> Step<Self, ()> {
        Err(self.lacks(&"events"))
    }

    /// Calls a function, or an intrinsic that traps. The attributes of the arguments have already been applied.
    fn call(
        &mut self,
        site: &Site<'_>,
        call: &Call,
        callee: &ScalarOf<Self>,
        arguments: Vec<ValueOf<Self>>,
    ) -> Step<Self, ValueOf<Self>> {
        Err(self.lacks(&"calls"))
    }

    /// What a `landingpad` gives.
    fn exception(&mut self, ty: Type, is_cleanup: bool) -> Step<Self, ValueOf<Self>> {
        Err(self.lacks(&"unwinding"))
    }

    /// The stop for `resume`.
    fn unwind(&mut self) -> Self::Stop {
        self.lacks(&"unwinding")
    }
}

/// Whether any of some conditions holds.
pub(crate) fn any<D: Domain>(domain: &D, conditions: impl IntoIterator<Item = Truth<D>>) -> Truth<D> {
    conditions.into_iter().fold(domain.truth(false), |found, condition| found.or(&condition))
}
