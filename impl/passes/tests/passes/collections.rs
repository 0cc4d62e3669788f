//! The default pipeline on the project's collections of cases.

use std::fs::read_to_string;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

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
    assert_eq!(missed, [""; 0]);
}

#[test]
fn programs_that_compilers_broke_still_succeed() {
    for path in files_in("../../tests/cases/traps") {
        for loops in [Loops::Keep, Loops::Free] {
            tool("lli-22", &optimized(&read_to_string(&path).unwrap(), loops));
        }
    }
}

fn optimized_thrice(name: &str, edit: impl Fn(String) -> String) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes/miscompiled").join(name);
    (0..3).fold(edit(read_to_string(path).unwrap()), |source, _| optimized(&source, Loops::Keep))
}

#[test]
fn programs_with_fine_print_end_as_before() {
    let status = |module: &str| {
        let mut lli = Command::new("lli-22").stdin(Stdio::piped()).spawn().unwrap();
        lli.stdin.take().unwrap().write_all(module.as_bytes()).unwrap();
        lli.wait().unwrap().code().unwrap()
    };
    let mut programs = vec![
        ("builtin_setjmp.ll", 6),
        ("inttoptr_provenance.ll", 1),
        ("provenance_through_callee.ll", 1),
        ("null_and_back.ll", 1),
    ];
    if cfg!(all(target_arch = "x86_64", target_os = "linux")) {
        programs.extend([("load_above_growth.ll", 0), ("null_is_valid.ll", 1)]);
    }
    for (name, expected) in programs {
        assert_eq!(status(&optimized_thrice(name, |source| source)), expected, "{name}");
    }
}

#[test]
fn a_loop_that_becomes_reducible_loses_its_mark() {
    let result = optimized_thrice("irr_loop_kept.ll", |source| source);
    assert!(!result.contains("%small") && !result.contains(", !irr_loop"), "{result}");
}

#[test]
fn a_pointer_that_equals_null_keeps_its_other_bits() {
    let result = optimized_thrice("null_non_address_bits.ll", |source| source);
    assert!(result.contains("ptrtoint ptr addrspace(1) %p"), "{result}");
}

#[test]
fn a_call_that_promises_more_than_its_callee_stays_guarded() {
    let with = |promise| optimized_thrice("speculated_promise.ll", |it| it.replace("nocreateundeforpoison", promise));
    assert!(with("nocreateundeforpoison").contains("br i1"));
    assert!(!with("cold").contains("br i1"));
}

#[test]
fn the_type_sanitizer_turns_type_based_aliasing_off() {
    assert!(optimized_thrice("types_sanitized.ll", |source| source).contains("ret i32 %v"));
    assert!(optimized_thrice("types_sanitized.ll", |it| it.replace("sanitize_type", "")).contains("ret i32 1"));
}

#[test]
fn what_newer_versions_of_llvm_write_is_understood() {
    for path in files_in("tests/passes/newer") {
        let mut module = parse(read_to_string(&path).unwrap());
        let passes = |function| proved(function, Pass::DEFAULT_PIPELINE, Loops::Keep).threads;
        let threads: usize = module.functions_mut().iter_mut().map(passes).sum();
        let (name, result) = (path.file_stem().unwrap().to_str().unwrap(), module.to_string());
        match name {
            "amdgpu_triple" => assert_eq!(threads, 0),
            "layout_null_all_ones" => assert!(result.contains("icmp ult")),
            "layout_ve" => assert!(result.contains("ret i32 2")),
            _ => assert!(threads > 0, "{name}"),
        }
    }
}
