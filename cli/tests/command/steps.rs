//! `check` and `gate` on pipelines, compilers' commands and lit tests.

use std::sync::LazyLock;

use crate::common::Scratch;
use serde_json::{Value, json};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const SUM: &str =
    "define i8 @f(i8 %x) {\n  %y = add i8 %x, 0\n  %c = icmp slt i8 %y, 5\n  %z = zext i1 %c to i8\n  ret i8 %z\n}\n";

/// The plugin of the examples, which is built once.
static PLUGIN: LazyLock<String> = LazyLock::new(|| {
    let plugin = concat!(env!("CARGO_TARGET_TMPDIR"), "/shift.so");
    let build = format!(
        "clang++-22 -shared -fPIC $(llvm-config-22 --cxxflags) '{ROOT}/examples/plugin/shift.cpp' -o '{plugin}'"
    );
    Scratch::new("").run(0, &build);
    plugin.to_owned()
});

fn with_plugin() -> Scratch {
    let scratch = Scratch::new("");
    scratch.run(0, &format!("cp -r '{ROOT}'/examples/plugin/. '{}' .", *PLUGIN));
    scratch
}

/// The pass and the function of each step with a verdict.
fn steps(scratch: &Scratch, verdict: &str) -> Vec<String> {
    let name = |step: &Value| format!("{} {}", step["pass"].as_str().unwrap(), step["function"].as_str().unwrap());
    scratch.statistics()["steps"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|step| step["verdict"] == verdict)
        .map(name)
        .collect()
}

/// Writes an `opt` whose result is edited after its last pass.
fn write_editing_opt(scratch: &Scratch, edit: &str) {
    let find = "for word; do [ \"$last\" = -o ] && out=$word; last=$word; done";
    scratch.write(
        "editing",
        format!(
            "#!/bin/sh\nopt-22 \"$@\" || exit\n{find}\ncase \"$*\" in *-passes*) sed -i '{edit}' \"$out\";; esac\n"
        ),
    );
    scratch.run(0, "chmod +x editing");
}

#[test]
fn a_refuted_step_names_its_pass_and_is_saved_as_a_finding() {
    let scratch = Scratch::new("");
    let check = format!("thimble check '{ROOT}/tests/llvm-faults/newgvn-drops-call.ll' --stats stats.json");
    let (listing, _) = scratch.run(1, &format!("{check} --pipeline lcssa,newgvn,simplifycfg"));
    assert!(matches!(&steps(&scratch, "refuted")[..], [only] if only.starts_with("newgvn ")));
    assert!(
        listing.contains("newgvn, pass 2 of 3: @") && listing.contains("proved from end to end: 0 of 1"),
        "{listing}"
    );
    assert!(scratch.read("findings-check/wrong-result-newgvn-2/issue.md").contains("-passes=newgvn "));
    assert!(scratch.read("findings-check/wrong-result-newgvn-2/finding.json").contains("\"stage\": \"shrunk\""));
}

#[test]
fn a_large_module_has_the_steps_of_a_small_one() {
    let module = "define i8 @f(i8 %x) {\nentry:\n  br label %loop\nloop:\n  %i = phi i8 [ 0, %entry ], [ %n, %loop ]\n  %n = add i8 %i, 1\n  \
                  %c = icmp ult i8 %n, 3\n  br i1 %c, label %loop, label %end\nend:\n  %y = call i8 @\"g h\"(i8 %x)\n  ret i8 %y\n}\n\
                  define internal i8 @\"g h\"(i8 %x) {\n  %y = add i8 %x, 0\n  ret i8 %y\n}\n";
    let proved = |padding: usize| {
        let scratch =
            Scratch::new(format!("\u{FEFF}{}{}", "; padding\r\n".repeat(padding), module.replace('\n', "\r\n")));
        scratch.run(0, "thimble check in.ll --pipeline 'function(instsimplify,loop(loop-deletion)),inline,globaldce' --stats stats.json");
        assert_eq!(scratch.statistics()["end_to_end"], json!({"in.ll": ["f", "g h"]}));
        steps(&scratch, "proved")
    };
    assert_eq!(proved(0), ["loop-deletion f", "instsimplify g h", "inline f"]);
    assert_eq!(proved(0), proved(2000));
}

