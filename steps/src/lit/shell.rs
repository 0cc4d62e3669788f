//! The commands of a `RUN` line, as lit's own shell reads them. Paths are substituted into words, so they need no quotes.

use std::path::{Path, PathBuf};

use crate::optimizer::option_name;

/// The shell's operators. Each is listed before any other that is a prefix of it.
const OPERATORS: [&str; 15] =
    ["2>&1", "1>&2", ">&2", "2>>", "2>", "&>", ">&", ">>", ">", "<", "||", "|&", "|", "&&", ";"];

/// One program of a line.
#[derive(Debug, Default, PartialEq)]
pub struct Stage {
    /// The program and its arguments, without a `not` before them.
    pub words: Vec<String>,
    pub is_negated: bool,
    /// The files of `<` and of `>`.
    pub input: Option<String>,
    output: Option<String>,
    /// Whether the next stage reads what it writes.
    pub is_piped: bool,
    /// The first `%name` in it that has no substitution.
    pub unknown_substitution: Option<String>,
}

/// What `%s`, `%t` and the user's names for paths stand for.
pub struct Paths<'a> {
    pub test: &'a Path,
    pub temporary: &'a Path,
    pub named: &'a [(String, PathBuf)],
}

/// The stages of a line in a test. `None` if a quote is open, or a redirection has no file.
pub fn stages(mut text: &str, paths: &Paths<'_>) -> Option<Vec<Stage>> {
    let (mut stages, mut redirection) = (vec![Stage::default()], None);
    loop {
        text = text.trim_start();
        let stage = stages.last_mut()?;
        if text.is_empty() || text.starts_with('#') {
            return redirection.is_none().then_some(stages);
        } else if let Some(&operator) = OPERATORS.iter().find(|&&operator| text.starts_with(operator)) {
            text = &text[operator.len()..];
            match operator {
                "2>&1" | "1>&2" | ">&2" => {}
                "|" | "|&" | "||" | "&&" | ";" => {
                    stage.is_piped = matches!(operator, "|" | "|&");
                    stages.push(Stage::default());
                }
                _ => redirection = Some(operator),
            }
            continue;
        }
        let word = stage.substitute(&take_word(&mut text)?, paths);
        match redirection.take() {
            Some("<") => stage.input = Some(word),
            Some("2>" | "2>>") => {}
            Some(_) => stage.output = Some(word),
            None if stage.words.is_empty() && (word == "not" || stage.is_negated && word == "--crash") => {
                stage.is_negated = true
            }
            None => stage.words.push(word),
        }
    }
}

/// The word that a text starts with, without its quotes.
fn take_word(text: &mut &str) -> Option<String> {
    let (mut quote, mut is_escaped) = (None, false);
    let is_end = |letter: char| {
        match (std::mem::take(&mut is_escaped), quote, letter) {
            (true, ..) => {}
            (_, Some(open), _) if open == letter => quote = None,
            (_, None | Some('"'), '\\') => is_escaped = true,
            (_, None, '\'' | '"') => quote = Some(letter),
            (_, None, _) => return letter.is_whitespace() || "|&;<>".contains(letter),
            (_, Some(_), _) => {}
        }
        false
    };
    let word;
    (word, *text) = text.split_at(text.find(is_end).unwrap_or(text.len()));
    shlex::split(word)?.pop()
}

impl Stage {
    /// The file that it writes. Any `-o` option is removed from its words.
    pub fn take_output(&mut self) -> Option<String> {
        let place = self.words.iter().position(|word| option_name(word) == Some("o"));
        let named = place.and_then(|place| match self.words.remove(place).split_once('=') {
            Some((_, name)) => Some(name.to_owned()),
            None => (place < self.words.len()).then(|| self.words.remove(place)),
        });
        named.filter(|name| name != "-").or(self.output.take())
    }

    fn substitute(&mut self, mut word: &str, &Paths { test, temporary, named }: &Paths<'_>) -> String {
        let mut result = String::new();
        while let Some((start, rest)) = word.split_once('%') {
            result += start;
            let name =
                &rest[..rest.find(|it: char| !it.is_alphanumeric() && !"_{}".contains(it)).unwrap_or(rest.len())];
            let own = named.iter().find(|(name, _)| rest.starts_with(&name[1..]));
            let (length, value) = own.map(|(name, path)| (name.len() - 1, &**path)).unwrap_or_else(|| match name {
                "" if rest.starts_with('%') => (1, Path::new("%")),
                "s" => (1, test),
                "S" | "p" => (1, test.parent().unwrap_or(test)),
                "T" => (1, temporary.parent().unwrap_or(temporary)),
                // Tests write `%t1` and `%tb` for other files.
                _ if name.starts_with('t') => (1, temporary),
                _ => {
                    let is_known = name.is_empty() || name == "opt";
                    self.unknown_substitution =
                        self.unknown_substitution.take().or((!is_known).then(|| format!("%{name}")));
                    (0, Path::new("%"))
                }
            });
            result += &value.to_string_lossy();
            word = &rest[length..];
        }
        result + word
    }
}
