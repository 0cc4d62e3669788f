//! Attributes that a result gains, each with near misses, and the spellings that LLVM upgrades.

use thimble_ir::Module;
use thimble_validate::{Validator, Verdict};

/// What the cases may name.
const PRELUDE: &str = "
    @var = global i32 0
    @box = global ptr null
    @table = constant [2 x i32] [i32 1, i32 2]
    declare void @any(ptr)
    declare void @tame(ptr captures(none)) nounwind willreturn nofree nosync nocallback memory(argmem: readwrite)
    declare i32 @peek(ptr) nounwind memory(read)
    declare void @test(ptr captures(address_is_null)) memory(argmem: read, inaccessiblemem: write)
    declare ptr @pass(ptr returned captures(ret: address, provenance)) memory(inaccessiblemem: write)
    declare void @copy(ptr byval(i32)) memory(none)
    declare void @fill(ptr captures(none) initializes((0, 4)))
    declare void @need(ptr nonnull noundef)
    declare noalias ptr @make()
    declare void @stop() noreturn
    declare i32 @twice() returns_twice willreturn
    declare i32 @personality(...)
    declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)";

/// The two modules of a case, in which `«a»` is only in the result, and `«a|b»` is `a` that becomes `b`.
fn modules(case: &str) -> [Module; 2] {
    [0, 1].map(|side| {
        let choose = |(number, piece): (usize, &str)| match (number % 2, piece.split_once('|')) {
            (0, _) => piece.to_owned(),
            (_, Some((old, new))) => [old, new][side].to_owned(),
            (_, None) => ["", piece][side].to_owned(),
        };
        let text = case.split(['«', '»']).enumerate().map(choose).collect::<String>() + PRELUDE;
        Module::parse(text).unwrap_or_else(|error| panic!("{error}\n{case}"))
    })
}

/// The functions that are neither proved nor identical, and what else differs.
fn open(case: &str) -> Vec<String> {
    let [before, after] = modules(case);
    let validator = Validator::new(&before, &after);
    let names = before.functions().iter().map(|function| &*function.signature().name);
    let is_open = |name: &&str| matches!(validator.verdict_without_runs([name; 2]), Some(Verdict::Unknown(_)));
    names.filter(is_open).map(str::to_owned).chain(validator.mismatches().iter().map(ToString::to_string)).collect()
}

/// Substitutes each text for the `$` in a module. Each right one must be fully proved, and no wrong one may be.
fn assert_told_apart(module: &str, right: &[&str], wrong: &[&str]) {
    let is_proved = |text: &&&str| open(&module.replace('$', text)).is_empty();
    let unproved: Vec<_> = right.iter().filter(|text| !is_proved(text)).collect();
    let accepted: Vec<_> = wrong.iter().filter(is_proved).collect();
    assert!(unproved.is_empty() && accepted.is_empty(), "{module}\nunproved: {unproved:#?}\naccepted: {accepted:#?}");
}

/// A function with a gain on its first parameter, and one on itself.
fn procedure(of_parameter: &str, of_function: &str) -> String {
    format!(
        "define void @f(ptr «{of_parameter}» %p, ptr %q, i1 %c) «{of_function}» personality ptr @personality {{
         entry: $  ret void }}"
    )
}

const LOOP: &str = "br label %top  top: br i1 %c, label %top, label %end  end:";

#[test]
fn memory_is_told_by_where_each_pointer_comes_from() {
    assert_told_apart(
        &procedure("", "memory(none)"),
        &["%s = alloca i32  call void @tame(ptr %s)", "load i32, ptr getelementptr (i8, ptr @table, i64 4)"],
        &[
            "load i32, ptr %p",
            "load i32, ptr @var",
            "load volatile i32, ptr @table",
            "call void @copy(ptr byval(i32) %p)",
            "call void @copy(ptr byval(i32) @var)",
            "fence seq_cst",
            "call void asm \"\", \"\"()",
            "%s = alloca i32  call void @tame(ptr %s) [\"deopt\"()]",
            "%s = alloca i32  %r = select i1 %c, ptr %s, ptr @var  store i32 0, ptr %r",
        ],
    );
    assert_told_apart(
        &procedure("", "memory(argmem: read)"),
        &[
            "%r = select i1 %c, ptr %p, ptr %q  load i32, ptr %r",
            "%s = alloca i32  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %p, i64 4, i1 false)",
        ],
        &[
            "store i32 0, ptr %q",
            "%r = load ptr, ptr %p  load i32, ptr %r",
            "%n = load i64, ptr %p  %r = inttoptr i64 %n to ptr  load i32, ptr %r",
            "load atomic i32, ptr %p acquire, align 4",
            "call i32 @peek(ptr %p)",
            "%s = alloca i32  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %p, i64 4, i1 true)",
        ],
    );
    assert_told_apart(
        &procedure("", "memory(readwrite, argmem: none)"),
        &["%r = load ptr, ptr @box  store i32 0, ptr %r", "call void @any(ptr @var)"],
        &["store ptr %p, ptr @box  %r = load ptr, ptr @box  store i32 0, ptr %r", "call void @any(ptr %p)"],
    );
}

