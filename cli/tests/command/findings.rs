//! Folders of findings: a user's files in them are kept, and none is taken for the result of a later run.

use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use crate::common::Scratch;

const FUZZ: &str = "thimble fuzz --generator 1 --seed 1 --against 'sh pass'";
const GATE: &str = "thimble gate --generator 1 --cases 12 --against 'sh pass'";
/// The ways in which a user may modify the finding in `$f`.
const TOUCHES: [&str; 3] = ["echo mine >$f/NOTES", "echo mine >>$f/README.txt", "mkdir $f/d; echo mine >$f/d/x"];

fn scratch() -> Scratch {
    let scratch = Scratch::new(include_str!("../../../examples/rewrite.ll"));
    scratch.write("pass", "sed 's/ nsw//; s/icmp slt/icmp ult/'");
    scratch
}

/// Touches the folders, and demands that a command leaves all their files as they are.
fn assert_kept(scratch: &Scratch, folders: &str, touch: &str, code: i32, command: &str) -> String {
    scratch.run(0, &format!("for f in {folders}; do {touch}; find $f -type f -exec cksum {{}} +; done >sums"));
    let said = scratch.run(code, command).1;
    assert_eq!(scratch.run(0, "cksum $(cut -d' ' -f3 sums)").0, scratch.read("sums"), "{touch}");
    said
}

#[test]
fn a_campaign_that_goes_on_keeps_a_touched_finding() {
    for touch in TOUCHES {
        let scratch = scratch();
        scratch.run(1, &format!("{FUZZ} --cases 12 --shrink 1 --out out"));
        assert_kept(&scratch, "out/wrong-*", touch, 1, &format!("{FUZZ} --cases 60 --out out"));
    }
}

#[test]
fn a_finding_takes_another_name_than_a_users_folder() {
    let (scratch, fuzz) = (scratch(), format!("{FUZZ} --cases 10 --out out"));
    assert_kept(&scratch, "out/wrong-result-9", "mkdir -p $f; echo mine >$f/before.ll", 1, &fuzz);
    assert!(scratch.read("out/wrong-result-9-2/before.ll").contains("icmp slt"));
    let merge = "thimble merge out --out merged";
    let said = assert_kept(&scratch, "merged/wrong-result-9-2", "mkdir -p $f; echo mine >$f/x", 2, merge);
    assert!(said.contains("would be replaced") && !scratch.path("merged/merged.json").exists(), "{said}");
}

#[test]
fn merging_again_keeps_a_touched_finding() {
    let scratch = scratch();
    scratch.run(1, &format!("{FUZZ} --cases 12 --shard 1/2 --out s/1; {FUZZ} --cases 60 --shard 0/2 --out 0"));
    for (number, touch) in TOUCHES.into_iter().enumerate() {
        scratch.run(1, &format!("thimble merge s --out m{number}"));
        let again = format!("thimble merge s --out m{number}; thimble merge s 0 --out m{number}");
        assert_kept(&scratch, &format!("m{number}/wrong-*"), touch, 1, &again);
    }
}

#[test]
fn the_gate_sets_earlier_findings_aside_and_a_report_shows_the_last() {
    let scratch = scratch();
    scratch.run(1, &format!("mkdir saved; cp in.ll saved; {GATE} --saved saved"));
    let said = scratch.run(1, "thimble report campaign findings-gate").1;
    assert!(said.contains("cases: saved cases") && said.contains("cases: generated"), "{said}");
    scratch.write("pass", r"sed 's/^  br /  freeze i1 true\n&/'");
    assert_kept(&scratch, "findings-gate/saved-*/wrong-*", TOUCHES[0], 0, GATE);
    scratch.run(0, "cd findings-gate; ! ls -d fuzz-* && ls earlier/fuzz-*/wrong-*/before.ll saved-*/EARLIER.txt");
    scratch.run(2, "thimble report campaign findings-gate");
}

