//! The files that show a finding to whoever must fix it.

use thimble_ir::{Module, Quoted};
use thimble_reference::interpreter::{Difference, Judgement, Program, judge};
use thimble_report::run::{describe_behaviour, describe_input};
use thimble_report::{Comparison, Expectation, Issue, LitTest, Runs};
use thimble_validate::{Divergence, Trial};

use super::{Finding, alive};
use crate::driver::{self, Driver};
use crate::{Case, Failure, Kind, Stored};

/// Each file of a finding's folder but `finding.json`, by name.
pub(super) fn of(finding: &Finding, case: &Case, failure: &Failure) -> Vec<(&'static str, Vec<u8>)> {
    let before = failure.before.clone().unwrap_or_else(|| case.module.to_bytes());
    let before_text = String::from_utf8_lossy(&before).into_owned();
    let after_text = failure.after.as_deref().map(String::from_utf8_lossy);
    let after = failure.after.clone().filter(|_| failure.before.is_none()).and_then(|text| Module::parse(text).ok());
    let run = after.as_ref().zip(failure.trial.as_ref());
    let drivers = run.and_then(|(after, trial)| Driver::showing(&case.module, after, trial));
    let expectation = expectation(finding.kind, drivers.as_ref(), after_text.as_deref());
    let test =
        finding.command.as_deref().zip(expectation).and_then(|(command, it)| LitTest::new(command, &before_text, it));

    let mut files = vec![("before.ll", before)];
    files.extend(failure.after.clone().map(|after| ("after.ll", after)));
    files.extend(failure.trial.as_ref().map(|trial| ("input.json", trial.to_json().into())));
    let pair = run.and_then(|(after, trial)| alive::pair(&case.module, after, &trial.function));
    files.extend(pair.map(|pair| ("alive.ll", pair)));
    files.extend(
        ["lli-before.ll", "lli-after.ll"].into_iter().zip(drivers.into_iter().flatten().map(|it| it.text.into())),
    );
    files.extend(test.as_ref().map(|test| ("test.ll", test.to_string().into())));

    let mut issue = start_issue(finding, failure, &before_text, after_text.as_deref());
    run.into_iter().for_each(|(after, trial)| add_run(&mut issue, case, after, trial));
    end_issue(&mut issue, finding, test.as_ref());
    files.push(("issue.md", issue.to_string().into()));
    let names: Vec<_> = files.iter().map(|(name, _)| *name).collect();
    files.push(("README.txt", readme(finding, &names).into()));
    files
}

/// What a regression test can check. There is nothing to check if the result may be correct.
fn expectation<'a>(kind: Kind, drivers: Option<&[Driver; 2]>, after: Option<&'a str>) -> Option<Expectation<'a>> {
    match (kind, drivers) {
        (Kind::Crash | Kind::InvalidIr, _) => Some(Expectation::Succeeds),
        (Kind::Hang, _) => Some(Expectation::Ends),
        (Kind::WrongResult | Kind::Endless, Some([right, wrong])) => Some(Expectation::Prints(right.harness(wrong))),
        (Kind::WrongResult | Kind::Endless, None) => after.map(Expectation::Differs),
        (Kind::Disagreement | Kind::Unproved | Kind::Unrunnable, _) => None,
    }
}

fn start_issue(finding: &Finding, failure: &Failure, before: &str, after: Option<&str>) -> Issue {
    let Finding { kind, cause, detail, command, origin, .. } = finding;
    let label = match kind {
        Kind::Crash => "Crash",
        Kind::Hang => "Hang",
        Kind::InvalidIr => "Invalid IR",
        Kind::WrongResult | Kind::Endless => "Miscompilation",
        Kind::Disagreement => "Disagreement",
        Kind::Unproved | Kind::Unrunnable => "Result that could not be checked",
    };
    let mut issue = Issue::new(finding.pass.as_deref(), &format!("{label}: {cause}"));
    issue.code("", detail).heading("To reproduce");
    match command {
        Some(command) => issue.code("sh", &reading_before(command)),
        None => issue.code("sh", &replay(finding, failure.trial.is_some())),
    };
    issue.text("before.ll is:").code("llvm", before);
    if let Some(after) = after {
        let is_shown = |line: &&str| !line.starts_with("; ModuleID") && !line.starts_with("source_filename");
        issue.text("The result is:").code("llvm", &after.lines().filter(is_shown).collect::<Vec<_>>().join("\n"));
    }
    if command.as_ref().is_some_and(|command| !origin.subject.starts_with(command)) {
        issue.text("The same module also fails with the command that it was found with:").code("sh", &origin.subject);
    }
    issue
}

