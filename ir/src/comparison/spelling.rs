//! A text in a form that does not depend on its module's numbering, on the order of attributes or on how a number is
//! written.

use std::iter::Peekable;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::catalogue::{Catalogue, Entity, Name};
use crate::read::is_attribute;
use crate::read::lexer::{Lexeme, Token, decimal, tokens};
use crate::{Side, name};

/// The flags and attributes that only make poison or undefined behaviour, so that losing one is a refinement.
#[rustfmt::skip]
const PROMISES: &[&str] = &[
    "inbounds", "nuw", "nusw", "nsw", "exact", "disjoint", "nneg", "samesign", "fast", "nnan", "ninf", "nsz", "arcp",
    "contract", "afn", "reassoc", "tail", "noundef", "nonnull", "range", "nofpclass", "dereferenceable",
    "dereferenceable_or_null", "noalias", "nocapture", "captures", "readnone", "readonly", "writeonly", "memory",
    "nounwind", "willreturn", "noreturn", "nosync", "nofree", "cold", "hot",
];

/// What a text is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// A function's header, where its own name and those of its parameters do not matter.
    Header,
    /// A function with its body, where its own name does not matter.
    Definition,
    /// A `load`, `store` or `alloca`, whose alignment is compared as a number.
    Aligned,
    Other,
}

/// A flag or an attribute.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Mark {
    /// How many tokens of the skeleton precede it.
    position: usize,
    text: Vec<u8>,
    can_be_lost: bool,
    /// Whether it precedes the name of the function or callee, and so speaks of the result.
    is_leading: bool,
}

impl Mark {
    /// Where it is, and its text without arguments.
    fn key(&self) -> (usize, Option<&[u8]>) {
        (self.position, self.text.split(|&byte| byte == b' ').next())
    }
}

/// An instruction or a constant. Equal spellings of two modules mean the same, unless they name metadata.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Spelling {
    /// The tokens that are not marks.
    skeleton: Vec<u8>,
    marks: Vec<Mark>,
    /// The metadata nodes that it names, in order. The skeleton has a placeholder for each.
    nodes: Vec<u64>,
    names: Vec<Name>,
    /// Whether it has two different attributes of one kind in one place.
    pub(super) has_rivals: bool,
}

impl Spelling {
    /// Whether `new` is the same but for flags and attributes that it has lost, and neither names metadata.
    pub fn allows(&self, new: &Self) -> bool {
        !self.names_metadata() && self.allows_all_but(new, |_| false)
    }

    /// Whether it names a metadata node, whose number means nothing in the other module.
    pub fn names_metadata(&self) -> bool {
        !self.nodes.is_empty()
    }

    /// Whether a function's header has an attribute, given with a space between its tokens.
    pub(super) fn has_attribute(&self, word: &str) -> bool {
        self.marks.iter().any(|mark| mark.text.strip_suffix(b" ") == Some(word.as_bytes()))
    }

    /// Whether it has an attribute of one of these kinds, anywhere and with any arguments.
    pub(super) fn has_any_of(&self, kinds: &[&str]) -> bool {
        self.marks.iter().any(|mark| kinds.iter().any(|kind| mark.key().1 == Some(kind.as_bytes())))
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &Name> {
        self.names.iter()
    }

    /// Of two attributes of one kind the last counts, so neither may move or be lost.
    fn pin_rivals(&mut self) {
        self.marks.sort_by(|first, second| first.key().cmp(&second.key()));
        for rivals in self.marks.chunk_by(|first, second| first.key() == second.key()) {
            if rivals.iter().any(|mark| mark.text != rivals[0].text) {
                self.has_rivals = true;
                self.skeleton.extend(format!("rivals {} ", rivals[0].position).bytes());
                self.skeleton.extend(rivals.iter().flat_map(|mark| &mark.text));
            }
        }
    }

    fn allows_all_but(&self, new: &Self, is_exempt: impl Fn(&Mark) -> bool) -> bool {
        let has = |spelling: &Self, mark: &Mark| spelling.marks.binary_search(mark).is_ok();
        self.skeleton == new.skeleton
            && new.marks.iter().all(|mark| has(self, mark) || is_exempt(mark))
            && self.marks.iter().all(|mark| mark.can_be_lost || has(new, mark))
    }
}

/// Spells the texts of two modules, and pairs their metadata.
pub(super) struct Speller<'m> {
    pub catalogues: &'m [Catalogue<'m>; 2],
    nodes: [FxHashMap<u64, Rc<Spelling>>; 2],
    /// The pairs of nodes that are known to say the same.
    equal: FxHashSet<[u64; 2]>,
    /// For each distinct node, such as an alias scope, the only one of the other module that it may be equal to.
    partners: [FxHashMap<u64, u64>; 2],
}

