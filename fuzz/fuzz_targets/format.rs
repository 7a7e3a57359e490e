//! `string.format`.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| moonphase_fuzz::run_on_strings(include_str!("format.lua"), input));
