//! Just enough syntax to cut up what LLVM prints. The damage is done to text, so that the reader is tested too.

use std::collections::{BTreeSet, HashMap};

use thimble_validate::dice::Dice;

/// The template with each list between backticks replaced by one of its words.
pub fn expand(template: &str, dice: &mut Dice) -> String {
    let choose = |(number, piece)| match number % 2 {
        0 => piece,
        _ => dice.pick(&str::split(piece, ' ').collect::<Vec<_>>()),
    };
    template.split('`').enumerate().map(choose).collect()
}

/// Splits at spaces and around commas, but not inside brackets or quotes. `align 4` and `!range !1` are one word each.
pub fn words(text: &str) -> Vec<String> {
    let (mut words, mut depth, mut is_quoted) = (vec![String::new()], 0, false);
    for letter in text.chars() {
        match letter {
            '"' => is_quoted = !is_quoted,
            '(' | '[' | '{' | '<' if !is_quoted => depth += 1,
            ')' | ']' | '}' | '>' if !is_quoted => depth -= 1,
            _ => {}
        }
        let word = words.last_mut().unwrap();
        let takes_argument = word == "align"
            || word.starts_with('!') && word.bytes().skip(1).all(|it| it.is_ascii_lowercase() || it == b'.');
        match letter {
            ',' if depth == 0 && !is_quoted => words.extend([",".into(), String::new()]),
            ' ' if depth == 0 && !is_quoted && !takes_argument => words.push(String::new()),
            _ => word.push(letter),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

/// A word without its arguments.
pub fn stem(word: &str) -> &str {
    word.split(['(', ' ', '=']).next().unwrap()
}

/// The identifiers in a text, each with its sigil.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && !"@%!_.".contains(letter))
}

/// A module as LLVM prints it, from which single functions are cut.
pub struct Listing {
    target: String,
    /// The text of each type, global and node, with its attribute groups written out.
    entities: Vec<String>,
    by_name: HashMap<String, usize>,
}

impl Listing {
    pub fn new(text: &str) -> Self {
        let group = |line| str::strip_prefix(line, "attributes ")?.strip_suffix(" }")?.split_once(" = { ");
        let groups: HashMap<_, _> = text.lines().filter_map(group).collect();
        let mut listing = Self { target: String::new(), entities: Vec::new(), by_name: HashMap::new() };
        for line in text.lines().map(|line| line.split(';').next().unwrap().trim_end()) {
            let written_out: Vec<_> =
                words(line).iter().map(|it| groups.get(&**it).map_or(it.clone(), |&it| it.into())).collect();
            let written_out = written_out.join(" ") + "\n";
            let name = match stem(line) {
                "" if line.is_empty() => continue,
                "source_filename" | "attributes" => continue,
                "target" => {
                    listing.target += &written_out;
                    continue;
                }
                "define" | "declare" => names(line).find(|name| name.starts_with('@')),
                name => name.starts_with(['@', '%', '!']).then_some(name),
            };
            if let Some(name) = name {
                listing.by_name.insert(name.into(), listing.entities.len());
                listing.entities.push(String::new());
            }
            *listing.entities.last_mut().unwrap() += &written_out;
        }
        listing
    }

    /// A module of this function and all that it leads to.
    pub fn extract(&self, function: &str) -> String {
        let (mut kept, mut pending) = (BTreeSet::new(), vec![self.by_name[&format!("@{function}")]]);
        while let Some(number) = pending.pop() {
            if kept.insert(number) {
                pending.extend(names(&self.entities[number]).filter_map(|name| self.by_name.get(name)));
            }
        }
        kept.into_iter().fold(self.target.clone(), |text, number| text + &self.entities[number])
    }
}
