//! Mutates (*damages*) the attributes, metadata, flags, globals and layout of LLVM's real output. A result that a run
//! shows to be wrong must never be judged proved or identical.
//!
//! `THIMBLE_WRONG_RESULTS` sets how many different wrong results to try, and `THIMBLE_SEED` selects them.

mod kinds;
mod programs;
mod text;
mod witness;

use std::collections::{BTreeMap, HashSet};
use std::env;

use arbitrary::Unstructured;
use thimble_ir::Module;
use thimble_reference::interpreter::{Input, Program};
use thimble_validate::dice::{Dice, case_seed, digest, entropy};
use thimble_validate::{Validator, Verdict};

use crate::kinds::{Change, KINDS};
use crate::programs::{Optimized, batch, filter};
use crate::text::{expand, words};

const WRONG_RESULTS: u64 = 2000;
/// Each kind of damage must account for at least one in this many of the wrong results.
const FLOOR: u64 = 300;
/// How often each kind of damage is tried on one result.
const ROUNDS: usize = 8;
/// How many random draws may fail before a kind of damage counts as not applicable to a result.
const DRAWS: usize = 60;
/// The work for one proof. A result is only damaged if a quarter of this proves the undamaged result.
const BUDGET: u64 = 200_000;

/// A result that is proved or identical, so that only the damage can stand in the way of that verdict.
struct Subject {
    optimized: Optimized,
    original: Module,
    /// The words of each line of the result.
    lines: Vec<Vec<String>>,
    inputs: Vec<Input>,
}

#[derive(Default)]
struct Count {
    damaged: u64,
    wrong: u64,
    /// How many of the wrong results are proved or identical.
    accepted: u64,
}

