//! Gives each value and block of a function a unique label, in linear time.
//!
//! Unnamed ones are numbered in order without gaps, which LLVM 15 needs. If several have the same name, the oldest
//! keeps it, and the others get the suffixes `.1`, `.2` and so on, skipping names that are taken.

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::name::needs_quotes;
use crate::{Block, Function, Type, Value};

/// LLVM refuses a local name of more than 1024 bytes, so a name near that gets no suffix.
const LONGEST_BASE: usize = 1000;
/// About how long a label is.
const BYTES_PER_LABEL: usize = 12;

/// How a value or block is written that is not in the function.
pub(super) const MISSING: &str = "%<badref>";

/// What a value or block is called, without `%`.
#[derive(Clone, Copy)]
enum Label<'a> {
    Number(u32),
    /// A name, and its suffix or 0.
    Name(&'a str, u32),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Owner {
    Block(Block),
    Value(Value),
}

/// The labels of a function. Each is spelled once, because most are written several times.
pub(super) struct Names {
    /// [`MISSING`], and then each label with its `%`.
    text: String,
    values: Vec<Span>,
    blocks: Vec<Span>,
}

/// Where a label starts and ends in [`Names::text`].
type Span = [u32; 2];

impl Names {
    pub fn new(function: &Function) -> Self {
        let missing = [0, MISSING.len() as u32];
        let (mut values, mut blocks) = (vec![missing; function.value_bound()], vec![missing; function.block_bound()]);
        let mut text = String::with_capacity(MISSING.len() + BYTES_PER_LABEL * function.value_bound());
        text.push_str(MISSING);
        let (mut claims, displaced) = claims(function);
        let mut numbers = 0..;
        for_each_owner(function, |owner, name| {
            let label = match name {
                Some(name) if !displaced.contains(&owner) => Label::Name(name, 0),
                Some(name) if name.len() <= LONGEST_BASE => Label::Name(name, next_suffix(&mut claims, name)),
                _ => Label::Number(numbers.next().expect("numbers do not run out")),
            };
            let start = text.len() as u32;
            text.push('%');
            label.write(&mut text);
            *match owner {
                Owner::Block(block) => &mut blocks[block.index()],
                Owner::Value(value) => &mut values[value.index()],
            } = [start, text.len() as u32];
        });
        Self { text, values, blocks }
    }

    /// A value's label, with its `%`.
    #[inline]
    pub fn value(&self, value: Value) -> &str {
        self.spelled(self.values.get(value.index()))
    }

    /// A block's label, with its `%`.
    #[inline]
    pub fn block(&self, block: Block) -> &str {
        self.spelled(self.blocks.get(block.index()))
    }

    #[inline]
    fn spelled(&self, span: Option<&Span>) -> &str {
        span.map_or(MISSING, |&[start, end]| &self.text[start as usize..end as usize])
    }
}

/// Gives each name to its oldest owner. Also returns the other owners.
fn claims(function: &Function) -> (Claims<'_>, FxHashSet<Owner>) {
    let (mut claims, mut displaced) = (Claims::default(), FxHashSet::default());
    for_each_owner(function, |owner, name| {
        let Some(name) = name else { return };
        if claims.is_empty() {
            claims.reserve(function.value_bound() / 2);
        }
        let (keeper, _) = claims.entry(name).or_insert((owner, 0));
        if owner != *keeper {
            displaced.insert(owner.max(*keeper));
            *keeper = owner.min(*keeper);
        }
    });
    (claims, displaced)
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
    fn write(self, out: &mut String) {
        match self {
            Self::Number(number) => write_number(out, number),
            Self::Name(name, 0) if !needs_quotes(name) => out.push_str(name),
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
