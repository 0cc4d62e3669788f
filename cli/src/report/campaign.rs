//! The report on a campaign: its findings by kind, and what its cases covered.

use std::cmp::Reverse;
use std::fs;
use std::path::Path;

use thimble_fuzz::Finding;
use thimble_fuzz::campaign::{Cause, Merged, Tally};
use thimble_fuzz::validation::Divergence;
use thimble_ir::{Function, Module, Quoted};
use thimble_reference::interpreter::Program;

use super::check::show_run;
use super::page::{Details, Entry, Page, Table, Tone, View};
use crate::fuzz::files::read_trial;
use crate::fuzz::progress::{headline, totals};
use crate::outcome::{Failure, Status};
use crate::picture::Graph;
use crate::{input, merge};

/// How much of a result is quoted if it is no valid module.
const MAX_QUOTED: usize = 20_000;

pub fn page(folder: &Path) -> Result<(Page, Status), Failure> {
    let merged = Merged::open(folder).map_err(Failure::new)?;
    let mut findings: Vec<&Finding> = merged.findings.iter().collect();
    findings.sort_by_key(|finding| (finding.kind, finding.instructions));
    let entry = |finding: &Finding| {
        let details = details(finding, merged.folder_of(finding).expect("each finding was located"))?;
        Ok(Entry::new(finding.name.clone(), (finding.kind.name(), Tone::Bad), headline(finding), &details))
    };
    let origin = &merged.origin;
    let summary = [
        totals(merged.tally, merged.seconds, findings.len()),
        format!("tested: {}", origin.subject),
        format!("cases: {}", merged.source.replace(',', ", ")),
        format!("versions: {}", origin.list_versions()),
    ];
    let page = Page {
        title: format!("Campaign with seed {}", origin.seed),
        summary: summary.into_iter().chain(merge::lacks(&merged)).collect(),
        tables: vec![causes(&merged), coverage(&merged)],
        entries: findings.into_iter().map(entry).collect::<Result<_, Failure>>()?,
    };
    Ok((page, merge::status(&merged)))
}

fn details(finding: &Finding, folder: &Path) -> Result<Details, Failure> {
    let readme = fs::read_to_string(folder.join("README.txt")).unwrap_or_else(|_| finding.detail.clone());
    let readme = (folder.display().to_string(), readme);
    let before = match input::read_module(&folder.join("before.ll")) {
        Ok(before) => before,
        // The folder may have been removed, or the finding may be about the reader.
        Err(Failure::Message(why)) => {
            return Ok(Details { notes: vec![readme, ("No graph".to_owned(), why)], ..Details::default() });
        }
        Err(failure) => return Err(failure),
    };
    let result = fs::read(folder.join("after.ll")).ok();
    let after = result.clone().and_then(|text| Module::parse(text).ok());
    let input = folder.join("input.json");
    let trial = input.exists().then(|| read_trial(&input, &before)).transpose()?;
    let mut functions: Vec<&Function> = before.functions().iter().collect();
    functions.sort_by_key(|function| trial.as_ref().is_none_or(|trial| trial.function != function.signature().name));
    // What crashed or hung may have been the ranger.
    let graph = |title, function| match finding.kind.is_vague() {
        true => Graph::new(title, function, None),
        false => Graph::of_code(title, function),
    };
    let mut details = Details::default();
    for function in functions {
        let name = &function.signature().name;
        let new = after.as_ref().and_then(|after| after.function(name)).map(|it| graph("after", it));
        let graphs: Vec<_> = [graph("before", function)].into_iter().chain(new).collect();
        details.views.push(View::new(format!("@{}", Quoted(name)), graphs));
    }
    if let (Some(trial), Some(after)) = (trial, &after)
        && let [Some(old), Some(new)] = [&before, after].map(|module| Program::named(module, &trial.function))
        && let Some(divergence) = Divergence::on([old, new], trial.input)
    {
        show_run(&mut details, [old.function, new.function], &divergence);
    }
    details.notes.push(readme);
    if let (Some(text), None) = (result, &after) {
        details.notes.push(("The result".to_owned(), format!("{:.MAX_QUOTED$}", String::from_utf8_lossy(&text))));
    }
    Ok(details)
}

fn causes(merged: &Merged) -> Table {
    let row = |Cause { kind, cause, count, .. }: &Cause| vec![kind.to_string(), cause.clone(), count.to_string()];
    Table { title: "Failures", head: vec!["kind", "cause", "cases"], rows: merged.causes.iter().map(row).collect() }
}

fn coverage(merged: &Merged) -> Table {
    let mut constructs: Vec<_> = merged.coverage.iter().collect();
    constructs.sort_by_key(|(_, tally)| Reverse(tally.cases));
    let row = |(name, &Tally { cases, changed, unjudged, failed, .. }): (&String, &Tally)| {
        let share = |part: u64, whole: u64| format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64);
        let shares = [share(cases, merged.tally.cases), share(changed, cases), share(unjudged, cases)];
        [name.clone(), cases.to_string()].into_iter().chain(shares).chain([failed.to_string()]).collect()
    };
    Table {
        title: "What the cases covered",
        head: vec!["cases with", "number", "of all", "changed", "not judged", "failed"],
        rows: constructs.into_iter().map(row).collect(),
    }
}
