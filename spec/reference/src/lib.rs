//! The simple reference implementations that the fast ones are tested against. They are written to be read.

pub mod analysis;
mod copier;
pub mod differences;
pub mod interpreter;
pub mod knowledge;
pub mod paths;
pub mod rules;
pub mod set;
pub mod ssa;
pub mod threader;
