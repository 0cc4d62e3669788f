//! The verifier, on damage that only an edit can do, and on the rules that text can break.

use thimble_ir::{Cause, Function, Module, Node, Op, Profile, Type, VerifyError, verify};
use thimble_word::Opcode;

use crate::{block, parse, value};

const DIAMOND: &str = "define i8 @f(i8 %x, i1 %c, ptr %p) {
entry: br i1 %c, label %left, label %join
left:  %l = load i8, ptr %p  %sum = add i8 %l, 1  br label %join
join:  %phi = phi i8 [ %sum, %left ], [ %x, %entry ]  %twice = add i8 %phi, %phi  ret i8 %twice }";

type Edit = fn(&mut Function);

/// The name of the error that an edit of [`DIAMOND`] causes.
fn after(edit: Edit) -> String {
    let mut function = parse(DIAMOND).functions()[0].clone();
    edit(&mut function);
    verify(&function).map_or_else(variant, |()| "valid".to_owned())
}

fn variant(error: VerifyError) -> String {
    format!("{error:?}").split(' ').next().unwrap().to_owned()
}

fn set_operand(function: &mut Function, user: &str, operand: &str) {
    let (user, operand) = (value(function, user), value(function, operand));
    function.node_mut(user).operands[0] = operand;
}

#[test]
fn damaged_functions() {
    let cases: &[(&str, Edit)] = &[
        ("valid", |f| set_operand(f, "twice", "x")),
        ("NotDominated", |f| set_operand(f, "twice", "sum")),
        ("NotDominated", |f| set_operand(f, "phi", "sum")),
        ("OperandTypes", |f| set_operand(f, "twice", "c")),
        ("OperandTypes", |f| set_operand(f, "l", "x")),
        ("NoTerminator", |f| _ = f.add_block(None)),
        ("EarlyTerminator", |f| _ = f.append(f.entry(), Node::new(Op::Unreachable, Type::Void, &[]))),
        ("NotAnInstruction", |f| f.insert(f.entry(), 0, &[value(f, "x")])),
        ("PlacedTwice", |f| f.insert(f.entry(), 0, &[value(f, "l")])),
        ("PhiArity", |f| _ = f.node_mut(value(f, "phi")).operands.pop()),
        ("NoSuchInstruction", |f| f.node_mut(value(f, "sum")).op = Op::Integer(Opcode::UMin.into())),
        ("SuccessorCount", |f| f.set_targets(f.entry(), &[block(f, "left").into()], Profile::None)),
        ("EntryHasPredecessors", |f| f.set_targets(block(f, "left"), &[f.entry().into()], Profile::None)),
        ("MissingTarget", |f| f.remove_blocks(&[block(f, "join")])),
        ("MissingOperand", |f| {
            let load = value(f, "l");
            f.retain_instructions(block(f, "left"), |value| value != load);
        }),
        ("MalformedOperand", |f| {
            let wide = f.integer(Type::Integer(8), 256);
            f.node_mut(value(f, "sum")).operands[1] = wide;
        }),
        ("AddressedBlockRemoved", |f| {
            let spare = f.add_block(None);
            f.take_address(spare);
            f.remove_blocks(&[spare]);
        }),
    ];
    for (number, &(expected, edit)) in cases.iter().enumerate() {
        assert_eq!(after(edit), expected, "case {number}");
    }
}

#[test]
fn rules_that_text_can_break() {
    let invoke = "%r = invoke i8 %f() to label %ok unwind label %pad";
    let pad = "pad: landingpad i8 cleanup";
    let cases = [
        ("valid", format!("{invoke} ok: ret i8 %r {pad} ret i8 0")),
        ("valid", format!("{invoke} ok: %p = phi i8 [ %r, %0 ], [ 0, %pad ] ret i8 %p {pad} br label %ok")),
        ("valid", format!("{invoke} ok: %s = add i8 %r, 1 br label %ok {pad} ret i8 0")),
        ("OffNormalEdge", format!("{invoke} ok: ret i8 0 {pad} ret i8 %r")),
        ("OffNormalEdge", format!("{invoke} ok: ret i8 %r {pad} br label %ok")),
        ("OffNormalEdge", format!("{invoke} ok: ret i8 0 pad: %p = phi i8 [ %r, %0 ] landingpad i8 cleanup ret i8 0")),
        ("UnwindMismatch", format!("{invoke} ok: ret i8 0 pad: ret i8 0")),
        ("UnwindMismatch", format!("br label %pad {pad} ret i8 0")),
        ("LatePad", "%x = add i8 0, 0 landingpad i8 cleanup ret i8 0".into()),
        ("LatePhi", "br label %b b: %x = add i8 0, 0 %p = phi i8 [ 0, %0 ] ret i8 0".into()),
        ("ConditionType", "br i8 0, label %b, label %b b: ret i8 0".into()),
        ("OperandTypes", "br label %b b: %p = phi token [ none, %0 ] ret i8 0".into()),
        ("OperandTypes", "%x = zext i8 0 to i8 ret i8 0".into()),
        ("NoReturnAfterTailCall", "%r = musttail call i8 %f(ptr %f) ret i8 0".into()),
        ("valid", "ret i8 0 dead: %x = add i8 %y, 1 %y = add i8 %x, 1 ret i8 %x".into()),
        (
            "valid",
            "br label %b dead: %x = add i8 0, 0 br label %b b: %p = phi i8 [ 0, %0 ], [ %p, %dead ] ret i8 0".into(),
        ),
        ("NotDominated", "br label %b dead: %x = add i8 0, 0 br label %b b: ret i8 %x".into()),
    ];
    for (expected, body) in cases {
        let actual = match Module::parse(format!("define i8 @f(ptr %f) {{ {body} }}")).map_err(|error| error.cause) {
            Ok(_) => "valid".to_owned(),
            Err(Cause::Invalid(error)) => variant(error),
            Err(cause) => cause.to_string(),
        };
        assert_eq!(actual, expected, "{body}");
    }
}
