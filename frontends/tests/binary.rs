//! Binary chunks: foreign, damaged and hostile ones.

use std::{fs, io};

use moonphase_frontends::{Chunk, Constant, Instruction, LoadError, LoadOptions, Proto, dump, list, load};
use semantics::LuaVersion::{self, V51, V52, V53, V54, V55};
use semantics::Rules;
use strum::IntoEnumIterator;

fn sample(version: LuaVersion) -> Vec<u8> {
    fs::read(format!("{}/tests/recorded/sample.{version}.luac", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn read(version: LuaVersion, mut bytes: &[u8]) -> Result<Chunk, String> {
    load(&mut bytes, &LoadOptions::new(&Rules::new(version, false), b"=x")).map_err(|error| match error {
        LoadError::Syntax(message) => String::from_utf8_lossy(&message).into(),
        other => panic!("{other:?}"),
    })
}

#[test]
fn every_truncation_is_reported() {
    let messages = [
        "x: unexpected end in precompiled chunk",
        "x: truncated precompiled chunk",
        "x: bad binary format (truncated chunk)",
    ];
    for (version, message) in LuaVersion::iter().zip([0, 1, 1, 2, 2]) {
        let bytes = sample(version);
        for length in 1..bytes.len() {
            assert_eq!(read(version, &bytes[..length]).unwrap_err(), messages[message]);
        }
    }
}

#[test]
fn another_versions_chunk_names_both() {
    assert_eq!(
        read(V54, &sample(V51)).unwrap_err(),
        "x: bad binary format (version mismatch): compiled for Lua 5.1, but this is Lua 5.4"
    );
    for (reader, writer) in LuaVersion::iter().zip(LuaVersion::iter().cycle().skip(1)) {
        let message = read(reader, &sample(writer)).unwrap_err();
        assert!(
            message.ends_with(&format!("compiled for Lua {writer}, but this is Lua {reader}")),
            "{message}"
        );
    }
}

#[test]
fn a_changed_header_is_refused() {
    for (version, length) in [(V52, 18), (V53, 33), (V54, 31), (V55, 40)] {
        // In 5.2, the next value of byte 11 describes a machine with integers for numbers.
        for index in (1..length).filter(|&index| (version, index) != (V52, 11)) {
            let mut bytes = sample(version);
            bytes[index] = bytes[index].wrapping_add(1);
            assert!(read(version, &bytes).is_err(), "{version}, byte {index}");
        }
    }
}

/// The stripped chunk of `return 2.5, "hi"` from a machine with a 32-bit `size_t`, and numbers of `width` bytes.
fn foreign(version: LuaVersion, big_endian: bool, width: u8) -> Vec<u8> {
    let number = |value: u64, size: u8| {
        let bytes = value.to_le_bytes().into_iter().take(size.into());
        if big_endian { bytes.rev().collect() } else { bytes.collect::<Vec<_>>() }
    };
    let int = |value: usize| number(value as u64, 4);
    let float = |value: f64| {
        number(if width == 4 { (value as f32).to_bits().into() } else { value.to_bits() }, width)
    };
    let native = read(version, b"return 2.5, 'hi'").unwrap();
    let words = &native.protos[0].code;
    let code = [int(words.len()), words.iter().flat_map(|&word| int(word as usize)).collect()].concat();
    let (canary, flags) = (b"\x19\x93\r\n\x1a\n".to_vec(), vec![u8::from(!big_endian), 4, 4, 4, width, 0]);
    let text = if version == V53 { b"\x03hi".to_vec() } else { [int(3), b"hi\0".to_vec()].concat() };
    let constants = [int(2), vec![3], float(2.5), vec![4], text].concat();
    let (env, zeros) = ([int(1), vec![1, 0]].concat(), |count: usize| vec![0; count]);
    let rest = match version {
        V51 => vec![flags, zeros(12), vec![0, 0, 2, 2], code, constants, zeros(16)],
        V52 => vec![flags, canary, zeros(8), vec![0, 1, 2], code, constants, zeros(4), env, zeros(16)],
        _ => {
            let header = [canary, vec![4, 4, 4, width, width], number(0x5678, width), float(370.5)].concat();
            vec![header, vec![1], zeros(9), vec![0, 1, 2], code, constants, env, zeros(16)]
        }
    };
    [&sample(version)[..6], &rest.concat()].concat()
}

#[test]
fn chunks_of_other_machines_load() {
    for version in [V51, V52, V53] {
        let native = read(version, b"return 2.5, 'hi'").unwrap();
        for (big_endian, width) in [(false, 8), (true, 8), (false, 4), (true, 4)] {
            let chunk = read(version, &foreign(version, big_endian, width)).unwrap();
            assert_eq!(chunk.protos[0].constants[0], Constant::Float(2.5));
            assert_eq!(dump(&chunk, 0, true), dump(&native, 0, true));
        }
    }
}

#[test]
fn the_verifier_refuses_unsound_code() {
    fn position(chunk: &Chunk, wanted: fn(Instruction) -> bool) -> usize {
        let main = &chunk.protos[chunk.main as usize];
        (0..main.code.len()).find(|&pc| wanted(chunk.decode(main, pc))).unwrap()
    }
    type Damage = fn(&mut Proto, [usize; 3]);
    let damages: [(&str, Damage); 9] = [
        ("a small frame", |main, _| main.frame_size -= 4),
        ("too many parameters", |main, _| main.params = main.frame_size + 1),
        ("a missing constant", |main, _| _ = main.constants.pop()),
        ("a missing function", |main, _| _ = main.children.pop()),
        ("no final return", |main, _| main.code.truncate(main.code.len() - 2)),
        ("no code", |main, _| main.code.clear()),
        ("a test without its jump", |main, [test, ..]| main.code[test + 1] = main.code[test]),
        ("open results that nothing takes", |main, [_, list, _]| main.code[list] = main.code[list - 2]),
        ("a loop without its end", |main, [_, list, step]| main.code[step] = main.code[list - 2]),
    ];
    for version in LuaVersion::iter() {
        for (what, damage) in damages {
            let mut chunk = read(version, &sample(version)).unwrap();
            let places = [
                position(&chunk, |instruction| matches!(instruction, Instruction::Compare { .. })),
                position(&chunk, |instruction| matches!(instruction, Instruction::SetList { .. })),
                position(&chunk, |instruction| matches!(instruction, Instruction::ForLoop { .. })),
            ];
            damage(&mut chunk.protos[chunk.main as usize], places);
            let refusal = read(version, &dump(&chunk, chunk.main, true)).err();
            assert!(refusal.is_some_and(|message| message.contains("bad code")), "{version}: {what}");
        }
    }
}

#[test]
fn no_jump_lands_on_the_second_half_of_a_step() {
    // Moved one place on, each loop's last instruction jumps to the second instruction of its loop.
    for source in ["local a repeat until a a = 1", "for _ in f do end local a = 1"] {
        for version in LuaVersion::iter() {
            let mut chunk = read(version, source.as_bytes()).unwrap();
            let main = &chunk.protos[chunk.main as usize];
            let goes_back = |&pc: &usize| match chunk.decode(main, pc) {
                Instruction::Jump { target, .. } | Instruction::IterLoop { body: target, .. } => {
                    (target as usize) < pc
                }
                _ => false,
            };
            let last = (0..main.code.len()).find(goes_back).unwrap();
            chunk.protos[chunk.main as usize].code.copy_within(last..=last, last + 1);
            let refusal = read(version, &dump(&chunk, chunk.main, true)).err();
            assert!(refusal.is_some_and(|message| message.contains("bad code")), "{version}: {source}");
        }
    }
}

#[test]
fn functions_cannot_nest_without_end() {
    // In 5.1: no source, lines or parameters, two registers, no code or constants, and one child.
    let opening = [&[0; 19][..], &[2], &[0; 8], &[1, 0, 0, 0]].concat();
    let bytes = [&sample(V51)[..12], &opening.repeat(100_000)].concat();
    assert_eq!(read(V51, &bytes).unwrap_err(), "x: code too deep in precompiled chunk");
}

/// Whatever loads can be inspected, and written as a chunk that loads again.
#[test]
fn no_damage_causes_a_panic() {
    let source = include_bytes!("recorded/sample.lua");
    let mut state = 1u64;
    let mut random = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize
    };
    let rounds = std::env::var("LUA_MUTATIONS").map_or(3000, |rounds| rounds.parse().unwrap());
    for version in LuaVersion::iter() {
        let (rules, originals, mut loaded) =
            (Rules::new(version, false), [sample(version), source.to_vec()], 0);
        for round in 0..rounds {
            let mut bytes = originals[round % 2].clone();
            for _ in 0..=random() % 3 {
                let (at, from) = (random() % bytes.len(), random() % (bytes.len() - 8));
                match random() % 4 {
                    0 => bytes[at] ^= 1 << (random() % 8),
                    1 => bytes[at] = random() as u8,
                    2 => bytes[at] = 0xFF,
                    _ => bytes.copy_within(from..from + 4, at.min(originals[round % 2].len() - 4)),
                }
            }
            let Ok(chunk) = read(version, &bytes) else { continue };
            loaded += 1;
            list(&chunk, true, &mut io::sink()).unwrap();
            for proto in &chunk.protos {
                for pc in 0..proto.code.len() {
                    assert_eq!(proto.line(pc), proto.lines().nth(pc));
                    chunk.callee_name(proto, pc, &rules);
                }
            }
            read(version, &dump(&chunk, chunk.main, false)).unwrap();
        }
        assert!(loaded > rounds / 100, "{version}: only {loaded} loaded");
    }
}
