//! Generates candidate loop invariants (*guesses*). Each is proved before it is relied on, so wrapping is ignored here.
//!
//! | source | guess |
//! |---|---|
//! | the steps of a phi | it stays on one side of its initial value, at a multiple of its stride from it |
//! | the steps of two or three phis on each path | a weighted sum of them never falls below its initial value |
//! | a condition on the path to the latch, or the goal | it also holds at the header, adjusted by up to one step |

mod floats;

use smallvec::{SmallVec, smallvec};
use thimble_certificate::linear::{Sign, Sum, Variable, gcd, number, unwrapped, width_of};
use thimble_ir::{Block, Edge, Function, Op, Value};
use thimble_word::{Flags, Opcode, Predicate};

use crate::Ranger;

/// How many phis of one header have guesses.
const MAX_PHIS: usize = 10;
/// How many paths through the loop body are distinguished for one phi.
const MAX_WAYS: usize = 12;
/// How many definitions one sum may look through.
const MAX_STEPS: u32 = 48;
/// How many of the conditions that dominate a latch are examined.
const MAX_DISTANCE: usize = 16;
/// How many ratios are tried for two phis.
const MAX_RATIOS: usize = 6;
/// How many back edges of one header are looked at.
const MAX_LATCHES: usize = 4;

/// A candidate invariant at the start of a loop header.
#[derive(Clone, PartialEq)]
pub(super) struct Guess {
    /// As in an [`thimble_certificate::linear::Invariant`].
    pub sum: Sum,
    pub modulus: Option<u32>,
    /// The phis in the sum that no condition of the loop bounds.
    pub untested: SmallVec<[Value; 2]>,
}

/// A join or a condition that selects between paths through the loop body.
#[derive(Clone, Copy, PartialEq)]
enum Fork {
    Join(Block),
    Condition(Value),
}

/// A value as a linear sum, on the paths that take the given side of each fork.
#[derive(Clone)]
struct Way {
    forks: SmallVec<[(Fork, usize); 3]>,
    sum: Sum,
}

struct Phi {
    value: Value,
    sign: Sign,
    /// Its value on the first iteration.
    start: Option<Value>,
    /// Its value on the next iteration, for each path.
    next: Vec<Way>,
    /// What one iteration adds to it, for each path.
    steps: Vec<Way>,
    is_tested: bool,
}

/// What the guesses at one header are made from.
pub(super) struct Loop<'r> {
    ranger: &'r Ranger<'r>,
    header: Block,
    latches: SmallVec<[Edge; 2]>,
    phis: Vec<Phi>,
}

/// A comparison's operands, the lesser first.
struct Order {
    sides: [Value; 2],
    sign: Option<Sign>,
    /// The minimum difference between the greater and the lesser; `None` if they are only known to be unequal.
    gap: Option<i128>,
}

/// A linear sum of the header's phis and of values defined before the loop, while it is being built from a comparison.
struct Reading {
    sum: Sum,
    /// The back edge that follows the comparison, if the sum is to hold after the iteration.
    latch: Option<Edge>,
    /// The largest decrease of the sum in one iteration; `None` if that is not known.
    fall: Option<i128>,
    /// The part of that decrease which happens after the comparison.
    late_fall: i128,
    /// Whether an address defined before the loop still has to be expanded into its base and offset.
    splits_address: bool,
    fuel: u32,
}

/// Guesses whether the operands of an `icmp eq` or `ne` are meant as signed or as unsigned.
pub(super) fn sign_of_equality(function: &Function, comparison: Value) -> Sign {
    let is_signed = |&operand: &Value| seems_signed(function, operand);
    if function[comparison].operands.iter().any(is_signed) { Sign::Signed } else { Sign::Unsigned }
}

fn seems_signed(function: &Function, value: Value) -> bool {
    let is_signed = |&value: &Value| {
        function.operation(value).is_some_and(|(it, _)| it.flags == Flags::NSW || it.opcode == Opcode::SExt)
    };
    is_signed(&value) || (function[value].is_phi() && function[value].operands.iter().take(4).any(is_signed))
}

/// A value as a sum of its operands, if nothing wraps.
fn expanded(function: &Function, value: Value, sign: Sign) -> Option<Sum> {
    match function.operation(value) {
        Some((operator, &[left, right])) if operator.flags.contains(Flags::DISJOINT) => {
            Some(&number(function, left, sign)? + &number(function, right, sign)?)
        }
        _ => unwrapped(function, value, sign).filter(Sum::is_small),
    }
}

