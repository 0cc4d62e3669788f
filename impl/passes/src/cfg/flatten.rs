//! If-conversion: moves the blocks of a region into its head. No other code speculates instructions.

use rustc_hash::FxHashMap;
use thimble_certificate::{Region, Rewrite};
use thimble_ir::{
    AttachmentKind, Attachments, Block, Dominators, Function, LoopNest, MetadataKind, Node, Op, Printer, Profile,
    Target, Type, Value,
};

use super::formula::Step;
use super::records;
use super::region::{Plan, Planner};
use crate::RemarkKind;
use crate::frequency::Frequencies;
use crate::remark::location_of;
use crate::rounds::{Checked, Rounds};
use crate::tidy::forget_deleted_values;
use crate::uses::Uses;

/// What the weights of a merged branch add up to.
const TOTAL_WEIGHT: f64 = (1 << 20) as f64;

pub(super) fn run(function: &mut Function, dominators: &Dominators, rounds: &mut Rounds<'_, '_>) -> Checked<bool> {
    let nest = LoopNest::new(function, dominators);
    let frequencies = Frequencies::new(function, dominators, &nest);
    let plans =
        Planner::new(function, dominators, &nest, &frequencies, &Uses::new(function), rounds.options.loops).plans();
    if plans.is_empty() {
        return Ok(false);
    }
    if rounds.options.remarks {
        let printer = Printer::new(function);
        plans.iter().for_each(|plan| remark_on(function, &printer, plan, rounds));
    }
    let apply = |function: &mut Function| {
        let regions: Vec<Region> = plans.iter().map(|plan| flatten(function, plan)).collect();
        function.remove_blocks(&plans.iter().flat_map(|plan| &plan.blocks).copied().collect::<Vec<_>>());
        forget_deleted_values(function);
        Rewrite::Speculate(regions)
    };
    rounds.apply_plainly(function, apply).map(|()| true)
}

fn remark_on(function: &Function, printer: &Printer<'_>, plan: &Plan, rounds: &mut Rounds<'_, '_>) {
    rounds.remark(RemarkKind::Passed, if plan.condition.is_some() { "Merged" } else { "Speculated" }, || {
        let blocks: Vec<String> = plan.blocks.iter().map(|&block| printer.block(block).to_string()).collect();
        let details = [printer.block(plan.head).to_string(), blocks.join(", "), format!("{:.2}", plan.saving)];
        (location_of(function, plan.head), ["Branch", "Blocks", "Saving"].into_iter().zip(details).collect())
    });
}

fn flatten(function: &mut Function, plan: &Plan) -> Region {
    let (head, branch, profile) = (plan.head, function.terminator(plan.head), profile_of(function, plan));
    let mut records = Vec::new();
    for &block in &plan.blocks {
        records.extend(records::for_all_paths(function, block));
        function.take_instructions(block);
    }
    function.retain_instructions(head, |value| value != branch);
    let attachments = function[branch]
        .attachments
        .filtered(|kind| matches!(kind, AttachmentKind::Known(MetadataKind::Debug | MetadataKind::Loop)));
    let line = attachments.filtered(|kind| kind.is(MetadataKind::Debug));
    let mut writer = Writer { function, plan, line, values: vec![None; plan.steps.len()] };
    let phis = writer.move_instructions();
    let inputs: Vec<Vec<Value>> =
        plan.exits.iter().map(|exit| exit.inputs.iter().map(|&step| writer.value(step)).collect()).collect();
    let condition = plan.condition.map(|step| writer.value(step));
    function.insert(head, function.instructions(head).len(), &records);
    let op = if condition.is_some() { Op::Branch } else { Op::Jump };
    function.append(head, Node { attachments, ..Node::new(op, Type::Void, condition.as_slice()) });
    connect(function, plan, profile, &inputs);
    Region { head, blocks: plan.blocks.clone(), phis }
}

/// A merged branch has weights if one of the original branches had. They count as measured only if all of those were.
fn profile_of(function: &Function, plan: &Plan) -> Profile {
    let branches = plan.blocks.iter().chain([&plan.head]).filter(|&&block| function.condition(block).is_some());
    let profiles: Vec<Profile> = branches.map(|&block| function.profile(block)).collect();
    let common = profiles.iter().all(|&profile| profile == profiles[0]).then_some(profiles[0]);
    plan.condition.map_or(Profile::None, |_| common.unwrap_or(Profile::Expected))
}

fn connect(function: &mut Function, plan: &Plan, profile: Profile, inputs: &[Vec<Value>]) {
    let total = if profile == Profile::None { 0.0 } else { TOTAL_WEIGHT };
    let target =
        |block: Block, probability: f64| Target { block, case: 0, weight: (probability * total).round() as u32 };
    let targets: Vec<Target> = plan.exits.iter().map(|exit| target(exit.block, exit.probability)).collect();
    function.set_targets(plan.head, &targets, profile);
    for (successor, (exit, inputs)) in plan.exits.iter().zip(inputs).enumerate() {
        let edge = function.successors(plan.head)[successor].edge;
        for (index, &input) in inputs.iter().enumerate() {
            function.set_phi_input(function.instructions(exit.block)[index], edge, input);
        }
    }
}

/// Appends instructions to a head.
struct Writer<'a> {
    function: &'a mut Function,
    plan: &'a Plan,
    /// The source line of the head's branch, which the new instructions take over.
    line: Attachments,
    /// The value of each step that has been emitted.
    values: Vec<Option<Value>>,
}

impl Writer<'_> {
    /// Returns each phi with the value that replaces it.
    fn move_instructions(&mut self) -> Vec<(Value, Value)> {
        let (head, mut phis, mut replacements) = (self.plan.head, Vec::new(), FxHashMap::default());
        for &(value, step) in &self.plan.moved {
            if let Some(step) = step {
                phis.push((value, *replacements.entry(value).or_insert(self.value(step))));
                continue;
            }
            let node = self.function.node_mut(value);
            node.operands.iter_mut().for_each(|operand| *operand = *replacements.get(operand).unwrap_or(operand));
            // A debugger must not stop at a line that the source skips.
            node.attachments = node.attachments.filtered(|kind| !kind.is(MetadataKind::Debug));
            self.function.insert(head, self.function.instructions(head).len(), &[value]);
        }
        phis
    }

    fn value(&mut self, step: usize) -> Value {
        if let Some(value) = self.values[step] {
            return value;
        }
        let value = match self.plan.steps[step] {
            Step::Value(value) => value,
            Step::Integer(ty, pattern) => self.function.integer(ty, pattern),
            Step::Apply(opcode, ty, ref operands) => {
                let operands: Vec<Value> = operands.iter().map(|&operand| self.value(operand)).collect();
                let node =
                    Node { attachments: self.line.clone(), ..Node::new(Op::Integer(opcode.into()), ty, &operands) };
                self.function.append(self.plan.head, node)
            }
        };
        *self.values[step].insert(value)
    }
}