#[test]
fn a_caller_of_what_is_in_doubt_is_not_proved_from_end_to_end() {
    let others =
        "define i8 @caller(i8 %x) {\n  %y = call i8 @f(i8 %x)\n  ret i8 %y\n}\ndefine void @other() {\n  ret void\n}\n";
    let scratch = Scratch::new(format!("{SUM}{others}"));
    let proved = |code, edit| {
        write_editing_opt(&scratch, edit);
        scratch.run(code, "thimble check in.ll --pipeline instsimplify --opt ./editing --budget 1 --stats stats.json");
        scratch.statistics()["end_to_end"]["in.ll"].clone()
    };
    assert_eq!(proved(0, ""), json!(["f", "caller", "other"]));
    assert_eq!(proved(3, "s/zext/novel/"), json!(["other"]));
    assert_eq!(proved(3, "1i novel directive"), json!([]));
}

#[test]
fn only_a_pass_that_sees_no_caller_is_refuted_on_a_local_function_alone() {
    let caller = "define i8 @caller() {\n  %y = call i8 @f(i8 0)\n  ret i8 %y\n}\n";
    let scratch = Scratch::new(caller.to_owned() + &SUM.replace("define", "define internal"));
    write_editing_opt(&scratch, "s/icmp slt/icmp sle/");
    let check = "thimble check in.ll --opt ./editing --budget 1 --stats stats.json --pipeline";
    scratch.run(1, &format!("{check} 'function(instsimplify)' --function f"));
    scratch.run(0, "grep -q 'icmp slt' findings-check/wrong-result-*/before.ll");
    scratch.run(0, &format!("{check} 'function(instsimplify),globaldce'; [ $? != 1 ]"));
}

#[test]
fn a_change_that_no_pass_reports_is_judged() {
    let scratch = Scratch::new(SUM);
    // This imitates a pass that LLVM treats as a pass manager, and so does not report.
    let script = "#!/bin/sh\ncase \"$*\" in *-passes*) sed s/slt/sle/;; *) cat;; esac | opt-22 \"$@\"\n";
    scratch.write("hiding", script);
    scratch.run(1, "chmod +x hiding; thimble check in.ll --pipeline instsimplify --opt ./hiding --stats stats.json");
    assert_eq!(steps(&scratch, "refuted"), ["(unreported) f"]);
}

#[test]
fn a_function_is_in_doubt_if_what_it_names_is() {
    let module = "@c = internal constant i8 5\ndefine i8 @f() {\n  %x = load i8, ptr @c\n  ret i8 %x\n}\n";
    let emptied = "define internal void @g() section \".init\" {\n  ret void\n}\ndefine void @h() {\n  ret void\n}\n";
    let scratch = Scratch::new(format!("{module}{emptied}"));
    let check = "thimble check in.ll --pipeline lcssa --opt ./editing";
    write_editing_opt(&scratch, "s/constant i8 5/constant i8 6/");
    for (code, flags) in [(1, ""), (1, "--function f"), (0, "--function h")] {
        scratch.run(code, &format!("{check} {flags}"));
    }
    write_editing_opt(&scratch, "/@g/,/^}/s/ret void/unreachable/");
    assert!(scratch.run(3, check).0.contains("the body of @g was emptied"));
}

#[test]
fn what_cannot_be_run_gets_its_cause() {
    let scratch = Scratch::new(SUM);
    scratch.write("bad.c", "int f(void) { return missing; }");
    scratch.write("none.ll", "declare void @f()");
    for (flags, cause) in [
        ("in.ll --pipeline novel", "unknown pass name 'novel'"),
        ("in.ll --pipeline gvn --opt ./absent", "cannot run ./absent"),
        ("in.ll --pipeline gvn --function absent", "@absent is not defined"),
        ("--lit in.ll --opt 'opt-22 -O2'", "`-O2` chooses passes"),
        ("--lit . --stats in.ll", "cannot write to in.ll"),
        ("bad.c --pipeline gvn", "expected top-level entity"),
        ("--compile 'clang-22 -O2 -c bad.c'", "undeclared identifier"),
        ("--compile 'clang-22 -O2 -c absent.c'", "no such file"),
        ("--compile 'clang-22 -E bad.c'", "compiles no source"),
        ("--compile 'true bad.c'", "neither clang nor rustc"),
        ("--lit absent", "cannot read absent"),
    ] {
        let (_, message) = scratch.run(2, &format!("thimble check {flags}"));
        assert!(message.contains(cause), "{flags}: {message}");
    }
    assert!(scratch.run(3, "thimble check none.ll --pipeline gvn").0.contains("nothing was judged"));
    scratch.run(3, "thimble check in.ll --pipeline gvn --opt true");
    scratch.run(3, "thimble check --lit in.ll");
}

