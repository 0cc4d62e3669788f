//! Tests what happens when Thimble itself has a bug, which no input should be able to trigger.

use std::fs;

use clap::Parser;
use thimble_certificate::{Certificate, Refutation, Verdict};
use thimble_ir::Module;
use thimble_passes::Pass;

use super::*;
use crate::{Cli, Command};

const SOURCE: &str = concat!(include_str!("../../../examples/correlated.ll"), "define void @sound() { ret void }");

/// One job optimizes each function as it is read, and several read the whole module first.
const JOBS: [&str; 2] = ["1", "2"];

/// Runs with an optimizer that goes wrong on `@correlated`. Gives the statistics, and the files of the reproducer.
fn run_broken(
    jobs: &str,
    optimize: impl Fn(&mut Function) -> Result<Report, Box<Refuted>> + Sync,
) -> (serde_json::Value, std::collections::BTreeMap<String, String>) {
    let folder = tempfile::tempdir().unwrap();
    let [input, output, stats, bugs] = ["in.ll", "out.ll", "stats.json", "bugs"].map(|name| folder.path().join(name));
    fs::write(&input, SOURCE).unwrap();
    fs::write(&output, "precious").unwrap();
    fs::create_dir(&bugs).unwrap();
    let words = [Path::new("thimble"), "opt".as_ref(), &input, "-o".as_ref(), &output, "--stats".as_ref(), &stats];
    #[allow(irrefutable_let_patterns, reason = "it does not matter how many subcommands there are")]
    let Command::Opt(arguments) = Cli::parse_from(words.into_iter().chain(["--jobs", jobs].map(Path::new))).command
    else {
        unreachable!()
    };
    assert_eq!(run_with(&arguments, &bugs, &Drawing::default(), optimize).unwrap(), Status::Finding);
    assert_eq!(fs::read_to_string(output).unwrap(), "precious");
    let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
    let [reproducer] = &entries(&bugs)[..] else { panic!("one function went wrong") };
    let read = |path: PathBuf| (path.file_name().unwrap().display().to_string(), fs::read_to_string(path).unwrap());
    (serde_json::from_slice(&fs::read(stats).unwrap()).unwrap(), entries(reproducer).into_iter().map(read).collect())
}

#[test]
fn a_panic_is_named_and_saved() {
    JOBS.into_iter().for_each(check_panic);
}

fn check_panic(jobs: &str) {
    let (statistics, files) = run_broken(jobs, |function| {
        if &*function.signature().name == "correlated" {
            function.take_instructions(function.entry());
            panic!("planted");
        }
        Ok(Report::default())
    });
    assert_eq!(statistics["panics"], 1);
    assert!(files["about.txt"].starts_with("In @correlated, Thimble panicked: planted"));
    assert_eq!(files["input.ll"], SOURCE.replace("define void @sound() { ret void }", "declare void @sound()"));
}

#[test]
fn a_refutation_is_named_and_saved() {
    JOBS.into_iter().for_each(check_refutation);
}

fn check_refutation(jobs: &str) {
    struct Objector;
    impl Checker for Objector {
        fn check(&mut self, _: &Function, _: &Function, _: &Certificate) -> Verdict {
            Verdict::Refuted(Refutation::ChangedInterface)
        }
    }
    let (statistics, files) = run_broken(jobs, |function| {
        thimble_passes::optimize(function, &[Pass::Thread], &Options::default(), Some(&mut Objector))
    });
    assert_eq!(statistics["refuted"], 1);
    assert!(files["about.txt"].starts_with("In @correlated, a rewrite by `thread` was refuted"));
    let [before, after] = ["before.ll", "after.ll"].map(|name| Module::parse(files[name].clone()).unwrap());
    assert_ne!(before.functions()[0].to_string(), after.functions()[0].to_string());
}
