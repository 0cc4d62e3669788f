//! Value-range propagation: folds what ranges and relations decide on every path.
//!
//! The first round replaces values: by constants, by the arm that a select takes, and by the operand that a mask or a
//! minimum leaves unchanged. The second removes the successors that branches and switches never take.

mod cases;
mod ends;
mod values;

use thimble_certificate::Proof;
use thimble_ir::{Block, Dominators, Function, Op};
use thimble_ranger::{Argument, Ranger};

use crate::copier::{self, Shortcut};
use crate::remark::rewrites::on_shortcuts;
use crate::rounds::{Checked, Rounds};
use crate::tidy;

/// A block, and an upper bound on the number of successors that it can take.
type Narrowed = (Block, usize);

/// Only the last run in a pipeline pays for linear relations and for the ranger's full precision.
pub(crate) fn run(function: &mut Function, rounds: &mut Rounds<'_, '_>, is_last: bool) -> Checked<()> {
    ends::run(function, rounds)?;
    let dominators = function.dominators();
    let settings = if is_last { rounds.ranger_settings() } else { rounds.ranger_settings().quickly() };
    let ranger = Ranger::new(function, &dominators, settings);
    let findings = values::find(function, &dominators, &ranger, is_last);
    let is_switch = |block: &&Block| matches!(function[function.terminator(**block)].op, Op::Switch);
    let switches = dominators.reverse_postorder().iter().filter(is_switch);
    let mut narrowed: Vec<Narrowed> = switches.map(|&block| (block, ranger.choices(block).successors.len())).collect();
    narrowed.retain(|&(block, count)| (1..function.successors(block).len()).contains(&count));
    let (proofs, facts) = rounds.certify(&ranger, findings.iter().map(|finding| &finding.argument));
    rounds.note_budget(&ranger);
    let described = (rounds.options.remarks && !findings.is_empty()).then(|| function.clone());
    let plans = findings.into_iter().zip(proofs).collect();
    let replaced = rounds.apply(function, plans, facts, values::apply)?;
    if let Some(before) = described {
        values::remarks::on_replacements(before, &replaced, rounds);
    }
    if drop_labels(function, &dominators, narrowed, rounds)? || !replaced.is_empty() {
        tidy::run(function, rounds)?;
    }
    Ok(())
}

/// Folds the branches on constants, and prunes these switches. Tells whether anything changed.
fn drop_labels(
    function: &mut Function,
    dominators: &Dominators,
    mut narrowed: Vec<Narrowed>,
    rounds: &mut Rounds<'_, '_>,
) -> Checked<bool> {
    let is_constant =
        |block: &&Block| function.condition(**block).is_some_and(|condition| function.as_integer(condition).is_some());
    narrowed.retain(|(block, _)| !is_constant(&block));
    narrowed.extend(dominators.reverse_postorder().iter().filter(is_constant).map(|&block| (block, 1)));
    if narrowed.is_empty() {
        return Ok(false);
    }
    // The proofs must refer to the function as it is after the first round. A quick ranger nearly always finds them
    // again.
    let choose = |settings| {
        let ranger = Ranger::new(function, dominators, settings);
        let choices: Vec<_> = narrowed.iter().map(|&(block, _)| (block, ranger.choices(block))).collect();
        (ranger, choices)
    };
    let (mut ranger, mut choices) = choose(rounds.ranger_settings().quickly());
    if choices.iter().zip(&narrowed).any(|((_, choices), &(_, count))| choices.successors.len() > count) {
        (ranger, choices) = choose(rounds.ranger_settings());
    }
    choices.retain(|(block, choices)| (1..function.successors(*block).len()).contains(&choices.successors.len()));
    let arguments: Vec<_> = choices.iter().map(|(_, choices)| Argument::From(choices.why)).collect();
    let (proofs, facts) = rounds.certify(&ranger, arguments.iter());
    let shortcut = |((block, choices), proof): ((Block, thimble_ranger::Choices), Proof)| {
        Shortcut::everywhere(function, dominators, block, choices.successors, proof)
    };
    let shortcuts = choices.into_iter().zip(proofs).map(shortcut).collect();
    let described = rounds.options.remarks.then(|| function.clone());
    let applied = rounds.apply(function, shortcuts, facts, copier::apply)?;
    if let Some(before) = described {
        on_shortcuts(&before, &applied, rounds);
    }
    Ok(!applied.is_empty())
}
