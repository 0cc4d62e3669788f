//! Extracts functions textually, by lines and by the spelling of names, for stored campaigns whose corpus was built in
//! this way.
//!
//! It misses a name with two spellings, such as `@"a$b"` and `@a$b`, and any text layout other than LLVM's. This
//! behaviour must not change: a campaign's record holds the digest of the extracted texts, and its case numbers are
//! meaningless with different texts.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;
use thimble_ir::{Function, Linkage};

/// A top-level line, or a function with its body.
#[derive(Clone, Copy, Debug)]
struct Entity<'a> {
    /// What it defines or declares, with the sigil: `@f`, `%type`, `!3`, `#0` or `$comdat`.
    name: Option<&'a str>,
    text: &'a str,
}

/// The entities of a module, without the comments and empty lines between them.
fn entities(text: &str) -> Vec<Entity<'_>> {
    let (mut found, mut rest) = (Vec::new(), text.trim_start());
    while let Some(line) = rest.lines().next() {
        let has_body = line.starts_with("define ") && !line.trim_end().ends_with('}');
        let length = if has_body { rest.find("\n}").map_or(rest.len(), |end| end + 2) } else { line.len() };
        if !line.starts_with(';') {
            found.push(Entity { name: defined_name(line), text: &rest[..length] });
        }
        rest = rest[length..].trim_start();
    }
    found
}

fn defined_name(line: &str) -> Option<&str> {
    let is_function = line.starts_with("define ") || line.starts_with("declare ");
    names(line).map(|span| &line[span]).find(|name| !is_function || name.starts_with('@'))
}

/// Writes entities as a module.
fn join<'a>(entities: impl IntoIterator<Item = &'a str>) -> String {
    let mut text = String::new();
    for entity in entities {
        if entity.starts_with("define ") && !text.is_empty() || text.ends_with("\n}\n") {
            text.push('\n');
        }
        text.extend([entity, "\n"]);
    }
    text
}

/// Where the names with a sigil are, outside strings and comments.
fn names(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut next) = (text.as_bytes(), 0);
    let past = move |from: usize, end: char| text[from..].find(end).map_or(text.len(), |at| from + at + 1);
    let is_letter = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-$._".contains(byte);
    std::iter::from_fn(move || {
        loop {
            let start = next;
            next = match (*bytes.get(start)?, bytes.get(start + 1)) {
                (b'"', _) => past(start + 1, '"'),
                (b';', _) => past(start + 1, '\n'),
                (b'@' | b'%' | b'$', Some(b'"')) => past(start + 2, '"'),
                (b'@' | b'%' | b'$' | b'!' | b'#', _) => {
                    start + 1 + bytes[start + 1..].iter().take_while(is_letter).count()
                }
                _ => start + 1,
            };
            if next > start + 1 && !matches!(bytes[start], b'"' | b';') {
                return Some(start..next);
            }
        }
    })
}

/// The text, with the names for which `new_name` has another.
fn rename(text: &str, new_name: impl Fn(&str) -> Option<String>) -> String {
    let (mut renamed, mut copied) = (String::new(), 0);
    for span in names(text) {
        if let Some(name) = new_name(&text[span.clone()]) {
            renamed.extend([&text[copied..span.start], &name]);
            copied = span.end;
        }
    }
    renamed + &text[copied..]
}

/// The entities of a module, by name.
pub(super) struct Index<'a> {
    entities: Vec<Entity<'a>>,
    numbers: FxHashMap<&'a str, usize>,
    targets: Vec<&'a str>,
}

impl<'a> Index<'a> {
    pub fn new(text: &'a str) -> Self {
        let entities = entities(text);
        let numbers = entities.iter().zip(0..).filter_map(|(entity, number)| Some((entity.name?, number))).collect();
        let targets =
            entities.iter().filter(|entity| entity.text.starts_with("target ")).map(|entity| entity.text).collect();
        Self { entities, numbers, targets }
    }

    /// A module with a version of one of the functions and with what it needs, if that is at most `most_bytes`.
    pub fn extract(&self, function: &Function, most_bytes: usize) -> Option<Vec<u8>> {
        let definition = &*exposed(function);
        let function = *entities(definition).first()?;
        let needed = self.needed_by(vec![function], most_bytes)?;
        let others = needed.iter().map(|&number| self.entities[number]).filter(|other| other.name != function.name);
        // A type must be defined before its size is needed.
        let (after, before): (Vec<_>, Vec<_>) =
            others.map(|other| other.text).partition(|text| text.starts_with(['d', 'a', '!']));
        Some(join([self.targets.clone(), before, vec![definition], after].concat()).into_bytes())
    }

    /// The numbers of the entities that these name, directly or not.
    fn needed_by<'b>(&'b self, mut pending: Vec<Entity<'b>>, mut most_bytes: usize) -> Option<BTreeSet<usize>> {
        let mut needed = BTreeSet::new();
        while let Some(Entity { name, text }) = pending.pop() {
            most_bytes = most_bytes.checked_sub(text.len())?;
            // A bare `comdat` refers to the comdat that has the same name as the global.
            let comdat = name.unwrap_or_default().replacen('@', "$", 1);
            let used = names(text).map(|span| &text[span]).chain([&*comdat]).filter_map(|name| self.numbers.get(name));
            pending.extend(used.filter(|&&number| needed.insert(number)).map(|&number| self.entities[number]));
        }
        Some(needed)
    }
}

/// The text of a function, visible to other modules and without metadata in its header.
fn exposed(function: &Function) -> String {
    let printed = function.to_string();
    let (header, body) = printed.split_once('\n').unwrap_or((&printed, ""));
    let header = rename(header, |name| name.starts_with('!').then(String::new));
    let hidden = Linkage::ALL
        .iter()
        .filter(|linkage| linkage.is_discardable())
        .find_map(|linkage| header.strip_prefix(&format!("define {} ", linkage.name())));
    format!("{}\n{}", hidden.map_or(header.clone(), |rest| format!("define {rest}")), body.trim_end())
}
