//! Modules as text, for the few changes that the IR cannot express: dropping, joining and renaming globals.
//!
//! It expects the layout that LLVM prints, with each entity starting a line. Callers read what they make of it again,
//! so another layout costs an opportunity and no more.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;

/// A top-level line, or a function with its body.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entity<'a> {
    /// What it defines or declares, with the sigil: `@f`, `%type`, `!3`, `#0` or `$comdat`.
    pub name: Option<&'a str>,
    pub text: &'a str,
}

impl Entity<'_> {
    pub fn is_definition(&self) -> bool {
        self.text.starts_with("define ")
    }

    /// Whether it is the triple or the data layout.
    pub fn is_target(&self) -> bool {
        self.text.starts_with("target ")
    }

    pub fn is_declaration(&self) -> bool {
        self.text.starts_with("declare ")
    }
}

/// The entities of a module, without the comments and empty lines between them.
pub(crate) fn entities(text: &str) -> Vec<Entity<'_>> {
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
pub(crate) fn join<'a>(entities: impl IntoIterator<Item = &'a str>) -> String {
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
pub(crate) fn names(text: &str) -> impl Iterator<Item = Range<usize>> {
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
pub(crate) fn rename(text: &str, new_name: impl Fn(&str) -> Option<String>) -> String {
    let (mut renamed, mut copied) = (String::new(), 0);
    for span in names(text) {
        if let Some(name) = new_name(&text[span.clone()]) {
            renamed.extend([&text[copied..span.start], &name]);
            copied = span.end;
        }
    }
    renamed + &text[copied..]
}

/// The module without the entities that its function definitions do not need.
pub(crate) fn without_unused(text: &str) -> String {
    let index = Index::new(text);
    let is_root =
        |entity: &Entity| entity.is_definition() || entity.is_target() || entity.name == Some("!llvm.module.flags");
    let roots: Vec<_> = index.entities.iter().copied().filter(is_root).collect();
    let needed = index.needed_by(roots, usize::MAX).expect("there is no limit");
    let is_kept = |(number, entity): &(usize, &Entity)| is_root(entity) || needed.contains(number);
    join(index.entities.iter().enumerate().filter(is_kept).map(|(_, entity)| entity.text))
}

/// The entities of a module, by name.
pub(crate) struct Index<'a> {
    entities: Vec<Entity<'a>>,
    numbers: FxHashMap<&'a str, usize>,
    targets: Vec<&'a str>,
}

impl<'a> Index<'a> {
    pub fn new(text: &'a str) -> Self {
        let entities = entities(text);
        let numbers = entities.iter().zip(0..).filter_map(|(entity, number)| Some((entity.name?, number))).collect();
        let targets = entities.iter().filter(|entity| entity.is_target()).map(|entity| entity.text).collect();
        Self { entities, numbers, targets }
    }

    /// A module with this definition of one of the functions and with what it needs, if that is at most `most_bytes`.
    pub fn module_around(&self, definition: &str, most_bytes: usize) -> Option<String> {
        let function = *entities(definition).first()?;
        let needed = self.needed_by(vec![function], most_bytes)?;
        let others = needed.iter().map(|&number| self.entities[number]).filter(|other| other.name != function.name);
        // A type must be defined before its size is needed.
        let (after, before): (Vec<_>, Vec<_>) =
            others.map(|other| other.text).partition(|text| text.starts_with(['d', 'a', '!']));
        Some(join([self.targets.clone(), before, vec![definition], after].concat()))
    }

    /// The numbers of the entities that these name, directly or not.
    fn needed_by<'b>(&'b self, mut pending: Vec<Entity<'b>>, mut most_bytes: usize) -> Option<BTreeSet<usize>> {
        let mut needed = BTreeSet::new();
        while let Some(Entity { name, text }) = pending.pop() {
            most_bytes = most_bytes.checked_sub(text.len())?;
            // A bare `comdat` names the one that is called as its user is.
            let comdat = name.unwrap_or_default().replacen('@', "$", 1);
            let used = names(text).map(|span| &text[span]).chain([&*comdat]).filter_map(|name| self.numbers.get(name));
            pending.extend(used.filter(|&&number| needed.insert(number)).map(|&number| self.entities[number]));
        }
        Some(needed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_in_strings_and_comments_are_not_names() {
        let text = "@a = constant [2 x i8] c\"@a\" ; @a é\n@\"b ;\" = global ptr @a";
        let renamed = rename(text, |name| Some(format!("<{name}>")));
        assert_eq!(renamed, "<@a> = constant [2 x i8] c\"@a\" ; @a é\n<@\"b ;\"> = global ptr <@a>");
    }

    #[test]
    fn what_a_function_needs_stays() {
        let needed = "@a = global i8 0\n@b = global ptr @a\n\ndefine ptr @f() #0 {\n  ret ptr @b\n}\n\nattributes #0 = { cold }\n";
        assert_eq!(
            without_unused(&format!("; note\n@c = global ptr @c\n{needed}declare void @g()\n!0 = !{{}}")),
            needed
        );
    }
}
