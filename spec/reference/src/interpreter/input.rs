//! All that a run depends on besides the program and its choices: arguments, memory and the world outside.
//!
//! Nothing here depends on the attributes in the program, so two versions of a function meet the same world.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use thimble_ir::{Constant, GlobalKind};

use super::Program;
use super::memory::region_address;

/// One input of a function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Input {
    /// One for each parameter.
    pub arguments: Vec<Argument>,
    /// The caller's objects.
    pub regions: Vec<Region>,
    /// The global variables that external calls read and write, and that the caller reads afterwards.
    pub globals: Vec<Arc<str>>,
    /// The numbers that external calls return and write; zero if there are none.
    pub answers: Vec<i64>,
    /// Decides which answer is given when.
    pub seed: u64,
    /// The number of the event, from 0, at which the world outside ends the program if it can.
    pub halt_at: Option<usize>,
}

/// The value of a parameter; of each of its elements if it has several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// The low bits of this pattern. For a pointer, 0 or an address from [`Region::address`].
    Integer(u128),
    /// `undef`.
    Undef,
    /// `poison`.
    Poison,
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
}

impl Program<'_> {
    /// The variables that other modules can see and that it or its callees name: what [`Input::globals`] should be.
    pub fn visible_globals(self) -> Vec<Arc<str>> {
        let (mut seen, mut globals, mut pending) = (FxHashSet::default(), Vec::new(), vec![self.function]);
        while let Some(function) = pending.pop() {
            let operands = function.all_instructions().flat_map(|value| &function[value].operands);
            for &operand in operands {
                let Some(Constant::Global { name, .. }) = function.as_constant(operand) else { continue };
                let Some(global) = self.module.global(name).filter(|_| seen.insert(name)) else { continue };
                match global.kind {
                    GlobalKind::Variable if !global.linkage.is_local() => globals.push(name.clone()),
                    _ => pending.extend(self.module.function(name)),
                }
            }
        }
        globals
    }
}