impl Order {
    /// Adds the orderings that a condition implies if it has this outcome.
    fn collect(function: &Function, condition: Value, outcome: bool, depth: u32, orders: &mut Vec<Self>) {
        let Some((operator, operands)) = function.operation(condition).filter(|_| depth > 0) else { return };
        let is = |value: Value, truth: bool| function.as_integer(value) == Some(truth.into());
        let both = match (operator.opcode, operands) {
            (Opcode::ICmp(predicate), &[left, right]) => {
                return orders.extend(Self::of(predicate, outcome, left, right));
            }
            (Opcode::And, &[first, second]) if outcome => [first, second],
            (Opcode::Or, &[first, second]) if !outcome => [first, second],
            (Opcode::Select, &[first, second, other]) if outcome && is(other, false) => [first, second],
            (Opcode::Select, &[first, other, second]) if !outcome && is(other, true) => [first, second],
            (Opcode::Xor, &[negated, other]) if is(other, true) => {
                return Self::collect(function, negated, !outcome, depth - 1, orders);
            }
            _ => return,
        };
        both.into_iter().for_each(|part| Self::collect(function, part, outcome, depth - 1, orders));
    }

    fn of(predicate: Predicate, outcome: bool, left: Value, right: Value) -> Option<Self> {
        use Predicate::*;
        let sign = if matches!(predicate, Slt | Sle | Sgt | Sge) { Sign::Signed } else { Sign::Unsigned };
        let (is_less, is_strict) = match predicate {
            Eq | Ne => {
                return (outcome == (predicate == Ne)).then_some(Self { sides: [left, right], sign: None, gap: None });
            }
            Ult | Slt => (true, true),
            Ule | Sle => (true, false),
            Ugt | Sgt => (false, true),
            Uge | Sge => (false, false),
        };
        let sides = if is_less == outcome { [left, right] } else { [right, left] };
        Some(Self { sides, sign: Some(sign), gap: Some((is_strict == outcome).into()) })
    }
}

impl Way {
    fn of(sum: Sum) -> Self {
        Self { forks: SmallVec::new(), sum }
    }

    /// This sum plus `factor` times the other's, or `None` if no iteration can take both paths.
    fn plus(&self, factor: i128, other: &Self) -> Option<Self> {
        let mut forks = self.forks.clone();
        for &(fork, way) in &other.forks {
            match forks.iter().find(|known| known.0 == fork) {
                Some(known) if known.1 != way => return None,
                Some(_) => {}
                None => forks.push((fork, way)),
            }
        }
        Some(Self { forks, sum: self.sum.clone().checked_plus(factor, &other.sum).filter(Sum::is_small)? })
    }

    /// Whether the sum is obviously non-negative, assuming that its variables are.
    fn rises(&self) -> bool {
        self.sum.constant() >= 0 && self.sum.terms().iter().all(|term| term.1 > 0)
    }

    fn falls(&self) -> bool {
        !self.rises() && self.sum.constant() <= 0 && self.sum.terms().iter().all(|term| term.1 < 0)
    }
}

/// The cases of a weighted sum whose terms each have several cases: one for each compatible combination.
fn combined<'a>(constant: i128, parts: impl IntoIterator<Item = (i128, &'a [Way])>) -> Vec<Way> {
    parts.into_iter().fold(vec![Way::of(constant.into())], |ways, (factor, more)| {
        ways.iter()
            .flat_map(|way| more.iter().filter_map(move |other| way.plus(factor, other)))
            .take(4 * MAX_WAYS)
            .collect()
    })
}

impl Phi {
    fn constant_steps(&self) -> Option<SmallVec<[i128; 4]>> {
        self.steps
            .iter()
            .map(|way| way.sum.as_constant())
            .collect::<Option<SmallVec<_>>>()
            .filter(|steps| !steps.is_empty())
    }

    /// Whether some iteration gives the phi a value that is not computed from its previous one.
    fn jumps(&self) -> bool {
        self.steps.iter().any(|way| way.sum.numbers().any(|(value, _)| value == self.value))
    }
}

