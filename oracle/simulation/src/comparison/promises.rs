//! Proves the attributes (*promises*) that functions gain.
//!
//! The simulation shows that a body without its new attributes refines the original. This module shows that adding each
//! one changes no behaviour: either the result's body respects it or, if it constrains the caller, the original's body
//! already has undefined behaviour when it is violated.
//!
//! Each proof assumes the new attributes of callees. The first attribute to be violated in an execution would be
//! violated by a body whose callees had respected theirs. So this is sound for recursion too, as long as one failed
//! proof invalidates those of all callers. Infinite recursion has no first violation, so the proofs of `willreturn` and
//! `norecurse` must not depend on each other in a cycle.

use std::cell::OnceCell;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_certificate::simulation::Side;
use thimble_ir::{Function, Type, spell_attribute};
use thimble_semantics::{Attribute, Attributes, Flag, Interface, ModRef, Typed};

use super::body::Body;
use super::canonical::Modules;

/// The position that an attribute is attached to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Slot {
    Function,
    Parameter(usize),
    Result,
}

/// A promise that only the result makes.
pub(super) struct Gain {
    pub slot: Slot,
    pub attribute: Attribute,
}

/// An original and a result with exact definitions, and the promises that the result gains.
pub(super) struct Claim<'a> {
    pub functions: [&'a Function; 2],
    pub gains: Vec<Gain>,
}

/// What is left of a claim.
pub(super) enum Outcome {
    Proved,
    /// Only a `range` or `nonnull` of the result is left, for the simulation to show.
    Deferred,
    /// The message for a promise that is not proved.
    Open(String),
}

/// States that the named function has an attribute whose proof must not be circular.
type Fact = (Arc<str>, Flag);

impl Slot {
    /// How a message refers to it.
    pub fn subject(self) -> String {
        match self {
            Self::Function => "it".into(),
            Self::Parameter(number) => format!("parameter {number}"),
            Self::Result => "its result".into(),
        }
    }
}

impl Gain {
    pub fn describe(&self, modules: &Modules<'_>) -> String {
        format!("{} gains `{:.80}`", self.slot.subject(), spell_attribute(&modules.types, &self.attribute))
    }

    fn unproved(&self, modules: &Modules<'_>) -> Outcome {
        Outcome::Open(format!("{}, which is not shown to hold", self.describe(modules)))
    }

    fn needs_foundation(&self) -> Option<Flag> {
        [Flag::WillReturn, Flag::NoRecurse]
            .into_iter()
            .find(|&it| self.slot == Slot::Function && self.attribute == it.into())
    }

    /// Whether the simulation checks this attribute, by restricting each returned value to the signature's intervals.
    fn is_simulated(&self, function: &Function) -> bool {
        let fits = match (&self.attribute, function.signature().result) {
            (Attribute::Range { width, .. }, Type::Integer(same)) => *width == same,
            (Attribute::Flag(Flag::NonNull), Type::Pointer(_)) => true,
            _ => false,
        };
        fits && self.slot == Slot::Result && !function.signature().promise.intervals.is_empty()
    }
}

/// The outcome of each claim, given that its callees' claims are proved.
pub(super) fn prove(modules: &Modules<'_>, claims: &[Claim<'_>]) -> Vec<Outcome> {
    let facts = |claim: &Claim<'_>| -> Vec<Fact> {
        let flags = claim.gains.iter().filter_map(Gain::needs_foundation);
        flags.map(|flag| (claim.functions[1].signature().name.clone(), flag)).collect()
    };
    let (claimed, mut rules): (FxHashSet<_>, _) = (claims.iter().flat_map(facts).collect(), Vec::new());
    let mut outcomes = Vec::new();
    for claim in claims {
        let prover = Prover::new(modules, claim);
        for fact in facts(claim) {
            let ways = [prover.callees_for(fact.1), prover.callers_for(fact.1, &claimed)].into_iter().flatten();
            let open = |names: Vec<Arc<str>>| {
                names.into_iter().map(|it| (it, fact.1)).filter(|it| claimed.contains(it)).collect()
            };
            rules.extend(ways.map(|names| (fact.clone(), open(names))));
        }
        let left: Vec<_> =
            claim.gains.iter().filter(|it| it.needs_foundation().is_none() && !prover.shows(it)).collect();
        outcomes.push(match left.iter().find(|gain| !gain.is_simulated(claim.functions[1])) {
            Some(gain) => gain.unproved(modules),
            None if left.is_empty() => Outcome::Proved,
            None => Outcome::Deferred,
        });
    }
    let founded = founded(&rules);
    for (claim, outcome) in claims.iter().zip(&mut outcomes) {
        if let Some((_, flag)) = facts(claim).into_iter().find(|fact| !founded.contains(fact)) {
            *outcome = Gain { slot: Slot::Function, attribute: flag.into() }.unproved(modules);
        }
    }
    outcomes
}

