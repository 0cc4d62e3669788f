//! Tests of `thread` and `vrp` under the oracle. LLVM 22's tools check the results.

mod collections;
mod examples;
mod refutations;
mod relations;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use thimble_ir::{Function, Module, Printer};
use thimble_oracle::Oracle;
use thimble_passes::{Loops, Options, Pass, Report, optimize};
use thimble_smt::Method;

#[track_caller]
fn parse(source: impl Into<Vec<u8>>) -> Module {
    let module = Module::parse(source).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(module.untouchable(), []);
    module
}

fn options(loops: Loops) -> Options {
    Options::default().with_loops(loops).with_remarks(true)
}

/// Runs passes under the oracle, which must prove every rewrite. Without it they must give the same function.
#[track_caller]
fn proved(function: &mut Function, passes: &[Pass], loops: Loops) -> Report {
    let (mut unchecked, mut oracle) = (function.clone(), Oracle::new().with_method(Method::CrossChecked));
    let report = optimize(function, passes, &options(loops), Some(&mut oracle))
        .unwrap_or_else(|refuted| panic!("{}\n{}", refuted.reason, Printer::new(&refuted.after)));
    assert_eq!(report.unknown, 0, "{}", function.signature().name);
    optimize(&mut unchecked, passes, &options(loops), None).unwrap();
    assert_eq!(Printer::new(&unchecked).to_string(), Printer::new(function).to_string());
    report
}

/// Runs a tool on some text, and returns what it wrote.
#[track_caller]
fn tool(command: &str, input: &str) -> Output {
    let words: Vec<&str> = command.split(' ').collect();
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().expect("LLVM 22 is installed");
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{command:?}: {}\n{input}", String::from_utf8_lossy(&output.stderr));
    output
}

/// The module's text, once LLVM's verifier has accepted it and its debug info.
#[track_caller]
fn verified(module: &Module) -> String {
    let text = module.to_string();
    tool("opt-22 -passes=verify -disable-upgrade-debug-info -verify-noalias-scope-decl-dom -disable-output", &text);
    text
}

/// The files of a folder, relative to this crate.
fn files_in(folder: &str) -> Vec<PathBuf> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}
