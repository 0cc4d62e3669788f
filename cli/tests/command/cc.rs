//! `thimble cc` in real builds. These tests need clang 22, make and cargo.

use crate::common::Scratch;

/// Clang's own pipeline leaves a path to thread in it.
const PROGRAM: &str = r#"
#include "limit.h"
int puts(const char *);
int main(int count, char **words) {
  if (count < LIMIT) puts(GREETING);
  if ((count ^ 3) > 20) puts(words[20]);
}
"#;

/// A folder with `thimble` and `thimble-gcc` in `bin`.
fn project() -> Scratch {
    let scratch = Scratch::new("");
    scratch.write("my program.c", PROGRAM);
    scratch.write("limit.h", "#define LIMIT 10\n");
    scratch.write("thimble-gcc", include_str!("../../../scripts/thimble-gcc"));
    scratch.run(0, "chmod +x thimble-gcc");
    scratch
}

#[test]
fn make_sends_each_file_through_thimble_with_its_flags() {
    let scratch = project();
    let rules = "run: main.o\n\t$(CC) main.o -o run\nmain.o:\n\t$(CC) -O2 -g -MD '-DGREETING=\"a $$b\"' -c 'my program.c' -o main.o\n";
    scratch.write("Makefile", rules);
    let (_, errors) = scratch.run(0, "THIMBLE_FLAGS='--stats stats.json' make CC=\"$THIMBLE cc\"");
    assert_eq!((errors.as_str(), scratch.run(0, "./run").0.as_str()), ("", "a $b\n"));
    assert_eq!((&scratch.statistics()["threads"], &scratch.statistics()["unknown"]), (&1.into(), &0.into()));
    assert!(scratch.read("main.d").contains("limit.h"));
}

#[test]
fn one_command_compiles_and_links_and_the_rest_is_left_to_clang() {
    let scratch = project();
    assert_eq!(scratch.run(0, "thimble cc -O1 -DGREETING='\"hi\"' 'my program.c' -o run && ./run").0, "hi\n");
    assert!(scratch.run(0, "thimble cc --version").0.contains("clang version 22"));
    assert!(scratch.run(0, "thimble cc -E 'my program.c'").0.contains("count < 10"));
}

#[test]
fn inlined_functions_are_instrumented_once() {
    let scratch = project();
    let program = r#"
int puts(const char *);
__attribute__((no_instrument_function)) void __cyg_profile_func_enter(void *callee, void *site) { puts("entered"); }
static int zero(void) { return 0; }
int main(void) { return zero(); }
"#;
    scratch.write("traced.c", program);
    let (output, _) = scratch.run(0, "thimble cc -O2 -finstrument-functions traced.c -o run && ./run");
    assert_eq!(output, "entered\nentered\n");
}

#[test]
fn a_failure_in_any_stage_fails_the_build() {
    let scratch = project();
    let build = |setting: &str| format!("export {setting}; thimble cc -O2 -DGREETING=0 -c 'my program.c' -o out.o");
    assert!(scratch.run(1, "thimble cc -c 'my program.c' -o out.o").1.contains("GREETING"));
    assert!(scratch.run(1, "thimble cc -fno-such-flag -c 'my program.c' -o out.o").1.contains("no-such-flag"));
    assert!(scratch.run(2, &build("THIMBLE_FLAGS=--passes=nothing")).1.contains("Thimble failed on my program.c"));
    assert!(scratch.run(2, &build("THIMBLE_CLANG=no-such-cc")).1.contains("cannot run no-such-cc"));
    scratch.run(1, &build("THIMBLE_CLANG=false"));
    assert!(!scratch.path("out.o").exists());
}

