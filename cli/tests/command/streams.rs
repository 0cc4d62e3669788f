//! What every subcommand must do when its output cannot be delivered.

use crate::common::Scratch;

const FAULTY: &str = "--against \"sed 's/icmp slt/icmp ult/'\"";

/// Runs a command whose standard output nobody reads.
fn exit_code_unread(scratch: &Scratch, line: &str) -> Option<i32> {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    scratch.shell(line).stdout(writer).output().unwrap().status.code()
}

#[test]
fn a_finding_stands_if_nobody_reads_of_it() {
    let scratch = Scratch::new(include_str!("../../../examples/rewrite.ll"));
    let commands = [
        format!("check in.ll {FAULTY}"),
        format!("check in.ll --stats - {FAULTY}"),
        format!("report check in.ll -o - {FAULTY}"),
        format!("fuzz --seed 1 --cases 10 --shrink 1 --stats - {FAULTY}"),
        "gate --cases 2 --junit - --against cat".to_owned(),
    ];
    for command in commands {
        let line = format!("thimble {command}");
        assert_eq!(exit_code_unread(&scratch, &line), Some(1), "{line}");
        assert!(scratch.run(2, &format!("{line} > /dev/full")).1.contains("No space left"), "{line}");
    }
}

#[test]
fn one_closed_pipe_spares_the_other_outputs() {
    let scratch = Scratch::new(include_str!("../../../examples/correlated.ll"));
    assert_eq!(exit_code_unread(&scratch, "thimble opt in.ll --stats - -o out.ll"), Some(0));
    assert!(scratch.read("out.ll").contains("define"));
}
