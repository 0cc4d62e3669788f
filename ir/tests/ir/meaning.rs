//! What the reader infers about instructions. The oracle trusts it, so each positive case is paired with a near miss.

use thimble_ir::{Constant, FunctionTraits, Metadata, Model, Module, Node, Op, Promise, Reason, Traits};
use thimble_semantics::{Captures, Flag, MetadataKind};
use thimble_word::{Flags, Opcode, Operator, Overflow};

use crate::{parse, value};

const DECLARATIONS: &str = r#"
declare i8 @plain(i8)
declare i8 @pure(i8) #0
declare i8 @safe(i8) speculatable #0
declare i8 @strict(i8 noundef) speculatable #0
declare fastcc i8 @fast(i8) speculatable #0
declare i8 @reads(ptr) nounwind willreturn memory(none, argmem: read)
declare i8 @old(ptr) nounwind willreturn readonly argmemonly
declare i8 @writes(ptr noalias) nounwind willreturn nosync memory(read, errnomem : write)
declare i8 @loops(i8) nounwind memory(none)
declare i8 @throws(i8) willreturn memory(none)
declare i8 @together(i8) convergent #0
declare i8 @novel(i8) #0 #1
declare noalias ptr @fresh() #0
declare noundef range(i8 0, 10) i8 @digit()
declare dereferenceable(4) ptr @object()
declare dereferenceable(4) ptr @maybe() null_pointer_is_valid
declare extern_weak void @weak()
declare void @llvm.assume(i1 noundef) #0
@variable = global i8 0
@far = addrspace(1) global i8 0
@alias = alias i8, ptr @variable
@absolute = external global i8, !absolute_symbol !0
attributes #0 = { nounwind willreturn memory(none) "quoted"="ignored" }
attributes #1 = { from_the_future(1) }
!0 = !{i8 1, i8 3, i8 -2, i8 0}
"#;

fn module(attributes: &str, instruction: &str) -> Module {
    parse(&format!(
        "define void @f(i8 %x, ptr %p, ptr addrspace(1) %q, float %r) {attributes} {{ {instruction} ret void }} {DECLARATIONS}"
    ))
}

fn node(attributes: &str, instruction: &str) -> Node {
    let module = module(attributes, instruction);
    let function = &module.functions()[0];
    function[function.instructions(function.entry())[0]].clone()
}

