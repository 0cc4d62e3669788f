//! The report on a check: each function with its verdict, and what that rests on.

use std::path::Path;

use thimble_certificate::simulation::{CutPoint, Expr, Name, Place, Statement};
use thimble_ir::{Function, Quoted};
use thimble_report::run::describe_input;
use thimble_validate::{Cause, Divergence, Judged, Verdict};

use super::page::{Details, Entry, Ground, Item, Page, Tone, View};
use super::wording::Wording;
use crate::check::{self, Question, Sources};
use crate::outcome::{Failure, Status};
use crate::picture::sources::SourceLines;
use crate::picture::{Graph, Mark};
use crate::terminal::counted;

pub fn page(question: &Question, source: Option<&Path>) -> Result<(Page, Status), Failure> {
    let sources = Sources::read(question)?;
    let (findings, modules) = (check::judge(question, &sources)?, sources.modules());
    let lines = modules.map(|module| SourceLines::new(module, source));
    let entry = |judged: &Judged| entry(judged, [0, 1].map(|it| modules[it].function(&judged.names[it])), &lines);
    let mut entries: Vec<Entry> = findings.functions.iter().map(entry).collect();
    entries.sort_by_key(|entry| entry.tone);
    let count = |group| format!("{} {group}", entries.iter().filter(|entry| entry.group == group).count());
    let mut summary = vec![["identical", "proved", "unknown", "refuted"].map(count).join(", ")];
    summary.extend(check::gaps(&findings, &sources));
    for (side, group, names) in [(1, "added", &findings.added), (0, "removed", &findings.removed)] {
        for name in names {
            let view = |function| View::new("The whole function", [Graph::new(group, function, Some(&lines[side]))]);
            let views = modules[side].function(name).map(view).into_iter().collect();
            let details = Details { views, ..Details::default() };
            entries.push(Entry::new(format!("@{}", Quoted(name)), (group, Tone::Plain), String::new(), &details));
        }
    }
    Ok((
        Page { title: format!("{}, checked", sources.name()), summary, rows: Vec::new(), tables: Vec::new(), entries },
        findings.conclusion().into(),
    ))
}

/// A function that the reader does not understand has a verdict, but no graph.
fn entry(judged: &Judged, functions: [Option<&Function>; 2], lines: &[SourceLines; 2]) -> Entry {
    let Judged { names, verdict, .. } = judged;
    let mut details = match functions {
        [Some(before), Some(after)] => details(verdict, [before, after], lines),
        _ => Details::default(),
    };
    let (group, summary) = match verdict {
        Verdict::Identical => (("identical", Tone::Plain), String::new()),
        Verdict::Proved(simulation) => (("proved", Tone::Good), counted(simulation.cut_points.len(), "cut point")),
        Verdict::Unknown(doubt) => {
            details.notes.push(("What could not be matched".to_owned(), doubt.explanation.clone()));
            (("unknown", Tone::Doubtful), check::runs(judged, doubt))
        }
        Verdict::Refuted(divergence) => (("refuted", Tone::Bad), divergence.difference.clone()),
    };
    Entry::new(format!("@{}", Quoted(&names[0])), group, summary, &details)
}

fn details(verdict: &Verdict, functions: [&Function; 2], lines: &[SourceLines; 2]) -> Details {
    let graph = |side: usize, title| Graph::new(title, functions[side], Some(&lines[side]));
    let graphs = match verdict {
        Verdict::Identical => vec![graph(0, "identical")],
        _ => vec![graph(0, "before"), graph(1, "after")],
    };
    let mut details = Details { views: vec![View::new("The whole function", graphs)], ..Details::default() };
    match verdict {
        Verdict::Identical => {}
        Verdict::Proved(simulation) => {
            let wordings = functions.map(Wording::new);
            details.items.extend(simulation.cut_points.iter().map(|it| cut_point(it, &wordings, &lines[0])));
        }
        Verdict::Unknown(doubt) => {
            if let Cause::Obstacle(obstacle) = &doubt.cause {
                let graphs = details.views[0].graphs.iter_mut();
                graphs.zip(marks(obstacle.place, functions)).for_each(|(graph, mark)| graph.marked = mark);
            }
        }
        Verdict::Refuted(divergence) => show_run(&mut details, functions, divergence),
    }
    details
}

