//! A run that differs only refutes if the optimizer cannot have relied on the rest of the module. Each correct result
//! is paired with a near miss.

use thimble_ir::Module;
use thimble_validate::{Conclusion, Findings, Pairing, Validator, Verdict, judge};

const BUDGET: u64 = 20_000;

fn findings(texts: [&str; 2], only: Option<&str>) -> Findings {
    let [before, after] = texts.map(|text| Module::parse(text).unwrap());
    let mut pairing = Pairing::of_modules([&before, &after]);
    if let Some(name) = only {
        pairing = pairing.narrowed(&[name.to_owned()]).ok().unwrap();
    }
    judge(&Validator::new(&before, &after).with_budget(BUDGET), pairing, || ()).ok().unwrap()
}

fn refuted(findings: &Findings) -> Vec<&str> {
    let all = findings.functions.iter();
    all.filter(|judged| matches!(judged.verdict, Verdict::Refuted(_))).map(|judged| &*judged.names[0]).collect()
}

fn is_refuted(before: &str, after: &str) -> bool {
    findings([before, after], None).conclusion() == Conclusion::Refuted
}

const RETURNS: &str = "define void @f() { ret void }";

/// Counts in twos, until it gets to `end`.
fn counter(ty: &str, end: i64) -> String {
    format!(
        "define void @f() {{ entry: br label %loop
         loop: %i = phi {ty} [0, %entry], [%next, %loop]  %next = add {ty} %i, 2
           %stop = icmp eq {ty} %next, {end}  br i1 %stop, label %out, label %loop
         out: ret void }}"
    )
}

#[test]
fn a_result_is_endless_only_if_its_state_repeats() {
    assert!(!is_refuted(RETURNS, &counter("i32", 2_000_000_000)));
    assert!(is_refuted(RETURNS, &counter("i8", 1)));
    assert!(is_refuted(RETURNS, &counter("i16", 1)));
}

#[test]
fn an_endless_original_must_stay_so_unless_it_promises_progress() {
    let endless = counter("i8", 1);
    assert!(is_refuted(&endless, RETURNS));
    assert!(!is_refuted(&endless.replace("@f()", "@f() mustprogress"), RETURNS));
    assert!(!is_refuted(&counter("i32", 2_000_000_000), RETURNS));
}

fn with_caller(parameters: &str, factor: &str, arguments: &str) -> String {
    format!(
        "define internal i32 @inner({parameters}) {{ %r = mul i32 %x, {factor}  ret i32 %r }}
         define internal i32 @middle(i32 %x) {{ %r = call i32 @inner({arguments})  ret i32 %r }}
         define i32 @outer(i32 %x) {{ %r = call i32 @middle(i32 %x)  ret i32 %r }}"
    )
}

#[test]
fn a_local_function_may_be_specialized_to_its_callers() {
    let before = with_caller("i32 %x, i32 %k", "%k", "i32 %x, i32 3");
    let refuted_are = |parameters, arguments, only, wrong: &[&str]| {
        let judged = |factor| findings([&before, &with_caller(parameters, factor, arguments)], only);
        assert_eq!(judged("3").conclusion(), Conclusion::Unknown);
        assert_eq!(refuted(&judged("4")), wrong);
    };
    refuted_are("i32 %x, i32 %k", "i32 %x, i32 3", None, &["inner"]);
    refuted_are("i32 %x, i32 %k", "i32 %x, i32 3", Some("inner"), &["inner"]);
    // Once the parameters differ, only the callers can be run. A check of one function adds the visible ones.
    refuted_are("i32 %x", "i32 %x", None, &["middle", "outer"]);
    refuted_are("i32 %x", "i32 %x", Some("inner"), &["outer"]);
}

#[test]
fn a_caller_is_led_to_the_argument_that_shows_a_fault() {
    let module = |factor| {
        let test = format!("%c = icmp eq i32 %k, 777777  %s = select i1 %c, i32 {factor}, i32 0  ret i32 %s");
        format!(
            "define internal i32 @inner(i32 %k) {{ {test} }}
             define internal i32 @same(i32 %k) {{ ret i32 %k }}
             define i32 @outer(i32 %k) {{ %s = call i32 @same(i32 %k)  %r = call i32 @inner(i32 %s)  ret i32 %r }}"
        )
    };
    assert_eq!(refuted(&findings([&module(1), &module(2)], None)), ["outer"]);
}