#[test]
fn what_the_result_declares_of_an_intrinsic_is_not_believed() {
    assert_told_apart(
        "declare void @llvm.sideeffect() «$»  define void @f() «$» { call void @llvm.sideeffect()  ret void }",
        &[""],
        &["memory(none)"],
    );
    assert_told_apart(
        "declare double @llvm.$(double) «nounwind»
         define void @f() { call double @llvm.$(double 0.0)  ret void }",
        &["sin.f64"],
        &["foo", "foo.f64", "sinister.f64"],
    );
}

#[test]
fn a_parameter_is_followed_through_all_that_is_derived_from_it() {
    assert_told_apart(
        &procedure("readonly", ""),
        &["load i32, ptr %p  store i32 0, ptr %q", "call i32 @peek(ptr %p)", "call void @copy(ptr byval(i32) %p)"],
        &[
            "%r = getelementptr i8, ptr %p, i64 1  store i8 0, ptr %r",
            "%r = freeze ptr %p  store i8 0, ptr %r",
            "%r = call ptr @pass(ptr %p)  store i8 0, ptr %r",
            "%s = alloca ptr  store ptr %p, ptr %s  %r = load ptr, ptr %s  store i8 0, ptr %r",
            "%n = ptrtoint ptr %p to i64  %r = inttoptr i64 %n to ptr  store i8 0, ptr %r",
            "%a = insertvalue {ptr} poison, ptr %p, 0  %r = extractvalue {ptr} %a, 0  store i8 0, ptr %r",
            "call void @any(ptr readonly %p)",
            "call void @tame(ptr %p)",
            "atomicrmw add ptr %p, i32 0 monotonic",
        ],
    );
    assert_told_apart(&procedure("writeonly", ""), &["store i32 0, ptr %p"], &["call void @copy(ptr byval(i32) %p)"]);
    assert_told_apart(&procedure("readnone", ""), &["icmp eq ptr %p, %q"], &["load i8, ptr %p", "store i8 0, ptr %p"]);
    assert_told_apart(
        &procedure("nofree", ""),
        &["call void @tame(ptr %p)  call void @any(ptr %q)"],
        &["call void @any(ptr captures(none) %p)", "store ptr %p, ptr @box  call void @any(ptr null)"],
    );
}

#[test]
fn each_part_of_a_pointer_is_captured_by_itself() {
    assert_told_apart(
        &procedure("captures(none)", ""),
        &["call void @tame(ptr %p)", "%r = call ptr @pass(ptr %p)  store i8 0, ptr %r"],
        &[
            "icmp eq ptr %p, null",
            "load volatile i8, ptr %p",
            "store ptr %p, ptr %p",
            "cmpxchg ptr @box, ptr %p, ptr null monotonic monotonic",
            "call i32 @peek(ptr %p)",
            "call void @tame(ptr %q) [\"deopt\"(ptr %p)]",
            "%r = call ptr @pass(ptr %p)  store ptr %r, ptr @box",
        ],
    );
    assert_told_apart(
        &procedure("captures(address_is_null)", ""),
        &["icmp ne ptr null, %p", "%r = getelementptr inbounds i8, ptr %p, i64 4  call void @test(ptr %r)"],
        &[
            "icmp eq ptr %p, %q",
            "icmp sgt ptr %p, null",
            "%r = getelementptr i8, ptr %p, i64 4  call void @test(ptr %r)",
        ],
    );
    assert_told_apart(&procedure("captures(address)", ""), &["icmp ult ptr %p, %q"], &["ptrtoint ptr %p to i64"]);
    assert_told_apart(
        "define ptr @f(ptr «captures($)» %p) { ret ptr %p }",
        &["ret: address, provenance"],
        &["none", "address", "ret: address, read_provenance"],
    );
}

