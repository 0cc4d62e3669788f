//! `thimble cc` in real builds. These tests need clang 22, make and cargo.

mod common;

use common::Scratch;

const PROGRAM: &str = r#"
#include "limit.h"
int puts(const char *);
int main(int count, char **words) {
  if (count < LIMIT) puts(GREETING);
  if (count > 20) puts(words[20]);
}
"#;

/// A folder with `thimble` and `thimble-gcc` in `bin`.
fn project() -> Scratch {
    let scratch = Scratch::new("");
    scratch.write("my program.c", PROGRAM);
    scratch.write("limit.h", "#define LIMIT 10\n");
    scratch.write("thimble-gcc", include_str!("../../scripts/thimble-gcc"));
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
    assert!(scratch.run(2, &build("THIMBLE_OPT=no-such-opt")).1.contains("cannot run no-such-opt"));
    scratch.run(1, &build("THIMBLE_OPT=false"));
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
    let page = include_str!("../../docs/builds.md");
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
