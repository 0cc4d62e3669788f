//! Holds the interpreter, and so `step`, against LLVM 22's constant folder and `lli`, instruction by instruction.
//!
//! LLVM's answer must be one that we allow. A meaning that allowed everything would pass that, so each test counts only
//! the cases in which a run of ours gives LLVM's very bits, and most demand that we give poison only where LLVM does.

mod aggregates;
mod constants;
mod floats;
mod harness;
mod integers;
mod library;
mod memory;
