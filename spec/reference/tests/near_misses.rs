//! Tests each rule of the interpreter together with a near miss: one IR text, with `$` replaced in two ways.

use thimble_ir::Module;
use thimble_reference::interpreter::{Input, Judgement, Program, judge};

const PRELUDE: &str = "
@cell = global i32 7
@other = global i32 8
@slot = global ptr null
@fixed = constant i32 9
declare void @use(i32)
declare void @keep(ptr)
declare void @throw() noreturn
declare i32 @personality(...)
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)
declare i32 @putchar(i32)
declare i32 @atoi(ptr)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare float @llvm.canonicalize.f32(float)
";

/// The functions of a module, or else the body of `@f`.
fn module(text: &str, filling: &str) -> Module {
    let text = text.replace('$', filling);
    let text = if text.contains("define") { text } else { format!("define i32 @f() {{\n{text}\n}}") };
    Module::parse(format!("{text}{PRELUDE}")).unwrap_or_else(|error| panic!("{text}: {error}"))
}

fn start(module: &Module) -> (Program<'_>, Input) {
    let program = Program::named(module, "f").unwrap();
    (program, Input { globals: vec!["cell".into(), "other".into()], answers: vec![3], ..Input::default() })
}

/// Checks that each filling gives a run whose end contains the given words. The run must not be doubtful, unless the
/// words say "in doubt".
#[track_caller]
fn runs(text: &str, fillings: &[(&str, &str)]) {
    for (filling, expected) in fillings {
        let module = module(text, filling);
        let (program, input) = start(&module);
        let run = program.run(&input, 20_000);
        let end = format!("{}{}", run.end, if run.doubtful { ", in doubt" } else { "" });
        let is_undefined = end.starts_with("has undefined");
        assert!(end.contains(expected), "with `{filling}` it {end}");
        assert!(is_undefined || run.doubtful == expected.contains("in doubt"), "with `{filling}` it {end}");
    }
}

/// Checks the judgement of each filling as an optimized version of the `original` filling.
#[track_caller]
fn judged(text: &str, original: &str, fillings: &[(&str, &str)]) {
    for (filling, expected) in fillings {
        let (before, after) = (module(text, original), module(text, filling));
        let ((before, input), (after, _)) = (start(&before), start(&after));
        let verdict = match judge(before, after, &input, 20_000) {
            Judgement::Refuted(counterexample) => format!("{:?}", counterexample.difference),
            Judgement::Unjudged(reason) => format!("{reason:?}"),
            Judgement::Refines => "Refines".to_owned(),
        };
        assert_eq!(verdict, *expected, "with `{filling}`");
    }
}

const RETURNS: &str = "returns i32";

/// `@f`, which passes `@cell` to `@g`.
fn calling(callee: &str) -> String {
    format!("define i32 @f() {{ %y = call i32 @g(ptr @cell)  ret i32 %y }}\ndefine i32 @g{callee}")
}

#[test]
fn a_function_keeps_to_its_memory_attribute() {
    let broken = "`memory` attribute";
    runs(
        &calling("(ptr %p) memory($) { %y = load i32, ptr %p  ret i32 %y }"),
        &[("argmem: read", RETURNS), ("none", broken)],
    );
    runs(
        &calling("(ptr %p) memory($) { store i32 1, ptr %p  ret i32 0 }"),
        &[("argmem: write", RETURNS), ("read", broken)],
    );
    runs(
        &calling("(ptr %p) memory(argmem: readwrite) { %y = load i32, ptr $  ret i32 %y }"),
        &[("%p", RETURNS), ("@fixed", RETURNS), ("@cell", broken), ("@other", broken)],
    );
    runs(
        &calling("(ptr %p) memory(none) { %s = alloca i32  store i32 1, ptr $  ret i32 0 }"),
        &[("%s", RETURNS), ("%p", broken)],
    );
    runs(
        &calling(
            "(ptr %p) memory($) { call void @h()  ret i32 0 }  define void @h() { store i32 1, ptr @other  ret void }",
        ),
        &[("write", RETURNS), ("read, argmem: readwrite", broken)],
    );
    runs(
        "define i32 @f() { call void @g() memory($)  ret i32 0 }  define void @g() { store i32 1, ptr @cell  ret void }",
        &[("write", RETURNS), ("read", broken)],
    );
}

