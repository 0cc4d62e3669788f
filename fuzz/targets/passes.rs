//! A libFuzzer target for the passes against the interpreter.

#![no_main]

use thimble_fuzz::checks::{Check, assert_on_bytes};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| assert_on_bytes(&[Check::Pipeline, Check::Passes], bytes));
