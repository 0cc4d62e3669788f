//! `thimble opt` as a user runs it. Some tests need LLVM 22's tools.

use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use crate::common::Scratch;

const CORRELATED: &str = include_str!("../../../examples/correlated.ll");
const RANGES: &str = include_str!("../../../examples/ranges.ll");
const C_SOURCE: &str = "void foo(void), bar(void);\nvoid f(int x) {\n  if (x < 10) foo();\n  if (x > 20) bar();\n}\n";

/// A module with many threadable functions of different sizes.
fn many_functions(count: usize) -> String {
    let body = &RANGES[RANGES.find("define").unwrap()..RANGES.find("declare").unwrap()];
    let function = |number: usize| {
        let calls = "  call void @foo()\n".repeat(1 + number % 7);
        body.replace("@ranges", &format!("@f{number}")).replace("  call void @foo()\n", &calls)
    };
    (0..count).map(function).collect::<String>() + "declare void @foo()\ndeclare void @bar()\n"
}

#[test]
fn the_reference_engine_threads_and_offers_nothing_else() {
    for example in [CORRELATED, RANGES] {
        let scratch = Scratch::new(example);
        scratch.run(0, "thimble opt in.ll --engine reference -o out.ll --stats stats.json");
        scratch.run(0, "opt-22 -passes=verify -disable-output out.ll");
        let statistics = scratch.statistics();
        assert!(statistics["threads"].as_u64() > Some(0) && statistics["proved"].as_u64() > Some(0), "{statistics}");
        assert!(scratch.run(2, "thimble opt in.ll --engine reference --passes vrp").1.contains("`thread` alone"));
        assert!(scratch.run(2, "thimble opt in.ll --engine reference --remarks out.yaml").1.contains("no remarks"));
    }
}

#[test]
fn the_examples_are_threaded_and_proved() {
    for example in [CORRELATED, RANGES] {
        let scratch = Scratch::new(example);
        let (stdout, summary) = scratch.run(0, "thimble opt in.ll -o out.ll --stats stats.json");
        scratch.run(0, "opt-22 -passes=verify -disable-output out.ll");
        let statistics = scratch.statistics();
        let count = |key: &str| statistics[key].as_u64().unwrap();
        assert!(count("threads") >= 1 && count("proved") >= count("threads"), "{statistics}");
        assert_eq!(["functions_threaded", "unknown", "refuted"].map(count), [1, 0, 0]);
        assert!(
            stdout.is_empty() && summary.contains("in 1 of 1 function;") && summary.contains(" proved"),
            "{summary}"
        );
        assert_ne!(scratch.read("out.ll"), example);
    }
}

#[test]
fn without_the_oracle_nothing_is_called_proved() {
    let scratch = Scratch::new(RANGES);
    let (_, summary) = scratch.run(0, "thimble opt in.ll --no-check --passes thread,vrp,thread --stats stats.json");
    let statistics = scratch.statistics();
    assert!(statistics["threads"] != 0 && statistics["proved"] == 0 && !summary.contains("proved"), "{summary}");
    let names: Vec<_> = statistics["passes"].as_array().unwrap().iter().map(|pass| &pass["name"]).collect();
    assert_eq!(names, ["thread", "vrp", "thread"]);
}

#[test]
fn no_passes_copy_the_standard_streams() {
    assert_eq!(Scratch::new(RANGES).run(0, "thimble opt - --passes none < in.ll").0, RANGES);
}

#[test]
fn jobs_do_not_change_the_result() {
    let scratch = Scratch::new(many_functions(20));
    let [one, three] = [1, 3]
        .map(|jobs| scratch.run(0, &format!("thimble opt in.ll --jobs {jobs} --remarks - -o out.ll && cat out.ll")));
    assert_eq!(one, three);
    assert!(one.1.contains("in 20 of 20 functions"), "{}", one.1);
}

#[test]
fn bad_usage_and_bad_input_spare_the_output() {
    let scratch = Scratch::new(RANGES);
    scratch.write("wrong.ll", RANGES.replace("br i1 %large", "br i1 %next"));
    scratch.run(0, "llvm-as-22 in.ll && head -c 200 in.bc > cut.bc");
    scratch.write("out.ll", "precious");
    File::create(scratch.path("huge.ll")).unwrap().set_len(thimble_ir::MAX_SOURCE_BYTES as u64 + 1).unwrap();
    let cases = [
        ("wrong.ll", "error: wrong.ll:17:9: `%next` has type `i32`, but is used as `i1`"),
        ("- < /dev/null", "<stdin>:1:1: the file is empty"),
        ("missing.ll", "cannot read missing.ll"),
        ("huge.ll", "larger than the limit of 2 GiB"),
        ("cut.bc", "cut.bc is bitcode, and llvm-dis-22 cannot read it"),
        ("in.ll --passes thread,nonsense", "`nonsense`"),
        ("in.ll --jobs 0", "--jobs"),
        ("in.ll --stats nowhere/stats.json", "cannot write nowhere/stats.json"),
    ];
    for (arguments, expected) in cases {
        let (_, message) = scratch.run(2, &format!("thimble opt -o out.ll {arguments}"));
        assert!(message.contains(expected), "{message}");
        assert_eq!(scratch.read("out.ll"), "precious");
    }
}

#[test]
fn bitcode_goes_through_llvm_dis() {
    let scratch = Scratch::new(RANGES);
    let (text, summary) = scratch.run(0, "llvm-as-22 in.ll && thimble opt in.bc");
    assert!(text.contains("define void @ranges") && summary.contains("in 1 of 1 function"), "{summary}");
    let (_, message) = scratch.run(2, "export PATH=$PWD; thimble opt in.bc");
    assert!(message.contains("in.bc is bitcode, and llvm-dis-22 or llvm-dis was not found"), "{message}");
}

