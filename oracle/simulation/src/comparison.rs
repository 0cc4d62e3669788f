//! Compares two modules, regardless of how they number and name their metadata, attribute groups and types.
//!
//! Two functions can be compared only if they have the same target, if the result's interface promises no more than the
//! original's or than is proved of its body, and if every global that they refer to means the same in both modules. The
//! body of a callee is covered by that function's own verdict. The comparison uses the parsed modules, never their
//! source text.

mod addresses;
mod body;
mod canonical;
mod globals;
mod identity;
mod library;
mod linking;
mod metadata;
mod mismatch;
mod pair;
mod promises;
mod respelling;

use std::cell::LazyCell;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_certificate::simulation::Side;
use thimble_ir::{Function, FunctionTraits, Global, MetadataKind, Module, Node, Role, verify};

pub(crate) use self::canonical::Canonical;
use self::canonical::Modules;
use self::metadata::Matcher;
pub use self::mismatch::Mismatch;
pub use self::pair::Pair;
pub(crate) use self::pair::is_of_value;
use self::promises::{Claim, Gain, Outcome};

/// An original module and an optimizer's result. They may be one module.
pub struct Comparison<'m> {
    modules: Modules<'m>,
    /// The distinct nodes that globals and named metadata pair, such as the identifiers of types.
    matcher: Matcher,
    /// The globals that differ between the modules. A global also counts if it refers to one of these in its
    /// initializer, or in a body whose new attributes need a proof.
    changed: FxHashMap<Arc<str>, Mismatch>,
    /// The globals that differ harmlessly, as by promises that are lost or proved.
    adjusted: FxHashSet<Arc<str>>,
    /// The functions with a new `range` or `nonnull` on their result that only a simulation can show.
    deferred: FxHashSet<Arc<str>>,
    /// What differs outside any global that both have.
    linking: Vec<Mismatch>,
}

/// How two functions relate, before any proof.
pub enum Likeness<'m> {
    /// They are the same, but for numbering and debug information, and so is all that they name.
    Identical,
    /// Their bodies are the same. They or what they name differ harmlessly, as by promises that are lost or proved.
    Adjusted,
    /// They differ, and a proof may relate them.
    Comparable(Box<Pair<'m>>),
    /// No proof can relate them, for this reason.
    Incomparable(Mismatch),
}

impl<'m> Comparison<'m> {
    /// Compares all that is outside the bodies of functions.
    pub fn new(before: &'m Module, after: &'m Module) -> Self {
        let (modules, mut matcher) = (Modules::new([before, after]), Matcher::default());
        let (mut pending, mut claims) = (Vec::new(), Vec::new());
        let (mut adjusted, mut deferred) = (FxHashSet::default(), FxHashSet::default());
        let mut users: FxHashMap<Arc<str>, Vec<Arc<str>>> = FxHashMap::default();
        for old in modules[Side::Before].globals() {
            let Some(new) = modules[Side::After].global(&old.name) else { continue };
            let mut note_use = |used: &Arc<str>| users.entry(used.clone()).or_default().push(old.name.clone());
            let claimed = globals::compare(&modules, &mut matcher, [old, new], &mut note_use).and_then(|change| {
                adjusted.extend(change.is_any.then(|| old.name.clone()));
                claim(&modules, [old, new], change.gains)
            });
            match claimed {
                Ok(None) => {}
                Ok(Some(claim)) => {
                    identity::globals_named(&modules[Side::After], &new.name).iter().for_each(note_use);
                    claims.push(claim);
                }
                Err(difference) => pending.push((old.name.clone(), difference)),
            }
        }
        for (claim, outcome) in claims.iter().zip(promises::prove(&modules, &claims)) {
            let name = claim.functions[1].signature().name.clone();
            match outcome {
                Outcome::Proved => {}
                Outcome::Deferred => _ = deferred.insert(name),
                Outcome::Open(difference) => pending.push((name, difference)),
            }
        }
        let linking = linking::compare(&modules, &mut matcher);
        Self { changed: spread(pending, users), modules, matcher, adjusted, deferred, linking }
    }

    /// The original and the result, as they are judged: an edited function is as it would be read from its text, and
    /// the original is spelled as LLVM would spell it.
    pub fn modules(&self) -> [&Module; 2] {
        Side::BOTH.map(|side| &self.modules[side])
    }

    /// What differs apart from functions with bodies.
    pub fn mismatches(&self) -> Vec<Mismatch> {
        let [before, after] = self.modules();
        // A function with a body has a verdict or counts as removed, unless a variable or an alias has taken its name.
        let is_covered =
            |old: &Global| has_body(old) && after.global(&old.name).is_some_and(|new| new.kind == old.kind);
        let changed =
            before.globals().iter().filter(|old| !is_covered(old)).filter_map(|it| self.changed.get(&it.name));
        self.linking.iter().chain(changed).cloned().collect()
    }

