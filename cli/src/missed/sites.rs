//! Finds what the passes remove from a function, and why, from the certificates that the oracle has proved.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use thimble_certificate::{Certificate, Checker, Fact, Premise, Proof, Reason, Replacement, Rewrite, Verdict};
use thimble_ir::{Block, Dominators, Edge, Function, Inst, Metadata, MetadataKind, Op, Printer, Type, Value};
use thimble_oracle::Oracle;
use thimble_passes::{Options, Pass, optimize};

use super::slice::{self, Observed};
use crate::outcome::Failure;

/// One place that Thimble can simplify.
pub struct Site {
    pub function: Arc<str>,
    pub location: Option<Metadata>,
    /// What it is, and what becomes of it.
    pub description: String,
    /// Why it can be simplified, in words that name no value. Sites are grouped by this.
    pub cause: String,
    /// A module with only the code that its proof depends on, if one can be built.
    pub slice: Option<String>,
}

/// Everything that a proof depends on, directly or through its facts.
#[derive(Default)]
pub struct Grounds {
    /// The instructions whose definitions the proof uses.
    pub definitions: BTreeSet<Value>,
    /// The instructions that the proof relies on having been executed.
    pub executed: BTreeSet<Value>,
    pub edges: BTreeSet<Edge>,
    /// The blocks at which the proof splits into cases on the incoming edges.
    pub joins: BTreeSet<Block>,
    is_linear: bool,
}

/// A checker that notes the sites of each round that the oracle proves.
struct Collector {
    oracle: Oracle,
    sites: Vec<Site>,
}

/// Finds the sites of a function: first in the function as it is, and then after redundant loads are eliminated.
pub fn find(function: &Function) -> Result<Vec<Site>, Failure> {
    let (mut function, mut collector) = (function.clone(), Collector { oracle: Oracle::new(), sites: Vec::new() });
    for passes in [&[Pass::Vrp][..], &[Pass::Fre, Pass::Vrp]] {
        optimize(&mut function, passes, &Options::default(), Some(&mut collector)).map_err(|bug| {
            Failure::new(format_args!("in @{}, {bug}; `thimble opt` saves a reproducer", bug.before.signature().name))
        })?;
    }
    Ok(collector.sites)
}

impl Checker for Collector {
    fn check(&mut self, before: &Function, after: &Function, certificate: &Certificate) -> Verdict {
        let verdict = self.oracle.check(before, after, certificate);
        if verdict == Verdict::Proved {
            let round = Round { before, after, facts: &certificate.facts, dominators: OnceCell::new() };
            self.sites.extend(round.sites(&certificate.rewrite));
        }
        verdict
    }
}

struct Round<'a> {
    before: &'a Function,
    after: &'a Function,
    facts: &'a [Fact],
    /// The dominators of `before`, computed on demand.
    dominators: OnceCell<Dominators>,
}

