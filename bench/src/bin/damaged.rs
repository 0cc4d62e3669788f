//! Damages optimized functions until runs have shown some number of them wrong, and fails if `check` proves one.
//!
//! usage: `damaged [COUNT [SEED]]`

use std::process::ExitCode;

use thimble_fuzz::checks::validation::count_wrong_results;
use thimble_fuzz::{Case, Features};

fn main() -> ExitCode {
    let Ok(numbers) = std::env::args().skip(1).map(|text| text.parse()).collect::<Result<Vec<u64>, _>>() else {
        eprintln!("usage: damaged [COUNT [SEED]]");
        return ExitCode::from(2);
    };
    let (wanted, seed) = (numbers.first().copied().unwrap_or(100_000), numbers.get(1).copied().unwrap_or(1));
    let (mut wrong_results, mut cases) = (0u64, 0u64);
    while wrong_results < wanted {
        let case = Case::generate(seed, cases, Features::all());
        match count_wrong_results(&case) {
            Ok(count) => wrong_results += count as u64,
            Err(failure) => {
                println!("case {cases}: {}\n{}\nthe original:\n{}", failure.cause, failure.detail, case.module);
                return ExitCode::FAILURE;
            }
        }
        cases += 1;
        if cases.is_multiple_of(1000) {
            eprintln!("{wrong_results} wrong results");
        }
    }
    println!("of {wrong_results} wrong results, made from {cases} cases, none is proved");
    ExitCode::SUCCESS
}