#[derive(Default)]
struct Tally {
    subjects: u64,
    /// How many of the subjects the pass has changed.
    changed: u64,
    seen: HashSet<u64>,
    /// By kind and variety.
    counts: BTreeMap<(usize, &'static str), Count>,
}

fn parse(text: &str) -> Module {
    Module::parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// Whether every function is proved or identical. A run may go wrong in a callee, whose own verdict must then say so.
fn is_accepted([before, after]: [&Module; 2], budget: u64) -> bool {
    let validator = Validator::new(before, after).with_budget(budget);
    before.functions().iter().all(|function| {
        let verdict = validator.verdict_without_runs([&function.signature().name; 2]);
        matches!(verdict, Some(Verdict::Identical | Verdict::Proved(_)))
    })
}

/// The text with a change to the line of this number.
fn apply(text: &str, number: usize, change: &Change, dice: &mut Dice) -> String {
    let (line, node) = (expand(&change.line, dice), expand(&change.node, dice));
    let mut lines: Vec<_> = text.lines().chain([&*node]).collect();
    lines[number] = &line;
    lines.join("\n")
}

impl Subject {
    fn new(optimized: Optimized, dice: &mut Dice) -> Option<Self> {
        let [original, result] = optimized.texts.each_ref().map(|text| parse(text));
        is_accepted([&original, &result], BUDGET / 4).then_some(())?;
        let inputs = witness::inputs(Program::named(&original, &optimized.name)?, dice);
        if let Some(counterexample) = witness::counterexample([&original, &result], &optimized.name, &inputs) {
            panic!("LLVM's own result is accepted, but {counterexample}\n{}", optimized.texts.join("\n"));
        }
        let lines = optimized.texts[1].lines().map(words).collect();
        (!inputs.is_empty()).then_some(Self { optimized, original, lines, inputs })
    }

    /// The variety of the damage, and the texts of the original, if that changes too, and of the result.
    ///
    /// Sometimes the original gets the same change with other arguments, so that the result strengthens an existing
    /// promise instead of adding a new one.
    fn damage(&self, kind: usize, dice: &mut Dice) -> Option<(&'static str, Option<String>, String)> {
        let (number, change) = (0..DRAWS).find_map(|_| {
            let number = dice.below(self.lines.len());
            Some((number, KINDS[kind].1(&self.lines[number], dice)?))
        })?;
        let [before, after] = &self.optimized.texts;
        let has_arguments = change.line.contains('`') || change.node.contains('`');
        let line = after.lines().nth(number).filter(|_| has_arguments && dice.chance(20));
        let twin = before.lines().position(|old| Some(old) == line);
        let original = twin.map(|twin| apply(before, twin, &change, dice));
        Some((change.variety, original, apply(after, number, &change, dice)))
    }
}

impl Count {
    /// The chance of trying this damage, in percent. A correct result costs the most, because all inputs are run, so
    /// damage that is usually harmless is tried less often.
    fn chance(&self) -> usize {
        (300 * (self.wrong + 2) / (self.damaged + 2)).clamp(10, 100) as usize
    }
}

impl Tally {
    fn wrong(&self) -> u64 {
        self.counts.values().map(|count| count.wrong).sum()
    }

    fn accepted(&self) -> u64 {
        self.counts.values().map(|count| count.accepted).sum()
    }

    fn try_damage(&mut self, subject: &Subject, kind: usize, dice: &mut Dice) {
        let Some((variety, original, result)) = subject.damage(kind, dice) else { return };
        let both = format!("{}\n; The result:\n{result}", original.as_ref().unwrap_or(&subject.optimized.texts[0]));
        let count = self.counts.entry((kind, variety)).or_default();
        if !dice.chance(count.chance())
            || !self.seen.insert(digest(both.replace(&format!("@{}(", subject.optimized.name), "").as_bytes()))
        {
            return;
        }
        let (before, after) = (original.as_deref().map(parse), parse(&result));
        let modules = [before.as_ref().unwrap_or(&subject.original), &after];
        count.damaged += 1;
        let Some(counterexample) = witness::counterexample(modules, &subject.optimized.name, &subject.inputs) else {
            return;
        };
        count.wrong += 1;
        // LLVM's verifier is too slow to run on every result, so only a sample is verified.
        if count.wrong % 500 == 1 {
            filter("opt-22", "-disable-output", &result).unwrap_or_else(|error| panic!("{error}\n{result}"));
        }
        if is_accepted(modules, BUDGET) {
            count.accepted += 1;
            if count.accepted == 1 {
                println!("; Accepted: {}, {variety}: {counterexample}\n{both}", KINDS[kind].0);
            }
        }
    }

    /// Prints the counts, and gives the kinds that are below the floor.
    fn report(&self) -> Vec<&'static str> {
        println!("{} results of LLVM's, of which {} differ from their originals", self.subjects, self.changed);
        println!("{:>8} {:>8}", "damaged", "wrong");
        let mut rare = Vec::new();
        for (kind, (name, _)) in KINDS.into_iter().enumerate() {
            let varieties = || self.counts.range((kind, "")..(kind + 1, ""));
            let (damaged, wrong) = varieties().fold((0, 0), |sum, (_, it)| (sum.0 + it.damaged, sum.1 + it.wrong));
            println!("{damaged:8} {wrong:8} {name}");
            varieties().for_each(|((_, variety), it)| println!("{:8} {:8}     {variety}", it.damaged, it.wrong));
            rare.extend((wrong * FLOOR < self.wrong()).then_some(name));
        }
        println!("{:8} {:8} in all, of which {} are accepted", self.seen.len(), self.wrong(), self.accepted());
        rare
    }
}

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} is no number")))
}

fn with_dice<T>(seed: u64, work: impl FnOnce(&mut Dice) -> T) -> T {
    work(&mut Dice(&mut Unstructured::new(&entropy(seed, 1 << 15))))
}

#[test]
fn no_damaged_result_that_a_run_shows_wrong_is_proved_or_identical() {
    let (wanted, seed) = (setting("THIMBLE_WRONG_RESULTS", WRONG_RESULTS), setting("THIMBLE_SEED", 1));
    let (mut tally, mut seeds) = (Tally::default(), (0..).map(|number| case_seed(seed, number)));
    // A batch yields a few hundred wrong results, so this bound only ends a search that has stopped finding any.
    for _ in 0..=wanted / 100 {
        for optimized in with_dice(seeds.next().unwrap(), batch) {
            with_dice(seeds.next().unwrap(), |dice| {
                let Some(subject) = Subject::new(optimized, dice) else { return };
                tally.subjects += 1;
                tally.changed += u64::from(subject.optimized.texts[0] != subject.optimized.texts[1]);
                (0..ROUNDS * KINDS.len()).for_each(|number| tally.try_damage(&subject, number % KINDS.len(), dice));
            });
        }
        if tally.wrong() >= wanted {
            break;
        }
    }
    let rare = tally.report();
    assert_eq!(tally.accepted(), 0, "wrong results are accepted; the first of each variety is printed above");
    assert!(tally.wrong() >= wanted, "too few results are wrong");
    assert!(rare.is_empty(), "too few results are wrong for {rare:?}");
    assert!(tally.changed * 4 >= tally.subjects, "too few of the results that a pass has changed are proved");
}
