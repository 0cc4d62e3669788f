//! Tests the interpreter, and so `step`, against LLVM 22's constant folder and `lli`, instruction by instruction.
//!
//! LLVM's answer must be one that we allow. Semantics that allowed everything would pass that check, so each test
//! counts only the cases in which one of our runs gives exactly LLVM's bits. Most also require that we give poison only
//! where LLVM does.

mod aggregates;
mod constants;
mod floats;
mod harness;
mod integers;
mod library;
mod memory;
