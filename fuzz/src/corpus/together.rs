//! Batches the cases of a corpus, because starting an optimizer costs several times as much as testing one case.
//!
//! Unlike those of generated cases, their symbol names clash. So each case's function and local globals are renamed,
//! and two cases go into separate modules only if they disagree about one of the remaining names.

use rustc_hash::FxHashMap;
use thimble_ir::{Global, GlobalKind, Module, spell_constant};

use crate::{Case, Outcome, Subject, test_catching_panics};

/// How a module declares or defines each name that it may share with another module.
type Claims = FxHashMap<String, String>;

/// Cases that fit into one module.
#[derive(Default)]
struct Group {
    claims: Claims,
    cases: Vec<Case>,
    /// The index of each case in the batch.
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
    // A finding must use the case's original names, so a failing case is tested again on its own, unless the failure
    // carries the module of the whole batch.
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
