//! The grammar of attributes, and what each means.
//!
//! The oracle trusts what comes of this. An attribute is passed over only if it is listed here as harmless to ignore;
//! any other sets `UNKNOWN`. Attributes in quotes belong to targets and say nothing about effects.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use thimble_word::mask;

use super::constants::is_constant_word;
use super::error::Result;
use super::lexer::{Lexeme, decimal, wrapped_integer};
use super::parser::Parser;
use super::types::is_type_word;
use crate::{FunctionTraits, Type, ValueAttributes, ValueFlags};

bitflags::bitflags! {
    /// What the attributes of a function or a call say about calling it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Behaviour: u16 {
        const NO_READ = 1;
        const NO_WRITE = 1 << 1;
        const NO_UNWIND = 1 << 2;
        const WILL_RETURN = 1 << 3;
        const NO_RETURN = 1 << 4;
        const NO_SYNC = 1 << 5;
        const SPECULATABLE = 1 << 6;
        /// `convergent`, `noduplicate` or `returns_twice`.
        const NO_COPY = 1 << 7;
        const STRICT_FLOAT = 1 << 8;
        /// It has a calling convention other than C's.
        const CONVENTION = 1 << 9;
        const UNKNOWN = 1 << 10;
        /// `memory`, or an older attribute that keeps it from some kind of location.
        const LIMITED_MEMORY = 1 << 11;
        const CONVERGENT = 1 << 12;
        /// A promise that tells us nothing, but is undefined behaviour if it is broken.
        const OTHER_PROMISE = 1 << 13;
        const MEMORY = Self::NO_READ.bits() | Self::NO_WRITE.bits() | Self::LIMITED_MEMORY.bits();
    }
}

/// The attributes of a function, a call or a group.
#[derive(Clone, Debug, Default)]
pub(crate) struct FunctionAttributes {
    pub behaviour: Behaviour,
    pub traits: FunctionTraits,
    /// The groups that it names, which may be defined later.
    pub groups: SmallVec<[u64; 1]>,
    /// What the last `memory(...)` says. It is kept apart because a later one replaces it.
    pub memory: Behaviour,
}

impl FunctionAttributes {
    /// What is said of memory. In one list, LLVM lets the older attributes, such as `readonly`, replace `memory(...)`.
    fn memory_effects(&self) -> Behaviour {
        let older = self.behaviour & Behaviour::MEMORY;
        if older.is_empty() { self.memory } else { older }
    }

    /// Adds a later list. If that speaks of memory, it replaces what this one says of it.
    pub fn add(&mut self, later: &Self) {
        let memory = if later.memory_effects().is_empty() { self.memory_effects() } else { later.memory_effects() };
        self.behaviour = ((self.behaviour | later.behaviour) - Behaviour::MEMORY) | memory;
        self.traits |= later.traits;
    }

    /// Adds the groups that it names, which completes `behaviour`. LLVM reads an undefined group as empty.
    pub fn resolve(&mut self, groups: &FxHashMap<u64, Self>) {
        self.behaviour |= self.memory_effects();
        std::mem::take(&mut self.groups)
            .iter()
            .filter_map(|number| groups.get(number))
            .for_each(|group| self.add(group));
    }
}

/// What a function attribute without arguments means, if it is known.
fn function_attribute(word: &[u8]) -> Option<(Behaviour, FunctionTraits)> {
    let behaviour = |behaviour| Some((behaviour, FunctionTraits::empty()));
    let traits = |traits| Some((Behaviour::empty(), traits));
    match word {
        b"readnone" => behaviour(Behaviour::NO_READ | Behaviour::NO_WRITE),
        b"readonly" => behaviour(Behaviour::NO_WRITE),
        b"writeonly" => behaviour(Behaviour::NO_READ),
        b"argmemonly" | b"inaccessiblememonly" | b"inaccessiblemem_or_argmemonly" => {
            behaviour(Behaviour::LIMITED_MEMORY)
        }
        b"nounwind" => behaviour(Behaviour::NO_UNWIND),
        b"willreturn" => behaviour(Behaviour::WILL_RETURN),
        b"noreturn" => behaviour(Behaviour::NO_RETURN),
        b"nocreateundeforpoison"
        | b"norecurse"
        | b"nocallback"
        | b"allockind"
        | b"allocsize"
        | b"vscale_range"
        | b"denormal_fpenv" => behaviour(Behaviour::OTHER_PROMISE),
        b"sanitize_type" => traits(FunctionTraits::SANITIZED | FunctionTraits::TYPES_SANITIZED),
        b"nosync" => behaviour(Behaviour::NO_SYNC),
        b"speculatable" => behaviour(Behaviour::SPECULATABLE),
        b"convergent" => Some((Behaviour::NO_COPY | Behaviour::CONVERGENT, FunctionTraits::GPU)),
        b"noduplicate" | b"returns_twice" => behaviour(Behaviour::NO_COPY),
        b"strictfp" => Some((Behaviour::STRICT_FLOAT, FunctionTraits::NO_SPECULATION)),
        b"optnone" => traits(FunctionTraits::OPTNONE),
        b"optsize" => traits(FunctionTraits::OPTSIZE),
        b"minsize" => traits(FunctionTraits::MINSIZE),
        b"presplitcoroutine" => traits(FunctionTraits::COROUTINE),
        b"optforfuzzing" => traits(FunctionTraits::NO_SPECULATION),
        b"naked" => traits(FunctionTraits::NAKED),
        b"null_pointer_is_valid" => traits(FunctionTraits::NULL_IS_VALID),
        _ if word.starts_with(b"sanitize_") => traits(FunctionTraits::SANITIZED),
        _ => HARMLESS_ON_FUNCTIONS.iter().any(|known| known.as_bytes() == word).then(Default::default),
    }
}

