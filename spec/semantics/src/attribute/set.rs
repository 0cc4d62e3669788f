//! The attributes of one function, call, parameter or result.

use super::{Attribute, Captures, Flag, MemoryEffects, ModRef, Parameterized, Role, Typed};
use crate::{Type, Types};

/// Attributes that all hold. The order in which they were written is not kept.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes {
    /// One bit for each [`Flag`].
    flags: [u64; 2],
    /// Sorted.
    others: Vec<Attribute>,
}

const _: () = assert!(Flag::ALL.len() <= 128);

impl Attributes {
    /// No attributes.
    pub const NONE: &Self = &Self { flags: [0; 2], others: Vec::new() };

    /// Adds one, in place of any of its kind, as LLVM does with one that is written twice.
    #[inline]
    pub fn set(&mut self, attribute: impl Into<Attribute>) {
        match attribute.into() {
            Attribute::Flag(flag) => self.flags[flag as usize / 64] |= 1 << (flag as usize % 64),
            attribute => {
                self.others.retain(|old| !old.is_rival_of(&attribute));
                self.others.insert(self.others.partition_point(|old| *old < attribute), attribute);
            }
        }
    }

    /// What these and `other` say together, as those of a call and of its callee do.
    pub fn and(&self, other: &Self) -> Self {
        let mut others = [&self.others[..], &other.others].concat();
        others.sort_unstable();
        others.dedup();
        Self { flags: [0, 1].map(|half| self.flags[half] | other.flags[half]), others }
    }

    /// All of them.
    pub fn iter(&self) -> impl Iterator<Item = Attribute> {
        self.flags().map(Attribute::Flag).chain(self.others.iter().cloned())
    }

    /// Those without arguments.
    pub fn flags(&self) -> impl Iterator<Item = Flag> + use<> {
        let bits = u128::from(self.flags[1]) << 64 | u128::from(self.flags[0]);
        let rest = std::iter::successors(Some(bits), |bits| Some(bits & bits.wrapping_sub(1)));
        rest.take_while(|&bits| bits != 0).map(|bits| Flag::ALL[bits.trailing_zeros() as usize])
    }

    /// Those with arguments.
    pub fn with_arguments(&self) -> &[Attribute] {
        &self.others
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.flags == [0; 2] && self.others.is_empty()
    }

    /// Whether they have this one.
    #[inline]
    pub fn has(&self, flag: Flag) -> bool {
        self.flags[flag as usize / 64] >> (flag as usize % 64) & 1 == 1
    }

    /// Whether they have this one, with any arguments.
    pub fn has_parameterized(&self, kind: Parameterized) -> bool {
        self.others.iter().any(|it| matches!(it, Attribute::Parameterized(found, _) if *found == kind))
    }

    /// Whether one of them has this role.
    pub fn has_role(&self, role: Role) -> bool {
        self.flags().any(|flag| flag.role() == role) || self.others.iter().any(|it| it.role() == role)
    }

    /// Whether one of them is not known.
    #[inline]
    pub fn has_unknown(&self) -> bool {
        matches!(self.others.last(), Some(Attribute::Unknown(..)))
    }

    /// Whether a program that keeps these keeps `promise` too.
    pub fn implies(&self, promise: &Attribute) -> bool {
        match promise {
            Attribute::Flag(flag) if self.has(*flag) => true,
            _ => self.iter().any(|it| it.implies(promise)),
        }
    }

    /// Whether the value is well defined, or else behaviour is undefined.
    #[inline]
    pub fn is_well_defined(&self) -> bool {
        self.has(Flag::NoUndef) || self.dereferenceable() > 0
    }

    /// Whether a value that is poison has undefined behaviour under them.
    pub fn forbids_poison(&self) -> bool {
        self.has(Flag::NoUndef) || self.others.iter().any(Attribute::forbids_poison)
    }

    /// Whether a value that violates one of them goes on as poison.
    pub fn may_make_poison(&self) -> bool {
        self.has_role(Role::Poison) && !self.is_well_defined()
    }

    /// The bytes that `dereferenceable` states, or 0.
    #[inline]
    pub fn dereferenceable(&self) -> u64 {
        self.largest(|it| if let Attribute::Dereferenceable(bytes) = it { *bytes } else { 0 })
    }

    /// The bytes that `dereferenceable_or_null` states, or 0.
    pub fn dereferenceable_or_null(&self) -> u64 {
        self.largest(|it| if let Attribute::DereferenceableOrNull(bytes) = it { *bytes } else { 0 })
    }

    /// The bytes that `align` states, or 0.
    pub fn alignment(&self) -> u64 {
        self.largest(|it| if let Attribute::Align(bytes) = it { *bytes } else { 0 })
    }

