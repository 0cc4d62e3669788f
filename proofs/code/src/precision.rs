//! The precision of a sound function, compared with the best that its facts can express or with an older version.

mod best;
mod comparison;

pub use self::best::is_best;
pub use self::comparison::compare;
use crate::{Effort, Error, Subject, Transfer, Verdict, prove};

/// The verdict of `judge`, unless the function's soundness is refuted. An unsound answer can be arbitrarily tight, so
/// nothing is proved about a function whose soundness is not proved.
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
