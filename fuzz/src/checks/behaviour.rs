//! Checks the passes against the interpreter, with the oracle off.

use thimble_ir::{Function, Module, verify};
use thimble_passes::{Loops, Options, Pass, optimize};
use thimble_reference::threader;

use super::loops::Shape;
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
    in_both_modes(case, Optimizer::Pipeline)
}

/// Tests each pass alone, and the reference threader, in both loop modes.
pub(super) fn each_pass(case: &Case) -> Outcome {
    let alone = Pass::ALL.iter().map(|&pass| Optimizer::Alone(pass));
    alone
        .fold(in_both_modes(case, Optimizer::Reference), |outcome, pass| outcome.and_then(|| in_both_modes(case, pass)))
}

fn in_both_modes(case: &Case, optimizer: Optimizer) -> Outcome {
    test(case, optimizer, Loops::Keep).and_then(|| test(case, optimizer, Loops::Free))
}

fn test(case: &Case, optimizer: Optimizer, loops: Loops) -> Outcome {
    let mut after = case.module.clone();
    after.functions_mut().iter_mut().for_each(|function| optimizer.run(function, loops));
    let fault = invalidity(&after).or_else(|| (loops == Loops::Keep).then(|| changed_loops(case, &after))?);
    match fault.map_or_else(|| case.compare(&after), Outcome::from) {
        Outcome::Failed(failure) => {
            let detail = format!(
                "opt {} --loops {}: {}",
                optimizer.flags(),
                format!("{loops:?}").to_lowercase(),
                failure.detail
            );
            Failure { detail, ..*failure }.into()
        }
        outcome => outcome,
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
