//! Applies the upgrades that LLVM makes when it reads a module, so that an original can be compared with a result that
//! LLVM has printed.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_ir::{Constant, DataLayout, Function, Inst, Module, Node, Shape, Type, Types, Value};
use thimble_semantics::{CallForm, Intrinsic, Special};

/// The layouts that LLVM gives a module which has only a triple, by the architecture and the system.
const LAYOUTS: [(&str, &str, &str); 5] = [
    ("x86_64", "linux", "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"),
    ("x86_64", "apple", "e-m:o-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"),
    ("aarch64", "linux", "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"),
    ("arm64", "apple", "e-m:o-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-n32:64-S128-Fn32"),
    ("riscv64", "linux", "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"),
];

/// The original, with the layout and the spelling of intrinsics that the result has where they mean the same.
pub(super) fn respelled<'m>(original: &'m Module, result: &Module) -> Cow<'m, Module> {
    let mut module = with_layout(original, result).map_or(Cow::Borrowed(original), Cow::Owned);
    if !std::ptr::eq(original, result) {
        drop_lifetime_sizes(&mut module, result);
        rename_intrinsics(&mut module, result);
    }
    module
}

/// Identifies an intrinsic, ignoring its overloaded types. Returns `None` unless LLVM is known to have it, because any
/// other name that starts with `llvm.` may belong to an ordinary function.
pub(super) fn family(name: &str) -> Option<(Intrinsic, &str)> {
    static FAMILIES: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| include_str!("intrinsics.txt").split_whitespace().collect());
    let (intrinsic, mut stem) = (Intrinsic::named(name)?, name.strip_prefix("llvm.")?);
    if !matches!(intrinsic, Intrinsic::Other | Intrinsic::Pinned) {
        return Some((intrinsic, ""));
    }
    while !FAMILIES.contains(stem) {
        // The name of a type has a digit.
        stem = stem.rsplit_once('.').filter(|(_, last)| last.contains(char::is_numeric))?.0;
    }
    Some((intrinsic, stem))
}

fn with_layout(original: &Module, result: &Module) -> Option<Module> {
    // Changing the layout reparses the module, which would give an edited function different handles.
    let is_open = original.types().data_layout().is_guessed && !original.functions().iter().any(Function::is_edited);
    // The environments with pointers of 32 bits, such as `gnux32`, have other layouts.
    let parts: Vec<_> = original.triple().filter(|triple| is_open && !triple.ends_with("32"))?.split('-').collect();
    let (.., layout) =
        LAYOUTS.iter().find(|(processor, system, _)| parts[0] == *processor && parts.contains(system))?;
    (DataLayout::parse(layout)? == *result.types().data_layout()).then_some(())?;
    Module::parse([format!("target datalayout = \"{layout}\" ").into_bytes(), original.to_bytes()].concat()).ok()
}

/// Each call of an intrinsic, with the number of its function and the name of its callee.
fn intrinsic_calls(module: &Module) -> impl Iterator<Item = (usize, Value, &Arc<str>)> {
    module.functions().iter().enumerate().flat_map(|(number, function)| {
        let calls =
            function.all_instructions().filter(|&it| function.call(it).is_some_and(|it| it.intrinsic.is_some()));
        calls.filter_map(move |call| Some((number, call, function.callee_name(call)?)))
    })
}

/// Since LLVM 22 a lifetime marker has no size, and always speaks of a whole alloca.
fn drop_lifetime_sizes(module: &mut Cow<'_, Module>, result: &Module) {
    let is_marker = |name: &str| {
        matches!(Intrinsic::named(name), Some(Intrinsic::Special(Special::LifetimeStart | Special::LifetimeEnd)))
    };
    let mut markers = result.globals().iter().filter(|global| is_marker(&global.name));
    if !markers.any(|global| global.interface.as_ref().is_some_and(|it| it.parameters.len() == 1)) {
        return;
    }
    let calls: Vec<_> = intrinsic_calls(module).filter(|it| is_marker(it.2)).map(|it| (it.0, it.1)).collect();
    for (number, value) in calls {
        let function = &module.functions()[number];
        let (node, mut call) = (function[value].clone(), function.call(value).expect("it is a call").clone());
        let &[size, alloca, callee] = &node.operands[..] else { continue };
        let is_whole = function.as_integer(size).is_some() && function.allocation(alloca).is_some();
        if is_whole && call.arguments() == 2 && matches!(call.form, CallForm::Call(_)) {
            let shape = Shape::Function { result: Type::Void, parameters: vec![function[alloca].ty], variadic: false };
            call.site.ty = module.to_mut().intern(shape);
            call.site.parameters.remove(0);
            let function = &mut module.to_mut().functions_mut()[number];
            let Node { op, operands, .. } = function.node(Inst::Call(Box::new(call)), node.ty, &[alloca, callee]);
            *function.node_mut(value) = Node { op, operands, ..node };
        }
    }
}

/// LLVM names an intrinsic anew after its types, as it does `llvm.memcpy.p0i8.p0i8.i64` and `llvm.stacksave`.
fn rename_intrinsics(module: &mut Cow<'_, Module>, result: &Module) {
    let mut types = Types::starting();
    let (from_old, from_new) = (types.import(module.types()), types.import(result.types()));
    let declared = result.globals().iter().filter(|global| !global.is_defined);
    let names: FxHashMap<_, _> =
        declared.filter_map(|it| Some(((family(&it.name)?, from_new(it.ty)), &it.name))).collect();
    let renaming = |(number, call, name): (usize, Value, &Arc<str>)| {
        let is_gone = result.global(name).is_none() && module.global(name).is_none_or(|it| !it.is_defined);
        let ty = from_old(module.functions()[number].call(call).filter(|_| is_gone)?.site.ty);
        Some((number, call, Arc::clone(names.get(&(family(name)?, ty))?)))
    };
    for (number, call, name) in intrinsic_calls(module).filter_map(renaming).collect::<Vec<_>>() {
        let function = &mut module.to_mut().functions_mut()[number];
        let place = function.call(call).expect("it is a call").arguments();
        let ty = function[function[call].operands[place]].ty;
        function.node_mut(call).operands[place] = function.constant(ty, Constant::Global { name, non_null: false });
    }
}