#[test]
fn bytes_are_initialized_on_every_path_before_they_are_read() {
    assert_told_apart(
        &procedure("initializes((0, 4))", ""),
        &[
            "store i32 0, ptr %p  call void @any(ptr %p)",
            "%r = getelementptr i8, ptr %p, i64 4  load i8, ptr %r  call void @fill(ptr %p)",
            "%r = getelementptr i8, ptr %p, i64 2  store i16 0, ptr %r  store i16 0, ptr %p",
            "call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 4, i1 false)",
            "br i1 %c, label %a, label %b  a: unreachable  b: store i32 0, ptr %p",
        ],
        &[
            "store i16 0, ptr %p",
            "load i8, ptr %p  store i32 0, ptr %p",
            "store volatile i32 0, ptr %p",
            "store atomic i32 0, ptr %p unordered, align 4  store i32 0, ptr %p",
            "store ptr %p, ptr @box  call void @any(ptr null)  store i32 0, ptr %p",
            "%r = select i1 %c, ptr %p, ptr %q  store i32 0, ptr %r",
            "call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %p, i64 4, i1 false)",
            "br i1 %c, label %a, label %b  a: store i32 0, ptr %p  br label %b  b:",
            "invoke void @fill(ptr %p) to label %b unwind label %a  a: landingpad i32 cleanup  br label %b  b:",
            "br i1 %c, label %a, label %b  a: br i1 %c, label %b, label %end  b: store i32 0, ptr %p  br label %a  end:",
        ],
    );
}

#[test]
fn freeing_synchronizing_unwinding_and_returning_are_told_by_each_instruction() {
    assert_told_apart(&procedure("", "nofree"), &["call i32 @peek(ptr %p)"], &["call void @any(ptr %p)"]);
    assert_told_apart(
        &procedure("", "nosync"),
        &["call void @tame(ptr %p)", "store atomic i32 0, ptr %p monotonic, align 4"],
        &[
            "store atomic i32 0, ptr %p release, align 4",
            "cmpxchg ptr %p, i32 0, i32 1 monotonic acquire",
            "load volatile i32, ptr %p",
            "fence acquire",
            "call void @any(ptr %p)",
            "call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 4, i1 true)",
        ],
    );
    assert_told_apart(
        &procedure("", "nounwind")
            .replace('$', "invoke void @any(ptr %p) to label %end unwind label %pad  pad: %e = landingpad i32 $  end:"),
        &["catch ptr null  br label %end"],
        &["catch ptr @var  br label %end", "cleanup  br label %end", "catch ptr null  resume i32 %e"],
    );
    assert_told_apart(&procedure("", "nounwind"), &["call void @tame(ptr %p)"], &["call void @any(ptr %p)"]);
    assert_told_apart(
        &procedure("", "noreturn"),
        &["call void @stop()", "br label %top  top: br label %top  end:"],
        &[LOOP, "invoke void @stop() to label %b unwind label %a  a: landingpad i32 cleanup  br label %b  b:"],
    );
}

#[test]
fn a_function_ends_if_it_has_no_cycle_or_must_make_progress() {
    for promise in ["willreturn", "mustprogress", "mustprogress willreturn memory(read)"] {
        assert_told_apart(&procedure("", promise), &["load i32, ptr %p"], &[LOOP, "call i32 @peek(ptr %p)"]);
    }
    assert_told_apart(&procedure("", "willreturn"), &[], &["store volatile i8 0, ptr %p", "call i32 @twice()"]);
    assert_told_apart(
        "define void @f(ptr %p, i1 %c) mustprogress «willreturn» {
         br label %top  top: $  br i1 %c, label %top, label %end  end: ret void }",
        &["load i32, ptr %p"],
        &["load volatile i32, ptr %p", "load atomic i32, ptr @table monotonic, align 4", "call i32 @peek(ptr %p)"],
    );
}

#[test]
fn recursion_proves_safety_but_not_an_end() {
    assert_told_apart(
        "define void @f() «$» { call void @g()  ret void }  define void @g() «$» { call void @f()  ret void }",
        &["nounwind nofree nosync memory(none) noreturn"],
        &["willreturn", "norecurse", "mustprogress"],
    );
    assert_told_apart("define void @f() «$» { call void @f()  ret void }", &["nounwind"], &["willreturn", "norecurse"]);
    assert_told_apart(
        "define void @f() «willreturn norecurse» { call void @g()  ret void }
         define void @g() «willreturn norecurse» { call void @$(ptr null)  ret void }",
        &["tame"],
        &["any"],
    );
}