#[test]
fn a_function_keeps_to_the_rights_of_its_pointers() {
    let broken = "no right";
    runs(&calling("(ptr $ %p) { store i32 1, ptr %p  ret i32 0 }"), &[("writeonly", RETURNS), ("readonly", broken)]);
    runs(&calling("(ptr $ %p) { %y = load i32, ptr %p  ret i32 %y }"), &[("readonly", RETURNS), ("readnone", broken)]);
    runs(&calling("(ptr readonly %p) { store i32 1, ptr $  ret i32 0 }"), &[("@cell", RETURNS), ("%p", broken)]);
    runs(
        &calling("(ptr noalias %p) { store i32 1, ptr %p  %y = load i32, ptr $  ret i32 %y }"),
        &[("%p", RETURNS), ("@other", RETURNS), ("@cell", "`noalias`")],
    );
    runs(
        "define i32 @f() { %m = call ptr @malloc(i64 4)  call void @g(ptr %m)  ret i32 0 }
         define void @g(ptr %p) $ { call void @free(ptr %p)  ret void }",
        &[("nounwind", RETURNS), ("nofree", "`nofree`")],
    );
}

#[test]
fn a_function_keeps_to_its_captures() {
    let broken = "not to capture";
    runs(
        &calling("(ptr captures($) %p) { store ptr %p, ptr @slot  ret i32 0 }"),
        &[("address, provenance", RETURNS), ("none", broken), ("ret: address, provenance", broken)],
    );
    runs(
        &calling("(ptr captures(none) %p) { %s = alloca ptr  store ptr %p, ptr $  ret i32 0 }"),
        &[("%s", RETURNS), ("@slot", broken)],
    );
    runs(
        "define i32 @f() { %p = call ptr @g(ptr @cell)  store i32 1, ptr %p  ret i32 0 }
         define ptr @g(ptr captures($) %p) { ret ptr %p }",
        &[("ret: address, provenance", RETURNS), ("none", broken), ("ret: address, read_provenance", "no right")],
    );
}

#[test]
fn a_function_keeps_its_promises_of_how_it_ends() {
    runs(
        &calling("(ptr %p) noreturn { $  ret i32 0 }"),
        &[("call void @throw()", "does not return"), ("", "`noreturn` function returns")],
    );
    runs(&calling("(ptr %p) $ { br label %a  a: br label %a }"), &[("", "for ever"), ("willreturn", "must return")]);
    runs(
        &calling("(ptr %p) $ { call void @throw() nounwind  unreachable }"),
        &[("", "ends in a call"), ("willreturn", "`willreturn`")],
    );
    let nested = "(ptr %p) $ { call void @h()  ret i32 0 }  define void @h() { br label %a  a: br label %a }";
    runs(&calling(nested), &[("mustprogress", "for ever"), ("willreturn", "must return")]);
    runs(
        &calling("(ptr %p) $ { br label %a  a: br label %a }"),
        &[("nounwind", "for ever"), ("mustprogress", "progress")],
    );
    runs(
        &calling(
            "(ptr %p) $ { %c = icmp eq ptr %p, null  br i1 %c, label %a, label %b  a: ret i32 0  b: %y = call i32 @g(ptr null)  ret i32 %y }",
        ),
        &[("", RETURNS), ("norecurse", "`norecurse`")],
    );
}

#[test]
fn a_dereferenceable_pointer_has_its_bytes() {
    let broken = "fewer bytes";
    runs(&calling("(ptr dereferenceable($) %p) { ret i32 0 }"), &[("4", RETURNS), ("5", broken)]);
    runs(
        "define i32 @f() { call ptr @g()  ret i32 0 }  define $(4) ptr @g() { ret ptr null }",
        &[("dereferenceable_or_null", RETURNS), ("dereferenceable", broken)],
    );
    runs(
        "%m = call ptr @malloc(i64 4)  $  call void @keep(ptr dereferenceable(4) %m)  ret i32 0",
        &[("", RETURNS), ("call void @free(ptr %m)", broken)],
    );
    runs(
        "store ptr @cell, ptr @slot  load ptr, ptr @slot, !dereferenceable !{i64 $}  ret i32 0",
        &[("4", RETURNS), ("8", broken)],
    );
}

