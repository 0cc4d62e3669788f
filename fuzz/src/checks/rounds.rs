//! Records the rounds of rewrites that passes hand to a checker, and checks a round against the interpreter.

use thimble_certificate::{Certificate, Checker, Verdict};
use thimble_ir::{Function, GlobalKind, Module};
use thimble_passes::{Loops, Pass};

use crate::case::Originals;
use crate::{Case, Failure, Outcome};

/// What a checker is given.
#[derive(Clone)]
pub(super) struct Round {
    pub before: Function,
    pub after: Function,
    pub certificate: Certificate,
}

/// A checker that records the rounds that an inner checker proves. Without an inner checker it accepts every round.
pub(super) struct Recorder<'a> {
    pub checker: Option<&'a mut dyn Checker>,
    pub rounds: Vec<Round>,
}

impl Checker for Recorder<'_> {
    fn check(&mut self, before: &Function, after: &Function, certificate: &Certificate) -> Verdict {
        let verdict =
            self.checker.as_mut().map_or(Verdict::Proved, |checker| checker.check(before, after, certificate));
        if verdict == Verdict::Proved {
            self.rounds.push(Round { before: before.clone(), after: after.clone(), certificate: certificate.clone() });
        }
        verdict
    }
}

/// The passes and the loop mode for a case: usually the default pipeline, and otherwise a rotation of all passes.
pub(super) fn schedule(case: &Case) -> (Vec<Pass>, Loops) {
    let mut all = Pass::ALL.to_vec();
    all.rotate_left((case.seed >> 8) as usize % Pass::ALL.len());
    let passes = if case.seed & 6 == 0 { all } else { Pass::DEFAULT_PIPELINE.to_vec() };
    (passes, if case.seed & 1 == 0 { Loops::Keep } else { Loops::Free })
}

impl Round {
    /// Runs the case's trials with the function before and with the function after. Both must be valid.
    pub fn compare(&self, case: &Case) -> Outcome {
        let (before, after) = self.within(case);
        before.compare(&after)
    }

    /// The failure of a run that shows the round to be wrong. Both functions must be valid.
    pub fn refutation(&self, case: &Case) -> Option<Box<Failure>> {
        let (before, after) = self.within(case);
        Originals::new(&before).refutation(&after)
    }

    /// The case as it is before the round, with the trials that may reach its function, and the module afterwards.
    fn within(&self, case: &Case) -> (Case, Module) {
        let with = |version: &Function| {
            let mut module = case.module.clone();
            let is_same = |function: &&mut Function| function.signature().name == version.signature().name;
            *module.functions_mut().iter_mut().find(is_same).expect("a round is of one of them") = version.clone();
            module
        };
        let name = &self.before.signature().name;
        let trials =
            case.trials.iter().filter(|trial| may_reach(&case.module, &trial.function, name)).cloned().collect();
        (Case { module: with(&self.before), trials, ..*case }, with(&self.after))
    }

    /// The kind of its rewrite, in a word.
    pub fn kind(&self) -> String {
        format!("{:?}", self.certificate.rewrite)
            .chars()
            .take_while(char::is_ascii_alphabetic)
            .collect::<String>()
            .to_lowercase()
    }

    /// A readable dump of the whole round.
    pub fn describe(&self) -> String {
        format!("before the round:\n{}\nafter it:\n{}\n{:?}", self.before, self.after, self.certificate)
    }
}

/// Whether a run of one function may enter another. A call through a pointer or an alias may enter any.
fn may_reach(module: &Module, start: &str, goal: &str) -> bool {
    let (mut reached, mut next) = (vec![start], 0);
    while let Some(&name) = reached.get(next) {
        if name == goal || module.global(name).is_some_and(|global| global.kind != GlobalKind::Function) {
            return true;
        }
        if let Some(function) = module.function(name) {
            for call in function.all_instructions().filter(|&value| function.call(value).is_some()) {
                let Some(callee) = function.callee_name(call).map(|name| &**name) else { return true };
                reached.extend((!reached.contains(&callee)).then_some(callee));
            }
        }
        next += 1;
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_calls_reach_a_function() {
        let module = Module::parse(
            "@other = alias void (), ptr @goal
             declare void @outside()
             define void @goal() { ret void }
             define void @direct() { call void @goal() ret void }
             define void @nested() { call void @direct() ret void }
             define void @indirect(ptr %p) { call void %p() ret void }
             define void @aliased() { call void @other() ret void }
             define void @apart() { call void @outside() call void @apart() ret void }",
        )
        .unwrap();
        for start in ["goal", "direct", "nested", "indirect", "aliased", "apart"] {
            assert_eq!(may_reach(&module, start, "goal"), start != "apart", "{start}");
        }
    }
}
