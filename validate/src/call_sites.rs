//! What the calls of a local function tell an optimizer about its input.
//!
//! An optimizer may specialize a local function to what holds at all its calls. So a run on which the two versions
//! differ refutes it only if one call may pass that input. That is taken to be so if the call is *open*: each argument
//! comes from outside the module, and the input agrees with the ranges of the arguments, and of the fields that the
//! caller has just tested or stored. A call that passes an alloca or a global is never open, because an optimizer may
//! know all that those hold. What else an optimizer has learned about a call shows in its result, so the input must
//! suit an open call of each module.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use thimble_ir::{Dominators, Function, Module, Op, Traits, Type, Value};
use thimble_range::Range;
use thimble_ranger::{Ranger, Settings};
use thimble_reference::interpreter::{Argument, Input};

use crate::context::Context;

/// Through how many local callers an argument is followed.
const MAX_DEPTH: usize = 4;
/// How many calls of one function are examined.
const MAX_CALLS: usize = 6;
/// A value that is computed from more values than this is not followed.
const MAX_SOURCES: usize = 64;

/// An open call, by what it tells of each argument.
struct CallSite(Vec<Fact>);

/// The open calls of a local function in the original and in the result.
#[derive(Default)]
pub(crate) struct OpenCalls([Vec<CallSite>; 2]);

#[derive(Clone)]
enum Fact {
    Integer(Range),
    /// The ranges of the fields at some offsets from a pointer. The first entry for an offset counts.
    Pointer(Vec<(i64, Range)>),
}

impl OpenCalls {
    /// There are none if the result shows that the optimizer has looked at the function's callers.
    pub fn new(context: &Context, modules @ [before, after]: [&Module; 2], name: &str) -> Self {
        let Some((old, new)) = before.interface(name).zip(after.interface(name)) else { return Self::default() };
        let is_unchanged = old.function == new.function && old.values().eq(new.values());
        // An optimizer need not compute a result that no caller uses.
        let is_used = |(caller, call): (&Function, Value)| {
            caller[call].ty == Type::Void || caller.all_instructions().any(|user| caller[user].operands.contains(&call))
        };
        let is_wanted = is_unchanged && calls_of(context, after, name).any(is_used);
        Self(
            modules
                .map(|module| if is_wanted { sites(context, module, name, MAX_DEPTH).collect() } else { Vec::new() }),
        )
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().any(Vec::is_empty)
    }

    /// The inputs near this one that suit a call of each module.
    pub fn adapted(&self, input: &Input, is_big_endian: bool) -> Vec<Input> {
        let ([before, after], mut found) = (&self.0, Vec::new());
        for (old, new) in before.iter().flat_map(|old| after.iter().map(move |new| (old, new))) {
            let adapted = old.adapted(input, is_big_endian).and_then(|input| new.adapted(&input, is_big_endian));
            let suits_both = |input: &Input| old.adapted(input, is_big_endian).as_ref() == Some(input);
            found.extend(adapted.filter(|input| !found.contains(input) && suits_both(input)));
        }
        found
    }
}

fn calls_of<'a>(
    context: &'a Context,
    module: &'a Module,
    name: &'a str,
) -> impl Iterator<Item = (&'a Function, Value)> {
    let calls = move |caller: &'a Function| {
        let is_call = move |&it: &Value| caller.callee_name(it).is_some_and(|callee| **callee == *name);
        caller.all_instructions().filter(is_call).map(move |call| (caller, call))
    };
    let mut seen = FxHashSet::<&Arc<str>>::default();
    let users = context.users(name).iter().filter(move |&user| seen.insert(user));
    users.filter_map(|user| module.function(user)).flat_map(calls).take(MAX_CALLS)
}

fn sites<'a>(context: &'a Context, module: &'a Module, name: &'a str, depth: usize) -> impl Iterator<Item = CallSite> {
    calls_of(context, module, name).filter_map(move |(function, call)| {
        let name = &function.signature().name;
        let parameters = match context.is_local(module, name) {
            true => first_site(context, module, name, depth.checked_sub(1)?)?.0.into_iter().map(Some).collect(),
            false => function.parameters().iter().map(|&parameter| Fact::of_any(function[parameter].ty)).collect(),
        };
        let dominators = Dominators::new(function);
        let ranger = Ranger::new(function, &dominators, Settings::default());
        Caller { module, function, dominators: &dominators, ranger, parameters, call }.site()
    })
}