/// Whether a local function is itself refuted when it returns 3 in place of the field or the number that it is given.
fn is_refuted_when_called(by: &str, returned: &str) -> bool {
    let module = |returned| {
        format!(
            "@g = internal global i32 3
             define internal i32 @inner(ptr %p, i32 %n) {{ %field = load i32, ptr %p  ret i32 {returned} }}
             define internal i32 @middle(ptr %p, i32 %n) {{ %r = call i32 @inner(ptr %p, i32 %n)  ret i32 %r }}
             declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
             define i32 @outer(ptr %p, i32 %n) {{ {by}  ret i32 %r }}"
        )
    };
    refuted(&findings([&module(returned), &module("3")], None)).contains(&"inner")
}

#[test]
fn a_local_function_is_refuted_on_an_input_that_a_caller_may_pass() {
    let call = |pointer, number| format!("%r = call i32 @middle(ptr {pointer}, i32 {number})");
    let tested = |value| {
        let guard = format!("%c = icmp eq i32 {value}, 3  br i1 %c, label %yes, label %no  no: ret i32 0");
        format!("%field = load i32, ptr %p  {guard}  yes: {}", call("%p", "%n"))
    };
    for (by, tells_field, tells_number) in [
        (call("%p", "%n"), false, false),
        (call("%p", "3"), false, true),
        (format!("store i32 3, ptr %p  {}", call("%p", "%n")), true, false),
        (format!("call void @llvm.memset.p0.i64(ptr %p, i8 3, i64 4, i1 false)  {}", call("%p", "3")), true, true),
        (tested("%field"), true, false),
        (tested("%n"), false, true),
        (format!("%a = alloca i32  store i32 3, ptr %a  {}", call("%a", "3")), true, true),
        (call("@g", "3"), true, true),
    ] {
        assert_eq!(["%field", "%n"].map(|it| is_refuted_when_called(&by, it)), [!tells_field, !tells_number], "{by}");
    }
}

#[test]
fn a_call_that_the_optimizer_has_found_dead_refutes_nothing() {
    let module = |factor, condition| {
        format!(
            "define internal i1 @verbose() {{ ret i1 false }}
             define internal i32 @scale(i32 %k) {{ ret i32 {factor} }}
             define i32 @outer(i32 %k) {{ %v = call i1 @verbose()  br i1 {condition}, label %loud, label %quiet
               loud: %a = call i32 @scale(i32 %k)  ret i32 %a
               quiet: %b = call i32 @scale(i32 3)  ret i32 %b }}"
        )
    };
    assert!(refuted(&findings([&module("%k", "%v"), &module("3", "false")], None)).is_empty());
    assert!(refuted(&findings([&module("%k", "%v"), &module("4", "false")], None)).contains(&"scale"));
}

#[test]
fn a_callee_that_only_reads_may_be_given_any_pointer_for_undef() {
    let module = |pointer| {
        format!(
            "declare void @look(ptr readonly)  declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
             define void @f(ptr noundef %p, ptr noundef %q) {{ call void @look(ptr {})  {}  ret void }}",
            pointer,
            match pointer {
                "undef" => "call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %p, i64 1, i1 false)",
                _ => "%x = load i8, ptr %p  store i8 %x, ptr %q",
            }
        )
    };
    assert!(!is_refuted(&module("undef"), &module("%p")));
}