#[test]
fn an_object_is_used_within_its_lifetime() {
    let (begin, end) = ("call void @llvm.lifetime.start.p0(ptr %s)", "call void @llvm.lifetime.end.p0(ptr %s)");
    let load = format!("%s = alloca i32  {begin}  store i32 1, ptr %s  $  %y = load i32, ptr %s  ret i32 %y");
    runs(&load, &[("", "returns i32 1"), (end, "returns poison"), (begin, "returns undef")]);
    let store = format!("%s = alloca i32  {begin}  {end}  $  store i32 1, ptr %s  ret i32 0");
    runs(&store, &[(begin, RETURNS), ("", "outside its lifetime")]);
    runs(
        "define i32 @f() { %p = call ptr @g()  store i32 1, ptr %p  ret i32 0 }  define ptr @g() { %s = $  ret ptr %s }",
        &[("call ptr @malloc(i64 4)", RETURNS), ("alloca i32", "outside any live object")],
    );
    runs(
        "%m = call ptr @malloc(i64 4)  %s = alloca i32  call void @free(ptr %m)  call void @free(ptr $)  ret i32 0",
        &[("null", RETURNS), ("%m", "no live object"), ("%s", "did not give")],
    );
}

#[test]
fn a_pointer_stays_with_its_object() {
    runs(
        "%p = getelementptr inbounds i8, ptr @cell, i64 $  %c = icmp ne ptr %p, null  %y = zext i1 %c to i32  ret i32 %y",
        &[("4", "returns i32 1"), ("5", "returns poison"), ("-1", "returns poison")],
    );
    runs(
        "%p = getelementptr $ [1 x i8], ptr @cell, i64 8, i64 -8  %y = load i32, ptr %p  ret i32 %y",
        &[("nusw", "returns i32 7"), ("inbounds", "undef or poison"), ("nuw", "undef or poison")],
    );
    runs(
        "%a = ptrtoint ptr @cell to i64  %b = ptrtoint ptr @other to i64  %d = sub i64 %b, %a  %sum = add i64 %a, %d
         %p = $  %y = load i32, ptr %p  ret i32 %y",
        &[
            ("inttoptr i64 %sum to ptr", "returns i32 8"),
            ("getelementptr i8, ptr @cell, i64 %d", "outside any live object"),
        ],
    );
    runs(
        "%s = alloca [8 x i8]  %p = getelementptr i8, ptr %s, i64 $  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %s, i64 4, i1 false)  ret i32 0",
        &[("0", RETURNS), ("4", RETURNS), ("3", "overlapping"), ("5", "outside any live object")],
    );
}

#[test]
fn a_byval_callee_has_a_copy() {
    runs(
        "define i32 @f() { call void @g(ptr $ @cell)  %y = load i32, ptr @cell  ret i32 %y }
         define void @g(ptr $ %p) { store i32 1, ptr %p  ret void }",
        &[("byval(i32)", "returns i32 7"), ("", "returns i32 1"), ("byval(i64)", "fewer bytes")],
    );
    runs(
        "define i32 @f() { %p = call ptr @g(ptr $ @cell)  %y = load i32, ptr %p  ret i32 %y }
         define ptr @g(ptr $ %p) { ret ptr %p }",
        &[("", "returns i32 7"), ("byval(i32)", "outside any live object")],
    );
    // The copy belongs to the caller.
    runs(
        "define i32 @f() memory(read) { call void @g(ptr byval(i32) @cell)  ret i32 0 }
         define void @g(ptr byval(i32) %p) memory($) { store i32 1, ptr %p  ret void }",
        &[("argmem: write", RETURNS), ("read", "`memory` attribute")],
    );
    runs(
        "define i32 @f() { %s = alloca i32  tail call void @g(ptr $ %s)  ret i32 0 }
         define void @g(ptr $ %p) { store i32 1, ptr %p  ret void }",
        &[("byval(i32)", RETURNS), ("", "`tail`")],
    );
}