fn first_site(context: &Context, module: &Module, name: &str, depth: usize) -> Option<CallSite> {
    sites(context, module, name, depth).next()
}

impl Fact {
    fn of_any(ty: Type) -> Option<Self> {
        match ty {
            Type::Integer(width) => Some(Self::Integer(Range::full(width))),
            Type::Pointer(_) => Some(Self::Pointer(Vec::new())),
            Type::Void | Type::Token(_) | Type::Other(_) => None,
        }
    }
}

/// A function with one of its calls.
struct Caller<'a> {
    module: &'a Module,
    function: &'a Function,
    dominators: &'a Dominators,
    ranger: Ranger<'a>,
    /// What its own caller tells.
    parameters: Vec<Option<Fact>>,
    call: Value,
}

impl Caller<'_> {
    fn site(&self) -> Option<CallSite> {
        let (function, block) = (self.function, self.function.block_of(self.call)?);
        let arguments = &function[self.call].operands[..function.call(self.call)?.arguments()];
        let is_reached = self.dominators.is_reachable(block) && !self.ranger.is_unreachable(block);
        let are_distinct =
            arguments.iter().map(|&it| self.base(it).0).collect::<FxHashSet<_>>().len() == arguments.len();
        let tells_of_variable = |&access: &Value| {
            let (address, moved) = self.moved(access);
            function.as_constant(self.base(address).0).is_some()
                && moved.is_none_or(|moved| self.range(moved).is_some_and(|it| !it.is_full()))
        };
        (is_reached && are_distinct && !self.accesses().0.iter().any(tells_of_variable)).then_some(())?;
        arguments.iter().map(|&argument| self.fact(argument)).collect::<Option<_>>().map(CallSite)
    }

    fn fact(&self, argument: Value) -> Option<Fact> {
        match (Fact::of_any(self.function[argument].ty)?, self.given(argument)) {
            (Fact::Integer(_), Some(Fact::Integer(given))) => {
                Some(Fact::Integer(given.intersect(&self.range(argument)?)))
            }
            _ if !self.comes_from_outside(argument) => None,
            (Fact::Integer(_), _) => self.range(argument).map(Fact::Integer),
            (Fact::Pointer(_), _) => self.fields(argument).map(Fact::Pointer),
        }
    }

    fn given(&self, value: Value) -> Option<&Fact> {
        self.parameters.get(self.function.parameters().iter().position(|&it| it == value)?)?.as_ref()
    }

    fn range(&self, value: Value) -> Option<Range> {
        self.function[value].ty.width()?;
        Some(self.ranger.range_at(value, self.ranger.positions().before(self.call)).range)
    }

    /// Whether all that a value is computed from is a number or is decided by other modules.
    fn comes_from_outside(&self, value: Value) -> bool {
        let (function, mut pending, mut seen) = (self.function, vec![value], FxHashSet::default());
        while let Some(value) = pending.pop().filter(|_| seen.len() <= MAX_SOURCES) {
            let is_defined = |name: &Arc<str>| self.module.global(name).is_some_and(|it| it.is_defined);
            let is_open = match (&function[value].op, self.given(value)) {
                (Op::Parameter(_), Some(Fact::Integer(range))) => range.is_full(),
                (Op::Parameter(_), fact) => fact.is_some(),
                (Op::Constant(_), _) => {
                    matches!(function[value].ty, Type::Integer(_)) && function.as_integer(value).is_some()
                }
                (Op::Phi | Op::Integer(_), _) => true,
                _ if function.is_load(value) || function.is_gep(value) || function.operation(value).is_some() => true,
                _ => {
                    function.call(value).is_some_and(|call| call.intrinsic.is_none())
                        && !function.owns(value)
                        && !function.callee_name(value).is_some_and(is_defined)
                }
            };
            if !is_open {
                return false;
            }
            let sources = match function.operation(value) {
                Some((_, operands)) => operands,
                None if function.call(value).is_some() => &[],
                None if function.is_gep(value) => &function[value].operands[..1],
                None => &function[value].operands[..],
            };
            pending.extend(sources.iter().filter(|&&source| seen.insert(source)));
        }
        seen.len() <= MAX_SOURCES
    }

    /// What is known of the memory behind an argument. `None` if the caller has filled it, copied to it or stored
    /// a pointer of its own there.
    fn fields(&self, argument: Value) -> Option<Vec<(i64, Range)>> {
        let ((base, start), (accesses, reaches_entry)) = (self.base(argument), self.accesses());
        let mut fields = Vec::new();
        for (address, moved) in accesses.into_iter().map(|access| self.moved(access)) {
            let (other, offset) = self.base(address);
            if other == base {
                let moved = moved?;
                (matches!(self.function[moved].ty, Type::Integer(_)) || self.comes_from_outside(moved)).then_some(())?;
                fields.push((offset.wrapping_sub(start), self.range(moved)?));
            }
        }
        if let Some(Fact::Pointer(given)) = self.given(base).filter(|_| reaches_entry) {
            fields.extend(given.iter().map(|(offset, range)| (offset.wrapping_sub(start), range.clone())));
        }
        Some(fields)
    }

    /// The loads, stores and transfers that dominate the call, back to the last call that writes, and whether there is none such.
    fn accesses(&self) -> (Vec<Value>, bool) {
        let function = self.function;
        let blocks = std::iter::successors(function.block_of(self.call), |&block| self.dominators.parent(block));
        let code: Vec<_> =
            blocks.flat_map(|it| function.code(it).rev()).skip_while(|&it| it != self.call).skip(1).collect();
        let may_write = |&it: &Value| {
            function[it].traits().contains(Traits::WRITES) && function.call(it).is_some_and(|it| it.intrinsic.is_none())
        };
        let is_access = |&it: &Value| function.access(it).is_some() || function.overwritten(it).is_some();
        let end = code.iter().position(may_write);
        let stretch = &code[..end.unwrap_or(code.len())];
        (stretch.iter().copied().filter(is_access).collect(), end.is_none())
    }

    /// The address of a load or a store and the value that it moves, or the target of a transfer.
    fn moved(&self, access: Value) -> (Value, Option<Value>) {
        let operands = &self.function[access].operands;
        match self.function.overwritten(access).filter(|_| self.function.call(access).is_some()) {
            Some((target, _)) => (target, None),
            None => {
                (operands[operands.len() - 1], Some(if self.function.is_load(access) { access } else { operands[0] }))
            }
        }
    }

    /// A pointer as another one and a constant offset.
    fn base(&self, pointer: Value) -> (Value, i64) {
        let step = |&(pointer, sum): &(Value, i64)| {
            let offset = self.function.offset(pointer).filter(|offset| offset.strides.is_empty())?;
            Some((self.function[pointer].operands[0], sum.wrapping_add(offset.bytes)))
        };
        std::iter::successors(Some((pointer, 0)), step).take(MAX_SOURCES).last().expect("there is a first")
    }
}

