//! What an instruction can do and how it may be transformed, whatever its operands are.
//!
//! Passes base their decisions on this, and the checkers trust it. So it is conservative: whatever is not known to be
//! impossible is assumed to be possible.

mod calls;
mod offsets;

use thimble_word::{Operator, Overflow, mask};

pub use self::offsets::Offset;
use crate::{Access, Attributes, Cast, FastMath, Flag, FloatOp, Funclet, Inst, POINTER_WIDTH, Role, Site, Type};

bitflags::bitflags! {
    /// What running an instruction can do, and what may be done to it.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Traits: u16 {
        /// Its result may depend on memory.
        const READS = 1;
        /// It may change memory, or order accesses to it.
        const WRITES = 1 << 1;
        /// It matters beyond its result and memory: it may unwind or not return, or is volatile, atomic or a hint.
        const EFFECT = 1 << 2;
        /// It ends a block.
        const TERMINATOR = 1 << 3;
        /// It begins a block that only unwind edges may reach.
        const PAD = 1 << 4;
        /// It must not be copied: an `alloca`; a `noduplicate`, `convergent` or `returns_twice` call; inline assembly;
        /// the declaration of a `noalias` scope; `llvm.localescape`.
        const NO_COPY = 1 << 5;
        /// It has no effect and is never undefined, wherever it runs and whatever its operands.
        const SPECULATABLE = 1 << 6;
        /// With equal operands, and equal memory if it `READS`, it can give an equal result. So two instances may be
        /// merged.
        const REPEATABLE = 1 << 7;
        /// It is undefined on a null address: a load or store that is not volatile, in address space 0, in a function
        /// without `null_pointer_is_valid`.
        const NEEDS_NON_NULL = 1 << 8;
        /// A `ret` must follow it directly: a `musttail` call, or `llvm.experimental.deoptimize`.
        const BEFORE_RETURN = 1 << 9;
        /// Its operands must stay as they are written: a lifetime marker, or a call with `swifterror`, `inalloca` or
        /// `preallocated` arguments, of inline assembly or of `llvm.is.constant`.
        const FIXED_OPERANDS = 1 << 10;
        /// It is a terminator whose edges cannot be redirected. That is every terminator in this crate except `invoke`.
        const FIXED_EDGES = 1 << 11;
        /// Its result is nondeterministic, as the bits of a NaN are, and is chosen on each execution. So one instance
        /// must not be replaced by two.
        const CHOOSES = 1 << 12;
    }
}

impl Traits {
    /// Those of an instruction that computes its result from its operands alone.
    pub const PURE: Self = Self::SPECULATABLE.union(Self::REPEATABLE);
    /// Those of an instruction of which nothing is known.
    pub const ANYTHING: Self = Self::READS.union(Self::WRITES).union(Self::EFFECT);
    const FIXED_TERMINATOR: Self = Self::TERMINATOR.union(Self::EFFECT).union(Self::FIXED_EDGES);

    fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::empty() }
    }
}

/// What attributes and metadata say of an integer or a pointer, in the terms of a range analysis.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Promise {
    /// If there are any, the value is poison or in one of these inclusive intervals of bit patterns.
    /// A pointer that is known not to be null has the interval from 1 up.
    pub intervals: Vec<(u128, u128)>,
    /// The value is neither poison nor undef, or else behaviour is undefined.
    pub well_defined: bool,
}

/// The bytes that a `load` or `store` touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Extent {
    /// How many there are, if that is fixed.
    pub size: Option<u64>,
    /// Whether the access is neither volatile nor atomic.
    pub plain: bool,
}

