//! Runs the `thimble` binary as users do. The modules share one test program, so that all of them run in parallel.

mod bench;
mod blame;
mod cc;
mod check;
mod code;
mod common;
mod files;
mod findings;
mod floors;
mod formats;
mod fuzz;
mod llvm_faults;
mod manual;
mod merge;
mod missed;
mod opt;
mod pictures;
mod prove;
mod ranges;
mod remarks;
mod steps;
mod streams;
mod verdicts;