#[test]
fn a_local_function_does_not_recurse_if_its_callers_do_not() {
    assert_told_apart(
        "define internal void @f() «norecurse» { call void @any(ptr null)  ret void }  define void @main() $ ret void }",
        &["norecurse { call void @f()"],
        &["{ call void @f()", "«norecurse» { call void @f()", "norecurse { call void @any(ptr @f)"],
    );
}

#[test]
fn a_promise_that_is_not_proved_serves_no_caller() {
    let chain = "define void @top(ptr «readonly» %p) { call void @middle(ptr %p)  ret void }
        define void @middle(ptr «readonly captures(none)» %p) { call void @bottom(ptr %p)  ret void }
        define void @bottom(ptr «readonly captures(none)» %p) { $  ret void }
        define void @same(ptr %p) { call void @top(ptr %p)  ret void }
        define void @apart() «nounwind» { ret void }";
    assert!(open(&chain.replace('$', "load i8, ptr %p")).is_empty());
    assert_eq!(open(&chain.replace('$', "store i8 0, ptr %p")), ["top", "middle", "bottom", "same"]);
}

#[test]
fn only_an_exact_definition_gains_promises() {
    let inexact = ["linkonce_odr", "weak_odr", "weak", "available_externally"];
    assert_told_apart("define $ i8 @f() «nounwind» { ret i8 0 }", &["", "internal"], &inexact);
    assert_told_apart("define $ «range(i8 0, 1)» i8 @f() { ret i8 0 }", &[""], &inexact);
    assert_told_apart("declare void @g() willreturn memory(read) «$»", &["mustprogress nofree"], &["nosync"]);
}

#[test]
fn each_returned_value_keeps_what_is_promised_of_the_result() {
    assert_told_apart(
        "define «noundef» i8 @f(i8 noundef %x, i8 %y, ptr %p) { $  ret i8 %r }",
        &["%r = add i8 %x, 1", "%r = freeze i8 %y", "%r = load i8, ptr %p  switch i8 %r, label %end []  end:"],
        &[
            "%r = add nsw i8 %x, 1",
            "%r = add i8 %x, %y",
            "%r = shl i8 1, %x",
            "%r = or i8 %x, undef",
            "%r = load i8, ptr %p",
            "%r = fptoui float 1000.0 to i8",
            "%r = load i8, ptr %p  switch i8 %x, label %end [i8 0, label %a]  a: switch i8 %r, label %end []  end:",
        ],
    );
    for range in ["«noundef range(i8 0, 2)»", "«noundef» range(i8 0, 2)"] {
        let module = format!("define {range} i8 @f(i1 noundef %c) {{ %r = select i1 %c, i8 0, i8 $  ret i8 %r }}");
        assert_told_apart(&module, &["1"], &["2", "poison"]);
    }
    // The simulation accepts this range, as it only makes poison of what was poison.
    assert_told_apart("define «$ range(i8 0, 2)» i8 @f() { ret i8 «poison|7» }", &[""], &["noundef"]);
    assert_told_apart(
        "define «noalias» ptr @f(ptr %p, i1 %c) { %n = call ptr @make()  $  ret ptr %r }",
        &["call void @tame(ptr %n)  %r = select i1 %c, ptr %n, ptr null"],
        &["call void @any(ptr %n)  %r = select i1 %c, ptr %n, ptr null", "%r = select i1 %c, ptr %n, ptr %p"],
    );
    assert_told_apart(
        "define ptr @f(ptr «returned» %p, i1 %c) { %r = $  ret ptr %r }",
        &["call ptr @pass(ptr %p)"],
        &["select i1 %c, ptr %p, ptr null", "getelementptr i8, ptr %p, i64 1"],
    );
}

#[test]
fn a_parameter_is_demanded_only_where_the_original_is_undefined_without_it() {
    for promise in ["nonnull", "noundef"] {
        assert_told_apart(
            &procedure(promise, ""),
            &["store i8 0, ptr %q  load i8, ptr %p", "call void @need(ptr %p)"],
            &[
                "call void @any(ptr nonnull %p)",
                "call void @any(ptr %q)  load i8, ptr %p",
                "br i1 %c, label %a, label %b  a: load i8, ptr %p  br label %b  b:",
                "«load i8, ptr %p»",
            ],
        );
    }
    assert_told_apart(
        "define void @f(ptr «nonnull» %p) $ { load i8, ptr %p  ret void }",
        &[""],
        &["null_pointer_is_valid"],
    );
    assert_told_apart(
        "define void @f(i1 «noundef» %c) { $ end: ret void }",
        &["br i1 %c, label %end, label %end"],
        &["br «|i1 %c, label %end,» label %end"],
    );
}

