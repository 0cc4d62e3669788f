//! A libFuzzer target for the ranger, the threader's search and the SSA updater.

#![no_main]

use thimble_fuzz::checks::{Check, assert_on_bytes};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| assert_on_bytes(
    &[Check::Ranges, Check::Analysis, Check::Threads, Check::Ssa],
    bytes
));
