//! A pipeline as `-passes` takes it: passes, which may have `<parameters>`, inside adaptors such as `function(...)`.

use std::fmt;
use std::str::FromStr;

/// The names that stand for a whole pipeline, as in `default<O2>`.
const ALIASES: [&str; 6] = ["default", "thinlto-pre-link", "thinlto", "lto-pre-link", "lto", "fatlto-pre-link"];
/// The limit on the nesting of adaptors. LLVM's own pipelines nest five deep.
const MAX_DEPTH: usize = 64;

/// A list of passes and adaptors. No adaptor in it is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pipeline(Vec<Element>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Element {
    /// The name with its parameters.
    text: String,
    /// What it runs, if it is an adaptor.
    inner: Option<Pipeline>,
}

/// The name of a pass without its parameters. An alias keeps its level.
pub fn pass_name(pass: &str) -> &str {
    if is_alias(pass) { pass } else { split_parameters(pass).0 }
}

pub(crate) fn is_alias(pass: &str) -> bool {
    ALIASES.contains(&split_parameters(pass).0)
}

fn split_parameters(text: &str) -> (&str, Option<&str>) {
    let split = text.strip_suffix('>').and_then(|rest| rest.split_once('<'));
    split.map_or((text, None), |(name, parameters)| (name, Some(parameters)))
}

impl Pipeline {
    /// Its passes with their parameters, in the order of the text. Adaptors are not passes.
    pub fn passes(&self) -> Vec<&str> {
        self.0.iter().flat_map(|it| it.inner.as_ref().map_or(vec![&*it.text], Self::passes)).collect()
    }

    /// Each pass or adaptor of its outermost list, as a pipeline of its own.
    pub fn parts(&self) -> impl Iterator<Item = Self> {
        self.0.iter().map(|element| Self(vec![element.clone()]))
    }

    /// Calls `keep` once for each of [`Self::passes`]. Removes the passes that it rejects, and the adaptors that become
    /// empty.
    pub fn retain(&mut self, keep: &mut dyn FnMut() -> bool) {
        self.0.retain_mut(|element| match &mut element.inner {
            Some(inner) => {
                inner.retain(keep);
                !inner.0.is_empty()
            }
            None => keep(),
        });
    }

    /// Each pipeline that lacks one adaptor, or some parameters of one element. Not all of them are valid.
    pub(crate) fn simplifications(&self) -> Vec<Self> {
        let with = |index: usize, elements: Vec<Element>| {
            Self([&self.0[..index], &elements[..], &self.0[index + 1..]].concat())
        };
        let at = |(index, element): (usize, &Element)| element.simplifications().into_iter().map(move |it| (index, it));
        self.0.iter().enumerate().flat_map(at).map(|(index, elements)| with(index, elements)).collect()
    }

    /// Reads a list, and leaves in `text` what follows it.
    fn read(text: &mut &str, depth: usize) -> Result<Self, &'static str> {
        let mut elements = Vec::new();
        loop {
            let (name, rest) = text.split_at(end_of_name(text)?);
            *text = rest;
            let inner = match text.strip_prefix('(') {
                Some(_) if depth == MAX_DEPTH => return Err("its adaptors nest too deeply"),
                Some(rest) => {
                    *text = rest;
                    let inner = if rest.starts_with(')') { Self::default() } else { Self::read(text, depth + 1)? };
                    *text = text.strip_prefix(')').ok_or("a `(` is not closed")?;
                    Some(inner)
                }
                None => None,
            };
            if name.trim().is_empty() {
                return Err("the name of a pass is missing");
            } else if inner.as_ref().is_none_or(|inner| !inner.0.is_empty()) {
                elements.push(Element { text: name.trim().to_owned(), inner });
            }
            let Some(rest) = text.strip_prefix(',') else { return Ok(Self(elements)) };
            *text = rest;
        }
    }
}

fn end_of_name(text: &str) -> Result<usize, &'static str> {
    let mut open = 0_usize;
    for (index, letter) in text.char_indices() {
        match letter {
            '<' => open += 1,
            '>' => open = open.checked_sub(1).ok_or("a `>` closes nothing")?,
            ',' | '(' | ')' if open == 0 => return Ok(index),
            _ => {}
        }
    }
    if open == 0 { Ok(text.len()) } else { Err("a `<` is not closed") }
}

impl Element {
    /// The lists of elements that may replace this one, the simplest first.
    fn simplifications(&self) -> Vec<Vec<Self>> {
        let mut all = Vec::from_iter(self.inner.clone().map(|inner| inner.0));
        if let (name, Some(parameters)) = split_parameters(&self.text) {
            let list: Vec<_> = parameters.split(';').collect();
            let without = |index| format!("{name}<{}>", [&list[..index], &list[index + 1..]].concat().join(";"));
            let texts = [name.to_owned()].into_iter().chain((0..list.len()).filter(|_| list.len() > 1).map(without));
            all.extend(texts.map(|text| vec![Self { text, inner: self.inner.clone() }]));
        }
        let inner = self.inner.iter().flat_map(Pipeline::simplifications);
        all.extend(inner.map(|inner| vec![Self { text: self.text.clone(), inner: Some(inner) }]));
        all
    }
}

impl FromIterator<Self> for Pipeline {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        Self(parts.into_iter().flat_map(|part| part.0).collect())
    }
}

impl FromStr for Pipeline {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut rest = text.trim();
        let pipeline = Self::read(&mut rest, 0)?;
        if rest.is_empty() { Ok(pipeline) } else { Err("a `)` closes nothing, or no comma follows it") }
    }
}

impl fmt::Display for Pipeline {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, Element { text, inner }) in self.0.iter().enumerate() {
            write!(out, "{}{text}", if index == 0 { "" } else { "," })?;
            inner.iter().try_for_each(|inner| write!(out, "({inner})"))?;
        }
        Ok(())
    }
}
