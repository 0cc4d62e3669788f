//! Facts and proofs in words, under the names that a function is printed with.

use thimble_certificate::{Premise, Proof, Statement};
use thimble_ir::{Block, Edge, Function, Printer, Value};
use thimble_ranger::Range;

use super::page::{Fact, Ground};
use crate::ranges::listing::Set;

pub struct Wording<'a> {
    pub function: &'a Function,
    printer: Printer<'a>,
}

impl<'a> Wording<'a> {
    pub fn new(function: &'a Function) -> Self {
        Self { function, printer: Printer::new(function) }
    }

    pub fn value(&self, value: Value) -> String {
        self.printer.value(value).to_string()
    }

    pub fn block(&self, block: Block) -> String {
        self.printer.block(block).to_string()
    }

    pub fn path(&self, blocks: &[Block]) -> String {
        blocks.iter().map(|&block| self.block(block)).collect::<Vec<_>>().join(" → ")
    }

    /// An instruction in one line.
    pub fn instruction(&self, value: Value) -> String {
        let text = self.printer.instruction(value).to_string();
        let text = text.lines().next().unwrap_or_default();
        format!("{text:.200}")
    }

    /// That a value lies in some intervals and has some bits.
    pub fn within(&self, value: Value, intervals: &[(u128, u128)], [zeros, ones]: [u128; 2]) -> String {
        let ty = self.function[value].ty;
        let range = |width| Range::from_intervals(width, intervals.iter().copied()).with_bits(zeros, ones);
        let set = ty.width().and_then(|width| Set::new(&range(width), ty));
        format!("{} is {}", self.value(value), set.map_or("anything".to_owned(), |set| set.text))
    }

    pub fn fact(&self, fact: &thimble_certificate::Fact) -> Fact {
        let statement = match &fact.statement {
            Statement::Within { value, intervals, zeros, ones } => self.within(*value, intervals, [*zeros, *ones]),
            Statement::Related(left, relation, right) => {
                format!("{} {relation} {}", self.value(*left), self.value(*right))
            }
            Statement::Linear(invariant) => thimble_ranger::spell_invariant(invariant, &self.printer),
            Statement::Unreachable => "no run gets there".to_owned(),
        };
        Fact { text: format!("in {}, {statement}", self.block(fact.point.block)), grounds: self.proof(&fact.proof) }
    }

    pub fn proof(&self, proof: &Proof) -> Vec<Ground> {
        let case = |(edge, proof): &(Edge, Proof)| {
            Ground::Case(Fact { text: format!("when coming along {}", self.edge(*edge)), grounds: self.proof(proof) })
        };
        match proof {
            Proof::From(premises) => premises.iter().map(|&premise| self.premise(premise)).collect(),
            Proof::Linear(derivation) => {
                derivation.premises().into_iter().map(|premise| self.premise(premise)).collect()
            }
            Proof::Cases { cases, .. } => cases.iter().map(case).collect(),
        }
    }

    fn premise(&self, premise: Premise) -> Ground {
        Ground::Text(match premise {
            Premise::Definition(value) => format!("the definition {}", self.instruction(value)),
            Premise::Taken(edge) => format!("the edge {} was taken", self.edge(edge)),
            Premise::Executed(value) => format!("this has run: {}", self.instruction(value)),
            Premise::Fact(number) => return Ground::Fact(number),
        })
    }

    fn edge(&self, edge: Edge) -> String {
        self.path(&[self.function.source(edge), self.function.target(edge)])
    }
}
