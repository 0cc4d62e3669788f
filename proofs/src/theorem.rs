//! How a claim becomes a verdict: it is proved for all widths over the integers if possible, and otherwise width by
//! width.
//!
//! "Proved" requires that every query is unsatisfiable, that some input satisfies the premises, and that all lemmas are
//! proved. "Refuted" requires a failure on machine words. Anything else is unknown.

use std::fmt;
use std::sync::OnceLock;

use crate::claims::Claim;
use crate::replay::{Counterexample, replay};
use crate::solver::{self, Answer};
use crate::symbolic::integer::{self, Integer};
use crate::symbolic::script::{Functions, Script};
use crate::symbolic::vector::{Vector, division_by_powers};
use crate::symbolic::{Query, encode, lemmas};
use crate::widths::{Coverage, Widths};

/// What became of a theorem.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum Verdict {
    /// It holds at these widths.
    Proved(Coverage),
    /// The kernel always answers "anything", so there is nothing to prove.
    Trivial,
    /// It fails, also on machine words.
    Refuted(Counterexample),
    /// Neither, for this reason.
    Unknown(String),
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Proved(coverage) => write!(out, "proved for {coverage}"),
            Self::Trivial => out.write_str("claims nothing"),
            Self::Refuted(counterexample) => write!(out, "refuted by a {counterexample}"),
            Self::Unknown(reason) => write!(out, "unknown: {reason}"),
        }
    }
}

/// An SMT-LIB script that stands alone, ends by asserting that its claim fails, and was found unsatisfiable.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evidence {
    /// Unique within the theorem's group, and fit for a file's name.
    pub name: String,
    /// The script.
    pub text: String,
}

/// Takes each query that was found unsatisfiable, with a word for the part of the theorem that it is.
pub(crate) type Record<'a> = &'a mut dyn FnMut(&str, &Query);

