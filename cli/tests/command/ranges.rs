//! `thimble ranges` as a user runs it.

use std::io::Write;
use std::process::Command;

use serde_json::{Value, json};

const RANGES: &str = include_str!("../../../examples/ranges.ll");
const LOOP: &str = "
define void @count(i32 %n, ptr %p) {
entry:
  br label %header
header:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %exit
body:
  store i32 %i, ptr %p
  %next = add nsw i32 %i, 1
  br label %header
exit:
  ret void
orphan:
  %itself = add i32 %itself, 1
  br label %exit
}
define void @odd() {
  teleport
  ret void
}
";

/// Runs the command on a module. It must exit with `code`. Gives its standard output and error.
#[track_caller]
fn ranges(module: &str, flags: &str, code: i32) -> (String, String) {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(module.as_bytes()).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_thimble"));
    let output = command.arg("ranges").arg(file.path()).args(flags.split_whitespace()).output().unwrap();
    let [shown, said] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert_eq!(output.status.code(), Some(code), "{flags}: {said}");
    (shown, said)
}

fn blocks(module: &str, flags: &str) -> Value {
    serde_json::from_str::<Value>(&ranges(module, &format!("--json {flags}"), 0).0).unwrap()["functions"][0]["blocks"]
        .take()
}

#[test]
fn the_manual_shows_what_the_command_prints() {
    let manual = include_str!("../../../docs/reference/ranges.md");
    for flags in ["", "--path entry,call_foo,second"] {
        let shown = ranges(RANGES, flags, 0).0;
        assert!(manual.contains(&format!("```llvm\n{shown}```")), "{shown}");
    }
}

#[test]
fn a_loop_has_ranges_and_relations() {
    let (shown, said) = ranges(LOOP, "", 0);
    for line in [
        "; imports: %i, %n",
        "; range: %i is [0, 2147483646]",
        "; relation: %i ult and slt %next",
        "; relation: %i ult and slt %n",
    ] {
        assert!(shown.contains(line), "{line}: {shown}");
    }
    assert!(shown.contains("orphan:\n  ; never reached\n  %itself"), "{shown}");
    assert_eq!(said, "skipped @odd: unknown opcode `teleport`\n");
}

#[test]
fn json_spells_out_each_range() {
    let blocks = blocks(RANGES, "--function @ranges");
    let range = json!({
        "text": "[0, 9] [-2147483648, -1]",
        "width": 32,
        "intervals": [["0", "9"], ["2147483648", "4294967295"]],
        "zeros": "0x0",
        "ones": "0x0",
    });
    assert_eq!(blocks[1]["ranges"][0], json!({ "value": "%x", "range": range }));
    assert_eq!(blocks[2]["exports"], json!(["%large", "%next", "%x"]));
}

#[test]
fn a_path_may_go_round_a_loop() {
    let trips = ",body,header".repeat(31);
    let blocks = blocks(LOOP, &format!("--path %entry,%header{trips}"));
    assert_eq!([1, 3, 5].map(|step| blocks[step]["code"][0]["range"]["text"].clone()), ["0", "1", "2"]);
}

#[test]
fn a_path_that_no_run_takes_says_so() {
    let possible = |module, flags| {
        blocks(module, flags).as_array().unwrap().iter().map(|block| block["possible"] == true).collect::<Vec<_>>()
    };
    assert_eq!(possible(RANGES, "--path entry,call_foo,second,call_bar,done"), [true, true, true, false, false]);
    assert_eq!(possible(RANGES, "--path entry,second,call_bar,done"), [true; 4]);
    assert_eq!(possible(LOOP, "--path orphan,exit"), [false; 2]);
}

#[test]
fn a_wrong_name_or_path_gets_its_cause() {
    let (both, long) =
        (format!("{RANGES}{LOOP}"), format!("--function count --path header{}", ",body,header".repeat(32)));
    for (flags, cause) in [
        ("--function cuont", "has no function @cuont; it defines @ranges, @count"),
        ("--function foo", "@foo has no function body"),
        ("--function odd", "cannot be analysed: unknown opcode `teleport`"),
        ("--path entry", "--path needs --function"),
        ("--function count --path entry,loop", "@count has no block %loop; it has %entry, %header,"),
        ("--function count --path header,orphan", "%header leads to %body, %exit, not to %orphan"),
        (&long, "--path has 65 blocks, and may have 64"),
    ] {
        let (shown, said) = ranges(&both, flags, 2);
        assert!(shown.is_empty() && said.contains(cause), "{flags}: {said}");
    }
}

#[test]
fn floats_have_ranges_with_signed_zeros() {
    let module = "
define float @scale(float %x) {
entry:
  %positive = fcmp oge float %x, 0.0
  br i1 %positive, label %add, label %join
add:
  %sum = fadd float %x, 0.0
  br label %join
join:
  %result = phi float [ %sum, %add ], [ -2.0, %entry ]
  ret float %result
}";
    let shown = ranges(module, "", 0).0;
    for line in ["to %add: %x is [-0.0, inf]\n", "range: %x is [-0.0, inf]\n", "; [0.0, inf]\n", "; [-2.0, inf]\n"] {
        assert!(shown.contains(line), "{line} is not in {shown}");
    }
    let below = &blocks(module, "")[0]["edges"][1]["ranges"][0]["range"];
    assert_eq!(below["float"], json!({ "numbers": ["-inf", "-1.401298464324817e-45"], "nan": true }));
    assert_eq!(below["intervals"], json!([["0", "4294967295"]]));
    assert_eq!(blocks(module, "--path entry,join")[1]["code"][0]["range"]["text"], "[-2.0, -2.0]");
}
