//! An instruction's metadata, and what it says of the result or of the branch weights.

use smallvec::SmallVec;
use thimble_semantics::{Attribute, Attributes, Flag, FloatClass, Inst, MetadataKind, Parameterized, Type};

use super::attributes::intervals;
use super::body::Body;
use super::error::Result;
use super::lexer::{Lexeme, first_of, token_at};
use super::parser::Parser;
use super::patterns::within_reach;
use crate::{Attachment, AttachmentKind, Attachments, Metadata, Profile};

/// A `!range` with more bounds is not read, which keeps the cost of each use of it small.
const MAX_RANGE_BOUNDS: usize = 64;

impl Parser<'_> {
    /// `!kind !node`.
    #[inline]
    pub fn attachment(&mut self) -> Result<Attachment> {
        let token = self.expect_kind(Lexeme::MetadataName, "metadata such as `!dbg`")?;
        let known = MetadataKind::named(token.bare(self.source)).map(AttachmentKind::Known);
        let kind = known.unwrap_or_else(|| AttachmentKind::Unknown(self.name(token).into()));
        if !matches!(self.token.kind, Lexeme::MetadataNumber | Lexeme::MetadataName | Lexeme::Mark(b'!')) {
            return self.unexpected("metadata");
        }
        Ok(Attachment { kind, node: self.metadata()? })
    }
}

impl Body<'_, '_> {
    /// Reads the attachments that are next. Branch weights go to the current block's successors.
    #[inline]
    pub fn attachments(&mut self) -> Result<Attachments> {
        if !self.parser.at(b',') {
            return Ok(Attachments::default());
        }
        let (source, start) = (self.parser.source, self.parser.token.start);
        let Some(end) = first_of(within_reach(source, start), start, *b"\n\r") else {
            return Ok(self.new_attachments()?.0);
        };
        if let Some(known) = self.shared.attachments.get(&source[start..end])
            && let next = token_at(source, end)
            && next.kind != Lexeme::Mark(b',')
        {
            (self.parser.passed, self.parser.token) = (end, next);
            return Ok(known.clone());
        }
        let (attachments, has_profile) = self.new_attachments()?;
        // What becomes of a profile depends on the instruction.
        if self.parser.passed == end && !has_profile {
            self.shared.attachments.insert(&source[start..end], attachments.clone());
        }
        Ok(attachments)
    }

    /// Parses the attachments that are next, and tells whether a `!prof` was among them.
    fn new_attachments(&mut self) -> Result<(Attachments, bool)> {
        let (mut kept, mut has_profile) = (SmallVec::<[Attachment; 4]>::new(), false);
        self.parser.recording = false;
        while self.parser.eat(b',') {
            let attachment = self.parser.attachment()?;
            // LLVM keeps only the last of each kind.
            kept.retain(|earlier| earlier.kind != attachment.kind);
            has_profile |= attachment.kind.is(MetadataKind::Profile);
            if !(attachment.kind.is(MetadataKind::Profile) && self.read_weights(&attachment.node).is_some()) {
                kept.push(attachment);
            }
        }
        self.parser.recording = true;
        let attachments: Attachments = kept.into_iter().collect();
        if let Some(Metadata::Node(tag)) = attachments.get(MetadataKind::Tbaa) {
            self.shared.access_tags.insert(*tag);
        }
        Ok((attachments, has_profile))
    }

    /// What a piece of metadata holds, be it written in place or in a numbered node.
    fn resolved(&mut self, metadata: &Metadata) -> Metadata {
        let &Metadata::Node(number) = metadata else { return metadata.clone() };
        let read = || self.parser.node_at(self.outline, number).map_or(Metadata::Null, |node| node.contents);
        self.shared.nodes.entry(number).or_insert_with(read).clone()
    }

