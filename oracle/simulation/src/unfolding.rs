//! Chooses which definitions and assumptions go into the formulas for a query.
//!
//! Any choice is sound: a symbol that is not unfolded is unconstrained, and an assumption may be left out. The aim is a
//! small formula that still suffices for the proof, so the smallest is tried first.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_certificate::simulation::{Effort, Symbol};
use thimble_word::Opcode;

use crate::knowledge::Knowledge;
use crate::sampling::{Bound, Question};
use crate::symbol::{Form, Sort, Symbols};
use crate::world::World;

/// In how many operations two symbols may differ.
const MAX_DIFFERENCE: usize = 300;
/// How many accesses are used as evidence for the sizes of objects.
const MAX_EXTENTS: usize = 4;

/// Which parts of a query a formula encodes exactly.
#[derive(Clone, Default)]
pub(crate) struct Unfolding {
    /// Unfolded however large they are.
    open: FxHashSet<Symbol>,
    /// Not unfolded however small they are.
    closed: FxHashSet<Symbol>,
    /// For a symbol, one that refines it, and whose samples can therefore be used in place of its own.
    pub refiners: FxHashMap<Symbol, Symbol>,
    pub computes_addresses: bool,
    /// Which of [`Knowledge::extents`] are assumed.
    pub extents: Vec<(Symbol, u64)>,
    /// Whether the differing part has sums, or quotients. Other operators are then rewritten in terms of those.
    pub has_sums: bool,
    pub has_quotients: bool,
    /// Whether each operation is made as narrow as its operands allow, so that two at different widths become one.
    pub narrows: bool,
    /// Whether steps on lanes, floats and bytes are worked out.
    pub steps: bool,
    pub choosers: Choosers,
    /// Whether each occurrence of a leaf in the original or in an assumption tries each of the result's samples.
    pub mixes_samples: bool,
    pub shuffles: Shuffles,
}

/// The operations of the original whose nondeterministic choices are resolved by a formula.
#[derive(Clone, Default)]
pub(crate) struct Choosers {
    /// Those whose choices may be picked to suit the goal.
    pub free: FxHashSet<Symbol>,
    /// Those that leave their operands as they are where they can, as by passing a NaN on unchanged.
    pub neutral: FxHashSet<Symbol>,
}

/// Whether two lanes of a `shufflevector` that copy one `undef` lane are equal. The LangRef does not say, so a proof
/// must hold either way.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Shuffles {
    /// They may differ in the result, and are equal in the original. That covers both readings with one formula.
    #[default]
    Either,
    Joint,
    Apart,
}

impl Unfolding {
    /// An unfolding that encodes steps exactly, and in which the choices of `choosers` are free.
    pub fn stepping(choosers: impl IntoIterator<Item = Symbol>) -> Self {
        let choosers = Choosers { free: choosers.into_iter().collect(), ..Choosers::default() };
        Self { steps: true, choosers, ..Self::default() }
    }

    pub fn unfolds(&self, symbols: &Symbols, symbol: Symbol) -> bool {
        let (entry, form) = (&symbols[symbol], symbols.form(symbol));
        self.open.contains(&symbol)
            || *form == Form::Elements
            || !(entry.is_large() || form.is_float_arithmetic() || self.closed.contains(&symbol))
    }
}

/// One formula to try.
pub(crate) struct Plan<'a> {
    pub unfolding: Unfolding,
    pub assumptions: Vec<&'a Bound>,
    pub effort: Effort,
}

/// The operations that only one of two symbols has, and what those are computed from.
struct Difference {
    operations: FxHashSet<Symbol>,
    frontier: FxHashSet<Symbol>,
    /// The parts that are known to refine each other, and so count as the same.
    refiners: FxHashMap<Symbol, Symbol>,
}

impl Difference {
    /// Walks down from both symbols at once, newest first. An operand is older than its users, so by the time a symbol
    /// is visited, it is known which of the two contain it.
    fn of(symbols: &Symbols, tops: [Option<Symbol>; 2], shown: &FxHashMap<Symbol, Symbol>, steps: bool) -> Self {
        let (mut pending, mut seen) = (BTreeMap::<Symbol, [bool; 2]>::new(), FxHashSet::default());
        (0..2)
            .filter_map(|side| Some((side, tops[side]?)))
            .for_each(|(side, top)| pending.entry(top).or_default()[side] = true);
        let (mut operations, mut frontier, mut refiners) =
            (FxHashSet::default(), FxHashSet::default(), FxHashMap::default());
        while let Some((symbol, marks)) = pending.pop_last() {
            let expression = &symbols[symbol].expression;
            let partner =
                shown.get(&symbol).filter(|old| marks[0] && (pending.contains_key(old) || seen.contains(*old)));
            refiners.extend(partner.map(|&old| (old, symbol)));
            seen.insert(symbol);
            let has_parts =
                expression.is_computed() || expression.form.is_about_address() || steps && symbols[symbol].is_stepped;
            if !has_parts
                || marks == [true; 2]
                || refiners.contains_key(&symbol)
                || partner.is_some()
                || operations.len() >= MAX_DIFFERENCE
            {
                frontier.insert(symbol);
                continue;
            }
            operations.insert(symbol);
            for &operand in &expression.operands {
                let known = pending.entry(operand).or_default();
                *known = [0, 1].map(|side| known[side] || marks[side]);
            }
        }
        Self { operations, frontier, refiners }
    }

