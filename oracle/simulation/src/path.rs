//! The state of one path from a cut point, and the proof steps that move it between blocks.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use thimble_certificate::simulation::{
    Effort, Expr, Motion, ObstacleKind, Path, Place, Progress, Side, Statement, Step, Symbol,
};
use thimble_ir::{Block, Edge, Node, Op, Type, Value};
use thimble_semantics::FastMath;
use thimble_word::mask;

use crate::accesses::Access;
use crate::address::{Extent, Location};
use crate::choices::Choice;
use crate::effects::Answer;
use crate::heap::Heap;
use crate::knowledge::{Inquiry, Knowledge};
use crate::loops::EndingLoops;
use crate::memory::Event;
use crate::sampling::{Bound, Question};
use crate::symbol::Form;
use crate::track::Track;
use crate::values::{Named, Start, Subject};

pub(super) type Stepped<W> = Result<Progress<W>, ObstacleKind>;

/// The state of both functions on one path from a cut point.
#[derive(Clone)]
pub struct SymbolicPath<'a> {
    pub(super) start: Rc<Start<'a>>,
    pub(super) place: Place,
    /// The values that have been computed since the cut point.
    renewed: FxHashMap<Named, Symbol>,
    pub(super) knowledge: Knowledge,
    pub(super) history: Vec<Event<'a>>,
    /// The accesses of the original whose objects have not been freed since.
    pub(super) witnesses: Vec<Access>,
    /// Addresses with the alignment that the original has promised for them.
    pub(super) alignments: Vec<(Location, u64)>,
    /// The accesses of the result that are not yet shown to be defined.
    pub(super) doubts: Vec<Access>,
    /// The result's other instructions that are not yet shown to be defined, each with the query that would show it.
    pub(super) ventures: Vec<(Value, Question)>,
    pub(super) answers: Vec<Answer>,
    pub(super) choices: Vec<Choice>,
    pub(super) heap: Heap,
    /// The original's next instruction, if it has already been assumed to be defined.
    assumed_defined: Option<Value>,
    has_moved: [bool; 2],
    /// For each function and each reading of `llvm.loop.mustprogress`, the loop that must terminate, if the function
    /// has stayed in one since the cut point.
    ending_loops: [EndingLoops; 2],
    /// What the last step failed to show.
    unshown: RefCell<Option<Question>>,
}

impl<'a> SymbolicPath<'a> {
    pub(super) fn new(start: Start<'a>, place: Place) -> Self {
        let tracks = &start.context.tracks;
        let ending_loops = [0, 1].map(|side| tracks[side].ending_loops(tracks[side].block_of(place[side])));
        let (renewed, knowledge, history, witnesses, doubts, ventures, answers, choices, has_moved, unshown) =
            Default::default();
        let start = Rc::new(start);
        Self {
            start,
            place,
            renewed,
            knowledge,
            history,
            witnesses,
            alignments: Vec::new(),
            assumed_defined: None,
            doubts,
            ventures,
            answers,
            choices,
            heap: Heap::default(),
            has_moved,
            ending_loops,
            unshown,
        }
    }

