//! The compiler, against what the references were recorded to say and write.

use std::{fs, thread};

use moonphase_frontends::{
    Chunk, Instruction, LoadError, LoadOptions, ReadFailed, Reader, ScriptStart, dump, list, load,
    script_start, short_source,
};
use semantics::LuaVersion::{self, V51, V52, V53, V54, V55};
use semantics::Rules;
use strum::IntoEnumIterator;

fn recorded(name: &str) -> Vec<u8> {
    fs::read(format!("{}/tests/recorded/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn compile(mut source: impl Reader, name: &str, rules: Rules) -> Result<Chunk, LoadError> {
    load(&mut source, &LoadOptions::new(&rules, name.as_bytes()))
}

fn stock(version: LuaVersion) -> Rules {
    Rules::new(version, false)
}

fn verdict(source: impl Reader, rules: Rules) -> String {
    match compile(source, "=", rules) {
        Ok(_) => "accepted".into(),
        Err(LoadError::Syntax(message)) => String::from_utf8_lossy(&message[1..]).into(),
        Err(other) => format!("{other:?}"),
    }
}

/// Hands out one byte at a time, and fails if asked to go on when they run out.
struct Trickle<'a> {
    rest: &'a [u8],
    fails_at_end: bool,
}

impl Reader for Trickle<'_> {
    fn read(&mut self, into: &mut Vec<u8>) -> Result<bool, ReadFailed> {
        into.extend(self.rest.split_off_first());
        if into.is_empty() && self.fails_at_end { Err(ReadFailed) } else { Ok(true) }
    }
}

fn trickle(rest: &[u8]) -> Trickle<'_> {
    Trickle { rest, fails_at_end: false }
}

#[test]
fn chunks_and_listings_are_the_references() {
    let source = recorded("sample.lua");
    for version in LuaVersion::iter() {
        let expected = recorded(&format!("sample.{version}.luac"));
        for input in [&source, &expected] {
            let whole = compile(&input[..], "@sample.lua", stock(version));
            for chunk in [whole, compile(trickle(input), "@sample.lua", stock(version))].map(Result::unwrap) {
                assert!(dump(&chunk, chunk.main, false) == expected, "{version}");

                let mut listing = Vec::new();
                list(&chunk, true, &mut listing).unwrap();
                let listing =
                    chunk.protos.iter().fold(String::from_utf8(listing).unwrap(), |listing, proto| {
                        listing.replace(&format!("{proto:p}"), "ADDRESS")
                    });
                assert_eq!(listing, String::from_utf8(recorded(&format!("sample.{version}.txt"))).unwrap());
            }
        }
    }
}

#[test]
fn messages_are_the_references() {
    for case in String::from_utf8(recorded("messages.txt")).unwrap().split("\n\n").skip(1) {
        let (source, verdicts) = case.split_once('\n').unwrap();
        let source = source.replace('⏎', "\n");
        for (versions, expected) in verdicts.lines().map(|line| line.split_once(" -> ").unwrap()) {
            for version in versions.split_whitespace().map(|version| version.parse().unwrap()) {
                assert_eq!(verdict(source.as_bytes(), stock(version)), expected, "{version}: {source}");
                assert_eq!(
                    verdict(trickle(source.as_bytes()), stock(version)),
                    expected,
                    "{version}: {source}"
                );
            }
        }
    }
}

#[test]
fn strict_turns_compatibility_off() {
    let strict = |version| Rules::new(version, true);
    assert_eq!(verdict(&b"x = [[ [[ ]]"[..], strict(V51)), "accepted");
    assert_eq!(verdict(&b"global = 1"[..], strict(V54)), "accepted");
    assert_eq!(verdict(&b"global = 1"[..], strict(V55)), "1: <name> expected near '='");
    let locals = |rules| compile(&b"function f(...) end"[..], "=", rules).unwrap().protos[0].locals.len();
    assert_eq!((locals(stock(V51)), locals(strict(V51))), (1, 0));
}

#[test]
fn reading_stops_at_the_first_error() {
    let failing = |rest| Trickle { rest, fails_at_end: true };
    assert_eq!(verdict(failing(b"x = = 1"), stock(V54)), "1: unexpected symbol near '='");
    assert_eq!(
        verdict(failing(b"local a <const> = 1 a = 1"), stock(V54)),
        "1: attempt to assign to const variable 'a'"
    );
    assert_eq!(verdict(failing(b"x = 1"), stock(V54)), "Read");
}