#[rustfmt::skip]
const HARMLESS_ON_FUNCTIONS: &[&str] = &[
    "uwtable", "mustprogress", "nofree", "alignstack", "flatten", "noipa", "prefalign",
    "alwaysinline", "builtin", "cold", "coro_elide_safe", "coro_only_destroy_when_complete",
    "disable_sanitizer_instrumentation", "fn_ret_thunk_extern", "hot", "hybrid_patchable",
    "inlinehint", "jumptable", "nobuiltin", "nocf_check",
    "nodivergencesource", "noimplicitfloat", "noinline", "nomerge", "nonlazybind", "nooutline",
    "noprofile", "noredzone", "nosanitize_bounds", "nosanitize_coverage", "optdebug", "safestack", "shadowcallstack",
    "skipprofile", "speculative_load_hardening", "ssp", "sspreq", "sspstrong",
];

/// What an attribute of a value means, if it is known and its arguments do not matter.
fn value_attribute(word: &[u8]) -> Option<ValueFlags> {
    Some(match word {
        b"noundef" => ValueFlags::NO_UNDEF,
        b"nonnull" => ValueFlags::NON_NULL,
        b"noalias" => ValueFlags::NO_ALIAS,
        b"nocapture" => ValueFlags::NO_CAPTURE,
        b"readonly" => ValueFlags::NO_WRITE,
        b"writeonly" => ValueFlags::NO_READ,
        b"readnone" => ValueFlags::NO_READ | ValueFlags::NO_WRITE,
        b"returned" => ValueFlags::RETURNED,
        b"swifterror" => ValueFlags::SWIFT_ERROR,
        b"inalloca" | b"preallocated" => ValueFlags::PREALLOCATED,
        b"nofpclass" => ValueFlags::OTHER_POISON,
        b"dereferenceable_or_null"
        | b"sret"
        | b"byref"
        | b"writable"
        | b"initializes"
        | b"dead_on_unwind"
        | b"dead_on_return" => ValueFlags::OTHER_UNDEFINED,
        b"zeroext" | b"signext" | b"noext" | b"inreg" | b"elementtype" | b"nofree" | b"nest" | b"swiftself"
        | b"swiftasync" | b"immarg" | b"alignstack" | b"allocalign" | b"allocptr" | b"captures" => ValueFlags::OTHER,
        _ => return None,
    })
}

/// Whether a word starts an attribute that is known, of a function or of a value.
pub(crate) fn is_attribute(word: &[u8]) -> bool {
    let has_arguments = matches!(word, b"align" | b"dereferenceable" | b"byval" | b"range" | b"memory");
    has_arguments || value_attribute(word).is_some() || function_attribute(word).is_some()
}

fn is_convention(word: &[u8]) -> bool {
    word.ends_with(b"cc")
        || word.ends_with(b"_pcs")
        || matches!(word, [b'c', b'c', b'0'..=b'9', ..])
        || ["amdgpu_", "ptx_", "spir_", "aarch64_sme_"].iter().any(|prefix| word.starts_with(prefix.as_bytes()))
}

/// The inclusive intervals of the range from `low` up to but not including `high`, which may wrap.
pub(super) fn intervals(low: u128, high: u128, width: u32) -> SmallVec<[(u128, u128); 2]> {
    let (low, high) = (low & mask(width), high & mask(width));
    let last = high.wrapping_sub(1) & mask(width);
    match low {
        _ if low == high => SmallVec::new(),
        _ if low <= last => [(low, last)].into_iter().collect(),
        _ => [(0, last), (low, mask(width))].into(),
    }
}

