//! Remarks on what was threaded and what was refused. Names are those of the function just before the round.

use thimble_ir::{Block, Function, Printer};

use super::policy::Refusal;
use crate::RemarkKind;
use crate::remark::location_of;
pub(super) use crate::remark::rewrites::on_shortcuts;
use crate::rounds::Rounds;

pub(super) fn on_refusals(function: &Function, refusals: &[(Block, Refusal)], rounds: &mut Rounds<'_, '_>) {
    let printer = Printer::new(function);
    for &(block, refusal) in refusals {
        let details = vec![("Branch", printer.block(block).to_string()), ("Reason", refusal.to_string())];
        rounds.remark(RemarkKind::Missed, refusal.name(), || (location_of(function, block), details));
    }
}
