//! Instructions as data. Phis, and the terminators that only choose a successor, belong to the CFG and are not here.
//!
//! A new instruction gets a variant here. Exhaustive matches then require its step, its summary and its printed form.

use std::sync::Arc;

use num_bigint::BigUint;
use thimble_word::Operator;

use crate::keywords;
use crate::{Call, CallForm, Type};

/// What an instruction does to its operands, which are in the order written.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Inst {
    /// An integer instruction, on scalars or lane by lane; also `icmp` of pointers, and `select` and `freeze` of any type.
    Int(Operator),
    /// A `select` with fast-math flags.
    FloatSelect(FastMath),
    /// Floating-point arithmetic, or a conversion to or from it.
    Float(FloatOp, FastMath),
    /// `fcmp`.
    FloatCompare(FloatPredicate, FastMath),
    /// Any other conversion.
    Cast(Cast),
    /// `getelementptr`, of a base and indices.
    Gep(Gep),
    /// `extractvalue`, with its indices.
    ExtractValue(Vec<u32>),
    /// `insertvalue`, with its indices.
    InsertValue(Vec<u32>),
    /// `extractelement`.
    ExtractElement,
    /// `insertelement`.
    InsertElement,
    /// `shufflevector`.
    ShuffleVector,
    /// `alloca`. Its operand, if it has one, is the number of elements.
    Alloca(Alloca),
    /// `load`.
    Load(Access),
    /// `store`.
    Store(Access),
    /// `atomicrmw`.
    Update(Update, Access),
    /// `cmpxchg`.
    CompareExchange {
        /// How it touches memory if it succeeds.
        access: Access,
        /// Its ordering if it fails.
        failure: Ordering,
        /// Whether it may fail spuriously.
        is_weak: bool,
    },
    /// `fence`.
    Fence(Atomic),
    /// `va_arg`.
    VariableArgument,
    /// `call`, `invoke` or `callbr`. Its operands are the arguments, the callee and those of its bundles.
    Call(Box<Call>),
    /// `landingpad`, with one operand for each clause.
    LandingPad {
        /// Whether it is entered for any exception.
        is_cleanup: bool,
        /// Its clauses.
        clauses: Vec<Clause>,
    },
    /// `resume`.
    Resume,
    /// `indirectbr`, with the number of its successors.
    IndirectBranch(usize),
    /// A `switch` on an integer of more than 128 bits, with its cases. The default is its first successor.
    WideSwitch(Vec<BigUint>),
    /// An instruction of Windows' exception handling.
    Funclet {
        /// Which.
        opcode: Funclet,
        /// How many successors it has.
        successors: usize,
        /// Whether it says `unwind to caller`.
        unwinds_to_caller: bool,
    },
}

keywords! {
    /// The floating-point instructions, but for `fcmp`.
    pub enum FloatOp {
        Add = "fadd", Sub = "fsub", Mul = "fmul", Div = "fdiv", Rem = "frem", Neg = "fneg", Truncate = "fptrunc",
        Extend = "fpext", ToUnsigned = "fptoui", ToSigned = "fptosi", FromUnsigned = "uitofp", FromSigned = "sitofp",
    }
}

keywords! {
    /// A predicate of `fcmp`. The bits of its number stand for equal, greater, less and unordered.
    pub enum FloatPredicate {
        False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole", One = "one", Ord = "ord",
        Uno = "uno", Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Une = "une", True = "true",
    }
}

impl FloatPredicate {
    /// The one that holds exactly where this does not. Each has a bit for each of the four outcomes.
    pub fn inverse(self) -> Self {
        Self::ALL[Self::True as usize - self as usize]
    }

    /// Whether it holds of a NaN.
    pub fn is_unordered(self) -> bool {
        self >= Self::Uno
    }
}

keywords! {
    /// The conversions that involve no arithmetic.
    pub enum Cast {
        Bit = "bitcast", PointerToInteger = "ptrtoint", PointerToAddress = "ptrtoaddr", IntegerToPointer = "inttoptr",
        AddressSpace = "addrspacecast",
    }
}

keywords! {
    /// The ordering of an atomic access.
    pub enum Ordering {
        Unordered = "unordered", Monotonic = "monotonic", Acquire = "acquire", Release = "release",
        AcquireRelease = "acq_rel", SequentiallyConsistent = "seq_cst",
    }
}

