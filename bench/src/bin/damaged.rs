//! Damages the results of LLVM's scalar and loop passes until runs have shown some number of them wrong, and fails if
//! `check` proves one.
//!
//! usage: `damaged [COUNT [SEED]]`

use std::process::ExitCode;
use std::time::Duration;

use thimble_fuzz::checks::validation::count_wrong_results_of;
use thimble_fuzz::{Case, External, Features};

const PASSES: [&str; 19] = [
    "early-cse<memssa>",
    "jump-threading",
    "correlated-propagation",
    "simplifycfg",
    "instcombine<no-verify-fixpoint>",
    "reassociate",
    "loop-simplify,lcssa",
    "loop(loop-rotate)",
    "loop-mssa(licm<allowspeculation>)",
    "loop-mssa(simple-loop-unswitch<nontrivial>)",
    "loop(indvars)",
    "loop(loop-deletion)",
    "loop(loop-unroll-full)",
    "gvn",
    "sccp",
    "bdce",
    "adce",
    "dse",
    "simplifycfg<hoist-common-insts;sink-common-insts>",
];

/// How often one result is damaged. Starting LLVM costs about as much as judging this many.
const TRIES: usize = 96;

fn main() -> ExitCode {
    let Ok(numbers) = std::env::args().skip(1).map(|text| text.parse()).collect::<Result<Vec<u64>, _>>() else {
        eprintln!("usage: damaged [COUNT [SEED]]");
        return ExitCode::from(2);
    };
    let (wanted, seed) = (numbers.first().copied().unwrap_or(100_000), numbers.get(1).copied().unwrap_or(1));
    let optimizers = PASSES.map(|pass| External::new(format!("opt-22 -S -passes='{pass}'"), Duration::from_secs(60)));
    if let Err(problem) = optimizers[0].probe() {
        eprintln!("{problem}");
        return ExitCode::from(2);
    }
    let (mut wrong_results, mut cases) = (0u64, 0u64);
    for optimizer in optimizers.iter().cycle() {
        let case = Case::generate(seed, cases, Features::all());
        match optimizer.run(&case.module).map_or(Ok(0), |result| count_wrong_results_of(&case, &result, TRIES)) {
            Ok(count) => wrong_results += count as u64,
            Err(failure) => {
                println!("case {cases}: {}\n{}\nthe original:\n{}", failure.cause, failure.detail, case.module);
                return ExitCode::FAILURE;
            }
        }
        cases += 1;
        if wrong_results >= wanted {
            break;
        } else if cases.is_multiple_of(1000) {
            eprintln!("{wrong_results} wrong results");
        }
    }
    println!("of {wrong_results} wrong results, made from {cases} cases, none is proved");
    ExitCode::SUCCESS
}