#[test]
fn a_global_gains_what_its_uses_allow() {
    let module = |global: &str| format!("@g = {global} i32 0  {}", procedure("", ""));
    assert_told_apart(
        &module("«local_unnamed_addr» global"),
        &["store i32 1, ptr @g"],
        &[
            "icmp eq ptr %p, @g",
            "call void @any(ptr @g)",
            "store ptr @g, ptr %p",
            "store i64 ptrtoint (ptr @g to i64), ptr %p",
            "ret void }  @other = global ptr @g  define void @h() {",
        ],
    );
    assert_told_apart("@g = $ «unnamed_addr» global i32 0", &["internal"], &[""]);
    assert_told_apart(
        &module("internal «global|constant»"),
        &["load i32, ptr @g"],
        &["%r = select i1 %c, ptr %p, ptr @g  store i8 0, ptr %r", "call void @tame(ptr @g)"],
    );
    assert_told_apart(
        "@g = $",
        &["global i32 0, align «4|8»"],
        &["global i32 0, align «8|4»", "external global i32, align «4|8»", "weak global i32 0, align «4|8»"],
    );
    assert_told_apart(
        "define internal «fastcc» void @g() { ret void }  define void @f() { $  ret void }",
        &["call «fastcc» void @g()"],
        &["call void @g()", "call «fastcc» void @g()  store ptr @g, ptr @box"],
    );
    assert_told_apart(
        "define internal fastcc void @g() { ret void }  define void @f() { call $ void @g()  ret void }",
        &["fastcc"],
        &["«fastcc|»"],
    );
}

#[test]
fn a_library_function_gains_what_its_name_says() {
    assert_told_apart(
        "declare $",
        &[
            "i64 @strlen(ptr «captures(none)») «nounwind willreturn mustprogress memory(argmem: read)»",
            "«noalias» ptr @malloc(i64) «allocsize(0) \"alloc-family\"=\"malloc\"»",
        ],
        &[
            "i64 @strlen(ptr) «memory(none)»",
            "i64 @strlen(ptr) nobuiltin «nounwind»",
            "i64 @strlen(ptr, ptr) «nounwind»",
            "i64 @length(ptr) «nounwind»",
            "ptr @strchr(ptr «captures(none)», i32)",
            "void @free(ptr) «nofree»",
        ],
    );
}

