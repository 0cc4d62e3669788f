//! A function with one input, and its form in a file.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use thimble_reference::interpreter::{Argument, Input, Region};
use thimble_semantics::Rounding;

/// A function and one of its inputs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Written", try_from = "Written")]
pub struct Trial {
    /// The function's name.
    pub function: Arc<str>,
    /// The input.
    pub input: Input,
}

/// Reads an argument: a decimal or hexadecimal integer, `true`, `false`, `null`, `undef` or `poison`.
pub fn parse_argument(text: &str) -> Result<Argument, String> {
    let pattern = match (text, text.strip_prefix("0x")) {
        ("undef", _) => return Ok(Argument::Undef),
        ("poison", _) => return Ok(Argument::Poison),
        ("true", _) => Ok(1),
        ("false" | "null", _) => Ok(0),
        (_, Some(digits)) => u128::from_str_radix(digits, 16),
        _ => text.parse().or_else(|_| text.parse().map(i128::cast_unsigned)),
    };
    pattern
        .map(Argument::Integer)
        .map_err(|_| format!("`{text}` is no integer, nor true, false, null, undef or poison"))
}

/// Reads an argument, or a list of such scalars between angle brackets.
fn parse_value(text: &str) -> Result<Argument, String> {
    match text.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')) {
        Some("") => Ok(Argument::Scalars([].into())),
        Some(list) => {
            list.split(',').map(|it| parse_argument(it.trim())).collect::<Result<_, _>>().map(Argument::Scalars)
        }
        None => parse_argument(text),
    }
}

impl Trial {
    /// The earliest version of the stored format that can state it.
    pub fn format(&self) -> u32 {
        let Input { arguments, regions, globals, answers, seed, halt_at, .. } = self.input.clone();
        let has_list = arguments.iter().any(|argument| matches!(argument, Argument::Scalars(_)));
        let in_first_format = Input { arguments, regions, globals, answers, seed, halt_at, ..Input::default() };
        if has_list || self.input != in_first_format { 2 } else { 1 }
    }
}

/// The JSON form of a trial. Arguments are strings, because many JSON readers round large numbers.
#[derive(Serialize, Deserialize)]
struct Written {
    function: String,
    arguments: Vec<String>,
    regions: Vec<WrittenRegion>,
    globals: Vec<String>,
    answers: Vec<i64>,
    seed: u64,
    halt_at: Option<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    replies: Vec<WrittenReply>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    variables: Vec<WrittenVariable>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    callable: BTreeSet<usize>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    calls_keep_memory: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    never_returns: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    read_only: BTreeSet<usize>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    allocations_may_fail: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    calls_write_arguments: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rounding: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct WrittenRegion {
    #[serde(with = "hex")]
    bytes: Vec<u8>,
    exclusive: bool,
}

#[derive(Serialize, Deserialize)]
struct WrittenReply {
    call: usize,
    value: String,
}

#[derive(Serialize, Deserialize)]
struct WrittenVariable {
    name: String,
    #[serde(with = "hex")]
    bytes: Vec<u8>,
}

impl From<Trial> for Written {
    fn from(Trial { function, input }: Trial) -> Self {
        let region = |Region { bytes, exclusive }| WrittenRegion { bytes, exclusive };
        let variable = |(name, bytes): (Arc<str>, _)| WrittenVariable { name: name.to_string(), bytes };
        Self {
            function: function.to_string(),
            arguments: input.arguments.iter().map(Argument::to_string).collect(),
            regions: input.regions.into_iter().map(region).collect(),
            globals: input.globals.iter().map(ToString::to_string).collect(),
            answers: input.answers,
            seed: input.seed,
            halt_at: input.halt_at,
            replies: input
                .replies
                .iter()
                .map(|(&call, value)| WrittenReply { call, value: value.to_string() })
                .collect(),
            variables: input.variables.into_iter().map(variable).collect(),
            callable: input.callable,
            calls_keep_memory: input.calls_keep_memory,
            never_returns: input.never_returns.map(|name| name.to_string()),
            read_only: input.read_only,
            allocations_may_fail: input.allocations_may_fail,
            calls_write_arguments: input.calls_write_arguments,
            rounding: input.rounding.map(|rounding| rounding.name().to_owned()),
        }
    }
}

impl TryFrom<Written> for Trial {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let region = |WrittenRegion { bytes, exclusive }| Region { bytes, exclusive };
        let reply = |reply: &WrittenReply| Ok((reply.call, parse_value(&reply.value)?));
        let rounding = |name: String| Rounding::named(&name).ok_or_else(|| format!("`{name}` is no rounding mode"));
        let input = Input {
            arguments: written.arguments.iter().map(|text| parse_value(text)).collect::<Result<_, _>>()?,
            regions: written.regions.into_iter().map(region).collect(),
            globals: written.globals.into_iter().map(Arc::from).collect(),
            answers: written.answers,
            seed: written.seed,
            halt_at: written.halt_at,
            replies: written.replies.iter().map(reply).collect::<Result<_, String>>()?,
            variables: written.variables.into_iter().map(|it| (it.name.into(), it.bytes)).collect(),
            callable: written.callable,
            calls_keep_memory: written.calls_keep_memory,
            never_returns: written.never_returns.map(Arc::from),
            read_only: written.read_only,
            allocations_may_fail: written.allocations_may_fail,
            calls_write_arguments: written.calls_write_arguments,
            rounding: written.rounding.map(rounding).transpose()?,
        };
        Ok(Self { function: written.function.into(), input })
    }
}
