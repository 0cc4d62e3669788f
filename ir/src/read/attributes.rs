//! The grammar of attributes and calling conventions. Of two attributes of one kind, the later counts.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use thimble_semantics::{
    Attribute, Attributes, Captured, Captures, Convention, DenormalMode, Denormals, Flag, FloatClass, Location,
    MemoryEffects, ModRef, Parameterized, Type, Typed,
};
use thimble_word::mask;

use super::constants::is_constant_word;
use super::error::Result;
use super::lexer::{Lexeme, decimal, wrapped_integer};
use super::parser::Parser;
use super::types::is_type_word;
use crate::name;

/// The attributes of a function, a call or a group, as they are written.
#[derive(Clone, Debug, Default)]
pub(crate) struct FunctionAttributes {
    pub stated: Attributes,
    /// What `readonly` and the other older spellings of `memory` say.
    older: Option<MemoryEffects>,
    /// The groups that it names, which may be defined later.
    groups: SmallVec<[u64; 1]>,
}

impl FunctionAttributes {
    /// As in LLVM, the older spellings override `memory`, and a group overrides both, wherever in the list it is named.
    /// An undefined group is empty.
    pub fn resolved(mut self, groups: &FxHashMap<u64, Attributes>) -> Attributes {
        self.stated.extend(self.older.map(Attribute::Memory));
        for group in self.groups.iter().filter_map(|number| groups.get(number)) {
            if self.stated.is_empty() { self.stated.clone_from(group) } else { self.stated.extend(group.iter()) }
        }
        self.stated
    }
}

