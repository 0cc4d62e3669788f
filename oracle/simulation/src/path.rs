//! One path on from a cut point, and the steps that move it between blocks.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use thimble_certificate::simulation::{Effort, ObstacleKind, Path, Place, Progress, Side, Statement, Step, Symbol};
use thimble_ir::{Block, Edge, Node, Op, Value};
use thimble_semantics::FastMath;

use crate::choices::Choice;
use crate::cut_point::is_well_formed;
use crate::effects::Lead;
use crate::knowledge::{Inquiry, Knowledge};
use crate::loops::EndingLoops;
use crate::memory::{Cell, Debt};
use crate::sampling::{Bound, Question};
use crate::symbol::{Form, Sort};
use crate::track::Track;
use crate::values::{Named, Start};

pub(super) type Stepped<W> = Result<Progress<W>, ObstacleKind>;

/// The state of both functions on one path from a cut point.
#[derive(Clone)]
pub struct SymbolicPath<'a> {
    pub(super) start: Rc<Start<'a>>,
    pub(super) place: Place,
    /// The values that have been computed since the cut point.
    renewed: FxHashMap<Named, Symbol>,
    pub(super) knowledge: Knowledge,
    pub(super) cells: Vec<Cell>,
    pub(super) leads: Vec<Lead>,
    pub(super) debts: Vec<Debt>,
    pub(super) choices: Vec<Choice>,
    has_moved: [bool; 2],
    /// For each function and each reading of the marks, the loop that must end, if it has stayed in one since the cut point.
    ending_loops: [EndingLoops; 2],
    /// Whether the original has had an effect that the result has not, so that only undefined behaviour can follow.
    pub(super) is_doomed: bool,
    /// What the last step failed to show.
    unshown: RefCell<Option<Question>>,
}

impl<'a> SymbolicPath<'a> {
    pub(super) fn new(start: Start<'a>, place: Place) -> Self {
        let tracks = &start.context.tracks;
        let ending_loops = [0, 1].map(|side| tracks[side].ending_loops(tracks[side].block_of(place[side])));
        let (renewed, knowledge, cells, leads, debts, choices, has_moved, is_doomed, unshown) = Default::default();
        Self {
            start: Rc::new(start),
            place,
            renewed,
            knowledge,
            cells,
            leads,
            debts,
            choices,
            has_moved,
            ending_loops,
            is_doomed,
            unshown,
        }
    }