#[test]
fn cargo_links_through_thimble() {
    let scratch = project();
    scratch.run(0, "mkdir -p src part/src");
    scratch.write(
        "Cargo.toml",
        "[package]\nname = \"whole\"\nedition = \"2021\"\n[dependencies]\npart.path = \"part\"\n[workspace]",
    );
    scratch.write("src/main.rs", "fn main() { println!(\"{}\", part::digits(\"a1b22\")); }");
    scratch.write("part/Cargo.toml", "[package]\nname = \"part\"\nedition = \"2021\"");
    scratch.write("part/src/lib.rs", "pub fn digits(text: &str) -> usize { text.matches(char::is_numeric).count() }");
    let page = include_str!("../../../docs/tasks/build.md");
    let (_, recipe) =
        page.split("```").find(|code| code.contains("linker-plugin-lto")).unwrap().split_once('\n').unwrap();
    let setting = "export CARGO_TARGET_DIR=target THIMBLE_FLAGS=\"--passes thread --no-check --stats $PWD/stats.json\"";
    let recipe = recipe.replace("scripts/thimble-gcc", "thimble-gcc").replace("cargo build", "cargo run");
    assert_eq!(scratch.run(0, &format!("{setting}\n{recipe}")).0, "3\n");
    assert_ne!(scratch.statistics()["threads"], 0);
}

#[test]
fn an_argument_may_hold_any_bytes() {
    let scratch = project();
    let build =
        "export THIMBLE_FLAGS='--stats stats.json'; thimble cc -O2 -DGREETING='\"\\\\`$\"' 'my program.c' -o run";
    for flag in ["'-Wl,-rpath,/two\n \"lines'", "'-DTWO=\nlines'", "-DLATIN=$(printf '\\351')"] {
        assert_eq!(scratch.run(0, &format!("rm -f run stats.json; {build} {flag} && ./run")).0, "\\`$\n");
        assert_eq!(scratch.statistics()["threads"], 1, "{flag}");
    }
}

#[test]
fn the_flags_of_the_driver_itself_work() {
    let scratch = project();
    let build = |flags: &str| scratch.run(0, &format!("thimble cc -O2 -DGREETING=0 'my program.c' -o out {flags}")).1;
    assert!(build("-###").contains("-cc1") && !scratch.path("out").exists());
    // CMake finds the system's libraries in the linker's command.
    assert!(build("-v").contains("-lc"));
    assert!(build("-c -MJ entry.json").is_empty() && scratch.read("entry.json").contains("my program.c"));
    assert!(build("-c -lm -fcolor-diagnostics").contains("input unused"));
    assert_eq!(build("-c -Wno-such-warning").matches("unknown warning option").count(), 1);
}

#[test]
fn two_builds_give_the_same_object() {
    let build = "thimble cc -O2 -g -fsanitize=address -DGREETING='\"hi\"' -c 'my program.c' -o";
    project().run(0, &format!("{build} first.o && {build} second.o && cmp first.o second.o"));
}

/// Sources for [`assert_as_with_clang`].
const SOURCES: [(&str, &str); 8] = [
    ("main.c", "int next(int);\nint main(int count, char **words) { return next(count); }\n"),
    ("next.c", "int next(int x) { return x + 1; }\n"),
    ("both.c", "static int next(int x) { return x + 1; }\nint main(int count, char **words) { return next(count); }\n"),
    ("broken.c", "int broken(void) { return }\n"),
    ("assembly.c", "void f(void) {\n  int unused;\n  __asm__(\"no_such_instruction\");\n}\n"),
    ("frame.c", "void use(char *) __attribute__((warning(\"beware\")));\nvoid f(void) { char a[999]; use(a); }\n"),
    (
        "cast.c",
        "long other(long a) { return 42; }\nint (*volatile f)(int) = (void *)other;\nint main() { return f(1); }",
    ),
    ("heap.c", "#include <stdlib.h>\nint main(int n, char **words) { char *volatile p = malloc(1); return p[n]; }\n"),
];

