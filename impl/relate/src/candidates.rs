//! The *candidates* at a cut point: the values and memory contents of the original that its invariant may mention.

mod phis;

use rustc_hash::FxHashSet;
use thimble_certificate::simulation::{Effort, Expr, Name, Path, Side, Statement, Symbol};
use thimble_ir::{Constant, Function, Op, Type, Value};

use self::phis::{derived, gates, narrowed, postponed, tabulated, unadded, widened};
use crate::accesses::Target;
use crate::counters::ClosedForm;
use crate::ranges::Ranges;
use crate::search::Scene;
use crate::survey::{Role, Survey};

/// How many memory locations an invariant may mention.
const MAX_CONTENTS: usize = 48;
/// For how many values of the result a matching dead computation of the original is sought, and how many computations
/// are tried for each.
const MAX_FORGOTTEN: usize = 16;
/// How many of the result's constants a thorough search tries in place of the original's phis.
const MAX_INTEGERS: usize = 24;

/// A path that has come to a cut point.
#[derive(Clone)]
pub(crate) struct Arrival<'a, W> {
    pub path: W,
    pub ranges: Ranges<'a>,
    /// The constants that the original's phis and memory may hold.
    pub constants: Vec<Value>,
    /// The accesses that either function has made, or that the invariant at the start of the path mentions.
    pub accesses: Vec<(Side, Value, Target)>,
}

/// The kind of a candidate. Among equal candidates, the one whose kind comes first is the most informative.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Constant,
    Parameter,
    Instruction,
    /// An instruction that has not run yet.
    Anticipated,
    /// A phi, extended to the width of one of the result's phis.
    Widened,
    /// A truncated phi, or a counter with a constant added and perhaps extended.
    Derived,
    Phi,
    Contents,
}

pub(crate) struct Candidate {
    pub expr: Expr,
    pub ty: Type,
    pub kind: Kind,
    /// Whether it is `undef` or poison, which anything refines.
    pub is_undefined: bool,
}

impl Candidate {
    /// The value of the original that this is, if it already exists and is not a constant.
    pub fn variable(&self) -> Option<Value> {
        let Expr::Name(Name::Value(value)) = self.expr else { return None };
        matches!(self.kind, Kind::Parameter | Kind::Instruction | Kind::Phi).then_some(value)
    }

    /// The access whose memory contents this is, if any.
    pub fn access(&self) -> Option<Value> {
        if let Expr::Name(Name::Contents(access)) = self.expr { Some(access) } else { None }
    }

    /// Its name, if an invariant may equate it with another expression.
    pub fn alias(&self) -> Option<Name> {
        self.variable().map(Name::Value).or(self.access().map(Name::Contents))
    }

    /// Whether it is an instruction whose result follows from its operands.
    pub fn is_computed(&self, before: &Survey<'_>) -> bool {
        self.kind == Kind::Anticipated || self.variable().is_some_and(|old| before.is_computed(old))
    }

    /// Whether it is a load, or the contents of memory.
    pub fn is_loaded(&self, before: &Survey<'_>) -> bool {
        self.kind == Kind::Contents || self.variable().is_some_and(|old| before.function.is_load(old))
    }

    /// Whether a value of the result may correspond to this candidate, judging by how each is defined. A phi may
    /// correspond to anything.
    pub fn may_be_like(&self, Scene { surveys: [before, after], .. }: &Scene<'_>, new: Value) -> bool {
        match (self.kind, self.variable(), &after.function[new].op) {
            (Kind::Phi, ..) => true,
            (Kind::Constant, ..) => self.is_undefined && after.function[new].is_phi(),
            (_, _, Op::Phi) => true,
            _ if self.is_loaded(before) => after.is_coercion(new),
            (_, Some(old), Op::Integer(_)) if matches!(before.function[old].op, Op::Integer(_)) => true,
            (_, old, _) => old.is_some_and(|old| before.is_computed(old)) && after.is_computed(new),
        }
    }
}