#[test]
fn volatile_accesses_are_events() {
    let load = "load volatile i32, ptr @cell";
    judged("$  ret i32 0", load, &[(load, "Refines"), ("", "Event(0)"), (&format!("{load}  {load}"), "Event(1)")]);
    judged("$  ret i32 0", "load i32, ptr @cell", &[("", "Refines"), (load, "Event(0)")]);
    judged(
        "store volatile i32 $, ptr @cell  store i32 0, ptr @cell  ret i32 0",
        "1",
        &[("1", "Refines"), ("2", "Event(0)")],
    );
    let fill = "%s = alloca i32  call void @llvm.memset.p0.i64(ptr %s, i8 0, i64 4, i1 $)  ret i32 0";
    judged(fill, "true", &[("true", "Refines"), ("false", "Event(0)")]);
    judged(&fill.replace("i64 4", "i64 0"), "true", &[("false", "Refines")]);
    judged(
        "%s = alloca i32  $  ret i32 0",
        "call void @llvm.memset.p0.i64(ptr %s, i8 0, i64 4, i1 true)",
        &[("store volatile i32 0, ptr %s", "Unsettled"), ("store i32 0, ptr %s", "Event(0)")],
    );
}

#[test]
fn a_callee_that_only_reads_may_get_the_source_of_a_copy() {
    let lend =
        "define void @f() { %copy = alloca i32  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @cell, i64 4, i1 false)
        call void @keep(ptr PROMISES $)  ret void }";
    judged(&lend.replace("PROMISES", "readonly captures(none)"), "%copy", &[("@cell", "Unsettled")]);
    judged(&lend.replace("PROMISES", "readonly"), "%copy", &[("@cell", "Event(0)")]);
}

#[test]
fn a_poison_pointer_may_become_one_that_a_callee_writes_through() {
    let write = "define void @f() { call void @keep(ptr $) nounwind willreturn memory(argmem: write)  ret void }";
    judged(write, "poison", &[("@cell", "Unsettled")]);
    judged(write, "null", &[("@cell", "Memory")]);
}

#[test]
fn the_zero_lanes_before_any_other_are_counted() {
    let count = "%n = call i32 @llvm.experimental.cttz.elts.i32.v3i1($)  ret i32 %n";
    runs(
        count,
        &[
            ("<3 x i1> <i1 true, i1 false, i1 true>, i1 true", "returns i32 0"),
            ("<3 x i1> <i1 false, i1 true, i1 true>, i1 true", "returns i32 1"),
            ("<3 x i1> zeroinitializer, i1 false", "returns i32 3"),
            ("<3 x i1> zeroinitializer, i1 true", "poison"),
            ("<3 x i1> <i1 true, i1 poison, i1 true>, i1 false", "poison"),
        ],
    );
}

#[test]
fn atomic_accesses_keep_their_ordering() {
    let store = "store atomic i32 1, ptr @cell $, align 4  ret i32 0";
    judged(store, "release", &[("seq_cst", "Refines"), ("monotonic", "Ordering")]);
    judged("fence $  ret i32 0", "acquire", &[("acq_rel", "Refines"), ("release", "Ordering")]);
    judged("$  ret i32 0", "fence acquire", &[("", "Unsettled")]);
    let private = "%s = alloca i32  store atomic i32 1, ptr %s $, align 4  ret i32 0";
    judged(private, "release", &[("monotonic", "Refines")]);
    runs(
        "cmpxchg ptr @cell, i32 $, i32 1 seq_cst seq_cst  %y = load i32, ptr @cell  ret i32 %y",
        &[("7", "returns i32 1"), ("6", "returns i32 7")],
    );
}

