//! Judges the paired functions and the rest of two modules.

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use rayon::iter::{IndexedParallelIterator, IntoParallelRefIterator, ParallelIterator};
use rustc_hash::FxHashSet;
use thimble_ir::{Global, GlobalKind, Linkage, Module, Quoted};

use crate::pairing::{Pairing, Unpaired, definitions};
use crate::{Cause, Excuse, ObstacleReport, Validator, Verdict};

/// The maximum number of callers through which a local function is tested.
pub(crate) const MAX_CALLERS: usize = 4;

/// The verdict on one function.
pub struct Judged {
    /// Its name in the original and in the result.
    pub names: [Arc<str>; 2],
    /// What is known of it.
    pub verdict: Verdict,
    /// If the verdict is unknown and no run agreed, the reason why none did.
    pub obstacle_to_runs: Option<String>,
}

/// All that a check has found.
#[derive(Default)]
pub struct Findings {
    /// In the order of the original.
    pub functions: Vec<Judged>,
    /// The functions that lack their partners.
    pub unpaired: Vec<Unpaired>,
    /// The functions that only the result defines.
    pub added: Vec<Arc<str>>,
    /// Those that only the original defines.
    pub removed: Vec<Arc<str>>,
    /// Whether those that both define are in another order.
    pub is_reordered: bool,
    /// What else differs, in a way that no function's verdict covers.
    pub differences: Vec<String>,
}

/// The verdict on all that was compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conclusion {
    /// Each function is identical or proved, and nothing else differs.
    Proved,
    /// Some function is refuted.
    Refuted,
    /// Neither.
    Unknown,
}

/// A bug in Thimble stopped the check of the function of this name.
pub struct Panicked(pub Arc<str>);

/// Judges each pair on the current pool of threads, and calls `done` after each.
pub fn judge(validator: &Validator<'_>, pairing: Pairing, done: impl Fn() + Sync) -> Result<Findings, Panicked> {
    let modules = validator.comparison.modules();
    let judge = |names: &[Arc<str>; 2]| {
        let judged = guarded(&names[0], || Judged::new(validator, names));
        done();
        judged
    };
    let functions = pairing.pairs.par_iter().with_max_len(1).map(judge).collect::<Result<_, _>>()?;
    let mut findings = Findings { functions, unpaired: pairing.unpaired, ..Findings::default() };
    if pairing.is_of_modules {
        findings.compare_modules(modules, validator.mismatches());
    }
    findings.run_callers(modules[0], validator)?;
    if pairing.is_of_modules && findings.conclusion() == Conclusion::Unknown {
        findings.run_whole_programs(modules[0], validator)?;
    }
    Ok(findings)
}

impl Judged {
    fn new(validator: &Validator<'_>, names: &[Arc<str>; 2]) -> Self {
        let both = [&*names[0], &*names[1]];
        let verdict = validator.verdict(both).expect("both modules define it");
        let lacks_runs = matches!(&verdict, Verdict::Unknown(doubt) if doubt.agreeing_runs == 0 && !matches!(doubt.cause, Cause::Excused(..)));
        Self { names: names.clone(), verdict, obstacle_to_runs: lacks_runs.then(|| validator.obstacle_to_runs(both)) }
    }
}

impl Findings {
    /// How many functions have such a verdict.
    pub fn count(&self, is_wanted: impl Fn(&Verdict) -> bool) -> usize {
        self.functions.iter().filter(|function| is_wanted(&function.verdict)).count()
    }

    /// The overall verdict. It is only "proved" if some function was compared and nothing is left open.
    pub fn conclusion(&self) -> Conclusion {
        let has_gaps = self.functions.is_empty() || !self.unpaired.is_empty() || !self.differences.is_empty();
        if self.count(|verdict| matches!(verdict, Verdict::Refuted(_))) > 0 {
            Conclusion::Refuted
        } else if self.count(|verdict| matches!(verdict, Verdict::Unknown(_))) > 0 || has_gaps {
            Conclusion::Unknown
        } else {
            Conclusion::Proved
        }
    }

