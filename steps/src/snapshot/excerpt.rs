//! Writes some lines of a snapshot with the attribute groups and metadata that they need, numbered in the order met.

use std::collections::BTreeMap;
use std::io::Write;

use memchr::memmem;
use rustc_hash::FxHashMap;

use super::tokens::{Token, global_name, tokens};
use super::{Form, Snapshot};
use crate::Name;

/// The placeholder for an omitted body. The reader cannot parse it, so no proof or run assumes anything about what it
/// does. A declaration would not work: one of `@malloc` denotes the C library's, and none can be `internal`.
const ELIDED: &[u8] = b"  elided\n}";

/// How much of a global an excerpt has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    /// All but the body of a function.
    Header,
    Whole,
}

impl Snapshot {
    /// A module with those of `globals` that the snapshot has. The set must include every global that they refer to.
    pub fn excerpt(&self, globals: &FxHashMap<Name, Extent>) -> Vec<u8> {
        let mut writer = Writer { named: Some(BTreeMap::new()), ..Writer::new(self) };
        let is_metadata = |span: &&super::Span| self.text[span.start] == b'!';
        for (global, &extent) in self.globals.iter().filter_map(|global| Some((global, globals.get(&global.name)?))) {
            let is_elided = extent == Extent::Header && global.has_body();
            writer.line(&self.text[if is_elided { global.header.clone() } else { global.span() }]);
            is_elided.then(|| writer.line(ELIDED));
        }
        self.own_lines.iter().filter(is_metadata).for_each(|span| writer.line(&self.text[span.clone()]));
        writer.add_numbered();
        // The target and the types must precede everything whose size depends on them.
        let first = self.own_lines.iter().filter(|span| !is_metadata(span)).cloned();
        let first = first.chain(writer.named.into_iter().flatten().map(|(start, end)| start..end));
        let mut text: Vec<u8> = first.flat_map(|span| [&self.text[span], b"\n"].concat()).collect();
        // The reader rejects an empty file.
        text.extend(if writer.text.is_empty() { b"source_filename = \"\"\n".into() } else { writer.text });
        text
    }
}

pub(super) struct Writer<'s> {
    snapshot: &'s Snapshot,
    text: Vec<u8>,
    globals: Vec<&'s [u8]>,
    groups: Numbering,
    nodes: Numbering,
    /// Where the lines of the types and comdats that are named start and end, if they are wanted.
    named: Option<BTreeMap<usize, usize>>,
}

/// Old numbers, in the order of their new ones.
#[derive(Default)]
struct Numbering {
    old: Vec<u32>,
    new: FxHashMap<u32, usize>,
}

impl Numbering {
    fn renumber(&mut self, old: u32) -> usize {
        *self.new.entry(old).or_insert_with(|| {
            self.old.push(old);
            self.old.len() - 1
        })
    }
}

impl<'s> Writer<'s> {
    pub fn new(snapshot: &'s Snapshot) -> Self {
        let (text, globals, groups, nodes) = Default::default();
        Self { snapshot, text, globals, groups, nodes, named: None }
    }

    /// Copies a text, and ends its line.
    pub fn line(&mut self, text: &'s [u8]) {
        let mut copied = 0;
        for (token, span) in tokens(text) {
            let spelled = &text[span.clone()];
            let number = match token {
                Token::Global => {
                    self.globals.push(spelled);
                    // A bare `comdat` has the name of its global.
                    self.named.is_some().then(|| self.need(&[b"$", &spelled[1..]].concat()));
                    continue;
                }
                Token::Local | Token::Comdat => {
                    self.need(spelled);
                    continue;
                }
                Token::Group(number) => Some(self.groups.renumber(number)),
                Token::Node(number) => Some(self.nodes.renumber(number)),
                Token::Nothing => None,
            };
            self.text.extend(&text[copied..span.start]);
            copied = span.end;
            match number {
                Some(number) => self.write(format_args!("{}{number}", char::from(spelled[0]))),
                // If nothing else was on the line, remove the line too.
                None if self.text.ends_with(b"\n") => drop(self.text.pop()),
                None => {}
            }
        }
        self.text.extend(&text[copied..]);
        self.text.push(b'\n');
    }

    pub fn into_form(mut self) -> Form {
        self.add_numbered();
        self.globals.sort_unstable();
        self.globals.dedup();
        let mut names: Vec<_> = self.globals.into_iter().map(global_name).collect();
        names.sort_unstable();
        let is_identifier = |&number: &u32| self.snapshot.node(number) == Some(b"distinct !{}");
        Form {
            has_block_address: memmem::find(&self.text, b"blockaddress(").is_some(),
            identifiers: self.nodes.old.iter().copied().filter(is_identifier).collect(),
            text: self.text,
            names,
            groups: self.groups.old,
            nodes: self.nodes.old,
        }
    }

    /// Defines the groups and nodes that were named. One that the snapshot lacks stays undefined.
    fn add_numbered(&mut self) {
        let snapshot = self.snapshot;
        self.define("attributes #", |writer| &writer.groups, |number| snapshot.group(number));
        self.define("!", |writer| &writer.nodes, |number| snapshot.node(number));
    }

    fn define(&mut self, prefix: &str, numbering: fn(&Self) -> &Numbering, value: impl Fn(u32) -> Option<&'s [u8]>) {
        // A definition may name further ones.
        for new in 0.. {
            let Some(&old) = numbering(self).old.get(new) else { return };
            if let Some(value) = value(old) {
                self.write(format_args!("{prefix}{new} = "));
                self.line(value);
            }
        }
    }

    /// Notes a type or a comdat, and the types that it is made of.
    fn need(&mut self, name: &[u8]) {
        let (Some(named), snapshot) = (&mut self.named, self.snapshot) else { return };
        let mut pending = Vec::from_iter(snapshot.named.get(name));
        while let Some(span) = pending.pop() {
            if named.insert(span.start, span.end).is_none() {
                let line = &snapshot.text[span.clone()];
                pending.extend(tokens(line).filter_map(|(_, token)| snapshot.named.get(&line[token])));
            }
        }
    }

    fn write(&mut self, text: std::fmt::Arguments<'_>) {
        self.text.write_fmt(text).expect("a vector grows");
    }
}
