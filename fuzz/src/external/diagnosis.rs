//! Reads the cause of a failure from what the command printed.

use std::process::ExitStatus;

use crate::subject::generalize;
use crate::{Failure, Kind};

const SHOWN_LINES: usize = 30;

/// How LLVM's tools say that a module fails the verifier.
const BROKEN: [&str; 3] = ["Broken module found", "Broken function found", "input module is broken"];

/// Whether the command declined the input. `opt -passes=instcombine` stops if a second iteration would find more, a
/// check that is meant for LLVM's own tests and is off in its pipelines.
pub(super) fn is_refusal(messages: &str) -> bool {
    messages.contains("did not reach a fixpoint")
}

/// The failure of a command that ended with this status and these messages.
pub(super) fn of_exit(status: ExitStatus, messages: &str) -> Failure {
    let lines = || messages.lines().map(str::trim).filter(|line| !line.is_empty());
    let shown: String = lines().take(SHOWN_LINES).map(|line| format!("\n{line:.300}")).collect();
    let detail = format!("it ended with {status}{}{shown}", if shown.is_empty() { "" } else { ", and said:" });
    let first = lines().next().map(generalize);
    if BROKEN.iter().any(|sign| messages.contains(sign)) {
        return Failure::new(Kind::InvalidIr, first.unwrap_or_default(), detail);
    }
    let stated = ["Assertion", "UNREACHABLE", "LLVM ERROR", "panicked at"];
    let stated = lines().find(|line| stated.iter().any(|sign| line.contains(sign))).map(statement);
    let cause = stated.or_else(|| lines().find_map(frame)).or(first).unwrap_or_else(|| status.to_string());
    Failure::new(Kind::Crash, cause, detail)
}

/// Extracts an assertion's condition or a panic's location, which is the same for every case.
fn statement(line: &str) -> String {
    match line.find("Assertion").or_else(|| line.find("panicked at")) {
        Some(start) => format!("{:.160}", &line[start..]),
        None => generalize(line),
    }
}

/// The function named in a line of LLVM's stack dump, unless that frame belongs to the crash handler.
fn frame(line: &str) -> Option<String> {
    let (number, rest) = line.trim_start_matches('#').split_once(' ')?;
    number.parse::<u32>().ok()?;
    let (_, function) = rest.split_once("0x")?.1.split_once(' ')?;
    let name = function.split(['(', '+']).next()?.trim();
    (name.contains("::") && !name.contains("sys::")).then(|| format!("in {name:.160}"))
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    #[test]
    fn causes_are_the_same_for_each_case() {
        let dump = "PLEASE submit a bug report\n0.\tProgram arguments: opt\n\
                    0  libLLVM.so 0x00007f llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) + 57\n\
                    1  libc.so.6 0x00007f\n2  libLLVM.so 0x00007f llvm::Value::getName() const + 4\n";
        let examples = [
            (dump, Kind::Crash, "in llvm::Value::getName"),
            ("opt: A.cpp:12: void f(): Assertion `i < 2' failed.", Kind::Crash, "Assertion `i < 2' failed."),
            ("No good: %v7\nLLVM ERROR: Broken module found", Kind::InvalidIr, "No good: _"),
            ("", Kind::Crash, "exit status: 1"),
        ];
        for (messages, kind, cause) in examples {
            let failure = of_exit(ExitStatus::from_raw(1 << 8), messages);
            assert_eq!((failure.kind, &*failure.cause), (kind, cause));
        }
    }
}
