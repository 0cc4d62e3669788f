//! Editing one function at a time gives what editing the whole module does.

use thimble_ir::{Function, Module, Rewritten};

use crate::{reprinted, value};

fn reprinted_in_turn(source: &str) -> Result<String, String> {
    let edit = |mut function: Function, _| {
        function.mark_edited();
        ((), Some(function))
    };
    let ((rewritten, _), mut text) = (Rewritten::new(source, edit).map_err(|error| error.to_string())?, Vec::new());
    rewritten.write(&mut text).unwrap();
    Ok(String::from_utf8(text).unwrap())
}

#[test]
fn the_text_or_the_error_is_the_same() {
    let sources = [
        include_str!("../samples/attributes.ll"),
        include_str!("../samples/rare.ll"),
        include_str!("../samples/typed.ll"),
        "@table = global ptr blockaddress(@g, %7)
         define ptr @f() { ret ptr blockaddress(@g, %7) }
         define void @g() { br label %7 7: ret void }",
        "define <3 x i8> @undeclared(<3 x i8> %x) { %y = call <3 x i8> @llvm.ctpop.v3i8(<3 x i8> %x) ret <3 x i8> %y }",
        "define void @first() { ret void } define i8* @mixed(i32* %p) { ret i8* %p }",
        "define ptr @f() { ret ptr @missing }",
        "define void @first() { ret void } define void @second() { ret i8 0 }",
    ];
    for source in sources {
        assert_eq!(reprinted_in_turn(source), Module::parse(source).map(reprinted).map_err(|error| error.to_string()));
    }
}

#[test]
fn a_function_that_is_unchanged_or_not_returned_keeps_its_source() {
    let source = "define void @kept( ) { ret void } define void @broken( ) { ret void }";
    let edit = |mut function: Function, span| match &*function.signature().name {
        "kept" => (span, Some(function)),
        _ => {
            function.take_instructions(function.entry());
            (span, None)
        }
    };
    let ((rewritten, spans), mut text) = (Rewritten::new(source, edit).unwrap(), Vec::new());
    rewritten.write(&mut text).unwrap();
    assert_eq!((&text[..], spans), (source.as_bytes(), vec![0..33, 34..source.len()]));
}

#[test]
fn each_function_has_its_types_and_access_tags() {
    let source = r#"define void @f(ptr %p) { %x = load [2 x i8], ptr %p, !tbaa !3 ret void }
        define void @g(ptr %p) { %x = load [3 x i8], ptr %p, !tbaa !4 ret void }
        !0 = !{!"root"} !1 = !{!"one", !0, i64 0} !2 = !{!"two", !0, i64 0}
        !3 = !{!1, !1, i64 0} !4 = !{!2, !2, i64 0}"#;
    let describe = |function: &Function| {
        let load = value(function, "x");
        (function.types().size(function[load].ty), function.access_tag(load).unwrap().clone())
    };
    let (_, described) = Rewritten::new(source, |function, _| (describe(&function), None)).unwrap();
    assert_eq!(described, Module::parse(source).unwrap().functions().iter().map(describe).collect::<Vec<_>>());
}

#[test]
fn whether_a_deep_type_is_understood_does_not_depend_on_the_order_of_tags() {
    let chain: String = (1..80).map(|n| format!("!{n} = !{{!\"t{n}\", !{}, i64 0}}\n", n - 1)).collect();
    for order in [[40, 79], [79, 40]] {
        let function = |n| format!("define void @f{n}(ptr %p) {{ %x = load i8, ptr %p, !tbaa !1{n} ret void }}\n");
        let tag = |n| format!("!1{n} = !{{!{n}, !{n}, i64 0}}\n");
        let source = format!("{}!0 = !{{!\"root\"}}\n{chain}{}", order.map(function).concat(), order.map(tag).concat());
        let is_understood = |function: &Function| function.access_tag(value(function, "x")).is_some();
        let (_, understood) = Rewritten::new(source, |function, _| (is_understood(&function), None)).unwrap();
        assert_eq!(understood, order.map(|n| n == 40));
    }
}
