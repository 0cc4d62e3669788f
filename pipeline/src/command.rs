//! A shell command that runs `opt`, once or in several stages, with pipelines that can be changed.
//!
//! It does not find an `opt` that is run by a script, by `sh -c` or in a command substitution.

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use thimble_process::Shell;

use crate::Pipeline;
use crate::pipeline::is_alias;
use crate::words::{SimpleCommand, Word, simple_commands};

/// The programs and shell keywords that run the rest of their arguments as a command.
const WRAPPERS: [&str; 11] =
    ["env", "exec", "command", "nice", "timeout", "time", "taskset", "{", "then", "else", "do"];
const LEVELS: [&str; 6] = ["O0", "O1", "O2", "O3", "Os", "Oz"];
/// The pass that changes nothing. It stands for an empty pipeline.
const VERIFY: &str = "verify";
const EXPANSION_LIMIT: Duration = Duration::from_secs(60);

/// A command with at least one `opt` in it. `Display` prints the command with its current pipelines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OptCommand {
    text: String,
    pub(crate) stages: Vec<Stage>,
    is_plain: bool,
}

/// One run of `opt`. The ranges are byte offsets in the command's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Stage {
    program: Range<usize>,
    /// The options that give its pipeline. If it has none, this is the empty range after its last word.
    options: Vec<Range<usize>>,
    end: usize,
    pub pipeline: Pipeline,
}

impl OptCommand {
    /// Parses a command, or returns `None` if no `opt` is found in it. An `opt` that only verifies does not count.
    pub fn parse(text: &str) -> Option<Self> {
        let commands = simple_commands(text)?;
        let stages: Vec<_> =
            commands.iter().filter_map(Stage::of).filter(|it| it.pipeline.passes() != [VERIFY]).collect();
        let is_plain = matches!(&commands[..], [only] if !only.has_redirection && only.words.first().is_some_and(|it| is_opt(&it.value)));
        (!stages.is_empty()).then(|| Self { text: text.to_owned(), stages, is_plain })
    }

    /// The passes of all its stages, in order and with their parameters.
    pub fn passes(&self) -> impl Iterator<Item = &str> {
        self.stages.iter().flat_map(|stage| stage.pipeline.passes())
    }

    /// The only pass, if the command is a single `opt` with a single pass, so that nothing else can be at fault.
    pub fn sole_pass(&self) -> Option<&str> {
        let passes: Vec<_> = self.passes().collect();
        let &[pass] = &passes[..] else { return None };
        (self.is_plain && !is_alias(pass) && !pass.contains(['$', '`'])).then_some(pass)
    }

    /// The arguments as they were in the parsed text, if the command is a single `opt` and nothing else.
    pub fn arguments(&self) -> Option<&str> {
        self.is_plain.then(|| self.text[self.stages[0].program.end..self.stages[0].end].trim_start())
    }

    /// The command with this pipeline given to the first `opt` that has none. `None` if every `opt` has one.
    pub fn with_pipeline(&self, pipeline: Pipeline) -> Option<Self> {
        let mut command = self.clone();
        command.stages.iter_mut().find(|stage| stage.pipeline.passes().is_empty())?.pipeline = pipeline;
        Some(command)
    }

    /// The command with only those of [`Self::passes`] whose indices satisfy `is_kept`.
    pub fn keeping(&self, is_kept: impl Fn(usize) -> bool) -> Self {
        let (mut command, mut numbers) = (self.clone(), 0..);
        command.stages.iter_mut().for_each(|stage| stage.pipeline.retain(&mut || numbers.next().is_some_and(&is_kept)));
        command
    }

    /// The command up to its last pass, if it pipes that pass's result into another program.
    pub fn without_rest_of_pipe(&self) -> Option<String> {
        let last = self.stages.iter().rfind(|stage| !stage.pipeline.passes().is_empty())?;
        self.text[last.end..].trim_start().strip_prefix('|').filter(|rest| !rest.starts_with('|'))?;
        let stages = self.stages.iter().filter(|stage| stage.end <= last.end).cloned().collect();
        Some(Self { text: self.text[..last.end].to_owned(), stages, is_plain: false }.to_string())
    }

    /// The command with each pipeline as `opt` prints it: `-O2` becomes its passes, and each pass has its adaptors, so
    /// any of them can be dropped. This runs the command on an empty module. What `opt` cannot print stays as it is.
    pub fn expand(&self) -> Self {
        let mut expanded = self.clone();
        for (index, stage) in expanded.stages.iter_mut().enumerate().filter(|(_, it)| !it.pipeline.passes().is_empty())
        {
            // A plugin's pass may have no printable name, so fall back to expanding each part separately.
            let by_part =
                || stage.pipeline.parts().map(|part| self.printed(index, Some(&part)).unwrap_or(part)).collect();
            stage.pipeline = self.printed(index, None).unwrap_or_else(by_part);
        }
        expanded
    }