#[test]
fn one_command_names_the_faulty_pass_inside_clang() {
    let scratch = with_plugin();
    ["average", "average.s", "average.json"].into_iter().for_each(|name| scratch.write(name, "mine"));
    let compile = "clang-22 -O2 -fpass-plugin=./shift.so -mllvm -shift-hastily -MD -MJ average.json -save-temps average.c -o average";
    let (listing, _) =
        scratch.run(1, &format!("thimble check --compile '{compile}' --run ./average --budget 1 --stats stats.json"));
    assert_eq!(steps(&scratch, "refuted"), ["shift average"]);
    assert!(
        listing.contains("misbehaves from shift on average on") && listing.contains("that step is refuted"),
        "{listing}"
    );
    assert!(scratch.run(0, "cat findings-check/wrong-result-shift-*/issue.md").0.contains("-passes=shift "));
    assert!(["average", "average.s", "average.json"].into_iter().all(|name| scratch.read(name) == "mine"));
    assert!(!scratch.path("average.d").exists());
}

#[test]
fn a_program_that_is_undefined_is_told_so() {
    let scratch = Scratch::new("");
    let undefined = |body: &str| {
        scratch.write("x.c", format!("int puts(const char *), other(void);\nint main(void) {{\n  {body}\n}}\n"));
        scratch.run(0, "thimble check --compile 'clang-22 -O1 -c x.c' --budget 0 --stats stats.json; true");
        assert!(!scratch.path("x.o").exists());
        scratch.statistics()["undefined"].as_str().map(str::to_owned)
    };
    let found = undefined("int x = 2147483647; puts(\"\");\n  x++;\n  if (x > 0) puts(\"\");").unwrap();
    assert!(found.contains("x.c:5:") && found.contains("made at x.c:4:"), "{found}");
    assert_eq!(undefined("return 1 / other();"), None);
    scratch.write("weak.c", "__attribute__((weak)) int *get(void) { return 0; }\nint main(void) { return *get(); }");
    scratch.write("set.c", "extern int *p; int x; __attribute__((constructor)) void set(void) { p = &x; }");
    scratch.write("use.c", "int *p; int main(void) { return *p; }");
    for sources in ["weak.c", "use.c set.c"] {
        scratch.run(0, &format!("thimble check --compile 'clang-22 -O1 -c {sources}' --stats stats.json; true"));
        assert_eq!(scratch.statistics()["undefined"], Value::Null, "{sources}");
    }
}

#[test]
fn a_command_of_rustc_is_followed() {
    let scratch = Scratch::new("");
    scratch.write("x.rs", "#[no_mangle] pub fn f(x: u32) -> u32 { if x > 9 { x.wrapping_add(x) } else { 0 } }");
    scratch.run(
        0,
        "thimble check --compile 'rustc -O -g --crate-type lib x.rs -o x.rlib' --stats stats.json; [ $? != 2 ]",
    );
    assert!(steps(&scratch, "proved").contains(&"instcombine f".to_owned()) && !scratch.path("x.rlib").exists());
}

#[test]
fn a_crash_of_a_pass_is_a_finding() {
    let scratch = with_plugin();
    let opt = "--opt 'opt-22 -load-pass-plugin=./shift.so -shift-and-crash -disable-symbolication'";
    let (listing, _) = scratch.run(1, &format!("thimble check test/shift.ll --pipeline adce,shift {opt}"));
    assert!(listing.contains("shift, pass 2 of 2: on exact: crash"), "{listing}");
    assert!(scratch.read("findings-check/crash-shift-2/before.ll").contains("sdiv"));
}

