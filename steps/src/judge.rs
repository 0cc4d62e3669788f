//! The verdicts on one change. A proof is tried in the smallest excerpts of the modules. If that fails, the functions
//! are run in larger excerpts that have everything that they need.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use rayon::iter::{IndexedParallelIterator, IntoParallelRefIterator, IntoParallelRefMutIterator, ParallelIterator};
use thimble_ir::{Module, Quoted};
use thimble_validate::{Attempt, DEFAULT_BUDGET, Excuse, Refutation, Validator};

use crate::callers::specialized;
use crate::chain::Chain;
use crate::change::{Change, Part};
use crate::inline::expansions;
use crate::rulings::amend;
use crate::snapshot::Snapshot;
use crate::{Cache, Difference, Evidence, Name, Ruling, Rulings, Verdict, Watcher};

/// How many unchanged functions are run to test the differences in globals that one step makes.
const MAX_USERS: usize = 4;

/// What is judged, and how hard a proof is sought.
#[non_exhaustive]
pub struct Judge {
    /// The work for each step of each function, as [`Validator::with_budget`] takes it.
    pub budget: u64,
    /// Whether a proof may assume that no input is `undef`.
    pub defined_inputs: bool,
    /// The only functions to judge; all if there are none.
    pub functions: Vec<String>,
    /// Where verdicts are remembered.
    pub cache: Option<Cache>,
}

impl Default for Judge {
    fn default() -> Self {
        Self { budget: DEFAULT_BUDGET, defined_inputs: false, functions: Vec::new(), cache: None }
    }
}

impl Judge {
    /// Compares an original module with its result, both as LLVM prints them. Returns the original's functions, and the
    /// verdicts on those that differ. It runs on the current thread pool, and returns `None` if the watcher stops it.
    pub fn result(&self, modules: [Vec<u8>; 2], watcher: &dyn Watcher) -> Option<(Vec<Name>, Rulings)> {
        let change = Change::new(modules.map(|text| Arc::new(Snapshot::new(text, None))));
        let (mut chain, mut rulings) = (Chain::new(&change.snapshots[0]), self.change(&change, watcher)?);
        rulings.differences.extend(chain.extend(&change, self).into_iter().chain(chain.close(&change.snapshots[1])));
        chain.functions.retain(|name| self.wants(name));
        Some((chain.functions, rulings))
    }

    /// The verdicts on a change, on the current pool of threads. `None` if the watcher has stopped the work.
    pub(crate) fn change(&self, change: &Change, watcher: &dyn Watcher) -> Option<Rulings> {
        let mut parts = change.parts();
        for names in parts.iter_mut().flat_map(|part| [&mut part.functions, &mut part.users]) {
            names.retain(|name| self.wants(name));
        }
        let judged: Option<Vec<_>> =
            parts.par_iter().with_max_len(1).map(|it| self.part(change, it, watcher)).collect();
        let mut all = Rulings::default();
        judged?.into_iter().for_each(|rulings| all.add(rulings));
        if !self.functions.is_empty() && !all.differences.is_empty() {
            let reached = change.reach(self.functions.iter().map(|name| Name::from(&**name)));
            all.differences.retain(|difference| difference.global.as_ref().is_none_or(|name| reached.contains(name)));
        }
        let lost = change.lost_functions().filter(|name| self.wants(name));
        all.functions
            .extend(lost.map(|name| Ruling::unknown(name, "its definition is gone, and may be needed".into())));
        Some(all)
    }

    pub(crate) fn wants(&self, name: &str) -> bool {
        self.functions.is_empty() || self.functions.iter().any(|wanted| wanted == name)
    }

    fn part(&self, change: &Change, part: &Part, watcher: &dyn Watcher) -> Option<Rulings> {
        let judge = AssertUnwindSafe(|| self.try_part(change, part, watcher));
        let judged = panic::catch_unwind(judge).unwrap_or_else(|_| Err("a bug in Thimble stopped its check".into()));
        let rulings = judged.unwrap_or_else(|reason| Rulings {
            functions: part.functions.iter().map(|name| Ruling::unknown(name, reason.clone())).collect(),
            differences: vec![Difference { global: None, reason }],
            specialized: Vec::new(),
        });
        (!watcher.is_stopped()).then_some(rulings)
    }

