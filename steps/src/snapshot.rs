//! A module between two passes, as LLVM prints it, split into its globals.
//!
//! Most of a module is unchanged by a pass, so this parses no instructions. It only finds the lines of each global, and
//! their *form*: their text, together with the attribute groups and metadata that they refer to, renumbered. A global
//! has changed if its form has. Any line of an unknown kind belongs to the form of the module itself.
//!
//! Comments, the source file name, debug records and debug locations are left out of all forms and excerpts.

mod excerpt;
mod tokens;

use std::ops::Range;
use std::sync::Arc;

use memchr::memmem;
use rustc_hash::FxHashMap;
use thimble_ir::Linkage;

pub use self::excerpt::Extent;
use self::excerpt::Writer;
use self::tokens::{Token, global_name, name_length, number, tokens};
use crate::Name;

/// The lines that mean nothing to a program.
const IGNORED: [&[u8]; 3] = [b";", b"source_filename = ", b"!llvm.dbg.cu = "];

type Span = Range<usize>;

#[derive(Default)]
pub struct Snapshot {
    text: Vec<u8>,
    /// The lines of the module itself: the target, inline assembly, named metadata, and lines of unknown kinds.
    own_lines: Vec<Span>,
    pub own_form: Arc<Form>,
    /// Types and comdats, by their tokens.
    named: FxHashMap<Box<[u8]>, Span>,
    /// What follows the `=` of each attribute group and of each metadata node.
    groups: FxHashMap<u32, Span>,
    nodes: FxHashMap<u32, Span>,
    /// In the order written.
    pub globals: Vec<Global>,
    places: FxHashMap<Name, usize>,
}

pub struct Global {
    pub name: Name,
    pub linkage: Linkage,
    /// Its first line, which is all that a global without a body has.
    header: Span,
    end: usize,
    pub header_form: Arc<Form>,
    pub form: Arc<Form>,
    /// The type identifiers that it shares with the header of a global, each as that global's name and the identifier's
    /// index there.
    pub shared: Vec<(Name, usize)>,
}

/// The text of some lines, normalized so that it does not depend on how attribute groups and metadata are numbered.
#[derive(Default)]
pub struct Form {
    pub text: Vec<u8>,
    /// The globals that it names, sorted.
    pub names: Vec<Name>,
    pub has_block_address: bool,
    /// The original numbers of the attribute groups and metadata nodes that it includes.
    groups: Vec<u32>,
    nodes: Vec<u32>,
    /// Those of the nodes that are `distinct !{}`, and so have only an identity.
    identifiers: Vec<u32>,
}

impl Snapshot {
    /// Reads LLVM's output. The forms of an earlier snapshot save work.
    pub fn new(text: Vec<u8>, earlier: Option<&Self>) -> Self {
        let (mut snapshot, mut start) = (Self::default(), 0);
        while start < text.len() {
            start = snapshot.read_entity(&text, start) + 1;
        }
        snapshot.text = text;
        snapshot.own_form = snapshot.form_of(&snapshot.own_lines);
        for place in 0..snapshot.globals.len() {
            let forms = snapshot.forms(&snapshot.globals[place], earlier);
            let global = &mut snapshot.globals[place];
            [global.header_form, global.form] = forms;
        }
        snapshot.note_shared_identifiers();
        snapshot
    }

    pub fn global(&self, name: &str) -> Option<&Global> {
        self.places.get(name).map(|&place| &self.globals[place])
    }

    /// Whether a type or a comdat is defined in another way than in `other`.
    pub fn redefines(&self, other: &Self) -> bool {
        let differs = |own: &Span, theirs: &Span| self.text[own.clone()] != other.text[theirs.clone()];
        self.named.iter().any(|(name, own)| other.named.get(name).is_some_and(|theirs| differs(own, theirs)))
    }

    /// Whether a function's body is nothing but `unreachable`.
    pub fn is_hollow(&self, function: &Global) -> bool {
        let lines = self.text[function.header.end..function.end].split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
        lines.filter(|line| !line.is_empty() && !line.ends_with(b":")).eq([&b"unreachable"[..], b"}"])
    }

    /// Whether a global can only be reached through other globals: it is local, has no section, and is not mentioned by
    /// module assembly or named metadata.
    pub fn is_out_of_reach(&self, global: &Global) -> bool {
        let is_assembly = |span: &&Span| self.text[span.start..].starts_with(b"module asm");
        global.linkage.is_local()
            && memmem::find(&self.text[global.header.clone()], b" section \"").is_none()
            && !self.own_form.names.contains(&global.name)
            && (self.own_lines.iter().filter(is_assembly))
                .all(|span| memmem::find(&self.text[span.clone()], global.name.as_bytes()).is_none())
    }

    /// Records the top-level entity that starts at an offset, and returns its end.
    fn read_entity(&mut self, text: &[u8], start: usize) -> usize {
        let end = memchr::memchr(b'\n', &text[start..]).map_or(text.len(), |length| start + length);
        let line = &text[start..end];
        if line.is_empty() || IGNORED.iter().any(|prefix| line.starts_with(prefix)) {
            return end;
        }
        self.read_definition(text, start..end).unwrap_or_else(|| {
            self.own_lines.push(start..end);
            end
        })
    }

