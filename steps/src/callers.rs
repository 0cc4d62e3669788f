//! Proves facts about the arguments that all callers pass to a local function, as `ipsccp` exploits them.
//!
//! The original's parameters are given attributes (*promises*), and each caller is proved to satisfy them at each call.
//! A caller may assume the promises of its own parameters, because the first promise to be violated in an execution
//! would be violated by a caller whose own promises held. The original therefore behaves the same with the promises as
//! without them, and the result is checked against the version that has them.

use std::collections::BTreeMap;
use std::sync::Arc;

use thimble_ir::{Editor, Expression, Form, Function, Global, Inst, Module, Symbol, Type, Value};
use thimble_semantics::{Attribute, Flag, Interface};

use crate::Name;

/// How many rounds are tried. Each drops the promises that a caller was not shown to keep, and retries the rest.
const MAX_ROUNDS: usize = 3;

/// For each function, the promised attributes, each with the index of its parameter.
type Promises = BTreeMap<Name, Vec<(usize, Attribute)>>;

/// The original, with attributes for what is proved about the arguments of `functions`, or `None` if nothing is. The
/// module must contain all their users. `proves` tells whether a function in the second module refines the one in the
/// first.
pub fn specialized(
    [before, after]: [&Module; 2],
    functions: &[Name],
    proves: &mut dyn FnMut([&Module; 2], &Name) -> bool,
) -> Option<Module> {
    let guessed = functions.iter().filter_map(|name| Some((name.clone(), guess([before, after], name)?)));
    let mut promises: Promises = guessed.filter(|(_, promises)| !promises.is_empty()).collect();
    for _ in 0..MAX_ROUNDS {
        promises.first_key_value()?;
        let [plain, promising] = [false, true].map(|it| redirected(before, &promises, it));
        let (plain, promising, count) = (plain?, promising?, promises.len());
        // Any remaining reference to a function could be used to call it with arbitrary arguments.
        let editor = plain.editor();
        promises.retain(|name, _| !editor.is_used(&Symbol::Global(name.clone())));
        for caller in before.functions() {
            let callees: Vec<_> = calls(caller).map(|(_, name)| name).filter(|&it| promises.contains_key(it)).collect();
            if !callees.is_empty() && !proves([&plain, &promising], &caller.signature().name) {
                promises.retain(|name, _| !callees.contains(&name));
            }
        }
        if promises.len() == count {
            return with_promises(before, &promises)?.finish().ok();
        }
    }
    None
}

/// Guesses promises from the attributes that a local function's parameters gain, and from the constants that all its
/// calls pass. The guess is not trusted.
fn guess([before, after]: [&Module; 2], name: &Name) -> Option<Vec<(usize, Attribute)>> {
    let function = before.function(name).filter(|_| before.global(name).is_some_and(|it| it.linkage.is_local()))?;
    let (old, new) = (&function.signature().interface, after.interface(name)?);
    let mut promises = Vec::new();
    for (number, &parameter) in function.parameters().iter().enumerate() {
        let sites = before
            .functions()
            .iter()
            .flat_map(|caller| calls(caller).filter(|it| it.1 == name).map(move |it| (caller, it.0)));
        let mut arguments = sites.map(|(caller, call)| caller.as_integer(caller[call].operands[number]));
        let constant = arguments.next().flatten().filter(|&first| arguments.all(|other| other == Some(first)));
        let is_used = function.all_instructions().any(|value| function[value].operands.contains(&parameter));
        let fits = |gain: &Attribute| match (gain, function[parameter].ty) {
            (&Attribute::Range { width, .. }, ty) => ty == Type::Integer(width),
            (gain, ty) => *gain == Flag::NonNull.into() && ty == Type::POINTER,
        };
        let stated = match (constant, function[parameter].ty) {
            (Some(value), Type::Integer(width)) if is_used => {
                vec![Attribute::Range { width, intervals: [(value, value)].into() }]
            }
            _ if new.parameters.len() == old.parameters.len() => new.parameter(number).iter().filter(fits).collect(),
            _ => Vec::new(),
        };
        promises.extend(stated.into_iter().filter(|it| !old.parameter(number).implies(it)).map(|it| (number, it)));
    }
    Some(promises)
}

/// The direct calls whose function type matches that of their callee.
fn calls(function: &Function) -> impl Iterator<Item = (Value, &Name)> {
    let is_regular = |&value: &Value| function.call(value).is_some_and(|call| call.interfaces().count() == 2);
    function.all_instructions().filter(is_regular).filter_map(|value| Some((value, function.callee_name(value)?)))
}

/// The original with the promises in its headers.
fn with_promises(original: &Module, promises: &Promises) -> Option<Editor> {
    let mut editor = original.editor();
    for (name, promises) in promises {
        let mut header = original.global(name).filter(|it| it.linkage.is_local())?.clone();
        add(Arc::make_mut(header.interface.as_mut()?), promises);
        editor.set_global(&header);
    }
    Some(editor)
}

/// Like `with_promises`, but calls to those functions go to declarations without the promises, so that no proof can
/// assume a promise from the callee. If `is_promising` is set, the call sites carry the promises instead.
fn redirected(original: &Module, promises: &Promises, is_promising: bool) -> Option<Module> {
    let (mut editor, twin) =
        (with_promises(original, promises)?, |name: &Name| Name::from(format!("thimble.called.{name}")));
    for name in promises.keys() {
        original.global(&twin(name)).is_none().then_some(())?;
        editor.set_global(&Global::function(twin(name), original.interface(name)?.clone()));
    }
    let mut module = editor.finish().ok()?;
    for function in module.functions_mut() {
        let sites: Vec<_> =
            calls(function).filter_map(|(call, name)| Some((call, promises.get_key_value(name)?))).collect();
        for (value, (name, promises)) in sites {
            let mut call = function.call(value)?.clone();
            add(&mut call.site, if is_promising { promises } else { &[] });
            let (mut operands, place) = (function[value].operands.clone(), call.arguments());
            operands[place] =
                function.literal(Expression { ty: function[operands[place]].ty, form: Form::Global(twin(name)) });
            let node = function.node(Inst::Call(Box::new(call)), function[value].ty, &operands);
            let own = function.node_mut(value);
            (own.op, own.operands) = (node.op, operands);
        }
    }
    Module::parse(module.to_bytes()).ok()
}

fn add(interface: &mut Interface, promises: &[(usize, Attribute)]) {
    promises.iter().for_each(|(number, promise)| interface.parameters[*number].set(promise.clone()));
}