    /// The rulings are incomplete if the watcher has stopped the work.
    fn try_part(&self, change: &Change, part: &Part, watcher: &dyn Watcher) -> Result<Rulings, String> {
        let small = change.for_proof(part);
        let Some(cache) = &self.cache else { return Ok(self.decide(change, part, &small, watcher)?.0) };
        // A proof depends only on the small excerpts. Any other verdict depends on the large ones too.
        let question = format!("{} {} {:?} {:?}", self.budget, self.defined_inputs, part.functions, part.users);
        let narrow_key = cache.key(&[question.as_bytes(), &small[0], &small[1]]);
        let wide_key = || {
            let large = change.for_runs(part);
            cache.key(&[narrow_key.as_bytes(), &[change.is_intraprocedural.into()], &large[0], &large[1]])
        };
        if let Some(known) = cache.get(&narrow_key).or_else(|| cache.get(&wide_key())) {
            return Ok(known);
        }
        let (rulings, is_narrow) = self.decide(change, part, &small, watcher)?;
        // Refutations are not cached, because the cache does not store their evidence.
        if !watcher.is_stopped() && rulings.functions.iter().all(|ruling| ruling.evidence.is_none()) {
            cache.put(&if is_narrow { narrow_key } else { wide_key() }, &rulings);
        }
        Ok(rulings)
    }

    /// Decides a part. Also returns whether the small excerpts were enough.
    fn decide(
        &self,
        change: &Change,
        part: &Part,
        small: &[Vec<u8>; 2],
        watcher: &dyn Watcher,
    ) -> Result<(Rulings, bool), String> {
        let modules = read(small)?;
        let validator = self.validator(&modules[0], &modules[1]);
        let attempt = |name: &Name| (name.clone(), validator.attempt(name).expect("it has bodies"));
        let attempts = part.functions.par_iter().with_max_len(1).filter(|_| !watcher.is_stopped()).map(attempt);
        let attempts: Vec<_> = attempts.collect();
        let mut differences = Difference::all(&validator);
        let mut functions: Vec<_> =
            attempts.iter().map(|(name, attempt)| Ruling::new(name, &attempt.verdict)).collect();
        let open: Vec<_> = functions.iter().filter(|it| !it.verdict.is_right()).map(|it| it.function.clone()).collect();
        if open.is_empty() && (differences.is_empty() || part.users.is_empty()) {
            return Ok((Rulings { functions, differences, specialized: Vec::new() }, true));
        }
        let texts = Arc::new(change.for_runs(part));
        let modules = read(&texts)?;
        let context = Context {
            judge: self,
            modules: &modules,
            validator: self.validator(&modules[0], &modules[1]),
            texts,
            change,
        };
        let explained = context.prove_with_callers(&part.functions, &mut functions, watcher).unwrap_or_default();
        differences.retain(|difference| !explained.contains(difference));
        let right = functions.iter().filter(|ruling| ruling.verdict.is_right()).map(|ruling| ruling.function.clone());
        let specialized = right.filter(|name| open.contains(name)).collect();
        let open = attempts.par_iter().zip(&functions).with_max_len(1);
        let open =
            open.filter(|(_, ruling)| !ruling.verdict.is_right() && !watcher.is_stopped()).map(|(attempt, _)| attempt);
        let later: Vec<_> = open.filter_map(|(name, attempt)| context.settle(name, attempt)).collect();
        let of_users = context.run_users(&part.users, &differences);
        later.into_iter().chain(of_users).for_each(|ruling| amend(&mut functions, ruling));
        Ok((Rulings { functions, differences, specialized }, false))
    }

    fn validator<'m>(&self, before: &'m Module, after: &'m Module) -> Validator<'m> {
        Validator::new(before, after).with_budget(self.budget).with_defined_inputs(self.defined_inputs)
    }
}

/// The large excerpts of a part, in which its functions can be run.
struct Context<'a> {
    judge: &'a Judge,
    modules: &'a [Module; 2],
    validator: Validator<'a>,
    texts: Arc<[Vec<u8>; 2]>,
    change: &'a Change,
}