#[test]
fn an_exception_goes_to_the_nearest_invoke() {
    let catching = |callee: &str| {
        format!(
            "define i32 @f() personality ptr @personality {{
               invoke void @g() to label %on unwind label %pad
               on: ret i32 1
               pad: landingpad {{ ptr, i32 }} cleanup  ret i32 2 }}
             define void @g() {callee}"
        )
    };
    runs(
        &catching("{ $  ret void }"),
        &[("call void @use(i32 0)", "returns i32 1"), ("call void @throw()", "returns i32 2")],
    );
    let resuming = "personality ptr @personality {
        invoke void @throw() to label %on unwind label %pad
        on: unreachable
        pad: %e = landingpad { ptr, i32 } cleanup";
    runs(
        &catching(&format!("{resuming}  $ }}")),
        &[("ret void", "returns i32 1"), ("resume { ptr, i32 } %e", "returns i32 2")],
    );
    runs(
        &catching(&format!("$ {resuming}  resume {{ ptr, i32 }} %e }}")),
        &[("", "returns i32 2"), ("nounwind", "`nounwind` function unwinds")],
    );
}

#[test]
fn denormal_modes_decide_what_is_flushed() {
    let function = |body: &str| {
        let body = body.replace("TINY", "0xB6A0000000000000");
        format!("define i32 @f() \"denormal-fp-math\"=\"$\" {{ {body}  ret i32 %y }}")
    };
    runs(
        &function("%c = fcmp oeq float TINY, 0.0  %y = zext i1 %c to i32"),
        &[
            ("ieee", "i32 0"),
            ("preserve-sign,ieee", "i32 0"),
            ("ieee,preserve-sign", "i32 1"),
            ("dynamic", "among others"),
        ],
    );
    runs(
        &function("%c = call float @llvm.canonicalize.f32(float TINY)  %y = bitcast float %c to i32"),
        &[("ieee", "i32 -2147483647"), ("preserve-sign", "i32 -2147483648"), ("positive-zero", "i32 0")],
    );
    // A result may be flushed, and need not be.
    let halved = |mode: &str| {
        format!(
            "define i32 @f() \"denormal-fp-math\"=\"{mode}\" {{ %h = fmul float 0xB810000000000000, 0.5  %y = bitcast float %h to i32  ret i32 $ }}"
        )
    };
    judged(&halved("ieee"), "%y", &[("-2143289344", "Refines"), ("-2147483648", "Result")]);
    judged(&halved("preserve-sign"), "%y", &[("-2143289344", "Refines"), ("-2147483648", "Refines"), ("0", "Result")]);
}

#[test]
fn a_result_flushes_all_operands_or_none() {
    let function = |mode: &str, body: &str| format!("define i32 @f() \"denormal-fp-math\"=\"{mode}\" {{ {body} }}");
    let quotient = "%x = bitcast i32 $ to float  %q = fdiv float %x, %x  %y = bitcast float %q to i32  ret i32 %y";
    judged(&function("ieee,positive-zero", quotient), "-2147483647", &[("1", "Refines")]);
    judged(&function("ieee,positive-zero", quotient), "1065353216", &[("1", "Result")]);
    let comparison = "%x = bitcast i32 1 to float  %c = fcmp $  %y = zext i1 %c to i32  ret i32 %y";
    let results = [("one float %x, %x", "Refines"), ("oeq float %x, 0.0", "Result")];
    judged(&function("dynamic", comparison), "false float 0.0, 0.0", &results);
}

#[test]
fn a_nan_has_any_sign_but_not_any_payload() {
    let text = "%n = fdiv float 0.0, 0.0  %y = bitcast float %n to i32  ret i32 $";
    judged(text, "%y", &[("2143289344", "Refines"), ("-4194304", "Refines"), ("2143289345", "Result")]);
    runs("%n = bitcast i80 $ to x86_fp80  ret i32 0", &[("0", RETURNS), ("18446744073709551616", "not be canonical")]);
}

#[test]
fn a_run_is_endless_only_if_its_state_repeats() {
    let counting = "e: br label %a  a: %i = phi i$ [0, %e], [%j, %a]  %j = add i$ %i, 1  br label %a";
    runs(counting, &[("8", "for ever"), ("32", "out of fuel")]);
    let in_memory = "br label %a  a: %i = load i32, ptr @cell  %j = $ i32 %i, 1  store i32 %j, ptr @cell  br label %a";
    runs(in_memory, &[("xor", "for ever"), ("add", "out of fuel")]);
    // Only memory distinguishes one iteration from the next.
    let in_callee = "define i32 @f() { br label %a  a: call void @g()  br label %a }
        define void @g() { %i = load i32, ptr @cell  %j = $ i32 %i, 1  store i32 %j, ptr @cell  ret void }";
    runs(in_callee, &[("or", "for ever"), ("add", "out of fuel")]);
    runs("br label %a  a: load $ i32, ptr @cell  br label %a", &[("", "for ever"), ("volatile", "out of fuel")]);
    runs("br label %a  a: $  br label %a", &[("", "for ever"), ("fence seq_cst", "out of fuel")]);
}

