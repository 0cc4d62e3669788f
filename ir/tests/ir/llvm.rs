//! The printer against LLVM: what it prints must be the module that was read.

use std::io::{Seek, Write};
use std::process::Command;

use thimble_ir::{Constant, Expression, Function, Inst, MetadataKind, Module, Types, Value, spell_constant};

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
    assert_same_to_llvm(source, &printed);
    assert_survives_spelling(source);
    assert_same_to_llvm(source, &crate::editor::with_globals_respelled(&parse(source)).to_string());
}

#[track_caller]
pub fn assert_same_to_llvm(expected: &str, actual: &str) {
    let (expected, actual) = (normal_lines(&verified(expected)), normal_lines(&verified(actual)));
    assert_eq!(expected.iter().zip(&actual).find(|(expected, actual)| expected != actual), None);
    assert_eq!(expected.len(), actual.len());
}

/// Makes each instruction and constant anew from its data, so that none keeps the text that it was read from.
fn respell(function: &mut Function) {
    for value in function.all_instructions().collect::<Vec<_>>() {
        let mut node = function[value].clone();
        for operand in &mut node.operands {
            if let Some(Constant::Other(literal)) = function.as_constant(*operand) {
                *operand = function.literal(literal.expression().clone());
            }
        }
        if let Some(inst) = node.inst() {
            node.op = function.node(inst.clone(), node.ty, &node.operands).op;
        }
        *function.node_mut(value) = node;
    }
}

/// Each instruction and its constant operands, in the types of `table`.
fn data(module: &Module, table: &mut Types) -> Vec<(Option<Inst>, Vec<Expression>)> {
    let map = table.adopt(module.types());
    let of = |function: &Function, value: Value| {
        let constants = function[value].operands.iter().filter_map(|&operand| function.expression(operand));
        // Printing renumbers labels.
        let constants = constants.filter(|it| !spell_constant(module.types(), it).contains("blockaddress"));
        (function[value].inst().map(|inst| inst.map_types(&map)), constants.map(|it| it.map_types(&map)).collect())
    };
    let functions = module.functions().iter();
    functions.flat_map(|function| function.all_instructions().map(move |value| of(function, value))).collect()
}

#[track_caller]
fn assert_survives_spelling(source: &str) {
    let (original, mut module) = (parse(source), parse(source));
    module.functions_mut().iter_mut().for_each(respell);
    let (spelled, mut table) = (module.to_string(), original.types().clone());
    assert_same_to_llvm(source, &spelled);
    let (expected, actual) = (data(&original, &mut table), data(&parse(&spelled), &mut table));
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
fn attributes_and_constants() {
    assert_survives_printing(include_str!("../samples/attributes.ll"));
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
    let node = function[function.terminator(function.entry())].attachments.get(MetadataKind::Debug).unwrap();
    let location = module.location(node).unwrap();
    let line = include_str!("../samples/machine.c").lines().nth(location.line as usize - 1).unwrap();
    assert_eq!((&*location.file, &line[location.column as usize - 1..]), ("machine.c", "return pair.second; }"));
}
