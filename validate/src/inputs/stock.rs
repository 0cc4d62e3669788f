//! Generates values on demand during a run: what it loads, and what its external calls return.

use std::sync::Arc;

use arbitrary::Unstructured;
use rustc_hash::{FxHashMap, FxHashSet};
use thimble_ir::{Function, MetadataKind, Type, Value};
use thimble_reference::interpreter::{Argument, Input, Need, Region, Source, Supplier, Supply};
use thimble_semantics::{Cast, Flag, Inst};

use super::numbers::{Dictionary, Numbers};
use crate::dice::{Dice, case_seed, entropy};

/// A placeholder pointer that is neither null nor in a region. It is given a region when a run encounters it.
pub(super) const LOOSE: u64 = 1 << 12;
/// The size of a new region, before it grows.
const FIRST_BYTES: usize = 16;
const MAX_REGIONS: usize = 96;
/// Once a candidate has this many settled values, further numbers keep their filler contents.
const MAX_SETTLED: usize = 512;
/// Once one instruction has obtained this many pointers, its next ones are mostly null, so that linked lists end.
const LIST_LENGTH: usize = 3;

/// An input under construction.
#[derive(Clone, Default)]
pub(super) struct Draft {
    pub input: Input,
    /// The places whose values were generated for the load or call that reads them. The others hold only filler.
    pub settled: FxHashSet<Source>,
}

impl Draft {
    /// Sets the scalar of `length` bytes at a place, and marks the place as settled.
    pub fn set(&mut self, source: Source, length: usize, pattern: u128) {
        match source {
            Source::Reply(number) => _ = self.input.replies.insert(number, Argument::Integer(pattern)),
            Source::Memory(address) => {
                let bytes = self.input.bytes_from_mut(address).unwrap_or_default();
                bytes.iter_mut().zip(&pattern.to_le_bytes()[..length]).for_each(|(to, &from)| *to = from);
            }
        }
        self.settled.insert(source);
    }
}

/// Parameters for generating the values of one candidate. The shares are in percent.
#[derive(Clone, Copy)]
pub(super) struct Temper {
    pub seed: u64,
    /// The share of numbers that are negative, large or at a boundary. Real code is seldom defined with many of those.
    pub wild: usize,
    /// The share of settled values that are generated again.
    pub redrawn: usize,
    /// Whether every value counts as settled, as in an input from elsewhere.
    pub keeps_all: bool,
    /// Whether regions grow only where the run would otherwise be undefined. This exposes a wrong `inbounds`.
    pub is_tight: bool,
}

impl Temper {
    /// Parameters that keep the settled values, and generate small values for the rest.
    pub fn calm(seed: u64) -> Self {
        Self { seed, wild: 0, redrawn: 0, keeps_all: false, is_tight: false }
    }
}

/// For each function, by name, the integers that it converts to pointers.
#[derive(Default)]
pub(super) struct Addresses(FxHashMap<Arc<str>, Vec<Value>>);

impl Addresses {
    fn has(&mut self, function: &Function, value: Value) -> bool {
        let converts = |&it: &Value| matches!(function[it].inst(), Some(Inst::Cast(Cast::IntegerToPointer)));
        let find = || function.all_instructions().filter(converts).map(|it| function[it].operands[0]).collect();
        self.0.entry(function.signature().name.clone()).or_insert_with(find).contains(&value)
    }
}

/// The supplier of one run.
pub(super) struct Stock<'a> {
    pub settled: &'a mut FxHashSet<Source>,
    pub dictionary: &'a Dictionary,
    pub addresses: &'a mut Addresses,
    pub temper: Temper,
    pub room: u64,
    /// The instructions that have asked for pointers.
    pub askers: Vec<Value>,
    /// The last null pointer that the run received, which is the likeliest cause if it dereferences null.
    pub last_null: Option<Source>,
}

impl Supplier for Stock<'_> {
    fn supply(&mut self, need: &Need<'_>) -> Option<Supply> {
        let is_pointer = match need.ty {
            Type::Integer(64) => self.addresses.has(need.function, need.instruction),
            ty => matches!(ty, Type::Pointer(_)),
        };
        if if is_pointer { need.width != 64 } else { self.settled.len() >= MAX_SETTLED } {
            return None;
        }
        self.temper.seed = case_seed(self.temper.seed, 0);
        let was_settled = !self.settled.insert(need.source);
        let is_kept = self.temper.keeps_all || was_settled && self.temper.seed % 100 >= self.temper.redrawn as u64;
        if is_kept && !is_pointer {
            return (!was_settled).then_some(Supply::Pattern(need.present));
        }
        let bytes = entropy(self.temper.seed, 48);
        let mut bytes = Unstructured::new(&bytes);
        let dice = &mut Dice(&mut bytes);
        if !is_pointer {
            return Some(Supply::Pattern(self.number(need, dice)));
        }
        let supply = if is_kept { kept_pointer(need) } else { self.new_pointer(need, dice) };
        self.last_null = matches!(supply, Supply::Pattern(0)).then_some(need.source).or(self.last_null);
        Some(supply)
    }

    fn room(&self) -> u64 {
        self.room
    }
}

impl Stock<'_> {
    fn number(&self, need: &Need<'_>, dice: &mut Dice) -> u128 {
        let is_wild = dice.chance(self.temper.wild);
        let mut numbers = Numbers { dice, dictionary: self.dictionary };
        let pattern = match need.function.types().float_format(need.ty) {
            Some(format) => numbers.float(format),
            None if is_wild => numbers.wild(need.width),
            None => numbers.tame(need.width),
        };
        let promise = need.function[need.instruction].promise().filter(|_| matches!(need.ty, Type::Integer(_)));
        numbers.within(pattern, promise.map_or(&[], |promise| &promise.intervals))
    }

    fn new_pointer(&mut self, need: &Need<'_>, dice: &mut Dice) -> Supply {
        self.askers.push(need.instruction);
        let is_list = self.askers.iter().filter(|&&it| it == need.instruction).count() >= LIST_LENGTH;
        let other = dice.below(need.input.regions.len());
        if dice.chance(if is_list { 60 } else { 12 }) && may_be_null(need.function, need.instruction) {
            Supply::Pattern(0)
        } else if dice.chance(self.temper.wild / 4) && is_shared(need.input, other) {
            Supply::Pattern(Region::address(other).into())
        } else {
            new_region(need.input)
        }
    }
}

fn kept_pointer(need: &Need<'_>) -> Supply {
    let leads_somewhere = Region::near(need.present as u64).is_some_and(|number| is_shared(need.input, number));
    if need.present == 0 || leads_somewhere { Supply::Pattern(need.present) } else { new_region(need.input) }
}

fn new_region(input: &Input) -> Supply {
    if input.regions.len() < MAX_REGIONS { Supply::Region(vec![0; FIRST_BYTES]) } else { Supply::Pattern(0) }
}

/// Whether an input has a region with this number that any pointer may alias.
pub(super) fn is_shared(input: &Input, number: usize) -> bool {
    input.regions.get(number).is_some_and(|region| !region.exclusive)
}

fn may_be_null(function: &Function, instruction: Value) -> bool {
    let has = |kind| function[instruction].attachments.get(kind).is_some();
    let mut interfaces = function.call(instruction).into_iter().flat_map(|call| call.interfaces());
    !has(MetadataKind::NonNull)
        && !has(MetadataKind::Dereferenceable)
        && !interfaces.any(|it| it.result.has(Flag::NonNull) || it.result.dereferenceable() > 0)
}
