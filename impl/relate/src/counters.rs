//! Candidate facts about the counters of the original's loops: how they compare with their bounds, and which
//! expressions may serve as ranking functions.

mod exits;

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use thimble_certificate::simulation::{Expr, Place, Statement};
use thimble_ir::{Block, Function, Op, Type, Value};
use thimble_word::{Opcode, Predicate, mask, to_signed};

pub(crate) use self::exits::{ClosedForm, closed_forms};
use crate::focus::Focus;
use crate::survey::Survey;

/// How many of the loops around a place are examined for counters, and how many exit tests of each.
const MAX_LOOPS: usize = 4;
const MAX_TESTS: usize = 4;
/// How many copies of a loop's body the result may have made.
pub(crate) const MAX_COPIES: usize = 8;

/// A comparison that exits a loop. It compares a header phi, possibly plus a constant, with a bound.
#[derive(Clone, Copy)]
struct ExitTest {
    comparison: Value,
    counter: Value,
    bound: Value,
}

struct Induction {
    phi: Value,
    start: Value,
    step: i128,
    width: u32,
}

/// The exit tests and the exit values of each loop, indexed by its header.
pub(crate) struct Counters<'a> {
    survey: &'a Survey<'a>,
    tests: FxHashMap<Block, Vec<ExitTest>>,
    /// Found on first use, because a search that states no invariants never asks.
    exit_values: OnceCell<FxHashMap<Block, Vec<Value>>>,
}

impl<'a> Counters<'a> {
    pub fn new(survey: &'a Survey<'a>) -> Self {
        let (function, mut tests) = (survey.function, FxHashMap::<_, Vec<_>>::default());
        for &block in survey.dominators.reverse_postorder() {
            let header = survey.loops.innermost(block).filter(|_| survey.is_exiting(function.terminator(block)));
            let Some((header, condition)) = header.zip(function.condition(block)) else { continue };
            tests.entry(header).or_default().extend(exit_tests(function, header, condition, 2));
        }
        Self { survey, tests, exit_values: OnceCell::new() }
    }

    /// The tests of the loops around a place whose bounds exist there.
    fn around(&self, place: Value, loops: usize) -> impl Iterator<Item = ExitTest> {
        let tests = self.survey.loops_around(place).take(loops).filter_map(|header| self.tests.get(&header));
        tests
            .flat_map(|tests| tests.iter().take(MAX_TESTS))
            .copied()
            .filter(move |it| self.survey.exists(it.bound, place))
    }

    /// Candidate invariants that order each counter against its bound and its initial value, and that relate the
    /// counters of one loop. Each list has the strongest statement first, so a strict order precedes the non-strict
    /// one.
    pub fn orders(&self, place: Value, focus: &Focus) -> Vec<Vec<Statement>> {
        use Predicate::*;
        let function = self.survey.function;
        let holds = |predicate, operands: [Value; 2]| {
            Statement::Within(
                Expr::Operation(Opcode::ICmp(predicate).into(), 1, operands.map(Expr::from).into()),
                vec![(1, 1)],
            )
        };
        let orders = |ExitTest { counter, bound, .. }| {
            let induction = self.induction(function.block_of(counter).expect("it is a phi"), counter);
            let (up, down) = ([[Slt, Sle], [Ult, Ule]], [[Sgt, Sge], [Ugt, Uge]]);
            let (to_bound, to_start) = match &induction {
                Some(it) if it.step > 0 => (up.to_vec(), &down[..]),
                Some(_) => (down.to_vec(), &up[..]),
                None => ([up, down].concat(), &[][..]),
            };
            let starts = to_start
                .iter()
                .filter_map(|&[_, predicate]| Some(vec![holds(predicate, [counter, induction.as_ref()?.start])]));
            let bounds =
                to_bound.into_iter().map(|predicates| predicates.map(|it| holds(it, [counter, bound])).to_vec());
            bounds.chain(starts).collect::<Vec<_>>()
        };
        let matters = |test: &ExitTest| focus.has(test.comparison) || focus.has(test.counter);
        let is_alike = |test: &ExitTest| function[test.counter].ty == function[test.bound].ty;
        let ties = self.survey.loops_around(place).take(MAX_LOOPS).flat_map(|header| self.ties(header, focus));
        self.around(place, MAX_LOOPS)
            .filter(matters)
            .filter(is_alike)
            .flat_map(orders)
            .chain(ties.map(|it| vec![it]))
            .collect()
    }

