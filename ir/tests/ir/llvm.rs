//! The printer against LLVM: what it prints must be the module that was read.

use std::io::{Seek, Write};
use std::process::Command;

use thimble_ir::Module;

use crate::{parse, reprinted};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples");

#[track_caller]
fn run(program: &str, arguments: &[&str], input: &[u8]) -> String {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input).unwrap();
    file.rewind().unwrap();
    let output = Command::new(program).args(arguments).current_dir(SAMPLES).stdin(file).output();
    let output = output.unwrap_or_else(|error| panic!("{program} is needed; scripts/test.sh installs it: {error}"));
    assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The module as LLVM prints it after verifying it.
#[track_caller]
pub fn verified(module: impl AsRef<[u8]>) -> String {
    optimized(module, "verify")
}

#[track_caller]
pub fn optimized(module: impl AsRef<[u8]>, passes: &str) -> String {
    run("opt-22", &["-S", "-passes", passes, "-disable-upgrade-debug-info"], module.as_ref())
}

/// Lines that do not depend on the order of a block's predecessors.
fn normal_lines(module: &str) -> Vec<String> {
    let normal = |line: &str| {
        let mut parts: Vec<_> = line.split("; preds").next().unwrap().trim_end().split(['[', ']']).collect();
        if line.contains(" = phi ") {
            parts.sort_unstable();
        }
        parts.join("|")
    };
    module.lines().map(normal).collect()
}

#[track_caller]
fn assert_survives_printing(source: &str) {
    let module = parse(source);
    assert_eq!(module.to_string(), source);
    let printed = reprinted(module);
    assert_eq!(reprinted(parse(&printed)), printed);
    let (expected, actual) = (normal_lines(&verified(source)), normal_lines(&verified(&printed)));
    assert_eq!(expected.iter().zip(&actual).find(|(expected, actual)| expected != actual), None);
    assert_eq!(expected.len(), actual.len());
}

fn compiled(sample: &str, flags: &[&str]) -> String {
    run("clang-22", &[&["-S", "-emit-llvm", "-o", "-", sample], flags].concat(), b"")
}

#[test]
fn c_with_computed_goto() {
    for flags in [&["-O0", "-g"][..], &["-O2"], &["-O2", "-g", "-fno-discard-value-names"]] {
        let source = compiled("machine.c", flags);
        assert!(source.contains("blockaddress(") && source.contains("indirectbr") && source.contains("callbr"));
        assert_survives_printing(&source);
    }
}

#[test]
fn cpp_with_exceptions() {
    for flags in [&["-O0"][..], &["-O2", "-g"]] {
        let source = compiled("exceptions.cpp", flags);
        assert!(source.contains("landingpad"));
        assert_survives_printing(&source);
    }
}

#[test]
fn cpp_with_funclets() {
    let source = compiled("exceptions.cpp", &["-O1", "--target=x86_64-pc-windows-msvc"]);
    assert!(source.contains("catchswitch") && source.contains("cleanuppad"));
    assert_survives_printing(&source);
}

#[test]
fn rare_syntax() {
    assert_survives_printing(include_str!("../samples/rare.ll"));
}

#[test]
fn typed_pointers() {
    let source = include_str!("../samples/typed.ll");
    assert_survives_printing(source);
    assert!(!reprinted(parse(source)).contains(" ptr "), "LLVM 15 cannot mix `ptr` with typed pointers");
}

#[test]
fn each_extracted_function_is_a_valid_module() {
    let sources = [compiled("exceptions.cpp", &["-O1", "-g"]), include_str!("../samples/rare.ll").to_owned()];
    for module in sources.map(|source| parse(&source)) {
        for function in module.functions() {
            let extracted = module.extract(function);
            verified(&extracted);
            let extracted = Module::parse(extracted).unwrap();
            assert!(extracted.function(&function.signature().name).is_some());
            assert!(extracted.functions().len() < module.functions().len());
        }
    }
}

#[test]
fn debug_locations_name_the_source() {
    let module = parse(&compiled("machine.c", &["-O0", "-g"]));
    let function = module.function("last").unwrap();
    let node = function[function.terminator(function.entry())].attachments.get("dbg").unwrap();
    let location = module.location(node).unwrap();
    let line = include_str!("../samples/machine.c").lines().nth(location.line as usize - 1).unwrap();
    assert_eq!((&*location.file, &line[location.column as usize - 1..]), ("machine.c", "return pair.second; }"));
}
