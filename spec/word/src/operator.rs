//! The integer operators and their flags, under LLVM's names.

use std::fmt;

/// An opcode with the flags that can make its result poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operator {
    /// What is computed.
    pub opcode: Opcode,
    /// When the result is poison instead.
    pub flags: Flags,
}

impl Operator {
    /// Every opcode, with each combination of the flags that it allows.
    pub fn all() -> impl Iterator<Item = Self> {
        Opcode::all().flat_map(|opcode| {
            let subsets = (0..=opcode.allowed_flags().bits()).map(Flags::from_bits_truncate);
            subsets
                .filter(move |&flags| opcode.allowed_flags().contains(flags))
                .map(move |flags| Self { opcode, flags })
        })
    }
}

impl From<Opcode> for Operator {
    fn from(opcode: Opcode) -> Self {
        Self { opcode, flags: Flags::empty() }
    }
}

/// An integer instruction or intrinsic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is the LLVM operator of that name")]
#[non_exhaustive]
pub enum Opcode {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    Trunc,
    ZExt,
    SExt,
    Select,
    Freeze,
    Abs,
    SMin,
    SMax,
    UMin,
    UMax,
    Ctlz,
    Cttz,
    Ctpop,
    Bswap,
    BitReverse,
    Fshl,
    Fshr,
    SCmp,
    UCmp,
    UAddSat,
    SAddSat,
    USubSat,
    SSubSat,
    ICmp(Predicate),
    /// The flag of a `with.overflow` intrinsic. Its other result is [`Overflow::wrapping`].
    Overflows(Overflow),
}

impl Opcode {
    /// Every opcode, with each predicate and each kind of overflow.
    pub fn all() -> impl Iterator<Item = Self> {
        use Opcode::*;
        let plain = [
            Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor, Trunc, ZExt, SExt, Select, Freeze,
            Abs, SMin, SMax, UMin, UMax, Ctlz, Cttz, Ctpop, Bswap, BitReverse, Fshl, Fshr, SCmp, UCmp, UAddSat,
            SAddSat, USubSat, SSubSat,
        ];
        plain.into_iter().chain(Predicate::ALL.map(ICmp)).chain(Overflow::ALL.map(Overflows))
    }

    /// LLVM's name, without `llvm.` or a predicate.
    pub fn name(self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Sub => "sub",
            Self::Mul => "mul",
            Self::UDiv => "udiv",
            Self::SDiv => "sdiv",
            Self::URem => "urem",
            Self::SRem => "srem",
            Self::Shl => "shl",
            Self::LShr => "lshr",
            Self::AShr => "ashr",
            Self::And => "and",
            Self::Or => "or",
            Self::Xor => "xor",
            Self::Trunc => "trunc",
            Self::ZExt => "zext",
            Self::SExt => "sext",
            Self::Select => "select",
            Self::Freeze => "freeze",
            Self::Abs => "abs",
            Self::SMin => "smin",
            Self::SMax => "smax",
            Self::UMin => "umin",
            Self::UMax => "umax",
            Self::Ctlz => "ctlz",
            Self::Cttz => "cttz",
            Self::Ctpop => "ctpop",
            Self::Bswap => "bswap",
            Self::BitReverse => "bitreverse",
            Self::Fshl => "fshl",
            Self::Fshr => "fshr",
            Self::SCmp => "scmp",
            Self::UCmp => "ucmp",
            Self::UAddSat => "uadd.sat",
            Self::SAddSat => "sadd.sat",
            Self::USubSat => "usub.sat",
            Self::SSubSat => "ssub.sat",
            Self::ICmp(_) => "icmp",
            Self::Overflows(Overflow::UAdd) => "uadd.with.overflow",
            Self::Overflows(Overflow::SAdd) => "sadd.with.overflow",
            Self::Overflows(Overflow::USub) => "usub.with.overflow",
            Self::Overflows(Overflow::SSub) => "ssub.with.overflow",
            Self::Overflows(Overflow::UMul) => "umul.with.overflow",
            Self::Overflows(Overflow::SMul) => "smul.with.overflow",
        }
    }

    /// How many operands it takes. The constant flag of `abs`, `ctlz` and `cttz` is [`Flags::EDGE_POISON`], not one of them.
    pub fn arity(self) -> usize {
        use Opcode::*;
        match self {
            Trunc | ZExt | SExt | Freeze | Abs | Ctlz | Cttz | Ctpop | Bswap | BitReverse => 1,
            Select | Fshl | Fshr => 3,
            _ => 2,
        }
    }

    /// The flags that LLVM allows on it.
    pub fn allowed_flags(self) -> Flags {
        use Opcode::*;
        match self {
            Add | Sub | Mul | Shl | Trunc => Flags::NUW | Flags::NSW,
            UDiv | SDiv | LShr | AShr => Flags::EXACT,
            Or => Flags::DISJOINT,
            ZExt => Flags::NNEG,
            ICmp(_) => Flags::SAMESIGN,
            Abs | Ctlz | Cttz => Flags::EDGE_POISON,
            _ => Flags::empty(),
        }
    }

    /// Whether it divides, and so has undefined behaviour on some operands.
    pub fn is_division(self) -> bool {
        matches!(self, Self::UDiv | Self::SDiv | Self::URem | Self::SRem)
    }
}

