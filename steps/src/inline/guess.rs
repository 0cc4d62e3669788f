//! Guesses which calls an optimizer has expanded: those that its result has fewer of. Nothing here is trusted.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use thimble_ir::{Function, Module, Op, Value};

use super::{Expansion, prepared};
use crate::Name;

/// How many guesses are tried.
const MAX_GUESSES: usize = 4;
/// How deep calls are expanded within calls that were.
const MAX_DEPTH: usize = 8;
/// A guess is given up at this many times the size of the result, or at this many instructions if that is more.
const MAX_GROWTH: usize = 8;
const LEAST_LIMIT: usize = 2000;

/// Copies of the original in each of which a function refines what it was, and makes about the calls of its result.
pub fn expansions<'m>([before, after]: [&'m Module; 2], name: &'m str) -> impl Iterator<Item = Module> {
    let result = after
        .function(name)
        .filter(|result| Expansion::new(before, name).is_some_and(|original| !surplus(&original, result).is_empty()));
    let context = result.map(|result| (prepared(before), result));
    (0..MAX_GUESSES)
        .map_while(move |number| context.as_ref().and_then(|(module, result)| guess(module, result, number)))
}

/// The guess of some number, unless there are fewer.
fn guess(module: &Module, result: &Function, mut number: usize) -> Option<Module> {
    let mut expansion = Expansion::new(module, &result.signature().name)?;
    let limit = LEAST_LIMIT.max(MAX_GROWTH * result.value_bound());
    for _ in 0..MAX_DEPTH {
        for (mut calls, kept) in surplus(&expansion, result) {
            // Each further guess takes the next best call for the first that is kept.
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

/// For each function that the result has fewer calls of, those that can be expanded and those of the result.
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
        // One that cannot be expanded is taken to be among those that are kept.
        for call in old.extract_if(.., |call| expansion.callee(*call).is_none()) {
            new.sort_by_key(|&kept| likeness([original, result], [call, kept]));
            new.pop();
        }
        (old.len() > new.len()).then_some((old, new))
    };
    calls.into_values().filter(|(old, new)| old.len() > new.len()).filter_map(expandable).collect()
}

/// In how many things two calls are alike.
fn likeness(functions: [&Function; 2], calls: [Value; 2]) -> usize {
    let [old, new] = [0, 1].map(|side| &functions[side][calls[side]]);
    let are_alike = |&(&old, &new): &(&Value, &Value)| {
        let (old, new) = (&functions[0][old], &functions[1][new]);
        old.name == new.name && (old.op == new.op || matches!((&old.op, &new.op), (Op::Opaque(_), Op::Opaque(_))))
    };
    old.operands.iter().zip(&new.operands).filter(are_alike).count() + usize::from(old.name == new.name)
}
