//! Remarks on the values that were replaced. Names are those of the function just before the round.

use thimble_certificate::Proof;
use thimble_ir::{Function, MetadataKind, Printer};

use super::{Finding, Simpler};
use crate::RemarkKind;
use crate::remark::rewrites::describe_proof;
use crate::rounds::Rounds;

/// `function` is a scratch copy, because a constant must be added to a function before it can be printed.
pub(in crate::vrp) fn on_replacements(mut function: Function, plans: &[(Finding, Proof)], rounds: &mut Rounds<'_, '_>) {
    let replacement = |(finding, _): &(Finding, Proof)| match finding.new {
        Simpler::Constant(pattern) => Ok(function.integer(function[finding.old].ty, pattern)),
        Simpler::Operand(value) | Simpler::Arm(value) => Ok(value),
        Simpler::Plain(operator) => Err(operator),
    };
    let replacements: Vec<_> = plans.iter().map(replacement).collect();
    let printer = Printer::new(&function);
    for ((finding, proof), replacement) in plans.iter().zip(replacements) {
        let instruction = finding.only.map_or(finding.old, |(user, _)| user);
        let block = function.block_of(instruction).expect("what is replaced, or its user, is an instruction");
        let new = replacement.map_or_else(|plain| format!("a plain {plain}"), |new| printer.value(new).to_string());
        let mut details = vec![("Value", printer.value(finding.old).to_string()), ("Replacement", new)];
        details.extend(finding.only.map(|_| ("Use", printer.block(block).to_string())));
        details.push(("Proof", describe_proof(&function, &printer, proof, rounds)));
        let location = function[instruction].attachments.get(MetadataKind::Debug).cloned();
        rounds.remark(RemarkKind::Passed, "Replaced", || (Some((block, location)), details));
    }
}