    fn has(&self, symbols: &Symbols, is_of_kind: impl Fn(&Form) -> bool) -> bool {
        self.operations.iter().any(|&symbol| is_of_kind(symbols.form(symbol)))
    }

    fn has_opcode(&self, symbols: &Symbols, opcodes: [Opcode; 2]) -> bool {
        self.has(symbols, |form| matches!(form, Form::Operation(operator) if opcodes.contains(&operator.opcode)))
    }
}

impl<'a> Plan<'a> {
    /// The formulas for a query, in the order in which to try them. A higher effort proves all that a lower one does.
    pub fn all(
        symbols: &Symbols,
        knowledge: &'a Knowledge,
        world: &World<'_>,
        question: &Question,
        effort: Effort,
    ) -> Vec<Self> {
        if matches!(*question, Question::Refines(new, old) if seem_unrelated(symbols, knowledge, [new, old], effort)) {
            return Vec::new();
        }
        let test = knowledge.last_test.as_deref();
        let (mut tops, compares) = (tops(knowledge, question), matches!(question, Question::Refines(..)));
        if matches!(question, Question::IsImpossible) && effort == Effort::Thorough {
            tops[0] = test.map(|test| test.symbol);
        }
        let difference = Difference::of(symbols, tops, &knowledge.shown.borrow(), false);
        let is_about_address = |form: &Form| form.is_about_address() || matches!(form, Form::HasBytes(_));
        let [has_quotients, has_remainders] =
            [[Opcode::UDiv, Opcode::SDiv], [Opcode::URem, Opcode::SRem]].map(|it| difference.has_opcode(symbols, it));
        let unfolding = Unfolding {
            computes_addresses: world.pointers_are_addresses && difference.has(symbols, is_about_address),
            has_sums: difference.has_opcode(symbols, [Opcode::Add, Opcode::Sub]),
            has_quotients: compares && has_quotients && has_remainders,
            open: difference.operations.clone(),
            ..Unfolding::default()
        };
        let is_large = |it: &Symbol| symbols[*it].is_large() && !(compares && tops.contains(&Some(*it)));
        let is_deep = difference.operations.iter().any(is_large);
        let goes_further = is_deep || unfolding.computes_addresses || unfolding.has_quotients;
        let bare = |effort| Self {
            unfolding: Unfolding {
                closed: difference.frontier.clone(),
                refiners: difference.refiners.clone(),
                ..unfolding.clone()
            },
            assumptions: test.filter(|_| !compares).into_iter().collect(),
            effort,
        };
        let plain = |effort| {
            Self::informed(
                symbols,
                knowledge,
                question,
                Unfolding { has_sums: unfolding.has_sums, ..Unfolding::default() },
                effort,
            )
        };
        let full = |effort| Self::informed(symbols, knowledge, question, unfolding.clone(), effort);
        let (first, mut plans) = (if effort == Effort::Glance { effort } else { Effort::Quick }, Vec::new());
        plans.extend((compares && (effort != Effort::Glance || is_deep)).then(|| bare(first)));
        plans.extend(Self::by_ranges(symbols, knowledge, question, first));
        plans.push(plain(first));
        plans.extend((!compares && is_deep && effort != Effort::Glance).then(|| bare(first)));
        plans.extend((goes_further && effort != Effort::Glance).then(|| full(first)));
        if effort != Effort::Glance
            && (has_quotients
                || has_remainders
                || difference.has_opcode(symbols, [Opcode::Mul; 2])
                || is_deep && compares)
        {
            plans.push(Self::informed(
                symbols,
                knowledge,
                question,
                Unfolding { narrows: true, ..unfolding.clone() },
                first,
            ));
        }
        plans.extend(Self::by_refiners(symbols, knowledge, question, first));
        plans.extend(Self::stepping(symbols, knowledge, question, effort));
        if effort == Effort::Thorough {
            plans.extend((compares && goes_further).then(|| bare(effort)));
            plans.extend((!compares || !goes_further).then(|| plain(effort)));
            plans.extend((goes_further && (compares || !is_deep)).then(|| full(effort)));
            plans.iter_mut().filter(|plan| plan.effort == effort).for_each(|it| it.unfolding.mixes_samples = true);
        }
        plans
    }

