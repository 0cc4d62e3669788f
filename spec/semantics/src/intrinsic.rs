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
    /// One with a rule of its own.
    Special(Special),
    /// One that jumps, or is tied to the frame that it stands in, whatever its declaration says.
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
            .or_else(|| Reduction::named(reduction?.as_bytes()).map(Self::Reduce));
        Some(known.unwrap_or(if PINNED.iter().any(is_in) { Self::Pinned } else { Self::Other }))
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
