//! The features that `REQUIRES`, `UNSUPPORTED` and `XFAIL` ask about, as far as `opt --version` tells them.

use std::iter::Peekable;

/// What every machine has that Thimble runs on.
const ALWAYS: [&str; 7] = ["*", "true", "shell", "system-linux", "plugins", "default_triple", "native"];
/// The families of targets whose names `opt --version` does not list as they are.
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
        let spaced = ["&&", "||", "!", "(", ")"]
            .iter()
            .fold(expression.to_owned(), |text, it| text.replace(it, &format!(" {it} ")));
        let mut tokens = spaced.split_whitespace().peekable();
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
            // Of regular expressions, only `{{.*}}` is known.
            pattern if pattern.replace("{{.*}}", "").contains("{{") => None,
            pattern => Some(self.0.iter().any(|feature| matches(pattern, feature))),
        }
    }
}

fn matches(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once("{{.*}}") else { return pattern == text };
    text.strip_prefix(start)
        .is_some_and(|text| (0..=text.len()).filter_map(|at| text.get(at..)).any(|it| matches(rest, it)))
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
            ("target={{x86.+}}", None),
            ("(shell", None),
        ] {
            assert_eq!(features.have(expression), value, "{expression}");
        }
    }
}