/// A command with `before.ll` as its input.
fn reading_before(command: &str) -> String {
    if command.contains(['|', ';', '&', '#', '\n']) {
        format!("(\n{command}\n) < before.ll")
    } else {
        format!("{command} < before.ll")
    }
}

/// Adds the input, and what each of the two does on it.
fn add_run(issue: &mut Issue, case: &Case, after: &Module, trial: &Trial) {
    let (old, Some(new)) = (case.program(trial), Program::named(after, &trial.function)) else { return };
    let loads = Divergence::on([old, new], trial.input.clone()).map_or(Vec::new(), |divergence| divergence.loads);
    issue.heading("The run that differs").text(&format!("Call @{} with this input:", Quoted(&trial.function)));
    issue.code("", &describe_input(old.function, &trial.input, &loads).join("\n"));
    let Judgement::Refuted(runs) = judge(old, new, &trial.input, case.fuel) else { return };
    let last = match runs.difference {
        Difference::Event(number) | Difference::MemoryAtEvent(number) => number,
        _ => runs.before.events.len(),
    };
    for (title, run) in
        [("Expected, as the original does:", &runs.before), ("Actual, as the result does:", &runs.after)]
    {
        issue.text(title).code("", &describe_behaviour(run, last).join("\n"));
    }
    if matches!(runs.difference, Difference::Memory | Difference::MemoryAtEvent(_)) {
        issue.text(&format!("They differ in memory: {runs}."));
    }
    let runs = Runs { function: &trial.function, input: &trial.input, counterexample: &runs };
    if let Some(first) = Comparison::new([&case.module, after], Some(runs)).describe_first() {
        issue.text("The first instruction that differs:").code("", &first);
    }
}

fn end_issue(issue: &mut Issue, Finding { origin, case, .. }: &Finding, test: Option<&LitTest>) {
    issue.heading("Regression test");
    match test {
        Some(test) => issue.text(test.scope()).code("llvm", &test.to_string()),
        None => issue.text("There is none, as no RUN line with LLVM's tools shows this failure."),
    };
    let found = format!("Found by Thimble with seed {}, in case {case}.", origin.seed);
    issue.heading("Versions").text(&origin.list_versions()).text(&found);
}

/// The command that tests `before.ll` as the campaign did.
fn replay(Finding { case_seed, origin, .. }: &Finding, has_input: bool) -> String {
    let input = if has_input { " --input input.json" } else { "" };
    format!("thimble reduce before.ll --interesting --seed {case_seed}{input} {}", origin.flags).trim_end().to_owned()
}

/// What happened, and how to see it again with these files.
fn readme(finding: &Finding, files: &[&str]) -> String {
    let Finding { kind, cause, detail, case, instructions, original_instructions, origin, .. } = finding;
    let line = |title, text: &Option<String>| text.as_ref().map_or(String::new(), |text| format!("{title:10}{text}\n"));
    let commands = [
        ("before.ll", replay(finding, files.contains(&"input.json"))),
        ("input.json", "thimble run before.ll --input input.json".to_owned()),
        ("input.json", "thimble run after.ll --input input.json".to_owned()),
        ("alive.ll", "alive-tv alive.ll".to_owned()),
        ("lli-before.ll", format!("{} lli-before.ll", driver::COMMAND)),
        ("lli-after.ll", format!("{} lli-after.ll", driver::COMMAND)),
    ];
    let commands =
        commands.iter().filter(|(needed, _)| files.contains(needed)).map(|(_, command)| format!("  {command}\n"));
    format!(
        "{kind}: {cause}\n\n{detail}\n\nTested:   {}\n{}{}Versions: {}\nFound by: seed {}, case {case}\n\
         Size:     {instructions} instructions, from {original_instructions}\n\nTo see it, in this folder:\n{}",
        origin.subject,
        line("Shortest:", &finding.command.clone().filter(|command| *command != origin.subject)),
        line("Pass:", &finding.pass),
        origin.list_versions(),
        origin.seed,
        commands.collect::<String>(),
    )
}
