//! `thimble prove` as a user runs it. Some tests need cvc5, Python, or LLVM 22 with its headers.

use std::fs;
use std::path::Path;
use std::process::Command;

use thimble_proofs::precision::{self, Summary, Table};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples");
const GREET: &str = "read line; echo thimble-ranges 1";
const FIRST_QUESTION: &str = "ctpop - i1 i1:0..0";

/// Runs `thimble prove` in `folder`. It must exit with `code`. Gives its standard output and error.
#[track_caller]
fn prove(folder: &Path, code: i32, arguments: &[&str]) -> [String; 2] {
    let mut command = Command::new(env!("CARGO_BIN_EXE_thimble"));
    let output = command.arg("prove").args(arguments).current_dir(folder).output().unwrap();
    let streams = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(code), "{arguments:?}: {streams:?}");
    streams
}

#[track_caller]
fn failure(arguments: &[&str]) -> String {
    let [stdout, stderr] = prove(tempfile::tempdir().unwrap().path(), 2, arguments);
    assert_eq!(stdout, "");
    stderr
}

fn read<T: std::str::FromStr<Err: std::fmt::Debug>>(folder: &Path, name: &str) -> T {
    fs::read_to_string(folder.join(name)).unwrap().parse().unwrap()
}

#[test]
fn an_operator_without_a_theorem_is_not_proved() {
    for operators in [&["freeze"][..], &["select", "freeze"]] {
        let [_, said] = prove(tempfile::tempdir().unwrap().path(), 3, operators);
        assert!(said.starts_with("`freeze` has no theorem"), "{said}");
    }
}

#[test]
fn theorems_are_listed_counted_and_confirmed_by_another_solver() {
    let folder = tempfile::tempdir().unwrap();
    let [listing, summary] = prove(folder.path(), 0, &["umin", "--stats", "stats.json", "--emit-smt", "smt"]);
    let statistics: serde_json::Value = read(folder.path(), "stats.json");
    assert_eq!(statistics["operators"], serde_json::json!(["umin"]));
    assert!(
        statistics["proved"] == listing.lines().count() && statistics["unknown"] == 0 && statistics["refuted"] == 0
    );
    assert!(
        listing.contains("proved for all widths\n") && listing.contains("proved for widths 1-8, 16, 32, 64, 128\n")
    );
    assert!(summary.contains("0 unknown, 0 refuted (Z3 "), "{summary}");
    for name in ["umin-forward-intervals-all-widths", "umin-backward-1-bits-i8"] {
        let answer = Command::new("cvc5").arg(folder.path().join(format!("smt/umin/{name}.smt2"))).output().unwrap();
        assert_eq!(answer.stdout, b"unsat\n", "{name}");
    }
}

#[test]
fn all_widths_leaves_none_out() {
    let [listing, _] = prove(tempfile::tempdir().unwrap().path(), 0, &["bswap", "--all-widths"]);
    assert!(listing.contains("proved for widths 16, 32, 48, 64, 80, 96, 112, 128\n"), "{listing}");
}

#[test]
fn bad_usage_is_explained() {
    for mode in [&[][..], &["--precision"], &["--against", "cat"]] {
        let message = failure(&[&["add", "plus"], mode].concat());
        assert!(message.contains("unknown operator `plus`; the known ones are: add sub mul "), "{message}");
    }
    assert!(failure(&["lemmas", "--precision"]).contains("no operator"));
    assert!(failure(&["add", "--stats", "missing/stats.json"]).contains("cannot write missing/stats.json"));
    assert!(failure(&["add", "--emit-smt", &format!("{EXAMPLES}/ranges.py/smt")]).contains("cannot create"));
    assert!(failure(&["--against", "cat", "--all-widths"]).contains("cannot be used with"));
}

#[test]
fn a_command_that_dies_hangs_or_talks_nonsense_is_shown_its_line() {
    for (command, timeout, problem, line) in [
        ("exit 1".to_owned(), "60", "ended", "thimble-ranges 1"),
        ("yes".to_owned(), "60", "answered \"y\"", "thimble-ranges 1"),
        (format!("{GREET}; read line; echo full"), "60", "ended", "ctpop - i1 i1:1..1"),
        (format!("{GREET}; read line; echo 0..2"), "60", "answered \"0..2\"", FIRST_QUESTION),
        (format!("{GREET}; yes 0..0 | tr '\\n' ' '"), "60", "no whole line", FIRST_QUESTION),
        // The test ends only once `sleep`, which holds standard error open, has been stopped.
        ("sleep 600; true".to_owned(), "1", "no answer within 1 s", "thimble-ranges 1"),
    ] {
        let message = failure(&["ctpop", "--against", &command, "--timeout", timeout]);
        assert!(message.contains(problem) && message.ends_with(&format!("line:\n{line}\n")), "{command}: {message}");
    }
}

#[test]
fn a_command_that_supports_nothing_is_not_passed() {
    let command = format!("{GREET}; while read line; do echo unsupported; done");
    assert_eq!(prove(Path::new("."), 3, &["ctpop", "--against", &command])[0], "ctpop               unsupported\n");
}

#[test]
fn an_answer_that_is_wrong_only_at_a_wide_width_is_found() {
    let command = format!("{GREET}; while read a b type c; do [ $type = i64 ] && echo 0..63 || echo full; done");
    let [report, _] = prove(Path::new("."), 1, &["ctpop", "--against", &command]);
    assert!(report.ends_with("but the result for i64 18446744073709551615 is i64 64\n"), "{report}");
}

#[test]
fn the_python_example_has_its_bug_found_as_documented() {
    let [report, summary] = prove(Path::new(EXAMPLES), 1, &["udiv", "urem", "--against", "python3 ranges.py"]);
    assert!(
        include_str!("../../../docs/reference/prove.md").contains(&format!("{report}{summary}")),
        "{report}{summary}"
    );
    assert!(!report.contains("proved") && !summary.contains("proved"));
}

#[test]
fn constant_range_measures_as_stored() {
    let folder = tempfile::tempdir().unwrap();
    let build = format!("clang++-22 '{EXAMPLES}/constant-range.cpp' $(llvm-config-22 --cxxflags --ldflags --libs)");
    assert!(Command::new("sh").args(["-c", &build]).current_dir(&folder).status().unwrap().success());
    let operators = ["srem", "or", "trunc", "zext", "select", "cttz", "sadd.with.overflow"];
    prove(folder.path(), 0, &[&operators[..], &["--against", "./a.out", "--table", "llvm.tsv"]].concat());
    let (table, stored): (Table, _) = (read(folder.path(), "llvm.tsv"), precision::constant_range());
    assert_eq!(table.rows().count(), 2 * thimble_proofs::operators(&operators).unwrap().len());
    table.rows().for_each(|(key, totals)| assert_eq!(Some(totals), stored.get(key), "{key}"));
}

#[test]
fn the_docs_show_the_stored_precision() {
    let (own, other) = (precision::baseline(), precision::constant_range());
    let page = include_str!("../../../docs/reference/precision.md");
    assert!(page.contains(&Summary { own: &own, other: &other, other_name: "LLVM 22" }.to_string()));
    let folder = tempfile::tempdir().unwrap();
    let [summary, _] = prove(folder.path(), 0, &["abs", "--precision", "--table", "own.tsv"]);
    assert!(summary.lines().count() == 4 && summary.lines().all(|line| page.contains(line)), "{summary}");
    assert_eq!(own.regressions_since(&read(folder.path(), "own.tsv")), []);
}
