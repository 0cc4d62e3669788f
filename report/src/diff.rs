//! Aligns the instructions of two versions of a function.
//!
//! Lines are matched by their text, ignoring the numbers of unnamed values, because one new instruction renumbers all
//! later ones. Of the remaining lines, two at the same position are paired if they have the same name or opcode.

use std::collections::HashMap;

use similar::{Algorithm, DiffTag, capture_diff_slices};
use thimble_ir::{Block, Function, Printer, Value};

/// The start of a block, or an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    /// A label.
    Block(Block),
    /// An instruction.
    Instruction(Value),
}

/// A line of one version.
#[derive(Clone, Debug)]
pub struct Line {
    /// What it shows.
    pub item: Item,
    /// Its text.
    pub text: String,
    /// The name that it defines, if any.
    name: Option<String>,
}

/// A line of the original, one of the result, or one of each that belong together.
#[derive(Clone, Debug)]
pub struct Row {
    /// The original's, and the result's.
    pub lines: [Option<Line>; 2],
    /// Whether it has both, and they say the same.
    pub is_same: bool,
}

/// The rows of two versions, in the order of both.
pub fn rows(functions: [&Function; 2]) -> Vec<Row> {
    let [old, new] = functions.map(lines);
    let [old_keys, new_keys] =
        [&old, &new].map(|lines| lines.iter().map(|it| renamed(&it.text, |_| "%")).collect::<Vec<_>>());
    let mut pairs = Vec::new();
    for change in capture_diff_slices(Algorithm::Patience, &old_keys, &new_keys) {
        let (tag, old_range, new_range) = change.as_tag_tuple();
        let (old, new) = (&old[old_range], &new[new_range]);
        match tag {
            DiffTag::Equal => pairs.extend(old.iter().zip(new).map(|(old, new)| [Some(old), Some(new)])),
            _ => pair_versions(old, new, &mut pairs),
        }
    }
    let [old_parameters, new_parameters] = functions.map(|function| {
        let printer = Printer::new(function);
        function.parameters().iter().map(|&it| printer.value(it).to_string()).collect::<Vec<_>>()
    });
    let names = |[old, new]: &[Option<&Line>; 2]| (*old)?.name.clone().zip((*new)?.name.clone());
    let names: HashMap<_, _> =
        pairs.iter().filter_map(names).chain(old_parameters.into_iter().zip(new_parameters)).collect();
    let is_same =
        |old: &Line, new: &Line| renamed(&old.text, |name| names.get(name).map_or("%", String::as_str)) == new.text;
    let row = |[old, new]: [Option<&Line>; 2]| Row {
        is_same: old.zip(new).is_some_and(|(old, new)| is_same(old, new)),
        lines: [old.cloned(), new.cloned()],
    };
    pairs.into_iter().map(row).collect()
}

fn lines(function: &Function) -> Vec<Line> {
    let (printer, mut lines) = (Printer::new(function), Vec::new());
    for &block in function.blocks() {
        let label = printer.block(block).to_string();
        lines.push(Line { item: Item::Block(block), text: format!("{label}:"), name: Some(label) });
        for value in function.code(block) {
            let text = printer.instruction(value).to_string().split_whitespace().collect::<Vec<_>>().join(" ");
            let name = text.starts_with('%').then(|| printer.value(value).to_string());
            lines.push(Line { item: Item::Instruction(value), text, name });
        }
    }
    lines
}

/// Pairs the lines of a stretch that differs.
fn pair_versions<'a>(old: &'a [Line], new: &'a [Line], pairs: &mut Vec<[Option<&'a Line>; 2]>) {
    let key = |line: &'a Line| match line.name.as_deref() {
        Some(name) if !is_numbered(name) => name,
        Some(_) => line.text.split(' ').nth(2).unwrap_or(":"),
        None => line.text.trim_start_matches("tail ").split(' ').next().unwrap_or_default(),
    };
    let [old_keys, new_keys] = [old, new].map(|lines| lines.iter().map(key).collect::<Vec<_>>());
    for change in capture_diff_slices(Algorithm::Myers, &old_keys, &new_keys) {
        let (tag, old_range, new_range) = change.as_tag_tuple();
        let (old, new) = (old[old_range].iter().map(Some), new[new_range].iter().map(Some));
        match tag {
            DiffTag::Equal => pairs.extend(old.zip(new).map(<[_; 2]>::from)),
            _ => pairs.extend(old.map(|old| [old, None]).chain(new.map(|new| [None, new]))),
        }
    }
}

fn is_numbered(name: &str) -> bool {
    name.strip_prefix('%').is_some_and(|number| number.parse::<u32>().is_ok())
}

/// A text with other names for its numbered values and blocks.
fn renamed<'a>(text: &'a str, new_name: impl Fn(&str) -> &'a str) -> String {
    let word = |word: &'a str| {
        let name = word.trim_end_matches([' ', ',', '(', ')', ':']);
        [if is_numbered(name) { new_name(name) } else { name }, &word[name.len()..]]
    };
    text.split_inclusive([' ', ',', '(', ')', ':']).flat_map(word).collect()
}
