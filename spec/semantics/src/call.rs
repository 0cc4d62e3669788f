//! Calls, and what a caller and a callee say of each other.

use std::ops::Range;
use std::sync::Arc;

use crate::keywords;
use crate::{Attribute, Attributes, FastMath, Flag, Intrinsic, MemoryEffects, Special, Type};

/// A calling convention.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Convention {
    /// `ccc`.
    #[default]
    C,
    /// `fastcc`.
    Fast,
    /// Any other, by its name.
    Other(Arc<str>),
}

/// The type, calling convention and attributes of a function or a call site: all that each must know of the other.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Interface {
    /// The type of the function.
    pub ty: Type,
    /// Its calling convention.
    pub convention: Convention,
    /// The attributes of its result.
    pub result: Attributes,
    /// Those of each parameter, or of each argument.
    pub parameters: Vec<Attributes>,
    /// Those of the function as a whole.
    pub function: Attributes,
}

impl Interface {
    /// One without attributes, for a function of this type and so many parameters.
    pub fn plain(ty: Type, parameters: usize) -> Self {
        let (convention, result, function) = Default::default();
        Self { ty, convention, result, parameters: vec![Attributes::default(); parameters], function }
    }

    /// The attributes of a parameter. A variadic argument has none.
    #[inline]
    pub fn parameter(&self, number: usize) -> &Attributes {
        self.parameters.get(number).unwrap_or(Attributes::NONE)
    }

    /// The attributes of the result, and then of each parameter.
    pub fn values(&self) -> impl Iterator<Item = &Attributes> {
        std::iter::once(&self.result).chain(&self.parameters)
    }

    /// Whether it has an attribute that is not known.
    pub fn has_unknown(&self) -> bool {
        self.function.has_unknown() || self.values().any(Attributes::has_unknown)
    }

    /// Whether a call site with this interface passes its values as a function with the interface `callee` expects.
    pub fn agrees_with(&self, callee: &Self) -> bool {
        (self.ty, &self.convention) == (callee.ty, &callee.convention)
            && self.values().zip(callee.values()).all(|(given, expected)| given.abi().eq(expected.abi()))
    }

    /// What this and `other` say together.
    pub fn and(&self, other: &Self) -> Self {
        let parameter = |(number, own): (usize, &Attributes)| own.and(other.parameter(number));
        Self {
            ty: self.ty,
            convention: self.convention.clone(),
            result: self.result.and(&other.result),
            parameters: self.parameters.iter().enumerate().map(parameter).collect(),
            function: self.function.and(&other.function),
        }
    }

    /// The same for another table of types.
    pub fn map_types(&self, map: &impl Fn(Type) -> Type) -> Self {
        Self {
            ty: map(self.ty),
            convention: self.convention.clone(),
            result: self.result.map_types(map),
            parameters: self.parameters.iter().map(|attributes| attributes.map_types(map)).collect(),
            function: self.function.map_types(map),
        }
    }
}

keywords! {
    /// What a `call` says of its place in the caller.
    pub enum Tail { May = "tail", Must = "musttail", Never = "notail", }
}

/// Which instruction a call is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CallForm {
    /// `call`.
    Call(Option<Tail>),
    /// `invoke`. Its result exists only on the way to its first successor.
    Invoke,
    /// `callbr`, with the number of its indirect successors.
    Branch(usize),
}

/// An operand bundle.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Bundle {
    /// Its tag.
    pub tag: Arc<str>,
    /// How many operands it has.
    pub operands: usize,
}

/// What a bundle of `llvm.assume` says of its first operand. Behaviour is undefined unless that holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assumption {
    /// Nothing.
    Ignored,
    /// It is neither `undef` nor poison. The kinds below also require this, of all their operands.
    NoUndef,
    /// It is not null.
    NonNull,
    /// After subtracting the third operand, if there is one, it is a multiple of the second.
    Aligned,
    /// It points to as many bytes as the second says.
    Dereferenceable,
}

impl Bundle {
    fn assumption(&self) -> Option<Assumption> {
        match (&*self.tag, self.operands) {
            ("ignore", _) | ("cold", 0) => Some(Assumption::Ignored),
            ("noundef", 1) => Some(Assumption::NoUndef),
            ("nonnull", 1) => Some(Assumption::NonNull),
            ("align", 2 | 3) => Some(Assumption::Aligned),
            ("dereferenceable", 2) => Some(Assumption::Dereferenceable),
            _ => None,
        }
    }
}

/// A `call`, `invoke` or `callbr`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// Which it is.
    pub form: CallForm,
    /// Its fast-math flags.
    pub fast_math: FastMath,
    /// The interface written at the call site.
    pub site: Interface,
    /// The interface of the callee, if it is a direct call.
    pub callee: Option<Arc<Interface>>,
    /// The intrinsic that it names, if any.
    pub intrinsic: Option<Intrinsic>,
    /// Whether its callee is inline assembly.
    pub is_assembly: bool,
    /// Its operand bundles.
    pub bundles: Vec<Bundle>,
}

