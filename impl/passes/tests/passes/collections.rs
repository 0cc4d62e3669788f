//! The default pipeline on the project's collections of cases.

use std::fs::read_to_string;
use std::path::Path;

use thimble_passes::{Loops, Pass};

use crate::{files_in, parse, proved, tool, verified};

fn optimized(source: &str, loops: Loops) -> String {
    let mut module = parse(source);
    module.functions_mut().iter_mut().for_each(|function| _ = proved(function, Pass::DEFAULT_PIPELINE, loops));
    verified(&module)
}

/// A module, or a C file that is only put into SSA form.
fn as_module(path: &Path) -> Option<String> {
    let text = read_to_string(path).unwrap();
    let run = |command: &str, input: &str| String::from_utf8(tool(command, input).stdout).unwrap();
    let compile = "clang-22 -O2 -Xclang -disable-llvm-passes -S -emit-llvm -x c - -o -";
    match path.extension()?.to_str()? {
        "c" => Some(run("opt-22 -S -passes=sroa", &run(compile, &text))),
        "ll" => Some(text),
        _ => None,
    }
}

#[test]
fn calls_that_cannot_run_go_and_the_others_stay() {
    let mut missed = Vec::new();
    for path in files_in("../../tests/cases/dead") {
        let Some(source) = as_module(&path) else { continue };
        let result = optimized(&source, Loops::Keep);
        assert!(result.contains("call void @live"), "{}", path.display());
        if result.contains("call void @dead") {
            missed.push(path.file_stem().unwrap().to_str().unwrap().to_owned());
        }
    }
    assert_eq!(missed, ["float_hole", "float_interval", "float_transitive"]);
}

#[test]
fn programs_that_compilers_broke_still_succeed() {
    for path in files_in("../../tests/cases/traps") {
        for loops in [Loops::Keep, Loops::Free] {
            tool("lli-22", &optimized(&read_to_string(&path).unwrap(), loops));
        }
    }
}
