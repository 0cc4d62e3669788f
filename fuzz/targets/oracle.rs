//! A libFuzzer target for the oracle.

#![no_main]

use thimble_fuzz::checks::{Check, assert_on_bytes};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| assert_on_bytes(&[Check::Damage, Check::Diagrams], bytes));