type Procedure = dyn Fn(Widths, Record<'_>) -> Verdict + Send + Sync;

/// Something to prove.
pub struct Theorem {
    /// An operator's name in LLVM, or one of the [`crate::FOUNDATIONS`].
    pub group: &'static str,
    /// Unique within the group, such as `add nuw: backward 0, intervals`.
    pub name: String,
    procedure: Box<Procedure>,
}

impl Theorem {
    pub(crate) fn new(
        group: &'static str,
        name: String,
        procedure: impl Fn(Widths, Record<'_>) -> Verdict + Send + Sync + 'static,
    ) -> Self {
        Self { group, name, procedure: Box::new(procedure) }
    }

    pub(crate) fn of_claim(group: &'static str, name: String, claim: impl Claim + Send + Sync + 'static) -> Self {
        Self::new(group, name, move |widths, record| prove_claim(&claim, widths, record))
    }

    /// A theorem that is given as its queries.
    pub(crate) fn of_queries(
        group: &'static str,
        name: String,
        coverage: Coverage,
        queries: impl Fn() -> Vec<Query> + Send + Sync + 'static,
    ) -> Self {
        Self::new(group, name, move |_, record| prove_queries(&queries(), &coverage, record))
    }

    /// Tries to prove it, and hands `keep` the script of each part that was proved.
    pub fn prove(&self, widths: Widths, mut keep: impl FnMut(Evidence)) -> Verdict {
        (self.procedure)(widths, &mut |part, query| {
            let title = format!("{}, {part}", self.name);
            let words: Vec<_> = title.split([' ', ',', ':']).filter(|word| !word.is_empty()).collect();
            keep(Evidence { name: words.join("-"), text: query.text(&title) });
        })
    }
}

pub(crate) fn prove_queries(queries: &[Query], coverage: &Coverage, record: Record<'_>) -> Verdict {
    for (part, query) in (1..).map(|number| format!("part {number}")).zip(queries) {
        match solver::refute(query) {
            Answer::Unsatisfiable if solver::has_premises_met(query) => record(&part, query),
            _ => return Verdict::Unknown(format!("the solver did not confirm {part}")),
        }
    }
    Verdict::Proved(coverage.clone())
}

pub(crate) fn prove_claim(claim: &impl Claim, widths: Widths, record: Record<'_>) -> Verdict {
    given_lemmas(for_all_widths(claim, record).unwrap_or_else(|| width_by_width(claim, widths, record)))
}

/// A verdict that rests on the lemmas, which are proved once.
pub(crate) fn given_lemmas(verdict: Verdict) -> Verdict {
    match verdict {
        Verdict::Proved(_) if !lemmas_hold() => Verdict::Unknown("the solver did not confirm a lemma".to_owned()),
        verdict => verdict,
    }
}

fn lemmas_hold() -> bool {
    static HOLD: OnceLock<bool> = OnceLock::new();
    let holds = |query: Query| matches!(solver::refute(&query), Answer::Unsatisfiable);
    *HOLD.get_or_init(|| lemmas::ALL.iter().flat_map(|lemma| lemma.proof()).chain([division_by_powers()]).all(holds))
}

fn for_all_widths(claim: &impl Claim, record: Record<'_>) -> Option<Verdict> {
    let script = Script::new(Functions::Abstract);
    integer::start(&script, None);
    let queries = encode::<Integer>(&script, claim, claim.domain().symbolic()?).ok()?;
    let Some(last) = queries.last() else { return Some(Verdict::Trivial) };
    let holds = queries.iter().all(|query| matches!(solver::refute(query), Answer::Unsatisfiable));
    (holds && solver::has_premises_met(last)).then(|| {
        record_all("all widths", &queries, record);
        Verdict::Proved(Coverage::AllWidths)
    })
}

/// Goes on after a spurious counterexample, since a later width may still refute the claim.
fn width_by_width(claim: &impl Claim, widths: Widths, record: Record<'_>) -> Verdict {
    let shapes = claim.domain().shapes(widths);
    let (mut claims_something, mut premises_met, mut doubt) = (false, false, None);
    for &shape in &shapes {
        let queries = match encode::<Vector>(&Script::new(Functions::Abstract), claim, shape) {
            Ok(queries) => queries,
            Err(reason) => return Verdict::Unknown(format!("at {shape}, {reason}")),
        };
        let Some(last) = queries.last() else { continue };
        claims_something = true;
        match queries.iter().map(solver::refute).find(|answer| !matches!(answer, Answer::Unsatisfiable)) {
            None => {
                premises_met = premises_met || solver::has_premises_met(last);
                record_all(&shape.to_string(), &queries, record);
            }
            Some(Answer::Model(model)) => match replay(claim, shape, &model) {
                Some(counterexample) => return Verdict::Refuted(counterexample),
                None => {
                    doubt =
                        doubt.or(Some(format!("at {shape}, the solver's counterexample does not fail on the machine")))
                }
            },
            Some(_) => return Verdict::Unknown(format!("at {shape}, the solver gave up")),
        }
    }
    match doubt {
        Some(reason) => Verdict::Unknown(reason),
        None if !claims_something => Verdict::Trivial,
        None if !premises_met => Verdict::Unknown("no input meets its premises".to_owned()),
        None => Verdict::Proved(Coverage::of(&shapes)),
    }
}

fn record_all(widths: &str, queries: &[Query], record: Record<'_>) {
    match queries {
        [only] => record(widths, only),
        _ => (1..).zip(queries).for_each(|(number, query)| record(&format!("{widths}, part {number}"), query)),
    }
}

#[cfg(test)]
mod tests {
    use thimble_range::kernel::KernelWord;
    use thimble_word::Bit;

    use super::*;
    use crate::claims::{Case, Size};
    use crate::widths::Domain;

    enum Doubtful {
        ImpossiblePremise,
        PremiseAfterBranch,
        /// True, but above 8 bits the solver knows too little of products, and nothing of `or` on integers.
        SpuriousModel,
    }

    impl Claim for Doubtful {
        fn domain(&self) -> Domain {
            Domain::Any
        }

        fn holds<W: KernelWord>(&self, case: &mut dyn Case<W>) -> W::Bit {
            let a = case.value("a", Size::Main);
            match self {
                Self::ImpossiblePremise => case.assume(a.equals(&a.next())),
                Self::PremiseAfterBranch if !a.vanishes() => case.assume(a.is_zero()),
                Self::PremiseAfterBranch => {}
                Self::SpuriousModel => return a.or(&a).mul(&a.zero()).is_zero(),
            }
            a.is_zero().and(&a.equals(&a))
        }
    }

    #[test]
    fn doubt_is_neither_proof_nor_refutation() {
        for (claim, reason) in [
            (Doubtful::ImpossiblePremise, "no input meets its premises"),
            (Doubtful::PremiseAfterBranch, "at i1, it states a premise after a branch"),
            (Doubtful::SpuriousModel, "at i16, the solver's counterexample does not fail on the machine"),
        ] {
            assert_eq!(prove_claim(&claim, Widths::Common, &mut |_, _| {}), Verdict::Unknown(reason.to_owned()));
        }
    }

    #[test]
    fn a_query_that_the_solver_cannot_read_is_unknown() {
        let (premises, failure) = ("(assert (no-such-function 1))\n".to_owned(), "(assert false)\n".to_owned());
        let query = Query { logic: "QF_UFLIA", premises, failure, variables: Vec::new() };
        assert!(matches!(prove_queries(&[query], &Coverage::AllWidths, &mut |_, _| {}), Verdict::Unknown(_)));
    }
}
