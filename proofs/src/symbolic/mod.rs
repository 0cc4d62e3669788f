//! Runs a claim on symbolic words, once for each path through its branches, and asserts its negation in SMT-LIB.
//!
//! With paths whose conditions are `c₁ … cₙ` and whose claims are `p₁ … pₙ`, the last assertion of a query is
//! `(c₁ ∧ ¬p₁) ∨ … ∨ (cₙ ∧ ¬pₙ) ∨ ¬(c₁ ∨ … ∨ cₙ)`. So `unsat` also shows that the paths cover all inputs.
//! No path is pruned: one that cannot be taken merely adds a false case. A path that panics has the claim `false`.

pub(crate) mod integer;
pub(crate) mod lemmas;
mod numbers;
pub(crate) mod real;
pub(crate) mod script;
pub(crate) mod vector;
pub(crate) mod whole;

use std::panic::{AssertUnwindSafe, catch_unwind};

use lemmas::Lemma;
pub(crate) use numbers::Numbers;
use script::{GiveUp, Script, Truth};
use thimble_range::kernel::KernelWord;
use thimble_word::Bit;

use crate::claims::{Case, Claim, Size};
use crate::widths::Shape;

/// A claim with more paths than this is abandoned. No kernel of Thimble has a tenth as many.
const MAX_PATHS: usize = 4096;

/// Above this width, a proof over bit-vectors uses a separate query for each path.
const WIDEST_TOGETHER: u32 = 32;

/// A word whose operations write terms into a [`Script`].
pub(crate) trait Symbolic<'a>: KernelWord<Bit = Truth<'a>> {
    /// Whether it has the bitwise operators.
    const HAS_BITS: bool;

    /// A word that may have any value.
    fn variable(script: &'a Script, name: &str, width: u32) -> Self;

    /// Adds an instance of a lemma about integers, if these words are encoded as integers.
    fn cite(_script: &'a Script, _lemma: &Lemma, _arguments: &[Self]) {}

    /// Adds the lemmas that relate the abstracted operations of the run that just ended.
    fn relate_applications(script: &'a Script);
}

/// A question for a solver.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Query {
    /// The SMT-LIB logic.
    pub logic: &'static str,
    /// Declarations, and assertions of all that is assumed.
    pub premises: String,
    /// The assertion that the claim fails.
    pub failure: String,
    /// The inputs' names and widths.
    pub variables: Vec<(String, u32)>,
}

impl Query {
    /// A script that stands alone.
    pub(crate) fn text(&self, title: &str) -> String {
        format!("; {title}\n(set-logic {})\n{}{}(check-sat)\n", self.logic, self.premises, self.failure)
    }
}

/// The queries that together refute the failure of `claim`; none if it claims nothing on any path.
pub(crate) fn encode<'a, W: Symbolic<'a>>(
    script: &'a Script,
    claim: &impl Claim,
    shape: Shape,
) -> Result<Vec<Query>, GiveUp> {
    let never = script.literal(false);
    let (mut covered, mut panics, mut wrong) = (never, never, Vec::new());
    let mut case = SymbolicCase { script, shape, assumed: never.not(), given: never.not() };
    for _ in 0..MAX_PATHS {
        (case.assumed, case.given) = (never.not(), never.not());
        let holds = catch_unwind(AssertUnwindSafe(|| claim.holds::<W>(&mut case)));
        W::relate_applications(script);
        let condition = script.path_condition();
        covered = covered.or(&condition);
        match holds.map_err(|payload| payload.downcast::<GiveUp>()) {
            Ok(holds) => wrong.extend(Some(condition.and(&holds.not())).filter(|wrong| *wrong != never)),
            Err(Ok(give_up)) => return Err(*give_up),
            Err(Err(_)) => panics = panics.or(&condition),
        }
        if !script.next_path() {
            // Wide circuits are much easier one path at a time.
            let together = if W::HAS_BITS && shape.main > WIDEST_TOGETHER { 1 } else { MAX_PATHS };
            if let Some(first) = wrong.first_mut() {
                *first = first.or(&covered.not());
            }
            let failures = wrong.chunks(together).map(|paths| paths.iter().fold(never, |any, path| any.or(path)));
            let answers = failures.map(|failure| script.query(case.assumed.and(&case.given), failure));
            // A kernel must not panic even where the operation has no result, so `given` is no premise here.
            let panics = (panics != never).then(|| script.query(case.assumed, panics.or(&covered.not())));
            return Ok(panics.into_iter().chain(answers).collect());
        }
    }
    Err(GiveUp::TooManyPaths)
}

struct SymbolicCase<'a> {
    script: &'a Script,
    shape: Shape,
    assumed: Truth<'a>,
    given: Truth<'a>,
}

impl<'a> SymbolicCase<'a> {
    /// Premises are stated once for all paths, so they must come before the first branch.
    fn extended(&self, premises: Truth<'a>, condition: Truth<'a>) -> Truth<'a> {
        if self.script.has_branched() { GiveUp::LatePremise.now() } else { premises.and(&condition) }
    }
}

impl<'a, W: Symbolic<'a>> Case<W> for SymbolicCase<'a> {
    fn width(&self, size: Size) -> u32 {
        self.shape.width(size)
    }

    fn value(&mut self, name: &str, size: Size) -> W {
        W::variable(self.script, name, self.shape.width(size))
    }

    fn assume(&mut self, condition: Truth<'a>) {
        self.assumed = self.extended(self.assumed, condition);
    }

    fn given(&mut self, condition: Truth<'a>) {
        self.given = self.extended(self.given, condition);
    }

    fn has_bits(&self) -> bool {
        W::HAS_BITS
    }

    fn cite(&mut self, lemma: &Lemma, arguments: &[W]) {
        W::cite(self.script, lemma, arguments);
    }
}
