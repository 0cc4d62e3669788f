//! How much a sound function says: against the best that its facts allow, or against an older version of itself.

mod best;
mod comparison;

pub use self::best::is_best;
pub use self::comparison::compare;
use crate::{Effort, Error, Subject, Transfer, Verdict, prove};

/// The verdict of `judge` on a function that is not refuted. An unsound answer can be as tight as it likes, so nothing is
/// proved of a function whose soundness is not.
fn if_sound(
    subject: &Subject,
    transfer: &Transfer,
    budget: Effort,
    judge: impl FnOnce() -> Verdict,
) -> Result<Verdict, Error> {
    let soundness = prove(subject, transfer, budget)?;
    if let Verdict::Refuted(_) = soundness {
        return Ok(soundness);
    }
    Ok(match (judge(), soundness) {
        (Verdict::Proved { claim, .. }, Verdict::Unknown { reason, tested }) => {
            Verdict::Unknown { reason: format!("{claim} if it is sound, but {reason}"), tested }
        }
        (Verdict::Proved { claim, queries }, Verdict::Proved { queries: of_soundness, .. }) => {
            Verdict::Proved { claim, queries: [of_soundness, queries].concat() }
        }
        (verdict, _) => verdict,
    })
}

fn unknown(reason: impl ToString) -> Verdict {
    Verdict::Unknown { reason: reason.to_string(), tested: 0 }
}
