//! What the builder makes must be valid for LLVM, and mean what the reader makes of its text.

use thimble_ir::{Builder, Function, Inst, Module, Type, VerifyError};
use thimble_semantics::Call;
use thimble_word::{Opcode, Operator, Overflow, Predicate};

use crate::llvm::verified;

const WORD: Type = Type::Integer(32);

/// Everything but the interfaces of callees, because those are declared only when the module is written.
fn meaning(function: &Function) -> Vec<impl PartialEq + std::fmt::Debug> {
    let of = |value| {
        let node = &function[value];
        let inst = node.inst().map(|inst| match inst {
            Inst::Call(call) => Inst::Call(Box::new(Call { callee: None, ..*call.clone() })),
            other => other.clone(),
        });
        let op = node.opaque().is_none().then(|| node.op.clone());
        (op, inst, node.opaque().map(|opaque| opaque.summary().clone()), node.ty)
    };
    function.all_instructions().map(of).collect()
}

/// The module of one function, after comparing that with what is read back.
fn written(function: Function) -> String {
    let mut module = Module::new("built");
    module.append(function.clone());
    verified(module.to_bytes());
    let read = Module::parse(module.to_bytes()).unwrap();
    assert_eq!(meaning(&function), meaning(&read.functions()[0]));
    module.to_string()
}

#[test]
fn every_operator() {
    let mut builder = Builder::new("all", Type::Void, &[WORD, Type::BOOLEAN]);
    let (x, condition) = (builder.parameter(0), builder.parameter(1));
    for opcode in Opcode::all() {
        let ty = match opcode {
            Opcode::Trunc | Opcode::SCmp => Type::Integer(8),
            Opcode::ZExt | Opcode::SExt => Type::Integer(128),
            Opcode::ICmp(_) | Opcode::Overflows(_) => Type::BOOLEAN,
            _ => WORD,
        };
        let operands = [if opcode == Opcode::Select { condition } else { x }, x, x];
        let operator = Operator { opcode, flags: opcode.allowed_flags() };
        let value = builder.operate(operator, ty, &operands[..opcode.arity()]);
        assert_eq!(builder.function().operation(value).map(|(it, _)| it), Some(operator));
    }
    builder.ret(None);
    written(builder.finish().unwrap());
}

#[test]
fn a_loop_with_memory_and_calls() {
    let mut builder = Builder::new("count up", WORD, &[WORD]);
    let [entry, head, done, never] =
        [builder.current_block(), builder.block("head"), builder.block(""), builder.block("head")];
    let (limit, one, alloca) = (builder.parameter(0), builder.integer(WORD, 1), builder.alloca(WORD));
    builder.switch(limit, head, &[(7, never)]);
    builder.switch_to(head);
    let counter = builder.phi(WORD);
    builder.name(counter, "i");
    let (next, _) = builder.with_overflow(Overflow::UAdd, counter, one);
    builder.add_input(counter, entry, one);
    builder.add_input(counter, head, next);
    builder.store(next, alloca);
    builder.call("work", Type::Void, &[alloca]);
    let more = builder.compare(Predicate::Ult, next, limit);
    builder.branch(more, head, done);
    builder.switch_to(done);
    builder.assume(more);
    let result = builder.load(WORD, alloca);
    builder.ret(Some(result));
    builder.switch_to(never);
    builder.unreachable();
    insta::assert_snapshot!(written(builder.finish().unwrap()));
}

#[test]
fn misuse_is_an_error() {
    let mut builder = Builder::new("f", WORD, &[WORD]);
    let load = builder.load(WORD, builder.parameter(0));
    builder.ret(Some(load));
    assert_eq!(builder.finish().unwrap_err(), VerifyError::OperandTypes { instruction: load });
}
