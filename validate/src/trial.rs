//! A function with one input, and its form in a file.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use thimble_reference::interpreter::{Argument, Input, Region};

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

/// Arguments are strings, as many readers of JSON round large numbers.
#[derive(Serialize, Deserialize)]
struct Written {
    function: String,
    arguments: Vec<String>,
    regions: Vec<WrittenRegion>,
    globals: Vec<String>,
    answers: Vec<i64>,
    seed: u64,
    halt_at: Option<usize>,
}

#[derive(Serialize, Deserialize)]
struct WrittenRegion {
    #[serde(with = "hex")]
    bytes: Vec<u8>,
    exclusive: bool,
}

impl From<Trial> for Written {
    fn from(Trial { function, input }: Trial) -> Self {
        let argument = |argument| match argument {
            Argument::Integer(pattern @ ..=0xFFFF) => pattern.to_string(),
            Argument::Integer(pattern) => format!("{pattern:#x}"),
            Argument::Undef => "undef".to_owned(),
            Argument::Poison => "poison".to_owned(),
        };
        let Input { arguments, regions, globals, answers, seed, halt_at } = input;
        Self {
            function: function.to_string(),
            arguments: arguments.into_iter().map(argument).collect(),
            regions: regions
                .into_iter()
                .map(|Region { bytes, exclusive }| WrittenRegion { bytes, exclusive })
                .collect(),
            globals: globals.iter().map(ToString::to_string).collect(),
            answers,
            seed,
            halt_at,
        }
    }
}

impl TryFrom<Written> for Trial {
    type Error = String;

    fn try_from(
        Written { function, arguments, regions, globals, answers, seed, halt_at }: Written,
    ) -> Result<Self, String> {
        let arguments = arguments.iter().map(|text| parse_argument(text)).collect::<Result<_, _>>()?;
        let regions =
            regions.into_iter().map(|WrittenRegion { bytes, exclusive }| Region { bytes, exclusive }).collect();
        let globals = globals.into_iter().map(Arc::from).collect();
        Ok(Self { function: function.into(), input: Input { arguments, regions, globals, answers, seed, halt_at } })
    }
}
