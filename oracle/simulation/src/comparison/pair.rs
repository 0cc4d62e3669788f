//! Two functions with the same interface, and the questions that a proof asks about their instructions.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::catalogue::Name;
use super::spelling::{Kind, Speller, Spelling};
use crate::read::lexer::{Lexeme, decimal, token_at, tokens};
use crate::{Attachment, Block, Call, Constant, Detail, Function, Node, Place, Side, Traits, Type, Value, ValueFlags};

/// The metadata that changes no behaviour. What `!llvm.loop` promises is in [`Pair::loop_properties`].
const HINTS: &[&str] = &["dbg", "prof", "unpredictable", "annotation", "DIAssignID", "llvm.loop", "heapallocsite"];

/// What can make a call of a `speculatable` function undefined if the call alone says it, and the reader lets pass:
/// promises that the callee need not keep, and ways to pass a value that it need not expect.
#[rustfmt::skip]
const RISKS: &[&str] = &[
    "nocreateundeforpoison", "norecurse", "nocapture", "captures", "zeroext", "signext", "inreg", "nest", "swiftself",
    "swiftasync", "alignstack", "memory", "readnone", "readonly", "writeonly",
];

/// An original function and an optimizer's result, from [`super::Comparison::likeness`].
pub struct Pair<'m> {
    functions: [&'m Function; 2],
    must_end: bool,
    speller: RefCell<Speller<'m>>,
    spellings: RefCell<FxHashMap<(Side, Value), Rc<Spelling>>>,
}