    /// Candidate invariants for a loop that the result has unrolled: which of the copies of its body is running. Each
    /// states a remainder of the distance that a tested counter has moved.
    pub fn residues(&self, place: Place, result: &Self) -> Vec<Statement> {
        let (olds, news) = (self.tested_counters(place[0]), result.tested_counters(place[1]));
        let residues = |Induction { phi, start, step, width }: Induction| {
            let copies = news.iter().filter(|it| step != 0 && it.step % step == 0).map(|it| it.step / step).min();
            let copies = copies.filter(|copies| (2..=MAX_COPIES as i128).contains(copies))?;
            // Any other remainder is too hard for a quick effort.
            let modulus =
                Some((copies * step).unsigned_abs()).filter(|it| it.is_power_of_two() && *it <= mask(width))?;
            let ends = if step > 0 { [phi, start] } else { [start, phi] };
            let moved = Expr::Operation(Opcode::Sub.into(), width, ends.map(Expr::from).into());
            let residue = Expr::Operation(Opcode::Trunc.into(), modulus.ilog2(), vec![moved]);
            let in_copy = (0..copies).map(move |copy| (copy * step).unsigned_abs());
            Some(in_copy.map(move |it| Statement::Within(residue.clone(), vec![(it, it)])))
        };
        olds.into_iter().filter_map(residues).flatten().collect()
    }

    /// The induction variables that the exits of the innermost loop around a place test.
    fn tested_counters(&self, place: Value) -> Vec<Induction> {
        let Some(header) = self.survey.loops_around(place).next() else { return Vec::new() };
        let tests = self.tests.get(&header).into_iter().flatten().take(MAX_TESTS);
        tests.filter_map(|test| self.induction(header, test.counter)).collect()
    }

    /// Candidate invariants for a recurrence such as `x = x & y`, which stays as it is after the first iteration: the
    /// operation on the initial value refines the next value.
    pub fn fixed_points(&self, place: Value, focus: &Focus) -> Vec<Statement> {
        use Opcode::*;
        let function = self.survey.function;
        let fixed_point = |(header, phi): (Block, Value)| {
            let [start, next] = self.recurrence(header, phi)?;
            let (operator, &[left, right]) = function.operation(next)? else { return None };
            let is_invariant =
                |it: &Value| function.block_of(*it).is_none_or(|it| !self.survey.loops.contains(header, it));
            let other = [left, right].into_iter().find(is_invariant)?;
            let first =
                Expr::Operation(operator.opcode.into(), function[phi].ty.width()?, vec![start.into(), other.into()]);
            matches!(operator.opcode, And | Or | SMin | SMax | UMin | UMax)
                .then(|| Statement::Refines(first, next.into()))
        };
        let headers = self.survey.loops_around(place).take(MAX_LOOPS);
        let phis = headers.flat_map(|header| function.phis(header).iter().map(move |&phi| (header, phi)));
        phis.filter(|it| focus.has(it.1)).filter_map(fixed_point).collect()
    }