    pub(super) fn track(&self, side: Side) -> &Track<'a> {
        &self.start.context.tracks[side as usize]
    }

    /// The instruction that a function runs next.
    pub(super) fn next(&self, side: Side) -> (Value, &'a Node) {
        let value = self.place[side as usize];
        (value, &self.track(side).function[value])
    }

    pub(super) fn block(&self, side: Side) -> Block {
        self.track(side).block_of(self.place[side as usize])
    }

    pub(super) fn ask<T>(&self, effort: Effort, ask: impl FnOnce(&mut Inquiry<'_>) -> T) -> T {
        let (symbols, mut solver) = (self.start.symbols.borrow(), self.start.context.solver.borrow_mut());
        let unshown = self.unshown.take();
        let mut inquiry = Inquiry {
            knowledge: &self.knowledge,
            symbols: &symbols,
            world: &self.start.context.world,
            solver: &mut solver,
            effort,
            unshown,
        };
        let answer = ask(&mut inquiry);
        self.unshown.replace(inquiry.unshown);
        answer
    }

    pub(super) fn bind(&mut self, side: Side, value: Value, symbol: Symbol) {
        self.renewed.insert((side, value), symbol);
    }

    /// Goes past an instruction that is no terminator.
    pub(super) fn advance(&mut self, side: Side, result: Symbol) {
        let value = self.place[side as usize];
        self.bind(side, value, result);
        self.place[side as usize] = self.track(side).after(value).expect("a path is at an instruction");
        self.has_moved[side as usize] = true;
    }

    /// Goes along an edge. The phis of its target are assigned all at once.
    pub(super) fn enter(&mut self, side: Side, edge: Edge) {
        let (function, index) = (self.track(side).function, side as usize);
        let target = function.target(edge);
        let assigned = |&phi: &Value| ((side, phi), self.assigned(side, phi, edge));
        let phis: Vec<_> = function.phis(target).iter().map(assigned).collect();
        self.charge(phis.len());
        self.renewed.extend(phis);
        self.place[index] = self.track(side).first_of(target);
        let (old, new) = (self.ending_loops[index], self.track(side).ending_loops(target));
        self.ending_loops[index] = std::array::from_fn(|reading| old[reading].filter(|_| old[reading] == new[reading]));
        self.has_moved[index] = true;
    }

    fn assigned(&mut self, side: Side, phi: Value, edge: Edge) -> Symbol {
        let function = self.track(side).function;
        let (input, flags) = (self.symbol(side, function.phi_input(phi, edge)), function[phi].attachments.fast_math());
        if flags.is_empty() {
            return input;
        }
        let operation = self.start.context.pair.canonical(side, phi);
        let choice = flags.contains(FastMath::NSZ).then(|| self.choose(side, operation.clone(), &[input]));
        self.start.make(Form::Opaque(operation, choice), Sort::Other, &[input])
    }

    pub(super) fn charge(&self, work: usize) {
        self.start.context.solver.borrow_mut().work += work as u64;
    }

    /// That the condition of an edge's source selects it, if there is one.
    fn selection(&self, side: Side, edge: Edge) -> Option<Bound> {
        let track = self.track(side);
        let condition = track.function.condition(track.function.source(edge))?;
        self.charge(track.function.successor_numbers(edge).len());
        Some(Bound { symbol: self.symbol(side, condition), intervals: track.selecting(edge), allows_poison: false })
    }

    pub(super) fn assume_taken(&mut self, side: Side, edge: Edge) {
        if let Some(bound) = self.selection(side, edge) {
            self.knowledge.assume_tested(bound);
        }
    }

    fn run(&mut self, side: Side, effort: Effort) -> Stepped<Self> {
        match (side, &self.next(side).1.op) {
            (_, Op::Jump) => self.enter(side, self.track(side).function.outgoing(self.block(side))[0]),
            (Side::Before, Op::Unreachable) => return Ok(Progress::Forked(Vec::new())),
            (Side::Before, _) => return self.run_original(),
            (Side::After, _) => return self.run_result(effort),
        }
        Ok(Progress::Going)
    }

    fn is_at_decision(&self, side: Side) -> bool {
        matches!(self.next(side).1.op, Op::Branch | Op::Switch)
    }

    fn fork(&mut self, side: Side, effort: Effort) -> Stepped<Self> {
        require(self.is_at_decision(side), ObstacleKind::Malformed)?;
        let (function, block) = (self.track(side).function, self.block(side));
        let condition = self.symbol(side, function.condition(block).ok_or(ObstacleKind::Malformed)?);
        if let Some(pattern) = self.pattern(condition) {
            let successors = function.successors(block);
            let successor = match self.next(side).1.op {
                Op::Branch => &successors[usize::from(pattern == 0)],
                _ => successors[1..].iter().find(|successor| successor.case == pattern).unwrap_or(&successors[0]),
            };
            self.enter(side, successor.edge);
            return Ok(Progress::Going);
        }
        require(
            side == Side::Before || self.ask(effort, |inquiry| inquiry.is_settled(condition)),
            ObstacleKind::Undefined,
        )?;
        if side == Side::Before {
            self.settle_choices(&[condition]);
        }
        let is_undefined = matches!(self.start.symbols.borrow().form(condition), Form::Undef | Form::Poison);
        let fork = |&edge: &Edge| {
            self.charge(self.renewed.len() / 16 + self.knowledge.height() / 16);
            let mut path = self.clone();
            path.assume_taken(side, edge);
            path.enter(side, edge);
            path
        };
        Ok(Progress::Forked(function.outgoing(block).iter().filter(|_| !is_undefined).map(fork).collect()))
    }

    fn follow(&mut self, edge: Edge, effort: Effort) -> Stepped<Self> {
        let function = self.track(Side::After).function;
        require(self.is_at_decision(Side::After), ObstacleKind::Malformed)?;
        require(function.has_edge(edge) && function.source(edge) == self.block(Side::After), ObstacleKind::Malformed)?;
        let bound = self.selection(Side::After, edge).ok_or(ObstacleKind::Malformed)?;
        // To test `undef` is undefined even if all its samples select one edge.
        let (condition, is_one_value) = (bound.symbol, matches!(bound.intervals[..], [(low, high)] if low == high));
        require(self.ask(effort, |inquiry| inquiry.holds(bound)), ObstacleKind::Direction)?;
        let is_constant = self.pattern(condition).is_some();
        require(
            is_one_value || is_constant || self.ask(effort, |it| it.is_settled(condition)),
            ObstacleKind::Undefined,
        )?;
        self.enter(Side::After, edge);
        Ok(Progress::Going)
    }

    fn identify(&mut self, new: Value, old: Value, effort: Effort) -> Stepped<Self> {
        require(self.shows(&Statement::Stands(new, old), effort), ObstacleKind::Unmatched)?;
        self.bind(Side::After, new, self.symbol(Side::Before, old));
        Ok(Progress::Going)
    }

    /// If the result stays for ever in a loop that must end, the original does so too.
    fn arrive(&self) -> Stepped<Self> {
        require(self.has_moved == [true; 2], ObstacleKind::Stalled)?;
        require(self.debts.is_empty(), ObstacleKind::Unmatched)?;
        let [old, new] = self.ending_loops;
        let keeps_promise =
            old.iter().zip(new).all(|(old, new)| old.is_some() || new.is_none()) || self.start.context.pair.must_end();
        require(keeps_promise, ObstacleKind::LoopMark)?;
        Ok(Progress::Forked(Vec::new()))
    }
}