    /// The bytes that a caller must provide behind a pointer that is not null.
    pub fn pointee_size(&self, types: &Types) -> u64 {
        self.largest(|it| match it {
            Attribute::Dereferenceable(bytes) | Attribute::DereferenceableOrNull(bytes) => *bytes,
            Attribute::Typed(kind, ty) if *kind != Typed::ElementType => types.stride(*ty).unwrap_or(0),
            _ => 0,
        })
    }

    #[inline]
    fn largest(&self, number: impl Fn(&Attribute) -> u64) -> u64 {
        self.others.iter().map(number).max().unwrap_or(0)
    }

    /// The argument of an attribute such as `byval`.
    pub fn type_of(&self, kind: Typed) -> Option<Type> {
        self.others.iter().find_map(|it| match it {
            Attribute::Typed(found, ty) if *found == kind => Some(*ty),
            _ => None,
        })
    }

    /// The intervals outside which an integer of this width is poison, if any `range` speaks of it.
    pub fn range(&self, width: u32) -> Option<Vec<(u128, u128)>> {
        let ranges = self.others.iter().filter_map(|it| match it {
            Attribute::Range { width: stated, intervals } if *stated == width => Some(intervals.to_vec()),
            _ => None,
        });
        ranges.reduce(|first, second| {
            let overlaps = first.iter().flat_map(|a| second.iter().map(|b| (a.0.max(b.0), a.1.min(b.1))));
            overlaps.filter(|(low, high)| low <= high).collect()
        })
    }

    /// What a function may do to memory.
    pub fn memory(&self) -> MemoryEffects {
        let stated = |it: &Attribute| if let Attribute::Memory(effects) = it { Some(*effects) } else { None };
        self.others.iter().filter_map(stated).fold(MemoryEffects::ANY, MemoryEffects::and)
    }

    /// What a function may capture of a pointer. LLVM tracks a `returned` pointer through the result, whatever
    /// `captures` says.
    pub fn captures(&self) -> Captures {
        let stated = |it: &Attribute| if let Attribute::Captures(captures) = it { Some(*captures) } else { None };
        let captures = self.others.iter().filter_map(stated).fold(Captures::ALL, Captures::and);
        if self.has(Flag::Returned) { Captures { other: captures.other, ..Captures::ALL } } else { captures }
    }

    /// What a function may do through a pointer.
    pub fn rights(&self) -> ModRef {
        let unless = |flag, right| if self.has(flag) || self.has(Flag::ReadNone) { ModRef::empty() } else { right };
        unless(Flag::WriteOnly, ModRef::READ) | unless(Flag::ReadOnly, ModRef::WRITE)
    }

    /// Those that say how a value is passed. The alignment of a copy is one of them.
    pub fn abi(&self) -> impl Iterator<Item = Attribute> {
        let is_copied =
            [Typed::ByValue, Typed::ByReference, Typed::Preallocated].iter().any(|&it| self.type_of(it).is_some());
        self.iter().filter(move |it| it.role() == Role::Abi || is_copied && matches!(it, Attribute::Align(_)))
    }

    /// The first attribute that keeps a result with `self` from refining an original with `old`, and whether it was
    /// added (`true`) or dropped. `known` has attributes that hold of the original anyway, and `is_proved` accepts
    /// those that are proved elsewhere.
    pub fn excess_over(
        &self,
        old: &Self,
        known: &Self,
        is_proved: impl Fn(&Attribute) -> bool,
    ) -> Option<(Attribute, bool)> {
        let has = |attributes: &Self, wanted: &Attribute| attributes.iter().any(|it| it == *wanted);
        let is_justified = |it: &Attribute| match it.role() {
            Role::Poison | Role::Undefined => old.implies(it) || known.implies(it) || is_proved(it),
            Role::Hint => true,
            Role::Abi | Role::Directive | Role::Unknown => has(old, it),
        };
        let gained = self.iter().find(|it| !is_justified(it)).or_else(|| self.abi().find(|it| !has(old, it)));
        let lost = || old.iter().filter(|it| !it.role().can_be_lost()).chain(old.abi()).find(|it| !has(self, it));
        gained.map(|it| (it, true)).or_else(|| lost().map(|it| (it, false)))
    }

    /// The same attributes for another table of types.
    pub fn map_types(&self, map: &impl Fn(Type) -> Type) -> Self {
        let mapped = |it: &Attribute| match it {
            Attribute::Typed(kind, ty) => Attribute::Typed(*kind, map(*ty)),
            other => other.clone(),
        };
        Self { flags: self.flags, others: self.others.iter().map(mapped).collect() }
    }
}

impl<A: Into<Attribute>> Extend<A> for Attributes {
    fn extend<I: IntoIterator<Item = A>>(&mut self, attributes: I) {
        attributes.into_iter().for_each(|attribute| self.set(attribute));
    }
}

impl<A: Into<Attribute>> FromIterator<A> for Attributes {
    fn from_iter<I: IntoIterator<Item = A>>(attributes: I) -> Self {
        let mut all = Self::default();
        all.extend(attributes);
        all
    }
}
