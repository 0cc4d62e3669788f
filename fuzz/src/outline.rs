//! Summarizes a function independently of its names and layout, to tell whether an optimizer changed it and roughly
//! how.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;
use thimble_ir::{Constant, Dominators, Function, Inst, Model, Module, Op, Shape, Value};

/// Whether two functions differ in more than names, layout of the text and most attributes.
pub(crate) fn differ(old: &Function, new: &Function) -> bool {
    fingerprint(old) != fingerprint(new) || details(old).ne(details(new))
}

/// What a [`fingerprint`] leaves out of each instruction: predicates, flags and indices. They are kept separate because
/// campaigns store fingerprints.
fn details(function: &Function) -> impl Iterator<Item = u64> {
    function.all_instructions().filter_map(|value| match function[value].inst()? {
        inst @ (Inst::Int(_) | Inst::Float(..) | Inst::FloatCompare(..) | Inst::FloatSelect(_)) => Some(hash(inst)),
        Inst::ExtractValue(indices) | Inst::InsertValue(indices) => Some(hash(indices)),
        Inst::Gep(gep) => Some(hash(gep.flags)),
        _ => None,
    })
}

/// A number that two functions share if they differ only in names, layout of the text and most attributes.
pub(crate) fn fingerprint(function: &Function) -> u64 {
    let instructions = || function.all_instructions().filter(|&value| !function[value].is_debug());
    let values: FxHashMap<_, _> = function.parameters().iter().copied().chain(instructions()).zip(0u32..).collect();
    let blocks: FxHashMap<_, _> = function.blocks().iter().copied().zip(0u32..).collect();
    let operand = |value: Value| match function.as_constant(value) {
        Some(Constant::Global { name, .. }) => hash(name),
        // LLVM prints floating-point numbers and constant expressions in its own way.
        Some(Constant::Other(_) | Constant::BlockAddress(_)) => 0,
        Some(constant) => hash(constant),
        None => hash(values.get(&value)),
    };
    let mut hasher = DefaultHasher::new();
    for value in instructions() {
        let (node, block) = (&function[value], function.block_of(value).unwrap_or(function.entry()));
        let mut operands: Vec<_> = node.operands.iter().map(|&value| (0, operand(value))).collect();
        if node.is_phi() {
            operands.iter_mut().zip(function.predecessors(block)).for_each(|(input, from)| input.0 = blocks[&from]);
            operands.sort_unstable();
        } else if value == function.terminator(block) {
            operands.extend(function.targets(block).iter().map(|target| (blocks[&target.block], hash(target.case))));
        }
        let operator = function.operation(value).map(|(operator, _)| operator);
        // LLVM adds what it knows to the declarations of intrinsics.
        let intervals = node.promise().filter(|_| operator.is_none()).map(|promise| &promise.intervals);
        (opcode(function, value), operator, intervals, node.ty.width(), operands).hash(&mut hasher);
    }
    hasher.finish()
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// LLVM's name for an instruction or intrinsic.
pub(crate) fn opcode(function: &Function, value: Value) -> &str {
    match &function[value].op {
        Op::Integer(operator) => operator.opcode.name(),
        Op::Opaque(opaque) => match opaque.summary().model {
            Model::Operator(operator) => operator.opcode.name(),
            Model::WithOverflow(_) => "with.overflow",
            Model::Assume => "assume",
            _ => opaque.inst().opcode(),
        },
        Op::Phi => "phi",
        Op::Jump | Op::Branch => "br",
        Op::Switch => "switch",
        Op::Return => "ret",
        Op::Unreachable => "unreachable",
        _ => "",
    }
}

/// How many instructions a module has.
pub fn instruction_count(module: &Module) -> usize {
    module.functions().iter().map(|function| function.all_instructions().count()).sum()
}

/// Broad categories of the constructs in a module. Once the module is shrunk, its failure needs each of them.
pub(crate) fn ingredients(module: &Module) -> Vec<String> {
    type Sign = fn(&Function, Value) -> bool;
    fn reads(function: &Function, value: Value, constant: &Constant) -> bool {
        function[value].operands.iter().any(|&operand| function.as_constant(operand) == Some(constant))
    }
    fn handles(function: &Function, value: Value, test: fn(&Shape) -> bool) -> bool {
        let (types, values) = (function.types(), function[value].operands.iter().chain([&value]));
        values
            .flat_map(|&it| [function[it].ty, types.scalar(function[it].ty)])
            .any(|ty| types.shape(ty).is_some_and(test))
    }
    let signs: [(&str, Sign); 7] = [
        ("memory", |function, value| function.access(value).is_some()),
        ("undef", |function, value| reads(function, value, &Constant::Undef)),
        ("poison", |function, value| reads(function, value, &Constant::Poison) || opcode(function, value) == "freeze"),
        ("flags", |function, value| function.operation(value).is_some_and(|(operator, _)| !operator.flags.is_empty())),
        ("assumptions", |function, value| matches!(opcode(function, value), "assume" | "unreachable")),
        ("floats", |function, value| handles(function, value, |shape| matches!(shape, Shape::Float(_)))),
        ("vectors", |function, value| handles(function, value, |shape| matches!(shape, Shape::Vector { .. }))),
    ];
    let functions = || module.functions().iter();
    let appears =
        |sign: Sign| functions().any(|function| function.all_instructions().any(|value| sign(function, value)));
    let found = signs.into_iter().filter(|&(_, sign)| appears(sign)).map(|(word, _)| word);
    functions().any(has_loop).then_some("loops").into_iter().chain(found).map(str::to_owned).collect()
}

/// The instructions that a module has, and its [`ingredients`]; each once.
pub(crate) fn constructs(module: &Module) -> Vec<String> {
    let functions = module.functions().iter();
    let opcodes = functions.flat_map(|function| function.all_instructions().map(|value| opcode(function, value)));
    let opcodes: BTreeSet<&str> = opcodes.filter(|name| !name.is_empty()).collect();
    opcodes.into_iter().map(str::to_owned).chain(ingredients(module)).collect()
}

fn has_loop(function: &Function) -> bool {
    let dominators = Dominators::new(function);
    function
        .blocks()
        .iter()
        .flat_map(|&block| function.outgoing(block))
        .any(|&edge| dominators.is_retreating(function, edge))
}
