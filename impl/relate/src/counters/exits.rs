//! Closed forms of the induction variables that are used after their loop, for a result that computes their exit values
//! from the trip count.

use std::iter::repeat;

use rustc_hash::FxHashMap;
use thimble_certificate::simulation::{Expr, Name, Place, Statement};
use thimble_ir::{Block, POINTER_WIDTH, Type, Value};
use thimble_word::{Flags, Opcode, Operator};

use super::{Counters, ExitTest, Induction, MAX_LOOPS};
use crate::survey::Survey;

/// How many induction variables of one loop get a closed form.
const MAX_FORMS: usize = 4;

/// An induction variable as its initial value plus its step for each iteration so far.
pub(crate) struct ClosedForm {
    phi: Value,
    sum: Expr,
}

impl ClosedForm {
    pub fn statement(self) -> Statement {
        Statement::Refines(self.sum, self.phi.into())
    }

    /// The values that it is computed from. The original may have no more use for them, but the result has.
    pub fn values(&self) -> impl Iterator<Item = Value> + use<> {
        self.sum.names().into_iter().filter_map(|name| if let Name::Value(value) = name { Some(value) } else { None })
    }
}

/// For each loop header, the values of its loop that a phi outside it reads.
fn exit_values(survey: &Survey<'_>) -> FxHashMap<Block, Vec<Value>> {
    let (function, mut values) = (survey.function, FxHashMap::<_, Vec<_>>::default());
    for &block in survey.dominators.reverse_postorder() {
        let inputs = function.phis(block).iter().flat_map(|&phi| &function[phi].operands);
        for &input in inputs.filter(|&&input| function.block_of(input).is_some()) {
            let left = survey.loops_around(input).take(MAX_LOOPS).filter(|&it| !survey.loops.contains(it, block));
            left.for_each(|header| values.entry(header).or_default().push(input));
        }
    }
    values
}

/// The closed forms at a place. They are costly to prove, so only a loop that has lost exit values in the result has any.
pub(crate) fn closed_forms([before, after]: &[Counters<'_>; 2], place: Place) -> Vec<ClosedForm> {
    let [old_loops, new_loops] =
        [(before, place[0]), (after, place[1])].map(|(it, place)| it.survey.loops_around(place).collect::<Vec<_>>());
    // Loops are paired from the outside in, because the result may have deleted inner ones.
    let kept = new_loops.iter().rev().map(|&header| after.exit_values_of(header).len()).chain(repeat(0));
    let losing = old_loops.into_iter().rev().zip(kept).filter(|&(old, kept)| before.exit_values_of(old).len() > kept);
    losing.take(MAX_LOOPS).filter_map(|(header, _)| before.closed_forms(header, place[0])).flatten().collect()
}

impl Counters<'_> {
    fn exit_values_of(&self, header: Block) -> &[Value] {
        self.exit_values.get_or_init(|| exit_values(self.survey)).get(&header).map_or(&[], Vec::as_slice)
    }

    fn closed_forms(&self, header: Block, place: Value) -> Option<Vec<ClosedForm>> {
        let (function, exit_values) = (self.survey.function, self.exit_values_of(header));
        let mut tests = self.tests.get(&header)?.iter().filter(|test| self.survey.exists(test.bound, place));
        let (counter, trips) = tests.find_map(|test| Some((test.counter, self.trips(header, test)?)))?;
        let leaves = |&&phi: &&Value| function[phi].operands.iter().chain([&phi]).any(|it| exit_values.contains(it));
        let closed = |&phi: &Value| Some(ClosedForm { phi, sum: self.sum(header, phi, &trips)? });
        let others = function.phis(header).iter().filter(|&&phi| phi != counter).filter(leaves);
        Some(others.filter_map(closed).take(MAX_FORMS).collect())
    }

    /// How many iterations have been completed, at the width of an address, if a test counts in steps of one.
    ///
    /// This is the change of the counter's distance from its bound. Unlike the change of the counter, that cannot wrap
    /// while the loop continues.
    fn trips(&self, header: Block, test: &ExitTest) -> Option<Expr> {
        let counter =
            self.induction(header, test.counter).filter(|it| it.step.abs() == 1 && it.width <= POINTER_WIDTH)?;
        let operate =
            |opcode: Opcode, operands: [Expr; 2]| Expr::Operation(opcode.into(), counter.width, operands.into());
        let is_tested_after_step = !self.survey.function[test.comparison].operands.contains(&counter.phi);
        let distance = |value: Value| {
            let [high, low] = if counter.step > 0 { [test.bound, value] } else { [value, test.bound] };
            let mut distance = Expr::from(high);
            if self.survey.function.as_integer(low) != Some(0) {
                distance = operate(Opcode::Sub, [distance, low.into()]);
            }
            if is_tested_after_step {
                distance = operate(Opcode::Sub, [distance, Expr::Constant(counter.width, 1)]);
            }
            extended(Opcode::ZExt, distance, counter.width)
        };
        Some(wide(Opcode::Sub, [distance(counter.start), distance(counter.phi)]))
    }

    fn sum(&self, header: Block, phi: Value, trips: &Expr) -> Option<Expr> {
        let (function, [start, next]) = (self.survey.function, self.recurrence(header, phi)?);
        // The solver is much slower with a negative factor.
        let moved = |step: i128| {
            let distance = wide(Opcode::Mul, [trips.clone(), Expr::Constant(POINTER_WIDTH, step.unsigned_abs())]);
            if step < 0 { wide(Opcode::Sub, [Expr::Constant(POINTER_WIDTH, 0), distance]) } else { distance }
        };
        if function[phi].ty == Type::POINTER {
            let step = function.offset(next).filter(|it| it.strides.is_empty() && function[next].operands[0] == phi)?;
            return Some(Expr::Displaced(Box::new([start.into(), moved(step.bytes.into())])));
        }
        let Induction { step, width, .. } = self.induction(header, phi).filter(|it| it.width <= POINTER_WIDTH)?;
        // A result that has widened the variable needs to know that it does not wrap.
        let (flags, extension) = match function.operation(next)?.0.flags {
            flags if flags.contains(Flags::NUW) && step > 0 => (Flags::NUW, Opcode::ZExt),
            flags if flags.contains(Flags::NSW) => (Flags::NSW, Opcode::SExt),
            _ => (Flags::empty(), Opcode::ZExt),
        };
        let sum = wide(Opcode::Add, [extended(extension, start.into(), width), moved(step)]);
        let truncation = Operator { opcode: Opcode::Trunc, flags };
        Some(if width < POINTER_WIDTH { Expr::Operation(truncation, width, vec![sum]) } else { sum })
    }
}

fn wide(opcode: Opcode, operands: [Expr; 2]) -> Expr {
    Expr::Operation(opcode.into(), POINTER_WIDTH, operands.into())
}

/// An integer of this width, at the width of an address.
fn extended(extension: Opcode, expr: Expr, width: u32) -> Expr {
    if width < POINTER_WIDTH { Expr::Operation(extension.into(), POINTER_WIDTH, vec![expr]) } else { expr }
}