/// The candidates on the first arrival at a cut point, the most informative first. `news` are the relevant values of
/// the result.
pub(crate) fn candidates<W: Path>(scene: &Scene<'_>, arrival: &Arrival<'_, W>, news: &[Value]) -> Vec<Candidate> {
    let ([before, after], path) = (scene.surveys, &arrival.path);
    let held: FxHashSet<_> =
        news.iter().chain(after.function.parameters()).map(|&new| path.symbol(Side::After, new)).collect();
    let mut all = values(scene, arrival, &held);
    all.extend(forgotten(scene, path, &all, news));
    all.extend(widened(scene, arrival, &all, news));
    all.extend(narrowed(scene, &all, news));
    all.extend(derived(scene, path, news));
    all.extend(contents(scene, arrival, &held));
    all.extend(sunk(scene, path, &all, &held));
    if scene.strategy.is_thorough {
        add_the_rest(scene, path, &mut all);
        all.extend(uninitialized(path, &all));
    }
    if scene.strategy.anticipates {
        all.extend(postponed(scene, path, &all));
        all.extend(gates(scene, &all));
        all.extend(tabulated(scene, &all, news));
        all.extend(unadded(scene, &all, news));
    }
    let of_original = all.iter().filter_map(|it| Some((it.ty, path.evaluate(&it.expr)?)));
    let phis = news.iter().filter(|&&new| after.function[new].is_phi());
    let symbols = of_original.chain(phis.map(|&new| (after.function[new].ty, path.symbol(Side::After, new))));
    let integer =
        |(ty, symbol)| if let Type::Integer(width) = ty { Some((width, path.pattern(symbol)?)) } else { None };
    let mut integers: Vec<_> = symbols.filter_map(integer).collect();
    if scene.strategy.is_thorough {
        integers.extend(
            integers_of(after.function)
                .filter(|it| all.iter().any(|own| own.ty == Type::Integer(it.0)))
                .take(MAX_INTEGERS),
        );
    }
    integers.sort_unstable();
    integers.dedup();
    all.extend(
        integers
            .into_iter()
            .map(|(width, pattern)| made(Expr::Constant(width, pattern), Type::Integer(width), Kind::Constant)),
    );
    let rank = |it: &Candidate| it.variable().map(|value| before.dominators.rank(before.block_of(value)));
    all.sort_by_key(|it| (it.kind, rank(it)));
    all
}

/// Adds the values that are dead at the cut point, and the contents of every location that has known contents.
fn add_the_rest(scene: &Scene<'_>, path: &impl Path, all: &mut Vec<Candidate>) {
    let (before, place) = (&scene.surveys[0], path.place()[0]);
    let function = before.function;
    let is_input =
        |&it: &Value| !before.is_computed(it) && function[it].ty != Type::Void && function.allocation(it).is_none();
    let kind = |value: Value| {
        if function[value].is_phi() && !before.is_computed(value) { Kind::Phi } else { Kind::Instruction }
    };
    let accesses = function.all_instructions().filter(|&it| matches!(before.role(it), Role::Load | Role::Store));
    let contents = accesses.map(|it| made(Expr::Name(Name::Contents(it)), before.access(it).1, Kind::Contents));
    let known: Vec<_> = contents.filter(|it| path.evaluate(&it.expr).is_some()).take(MAX_CONTENTS).collect();
    let stores = known.iter().filter_map(Candidate::access).filter(|&it| !function.is_load(it));
    let is_variable = |&it: &Value| function.block_of(it).is_some() && before.exists(it, place);
    let stored: Vec<_> = stores.map(|store| function[store].operands[0]).filter(is_variable).collect();
    // Until a second arrival, a value of the result may be related only to what a phi was first given.
    let is_held = |phi, input| {
        before.exists(input, place)
            && path.shows(&Statement::Refines(Expr::from(input), Expr::from(phi)), Effort::Glance)
    };
    let phis = all.iter().filter(|it| it.kind == Kind::Phi).filter_map(Candidate::variable);
    let given = phis.flat_map(|phi| function[phi].operands.iter().copied().filter(move |&it| is_held(phi, it)));
    let given: Vec<_> = given.filter(is_variable).take(MAX_CONTENTS).collect();
    let inputs = before.above(place).filter(is_input).take(MAX_CONTENTS).chain(given);
    for candidate in inputs.chain(stored).map(|old| made(old.into(), function[old].ty, kind(old))).chain(known) {
        all.extend(all.iter().all(|it| it.expr != candidate.expr).then_some(candidate));
    }
}