impl<'r> Loop<'r> {
    pub fn new(ranger: &'r Ranger<'r>, header: Block) -> Self {
        let (function, dominators) = (ranger.function, ranger.dominators);
        let ways_in =
            || function.incoming(header).iter().copied().filter(|&it| dominators.is_reachable(function.source(it)));
        let latches = ways_in().filter(|&edge| dominators.is_retreating(function, edge)).take(MAX_LATCHES).collect();
        let mut this = Self { ranger, header, latches, phis: Vec::new() };
        for &value in function.phis(header).iter().filter(|&&phi| width_of(function, phi) > Some(1)).take(MAX_PHIS) {
            let mut starts = ways_in()
                .filter(|&edge| !dominators.is_retreating(function, edge))
                .map(|edge| function.phi_input(value, edge));
            let start = starts.next().filter(|&first| starts.all(|other| other == first) && this.is_older(first));
            let own = [Way::of(Variable::Number(value, Sign::Unsigned).into())];
            let (inputs, mut fuel) = (this.latches.iter().map(|&it| function.phi_input(value, it)), MAX_STEPS);
            let next = this.by_fork(Fork::Join(header), inputs, &mut fuel);
            let steps = combined(0, [(1, &next[..]), (-1, &own[..])]);
            let sign = if seems_signed(function, value) { Sign::Signed } else { Sign::Unsigned };
            this.phis.push(Phi { value, sign, start, next, steps, is_tested: false });
        }
        this
    }

    fn is_older(&self, value: Value) -> bool {
        self.ranger
            .function
            .block_of(value)
            .is_none_or(|home| self.ranger.dominators.strictly_dominates(home, self.header))
    }

    /// The value on each path through the loop, as a sum of the header's phis and of values that are not expanded.
    fn ways(&self, value: Value, fuel: &mut u32) -> Vec<Way> {
        let function = self.ranger.function;
        if let Some(sum) = function.as_integer(value).and_then(|_| number(function, value, Sign::Signed)) {
            return vec![Way::of(sum)];
        }
        let ways = if self.is_older(value) || *fuel == 0 { None } else { self.ways_of_instruction(value, fuel) };
        ways.filter(|ways| ways.len() <= MAX_WAYS)
            .unwrap_or_else(|| vec![Way::of(Variable::Number(value, Sign::Unsigned).into())])
    }

    fn ways_of_instruction(&self, value: Value, fuel: &mut u32) -> Option<Vec<Way>> {
        let (function, block) = (self.ranger.function, self.ranger.function.block_of(value)?);
        *fuel -= 1;
        match function.operation(value).map(|(operator, operands)| (operator.opcode, operands)) {
            _ if function[value].is_phi() => {
                let inputs = &function[value].operands;
                let is_plain = |&edge: &Edge| {
                    self.ranger.dominators.is_reachable(function.source(edge))
                        && !self.ranger.dominators.is_retreating(function, edge)
                };
                (inputs.len() <= MAX_WAYS && function.incoming(block).iter().all(is_plain))
                    .then(|| self.by_fork(Fork::Join(block), inputs.iter().copied(), fuel))
            }
            Some((Opcode::Select, &[condition, then, otherwise])) => {
                Some(self.by_fork(Fork::Condition(condition), [otherwise, then], fuel))
            }
            Some((opcode @ (Opcode::ZExt | Opcode::SExt), &[condition]))
                if width_of(function, condition) == Some(1) =>
            {
                let way = |(way, sum): (usize, i128)| Way {
                    forks: smallvec![(Fork::Condition(condition), way)],
                    sum: sum.into(),
                };
                Some([0, if opcode == Opcode::ZExt { 1 } else { -1 }].into_iter().enumerate().map(way).collect())
            }
            _ => {
                let sum = expanded(function, value, Sign::Unsigned)?;
                let parts: SmallVec<[_; 2]> = sum.numbers().map(|(operand, _)| self.ways(operand, fuel)).collect();
                Some(combined(sum.constant(), sum.terms().iter().zip(&parts).map(|(term, ways)| (term.1, &ways[..]))))
            }
        }
    }

    fn by_fork(&self, fork: Fork, values: impl IntoIterator<Item = Value>, fuel: &mut u32) -> Vec<Way> {
        let mut all = Vec::new();
        for (index, value) in values.into_iter().enumerate() {
            let chosen = Way { forks: smallvec![(fork, index)], sum: Sum::default() };
            all.extend(self.ways(value, fuel).iter().filter_map(|way| chosen.plus(1, way)));
        }
        all
    }