impl<'m> Speller<'m> {
    pub fn new(catalogues: &'m [Catalogue<'m>; 2]) -> Self {
        let (nodes, equal, partners) = Default::default();
        Self { catalogues, nodes, equal, partners }
    }

    pub fn entity(&self, side: Side, entity: Entity<'_>) -> Spelling {
        self.spell(side, entity.header, if entity.is_function { Kind::Header } else { Kind::Other })
    }

    pub fn spell(&self, side: Side, text: &[u8], kind: Kind) -> Spelling {
        let catalogue = &self.catalogues[side as usize];
        let mut draft = Draft { catalogue, kind, spelling: Spelling::default(), length: 0, depth: 0, is_leading: true };
        draft.read(text);
        draft.spelling.pin_rivals();
        draft.spelling.marks.sort_unstable();
        draft.spelling.marks.dedup();
        draft.spelling
    }

    pub fn are_equal(&mut self, old: &Spelling, new: &Spelling) -> bool {
        old.skeleton == new.skeleton && old.marks == new.marks && self.unify(old, new)
    }

    /// Whether two headers are equal but for `range` and `nonnull` on the result.
    pub fn are_equal_but_for_result(&mut self, old: &Spelling, new: &Spelling) -> bool {
        let counts =
            |mark: &&Mark| !(mark.is_leading && (mark.text == b"nonnull " || mark.text.starts_with(b"range ")));
        old.skeleton == new.skeleton
            && old.marks.iter().filter(counts).eq(new.marks.iter().filter(counts))
            && self.unify(old, new)
    }

    /// As [`Spelling::allows`], with metadata, and whatever the two say of arguments that are not null.
    pub fn allows(&mut self, old: &Spelling, new: &Spelling) -> bool {
        old.allows_all_but(new, |mark| !mark.is_leading && mark.text == b"nonnull ") && self.unify(old, new)
    }

    /// A metadata node. All debug information is alike.
    pub fn node(&mut self, side: Side, number: u64) -> Rc<Spelling> {
        if let Some(node) = self.nodes[side as usize].get(&number) {
            return node.clone();
        }
        let text = self.catalogues[side as usize].module.metadata(number).unwrap_or_default();
        let is_debug = tokens(text, 0).take(2).any(|token| token.kind == Lexeme::MetadataName);
        let node = Rc::new(if is_debug { Spelling::default() } else { self.spell(side, text, Kind::Other) });
        self.nodes[side as usize].entry(number).or_insert(node).clone()
    }

    /// Whether the nodes that two equal skeletons name say the same. If not, nothing is remembered.
    fn unify(&mut self, old: &Spelling, new: &Spelling) -> bool {
        let pairs = |old: &Spelling, new: &Spelling| -> Vec<[u64; 2]> {
            old.nodes.iter().zip(&new.nodes).map(|(&old, &new)| [old, new]).collect()
        };
        let (mut pending, mut assumed, mut partnered) = (pairs(old, new), Vec::new(), Vec::new());
        while let Some(pair) = pending.pop() {
            if !self.equal.insert(pair) {
                continue;
            }
            assumed.push(pair);
            let [old, new] = Side::BOTH.map(|side| self.node(side, pair[side as usize]));
            // LLVM makes a node distinct if it names itself.
            let is_distinct = old.skeleton.starts_with(b"distinct ") || old.nodes.contains(&pair[0]);
            let is_taken = is_distinct && (0..2).any(|side| self.partners[side].contains_key(&pair[side]));
            if is_taken || old.skeleton != new.skeleton || old.marks != new.marks {
                assumed.iter().for_each(|pair| _ = self.equal.remove(pair));
                partnered
                    .iter()
                    .for_each(|pair: &[u64; 2]| (0..2).for_each(|side| _ = self.partners[side].remove(&pair[side])));
                return false;
            }
            if is_distinct {
                (0..2).for_each(|side| _ = self.partners[side].insert(pair[side], pair[1 - side]));
                partnered.push(pair);
            }
            pending.extend(pairs(&old, &new));
        }
        true
    }
}