/// How an analysis can model an instruction, beyond its traits.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Model {
    /// Nothing.
    None,
    /// A call of an integer intrinsic on scalars of up to 128 bits. The operator's operands come first.
    Operator(Operator),
    /// The same for a `with.overflow` intrinsic.
    WithOverflow(Overflow),
    /// A call of `llvm.assume` without operand bundles. The condition is the first operand.
    Assume,
    /// A `load` or `store`. The address is the last operand.
    Access(Extent),
    /// A `getelementptr` that gives one pointer, with what it adds to its base unless a size is not fixed.
    Address(Option<Offset>),
}

/// All that is known of an instruction without running it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Summary {
    /// What it can do.
    pub traits: Traits,
    /// What is known of its result.
    pub promise: Promise,
    /// What an analysis can make of it.
    pub model: Model,
}

impl Promise {
    /// What attributes say of the value that a site gives.
    pub fn of(attributes: &Attributes, site: &Site<'_>) -> Self {
        let is_non_null =
            || attributes.has(Flag::NonNull) || attributes.dereferenceable() > 0 && !site.null_is_valid(site.result);
        let intervals = match site.result {
            _ if attributes.is_empty() => Vec::new(),
            Type::Integer(width) => attributes.range(width).unwrap_or_default(),
            Type::Pointer(_) if is_non_null() && site.types.null_is_zero(site.result) => vec![(1, mask(POINTER_WIDTH))],
            _ => Vec::new(),
        };
        Self { intervals, well_defined: attributes.is_well_defined() }
    }

    /// Whether this promise describes every way in which these attributes can make the value poison.
    fn tells_all(&self, attributes: &Attributes) -> bool {
        let is_told = |attribute: crate::Attribute| match attribute {
            crate::Attribute::Range { .. } | crate::Attribute::Flag(Flag::NonNull) => !self.intervals.is_empty(),
            crate::Attribute::Align(bytes) => bytes <= 1,
            _ => attribute.role() != Role::Poison,
        };
        self.well_defined || attributes.iter().all(is_told)
    }
}

impl Summary {
    /// That of an instruction. `metadata` is what its metadata says of its result, and `constant` gives the bits of
    /// each operand that is a constant integer.
    pub fn of(inst: &Inst, site: &Site<'_>, metadata: &Attributes, constant: &dyn Fn(usize) -> Option<u128>) -> Self {
        let (traits, model) = traits_and_model(inst, site, constant);
        let result = match inst {
            Inst::Call(call) => &call.interfaces().fold(metadata.clone(), |all, it| all.and(&it.result)),
            // A count that is poison could make the address poison.
            Inst::Alloca(_) => {
                let is_fixed = site.operands.is_empty() || constant(0).is_some();
                let flags = [(Flag::NoUndef, is_fixed), (Flag::NonNull, !site.null_is_valid(site.result))];
                &flags.into_iter().filter_map(|(flag, holds)| holds.then_some(flag)).collect()
            }
            _ => metadata,
        };
        let mut summary = Self { traits, promise: Promise::of(result, site), model };
        if !result.is_empty() {
            summary.heed(result);
        }
        summary
    }

    /// Whether [`Self::of`] asks which operands of an instruction are constants.
    #[inline]
    pub fn reads_constants(inst: &Inst) -> bool {
        match inst {
            Inst::Call(call) => matches!(call.intrinsic, Some(crate::Intrinsic::Int(_))),
            _ => matches!(inst, Inst::Gep(_) | Inst::Alloca(_)),
        }
    }

    fn heed(&mut self, result: &Attributes) {
        if result.has_role(Role::Undefined) {
            self.traits -= Traits::SPECULATABLE;
        }
        // Such an instruction can give poison where a seemingly identical one gives a value.
        if !self.promise.tells_all(result) {
            self.traits -= Traits::REPEATABLE;
            if matches!(self.model, Model::Operator(_) | Model::WithOverflow(_)) {
                self.model = Model::None;
            }
        }
    }
}