    /// All the guesses that do not depend on a particular goal.
    pub fn guesses(&mut self) -> Vec<Guess> {
        let mut guesses = Vec::new();
        for latch in self.latches.clone() {
            for order in self.tests_before(latch) {
                let known = guesses.len();
                self.guess_order(&order, Some(latch), &mut guesses);
                for (value, sign) in guesses[known..].iter().flat_map(|guess| guess.sum.numbers()) {
                    self.phis
                        .iter_mut()
                        .filter(|phi| phi.value == value)
                        .for_each(|phi| (phi.is_tested, phi.sign) = (true, sign));
                }
            }
        }
        for (index, phi) in self.phis.iter().enumerate() {
            self.guess_single(phi, &mut guesses);
            for (second, other) in self.phis[..index].iter().enumerate() {
                self.guess_pair(phi, other, &mut guesses);
                self.phis[..second].iter().for_each(|third| self.guess_triple([phi, other, third], &mut guesses));
            }
        }
        self.guess_floats(&mut guesses);
        guesses
    }

    /// The guesses that would give a condition this outcome.
    pub fn wishes(&self, condition: Value, outcome: bool) -> Vec<Guess> {
        let (mut orders, mut guesses) = (Vec::new(), Vec::new());
        Order::collect(self.ranger.function, condition, outcome, 3, &mut orders);
        orders.iter().for_each(|order| self.guess_order(order, None, &mut guesses));
        self.wish_floats(condition, &mut guesses);
        guesses
    }

    fn tests_before(&self, latch: Edge) -> Vec<Order> {
        let (function, dominators, mut orders) = (self.ranger.function, self.ranger.dominators, Vec::new());
        let above = std::iter::successors(Some(function.source(latch)), |&block| dominators.parent(block));
        let inside =
            above.take_while(|&block| dominators.strictly_dominates(self.header, block)).take(4 * MAX_DISTANCE);
        let mut edges: Vec<Edge> =
            [latch].into_iter().chain(inside.filter_map(|block| self.ranger.sites.sole_entry(block))).collect();
        // A loop's exit tests are usually among its first or last conditions.
        if edges.len() > MAX_DISTANCE {
            edges.drain(MAX_DISTANCE / 2..edges.len() - MAX_DISTANCE / 2);
        }
        for edge in edges {
            let branch = &function[function.terminator(function.source(edge))];
            if let (Op::Branch, &[successor]) = (&branch.op, function.successor_numbers(edge)) {
                Order::collect(function, branch.operands[0], successor == 0, 3, &mut orders);
            }
        }
        orders
    }

    /// Guesses that an ordering holds at the header. With a `latch`, it is adjusted for an iteration that tested it and
    /// then took that edge. Without one, it is used unchanged.
    fn guess_order(&self, order: &Order, latch: Option<Edge>, guesses: &mut Vec<Guess>) {
        let (function, sign) = (self.ranger.function, order.sign.unwrap_or_else(|| self.sign_of_sides(order, latch)));
        let directions = [1, -1].into_iter().take(if order.gap.is_some() { 1 } else { 2 });
        // An array's end pointer may be poison until a latch has tested it, and then says nothing about the array's
        // length. So it is also tried as its base plus its offset.
        let has_end = order.sides.iter().any(|&side| function.is_gep(side) && self.is_older(side));
        let forms = [false, true].into_iter().take(1 + usize::from(has_end));
        for (direction, splits_address) in directions.flat_map(|it| forms.clone().map(move |form| (it, form))) {
            let mut reading = Reading {
                sum: Sum::default(),
                latch,
                fall: Some(0),
                late_fall: 0,
                splits_address,
                fuel: MAX_STEPS / 4,
            };
            let mut sides = order.sides.iter().zip([-direction, direction]);
            let is_read = sides.all(|(&side, factor)| self.read((side, sign), factor, &mut reading).is_some());
            if !is_read || reading.fall.is_some_and(|fall| fall <= 0) {
                continue;
            }
            // A non-zero sum that decreases to 0 in strides is at least one stride.
            let least = order.gap.unwrap_or(reading.late_fall.max(1)) - reading.late_fall;
            let weaker = (least > 0 && latch.is_some()).then_some(0);
            for least in [least].into_iter().chain(weaker) {
                add(guesses, Guess { sum: &reading.sum - &least.into(), modulus: None, untested: SmallVec::new() });
            }
        }
    }

