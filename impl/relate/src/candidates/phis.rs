//! The functions of the original's phis that a phi of the result may stand for.

use rustc_hash::FxHashSet;
use thimble_certificate::simulation::{Expr, Path, sole_input};
use thimble_ir::{Function, Type, Value};
use thimble_word::{Opcode, Predicate};

use super::{Arrival, Candidate, Kind, MAX_CONTENTS, made};
use crate::search::Scene;
use crate::survey::Survey;

/// How many levels of a later computation are spelled out in an expression.
const MAX_SPELLED: u32 = 5;
/// How many inputs a phi may have that is read as a table.
const MAX_ENTRIES: usize = 6;

/// The phis in focus, extended to the widths of the result's wider ones.
pub(super) fn widened<W: Path>(
    scene: &Scene<'_>,
    arrival: &Arrival<'_, W>,
    values: &[Candidate],
    news: &[Value],
) -> Vec<Candidate> {
    let (ranges, after) = (&arrival.ranges, scene.surveys[1].function);
    let width = |ty: Type| if let Type::Integer(width @ 2..) = ty { Some(width) } else { None };
    let mut widths: Vec<_> =
        news.iter().filter(|&&new| after[new].is_phi()).filter_map(|&new| width(after[new].ty)).collect();
    widths.sort_unstable();
    widths.dedup();
    let is_narrow = |it: &&Candidate| it.kind == Kind::Phi && it.variable().is_some_and(|old| ranges.focus.has(old));
    let mut found = Vec::new();
    for narrow in values.iter().filter(is_narrow).filter(|_| scene.has_widened) {
        for &wide in widths.iter().filter(|&&wide| width(narrow.ty).is_some_and(|it| it < wide)) {
            let extended = |opcode: Opcode| Expr::Operation(opcode.into(), wide, vec![narrow.expr.clone()]);
            found.extend([Opcode::SExt, Opcode::ZExt].map(|it| made(extended(it), Type::Integer(wide), Kind::Widened)));
        }
    }
    found
}

/// The phis, truncated to the widths of which the result has more phis than the original.
pub(super) fn narrowed(scene: &Scene<'_>, values: &[Candidate], news: &[Value]) -> Vec<Candidate> {
    let after = scene.surveys[1].function;
    let is_used = |&&width: &&u32| news.iter().any(|&new| after[new].is_phi() && after[new].ty == Type::Integer(width));
    let truncations = |&width: &u32| {
        let is_wider =
            move |it: &&Candidate| it.kind == Kind::Phi && matches!(it.ty, Type::Integer(own) if own > width);
        let truncated = move |it: &Candidate| Expr::Operation(Opcode::Trunc.into(), width, vec![it.expr.clone()]);
        values.iter().filter(is_wider).map(move |it| made(truncated(it), Type::Integer(width), Kind::Derived))
    };
    scene.gained_widths.iter().filter(is_used).flat_map(truncations).take(MAX_CONTENTS).collect()
}

/// The original's later computations on its phis. An optimizer may have folded one into the inputs of a phi, and then
/// replaced that phi by a constant or a condition.
pub(super) fn postponed(scene: &Scene<'_>, path: &impl Path, all: &[Candidate]) -> Vec<Candidate> {
    let (before, place) = (&scene.surveys[0], path.place()[0]);
    let function = before.function;
    let (mut sources, mut found): (FxHashSet<_>, _) =
        (all.iter().filter(|it| it.kind == Kind::Phi).filter_map(Candidate::variable).collect(), Vec::new());
    for old in before.dominators.reverse_postorder().iter().flat_map(|&block| function.code(block)) {
        let is_derived = function[old].operands.iter().any(|it| sources.contains(it)) && before.is_computed(old);
        let is_open = found.len() < MAX_CONTENTS && is_derived;
        if let Some(expr) = is_open.then(|| anticipated(before, path, old, MAX_SPELLED)).flatten() {
            sources.insert(old);
            let is_new = !before.exists(old, place) && all.iter().all(|it| it.expr != expr);
            found.extend(is_new.then(|| made(expr, function[old].ty, Kind::Anticipated)));
        }
    }
    // It may also have inverted a condition, and swapped the successors of the branch.
    let inverted = |it: &Candidate| made(inverse(it.expr.clone()), Type::BOOLEAN, Kind::Anticipated);
    let conditions = all.iter().chain(&found).filter(|it| it.kind == Kind::Anticipated && it.ty == Type::BOOLEAN);
    found.extend(conditions.map(inverted).collect::<Vec<_>>());
    found
}