#[test]
fn a_promise_that_is_not_checked_refutes_nothing() {
    let text = "define i32 @f() { %y = load i32, ptr @cell$ }  !0 = !{}";
    judged(text, "  ret i32 %y", &[("  ret i32 0", "Result")]);
    judged(text, ", !invariant.load !0  ret i32 %y", &[("  ret i32 7", "Refines"), ("  ret i32 0", "Unsettled")]);
}

/// `!0` and `!3` list one scope each of one domain, `!5` lists both, and `!6` lists a scope that a string names.
fn with_scopes(functions: &str) -> String {
    format!(
        "{functions}  declare void @llvm.experimental.noalias.scope.decl(metadata)
         !0 = !{{!1}}  !1 = distinct !{{!1, !2}}  !2 = distinct !{{!2}}  !3 = !{{!4}}  !4 = distinct !{{!4, !2}}
         !5 = !{{!1, !4}}  !6 = !{{!7}}  !7 = !{{!\"name\", !2}}"
    )
}

#[test]
fn accesses_that_scopes_keep_apart_must_not_meet() {
    let text = with_scopes(
        "define void @set() { store i32 1, ptr @cell  ret void }
         define i32 @f() { %y = load i32, ptr @cell, !alias.scope !0  $  ret i32 %y }",
    );
    let doubtful = "returns i32 7, in doubt";
    runs(
        &text,
        &[
            ("store i32 1, ptr @other, !noalias !0", RETURNS),
            ("store i32 1, ptr @cell, !noalias !0", doubtful),
            ("store i32 1, ptr @cell, !noalias !3", RETURNS),
            ("store i32 1, ptr @cell, !noalias !5", doubtful),
            ("%z = load i32, ptr @cell, !noalias !0", RETURNS),
            ("call void @set(), !noalias !0", doubtful),
            ("call void @set(), !noalias !3  call void @set()", RETURNS),
            ("store i32 1, ptr @cell, !alias.scope !5  store i32 2, ptr @cell, !noalias !3", RETURNS),
            ("store i32 1, ptr @other, !noalias !3  store i32 2, ptr @other, !alias.scope !3", doubtful),
            ("store i32 1, ptr @other, !noalias !6", doubtful),
        ],
    );
}

#[test]
fn a_scope_lasts_for_one_call() {
    let text = with_scopes(
        "define void @move(ptr %p, ptr %q) {
           %y = load i32, ptr %p, !alias.scope !0  store i32 %y, ptr %q, !noalias !0  ret void }
         define i32 @f() { call void @move(ptr @cell, ptr @other)  call void @move(ptr $, ptr @cell)  ret i32 0 }",
    );
    runs(&text, &[("@other", RETURNS), ("@cell", "0, in doubt")]);
}

#[test]
fn a_move_may_say_that_it_does_not_write_its_source() {
    let text = with_scopes(
        "declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
         define i32 @f() { call void @llvm.memmove.p0.p0.i64(ptr @cell, ptr $, i64 4, i1 false), !alias.scope !0, !noalias !0
           ret i32 0 }",
    );
    runs(&text, &[("@other", RETURNS), ("@cell", "0, in doubt")]);
}

#[test]
fn a_type_tag_that_is_not_understood_refutes_nothing() {
    let text = "define i32 @f() { %y = load i32, ptr @cell, !tbaa !2  ret i32 %y }  !0 = !{!\"root\"}  $";
    let tagged = |offset, flag| format!("!1 = !{{!\"int\", !0{offset}}}  !2 = !{{!1, !1, i64 0{flag}}}");
    let fillings = [tagged(", i64 0", ", i64 0"), tagged("", ""), tagged(", i64 0", ", i64 1")];
    runs(text, &[(&fillings[0], RETURNS), (&fillings[1], "7, in doubt"), (&fillings[2], "7, in doubt")]);
}

#[test]
fn type_tags_conflict_only_in_the_bytes_that_both_accesses_touch() {
    let text = r#"define i32 @f() { %slot = alloca [24 x i8]  %first = getelementptr i8, ptr %slot, i64 6
          store i32 0, ptr %first, align 1, !tbaa !3
          %second = getelementptr i8, ptr %slot, i64 $  store i16 0, ptr %second, align 1, !tbaa !4  ret i32 0 }
        !0 = !{!"root"}  !1 = !{!"int", !0, i64 0}  !2 = !{!"short", !0, i64 0}
        !3 = !{!1, !1, i64 0}  !4 = !{!2, !2, i64 0}"#;
    runs(text, &[("4", RETURNS), ("5", "0, in doubt"), ("9", "0, in doubt"), ("10", RETURNS), ("14", RETURNS)]);
}