    /// A stage's own pipeline, or the given one, as its `opt` prints it. This runs the whole command, which may change
    /// the directory or set variables.
    fn printed(&self, index: usize, pipeline: Option<&Pipeline>) -> Option<Pipeline> {
        let stage = &self.stages[index];
        let mut edits = pipeline.map_or(Vec::new(), |pipeline| stage.edits(pipeline));
        edits.push((stage.end..stage.end, " -print-pipeline-passes -disable-output -disable-verify >&9".to_owned()));
        let command = format!("exec 9>&1 >/dev/null; {}", self.edited(edits));
        let run = Shell { command: &command, time_limit: EXPANSION_LIMIT, memory_limit: 0, environment: &[] }.run(b"");
        let run = run.ok().filter(|run| !run.messages.contains("Could not parse dumped pass pipeline"))?;
        str::from_utf8(&run.output).ok()?.lines().next()?.parse().ok()
    }

    /// The text with these ranges replaced. They must be in order.
    fn edited(&self, edits: Vec<(Range<usize>, String)>) -> String {
        let mut text = self.text.clone();
        edits.into_iter().rev().for_each(|(range, new)| text.replace_range(range, &new));
        text
    }
}

impl fmt::Display for OptCommand {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.edited(self.stages.iter().flat_map(|stage| stage.edits(&stage.pipeline)).collect()))
    }
}

impl Stage {
    fn of(command: &SimpleCommand) -> Option<Self> {
        let words = from_opt(&command.words)?;
        let (mut options, mut pipeline, mut rest) = (Vec::new(), Pipeline::default(), words[1..].iter());
        while let Some(word) = rest.next() {
            let Some(option) = word.value.strip_prefix("--").or(word.value.strip_prefix('-')) else { continue };
            let (text, last) = match option.split_once('=') {
                Some(("passes" | "p", text)) => (text.to_owned(), word),
                None if matches!(option, "passes" | "p") => rest.next().map(|next| (next.value.clone(), next))?,
                None if LEVELS.contains(&option) => (format!("default<{option}>"), word),
                _ => continue,
            };
            pipeline = text.parse().ok()?;
            options.push(word.span.start..last.span.end);
        }
        let end_of_words = words.last()?.span.end;
        options.extend(options.is_empty().then_some(end_of_words..end_of_words));
        Some(Self { program: words[0].span.clone(), options, end: command.end, pipeline })
    }

    /// The edits to the command's text that make the stage run this pipeline.
    fn edits(&self, pipeline: &Pipeline) -> Vec<(Range<usize>, String)> {
        let (text, space) = (pipeline.to_string(), if self.options[0].is_empty() { " " } else { "" });
        let quoted = shlex::try_quote(if text.is_empty() { VERIFY } else { &text }).unwrap_or_default();
        let texts = [format!("{space}-passes={quoted}")].into_iter().chain(std::iter::repeat(String::new()));
        self.options.iter().cloned().zip(texts).collect()
    }
}

/// The words of a command from its program on, if the program is an `opt`. Assignments and wrappers are skipped.
fn from_opt(words: &[Word]) -> Option<&[Word]> {
    let is_assignment = |word: &Word| word.value.split_once('=').is_some_and(|(name, _)| !name.contains('/'));
    let words = &words[words.iter().position(|word| !is_assignment(word))?..];
    let is_wrapped = WRAPPERS.contains(&file_name(&words[0].value));
    // In `timeout 5 thimble opt`, the program is `thimble`.
    let is_of_wrapper = |word: &Word| {
        let value = &*word.value;
        WRAPPERS.contains(&file_name(value))
            || is_assignment(word)
            || value.starts_with(|it: char| it == '-' || it.is_ascii_digit())
    };
    let words = &words[words.iter().position(|word| !is_wrapped || !is_of_wrapper(word))?..];
    is_opt(&words[0].value).then_some(words)
}

/// Whether a program is `opt`, one such as `opt-22`, or a variable such as `$OPT`.
fn is_opt(program: &str) -> bool {
    let name = file_name(program);
    name == "opt" || name.starts_with("opt-") || name.starts_with('$') && name.trim_end_matches('}').ends_with("OPT")
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