/// Whether a build goes through Thimble.
#[derive(Clone, Copy)]
enum Way {
    Thimble,
    /// With one note, which names this cause.
    Clang(&'static str),
}

/// A script must succeed, print the same and leave the same files with each compiler as `$CC`, notes aside.
#[track_caller]
fn assert_as_with_clang(way: Way, script: &str) {
    assert_exits_as_with_clang(0, way, script);
}

/// The same, with another exit code.
#[track_caller]
fn assert_exits_as_with_clang(code: i32, way: Way, script: &str) {
    let [(wanted, ..), (got, notes, is_optimized)] = ["clang-22", "thimble cc"].map(|compiler| {
        let scratch = Scratch::new("");
        SOURCES.iter().for_each(|(name, text)| scratch.write(name, text));
        let setting = format!("CC='{compiler}'; export THIMBLE_FLAGS='--stats .stats'");
        let (output, _) = scratch.run(code, &format!("{setting}; ({script}) 2>&1; code=$?; ls; exit $code"));
        let (notes, lines): (Vec<_>, Vec<_>) =
            output.lines().map(str::to_owned).partition(|line| line.starts_with("thimble: note:"));
        (lines, notes, scratch.path(".stats").exists())
    });
    assert_eq!(got, wanted, "{script}");
    match way {
        Way::Thimble => assert!(is_optimized && notes.is_empty(), "{script}: {notes:?}"),
        Way::Clang(cause) => assert!(matches!(&notes[..], [note] if note.contains(cause)), "{script}: {notes:?}"),
    }
}

#[test]
fn link_time_optimization_is_left_to_clang() {
    let build = |flags: &str| format!("$CC -O2 {flags} -c main.c next.c && $CC -O2 {flags} main.o next.o");
    for flags in ["-flto", "-flto=thin", "-flto -m32 -nostdlib -static -Wl,-emain"] {
        assert_as_with_clang(Way::Clang("-flto"), &format!("{} && llvm-nm-22 -j a.out", build(flags)));
    }
    let flags = "-O2 -flto -fvisibility=hidden -fsanitize=cfi -fno-sanitize-ignorelist";
    let script = format!("$CC {flags} -c cast.c && $CC {flags} cast.o && llvm-objdump-22 -d a.out | grep -c ud1");
    assert_as_with_clang(Way::Clang("-flto"), &script);
}

#[test]
fn what_is_not_known_to_be_safe_is_left_to_clang() {
    let causes = [
        ("-ftime-trace", "-ftime-trace"),
        ("-save-temps", "-save-temps"),
        ("-fsave-optimization-record -fdebug-compilation-dir=.", "-opt-record-file"),
        ("--serialize-diagnostics out.dia", "-serialize-diagnostic-file"),
        ("-fstack-usage", "-stack-usage-file"),
        ("-fembed-bitcode", "-fembed-bitcode"),
        ("-fsanitize=undefined,type", "-fsanitize=type"),
        ("-mllvm -inline-threshold=0", "-inline-threshold"),
        ("--target=bpf", "bpf"),
        ("-x cuda -nocudainc -nocudalib --cuda-host-only", "cuda"),
        ("-fproc-stat-report=times.csv", "-fproc-stat-report"),
    ];
    for (flags, cause) in causes {
        assert_as_with_clang(Way::Clang(cause), &format!("$CC -O2 {flags} -c next.c both.c && cksum next.o"));
    }
}

/// Thimble finds nothing to do in `both.c`, so its flags alone decide the code.
#[test]
fn the_code_is_clangs_where_thimble_changes_nothing() {
    let all = [
        "-O0",
        "-Os -m32 -fPIC",
        "-O3 -march=haswell -ffast-math -fstack-protector-all -fcf-protection -ffunction-sections -masm=intel",
        "-O2 --target=aarch64-linux-gnu -mbranch-protection=standard",
        "-O2 --target=armv7-linux-gnueabihf",
        "-O2 --target=riscv64-linux-gnu",
        "-O2 -g -gsplit-dwarf -fdebug-compilation-dir=.",
        "-O2 -x c++ -std=c++20 -pg -fno-integrated-as",
        "-O2 -g -grecord-command-line -frecord-command-line -fdebug-compilation-dir=.",
        "-O2 -fsanitize=thread",
    ];
    for flags in all {
        assert_as_with_clang(Way::Thimble, &format!("$CC {flags} -c both.c && cksum *o"));
    }
    assert_as_with_clang(Way::Thimble, "$CC -O2 -S both.c -o -");
    assert_as_with_clang(Way::Thimble, "$CC -O2 -emit-llvm -c both.c && llvm-dis-22 <both.bc");
}

#[test]
fn coverage_and_profiles_count_the_source() {
    assert_as_with_clang(Way::Thimble, "$CC -O2 --coverage both.c -o both; ./both; llvm-cov-22 gcov -t both*.gcda");
    let merge = "LLVM_PROFILE_FILE=raw ./a.out; llvm-profdata-22 merge raw -o data";
    let show = "llvm-profdata-22 show --all-functions --counts data";
    for flags in ["-fprofile-instr-generate -fcoverage-mapping", "-fprofile-generate"] {
        let script = format!("$CC -O2 {flags} both.c; {merge}; {show}; $CC -O2 -fprofile-use=data -S both.c -o -");
        assert_as_with_clang(Way::Thimble, &script);
    }
}

#[test]
fn sanitizers_report_what_they_would() {
    assert_as_with_clang(Way::Thimble, "$CC -O2 -fsanitize=address heap.c && ./a.out 2>&1 | grep -c heap-buffer");
    assert_as_with_clang(Way::Thimble, "$CC -O2 -fsanitize=function cast.c && ./a.out 2>&1 | grep -c 'incorrect func'");
}

#[test]
fn messages_are_given_once_and_in_their_place() {
    assert_as_with_clang(Way::Thimble, "$CC -O2 -Rpass=inline -c both.c");
    assert_exits_as_with_clang(1, Way::Thimble, "$CC -O2 -Wall -c assembly.c");
    assert_exits_as_with_clang(1, Way::Thimble, "$CC -O2 -c next.c -o missing/next.o");
    assert_as_with_clang(Way::Clang("frame.c"), "$CC -O2 -Wframe-larger-than=99 -S frame.c -o -");
    assert_as_with_clang(Way::Clang("frame.c"), "$CC -O2 -c frame.c");
    assert_as_with_clang(Way::Clang("next.c"), "$CC -O2 -Rpass-analysis=prologepilog -c next.c");
    assert_exits_as_with_clang(1, Way::Thimble, "$CC -O2 -Werror -c frame.c");
}

#[test]
fn a_failure_stops_only_what_needs_its_result() {
    assert_exits_as_with_clang(1, Way::Thimble, "touch broken.o; $CC -O2 -MD -c broken.c next.c");
    assert_exits_as_with_clang(1, Way::Thimble, "touch a.out; $CC -O2 broken.c assembly.c main.c next.c");
    assert_as_with_clang(Way::Thimble, "touch a.out; $CC -O2 main.c 2>&1 | grep -o 'error: linker.*'");
}

#[test]
fn inputs_and_outputs_may_be_streams() {
    assert_as_with_clang(Way::Thimble, "cat both.c | $CC -O2 -x c - -S -o - -MD -MF deps && cat deps");
    assert_exits_as_with_clang(1, Way::Thimble, "cat assembly.c | $CC -O2 -x c - -c");
    assert_as_with_clang(Way::Thimble, "$CC -O2 -c next.c -o /dev/null -MD -MF -");
    assert_as_with_clang(Way::Clang("@/dev/stdin"), "echo -c next.c | $CC -O2 @/dev/stdin");
    assert_as_with_clang(Way::Clang("pipe"), "mkfifo in.c; cat next.c >in.c & $CC -O2 -c in.c");
}

#[test]
fn response_files_may_be_long_and_hold_any_flag() {
    let long = "yes -- '-Wl,--gc-sections -DA=\\\"' | head -150000 >flags";
    assert_exits_as_with_clang(2, Way::Thimble, &format!("{long}; $CC -O2 -w main.c next.c @flags && ./a.out"));
    assert_as_with_clang(Way::Thimble, "echo -MJ entry.json >flags; $CC -O2 -c next.c @flags; cut -d, -f2- *.json");
    let nested = "echo -fdriver-only >inner; echo @inner >flags";
    assert_as_with_clang(Way::Thimble, &format!("{nested}; $CC -O2 -c next.c @flags; $CC -O2 -c main.c"));
}

#[test]
fn without_a_temporary_folder_a_file_is_left_to_clang() {
    let line = "TMPDIR=gone thimble cc -O2 -DGREETING=0 -c 'my program.c' -o main.o && test -s main.o";
    assert!(project().run(0, line).1.contains("left to clang alone, because of the temporary folder"));
}
