//! Turns one obligation into a formula that has no solution if the goal follows from the premises.
//!
//! In each frame, an SSA value denotes its latest dynamic instance. Between two frames, execution took an edge into a
//! block. A value defined in a strict dominator of that block is the same in both frames, a phi of the block equals its
//! incoming value in the earlier frame, and any other value gets a fresh term. So a value that is defined twice along a
//! path has two terms.
//!
//! Each term has a poison bit. For `undef`, the formula models one arbitrary choice per value. A branch is only defined
//! if it goes the same way for every choice, so whatever holds for all choices holds for the execution.

use rustc_hash::FxHashMap;
use thimble_certificate::{Fact, Premise, Statement};
use thimble_ir::{Block, Constant, Edge, Inst, Op, POINTER_WIDTH, Type, Value};
use thimble_semantics::Gep;
use thimble_smt::{Term, Terms, Truth};
use thimble_symbolic::{Sample, Subject, Symbolic, within};
use thimble_word::{Bit, Opcode, Operand, Relation, Word};

use super::{Frame, Goal};

/// How many definitions deep a value is unfolded. Below that it is arbitrary.
const MAX_DEPTH: u32 = 100;

type Instance<'t> = Operand<Term<'t>>;

pub(super) struct Encoder<'a, 't> {
    subject: &'a Subject<'a>,
    frames: &'a [Frame],
    premises: &'a [Premise],
    terms: &'t Terms,
    instances: FxHashMap<(Value, usize), Instance<'t>>,
    addresses: FxHashMap<Block, Term<'t>>,
    formula: Truth<'t>,
    depth: u32,
    is_complete: bool,
}

impl<'a, 't> Encoder<'a, 't> {
    pub fn new(subject: &'a Subject<'a>, frames: &'a [Frame], premises: &'a [Premise], terms: &'t Terms) -> Self {
        let (instances, addresses) = Default::default();
        Self {
            subject,
            frames,
            premises,
            terms,
            instances,
            addresses,
            formula: terms.truth(true),
            depth: 0,
            is_complete: true,
        }
    }

