//! The attributes of functions, calls, parameters and results, and the role of each.
//!
//! A new attribute needs a variant and a role here. Until [`crate::constrain`] or the interpreter checks it, a run that
//! meets it is doubtful, and no proof allows an optimizer to add it.

mod effects;
mod set;

use std::sync::Arc;

pub use self::effects::{Captured, Captures, Location, MemoryEffects, ModRef};
pub use self::set::Attributes;
use crate::keywords;
use crate::{FloatClass, Type};

/// What an attribute or a piece of metadata does to a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A promise about a value, which is poison if the promise is violated. An optimizer may drop it.
    Poison,
    /// A promise whose violation is undefined behaviour. An optimizer may drop it.
    Undefined,
    /// It says how values are passed, so a call and its callee must agree on it.
    Abi,
    /// A request to the compiler. It does not affect execution, but an optimizer must keep it.
    Directive,
    /// It changes nothing that a program can rely on. An optimizer may drop it or add it.
    Hint,
    /// It may mean anything. An optimizer must keep it, and nothing is inferred across it.
    Unknown,
}

impl Role {
    /// Whether dropping it is a refinement.
    pub fn can_be_lost(self) -> bool {
        match self {
            Self::Poison | Self::Undefined | Self::Hint => true,
            Self::Abi | Self::Directive | Self::Unknown => false,
        }
    }
}

/// One attribute. Older spellings, such as `nocapture`, are read as the ones that took their place.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Attribute {
    /// One without arguments.
    Flag(Flag),
    /// `align`, in bytes.
    Align(u64),
    /// `dereferenceable`, in bytes.
    Dereferenceable(u64),
    /// `dereferenceable_or_null`, in bytes.
    DereferenceableOrNull(u64),
    /// `range`, of integers of up to 128 bits.
    Range {
        /// The width of the integers.
        width: u32,
        /// Sorted inclusive intervals of bit patterns. With none, the value is always poison.
        intervals: Arc<[(u128, u128)]>,
    },
    /// `nofpclass`.
    NoFloatClass(FloatClass),
    /// `captures`.
    Captures(Captures),
    /// `initializes`, as half-open ranges of offsets.
    Initializes(Arc<[(i64, i64)]>),
    /// `memory`.
    Memory(MemoryEffects),
    /// How denormal numbers of every format are treated.
    Denormals(Denormals),
    /// The same for `float` alone, which overrides the other.
    SingleDenormals(Denormals),
    /// One whose argument is a type.
    Typed(Typed, Type),
    /// One whose arguments, if it has any, are only ever compared. They are kept with their parentheses.
    Parameterized(Parameterized, Arc<str>),
    /// `"key"="value"`. These belong to targets and tools.
    Quoted(Arc<str>, Arc<str>),
    /// A keyword that is not known, and its arguments.
    Unknown(Arc<str>, Arc<str>),
}

/// How a function treats denormal numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Denormals {
    /// In results.
    pub output: DenormalMode,
    /// In operands.
    pub input: DenormalMode,
}

keywords! {
    /// What becomes of a denormal number.
    pub enum DenormalMode {
        Ieee = "ieee", PreserveSign = "preserve-sign", PositiveZero = "positive-zero", Dynamic = "dynamic",
    }
}

keywords! {
    /// The attributes whose argument is a type.
    pub enum Typed {
        ByValue = "byval", ByReference = "byref", StructReturn = "sret", InAlloca = "inalloca",
        Preallocated = "preallocated", ElementType = "elementtype",
    }
}

keywords! {
    /// The attributes whose arguments are only ever compared.
    pub enum Parameterized {
        AlignStack = "alignstack", AllocKind = "allockind", AllocSize = "allocsize", DeadOnReturn = "dead_on_return",
        PrefAlign = "prefalign", UnwindTable = "uwtable", VscaleRange = "vscale_range", WideRange = "range",
    }
}

