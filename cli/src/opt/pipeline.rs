//! The list of passes, as `--passes` spells it.

use std::fmt;
use std::str::FromStr;

use thimble_passes::Pass;

/// Passes, in the order in which they run.
#[derive(Clone)]
pub struct Pipeline(pub Vec<Pass>);

impl Pipeline {
    /// The help of `--passes`.
    pub fn help() -> String {
        format!("The passes to run, with commas between them, or `none`. Any of: {}", names(Pass::ALL).join(", "))
    }
}

fn names(passes: &[Pass]) -> Vec<String> {
    passes.iter().map(Pass::to_string).collect()
}

impl Default for Pipeline {
    fn default() -> Self {
        Self(Pass::DEFAULT_PIPELINE.to_vec())
    }
}

impl FromStr for Pipeline {
    type Err = <Pass as FromStr>::Err;

    fn from_str(list: &str) -> Result<Self, Self::Err> {
        if list == "none" {
            return Ok(Self(Vec::new()));
        }
        list.split(',').map(|name| name.trim().parse()).collect::<Result<_, _>>().map(Self)
    }
}

impl fmt::Display for Pipeline {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() { out.write_str("none") } else { out.write_str(&names(&self.0).join(",")) }
    }
}