/// The conditions that have chosen the inputs of the original's phis, and their inverses.
pub(super) fn gates(Scene { surveys: [before, _], .. }: &Scene<'_>, all: &[Candidate]) -> Vec<Candidate> {
    let gate = |phi: Value| before.function.condition(before.dominators.parent(before.block_of(phi))?);
    let phis = all.iter().filter(|it| it.kind == Kind::Phi).filter_map(Candidate::variable);
    let mut conditions: Vec<_> = phis.filter_map(gate).filter(|&it| before.function[it].ty == Type::BOOLEAN).collect();
    conditions.sort_unstable();
    conditions.dedup();
    let exprs = conditions.into_iter().flat_map(|it| [it.into(), inverse(it.into())]);
    let is_new = |expr: &Expr| all.iter().all(|it| it.expr != *expr);
    exprs.filter(is_new).map(|expr| made(expr, Type::BOOLEAN, Kind::Derived)).take(MAX_CONTENTS).collect()
}

fn inverse(condition: Expr) -> Expr {
    Expr::Operation(Opcode::Xor.into(), 1, vec![condition, Expr::Constant(1, 1)])
}

/// An expression for what a computation would give now. It looks through the phis with one input that lie ahead.
fn anticipated(before: &Survey<'_>, path: &impl Path, old: Value, depth: u32) -> Option<Expr> {
    if path.evaluate(&old.into()).is_some() {
        return Some(old.into());
    }
    let depth = depth.checked_sub(1)?;
    if let Some(input) = sole_input(before.function, old) {
        return anticipated(before, path, input, depth);
    }
    let (operator, operands) = before.function.operation(old)?;
    let operands: Option<_> = operands.iter().map(|&it| anticipated(before, path, it, depth)).collect();
    Some(Expr::Operation(operator, before.function[old].ty.width()?, operands?))
        .filter(|it| path.evaluate(it).is_some())
}

/// For each phi of constants in the result, its value as a table of a phi of constants in the original. An optimizer
/// may have folded any computation into the inputs.
pub(super) fn tabulated(
    Scene { surveys: [before, after], .. }: &Scene<'_>,
    all: &[Candidate],
    news: &[Value],
) -> Vec<Candidate> {
    let inputs = |function: &Function, phi: Value| -> Option<(u32, Vec<u128>)> {
        let node = Some(&function[phi]).filter(|node| node.is_phi() && node.operands.len() <= MAX_ENTRIES)?;
        let Type::Integer(width) = node.ty else { return None };
        Some((width, node.operands.iter().map(|&it| function.as_integer(it)).collect::<Option<_>>()?))
    };
    let table = |new: Value, old: Value| {
        let ((width, entries), (key_width, keys)) = (inputs(after.function, new)?, inputs(before.function, old)?);
        let select = |otherwise: Expr, (&key, &entry): (&u128, &u128)| {
            let is_it = Expr::Operation(
                Opcode::ICmp(Predicate::Eq).into(),
                1,
                vec![old.into(), Expr::Constant(key_width, key)],
            );
            Expr::Operation(Opcode::Select.into(), width, vec![is_it, Expr::Constant(width, entry), otherwise])
        };
        let expr = keys.iter().zip(&entries).skip(1).fold(Expr::Constant(width, entries[0]), select);
        (keys.len() == entries.len() && keys != entries).then(|| made(expr, Type::Integer(width), Kind::Derived))
    };
    let olds = || all.iter().filter(|it| it.kind == Kind::Phi).filter_map(Candidate::variable);
    news.iter().flat_map(|&new| olds().filter_map(move |old| table(new, old))).take(MAX_CONTENTS).collect()
}

/// The original's phis less a constant that the result adds to a phi. An optimizer may have sunk that addition out of
/// the inputs.
pub(super) fn unadded(scene: &Scene<'_>, all: &[Candidate], news: &[Value]) -> Vec<Candidate> {
    let after = scene.surveys[1].function;
    let addend = |new: Value| match after.operation(new)? {
        (operator, &[phi, addend]) if operator.opcode == Opcode::Add && after[phi].is_phi() && news.contains(&phi) => {
            after[new].ty.width().zip(after.as_integer(addend))
        }
        _ => None,
    };
    let differences = |(width, addend): (u32, u128)| {
        let phis = all.iter().filter(move |it| it.kind == Kind::Phi && it.ty == Type::Integer(width));
        let less = move |it: &Candidate| {
            Expr::Operation(Opcode::Sub.into(), width, vec![it.expr.clone(), Expr::Constant(width, addend)])
        };
        phis.map(move |it| made(less(it), it.ty, Kind::Derived))
    };
    after.all_instructions().filter_map(addend).flat_map(differences).take(MAX_CONTENTS).collect()
}

/// The expressions that new induction variables of the result may equal.
pub(super) fn derived(scene: &Scene<'_>, path: &impl Path, news: &[Value]) -> Vec<Candidate> {
    let ([old, new], after) = (&scene.counters, scene.surveys[1].function);
    let of_phi = |&phi: &Value| {
        old.derivations(path.place()[0], new, phi).into_iter().map(move |it| made(it, after[phi].ty, Kind::Derived))
    };
    news.iter().filter(|&&new| after[new].is_phi() && scene.has_widened).flat_map(of_phi).collect()
}
