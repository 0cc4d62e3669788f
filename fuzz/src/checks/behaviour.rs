//! Checks the passes against the interpreter, with the oracle off.

use rustc_hash::FxHashMap;
use thimble_ir::{Function, Module, verify};
use thimble_passes::{Loops, Options, Pass, optimize};
use thimble_reference::threader;

use super::loops::Shape;
use crate::case::Originals;
use crate::subject::generalize;
use crate::{Case, Failure, Kind, Outcome};

/// Something that rewrites functions.
#[derive(Clone, Copy)]
enum Optimizer {
    Pipeline,
    Alone(Pass),
    Reference,
}

/// Tests the default pipeline in both loop modes.
pub(super) fn pipeline(case: &Case) -> Outcome {
    test_all(case, [Optimizer::Pipeline])
}

/// Tests each pass alone, and the reference threader, in both loop modes.
pub(super) fn each_pass(case: &Case) -> Outcome {
    test_all(case, [Optimizer::Reference].into_iter().chain(Pass::ALL.iter().map(|&pass| Optimizer::Alone(pass))))
}

fn test_all(case: &Case, optimizers: impl IntoIterator<Item = Optimizer>) -> Outcome {
    let mut tester = Tester { originals: Originals::new(case), outcomes: FxHashMap::default() };
    let tests = optimizers.into_iter().flat_map(|optimizer| [(optimizer, Loops::Keep), (optimizer, Loops::Free)]);
    let untested = Outcome::Unjudged { changed: false };
    tests.fold(untested, |outcome, (optimizer, loops)| outcome.and_then(|| tester.test(optimizer, loops)))
}

struct Tester<'c> {
    originals: Originals<'c>,
    /// By the text of each result so far. The two loop modes mostly give the same one. The text is what a user gets, so
    /// results that print alike count as the same.
    outcomes: FxHashMap<Vec<u8>, Outcome>,
}

impl Tester<'_> {
    fn test(&mut self, optimizer: Optimizer, loops: Loops) -> Outcome {
        let case = self.originals.case;
        let mut after = case.module.clone();
        after.functions_mut().iter_mut().for_each(|function| optimizer.run(function, loops));
        let fault = invalidity(&after).or_else(|| (loops == Loops::Keep).then(|| changed_loops(case, &after))?);
        match fault.map_or_else(|| self.compare(&after), Outcome::from) {
            Outcome::Failed(failure) => {
                let mode = format!("{loops:?}").to_lowercase();
                let detail = format!("opt {} --loops {mode}: {}", optimizer.flags(), failure.detail);
                Failure { detail, ..*failure }.into()
            }
            outcome => outcome,
        }
    }

    fn compare(&mut self, after: &Module) -> Outcome {
        self.outcomes.entry(after.to_bytes()).or_insert_with(|| self.originals.compare(after)).clone()
    }
}

fn invalidity(after: &Module) -> Option<Failure> {
    let error = after.functions().iter().find_map(|function| verify(function).err())?.to_string();
    Some(Failure::new(Kind::InvalidIr, generalize(&error), error))
}

fn changed_loops(case: &Case, after: &Module) -> Option<Failure> {
    let mut pairs = case.module.functions().iter().zip(after.functions()).filter(|(_, new)| new.is_edited());
    pairs.find_map(|(old, new)| {
        let (old, new) = (Shape::of(old), Shape::of(new));
        let failure = Failure::new(Kind::Disagreement, new.excess_over(&old)?, format!("{old:?} became {new:?}"));
        Some(Failure { after: Some(after.to_bytes()), ..failure })
    })
}

impl Optimizer {
    fn run(self, function: &mut Function, loops: Loops) {
        let options = options(loops);
        let is_done = match self {
            Self::Pipeline => optimize(function, Pass::DEFAULT_PIPELINE, &options, None).is_ok(),
            Self::Alone(pass) => optimize(function, &[pass], &options, None).is_ok(),
            Self::Reference => threader::thread(function, loops == Loops::Keep, None).is_ok(),
        };
        assert!(is_done, "only a checker can refute");
    }

    /// The flags that make `thimble opt` do the same.
    fn flags(self) -> String {
        match self {
            Self::Pipeline => "--no-check".to_owned(),
            Self::Alone(pass) => format!("--no-check --passes {pass}"),
            Self::Reference => "--no-check --engine reference".to_owned(),
        }
    }
}

pub(super) fn options(loops: Loops) -> Options {
    Options::default().with_loops(loops)
}
