//! Runs an optimizer on all functions in parallel.
//!
//! The largest functions go first, so that no job is still working on a large one when the others have finished.
//! Functions share no state and the results are in module order, so the number of jobs affects only the running time.
//! A single job needs no such order, and saves time and memory by taking each function as it is read.

use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex};
use std::thread;

use thimble_ir::{Function, ReadError, Rewritten};
use thimble_passes::{Refuted, Report};

use super::bugs::Bug;
use crate::STACK_BYTES;
use crate::outcome::Failure;
use crate::terminal::progress;

/// What became of one function.
pub type FunctionResult = Result<Report, Bug>;

/// A function that the optimizer has seen.
pub struct Optimized {
    pub name: Arc<str>,
    pub is_edited: bool,
    pub result: FunctionResult,
}

impl Optimized {
    pub fn new(function: &Function, result: FunctionResult) -> Self {
        Self { name: function.signature().name.clone(), is_edited: function.is_edited(), result }
    }
}

/// How many jobs run, if these many were asked for.
pub fn count_jobs(jobs: Option<NonZeroUsize>) -> usize {
    jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from)
}

/// Does some work on a thread whose stack is deep enough for [`run`].
pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> Result<T, Failure> + Send) -> Result<T, Failure> {
    thread::scope(|scope| finish(start(scope, work)?))
}

/// Optimizes each function. A panic in one does not stop the others.
///
/// The caller's thread is one of the jobs, because it can most quickly reuse the memory that parsing has freed.
pub fn run(
    functions: &mut [Function],
    jobs: Option<NonZeroUsize>,
    optimize: impl Fn(&mut Function) -> Result<Report, Box<Refuted>> + Sync,
) -> Result<Vec<FunctionResult>, Failure> {
    let jobs = count_jobs(jobs).min(functions.len());
    let mut queue: Vec<_> = functions.iter_mut().enumerate().collect();
    queue.sort_by_key(|(_, function)| Reverse(function.value_bound()));
    let bar = progress("optimizing", queue.iter().map(|(_, function)| function.value_bound() as u64).sum());
    let work = |(index, function): (usize, &mut Function)| {
        let size = function.value_bound();
        let result = attempt(function, &optimize);
        bar.inc(size as u64);
        (index, result)
    };
    let queue = Mutex::new(queue.into_iter());
    let next = || queue.lock().expect("nothing panics while it holds the queue").next();
    let job = || std::iter::from_fn(next).map(work).collect::<Vec<_>>();
    let mut results = thread::scope(|scope| {
        let others: Vec<_> = (1..jobs).map(|_| start(scope, job)).collect::<Result<_, _>>()?;
        let mut results = job();
        results.extend(others.into_iter().flat_map(finish));
        Ok(results)
    })?;
    results.sort_unstable_by_key(|&(index, _)| index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

/// Reads a module, and optimizes and prints each function before it reads the next. `inspect` sees each result.
pub fn run_while_reading(
    source: Vec<u8>,
    optimize: impl Fn(&mut Function) -> Result<Report, Box<Refuted>>,
    mut inspect: impl FnMut(&Function, &Report),
) -> Result<(Rewritten, Vec<Optimized>), ReadError> {
    let bar = progress("optimizing", source.len() as u64);
    Rewritten::new(source, |mut function, span| {
        let result = attempt(&mut function, &optimize).inspect(|report| inspect(&function, report));
        bar.set_position(span.end as u64);
        let optimized = Optimized::new(&function, result);
        let function = optimized.result.is_ok().then_some(function);
        (optimized, function)
    })
}

/// After a panic the function may be half edited, and only its name may be read.
fn attempt(
    function: &mut Function,
    optimize: &impl Fn(&mut Function) -> Result<Report, Box<Refuted>>,
) -> FunctionResult {
    panic::catch_unwind(AssertUnwindSafe(|| optimize(function))).map_err(Bug::from_panic)?.map_err(Bug::Refuted)
}

fn start<'scope, T: Send + 'scope>(
    scope: &'scope thread::Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> Result<thread::ScopedJoinHandle<'scope, T>, Failure> {
    let started = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
    started.map_err(|error| Failure::new(format_args!("cannot start a job: {error}")))
}

fn finish<T>(job: thread::ScopedJoinHandle<'_, T>) -> T {
    job.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
}