keywords! {
    /// What an `atomicrmw` does.
    pub enum Update {
        Exchange = "xchg", Add = "add", Sub = "sub", And = "and", Nand = "nand", Or = "or", Xor = "xor", Max = "max",
        Min = "min", UMax = "umax", UMin = "umin", FloatAdd = "fadd", FloatSub = "fsub", FloatMax = "fmax",
        FloatMin = "fmin", FloatMaximum = "fmaximum", FloatMinimum = "fminimum", FloatMaximumNumber = "fmaximumnum",
        FloatMinimumNumber = "fminimumnum", IncrementWrapping = "uinc_wrap", DecrementWrapping = "udec_wrap",
        SubIfPossible = "usub_cond", SubSaturating = "usub_sat",
    }
}

keywords! {
    /// A clause of a `landingpad`.
    pub enum Clause { Catch = "catch", Filter = "filter", }
}

keywords! {
    /// The instructions of Windows' exception handling.
    pub enum Funclet {
        CatchSwitch = "catchswitch", CatchPad = "catchpad", CleanupPad = "cleanuppad", CatchReturn = "catchret",
        CleanupReturn = "cleanupret",
    }
}

bitflags::bitflags! {
    /// What a floating-point instruction promises or permits.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
    pub struct FastMath: u8 {
        /// `reassoc`.
        const REASSOC = 1;
        /// `nnan`.
        const NNAN = 1 << 1;
        /// `ninf`.
        const NINF = 1 << 2;
        /// `nsz`.
        const NSZ = 1 << 3;
        /// `arcp`.
        const ARCP = 1 << 4;
        /// `contract`.
        const CONTRACT = 1 << 5;
        /// `afn`.
        const AFN = 1 << 6;
        /// `nneg`, which only `uitofp` has.
        const NNEG = 1 << 7;
    }

    /// What a `getelementptr` promises.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct GepFlags: u8 {
        /// `inbounds`, which includes `nusw`.
        const INBOUNDS = 0b011;
        /// `nusw`.
        const NUSW = 0b001;
        /// `nuw`.
        const NUW = 0b100;
    }

    /// The classes of floating-point numbers, as `llvm.is.fpclass` numbers them.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
    pub struct FloatClass: u16 {
        /// Any NaN.
        const NAN = 0b00_0000_0011;
        /// Either infinity.
        const INFINITE = 0b10_0000_0100;
        /// Any normal number.
        const NORMAL = 0b01_0000_1000;
        /// Any denormal number.
        const DENORMAL = 0b00_1001_0000;
        /// Either zero.
        const ZERO = 0b00_0110_0000;
    }
}

impl FastMath {
    /// `fast`.
    pub const FAST: Self = Self::all().difference(Self::NNEG);
    /// Those that permit another result than IEEE 754's.
    pub const REWRITES: Self = Self::REASSOC.union(Self::ARCP).union(Self::CONTRACT).union(Self::AFN);
}

/// A `getelementptr`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Gep {
    /// What it promises.
    pub flags: GepFlags,
    /// The type that its first index steps over.
    pub source: Type,
}

/// An `alloca`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Alloca {
    /// The type of an element.
    pub element: Type,
    /// Its alignment in bytes. `None` if it states none and the data layout is not known.
    pub alignment: Option<u64>,
    /// Whether it is `inalloca`.
    pub holds_arguments: bool,
    /// Whether it is `swifterror`.
    pub is_swift_error: bool,
}

/// How an instruction touches memory.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    /// The alignment of its address in bytes. `None` if it states none and the data layout is not known.
    pub alignment: Option<u64>,
    /// Whether it is volatile.
    pub is_volatile: bool,
    /// How it is atomic, if it is.
    pub atomic: Option<Atomic>,
}

/// How an instruction is atomic.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Atomic {
    /// Its ordering.
    pub ordering: Ordering,
    /// Its `syncscope`, unless that is the whole system.
    pub scope: Option<Arc<str>>,
    /// Whether each lane is atomic by itself.
    pub is_elementwise: bool,
}

impl Access {
    /// Whether it is neither volatile nor atomic.
    pub fn is_plain(&self) -> bool {
        !self.is_volatile && self.atomic.is_none()
    }
}

impl Ordering {
    /// Whether it orders all that `other` does.
    pub fn is_at_least(self, other: Self) -> bool {
        self >= other && (self, other) != (Self::Release, Self::Acquire)
    }
}

