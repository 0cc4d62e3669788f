//! A small function that Thimble makes shorter than the optimizer can.

use std::time::Duration;

use thimble_fuzz::shrink::shrink;
use thimble_fuzz::{Case, Failure as Miss, Kind, Outcome, Subject, instruction_count};
use thimble_ir::Module;
use thimble_oracle::Oracle;
use thimble_passes::{Options, Pass, optimize};
use thimble_process::{Ending, Shell};
use thimble_report::Issue;
use thimble_validate::inputs::Search;

use super::sites;
use crate::outcome::Failure;
use crate::terminal::counted;

/// How long the optimizer may take for one small function.
const TIME_LIMIT: Duration = Duration::from_secs(60);
/// How many sites an issue lists.
const MAX_PLACES: usize = 20;

/// The optimizer under test, and the target lines of the module that is being examined.
pub struct Optimizer {
    command: String,
    target: String,
}

pub struct Finding {
    pub before: String,
    /// Thimble's result, with every rewrite proved.
    pub after: String,
    /// What the optimizer makes of each.
    optimized: [Module; 2],
}

impl Optimizer {
    /// Fails unless the command gives back IR for an empty function.
    pub fn new(command: String, module: &Module) -> Result<Self, Failure> {
        let declarations = String::from_utf8_lossy(&module.extract_original("")).into_owned();
        let target =
            declarations.lines().filter(|line| line.starts_with("target ")).map(|line| format!("{line}\n")).collect();
        let optimizer = Self { command, target };
        match optimizer.run(&format!("{}define void @f() {{\n  ret void\n}}\n", optimizer.target)) {
            Ok(result) if result.function("f").is_some() => Ok(optimizer),
            Ok(_) => Err(Failure::new(format_args!("`{}` does not write the module that it reads", optimizer.command))),
            Err(cause) => {
                Err(Failure::new(format_args!("`{}` fails on an empty function: {cause}", optimizer.command)))
            }
        }
    }

    fn run(&self, text: &str) -> Result<Module, String> {
        let shell = Shell { command: &self.command, time_limit: TIME_LIMIT, memory_limit: 0, environment: &[] };
        let run = shell.run(text.as_bytes()).map_err(|error| error.to_string())?;
        if run.ending != Ending::Success {
            return Err(run.messages.lines().next().unwrap_or("it gives no message").to_owned());
        }
        Module::parse(crate::input::to_text(run.output)?).map_err(|error| error.to_string())
    }

    /// Returns the module as a finding if Thimble's result is still shorter after the optimizer has run on both.
    fn judge(&self, module: &Module) -> Option<Finding> {
        let (mut improved, mut proved) = (module.clone(), 0);
        for function in improved.functions_mut() {
            proved += optimize(function, &[Pass::Vrp], &Options::default(), Some(&mut Oracle::new())).ok()?.proved;
        }
        let (before, after) = (module.to_string(), (proved > 0).then(|| improved.to_string())?);
        let optimized = [self.run(&before).ok()?, self.run(&after).ok()?];
        let is_whole = optimized.iter().all(|result| result.untouchable().is_empty());
        (is_whole && instruction_count(&optimized[1]) < instruction_count(&optimized[0])).then_some(Finding {
            before,
            after,
            optimized,
        })
    }
}

/// Presents a missed optimization to the shrinker as a failure. The cause must be preserved, or shrinking would usually
/// drift to a simpler missed optimization.
struct Hunt<'a> {
    optimizer: &'a Optimizer,
    cause: &'a str,
}

impl Subject for Hunt<'_> {
    fn name(&self) -> String {
        self.optimizer.command.clone()
    }

    fn test(&self, case: &Case) -> Outcome {
        let is_missed = causes(&case.module).iter().any(|cause| cause == self.cause)
            && self.optimizer.judge(&case.module).is_some();
        if is_missed { miss().into() } else { Outcome::Passed { changed: false } }
    }
}

fn causes(module: &Module) -> Vec<String> {
    module.functions().iter().flat_map(sites::find).flatten().map(|site| site.cause).collect()
}

fn miss() -> Miss {
    Miss::new(Kind::Disagreement, "the optimizer leaves what Thimble removes", "")
}

impl Finding {
    /// Shrinks a slice, if the optimizer misses it.
    pub fn of(slice: &str, cause: &str, optimizer: &Optimizer, tests: usize) -> Option<Self> {
        let mut module = Module::parse(format!("{}\n{slice}", optimizer.target)).ok()?;
        for function in module.functions_mut() {
            optimize(function, &[Pass::CfgClean], &Options::default(), None).ok()?;
        }
        let module = Module::parse(module.to_bytes()).ok()?;
        let finding = optimizer.judge(&module)?;
        // The slice may have a simpler proof than its site had.
        let causes = causes(&module);
        let hunt = Hunt {
            optimizer,
            cause: causes.iter().find(|it| *it == cause).or(causes.last()).map_or(cause, String::as_str),
        };
        let case = Case::new(module, 0, Search { poison: false, undef: false, ..Search::default() });
        let (case, _) = shrink(&hunt, case, miss(), tests, &mut |_| {});
        optimizer.judge(&case.module).or(Some(finding))
    }

    /// The text of a report to the optimizer's makers.
    pub fn issue(&self, cause: &str, places: &[String], optimizer: &Optimizer) -> String {
        let [left, best] = self.optimized.each_ref().map(instruction_count);
        let [left_text, best_text] =
            self.optimized.each_ref().map(|it| it.functions().iter().map(ToString::to_string).collect::<String>());
        let mut issue = Issue::new(None, &format!("Missed optimization: {cause}"));
        issue
            .text(&format!("The optimizer leaves {left} instructions of this function, and could get down to {best}."));
        issue.code("llvm", &self.before).code("sh", &format!("{} < before.ll", optimizer.command));
        issue.heading("Result").code("llvm", &left_text);
        issue.heading("Expected").text("This is what the same command makes of after.ll, which is Thimble's result. Its checker has proved each rewrite.");
        issue.code("llvm", &best_text);
        issue
            .heading("Where it occurs")
            .text(&format!("The module had {} of this cause.", counted(places.len(), "site")));
        issue.code("", &places[..places.len().min(MAX_PLACES)].join("\n"));
        issue.to_string()
    }
}