bitflags::bitflags! {
    /// Promises about an operation. Its result is poison when one is broken.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Flags: u8 {
        /// No unsigned wrap.
        const NUW = 1;
        /// No signed wrap.
        const NSW = 2;
        /// No remainder, and no set bit shifted out.
        const EXACT = 4;
        /// No bit is set in both operands.
        const DISJOINT = 8;
        /// The operand is not negative.
        const NNEG = 16;
        /// The operands have the same sign.
        const SAMESIGN = 32;
        /// The operand of `abs` is not the least signed value; that of `ctlz` or `cttz` is not zero.
        const EDGE_POISON = 64;
    }
}

/// What an `icmp` tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is the LLVM predicate of that name")]
pub enum Predicate {
    Eq,
    Ne,
    Ult,
    Ule,
    Ugt,
    Uge,
    Slt,
    Sle,
    Sgt,
    Sge,
}

impl Predicate {
    /// Every predicate.
    pub const ALL: [Self; 10] =
        [Self::Eq, Self::Ne, Self::Ult, Self::Ule, Self::Ugt, Self::Uge, Self::Slt, Self::Sle, Self::Sgt, Self::Sge];

    /// LLVM's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Eq => "eq",
            Self::Ne => "ne",
            Self::Ult => "ult",
            Self::Ule => "ule",
            Self::Ugt => "ugt",
            Self::Uge => "uge",
            Self::Slt => "slt",
            Self::Sle => "sle",
            Self::Sgt => "sgt",
            Self::Sge => "sge",
        }
    }
}

/// The operation of a `with.overflow` intrinsic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is the LLVM intrinsic of that name")]
pub enum Overflow {
    UAdd,
    SAdd,
    USub,
    SSub,
    UMul,
    SMul,
}

impl Overflow {
    /// Every kind.
    pub const ALL: [Self; 6] = [Self::UAdd, Self::SAdd, Self::USub, Self::SSub, Self::UMul, Self::SMul];

    /// The opcode that gives the intrinsic's first result.
    pub fn wrapping(self) -> Opcode {
        match self {
            Self::UAdd | Self::SAdd => Opcode::Add,
            Self::USub | Self::SSub => Opcode::Sub,
            Self::UMul | Self::SMul => Opcode::Mul,
        }
    }

    /// The flag that [`Self::wrapping`] keeps exactly when there is no overflow.
    pub fn no_wrap_flag(self) -> Flags {
        match self {
            Self::UAdd | Self::USub | Self::UMul => Flags::NUW,
            Self::SAdd | Self::SSub | Self::SMul => Flags::NSW,
        }
    }
}

/// As LLVM spells an instruction: `add nuw nsw`, `icmp samesign ult`.
impl fmt::Display for Operator {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.opcode.name())?;
        for (name, _) in self.flags.iter_names() {
            out.write_str(" ")?;
            name.chars().try_for_each(|letter| fmt::Write::write_char(out, letter.to_ascii_lowercase()))?;
        }
        match self.opcode {
            Opcode::ICmp(predicate) => write!(out, " {}", predicate.name()),
            _ => Ok(()),
        }
    }
}
