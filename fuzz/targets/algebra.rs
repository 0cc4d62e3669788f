//! A libFuzzer target for the lattice and the range-ops.

#![no_main]

use thimble_fuzz::checks::{Check, assert_on_bytes};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| assert_on_bytes(&[Check::Lattice, Check::Operators], bytes));