/// The facts that follow from rules, each of which gives one fact once all its premises hold.
fn founded(rules: &[(Fact, Vec<Fact>)]) -> FxHashSet<&Fact> {
    let mut waiting: FxHashMap<&Fact, Vec<usize>> = FxHashMap::default();
    for (number, (_, premises)) in rules.iter().enumerate() {
        premises.iter().for_each(|premise| waiting.entry(premise).or_default().push(number));
    }
    let mut missing: Vec<_> = rules.iter().map(|(_, premises)| premises.len()).collect();
    let mut pending: Vec<_> = rules.iter().filter(|(_, premises)| premises.is_empty()).map(|(fact, _)| fact).collect();
    let mut founded = FxHashSet::default();
    while let Some(fact) = pending.pop() {
        founded.insert(fact);
        for number in waiting.remove(fact).unwrap_or_default() {
            missing[number] -= 1;
            pending.extend((missing[number] == 0).then_some(&rules[number].0));
        }
    }
    founded
}

/// Proves the promises of one function.
struct Prover<'a> {
    modules: &'a Modules<'a>,
    original: &'a Function,
    original_body: OnceCell<Body<'a>>,
    body: Body<'a>,
    /// The original's attributes. Violating them is undefined behaviour there, so the result may be assumed not to.
    given: &'a Interface,
    stated: &'a Interface,
}

impl<'a> Prover<'a> {
    fn new(modules: &'a Modules<'a>, claim: &Claim<'a>) -> Self {
        let [original, result] = claim.functions;
        let body = Body::new(result, &modules[Side::After], &modules[Side::Before]);
        Self {
            modules,
            original,
            original_body: OnceCell::new(),
            body,
            given: &original.signature().interface,
            stated: &result.signature().interface,
        }
    }

    fn shows(&self, Gain { slot, attribute }: &Gain) -> bool {
        let body = &self.body;
        // A call overwrites such an argument, whatever its callee does.
        let is_clobbered = |it: &Attributes| it.type_of(Typed::InAlloca).or(it.type_of(Typed::Preallocated)).is_some();
        match (*slot, attribute) {
            _ if self.given.parameters.iter().any(is_clobbered) => false,
            (Slot::Function, Attribute::Flag(Flag::NoUnwind)) => body.never_unwinds(),
            (Slot::Function, Attribute::Flag(Flag::NoFree)) => body.frees_nothing(),
            (Slot::Function, Attribute::Flag(Flag::NoSync)) => body.never_synchronizes(),
            (Slot::Function, Attribute::Flag(Flag::NoReturn)) => body.never_returns(),
            (Slot::Function, Attribute::Flag(Flag::MustProgress)) => self.callees_for(Flag::WillReturn).is_some(),
            (Slot::Function, Attribute::Memory(_)) => {
                Attribute::Memory(body.memory(self.given).and(self.given.function.memory())).implies(attribute)
            }
            (Slot::Result, Attribute::Flag(Flag::NoUndef)) => body.returns_well_defined(),
            (Slot::Result, Attribute::Flag(Flag::NoAlias)) => body.returns_new_object(),
            (Slot::Result, _) => body.returns_within(attribute),
            (Slot::Parameter(number), _) => self.shows_of_parameter(number, attribute),
            (Slot::Function, _) => false,
        }
    }

