//! The steps that shrink what lies around the bodies: other functions, globals, parameters and attributes.

use std::ops::Range;

use thimble_ir::Quoted;

use super::edit::used_values;
use super::{Attempt, Shrinker};
use crate::text::{self, Entity};

/// What may be dropped from a header or a call, with its argument in parentheses if it has one.
const ATTRIBUTES: &[&str] = &[
    "noundef",
    "nonnull",
    "noalias",
    "range",
    "dereferenceable",
    "captures",
    "readonly",
    "writeonly",
    "signext",
    "zeroext",
    "dso_local",
    "local_unnamed_addr",
    "unnamed_addr",
    "inbounds",
    "nuw",
    "volatile",
    "tail",
];

impl Shrinker<'_> {
    /// Keeps one body if that is enough, and else drops the functions that nothing calls.
    pub(super) fn drop_functions(&mut self) {
        let module = self.case.module.clone();
        if module.functions().len() + module.untouchable().len() < 2 {
            return;
        }
        let source = module.to_string();
        let entities = text::entities(&source);
        let mut is_kept = vec![true; entities.len()];
        let definitions: Vec<_> =
            (0..entities.len()).rev().filter(|&number| entities[number].is_definition()).collect();
        self.in_runs(&definitions, |this, dropped| {
            let rest = (0..entities.len()).filter(|number| is_kept[*number] && !dropped.contains(number));
            let attempt = this.attempt(text::without_unused(&text::join(rest.map(|at| entities[at].text))).into());
            dropped.iter().for_each(|&number| is_kept[number] = attempt != Attempt::Kept);
            attempt
        });
        let module = self.case.module.clone();
        if module.functions().len() + module.untouchable().len() > 1 {
            let alone = |function| self.attempt(module.extract(function)) == Attempt::Kept;
            module.functions().iter().any(alone);
        }
    }

    /// Drops the globals, declarations, types and metadata that no body needs.
    pub(super) fn drop_unused(&mut self) {
        let source = self.case.module.to_string();
        let smaller = text::without_unused(&source);
        if smaller != source {
            let mut trials = self.case.trials.clone();
            let names: Vec<_> = text::entities(&smaller).iter().filter_map(|entity| entity.name).collect();
            for trial in &mut trials {
                trial.input.globals.retain(|name| names.contains(&&*format!("@{}", Quoted(name))));
            }
            self.attempt_with(smaller.into(), trials);
        }
    }

    /// Drops the unused parameters of functions that nothing calls.
    pub(super) fn drop_parameters(&mut self) {
        for index in 0..self.case.module.functions().len() {
            let function = self.case.module.functions()[index].clone();
            let (name, used) = (&function.signature().name, used_values(&function));
            for (number, _) in function.parameters().iter().enumerate().rev().filter(|(_, one)| !used.contains(one)) {
                let source = self.case.module.to_string();
                let Some(smaller) = without_parameter(&source, &format!("@{}", Quoted(name)), number) else { break };
                let mut trials = self.case.trials.clone();
                for trial in trials.iter_mut().filter(|trial| trial.function == *name) {
                    trial.input.arguments.remove(number);
                }
                self.attempt_with(smaller.into(), trials);
            }
        }
    }

    /// Drops attributes, attribute groups, and the lines that describe the module.
    pub(super) fn drop_attributes(&mut self) {
        let mut source = self.case.module.to_string();
        // From the end, so that a removal moves none of the spans to come.
        let spans: Vec<_> = removable_spans(&source).into_iter().rev().collect();
        self.in_runs(&spans, |this, spans| {
            let mut smaller = source.clone();
            spans.iter().for_each(|span| smaller.replace_range(span.clone(), ""));
            let attempt = this.attempt(smaller.clone().into());
            if attempt == Attempt::Kept {
                source = smaller;
            }
            attempt
        });
    }
}

fn without_parameter(source: &str, name: &str, number: usize) -> Option<String> {
    let mut mentions = text::names(source).filter(|span| source[span.clone()] == *name);
    let start = mentions.next().filter(|_| mentions.next().is_none())?.end + 1;
    let (mut parameters, mut depth, mut end) = (vec![String::new()], 0, start);
    for letter in source.get(start..)?.chars() {
        depth += i32::from("([{<".contains(letter)) - i32::from(")]}>".contains(letter));
        match (letter, depth) {
            (_, ..0) => break,
            (',', 0) => parameters.push(String::new()),
            _ => parameters.last_mut()?.push(letter),
        }
        end += letter.len_utf8();
    }
    (number < parameters.len()).then(|| parameters.remove(number))?;
    Some(format!("{}{}{}", &source[..start], parameters.join(",").trim_start(), &source[end..]))
}

/// In rising order, and without overlaps.
fn removable_spans(source: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for Entity { name, text } in text::entities(source) {
        let start = text.as_ptr().addr() - source.as_ptr().addr();
        if text.starts_with("target ") || name == Some("!llvm.module.flags") {
            spans.push(start..start + text.len());
        } else if text.starts_with("de") {
            let lengths =
                text.match_indices(' ').filter_map(|(at, _)| Some((start + at, attribute_length(&text[at + 1..])?)));
            spans.extend(lengths.map(|(space, length)| space..space + 1 + length));
        }
    }
    spans
}

/// The length of the attribute that a text starts with.
fn attribute_length(text: &str) -> Option<usize> {
    let word = text.split([' ', '(', ',', '\n']).next()?;
    match text[word.len()..].starts_with('(') {
        _ if word.strip_prefix('#').is_some_and(|number| number.parse::<u32>().is_ok()) => Some(word.len()),
        _ if !ATTRIBUTES.contains(&word) => None,
        true => text.find(')').map(|end| end + 1),
        false => Some(word.len()),
    }
}
