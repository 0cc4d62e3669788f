//! The report on a campaign: its findings by kind, and what its cases covered.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use thimble_fuzz::Finding;
use thimble_fuzz::campaign::{Cause, MERGED_FILE, Merged, RECORD_FILE, Tally};
use thimble_ir::{Function, Module, Quoted};
use thimble_reference::interpreter::{Judgement, Program, judge};
use thimble_report::{Comparison, Runs};
use thimble_validate::{Divergence, Trial};

use super::check::show_run;
use super::page::{Details, Entry, Page, Table, Tone, View};
use crate::fuzz::files::{FUEL, read_trial};
use crate::fuzz::progress::{headline, totals};
use crate::outcome::{Failure, Status};
use crate::picture::Graph;
use crate::{gate, input, merge};

/// How much of a result is quoted if it is no valid module.
const MAX_QUOTED: usize = 20_000;

pub fn page(folder: &Path) -> Result<(Page, Status), Failure> {
    let campaigns = campaigns_in(folder)?;
    let mut findings: Vec<_> = campaigns.iter().flat_map(|it| it.findings.iter().map(move |one| (it, one))).collect();
    findings.sort_by_key(|(_, finding)| (finding.kind, &finding.pass, finding.instructions));
    let entry = |(merged, finding): (&Merged, &Finding)| {
        let own = merged.folder_of(finding).expect("each finding was located");
        let name = own.strip_prefix(folder).unwrap_or(own).display().to_string();
        Ok(Entry::new(name, (finding.kind.name(), Tone::Bad), headline(finding), &details(finding, own)?))
    };
    let page = Page {
        rows: Vec::new(),
        title: match campaigns[0].campaigns() {
            [only] => format!("Campaign with seed {}", only.origin.seed),
            several => format!("{} campaigns", several.len()),
        },
        summary: campaigns.iter().flat_map(summary).collect(),
        tables: vec![causes(&campaigns), subjects(&campaigns), coverage(&campaigns)],
        entries: findings.into_iter().map(entry).collect::<Result<_, Failure>>()?,
    };
    let status = if page.entries.is_empty() { merge::status(&campaigns[0]) } else { Status::Finding };
    Ok((page, status))
}

/// The campaign in a folder, or one for each part of a gate that had findings in its last run. There is at least one.
fn campaigns_in(folder: &Path) -> Result<Vec<Merged>, Failure> {
    let mut folders = gate::folder::last_run(folder);
    if folders.is_empty() || [RECORD_FILE, MERGED_FILE].iter().any(|file| folder.join(file).exists()) {
        folders = vec![folder.to_owned()];
    }
    folders.iter().map(|folder| Merged::open(folder).map_err(Failure::new)).collect()
}

fn summary(merged: &Merged) -> impl Iterator<Item = String> {
    let lines = [
        totals(merged.tally, merged.seconds, merged.findings.len()),
        format!("tested: {}", merged.origin.subject),
        format!("cases: {}", merged.source.replace(',', ", ")),
        format!("versions: {}", merged.origin.list_versions()),
    ];
    lines.into_iter().chain(merge::lacks(merged))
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
    // The ranger is not run for other kinds of failure, because it may be what crashed or hung.
    let graph = |title, function| match finding.kind.is_vague() {
        true => Graph::new(title, function, None),
        false => Graph::of_code(title, function),
    };
    let mut details = Details::default();
    for function in functions {
        let name = &function.signature().name;
        let new = after.as_ref().and_then(|after| after.function(name)).map(|it| graph("after", it));
        let graphs: Vec<_> = [graph("before", function)].into_iter().chain(new).collect();
        details.views.push(View::new(format!("Graphs of @{}", Quoted(name)), graphs));
    }
    details.comparison = after.as_ref().map(|after| comparison([&before, after], trial.as_ref()));
    if let (Some(trial), Some(after)) = (trial, &after)
        && let [Some(old), Some(new)] = [&before, after].map(|module| Program::named(module, &trial.function))
        && let Some(divergence) = Divergence::on([old, new], trial.input)
    {
        show_run(&mut details, [old.function, new.function], &divergence);
    }
    details.notes.push(readme);
    details.notes.extend(fs::read_to_string(folder.join("issue.md")).map(|text| ("issue.md".to_owned(), text)));
    if let (Some(text), None) = (result, &after) {
        details.notes.push(("The result".to_owned(), format!("{:.MAX_QUOTED$}", String::from_utf8_lossy(&text))));
    }
    Ok(details)
}

fn comparison(modules: [&Module; 2], trial: Option<&Trial>) -> Comparison {
    let judgement = trial.and_then(|trial| {
        let [old, new] = modules.map(|module| Program::named(module, &trial.function));
        Some(judge(old?, new?, &trial.input, FUEL))
    });
    let runs = match (trial, &judgement) {
        (Some(Trial { function, input }), Some(Judgement::Refuted(counterexample))) => {
            Some(Runs { function, input, counterexample })
        }
        _ => None,
    };
    Comparison::new(modules, runs)
}

/// A row for each cause. It names the pass at fault, or else the subject if there are several.
fn causes(campaigns: &[Merged]) -> Table {
    let (parts, mut rows) = (campaigns.iter().flat_map(Merged::campaigns), Vec::new());
    let has_several = campaigns.iter().any(|merged| merged.campaigns().len() > 1);
    for merged in parts {
        for Cause { kind, cause, pass, count, .. } in &merged.causes {
            let culprit = pass.clone().or(has_several.then(|| merged.origin.subject.clone())).unwrap_or_default();
            rows.push(vec![culprit, kind.to_string(), cause.clone(), count.to_string()]);
        }
    }
    Table { title: "Failures", head: vec!["in", "kind", "cause", "cases"], rows }
}

/// A row for each campaign of a merge, and for each pass of `--each-pass`.
fn subjects(campaigns: &[Merged]) -> Table {
    let parts = campaigns.iter().map(Merged::campaigns).filter(|parts| parts.len() > 1).flatten();
    let tallies = parts.map(|it| (&it.origin.subject, &it.tally)).chain(campaigns.iter().flat_map(|it| &it.turns));
    let all = campaigns.iter().map(|merged| merged.tally.cases).sum();
    tally_table("What was tested", "subject", tallies.map(|(name, &tally)| (name, tally)).collect(), all)
}

fn coverage(campaigns: &[Merged]) -> Table {
    let (mut constructs, all) = (BTreeMap::new(), campaigns.iter().map(|merged| merged.tally.cases).sum());
    for (name, &tally) in campaigns.iter().flat_map(|merged| &merged.coverage) {
        *constructs.entry(name).or_insert_with(Tally::default) += tally;
    }
    let mut constructs: Vec<_> = constructs.into_iter().collect();
    constructs.sort_by_key(|(_, tally)| Reverse(tally.cases));
    tally_table("What the cases covered", "cases with", constructs, all)
}

fn tally_table(title: &'static str, first: &'static str, tallies: Vec<(&String, Tally)>, all: u64) -> Table {
    let row = |(name, Tally { cases, changed, unjudged, failed, .. }): (&String, Tally)| {
        let share = |part: u64, whole: u64| format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64);
        let shares = [share(cases, all), share(changed, cases), share(unjudged, cases)];
        [name.clone(), cases.to_string()].into_iter().chain(shares).chain([failed.to_string()]).collect()
    };
    let head = vec![first, "number", "of all", "changed", "not judged", "failed"];
    Table { title, head, rows: tallies.into_iter().map(row).collect() }
}