#[test]
fn a_run_that_cannot_start_leaves_no_earlier_result() {
    let scratch = scratch();
    for command in ["gate --junit old", "gate --baseline absent --junit old", "fuzz --stats old"] {
        scratch.run(2, &format!("echo green >old; thimble {command} --against ./absent"));
        assert!(!scratch.path("old").exists(), "{command}");
    }
}

#[test]
fn an_output_that_is_needed_for_something_else_is_refused() {
    let scratch = scratch();
    scratch.run(0, &format!("{FUZZ} --cases 10 --out s/0; {GATE} --baseline known.json --update; mkdir c; cp in.ll c"));
    let contents = || scratch.run(0, "find . -type f -exec cksum {} + | sort").0;
    let (before, reduce) = (contents(), "thimble reduce in.ll --against 'sh pass'");
    let commands = [
        format!("{GATE} --baseline known.json --junit ./known.json"),
        format!("{GATE} --baseline new.json --update --junit new.json"),
        format!("{GATE} --junit pass"),
        format!("{GATE} --saved c --junit c/in.ll"),
        format!("{GATE} --saved c --out c"),
        format!("{GATE} --out new --junit new"),
        format!("{FUZZ} --cases 10 --out s/0 --stats s/0/campaign.json"),
        format!("{FUZZ} --cases 10 --out s/0 --stats s/0/wrong-result-9/input.json"),
        format!("{FUZZ} --cases 10 --corpus c --stats c/in.ll"),
        format!("{FUZZ} --cases 10 --corpus c --out c"),
        "thimble merge s --out s".to_owned(),
        "thimble merge s --out s/0/wrong-result-9".to_owned(),
        format!("{reduce} -o in.ll"),
        format!("{reduce} -o pass"),
        format!("{reduce} -o new --out new"),
    ];
    for command in commands {
        scratch.run(2, &command);
        assert_eq!(contents(), before, "{command}");
    }
}

#[test]
fn the_command_of_a_finding_works_from_its_folder() {
    let scratch = scratch();
    let inside = format!("mkdir \"a b'\"; mv pass \"a b'\"; cd \"a b'\"; {FUZZ} --cases 10 --out ../out");
    scratch.run(1, &inside);
    let readme = scratch.read("out/wrong-result-9/README.txt");
    let command = readme.lines().find(|line| line.starts_with("  thimble reduce")).unwrap();
    scratch.run(0, &format!("cd out/wrong-result-9; {command}"));
}

#[test]
fn ctrl_c_of_reduce_writes_the_smallest_so_far() {
    let scratch = scratch();
    let function =
        |name| format!("define i1 @{name}(i8 %x) {{\n  %y = add i8 %x, 1\n  %z = icmp slt i8 %y, 7\n  ret i1 %z\n}}\n");
    scratch.write("in.ll", function("f") + &function("g"));
    // It stalls once, in the test after the first that has a single function.
    let stall = "if [ -e smaller ] && mkdir stalled; then sleep 999; fi; [ $(echo \"$m\" | grep -c 'icmp slt') = 1 ] && touch smaller";
    scratch.write("pass", format!("m=$(cat); {stall}; echo \"$m\" | sed s/slt/sge/"));
    let reduce = "exec \"$THIMBLE\" reduce in.ll -o small.ll --out out --timeout 9999 --against 'sh pass'";
    let mut child = scratch.shell(reduce).stderr(Stdio::null()).spawn().unwrap();
    while !scratch.path("stalled").exists() {
        assert!(child.try_wait().unwrap().is_none());
        sleep(Duration::from_millis(2));
    }
    scratch.run(0, &format!("kill -INT {}", child.id()));
    assert_eq!(child.wait().unwrap().code(), Some(3));
    assert_eq!(scratch.read("small.ll").matches("icmp slt").count(), 1);
    assert_eq!(scratch.read("small.ll"), scratch.read("out/wrong-result-reduced-0/before.ll"));
}
