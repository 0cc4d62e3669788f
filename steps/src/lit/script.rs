//! The directives in the comments of a test.

use super::Outcome;
use super::features::Features;

const KEYWORDS: [&str; 7] = ["RUN:", "REQUIRES:", "UNSUPPORTED:", "XFAIL:", "DEFINE:", "REDEFINE:", "END."];

#[derive(Default)]
pub struct Script {
    /// Each `RUN` line with its number, joined with those that continue it. Only the paths are still to be substituted.
    pub commands: Vec<(usize, String)>,
    /// The other directives, with the numbers of their lines.
    conditions: Vec<(usize, &'static str, String)>,
}

impl Script {
    pub fn read(text: &str, substitutions: &[(String, String)]) -> Self {
        let (mut script, mut substitutions) = (Self::default(), substitutions.to_vec());
        for (line, keyword, text) in directives(text) {
            match (keyword, text.split_once('=')) {
                ("RUN:", _) => {
                    let substitute = |text: String, (pattern, value): &(String, String)| text.replace(pattern, value);
                    script.commands.push((line, substitutions.iter().fold(text, substitute)));
                }
                // A definition may use the earlier ones, so it is substituted before them.
                ("DEFINE:" | "REDEFINE:", Some((pattern, value))) => {
                    let (pattern, value) = (pattern.trim().to_owned(), value.trim().to_owned());
                    match substitutions.iter_mut().find(|(known, _)| *known == pattern) {
                        Some((_, old)) => *old = value,
                        None => substitutions.insert(0, (pattern, value)),
                    }
                }
                _ => script.conditions.push((line, keyword, text)),
            }
        }
        script
    }

    /// If a directive says that the test is not to be run or is expected to fail, its line and the outcome.
    pub fn exclusion(&self, features: &Features) -> Option<(usize, Outcome)> {
        self.conditions.iter().find_map(|(line, keyword, text)| {
            let (excluding, reason) = match *keyword {
                "REQUIRES:" => (false, "it requires"),
                "UNSUPPORTED:" => (true, "it is unsupported with"),
                "XFAIL:" => (true, "it is expected to fail with"),
                _ => return None,
            };
            let outcome = |term| match features.have(term) {
                Some(value) => (value == excluding).then(|| Outcome::Skipped(format!("{reason} `{term}`"))),
                None => Some(Outcome::Failed(format!("its condition `{term}` is not understood"))),
            };
            Some((*line, text.split(',').map(str::trim).filter(|term| !term.is_empty()).find_map(outcome)?))
        })
    }
}

/// Each directive with the number of its first line. A `\` at the end joins one with the next of its kind.
fn directives(text: &str) -> Vec<(usize, &'static str, String)> {
    let mut all: Vec<(usize, &str, String)> = Vec::new();
    for (number, line) in text.lines().enumerate() {
        let places = KEYWORDS.iter().filter_map(|&keyword| Some((line.find(keyword)?, keyword)));
        let Some((start, keyword)) = places.min() else { continue };
        let rest = line[start + keyword.len()..].trim();
        match all.last_mut() {
            _ if keyword == "END." && rest.is_empty() => break,
            Some((_, kind, open)) if *kind == keyword && open.ends_with('\\') => {
                open.pop();
                *open = format!("{open} {rest}");
            }
            _ => all.push((number + 1, keyword, rest.to_owned())),
        }
    }
    all
}
