//! One of the two functions, with the checker's own analyses of it.

use std::cell::OnceCell;

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};
use thimble_certificate::simulation::{Side, is_assumption, is_guard, is_pure_call};
use thimble_ir::{Block, Constant, Edge, Form, Function, Inst, MetadataKind, Op, Type, Value};
use thimble_semantics::{Flag, Intrinsic, Special};
use thimble_symbolic::Subject;
use thimble_word::{Opcode, mask};

use crate::Pair;
use crate::loops::{EndingLoops, ending_loops};
use crate::symbol::Intervals;

/// How many calls of one function are remembered for later ones to agree with.
const MAX_PURE_CALLS: usize = 256;

pub(super) struct Track<'a> {
    pub function: &'a Function,
    pub subject: Subject<'a>,
    /// For each instruction that a path can be at, the next one of its block, or itself if it is the last.
    next: Vec<Option<Value>>,
    /// For each block, its first instruction that is neither a phi nor a debug record.
    first: Vec<Option<Value>>,
    /// For each block, its calls of `llvm.assume`, its guards and its divisions.
    assumptions: Vec<Vec<Value>>,
    /// For each block, the loops around it that must end.
    ending_loops: Vec<EndingLoops>,
    /// The allocas that a `llvm.lifetime.start` refers to, even one that never runs, and likewise for
    /// `llvm.lifetime.end`.
    marked_allocas: [FxHashSet<Value>; 2],
    /// The values that may be `undef` even if no input is.
    own_undefs: OnceCell<FxHashSet<Value>>,
    globals: OnceCell<FxHashSet<&'a str>>,
    /// For each callee, its pure calls. Each comes before those that it dominates.
    pure_calls: FxHashMap<Value, Vec<Value>>,
    /// Whether a loop's metadata says that its accesses are independent, which the checker cannot verify.
    pub has_parallel_loop: bool,
    /// Whether a call may return a second time, as `setjmp` does, from inside any later call.
    pub may_return_twice: bool,
    /// The first `llvm.stacksave` of the entry block.
    first_save: Option<Value>,
}

impl<'a> Track<'a> {
    pub fn new(pair: &Pair<'a>, side: Side) -> Self {
        let function = pair.functions()[side as usize];
        let (subject, blocks) = (Subject::new(function), function.block_bound());
        let (mut next, mut first) = (vec![None; function.value_bound()], vec![None; blocks]);
        let mut assumptions = vec![Vec::new(); blocks];
        for &block in subject.dominators.reverse_postorder() {
            for &value in function.instructions(block).iter().rev() {
                if !function[value].is_phi() && !function[value].is_debug() {
                    next[value.index()] = first[block.index()].replace(value).or(Some(value));
                }
                let divides = matches!(function[value].op, Op::Integer(operator) if operator.opcode.is_division());
                if divides || is_assumption(function, value) || is_guard(function, value) {
                    assumptions[block.index()].push(value);
                }
            }
        }
        let ending_loops = ending_loops(pair, side, &subject);
        let is_parallel = |access: Value| function[access].attachments.get(MetadataKind::ParallelLoopAccess).is_some();
        let is_marked_parallel =
            |&block: &Block| pair.mentions_loop_property(side, block, "llvm.loop.parallel_accesses");
        let has_parallel_loop =
            function.blocks().iter().any(is_marked_parallel) || function.all_instructions().any(is_parallel);
        let marked_allocas = [Special::LifetimeStart, Special::LifetimeEnd].map(|it| marked_allocas(function, it));
        let pure_calls = pure_calls(&subject);
        let is_save = |&it: &Value| function.callee_name(it).is_some_and(|name| name.starts_with("llvm.stacksave"));
        let first_save = function.code(function.entry()).find(is_save);
        let mut calls = function.all_instructions().filter_map(|it| function.call(it));
        let may_return_twice =
            calls.any(|call| call.forbids(Flag::ReturnsTwice) || call.intrinsic == Some(Intrinsic::Pinned));
        Self {
            function,
            subject,
            next,
            first,
            assumptions,
            ending_loops,
            marked_allocas,
            own_undefs: OnceCell::new(),
            globals: OnceCell::new(),
            pure_calls,
            has_parallel_loop,
            may_return_twice,
            first_save,
        }
    }