/// An `undef` for each type of which some location still holds one.
fn uninitialized(path: &impl Path, all: &[Candidate]) -> Vec<Candidate> {
    let mut types = FxHashSet::default();
    let undef = |contents: &Candidate| {
        let undef = Expr::Undef(contents.access()?);
        (path.evaluate(&contents.expr)? == path.evaluate(&undef)? && types.insert(contents.ty))
            .then(|| made(undef, contents.ty, Kind::Constant))
    };
    all.iter().filter_map(undef).collect()
}

/// The integer constants that a function stores, passes on or returns, each with its width.
fn integers_of(function: &Function) -> impl Iterator<Item = (u32, u128)> {
    let operands = function.all_instructions().filter(|&it| !function.is_gep(it)).flat_map(|it| &function[it].operands);
    let mut seen = FxHashSet::default();
    operands.filter_map(|&it| function[it].ty.width().zip(function.as_integer(it))).filter(move |&it| seen.insert(it))
}

fn made(expr: Expr, ty: Type, kind: Kind) -> Candidate {
    Candidate { expr, ty, kind, is_undefined: false }
}

/// The relevant values of the original, and its upcoming computations whose values the result already has.
fn values<W: Path>(scene: &Scene<'_>, arrival: &Arrival<'_, W>, held: &FxHashSet<Symbol>) -> Vec<Candidate> {
    let (before, path, place) = (&scene.surveys[0], &arrival.path, arrival.path.place()[0]);
    let function = before.function;
    let is_integer =
        |value: Value| matches!(function[value].ty, Type::Integer(_)) && function.as_integer(value).is_some();
    let mut olds = [&before.relevant(place)[..], &arrival.constants, function.parameters()].concat();
    olds.extend(scene.closed_forms(path.place()).iter().flat_map(ClosedForm::values));
    olds.retain(|&old| !is_integer(old));
    olds.sort_unstable();
    olds.dedup();
    let existing = olds.into_iter().map(|old| {
        let kind = match function[old].op {
            Op::Constant(_) => Kind::Constant,
            Op::Parameter(_) => Kind::Parameter,
            Op::Phi if !before.is_computed(old) => Kind::Phi,
            _ => Kind::Instruction,
        };
        let is_undefined = matches!(function.as_constant(old), Some(Constant::Undef | Constant::Poison));
        Candidate { is_undefined, ..made(old.into(), function[old].ty, kind) }
    });
    let is_ready = |&old: &Value| {
        before.is_computed(old)
            && !before.exists(old, place)
            && path.evaluate(&old.into()).is_some_and(|it| held.contains(&it))
    };
    let ahead = before.ahead(place).filter(is_ready);
    existing.chain(ahead.map(|old| made(old.into(), function[old].ty, Kind::Anticipated))).collect()
}

