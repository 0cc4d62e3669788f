//! Gives each value and block of a function a unique label, in linear time.
//!
//! Unnamed ones are numbered in order without gaps, which LLVM 15 needs. If several have the same name, the oldest
//! keeps it, and the others get the suffixes `.1`, `.2` and so on, skipping names that are taken.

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
    /// A name that needs neither quotes nor a suffix.
    Plain(&'a str),
    /// Any other name, and its suffix or 0.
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
        let mut names = Self { values: SecondaryMap::new(), blocks: SecondaryMap::new() };
        names.values.resize(function.value_bound());
        names.blocks.resize(function.block_bound());
        let mut claims = Claims::default();
        claims.reserve(function.value_bound() / 3);
        for_each_owner(function, |owner, name| name.into_iter().for_each(|name| names.claim(&mut claims, owner, name)));
        let mut numbers = 0..;
        for_each_owner(function, |owner, name| {
            if let label @ Label::Missing = names.label_mut(owner) {
                *label = match name.filter(|name| name.len() <= LONGEST_BASE) {
                    Some(name) => Label::Name(name, next_suffix(&mut claims, name)),
                    None => Label::Number(numbers.next().expect("numbers do not run out")),
                };
            }
        });
        names
    }

    /// Gives a name to an owner, unless an older one has it.
    fn claim(&mut self, claims: &mut Claims<'a>, owner: Owner, name: &'a str) {
        let (keeper, _) = claims.entry(name).or_insert((owner, 0));
        if owner <= *keeper {
            *self.label_mut(std::mem::replace(keeper, owner)) = Label::Missing;
            *self.label_mut(owner) = if needs_quotes(name) { Label::Name(name, 0) } else { Label::Plain(name) };
        }
    }

    fn label_mut(&mut self, owner: Owner) -> &mut Label<'a> {
        match owner {
            Owner::Block(block) => &mut self.blocks[block],
            Owner::Value(value) => &mut self.values[value],
        }
    }
}

/// For each name: who keeps it, and the last suffix that was tried.
type Claims<'a> = FxHashMap<&'a str, (Owner, u32)>;

fn next_suffix<'a>(claims: &mut Claims<'a>, name: &'a str) -> u32 {
    // Suffixed names with different bases cannot collide, so only the function's own names need checking.
    let is_free = |suffix: &u32| !claims.contains_key([name, itoa::Buffer::new().format(*suffix)].join(".").as_str());
    let suffix = (claims[name].1 + 1..).find(is_free).expect("some suffix is free");
    claims.entry(name).and_modify(|claim| claim.1 = suffix);
    suffix
}

/// Visits all that needs a label, in the order written.
fn for_each_owner<'a>(function: &'a Function, mut visit: impl FnMut(Owner, Option<&'a str>)) {
    function.parameters().iter().for_each(|&value| visit(Owner::Value(value), function[value].name.as_deref()));
    for &block in function.blocks() {
        visit(Owner::Block(block), function.block_name(block).map(|name| &**name));
        for &value in function.instructions(block).iter().filter(|&&value| function[value].ty != Type::Void) {
            visit(Owner::Value(value), function[value].name.as_deref());
        }
    }
}

impl Label<'_> {
    pub fn write(self, out: &mut String) {
        match self {
            Self::Missing => out.push_str("<badref>"),
            Self::Number(number) => write_number(out, number),
            Self::Plain(name) => out.push_str(name),
            Self::Name(name, suffix) => {
                let quote = if needs_quotes(name) { "\"" } else { "" };
                out.push_str(quote);
                out.push_str(name);
                if suffix > 0 {
                    out.push('.');
                    write_number(out, suffix);
                }
                out.push_str(quote);
            }
        }
    }
}

pub(super) fn write_number(out: &mut String, number: impl itoa::Integer) {
    out.push_str(itoa::Buffer::new().format(number));
}