fn older_memory(word: &[u8]) -> Option<MemoryEffects> {
    let only =
        |locations: &[Location]| locations.iter().fold(MemoryEffects::NONE, |all, &it| all.with(it, ModRef::all()));
    Some(match word {
        b"readnone" => MemoryEffects::NONE,
        b"readonly" => MemoryEffects::everywhere(ModRef::READ),
        b"writeonly" => MemoryEffects::everywhere(ModRef::WRITE),
        b"argmemonly" => only(&[Location::Argument]),
        b"inaccessiblememonly" => only(&[Location::Inaccessible]),
        b"inaccessiblemem_or_argmemonly" => only(&[Location::Inaccessible, Location::Argument]),
        _ => return None,
    })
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

/// `"denormal-fp-math"="output,input"`, where the second part may be left out.
fn quoted_denormals(value: &str) -> Option<Denormals> {
    let (output, input) = value.split_once(',').unwrap_or((value, value));
    Some(Denormals { output: DenormalMode::named(output.as_bytes())?, input: DenormalMode::named(input.as_bytes())? })
}

impl Parser<'_> {
    /// A calling convention, which is C's unless another is next.
    pub fn convention(&mut self) -> Result<Convention> {
        let word = self.word();
        if !is_convention(word) {
            return Ok(Convention::C);
        }
        let (_, text) = self.spelled(|parser| {
            parser.advance();
            if word == b"cc" { parser.number::<u32>().map(drop) } else { parser.optional_group() }
        })?;
        Ok(match &*text {
            "ccc" => Convention::C,
            "fastcc" => Convention::Fast,
            _ => Convention::Other(text),
        })
    }

    /// The attributes of a result, up to its type, or those of a parameter or argument, up to its name or value.
    #[inline]
    pub fn value_attributes(&mut self) -> Result<Attributes> {
        let mut attributes = Attributes::default();
        loop {
            let word = self.word();
            if self.token.kind == Lexeme::String {
                self.quoted_attribute(&mut attributes)?;
            } else if word.is_empty() || is_type_word(word) {
                return Ok(attributes);
            } else if !self.known_attribute(&mut attributes)? {
                if word == b"addrspace" || is_constant_word(word) {
                    return Ok(attributes);
                }
                attributes.set(self.unknown_attribute()?);
            }
        }
    }

    /// Adds the function attributes that are next. It stops at a word that it does not know, which after a call is the
    /// next opcode, and at `align`.
    pub fn function_attributes(&mut self, attributes: &mut FunctionAttributes) -> Result<()> {
        loop {
            match self.token.kind {
                Lexeme::Group => {
                    let token = self.advance();
                    attributes.groups.extend(decimal(token.bare(self.source)));
                }
                Lexeme::String => self.quoted_attribute(&mut attributes.stated)?,
                Lexeme::Word if self.word() != b"align" => match older_memory(self.word()) {
                    Some(effects) => {
                        self.advance();
                        attributes.older = Some(effects.and(attributes.older.unwrap_or(MemoryEffects::ANY)));
                    }
                    None if self.known_attribute(&mut attributes.stated)? => {}
                    None => return Ok(()),
                },
                _ => return Ok(()),
            }
        }
    }

    /// `word`, `word(...)` or `word=12`.
    pub fn unknown_attribute(&mut self) -> Result<Attribute> {
        let word = self.expect_kind(Lexeme::Word, "an attribute")?.text(self.source);
        Ok(Attribute::Unknown(String::from_utf8_lossy(word).into(), self.arguments()?))
    }

    /// The arguments of an attribute in parentheses, however they are written; nothing if it has none.
    fn arguments(&mut self) -> Result<Arc<str>> {
        if self.eat(b'=') {
            return Ok(format!("({})", self.number::<u64>()?).into());
        }
        Ok(self.spelled(Self::optional_group)?.1)
    }

    /// Adds the attribute that is next, if it is known.
    fn known_attribute(&mut self, attributes: &mut Attributes) -> Result<bool> {
        let word = self.word();
        if let Some(flag) = self.keyword(Flag::named) {
            attributes.set(flag);
            return Ok(true);
        }
        let read: fn(&mut Self) -> Result<Option<Attribute>> = match word {
            b"align" => |parser| parser.count().map(|bytes| Some(Attribute::Align(bytes))),
            b"dereferenceable" => |parser| parser.count().map(|bytes| Some(Attribute::Dereferenceable(bytes))),
            b"dereferenceable_or_null" => {
                |parser| parser.count().map(|bytes| Some(Attribute::DereferenceableOrNull(bytes)))
            }
            b"nocapture" => |_| Ok(Some(Attribute::Captures(Captures::NONE))),
            b"captures" => Self::captures,
            b"range" => Self::range,
            b"memory" => Self::memory,
            b"nofpclass" => Self::float_classes,
            b"initializes" => Self::initializes,
            _ => return self.rare_attribute(attributes),
        };
        let (start, recorded) = (self.token.start, self.text.len());
        self.advance();
        match read(self)? {
            Some(attribute) => attributes.set(attribute),
            // It has an argument that is not known.
            None => {
                self.text.truncate(recorded);
                self.seek(start);
                attributes.set(match self.unknown_attribute()? {
                    Attribute::Unknown(_, arguments) if word == b"range" => {
                        Attribute::Parameterized(Parameterized::WideRange, arguments)
                    }
                    unknown => unknown,
                });
            }
        }
        Ok(true)
    }

    fn rare_attribute(&mut self, attributes: &mut Attributes) -> Result<bool> {
        if let Some(kind) = self.keyword(Typed::named) {
            self.expect(b'(')?;
            attributes.set(Attribute::Typed(kind, self.ty()?));
            self.expect(b')')?;
        } else if let Some(kind) = self.keyword(Parameterized::named) {
            attributes.set(Attribute::Parameterized(kind, self.arguments()?));
        } else if self.eat_word("denormal_fpenv") {
            self.expect(b'(')?;
            self.list(b')', |parser| parser.denormals().map(|attribute| attributes.set(attribute)))?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// `8`, `(8)` or `=8`.
    pub fn count(&mut self) -> Result<u64> {
        if self.at(b'(') {
            return self.parenthesized_number();
        }
        self.eat(b'=');
        self.number()
    }

    /// `name:`, if it is next.
    fn prefix(&mut self) -> Option<&[u8]> {
        if self.token.kind == Lexeme::Label {
            return Some(self.advance().bare(self.source));
        }
        let word = Some(self.word()).filter(|word| !word.is_empty() && self.peek().kind == Lexeme::Mark(b':'))?;
        self.advance();
        self.advance();
        Some(word)
    }

    fn captures(&mut self) -> Result<Option<Attribute>> {
        let (mut other, mut returned, mut is_known) = (Captured::empty(), None, true);
        self.expect(b'(')?;
        self.list(b')', |parser| {
            if let Some(location) = parser.prefix() {
                is_known &= location == b"ret";
                returned = Some(Captured::empty());
            }
            let word = parser.expect_kind(Lexeme::Word, "a part of a pointer")?.text(parser.source);
            match Captured::NAMES.iter().find(|(name, _)| name.as_bytes() == word) {
                Some((_, part)) => *returned.as_mut().unwrap_or(&mut other) |= *part,
                None => is_known &= word == b"none",
            }
            Ok(())
        })?;
        // As in LLVM, whatever may be captured in other ways may be captured through the result too.
        Ok(is_known.then(|| Attribute::Captures(Captures { returned: returned.unwrap_or(other) | other, other })))
    }

    fn range(&mut self) -> Result<Option<Attribute>> {
        self.expect(b'(')?;
        let Type::Integer(width) = self.ty()? else { return Ok(None) };
        let low = self.expect_kind(Lexeme::Integer, "an integer")?;
        self.expect(b',')?;
        let high = self.expect_kind(Lexeme::Integer, "an integer")?;
        let [low, high] = [low, high].map(|token| wrapped_integer(token.text(self.source)));
        self.expect(b')').map(|()| Some(Attribute::Range { width, intervals: intervals(low, high, width)[..].into() }))
    }

    fn memory(&mut self) -> Result<Option<Attribute>> {
        let mut effects = Some(MemoryEffects::NONE);
        self.expect(b'(')?;
        self.list(b')', |parser| {
            let locations = parser.prefix().map(|name| match name {
                b"target_mem" => Some(vec![Location::Target0, Location::Target1]),
                _ => Location::named(name).map(|location| vec![location]),
            });
            let access = match parser.expect_kind(Lexeme::Word, "a kind of access")?.text(parser.source) {
                b"none" => Some(ModRef::empty()),
                b"read" => Some(ModRef::READ),
                b"write" => Some(ModRef::WRITE),
                b"readwrite" => Some(ModRef::all()),
                _ => None,
            };
            let locations = locations.unwrap_or_else(|| Some(Location::ALL.to_vec()));
            effects = effects.zip(locations).zip(access).map(|((effects, locations), access)| {
                locations.into_iter().fold(effects, |all, it| all.with(it, access))
            });
            Ok(())
        })?;
        Ok(effects.map(Attribute::Memory))
    }

    fn float_classes(&mut self) -> Result<Option<Attribute>> {
        const KINDS: [&str; 10] = ["snan", "qnan", "ninf", "nnorm", "nsub", "nzero", "pzero", "psub", "pnorm", "pinf"];
        let mut classes = FloatClass::empty();
        self.expect(b'(')?;
        while !self.eat(b')') {
            classes |= match self.advance().text(self.source) {
                b"all" => FloatClass::all(),
                b"nan" => FloatClass::NAN,
                b"inf" => FloatClass::INFINITE,
                b"norm" => FloatClass::NORMAL,
                b"sub" => FloatClass::DENORMAL,
                b"zero" => FloatClass::ZERO,
                word => {
                    match KINDS.iter().position(|kind| kind.as_bytes() == word).map(|bit| 1 << bit).or(decimal(word)) {
                        Some(bits @ ..1024) => FloatClass::from_bits_retain(bits as u16),
                        _ => return Ok(None),
                    }
                }
            };
        }
        Ok(Some(Attribute::NoFloatClass(classes)))
    }

    fn initializes(&mut self) -> Result<Option<Attribute>> {
        let mut ranges = Vec::new();
        self.expect(b'(')?;
        self.list(b')', |parser| parser.offsets().map(|range| ranges.push(range)))?;
        Ok(Some(Attribute::Initializes(ranges.into())))
    }

    /// `(low, high)`.
    pub fn offsets(&mut self) -> Result<(i64, i64)> {
        let mut bound = |before| {
            self.expect(before)?;
            self.expect_kind(Lexeme::Integer, "an integer").map(|token| wrapped_integer(token.text(self.source)) as i64)
        };
        let range = (bound(b'(')?, bound(b',')?);
        self.expect(b')').map(|()| range)
    }

    /// One part of `denormal_fpenv`: `output|input` or one mode for both, perhaps after `float:`.
    fn denormals(&mut self) -> Result<Attribute> {
        let mode = |parser: &mut Self| {
            let is_it = |mode: &DenormalMode| mode.name().replace('-', "").as_bytes() == parser.word();
            let Some(mode) = DenormalMode::ALL.iter().copied().find(is_it) else {
                return parser.unexpected("a denormal mode");
            };
            parser.advance();
            Ok(mode)
        };
        let attribute = if self.prefix().is_some() { Attribute::SingleDenormals } else { Attribute::Denormals };
        let output = mode(self)?;
        Ok(attribute(Denormals { output, input: if self.eat(b'|') { mode(self)? } else { output } }))
    }

    /// `"key"` or `"key"="value"`. A few of these are older spellings of keywords.
    fn quoted_attribute(&mut self, attributes: &mut Attributes) -> Result<()> {
        let key = name::escape(&self.string()?);
        let value = if self.eat(b'=') { name::escape(&self.string()?) } else { String::new() };
        attributes.set(match (&*key, quoted_denormals(&value)) {
            ("denormal-fp-math", Some(denormals)) => Attribute::Denormals(denormals),
            ("denormal-fp-math-f32", Some(denormals)) => Attribute::SingleDenormals(denormals),
            ("coroutine.presplit", _) => Flag::PresplitCoroutine.into(),
            ("null-pointer-is-valid", _) if value == "true" => Flag::NullPointerIsValid.into(),
            _ => Attribute::Quoted(key.into(), value.into()),
        });
        Ok(())
    }
}
