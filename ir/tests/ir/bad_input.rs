//! Each kind of bad input, with the place and the message that it gets.

use thimble_ir::{Cause, MAX_NESTING, Module};

fn message(source: impl Into<Vec<u8>>) -> String {
    Module::parse(source).map_or_else(|error| error.to_string(), |_| "accepted".to_owned())
}

fn messages(sources: impl IntoIterator<Item = String>) -> String {
    sources.into_iter().map(message).collect::<Vec<_>>().join("\n")
}

#[test]
fn files_that_are_not_ir() {
    let utf16: Vec<u8> = "\u{FEFF}define void @f()".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let sources = [b"".to_vec(), b" ; nothing\n".to_vec(), b"int main(void) { return 0; }".to_vec(), utf16];
    insta::assert_snapshot!(sources.map(message).join("\n"));
}

#[test]
fn bad_modules() {
    let sources = [
        "define void @f() {\n ret void",
        "@g = global [2 x i8] c\"a",
        "@g = global ptr @missing",
        "@g = global %missing zeroinitializer",
        "@g = global i8 0, !note !7",
        "!0 = !{!1}",
        "@g = global ptr blockaddress(@f, %missing) define void @f() { ret void }",
        "declare void @f()\n@f = global i8 0",
        "!0 = !{} !0 = !{}",
        "@\"größe\" = global i8 0 }",
        "target datalayout = \"p:wide\"",
    ];
    insta::assert_snapshot!(messages(sources.map(String::from)));
}

#[test]
fn metadata_must_be_defined_whether_or_not_a_body_is_understood() {
    for first in ["", "%x = frobnicate i8 0"] {
        let source = format!("define void @f() {{\n {first}\n ret void, !note !7\n}}");
        assert_eq!(Module::parse(source.as_str()).unwrap_err().cause, Cause::Undefined("`!7`".into()));
        let module = Module::parse(source + " !7 = !{}").unwrap();
        assert_eq!(module.untouchable().len(), usize::from(!first.is_empty()));
    }
}

#[test]
fn bad_bodies() {
    let bodies = [
        "ret i8 %missing",
        "br label %missing",
        "call void @missing() ret i8 0",
        "%x = add i8 0, 0 ret i8 0",
        "%5 = add i8 0, 0 %4 = add i8 0, 0 ret i8 0",
        "br i1 %x, label %a, label %a a: ret i8 0",
        "%y = add i16 %z, 1 %z = add i8 0, 0 ret i8 0",
        "br label %x",
        "ret i8 null",
        "ret i16 0",
        "%y = add exact i8 0, 0 ret i8 0",
        "%y = add i8 0, 0",
        "%y = store i8 0, ptr null ret i8 0",
        "%y = add i8 %z, 1 %z = add i8 0, 0 ret i8 0",
        "%y = add i8 %y, 1 ret i8 0",
        "br i1 %c, label %a, label %b a: br label %b b: %p = phi i8 [ 0, %a ] ret i8 0",
        "br label %b a: ret i8 0 b: %p = phi i8 [ 0, %0 ], [ 0, %a ] ret i8 0",
        "br i1 %c, label %b, label %b b: %p = phi i8 [ 0, %0 ] ret i8 0",
        "br i1 %c, label %b, label %b b: %p = phi i8 [ 0, %0 ], [ 1, %0 ] ret i8 0",
        "switch i8 %x, label %b [ i8 1, label %b i8 257, label %b ] b: ret i8 0",
        "%y = extractvalue { i8 } undef, 1 ret i8 0",
        "%y = getelementptr { i8 }, ptr null, i8 0, i8 %x ret i8 0",
    ];
    insta::assert_snapshot!(messages(bodies.map(|body| format!("define i8 @f(i8 %x, i1 %c) {{\n{body}\n}}"))));
}

#[test]
fn nesting_has_a_limit() {
    let shapes: [fn(usize) -> String; 3] = [
        |depth| format!("@g = external global {}i8{}", "[1 x ".repeat(depth), "]".repeat(depth)),
        |depth| format!("@g = external global i8{}", "*".repeat(depth)),
        |depth| format!("@g = global i8 {}0{}", "add (i8 1, i8 ".repeat(depth), ")".repeat(depth)),
    ];
    for shape in shapes {
        assert_eq!(message(shape(MAX_NESTING)), "accepted");
        for depth in [MAX_NESTING + 1, 100_000] {
            assert_eq!(Module::parse(shape(depth)).unwrap_err().cause, Cause::TooDeep);
        }
    }
}

#[test]
fn messages_are_short_and_printable() {
    let message = message(format!("@g = global ptr @\"\u{1B}[2J{}\"", "x".repeat(100_000)));
    assert!(message.len() < 200 && !message.contains(char::is_control), "{message}");
}

/// Cutting a module off, or changing a byte of it, must give an error or a module that can be written and read again.
#[test]
fn damage_never_panics() {
    let source = include_bytes!("../samples/rare.ll");
    let marks = b"\"%@!#(){}[]<>,:;*09x \x01\xFF";
    let mut accepted = 0;
    for place in 0..source.len() {
        let mut changed = source.to_vec();
        changed[place] = marks[place % marks.len()];
        for module in [Module::parse(&source[..place]), Module::parse(changed)].into_iter().flatten() {
            assert_eq!(message(crate::reprinted(module)), "accepted", "at byte {place}");
            accepted += 1;
        }
    }
    assert!(accepted > 100);
}
