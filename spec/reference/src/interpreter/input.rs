//! Everything that a run depends on besides the program and its choices: arguments, memory and external functions.
//!
//! Nothing here depends on the attributes in the program, so two versions of a function get the same environment.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use thimble_ir::{Constant, GlobalKind};
use thimble_semantics::Rounding;

use super::Program;
use super::memory::{region_address, region_near, variable_address};

/// One input of a function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Input {
    /// One for each parameter.
    pub arguments: Vec<Argument>,
    /// The caller's objects.
    pub regions: Vec<Region>,
    /// The global variables that external calls read and write, and that the caller reads afterwards.
    pub globals: Vec<Arc<str>>,
    /// The pool of numbers that external calls return and write. If it is empty, they use zero.
    pub answers: Vec<i64>,
    /// The seed that selects which answer is used when.
    pub seed: u64,
    /// The index of the event at which the external function ends the program, if it is allowed to.
    pub halt_at: Option<usize>,
    /// What the external calls of these numbers return, in place of an answer.
    pub replies: BTreeMap<usize, Argument>,
    /// The first bytes of variables that other modules can see, in place of answers or of their initial values.
    pub variables: BTreeMap<Arc<str>, Vec<u8>>,
    /// The indices of the regions that can also be called as external functions.
    pub callable: BTreeSet<usize>,
    /// Whether external calls leave the memory that they can reach as it is.
    pub calls_keep_memory: bool,
    /// An external function that never returns, and whose calls are not recorded as events.
    pub never_returns: Option<Arc<str>>,
    /// The indices of the regions that must not be written.
    pub read_only: BTreeSet<usize>,
    /// Whether each call of `malloc`, `calloc` or `realloc` may return null.
    pub allocations_may_fail: bool,
    /// Whether external calls write through all their pointer arguments, even where an attribute forbids that.
    pub calls_write_arguments: bool,
    /// The rounding mode that the caller has set, unless it is the default one.
    pub rounding: Option<Rounding>,
}

impl Input {
    /// The number of the region that an address is in or at the end of, and the offset there.
    pub fn region_at(&self, address: u64) -> Option<(usize, u64)> {
        self.regions.iter().enumerate().find_map(|(number, region)| {
            let offset = address.checked_sub(Region::address(number))?;
            (offset <= region.bytes.len() as u64).then_some((number, offset))
        })
    }

    /// The initial contents of the region or variable that contains a 64-bit address, from that address on.
    pub fn bytes_from(&self, address: u64) -> Option<&[u8]> {
        let (start, bytes) = match Region::near(address) {
            Some(number) => (Region::address(number), &self.regions.get(number)?.bytes),
            None => self.variables.iter().find_map(|(name, bytes)| Some((variable_at(name, address)?, bytes)))?,
        };
        bytes.get(usize::try_from(address.checked_sub(start)?).ok()?..)
    }

    /// The same, to change them.
    pub fn bytes_from_mut(&mut self, address: u64) -> Option<&mut [u8]> {
        let (start, bytes) = match Region::near(address) {
            Some(number) => (Region::address(number), &mut self.regions.get_mut(number)?.bytes),
            None => self.variables.iter_mut().find_map(|(name, bytes)| Some((variable_at(name, address)?, bytes)))?,
        };
        bytes.get_mut(usize::try_from(address.checked_sub(start)?).ok()?..)
    }
}

/// Where a variable starts, if an address belongs to it.
fn variable_at(name: &str, address: u64) -> Option<u64> {
    Some(variable_address(name)).filter(|start| start >> 32 == address >> 32)
}

/// The value of a parameter, or of a call's result. A single scalar fills every element of a vector or aggregate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// The low bits of this pattern. For a pointer, 0 or an address from [`Region::address`].
    Integer(u128),
    /// `undef`.
    Undef,
    /// `poison`.
    Poison,
    /// The scalars of a vector or aggregate, in order. Those that it lacks are zero.
    Scalars(Arc<[Self]>),
}

impl Argument {
    /// The scalar of this number.
    pub fn scalar(&self, number: usize) -> &Self {
        match self {
            Self::Scalars(scalars) => scalars.get(number).unwrap_or(&Self::Integer(0)),
            Self::Integer(_) | Self::Undef | Self::Poison => self,
        }
    }
}

impl fmt::Display for Argument {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(pattern @ ..=0xFFFF) => write!(out, "{pattern}"),
            Self::Integer(pattern) => write!(out, "{pattern:#x}"),
            Self::Undef => out.write_str("undef"),
            Self::Poison => out.write_str("poison"),
            Self::Scalars(all) => write!(out, "<{}>", all.iter().map(Self::to_string).collect::<Vec<_>>().join(", ")),
        }
    }
}

/// An object of the caller's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Region {
    /// What it holds at first.
    pub bytes: Vec<u8>,
    /// Whether external calls reach it only if it is passed to them, as `noalias` demands.
    pub exclusive: bool,
}

impl Region {
    /// Where the region of this number starts. It is aligned for anything.
    pub fn address(number: usize) -> u64 {
        region_address(number)
    }

    /// The number of the region that an address is in or near, if an input has so many.
    pub fn near(address: u64) -> Option<usize> {
        region_near(address)
    }
}

impl Program<'_> {
    /// The externally visible variables that the function or its callees name. [`Input::globals`] should list these.
    pub fn visible_globals(self) -> Vec<Arc<str>> {
        let (mut seen, mut globals, mut pending) = (FxHashSet::default(), Vec::new(), vec![self.function]);
        while let Some(function) = pending.pop() {
            let mut names = Vec::new();
            for &operand in function.all_instructions().flat_map(|value| &function[value].operands) {
                match function.as_constant(operand) {
                    Some(Constant::Global { name, .. }) => names.push(name.clone()),
                    Some(Constant::Other(literal)) => {
                        literal.expression().for_each_global(&mut |it| names.push(it.clone()))
                    }
                    _ => {}
                }
            }
            for name in names {
                let Some(global) = self.module.global(&name).filter(|_| seen.insert(name.clone())) else { continue };
                match global.kind {
                    GlobalKind::Variable if !global.linkage.is_local() => globals.push(name),
                    _ => pending.extend(self.module.function(&name)),
                }
            }
        }
        globals
    }
}
