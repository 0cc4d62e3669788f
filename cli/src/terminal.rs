//! Messages and progress, which go to standard error.

use std::fmt::Display;
use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressStyle};

/// Prints a line. Unlike `eprintln!` it does not panic if nobody reads it.
pub fn say(message: impl Display) {
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

/// A bar of `length` steps. It is shown only on a terminal, and goes when it is dropped.
pub fn progress(label: &'static str, length: u64) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{prefix} {wide_bar} {percent:>3}% {elapsed}").expect("the template is valid");
    ProgressBar::new(length).with_style(style).with_prefix(label)
}

/// `1 function`, `2 functions`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
