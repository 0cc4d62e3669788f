//! The intrinsics that have a meaning or a rule of their own.

use thimble_word::Opcode;

use crate::keywords;

/// A family of intrinsics, whatever types it is used at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    /// One that is an operator on integers.
    Int(Opcode),
    /// One on floating-point numbers.
    Float(FloatIntrinsic),
    /// `llvm.vector.reduce.*`.
    Reduce(Reduction),
    /// One of x86's on vectors of integers.
    X86(X86),
    /// One with a rule of its own.
    Special(Special),
    /// One that transfers control, or depends on the frame that calls it, whatever its declaration says.
    Pinned,
    /// Any other. Only its attributes say what it does.
    Other,
}

keywords! {
    /// The intrinsics on floating-point numbers whose results IEEE 754 fixes.
    pub enum FloatIntrinsic {
        Abs = "fabs", CopySign = "copysign", Sqrt = "sqrt", Fma = "fma", MulAdd = "fmuladd", Floor = "floor", Ceil = "ceil",
        Trunc = "trunc", Rint = "rint", NearbyInt = "nearbyint", Round = "round", RoundEven = "roundeven",
        MinNum = "minnum", MaxNum = "maxnum", Minimum = "minimum", Maximum = "maximum", MinimumNumber = "minimumnum",
        MaximumNumber = "maximumnum", Canonicalize = "canonicalize", IsClass = "is.fpclass", Ldexp = "ldexp",
        ToUnsignedSaturating = "fptoui.sat", ToSignedSaturating = "fptosi.sat",
    }
}

keywords! {
    /// What `llvm.vector.reduce.*` does between lanes.
    pub enum Reduction {
        Add = "add", Mul = "mul", And = "and", Or = "or", Xor = "xor", SMax = "smax", SMin = "smin", UMax = "umax",
        UMin = "umin", FloatAdd = "fadd", FloatMul = "fmul", FloatMax = "fmax", FloatMin = "fmin",
        FloatMaximum = "fmaximum", FloatMinimum = "fminimum",
    }
}

keywords! {
    /// The intrinsics with rules of their own.
    pub enum Special {
        Assume = "assume", Expect = "expect", ExpectWithProbability = "expect.with.probability",
        LifetimeStart = "lifetime.start", LifetimeEnd = "lifetime.end",
        MemCopy = "memcpy", MemCopyInline = "memcpy.inline", MemMove = "memmove", MemSet = "memset",
        MemSetInline = "memset.inline",
        MaskedLoad = "masked.load", MaskedStore = "masked.store", MaskedGather = "masked.gather",
        MaskedScatter = "masked.scatter",
        VectorReverse = "vector.reverse", VectorExtract = "vector.extract", VectorInsert = "vector.insert",
        StepVector = "stepvector", UShlSat = "ushl.sat", SShlSat = "sshl.sat", PointerMask = "ptrmask",
        ThreadLocalAddress = "threadlocal.address", CountZeroLanes = "experimental.cttz.elts",
        Trap = "trap", UbsanTrap = "ubsantrap", DebugTrap = "debugtrap",
        DoNothing = "donothing", SideEffect = "sideeffect", PseudoProbe = "pseudoprobe", FakeUse = "fake.use",
        Prefetch = "prefetch", DeclareScope = "experimental.noalias.scope.decl",
        IsConstant = "is.constant", ObjectSize = "objectsize", LocalEscape = "localescape",
        Deoptimize = "experimental.deoptimize", Guard = "experimental.guard",
    }
}

/// An instruction of SSE or AVX2, as Intel's manual defines it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum X86 {
    /// A shift of all lanes by one count: a scalar, or the low 64 bits of a vector.
    Shift(Opcode),
    /// A shift of each lane by a count of its own.
    ShiftLanes(Opcode),
    /// `pavg`.
    Average,
    /// `pshufb`.
    ShuffleBytes,
}