    /// How a function that the original defines relates to one that the result defines. `None` if either does not.
    pub fn likeness(&self, names: [&str; 2]) -> Option<Likeness<'_>> {
        let [old, new] = [0, 1].map(|side| self.modules()[side].global(names[side]).filter(|it| has_body(it)));
        Some(self.compare([old?, new?]).unwrap_or_else(Likeness::Incomparable))
    }

    fn compare(&self, headers: [&Global; 2]) -> Result<Likeness<'_>, Mismatch> {
        if !linking::have_one_target(&self.modules) {
            return Err(Mismatch::Target);
        }
        let (mut matcher, mut named) = (self.matcher.clone(), Vec::new());
        let change = globals::compare(&self.modules, &mut matcher, headers, &mut |name| named.push(name.clone()));
        let change = change.map_err(Mismatch::Signature)?;
        for side in Side::BOTH {
            named.extend(self.named_by(side, &headers[side as usize].name)?);
        }
        if let Some(mismatch) = named.iter().find_map(|name| self.changed.get(name)) {
            return Err(mismatch.clone());
        }
        let names = headers.map(|header| &*header.name);
        let is_adjusted = change.is_any || named.iter().any(|name| self.adjusted.contains(name));
        let is_settled = self.settles(headers, change.gains).map_err(Mismatch::Signature)?;
        let may_fold_callee = LazyCell::new(|| self.may_fold_callee(names[1]));
        let may_trap = is_adjusted && (self.may_gain_trap(names[1], &named) || *may_fold_callee);
        if is_settled && !may_trap && identity::holds(&self.modules, matcher.clone(), names) {
            return Ok(if is_adjusted { Likeness::Adjusted } else { Likeness::Identical });
        }
        if *may_fold_callee {
            return Err(Mismatch::Unmodelled("a constant expression as a callee".to_owned()));
        }
        let [old, new] = Side::BOTH.map(|side| modelled(&self.modules, side, names[side as usize]));
        Ok(Likeness::Comparable(Box::new(Pair::new(&self.modules, [old?, new?], matcher))))
    }

    /// Whether a callee's new `noundef` may make a call in this function of the result undefined, however unchanged.
    fn may_gain_trap(&self, name: &str, named: &[Arc<str>]) -> bool {
        let has_gained = |callee: &Arc<str>| {
            let forbids_poison =
                |side| self.modules[side].interface(callee).is_some_and(|it| it.result.forbids_poison());
            self.adjusted.contains(callee) && Side::BOTH.map(forbids_poison) == [false, true]
        };
        // Nothing is known of the calls in a body that is not understood.
        let Some(function) = self.modules[Side::After].function(name) else { return named.iter().any(has_gained) };
        let traps =
            |call| function.callee_name(call).is_some_and(has_gained) && pair::may_trap_on_own_poison(function, call);
        function.all_instructions().any(traps)
    }

    fn may_fold_callee(&self, name: &str) -> bool {
        let function = self.modules[Side::After].function(name);
        function
            .is_some_and(|function| function.all_instructions().any(|call| pair::may_fold_to_direct(function, call)))
    }

    /// Whether a function's new attributes are all proved (`true`), or some are left to the simulation (`false`).
    fn settles(&self, headers @ [old, new]: [&Global; 2], gains: Vec<Gain>) -> Result<bool, String> {
        let Some(claim) = claim(&self.modules, headers, gains)? else { return Ok(true) };
        if old.name == new.name {
            return match self.changed.get(&new.name) {
                Some(Mismatch::Global(_, difference)) => Err(difference.clone()),
                Some(other) => Err(other.to_string()),
                None => Ok(!self.deferred.contains(&new.name)),
            };
        }
        match promises::prove(&self.modules, &[claim]).remove(0) {
            Outcome::Proved => Ok(true),
            Outcome::Deferred => Ok(false),
            Outcome::Open(difference) => Err(difference),
        }
    }

    /// The globals that a body names. An edited one must be valid, and name nothing that only the other module has.
    fn named_by(&self, side: Side, name: &str) -> Result<Vec<Arc<str>>, Mismatch> {
        let module = &self.modules[side];
        let named = identity::globals_named(module, name);
        if let Some(function) = module.function(name).filter(|function| function.is_edited()) {
            verify(function).map_err(|error| Mismatch::Invalid(error.to_string()))?;
        }
        let is_lost = |name: &&Arc<str>| {
            // An intrinsic need not be declared.
            let is_intrinsic = |other: &Global| !other.is_defined && respelling::family(name).is_some();
            module.global(name).is_none()
                && self.modules().iter().any(|it| it.global(name).is_some_and(|it| !is_intrinsic(it)))
        };
        match named.iter().find(is_lost) {
            Some(name) => Err(Mismatch::Global(name.clone(), "only one module declares it".into())),
            None => Ok(named),
        }
    }
}

