//! Structs that `ffi` passes by value. The C compiler is the reference.

#[macro_use]
extern crate suites;

use std::path::Path;
use std::process::Command;

use compat_matrix::build_module;
use suites::harness::OrIgnore;
use suites::needs;
use tempfile::TempDir;

const SHAPES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/by_value/shapes.lua");

fn main() -> std::process::ExitCode {
    suites::harness::main()
}

fn lua(folder: &Path, arguments: &[&str]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lua"));
    let output = command.args(["--profile", "luajit"]).args(arguments).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// A folder with `library.so`.
fn built(source: &str, optimisation: &str) -> TempDir {
    needs::c_compiler().or_ignore();
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("library.c");
    std::fs::write(&path, source).unwrap();
    build_module(&path.with_extension("so"), [Path::new(optimisation), &path]).unwrap();
    folder
}

#[test]
#[cfg_attr(
    not(any(target_arch = "x86_64", target_arch = "aarch64")),
    ignore = "other processors refuse some shapes"
)]
fn every_shape_goes_in_and_comes_back() {
    let folder = built(&lua(Path::new("."), &[SHAPES]), "-O1");
    assert_eq!(lua(folder.path(), &[SHAPES, "./library.so"]), "322 of 322 are right\n");
}

#[test]
#[cfg_attr(
    not(any(target_arch = "x86_64", target_arch = "aarch64")),
    ignore = "other processors refuse some shapes"
)]
fn a_large_result_is_built_in_aligned_memory_while_callbacks_run() {
    let declaration = "typedef struct __attribute__((aligned(64))) { float m[4000]; } wide;
        wide filled(float (*element)(int), ...)";
    let body = "{ wide result; for (int i = 0; i < 4000; i++) result.m[i] = element(i); return result; }";
    let folder = built(&format!("{declaration} {body}"), "-O2");
    let code = format!(
        "local ffi = require 'ffi' ffi.cdef [[{declaration};]]
         local filled = ffi.load('./library.so').filled
         local wide = filled(function(i) if i % 1000 == 0 then collectgarbage() end return i / 2 end, 1.5)
         print(wide.m[3999], ffi.cast('uintptr_t', wide.m) % 64, pcall(filled, function() error('failed', 0) end))"
    );
    assert_eq!(lua(folder.path(), &["-e", &code]), "1999.5\t0ULL\tfalse\tfailed\n");
}

#[test]
#[cfg_attr(
    not(any(target_arch = "x86_64", target_arch = "aarch64")),
    ignore = "other processors refuse vectors"
)]
fn vectors_and_complex_numbers_go_in_registers_and_on_the_stack() {
    let declaration = "typedef float four __attribute__((vector_size(16)));
        typedef int two __attribute__((vector_size(8)));
        typedef struct { four inner; } boxed;
        four mixed(four a, two b, float _Complex c, boxed d, double _Complex e, double f, double _Complex g, four h, four i)";
    let body =
        "{ return a + (float)b[1] + __imag__ c + d.inner + (float)(__imag__ e + f + __imag__ g) + h + i; }";
    let folder = built(&format!("{declaration} {body}"), "-O1");
    let code = format!(
        "local ffi = require 'ffi' ffi.cdef [[{declaration};]]
         local sum = ffi.load('./library.so').mixed({{ 1, 2, 3, 4 }}, {{ 0, 10 }}, 20i, {{ {{ 0, 0, 0, 100 }} }}, 200i, 400, 1000i,
                                                    {{ 0, 0, 2000 }}, {{ 0, 4000, 0, 8000 }})
         print(sum[0], sum[1], sum[2], sum[3])"
    );
    assert_eq!(lua(folder.path(), &["-e", &code]), "1631\t5632\t3633\t9734\n");
}

#[test]
fn what_cannot_be_passed_is_an_error() {
    for (code, message) in [
        ("ffi.cast('void (*)(struct { int a; })', print)", "cannot convert"),
        ("ffi.cast('pair (*)(void)', print)", "cannot convert"),
        ("ffi.cast('void (*)(struct { char a[5000]; })', ffi.C.abs)({})", "NYI"),
        ("ffi.cast('void (*)(struct unknown)', ffi.C.abs)({})", "NYI"),
        #[cfg(target_arch = "x86_64")]
        ("ffi.cast('extended (*)(void)', ffi.C.abs)()", "NYI"),
        ("ffi.cast('void (*)(int __attribute__((vector_size(32))))', ffi.C.abs)(1)", "NYI"),
        ("ffi.cast('void (*)(complex)', print)", "cannot convert"),
        ("ffi.cast('long double (*)(void)', ffi.C.abs)()", "NYI"),
    ] {
        let code = format!(
            "local ffi = require 'ffi'
             ffi.cdef 'int abs(int); struct unknown;'
             ffi.cdef 'typedef struct {{ int a, b; }} pair; typedef struct {{ long double a; }} extended;'
             print(select(2, pcall(function() {code} end)))"
        );
        let printed = lua(Path::new("."), &["-e", &code]);
        assert!(printed.contains(message), "{code}: {printed}");
    }
}
