//! Metadata, and what attaches it to an instruction or a global.

use std::fmt;
use std::sync::Arc;

use thimble_semantics::{FastMath, MetadataKind, Role};

use crate::Literal;

/// A piece of metadata.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Metadata {
    /// The node of this number, which [`crate::Module::metadata`] has.
    Node(u32),
    /// `null`.
    Null,
    /// A string, with the escapes of a name.
    Text(Arc<str>),
    /// A constant, whose text includes its type.
    Constant(Arc<Literal>),
    /// A tuple.
    Tuple(Arc<[Metadata]>),
    /// A node of debug information, such as `!DIExpression()`. It changes no behaviour, so only its text is kept.
    Debug(Arc<str>),
}

/// A numbered node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MetadataNode {
    /// Whether it differs from every other node, whatever it holds.
    pub is_distinct: bool,
    /// What it holds.
    pub contents: Metadata,
}

impl Metadata {
    /// The elements of a tuple.
    pub fn elements(&self) -> &[Self] {
        if let Self::Tuple(elements) = self { elements } else { &[] }
    }

    /// The text of a string.
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The bits of an integer of up to 128 bits.
    pub fn as_integer(&self) -> Option<u128> {
        let Self::Constant(literal) = self else { return None };
        if let crate::Form::Integer(pattern) = literal.expression().form { Some(pattern) } else { None }
    }
}

impl fmt::Display for Metadata {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Node(number) => write!(out, "!{number}"),
            Self::Null => out.write_str("null"),
            Self::Text(text) => write!(out, "!\"{text}\""),
            Self::Constant(literal) => literal.fmt(out),
            Self::Tuple(elements) => write!(out, "!{{{}}}", crate::write::listed(elements.iter())),
            Self::Debug(text) => out.write_str(text),
        }
    }
}

/// What a piece of metadata is attached as.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum AttachmentKind {
    /// A kind that is known.
    Known(MetadataKind),
    /// Any other, by its name without the `!`.
    Unknown(Arc<str>),
    /// The fast-math flags of a phi, which passes may drop as they may metadata. Its node is null.
    FastMath(FastMath),
}

impl AttachmentKind {
    /// Whether it is this known kind.
    #[inline]
    pub fn is(&self, kind: MetadataKind) -> bool {
        matches!(self, Self::Known(own) if *own == kind)
    }

    /// What it does to a program.
    pub fn role(&self) -> Role {
        match self {
            Self::Known(kind) => kind.role(),
            Self::Unknown(_) => Role::Unknown,
            Self::FastMath(_) => Role::Poison,
        }
    }

    /// Its name, without the `!`.
    pub fn name(&self) -> &str {
        match self {
            Self::Known(kind) => kind.name(),
            Self::Unknown(name) => name,
            Self::FastMath(_) => "fast-math flags",
        }
    }
}

/// One piece of the metadata of an instruction or a global.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Attachment {
    /// Its kind.
    pub kind: AttachmentKind,
    /// Its node.
    pub node: Metadata,
}

/// The metadata of an instruction, which has at most one piece of each kind, or of a global.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attachments(Option<Arc<Vec<Attachment>>>);

impl Attachments {
    /// All of them, in the order written.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Attachment> {
        self.0.as_deref().map_or(&[][..], Vec::as_slice).iter()
    }

    /// The node of the given kind.
    #[inline]
    pub fn get(&self, kind: MetadataKind) -> Option<&Metadata> {
        self.iter().rfind(|attachment| attachment.kind.is(kind)).map(|attachment| &attachment.node)
    }

    /// Whether this is one of them.
    pub fn has(&self, attachment: &Attachment) -> bool {
        self.iter().any(|own| own == attachment)
    }

    /// Those with this role.
    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Attachment> {
        self.iter().filter(move |attachment| attachment.kind.role() == role)
    }

    /// The fast-math flags of a phi.
    #[inline]
    pub fn fast_math(&self) -> FastMath {
        let flags = |attachment: &Attachment| {
            if let AttachmentKind::FastMath(flags) = attachment.kind { Some(flags) } else { None }
        };
        self.iter().find_map(flags).unwrap_or_default()
    }

    /// Those whose kind passes `keep`.
    pub fn filtered(&self, keep: impl Fn(&AttachmentKind) -> bool) -> Self {
        self.iter().filter(|attachment| keep(&attachment.kind)).cloned().collect()
    }

    /// These, with this piece in place of any of its kind.
    pub fn with(&self, attachment: Attachment) -> Self {
        self.iter().filter(|own| own.kind != attachment.kind).cloned().chain([attachment.clone()]).collect()
    }
}

impl FromIterator<Attachment> for Attachments {
    fn from_iter<I: IntoIterator<Item = Attachment>>(attachments: I) -> Self {
        let mut list: Vec<_> = attachments.into_iter().collect();
        list.shrink_to_fit();
        Self((!list.is_empty()).then(|| Arc::new(list)))
    }
}