fn traits_and_model(inst: &Inst, site: &Site<'_>, constant: &dyn Fn(usize) -> Option<u128>) -> (Traits, Model) {
    // Where the floating-point environment may be in use, the result depends on more than the operands.
    let float = |chooses| {
        if site.environment.is_strict { Traits::EFFECT } else { Traits::PURE | Traits::CHOOSES.when(chooses) }
    };
    let chooses_zero = |flags: &FastMath| flags.contains(FastMath::NSZ);
    let traits = match inst {
        Inst::Int(operator) if operator.opcode.is_division() => Traits::REPEATABLE,
        Inst::Int(operator) if operator.opcode == thimble_word::Opcode::Freeze => Traits::SPECULATABLE,
        Inst::FloatSelect(flags) => Traits::PURE | Traits::CHOOSES.when(chooses_zero(flags)),
        Inst::Float(FloatOp::ToSigned | FloatOp::ToUnsigned, _) => float(false),
        Inst::Float(FloatOp::Neg | FloatOp::FromSigned | FloatOp::FromUnsigned, flags) => {
            float(flags.intersects(FastMath::NSZ | FastMath::REWRITES))
        }
        Inst::Float(..) => float(true),
        Inst::FloatCompare(_, flags) => float(flags.intersects(FastMath::REWRITES)),
        Inst::Cast(Cast::PointerToInteger | Cast::PointerToAddress | Cast::IntegerToPointer | Cast::AddressSpace) => {
            Traits::PURE.when(!site.types.data_layout().has_unstable_pointers)
        }
        Inst::Gep(gep) if matches!(site.result, Type::Pointer(_)) => {
            return (Traits::PURE, Model::Address(Offset::of(gep, site, constant)));
        }
        Inst::Int(_)
        | Inst::Cast(Cast::Bit)
        | Inst::Gep(_)
        | Inst::ExtractValue(_)
        | Inst::InsertValue(_)
        | Inst::ExtractElement
        | Inst::InsertElement
        | Inst::ShuffleVector => Traits::PURE,
        Inst::Alloca(alloca) => Traits::NO_COPY | Traits::EFFECT.when(alloca.holds_arguments),
        Inst::Load(access) => return of_access(access, site.result, site, Traits::READS | Traits::REPEATABLE),
        Inst::Store(access) => return of_access(access, site.operands[0], site, Traits::WRITES),
        Inst::Update(..) | Inst::CompareExchange { .. } | Inst::Fence(_) | Inst::VariableArgument => Traits::ANYTHING,
        Inst::Call(call) => return calls::of(call, site, constant),
        Inst::LandingPad { .. } => Traits::PAD | Traits::EFFECT | Traits::FIXED_OPERANDS,
        Inst::Resume => Traits::FIXED_TERMINATOR | Traits::READS,
        Inst::IndirectBranch(_) | Inst::WideSwitch(_) => Traits::FIXED_TERMINATOR,
        Inst::Funclet { opcode, .. } => {
            let place = match opcode {
                Funclet::CatchSwitch => Traits::PAD | Traits::FIXED_TERMINATOR,
                Funclet::CatchPad | Funclet::CleanupPad => Traits::PAD,
                Funclet::CatchReturn | Funclet::CleanupReturn => Traits::FIXED_TERMINATOR,
            };
            place | Traits::ANYTHING | Traits::NO_COPY | Traits::FIXED_OPERANDS
        }
    };
    (traits, Model::None)
}

fn of_access(access: &Access, ty: Type, site: &Site<'_>, plain_traits: Traits) -> (Traits, Model) {
    let (size, address) = (site.types.size(ty), site.operands[site.operands.len() - 1]);
    let needs_non_null = !access.is_volatile && !site.null_is_valid(address) && size.is_some_and(|size| size > 0);
    let traits = if access.is_plain() { plain_traits } else { Traits::ANYTHING };
    let extent = Extent { size: size.filter(|_| site.types.is_size_known(ty)), plain: access.is_plain() };
    (traits | Traits::NEEDS_NON_NULL.when(needs_non_null), Model::Access(extent))
}
