//! What a step of one does to a strict order.

use thimble_word::{Predicate, Relation};

/// If `a` stands in `relation` to `b`, how `a + 1` does, or `a - 1` if the step is not `upward`.
///
/// A value that is strictly below another has room for one step up, so the step cannot wrap.
pub fn relation_after_step(relation: Relation, upward: bool) -> Relation {
    use Predicate::*;
    let orders = if upward { [(Ult, Ule), (Slt, Sle)] } else { [(Ugt, Uge), (Sgt, Sge)] };
    let kept = orders.into_iter().filter(|&(strict, _)| Relation::of(strict).contains(relation));
    kept.fold(Relation::all(), |after, (_, weak)| after & Relation::of(weak))
}
