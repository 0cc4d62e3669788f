//! Runs an optimizer on all functions in parallel.
//!
//! The biggest go first, so that no job is left alone with one at the end. Functions share no state and the results
//! are in the module's order, so the number of jobs shows in nothing but the time.

use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};

use rayon::ThreadPoolBuilder;
use rayon::iter::{ParallelBridge, ParallelIterator};
use thimble_ir::Function;
use thimble_passes::{Refuted, Report};

use super::bugs::Bug;
use crate::outcome::Failure;
use crate::terminal::progress;

/// Z3 recurses on the depth of its terms. Only the part of a stack that is used takes memory.
const STACK_BYTES: usize = 64 << 20;

/// What became of one function.
pub type FunctionResult = Result<Report, Bug>;

/// Optimizes each function. A panic in one does not stop the others.
pub fn run(
    functions: &mut [Function],
    jobs: Option<NonZeroUsize>,
    optimize: impl Fn(&mut Function) -> Result<Report, Box<Refuted>> + Sync,
) -> Result<Vec<FunctionResult>, Failure> {
    let jobs = jobs.or(std::thread::available_parallelism().ok()).map_or(1, usize::from).min(functions.len().max(1));
    let pool = ThreadPoolBuilder::new().num_threads(jobs).stack_size(STACK_BYTES).build();
    let pool = pool.map_err(|error| Failure::new(format_args!("cannot start {jobs} jobs: {error}")))?;
    let mut queue: Vec<_> = functions.iter_mut().enumerate().collect();
    queue.sort_by_key(|(_, function)| Reverse(function.value_bound()));
    let bar = progress("optimizing", queue.iter().map(|(_, function)| function.value_bound() as u64).sum());
    let work = |(index, function): (usize, &mut Function)| {
        let size = function.value_bound();
        // After a panic the function may be half edited. Only its name is read again.
        let result = panic::catch_unwind(AssertUnwindSafe(|| optimize(function)));
        bar.inc(size as u64);
        (index, result.map_err(Bug::from_panic).and_then(|result| result.map_err(Bug::Refuted)))
    };
    let mut results: Vec<_> = pool.install(|| queue.into_iter().par_bridge().map(work).collect());
    results.sort_unstable_by_key(|&(index, _)| index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
