//! No process outlives the one that started it.

use std::env;
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::time::Duration;

use thimble_process::{Dialogue, Shell};

/// Each process holds the pipe that the test reads. One leaves its process group, and prints a line if it survives.
const FAMILY: &str = "exec > $PIPE; timeout 60 sh -c 'echo started; sleep 30; echo survived'; true";

/// The parent that the test kills, in a process of its own.
fn be_parent(way: &str) {
    let family = FAMILY.replace("$PIPE", &format!("/proc/{}/fd/1", std::process::id()));
    let (time_limit, environment) = (Duration::from_secs(60), &[]);
    match way {
        "foreground" => drop(thimble_process::status(Command::new("sh").args(["-c", &family]))),
        "dialogue" => drop(Dialogue::start(&format!("exec 3>&1; {family}")).unwrap().receive(time_limit)),
        _ => drop(Shell { command: &family, time_limit, memory_limit: 0, environment }.run(b"")),
    }
}

#[test]
fn descendants_end_with_a_killed_parent() {
    if let Ok(way) = env::var("PARENT_OF") {
        return be_parent(&way);
    }
    for way in ["foreground", "dialogue", "shell"] {
        let mut parent = Command::new(env::current_exe().unwrap());
        let mut parent = parent.env("PARENT_OF", way).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(parent.stdout.take().unwrap());
        assert!(output.by_ref().lines().any(|line| line.unwrap().ends_with("started")), "{way}");
        parent.kill().unwrap();
        parent.wait().unwrap();
        assert!(!output.lines().any(|line| line.unwrap().contains("survived")), "{way}");
    }
}
