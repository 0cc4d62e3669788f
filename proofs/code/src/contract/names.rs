//! What a name that starts with `thimble_` stands for.

use thimble_ir::Global;
use thimble_word::{Flags, MAX_WIDTH, Opcode, Operator};

use super::{Error, error};

pub(super) const PREFIX: &str = "thimble_";

/// A part of the contract. The width is that of the facts which it is about, unless it is the main one.
#[derive(Clone, Copy)]
pub(super) enum Name {
    Size(Option<u32>),
    Holds(Option<u32>),
    Valid(Option<u32>),
    Transfer { operator: Operator, direction: Direction, other_width: Option<u32> },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Forward,
    Backward(usize),
    TrueEdge,
}

/// The name of a part for some width.
pub(super) fn at(part: &str, width: Option<u32>) -> String {
    format!("{PREFIX}{part}{}", width.map_or(String::new(), |width| format!("_i{width}")))
}

/// A global's role in the contract. A name that only resembles one of the contract is an error, so that a misspelled
/// function is not silently left unproved.
pub(super) fn of(global: &Global) -> Result<Option<Name>, Error> {
    let name = &*global.name;
    if let Some(plain) = unmangled(name).filter(|plain| parse(plain).is_some()) {
        return error(format_args!("`{plain}` needs C linkage: `extern \"C\"` in C++, `#[unsafe(no_mangle)]` in Rust"));
    }
    let is_meant = name.to_ascii_lowercase().starts_with(PREFIX) && !global.linkage.is_local();
    match parse(name) {
        None if is_meant => error(format_args!(
            "`{name}` is no name of the contract. A transfer function has LLVM's name and flags, as `thimble_sub_nuw`, \
             `thimble_uadd_sat`, `thimble_icmp_ult` and `thimble_lshr_backward0` do"
        )),
        found => Ok(found),
    }
}

/// The last component of a mangled name, if it starts with the prefix. Names of items nested inside it do not count.
fn unmangled(name: &str) -> Option<&str> {
    // A second `Z` starts the name of a function that a lambda or a local type belongs to.
    let start =
        name.rfind(PREFIX).filter(|&start| name.starts_with("_Z") && name[..start].matches('Z').count() == 1)?;
    let digits = &name[name[..start].trim_end_matches(|letter: char| letter.is_ascii_digit()).len()..start];
    let (plain, rest) = name[start..].split_at_checked(digits.parse().ok()?)?;
    // In a nested name, anything that follows is another component, unless it is the hash that Rust appends.
    let is_last = !name.starts_with("_ZN") || rest.starts_with('E') || rest.starts_with("17h");
    is_last.then_some(plain)
}

fn parse(name: &str) -> Option<Name> {
    let mut words: Vec<_> = name.strip_prefix(PREFIX)?.split('_').collect();
    let direction = words.pop_if(|word| ["forward", "backward0", "backward1", "backward2"].contains(word));
    let width_of = |word: &str| word.strip_prefix('i')?.parse().ok().filter(|width| word == format!("i{width}"));
    let other_width: Option<u32> = words.pop_if(|word| width_of(word).is_some()).and_then(width_of);
    if other_width.is_some_and(|width| !(1..=MAX_WIDTH).contains(&width)) {
        return None;
    }
    let operator = match (&words[..], direction) {
        (["size"], None) => return Some(Name::Size(other_width)),
        (["holds"], None) => return Some(Name::Holds(other_width)),
        (["valid"], None) => return Some(Name::Valid(other_width)),
        _ => Operator::all().find(|&operator| is_spelled(operator, &words))?,
    };
    let direction = match direction.map(|word| word.strip_prefix("backward")) {
        Some(Some(number)) => Direction::Backward(number.parse().ok().filter(|&it| it < operator.opcode.arity())?),
        None if matches!(operator.opcode, Opcode::ICmp(_)) => Direction::TrueEdge,
        Some(None) | None => Direction::Forward,
    };
    Some(Name::Transfer { operator, direction, other_width })
}

/// Whether some words are an operator's name, and then its flags and its predicate in any order.
fn is_spelled(operator: Operator, words: &[&str]) -> bool {
    let (spelling, own) = (operator.to_string(), operator.opcode.name().split('.').count());
    let (mut expected, mut words): (Vec<_>, _) = (spelling.split([' ', '.', '_']).collect(), words.to_vec());
    if words.len() == expected.len() && !operator.flags.contains(Flags::EDGE_POISON) {
        [&mut expected, &mut words].into_iter().for_each(|list| list[own..].sort_unstable());
    }
    words == expected
}
