//! Steers the generator towards cases that make an optimizer perform rare transformations.
//!
//! A campaign has a few epochs, which start at fixed case numbers. Before each epoch, the command optimizes a sample of
//! cases that depends only on the seed. The rarer the edits that the optimizer makes to a case, the higher its score
//! (its "earnings"), and features that correlate with high scores are drawn more often in that epoch. Every shard
//! therefore learns the same probabilities, and a case depends only on the seed, its number and the optimizer.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::OnceLock;

use arbitrary::Unstructured;
use rustc_hash::{FxBuildHasher, FxHashMap};
use thimble_ir::{Function, Module, Value};

use super::{Source, turn_of};
use crate::generator::Generator;
use crate::outline::{instruction_count, opcode};
use crate::{Case, External, Features, Subject, case_seed, entropy};

/// For each epoch after the first: how many cases a command has been given before the epoch starts, and the size of the
/// epoch's sample. Samples are optimized but not checked, and cost a few percent of the cases before them.
const EPOCHS: [(u64, u64); 3] = [(2048, 512), (16_384, 1024), (131_072, 4096)];
/// The number of the first case of a sample. No campaign gets that far.
const SAMPLE_START: u64 = 1 << 41;
const ENTROPY_BYTES: usize = 16 << 10;
/// No feature's probability is raised above this, because the presence of a feature may mask a bug.
const MAX_PERCENT: u8 = 90;
/// The weight, in cases, of the prior that a feature has no effect on the score.
const PRIOR_CASES: f64 = 6.0;

/// For each command and epoch, the percentage of cases that draw each feature.
pub type Learned = BTreeMap<String, Vec<BTreeMap<String, u8>>>;

/// A generator that learns from the commands that get its cases.
pub struct Steered {
    usual: Generator,
    /// The commands in the order of their turns, each with its generators for [`EPOCHS`].
    commands: Vec<(External, [OnceLock<Generator>; EPOCHS.len()])>,
}

impl Steered {
    /// There must be a command for each of the campaign's turns, or else one.
    pub fn new(usual: Generator, commands: impl IntoIterator<Item = External>) -> Self {
        Self { usual, commands: commands.into_iter().map(|command| (command, Default::default())).collect() }
    }

    fn generator(&self, turn: usize, epoch: usize, seed: u64) -> Generator {
        let (Some(index), Some((command, learned))) = (epoch.checked_sub(1), self.commands.get(turn)) else {
            return self.usual;
        };
        *learned[index].get_or_init(|| {
            let (last, first) = (self.generator(turn, index, seed), SAMPLE_START * epoch as u64);
            let sample = sample(&last, command, seed, first..first + EPOCHS[index].1);
            steer(last, &self.usual, &earnings(&sample))
        })
    }
}

impl Source for Steered {
    fn name(&self) -> String {
        format!("{}, and feedback", self.usual.name())
    }

    fn case(&self, seed: u64, number: u64) -> Case {
        let turns = self.commands.len();
        let epoch = EPOCHS.iter().filter(|(start, _)| number >= start * turns as u64).count();
        self.generator(turn_of(number, turns), epoch, seed).case(seed, number)
    }

    fn unsteered_case(&self, seed: u64, number: u64) -> Case {
        self.usual.case(seed, number)
    }

    fn can_batch(&self) -> bool {
        true
    }

    fn learned(&self) -> Learned {
        let percents = |generator: &Generator| {
            generator.allowed().iter().map(|feature| (feature.to_string(), generator.percent(feature))).collect()
        };
        let epochs = |(command, learned): &(External, [OnceLock<Generator>; EPOCHS.len()])| {
            learned[0].get()?;
            Some((command.command.clone(), learned.iter().map_while(OnceLock::get).map(percents).collect()))
        };
        self.commands.iter().filter_map(epochs).collect()
    }

    fn recall(&self, stored: &Learned) {
        for (command, learned) in &self.commands {
            for (percents, slot) in stored.get(&command.command).into_iter().flatten().zip(learned) {
                let known = percents.iter().filter_map(|(name, &percent)| Some((name.parse().ok()?, percent)));
                slot.get_or_init(|| {
                    known.fold(self.usual, |all, (feature, percent)| all.with_percent(feature, percent))
                });
            }
        }
    }
}

/// What a command did to one case of a sample.
struct Observation {
    features: Features,
    instructions: usize,
    edits: Vec<u64>,
}

