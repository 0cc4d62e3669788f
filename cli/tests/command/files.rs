//! No subcommand destroys a file, or leaves a stale result or a process behind.

use crate::common::Scratch;

const MODULE: &str = "define i1 @f(i8 %x) {\n  %c = icmp slt i8 %x, 5\n  ret i1 %c\n}\n";
const FAULTY: &str = "--against 'sed s/slt/ult/'";

#[test]
fn an_output_is_no_input_and_no_other_output() {
    let scratch = Scratch::new(MODULE);
    scratch
        .run(0, "ln in.ll hard; ln -s in.ll soft; ln -s new dangling; ln -s . here; echo cat > pass; echo mine > old");
    let commands = [
        "report opt in.ll -o in.ll",
        "report opt in.ll -o hard",
        "report opt - -o soft < in.ll",
        "report check pass in.ll -o here/in.ll",
        "report campaign . -o in.ll",
        "opt in.ll --stats ./in.ll",
        "opt in.ll >> in.ll",
        "opt in.ll -o new --stats here/new",
        "opt in.ll -o new --dot dangling",
        "opt in.ll -o old --remarks old",
        "opt in.ll --stats old >> old",
        "opt in.ll --stats -",
        "opt in.ll --stats /dev/stdout",
        "check in.ll in.ll --stats soft",
        "check in.ll --against 'sh pass' --stats pass",
        "check in.ll --against 'sh pass|cat' --stats pass",
        "fuzz --against 'sh -c \"sh <pass\"' --out new --stats pass",
        "gate --against 'opt -load-pass-plugin=pass' --junit pass",
        "check in.ll in.ll --inputs new --stats new",
        "check in.ll in.ll --inputs . --stats 0.json",
        "prove add --against cat --stats new --table new",
        "ranges in.ll >> hard",
        "run in.ll 1 >> in.ll",
    ];
    for command in commands {
        assert!(scratch.run(2, &format!("thimble {command}")).1.contains("cannot write to"), "{command}");
        assert_eq!(["in.ll", "old", "pass"].map(|name| scratch.read(name)), [MODULE, "mine\n", "cat\n"], "{command}");
        assert!(!scratch.path("new").exists(), "{command}");
    }
    scratch.run(0, "thimble opt soft -o in.ll --stats /dev/null --remarks /dev/null");
    scratch.run(0, "thimble opt in.ll -o /dev/null --stats /dev/stdout >> old");
    assert!(scratch.read("old").starts_with("mine\n{"));
}

#[test]
fn a_failed_run_leaves_no_earlier_result() {
    let scratch = Scratch::new(MODULE);
    let commands = [
        "opt missing.ll --stats result -o out",
        "opt missing.ll --remarks result -o out",
        "opt in.ll --dot result -o missing/out",
        "check in.ll --against false --stats result",
        "report opt missing.ll -o result",
        "prove add --against false --table result",
    ];
    for command in commands {
        scratch.run(2, &format!("echo old | tee result > out; thimble {command}"));
        assert!(!scratch.path("result").exists() && scratch.read("out") == "old\n", "{command}");
    }
    scratch.run(2, "thimble check --stats in.ll missing.ll");
    assert_eq!(scratch.read("in.ll"), MODULE);
}

#[test]
fn a_new_result_keeps_the_link_and_the_permissions() {
    let line =
        "touch real; chmod 600 real; ln -s real link; thimble report opt in.ll -o link; test -s real && ls -l real";
    assert!(Scratch::new(MODULE).run(0, line).0.starts_with("-rw-------"));
}

#[test]
fn saved_inputs_are_those_of_the_last_run() {
    let scratch = Scratch::new(MODULE);
    scratch.run(1, &format!("thimble check in.ll --inputs saved {FAULTY}"));
    scratch.run(0, "test -e saved/0.json && echo mine > saved/7.json && thimble check in.ll in.ll --inputs saved");
    assert_eq!(scratch.run(0, "ls saved").0, "7.json\n");
    scratch.run(2, &format!("mv saved/7.json saved/0.json; thimble check in.ll --inputs saved {FAULTY}"));
    assert_eq!(scratch.read("saved/0.json"), "mine\n");
}

#[test]
fn children_end_with_their_parent() {
    for command in ["check in.ll", "prove add"] {
        let against = "--against 'exec 3> pipe; echo started >&3; sleep 30; echo survived >&3'";
        let line = format!("mkfifo pipe; \"$THIMBLE\" {command} {against} & {{ read -r _; kill -9 $!; cat; }} < pipe");
        assert_eq!(Scratch::new(MODULE).run(0, &line).0, "", "{command}");
    }
}

#[test]
fn a_temporary_folder_that_takes_nothing_is_not_the_commands_fault() {
    let line = "mkdir gone; TMPDIR=gone thimble check in.ll --against 'rmdir gone; exit 1'";
    assert!(Scratch::new(MODULE).run(2, line).1.contains("cannot write to the temporary folder gone"));
}