    pub fn start(&self) -> Value {
        self.first_of(self.function.entry())
    }

    pub fn first_of(&self, block: Block) -> Value {
        self.first[block.index()].expect("a path enters only reachable blocks")
    }

    /// The instruction after one that a path can be at.
    pub fn after(&self, value: Value) -> Option<Value> {
        *self.next.get(value.index())?
    }

    pub fn block_of(&self, value: Value) -> Block {
        self.function.block_of(value).expect("a path is at an instruction")
    }

    /// Whether every path to an instruction has computed a value.
    pub fn has_before(&self, value: Value, instruction: Value) -> bool {
        self.subject.exists_at(value, self.subject.positions().before(instruction))
    }

    /// The instructions that every path to one has run, the latest first.
    pub fn above(&self, instruction: Value) -> impl Iterator<Item = Value> {
        let blocks = std::iter::successors(Some(self.block_of(instruction)), |&it| self.subject.dominators.parent(it));
        let code = blocks.flat_map(|block| self.function.instructions(block).iter().rev().copied());
        code.skip_while(move |&value| value != instruction).filter(move |&value| self.has_before(value, instruction))
    }

    pub fn assumptions(&self, block: Block) -> &[Value] {
        &self.assumptions[block.index()]
    }

    /// The pure calls of the same callee that every path to a call has run, the earliest first.
    pub fn pure_calls_before(&self, call: Value) -> impl Iterator<Item = Value> {
        let calls = self.function.callee(call).and_then(|callee| self.pure_calls.get(&callee));
        calls.into_iter().flatten().copied().take(MAX_PURE_CALLS).filter(move |&it| self.has_before(it, call))
    }

    /// Whether a global is an operand of an instruction.
    pub fn names(&self, global: &str) -> bool {
        let function = self.function;
        let name = |&operand: &Value| match function.as_constant(operand)? {
            Constant::Global { name, .. } => Some(&**name),
            _ => None,
        };
        let find = || function.all_instructions().flat_map(|it| &function[it].operands).filter_map(name).collect();
        self.globals.get_or_init(find).contains(global)
    }

    pub fn begins_dead(&self, alloca: Value) -> bool {
        self.marked_allocas[0].contains(&alloca)
    }

    pub fn has_marker(&self, alloca: Value) -> bool {
        self.marked_allocas.iter().any(|marked| marked.contains(&alloca))
    }

    /// Whether a value may be `undef` even if no argument, loaded value or result of a call is.
    pub fn has_own_undef(&self, value: Value) -> bool {
        self.own_undefs.get_or_init(|| own_undefs(self.function)).contains(&value)
    }

    /// Whether an instruction is an `alloca` of a constant size in the entry block.
    pub fn is_static(&self, alloca: Value) -> bool {
        let function = self.function;
        function.allocation(alloca).is_some()
            && self.block_of(alloca) == function.entry()
            && function[alloca].operands.iter().all(|&count| function.as_integer(count).is_some())
    }

    /// Whether an `alloca` is static and comes before any `llvm.stacksave`, so that no `llvm.stackrestore` frees it.
    pub fn outlives_restores(&self, alloca: Value) -> bool {
        self.is_static(alloca) && self.first_save.is_none_or(|save| self.has_before(alloca, save))
    }

    pub fn ending_loops(&self, block: Block) -> EndingLoops {
        self.ending_loops[block.index()]
    }

    /// The values of a branch's or switch's condition that select an edge.
    pub fn selecting(&self, edge: Edge) -> Intervals {
        let function = self.function;
        let (block, numbers) = (function.source(edge), function.successor_numbers(edge));
        let (terminator, successors) = (&function[function.terminator(block)], function.successors(block));
        let is_default = terminator.op == Op::Switch && numbers[0] == 0;
        let mut patterns: Vec<_> = match terminator.op {
            Op::Branch => numbers.iter().map(|&number| u128::from(number == 0)).collect(),
            _ if is_default => successors[1..]
                .iter()
                .filter(|successor| successor.edge != edge)
                .map(|successor| successor.case)
                .collect(),
            _ => numbers.iter().map(|&number| successors[number as usize].case).collect(),
        };
        patterns.sort_unstable();
        let runs = patterns.chunk_by(|first, second| second - first <= 1).map(|run| (run[0], run[run.len() - 1]));
        if !is_default {
            return runs.collect();
        }
        let largest = mask(function[terminator.operands[0]].ty.width().expect("a switch tests an integer"));
        let (mut gaps, mut low) = (Vec::new(), Some(0));
        for (first, last) in runs {
            gaps.extend(low.filter(|&low| low < first).map(|low| (low, first - 1)));
            low = last.checked_add(1);
        }
        gaps.extend(low.filter(|&low| low <= largest).map(|low| (low, largest)));
        gaps.into()
    }
}