    /// Gives the current block's successors their weights, if the node has one for each.
    fn read_weights(&mut self, node: &Metadata) -> Option<()> {
        let node = (self.targets.len() > self.first_target).then(|| self.resolved(node))?;
        let (profile, weights) = match node.elements() {
            [kind, ..] if kind.as_text() != Some("branch_weights") => return None,
            [_, origin, weights @ ..] if origin.as_text() == Some("expected") => (Profile::Expected, weights),
            [_, weights @ ..] => (Profile::Measured, weights),
            [] => return None,
        };
        let weight = |weight: &Metadata| Some(u32::try_from(weight.as_integer()?).unwrap_or(u32::MAX));
        let weights: SmallVec<[_; 2]> = weights.iter().map(weight).collect::<Option<_>>()?;
        let targets = Some(&mut self.targets[self.first_target..]).filter(|targets| targets.len() == weights.len())?;
        targets.iter_mut().zip(weights).for_each(|(target, weight)| target.weight = weight);
        self.profile = profile;
        Some(())
    }

    /// What metadata says of an instruction's result.
    #[inline]
    pub fn result_attributes(&mut self, inst: &Inst, ty: Type, attachments: &Attachments) -> Attributes {
        let mut attributes = Attributes::default();
        for attachment in attachments.iter() {
            if let AttachmentKind::Known(kind) = attachment.kind
                && speaks_of_result(kind, inst)
            {
                let (node, lane) = (self.resolved(&attachment.node), self.parser.types.scalar(ty));
                attributes.set(as_attribute(kind, &node, lane));
            }
        }
        attributes
    }
}

/// Whether the Language Reference lets a kind of metadata say something of this instruction's result.
pub(crate) fn speaks_of_result(kind: MetadataKind, inst: &Inst) -> bool {
    use MetadataKind::*;
    match inst {
        Inst::Load(_) => {
            matches!(kind, Range | NonNull | NoUndef | Align | NoFloatClass | Dereferenceable | DereferenceableOrNull)
        }
        Inst::Call(_) => kind == Range,
        Inst::Cast(_) => matches!(kind, Dereferenceable | DereferenceableOrNull),
        _ => false,
    }
}

/// The attribute that is equivalent to such metadata, for a scalar or a lane of type `ty`.
pub(crate) fn as_attribute(kind: MetadataKind, node: &Metadata, ty: Type) -> Attribute {
    let number = node.elements().first().and_then(Metadata::as_integer).map(|number| number as u64);
    let attribute = match kind {
        MetadataKind::NonNull => Some(Flag::NonNull.into()),
        MetadataKind::NoUndef => Some(Flag::NoUndef.into()),
        MetadataKind::Align => number.map(Attribute::Align),
        MetadataKind::Dereferenceable => number.map(Attribute::Dereferenceable),
        MetadataKind::DereferenceableOrNull => number.map(Attribute::DereferenceableOrNull),
        MetadataKind::NoFloatClass => {
            number.map(|bits| Attribute::NoFloatClass(FloatClass::from_bits_truncate(bits as u16)))
        }
        _ => range(node.elements(), ty),
    };
    // Metadata that is not understood may make any value poison.
    attribute.unwrap_or_else(|| Attribute::Parameterized(Parameterized::WideRange, node.to_string().into()))
}

fn range(bounds: &[Metadata], ty: Type) -> Option<Attribute> {
    let Type::Integer(width) = ty else { return None };
    let bound = |bound: &Metadata| match bound {
        Metadata::Constant(literal) if literal.expression().ty == ty => bound.as_integer(),
        _ => None,
    };
    let mut range = Vec::new();
    for pair in Some(bounds).filter(|bounds| (2..=MAX_RANGE_BOUNDS).contains(&bounds.len()))?.chunks(2) {
        let parts = intervals(bound(&pair[0])?, bound(pair.get(1)?)?, width);
        range.extend(Some(parts).filter(|parts| !parts.is_empty())?);
    }
    range.sort_unstable();
    range
        .is_sorted_by(|earlier, later| earlier.1 < later.0)
        .then(|| Attribute::Range { width, intervals: range.into() })
}
