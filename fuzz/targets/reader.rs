//! A libFuzzer target for the reader and the writer.

#![no_main]

use thimble_fuzz::checks::reader::read_and_write;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| read_and_write(bytes).unwrap_or_else(|fault| panic!("{fault}")));
