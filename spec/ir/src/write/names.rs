//! Gives each value and block of a function a label of its own, in linear time.
//!
//! Unnamed ones are numbered in order without gaps, which LLVM 15 needs. Of several with one name the oldest keeps it,
//! and the others get `.1`, `.2` and so on, passing over names that are taken.

use std::fmt;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::name::needs_quotes;
use crate::{Block, Function, Type, Value};

/// LLVM refuses a local name of more than 1024 bytes, so a name near that gets no suffix.
const LONGEST_BASE: usize = 1000;

/// What a value or block is called, without `%`.
#[derive(Clone, Copy, Default)]
pub(super) enum Label<'a> {
    /// It is not in the function.
    #[default]
    Missing,
    Number(u32),
    /// A name, and its suffix or 0.
    Name(&'a str, u32),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    Block(Block),
    Value(Value),
}

pub(super) struct Names<'a> {
    pub values: SecondaryMap<Value, Label<'a>>,
    pub blocks: SecondaryMap<Block, Label<'a>>,
}

impl<'a> Names<'a> {
    pub fn new(function: &'a Function) -> Self {
        // For each name: who keeps it, and the last suffix that was tried.
        let mut claims: FxHashMap<&str, (Owner, u32)> = FxHashMap::default();
        for (owner, name) in owners(function).filter_map(|(owner, name)| Some((owner, name?))) {
            let claim = claims.entry(name).or_insert((owner, 0));
            claim.0 = claim.0.min(owner);
        }
        let mut names = Self { values: SecondaryMap::new(), blocks: SecondaryMap::new() };
        names.values.resize(function.value_bound());
        let mut numbers = 0..;
        for (owner, name) in owners(function) {
            let label = match name {
                Some(name) if claims[name].0 == owner => Label::Name(name, 0),
                Some(name) if name.len() <= LONGEST_BASE => {
                    // Suffixed names with different bases differ, so only the function's own names can be in the way.
                    let is_free = |suffix: &u32| !claims.contains_key(format!("{name}.{suffix}").as_str());
                    let suffix = (claims[name].1 + 1..).find(is_free).expect("some suffix is free");
                    claims.entry(name).and_modify(|claim| claim.1 = suffix);
                    Label::Name(name, suffix)
                }
                _ => Label::Number(numbers.next().expect("numbers do not run out")),
            };
            match owner {
                Owner::Block(block) => names.blocks[block] = label,
                Owner::Value(value) => names.values[value] = label,
            }
        }
        names
    }
}

/// All that needs a label, in the order written.
fn owners(function: &Function) -> impl Iterator<Item = (Owner, Option<&str>)> {
    let value = |&value: &Value| (Owner::Value(value), function[value].name.as_deref());
    let block = move |&block: &Block| {
        let results = function.instructions(block).iter().filter(|&&value| function[value].ty != Type::Void);
        std::iter::once((Owner::Block(block), function.block_name(block).map(|name| &**name))).chain(results.map(value))
    };
    function.parameters().iter().map(value).chain(function.blocks().iter().flat_map(block))
}

impl fmt::Display for Label<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Missing => out.write_str("<badref>"),
            Self::Number(number) => out.write_str(itoa::Buffer::new().format(number)),
            Self::Name(name, 0) if !needs_quotes(name) => out.write_str(name),
            Self::Name(name, suffix) => {
                let quote = if needs_quotes(name) { "\"" } else { "" };
                out.write_str(quote)?;
                out.write_str(name)?;
                if suffix > 0 {
                    write!(out, ".{suffix}")?;
                }
                out.write_str(quote)
            }
        }
    }
}