impl<'m> Pair<'m> {
    pub(super) fn new(functions: [&'m Function; 2], speller: Speller<'m>, must_end: bool) -> Self {
        Self { functions, must_end, speller: RefCell::new(speller), spellings: RefCell::default() }
    }

    /// The original, then the result.
    pub fn functions(&self) -> [&'m Function; 2] {
        self.functions
    }

    /// Whether the functions' own attributes make every loop undefined that goes on for ever without an effect.
    pub fn must_end(&self) -> bool {
        self.must_end
    }

    /// The spelling of an opaque instruction without its operands and metadata, of a [`Constant::Other`], or of a
    /// phi's flags.
    pub fn spelling(&self, side: Side, value: Value) -> Rc<Spelling> {
        let spell = || {
            let function = self.functions[side as usize];
            let (text, kind) = match (function[value].opaque(), function.as_constant(value)) {
                (Some(opaque), _) if alignment(&function[value]).is_some() => {
                    (opaque.text.text.to_string(), Kind::Aligned)
                }
                (Some(opaque), _) => (opaque.text.text.to_string(), Kind::Other),
                (_, Some(Constant::Other(text))) => {
                    (format!("{} {text}", function.types().display(function[value].ty)), Kind::Other)
                }
                _ => {
                    (function[value].attachments.get(Attachment::PHI_FLAGS).unwrap_or_default().to_owned(), Kind::Other)
                }
            };
            Rc::new(self.speller.borrow().spell(side, text.as_bytes(), kind))
        };
        self.spellings.borrow_mut().entry((side, value)).or_insert_with(spell).clone()
    }

    /// Whether an opaque instruction's [`Self::spelling`] tells all that it does, so that no metadata matters.
    pub fn is_spelled_out(&self, side: Side, value: Value) -> bool {
        promises(&self.functions[side as usize][value]).next().is_none() && !self.spelling(side, value).names_metadata()
    }

    /// Whether the result's opaque instruction does what the original's does, given operands that refine the original's
    /// and are not null where it says so. Operands that are metadata are compared here.
    pub fn matches(&self, [old, new]: Place) -> bool {
        let [before, after] = self.functions;
        let allows = |[old, new]: Place| {
            let (old, new) = (self.spelling(Side::Before, old), self.spelling(Side::After, new));
            self.speller.borrow_mut().allows(&old, &new)
        };
        let mut operands = before[old].operands.iter().zip(&after[new].operands);
        before[old].opaque().and(after[new].opaque()).is_some()
            && before[old].operands.len() == after[new].operands.len()
            && self.is_aligned([old, new])
            && allows([old, new])
            && promises(&after[new]).all(|kept| self.has_attachment(&before[old], kept))
            && operands.all(|(&old, &new)| before[old].ty != Type::METADATA || allows([old, new]))
    }

    fn is_aligned(&self, [old, new]: Place) -> bool {
        let [before, after] = self.functions;
        let (given, kept) = (alignment(&before[old]), alignment(&after[new]));
        let Some((given, kept)) = given.zip(kept) else { return given == kept };
        if states_alignment(&before[old]) != states_alignment(&after[new]) && !self.knows_default_alignment(old) {
            return false;
        }
        // A plain access promises its alignment, but a slot provides it. It decides how an atomic access is made.
        match before.access(old) {
            Some((_, access)) if access.plain => kept <= given,
            Some(_) => kept == given,
            None => given <= kept,
        }
    }

    /// Whether the reader knows what alignment an access or a slot of the original has if it states none.
    fn knows_default_alignment(&self, old: Value) -> bool {
        let (before, node) = (self.functions[0], &self.functions[0][old]);
        let ty = match before.allocation(old) {
            Some(allocation) => allocation.element,
            None if node.ty == Type::Void => before[node.operands[0]].ty,
            None => node.ty,
        };
        self.speller.borrow().catalogues[0].has_known_layout() && before.types().alignment(ty).is_some()
    }

    /// Whether an instruction of the result is harmless wherever it runs, by no promise that the result alone makes.
    pub fn can_run_alone(&self, new: Value) -> bool {
        let (after, speller) = (self.functions[1], self.speller.borrow());
        let is_pure = |callee: &Arc<str>| {
            let header = speller.catalogues[0].entity(&Name::Global(callee.clone()));
            let header = header.map(|header| speller.entity(Side::Before, header));
            header.is_some_and(|header| header.has_attribute("memory ( none )") || header.has_attribute("readnone"))
        };
        let callee = after.callee(new).and_then(|callee| after.as_constant(callee));
        let exists = matches!(callee, Some(Constant::Global { non_null: true, .. }));
        let is_harmless = |call: &Call| {
            call.arguments.iter().all(|argument| !argument.flags.contains(ValueFlags::RETURNED))
                && !self.spelling(Side::After, new).has_any_of(RISKS)
                && after.callee_name(new).is_some_and(|callee| callee.starts_with("llvm.") || exists && is_pure(callee))
        };
        after[new].traits().contains(Traits::SPECULATABLE) && after.call(new).is_none_or(is_harmless)
    }

    fn has_attachment(&self, old: &Node, kept: &Attachment) -> bool {
        let mut speller = self.speller.borrow_mut();
        old.attachments.get(&kept.kind).is_some_and(|given| {
            let given = speller.spell(Side::Before, given.as_bytes(), Kind::Other);
            let kept = speller.spell(Side::After, kept.node.as_bytes(), Kind::Other);
            speller.are_equal(&given, &kept)
        })
    }

    /// Whether a type of the original is this one of the result.
    pub fn are_same_type(&self, types: [Type; 2]) -> bool {
        let shown = |side: usize| self.functions[side].types().display(types[side]).to_string();
        match types[0] {
            Type::Void | Type::Integer(_) | Type::POINTER => types[0] == types[1],
            _ => shown(0) == shown(1),
        }
    }

    /// The number that both modules give the address of a block, if one is taken.
    pub fn address_number(&self, side: Side, block: Block) -> Option<usize> {
        let function = self.functions[side as usize];
        let labels = self.speller.borrow().catalogues[side as usize].addressed_labels(&function.signature().name)?;
        labels.get(function.address_label(block)?).copied()
    }

    /// The names of the properties in the `!llvm.loop` of a block's terminator, such as `llvm.loop.mustprogress`.
    pub fn loop_properties(&self, side: Side, latch: Block) -> Vec<Vec<u8>> {
        let module = self.speller.borrow().catalogues[side as usize].module;
        let resolved = |text| match token_at(text, 0) {
            token if token.kind == Lexeme::MetadataNumber => module.metadata(decimal(token.bare(text))?),
            _ => Some(text),
        };
        // The mark names the loop's node, and that names the properties. Either may be written in place.
        let node = self.functions[side as usize].loop_mark(latch).map(str::as_bytes).and_then(resolved);
        let mut properties: Vec<_> = node.into_iter().flat_map(elements).map(<[u8]>::trim_ascii).collect();
        // A long node that is named many times is read once.
        properties.sort_unstable();
        properties.dedup();
        properties.into_iter().filter_map(resolved).filter_map(property_name).collect()
    }
}

/// The text of each element of a metadata tuple.
fn elements(tuple: &[u8]) -> Vec<&[u8]> {
    let (mut found, mut depth, mut start) = (Vec::new(), 0, 0);
    for token in tokens(tuple, 0) {
        if depth == 1 && matches!(token.kind, Lexeme::Mark(b',' | b'}')) {
            found.push(&tuple[start..token.start]);
        }
        if depth <= 1 && token.kind == Lexeme::Mark(if depth == 0 { b'{' } else { b',' }) {
            start = token.end;
        }
        match token.kind {
            Lexeme::Mark(b'{' | b'(' | b'[') => depth += 1,
            Lexeme::Mark(b'}' | b')' | b']') => depth -= 1,
            _ => {}
        }
    }
    found
}

/// The name that a property starts with, unless a value after it turns it off, as in `, i1 false`.
fn property_name(property: &[u8]) -> Option<Vec<u8>> {
    let elements = elements(property);
    let second = |element: &[u8]| tokens(element, 0).nth(1);
    let is_off = |value: &&[u8]| second(value).is_some_and(|token| matches!(token.text(value), b"false" | b"0"));
    let name = second(elements.first()?).filter(|token| token.kind == Lexeme::String)?;
    (!elements.get(1).is_some_and(is_off)).then(|| crate::name::unescape(&elements[0][name.start + 1..name.end - 1]))
}

fn promises(node: &Node) -> impl Iterator<Item = &Attachment> {
    node.attachments.iter().filter(|attachment| !HINTS.contains(&&*attachment.kind))
}

fn states_alignment(node: &Node) -> bool {
    let text = node.opaque().map_or(&[][..], |opaque| opaque.text.text.as_bytes());
    tokens(text, 0).any(|token| token.text(text) == b"align")
}

fn alignment(node: &Node) -> Option<u64> {
    match node.opaque()?.detail {
        Detail::Access(access) => Some(access.alignment),
        Detail::Allocation(allocation) => Some(allocation.alignment),
        _ => None,
    }
}