#[test]
fn an_original_is_read_as_llvm_would_spell_it() {
    assert_told_apart(
        "declare void @llvm.lifetime.start.«p0i8(i64,|p0(» ptr)
         define void @f() { %a = alloca i32  %b = alloca i32  call void @llvm.lifetime.start.«p0i8(i64 4,|p0(» ptr $)
                            call void @any(ptr %b)  ret void }",
        &["%a"],
        &["«%a|%b»"],
    );
    assert_told_apart(
        "«declare i8 @llvm.$.i8(i8)»  define i8 @f(i8 %x) { %r = call i8 @llvm.«ctpop|$».i8(i8 %x)  ret i8 %r }",
        &["ctpop"],
        &["bitreverse"],
    );
    assert_told_apart("@g = global ptr «getelementptr inbounds (i32, ptr @table, i64 $)|@table»", &["0"], &["1"]);
    assert_told_apart(
        "«target datalayout = \"$-m:e-p:64:64-i64:64-i128:128-n32:64-S128\"»  target triple = \"riscv64-linux-gnu\"
         define i64 @f(ptr %p) { %v = load i64, ptr %p«, align 8»  ret i64 %v }",
        &["e"],
        &["E"],
    );
}

#[test]
fn a_callee_may_not_gain_noundef_under_a_call_that_makes_poison() {
    assert_told_apart(
        "define «noundef» double @g(double noundef %x) { ret double %x }
         define double @f(double noundef %x) { %r = call $ double @g(double %x)  ret double %r }",
        &[""],
        &["ninf", "nnan", "nofpclass(zero)"],
    );
    assert_told_apart(
        "define «noundef» i8 @g(i8 noundef %x) { ret i8 %x }
         define i8 @f(i8 noundef %x) { %r = call $  ret i8 %r }
         !0 = !{i8 0, i8 2}",
        &["i8 @g(i8 %x)", "noundef range(i8 0, 2) i8 @g(i8 %x)"],
        &["range(i8 0, 2) i8 @g(i8 %x)", "i8 @g(i8 %x), !range !0"],
    );
    assert_told_apart(
        "define «noundef» ptr @g(ptr noundef %p) { ret ptr %p }
         define ptr @f(ptr noundef %p) { %r = call $ ptr @g(ptr %p)  ret ptr %r }",
        &[""],
        &["nonnull", "align 8"],
    );
}

#[test]
fn a_library_function_may_not_gain_noundef_if_its_declaration_makes_poison() {
    assert_told_apart("declare «noundef» $ ptr @malloc(i64)", &["", "noalias"], &["nonnull", "align 64", "«nonnull»"]);
    assert_told_apart("declare «noundef» $ i32 @getc(ptr)", &["", "«range(i32 0, 2)|»"], &["range(i32 0, 2)"]);
}

#[test]
fn a_call_may_not_become_direct_if_its_noundef_then_meets_the_callees_poison() {
    assert_told_apart(
        "define void @g(ptr $ %p) { ret void }
         define void @f(ptr %p) { %g = select i1 true, ptr @g, ptr null  call void «%g|@g»(ptr noundef %p)  ret void }",
        &["", "noundef nonnull"],
        &["nonnull", "align 8"],
    );
}

#[test]
fn an_indirect_call_and_its_callee_apply_their_attributes_in_turn() {
    let differs = |case: &str| {
        let [before, after] = modules(case);
        Validator::new(&before, &after).divergence("f").is_some()
    };
    let of_result = "define «noundef» i8 @g(i8 noundef %x) { ret i8 %x }
        @alias = alias i8 (i8), ptr @g
        define i8 @f(i8 noundef %x) { %g = freeze ptr @g  %r = call range(i8 0, 2) i8 $(i8 %x)  ret i8 %r }";
    let of_argument = "define void @g(ptr nonnull %p) { ret void }
        @alias = alias void (ptr), ptr @g
        define void @f() { %g = freeze ptr @g  call void $(ptr «noundef» null)  ret void }";
    for case in [of_result, of_argument] {
        assert_eq!(["@g", "%g", "@alias"].map(|callee| differs(&case.replace('$', callee))), [true, false, false]);
    }
}

#[test]
fn a_callee_that_llvm_may_fold_to_a_function_is_not_taken_to_be_indirect() {
    let folding = ["getelementptr (i8, ptr @g, i64 0)", "bitcast (ptr @g to ptr)"];
    assert_told_apart(
        "define «noundef» i8 @g(i8 noundef %x) { ret i8 %x }
         define i8 @f(ptr %p, i8 noundef %x) { %r = call range(i8 0, 2) i8 $(i8 %x)  ret i8 %r }",
        &["%p", "inttoptr (i64 64 to ptr)"],
        &folding,
    );
    assert_told_apart(
        "declare void @g(ptr nonnull)
         define void @f(ptr %p) { call void $(ptr «noundef» null)  ret void }",
        &["%p"],
        &folding,
    );
}

#[test]
fn a_caller_that_is_not_understood_may_make_poison_under_a_gained_noundef() {
    let is_open = |gain: &str| {
        let [before, after] = modules(&format!(
            "declare void @llvm.novel(metadata)
             define «{gain}» i8 @g(i8 noundef %x) {{ ret i8 1 }}
             define i8 @f(i8 noundef %x) {{
               %r = call range(i8 2, 4) i8 @g(i8 %x)  call void @llvm.novel(metadata i8 %x)  ret i8 %r
             }}"
        ));
        matches!(Validator::new(&before, &after).verdict_without_runs(["f"; 2]), Some(Verdict::Unknown(_)))
    };
    assert_eq!(["range(i8 0, 2)", "noundef"].map(is_open), [false, true]);
}

#[test]
fn a_call_that_makes_poison_may_not_become_direct_if_its_callee_forbids_that() {
    assert_told_apart(
        "define $ ptr @g() { ret ptr null }
         define ptr @f() { %g = select i1 true, ptr @g, ptr null  %r = call nonnull ptr «%g|@g»()  ret ptr %r }",
        &[""],
        &["noundef", "dereferenceable_or_null(1)"],
    );
}

#[test]
fn a_function_that_names_a_poisoning_callee_is_still_proved() {
    let case = "declare void @g(ptr nonnull)
        define i8 @f(ptr %p, i8 %x) { call void @g(ptr %p)  %r = add i8 %x, 0  ret i8 «%r|%x» }";
    assert_eq!(open(case), [""; 0]);
}
