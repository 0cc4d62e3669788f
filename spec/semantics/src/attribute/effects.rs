//! The arguments of `memory` and `captures`.

use crate::keywords;

bitflags::bitflags! {
    /// What may be done to some memory.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
    pub struct ModRef: u8 {
        /// It may be read.
        const READ = 1;
        /// It may be written.
        const WRITE = 2;
    }
}

keywords! {
    /// A kind of memory. `other` is all that has no kind of its own, and is not written as a name.
    pub enum Location {
        Other = "other", Argument = "argmem", Inaccessible = "inaccessiblemem", Errno = "errnomem",
        Target0 = "target_mem0", Target1 = "target_mem1",
    }
}

/// What a function may do to each kind of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MemoryEffects([ModRef; Location::ALL.len()]);

impl MemoryEffects {
    /// Those of a function that says nothing.
    pub const ANY: Self = Self::everywhere(ModRef::all());
    /// `memory(none)`.
    pub const NONE: Self = Self::everywhere(ModRef::empty());

    /// The same for every kind.
    pub const fn everywhere(access: ModRef) -> Self {
        Self([access; Location::ALL.len()])
    }

    /// These, with another access to one kind.
    pub fn with(mut self, location: Location, access: ModRef) -> Self {
        self.0[location as usize] = access;
        self
    }

    /// What may be done to one kind.
    pub fn at(self, location: Location) -> ModRef {
        self.0[location as usize]
    }

    /// What may be done to some kind or other.
    pub fn anywhere(self) -> ModRef {
        self.0.into_iter().collect()
    }

    /// What both allow.
    pub fn and(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] & other.0[index]))
    }
}

bitflags::bitflags! {
    /// The components of a pointer that a function may capture.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
    pub struct Captured: u8 {
        /// Whether it is null.
        const ADDRESS_IS_NULL = 0b0001;
        /// Its address.
        const ADDRESS = 0b0011;
        /// The right to read through it.
        const READ_PROVENANCE = 0b0100;
        /// The right to read and write through it.
        const PROVENANCE = 0b1100;
    }
}

impl Captured {
    /// Each part with LLVM's name for it, the larger of two first.
    pub const NAMES: [(&str, Self); 4] = [
        ("address", Self::ADDRESS),
        ("address_is_null", Self::ADDRESS_IS_NULL),
        ("provenance", Self::PROVENANCE),
        ("read_provenance", Self::READ_PROVENANCE),
    ];

    /// The accesses that are allowed through the captured copy.
    pub fn rights(self) -> ModRef {
        let right = |part, right| if self.contains(part) { right } else { ModRef::empty() };
        right(Self::READ_PROVENANCE, ModRef::READ) | right(Self::PROVENANCE, ModRef::WRITE)
    }
}

/// What a function may keep of a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Captures {
    /// In the value that it returns.
    pub returned: Captured,
    /// In any other way.
    pub other: Captured,
}

impl Captures {
    /// Those of a parameter that says nothing.
    pub const ALL: Self = Self { returned: Captured::all(), other: Captured::all() };
    /// `captures(none)`.
    pub const NONE: Self = Self { returned: Captured::empty(), other: Captured::empty() };

    /// What both allow.
    pub fn and(self, other: Self) -> Self {
        Self { returned: self.returned & other.returned, other: self.other & other.other }
    }
}
