//! Variables, functions and aliases, apart from their bodies and initial values.

use std::ops::Range;
use std::sync::Arc;

use thimble_semantics::{Attribute, Interface, Intrinsic, MetadataKind, Type, keywords};

use crate::{Attachments, Expression};

keywords! {
    /// What a global is.
    pub enum GlobalKind {
        Variable = "global", Constant = "constant", Function = "function", Alias = "alias", IndirectFunction = "ifunc",
    }
}

keywords! {
    /// How a global is linked.
    pub enum Linkage {
        Private = "private", Internal = "internal", AvailableExternally = "available_externally", LinkOnce = "linkonce",
        Weak = "weak", Common = "common", Appending = "appending", ExternWeak = "extern_weak", LinkOnceOdr = "linkonce_odr",
        WeakOdr = "weak_odr", External = "external",
    }
}

keywords! {
    /// A keyword on a global. `dso_preemptable` and `default` are the defaults, and have no variant.
    pub enum Marker {
        DsoLocal = "dso_local", Hidden = "hidden", Protected = "protected", DllImport = "dllimport", DllExport = "dllexport",
        UnnamedAddress = "unnamed_addr", LocalUnnamedAddress = "local_unnamed_addr",
        ExternallyInitialized = "externally_initialized", NoSanitizeAddress = "no_sanitize_address",
        NoSanitizeHardwareAddress = "no_sanitize_hwaddress", SanitizeMemoryTags = "sanitize_memtag",
        SanitizeDynamicInitialization = "sanitize_address_dyninit",
    }
}

keywords! {
    /// A keyword on a global that takes a name.
    pub enum Setting {
        Section = "section", Partition = "partition", CodeModel = "code_model", Collector = "gc", ThreadLocal = "thread_local",
        Comdat = "comdat",
    }
}

keywords! {
    /// A keyword on a function that takes a constant.
    pub enum Companion { Prefix = "prefix", Prologue = "prologue", Personality = "personality", }
}

/// A property of a global that has no field in [`Global`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Property {
    /// One word.
    Marker(Marker),
    /// A word and a name, which is empty for the general kind of `thread_local`.
    Setting(Setting, Arc<str>),
    /// A word and a constant.
    Companion(Companion, Expression),
    /// An attribute of a variable, or a word that is not known.
    Attribute(Attribute),
}

/// Anything that has a name with `@`.
#[derive(Clone, Debug, PartialEq)]
pub struct Global {
    /// Its name, without `@`.
    pub name: Arc<str>,
    /// What it is.
    pub kind: GlobalKind,
    /// The type of what is at its address.
    pub ty: Type,
    /// Its linkage.
    pub linkage: Linkage,
    /// Whether the module has its body or initial value.
    pub is_defined: bool,
    /// The address space that it states; for a function that states none, the program's.
    pub address_space: u32,
    /// The alignment that it states, in bytes.
    pub alignment: Option<u64>,
    /// Its other properties, in the order written.
    pub properties: Vec<Property>,
    /// Its metadata, which may have several pieces of one kind.
    pub attachments: Attachments,
    /// Its interface, if it is a function.
    pub interface: Option<Arc<Interface>>,
    /// The intrinsic that its name denotes. It is cached because every call needs it.
    pub(crate) intrinsic: Option<Intrinsic>,
    /// The type of its initial value, and where that is in the source. For an alias, the type is part of that source
    /// text.
    pub(crate) initializer: Option<(Option<Type>, Range<usize>)>,
}

impl GlobalKind {
    /// Whether it stands for something else: an alias or an `ifunc`.
    pub fn is_indirect(self) -> bool {
        matches!(self, Self::Alias | Self::IndirectFunction)
    }
}

impl Linkage {
    /// Whether no other module can name the global.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Internal)
    }

    /// Whether a definition may go when nothing in its module uses it.
    pub fn is_discardable(self) -> bool {
        self.is_local() || matches!(self, Self::LinkOnce | Self::LinkOnceOdr | Self::AvailableExternally)
    }

    /// Whether the linker may take a definition that means something else in its place.
    pub fn is_interposable(self) -> bool {
        match self {
            Self::Private | Self::Internal | Self::External => false,
            Self::AvailableExternally | Self::LinkOnceOdr | Self::WeakOdr => false,
            Self::LinkOnce | Self::Weak | Self::Common | Self::Appending | Self::ExternWeak => true,
        }
    }
}

impl Global {
    /// An undefined global without any properties.
    pub fn new(name: Arc<str>, kind: GlobalKind, ty: Type) -> Self {
        let (properties, attachments, intrinsic) = (Vec::new(), Attachments::default(), Intrinsic::named(&name));
        let (linkage, is_defined, address_space, alignment) = (Linkage::External, false, 0, None);
        let (interface, initializer) = (None, None);
        Self {
            name,
            kind,
            ty,
            linkage,
            is_defined,
            address_space,
            alignment,
            properties,
            attachments,
            interface,
            intrinsic,
            initializer,
        }
    }

    /// The declaration of a function.
    pub fn function(name: Arc<str>, interface: Arc<Interface>) -> Self {
        let blank = Self::new(name, GlobalKind::Function, interface.ty);
        Self { interface: Some(interface), ..blank }
    }

    /// Whether it has this keyword.
    pub fn has(&self, marker: Marker) -> bool {
        self.properties.contains(&Property::Marker(marker))
    }

    /// The name that it gives for a setting, such as its section.
    pub fn setting(&self, setting: Setting) -> Option<&Arc<str>> {
        self.properties.iter().rev().find_map(|property| match property {
            Property::Setting(own, name) if *own == setting => Some(name),
            _ => None,
        })
    }

    /// Whether its address is certainly that of an object, and of no other global's.
    pub fn has_object(&self) -> bool {
        matches!(self.kind, GlobalKind::Variable | GlobalKind::Constant | GlobalKind::Function)
            && self.attachments.get(MetadataKind::AbsoluteSymbol).is_none()
            && self.linkage != Linkage::ExternWeak
    }
}