fn pure_calls(Subject { function, dominators, .. }: &Subject<'_>) -> FxHashMap<Value, Vec<Value>> {
    let mut calls: FxHashMap<_, Vec<_>> = FxHashMap::default();
    let code = dominators.reverse_postorder().iter().flat_map(|&block| function.instructions(block));
    for &call in code.filter(|&&value| is_pure_call(function, value)) {
        calls.entry(function.callee(call).expect("it is a call")).or_default().push(call);
    }
    calls
}

/// Before LLVM 22 a marker may name its alloca through casts, phis and the like.
fn marked_allocas(function: &Function, marker: Special) -> FxHashSet<Value> {
    let is_marker = |&call: &Value| function.special(call) == Some(marker);
    let mut pending: Vec<_> = function.all_instructions().filter(is_marker).collect();
    let mut sources = FxHashSet::default();
    while let Some(value) = pending.pop() {
        let pointers = function[value].operands.iter().filter(|&&it| matches!(function[it].ty, Type::Pointer(_)));
        let is_derived = |&&it: &&Value| function.access(it).is_none() && function.call(it).is_none();
        pending.extend(pointers.filter(is_derived).filter(|&&it| sources.insert(it)));
    }
    sources.retain(|&value| function.allocation(value).is_some());
    sources
}

/// The constants that may hold `undef`, the instructions that may make one, and all that is computed from those.
fn own_undefs(function: &Function) -> FxHashSet<Value> {
    let makes_undef = |value: Value| match (function.as_constant(value), function[value].inst()) {
        (Some(Constant::Undef), _) | (_, Some(Inst::Cast(thimble_semantics::Cast::AddressSpace))) => true,
        (Some(Constant::Other(literal)), _) => holds_undef(literal.expression()),
        _ => false,
    };
    let passes_on = |user: &Value| {
        let is_input = function.is_load(*user) || function.call(*user).is_some_and(|call| call.intrinsic.is_none());
        let is_well_defined = function[*user].promise().is_some_and(|promise| promise.well_defined);
        !is_input && !is_well_defined && function[*user].op != Op::Integer(Opcode::Freeze.into())
    };
    let uses = |user: Value| function[user].operands.iter().map(move |&operand| (operand, user));
    let mut uses: Vec<_> = function.all_instructions().filter(passes_on).flat_map(uses).collect();
    uses.sort_unstable();
    let mut pending: Vec<_> = (0..function.value_bound()).map(Value::new).filter(|&it| makes_undef(it)).collect();
    let mut found: FxHashSet<_> = pending.iter().copied().collect();
    while let Some(value) = pending.pop() {
        let users = uses[uses.partition_point(|&(used, _)| used < value)..].iter().take_while(|it| it.0 == value);
        pending.extend(users.map(|&(_, user)| user).filter(|&user| found.insert(user)));
    }
    found
}

pub(super) fn holds_undef(expression: &thimble_ir::Expression) -> bool {
    match &expression.form {
        Form::Undef => true,
        Form::Splat(element) => holds_undef(element),
        Form::Aggregate(parts) | Form::Operation { operands: parts, .. } | Form::Derived(_, parts) => {
            parts.iter().any(holds_undef)
        }
        Form::Integer(_)
        | Form::Wide(_)
        | Form::Float(_)
        | Form::Zero
        | Form::Null
        | Form::Poison
        | Form::Global(_)
        | Form::BlockAddress { .. }
        | Form::Bytes(_)
        | Form::Assembly { .. }
        | Form::Metadata(_) => false,
    }
}
