//! `thimble fuzz`, `reduce`, `run` and `gate` as a user runs them. The faulty optimizers are `sed` and the shell.

use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use crate::common::Scratch;
use serde_json::Value;

const OFF_BY_ONE: &str = "--against \"sed 's/icmp slt/icmp sle/'\"";
const HARMLESS: &str = "--against \"sed 's/add nsw/add/'\"";

const PADDED: &str = "@unused = global i32 0
define i32 @other(i32 %x) {
  ret i32 %x
}
define i32 @f(i32 noundef %spare, i32 %x, ptr %p) {
entry:
  store i32 %x, ptr %p
  %nonzero = icmp ne i32 %x, 0
  br i1 %nonzero, label %divide, label %join
divide:
  %quotient = udiv i32 84, %x
  call void @use(i32 %quotient)
  br label %join
join:
  %small = icmp slt i32 %x, 7
  %result = zext i1 %small to i32
  ret i32 %result
}
declare void @use(i32)
";

impl Scratch {
    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// A campaign's record, without its time.
    fn record(&self, out: &str) -> Value {
        let mut record = self.json(&format!("{out}/campaign.json"));
        record["seconds"].take();
        record
    }

    fn first_finding(&self, out: &str) -> (String, Value) {
        let finding = self.record(out)["findings"][0].take();
        (format!("{out}/{}", finding["name"].as_str().unwrap()), finding)
    }
}

#[test]
fn a_finding_is_small_and_each_command_in_it_shows_the_bug() {
    let scratch = Scratch::new("");
    scratch.run(1, &format!("thimble fuzz --seed 1 --cases 30 --shrink 2 --out out --stats stats.json {OFF_BY_ONE}"));
    let (folder, finding) = scratch.first_finding("out");
    assert_eq!((&finding["kind"], &finding["stage"]), (&"wrong-result".into(), &"shrunk".into()));
    assert!(finding["instructions"].as_u64().unwrap() <= 8);
    assert!(scratch.statistics()["failed"].as_u64() > scratch.statistics()["findings"].as_u64());
    let before = scratch.read(&format!("{folder}/before.ll"));
    assert_eq!(before.replace("icmp slt", "icmp sle"), scratch.read(&format!("{folder}/after.ll")));
    let pair = scratch.run(0, &format!("opt-22 -S {folder}/alive.ll")).0;
    assert!(pair.contains("@src(") && pair.contains("@tgt("));
    let readme = scratch.read(&format!("{folder}/README.txt"));
    let commands = readme.lines().filter(|line| line.starts_with("  thimble") || line.starts_with("  lli"));
    let run = |command: &str| scratch.run(0, &format!("cd {folder}; {}", command.replace(" lli ", " lli-22 "))).0;
    let [_, interpreted @ .., old, new] = &commands.map(run).collect::<Vec<_>>()[..] else { panic!("{readme}") };
    assert!(interpreted[0] != interpreted[1] && old != new, "{readme}");
}