#[test]
fn the_output_keeps_its_permissions_and_links() {
    let scratch = Scratch::new(RANGES);
    fs::set_permissions(scratch.path("in.ll"), Permissions::from_mode(0o640)).unwrap();
    symlink("in.ll", scratch.path("link.ll")).unwrap();
    scratch.run(0, "umask 022; thimble opt in.ll -o new.ll && thimble opt link.ll -o link.ll");
    let mode = |name| fs::metadata(scratch.path(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!([mode("in.ll"), mode("new.ll")], [0o640, 0o644]);
    assert!(scratch.path("link.ll").is_symlink());
    assert_eq!(scratch.read("in.ll"), scratch.read("new.ll"));
}

#[test]
fn a_write_that_fails_or_is_killed_spares_the_output() {
    let scratch = Scratch::new(many_functions(500));
    scratch.write("out.ll", "precious");
    // A limit on the size of files stands in for a full disk. Unless its signal is ignored, that kills the process.
    let limited = "ulimit -c 0; ulimit -f 8; thimble opt in.ll -o out.ll --passes none";
    let (_, message) = scratch.run(2, &format!("trap '' XFSZ; {limited}"));
    assert!(message.contains("cannot write out.ll"), "{message}");
    assert_eq!(fs::read_dir(scratch.0.path()).unwrap().count(), 2);
    let killed = scratch.shell(limited).output().unwrap().status;
    assert!(killed.code().is_none_or(|code| code > 128), "{killed}");
    assert_eq!(scratch.read("out.ll"), "precious");
    let (_, message) = scratch.run(2, "thimble opt in.ll --passes none > /dev/full");
    assert!(message.contains("cannot write to standard output: No space left"), "{message}");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let scratch = Scratch::new(many_functions(2000));
    let mut command = scratch.shell("thimble opt in.ll --passes none");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]));
}

#[test]
fn the_summary_counts_skipped_functions() {
    let others =
        "define void @a() noinline optnone { ret void } define void @b() { teleport } define void @c() { teleport }";
    let (_, summary) = Scratch::new(format!("{RANGES}{others}")).run(0, "thimble opt in.ll");
    assert!(summary.contains("in 1 of 4 functions"), "{summary}");
    assert!(
        summary.ends_with("\nskipped 1 function: optnone\nskipped 2 functions: unknown opcode `teleport`\n"),
        "{summary}"
    );
}

#[test]
fn the_advice_for_unprepared_input_works() {
    for (flags, reason) in [("-O0", "`optnone`"), ("-O1 -Xclang -disable-llvm-passes", "`alloca`")] {
        let scratch = Scratch::new("");
        scratch.write("f.c", C_SOURCE);
        let name = r#""-it's \$(odd).ll""#;
        let (_, summary) = scratch.run(
            0,
            &format!("clang-22 -S -emit-llvm {flags} f.c -o ./{name} && thimble opt --passes thread -- {name}"),
        );
        assert!(summary.contains("threaded 0 paths") && summary.contains(reason), "{summary}");
        let (_, summary) = scratch.run(0, &format!("{} && thimble opt prepared.ll", summary.lines().last().unwrap()));
        assert!(summary.contains("in 1 of 1 function") && !summary.contains("note:"), "{summary}");
    }
    let escapes =
        "declare void @g(ptr) define i8 @f() { %a = alloca i8 call void @g(ptr %a) %v = load i8, ptr %a ret i8 %v }";
    assert!(!Scratch::new(escapes).run(0, "thimble opt in.ll").1.contains("note:"));
}

#[test]
fn llvm_reads_the_remarks() {
    let scratch = Scratch::new("");
    scratch.write("it's: #1.c", C_SOURCE);
    scratch.run(
        0,
        "clang-22 -S -emit-llvm -g -O1 -Xclang -disable-llvm-passes *.c -o - | opt-22 -S -passes=sroa -o in.ll",
    );
    scratch.run(
        0,
        "thimble opt in.ll --remarks remarks.yaml && llvm-remarkutil-22 yaml2bitstream remarks.yaml -o remarks.bin",
    );
    let remarks = scratch.read("remarks.yaml");
    assert!(remarks.contains("--- !Passed\nPass: thread\n"), "{remarks}");
    assert!(remarks.contains("DebugLoc: { File: 'it''s: #1.c', Line: 4, Column: "), "{remarks}");
}

#[test]
fn two_runs_are_compared_by_pass_and_function() {
    let scratch = Scratch::new(RANGES);
    scratch.run(
        0,
        "thimble opt in.ll --passes vrp --stats old.json && thimble opt in.ll --passes thread --stats new.json",
    );
    let (table, _) = scratch.run(0, "thimble compare old.json new.json");
    let rows: Vec<String> = table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(rows[1], "0 -> 1 0 -> 0 +0 -> +0 +0 -> +0 thread");
    assert_eq!(rows[3], "0 -> 1 0 -> 0 +0 -> +0 +0 -> +0 ranges");
    assert_eq!(scratch.run(0, "thimble compare new.json new.json").0, "the counts are the same\n");
    assert!(scratch.run(2, "thimble compare in.ll new.json").1.contains("in.ll is not from `thimble opt --stats`"));
    scratch.write("later.json", scratch.read("new.json").replace("\"version\": 1", "\"version\": 2"));
    assert!(scratch.run(2, "thimble compare later.json new.json").1.contains("needs a later Thimble"));
}