    /// Candidate invariants that relate the counters of a loop linearly to the first counter whose step is 1 or -1.
    fn ties(&self, header: Block, focus: &Focus) -> Vec<Statement> {
        let phis = self.survey.function.phis(header).iter().filter(|&&phi| focus.has(phi));
        let counters: Vec<_> = phis.filter_map(|&phi| self.induction(header, phi)).take(MAX_TESTS).collect();
        let Some(unit) = counters.iter().find(|it| it.step.abs() == 1) else { return Vec::new() };
        let tie = |other: &Induction| {
            let width = other.width.min(unit.width);
            let operate = |opcode: Opcode, operands: Vec<Expr>| Expr::Operation(opcode.into(), width, operands);
            let cut = |it: &Induction, value: Value| {
                if it.width > width { operate(Opcode::Trunc, vec![value.into()]) } else { value.into() }
            };
            let [trips, moved] = [unit, other].map(|it| operate(Opcode::Sub, vec![cut(it, it.phi), cut(it, it.start)]));
            let factor = other.step * unit.step;
            let scaled = operate(Opcode::Mul, vec![trips, Expr::Constant(width, factor.unsigned_abs() & mask(width))]);
            let balance = operate(if factor < 0 { Opcode::Add } else { Opcode::Sub }, vec![moved, scaled]);
            Statement::Within(balance, vec![(0, 0)])
        };
        let shifted = self.survey.function.phis(header).iter().filter_map(|&phi| self.shift_limit(phi, unit));
        counters.iter().filter(|it| it.phi != unit.phi).map(tie).chain(shifted).collect()
    }

    /// The candidate invariant that the iteration count, as measured by `unit`, is at most the number of zero bits that
    /// have been shifted into a phi.
    fn shift_limit(&self, phi: Value, unit: &Induction) -> Option<Statement> {
        let function = self.survey.function;
        let zeros = |&next: &Value| match function.operation(next)? {
            (_, &[shifted, count]) if shifted != phi || function.as_integer(count).is_none() => None,
            (operator, _) if operator.opcode == Opcode::LShr => Some(Opcode::Ctlz),
            (operator, _) => (operator.opcode == Opcode::Shl).then_some(Opcode::Cttz),
        };
        let (zeros, width) = (function[phi].operands.iter().find_map(zeros)?, function[phi].ty.width()?);
        let zeros = Expr::Operation(zeros.into(), width, vec![phi.into()]);
        let resize = if width < unit.width { Opcode::ZExt } else { Opcode::Trunc };
        let zeros = if width == unit.width { zeros } else { Expr::Operation(resize.into(), unit.width, vec![zeros]) };
        let ends = if unit.step > 0 { [unit.phi, unit.start] } else { [unit.start, unit.phi] };
        let trips = Expr::Operation(Opcode::Sub.into(), unit.width, ends.map(Expr::from).into());
        Some(Statement::Within(
            Expr::Operation(Opcode::ICmp(Predicate::Ule).into(), 1, vec![trips, zeros]),
            vec![(1, 1)],
        ))
    }

    /// The initial value of a header's phi and its next value, if it has one of each.
    fn recurrence(&self, header: Block, phi: Value) -> Option<[Value; 2]> {
        let function = self.survey.function;
        let &[first, second] = &function[phi].operands[..] else { return None };
        let is_entry = !self.survey.loops.contains(header, function.source(function.incoming(header)[0]));
        Some(if is_entry { [first, second] } else { [second, first] })
    }

    /// A phi as an induction variable, if it has one initial value and a constant step.
    fn induction(&self, header: Block, phi: Value) -> Option<Induction> {
        let function = self.survey.function;
        let (Type::Integer(width), [start, next]) = (function[phi].ty, self.recurrence(header, phi)?) else {
            return None;
        };
        let (operator, &[counter, step]) = function.operation(next)? else { return None };
        let step =
            to_signed(function.as_integer(step).filter(|_| counter == phi && operator.opcode == Opcode::Add)?, width);
        Some(Induction { phi, start, step, width }).filter(|_| i32::try_from(step).is_ok())
    }

