//! An instruction's metadata, and what it says of the result or of the branch weights.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::attributes::intervals;
use super::body::{Body, Draft};
use super::error::Result;
use super::lexer::{Lexeme, Token, decimal, token_at, tokens, wrapped_integer};
use crate::{Attachment, Attachments, Kind, Profile, Traits, Type, ValueFlags};

/// A `!range` with more bounds is not read, which keeps the cost of each use of it small.
const MAX_RANGE_BOUNDS: usize = 64;

/// An element of a metadata tuple.
#[derive(Clone, Copy)]
enum Item<'a> {
    /// A string, with its quotes.
    Text(&'a [u8]),
    Integer {
        width: u64,
        pattern: u128,
    },
}

impl<'a> Body<'a, '_> {
    /// Reads the attachments that are next. They may add to `draft`; branch weights go to the current block's slots.
    pub fn attachments(&mut self, mut draft: Option<&mut Draft>) -> Result<Attachments> {
        if !self.parser.at(b',') {
            return Ok(Attachments::default());
        }
        self.parser.text.clear();
        let mut kept: SmallVec<[(Token, Range<usize>); 4]> = SmallVec::new();
        let mut last_range = None;
        while self.parser.at(b',') {
            self.parser.skip();
            let start = self.parser.text.len();
            let kind = self.parser.expect_kind(Lexeme::MetadataName, "metadata such as `!dbg`")?;
            let (node, node_start) = (self.parser.token, self.parser.text.len());
            self.parser.metadata()?;
            let name = kind.bare(self.parser.source);
            if name == b"prof" && self.read_weights(node).is_some() {
                self.parser.text.truncate(start);
                continue;
            }
            if name == b"range" {
                last_range = Some(node);
            } else if let Some(draft) = &mut draft {
                self.apply(name, node, draft);
            }
            kept.push((kind, node_start..self.parser.text.len()));
        }
        // LLVM keeps only the last of each kind.
        if let (Some(node), Some(draft)) = (last_range, draft) {
            self.apply(b"range", node, draft);
        }
        Ok(self.shared_attachments(&kept))
    }

    fn shared_attachments(&mut self, kept: &[(Token, Range<usize>)]) -> Attachments {
        if let Some(attachments) = self.shared.attachments.get(self.parser.text.as_slice()) {
            return attachments.clone();
        }
        let kinds = &mut self.shared.attachment_kinds;
        let attachment = |(kind, node): &(Token, Range<usize>)| {
            let name = self.parser.name(*kind);
            let kind = kinds.get(&*name).cloned().unwrap_or_else(|| Arc::from(name));
            kinds.insert(kind.clone());
            Attachment { kind, node: String::from_utf8_lossy(self.parser.text[node.clone()].trim_ascii_start()).into() }
        };
        let attachments: Attachments = kept.iter().map(attachment).collect();
        let tags = attachments.iter().filter(|attachment| &*attachment.kind == "tbaa");
        self.shared.access_tags.extend(tags.filter_map(|tag| decimal(tag.node.strip_prefix('!')?.as_bytes())));
        self.shared.attachments.insert(self.parser.text.as_slice().into(), attachments.clone());
        attachments
    }

    /// The elements of a tuple, if they are all strings and integers and there are at most `limit`.
    fn tuple(&self, node: Token, limit: usize) -> Option<Vec<Item<'a>>> {
        let source = self.parser.source;
        let start = match node.kind {
            Lexeme::MetadataNumber => self.outline.metadata.get(decimal(node.bare(source))?)? as usize,
            _ => node.start,
        };
        let mut tokens = tokens(source, start).skip_while(|token| token.text(source) == b"distinct");
        if [tokens.next()?.kind, tokens.next()?.kind] != [Lexeme::Mark(b'!'), Lexeme::Mark(b'{')] {
            return None;
        }
        let mut items = Vec::new();
        while items.len() < limit {
            let (first, second) = (tokens.next()?, tokens.next()?);
            items.push(match (first.text(source), second.kind, second.text(source)) {
                (b"!", Lexeme::String, text) => Item::Text(text),
                ([b'i', width @ ..], Lexeme::Integer, text) => {
                    Item::Integer { width: decimal(width)?, pattern: wrapped_integer(text) }
                }
                (b"i1", Lexeme::Word, text @ (b"true" | b"false")) => {
                    Item::Integer { width: 1, pattern: (text == b"true").into() }
                }
                _ => return None,
            });
            match token_at(source, second.end).kind {
                Lexeme::Mark(b',') => _ = tokens.next(),
                Lexeme::Mark(b'}') => return Some(items),
                _ => return None,
            }
        }
        None
    }

    /// Gives the current block's slots their weights, if the node has one for each.
    fn read_weights(&mut self, node: Token) -> Option<()> {
        let slots = self.targets.len() - self.first_target;
        let items = self.tuple(node, slots + 2)?;
        let (profile, weights) = match items.as_slice() {
            [Item::Text(b"\"branch_weights\""), Item::Text(b"\"expected\""), weights @ ..] => {
                (Profile::Expected, weights)
            }
            [Item::Text(b"\"branch_weights\""), weights @ ..] => (Profile::Measured, weights),
            _ => return None,
        };
        let weight = |item: &Item| match *item {
            Item::Integer { width: ..=32, pattern } => Some(pattern as u32),
            Item::Integer { pattern, .. } => Some(u32::try_from(pattern).unwrap_or(u32::MAX)),
            Item::Text(_) => None,
        };
        let weights: Vec<_> = weights.iter().map(weight).collect::<Option<_>>()?;
        if slots == 0 || weights.len() != slots {
            return None;
        }
        self.targets[self.first_target..].iter_mut().zip(weights).for_each(|(target, weight)| target.weight = weight);
        self.profile = profile;
        Some(())
    }

    /// Adds what one attachment says, on the instructions for which the LangRef defines it.
    fn apply(&mut self, name: &[u8], node: Token, draft: &mut Draft) {
        let is_load = draft.kind == Kind::Load;
        match name {
            b"dbg" | b"tbaa" | b"annotation" | b"prof" | b"fpmath" => {}
            b"range" if is_load || matches!(draft.detail, crate::Detail::Call(_)) => match self.range(node, draft.ty) {
                Some((range, width)) => self.result.restrict(&range, width),
                None => self.result.flags |= ValueFlags::OTHER_POISON,
            },
            b"nonnull" if is_load => self.result.flags |= ValueFlags::NON_NULL,
            b"noundef" if is_load => self.result.flags |= ValueFlags::NO_UNDEF,
            b"dereferenceable" if is_load => {
                if let Some([Item::Integer { pattern, .. }]) = self.tuple(node, 1).as_deref() {
                    self.result.dereferenceable = *pattern as u64;
                }
            }
            b"align" | b"nofpclass" => self.result.flags |= ValueFlags::OTHER_POISON,
            // Any other kind may make behaviour undefined somewhere.
            _ => draft.traits -= Traits::SPECULATABLE,
        }
    }

    fn range(&self, node: Token, ty: Type) -> Option<(Vec<(u128, u128)>, u32)> {
        let Type::Integer(width) = ty else { return None };
        let bound = |item: &Item| match *item {
            Item::Integer { width: written, pattern } if written == width.into() => Some(pattern),
            _ => None,
        };
        let mut range = Vec::new();
        for pair in self.tuple(node, MAX_RANGE_BOUNDS)?.chunks(2) {
            let parts = intervals(bound(&pair[0])?, bound(pair.get(1)?)?, width);
            range.extend(Some(parts).filter(|parts| !parts.is_empty())?);
        }
        range.sort_unstable();
        range.is_sorted_by(|earlier, later| earlier.1 < later.0).then_some((range, width))
    }
}
