//! How shell commands end.

use std::time::Duration;

use thimble_process::{Ending, Run, Shell};

const CRASH: &str = "sh -c 'cat; kill -s SEGV $$'";

fn try_run(command: &str, seconds: f64) -> std::io::Result<Run> {
    Shell { command, time_limit: Duration::from_secs_f64(seconds), memory_limit: 0, environment: &[] }.run(b"in\n")
}

fn exit_code(command: &str) -> Option<i32> {
    match try_run(command, 600.0).unwrap().ending {
        Ending::Success => Some(0),
        Ending::Failure(status) => status.code(),
        Ending::TimedOut => None,
    }
}

#[test]
fn a_crash_in_any_stage_is_a_crash() {
    let commands = [
        "CRASH | cat",
        "cat | CRASH | cat # a comment",
        "CRASH | false",
        "CRASH | yes | head -n 1",
        "CRASH | cat && true",
        "CRASH | cat; true",
        "(CRASH | cat)",
        "{ CRASH | cat; } 2> /dev/null | cat",
        "text=$(CRASH | cat); echo \"$text\"",
        "f() { CRASH | cat; }; f",
        "trap true EXIT; CRASH | cat",
        "for i in 1; do CRASH | cat; done",
    ];
    for command in commands {
        assert_eq!(exit_code(&command.replace("CRASH", CRASH)), Some(139), "{command}");
    }
    assert_eq!(exit_code("(exit 3) | cat"), Some(3));
}

#[test]
fn commands_for_sh_mean_the_same() {
    let examples = [
        ("yes | head -n 1", "y\n"),
        ("set -eu; yes | head -n 1 && cat", "y\nin\n"),
        ("if grep absent | wc -l > /dev/null; then echo yes; fi", "yes\n"),
        ("false | true; echo $?", "0\n"),
        ("true | false; echo $?", "1\n"),
        (r"echo 'a\nb' {c,d} | cat", "a\nb {c,d}\n"),
        ("cat <<END | cat\n$0 $#\nEND", "sh 0\n"),
        ("false || cat /dev/stdin /dev/stdin", "in\nin\n"),
    ];
    for (command, expected) in examples {
        let Run { ending, output, messages } = try_run(command, 600.0).unwrap();
        assert_eq!((ending, &*output, &*messages), (Ending::Success, expected.as_bytes(), ""), "{command}");
    }
}

#[test]
fn limits_hold() {
    assert_eq!(try_run("sleep 600 | cat", 0.1).unwrap().ending, Ending::TimedOut);
    assert!(matches!(try_run("yes", 600.0).unwrap().ending, Ending::Failure(_)));
    assert_eq!(try_run("sleep 6000 & head -c 3000000 /dev/zero", 600.0).unwrap().output.len(), 3_000_000);
}

#[test]
fn a_full_disk_is_not_the_commands_fault() {
    for command in ["LC_ALL=C cat > /dev/full", "LC_ALL=C cat > /dev/full; true"] {
        assert!(try_run(command, 600.0).unwrap_err().to_string().contains("is full"), "{command}");
    }
}