#[test]
fn run_lines_are_followed_and_only_opt_is_run() {
    let scratch = Scratch::new("");
    scratch.run(0, "mkdir -p 'a suite/Inputs'");
    for (name, lines) in [
        ("continued", "RUN: opt -S < %s \\\r\n; RUN:  -passes='function(instsimplify)' 2>&1 | FileCheck %s"),
        (
            "chained",
            "RUN: opt %s -passes=instsimplify -o %t.bc && touch %S/ran\n; RUN: opt -passes=verify %t.bc | opt -disable-output -O1",
        ),
        ("defined", "DEFINE: %{run} = opt -mtriple x86_64-linux -passes=instsimplify\n; RUN: llvm-as < %s | %{run}"),
        ("negated", "RUN: not opt -passes=novel %s"),
        ("required", "REQUIRES: novel-feature\n; RUN: opt %s"),
        ("edited", "RUN: sed s/a/b/ %s | opt -passes=gvn"),
        ("unknown", "RUN: opt %novel %s\n; RUN: opt -passes=novel %s"),
        ("Inputs/input", "RUN: opt -passes=novel %s"),
    ] {
        scratch.write(&format!("a suite/{name}.ll"), format!("; {lines}\n{SUM}"));
    }
    let (listing, _) = scratch.run(3, "thimble check --lit 'a suite' -v");
    for line in [
        "chained.ll:1: @f: proved",
        "continued.ll:1: @f: proved",
        "defined.ll:2: @f: proved",
        "edited.ll:1: skipped: its input comes from `sed`",
        "negated.ll:1: skipped: it expects opt to fail",
        "required.ll:1: skipped: it requires `novel-feature`",
        "unknown.ll:1: skipped: `%novel` has no value",
        "unknown.ll:2: skipped: opt ended with exit status: 1",
        "7 tests: 5 results judged, 5 skipped, 0 crashed",
    ] {
        assert!(listing.contains(line), "{line}\n{listing}");
    }
    assert!(!scratch.path("a suite/ran").exists());
}

#[test]
fn each_opt_of_a_test_is_judged_on_its_whole_input_or_listed() {
    let scratch = Scratch::new("");
    scratch.run(0, "mkdir suite elsewhere; ln -s ../elsewhere suite/linked");
    scratch.write("first.txt", SUM.replace("@f", "@g"));
    let flushed = "define float @f() {\n  %x = fmul float 0x3800000000000000, 1.0\n  ret float %x\n}\n";
    let tests = [
        ("cat %S/../first.txt %s | opt -passes=instsimplify", SUM, "@f: proved"),
        ("opt %s -o %t && opt -passes=instsimplify -pass-remarks-output %t %s", SUM, "@f: proved"),
        ("opt -passes=instsimplify %s\n; REQUIRES: target={{(x86_64|aarch64).*}}", SUM, "@f: proved"),
        ("opt -passes=instcombine -denormal-fp-math=preserve-sign %s", flushed, "@f: proved"),
        ("%{novel} -passes=gvn %s", SUM, "skipped: `%{novel}` has no value"),
        ("sh -c 'opt -passes=gvn %s'", SUM, "skipped: it calls opt through `sh`"),
        ("opt -passes=instsimplify -exec-on-ir-change=true %s", SUM, "skipped: `-exec-on-ir-change=true` would"),
    ];
    let texts = tests.map(|(line, module, _)| format!("; RUN: {line}\n{module}"));
    texts.iter().enumerate().for_each(|(number, text)| scratch.write(&format!("suite/{number}.ll"), text));
    scratch.write("elsewhere/far.ll", &texts[2]);
    let (listing, _) = scratch.run(3, "thimble check --lit suite -v");
    for (number, (_, _, verdict)) in tests.iter().enumerate() {
        assert!(listing.contains(&format!("suite/{number}.ll:1: {verdict}")), "{number}\n{listing}");
        assert_eq!(scratch.read(&format!("suite/{number}.ll")), texts[number]);
    }
    assert!(listing.contains("linked/far.ll:1: @f: proved"), "{listing}");
}

#[test]
fn the_gate_knows_a_function_whatever_command_judges_it() {
    let test = |lines: &str| format!("{lines}; RUN: opt -passes=instsimplify %s\n{SUM}");
    let scratch = Scratch::new(test(""));
    write_editing_opt(&scratch, "");
    let gate = "thimble gate --opt ./editing --baseline both.json";
    scratch.run(0, &format!("{gate} --lit in.ll --update && {gate} in.ll --pipeline instsimplify --update"));
    scratch.write("in.ll", test("; RUN: opt %s\n"));
    write_editing_opt(&scratch, "s/zext/novel/");
    assert!(scratch.run(1, &format!("{gate} --lit in.ll")).0.contains("NEW in.ll#2 @f: unknown: no longer proved"));
    scratch.run(2, &format!("{gate} --lit \"$PWD/in.ll\" --shard 0/1"));
}