    /// Whether every premise went into the formula, so that a solution shows the proof to be wrong.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    pub fn finish(self) -> Truth<'t> {
        self.formula
    }

    pub fn deny(&mut self, goal: &Goal) {
        let holds = match *goal {
            Goal::Takes { ref cases, otherwise } => {
                let condition = self.condition(otherwise, 0).expect("the goal is for a branch or a switch");
                condition
                    .poison
                    .or(&among(&condition.value, cases.clone()))
                    .or(&self.selects(&condition.value, otherwise))
            }
            Goal::IsAddress(pointer, block) => {
                let pointer = self.instance(pointer, 0);
                pointer.poison.or(&pointer.value.equals(&self.address(block)))
            }
            Goal::IsConstant(value, pattern) => {
                let instance = self.instance(value, 0);
                instance.poison.or(&within(&instance.value, &[(pattern, pattern)]))
            }
            Goal::IsRefinedBy(old, new) => {
                let (old, new) = (self.instance(old, 0), self.instance(new, 0));
                old.poison.or(&new.poison.not().and(&old.value.equals(&new.value)))
            }
            Goal::Holds(ref statement) => self.statement(statement, 0),
            Goal::Trivial => self.terms.truth(true),
        };
        self.assert(holds.not());
    }

    /// Assumes a premise that holds in a frame.
    pub fn assume(&mut self, premise: Premise, frame: usize, facts: &[Fact]) {
        let function = self.subject.function;
        match premise {
            Premise::Definition(value) => _ = self.instance(value, frame),
            // The undefined behaviour that `step` has found so far still counts if it then stops at a memory access.
            Premise::Executed(instruction) if function[instruction].opaque().is_some() => {
                _ = self.step(instruction, frame);
            }
            Premise::Executed(_) => {}
            Premise::Taken(edge) => {
                if let Some(condition) = self.condition(edge, frame) {
                    self.assert(condition.poison.not().and(&self.selects(&condition.value, edge)));
                }
            }
            Premise::Fact(number) => {
                let holds = self.statement(&facts[number].statement, frame);
                self.assert(holds);
            }
        }
    }

    fn assert(&mut self, truth: Truth<'t>) {
        self.formula = self.formula.and(&truth);
    }

    fn statement(&mut self, statement: &Statement, frame: usize) -> Truth<'t> {
        match *statement {
            Statement::Within { value, ref intervals, zeros, ones } => {
                let Operand { value, poison } = self.instance(value, frame);
                let constant = |pattern| value.constant(value.width(), pattern);
                let has_bits =
                    value.and(&constant(zeros)).is_zero().and(&value.and(&constant(ones)).equals(&constant(ones)));
                poison.or(&within(&value, intervals).and(&has_bits))
            }
            Statement::Related(left, relation, right) => {
                let (left, right) = (self.instance(left, frame), self.instance(right, frame));
                left.poison.or(&right.poison).or(&related(&left.value, relation, &right.value))
            }
            // Only linear derivations prove or use these. Here one adds nothing as a premise and fails as a goal.
            Statement::Linear(_) => {
                self.is_complete = false;
                self.terms.unknown_truth()
            }
            Statement::Unreachable => self.terms.truth(false),
        }
    }

    fn condition(&mut self, edge: Edge, frame: usize) -> Option<Instance<'t>> {
        let function = self.subject.function;
        Some(self.instance(function.condition(function.source(edge))?, frame))
    }

    /// Whether this value of a branch's or switch's condition selects an edge.
    fn selects(&self, condition: &Term<'t>, edge: Edge) -> Truth<'t> {
        let function = self.subject.function;
        let (block, numbers) = (function.source(edge), function.successor_numbers(edge));
        let successors = function.successors(block);
        if matches!(function[function.terminator(block)].op, Op::Branch) {
            among(condition, numbers.iter().map(|&number| u128::from(number == 0)).collect())
        } else if numbers[0] == 0 {
            among(
                condition,
                successors[1..]
                    .iter()
                    .filter(|successor| successor.edge != edge)
                    .map(|successor| successor.case)
                    .collect(),
            )
            .not()
        } else {
            among(condition, numbers.iter().map(|&number| successors[number as usize].case).collect())
        }
    }

    /// The latest instance, in a frame, of a value that exists there.
    fn instance(&mut self, value: Value, mut frame: usize) -> Instance<'t> {
        let Subject { function, dominators, .. } = self.subject;
        if let Some(constant) = function.as_constant(value) {
            return self.constant(value, constant);
        }
        let way_in = |frame: usize| self.frames.get(frame + 1).and_then(|earlier| earlier.edge);
        let is_older = |edge: Edge| {
            function.block_of(value).is_none_or(|home| dominators.strictly_dominates(home, function.target(edge)))
        };
        while way_in(frame).is_some_and(is_older) {
            frame += 1;
        }
        if let Some(known) = self.instances.get(&(value, frame)) {
            return *known;
        }
        let instance = match way_in(frame) {
            Some(edge) if function[value].is_phi() && function.block_of(value) == Some(function.target(edge)) => {
                self.instance(function.phi_input(value, edge), frame + 1)
            }
            _ if self.premises.contains(&Premise::Definition(value)) => self.unfolded(value, frame),
            _ => self.arbitrary(value),
        };
        self.instances.insert((value, frame), instance);
        instance
    }

    fn arbitrary(&self, value: Value) -> Instance<'t> {
        let width = self.subject.function[value].ty.width().expect("only modelled values are named");
        Operand { value: self.terms.variable(width), poison: self.terms.unknown_truth() }
    }

    fn constant(&mut self, value: Value, constant: &Constant) -> Instance<'t> {
        let width = self.subject.function[value].ty.width().expect("only modelled values are named");
        match *constant {
            Constant::Integer(pattern) => Operand::defined(self.terms.constant(width, pattern)),
            Constant::Poison => Operand { value: self.terms.constant(width, 0), poison: self.terms.truth(true) },
            Constant::Undef => Operand::defined(self.terms.variable(width)),
            Constant::BlockAddress(block) => Operand::defined(self.address(block)),
            Constant::Global { non_null, .. } => {
                let terms = self.terms;
                let global =
                    *self.instances.entry((value, 0)).or_insert_with(|| Operand::defined(terms.variable(width)));
                self.assert(global.value.is_zero().and(&terms.truth(non_null)).not());
                global
            }
            Constant::Other(_) => self.arbitrary(value),
        }
    }

    fn address(&mut self, block: Block) -> Term<'t> {
        *self.addresses.entry(block).or_insert_with(|| self.terms.variable(POINTER_WIDTH))
    }

    /// A value as its instruction computes it. The instruction has run, so it was not undefined.
    fn unfolded(&mut self, value: Value, frame: usize) -> Instance<'t> {
        if self.depth == MAX_DEPTH {
            self.is_complete = false;
            return self.arbitrary(value);
        }
        self.depth += 1;
        let mut instance = self.computed(value, frame);
        self.depth -= 1;
        if let Some(promise) = self.subject.function[value].promise() {
            if !promise.intervals.is_empty() {
                instance.poison = instance.poison.or(&within(&instance.value, &promise.intervals).not());
            }
            self.assert(instance.poison.and(&self.terms.truth(promise.well_defined)).not());
        }
        instance
    }

    fn computed(&mut self, value: Value, frame: usize) -> Instance<'t> {
        let function = self.subject.function;
        let result = self.arbitrary(value);
        match function.operation(value) {
            Some((operator, &[frozen])) if operator.opcode == Opcode::Freeze => {
                if !self.subject.definedness().is_well_defined(frozen) {
                    return Operand::defined(result.value);
                }
                let operand = self.instance(frozen, frame);
                self.assert(operand.poison.not());
                operand
            }
            Some((operator, operands)) => {
                let operands: Vec<_> = operands.iter().map(|&operand| self.sample(operand, frame)).collect();
                let mut domain = Symbolic::new(self.terms);
                let Sample { bits, poison, .. } =
                    domain.operate(function.types(), operator, &operands, result.value.width());
                self.assert(domain.lemmas.and(&domain.undefined.not()));
                Operand { value: bits, poison }
            }
            None if function.is_gep(value) => {
                self.step(value, frame).or_else(|| self.moved_somehow(value, frame)).unwrap_or(result)
            }
            None => result,
        }
    }

    /// Runs an opaque instruction, which has run and so was not undefined. `None` if its result is not modelled.
    fn step(&mut self, value: Value, frame: usize) -> Option<Instance<'t>> {
        let (function, mut domain) = (self.subject.function, Symbolic::new(self.terms));
        let operand = |&operand: &Value| match function[operand].ty.width() {
            Some(_) => self.sample(operand, frame).into(),
            None => thimble_semantics::Value::Void,
        };
        let operands: Vec<_> = function[value].operands.iter().map(operand).collect();
        let result = function.step(&mut domain, value, &operands);
        self.assert(domain.undefined.not());
        result.ok()?.scalar(&domain).ok().map(|result| Operand { value: result.bits, poison: result.poison })
    }

    /// Models a `getelementptr` over a type without a fixed size as adding an unknown number of bytes.
    fn moved_somehow(&mut self, value: Value, frame: usize) -> Option<Instance<'t>> {
        let (function, node) = (self.subject.function, &self.subject.function[value]);
        let Inst::Gep(gep) = node.inst()? else { return None };
        let operands = [self.sample(node.operands[0], frame), Sample::number(self.terms.variable(POINTER_WIDTH))];
        let (types, bytewise) = ([node.ty, Type::Integer(POINTER_WIDTH)], Gep { source: Type::Integer(8), ..*gep });
        let moved =
            Symbolic::new(self.terms).run(&function.site(node.ty, &types), &Inst::Gep(bytewise), &operands).ok()?;
        Some(Operand { value: moved.bits, poison: moved.poison.or(&self.terms.unknown_truth()) })
    }

    fn sample(&mut self, value: Value, frame: usize) -> Sample<'t> {
        let Operand { value, poison } = self.instance(value, frame);
        Sample::number(value).poisoned_if(&poison)
    }
}

fn among<'t>(word: &Term<'t>, mut patterns: Vec<u128>) -> Truth<'t> {
    patterns.sort_unstable();
    let runs = patterns.chunk_by(|first, second| second - first <= 1);
    within(word, &runs.map(|run| (run[0], run[run.len() - 1])).collect::<Vec<_>>())
}

fn related<'t>(left: &Term<'t>, relation: Relation, right: &Term<'t>) -> Truth<'t> {
    let (below, above) = (left.unsigned_less(right), right.unsigned_less(left));
    let (less, greater) = (left.signed_less(right), right.signed_less(left));
    let outcomes = [
        (Relation::EQUAL, left.equals(right)),
        (Relation::LESS, below.and(&less)),
        (Relation::GREATER, above.and(&greater)),
        (Relation::LEFT_NEGATIVE, above.and(&less)),
        (Relation::RIGHT_NEGATIVE, below.and(&greater)),
    ];
    outcomes
        .iter()
        .filter(|(outcome, _)| relation.contains(*outcome))
        .fold(left.truth(false), |found, (_, truth)| found.or(truth))
}