keywords! {
    /// The attributes without arguments. On a function, `readnone` and its like are read as `memory`.
    pub enum Flag {
        NoUndef = "noundef", NonNull = "nonnull", NoAlias = "noalias", ReadOnly = "readonly", ReadNone = "readnone",
        WriteOnly = "writeonly", Writable = "writable", Returned = "returned", DeadOnUnwind = "dead_on_unwind",
        AllocAlign = "allocalign", AllocPointer = "allocptr",
        ZeroExtend = "zeroext", SignExtend = "signext", NoExtend = "noext", InRegister = "inreg", Nest = "nest",
        SwiftSelf = "swiftself", SwiftAsync = "swiftasync", SwiftError = "swifterror", Immediate = "immarg",
        NoUnwind = "nounwind", WillReturn = "willreturn", MustProgress = "mustprogress", NoReturn = "noreturn",
        NoSync = "nosync", NoFree = "nofree", NoRecurse = "norecurse", NoCallback = "nocallback",
        Speculatable = "speculatable", NoCreateUndefOrPoison = "nocreateundeforpoison", Builtin = "builtin",
        NoDivergenceSource = "nodivergencesource",
        Convergent = "convergent", NoDuplicate = "noduplicate", ReturnsTwice = "returns_twice", NoMerge = "nomerge",
        StrictFloat = "strictfp", NullPointerIsValid = "null_pointer_is_valid", NoBuiltin = "nobuiltin",
        PresplitCoroutine = "presplitcoroutine", CoroutineElideSafe = "coro_elide_safe",
        CoroutineOnlyDestroyWhenComplete = "coro_only_destroy_when_complete",
        Cold = "cold", Hot = "hot", InlineHint = "inlinehint",
        AlwaysInline = "alwaysinline", NoInline = "noinline", Flatten = "flatten", NoIpa = "noipa", NoOutline = "nooutline",
        OptNone = "optnone", OptSize = "optsize", MinSize = "minsize", OptDebug = "optdebug",
        OptForFuzzing = "optforfuzzing", Naked = "naked", JumpTable = "jumptable", NoImplicitFloat = "noimplicitfloat",
        NonLazyBind = "nonlazybind", NoRedZone = "noredzone", NoProfile = "noprofile", SkipProfile = "skipprofile",
        HybridPatchable = "hybrid_patchable", ReturnThunkExtern = "fn_ret_thunk_extern", NoCfCheck = "nocf_check",
        SafeStack = "safestack", ShadowCallStack = "shadowcallstack", StackProtect = "ssp", StackProtectRequired = "sspreq",
        StackProtectStrong = "sspstrong", SpeculativeLoadHardening = "speculative_load_hardening",
        DisableSanitizers = "disable_sanitizer_instrumentation", NoSanitizeBounds = "nosanitize_bounds",
        NoSanitizeCoverage = "nosanitize_coverage", SanitizeAddress = "sanitize_address",
        SanitizeHardwareAddress = "sanitize_hwaddress", SanitizeMemory = "sanitize_memory",
        SanitizeMemoryTags = "sanitize_memtag", SanitizeThread = "sanitize_thread", SanitizeType = "sanitize_type",
        SanitizeNumericalStability = "sanitize_numerical_stability", SanitizeRealtime = "sanitize_realtime",
        SanitizeRealtimeBlocking = "sanitize_realtime_blocking", SanitizeAllocToken = "sanitize_alloc_token",
    }
}

impl Flag {
    /// What it does to a program.
    pub const fn role(self) -> Role {
        use Flag::*;
        match self {
            NonNull => Role::Poison,
            NoUndef
            | NoAlias
            | ReadOnly
            | ReadNone
            | WriteOnly
            | Writable
            | Returned
            | DeadOnUnwind
            | AllocAlign
            | AllocPointer
            | NoUnwind
            | WillReturn
            | MustProgress
            | NoReturn
            | NoSync
            | NoFree
            | NoRecurse
            | NoCallback
            | Speculatable
            | NoCreateUndefOrPoison
            | Builtin
            | NoDivergenceSource => Role::Undefined,
            ZeroExtend | SignExtend | NoExtend | InRegister | Nest | SwiftSelf | SwiftAsync | SwiftError => Role::Abi,
            Cold | Hot | InlineHint => Role::Hint,
            Immediate
            | Convergent
            | NoDuplicate
            | ReturnsTwice
            | NoMerge
            | StrictFloat
            | NullPointerIsValid
            | NoBuiltin
            | PresplitCoroutine
            | CoroutineElideSafe
            | CoroutineOnlyDestroyWhenComplete
            | AlwaysInline
            | NoInline
            | Flatten
            | NoIpa
            | NoOutline
            | OptNone
            | OptSize
            | MinSize
            | OptDebug
            | OptForFuzzing
            | Naked
            | JumpTable
            | NoImplicitFloat
            | NonLazyBind
            | NoRedZone
            | NoProfile
            | SkipProfile
            | HybridPatchable
            | ReturnThunkExtern
            | NoCfCheck
            | SafeStack
            | ShadowCallStack
            | StackProtect
            | StackProtectRequired
            | StackProtectStrong
            | SpeculativeLoadHardening
            | DisableSanitizers
            | NoSanitizeBounds
            | NoSanitizeCoverage
            | SanitizeAddress
            | SanitizeHardwareAddress
            | SanitizeMemory
            | SanitizeMemoryTags
            | SanitizeThread
            | SanitizeType
            | SanitizeNumericalStability
            | SanitizeRealtime
            | SanitizeRealtimeBlocking
            | SanitizeAllocToken => Role::Directive,
        }
    }

