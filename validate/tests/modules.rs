//! Changes outside the instructions: globals, module flags, metadata that links entities, and edited functions.

use thimble_ir::{Module, Op};
use thimble_validate::{Validator, Verdict};
use thimble_word::Opcode;

/// `identical`, `proved`, or else the reason why @f or the module is neither.
fn judged(before: &str, after: &str) -> String {
    let [before, after] = [before, after].map(|text| Module::parse(text).unwrap());
    let validator = Validator::new(&before, &after);
    match (validator.verdict_without_runs(["f", "f"]).unwrap(), validator.mismatches().first()) {
        (Verdict::Unknown(report), _) => report.explanation.lines().next().unwrap().to_owned(),
        (_, Some(mismatch)) => mismatch.to_string(),
        (Verdict::Identical, None) => "identical".into(),
        (Verdict::Proved(_), None) => "proved".into(),
        (Verdict::Refuted(_), None) => unreachable!(),
    }
}

/// Each change is a piece of text, its replacement, and the expected verdict.
fn assert_judged(module: &str, changes: &[[&str; 3]]) {
    for [old, new, expected] in changes {
        assert!(module.contains(old), "{old}");
        assert_eq!(judged(module, &module.replace(old, new)), *expected, "{old} -> {new}");
    }
}

#[test]
fn what_the_linker_and_the_code_generator_read_must_stay() {
    let module = r#"
        target datalayout = "e-m:e-S128"
        $f = comdat any
        @kept = global i8 0
        @spare = internal global i8 0
        define linkonce_odr void @f() comdat { ret void }
        !llvm.module.flags = !{!0, !1}
        !llvm.linker.options = !{!2}
        !llvm.ident = !{!3}
        !0 = !{i32 8, !"PIC Level", i32 2}
        !1 = !{i32 7, !"Dwarf Version", i32 5}
        !2 = !{!"-lm"}
        !3 = !{!"compiler"}
        ; more"#;
    assert_judged(
        module,
        &[
            ["!{!0, !1}", "!{!1, !0}", "identical"],
            ["i32 5", "i32 4", "identical"],
            ["compiler", "another", "identical"],
            ["@spare = internal global i8 0", "", "identical"],
            ["; more", "define internal void @f.cold() { ret void }", "identical"],
            ["; more", "declare i32 @puts(ptr)", "identical"],
            ["m:e", "m:o", "the data layout or the target differs"],
            ["comdat any", "comdat largest", "the signature differs: its comdat was any and is largest"],
            ["!{!0, !1}", "!{!1}", "the module flag \"PIC Level\" differs"],
            ["i32 2", "i32 1", "the module flag \"PIC Level\" differs"],
            ["-lm", "-lz", "!llvm.linker.options differs"],
            ["@kept = global i8 0", "", "@kept is removed, though other modules may need it"],
            ["@kept = global", "@kept = constant", "@kept differs: its kind was global and is constant"],
            [
                "; more",
                "define internal void @memcpy() { ret void }",
                "@memcpy is new, and may take the place of another of its name",
            ],
        ],
    );
}

#[test]
fn a_header_may_lose_promises_and_must_keep_all_else() {
    assert_judged(
        "declare void @g(ptr noundef) nounwind
         define void @f(ptr nonnull %p, i8 signext %n) nofree noinline { call void @g(ptr %p)  ret void }",
        &[
            ["ptr nonnull", "ptr", "proved"],
            ["nofree", "cold", "proved"],
            ["noundef) nounwind", ")", "proved"],
            ["nofree", "nofree nosync", "the signature differs: it gains `nosync`, which is not shown to hold"],
            ["noinline", "", "the signature differs: it loses `noinline`"],
            ["i8 signext", "i8", "the signature differs: parameter 1 loses `signext`"],
            [
                "define void",
                "define fastcc void",
                "the signature differs: its calling convention was ccc and is fastcc",
            ],
            ["ptr noundef", "ptr noundef align 8", "@g differs: parameter 0 gains `align 8`"],
        ],
    );
}