#[track_caller]
fn assert_traits(attributes: &str, cases: &[(&str, &str)]) {
    let differs = |&(instruction, expected): &(&str, &str)| {
        let actual = node(attributes, instruction).traits();
        (actual != bitflags::parser::from_str(expected).unwrap()).then(|| format!("{instruction}: {actual:?}"))
    };
    assert_eq!(cases.iter().filter_map(differs).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn traits_of_calls() {
    assert_traits(
        "",
        &[
            ("call i8 @plain(i8 0)", "READS | WRITES | EFFECT"),
            ("call i8 @plain(i8 0) #0", "REPEATABLE | CHOOSES"),
            ("call i8 @plain(i8 0) #7", "READS | WRITES | EFFECT"),
            ("call i8 @pure(i8 0)", "REPEATABLE | CHOOSES"),
            ("call i8 @pure(i16 0)", "READS | WRITES | EFFECT"),
            ("call i8 @pure(i8 0) speculatable", "REPEATABLE | CHOOSES"),
            ("call i8 @pure(i8 0) noreturn", "EFFECT"),
            ("call i8 @pure(i8 0) [ \"any\"() ]", "READS | WRITES | EFFECT"),
            ("call i8 @pure(i8 novel 0)", "READS | WRITES | EFFECT | NO_COPY | FIXED_OPERANDS"),
            ("call i8 @novel(i8 0)", "READS | WRITES | EFFECT | NO_COPY | FIXED_OPERANDS"),
            ("call i8 @safe(i8 0)", "REPEATABLE | SPECULATABLE | CHOOSES"),
            ("call i8 @safe(i8 noundef 0)", "REPEATABLE | CHOOSES"),
            ("call noundef i8 @safe(i8 0)", "REPEATABLE | CHOOSES"),
            ("call i8 @strict(i8 0)", "REPEATABLE | CHOOSES"),
            ("call i8 @fast(i8 0)", "REPEATABLE | CHOOSES"),
            ("call i8 @reads(ptr %p)", "READS | REPEATABLE | CHOOSES"),
            ("call i8 @old(ptr %p)", "READS | REPEATABLE | CHOOSES"),
            ("call i8 @writes(ptr %p)", "READS | WRITES"),
            ("call i8 @loops(i8 0)", "EFFECT"),
            ("call i8 @throws(i8 0)", "EFFECT"),
            ("call i8 @together(i8 0)", "EFFECT | NO_COPY"),
            ("call i8 @together()", "READS | WRITES | EFFECT | NO_COPY"),
            ("call i8 @plain(i8 0) returns_twice", "READS | WRITES | EFFECT | NO_COPY"),
            ("call ptr @fresh()", ""),
            ("call i8 %p(ptr byval(i8) %p) #0", "READS"),
            ("call void asm \"\", \"\"() #0", "READS | WRITES | EFFECT | NO_COPY | FIXED_OPERANDS"),
            ("musttail call void %p() #0", "EFFECT | BEFORE_RETURN | CHOOSES"),
        ],
    );
}

#[test]
fn unknown_metadata_keeps_an_instruction_in_its_place() {
    assert!(node("", "call i8 @safe(i8 0), !annotation !0").is_speculatable());
    assert!(!node("", "call i8 @safe(i8 0), !novel !0").is_speculatable());
}

#[test]
fn traits_of_intrinsics() {
    assert_traits(
        "",
        &[
            ("call void @llvm.assume(i1 true)", "EFFECT"),
            ("call void @llvm.assume(i1 true) [ \"nonnull\"(ptr %p) ]", "EFFECT"),
            ("call void @llvm.sideeffect() #0", "EFFECT"),
            ("call void @llvm.lifetime.end.p0(ptr %p) #0", "WRITES | EFFECT | FIXED_OPERANDS"),
            ("call void @llvm.experimental.noalias.scope.decl(metadata !0) #0", "EFFECT | NO_COPY"),
            ("call i1 @llvm.is.constant.i8(i8 %x) #0", "FIXED_OPERANDS"),
            ("call void @llvm.barrier.of.some.target()", "READS | WRITES | EFFECT | NO_COPY"),
            ("call i8 @llvm.umin.i8(i8 %x, i8 1)", "REPEATABLE | SPECULATABLE"),
            ("call noundef i8 @llvm.umin.i8(i8 %x, i8 1)", "REPEATABLE"),
        ],
    );
}

#[test]
fn traits_of_other_instructions() {
    assert_traits(
        "",
        &[
            ("load i8, ptr %p", "READS | REPEATABLE | NEEDS_NON_NULL"),
            ("load i8, ptr addrspace(1) %q", "READS | REPEATABLE"),
            ("load {}, ptr %p", "READS | REPEATABLE"),
            ("load ptr, ptr %p, !align !{i64 8}", "READS | NEEDS_NON_NULL"),
            ("load volatile i8, ptr %p", "READS | WRITES | EFFECT"),
            ("load atomic i8, ptr %p acquire, align 1", "READS | WRITES | EFFECT | NEEDS_NON_NULL"),
            ("store i8 0, ptr %p", "WRITES | NEEDS_NON_NULL"),
            ("fence acquire", "READS | WRITES | EFFECT"),
            ("alloca i8", "NO_COPY"),
            ("fdiv float %r, %r", "REPEATABLE | SPECULATABLE | CHOOSES"),
            ("fneg float %r", "REPEATABLE | SPECULATABLE"),
            ("getelementptr i8, ptr %p, i8 %x", "REPEATABLE | SPECULATABLE"),
            ("sdiv <2 x i8> undef, undef", "REPEATABLE"),
        ],
    );
    assert_traits("null_pointer_is_valid", &[("store i8 0, ptr %p", "WRITES")]);
    assert_traits("strictfp", &[("fdiv float %r, %r", "EFFECT"), ("call i8 @safe(i8 0)", "")]);
    assert_traits("presplitcoroutine", &[("call i8 @safe(i8 0)", "")]);
}

const NON_NULL: &[(u128, u128)] = &[(1, u64::MAX as u128)];

#[test]
fn promises_of_results() {
    let cases: &[(&str, &str, &[_], bool)] = &[
        ("", "call i8 @digit()", &[(0, 9)], true),
        ("", "call i8 @digit(i8 0)", &[], false),
        ("", "call range(i8 5, 2) i8 @digit()", &[(0, 1), (5, 9)], true),
        ("", "call i8 @digit(), !range !0", &[(1, 2)], true),
        ("", "call range(i8 0, 0) i8 @plain(i8 0)", &[], false),
        ("", "call range(i16 1, 2) i8 @plain(i8 0)", &[], false),
        ("", "load i8, ptr %p, !range !0", &[(1, 2), (254, 255)], false),
        ("", "load i16, ptr %p, !range !0", &[], false),
        ("", "load i8, ptr %p, !noundef !{}", &[], true),
        ("", "call i8 @plain(i8 0), !noundef !{}", &[], false),
        ("", "load ptr, ptr %p, !nonnull !{}", NON_NULL, false),
        ("", "load ptr, ptr %p, !dereferenceable !{i64 1}", NON_NULL, true),
        ("", "load ptr, ptr %p, !dereferenceable !{i64 0}", &[], false),
        ("", "load ptr, ptr %p, !dereferenceable_or_null !{i64 1}", &[], false),
        ("", "call ptr @object()", NON_NULL, true),
        // As in LLVM, the caller decides whether null is valid.
        ("", "call ptr @maybe()", NON_NULL, true),
        ("null_pointer_is_valid", "call ptr @object()", &[], true),
        ("", "call dereferenceable(1) ptr addrspace(1) %p()", &[], true),
        ("", "alloca i8", NON_NULL, true),
        ("", "alloca i8, i8 %x", NON_NULL, false),
        ("", "alloca i8, addrspace(1)", &[], true),
        ("null_pointer_is_valid", "alloca i8", &[], true),
    ];
    for &(attributes, instruction, intervals, well_defined) in cases {
        let expected = Promise { intervals: intervals.to_vec(), well_defined };
        assert_eq!(node(attributes, instruction).promise(), Some(&expected), "{instruction}");
    }
}

#[test]
fn a_promise_stays_with_its_instruction() {
    let cases = [
        ("load i8, ptr %p, !range !0", "load i8, ptr %p"),
        ("load ptr, ptr %p, !nonnull !{}, !noundef !{}", "load ptr, ptr %p"),
        ("call i8 @digit()", "call i8 @plain(i8 0)"),
        ("alloca i8", "load ptr, ptr %p"),
    ];
    for (promising, plain) in cases {
        let module = module("", &format!("%before = {plain} %it = {promising} %after = {plain} %again = {promising}"));
        let function = &module.functions()[0];
        let promises = |name| function[value(function, name)].promise() != Some(&Promise::default());
        assert_eq!(["before", "it", "after", "again"].map(promises), [false, true, false, true], "{promising}");
    }
}

#[test]
fn promises_of_parameters() {
    let module =
        parse("define nonnull ptr @f(i8 range(i8 -1, 1) %a, ptr noalias dereferenceable(1) %b) { ret ptr %b }");
    let function = &module.functions()[0];
    let promise = |name| function[value(function, name)].promise().unwrap().clone();
    assert_eq!(promise("a"), Promise { intervals: vec![(0, 0), (255, 255)], well_defined: false });
    assert_eq!(promise("b"), Promise { intervals: NON_NULL.to_vec(), well_defined: true });
    assert_eq!(function.signature().promise.intervals, NON_NULL);
    let no_alias = |name| function.parameter_attributes(value(function, name)).unwrap().has(Flag::NoAlias);
    assert_eq!([no_alias("a"), no_alias("b")], [false, true]);
}

#[test]
fn globals_that_cannot_be_null() {
    let is_non_null = |attributes, global| {
        let module = module(attributes, &format!("%it = freeze {global}"));
        let function = &module.functions()[0];
        let operand = function[value(function, "it")].operands[0];
        matches!(function.as_constant(operand), Some(Constant::Global { non_null: true, .. }))
    };
    assert!(is_non_null("", "ptr @variable") && is_non_null("", "ptr @plain"));
    assert!(!is_non_null("null_pointer_is_valid", "ptr @variable"));
    for global in ["ptr @weak", "ptr @alias", "ptr @absolute", "ptr addrspace(1) @far"] {
        assert!(!is_non_null("", global), "{global}");
    }
}

#[test]
fn models() {
    let intrinsic = |opcode, flags| Model::Operator(Operator { opcode, flags });
    let cases = [
        ("call i8 @llvm.abs.i8(i8 %x, i1 true)", intrinsic(Opcode::Abs, Flags::EDGE_POISON)),
        ("call i8 @llvm.abs.i8(i8 %x, i1 false)", intrinsic(Opcode::Abs, Flags::empty())),
        ("call i2 @llvm.scmp.i2.i8(i8 %x, i8 0)", intrinsic(Opcode::SCmp, Flags::empty())),
        ("call i8 @llvm.uadd.sat.i8(i8 %x, i8 1)", intrinsic(Opcode::UAddSat, Flags::empty())),
        ("call { i8, i1 } @llvm.smul.with.overflow.i8(i8 %x, i8 3)", Model::WithOverflow(Overflow::SMul)),
        ("call void @llvm.assume(i1 true)", Model::Assume),
        ("call void @llvm.assume(i1 true) [ \"cold\"() ]", Model::None),
        ("call i8 @llvm.umin.i8(i8 range(i8 0, 3) %x, i8 1)", Model::None),
        ("call range(i8 0, 0) i8 @llvm.umin.i8(i8 %x, i8 1)", Model::None),
        ("call i8 @llvm.bswap.i8(i8 %x)", Model::None),
        ("call i8 @llvm.vp.umin.i8(i8 %x, i8 1)", Model::None),
        ("call <2 x i8> @llvm.ctpop.v2i8(<2 x i8> undef)", Model::None),
        ("select nnan i1 true, float %r, float %r", Model::None),
        ("select <2 x i1> undef, <2 x i8> undef, <2 x i8> undef", Model::None),
        ("zext i8 %x to i129", Model::None),
    ];
    for (instruction, model) in cases {
        assert_eq!(node("", instruction).opaque().unwrap().summary().model, model, "{instruction}");
    }
    assert_eq!(node("", "select i1 true, float %r, float %r").op, Op::Integer(Opcode::Select.into()));
}

#[test]
fn a_call_has_its_callees_attributes() {
    let module = module("", "%a = call i8 @writes(ptr nonnull %p) %b = call i8 @writes(ptr %p, i8 0)");
    let function = &module.functions()[0];
    let has = |name, flag| function.call(value(function, name)).unwrap().argument_is(0, |it| it.has(flag));
    let flags = |name| [Flag::NoAlias, Flag::NonNull].map(|flag| has(name, flag));
    assert_eq!([flags("a"), flags("b")], [[true; 2], [false; 2]]);
    assert_eq!(function.callee_name(value(function, "b")).map(|name| &**name), Some("writes"));
}

#[test]
fn traits_of_functions() {
    let traits = |attributes, instruction| module(attributes, instruction).functions()[0].signature().traits;
    assert_eq!(traits("#0", ""), FunctionTraits::empty());
    assert_eq!(traits("noinline optnone sanitize_thread", ""), FunctionTraits::OPTNONE | FunctionTraits::SANITIZED);
    assert_eq!(traits("convergent", ""), FunctionTraits::GPU);
    assert_eq!(
        traits("#1", ""),
        FunctionTraits::NO_SPECULATION | FunctionTraits::SANITIZED | FunctionTraits::TYPES_SANITIZED
    );
    assert_eq!(traits("", "alloca swifterror ptr"), FunctionTraits::SWIFT_ERROR);
    let gpu = parse("target triple = \"nvptx64-nvidia-cuda\" define void @f() { ret void }");
    assert_eq!(gpu.functions()[0].signature().traits, FunctionTraits::GPU);
}

#[test]
fn equal_instructions_share_their_text() {
    let module =
        module("", "%a = load i8, ptr %p, align 1 %b = load\ti8 ,ptr @variable,align 1 %c = load i8, ptr %p, align 2");
    let function = &module.functions()[0];
    let opaque = |name| function[value(function, name)].opaque().unwrap();
    assert!(std::ptr::eq(opaque("a"), opaque("b")));
    assert_ne!(opaque("a"), opaque("c"));
}

#[test]
fn what_is_not_understood_is_left_alone() {
    let cases = [
        ("%y = teleport i8 %x, { i8 } undef", Reason::UnknownOpcode("`teleport`".into())),
        ("%y = add novel i8 %x, 1", Reason::UnknownType("`novel`".into())),
        ("%y = add i8 %x, novel (i8 1)", Reason::UnknownConstant("`novel`".into())),
        ("call void @llvm.novel(metadata i8 %x)", Reason::IndirectUse),
        ("select i1 true, target(\"t\") poison, target(\"t\") poison", Reason::TargetType),
    ];
    for (instruction, reason) in cases {
        let source = format!("define void @f(i8 %x) {{ {instruction} ret void }} define void @g() {{ ret void }}");
        let module = Module::parse(source.clone()).unwrap();
        assert_eq!(module.untouchable().iter().map(|it| (&*it.name, &it.reason)).collect::<Vec<_>>(), [("f", &reason)]);
        assert!(module.function("f").is_none() && module.function("g").is_some());
        assert_eq!(module.to_string(), source);
    }
}

#[test]
fn use_list_orders_freeze_the_module() {
    let functions = "@v = global i8 0 define ptr @f() { ret ptr @v } define ptr @g() { ret ptr @v }";
    let module = Module::parse(format!("{functions} uselistorder ptr @v, {{ 1, 0 }}")).unwrap();
    assert_eq!(module.untouchable().iter().filter(|it| it.reason == Reason::UseListOrder).count(), 2);
    assert_eq!(parse(&format!("{functions} ; uselistorder")).functions().len(), 2);
}

#[test]
fn what_is_said_twice_is_read_as_llvm_keeps_it() {
    let traits = |attributes: &str, groups: &str| {
        let module = parse(&format!(
            "define void @f() {{ %it = call i8 @g() ret void }} declare i8 @g() nounwind willreturn nosync {attributes}
             attributes #0 = {{ memory(none) }} attributes #1 = {{ memory(read) }} {groups}"
        ));
        let function = &module.functions()[0];
        function[value(function, "it")].traits() & (Traits::READS | Traits::WRITES)
    };
    let (none, read) = (Traits::empty(), Traits::READS);
    for (attributes, groups, expected) in [
        ("memory(none) memory(read)", "", read),
        ("memory(read) memory(none)", "", none),
        ("#0 #1", "", read),
        ("#1 #0", "", none),
        ("#1 memory(none)", "", read),
        ("readnone #1", "", read),
        ("readonly memory(write)", "", read),
        ("readonly writeonly", "", none),
        ("#0", "attributes #0 = { readonly argmemonly }", read),
        ("#0", "attributes #0 = { cold }", none),
        ("memory(none) #2", "attributes #2 = { cold }", none),
    ] {
        assert_eq!(traits(attributes, groups), expected, "{attributes} {groups}");
    }
}

#[test]
fn the_last_range_tag_or_capture_counts() {
    let load = node("", "load i8, ptr %p, !range !{i8 0, i8 2}, !tbaa !{}, !range !0, !tbaa !0");
    assert_eq!(load.promise().unwrap().intervals, [(1, 2), (254, 255)]);
    assert_eq!(load.attachments.get(MetadataKind::Tbaa), Some(&Metadata::Node(0)));

    let module = parse(
        "define void @f(ptr nocapture captures(address) %a, ptr captures(address) captures(none) %b) { ret void }",
    );
    let function = &module.functions()[0];
    let is_kept = |name| function.parameter_attributes(value(function, name)).unwrap().captures() != Captures::NONE;
    assert_eq!([is_kept("a"), is_kept("b")], [true, false]);
}
