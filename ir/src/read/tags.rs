//! Type-based alias metadata, in the format that clang writes by default.
//!
//! The oracle trusts the result, so a tag that is not exactly as the LangRef describes is ignored. LLVM merges nodes
//! with equal contents, so a type is identified by its contents and not by its number.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use thimble_semantics::{AccessTag, TagStep};

use super::lexer::{Lexeme, decimal, tokens};
use super::numbered::Numbered;
use super::outline::Outline;
use crate::queries::AccessTags;

/// How deeply the types of a tag may nest.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy)]
enum Item<'a> {
    Text(&'a [u8]),
    Node(u64),
    Integer(u64),
}

/// A type with its fields by rising offset. A scalar's one field is its parent, and a root has none.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Described<'a> {
    name: &'a [u8],
    fields: Vec<TagStep>,
    /// How deeply the fields nest.
    height: usize,
}

pub(super) struct Reader<'a> {
    source: &'a [u8],
    /// Where the text of each node starts.
    nodes: Numbered,
    types: Vec<Described<'a>>,
    by_contents: FxHashMap<Described<'a>, u32>,
    by_number: FxHashMap<u64, Option<u32>>,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a [u8], outline: &Outline) -> Self {
        let (types, by_contents, by_number) = Default::default();
        Self { source, nodes: outline.metadata.clone(), types, by_contents, by_number }
    }

    /// Adds the tags of these numbers.
    pub fn read(&mut self, numbers: impl IntoIterator<Item = u32>, tags: &mut Arc<AccessTags>) {
        let mut numbers: Vec<u32> = numbers.into_iter().filter(|number| !tags.contains_key(number)).collect();
        numbers.sort_unstable();
        for number in numbers {
            if let Some(tag) = self.tag(number.into()) {
                Arc::make_mut(tags).insert(number, tag);
            }
        }
    }

    fn tag(&mut self, number: u64) -> Option<AccessTag> {
        let items = self.tuple(number)?;
        // A fourth element of 1 says that the memory is constant.
        let (&[Item::Node(base), Item::Node(access), Item::Integer(offset)], [] | [Item::Integer(0)]) =
            items.split_first_chunk()?
        else {
            return None;
        };
        let (first, scalar) = (TagStep { ty: self.ty(base, 0)?, offset }, self.ty(access, 0)?);
        let steps: Vec<TagStep> = std::iter::successors(Some(first), |&step| self.field_at(step)).collect();
        let parents = &steps[steps.iter().position(|step| step.ty == scalar)?..];
        let field_count = |step: &TagStep| self.types[step.ty as usize].fields.len();
        let is_scalar = parents.iter().all(|step| step.offset == 0 && field_count(step) <= 1);
        (is_scalar && parents.len() > 1 && field_count(parents.last()?) == 0).then(|| AccessTag { steps: steps.into() })
    }

    fn field_at(&self, step: TagStep) -> Option<TagStep> {
        let fields = &self.types[step.ty as usize].fields;
        let field = fields[fields.partition_point(|field| field.offset <= step.offset).checked_sub(1)?];
        Some(TagStep { ty: field.ty, offset: step.offset - field.offset })
    }

    fn ty(&mut self, number: u64, depth: usize) -> Option<u32> {
        if let Some(&known) = self.by_number.get(&number) {
            return known;
        }
        let Some(described) = self.describe(number, depth) else {
            // Further down, the cause may be the depth alone, and the answer must not depend on the order of the tags.
            self.by_number.extend((depth == 0).then_some((number, None)));
            return None;
        };
        let ty = *self.by_contents.entry(described).or_insert_with_key(|described| {
            self.types.push(described.clone());
            self.types.len() as u32 - 1
        });
        self.by_number.insert(number, Some(ty));
        Some(ty)
    }

    fn describe(&mut self, number: u64, depth: usize) -> Option<Described<'a>> {
        let items = self.tuple(number).filter(|_| depth < MAX_DEPTH)?;
        let (&Item::Text(name), rest) = items.split_first()? else { return None };
        let field = |pair: &[Item]| match *pair {
            [Item::Node(ty), Item::Integer(offset)] => Some(TagStep { ty: self.ty(ty, depth + 1)?, offset }),
            _ => None,
        };
        let fields: Vec<TagStep> = rest.chunks(2).map(field).collect::<Option<_>>()?;
        let height = fields.iter().map(|field| self.types[field.ty as usize].height + 1).max().unwrap_or(0);
        // Names with escapes are rejected, because the same name could then be spelled in two ways.
        let is_plain = fields.is_sorted_by_key(|field| field.offset) && !name.contains(&b'\\');
        (is_plain && height < MAX_DEPTH).then_some(Described { name, fields, height })
    }

    /// The elements of a node, unless it is `distinct`.
    fn tuple(&self, number: u64) -> Option<Vec<Item<'a>>> {
        let source = self.source;
        let mut tokens = tokens(source, self.nodes.get(number)? as usize);
        if [tokens.next()?.kind, tokens.next()?.kind] != [Lexeme::Mark(b'!'), Lexeme::Mark(b'{')] {
            return None;
        }
        let mut items = Vec::new();
        loop {
            let first = tokens.next()?;
            items.push(match first.text(source) {
                _ if first.kind == Lexeme::MetadataNumber => Item::Node(decimal(first.bare(source))?),
                b"!" => Item::Text(tokens.next().filter(|token| token.kind == Lexeme::String)?.text(source)),
                b"i64" => Item::Integer(decimal(tokens.next()?.text(source))?),
                _ => return None,
            });
            match tokens.next()?.kind {
                Lexeme::Mark(b',') => {}
                Lexeme::Mark(b'}') => return Some(items),
                _ => return None,
            }
        }
    }
}
