//! What is copied, and how the rest is printed.

use thimble_ir::{Module, Printer, Type, verify};

use crate::llvm::verified;
use crate::{block, parse, reprinted, value};

const PLAIN: &str = "define i8 @f(i8 %x) {\nstart:\n  %y = add i8 %x, 1\n  ret i8 %y\n}\n";

#[test]
fn any_spacing_is_read_alike_and_copied() {
    let plain = PLAIN.as_bytes();
    let replaced = |old: u8, new: &[u8]| plain.split(|&byte| byte == old).collect::<Vec<_>>().join(new);
    for source in
        [replaced(b'\n', b"\r\n"), replaced(b'\n', b" "), replaced(b' ', b"\t"), replaced(b',', b", ; caf\xE9 }\n")]
    {
        let module = Module::parse(source.clone()).unwrap();
        assert_eq!(module.to_bytes(), source);
        assert_eq!(module.functions()[0].to_string(), PLAIN.trim_end());
    }
}

#[test]
fn a_byte_order_mark_is_dropped() {
    assert_eq!(parse(&format!("\u{FEFF}{PLAIN}")).to_string(), PLAIN);
}

#[test]
fn only_an_edit_makes_a_function_print() {
    let source = PLAIN.replace("  ", " ");
    let mut module = parse(&source);
    let function = &mut module.functions_mut()[0];
    let (original, two) = (function.clone(), function.integer(Type::Integer(8), 2));
    function.map_operands(|operand| operand);
    function.retain_instructions(function.entry(), |_| true);
    function.sort_blocks(|_| 0);
    assert!(!function.is_edited());
    function.node_mut(value(function, "y")).operands[1] = two;
    assert_eq!(module.to_string(), PLAIN.replace(", 1", ", 2"));
    assert_eq!(module.extract_original("f"), source.as_bytes());
    module.functions_mut()[0] = original;
    assert_eq!(module.to_string(), source);
}

#[test]
fn numbers_lose_their_gaps_and_names_their_needless_escapes() {
    let source =
        br#"define i8 @f(i8 %4, i8, i8 %"\61") { 9: add i8 %4, %5 %"1" = add i8 %10, %a br label %"gr\C3\B6\22\FF"
        "gr\c3\b6\22\ff": %20 = phi i8 [%"1",%9] ret i8 %20 }"#;
    let printed = reprinted(Module::parse(source).unwrap());
    verified(&printed);
    insta::assert_snapshot!(printed);
}

#[test]
fn copies_get_names_of_their_own() {
    let mut module = parse("define i8 @f(i8 %x) { y.2: %y = add i8 %x, 1 %y.1 = add i8 %y, 2 ret i8 %y.1 }");
    let function = &mut module.functions_mut()[0];
    let copies = ["y", "y", "y.1"].map(|name| function.create(function[value(function, name)].clone()));
    function.insert(function.entry(), 0, &copies[..2]);
    function.insert(function.entry(), 3, &copies[2..]);
    verified(module.to_bytes());
    insta::assert_snapshot!(module);
}

#[test]
fn phi_entries_and_weights_follow_the_successors() {
    let mut module = parse(
        r#"define i8 @f(i8 %x) {
        entry: switch i8 %x, label %a [ i8 1, label %b i8 -2, label %b i8 3, label %b ], !prof !0, !note !0
        a: br label %b
        b: %p = phi i8 [ 1, %entry ], [ 2, %a ], [ 1, %entry ], [ 1, %entry ] ret i8 %p }
!0 = !{!"branch_weights", !"expected", i32 10, i32 11, i32 -1, i32 13}"#,
    );
    let function = &mut module.functions_mut()[0];
    let (entry, mut targets) = (function.entry(), function.targets(function.entry()));
    targets.remove(1);
    function.set_targets(entry, &targets, function.profile(entry));
    verified(module.to_bytes());
    insta::assert_snapshot!(module);
}

#[test]
fn block_addresses_follow_their_blocks() {
    let mut module = parse(
        "@table = global ptr blockaddress(@f, %7) ; blockaddress(@f, %7)
define ptr @copied() { ret ptr blockaddress( @\"f\" , %7 ) }
define ptr @printed() { ret ptr getelementptr (i8, ptr blockaddress(@f, %7), i64 1) }
define ptr @f() { br label %7 7: br label %8 8: ret ptr blockaddress(@f, %8) }
",
    );
    module.functions_mut()[1..].iter_mut().for_each(|function| function.mark_edited());
    let function = module.function("f").unwrap();
    assert_eq!(
        function.blocks().iter().map(|&it| function.is_address_taken(it)).collect::<Vec<_>>(),
        [false, true, true]
    );
    verified(module.to_bytes());
    insta::assert_snapshot!(module);
}

#[test]
fn a_debug_record_of_a_deleted_value_says_poison() {
    let mut module = parse(
        "define void @f() { b: %x = add i8 0, 0 #dbg_value(!DIArgList(i8 %x, i8 1), !0, !DIExpression(), !0) ret void } !0 = !{}",
    );
    let function = &mut module.functions_mut()[0];
    let (block, deleted) = (block(function, "b"), value(function, "x"));
    function.retain_instructions(block, |value| value != deleted);
    assert_eq!(verify(function), Ok(()));
    let record = Printer::new(function).instruction(function.instructions(block)[0]).to_string();
    assert_eq!(record, "#dbg_value(!DIArgList(i8 poison, i8 1), !0, !DIExpression(), !0)");
}

#[test]
fn a_module_that_confuses_typed_pointers_has_opaque_ones() {
    let printed = reprinted(parse("define i32* @f(i8* %p) { ret i32* %p }"));
    assert!(printed.contains("ret ptr %p"), "{printed}");
    verified(printed);
}
