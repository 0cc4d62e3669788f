//! Each differential check and each libFuzzer target, briefly and from fixed seeds. `bench/planted` shows that they fail
//! when they should.

use std::path::Path;
use std::process::Command;

use thimble_fuzz::checks::operators::Distance;
use thimble_fuzz::checks::reader::read_and_write;
use thimble_fuzz::checks::validation::count_wrong_results;
use thimble_fuzz::checks::{Check, Checks, assert_on_bytes};
use thimble_fuzz::{Case, Features, Generator, Outcome, Subject, case_seed, entropy, test_catching_panics};
use thimble_ir::Module;
use thimble_validate::inputs::Search;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

fn generated(count: u64) -> impl Iterator<Item = Case> {
    (0..count).map(|number| Case::generate(7, number, Features::all()))
}

/// The text of each saved case.
fn saved() -> Vec<Vec<u8>> {
    let folders = ["dead", "traps"].map(|folder| Path::new(ROOT).join("tests/cases").join(folder));
    let mut paths: Vec<_> =
        folders.iter().flat_map(|folder| folder.read_dir().unwrap()).map(|file| file.unwrap().path()).collect();
    paths.sort();
    paths.iter().filter(|path| path.extension().unwrap() == "ll").map(|path| std::fs::read(path).unwrap()).collect()
}

/// How many of the cases a subject judged. It must fail none.
fn judged(subject: &impl Subject, cases: impl Iterator<Item = Case>) -> usize {
    let is_judged = |case: &Case| match test_catching_panics(subject, case) {
        Outcome::Failed(failure) => panic!("{}\n{}\n{}", failure.cause, failure.detail, case.module),
        outcome => matches!(outcome, Outcome::Passed { .. }),
    };
    cases.filter(is_judged).count()
}

#[test]
fn the_pipeline_changes_most_cases_and_refines_them() {
    let is_changed = |case: &Case| matches!(Check::Pipeline.test(case), Outcome::Passed { changed: true });
    assert!(judged(&Check::Pipeline, generated(300)) > 270 && generated(50).filter(is_changed).count() > 25);
}

#[test]
fn each_pass_refines_generated_programs() {
    assert!(judged(&Check::Passes, generated(120)) > 105);
}

#[test]
fn the_fast_parts_agree_with_the_reference() {
    let generator = Generator::default().with_percent(Features::LARGE, 100);
    let cases: Vec<_> = (0..600).map(|number| generator.case(7, number)).collect();
    let least = [
        (Check::Lattice, 600),
        (Check::Operators, 594),
        (Check::Analysis, 150),
        (Check::Threads, 540),
        (Check::Ssa, 600),
    ];
    for (check, least) in least {
        let count = judged(&check, cases.iter().cloned());
        assert!(count >= least, "{check} judged {count}");
    }
}

#[test]
fn runs_see_only_what_the_analyses_allow() {
    assert!(judged(&Check::Ranges, generated(200)) > 180);
}

#[test]
fn the_oracle_agrees_with_the_interpreter_and_z3() {
    assert!(judged(&Check::Oracle, generated(40)) > 30 && judged(&Check::Diagrams, generated(60).skip(40)) > 15);
}

#[test]
fn the_oracle_proves_no_damaged_round_that_is_wrong() {
    assert!(judged(&Check::Damage, generated(120)) > 90);
}

#[test]
fn linear_relations_and_their_proofs_agree_with_runs() {
    assert!(judged(&Check::Linear, generated(60)) > 50);
}

#[test]
fn check_proves_no_damaged_result_that_is_wrong() {
    let count = |case| count_wrong_results(&case).unwrap_or_else(|failure| panic!("{}", failure.detail));
    let counts: Vec<_> = generated(60).map(count).collect();
    let (cases, results) = (counts.iter().filter(|&&count| count > 0).count(), counts.iter().sum::<usize>());
    assert!(cases >= 25 && results >= 230, "only {results} wrong results were judged, of {cases} cases");
}

#[test]
fn the_saved_cases_pass_every_check() {
    let cases = saved().into_iter().map(|text| Case::new(Module::parse(text).unwrap(), 1, Search::default()));
    assert!(judged(&Checks::Only(Check::ALL.to_vec()), cases) > 20);
}

#[test]
fn a_mix_gives_each_check_its_share() {
    let mut case = Case::generate(7, 0, Features::all());
    let mut chosen = |checks: &Checks, number| {
        case.seed = case_seed(7, number);
        checks.chosen_for(&case)
    };
    for (checks, has_solver) in [(Checks::All, true), (Checks::NoSolver, false)] {
        let all: Vec<_> = (0..12_800).flat_map(|number| chosen(&checks, number)).collect();
        for &check in Check::ALL {
            let due = if check.needs_solver() && !has_solver { 0 } else { 12_800 / check.period() };
            let count = all.iter().filter(|&&other| other == check).count() as u64;
            assert!(count.abs_diff(due) <= due / 3, "{check} ran {count} times");
        }
    }
    assert_eq!(Check::Pipeline.period(), 1);
}

#[test]
fn checks_are_read_as_they_are_written() {
    for checks in [Checks::All, Checks::NoSolver, Checks::Only(Check::ALL.to_vec())] {
        assert_eq!(checks.to_string().parse(), Ok(checks));
    }
    assert!("ssa,lattce".parse::<Checks>().unwrap_err().contains("no check `lattce`"));
}

/// `docs/reference/precision.md` has the figures, which `--nocapture` shows.
#[test]
fn the_range_ops_are_close_to_exact() {
    let distance = Distance::measure(1, 4000);
    println!("{distance:.3?}");
    assert!(distance.exact > 0.8 && distance.surplus_bits < 0.1 && distance.within_plain_rule > 0.98);
}

#[test]
fn the_libfuzzer_targets_take_any_bytes() {
    (0..12).for_each(|seed| assert_on_bytes(Check::ALL, &entropy(seed, 20 * (seed * seed) as usize)));
}

#[test]
fn the_reader_takes_spliced_modules() {
    let texts = saved();
    for seed in 0..4000 {
        let below = |number, bound: usize| case_seed(seed, number) as usize % bound;
        let (mut text, donor) = (texts[below(0, texts.len())].clone(), &texts[below(1, texts.len())]);
        let (place, piece) = (below(2, text.len()), donor.iter().skip(below(3, donor.len())).take(below(4, 12)));
        text.splice(place..text.len().min(place + below(5, 12)), piece.copied());
        assert_eq!(read_and_write(&text), Ok(()), "{}", String::from_utf8_lossy(&text));
    }
}

#[test]
fn every_planted_bug_still_applies() {
    let output =
        Command::new("python3").args(["-B", "bench/planted/run.py", "--check"]).current_dir(ROOT).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