impl Context<'_> {
    /// Retries the open proofs with what is known of the arguments that all callers pass. Returns the differences that
    /// this accounts for.
    fn prove_with_callers(
        &self,
        names: &[Name],
        rulings: &mut [Ruling],
        watcher: &dyn Watcher,
    ) -> Option<Vec<Difference>> {
        if self.change.is_intraprocedural {
            return None;
        }
        let mut assumes = false;
        let original = specialized(self.modules.each_ref(), names, &mut |[before, after], name| {
            let attempt = (!watcher.is_stopped()).then(|| self.judge.validator(before, after).attempt(name)).flatten();
            let verdict = attempt.map(|attempt| Ruling::new(name, &attempt.verdict).verdict);
            assumes |= verdict == Some(Verdict::Proved { assumes_defined_inputs: true });
            verdict.is_some_and(|verdict| verdict.is_right())
        })?;
        let validator = self.judge.validator(&original, &self.modules[1]);
        rulings.par_iter_mut().with_max_len(1).filter(|it| !it.verdict.is_right() && !watcher.is_stopped()).for_each(
            |ruling| {
                let attempt = validator.attempt(&ruling.function).expect("it has bodies");
                ruling.verdict = Ruling::new(&ruling.function, &attempt.verdict).verdict.of_rewritten(assumes);
            },
        );
        let (mut explained, left) = (Difference::all(&self.validator), Difference::all(&validator));
        explained.retain(|old| left.iter().all(|new| new.global != old.global));
        Some(explained)
    }

    /// For a function that is not proved on its own, tries a proof with its calls inlined, and then a refutation.
    fn settle(&self, name: &Name, attempt: &Attempt) -> Option<Ruling> {
        let mut likeliest = None;
        for original in expansions(self.modules.each_ref(), name) {
            let mut ruling =
                Ruling::new(name, &self.judge.validator(&original, &self.modules[1]).attempt(name)?.verdict);
            ruling.verdict = ruling.verdict.of_rewritten(false);
            if let Verdict::Unknown { reason } = &mut ruling.verdict {
                reason.insert_str(0, "with its calls expanded, ");
            }
            if ruling.verdict.is_right() {
                return Some(ruling);
            }
            likeliest.get_or_insert(ruling);
        }
        self.run(name, attempt).or(likeliest)
    }

    /// Tries to refute an unchanged function that refers to a global that differs.
    fn run_users(&self, users: &[Name], differences: &[Difference]) -> Option<Ruling> {
        let differing = || differences.iter().filter_map(|difference| difference.global.as_ref());
        let is_affected = |user: &&Name| self.change.versions(user).any(|it| differing().any(|name| it.names(name)));
        let refute = |user| self.run(user, &self.validator.attempt(user)?).filter(|ruling| ruling.evidence.is_some());
        users.iter().filter(is_affected).take(MAX_USERS).find_map(refute)
    }

    /// Runs a function, and returns a ruling if some run differs.
    fn run(&self, name: &Name, attempt: &Attempt) -> Option<Ruling> {
        let refutation = match self.validator.refute(name, attempt) {
            Refutation::Excused(Excuse::Local, divergence) if self.change.is_intraprocedural => {
                Refutation::Found(divergence)
            }
            other => other,
        };
        match refutation {
            Refutation::Found(divergence) => {
                // If the run that differs is of a caller, any changed function may be the cause, so the caller is
                // blamed.
                let run = &divergence.trial.function;
                let function = if self.change.functions.len() > 1 { run.clone() } else { name.clone() };
                let through = if function == *run { String::new() } else { format!("through @{}: ", Quoted(run)) };
                let verdict = Verdict::Refuted { difference: format!("{through}{}", divergence.difference) };
                Some(Ruling { function, verdict, evidence: Some(Evidence { modules: self.texts.clone(), divergence }) })
            }
            Refutation::Excused(excuse, divergence) => {
                Some(Ruling::unknown(name, format!("a run differs, but {excuse}\n{}", divergence.difference)))
            }
            Refutation::None => None,
        }
    }
}

fn read([before, after]: &[Vec<u8>; 2]) -> Result<[Module; 2], String> {
    let read =
        |text: &[u8], side| Module::parse(text).map_err(|error| format!("the {side} cannot be read: {}", error.cause));
    Ok([read(before, "original")?, read(after, "result")?])
}