impl Inst {
    /// LLVM's name for it.
    pub fn opcode(&self) -> &'static str {
        match self {
            Self::Int(operator) => operator.opcode.name(),
            Self::FloatSelect(_) => "select",
            Self::Float(op, _) => op.name(),
            Self::FloatCompare(..) => "fcmp",
            Self::Cast(cast) => cast.name(),
            Self::Gep(_) => "getelementptr",
            Self::ExtractValue(_) => "extractvalue",
            Self::InsertValue(_) => "insertvalue",
            Self::ExtractElement => "extractelement",
            Self::InsertElement => "insertelement",
            Self::ShuffleVector => "shufflevector",
            Self::Alloca(_) => "alloca",
            Self::Load(_) => "load",
            Self::Store(_) => "store",
            Self::Update(..) => "atomicrmw",
            Self::CompareExchange { .. } => "cmpxchg",
            Self::Fence(_) => "fence",
            Self::VariableArgument => "va_arg",
            Self::Call(call) => match call.form {
                CallForm::Call(_) => "call",
                CallForm::Invoke => "invoke",
                CallForm::Branch(_) => "callbr",
            },
            Self::LandingPad { .. } => "landingpad",
            Self::Resume => "resume",
            Self::IndirectBranch(_) => "indirectbr",
            Self::WideSwitch(_) => "switch",
            Self::Funclet { opcode, .. } => opcode.name(),
        }
    }

    /// How many labels it names.
    pub fn successors(&self) -> usize {
        match self {
            Self::Call(call) => match call.form {
                CallForm::Call(_) => 0,
                CallForm::Invoke => 2,
                CallForm::Branch(indirect) => 1 + indirect,
            },
            Self::IndirectBranch(successors) | Self::Funclet { successors, .. } => *successors,
            Self::WideSwitch(cases) => 1 + cases.len(),
            _ => 0,
        }
    }

    /// The same instruction for another table of types.
    pub fn map_types(&self, map: &impl Fn(Type) -> Type) -> Self {
        match self {
            Self::Gep(gep) => Self::Gep(Gep { source: map(gep.source), ..*gep }),
            Self::Alloca(alloca) => Self::Alloca(Alloca { element: map(alloca.element), ..*alloca }),
            Self::Call(call) => Self::Call(Box::new(call.map_types(map))),
            Self::Int(_)
            | Self::FloatSelect(_)
            | Self::Float(..)
            | Self::FloatCompare(..)
            | Self::Cast(_)
            | Self::ExtractValue(_)
            | Self::InsertValue(_)
            | Self::ExtractElement
            | Self::InsertElement
            | Self::ShuffleVector
            | Self::Load(_)
            | Self::Store(_)
            | Self::Update(..)
            | Self::CompareExchange { .. }
            | Self::Fence(_)
            | Self::VariableArgument
            | Self::LandingPad { .. }
            | Self::Resume
            | Self::IndirectBranch(_)
            | Self::WideSwitch(_)
            | Self::Funclet { .. } => self.clone(),
        }
    }

    /// Whether it does what `old` does on the same operands, and promises no more. Both must use the same table of
    /// types. `is_proved` accepts the promises about arguments that are proved elsewhere.
    pub fn refines(&self, old: &Self, is_proved: impl Fn(&crate::Attribute) -> bool) -> bool {
        self == old
            || match (self, old) {
                (Self::Int(new), Self::Int(old)) => new.opcode == old.opcode && old.flags.contains(new.flags),
                (Self::FloatSelect(new), Self::FloatSelect(old)) => old.contains(*new),
                (Self::Float(one, new), Self::Float(same, old)) => one == same && old.contains(*new),
                (Self::FloatCompare(one, new), Self::FloatCompare(same, old)) => one == same && old.contains(*new),
                (Self::Gep(new), Self::Gep(old)) => new.source == old.source && old.flags.contains(new.flags),
                // An alloca guarantees its alignment, and a plain access assumes it. For any other access, the
                // alignment decides how the access is performed.
                (Self::Alloca(new), Self::Alloca(old)) => {
                    old.alignment.is_some()
                        && new.alignment >= old.alignment
                        && *old == Alloca { alignment: old.alignment, ..*new }
                }
                (Self::Load(new), Self::Load(old)) | (Self::Store(new), Self::Store(old)) => {
                    new.is_plain() && old.is_plain() && new.alignment.is_some() && new.alignment <= old.alignment
                }
                (Self::Call(new), Self::Call(old)) => new.refines(old, is_proved),
                _ => false,
            }
    }
}