impl Path for SymbolicPath<'_> {
    fn place(&self) -> Place {
        self.place
    }

    fn symbol(&self, side: Side, value: Value) -> Symbol {
        self.renewed.get(&(side, value)).copied().unwrap_or_else(|| self.start.initial((side, value)))
    }

    fn pattern(&self, symbol: Symbol) -> Option<u128> {
        self.start.symbols.borrow().pattern(symbol)
    }

    fn take(&mut self, step: Step, effort: Effort) -> Stepped<Self> {
        self.charge(1);
        self.unshown.take();
        match step {
            Step::Impossible if self.ask(effort, |inquiry| inquiry.is_impossible()) => Ok(Progress::Forked(Vec::new())),
            Step::Impossible => Err(ObstacleKind::Reachable),
            Step::Run(Side::Before) => self.run(Side::Before, effort),
            Step::Fork(Side::Before) => self.fork(Side::Before, effort),
            _ if self.is_doomed => Err(ObstacleKind::Unmatched),
            Step::Run(side) => self.run(side, effort),
            Step::Fork(side) => self.fork(side, effort),
            Step::Both => self.run_both(effort),
            Step::CatchUp(old) => self.catch_up(old, effort),
            Step::Borrow => self.borrow(),
            Step::Repay(new) => self.repay(new, effort),
            Step::Identify(new, old) => self.identify(new, old, effort),
            Step::Follow(edge) => self.follow(edge, effort),
            Step::Arrive => self.arrive(),
        }
    }

    fn shows(&self, statement: &Statement, effort: Effort) -> bool {
        self.charge(1);
        let old = |value: Value| self.symbol(Side::Before, value);
        let refines = |better: Symbol, worse: Symbol| self.ask(effort, |inquiry| inquiry.refines(better, worse));
        is_well_formed(&self.start.context, statement, self.place)
            && match *statement {
                Statement::Stands(new, value) => refines(self.symbol(Side::After, new), old(value)),
                Statement::Same(value, other) => old(value) == old(other),
                Statement::Refines(better, worse) => refines(old(better), old(worse)),
                Statement::Within(value, ref intervals) => {
                    let bound = Bound { symbol: old(value), intervals: intervals[..].into(), allows_poison: true };
                    self.ask(effort, |inquiry| inquiry.holds(bound))
                }
            }
    }

    fn example(&self) -> Vec<(Value, Option<u128>)> {
        let question = self.unshown.borrow().clone().unwrap_or(Question::IsImpossible);
        self.ask(Effort::Thorough, |inquiry| inquiry.example(&question))
    }
}

pub(super) fn require(holds: bool, otherwise: ObstacleKind) -> Result<(), ObstacleKind> {
    if holds { Ok(()) } else { Err(otherwise) }
}
