//! What the words of a command of `opt` mean, as far as a test's result depends on them.

use crate::optimizer::option_name;

/// The options that change a module as it is read: those that take a value, and the switches.
const READER_OPTIONS: [&str; 10] = [
    "mtriple",
    "march",
    "mcpu",
    "mtune",
    "mattr",
    "data-layout",
    "denormal-fp-math",
    "denormal-fp-math-f32",
    "frame-pointer",
    "trap-func",
];
const READER_SWITCHES: [&str; 6] = [
    "enable-no-infs-fp-math",
    "enable-no-nans-fp-math",
    "enable-no-signed-zeros-fp-math",
    "disable-tail-calls",
    "stackrealign",
    "strip-named-metadata",
];
/// The switches that only say in what form the result is written.
const OUTPUT_SWITCHES: [&str; 3] = ["S", "f", "disable-output"];
/// The options whose value is a program.
const PROGRAM_OPTIONS: [&str; 3] = ["exec-on-ir-change", "print-changed-diff-path", "print-changed-dot-path"];

/// Whether a word stands for `opt`, as `opt`, `opt-22` and `%opt` do.
pub fn is_opt(word: &str) -> bool {
    let version = word.rsplit('/').next().and_then(|name| name.trim_start_matches('%').strip_prefix("opt"));
    version.is_some_and(|it| it.is_empty() || it.strip_prefix('-').is_some_and(|it| it.parse::<u32>().is_ok()))
}

/// Whether a text would call `opt` if a shell ran it.
pub fn calls_opt(text: &str) -> bool {
    text.split(|letter: char| letter.is_whitespace() || "()`'\";|&".contains(letter)).any(is_opt)
}

pub fn is_about_output(word: &str) -> bool {
    is_among(word, &OUTPUT_SWITCHES)
}

pub fn runs_a_program(word: &str) -> bool {
    is_among(word, &PROGRAM_OPTIONS)
}

/// The index of the word that names a command's input, if any. A word after an option may be that option's value.
pub fn input_place(
    words: &[String],
    is_module: impl Fn(&str) -> bool,
    has_standard_input: bool,
) -> Result<Option<usize>, String> {
    let may_be_value = |&place: &usize| {
        let previous = &words[place - 1];
        previous.starts_with('-') && !previous.contains('=') && !is_about_output(previous)
    };
    let (doubtful, plain): (Vec<_>, Vec<_>) =
        (1..words.len()).filter(|&it| is_module(&words[it])).partition(may_be_value);
    match (&plain[..], &doubtful[..]) {
        (&[place], _) => Ok(Some(place)),
        ([], _) if has_standard_input => Ok(None),
        ([], []) => Ok(None),
        ([], &[place]) => Ok(Some(place)),
        _ => Err("it is not clear which of its words is its input".into()),
    }
}

/// The options that affect how `opt` reads a module. With only these, it prints the module that its passes start from.
pub fn of_reader(options: &[String]) -> Vec<String> {
    let is_value =
        |place: usize| options[..place].last().is_some_and(|it| is_among(it, &READER_OPTIONS) && !it.contains('='));
    let is_kept = |&(place, word): &(usize, &String)| {
        is_among(word, &READER_OPTIONS) || is_among(word, &READER_SWITCHES) || is_value(place)
    };
    options.iter().enumerate().filter(is_kept).map(|(_, word)| word.clone()).collect()
}

fn is_among(word: &str, names: &[&str]) -> bool {
    option_name(word).is_some_and(|name| names.contains(&name))
}
