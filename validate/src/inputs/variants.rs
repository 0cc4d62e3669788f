//! Systematic variations of an input, which random search would seldom produce.

use thimble_ir::{Function, Type};
use thimble_reference::interpreter::{Argument, Input, Program, Region};
use thimble_semantics::Flag;

use super::stock::is_shared;

/// How many parameters are made poison or `undef`, how many pointers are moved, and how many callees hang.
const MAX_UNDEFINED: usize = 8;
const MAX_POINTERS: usize = 3;
const MAX_CALLEES: usize = 2;
/// The offsets, in bytes, at which one pointer is placed after another.
const OVERLAPS: [u128; 4] = [0, 1, 2, 4];

/// The input with an argument that is poison or, if allowed, `undef`; with a pointer that is null, misaligned or on top
/// of another; with a callee that never returns; and in each [hostile world](hostile_worlds).
pub(crate) fn variants(program: Program<'_>, input: &Input, undef: bool) -> Vec<Input> {
    let (function, mut changes) = (program.function, Vec::new());
    let open = function.signature().interface.parameters.iter().enumerate().filter(|(_, it)| !it.is_well_defined());
    for (number, _) in open.take(MAX_UNDEFINED) {
        changes.push((number, Argument::Poison));
        changes.extend(undef.then_some((number, Argument::Undef)));
    }
    let address = |(number, argument): (usize, &Argument)| match (function[function.parameters()[number]].ty, argument)
    {
        (Type::Pointer(_), &Argument::Integer(address)) => {
            Some((number, address, is_shared(input, Region::near(address as u64)?)))
        }
        _ => None,
    };
    let pointers: Vec<_> = input.arguments.iter().enumerate().filter_map(address).take(MAX_POINTERS).collect();
    for &(number, address, may_alias) in &pointers {
        let others = pointers.iter().filter(|&&(other, _, is_shared)| other != number && may_alias && is_shared);
        let overlapping = others.flat_map(|&(_, other, _)| OVERLAPS.map(|bytes| other + bytes));
        changes.extend([0, address + 1].into_iter().chain(overlapping).map(|it| (number, Argument::Integer(it))));
    }
    let mut all = vec![Input { halt_at: None, ..input.clone() }; changes.len() + 1];
    all[1..].iter_mut().zip(changes).for_each(|(varied, (number, argument))| varied.arguments[number] = argument);
    let may_hang = |&value: &_| {
        function.call(value).is_some_and(|call| !call.has(Flag::WillReturn) && !call.memory().anywhere().is_all())
    };
    let callees = function.all_instructions().filter(may_hang).filter_map(|call| function.callee_name(call));
    let hanging = callees
        .take(MAX_CALLEES)
        .flat_map(|name| all.iter().map(|it| Input { never_returns: Some(name.clone()), ..it.clone() }));
    let regions = pointers.iter().filter_map(|&(_, address, _)| Region::near(address as u64));
    all[1..].iter().cloned().chain(hanging).chain(hostile_worlds(function, &all[0], regions)).collect()
}

/// The input with one of some regions read-only, with allocations that fail, and with callees that use all their rights.
fn hostile_worlds(function: &Function, input: &Input, regions: impl Iterator<Item = usize>) -> Vec<Input> {
    let mut worlds: Vec<_> = regions.map(|number| Input { read_only: [number].into(), ..input.clone() }).collect();
    let calls = || function.all_instructions().filter(|&it| function.call(it).is_some_and(|it| it.intrinsic.is_none()));
    if calls()
        .filter_map(|call| function.callee_name(call))
        .any(|name| ["malloc", "calloc", "realloc"].contains(&&**name))
    {
        worlds.push(Input { allocations_may_fail: true, ..input.clone() });
    }
    worlds.extend(calls().next().map(|_| Input { calls_write_arguments: true, ..input.clone() }));
    worlds
}
