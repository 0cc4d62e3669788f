//! The second pass over a module: its functions, one after another.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;

use super::body::{Body, Shared};
use super::error::{self, Cause, Reason, Result, Stop, invalid};
use super::lexer::{self, Token};
use super::parser::{Parser, Pointers};
use super::{Contents, Outline, tags};
use crate::queries::AccessTags;
use crate::{Function, Types, Untouchable};

/// The state of reading a module's functions.
pub(crate) struct Bodies<'a, 'r> {
    parser: &'r mut Parser<'a>,
    pub outline: Outline,
    shared: Shared<'a>,
    /// The labels that a `blockaddress` names, for each function that is still to come.
    addressed: FxHashMap<Cow<'a, str>, Vec<Token>>,
    /// Why no function of the module may be edited.
    refusal: Option<Reason>,
    untouchable: Vec<Untouchable>,
    tag_reader: tags::Reader<'a>,
    tags: Arc<AccessTags>,
    /// The parser's types, during [`Self::with_completed`].
    lent_types: Option<Arc<Types>>,
}

impl<'a, 'r> Bodies<'a, 'r> {
    /// Makes the first pass.
    pub fn new(parser: &'r mut Parser<'a>) -> Result<Self> {
        let outline = parser.outline(|_, _| {})?;
        parser.keeps_elements = true;
        let mut addressed: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (function, label) in lexer::block_addresses(parser.source) {
            addressed.entry(parser.name(function)).or_default().push(label);
        }
        // A `uselistorder` depends on how often a global or constant is used, which an edit to any function can change.
        let has_use_lists = lexer::find_word(parser.source, "uselistorder").next().is_some();
        let unknown_layout = parser.types.data_layout().unknown_part().map(|part| error::excerpt(part.as_bytes()));
        let refusal = unknown_layout.map(Reason::UnknownLayout).or(has_use_lists.then_some(Reason::UseListOrder));
        let (shared, tag_reader) = (Shared::new(&outline), tags::Reader::new(parser.source, &outline));
        let (untouchable, tags) = Default::default();
        Ok(Self { parser, outline, shared, addressed, refusal, untouchable, tag_reader, tags, lent_types: None })
    }

    /// The function of the definition with this index, unless it is untouchable. It still lacks the module's types and
    /// access tags.
    pub fn read(&mut self, index: usize) -> Result<Option<Function>> {
        let (parser, definition) = (&mut *self.parser, &mut self.outline.definitions[index]);
        let name = self.outline.globals[definition.global].name.clone();
        let labels = self.addressed.remove(&*name).unwrap_or_default();
        definition.is_pinned |= !labels.is_empty();
        definition.addressed = labels.iter().map(|&label| parser.name(label).into()).collect();
        let result = match &self.refusal {
            Some(reason) => error::unsupported(0, reason.clone()),
            None => Body::read(parser, &self.outline, &mut self.shared, &self.outline.definitions[index], &labels),
        };
        match result.map_err(|stop| *stop) {
            Ok(function) => Ok(Some(function)),
            Err(Stop::Unsupported(_, reason)) => {
                self.untouchable.push(Untouchable { name, reason });
                // The metadata that it names must still be defined.
                parser.recording = false;
                parser.seek(self.outline.definitions[index].brace);
                parser.group()?;
                Ok(None)
            }
            // An undefined type is reported first, because it is the cause of any error that involves it.
            Err(stop) => parser.check_types().and(Err(Box::new(stop))),
        }
    }

    /// Does some work on a function, with the types and access tags that have been read so far. They are copied only if
    /// the work keeps the function without calling [`Self::take_back`].
    pub fn with_completed<T>(&mut self, mut function: Function, work: impl FnOnce(&Self, Function) -> T) -> T {
        let types = self.take_types();
        self.tag_reader.read(self.shared.access_tags.drain(), &mut self.tags);
        function.set_types(types.clone());
        function.set_access_tags(self.tags.clone());
        self.lent_types = Some(types.clone());
        let result = work(self, function);
        self.lent_types = None;
        self.parser.types = Cow::Owned(Arc::unwrap_or_clone(types));
        result
    }

    /// Takes from a function what it was lent. Returns whether it now lacks its types, which it keeps if it has added
    /// some.
    pub fn take_back(&self, function: &mut Function) -> bool {
        function.access_tags = None;
        let are_lent = self.lent_types.as_deref().is_some_and(|lent| std::ptr::eq(lent, function.types()));
        if are_lent {
            function.set_types(Types::standard());
        }
        are_lent
    }

    /// Whether a function is one of the module's, and still as it was read.
    pub fn is_as_read(&self, function: &Function) -> bool {
        !function.is_edited() && function.access_tags.as_ref().is_some_and(|tags| Arc::ptr_eq(tags, &self.tags))
    }

    /// Checks that everything that was named is defined, and gives the module with these functions.
    pub fn finish(mut self, mut functions: Vec<Function>) -> Result<Contents> {
        if let Some(label) = self.addressed.values().flatten().min_by_key(|label| label.start) {
            return invalid(label.start, Cause::Undefined(self.parser.describe(*label)));
        }
        self.parser.check_uses(&self.outline)?;
        let types = self.take_types();
        self.tag_reader.read(self.shared.access_tags, &mut self.tags);
        for function in &mut functions {
            function.set_types(types.clone());
            function.set_access_tags(self.tags.clone());
        }
        let Self { parser, outline, untouchable, tags, .. } = self;
        let pointers = if parser.has_typed_pointers { parser.pointers } else { Pointers::Opaque };
        Ok(Contents { outline, types, functions, untouchable, access_tags: tags, pointers })
    }

    fn take_types(&mut self) -> Arc<Types> {
        static NONE: LazyLock<Arc<Types>> = LazyLock::new(Types::standard);
        Arc::new(std::mem::replace(&mut self.parser.types, Cow::Borrowed(&**NONE)).into_owned())
    }
}