#[test]
fn jobs_shards_and_kills_change_no_case() {
    let scratch = Scratch::new("");
    let fuzz = format!("fuzz --seed 3 --cases 200 --shrink 1 {OFF_BY_ONE}");
    for (out, flags) in [("whole", "-j 1"), ("even", "-j 3 --shard 0/2"), ("odd", "--shard 1/2")] {
        scratch.run(1, &format!("thimble {fuzz} --out {out} {flags}"));
    }
    let failed_cases = |outs: &[&str]| {
        let causes = outs.iter().flat_map(|out| scratch.record(out)["causes"].as_array().unwrap().clone());
        let mut cases: Vec<_> = causes.flat_map(|cause| cause["cases"].as_array().unwrap().clone()).collect();
        cases.sort_by_key(Value::as_u64);
        cases
    };
    assert_eq!(failed_cases(&["whole"]), failed_cases(&["even", "odd"]));
    let mut child =
        scratch.shell(&format!("exec \"$THIMBLE\" {fuzz} --out killed")).stderr(Stdio::null()).spawn().unwrap();
    while !std::fs::read_to_string(scratch.path("killed/campaign.json")).is_ok_and(|text| text.contains("\"stage\"")) {
        sleep(Duration::from_millis(2));
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(scratch.run(1, &format!("thimble {fuzz} --out killed -j 3")).1.contains("resuming"));
    assert_eq!(scratch.record("killed"), scratch.record("whole"));
    let other_seed = scratch.run(2, &format!("thimble fuzz --seed 4 --out whole {OFF_BY_ONE}")).1;
    assert!(other_seed.contains("holds a campaign with the seed `3`"), "{other_seed}");
}

#[test]
fn ctrl_c_ends_a_campaign_that_then_resumes() {
    let scratch = Scratch::new("");
    let mut child = scratch.shell("exec \"$THIMBLE\" fuzz --time 9999 --out out --against cat 2>log").spawn().unwrap();
    while !scratch.path("out/campaign.json").exists() {
        sleep(Duration::from_millis(2));
    }
    scratch.run(2, "thimble fuzz --out out --against cat");
    scratch.run(0, &format!("kill -INT {}", child.id()));
    assert_eq!(child.wait().unwrap().code(), Some(3));
    let cases = scratch.record("out")["tally"]["cases"].as_u64().unwrap() + 10;
    let said = scratch.run(3, &format!("thimble fuzz --cases {cases} --out out --against cat")).1;
    assert!(said.contains(&format!("{cases} cases")) && said.contains("changed no case"), "{said}");
}

#[test]
fn each_kind_of_failure_is_told_apart() {
    let scratch =
        Scratch::new("define i32 @f(i32 %x) {\nb:\n  br label %c\nc:\n  %y = mul i32 %x, 3\n  ret i32 %y\n}\n");
    let on_mul = |action| format!("m=$(cat); case $m in *mul*) {action};; esac; printf %s \"$m\"");
    let commands = [
        (on_mul("kill -SEGV $$"), "crash"),
        (on_mul("sleep 99"), "hang"),
        (on_mul("dd if=/dev/null bs=1G || exit"), "crash"),
        ("sed \"s/mul i32 %x/mul i32 %y/\"".to_owned(), "invalid-ir"),
        ("sed s/mul/add/ | llvm-as-22".to_owned(), "wrong-result"),
        ("sed s/@f/@g/".to_owned(), "wrong-result"),
        ("sed \"s/ret i32 %y/br label %c/\"".to_owned(), "endless"),
    ];
    for (command, kind) in commands {
        scratch.run(
            0,
            &format!("thimble reduce in.ll --interesting --timeout 3 --memory 512 --kind {kind} --against '{command}'"),
        );
    }
    for (command, message) in [("no-such-program", "not found"), ("true", "wrote nothing"), ("echo hello", "not valid")]
    {
        let said = scratch.run(2, &format!("thimble fuzz --out out --against '{command}'")).1;
        assert!(said.contains("trivial module") && said.contains(message) && !scratch.path("out").exists(), "{said}");
    }
}

#[test]
fn a_batch_that_crashes_is_split() {
    let scratch = Scratch::new("");
    let command = "m=$(cat); case $m in *@f17\\(*) exit 9;; esac; printf %s \"$m\"";
    scratch.run(1, &format!("thimble fuzz --seed 1 --cases 40 --out out --against '{command}'"));
    assert_eq!(scratch.record("out")["causes"][0]["cases"], serde_json::json!([17]));
    assert_eq!(scratch.first_finding("out").1["instructions"], 1);
    let command = "m=$(cat); case $m in *@f1\\(*@f2\\(*) exit 9;; esac; printf %s \"$m\"";
    scratch.run(1, &format!("thimble fuzz --seed 1 --cases 4 --out pair --against '{command}'"));
    let (folder, finding) = scratch.first_finding("pair");
    assert!(finding["stage"] == "whole" && scratch.read(&format!("{folder}/before.ll")).contains("@f2("));
}

#[test]
fn llvm_raises_no_false_alarm() {
    let scratch = Scratch::new("");
    let passes = ["sroa", "instcombine", "gvn", "simplifycfg", "default<O2>", "verify"];
    for (number, pass) in passes.into_iter().enumerate() {
        let against = format!("--against \"opt-22 -passes='{pass}'\" --timeout 100");
        let code = if pass == "verify" { 3 } else { 0 };
        scratch
            .run(code, &format!("thimble fuzz --seed {number} --cases 64 --out {number} --stats stats.json {against}"));
        assert_eq!(scratch.statistics()["changed"] == 0, pass == "verify");
        assert!(scratch.statistics()["unjudged"].as_u64().unwrap() < 16);
    }
}

#[test]
fn a_corpus_is_mutated() {
    let scratch = Scratch::new(PADDED.replace("icmp slt", "icmp eq"));
    scratch.write("broken.ll", "hello");
    let said =
        scratch.run(1, &format!("thimble fuzz --seed 1 --cases 300 --corpus . --shrink 1 --out out {OFF_BY_ONE}")).1;
    assert!(said.contains("2 functions to mutate") && said.contains("broken.ll"), "{said}");
    assert!(scratch.run(2, "mkdir empty; thimble fuzz --corpus empty").1.contains("no .ll"));
}

#[test]
fn reduce_keeps_the_failure_and_adds_no_undefined_behaviour() {
    let scratch = Scratch::new(PADDED);
    let small = scratch.run(0, &format!("thimble reduce in.ll --out out {OFF_BY_ONE}")).0;
    assert!(small.lines().count() <= 6 && small.contains("icmp slt"), "{small}");
    assert_eq!(small, scratch.read("out/wrong-result-reduced-0/before.ll"));
    // A crash needs no run, so only the shrinker's rule against certain undefined behaviour keeps this divisor nonzero.
    scratch
        .run(0, "thimble reduce in.ll -o crash.ll --against 'm=$(cat); case $m in *udiv*) exit 1;; esac; echo \"$m\"'");
    assert!(scratch.read("crash.ll").contains("udiv i32 0, 1"));
    scratch.run(0, "thimble run crash.ll");
    scratch.run(2, &format!("thimble reduce in.ll -o in.ll {HARMLESS}"));
    scratch.run(1, &format!("thimble reduce in.ll --interesting --kind crash {OFF_BY_ONE}"));
    assert_eq!(scratch.read("in.ll"), PADDED);
}

#[test]
fn reduce_serves_as_the_test_of_llvm_reduce() {
    let scratch = Scratch::new(PADDED);
    let test = "--test \"$THIMBLE\" --test-arg reduce --test-arg --interesting --test-arg --against --test-arg 'sed s/slt/sle/'";
    scratch.run(0, &format!("llvm-reduce-22 --delta-passes=functions,instructions {test} in.ll -o small.ll"));
    assert!(scratch.read("small.ll").contains("slt") && !scratch.read("small.ll").contains("udiv"));
}

#[test]
fn run_prints_what_the_world_sees() {
    let scratch = Scratch::new(PADDED);
    assert_eq!(scratch.run(0, "thimble run in.ll --function f 0 2 object").0, "@use(i32 42)\n@f returns i32 1\n");
    assert_eq!(scratch.run(0, "thimble run in.ll --function other -2147483648").0, "@other returns i32 -2147483648\n");
    assert!(scratch.run(1, "thimble run in.ll --function f 0 poison object").1.contains("br i1 %nonzero"));
    assert!(scratch.run(3, "thimble run in.ll --function f 0 2 object --fuel 2").0.contains("out of fuel"));
    let mistakes =
        [("", "one of: other, f"), ("--function f 1", "takes 3 arguments"), ("--function other 4294967296", "not fit")];
    for (words, message) in mistakes {
        assert!(scratch.run(2, &format!("thimble run in.ll {words}")).1.contains(message));
    }
    scratch.write("input.json", "{\"format\": 99}");
    assert!(scratch.run(2, "thimble run in.ll --input input.json").1.contains("format 99"));
}

#[test]
fn the_gate_fails_only_on_what_is_new() {
    let scratch = Scratch::new("");
    let worse = "--against \"sed 's/icmp slt/icmp sle/; s/ xor / or /'\"";
    scratch.run(2, &format!("thimble gate --baseline known.json {OFF_BY_ONE}"));
    scratch.run(0, &format!("thimble gate --cases 20 --baseline known.json --update {OFF_BY_ONE}"));
    assert!(scratch.run(0, &format!("thimble gate --baseline known.json {OFF_BY_ONE}")).0.contains("known case"));
    scratch.run(0, &format!("thimble gate --cases 20 --base 'sed s/slt/sle/' {OFF_BY_ONE}"));
    assert!(!scratch.path("findings-gate").exists());
    for old in ["--baseline known.json", "--cases 20 --base 'sed s/slt/sle/'"] {
        let said = scratch.run(1, &format!("thimble gate {old} {worse}")).0;
        assert!(said.contains("NEW case") && said.contains("known case"), "{said}");
    }
    assert!(
        scratch
            .run(1, "thimble gate --cases 20 --baseline known.json --update --against cat")
            .0
            .contains("changed no case")
    );
    let mut baseline = scratch.json("known.json");
    baseline["generator"] = 0.into();
    scratch.write("known.json", baseline.to_string());
    assert!(scratch.run(2, &format!("thimble gate --baseline known.json {OFF_BY_ONE}")).1.contains("generator 0"));
}

#[test]
fn the_gate_fails_if_most_results_cannot_be_judged() {
    let command = r#"sed -E "/@trivial/,/^}/!s/^ *ret i(8|16|32|64) /  call void asm sideeffect \"ud2\", \"\"()\n&/""#;
    let output = Scratch::new(PADDED).run(1, &format!("thimble gate --cases 20 --against '{command}'"));
    assert!(output.0.contains("most cases were not judged"), "{output:?}");
}

#[test]
fn a_saved_case_that_is_not_judged_fails_until_it_is_known() {
    let scratch = Scratch::new("define void @f() {\n  unreachable\n}\n");
    let gate = "thimble gate --cases 20 --saved saved --against 'sed \"s/ nsw//\"'";
    assert!(scratch.run(1, &format!("mkdir saved; cp in.ll saved; {gate}")).0.contains("not-judged"));
    scratch.run(0, &format!("{gate} --baseline known.json --update && {gate} --baseline known.json"));
}

#[test]
fn hiding_a_function_from_other_modules_is_a_wrong_result() {
    let command = r#"sed -E "/@trivial/!s/^define (i|void)/define internal \1/""#;
    let output = Scratch::new(PADDED).run(1, &format!("thimble fuzz --seed 1 --cases 2 --against '{command}'"));
    assert!(output.1.contains("a function is gone"), "{output:?}");
}

#[test]
fn the_gate_tests_saved_cases_and_writes_any_text_as_xml() {
    let scratch = Scratch::new(PADDED);
    let command =
        r#"m=$(cat); case $m in *%spare*) printf "<a>&]]>\001\n" >&2; exit 1;; esac; echo "$m" | sed "s/ nsw//""#;
    scratch.run(
        1,
        &format!(
            "mkdir 'a\"<'; cp in.ll 'a\"<'; thimble gate --cases 20 --saved 'a\"<' --junit j.xml --against '{command}'"
        ),
    );
    let xml = scratch.read("j.xml");
    assert!(xml.contains("name=\"a&quot;&lt;/in.ll\""), "{xml}");
    assert!(
        xml.contains("<failure message=\"crash: &lt;a&gt;&amp;]]&gt;\u{FFFD}\">") && !xml.contains('\u{1}'),
        "{xml}"
    );
}

#[test]
fn a_campaign_that_judges_nothing_does_not_pass() {
    let scratch = Scratch::new("");
    // It lets the trivial module of the probe through, and declines all others.
    scratch.write("declines", "tee in.$$; grep -q @trivial in.$$ || { echo 'did not reach a fixpoint' >&2; exit 1; }");
    for command in ["fuzz --cases 3 --against 'sh declines' --out shard", "merge shard --out merged"] {
        assert!(scratch.run(3, &format!("thimble {command}")).1.contains("no case was judged"), "{command}");
    }
}
