//! A regression test for LLVM's `lit`, which fails until the bug is fixed. It needs only LLVM's own tools.

use std::fmt;

use thimble_pipeline::OptCommand;

/// The number of seconds after which a test assumes that a program does not terminate.
const TIME_LIMIT: u32 = 10;
/// `lit` stops parsing at this line, so it does not mistake anything in the module for a directive.
const END: &str = "; END.\n";

/// What a test demands of the optimizer.
#[derive(Clone, Debug)]
pub enum Expectation<'a> {
    /// It ends in time.
    Ends,
    /// It succeeds, and LLVM's verifier accepts its result.
    Succeeds,
    /// Its result, linked with a harness, prints what the original does.
    Prints(Harness),
    /// Its result is not this module. This is the fallback when no run under `lli` can show the bug.
    Differs(&'a str),
}

/// A module whose `@drive` calls the tested function, and which defines what that calls.
#[derive(Clone, Debug)]
pub struct Harness {
    /// Its text.
    pub text: String,
    /// What it prints with the original: a label on each line, and a number unless any number would be correct.
    pub lines: Vec<(String, Option<i64>)>,
    /// Whether it may fail to terminate when linked with the wrong result.
    pub may_be_endless: bool,
}

/// A test. Its `Display` is the file.
#[derive(Clone, Debug)]
pub struct LitTest<'a> {
    command: &'a str,
    module: &'a str,
    expectation: Expectation<'a>,
}

impl<'a> LitTest<'a> {
    /// The test of a shell command on a module. `None` if the command does not fit on a RUN line.
    pub fn new(command: &'a str, module: &'a str, expectation: Expectation<'a>) -> Option<Self> {
        (!command.contains(['\n', '\0'])).then_some(Self { command, module, expectation })
    }

    /// Explains to the reader what the test does and does not show.
    pub fn scope(&self) -> &'static str {
        match self.expectation {
            Expectation::Ends => "This test fails while the optimizer does not end on the module.",
            Expectation::Succeeds => {
                "This test fails while the optimizer crashes on the module, or makes invalid IR of it."
            }
            Expectation::Prints(_) => {
                "This test runs the result with lli, and fails while that prints other values than the original."
            }
            Expectation::Differs(_) => {
                "No run of lli was found that shows this fault, as when it needs poison or undefined behaviour.\n\
                 So this test only refuses the one wrong result, and passes on any other, right or not.\n\
                 After the fix, replace its checks with those of update_test_checks.py."
            }
        }
    }

    /// The command as written on a RUN line. `lit`'s internal shell is limited, so only a plain `opt` command is run
    /// directly, where `opt` is that of the build under test.
    fn optimizer(&self) -> String {
        let opt = OptCommand::parse(self.command);
        let command = match opt.as_ref().and_then(OptCommand::arguments).filter(|it| !it.contains(['$', '`'])) {
            Some(arguments) => format!("opt {arguments}"),
            None => format!("sh -c {}", shlex::try_quote(self.command).unwrap_or_default()),
        };
        command.replace('%', "%%")
    }

    fn write_run(&self, out: &mut fmt::Formatter<'_>, harness: &Harness) -> fmt::Result {
        let limit = if harness.may_be_endless { format!("timeout {TIME_LIMIT} ") } else { String::new() };
        let prefix = unused_prefix("CHECK", [self.command, self.module, &harness.text]);
        let check = match harness.lines[..] {
            [] => "count 0".to_owned(),
            _ => format!("FileCheck %s --check-prefix={prefix} --match-full-lines --implicit-check-not='{{{{.}}}}'"),
        };
        writeln!(out, "; RUN: split-file %s %t\n; RUN: {} < %t/original.ll > %t/result", self.optimizer())?;
        writeln!(
            out,
            "; RUN: llvm-link %t/result %t/harness.ll | {limit}lli -O0 --entry-function=drive | {check}\n{END}"
        )?;
        for (label, number) in &harness.lines {
            writeln!(
                out,
                "; {prefix}: {} {}",
                literal(label),
                number.map_or("{{.*}}".to_owned(), |it| it.to_string())
            )?;
        }
        write!(out, "\n;--- original.ll\n{}\n;--- harness.ll\n{}", self.module, harness.text)
    }

    fn write_refusal(&self, out: &mut fmt::Formatter<'_>, wrong: &str) -> fmt::Result {
        // If LLVM printed the wrong result, the command's actual output may have been bitcode.
        let optimizer = self.optimizer();
        let is_text = !wrong.starts_with("; ModuleID") || optimizer.starts_with("opt ") && optimizer.contains(" -S");
        writeln!(out, "; RUN: {optimizer} < %s{} > %t", if is_text { "" } else { " | opt -S" })?;
        let prefix = unused_prefix("WRONG", [self.command, self.module, wrong]);
        writeln!(out, "; RUN: not FileCheck %s --check-prefix={prefix} --match-full-lines < %t\n{END}")?;
        let mut follows = false;
        for line in wrong.lines().map(str::trim_end) {
            let is_checked = !line.is_empty()
                && ![";", "source_filename", "target "].iter().any(|it| line.trim_start().starts_with(it));
            // The order of a block's predecessors in its comment depends on how the module was read.
            let (code, rest) =
                line.split_once("; preds =").map_or((line, ""), |(label, _)| (label.trim_end(), "{{.*}}"));
            if is_checked {
                writeln!(out, "; {prefix}{} {}{rest}", if follows { "-NEXT:" } else { ":     " }, literal(code))?;
            }
            follows = is_checked;
        }
        write!(out, "\n{}", self.module)
    }
}

impl fmt::Display for LitTest<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.scope().lines().try_for_each(|line| writeln!(out, "; {line}"))?;
        let (optimizer, module) = (self.optimizer(), self.module);
        match &self.expectation {
            Expectation::Ends => write!(out, "; RUN: timeout {TIME_LIMIT} {optimizer} < %s > %t\n{END}\n{module}"),
            Expectation::Succeeds => {
                write!(
                    out,
                    "; RUN: {optimizer} < %s > %t\n; RUN: opt -passes=verify -disable-output %t\n{END}\n{module}"
                )
            }
            Expectation::Prints(harness) => self.write_run(out, harness),
            Expectation::Differs(wrong) => self.write_refusal(out, wrong),
        }
    }
}

/// A FileCheck pattern that matches this text literally.
fn literal(text: &str) -> String {
    text.replace("{{", "{{[{][{]}}").replace("[[", r"{{\[\[}}")
}

/// A FileCheck prefix that occurs in none of these texts.
fn unused_prefix(stem: &str, texts: [&str; 3]) -> String {
    let mut prefixes = [stem.to_owned()].into_iter().chain((2u64..).map(|number| format!("{stem}{number}")));
    prefixes.find(|prefix| !texts.iter().any(|text| text.contains(prefix))).expect("the texts are finite")
}
