//! What LLVM 23 spells or lays out in a new way.

use thimble_ir::{Form, Module, Reason};

use crate::parse;

#[test]
fn each_spelling_of_a_number_gives_its_bits() {
    let literals: [(&str, u128); 17] = [
        ("double +inf", 0x7FF0 << 48),
        ("float -inf", 0xFF80_0000),
        ("half +qnan", 0x7E00),
        ("float -nan(0x12)", 0xFFC0_0012),
        ("float +snan(0x1)", 0x7F80_0001),
        ("float 0x7FF0000020000000", 0x7F80_0001),
        ("float f0x3F490FDB", 0x3F49_0FDB),
        ("double -0x1.8p1", 0xC008 << 48),
        ("double 0x1.8p+1", 0x4008 << 48),
        ("float 5.000000e-03", 0x3BA3_D70A),
        ("half 0x3FF8000000000000", 0x3E00),
        ("bfloat 1.5", 0x3FC0),
        ("x86_fp80 1.0", 0x3FFF_8000 << 48),
        ("fp128 1.0", 0x3FFF << 112),
        ("fp128 0xL00000000000000003FFF000000000000", 0x3FFF << 112),
        ("fp128 1.0000000000000000000000000000000002", 0x3FFF << 112 | 1),
        ("ppc_fp128 1.0", 0x3FF0 << 48),
    ];
    for (literal, bits) in literals {
        let module = parse(&format!("@g = global {literal}"));
        assert_eq!(module.initializer(&module.globals()[0]).unwrap().form, Form::Float(bits), "{literal}");
    }
    assert!(Module::parse("@g = global half f0x3F490FDB").is_err());
}

#[test]
fn an_unknown_part_of_the_layout_leaves_all_functions_alone() {
    for part in ["q7", "px1:64:64", "po:64:64", "o"] {
        let module =
            Module::parse(format!("target datalayout = \"e-{part}\" define void @f() {{ ret void }}")).unwrap();
        assert_eq!(module.untouchable()[0].reason, Reason::UnknownLayout(format!("`{part}`")));
    }
    parse("target datalayout = \"e-m:e-Fi8-pz1:64:64-n8:16-S128-A5-G1-ni:7\" define void @f() { ret void }");
}

#[test]
fn a_dump_is_told_from_a_module() {
    let message = |source: &str| Module::parse(source).unwrap_err().to_string();
    let function = "define ptr @f(ptr %p) { %q = getelementptr %struct.S, ptr %p, i64 0, i32 1  ret ptr %q }";
    assert!(message(function).contains("`%struct.S` is used but never defined"));
    assert!(message("*** IR Dump At Start ***\ndeclare void @f()").contains("-print-module-scope"));
}
