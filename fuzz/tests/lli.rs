//! The interpreter against LLVM's own execution of generated programs.

use std::io::{Seek, Write};
use std::process::Command;

use thimble_fuzz::driver::{COMMAND, Driver, Line};
use thimble_fuzz::{Case, Features};

#[test]
fn lli_prints_what_the_interpreter_expects() {
    let count = std::env::var("THIMBLE_LLI_CASES").map_or(60, |count| count.parse().unwrap());
    let (mut programs, mut numbers) = (0, 0);
    for number in 0..count {
        let case = Case::generate(11, number, Features::all());
        let driver = |trial| Driver::for_versions([&case.module], trial, true).filter(|[one]| one.end.is_complete());
        let Some([driver]) = case.trials.iter().rev().find_map(driver) else { continue };
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(driver.text.as_bytes()).and_then(|()| file.rewind()).unwrap();
        let output = Command::new("sh").args(["-c", COMMAND]).stdin(file).output().unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        let context = format!("case {number}: {}\n{printed}\n{}", String::from_utf8_lossy(&output.stderr), driver.text);
        assert!(output.status.success() && printed.lines().count() == driver.lines.len(), "{context}");
        for (line, Line { number: expected, .. }) in printed.lines().zip(driver.lines) {
            assert!(
                expected.is_none_or(|expected| line.ends_with(&format!(" {expected}"))),
                "{line}, not {expected:?}, in {context}"
            );
            numbers += u64::from(expected.is_some());
        }
        programs += 1;
    }
    println!("{programs} programs of {count} printed {numbers} numbers as expected");
    assert!(programs * 100 >= count * 85 && numbers > 3 * count);
}