impl CallSite {
    /// An input with the least change that makes it agree with this call, if there is such a one.
    fn adapted(&self, input: &Input, is_big_endian: bool) -> Option<Input> {
        let mut input = input.clone();
        for (number, fact) in self.0.iter().enumerate() {
            let &Argument::Integer(pattern) = input.arguments.get(number)? else { return None };
            match fact {
                Fact::Integer(range) => input.arguments[number] = Argument::Integer(nearest(range, pattern)?),
                Fact::Pointer(fields) => adapt_fields(&mut input, pattern.try_into().ok()?, fields, is_big_endian)?,
            }
        }
        Some(input)
    }
}

fn adapt_fields(input: &mut Input, address: u64, fields: &[(i64, Range)], is_big_endian: bool) -> Option<()> {
    input.region_at(address)?;
    let mut seen = FxHashSet::default();
    for (offset, range) in fields.iter().filter(|(offset, range)| seen.insert(*offset) && !range.is_full()) {
        let size = range.width().div_ceil(8) as usize;
        // A field that the input lacks is one that the run does not read.
        let Some(bytes) = input.bytes_from_mut(address.wrapping_add_signed(*offset)).and_then(|it| it.get_mut(..size))
        else {
            continue;
        };
        let shift = |number: usize| 8 * if is_big_endian { size - 1 - number } else { number };
        let present = bytes.iter().enumerate().map(|(number, &byte)| u128::from(byte) << shift(number)).sum();
        let pattern = nearest(range, present)?;
        bytes.iter_mut().enumerate().for_each(|(number, byte)| *byte = (pattern >> shift(number)) as u8);
    }
    Some(())
}

fn nearest(range: &Range, pattern: u128) -> Option<u128> {
    let candidates = range.intervals().map(|(low, high)| pattern.clamp(low, high)).filter(|&it| range.contains(it));
    candidates.min_by_key(|it| it.abs_diff(pattern))
}
