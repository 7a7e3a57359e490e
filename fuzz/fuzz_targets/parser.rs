//! Source text: the lexer, the parser, the code generators, and running what they make.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some((lua, source)) = moonphase_fuzz::state(input) {
        moonphase_fuzz::load_and_run(&lua, source);
    }
});