impl X86 {
    fn named(name: &str) -> Option<Self> {
        let (extension, rest) = name.strip_prefix("x86.")?.split_once('.')?;
        let (operation, lanes) = rest.split_once('.')?;
        let shift = [("psll", Opcode::Shl), ("psrl", Opcode::LShr), ("psra", Opcode::AShr)]
            .into_iter()
            .find_map(|(stem, opcode)| Some((opcode, operation.strip_prefix(stem)?)));
        match (extension, operation, shift, lanes) {
            ("sse2" | "avx2", "pavg", _, "b" | "w") => Some(Self::Average),
            ("ssse3", "pshuf", _, "b.128") | ("avx2", "pshuf", _, "b") => Some(Self::ShuffleBytes),
            (_, _, Some((Opcode::AShr, _)), "q" | "q.256") => None,
            ("sse2" | "avx2", _, Some((opcode, "" | "i")), "w" | "d" | "q") => Some(Self::Shift(opcode)),
            ("avx2", _, Some((opcode, "v")), "d" | "q" | "d.256" | "q.256") => Some(Self::ShiftLanes(opcode)),
            _ => None,
        }
    }
}

const PINNED: [&str; 6] =
    ["gcroot", "stackprotector", "call.preallocated", "callbr", "experimental.convergence", "eh.sjlj"];

impl Intrinsic {
    /// The family of the function of this name, unless that is no intrinsic.
    pub fn named(name: &str) -> Option<Self> {
        let mut family = name.strip_prefix("llvm.")?;
        while let Some((rest, _)) = family.rsplit_once('.').filter(|(_, last)| is_type(last)) {
            family = rest;
        }
        let is_in =
            |pinned: &&str| family.strip_prefix(pinned).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        let reduction = family.strip_prefix("experimental.").unwrap_or(family).strip_prefix("vector.reduce.");
        let known = (Special::named(family.as_bytes()).map(Self::Special))
            .or_else(|| Opcode::all().find(|&it| Self::has_opcode(it) && it.name() == family).map(Self::Int))
            .or_else(|| FloatIntrinsic::named(family.as_bytes()).map(Self::Float))
            .or_else(|| X86::named(name.strip_prefix("llvm.")?).map(Self::X86))
            .or_else(|| Reduction::named(reduction?.as_bytes()).map(Self::Reduce));
        Some(known.unwrap_or(if PINNED.iter().any(is_in) { Self::Pinned } else { Self::Other }))
    }

    /// Whether it does nothing but compute its result from the values of its arguments, whatever its declaration says.
    pub fn only_computes(self) -> bool {
        use Special::*;
        match self {
            Self::Int(_) | Self::Float(_) | Self::Reduce(_) | Self::X86(_) => true,
            Self::Special(special) => matches!(
                special,
                Expect
                    | ExpectWithProbability
                    | VectorReverse
                    | VectorExtract
                    | VectorInsert
                    | StepVector
                    | CountZeroLanes
                    | UShlSat
                    | SShlSat
            ),
            Self::Pinned | Self::Other => false,
        }
    }

    /// Whether LLVM has an operator only as an intrinsic.
    pub fn has_opcode(opcode: Opcode) -> bool {
        use Opcode::*;
        !matches!(
            opcode,
            Add | Sub
                | Mul
                | UDiv
                | SDiv
                | URem
                | SRem
                | Shl
                | LShr
                | AShr
                | And
                | Or
                | Xor
                | Trunc
                | ZExt
                | SExt
                | Select
                | Freeze
                | ICmp(_)
        )
    }
}

/// Whether a part of a name is a mangled scalar or vector type, such as `i32`, `p0` or `v4f32`.
fn is_type(part: &str) -> bool {
    let starts =
        |prefix: &&str| part.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(|it: char| it.is_ascii_digit()));
    ["i", "p", "f", "v", "a", "b", "bf", "nxv", "ppcf"].iter().any(starts)
}
