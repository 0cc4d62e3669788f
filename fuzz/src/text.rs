//! Modules as text, for the few changes that the IR cannot express: dropping, joining and renaming globals.
//!
//! It expects the layout that LLVM prints, with each entity starting a line. Callers read what they make of it again,
//! so another layout costs an opportunity and no more.

use std::ops::Range;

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
    let all = entities(text);
    let numbers: rustc_hash::FxHashMap<_, _> = all.iter().zip(0..).map(|(entity, at)| (entity.name, at)).collect();
    let is_root = |entity: &Entity| {
        entity.is_definition() || entity.text.starts_with("target ") || entity.name == Some("!llvm.module.flags")
    };
    let mut is_kept: Vec<_> = all.iter().map(is_root).collect();
    let mut pending: Vec<usize> = (0..all.len()).filter(|&number| is_kept[number]).collect();
    while let Some(user) = pending.pop() {
        let (text, name) = (all[user].text, all[user].name.unwrap_or_default());
        // A bare `comdat` names the one that is called as its user is.
        let comdat = name.replacen('@', "$", 1);
        for used in names(text).map(|span| &text[span]).chain([&*comdat]) {
            pending.extend(
                numbers.get(&Some(used)).filter(|&&used: &&usize| !std::mem::replace(&mut is_kept[used], true)),
            );
        }
    }
    join(all.iter().zip(is_kept).filter(|(_, is_kept)| *is_kept).map(|(entity, _)| entity.text))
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