#[test]
fn an_external_call_may_set_the_rounding_mode() {
    let module = |call, mode| {
        format!(
            "declare void @set()
             declare float @llvm.experimental.constrained.fadd.f32(float, float, metadata, metadata)
             define float @f(float %x, float %y) strictfp {{ {call}
               %r = call float @llvm.experimental.constrained.fadd.f32(float %x, float %y,
                 metadata !\"round.{mode}\", metadata !\"fpexcept.ignore\") strictfp
               ret float %r }}"
        )
    };
    let is_wrong = |call| is_refuted(&module(call, "dynamic"), &module(call, "tonearest"));
    assert!(is_wrong("") && !is_wrong("call void @set() strictfp"));
}

#[test]
fn bcmp_may_return_any_number_but_zero() {
    let module = |body| {
        format!(
            "@a = constant i8 1  @b = constant i8 2  declare i32 @bcmp(ptr, ptr, i64)  define i32 @f() {{ {body} }}"
        )
    };
    let compared = module("%r = call i32 @bcmp(ptr @a, ptr @b, i64 1)  ret i32 %r");
    assert!(!is_refuted(&compared, &module("ret i32 -2147483648")) && is_refuted(&compared, &module("ret i32 0")));
}

#[test]
fn a_store_may_be_added_only_to_writable_memory() {
    let module = |attributes, store| {
        format!("define void @f(ptr {attributes} %p) {{ %x = load i8, ptr %p  {store}  ret void }}")
    };
    let is_wrong = |attributes| is_refuted(&module(attributes, ""), &module(attributes, "store i8 %x, ptr %p"));
    assert!(is_wrong("noalias dereferenceable(1)"));
    assert!(!is_wrong("noalias writable dereferenceable(1)") && !is_wrong("sret(i8)"));
}

#[test]
fn an_allocation_may_fail_but_need_not() {
    let module = |body| format!("declare noalias ptr @malloc(i64)  define i1 @f() {{ {body} }}");
    let tested = module("%p = call ptr @malloc(i64 1)  %c = icmp eq ptr %p, null  ret i1 %c");
    assert!(is_refuted(&tested, &module("%p = call ptr @malloc(i64 1)  store i8 0, ptr %p  ret i1 false")));
    assert!(!is_refuted(&tested, &module("ret i1 false")));
}

#[test]
fn a_call_may_not_take_a_right_from_an_unknown_callee() {
    let module = |declared, passed| {
        format!("declare void @g(ptr {declared})  define void @f(ptr %p) {{ call void @g(ptr {passed} %p)  ret void }}")
    };
    assert!(is_refuted(&module("", ""), &module("", "readonly")));
    assert!(!is_refuted(&module("readonly", ""), &module("readonly", "readonly")));
}

#[test]
fn a_constrained_operation_rounds_as_the_caller_has_set() {
    let module = |mode: Option<&str>| {
        let sum = "call float @llvm.experimental.constrained.fadd.f32(float 1.0, float 0x3E10000000000000";
        let body = mode.map_or("ret float 1.0".to_owned(), |mode| {
            format!(r#"%y = {sum}, metadata !"round.{mode}", metadata !"fpexcept.ignore") strictfp  ret float %y"#)
        });
        format!("define float @f() strictfp {{ {body} }}")
    };
    for (mode, may_go_up) in [("upward", true), ("dynamic", true), ("downward", false), ("tonearest", false)] {
        assert_eq!(is_refuted(&module(Some(mode)), &module(None)), may_go_up, "{mode}");
    }
}

#[test]
fn every_choice_of_a_nan_is_a_nan() {
    let module = |body| format!("define i1 @f() {{ %n = fadd float 0x7FF4000000000000, 1.0  {body} }}");
    let tested = |class| module(format!("%c = call i1 @llvm.is.fpclass.f32(float %n, i32 {class})  ret i1 %c"));
    assert!(is_refuted(&tested(3), &module("ret i1 false".to_owned())));
    assert!(!is_refuted(&tested(2), &module("ret i1 false".to_owned())));
}

#[test]
fn a_variable_that_only_a_constant_expression_names_is_observed() {
    let module = |byte| {
        let field = "getelementptr (i8, ptr @g, i64 1)";
        format!("@g = global i16 0  define void @f() {{ store i8 {byte}, ptr {field}  ret void }}")
    };
    assert!(is_refuted(&module(1), &module(2)));
}

#[test]
fn a_local_function_whose_address_is_taken_may_have_any_caller() {
    let module = |number, rest| format!("define internal i8 @f() {{ ret i8 {number} }}  {rest}");
    let table = "@table = constant ptr @f";
    assert!(is_refuted(&module(1, table), &module(2, table)));
    assert!(!is_refuted(&module(1, ""), &module(2, "")));
}

#[test]
fn attributes_may_follow_from_the_name_of_a_library_function() {
    let gains_noundef = |name| {
        let module = |attribute| format!("define ptr @{name}(i64 {attribute} %n) {{ ret ptr null }}");
        is_refuted(&module(""), &module("noundef"))
    };
    assert!(!gains_noundef("malloc") && gains_noundef("mine"));
}

#[test]
fn a_definition_may_be_left_to_the_linker() {
    let caller = "define i8 @f() { %r = call i8 @g()  ret i8 %r }";
    let defined = |number| format!("define available_externally i8 @g() {{ ret i8 {number} }}  {caller}");
    let declared = format!("declare i8 @g()  {caller}");
    assert!(!is_refuted(&defined(1), &declared) && !is_refuted(&declared, &defined(1)));
    assert!(is_refuted(&defined(1), &defined(2)));
}

#[test]
fn a_constructor_may_be_folded_into_an_initial_value() {
    let module = |number, rest| {
        format!("@v = internal global i8 {number}  define i8 @f() {{ %r = load i8, ptr @v  ret i8 %r }}  {rest}")
    };
    let constructor = "define internal void @start() { store i8 7, ptr @v  ret void }
        @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @start, ptr null }]";
    assert!(!is_refuted(&module(0, constructor), &module(7, "")));
    assert!(is_refuted(&module(0, ""), &module(7, "")));
}

