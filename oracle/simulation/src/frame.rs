//! Finds the calls that cannot access their caller's stack frame. They change no alloca, and may be marked `tail`.

use rustc_hash::FxHashSet;
use thimble_certificate::simulation::Side;
use thimble_ir::{Block, Function, Shape, Type, Value};
use thimble_semantics::{Attributes, Call, Intrinsic, MemoryEffects, Typed};
use thimble_symbolic::Aliases;

use crate::Context;
use crate::track::Track;

impl Context<'_> {
    /// Whether an instruction is one of those calls.
    pub(super) fn is_apart_from_frame(&self, side: Side, call: Value) -> bool {
        let find = || calls_apart_from_frame(&self.tracks[side as usize]);
        self.calls_apart_from_frame[side as usize].get_or_init(find).contains(&call)
    }
}

/// The calls of a function that can access none of its allocas, variable arguments and arguments on the stack.
fn calls_apart_from_frame(track: &Track<'_>) -> FxHashSet<Value> {
    let function = track.function;
    let (pointers, escapes) = Aliases::new(function).spread(objects_of_frame(function));
    // Give up on variadic functions, whose argument pointers come from memory, and on `setjmp`, whose second return
    // follows no CFG edge.
    let is_followed = !is_variadic(function) && !track.may_return_twice;
    let (exposed, mut calls) = (blocks_after(function, &escapes), FxHashSet::default());
    for &block in function.blocks() {
        let mut has_escaped = !is_followed || exposed.contains(&block);
        for &value in function.instructions(block) {
            has_escaped |= escapes.contains(&value);
            let has_no_way = !has_escaped && !function[value].operands.iter().any(|it| pointers.contains(it));
            let is_apart = |call: &Call| is_ordinary(call) && (has_no_way || call.memory() == MemoryEffects::NONE);
            calls.extend(function.call(value).is_some_and(is_apart).then_some(value));
        }
    }
    calls
}

fn objects_of_frame(function: &Function) -> Vec<Value> {
    let is_on_stack = |attributes: &Attributes| {
        [Typed::ByValue, Typed::InAlloca, Typed::Preallocated].into_iter().any(|it| attributes.type_of(it).is_some())
    };
    let parameters = function.parameters().iter().copied();
    let arguments = parameters.filter(|&it| function.parameter_attributes(it).is_some_and(is_on_stack));
    // An intrinsic such as `llvm.frameaddress` gives a pointer into the frame too.
    let may_be_in_frame = |&value: &Value| {
        function.allocation(value).is_some()
            || matches!(function[value].ty, Type::Pointer(_))
                && function.call(value).is_some_and(|it| it.intrinsic.is_some())
    };
    arguments.chain(function.all_instructions().filter(may_be_in_frame)).collect()
}

fn is_variadic(function: &Function) -> bool {
    !matches!(function.types().shape(function.signature().interface.ty), Some(Shape::Function { variadic: false, .. }))
}

/// The blocks that may be entered after one of some instructions has run.
fn blocks_after(function: &Function, instructions: &FxHashSet<Value>) -> FxHashSet<Block> {
    let mut pending: Vec<_> = instructions.iter().filter_map(|&it| function.block_of(it)).collect();
    let mut entered = FxHashSet::default();
    while let Some(block) = pending.pop() {
        let targets = function.outgoing(block).iter().map(|&edge| function.target(edge));
        pending.extend(targets.filter(|&target| entered.insert(target)));
    }
    entered
}

/// Whether a call needs a pointer to reach an object. Inline assembly and `llvm.stackrestore`, for example, do not.
fn is_ordinary(call: &Call) -> bool {
    use thimble_semantics::Special::*;
    let is_known = match call.intrinsic {
        None | Some(Intrinsic::Int(_) | Intrinsic::Float(_) | Intrinsic::Reduce(_) | Intrinsic::X86(_)) => true,
        Some(Intrinsic::Special(
            MemCopy | MemCopyInline | MemMove | MemSet | MemSetInline | Assume | DeclareScope | Trap | UbsanTrap,
        )) => true,
        Some(Intrinsic::Special(_) | Intrinsic::Other) => call.memory() == MemoryEffects::NONE,
        Some(Intrinsic::Pinned) => false,
    };
    is_known && !call.is_assembly && call.bundles.is_empty()
}