    /// The formula for the range of an operation from those of its operands, if one of them is computed and has one.
    fn by_ranges(symbols: &Symbols, knowledge: &'a Knowledge, question: &Question, effort: Effort) -> Option<Self> {
        let Question::Holds(Bound { symbol, allows_poison: true, .. }) = *question else { return None };
        let operands = symbols[symbol].expression.operands.iter().copied();
        let is_summed_up = |it: &Symbol| symbols[*it].expression.is_computed() && knowledge.ranges.contains_key(it);
        let closed: FxHashSet<_> = operands.filter(is_summed_up).collect();
        (!closed.is_empty())
            .then(|| Self::informed(symbols, knowledge, question, Unfolding { closed, ..Unfolding::default() }, effort))
    }

    /// The formula in which the computed parts of the original that are assumed to be refined give way to their
    /// refiners, if it has any.
    fn by_refiners(symbols: &Symbols, knowledge: &'a Knowledge, question: &Question, effort: Effort) -> Option<Self> {
        let Question::Refines(_, old) = *question else { return None };
        let is_near = |part: Symbol| part == old || symbols[old].expression.operands.contains(&part);
        let assumed = knowledge.refinements.iter().filter(|it| symbols[it.1].expression.is_computed() && is_near(it.1));
        let refiners: Vec<_> = assumed.map(|&(better, worse)| (worse, better)).collect();
        (!refiners.is_empty() && effort != Effort::Glance).then(|| {
            let mut plan = Self::informed(symbols, knowledge, question, Unfolding::default(), effort);
            plan.unfolding.refiners.extend(refiners);
            plan
        })
    }

    /// The formulas that work out steps on lanes, floats and bytes, if a question has any.
    pub fn stepping(symbols: &Symbols, knowledge: &'a Knowledge, question: &Question, effort: Effort) -> Vec<Self> {
        let tops = match question {
            Question::IsImpossible => [knowledge.bounds.last().map(|it| it.symbol), None],
            _ => tops(knowledge, question),
        };
        let has_steps = tops.iter().flatten().any(|&top| symbols[top].has_steps);
        let is_tested = || {
            let is_related = |&leaf: &Symbol| tops.contains(&Some(leaf));
            knowledge
                .bounds
                .iter()
                .any(|it| symbols[it.symbol].has_steps && symbols[it.symbol].leaves.iter().any(is_related))
        };
        if effort == Effort::Glance || !(has_steps || is_tested()) {
            return Vec::new();
        }
        let Difference { operations, frontier, refiners } =
            Difference::of(symbols, tops, &knowledge.shown.borrow(), true);
        let unfolding = Unfolding { open: operations, ..Unfolding::stepping([]) };
        let bare = matches!(question, Question::Refines(..)).then(|| Self {
            unfolding: Unfolding { closed: frontier, refiners, ..unfolding.clone() },
            assumptions: Vec::new(),
            effort,
        });
        bare.into_iter().chain([Self::informed(symbols, knowledge, question, unfolding, effort)]).collect()
    }

