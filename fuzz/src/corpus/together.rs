//! Lets cases of a corpus share a batch. Starting an optimizer costs several times as much as testing one of them.
//!
//! Their names clash, unlike those of generated cases. So each gets new names for what is its own, and two are kept apart
//! only if they say different things of a name that is left.

use rustc_hash::FxHashMap;
use thimble_ir::{Global, GlobalKind, Module, spell_constant};

use crate::{Case, Outcome, Subject, test_catching_panics};

/// What a module says of each name that another may have too.
type Claims = FxHashMap<String, String>;

/// Cases that fit into one module.
#[derive(Default)]
struct Group {
    claims: Claims,
    cases: Vec<Case>,
    /// Where each stands in the batch.
    places: Vec<usize>,
}

/// The outcome of each case.
pub(super) fn test(subject: &dyn Subject, cases: &[Case]) -> Vec<Outcome> {
    let mut groups = Vec::<Group>::new();
    for (place, case) in cases.iter().enumerate() {
        let Some(case) = renamed(case, place) else { continue };
        let claims = claims(&case.module);
        let fits = |group: &Group| claims.iter().all(|(name, own)| group.claims.get(name).is_none_or(|it| it == own));
        let number = groups.iter().position(fits).unwrap_or(groups.len());
        groups.resize_with(groups.len().max(number + 1), Group::default);
        groups[number].claims.extend(claims);
        groups[number].cases.push(case);
        groups[number].places.push(place);
    }
    let mut outcomes = vec![None; cases.len()];
    for Group { cases, places, .. } in groups.iter().filter(|group| group.cases.len() > 1) {
        places.iter().zip(subject.test_batch(cases)).for_each(|(&place, outcome)| outcomes[place] = Some(outcome));
    }
    // A finding must be about the case under its own names, unless it has the module of its whole batch.
    let stands = |outcome: &Outcome| !matches!(outcome, Outcome::Failed(failure) if failure.before.is_none());
    let settled =
        |(case, outcome): (_, Option<_>)| outcome.filter(stands).unwrap_or_else(|| test_catching_panics(subject, case));
    cases.iter().zip(outcomes).map(settled).collect()
}

/// The case with a number in the names of its function and of its local globals.
fn renamed(case: &Case, number: usize) -> Option<Case> {
    let is_own =
        |global: &&Global| global.linkage.is_local() || global.is_defined && global.kind == GlobalKind::Function;
    let (mut editor, numbered) = (case.module.editor(), |name: &str| format!("{name}.case{number}"));
    case.module.globals().iter().filter(is_own).for_each(|global| editor.rename(&global.name, &numbered(&global.name)));
    let mut trials = case.trials.clone();
    trials.iter_mut().for_each(|trial| trial.function = numbered(&trial.function).into());
    Some(Case { module: Module::parse(editor.to_bytes()).ok()?, trials, ..*case })
}

fn claims(module: &Module) -> Claims {
    let (text, types) = (module.to_bytes(), module.types());
    let text = String::from_utf8_lossy(&text);
    let types_and_comdats =
        text.lines().filter(|line| line.starts_with(['%', '$'])).filter_map(|line| line.split_once(" = "));
    let target = text.lines().filter(|line| line.starts_with("target ") || line.starts_with("module asm")).collect();
    let global = |global: &Global| {
        let value = module.written_value(global).map(|value| spell_constant(types, &value));
        let attributes =
            global.interface.as_ref().map(|it| (&it.convention, &it.function, it.values().collect::<Vec<_>>()));
        let Global { kind, linkage, address_space, alignment, properties, .. } = global;
        let said = (kind, linkage, address_space, alignment, properties, value, attributes);
        (format!("@{}", global.name), format!("{} {said:?}", types.display(global.ty)))
    };
    let globals = module.globals().iter().filter(|global| !global.linkage.is_local()).map(global);
    let named = types_and_comdats.map(|(name, body)| (name.to_owned(), body.to_owned()));
    named.chain(globals).chain([("target".to_owned(), target)]).collect()
}