/// The original's computations that are dead at the cut point, and whose values are live in the result.
fn forgotten(scene: &Scene<'_>, path: &impl Path, values: &[Candidate], news: &[Value]) -> Vec<Candidate> {
    let ([before, after], place) = (scene.surveys, path.place()[0]);
    let computations = values.iter().filter(|it| it.is_computed(before));
    let known: FxHashSet<_> = computations.filter_map(|it| path.evaluate(&it.expr)).collect();
    let is_alone = |&&new: &&Value| {
        let symbol = path.symbol(Side::After, new);
        after.is_computed(new) && path.pattern(symbol).is_none() && !known.contains(&symbol)
    };
    let find = |&new: &Value| {
        let is_alike = |&old: &Value| {
            before.function.operation(old).map(|it| it.0) == after.function.operation(new).map(|it| it.0)
        };
        let mut earlier =
            before.above(place).filter(|&old| before.is_computed(old)).filter(is_alike).take(MAX_FORGOTTEN);
        earlier.find(|&old| path.symbol(Side::Before, old) == path.symbol(Side::After, new))
    };
    let mut found: Vec<_> = news.iter().filter(is_alone).take(MAX_FORGOTTEN).filter_map(find).collect();
    // Add the loads that they were computed from, because memory may still hold those values.
    let loads = found.iter().flat_map(|&old| &before.function[old].operands).filter(|&&it| before.function.is_load(it));
    found
        .extend(loads.copied().filter(|&load| values.iter().all(|it| it.variable() != Some(load))).collect::<Vec<_>>());
    found.sort_unstable();
    found.dedup();
    found.into_iter().map(|old| made(old.into(), before.function[old].ty, Kind::Instruction)).collect()
}

/// The contents of the locations that the original will access again, if they are constant or the result holds them in
/// an SSA value.
fn contents<W: Path>(scene: &Scene<'_>, arrival: &Arrival<'_, W>, held: &FxHashSet<Symbol>) -> Vec<Candidate> {
    let (before, path, place) = (&scene.surveys[0], &arrival.path, arrival.path.place()[0]);
    let named = |access: Value| Expr::Name(Name::Contents(access));
    let constants: FxHashSet<_> = arrival.constants.iter().map(|&it| path.symbol(Side::Before, it)).collect();
    let is_telling =
        |symbol: Symbol| held.contains(&symbol) || constants.contains(&symbol) || path.pattern(symbol).is_some();
    let is_worth_naming = |&access: &Value| path.evaluate(&named(access)).is_some_and(is_telling);
    let (mut seen, mut accesses) = (FxHashSet::default(), Vec::new());
    let is_unmatched = |access: Value| path.unmatched_writes(&[]).contains(&(Side::Before, access));
    for &(side, access, target) in arrival.accesses.iter().rev().filter(|it| seen.insert(it.2)).take(MAX_CONTENTS) {
        if side == Side::Before && scene.accesses.anticipated(path, access) == Some(target) && !is_worth_naming(&access)
        {
            continue;
        }
        let [load, store] = scene.accesses.successors(path, (side, access), target);
        let is_promotable = load.is_some() && before.loops_around(place).next().is_some();
        let own = Some(access).filter(|&it| side == Side::Before && is_unmatched(it));
        accesses.extend(load.into_iter().chain(store.filter(|_| is_promotable).or(own)));
    }
    accesses.extend(before.ahead(place).filter(|&it| before.role(it) == Role::Load));
    accesses.sort_unstable();
    accesses.dedup();
    accesses.retain(is_worth_naming);
    accesses.into_iter().map(|access| made(named(access), before.access(access).1, Kind::Contents)).collect()
}

/// The contents that a live load of the original has read and that the result has yet to read, as after sinking.
fn sunk(scene: &Scene<'_>, path: &impl Path, all: &[Candidate], held: &FxHashSet<Symbol>) -> Vec<Candidate> {
    let function = scene.surveys[0].function;
    let unread = |load: Value| {
        let (contents, symbol) = (Expr::Name(Name::Contents(load)), path.symbol(Side::Before, load));
        let is_new = all.iter().all(|it| it.access() != Some(load));
        (is_new && !held.contains(&symbol) && path.evaluate(&contents) == Some(symbol))
            .then(|| made(contents, function[load].ty, Kind::Contents))
    };
    all.iter().filter_map(Candidate::variable).filter(|&old| function.is_load(old)).filter_map(unread).collect()
}
