//! Guesses which calls an optimizer has inlined, from the callees that its result calls less often. Nothing here is
//! trusted.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use thimble_ir::{Function, Module, Op, Value};

use super::{Expansion, prepared};
use crate::Name;

/// How many guesses are tried.
const MAX_GUESSES: usize = 4;
/// The maximum depth of nested inlining.
const MAX_DEPTH: usize = 8;
/// A guess is abandoned once it is this many times the size of the result, or `LEAST_LIMIT` values if that is more.
const MAX_GROWTH: usize = 8;
const LEAST_LIMIT: usize = 2000;

/// Copies of the original module in which calls of the named function are inlined, so that its remaining calls roughly
/// match those of the result.
pub fn expansions<'m>([before, after]: [&'m Module; 2], name: &'m str) -> impl Iterator<Item = Module> {
    let result = after
        .function(name)
        .filter(|result| Expansion::new(before, name).is_some_and(|original| !surplus(&original, result).is_empty()));
    let context = result.map(|result| (prepared(before), result));
    (0..MAX_GUESSES)
        .map_while(move |number| context.as_ref().and_then(|(module, result)| guess(module, result, number)))
}

/// The guess with this index, or `None` if there are not that many.
fn guess(module: &Module, result: &Function, mut number: usize) -> Option<Module> {
    let mut expansion = Expansion::new(module, &result.signature().name)?;
    let limit = LEAST_LIMIT.max(MAX_GROWTH * result.value_bound());
    for _ in 0..MAX_DEPTH {
        for (mut calls, kept) in surplus(&expansion, result) {
            // Each further guess pairs the result's first remaining call with the next most similar call.
            for (place, kept) in kept.into_iter().enumerate() {
                let mut ranked = calls.clone();
                ranked.sort_by_key(|&call| Reverse(likeness([&expansion.function, result], [call, kept])));
                let choice = if place == 0 { number % ranked.len() } else { 0 };
                number /= if place == 0 { ranked.len() } else { 1 };
                calls.retain(|&call| call != ranked[choice]);
            }
            calls
                .into_iter()
                .try_for_each(|call| expansion.expand(call).filter(|()| expansion.function.value_bound() <= limit))?;
        }
    }
    (number == 0).then(|| expansion.finish())?
}

/// For each callee that the result calls less often: the original's calls that can be inlined, and the result's calls.
fn surplus(expansion: &Expansion<'_>, result: &Function) -> Vec<(Vec<Value>, Vec<Value>)> {
    let mut calls: BTreeMap<&Name, (Vec<Value>, Vec<Value>)> = BTreeMap::new();
    let original = &expansion.function;
    for (name, call) in original.all_instructions().filter_map(|it| Some((original.callee_name(it)?, it))) {
        calls.entry(name).or_default().0.push(call);
    }
    for (name, call) in result.all_instructions().filter_map(|it| Some((result.callee_name(it)?, it))) {
        calls.entry(name).or_default().1.push(call);
    }
    let expandable = |(mut old, mut new): (Vec<Value>, Vec<Value>)| {
        // A call that cannot be inlined is assumed to be one of those that the result has kept.
        for call in old.extract_if(.., |call| expansion.callee(*call).is_none()) {
            new.sort_by_key(|&kept| likeness([original, result], [call, kept]));
            new.pop();
        }
        (old.len() > new.len()).then_some((old, new))
    };
    calls.into_values().filter(|(old, new)| old.len() > new.len()).filter_map(expandable).collect()
}

/// A similarity score for two calls: how many of their operands match, and whether their names do.
fn likeness(functions: [&Function; 2], calls: [Value; 2]) -> usize {
    let [old, new] = [0, 1].map(|side| &functions[side][calls[side]]);
    let are_alike = |&(&old, &new): &(&Value, &Value)| {
        let (old, new) = (&functions[0][old], &functions[1][new]);
        old.name == new.name && (old.op == new.op || matches!((&old.op, &new.op), (Op::Opaque(_), Op::Opaque(_))))
    };
    old.operands.iter().zip(&new.operands).filter(are_alike).count() + usize::from(old.name == new.name)
}