impl Round<'_> {
    fn sites(&self, rewrite: &Rewrite) -> Vec<Site> {
        match rewrite {
            Rewrite::Replace(replacements) => replacements.iter().filter_map(|it| self.of_replacement(it)).collect(),
            Rewrite::Copy(copying) => {
                copying.drops.iter().filter_map(|it| self.of_switch(it.block, &it.proof)).collect()
            }
            Rewrite::Reuse(reuse) => {
                reuse.decisions.iter().filter_map(|it| self.of_decision(it.block, it.pattern)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn of_replacement(&self, replacement: &Replacement) -> Option<Site> {
        let Replacement { old, new, only, reason: Reason::Equal(proof) | Reason::Chosen(proof) } = replacement else {
            return None;
        };
        let (function, printer) = (self.before, Printer::new(self.before));
        let user = only.map(|(user, _)| user);
        let (kind, outcome) = match self.after.as_integer(*new) {
            Some(pattern) if function[*old].ty == Type::BOOLEAN => {
                ("a condition is decided", (pattern == 1).to_string())
            }
            Some(pattern) => ("a value is constant", pattern.to_string()),
            None => ("an operation gives back an operand", printer.value(*new).to_string()),
        };
        let panics = if self.guards_a_panic(*old, outcome == "true") { ", so a panic cannot run" } else { "" };
        let text = function
            .block_of(*old)
            .map_or_else(|| printer.value(*old).to_string(), |_| printer.instruction(*old).to_string());
        let instruction = text.split(", !").next().unwrap_or_default();
        let description =
            format!("`{instruction}` is always {outcome}{}{panics}", if user.is_some() { " at one use" } else { "" });
        Some(self.site(user.unwrap_or(*old), description, kind, Some((proof, Observed::Value(*old, user)))))
    }

    /// The site of a switch that loses labels. A branch on a constant is skipped, because it results from a
    /// replacement, which has its own site.
    fn of_switch(&self, block: Block, proof: &Proof) -> Option<Site> {
        let (function, switch) = (self.before, self.before.terminator(block));
        let condition = function
            .condition(block)
            .filter(|&it| function.as_constant(it).is_none() && function[switch].op == Op::Switch)?;
        let kept = self.after.successors(block);
        let is_lost = |&number: &usize| {
            let old = function.successors(block)[number];
            let leads_on = self.after.target(kept[0].edge) == function.target(old.edge);
            !leads_on && (number == 0 || kept[1..].iter().all(|new| new.case != old.case))
        };
        let lost: Vec<usize> = (0..function.successors(block).len()).filter(is_lost).collect();
        let description = format!(
            "the switch on {} never takes {} of its labels",
            Printer::new(function).value(condition),
            lost.len().max(1)
        );
        Some(self.site(
            switch,
            description,
            "a label of a switch is never taken",
            Some((proof, Observed::Labels(block, lost))),
        ))
    }

    fn of_decision(&self, block: Block, pattern: u128) -> Option<Site> {
        let (function, condition) = (self.before, self.before.condition(block)?);
        let description = format!("the branch on {} always sees {pattern}", Printer::new(function).value(condition));
        Some(self.site(
            function.terminator(block),
            description,
            "a branch is decided once equal values and loads have one name",
            None,
        ))
    }

    fn site(&self, instruction: Value, description: String, kind: &str, argument: Option<(&Proof, Observed)>) -> Site {
        let function = self.before;
        let (cause, slice) = argument.map_or((kind.to_owned(), None), |(proof, observed)| {
            let grounds = Grounds::of(function, proof, self.facts);
            let dominators = self.dominators.get_or_init(|| Dominators::new(function));
            (grounds.cause(function, dominators, kind), slice::of(function, dominators, &grounds, &observed))
        });
        let location = function[instruction].attachments.get(MetadataKind::Debug).cloned();
        Site { function: function.signature().name.clone(), location, description, cause, slice }
    }

    /// Whether a branch on a condition would, on the other outcome, go to a call that ends in `unreachable`.
    fn guards_a_panic(&self, condition: Value, outcome: bool) -> bool {
        let function = self.before;
        let is_branch = |&block: &Block| {
            function.condition(block) == Some(condition) && function[function.terminator(block)].op == Op::Branch
        };
        function.blocks().iter().copied().filter(is_branch).any(|block| {
            let other = function.target(function.successors(block)[usize::from(outcome)].edge);
            function[function.terminator(other)].op == Op::Unreachable
                && function.code(other).any(|it| function.call(it).is_some())
        })
    }
}

impl Grounds {
    fn of(function: &Function, proof: &Proof, facts: &[Fact]) -> Self {
        let (mut grounds, mut pending, mut seen) = (Self::default(), vec![proof], BTreeSet::new());
        while let Some(proof) = pending.pop() {
            let premises = match proof {
                Proof::From(premises) => premises.clone(),
                Proof::Linear(derivation) => {
                    grounds.is_linear = true;
                    derivation.premises()
                }
                Proof::Cases { join, cases } => {
                    grounds.joins.insert(*join);
                    pending.extend(cases.iter().map(|(_, case)| case));
                    Vec::new()
                }
            };
            for premise in premises {
                match premise {
                    Premise::Definition(value) => _ = grounds.definitions.insert(value),
                    Premise::Executed(value) => _ = grounds.executed.insert(value),
                    Premise::Taken(edge) => _ = grounds.edges.insert(edge),
                    Premise::Fact(number) if seen.insert(number) => pending.push(&facts[number].proof),
                    Premise::Fact(_) => {}
                }
            }
        }
        let phis = grounds.definitions.iter().filter(|&&value| function[value].is_phi());
        grounds.joins.extend(phis.filter_map(|&phi| function.block_of(phi)).collect::<Vec<_>>());
        grounds
    }

    /// Describes the kind of a site, the methods of its proof, and the operators that the proof looks through.
    fn cause(&self, function: &Function, dominators: &Dominators, kind: &str) -> String {
        let name = |&value: &Value| match function.operation(value) {
            Some((operator, _)) => Some(operator.opcode.name()),
            None => function[value].inst().filter(|_| slice::is_computed(function, value)).map(Inst::opcode),
        };
        let operators: BTreeSet<_> = self.definitions.iter().filter_map(name).filter(|&name| name != "icmp").collect();
        let heads_a_loop = |&join: &Block| dominators.heads_cycle(function, join);
        let methods = [
            (!self.edges.is_empty(), "earlier tests"),
            (!self.executed.is_empty(), "an access or an assumption"),
            (self.joins.iter().any(heads_a_loop), "a loop invariant"),
            (!self.joins.iter().all(heads_a_loop), "cases at a join"),
            (self.is_linear, "linear arithmetic"),
        ];
        let methods: Vec<_> = methods.into_iter().filter_map(|(is_used, name)| is_used.then_some(name)).collect();
        let list = |word: &str, names: Vec<&str>| {
            if names.is_empty() { String::new() } else { format!("{word}{}", names.join(", ")) }
        };
        format!("{kind}{}{}", list(" by ", methods), list("; through ", operators.into_iter().collect()))
    }
}
