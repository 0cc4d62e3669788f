//! `thimble fuzz`, `merge` and `gate` exit with 0 only if they have tested today's optimizer, and enough of it.

use crate::common::Scratch;

const RIGHT: &str = "sed 's/ nsw//'";
const WRONG: &str = "sed 's/ nsw//; s/icmp slt/icmp ult/'";
/// Right as well, but it changes each case.
const BUSY: &str = r"sed 's/^  br /  freeze i1 true\n&/'";

/// A folder in which `sh pass` is this optimizer.
fn with_pass(script: &str) -> Scratch {
    let scratch = Scratch::new("define i8 @f(i8 %x) {\n  %y = add i8 %x, 1\n  ret i8 %y\n}\n");
    scratch.write("pass", script);
    scratch
}

#[test]
fn a_result_that_cannot_be_run_is_a_finding() {
    let faults = [
        (r"s/^  %y = /  call i8 @f(i8 %x)\n&/", "a deeper stack"),
        (r#"s/^  %y = /  call void asm "", ""()\n&/"#, "inline assembly"),
        (r"/@f/s/i8 %x)/i8 %x, i8 %more)/", "an argument for each parameter"),
    ];
    for (edit, lack) in faults {
        let scratch = with_pass(&format!("sed '{edit}'"));
        let said = scratch.run(0, "thimble reduce in.ll --interesting --kind unrunnable --against 'sh pass'").1;
        assert!(said.contains(lack) && said.contains("not known whether"), "{said}");
    }
    let scratch = with_pass(r#"sed 's/ nsw//; s/^  switch /  call void asm "", ""()\n&/'"#);
    scratch.run(1, "thimble fuzz --seed 1 --cases 30 --against 'sh pass' --out out");
    scratch.run(1, "ls out/unrunnable-*/after.ll && thimble merge out --out merged");
    assert!(scratch.run(1, "thimble gate --cases 30 --against 'sh pass'").0.contains("unrunnable"));
}

#[test]
fn what_the_original_lacks_after_another_freeze_is_no_finding() {
    let scratch = Scratch::new(
        "define void @f() {
  %chosen = freeze i8 poison
  %is_five = icmp eq i8 %chosen, 5
  br i1 %is_five, label %assembly, label %end
assembly:
  call void asm \"\", \"\"()
  ret void
end:
  ret void
}
",
    );
    scratch.run(1, "thimble reduce in.ll --interesting --against \"sed 's/freeze i8 poison/add i8 5, 0/'\"");
    // The original never gets there once its test cannot hold.
    scratch.run(0, "sed -i 's/icmp eq i8 %chosen, 5/icmp ult i8 %chosen, 0/' in.ll");
    scratch.run(0, "thimble reduce in.ll --interesting --kind unrunnable --against \"sed 's/ult/uge/'\"");
}

#[test]
fn what_the_original_may_do_with_another_choice_is_no_finding() {
    let scratch = Scratch::new(
        "define void @f() {
  %bit = and i32 undef, 1
  %less = add i32 %bit, -1
  %is_set = icmp sge i32 %less, 0
  br i1 %is_set, label %store, label %end
store:
  store volatile i32 0, ptr null
  br label %end
end:
  ret void
}
",
    );
    scratch.run(1, "thimble reduce in.ll --interesting --against cat");
}

#[test]
fn a_weak_function_may_not_be_dropped() {
    let scratch = with_pass("sed '/@f/,/^}/d'; echo 'declare void @g()'");
    for (linkage, code) in [("weak_odr", 0), ("linkonce_odr", 1)] {
        scratch.write("in.ll", format!("define {linkage} i8 @f() {{\n  ret i8 0\n}}\n"));
        scratch.run(code, "thimble reduce in.ll --interesting --against 'sh pass'");
    }
}

#[test]
fn a_campaign_that_tests_too_little_does_not_pass() {
    let declines = format!(
        "m=$(cat); case $m in *select*|*switch*|*store*) echo 'did not reach a fixpoint' >&2; exit 1;; esac; printf %s \"$m\" | {BUSY}"
    );
    let campaigns = [
        ("cat", "--cases 20", "changed no case"),
        (&declines, "--cases 20", "most cases were not judged"),
        (BUSY, "--cases 3 --shard 5/8", "no case was run"),
    ];
    for (script, flags, reason) in campaigns {
        let scratch = with_pass(script);
        for command in [&format!("fuzz --seed 1 {flags} --against 'sh pass' --out out"), "merge out --out merged"] {
            let said = scratch.run(3, &format!("thimble {command}")).1;
            assert!(said.contains(reason), "{said}");
        }
    }
    with_pass("").run(0, "thimble fuzz --seed 1 --cases 4 --checks lattice");
}

