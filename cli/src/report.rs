//! `thimble report`: one HTML file that shows an optimization, a check or a campaign.

mod campaign;
mod check;
mod claims;
mod optimization;
mod page;
mod steps;
mod wording;

use std::path::{Path, PathBuf};

use crate::opt::schedule::with_deep_stack;
use crate::outcome::{Failure, Outcome};
use crate::output::{self, Files};
use crate::terminal::say;

const EXAMPLES: &str = "Examples:
  thimble report opt program.ll -o program.html
  thimble report opt program.ll --passes thread --function main
  thimble report check before.ll after.ll
  thimble report check before.ll --pipeline 'default<O2>'
  thimble report campaign findings-7

The exit code is that of `opt`, `check` or `merge` on the same input.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    topic: Topic,
    /// Where the page goes; `-` is standard output
    #[arg(short, long, value_name = "FILE", default_value = "report.html", global = true)]
    output: PathBuf,
    /// Quote source lines from the files under this folder, to which debug information's names are relative
    /// [default: the current folder, and only files that have the checksum in the debug information]
    #[arg(long, value_name = "DIR", global = true)]
    source: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Topic {
    /// Optimize a module, and show what was done, why it is right, and what was refused
    #[command(after_help = EXAMPLES)]
    Opt(optimization::Arguments),
    /// Check any optimizer's result, and show each verdict
    #[command(after_help = EXAMPLES)]
    Check(Box<crate::check::Question>),
    /// Show the findings of a campaign, and what its cases covered
    #[command(after_help = EXAMPLES)]
    Campaign {
        /// The `--out` folder of `thimble fuzz`, `merge` or `gate`
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

impl Topic {
    /// What the report is made from.
    fn files(&self) -> Files {
        let is_stored =
            |path: &Path| path.extension().is_some_and(|it| ["json", "ll", "txt", "md"].iter().any(|&own| it == own));
        match self {
            Self::Opt(arguments) => Files::default().inputs([&arguments.input]),
            Self::Check(question) => question.files(),
            Self::Campaign { folder } => Files::default().folders([folder], is_stored),
        }
    }
}

/// Runs `thimble report`.
pub fn run(Arguments { topic, output, source }: &Arguments) -> Outcome {
    topic.files().results([output]).claim()?;
    let source = source.as_deref();
    if let Some(source) = source.filter(|source| !source.is_dir()) {
        return Err(Failure::new(format_args!("--source {} is no folder", source.display())));
    }
    let (page, status) = match topic {
        Topic::Opt(arguments) => with_deep_stack(|| optimization::page(arguments, source))?,
        Topic::Check(question) if question.is_stepwise() => steps::page(question)?,
        Topic::Check(question) => check::page(question, source)?,
        Topic::Campaign { folder } => campaign::page(folder)?,
    };
    page.summary.iter().for_each(say);
    output::write(output, |out| page.write(out))?;
    Ok(status)
}