/// The callee's interface is not hashed, because it can be long.
impl std::hash::Hash for Call {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.form, self.fast_math, &self.site, self.intrinsic).hash(state);
    }
}

impl Call {
    /// A `call` of a function of which nothing is known.
    pub fn new(site: Interface) -> Self {
        let (fast_math, callee, intrinsic, is_assembly, bundles) = Default::default();
        Self { form: CallForm::Call(None), fast_math, site, callee, intrinsic, is_assembly, bundles }
    }

    /// How many arguments it has.
    #[inline]
    pub fn arguments(&self) -> usize {
        self.site.parameters.len()
    }

    /// The interface of the call site, and then that of the callee if their types match.
    #[inline]
    pub fn interfaces(&self) -> impl Iterator<Item = &Interface> {
        std::iter::once(&self.site).chain(self.callee.as_deref().filter(|callee| callee.ty == self.site.ty))
    }

    /// For each bundle, its meaning if this is `llvm.assume` and it has one, and the numbers of its operands.
    pub fn assumptions(&self) -> impl Iterator<Item = (Option<Assumption>, Range<usize>)> {
        let is_assume = self.intrinsic == Some(Intrinsic::Special(Special::Assume));
        self.bundles.iter().scan(self.arguments() + 1, move |first, bundle| {
            *first += bundle.operands;
            Some((bundle.assumption().filter(|_| is_assume), *first - bundle.operands..*first))
        })
    }

    /// Whether it or its callee has a function attribute.
    #[inline]
    pub fn has(&self, flag: Flag) -> bool {
        self.interfaces().any(|it| it.function.has(flag))
    }

    /// Whether it or its callee has a function attribute that forbids a transformation. The callee's counts even if
    /// their types differ.
    pub fn forbids(&self, flag: Flag) -> bool {
        self.site.function.has(flag) || self.callee.as_ref().is_some_and(|callee| callee.function.has(flag))
    }

    /// Whether it or its callee has an attribute that is not known.
    pub fn has_unknown(&self) -> bool {
        self.site.has_unknown() || self.callee.as_ref().is_some_and(|callee| callee.has_unknown())
    }

    /// What it may do to memory.
    pub fn memory(&self) -> MemoryEffects {
        self.interfaces().fold(MemoryEffects::ANY, |effects, it| effects.and(it.function.memory()))
    }

    /// Whether it or its callee says this of an argument.
    #[inline]
    pub fn argument_is(&self, number: usize, holds: impl Fn(&Attributes) -> bool) -> bool {
        self.interfaces().any(|it| holds(it.parameter(number)))
    }

    /// Whether an argument is neither captured nor returned.
    pub fn leaves_no_copy(&self, number: usize) -> bool {
        number < self.arguments()
            && self.argument_is(number, |it| it.captures() == crate::Captures::NONE)
            && !self.argument_is(number, |it| it.has(Flag::Returned))
    }

    /// Whether its result is the only pointer to its object.
    pub fn returns_new_object(&self) -> bool {
        self.interfaces().any(|it| it.result.has(Flag::NoAlias))
    }

    pub(crate) fn map_types(&self, map: &impl Fn(Type) -> Type) -> Self {
        let callee = self.callee.as_ref().map(|callee| Arc::new(callee.map_types(map)));
        Self { site: self.site.map_types(map), callee, bundles: self.bundles.clone(), ..*self }
    }

    /// As [`crate::Inst::refines`]. The two callees are compared as operands.
    pub(crate) fn refines(&self, old: &Self, is_proved: impl Fn(&Attribute) -> bool) -> bool {
        // Under other conventions, `tail` guarantees that the stack does not grow.
        let loses_tail = (self.form, old.form) == (CallForm::Call(None), CallForm::Call(Some(Tail::May)))
            && matches!(old.site.convention, Convention::C | Convention::Fast);
        // A bundle may have effects that the callee's attributes rule out, unless the call site has those attributes
        // too.
        let known = old.interfaces().last().filter(|_| old.bundles.is_empty()).unwrap_or(&old.site);
        let (new, given) = (&self.site, &old.site);
        let keeps = |new: &Attributes, given, known| new.excess_over(given, known, |_| false).is_none();
        let keeps_argument = |number| {
            new.parameter(number).excess_over(given.parameter(number), known.parameter(number), &is_proved).is_none()
        };
        (self.form == old.form || loses_tail)
            && old.fast_math.contains(self.fast_math)
            && (new.ty, &new.convention, self.arguments()) == (given.ty, &given.convention, old.arguments())
            && (&self.bundles, self.intrinsic, self.is_assembly) == (&old.bundles, old.intrinsic, old.is_assembly)
            && keeps(&new.result, &given.result, &known.result)
            && keeps(&new.function, &given.function, &known.function)
            && (0..self.arguments()).all(keeps_argument)
    }
}