    fn shows_of_parameter(&self, number: usize, attribute: &Attribute) -> bool {
        let (body, given) = (&self.body, self.given.parameter(number));
        let parameter = body.function.parameters()[number];
        let is_pointer = matches!(body.function[parameter].ty, Type::Pointer(_));
        let is_copy = given.type_of(Typed::ByValue).is_some();
        let avoids = |access: ModRef| {
            let usage = body.usage(&[parameter]);
            !((given.rights() | ModRef::READ) & (usage.access | usage.escaped)).intersects(access)
        };
        match attribute {
            // The simulation assumes these for the result, so they must be proved from the original's body.
            &Attribute::Flag(flag @ (Flag::NoUndef | Flag::NonNull)) => {
                let module = &self.modules[Side::Before];
                let original = || self.original_body.get_or_init(|| Body::new(self.original, module, module));
                !is_copy && original().demands(self.original.parameters()[number], flag)
            }
            Attribute::Flag(Flag::Returned) => !is_copy && body.returns(parameter),
            _ if !is_pointer => false,
            Attribute::Flag(Flag::ReadNone) => avoids(ModRef::all()),
            Attribute::Flag(Flag::ReadOnly) => avoids(ModRef::WRITE),
            Attribute::Flag(Flag::WriteOnly) => avoids(ModRef::READ),
            Attribute::Flag(Flag::NoFree) => body.frees_nothing() || !body.usage(&[parameter]).is_freed,
            Attribute::Captures(_) => {
                Attribute::Captures(body.usage(&[parameter]).captures.and(given.captures())).implies(attribute)
            }
            Attribute::Initializes(ranges) => body.initializes(parameter, ranges),
            _ => false,
        }
    }

    /// The callees that must have `willreturn` or `norecurse` for this function to have it. `None` if that is not
    /// enough.
    fn callees_for(&self, flag: Flag) -> Option<Vec<Arc<str>>> {
        let (body, function) = (&self.body, self.body.function);
        // In such a function, running forever is undefined behaviour, whether in a loop or by self-recursion.
        let must_end = flag == Flag::WillReturn && self.keeps(Flag::MustProgress) && body.is_silent(self.given);
        (flag != Flag::WillReturn || must_end || !(body.has_cycle() || body.may_crash())).then_some(())?;
        let mut names = Vec::new();
        for (call, known) in body.calls() {
            let name = function.callee_name(call);
            // `nocallback` says nothing of a function that the module defines.
            let is_outside =
                name.is_some_and(|it| self.modules[Side::After].global(it).is_none_or(|it| !it.is_defined));
            let stays_outside = flag == Flag::NoRecurse && is_outside && known.function.has(Flag::NoCallback);
            (known.function.has(flag) || stays_outside).then_some(())?;
            names.extend(name.filter(|&name| !(must_end && *name == function.signature().name)).cloned());
        }
        Some(names)
    }

    fn keeps(&self, flag: Flag) -> bool {
        self.given.function.has(flag) && self.stated.function.has(flag)
    }

    /// The callers that must be `norecurse` for this function to be, if all are known. Any cycle through a function
    /// also passes through one of its callers.
    fn callers_for(&self, flag: Flag, claimed: &FxHashSet<Fact>) -> Option<Vec<Arc<str>>> {
        let name = &self.body.function.signature().name;
        let is_local = self.modules[Side::After].global(name)?.linkage.is_local();
        (flag == Flag::NoRecurse && is_local && *name == self.original.signature().name).then_some(())?;
        let has_it =
            |side: Side, caller: &str| self.modules[side].interface(caller).is_some_and(|it| it.function.has(flag));
        let counts = |caller: &Arc<str>| {
            claimed.contains(&(caller.clone(), flag)) || Side::BOTH.iter().all(|&side| has_it(side, caller))
        };
        let callers = &self.modules.addresses().hidden(name)?.callers;
        callers.iter().all(counts).then(|| callers.iter().cloned().collect())
    }
}