#[test]
fn the_gate_fails_when_a_plugin_goes_wrong() {
    let scratch = with_plugin();
    let gate = "thimble gate --lit test --substitute %plugin=shift.so --baseline lit.json --junit lit.xml";
    scratch.run(0, &format!("{gate} --update"));
    assert!(scratch.run(0, gate).0.contains("1 proved, 0 unknown, 0 refuted; 1 from the cache"));
    assert!(scratch.run(0, &format!("{gate} --budget 3")).0.contains("; 0 from the cache"));
    scratch.run(0, "sed -i 's/-passes=shift/& -shift-hastily/' test/shift.ll");
    assert!(scratch.run(1, gate).0.contains("NEW test/shift.ll#1 @rounding: refuted"));
    assert!(scratch.read("lit.xml").contains("<failure message=\"refuted: "));
    scratch.run(0, "test -f findings-gate/steps-*/wrong-result-shift-1/issue.md");
    scratch.run(0, &format!("{gate} --update && {gate}"));
    scratch.run(0, "sed -i 's/ -shift-hastily//' test/shift.ll");
    assert!(scratch.run(1, gate).0.contains("no-longer-fails"));
    assert!(scratch.run(1, &format!("rm shift.so; {gate}")).0.contains("skipped: no longer proved"));
}

#[test]
fn the_gate_fails_on_what_is_no_longer_proved_and_not_on_what_never_was() {
    let scratch = Scratch::new(SUM);
    write_editing_opt(&scratch, "/@g(/,$s/zext/novel/");
    let gate = "thimble gate in.ll --pipeline instsimplify --opt ./editing --baseline steps.json";
    scratch.run(0, &format!("{gate} --update"));
    scratch.write("in.ll", format!("{SUM}{}", SUM.replace("@f", "@g")));
    assert!(scratch.run(0, gate).0.contains("known in.ll @g instsimplify: unknown"));
    write_editing_opt(&scratch, "s/zext/novel/");
    assert!(scratch.run(1, gate).0.contains("NEW in.ll @f instsimplify: unknown: no longer proved"));
    scratch.run(2, &format!("cp in.ll other.ll; {}", gate.replace("in.ll", "other.ll")));
}

#[test]
fn the_shards_of_a_suite_take_each_test_once() {
    let scratch = Scratch::new("");
    scratch.run(0, "mkdir suite");
    (0..3).for_each(|number| {
        scratch.write(&format!("suite/{number}.ll"), format!("; RUN: opt -passes=instsimplify %s\n{SUM}"))
    });
    let task = format!(
        "SLURM_CPUS_PER_TASK=1 SLURM_ARRAY_TASK_ID=$shard bash '{ROOT}/scripts/suite.sbatch' 2 shards --lit suite"
    );
    scratch.run(0, &format!("for shard in 0 1; do {task} || exit; done"));
    let has = |shard: usize, test: usize| {
        scratch.read(&format!("shards/shard-{shard}.xml")).contains(&format!("{test}.ll#1 @f"))
    };
    assert!((0..3).all(|test| has(test % 2, test) && !has(1 - test % 2, test)));
}

#[test]
fn a_damaged_entry_of_the_cache_is_not_believed() {
    let scratch = Scratch::new(SUM);
    let check = "thimble check in.ll --pipeline instsimplify --cache cache";
    let is_cached = || scratch.run(0, check).0.contains("the cache had 1 verdict");
    assert!(!is_cached() && is_cached());
    for damage in ["s/\"format\":1/\"format\":2/", "s/\"key\":\"/&0/", "s/}$//"] {
        scratch.run(0, &format!("sed -i '{damage}' cache/*/*.json"));
        assert!(!is_cached() && is_cached(), "{damage}");
    }
}

#[test]
fn ctrl_c_keeps_the_verdicts_so_far() {
    let scratch = Scratch::new("");
    scratch.write("a.ll", format!("; RUN: opt -passes=instsimplify %s\n{SUM}"));
    scratch.write("b.ll", format!("; RUN: opt -passes=instsimplify -stats %s\n{SUM}"));
    scratch.write("opt", "#!/bin/sh\ncase \"$*\" in *-stats*) kill -INT $PPID; sleep 1;; esac\nexec opt-22 \"$@\"\n");
    scratch.run(3, "chmod +x opt; thimble check --lit a.ll b.ll --opt ./opt --jobs 1 --stats stats.json");
    assert_eq!((&scratch.statistics()["proved"], &scratch.statistics()["interrupted"]), (&json!(1), &json!(true)));
}
