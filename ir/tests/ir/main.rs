//! Tests of the reader, the writer, the verifier and the builder. Some need LLVM 22's tools as referees.

mod bad_input;
mod builder;
mod editor;
mod graphs;
mod layout;
mod llvm;
mod meaning;
mod newer;
mod repetitions;
mod rewritten;
mod verifier;
mod writer;

use thimble_ir::{Block, Function, Module, Value};

#[track_caller]
fn parse(source: &str) -> Module {
    let module = Module::parse(source).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(module.untouchable(), []);
    module
}

/// The module with every function printed anew.
fn reprinted(mut module: Module) -> String {
    module.functions_mut().iter_mut().for_each(Function::mark_edited);
    module.to_string()
}

#[track_caller]
fn value(function: &Function, name: &str) -> Value {
    let mut values = function.parameters().iter().copied().chain(function.all_instructions());
    values.find(|&value| function[value].name.as_deref() == Some(name)).expect("the value exists")
}

#[track_caller]
fn block(function: &Function, name: &str) -> Block {
    let is_it = |block: &Block| function.block_name(*block).is_some_and(|it| &**it == name);
    function.blocks().iter().copied().find(is_it).expect("the block exists")
}
