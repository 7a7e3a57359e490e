//! Binary chunks: reading, verifying, lowering and running them.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((lua, chunk)) = moonphase_fuzz::state(input) else { return };
    if chunk.starts_with(b"\x1bLua") {
        return moonphase_fuzz::load_and_run(&lua, chunk);
    }
    // Other input is source, then a NUL and pairs of bytes that damage its chunk. That gets past the header at once.
    let (source, damage) = chunk.split_at(chunk.iter().position(|&byte| byte == 0).unwrap_or(chunk.len()));
    let Ok(main) = lua.load(source).into_function() else { return };
    let (mut dump, mut place) = (main.dump(damage.len() % 2 == 0).unwrap(), 0);
    for [step, bits] in damage.get(1..).unwrap_or_default().as_chunks().0 {
        place = (place + usize::from(*step)) % dump.len();
        dump[place] ^= bits;
    }
    moonphase_fuzz::load_and_run(&lua, &dump);
});