/// Adds a run that differs to details whose first view has these two functions.
pub fn show_run(details: &mut Details, functions: [&Function; 2], divergence: &Divergence) {
    let input = describe_input(functions[0], &divergence.trial.input, &divergence.loads).join("\n");
    details.notes.insert(0, ("The run that differs".to_owned(), format!("{}\n{input}", divergence.difference)));
    for (graph, path) in details.views[0].graphs.iter_mut().zip(&divergence.paths) {
        graph.marked = Mark::along(path);
    }
    details.run = Some([0, 1].map(|side| {
        let wording = Wording::new(functions[side]);
        let mut labels: Vec<_> = divergence.paths[side].iter().map(|&block| wording.block(block)).collect();
        if divergence.omitted[side] > 0 {
            labels.insert(labels.len() / 2, format!("({} more)", divergence.omitted[side]));
        }
        labels
    }));
}

fn marks(place: Place, functions: [&Function; 2]) -> [Mark; 2] {
    [0, 1].map(|side| Mark::along(functions[side].block_of(place[side]).as_slice()))
}

fn cut_point(cut_point: &CutPoint, [before, after]: &[Wording; 2], lines: &SourceLines) -> Item {
    let block = |wording: &Wording, value| wording.function.block_of(value).map(|block| wording.block(block));
    let [old, new] =
        [block(before, cut_point.place[0]), block(after, cut_point.place[1])].map(Option::unwrap_or_default);
    let said = |expr: &Expr| expression(expr, before);
    let statement = |statement: &Statement| match statement {
        Statement::Stands(new, old) => format!("the result's {} refines {}", after.value(*new), said(old)),
        Statement::Same(first, second) => format!("{} is {}", said(&Expr::Name(*first)), said(second)),
        Statement::Refines(first, second) => format!("{} refines {}", said(first), said(second)),
        Statement::Within(Expr::Name(Name::Value(value)), intervals) => before.within(*value, intervals, [0, 0]),
        Statement::Within(expr, intervals) => {
            let intervals: Vec<_> = intervals.iter().map(|(low, high)| format!("[{low}, {high}]")).collect();
            format!("{} is in {}", said(expr), intervals.join(" or "))
        }
        Statement::Defined(expr) => format!("{} is neither poison nor undef", said(expr)),
        Statement::Accessible(access) => {
            format!("the original has made an access like `{}`", before.instruction(*access).trim())
        }
        Statement::Differs(writer) => format!("memory may differ at `{}`", before.instruction(*writer).trim()),
    };
    let onward = format!("every path on was followed, in {}", counted(cut_point.steps.len(), "step"));
    Item {
        section: "Cut points of the proof",
        title: format!("{old} with the result's {new}"),
        source: lines.of_value(before.function, cut_point.place[0]),
        view: 0,
        marks: marks(cut_point.place, [before.function, after.function]).into(),
        grounds: cut_point.invariant.iter().map(statement).chain([onward]).map(Ground::Text).collect(),
    }
}

fn expression(expr: &Expr, before: &Wording) -> String {
    match expr {
        Expr::Name(Name::Value(value)) => before.value(*value),
        Expr::Name(Name::Contents(access)) => {
            let (address, _) = before.function.access(*access).expect("only an access has contents");
            format!("the memory at {}", before.value(address))
        }
        Expr::Constant(_, pattern) => pattern.to_string(),
        Expr::Undef(_) => "undef".to_owned(),
        Expr::Displaced(operands) => {
            format!("{} plus {} bytes", expression(&operands[0], before), expression(&operands[1], before))
        }
        Expr::Operation(operator, _, operands) => {
            let operands: Vec<_> = operands.iter().map(|operand| expression(operand, before)).collect();
            format!("{operator}({})", operands.join(", "))
        }
    }
}
