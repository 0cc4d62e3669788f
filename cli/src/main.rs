//! The `thimble` command. Files, processes and terminals are handled here, and nowhere in the libraries.
//!
//! Each subcommand is a module with an `Arguments` type and a `run` function, and a line in [`Command`] and in [`main`].

mod cc;
mod check;
mod compare;
mod fuzz;
mod gate;
mod input;
mod merge;
mod missed;
mod opt;
mod outcome;
mod output;
mod picture;
mod prove;
mod ranges;
mod reduce;
mod report;
mod run;
mod steps;
mod terminal;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// The passes make many small, short-lived lists, on which this allocator takes half the time of the C library's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The stack of a thread that proves or interprets, as both recurse. Only the part that is used takes memory.
const STACK_BYTES: usize = 64 << 20;

/// Value ranges and jump threading for LLVM IR, with proofs.
#[derive(Parser)]
#[command(name = "thimble", version, after_help = outcome::EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

// Only the chosen subcommand's flags are built. A doc comment on its `Arguments` would then replace its line here.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Optimize a module, and prove each rewrite
    Opt(opt::Arguments),
    /// Stand in for clang, and optimize each file on the way
    #[command(disable_help_flag = true)]
    Cc(cc::Arguments),
    /// Show where the statistics of two runs of `opt` differ
    Compare(compare::Arguments),
    /// Prove that any optimizer's result refines its input, or find a run that differs
    Check(check::Arguments),
    /// Prove the range operations, or test another compiler's
    Prove(prove::Arguments),
    /// Test an optimizer on many programs, and shrink what fails
    Fuzz(fuzz::Arguments),
    /// Join the shards of a campaign into one list of findings
    Merge(merge::Arguments),
    /// Interpret a function
    Run(run::Arguments),
    /// Shrink a module on which an optimizer fails
    Reduce(reduce::Arguments),
    /// For CI: run proofs, precision, saved cases and seeded fuzzing, and fail on what is new
    Gate(gate::Arguments),
    /// Show the ranges and relations that are known, block by block or along a path
    Ranges(ranges::Arguments),
    /// List what an optimizer has left in a module, and write a small case for each cause
    Missed(missed::Arguments),
    /// Write one HTML file that shows an optimization, a check or a campaign
    Report(report::Arguments),
}

fn main() -> ExitCode {
    outcome::finish(match Cli::parse().command {
        Command::Opt(arguments) => opt::run(&arguments),
        Command::Cc(arguments) => cc::run(&arguments),
        Command::Compare(arguments) => compare::run(&arguments),
        Command::Check(arguments) => check::run(&arguments),
        Command::Prove(arguments) => prove::run(&arguments),
        Command::Fuzz(arguments) => fuzz::run(&arguments),
        Command::Merge(arguments) => merge::run(&arguments),
        Command::Report(arguments) => report::run(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Reduce(arguments) => reduce::run(&arguments),
        Command::Gate(arguments) => gate::run(&arguments),
        Command::Missed(arguments) => missed::run(&arguments),
        Command::Ranges(arguments) => ranges::run(&arguments),
    })
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn a_subcommand_keeps_its_description_when_its_flags_are_built() {
        let descriptions = |command: &clap::Command| -> Vec<String> {
            let subcommands = command.get_subcommands().filter(|it| it.get_name() != "help");
            subcommands.map(|it| it.get_about().unwrap().to_string()).collect()
        };
        let mut command = super::Cli::command();
        let listed = descriptions(&command);
        command.build();
        assert_eq!(descriptions(&command), listed);
    }
}