#[test]
fn a_proof_does_not_stand_in_for_a_run() {
    let scratch = with_pass(BUSY);
    scratch.write("in.ll", "define void @f() {\n  unreachable\n}\n");
    let gate = "thimble gate --cases 2 --prove --against 'sh pass'";
    let printed = scratch.run(1, &format!("mkdir saved; cp in.ll saved; {gate} --saved saved")).0;
    assert!(printed.contains("NEW saved/in.ll: not-judged"), "{printed}");
    // No case counts as changed, but some get an attribute that nothing justifies.
    scratch.write("pass", r"sed 's/^\( *call void @[a-z].*)\)$/\1 nofree/'");
    let printed = scratch.run(1, "thimble gate --cases 6 --prove --against 'sh pass' --baseline known.json --update").0;
    assert!(printed.contains("unproved") && printed.contains("changed no case"), "{printed}");
}

#[test]
fn a_temporary_folder_that_fails_midway_is_an_error() {
    let full = "echo 'No space left on device' >&2; exit 1";
    for fault in [full, "rm -r \"$TMPDIR\""] {
        let scratch =
            with_pass(&format!("m=$(cat); case $m in *@f70\\(*|*@f\\(*) {fault};; esac; printf %s \"$m\" | {RIGHT}"));
        for command in ["fuzz --cases 80 -j 1 --out out", "gate --cases 80 -j 1", "reduce in.ll --interesting"] {
            let said = scratch.run(2, &format!("mkdir -p t; TMPDIR=$PWD/t thimble {command} --against 'sh pass'")).1;
            assert!(said.contains("temporary folder"), "{said}");
        }
    }
}

#[test]
fn a_known_failure_that_is_gone_fails_until_the_baseline_is_updated() {
    let scratch = with_pass(WRONG);
    scratch.write("in.ll", include_str!("../../../examples/rewrite.ll"));
    let gate = "thimble gate --generator 1 --against 'sh pass' --baseline known.json";
    scratch.run(0, &format!("mkdir saved; cp in.ll saved; {gate} --saved saved --cases 30 --update"));
    assert!(scratch.run(0, &format!("{gate} --cases 12")).0.contains("saved/in.ll was not tested"));
    scratch.write("pass", RIGHT);
    let (printed, _) = scratch.run(1, &format!("{gate} --saved saved --junit j.xml"));
    assert!(printed.contains("case 9: no-longer-fails") && printed.contains("in.ll: no-longer-fails"), "{printed}");
    assert!(printed.contains("The gate fails") && scratch.read("j.xml").contains("<failure"));
    scratch.run(0, &format!("{gate} --update && {gate}"));
    scratch.write("pass", WRONG);
    scratch.run(1, gate);
}

#[test]
fn the_verdict_stays_out_of_junit_on_standard_output() {
    for name in ["-", "/dev/stdout"] {
        let (xml, said) = with_pass(BUSY).run(0, &format!("thimble gate --cases 2 --against 'sh pass' --junit {name}"));
        assert!(xml.starts_with("<?xml") && xml.ends_with("</testsuites>\n") && said.contains("The gate passes"));
    }
}

#[test]
fn a_campaign_notices_a_changed_file_behind_a_wrapper() {
    let scratch = with_pass("exec sh inner 2>>log");
    let fuzz = "thimble fuzz --seed 1 --cases 20 --against 'sh pass' --out out";
    scratch.write("inner", RIGHT);
    scratch.run(0, &format!("echo old >log; {fuzz}; touch inner; echo new >>log; {fuzz}"));
    let record = scratch.read("out/campaign.json");
    scratch.write("inner", "sed 's/ nsw//; s/too rare to meet//'");
    assert!(scratch.run(2, fuzz).1.contains("inner has other contents"));
    assert_eq!(scratch.read("out/campaign.json"), record);
}

#[test]
fn a_campaign_notices_a_change_that_no_file_shows() {
    let rare = "s/ nsw//; /@f9(/,/^}/s/icmp slt/icmp ult/";
    let changes = [
        ("s/ nsw//", 0, "s/ nuw//", "gives other results"),
        ("s/ nsw//", 0, rare, "case 9 fails"),
        (rare, 1, "s/ nsw//", "case 9 failed"),
    ];
    for (old, code, new, sign) in changes {
        let scratch = with_pass("sed \"$EDIT\"");
        let fuzz = |edit| {
            format!("EDIT='{edit}' thimble fuzz --generator 1 --seed 1 --cases 20 --against 'sh pass' --out out")
        };
        scratch.run(code, &format!("{}; {}", fuzz(old), fuzz(old)));
        let said = scratch.run(2, &fuzz(new)).1;
        assert!(said.contains(sign), "{said}");
    }
}

#[test]
fn shards_of_different_optimizers_do_not_merge() {
    let scratch = with_pass("");
    for (shard, script) in [(0, RIGHT), (1, BUSY)] {
        scratch.write("pass", script);
        scratch
            .run(0, &format!("thimble fuzz --seed 1 --cases 40 --shard {shard}/2 --against 'sh pass' --out s/{shard}"));
    }
    assert!(scratch.run(2, "thimble merge s --out merged").1.contains("different results"));
}