    /// A copy, for one of the paths that go on from here.
    pub(super) fn forked(&self) -> Self {
        self.charge((self.renewed.len() + self.knowledge.size() + self.history.len() + self.witnesses.len()) / 32);
        self.clone()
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

    /// Whether a symbol is shown to have one bit pattern, and so to be neither poison nor `undef`.
    pub(super) fn holds_exactly(&self, symbol: Symbol, pattern: u128, effort: Effort) -> bool {
        self.ask(effort, |inquiry| inquiry.holds(Bound::exactly(symbol, pattern)))
    }

    pub(super) fn bind(&mut self, side: Side, value: Value, symbol: Symbol) {
        self.renewed.insert((side, value), symbol);
    }

    /// Advances past a non-terminator, and binds its result.
    pub(super) fn advance(&mut self, side: Side, result: Symbol) {
        let value = self.place[side as usize];
        self.bind(side, value, result);
        self.assumed_defined.take_if(|_| side == Side::Before);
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
        self.assumed_defined.take_if(|_| side == Side::Before);
        self.place[index] = self.track(side).first_of(target);
        self.ending_loops[index] = self.ending_loops[index].shared_with(self.track(side).ending_loops(target));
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
        self.start.stepped(Form::Opaque(operation, choice), self.start.sort((side, phi)), &[input])
    }

    pub(super) fn charge(&self, work: usize) {
        self.start.context.solver.borrow_mut().work += work as u64;
    }

    /// The constraint that taking an edge puts on the branch condition, or `None` if the edge is unconditional.
    pub(super) fn selection(&self, side: Side, edge: Edge) -> Option<Bound> {
        let track = self.track(side);
        let condition = track.function.condition(track.function.source(edge))?;
        self.charge(track.function.successor_numbers(edge).len());
        Some(Bound { symbol: self.symbol(side, condition), intervals: track.selecting(edge), allows_poison: false })
    }

    pub(super) fn assume_settled(&mut self, symbol: Symbol) {
        self.knowledge.assume_settled(&self.start.symbols.borrow(), &self.start.context.world, symbol);
    }

    /// Assumes the outcome of a branch or switch, and that its condition is neither `undef` nor poison.
    pub(super) fn assume_tested(&mut self, bound: Bound) {
        self.assume_settled(bound.symbol);
        self.knowledge.assume(bound);
        self.knowledge.last_test = self.knowledge.bounds.last().cloned();
    }

    fn run(&mut self, side: Side, effort: Effort) -> Stepped<Self> {
        match (side, &self.next(side).1.op) {
            (_, Op::Jump) => self.enter(side, self.track(side).function.outgoing(self.block(side))[0]),
            (Side::Before, Op::Unreachable) => return Ok(Progress::Forked(Vec::new())),
            (Side::Before, _) => return self.run_original(effort),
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
        Ok(Progress::Forked(if is_undefined { Vec::new() } else { self.on_each_edge(side, Self::assume_tested) }))
    }

    /// Forks a path for each edge of a branch or switch, and calls `assume` on it with the edge's condition.
    fn on_each_edge(&self, side: Side, assume: impl Fn(&mut Self, Bound)) -> Vec<Self> {
        let fork = |&edge: &Edge| {
            let mut path = self.forked();
            assume(&mut path, self.selection(side, edge).expect("it is at a branch or switch"));
            path.enter(side, edge);
            path
        };
        self.track(side).function.outgoing(self.block(side)).iter().map(fork).collect()
    }

    /// Executes the result's next instruction, and defers the proof that it is defined without assuming that it is.
    fn venture(&mut self) -> Stepped<Self> {
        let ((new, node), operands) = (self.next(Side::After), self.operands(Side::After));
        if let Some(trap) = self.trap(node, &operands) {
            self.ventures.push((new, Question::Holds(Bound::exactly(trap, 0))));
            self.advance(Side::After, self.start.computed((Side::After, new), &operands, None));
            return Ok(Progress::Going);
        }
        // The result tests a refinement of the symbol, which constrains the symbol only if that has a single sample.
        require(
            self.is_at_decision(Side::After) && self.start.symbols.borrow()[operands[0]].is_steady,
            ObstacleKind::Undefined,
        )?;
        let assume = |path: &mut Self, bound: Bound| {
            path.ventures.push((new, Question::IsSettled(bound.symbol)));
            path.knowledge.assume(Bound { allows_poison: true, ..bound });
        };
        Ok(Progress::Forked(self.on_each_edge(Side::After, assume)))
    }

    fn follow(&mut self, edge: Edge, effort: Effort) -> Stepped<Self> {
        let function = self.track(Side::After).function;
        require(self.is_at_decision(Side::After), ObstacleKind::Malformed)?;
        require(function.has_edge(edge) && function.source(edge) == self.block(Side::After), ObstacleKind::Malformed)?;
        let bound = self.selection(Side::After, edge).ok_or(ObstacleKind::Malformed)?;
        // Branching on `undef` is undefined behaviour even if all its samples select the same edge.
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
        require(self.shows(&Statement::Stands(new, old.into()), effort), ObstacleKind::Unmatched)?;
        self.bind(Side::After, new, self.evaluate(&old.into()).ok_or(ObstacleKind::Malformed)?);
        Ok(Progress::Going)
    }

    fn bound(&mut self, old: Value, [low, high]: [u128; 2], effort: Effort) -> Stepped<Self> {
        let track = self.track(Side::Before);
        require(track.has_before(old, self.place[0]), ObstacleKind::Malformed)?;
        let largest = mask(track.function[old].ty.width().ok_or(ObstacleKind::Malformed)?);
        let intervals = if low <= high { vec![(low, high)] } else { vec![(0, high), (low, largest)] };
        require(self.shows(&Statement::Within(old.into(), intervals.clone()), effort), ObstacleKind::Invariant)?;
        self.knowledge.ranges.insert(self.symbol(Side::Before, old), intervals.into());
        Ok(Progress::Going)
    }

    /// Ends the path at a cut point. If the result has stayed in a loop that must terminate, so must the original.
    fn arrive(&mut self, effort: Effort) -> Stepped<Self> {
        self.clear_doubts(effort)?;
        let [old, new] = self.ending_loops;
        require(old.covers(new) || self.start.context.pair.must_end(), ObstacleKind::LoopMark)?;
        Ok(Progress::Forked(Vec::new()))
    }
}

impl Path for SymbolicPath<'_> {
    fn place(&self) -> Place {
        self.place
    }

    fn symbol(&self, side: Side, value: Value) -> Symbol {
        self.renewed.get(&(side, value)).copied().unwrap_or_else(|| self.start.initial(Subject::Value((side, value))))
    }

    fn pattern(&self, symbol: Symbol) -> Option<u128> {
        self.start.symbols.borrow().pattern(symbol)
    }

    fn evaluate(&self, expr: &Expr) -> Option<Symbol> {
        self.start.context.type_of(expr, self.place[0])?;
        self.start.express(expr, &|name| self.anticipate(name))
    }

    fn address(&self, pointer: Symbol) -> (u32, i64) {
        let location = self.start.locate(pointer, Type::POINTER, Extent::Unknown);
        (location.anchor, location.offset)
    }

    fn take(&mut self, step: Step, effort: Effort) -> Stepped<Self> {
        self.charge(1);
        self.unshown.take();
        // The original executes this instruction next whatever the result does, so assume now that it is defined.
        if (effort == Effort::Thorough || step == Step::Arrive) && self.assumed_defined.replace(self.place[0]).is_none()
        {
            self.assume_defined(self.place[0]);
        }
        match step {
            Step::Impossible if self.ask(effort, |inquiry| inquiry.is_impossible()) => Ok(Progress::Forked(Vec::new())),
            Step::Impossible => Err(ObstacleKind::Reachable),
            Step::Run(side) => self.run(side, effort),
            Step::Fork(side) => self.fork(side, effort),
            Step::Both => self.run_both(effort),
            Step::Share(old) => self.share(old, effort),
            Step::Equate(side, earlier) => self.equate(side, earlier, effort),
            Step::Choose(side, value) => self.choose_frozen(side, value, effort),
            Step::PushFreeze => self.push_freeze(effort),
            Step::Fold => self.fold(),
            Step::ChooseAfresh => self.choose_afresh(),
            Step::Resolve(new, old) => self.resolve(new, old, effort),
            Step::Identify(new, old) => self.identify(new, old, effort),
            Step::Lemma(old, low, high) => self.bound(old, [low, high], effort),
            Step::Foresee => Ok(self.foresee()),
            Step::Venture => self.venture(),
            Step::Follow(edge) => self.follow(edge, effort),
            Step::Arrive => self.arrive(effort),
        }
    }

    fn shows(&self, statement: &Statement, effort: Effort) -> bool {
        self.charge(1);
        self.unshown.take();
        self.start.context.is_well_formed(statement, self.place) && self.verify(statement, effort) == Some(true)
    }

    fn doubts(&self) -> Vec<Value> {
        let open = self.ventures.iter().filter(|(_, question)| !self.ask(Effort::Glance, |it| it.answer(question)));
        self.doubts.iter().map(|doubt| doubt.instruction).chain(open.map(|&(new, _)| new)).collect()
    }

    fn unmatched_writes(&self, invariant: &[Statement]) -> Vec<(Side, Value)> {
        let differing = |statement: &Statement| match *statement {
            Statement::Differs(writer) if self.start.context.is_well_formed(statement, self.place) => {
                self.region(writer)
            }
            _ => None,
        };
        let regions: Vec<_> = invariant.iter().filter_map(differing).collect();
        let unmatched = self.unshared().filter(|write| !regions.iter().any(|region| region.covers(write.location)));
        unmatched.map(|write| write.writer).collect()
    }

    fn motion(&self) -> Motion {
        match self.has_moved {
            [true, true] => Motion::Both,
            [true, false] if self.start.context.pair.must_end() || self.ending_loops[0].must_end() => Motion::Ending,
            [false, _] | [true, false] => Motion::Stalled,
        }
    }

    fn falls(&self, measures: [&Expr; 2], effort: Effort) -> bool {
        self.is_lower(measures, effort) == Some(true)
    }

    fn example(&self) -> Vec<(Value, Option<u128>)> {
        let question = self.unshown.borrow().clone().unwrap_or(Question::IsImpossible);
        self.ask(Effort::Thorough, |inquiry| inquiry.example(&question))
    }
}

pub(super) fn require(holds: bool, otherwise: ObstacleKind) -> Result<(), ObstacleKind> {
    if holds { Ok(()) } else { Err(otherwise) }
}