impl Parser<'_> {
    /// A calling convention, if one is next.
    pub fn convention(&mut self) -> Result<Behaviour> {
        let word = self.word();
        if !is_convention(word) {
            return Ok(Behaviour::empty());
        }
        self.advance();
        if word == b"cc" {
            self.number::<u32>()?;
        }
        self.optional_group()?;
        Ok(if word == b"ccc" { Behaviour::empty() } else { Behaviour::CONVENTION })
    }

    /// The attributes of a result, up to its type, or those of a parameter or argument, up to its name or value.
    pub fn value_attributes(&mut self) -> Result<ValueAttributes> {
        let mut attributes = ValueAttributes::default();
        loop {
            let word = self.word();
            if self.token.kind == Lexeme::String {
                self.quoted_attribute()?;
            } else if let Some(flags) = value_attribute(word) {
                attributes.flags |= flags;
                self.advance();
                if word == b"captures" {
                    attributes.flags.set(ValueFlags::NO_CAPTURE, self.is_none_in_parentheses());
                }
                self.optional_group()?;
            } else if word.is_empty() || is_type_word(word) || word == b"addrspace" || is_constant_word(word) {
                return Ok(attributes);
            } else {
                self.advance();
                self.value_attribute_with_arguments(word, &mut attributes)?;
            }
        }
    }

    fn is_none_in_parentheses(&self) -> bool {
        let mut inside = super::lexer::tokens(self.source, self.token.start).map(|token| token.text(self.source));
        ["(", "none", ")"].iter().all(|text| inside.next() == Some(text.as_bytes()))
    }

    fn value_attribute_with_arguments(&mut self, word: &[u8], attributes: &mut ValueAttributes) -> Result<()> {
        match word {
            b"align" if self.at(b'(') => attributes.alignment = self.parenthesized_number()?,
            b"align" => attributes.alignment = self.number()?,
            b"dereferenceable" => {
                attributes.dereferenceable = self.parenthesized_number()?;
                if attributes.dereferenceable > 0 {
                    attributes.flags |= ValueFlags::NO_UNDEF;
                }
            }
            b"byval" => {
                self.expect(b'(')?;
                attributes.by_value = Some(self.ty()?);
                self.expect(b')')?;
            }
            b"range" => self.range_attribute(attributes)?,
            _ => {
                attributes.flags |= ValueFlags::UNKNOWN;
                self.optional_group()?;
            }
        }
        Ok(())
    }

    fn range_attribute(&mut self, attributes: &mut ValueAttributes) -> Result<()> {
        self.expect(b'(')?;
        let ty = self.ty()?;
        let low = self.expect_kind(Lexeme::Integer, "an integer")?;
        self.expect(b',')?;
        let high = self.expect_kind(Lexeme::Integer, "an integer")?;
        let [low, high] = [low, high].map(|token| wrapped_integer(token.text(self.source)));
        match ty {
            Type::Integer(width) => {
                attributes.range = Some(intervals(low, high, width).into_vec());
                attributes.range_width = width;
            }
            _ => attributes.flags |= ValueFlags::OTHER_POISON,
        }
        self.expect(b')')
    }

    /// `"key"` or `"key"="value"`; gives the key.
    pub fn quoted_attribute(&mut self) -> Result<Vec<u8>> {
        let key = self.string()?;
        if self.eat(b'=') {
            self.expect_kind(Lexeme::String, "a string")?;
        }
        Ok(key)
    }

    /// Adds the function attributes that are next. It stops at a word that it does not know, which after a call is the
    /// next opcode.
    pub fn function_attributes(&mut self, attributes: &mut FunctionAttributes) -> Result<()> {
        loop {
            match self.token.kind {
                Lexeme::Group => {
                    let token = self.advance();
                    attributes.groups.extend(decimal(token.bare(self.source)));
                }
                Lexeme::String => {
                    attributes.traits |= match &self.quoted_attribute()?[..] {
                        b"coroutine.presplit" => FunctionTraits::COROUTINE,
                        // The reader of bitcode upgrades it.
                        b"null-pointer-is-valid" => FunctionTraits::NULL_IS_VALID,
                        _ => FunctionTraits::empty(),
                    };
                }
                Lexeme::Word if self.word() == b"memory" => attributes.memory = self.memory_attribute()?,
                Lexeme::Word => {
                    let Some((behaviour, traits)) = function_attribute(self.word()) else { return Ok(()) };
                    attributes.behaviour |= behaviour;
                    attributes.traits |= traits;
                    self.word_with_arguments()?;
                }
                _ => return Ok(()),
            }
        }
    }

    /// `word`, `word(...)` or `word=12`.
    pub fn word_with_arguments(&mut self) -> Result<()> {
        self.expect_kind(Lexeme::Word, "an attribute")?;
        if self.eat(b'=') { self.number::<u64>().map(drop) } else { self.optional_group() }
    }

    /// What `memory(...)` rules out for every kind of location.
    fn memory_attribute(&mut self) -> Result<Behaviour> {
        let mut behaviour = Behaviour::NO_READ | Behaviour::NO_WRITE;
        self.advance();
        self.expect(b'(')?;
        self.list(b')', |parser| {
            if !parser.eat_kind(Lexeme::Label) && parser.peek().kind == Lexeme::Mark(b':') {
                parser.expect_kind(Lexeme::Word, "a kind of memory")?;
                parser.advance();
            }
            behaviour &= match parser.word() {
                b"none" => Behaviour::all(),
                b"read" => Behaviour::NO_WRITE,
                b"write" => Behaviour::NO_READ,
                _ => Behaviour::empty(),
            };
            parser.expect_kind(Lexeme::Word, "a kind of access").map(drop)
        })?;
        Ok(behaviour | Behaviour::LIMITED_MEMORY)
    }
}