fn sample(generator: &Generator, command: &External, seed: u64, numbers: std::ops::Range<u64>) -> Vec<Observation> {
    let draw = |&number: &u64| {
        generator.module(&mut Unstructured::new(&entropy(case_seed(seed, number), ENTROPY_BYTES)), number)
    };
    let mut observations = Vec::new();
    for batch in Vec::from_iter(numbers).chunks(command.batch_size()) {
        let (modules, features): (Vec<_>, Vec<_>) = batch.iter().map(draw).unzip();
        command.each_result(&modules, 0, &mut |index, after| {
            let (features, before) = (features[index], &modules[index]);
            observations.push(Observation {
                features,
                instructions: instruction_count(before),
                edits: edits(before, after),
            });
        });
    }
    observations
}

/// Hashes of the instruction patterns that are more frequent, or less frequent, in the result than in the original.
fn edits(before: &Module, after: &Module) -> Vec<u64> {
    let mut changes: BTreeMap<u64, i32> = BTreeMap::new();
    for old in before.functions() {
        let new = after.function(&old.signature().name);
        for (function, change) in [(old, -1)].into_iter().chain(new.map(|new| (new, 1))) {
            function
                .all_instructions()
                .for_each(|value| *changes.entry(pattern(function, value)).or_default() += change);
        }
    }
    let changed = changes.into_iter().filter(|&(_, change)| change != 0);
    changed.map(|(pattern, change)| case_seed(pattern, (change > 0).into())).collect()
}

/// Hashes an instruction's opcode, its kind of type and the opcodes of its operands. Names and numbers are ignored.
fn pattern(function: &Function, value: Value) -> u64 {
    let (node, operator) = (&function[value], function.operation(value).map(|(operator, _)| operator));
    let intrinsic = function.callee_name(value).and_then(|name| name.strip_prefix("llvm.")?.split('.').next());
    // The inputs of a phi come in any order.
    let operands = node.operands.iter().take(if node.is_phi() { 0 } else { 2 });
    let operands: Vec<_> = operands.map(|&operand| opcode(function, operand)).collect();
    let sort = (std::mem::discriminant(&node.ty), function.types().shape(node.ty).map(std::mem::discriminant));
    FxBuildHasher.hash_one((opcode(function, value), operator, intrinsic, sort, operands))
}

/// The score of each case. Each distinct edit is worth 1, divided among the cases that have it, and a case's total is
/// normalized by its size.
fn earnings(sample: &[Observation]) -> Vec<(Features, f64)> {
    let mut counts: FxHashMap<u64, f64> = FxHashMap::default();
    sample.iter().flat_map(|case| &case.edits).for_each(|&edit| *counts.entry(edit).or_default() += 1.0);
    let earning = |case: &Observation| {
        let novelty: f64 = case.edits.iter().map(|edit| 1.0 / counts[edit]).sum();
        // The square root keeps a single outlier from dominating.
        (case.features, (novelty / case.instructions.max(1) as f64).sqrt())
    };
    sample.iter().map(earning).collect()
}

/// Adjusts the odds of each feature by comparing its share of the total score with its share of the cases. No
/// probability falls below half of its default.
fn steer(last: Generator, usual: &Generator, earnings: &[(Features, f64)]) -> Generator {
    let sum =
        |term: &dyn Fn(Features, f64) -> f64| earnings.iter().map(|&(drawn, earned)| term(drawn, earned)).sum::<f64>();
    let total = sum(&|_, earned| earned);
    // The effective sample size: this many cases with equal scores would carry as much information.
    let weight = total * total / sum(&|_, earned| earned * earned);
    let odds = |share: f64| share / (1.0 - share);
    last.allowed().iter().fold(last, |steered, feature| {
        let of_cases = sum(&|drawn, _| f64::from(drawn.contains(feature))) / earnings.len() as f64;
        let of_earnings = sum(&|drawn, earned| if drawn.contains(feature) { earned } else { 0.0 }) / total;
        let gain = odds((weight * of_earnings + PRIOR_CASES * of_cases) / (weight + PRIOR_CASES)) / odds(of_cases);
        let new = odds(f64::from(last.percent(feature)) / 100.0) * gain * gain;
        let (percent, usual) = (100.0 * new / (1.0 + new), usual.percent(feature));
        // It is NaN if all scores are zero, or if the feature is in all cases or in none.
        match percent.is_finite() {
            true => {
                steered.with_percent(feature, (percent.round() as u8).clamp(usual.div_ceil(2), usual.max(MAX_PERCENT)))
            }
            false => steered,
        }
    })
}