    /// Records the definition that starts with this line. Returns `None` for any other line, and for a redefinition.
    fn read_definition(&mut self, text: &[u8], span: Span) -> Option<usize> {
        let line = &text[span.clone()];
        let numbered = |table: &mut FxHashMap<u32, Span>, prefix: &str| {
            let (key, length) = number(line.strip_prefix(prefix.as_bytes())?)?;
            let value = line[prefix.len() + length..].strip_prefix(b" = ").filter(|_| !table.contains_key(&key))?;
            table.insert(key, span.end - value.len()..span.end);
            Some(span.end)
        };
        match line[0] {
            b'!' => numbered(&mut self.nodes, "!"),
            b'a' => numbered(&mut self.groups, "attributes #"),
            b'%' | b'$' => {
                let name = Some(&line[..1 + name_length(&line[1..])]).filter(|&name| !self.named.contains_key(name))?;
                self.named.insert(name.into(), span.clone());
                Some(span.end)
            }
            b'@' => self.add_global(line, span.clone(), span.end),
            _ if line.starts_with(b"declare ") => self.add_global(line, span.clone(), span.end),
            _ if line.starts_with(b"define ") && line.ends_with(b"{") => {
                let end = span.end + memmem::find(&text[span.end..], b"\n}")? + "\n}".len();
                self.add_global(line, span, end)
            }
            _ => None,
        }
    }

    fn add_global(&mut self, line: &[u8], header: Span, end: usize) -> Option<usize> {
        let (_, token) = tokens(line).find(|(token, _)| *token == Token::Global)?;
        let name = Some(global_name(&line[token.clone()])).filter(|name| !self.places.contains_key(name))?;
        // The linkage follows `define`, `declare` or the `=` of a variable.
        let words = if token.start == 0 { line[token.end..].trim_ascii_start() } else { line };
        let linkage = words.split(|&byte| byte == b' ').nth(1).and_then(Linkage::named).unwrap_or(Linkage::External);
        self.places.insert(name.clone(), self.globals.len());
        let (header_form, form, shared) = Default::default();
        self.globals.push(Global { name, linkage, header, end, header_form, form, shared });
        Some(end)
    }

    /// The forms of a global's header and of all of it.
    fn forms(&self, global: &Global, earlier: Option<&Self>) -> [Arc<Form>; 2] {
        let known = earlier.and_then(|earlier| {
            let old = earlier.global(&global.name)?;
            let is_same = earlier.text[old.span()] == self.text[global.span()]
                && old.form.groups.iter().all(|&number| earlier.group(number) == self.group(number))
                && old.form.nodes.iter().all(|&number| earlier.node(number) == self.node(number));
            is_same.then(|| [old.header_form.clone(), old.form.clone()])
        });
        known.unwrap_or_else(|| {
            let header = self.form_of(std::slice::from_ref(&global.header));
            [header.clone(), if global.has_body() { self.form_of(&[global.span()]) } else { header }]
        })
    }

    fn form_of(&self, spans: &[Span]) -> Arc<Form> {
        let mut writer = Writer::new(self);
        spans.iter().for_each(|span| writer.line(&self.text[span.clone()]));
        Arc::new(writer.into_form())
    }

    /// Forms cannot tell one `distinct !{}` from another, but `!type` links a variable to its users through such a
    /// node. So this records which globals share one.
    fn note_shared_identifiers(&mut self) {
        let mut owners = FxHashMap::default();
        for global in &self.globals {
            for (place, &node) in global.header_form.identifiers.iter().enumerate() {
                owners.entry(node).or_insert_with(|| (global.name.clone(), place));
            }
        }
        for global in &mut self.globals {
            global.shared = global.form.identifiers.iter().filter_map(|node| owners.get(node).cloned()).collect();
        }
    }

    fn group(&self, number: u32) -> Option<&[u8]> {
        self.groups.get(&number).map(|span| &self.text[span.clone()])
    }

    /// The contents of a node. A source location, such as one in `!llvm.loop`, is treated as empty.
    fn node(&self, number: u32) -> Option<&[u8]> {
        let text = &self.text[self.nodes.get(&number)?.clone()];
        let is_location = text.strip_prefix(b"distinct ").unwrap_or(text).starts_with(b"!DILocation(");
        Some(if is_location { b"!{}" } else { text })
    }
}

impl Global {
    pub fn has_body(&self) -> bool {
        self.end > self.header.end
    }

    /// The other globals without which it cannot be read or compared.
    pub fn needs(&self) -> impl Iterator<Item = &Name> {
        self.form.names.iter().chain(self.shared.iter().map(|(owner, _)| owner))
    }

    pub fn names(&self, name: &Name) -> bool {
        self.form.names.binary_search(name).is_ok()
    }

    fn span(&self) -> Span {
        self.header.start..self.end
    }
}
