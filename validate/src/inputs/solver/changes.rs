//! Finds the blocks that differ between two versions of a function and its callees, and each block's distance to them.
//!
//! An instruction counts as changed if the other version has fewer instructions with the same fingerprint, which covers
//! the instruction and its operands.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};
use thimble_ir::{Block, Constant, Function, Op, Value};
use thimble_reference::interpreter::Program;
use thimble_semantics::Inst;

use crate::dice::case_seed;

/// The maximum number of functions that are compared, the nearest callees first.
const MAX_FUNCTIONS: usize = 48;
/// The distance of a block from which no change can be reached.
pub(super) const FAR: u32 = 1000;

/// How two versions of a function differ.
pub struct Changes<'m> {
    pub(super) programs: [Program<'m>; 2],
    pub(super) sides: [Side<'m>; 2],
    /// How many instructions of either version have no counterpart in the other.
    pub instructions: usize,
    /// Whether each function has as many blocks in both versions.
    pub keeps_blocks: bool,
    /// What it has cost to find that out, in units of roughly a microsecond.
    pub(super) work: u64,
}

/// The functions of one version.
pub(super) struct Side<'m> {
    pub functions: Vec<&'m Function>,
    numbers: FxHashMap<Arc<str>, usize>,
    /// For each function and block, the fewest edges and calls that lead to a change.
    distances: Vec<Vec<u32>>,
}

impl<'m> Changes<'m> {
    /// Compares an original and a result.
    pub fn new(programs: [Program<'m>; 2]) -> Self {
        let (mut sides, mut instructions, mut keeps_blocks) = (programs.map(Side::new), 0, true);
        let looks = [0, 1].map(|side| sides[side].functions.iter().map(|it| looks(it)).collect::<Vec<_>>());
        for (side, other) in [(0, 1), (1, 0)] {
            for (number, own) in looks[side].iter().enumerate() {
                let function = sides[side].functions[number];
                let partner = if number == 0 { 0 } else { sides[other].number(function) };
                // A callee that only one version reaches shows up as a change in its caller.
                let Some(others) = looks[other].get(partner) else { continue };
                keeps_blocks &= function.blocks().len() == sides[other].functions[partner].blocks().len();
                for group in own.chunk_by(|one, next| one.0 == next.0) {
                    let place =
                        |is_before: fn(&u64, &u64) -> bool| others.partition_point(|it| is_before(&it.0, &group[0].0));
                    let excess = group.len().saturating_sub(place(u64::le) - place(u64::lt));
                    instructions += excess;
                    let changed = group.iter().filter(|_| excess > 0);
                    changed.for_each(|(_, block)| sides[side].distances[number][block.as_u32() as usize] = 0);
                }
            }
        }
        sides.iter_mut().for_each(Side::measure);
        let work = looks.iter().flatten().map(|looks| looks.len() as u64).sum::<u64>() / 8;
        Self { programs, sides, instructions, keeps_blocks, work }
    }
}

impl<'m> Side<'m> {
    fn new(Program { module, function }: Program<'m>) -> Self {
        let (mut functions, mut numbers) =
            (vec![function], FxHashMap::from_iter([(function.signature().name.clone(), 0)]));
        let mut scanned = 0;
        while let Some(&caller) = functions.get(scanned) {
            for callee in caller.all_instructions().filter_map(|value| module.function(caller.callee_name(value)?)) {
                if functions.len() < MAX_FUNCTIONS && !numbers.contains_key(&callee.signature().name) {
                    numbers.insert(callee.signature().name.clone(), functions.len());
                    functions.push(callee);
                }
            }
            scanned += 1;
        }
        let distances = functions.iter().map(|function| vec![FAR; function.block_bound()]).collect();
        Self { functions, numbers, distances }
    }

    /// The number of a function. Those that were not compared share one that is past the last.
    pub fn number(&self, function: &Function) -> usize {
        self.numbers.get(&function.signature().name).copied().unwrap_or(MAX_FUNCTIONS)
    }

    pub fn distance(&self, function: usize, block: Block) -> u32 {
        self.distances.get(function).map_or(FAR, |distances| distances[block.as_u32() as usize])
    }