    /// A formula with the most recent assumptions that share leaves with a query, directly or through each other.
    fn informed(
        symbols: &Symbols,
        knowledge: &'a Knowledge,
        question: &Question,
        mut unfolding: Unfolding,
        effort: Effort,
    ) -> Self {
        let Knowledge { bounds, refinements, extents, .. } = knowledge;
        let (rounds, most) = if effort == Effort::Thorough { (4, 48) } else { (2, 12) };
        let mut chosen: Vec<usize> = Vec::new();
        let mut tops = match *question {
            Question::Holds(Bound { symbol, .. }) | Question::IsSettled(symbol) => vec![symbol],
            Question::Refines(new, old) => vec![new, old],
            Question::IsImpossible => {
                chosen.extend((0..bounds.len()).rev().take(if effort == Effort::Thorough { most / 3 } else { 1 }));
                chosen.iter().map(|&number| bounds[number].symbol).collect()
            }
        };
        tops.extend(unfolding.open.iter().flat_map(|&it| &symbols[it].expression.operands));
        let mut leaves: FxHashSet<_> =
            tops.iter().flat_map(|&top| symbols[top].leaves.iter().copied().chain([top])).collect();
        let touches = |symbol: Symbol, leaves: &FxHashSet<Symbol>| {
            symbols.leaves_of_operand(symbol).iter().any(|it| leaves.contains(it))
        };
        if unfolding.computes_addresses {
            let is_base =
                |it: Symbol| symbols[it].expression.operands.first().is_some_and(|base| leaves.contains(base));
            let related = extents
                .iter()
                .rev()
                .filter(|it| leaves.contains(&it.0) || is_base(it.0) && symbols.form(it.0).is_about_address());
            unfolding.extents =
                related.copied().take(if effort == Effort::Thorough { MAX_EXTENTS } else { 1 }).collect();
        }
        // Once addresses are computed exactly, assuming that an accessed address is not null is expensive.
        let is_cheap =
            |bound: &Rc<Bound>| !(unfolding.computes_addresses && symbols.form(bound.symbol).address_flags().is_some());
        for _ in 0..rounds {
            for &(new, old) in refinements.iter() {
                if touches(new, &leaves) || touches(old, &leaves) {
                    let is_computed_address = unfolding.computes_addresses && symbols.form(new).is_about_address();
                    let parts = symbols[new].expression.operands.iter().filter(|_| is_computed_address);
                    leaves.extend([new, old].iter().chain(parts).flat_map(|&symbol| symbols.leaves_of_operand(symbol)));
                }
            }
            let is_related = |&number: &usize| {
                !chosen.contains(&number) && is_cheap(&bounds[number]) && touches(bounds[number].symbol, &leaves)
            };
            let related: Vec<_> = (0..bounds.len()).rev().filter(is_related).take(most - chosen.len()).collect();
            leaves.extend(related.iter().flat_map(|&number| symbols.leaves_of_operand(bounds[number].symbol)));
            chosen.extend(related);
        }
        // Using a refiner's samples hides how a symbol is computed, which only pays for a `freeze` of `undef`.
        let mut frozen: Vec<_> = leaves.into_iter().filter(|&it| matches!(symbols.form(it), Form::Frozen(_))).collect();
        frozen.sort_unstable();
        let frozen =
            frozen.into_iter().map(|it| (it, symbols[it].expression.operands[0])).filter(|it| !symbols[it.1].is_steady);
        let assumed = refinements.iter().copied().filter(|&(_, old)| matches!(symbols.form(old), Form::Unknown(_)));
        unfolding.refiners = frozen.chain(assumed).map(|(new, old)| (old, new)).collect();
        Self { unfolding, assumptions: chosen.into_iter().map(|number| &*bounds[number]).collect(), effort }
    }
}

/// Whether two symbols are computed from different unknowns, which no assumption connects. Most guesses at an invariant
/// are such pairs, and get no formula. The path may still fix two integers to one number, so a quick effort skips only
/// pointers, and a thorough one nothing.
fn seem_unrelated(symbols: &Symbols, knowledge: &Knowledge, pair: [Symbol; 2], effort: Effort) -> bool {
    let may_skip = match effort {
        Effort::Glance => true,
        Effort::Quick => symbols[pair[0]].expression.sort == Sort::Pointer,
        Effort::Thorough => false,
    };
    if !may_skip {
        return false;
    }
    let base = |mut symbol: Symbol| {
        while symbols.form(symbol).address_flags().is_some() {
            symbol = symbols[symbol].expression.operands[0];
        }
        symbol
    };
    let [ones, others] = pair.map(|it| &symbols[base(it)].leaves[..]);
    let are_unknown = |leaves: &[Symbol]| {
        !leaves.is_empty() && leaves.iter().all(|&leaf| matches!(symbols.form(leaf), Form::Unknown(_)))
    };
    let touches = |symbol: Symbol, leaves: &[Symbol]| symbols[symbol].leaves.iter().any(|leaf| leaves.contains(leaf));
    let is_refined = |symbol: Symbol| touches(symbol, ones) || touches(symbol, others);
    are_unknown(ones)
        && are_unknown(others)
        && !ones.iter().any(|leaf| others.contains(leaf))
        && !knowledge.bounds.iter().any(|bound| touches(bound.symbol, ones) && touches(bound.symbol, others))
        && !knowledge.refinements.iter().any(|&(new, old)| is_refined(new) || is_refined(old))
}

/// The symbols that a query is about. A condition usually restates the last branch condition, so that is included.
fn tops(knowledge: &Knowledge, question: &Question) -> [Option<Symbol>; 2] {
    match *question {
        Question::Refines(new, old) => [Some(new), Some(old)],
        Question::Holds(ref bound) => [Some(bound.symbol), knowledge.last_test.as_ref().map(|it| it.symbol)],
        Question::IsSettled(symbol) => [Some(symbol), None],
        Question::IsImpossible => [None; 2],
    }
}