    /// Expressions over the counters of the loops around a place that a phi of the result may equal, because the
    /// optimizer has derived it from one of them by a constant offset.
    pub fn derivations(&self, place: Value, result: &Self, phi: Value) -> Vec<Expr> {
        let function = self.survey.function;
        let header = result.survey.function.block_of(phi).filter(|&block| result.survey.loops.is_header(block));
        let Some(new) = header.and_then(|header| result.induction(header, phi)) else { return Vec::new() };
        let of_loop = |header| function.phis(header).iter().filter_map(move |&phi| self.induction(header, phi));
        let alike = self.survey.loops_around(place).take(MAX_LOOPS).flat_map(of_loop);
        let derived = |old: Induction| {
            let starts = function.as_integer(old.start).zip(result.survey.function.as_integer(new.start));
            let offset = starts.map(|(given, own)| to_signed(own, new.width).wrapping_sub(to_signed(given, old.width)));
            let widened = |expr: Expr, opcode: Opcode| match old.width < new.width {
                true => Expr::Operation(opcode.into(), new.width, vec![expr]),
                false => expr,
            };
            let plus = |expr, width, number: i128| {
                Expr::Operation(
                    Opcode::Add.into(),
                    width,
                    vec![expr, Expr::Constant(width, number.cast_unsigned() & mask(width))],
                )
            };
            let shifted =
                offset.filter(|&it| it != 0).map(|it| plus(widened(old.phi.into(), Opcode::SExt), new.width, it));
            let neighbours = self.neighbours(&old).into_iter().filter(|_| old.width < new.width && offset.is_none());
            let neighbours =
                neighbours.flat_map(|it| [Opcode::SExt, Opcode::ZExt].map(|opcode| widened(it.into(), opcode)));
            shifted.into_iter().chain(neighbours).collect::<Vec<_>>()
        };
        alike.filter(|old| old.step == new.step && old.width <= new.width).flat_map(derived).collect()
    }

    /// The sums of a counter and a constant that its header computes, or that give its next value.
    fn neighbours(&self, counter: &Induction) -> Vec<Value> {
        let function = self.survey.function;
        let is_sum = |&value: &Value| {
            matches!(function.operation(value), Some((operator, &[phi, constant]))
                if operator.opcode == Opcode::Add && phi == counter.phi && function.as_integer(constant).is_some())
        };
        let header = function.block_of(counter.phi).into_iter().flat_map(|header| function.code(header));
        header.chain(function[counter.phi].operands.iter().copied()).filter(is_sum).take(MAX_TESTS).collect()
    }

    /// Candidate ranking functions: expressions that may decrease on each iteration of the innermost loop.
    pub fn measures(&self, place: Value) -> Vec<Expr> {
        let function = self.survey.function;
        let measures = |ExitTest { counter, bound, .. }| {
            let Type::Integer(width) = function[counter].ty else { return Vec::new() };
            let operate = |opcode: Opcode, left, right| Expr::Operation(opcode.into(), width, vec![left, right]);
            let distances =
                [(bound, counter), (counter, bound)].map(|(high, low)| operate(Opcode::Sub, high.into(), low.into()));
            let inclusive = distances.clone().map(|distance| operate(Opcode::Add, distance, Expr::Constant(width, 1)));
            [&distances[..], &inclusive, &[counter.into()]].concat()
        };
        self.around(place, 1).flat_map(measures).collect()
    }
}

fn exit_tests(function: &Function, header: Block, condition: Value, depth: u32) -> Vec<ExitTest> {
    let (Op::Integer(operator), operands) = (&function[condition].op, &function[condition].operands) else {
        return Vec::new();
    };
    let test = |side: usize| {
        Some(ExitTest {
            comparison: condition,
            counter: counter_of(function, header, operands[side])?,
            bound: operands[1 - side],
        })
    };
    match operator.opcode {
        Opcode::ICmp(_) => (0..2).filter_map(test).collect(),
        Opcode::And | Opcode::Or | Opcode::Select if depth > 0 => {
            operands.iter().flat_map(|&part| exit_tests(function, header, part, depth - 1)).collect()
        }
        _ => Vec::new(),
    }
}

/// The phi of a header that a value is, or adds a constant to.
fn counter_of(function: &Function, header: Block, value: Value) -> Option<Value> {
    let is_counter = |&it: &Value| function[it].is_phi() && function.block_of(it) == Some(header);
    let is_step = function.is_gep(value) || matches!(function[value].op, Op::Integer(_));
    let (&first, rest) = function[value].operands.split_first()?;
    let stepped = (is_step && rest.iter().all(|&it| function.as_integer(it).is_some())).then_some(first);
    Some(value).into_iter().chain(stepped).find(is_counter)
}