#[test]
fn the_mode_refuses_the_other_kind_of_chunk() {
    let rules = stock(V54);
    let refusal = |mut input: &[u8], mode| {
        load(&mut input, &LoadOptions { mode, ..LoadOptions::new(&rules, b"") }).err()
    };
    let syntax = |message: &str| Some(LoadError::Syntax(message.into()));
    assert_eq!(refusal(b"", Some(b"b")), syntax("attempt to load a text chunk (mode is 'b')"));
    assert_eq!(refusal(b"\x1b", Some(b"t")), syntax("attempt to load a binary chunk (mode is 't')"));
    assert_eq!(refusal(b"", Some(b"bt")), None);
}

#[test]
fn deep_nesting_is_an_error_on_a_small_stack() {
    let check = || {
        for opener in ["(", "{", "-", "f(", "a[", "a..", "function() return ", "function() if a then a="] {
            let source = format!("a={}", format!("{opener} ").repeat(10_000));
            assert_eq!(verdict(source.as_bytes(), stock(V51)), "1: chunk has too many syntax levels");
            assert!(
                verdict(source.as_bytes(), stock(V53)).contains("too many C levels (limit is 200)"),
                "{opener}"
            );
            let overflow = LoadError::Runtime("C stack overflow".into());
            assert_eq!(compile(source.as_bytes(), "=", stock(V55)).unwrap_err(), overflow);
        }
    };
    thread::Builder::new().stack_size(512 << 10).spawn(check).unwrap().join().unwrap();
}

#[test]
fn values_are_named_as_each_release_names_them() {
    // The name of the function of the last call.
    let callee = |version, source: &str| {
        let chunk = compile(source.as_bytes(), "=", stock(version)).unwrap();
        let main = &chunk.protos[chunk.main as usize];
        let calls = |&pc: &usize| {
            matches!(chunk.decode(main, pc), Instruction::Call { .. } | Instruction::IterCall { .. })
        };
        let name = chunk.callee_name(main, (0..main.code.len()).rfind(calls).unwrap(), &stock(version));
        name.map_or("-".into(), |name| format!("{} {}", name.kind, name.name.escape_ascii()))
    };
    for (source, expected) in [
        ("f()", ["global f"; 3]),
        ("local f; f()", ["local f"; 3]),
        ("a.b.c()", ["field c"; 3]),
        ("a:m()", ["method m"; 3]),
        ("a[b]()", ["field ?"; 3]),
        ("(a or b)()", ["-"; 3]),
        ("a[1]()", ["field ?", "field ?", "field integer index"]),
        ("('s')()", ["-", "constant s", "constant s"]),
        ("local _ENV; _ENV.f()", ["field f", "global f", "global f"]),
        (
            "for k in a do end",
            ["local (for generator)", "for iterator for iterator", "for iterator for iterator"],
        ),
    ] {
        assert_eq!([V51, V52, V54].map(|version| callee(version, source)), expected, "{source}");
    }
}

#[test]
fn chunk_names_are_shortened() {
    let short =
        |version, name: &str| String::from_utf8(short_source(name.as_bytes(), &stock(version))).unwrap();
    let long = "x".repeat(100);
    assert_eq!(short(V54, &format!("={long}")), long[..59]);
    assert_eq!(short(V54, &format!("@{long}")), format!("...{}", &long[..56]));
    assert_eq!(short(V51, &format!("@{long}")), format!("...{}", &long[..52]));
    assert_eq!(short(V54, &long[..44]), format!("[string \"{}\"]", &long[..44]));
    assert_eq!(short(V54, &long[..45]), format!("[string \"{}...\"]", &long[..45]));
    assert_eq!(short(V51, &long[..44]), format!("[string \"{}...\"]", &long[..43]));
    assert_eq!(
        [V51, V54].map(|version| short(version, "a\rb\nc")),
        ["[string \"a...\"]", "[string \"a\rb...\"]"]
    );
}

#[test]
fn a_script_starts_after_its_mark_and_comment() {
    use ScriptStart::{At, NeedsMore, Utf16};
    for (head, partial, whole) in [
        (&b""[..], NeedsMore, At(0)),
        (b"x", At(0), At(0)),
        (b"\xEF\xBB", NeedsMore, At(0)),
        (b"\xEF\xBB\xBFx", At(3), At(3)),
        (b"#!x", NeedsMore, At(3)),
        (b"#!x\n", NeedsMore, At(3)),
        (b"\xEF\xBB\xBF#\nx", At(4), At(4)),
        (b"#\n\x1b", At(2), At(2)),
        (b"\xFF\xFEx\0", Utf16, Utf16),
    ] {
        assert_eq!([false, true].map(|is_whole| script_start(head, is_whole, &stock(V51))), [partial, whole]);
    }
    let strict = |version| script_start(b"\xEF\xBB\xBFx", true, &Rules::new(version, true));
    assert_eq!([V51, V52].map(strict), [At(0), At(3)]);
}