    /// Propagates distances backward from the changed blocks, callees first. If no block has changed, the change may be
    /// anywhere, so all blocks of the first function get distance 0.
    fn measure(&mut self) {
        if !self.distances.iter().flatten().any(|&distance| distance == 0) {
            self.distances[0].fill(0);
        }
        for (number, function) in self.functions.iter().enumerate().rev() {
            let through = |value: Value| {
                let callee = *self.numbers.get(function.callee_name(value)?)?;
                Some((function.block_of(value)?, self.distance(callee, self.functions[callee].entry()) + 1))
            };
            let mut pending: VecDeque<_> = function.all_instructions().filter_map(through).collect();
            let changed = function.blocks().iter().filter(|&&block| self.distance(number, block) == 0);
            pending.extend(changed.flat_map(|&block| function.predecessors(block)).map(|block| (block, 1)));
            while let Some((block, distance)) = pending.pop_front() {
                let known = &mut self.distances[number][block.as_u32() as usize];
                if distance < *known {
                    *known = distance;
                    pending.extend(function.predecessors(block).map(|block| (block, distance + 1)));
                }
            }
        }
    }
}

fn hash(value: impl Hash) -> u64 {
    case_seed(FxBuildHasher.hash_one(value), 0)
}

/// The fingerprint of each instruction, with its block, sorted by fingerprint.
fn looks(function: &Function) -> Vec<(u64, Block)> {
    let mut shallow = vec![0; function.value_bound()];
    for value in function.parameters().iter().copied().chain(function.all_instructions()) {
        let constants = function[value].operands.iter().filter(|&&operand| function.as_constant(operand).is_some());
        let constants = constants.map(|&operand| kind(function, operand)).fold(0, u64::wrapping_add);
        shallow[value.as_u32() as usize] = kind(function, value) ^ constants;
    }
    let look =
        |value: Value| function.as_constant(value).map_or(shallow[value.as_u32() as usize], |_| kind(function, value));
    let mut looks = Vec::new();
    for &block in function.blocks() {
        for &value in function.instructions(block).iter().filter(|&&value| !function[value].is_debug()) {
            let operands = function[value].operands.iter().map(|&operand| look(operand));
            let join = if function[value].is_phi() { u64::wrapping_add } else { case_seed };
            let mut deep = operands.fold(look(value), join);
            if value == function.terminator(block) && function.successors(block).len() > 1 {
                // Identify a successor by its terminator, predecessor count and length, which few changes affect.
                let target = |block: Block| {
                    (
                        kind(function, function.terminator(block)),
                        function.incoming(block).len(),
                        function.instructions(block).len(),
                    )
                };
                let successors =
                    function.successors(block).iter().map(|it| hash((it.case, target(function.target(it.edge)))));
                deep = successors.fold(deep, case_seed);
            }
            looks.push((deep, block));
        }
    }
    looks.sort_unstable();
    looks
}

/// A hash of a value without its operands, and without the types that each module numbers differently.
fn kind(function: &Function, value: Value) -> u64 {
    let node = &function[value];
    let own = match (&node.op, node.inst(), function.as_constant(value)) {
        (.., Some(Constant::Global { name, .. })) => hash(name),
        (.., Some(Constant::Integer(pattern))) => hash(pattern),
        (.., Some(Constant::Other(_))) => function.expression(value).map_or(0, |it| hash(leaves(&it))),
        (.., Some(constant)) => hash(std::mem::discriminant(constant)),
        (Op::Parameter(_), ..) => hash(function.parameters().iter().position(|&parameter| parameter == value)),
        (Op::Integer(operator), ..) => hash(operator),
        (_, Some(Inst::Gep(gep)), _) => hash((gep.flags, function.types().stride(gep.source))),
        (_, Some(inst @ (Inst::Alloca(_) | Inst::Call(_) | Inst::Load(_) | Inst::Store(_))), _) => hash(inst.opcode()),
        (_, Some(inst), _) => hash(inst),
        (op, ..) => hash(std::mem::discriminant(op)),
    };
    // Ignore the attributes of intrinsics, because LLVM adds its own to their declarations.
    let promise = node.promise().filter(|_| function.call(value).is_none_or(|call| call.intrinsic.is_none()));
    hash((own, node.ty.width(), promise.map(|promise| &promise.intervals)))
}

/// The numbers in a constant.
fn leaves(constant: &thimble_ir::Expression) -> Vec<u128> {
    match constant.form {
        thimble_ir::Form::Integer(bits) | thimble_ir::Form::Float(bits) => vec![bits],
        _ => constant.operands().iter().flat_map(leaves).collect(),
    }
}