/// A spelling that is being made.
struct Draft<'a> {
    catalogue: &'a Catalogue<'a>,
    kind: Kind,
    spelling: Spelling,
    /// How many tokens the skeleton has.
    length: usize,
    /// How many brackets are open.
    depth: usize,
    is_leading: bool,
}

impl Draft<'_> {
    fn read(&mut self, text: &[u8]) {
        let mut rest = tokens(text, 0).peekable();
        let mut previous = Lexeme::End;
        while let Some(token) = rest.next() {
            let (word, next) = (token.text(text), rest.peek().copied());
            let next_word = next.map_or(&[][..], |next| next.text(text));
            match token.kind {
                Lexeme::Mark(b',') if next_word == b"!dbg" || (self.kind == Kind::Aligned && next_word == b"align") => {
                }
                Lexeme::MetadataName if word == b"!dbg" => _ = rest.next_if(|next| next.kind == Lexeme::MetadataNumber),
                Lexeme::Word if self.kind == Kind::Aligned && word == b"align" => _ = rest.next(),
                Lexeme::Word if word == b"blockaddress" => self.block_address(text, &mut rest),
                Lexeme::Word if is_promise(word) || is_attribute(word) => self.mark(text, token, &mut rest),
                Lexeme::Group => self.group(token.bare(text)),
                Lexeme::Local if self.is_parameter_name(previous, next_word) => {}
                _ => self.token(text, token),
            }
            previous = token.kind;
        }
    }

    fn is_parameter_name(&self, previous: Lexeme, next: &[u8]) -> bool {
        let starts_parameter = matches!(previous, Lexeme::Mark(b'(' | b','));
        self.kind == Kind::Header
            && !self.is_leading
            && self.depth == 1
            && !starts_parameter
            && matches!(next, b"," | b")")
    }

    fn token(&mut self, text: &[u8], token: Token) {
        let is_own_name =
            token.kind == Lexeme::Global && self.is_leading && matches!(self.kind, Kind::Header | Kind::Definition);
        match token.kind {
            Lexeme::Mark(b'(' | b'{' | b'[' | b'<') => self.depth += 1,
            Lexeme::Mark(b')' | b'}' | b']' | b'>') => self.depth = self.depth.saturating_sub(1),
            // The first hole of a call is its callee.
            Lexeme::Global | Lexeme::Mark(1) => self.is_leading = false,
            _ => {}
        }
        let mut skeleton = std::mem::take(&mut self.spelling.skeleton);
        if is_own_name {
            skeleton.extend(b"@ ");
        } else {
            self.write(text, token, &mut skeleton);
        }
        (self.spelling.skeleton, self.length) = (skeleton, self.length + 1);
    }

    /// Writes a token and a space. Strings and names are escaped and quoted, so that no two lists of tokens look alike.
    fn write(&mut self, text: &[u8], token: Token, out: &mut Vec<u8>) {
        let word = token.text(text);
        match token.kind {
            Lexeme::Global | Lexeme::Local | Lexeme::Label => {
                let name = name::normal(token.bare(text));
                let sigil = if token.kind == Lexeme::Label { ':' } else { char::from(word[0]) };
                out.extend(format!("{sigil}{name:?}").bytes());
                let name =
                    if token.kind == Lexeme::Global { Name::Global(name.into()) } else { Name::Type(name.into()) };
                self.spelling.names.extend(self.catalogue.entity(&name).map(|_| name));
            }
            Lexeme::String | Lexeme::Bytes => {
                let start = usize::from(token.kind == Lexeme::Bytes) + 1;
                out.extend(&word[..start]);
                out.extend(name::escape(&name::unescape(&word[start..word.len() - 1])).bytes().chain(*b"\""));
            }
            Lexeme::MetadataNumber => {
                self.spelling.nodes.push(decimal(token.bare(text)).unwrap_or(u64::MAX));
                out.extend(b"!0");
            }
            Lexeme::Float => match double(word) {
                Some(bits) => out.extend(format!("{bits:#x}").bytes()),
                None => out.extend(word),
            },
            _ => out.extend(word),
        }
        out.push(b' ');
    }

    /// An attribute or flag with its arguments, which are in parentheses, after `=`, or the number after `align`.
    fn mark(&mut self, text: &[u8], first: Token, rest: &mut Peekable<impl Iterator<Item = Token>>) {
        let (word, mut spelled, mut depth) = (first.text(text), Vec::new(), 0usize);
        self.write(text, first, &mut spelled);
        let mut needs_value = word == b"align" && rest.peek().is_some_and(|next| next.kind == Lexeme::Integer);
        // What follows a flag in a constant is its operands.
        let is_flag = is_promise(word) && !is_attribute(word);
        let opens = |next: &Token| !is_flag && matches!(next.kind, Lexeme::Mark(b'(' | b'='));
        while let Some(token) = rest.next_if(|next| needs_value || depth > 0 || opens(next)) {
            self.write(text, token, &mut spelled);
            needs_value = depth == 0 && token.kind == Lexeme::Mark(b'=');
            depth += usize::from(token.kind == Lexeme::Mark(b'('));
            depth = depth.saturating_sub(usize::from(token.kind == Lexeme::Mark(b')')));
        }
        if spelled == b"captures ( none ) " {
            spelled = b"nocapture ".to_vec();
        }
        let can_be_lost = is_promise(word);
        self.spelling.marks.push(Mark {
            position: self.length,
            text: spelled,
            can_be_lost,
            is_leading: self.is_leading,
        });
    }

    /// The attributes of a group count as if they were written in its place.
    fn group(&mut self, digits: &[u8]) {
        for text in self.catalogue.group(digits) {
            let mut rest = tokens(text, 0).peekable();
            while let Some(token) = rest.next() {
                self.mark(text, token, &mut rest);
            }
        }
    }

    /// An optimizer may renumber labels, so an addressed block goes by its place among those of its function.
    fn block_address(&mut self, text: &[u8], rest: &mut impl Iterator<Item = Token>) {
        let inside: Vec<_> = rest.take(5).collect();
        let [_, function, _, label, _] = inside[..] else { return };
        let labels = self.catalogue.addressed_labels(&name::normal(function.bare(text)));
        let number = labels.and_then(|labels| labels.get(&*name::normal(label.bare(text))));
        self.spelling.skeleton.extend(format!("blockaddress {number:?} ").bytes());
        self.token(text, function);
    }
}

fn is_promise(word: &[u8]) -> bool {
    PROMISES.iter().any(|promise| promise.as_bytes() == word)
}

/// The bits of a literal that is written as a `double`, in decimal or in hexadecimal.
fn double(word: &[u8]) -> Option<u64> {
    let word = str::from_utf8(word).ok()?;
    match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        // More digits may tell two numbers of a wider type apart.
        None => word.parse().ok().filter(|_| word.len() <= "-1.000000e+000".len()).map(f64::to_bits),
    }
}
