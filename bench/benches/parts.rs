//! The lattice, the range-ops, queries and SSA repair, each on its own.

#![allow(missing_docs, reason = "criterion's macros make public functions")]

use std::fmt::Write;
use std::hint::black_box;

use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
use thimble_ir::{Block, Dominators, Function, Module, Point, Value};
use thimble_passes::ssa::Updater;
use thimble_range::{Range, backward, forward};
use thimble_ranger::{Ranger, Settings};
use thimble_word::{Opcode, Predicate};

/// How many diamonds the test function has.
const DIAMONDS: usize = 100;
/// How many values each side of a diamond computes.
const VALUES: usize = 8;

fn operands() -> [Range; 2] {
    [Range::from_intervals(32, [(3, 90), (200, 4000)]), Range::from_intervals(32, [(1, 17), (60, 900)])]
}

fn lattice(criterion: &mut Criterion) {
    let [first, second] = operands();
    criterion.bench_function("lattice/union", |timer| timer.iter(|| black_box(&first).union(&second)));
    criterion.bench_function("lattice/intersect", |timer| timer.iter(|| black_box(&first).intersect(&second)));
    criterion.bench_function("lattice/subset", |timer| timer.iter(|| black_box(&first).is_subset_of(&second)));
}

fn range_ops(criterion: &mut Criterion) {
    let [first, second] = operands();
    for opcode in [Opcode::Add, Opcode::Mul, Opcode::UDiv, Opcode::And, Opcode::ICmp(Predicate::Slt)] {
        let width = if matches!(opcode, Opcode::ICmp(_)) { 1 } else { 32 };
        let (name, operands, result) = (opcode.name(), [&first, &second], Range::from_intervals(width, [(1, 1)]));
        criterion.bench_function(&format!("forward/{name}"), |timer| {
            timer.iter(|| forward(opcode.into(), black_box(&operands), width))
        });
        criterion.bench_function(&format!("backward/{name}"), |timer| {
            timer.iter(|| backward(opcode.into(), 0, &result, black_box(&operands)))
        });
    }
}

/// A row of diamonds that test `%x`. Both sides compute the same values, and the last block reads a stand-in for each.
fn diamonds() -> Function {
    let mut text = String::from("declare void @use(i32)\ndefine void @f(i32 %x) {\n");
    for number in 0..DIAMONDS {
        let (test, next) = (format!("%c{number} = icmp ult i32 %x, {number}"), number + 1);
        writeln!(text, "b{number}: {test} br i1 %c{number}, label %l{number}, label %r{number}").unwrap();
        for side in ["l", "r"] {
            writeln!(text, "{side}{number}:").unwrap();
            (0..VALUES).for_each(|value| writeln!(text, "%{side}{number}.{value} = add i32 %x, {value}").unwrap());
            writeln!(text, "br label %b{next}").unwrap();
        }
    }
    let uses = "call void @use(i32 0)\n".repeat(DIAMONDS * VALUES);
    Module::parse(format!("{text}b{DIAMONDS}: {uses} ret void }}")).unwrap().functions()[0].clone()
}

fn queries(criterion: &mut Criterion) {
    let function = diamonds();
    let dominators = Dominators::new(&function);
    let (x, side) = (function.parameters()[0], function.blocks()[3 * DIAMONDS / 2 + 1]);
    let ranger = || Ranger::new(&function, &dominators, Settings::default());
    criterion.bench_function("query/first", |timer| timer.iter(|| ranger().range_at(x, Point::end(side))));
    let warm = ranger();
    criterion.bench_function("query/cached", |timer| timer.iter(|| warm.range_at(x, Point::end(side))));
}

/// The two definitions of one of the diamonds' values, and the call that reads it.
fn variable(function: &Function, number: usize) -> ([(Block, Value); 2], Value) {
    let sides = [1, 2].map(|side| function.blocks()[3 * (number / VALUES) + side]);
    let last = function.blocks()[3 * DIAMONDS];
    let user = function.instructions(last)[function.phis(last).len() + number];
    (sides.map(|side| (side, function.instructions(side)[number % VALUES])), user)
}

/// Repairs the variables in groups of `group`, each group with analyses of its own.
fn repair(function: &mut Function, group: usize) {
    for first in (0..DIAMONDS * VALUES).step_by(group) {
        let mut updater = Updater::default();
        for number in first..first + group {
            let (definitions, user) = variable(function, number);
            let variable = updater.declare(function[definitions[0].1].ty, None);
            definitions.into_iter().for_each(|(block, value)| updater.define(variable, block, value));
            updater.read(variable, user, 0);
        }
        let dominators = Dominators::new(function);
        assert_eq!(updater.finish(function, &dominators).len(), group);
    }
}

fn ssa_repair(criterion: &mut Criterion) {
    let function = diamonds();
    for (name, group) in [("value by value", 1), ("block by block", VALUES), ("in bulk", DIAMONDS * VALUES)] {
        criterion.bench_function(&format!("ssa/{name}"), |timer| {
            timer.iter_batched(|| function.clone(), |mut function| repair(&mut function, group), BatchSize::LargeInput)
        });
    }
}

criterion_group!(parts, lattice, range_ops, queries, ssa_repair);
criterion_main!(parts);