/// What must be proved of a function that gains promises. `None` if it gains none.
fn claim<'a>(modules: &'a Modules<'_>, headers: [&Global; 2], gains: Vec<Gain>) -> Result<Option<Claim<'a>>, String> {
    let Some(gain) = gains.first().map(|gain| gain.describe(modules)) else { return Ok(None) };
    if !headers[1].is_defined {
        return Err(gain);
    }
    if !globals::is_exact(modules, headers[1]) {
        return Err(format!("{gain}, but another definition may take its place"));
    }
    let [old, new] = Side::BOTH.map(|side| {
        modelled(modules, side, &headers[side as usize].name).map_err(|mismatch| format!("{gain}, but {mismatch}"))
    });
    if let Some(function) = new.as_ref().ok().filter(|function| function.is_edited()) {
        verify(function).map_err(|error| Mismatch::Invalid(error.to_string()).to_string())?;
    }
    Ok(Some(Claim { functions: [old?, new?], gains }))
}

/// The named function, if its behaviour is fully described by its interface and its instructions.
fn modelled<'a>(modules: &'a Modules<'_>, side: Side, name: &str) -> Result<&'a Function, Mismatch> {
    let module = &modules[side];
    let function = module.function(name).ok_or_else(|| {
        let untouchable = module.untouchable().iter().find(|function| &*function.name == name);
        Mismatch::Untouchable(untouchable.expect("a body is understood, or else untouchable").reason.clone())
    })?;
    let unmodelled = |what: &str| Err(Mismatch::Unmodelled(what.into()));
    if !MODELLED.contains(function.signature().traits) {
        return unmodelled("GPU code, a coroutine, a funclet, `naked` or `swifterror`");
    }
    if function.signature().interface.has_unknown() {
        return unmodelled("an attribute of the function");
    }
    match function.all_instructions().find_map(|value| unmodelled_metadata(side, &function[value])) {
        Some(kind) => unmodelled(&format!("`!{kind}` on this instruction")),
        None => Ok(function),
    }
}

/// The function traits that leave a function's behaviour equal to the sequential execution of its instructions.
const MODELLED: FunctionTraits = FunctionTraits::OPTNONE
    .union(FunctionTraits::OPTSIZE)
    .union(FunctionTraits::MINSIZE)
    .union(FunctionTraits::NO_SPECULATION)
    .union(FunctionTraits::SANITIZED)
    .union(FunctionTraits::NULL_IS_VALID)
    .union(FunctionTraits::TYPES_SANITIZED)
    .union(FunctionTraits::NAMES_POISONING_CALLEE);

/// The name of a metadata kind on this instruction that a proof would overlook. Metadata is only compared on opaque
/// instructions, and `!irr_loop` is a statement about the whole CFG.
fn unmodelled_metadata(side: Side, node: &Node) -> Option<&str> {
    let is_unmodelled = |kind: &&thimble_ir::AttachmentKind| match kind.role() {
        Role::Hint => false,
        Role::Poison | Role::Undefined if side == Side::Before => false,
        Role::Poison if matches!(kind, thimble_ir::AttachmentKind::FastMath(_)) => false,
        Role::Poison | Role::Undefined => node.opaque().is_none() || kind.is(MetadataKind::IrreducibleLoop),
        Role::Abi | Role::Directive | Role::Unknown => node.opaque().is_none() && !node.is_debug(),
    };
    node.attachments.iter().map(|attachment| &attachment.kind).find(is_unmodelled).map(|kind| kind.name())
}

fn has_body(global: &Global) -> bool {
    global.is_defined && global.interface.is_some()
}

/// The globals that differ, and those that name one of them, each with what differs.
fn spread(
    mut pending: Vec<(Arc<str>, String)>,
    mut users: FxHashMap<Arc<str>, Vec<Arc<str>>>,
) -> FxHashMap<Arc<str>, Mismatch> {
    let mismatch = |(name, what): &(Arc<str>, String)| (name.clone(), Mismatch::Global(name.clone(), what.clone()));
    let mut changed: FxHashMap<_, _> = pending.iter().map(mismatch).collect();
    while let Some((name, _)) = pending.pop() {
        for user in users.remove(&name).unwrap_or_default() {
            if !changed.contains_key(&user) {
                pending.push((user, format!("it names @{}, which differs", thimble_ir::Quoted(&name))));
                changed.extend(pending.last().map(mismatch));
            }
        }
    }
    changed
}
