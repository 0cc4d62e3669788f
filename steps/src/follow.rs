//! Follows a pipeline, and checks each of its steps while the optimizer keeps running.

use std::sync::{Arc, Mutex};

use rayon::ThreadPool;

use crate::chain::Chain;
use crate::change::Change;
use crate::snapshot::Snapshot;
use crate::trace::{Trace, UNREPORTED};
use crate::{Crash, Error, Judge, Name, Optimizer, Pass, Rulings, Watcher};

/// How many changes may be queued or in progress per thread. Each keeps two modules in memory.
const CHANGES_PER_THREAD: usize = 2;
/// How many refuted steps of one pass keep their evidence, which may be as large as the module.
const EVIDENCE_PER_PASS: usize = 3;

/// What one run of a pass has changed.
pub struct Step {
    /// The pass.
    pub pass: Pass,
    /// The verdicts.
    pub rulings: Rulings,
}

/// The outcome of checking one module through a pipeline.
#[derive(Default)]
#[non_exhaustive]
pub struct Course {
    /// The steps that have verdicts, in pipeline order.
    pub steps: Vec<Step>,
    /// How many passes have run.
    pub passes: usize,
    /// The functions that the first module defines.
    pub functions: Vec<Name>,
    /// Those of them that are proved from end to end.
    pub proved: Vec<Name>,
    /// The crash or hang that ended the pipeline early, if there was one.
    pub crash: Option<Crash>,
    /// Whether the watcher has stopped the work.
    pub is_stopped: bool,
}

/// Runs an optimizer, and judges its steps on a pool of threads, to which the caller must not belong.
pub fn follow(optimizer: &Optimizer, judge: &Judge, pool: &ThreadPool, watcher: &dyn Watcher) -> Result<Course, Error> {
    let trace = Trace::new(optimizer, &judge.functions, watcher)?;
    let (mut chain, mut last) = (Chain::default(), None::<(Option<Pass>, Arc<Snapshot>)>);
    let (steps, (enter, leave)) =
        (Steps::default(), crossbeam_channel::bounded(CHANGES_PER_THREAD * pool.current_num_threads()));
    let (passes, crash) = pool.in_place_scope(|scope| {
        trace.run(&mut |(pass, text)| {
            let after = Arc::new(Snapshot::new(text, last.as_ref().map(|(_, snapshot)| &**snapshot)));
            let Some(((earlier, before), pass)) = last.replace((pass.clone(), after.clone())).zip(pass) else {
                chain = Chain::new(&after);
                return watcher.advance();
            };
            let mut change = Change::new([before, after]);
            change.is_intraprocedural = pass.is_intraprocedural()
                && change.headers.is_empty()
                && matches!(&change.functions[..], [only] if pass.may_change(only));
            let differences = chain.extend(&change, judge);
            let is_alone = earlier.map_or(0, |earlier| earlier.number) + 1 == pass.number;
            enter.send(()).expect("the channel is open");
            let (steps, leave) = (&steps, &leave);
            scope.spawn(move |_| {
                if let Some(mut rulings) = judge.change(&change, watcher) {
                    rulings.differences.extend(differences);
                    steps.add(pass, rulings, is_alone);
                }
                watcher.advance();
                leave.recv().expect("this change has entered");
            });
        })
    })?;
    let is_stopped = watcher.is_stopped();
    let is_whole = crash.is_none() && !is_stopped;
    if let Some((Some(pass), snapshot)) = last.filter(|_| is_whole) {
        steps.add(pass, Rulings { differences: chain.close(&snapshot), ..Rulings::default() }, true);
    }
    let steps = steps.0.into_inner().expect("no thread has panicked");
    steps.iter().for_each(|step| chain.note(&step.rulings));
    let proved = if is_whole { chain.proved() } else { Vec::new() };
    Ok(Course { steps, passes, functions: chain.functions, proved, crash, is_stopped })
}

/// The steps so far, in order.
#[derive(Default)]
struct Steps(Mutex<Vec<Step>>);

impl Steps {
    /// Adds the verdicts on what a pass has changed. If `is_alone` is false, other passes ran since the previous
    /// snapshot and may have caused part of the change.
    fn add(&self, pass: Pass, mut rulings: Rulings, is_alone: bool) {
        let is_foreign = |ruling: &mut crate::Ruling| !is_alone && !pass.may_change(&ruling.function);
        let foreign =
            Rulings { functions: rulings.functions.extract_if(.., is_foreign).collect(), ..Rulings::default() };
        self.insert(Step {
            pass: Pass { name: UNREPORTED.into(), bisect_limit: None, ..pass.clone() },
            rulings: foreign,
        });
        self.insert(Step { pass, rulings });
    }

    fn insert(&self, step: Step) {
        if step.rulings.functions.is_empty() && step.rulings.differences.is_empty() {
            return;
        }
        let (mut steps, name) = (self.0.lock().expect("no thread has panicked"), step.pass.name.clone());
        let has_evidence = step.rulings.functions.iter().any(|ruling| ruling.evidence.is_some());
        let place = steps.partition_point(|other| other.pass.number <= step.pass.number);
        steps.insert(place, step);
        if has_evidence {
            let rulings = steps.iter_mut().filter(|it| it.pass.name == name).flat_map(|it| &mut it.rulings.functions);
            rulings.filter(|it| it.evidence.is_some()).skip(EVIDENCE_PER_PASS).for_each(|it| it.evidence = None);
        }
    }
}
