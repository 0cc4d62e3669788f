//! The features that `REQUIRES`, `UNSUPPORTED` and `XFAIL` ask about, as far as `opt --version` tells them.

use std::iter::Peekable;
use std::sync::LazyLock;

use regex_lite::{Regex, escape};

/// The features that every machine that runs Thimble has.
const ALWAYS: [&str; 7] = ["*", "true", "shell", "system-linux", "plugins", "default_triple", "native"];
/// The targets whose name in `opt --version` differs from the family name in lit's features.
const FAMILIES: [(&str, &str); 6] = [
    ("amdgcn", "amdgpu"),
    ("ppc32", "powerpc"),
    ("riscv32", "riscv"),
    ("wasm32", "webassembly"),
    ("loongarch32", "loongarch"),
    ("nvptx", "nvptx"),
];
/// No real expression nests deeper.
const MAX_DEPTH: usize = 64;
/// An operator, a name that may have regular expressions in `{{ }}`, or a stray character.
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"&&|\|\||(?:\{\{.+?\}\}|[-+=.*\w])+|\S").expect("the pattern is valid"));

pub struct Features(Vec<String>);

impl Features {
    pub fn new(version: &str) -> Self {
        let mut all = Vec::from(ALWAYS.map(String::from));
        all.extend(version.contains("with assertions").then(|| "asserts".to_owned()));
        let triple = version.lines().find_map(|line| line.trim().strip_prefix("Default target: "));
        all.extend(triple.map(|triple| format!("target={triple}")));
        for (target, _) in version.lines().filter_map(|line| line.split_once(" - ")) {
            let family = FAMILIES.iter().find(|(member, _)| *member == target.trim()).map_or(target.trim(), |it| it.1);
            all.push(format!("{family}-registered-target"));
        }
        Self(all)
    }

    /// The value of an expression with `!`, `&&`, `||` and parentheses. `None` if it is not understood.
    pub fn have(&self, expression: &str) -> Option<bool> {
        let mut tokens = TOKEN.find_iter(expression).map(|token| token.as_str()).peekable();
        self.any(&mut tokens, 0).filter(|_| tokens.next().is_none())
    }

    fn any<'t>(&self, tokens: &mut Peekable<impl Iterator<Item = &'t str>>, depth: usize) -> Option<bool> {
        let (mut any, mut all) = (false, self.one(tokens, depth)?);
        while let Some(operator) = tokens.next_if(|&token| token == "&&" || token == "||") {
            let next = self.one(tokens, depth)?;
            (any, all) = if operator == "&&" { (any, all && next) } else { (any || all, next) };
        }
        Some(any || all)
    }

    fn one<'t>(&self, tokens: &mut Peekable<impl Iterator<Item = &'t str>>, depth: usize) -> Option<bool> {
        match tokens.next().filter(|_| depth < MAX_DEPTH)? {
            "!" => self.one(tokens, depth + 1).map(|value| !value),
            "(" => self.any(tokens, depth + 1).filter(|_| tokens.next() == Some(")")),
            name => pattern_of(name).map(|pattern| self.0.iter().any(|feature| pattern.is_match(feature))),
        }
    }
}

/// The pattern for a feature name. The parts of it in `{{ }}` are regular expressions, and the rest is literal.
fn pattern_of(name: &str) -> Option<Regex> {
    let parts = name.split("{{").flat_map(|part| part.split("}}")).enumerate();
    let pattern: String =
        parts.map(|(place, it)| if place % 2 == 0 { escape(it) } else { format!("(?:{it})") }).collect();
    Regex::new(&format!("^{pattern}$")).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expressions_are_read_as_lit_reads_them() {
        let features = Features::new("Optimized build.\n Default target: x86_64-pc-linux-gnu\n ppc32 - PowerPC 32\n");
        for (expression, value) in [
            ("asserts", Some(false)),
            ("!asserts && powerpc-registered-target", Some(true)),
            ("shell || asserts && zlib", Some(true)),
            ("(shell || asserts) && zlib", Some(false)),
            ("target=x86_64-{{.*}}", Some(true)),
            ("target={{.*}}-aix{{.*}}", Some(false)),
            ("target={{(x86_64|aarch64)}}-{{.+}}", Some(true)),
            ("target={{x86(}}", None),
            ("(shell", None),
        ] {
            assert_eq!(features.have(expression), value, "{expression}");
        }
    }
}
