//! Runs the cases of `thimble fuzz --seed 1 --checks CHECKS` until one fails with TEXT in its cause, and shrinks nothing.
//! Prints how many cases that took, the check and the cause.

use std::error::Error;

use thimble_fuzz::{Case, Checks, Features, Outcome, test_catching_panics};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, checks, wanted] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: first_failure CHECKS TEXT".into());
    };
    let checks: Checks = checks.parse()?;
    for number in 0..u64::MAX {
        let case = Case::generate(1, number, Features::all());
        for check in checks.chosen_for(&case) {
            if let Outcome::Failed(failure) = test_catching_panics(&check, &case)
                && failure.cause.contains(wanted)
            {
                println!("{}\t{check}\t{}", number + 1, failure.cause);
                return Ok(());
            }
        }
    }
    Err("no case fails".into())
}