#[test]
fn a_callees_new_range_counts_only_if_its_body_is_final() {
    let judged_with = |flag: u8, visibility: &str| {
        let module = |range: &str, result: &str| {
            format!(
                "define {visibility} {range} i8 @g() {{ ret i8 3 }}  define i8 @f() {{ %v = call i8 @g()  ret i8 {result} }}
                 !llvm.module.flags = !{{!0}}  !0 = !{{i32 1, !\"SemanticInterposition\", i32 {flag}}}"
            )
        };
        judged(&module("", "%v"), &module("range(i8 3, 4)", "3"))
    };
    assert_eq!([judged_with(0, ""), judged_with(1, "dso_local")], ["proved"; 2]);
    assert_eq!(
        judged_with(1, ""),
        "@g differs: its result gains `range(i8 3, 4)`, but another definition may take its place"
    );
}

#[test]
fn a_distinct_node_is_paired_by_the_global_that_has_it() {
    assert_judged(
        "@table = constant i8 0, !type !0
         declare i1 @llvm.type.test(ptr, metadata)
         define i1 @f(ptr %p) { %is = call i1 @llvm.type.test(ptr %p, metadata !1)  ret i1 %is }
         !0 = !{i64 0, !1}  !1 = distinct !{}  !2 = distinct !{}",
        &[["!1", "!7", "identical"], ["metadata !1", "metadata !2", "the instructions do not match"]],
    );
}

#[test]
fn a_loop_mark_in_doubt_counts_against_the_result() {
    let module = |[first, second]: [&str; 2]| {
        format!(
            "define void @f(i1 noundef %c) {{ br label %top  top: br i1 %c, label %left, label %right
             left: br label %top{first}  right: br label %top{second} }}
             !0 = distinct !{{!0, !1}}  !1 = !{{!\"llvm.loop.mustprogress\"}}  !2 = !{{!1}}"
        )
    };
    let (marked, ignored) = (", !llvm.loop !0", ", !llvm.loop !2");
    let gained = "a loop of the result promises to end, and the original's does not";
    assert_eq!(judged(&module([marked; 2]), &module([marked, ""])), "proved");
    assert_eq!(judged(&module([""; 2]), &module([marked, ""])), gained);
    assert_eq!(judged(&module([ignored; 2]), &module([marked; 2])), gained);
    assert_eq!(
        judged(&module([""; 2]), &module([", !irr_loop !2", ""])),
        "`!irr_loop` on this instruction is not modelled"
    );
}

#[test]
fn a_function_cannot_speculate_a_call_that_leads_back_to_it() {
    let promises = "speculatable nounwind willreturn memory(none)";
    let module = format!(
        "declare i8 @leaf() {promises}
         define i8 @back() {promises} {{ %v = call i8 @f()  ret i8 %v }}
         define i8 @f() {promises} {{ ret i8 0 }}"
    );
    let unmatched = "the instructions do not match";
    assert_judged(
        &module,
        &[
            ["ret i8 0", "call i8 @leaf()  ret i8 0", "proved"],
            ["ret i8 0", "call i8 @f()  ret i8 0", unmatched],
            ["ret i8 0", "call i8 @back()  ret i8 0", unmatched],
        ],
    );
}

#[test]
fn constants_are_compared_by_their_values() {
    assert_judged(
        "@bytes = global [2 x i8] c\"a\\00\"
         define <2 x i8> @f() { store fp128 1.0, ptr @bytes  ret <2 x i8> splat (i8 7) }",
        &[
            ["c\"a\\00\"", "[i8 97, i8 0]", "identical"],
            ["splat (i8 7)", "<i8 7, i8 7>", "identical"],
            ["c\"a\\00\"", "[i8 0, i8 97]", "@bytes differs: its value is not the same"],
            ["splat (i8 7)", "<i8 7, i8 undef>", "operand 0 is not shown to be the same"],
            ["1.0", "1.0000000000000000000000001", "operand 0 is not shown to be the same"],
        ],
    );
}

#[test]
fn an_edited_clone_is_judged_as_it_stands() {
    let before = Module::parse("define i8 @f(i8 %x) { %y = add i8 %x, 1  ret i8 %y }").unwrap();
    let mut after = before.clone();
    let function = &mut after.functions_mut()[0];
    let sum = function.all_instructions().next().unwrap();
    function.node_mut(sum).op = Op::Integer(Opcode::Sub.into());
    assert!(matches!(Validator::new(&before, &after).verdict(["f", "f"]), Some(Verdict::Refuted(_))));
}

#[test]
fn a_call_may_repeat_its_callees_promise_unless_it_has_a_bundle() {
    let module = "declare void @g() memory(none)  define void @f() { call void @g() nobuiltin  ret void }";
    assert_judged(module, &[["nobuiltin", "nobuiltin memory(none)", "proved"]]);
    let module = module.replace("nobuiltin", "nobuiltin [\"deopt\"()]");
    assert_judged(&module, &[["nobuiltin", "nobuiltin memory(none)", "the instructions do not match"]]);
}

#[test]
fn no_wrong_module_is_proved_whole() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/wrong");
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path().display().to_string());
    let stems: Vec<_> = paths.filter_map(|path| Some(path.strip_suffix("before.ll")?.to_owned())).collect();
    let is_proved = |stem: &&String| {
        let read = |side| Module::parse(std::fs::read(format!("{stem}{side}.ll")).unwrap()).unwrap();
        let (before, after) = (read("before"), read("after"));
        let validator = Validator::new(&before, &after);
        let mut verdicts =
            before.globals().iter().filter_map(|it| validator.verdict_without_runs([&it.name, &it.name]));
        validator.mismatches().is_empty() && verdicts.all(|it| matches!(it, Verdict::Identical | Verdict::Proved(_)))
    };
    assert_eq!(stems.len(), 18);
    assert_eq!(stems.iter().filter(is_proved).collect::<Vec<_>>(), Vec::<&String>::new());
}

#[test]
fn a_short_wide_float_is_not_guessed_at() {
    for literal in ["x86_fp80 0xK1", "fp128 0xL0000000000000001"] {
        assert!(Module::parse(format!("define void @f(ptr %p) {{ store {literal}, ptr %p  ret void }}")).is_err());
    }
}
