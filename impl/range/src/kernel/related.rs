//! What the relation between two values implies about the results that are computed from them.

use thimble_word::{Flags, Opcode, Operator, Overflow, Predicate, Relation};

use super::{Interval, KernelWord};

/// What is known of a result from the outcome of its two operands alone.
#[derive(Clone, Copy, Debug)]
pub enum Consequence<W> {
    /// It lies in this interval, which is empty if it is always poison.
    Within(Interval<W>),
    /// It is the operand of this index.
    Operand(usize),
}

/// The result of `operator` when the relation of its first operand to its second is the single `outcome`. `like` has
/// the result's width.
///
/// Where the signs differ, the operands' bounds already say all there is to say about a difference.
pub fn consequence<W: KernelWord>(operator: Operator, outcome: Relation, like: W) -> Option<Consequence<W>> {
    use {Consequence::*, Opcode::*, Predicate::*};
    let is = |predicate| Relation::of(predicate).contains(outcome);
    let pick = |predicate| Operand(if is(predicate) { 0 } else { 1 });
    let positive = Interval::new(like.one(), like.signed_min().not());
    Some(match (operator.opcode, outcome) {
        (Sub | Xor | URem | SRem | SSubSat, Relation::EQUAL) => Within(Interval::point(like.zero())),
        (UDiv | SDiv, Relation::EQUAL) => Within(Interval::point(like.one())),
        (And | Or, Relation::EQUAL) => Operand(0),
        (Sub, _) if operator.flags.contains(Flags::NUW) && is(Ult) => Within(Interval::new(like.one(), like.zero())),
        (Sub | SSubSat, Relation::LESS) => Within(Interval::at_least(like.signed_min().next())),
        (Sub | SSubSat | Xor, Relation::GREATER) | (Xor, Relation::LESS) => Within(positive),
        (UDiv | USubSat, _) if is(Ule) => Within(Interval::point(like.zero())),
        (UDiv, _) => Within(Interval::at_least(like.one())),
        (USubSat, Relation::GREATER) => Within(positive),
        (URem, _) if is(Ult) => Operand(0),
        (UMin, _) => pick(Ule),
        (UMax, _) => pick(Uge),
        (SMin, _) => pick(Sle),
        (SMax, _) => pick(Sge),
        (Overflows(Overflow::SSub), Relation::EQUAL | Relation::LESS | Relation::GREATER) => {
            Within(Interval::point(like.zero()))
        }
        _ => return None,
    })
}

/// The relation of `op(a, k)` to `op(b, k)`, if neither is poison and the relation of `a` to `b` is the single
/// `outcome`.
pub fn between_results(operator: Operator, outcome: Relation) -> Relation {
    use {Opcode::*, Predicate::*};
    let order = |less, greater| Relation::of(if Relation::of(less).contains(outcome) { less } else { greater });
    let (unsigned, signed) = (order(Ult, Ugt), order(Slt, Sgt));
    let given = |flag, relation| if operator.flags.contains(flag) { relation } else { Relation::all() };
    let unless_exact =
        |relation| if operator.flags.contains(Flags::EXACT) { relation } else { relation | Relation::EQUAL };
    match operator.opcode {
        // Equal operands may both be poison, and each freeze picks its own value.
        Freeze => Relation::all(),
        _ if outcome == Relation::EQUAL => outcome,
        Add | Sub => Relation::of(Ne) & given(Flags::NUW, unsigned) & given(Flags::NSW, signed),
        Shl | Trunc => given(Flags::NUW, unsigned) & given(Flags::NSW, outcome),
        Mul => given(Flags::NUW, unsigned | Relation::EQUAL),
        UDiv | LShr => unless_exact(unsigned),
        AShr if outcome.intersects(Relation::LESS | Relation::GREATER) => unless_exact(outcome),
        AShr | SExt => outcome,
        ZExt => unsigned & (Relation::LESS | Relation::GREATER),
        Xor => Relation::of(Ne),
        UMin | UMax | UAddSat | USubSat => unsigned | Relation::EQUAL,
        SMin | SMax | SAddSat | SSubSat => signed | Relation::EQUAL,
        _ => Relation::all(),
    }
}

/// Given the `relation` of `a` to `b`, the relation of `a + 1` to `b`, or that of `a - 1` if the step is not `upward`.
///
/// A value that is strictly below another has room for one step up, so the step cannot wrap.
pub fn relation_after_step(relation: Relation, upward: bool) -> Relation {
    use Predicate::*;
    let orders = if upward { [(Ult, Ule), (Slt, Sle)] } else { [(Ugt, Uge), (Sgt, Sge)] };
    let kept = orders.into_iter().filter(|&(strict, _)| Relation::of(strict).contains(relation));
    kept.fold(Relation::all(), |after, (_, weak)| after & Relation::of(weak))
}