    /// The signedness for an equality: that of the phi which it tests, or else a guess from its operands.
    fn sign_of_sides(&self, order: &Order, latch: Option<Edge>) -> Sign {
        let is_side = |phi: &&Phi| order.sides.iter().any(|&side| self.stands_for(phi, side, latch).is_some());
        let is_signed = order.sides.iter().any(|&side| seems_signed(self.ranger.function, side));
        self.phis.iter().find(is_side).map_or(if is_signed { Sign::Signed } else { Sign::Unsigned }, |phi| phi.sign)
    }

    /// `Some(true)` if a value is the phi's input on `latch`, `Some(false)` if it is the phi itself, and otherwise
    /// `None`.
    fn stands_for(&self, phi: &Phi, value: Value, latch: Option<Edge>) -> Option<bool> {
        let is_next = latch.is_some_and(|latch| self.ranger.function.phi_input(phi.value, latch) == value);
        (is_next || phi.value == value).then_some(is_next)
    }

    /// Adds `factor` times a value to the sum in `reading`.
    fn read(&self, (value, sign): (Value, Sign), factor: i128, reading: &mut Reading) -> Option<()> {
        let function = self.ranger.function;
        let named = self.phis.iter().filter_map(|phi| Some((phi, self.stands_for(phi, value, reading.latch)?)));
        let leaf = match named.max_by_key(|it| it.1) {
            _ if self.is_older(value) && !(function.is_gep(value) && std::mem::take(&mut reading.splits_address)) => {
                value
            }
            Some((phi, is_next)) => {
                let fall =
                    phi.constant_steps().and_then(|steps| steps.iter().map(|step| step.saturating_mul(-factor)).max());
                let fall = fall.filter(|fall| fall.unsigned_abs() < 1 << 64);
                reading.fall = reading.fall.zip(fall).map(|(so_far, more)| so_far + more);
                reading.late_fall += fall.filter(|_| !is_next && reading.latch.is_some()).unwrap_or(0);
                phi.value
            }
            None => {
                reading.fuel = reading.fuel.checked_sub(1)?;
                let parts =
                    Sum::default().checked_plus(factor, &expanded(function, value, sign)?).filter(Sum::is_small)?;
                reading.sum = &reading.sum + &parts.constant().into();
                return parts
                    .numbers()
                    .zip(parts.terms())
                    .try_for_each(|(number, term)| self.read(number, term.1, reading));
            }
        };
        reading.sum = std::mem::take(&mut reading.sum).plus(factor, &number(function, leaf, sign)?);
        Some(())
    }

    /// Guesses that a sum of phis is never below its initial value or, with a `modulus`, is congruent to it.
    fn guess_from_start(&self, parts: &[(i128, &Phi)], modulus: Option<u32>, guesses: &mut Vec<Guess>) {
        let function = self.ranger.function;
        let moved = |sum: Sum, &(factor, phi): &(i128, &Phi)| {
            let distance = &number(function, phi.value, phi.sign)? - &number(function, phi.start?, phi.sign)?;
            sum.checked_plus(factor, &distance)
        };
        let untested = parts.iter().filter(|(_, phi)| !phi.is_tested).map(|(_, phi)| phi.value).collect();
        if let Some(sum) = parts.iter().try_fold(Sum::default(), moved) {
            add(guesses, Guess { sum, modulus, untested });
        }
    }

    fn steps(parts: &[(i128, &Phi)]) -> Vec<Way> {
        combined(0, parts.iter().map(|(factor, phi)| (*factor, &phi.steps[..])))
    }

    fn guess_single(&self, phi: &Phi, guesses: &mut Vec<Guess>) {
        for parts in [[(1, phi)], [(-1, phi)]].iter().filter(|parts| !Self::steps(*parts).iter().any(Way::falls)) {
            self.guess_from_start(parts, None, guesses);
        }
        let divisor = |way: &Way| way.sum.terms().iter().fold(way.sum.constant(), |all, term| gcd(all, term.1));
        if let Ok(stride @ 2..) = u32::try_from(phi.steps.iter().map(divisor).fold(0, gcd)) {
            self.guess_from_start(&[(1, phi)], Some(stride), guesses);
        }
    }