#[test]
fn noreturn_may_be_dropped_from_a_call() {
    let module = |attribute, argument| {
        format!("declare void @g(i8)  define void @f() {{ call void @g(i8 {argument}) {attribute}  ret void }}")
    };
    assert!(!is_refuted(&module("noreturn", 1), &module("", 1)));
    assert!(is_refuted(&module("noreturn", 1), &module("", 2)));
}

#[test]
fn a_tail_call_of_an_intrinsic_may_not_touch_an_alloca() {
    let is_needed = |marker| {
        let module = |result| {
            format!(
                "declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
                 define i8 @f() {{ %p = alloca i8  {marker} call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 1, i1 false)
                   %v = load i8, ptr %p  ret i8 {result} }}"
            )
        };
        is_refuted(&module("%v"), &module("poison"))
    };
    assert!(!is_needed("tail") && is_needed(""));
}

#[test]
fn a_load_of_an_odd_width_is_defined_only_after_a_store_of_that_type() {
    let is_needed = |store| {
        let module = |result| format!("define i20 @f(ptr %p) {{ {store}  %v = load i20, ptr %p  ret i20 {result} }}");
        is_refuted(&module("%v"), &module("2"))
    };
    assert!(!is_needed("store i32 1, ptr %p") && is_needed("store i20 1, ptr %p") && is_needed(""));
}

#[test]
fn a_caller_may_be_told_what_its_callee_writes() {
    let module = |memory, call| {
        format!(
            "@v = global i8 9  declare void @g(ptr) nounwind willreturn memory(argmem: write)
             define void @f() {memory} {{ {call}  ret void }}"
        )
    };
    let (call, memory) = ("call void @g(ptr @v)", "memory(write, argmem: none, inaccessiblemem: none)");
    assert!(
        !is_refuted(&module("", call), &module(memory, call)) && !is_refuted(&module(memory, call), &module("", call))
    );
    assert!(is_refuted(&module("", call), &module("", "")));
}

#[test]
fn a_wild_index_gets_no_large_object() {
    let before = "define i8 @f(ptr %p, i64 %i) { %far = icmp eq i64 %i, 3000000  br i1 %far, label %load, label %out
        load: %q = getelementptr i8, ptr %p, i64 %i  %v = load i8, ptr %q  ret i8 1  out: ret i8 0 }";
    let is_found = |index| {
        let before = before.replace("3000000", index);
        is_refuted(&before, &before.replace("ret i8 1", "ret i8 2"))
    };
    assert!(is_found("30000") && !is_found("3000000"));
}

#[test]
fn a_load_may_not_move_above_a_silent_call_that_may_not_return() {
    let (load, call) = ("%v = load i8, ptr %p", "call void @wait()");
    let module = |promise, [first, second]: [&str; 2]| {
        format!("declare void @wait() memory(read) {promise}  define i8 @f(ptr %p) {{ {first}  {second}  ret i8 %v }}")
    };
    assert!(is_refuted(&module("", [call, load]), &module("", [load, call])));
    for promise in ["willreturn", "mustprogress"] {
        assert!(!is_refuted(&module(promise, [call, load]), &module(promise, [load, call])));
        assert!(!is_refuted(&module(promise, [call, load]), &module("", [call, load])));
    }
}

#[test]
fn a_visible_variable_may_have_left_its_initial_value() {
    let module =
        |linkage, result| format!("@v = {linkage} i8 3  define i8 @f() {{ %r = load i8, ptr @v  ret i8 {result} }}");
    assert!(is_refuted(&module("global", "%r"), &module("global", "3")));
    for [old, new] in [["constant"; 2], ["internal global"; 2], ["global", "internal global"]] {
        assert!(!is_refuted(&module(old, "%r"), &module(new, "3")));
    }
}

#[test]
fn the_solver_gets_past_tests_of_linked_memory_and_of_calls() {
    let module = |limit| {
        format!(
            "declare i32 @get()
             define i1 @f(ptr noundef %p) {{
               %s = load ptr, ptr %p  %back = load ptr, ptr %s  %linked = icmp eq ptr %back, %p
               br i1 %linked, label %state, label %no
             state: %field = getelementptr i8, ptr %s, i64 500  %v = load i32, ptr %field  %w = call i32 @get()
               %m = mul i32 %v, 12345  %sum = add i32 %m, %w  %ok = icmp eq i32 %sum, 987654321
               br i1 %ok, label %test, label %no
             test: %x = xor i32 %v, 55555  %r = icmp ult i32 %x, {limit}  ret i1 %r
             no: ret i1 false
             }}"
        )
    };
    let [before, after] = [1000000, 1000001].map(|limit| Module::parse(module(limit)).unwrap());
    assert!(matches!(Validator::new(&before, &after).verdict(["f"; 2]), Some(Verdict::Refuted(_))));
}