#[test]
fn a_copy_by_value_may_assume_an_alignment() {
    let text = "define void @g(ptr byval(i16) %p) { ret void }
        define i32 @f() { %p = getelementptr i8, ptr @cell, i64 $  call void @g(ptr byval(i16) %p)  ret i32 0 }";
    runs(text, &[("2", RETURNS), ("1", "0, in doubt")]);
}

#[test]
fn a_store_may_cross_an_external_call_that_is_outside_its_scope() {
    let text = with_scopes("define i32 @f() { $  ret i32 0 }");
    let [one, two] = [1, 2].map(|number| format!("store i32 {number}, ptr @cell, !alias.scope !0"));
    for (tag, expected) in [(", !noalias !0", "Refines"), ("", "MemoryAtEvent(0)")] {
        let call = format!("call void @use(i32 0){tag}");
        judged(&text, &format!("{one}  {call}  {two}"), &[(&format!("{call}  {two}"), expected)]);
    }
}

#[test]
fn noreturn_may_be_dropped_and_not_added() {
    let text = "call void @use(i32 0) $  ret i32 0";
    judged(text, "noreturn", &[("noreturn", "Refines"), ("", "Unsettled")]);
    judged(text, "", &[("", "Refines"), ("noreturn", "Result")]);
}

#[test]
fn a_tail_call_of_an_intrinsic_touches_no_alloca() {
    let text = "%s = alloca i32  tail call void @llvm.memset.p0.i64(ptr $, i8 0, i64 4, i1 false)  ret i32 0";
    runs(text, &[("@cell", RETURNS), ("%s", "in doubt")]);
}

#[test]
fn part_of_a_byte_is_loaded_as_it_was_stored() {
    let text = "store $, ptr @cell  %b = load i1, ptr @cell  %y = zext i1 %b to i32  ret i32 %y";
    runs(text, &[("i1 true", "returns i32 1"), ("i8 1", "in doubt")]);
}

#[test]
fn an_array_that_is_declared_without_a_length_has_elements() {
    let text = "@all = $  define i32 @f() { %y = load i32, ptr @all  ret i32 %y }";
    runs(text, &[("external global [0 x i32]", "returns i32 3"), ("global [0 x i32] zeroinitializer", "outside any")]);
}

#[test]
fn the_library_is_judged_by_what_it_does() {
    let printing = "@line = constant [4 x i8] c\"hi\\0A\\00\"  @word = constant [3 x i8] c\"hi\\00\"
        define i32 @f() { call $  ret i32 0 }";
    let (right, wrong) = (("i32 @puts(ptr @word)", "Refines"), ("i32 @puts(ptr @line)", "Event(0)"));
    judged(printing, "i32 (ptr, ...) @printf(ptr @line)", &[right, wrong]);
    judged(
        "%m = call ptr @malloc(i64 4)  store i32 1, ptr %m  %y = load i32, ptr %m  ret i32 $",
        "%y",
        &[("1", "Refines"), ("2", "Result")],
    );
    // LLVM knows `atoi`, and we do not.
    judged("$  ret i32 0", "call i32 @atoi(ptr @fixed)", &[("", "Unsettled")]);
    judged("$  ret i32 0", "call void @keep(ptr @fixed)", &[("", "Event(0)")]);
}