    fn compare_modules(&mut self, [before, after]: [&Module; 2], mismatches: Vec<impl ToString>) {
        let only = |module: &Module, other: &Module| -> Vec<_> {
            let is_missing =
                |global: &&Global| global.is_defined && other.global(&global.name).is_none_or(|it| !it.is_defined);
            module.globals().iter().filter(is_missing).cloned().collect()
        };
        let (added, removed) = (only(after, before), only(before, after));
        let functions = |globals: &[Global]| {
            globals.iter().filter(|it| it.kind == GlobalKind::Function).map(|it| it.name.clone()).collect()
        };
        (self.added, self.removed) = (functions(&added), functions(&removed));
        let new_names: FxHashSet<_> = self.added.iter().collect();
        let common = definitions(after).filter(|name| !new_names.contains(name));
        self.is_reordered = !common.eq(self.functions.iter().map(|function| function.names[0].clone()));
        // A list of global constructors has an effect although nothing refers to it.
        let new_lists = added.iter().filter(|global| global.linkage == Linkage::Appending);
        let lost = removed.iter().filter(|global| !global.linkage.is_discardable());
        self.differences = (mismatches.iter().map(ToString::to_string))
            .chain(new_lists.map(|global| format!("@{} is new", Quoted(&global.name))))
            .chain(lost.map(|global| format!("@{} is gone, and other modules may need it", Quoted(&global.name))))
            .collect();
    }

    /// Tries to refute local functions through their callers, seeding the search with the arguments on which they
    /// differ.
    fn run_callers(&mut self, before: &Module, validator: &Validator<'_>) -> Result<(), Panicked> {
        let mut callers: BTreeMap<Arc<str>, Vec<i128>> = BTreeMap::new();
        for Judged { names: [name, _], verdict, .. } in self.functions.iter().filter(|it| it.names[0] == it.names[1]) {
            let numbers = match verdict {
                Verdict::Unknown(ObstacleReport { cause: Cause::Excused(Excuse::Local, divergence), .. }) => {
                    before.function(name).map(|function| divergence.numbers(function)).unwrap_or_default()
                }
                // Its parameters may have changed, in which case it cannot be run on its own.
                Verdict::Unknown(ObstacleReport { agreeing_runs: 0, .. })
                    if before.global(name).is_some_and(|global| global.linkage.is_local()) =>
                {
                    Vec::new()
                }
                _ => continue,
            };
            for caller in validator.entry_points(name).into_iter().take(MAX_CALLERS) {
                callers.entry(caller).or_default().extend(&numbers);
            }
        }
        self.run(callers, validator)
    }

    /// Runs the functions without parameters, such as `main`. They may call a function whose verdict is unknown with
    /// exactly the input that refutes it.
    fn run_whole_programs(&mut self, before: &Module, validator: &Validator<'_>) -> Result<(), Panicked> {
        let is_program = |Judged { names: [name, _], verdict, .. }: &&Judged| {
            before.function(name).is_some_and(|function| function.parameters().is_empty())
                && before.global(name).is_some_and(|global| !global.linkage.is_discardable())
                && !matches!(verdict, Verdict::Unknown(_))
        };
        let programs = self.functions.iter().filter(is_program).map(|judged| (judged.names[0].clone(), Vec::new()));
        self.run(programs.collect(), validator)
    }

    /// Runs some functions, each with numbers that are worth trying, and notes those that this refutes.
    fn run(&mut self, mut wanted: BTreeMap<Arc<str>, Vec<i128>>, validator: &Validator<'_>) -> Result<(), Panicked> {
        for judged in self.functions.iter().filter(|judged| matches!(judged.verdict, Verdict::Refuted(_))) {
            wanted.remove(&judged.names[0]);
        }
        let run = |(name, numbers): (&Arc<str>, &Vec<_>)| guarded(name, || validator.divergence_knowing(name, numbers));
        for divergence in wanted.par_iter().map(run).collect::<Result<Vec<_>, _>>()?.into_iter().flatten() {
            let names = [(); 2].map(|()| divergence.trial.function.clone());
            let refuted = Judged { names, verdict: Verdict::Refuted(divergence), obstacle_to_runs: None };
            match self.functions.iter_mut().find(|judged| judged.names == refuted.names) {
                Some(judged) => *judged = refuted,
                None => self.functions.push(refuted),
            }
        }
        Ok(())
    }
}

fn guarded<T>(name: &Arc<str>, work: impl FnOnce() -> T) -> Result<T, Panicked> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|_| Panicked(name.clone()))
}