    /// Whether it asks a sanitizer to watch the function.
    pub fn is_sanitizer(self) -> bool {
        (Self::SanitizeAddress..=Self::SanitizeAllocToken).contains(&self)
    }
}

impl Attribute {
    /// Whether a value that is poison has undefined behaviour under it.
    pub fn forbids_poison(&self) -> bool {
        matches!(self, Self::Flag(Flag::NoUndef) | Self::Dereferenceable(1..) | Self::DereferenceableOrNull(1..))
    }

    /// What it does to a program.
    pub fn role(&self) -> Role {
        use Parameterized::*;
        match self {
            Self::Flag(flag) => flag.role(),
            Self::Align(_) | Self::Range { .. } | Self::NoFloatClass(_) | Self::Parameterized(WideRange, _) => {
                Role::Poison
            }
            Self::Dereferenceable(_)
            | Self::DereferenceableOrNull(_)
            | Self::Captures(_)
            | Self::Initializes(_)
            | Self::Memory(_)
            | Self::Parameterized(AllocKind | AllocSize | DeadOnReturn | VscaleRange, _) => Role::Undefined,
            Self::Typed(..) | Self::Parameterized(AlignStack, _) => Role::Abi,
            Self::Denormals(_)
            | Self::SingleDenormals(_)
            | Self::Parameterized(PrefAlign | UnwindTable, _)
            | Self::Quoted(..) => Role::Directive,
            Self::Unknown(..) => Role::Unknown,
        }
    }

    /// Whether a program that keeps this promise keeps `weaker` too.
    pub fn implies(&self, weaker: &Self) -> bool {
        self == weaker
            || match (self, weaker) {
                (Self::Align(more), Self::Align(less))
                | (Self::Dereferenceable(more), Self::Dereferenceable(less) | Self::DereferenceableOrNull(less))
                | (Self::DereferenceableOrNull(more), Self::DereferenceableOrNull(less)) => more >= less,
                (Self::Dereferenceable(bytes), Self::Flag(Flag::NoUndef)) => *bytes > 0,
                (Self::Range { width, intervals }, Self::Range { width: same, intervals: wider }) => {
                    let is_covered = |inner: &(u128, u128)| wider.iter().any(|it| it.0 <= inner.0 && inner.1 <= it.1);
                    width == same && intervals.iter().all(is_covered)
                }
                (Self::NoFloatClass(more), Self::NoFloatClass(less)) => more.contains(*less),
                (Self::Captures(less), Self::Captures(more)) => less.and(*more) == *less,
                (Self::Memory(less), Self::Memory(more)) => less.and(*more) == *less,
                (Self::Flag(Flag::ReadNone), Self::Flag(Flag::ReadOnly | Flag::WriteOnly)) => true,
                _ => false,
            }
    }

    /// Whether the two cannot be in the same list, so that the later one replaces the earlier.
    fn is_rival_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Typed(one, _), Self::Typed(other, _)) => one == other,
            (Self::Parameterized(one, _), Self::Parameterized(other, _)) => one == other,
            (Self::Quoted(one, _), Self::Quoted(other, _)) => one == other,
            (Self::Unknown(..), _) => self == other,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl From<Flag> for Attribute {
    fn from(flag: Flag) -> Self {
        Self::Flag(flag)
    }
}
