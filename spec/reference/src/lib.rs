//! The plain implementations that the fast ones are held against. They are written to be read.

pub mod interpreter;