    fn guess_pair(&self, first: &Phi, second: &Phi, guesses: &mut Vec<Guess>) {
        let function = self.ranger.function;
        let is_constant = |start: Option<Value>| start.is_some_and(|start| function.as_integer(start).is_some());
        let start_alike = first.start == second.start || (is_constant(first.start) && is_constant(second.start));
        let is_irregular =
            first.jumps() || second.jumps() || first.constant_steps().is_none() != second.constant_steps().is_none();
        let never_falls = |parts: &[(i128, &Phi)]| Self::steps(parts).iter().all(Way::rises);
        for (one, other) in ratios(first, second).into_iter().flat_map(|(one, other)| [(one, other), (-one, -other)]) {
            let parts = [(one, first), (other, second)];
            let steps = Self::steps(&parts);
            // Even if the steps are unknown, one phi may never overtake another, if the two start alike or advance
            // equally on some path.
            let may_follow = is_irregular
                && !steps.iter().any(Way::falls)
                && ((start_alike && one.signum() != other.signum())
                    || steps.iter().any(|way| way.sum.as_constant() == Some(0)));
            // A rotated loop often has one phi for a value and another for something that is computed from it.
            let is_tied = || {
                let next = combined(0, [(one, &first.next[..]), (other, &second.next[..])]);
                next.iter().all(|way| way.sum.numbers().all(|(value, _)| self.is_older(value)))
            };
            let is_news = !(never_falls(&parts[..1]) && never_falls(&parts[1..]));
            if is_news && (steps.iter().all(Way::rises) || may_follow || is_tied()) {
                self.guess_from_start(&parts, None, guesses);
            }
        }
    }

    /// Guesses that one phi counts the iterations in which either of two others advances. The loop's conditions usually
    /// ensure that one of them does.
    fn guess_triple(&self, phis: [&Phi; 3], guesses: &mut Vec<Guess>) {
        let stride = |phi: &Phi| phi.constant_steps()?.into_iter().find(|&step| step != 0).map(i128::signum);
        let pauses = |phi: &Phi| phi.steps.iter().any(|way| way.sum.as_constant() == Some(0));
        for (total, first, second) in [(0, 1, 2), (1, 0, 2), (2, 0, 1)].map(|(a, b, c)| (phis[a], phis[b], phis[c])) {
            let (Some(up), Some(one), Some(other)) = (stride(total), stride(first), stride(second)) else { return };
            for side in [1, -1].into_iter().filter(|_| pauses(first) && pauses(second)) {
                let parts = [(side * one, first), (side * other, second), (-side * up, total)];
                let moving = Self::steps(&parts[..2])
                    .into_iter()
                    .filter(|way| way.sum.as_constant() != Some(0))
                    .collect::<Vec<_>>();
                if combined(0, [(1, &moving[..]), (parts[2].0, &total.steps[..])]).iter().all(Way::rises) {
                    self.guess_from_start(&parts, None, guesses);
                }
            }
        }
    }
}

/// Coefficients for two phis that may make their steps, or else their next values, cancel.
fn ratios(first: &Phi, second: &Phi) -> SmallVec<[(i128, i128); MAX_RATIOS]> {
    let mut ratios: SmallVec<_> = smallvec![(1, -1), (1, 1)];
    let lead = |way: &Way| way.sum.terms().last().map_or(way.sum.constant(), |term| term.1);
    for (ones, others) in [(&first.steps, &second.steps), (&first.next, &second.next)] {
        for (one, other) in ones.iter().flat_map(|one| others.iter().map(move |other| (lead(one), lead(other)))) {
            let divisor = gcd(one, other) * other.signum();
            if one != 0
                && other != 0
                && ratios.len() < MAX_RATIOS
                && !ratios.contains(&(other / divisor, -one / divisor))
            {
                ratios.push((other / divisor, -one / divisor));
            }
        }
    }
    ratios
}

fn add(guesses: &mut Vec<Guess>, guess: Guess) {
    let is_known = guesses.iter().any(|known| known.sum == guess.sum && known.modulus == guess.modulus);
    if guess.sum.is_small() && !guess.sum.terms().is_empty() && !is_known {
        guesses.push(guess);
    }
}
