//! Rust does not promise that one handler of the interpreter jumps to the next, so the machine code is checked.

#[macro_use]
extern crate suites;

fn main() -> std::process::ExitCode {
    suites::harness::main()
}

#[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), target_os = "linux"))]
#[test]
fn handlers_jump_to_each_other() {
    use std::collections::HashSet;
    use std::process::Command;

    use regex::Regex;
    use suites::harness::OrIgnore;
    use suites::needs;

    // Under an emulator, the machine's own cannot read the executable.
    let objdump = std::env::var("OBJDUMP").unwrap_or("objdump".into());
    let disassembly = Command::new(needs::program(objdump).or_ignore())
        .args(["--disassemble", "--no-show-raw-insn", env!("CARGO_BIN_EXE_lua")])
        .output()
        .unwrap();
    let disassembly = String::from_utf8_lossy(&disassembly.stdout);
    let pattern = |pattern| Regex::new(pattern).unwrap();
    // A function that another codegen unit refers to has a suffix such as `.llvm.123`.
    let heading = pattern(r"^[0-9a-f]+ <(_ZN12moonphase_vm6interp[\w.]+)>:");
    let functions: Vec<_> = disassembly
        .split("\n\n")
        .filter_map(|text| Some((heading.captures(text)?.get(1)?.as_str(), text)))
        .collect();

    // The handler is the first field of an instruction. Nothing else is called with only a return left to do.
    let [dispatches, calls_next, direct_call] = match cfg!(target_arch = "x86_64") {
        true => [
            r"jmp +\*(\(%r\w+\)|%r\w+)\n",
            r"call +\*(\(%r\w+\)|%r\w+\n(.*\t(add +\S+,%rsp|pop .*)\n)*.*\tret)",
            r"call +[0-9a-f]+ <(\S+)>",
        ],
        false => [
            r"\tbr\tx\d+",
            r"\tblr\tx\d+\n(.*\t(ld[pr]\t.*\[sp.*|add\tsp, .*)\n)*.*\tret",
            r"\tbl\t[0-9a-f]+ <(\S+)>",
        ],
    }
    .map(pattern);
    let handlers: HashSet<_> =
        functions.iter().filter(|(_, text)| dispatches.is_match(text)).map(|&(name, _)| name).collect();
    assert!(handlers.len() > 150, "only {} handlers end in a jump", handlers.len());

    for (name, text) in functions {
        assert!(!calls_next.is_match(text), "{name} calls the next handler");
        let mut callees = direct_call.captures_iter(text).map(|call| call.extract::<1>().1[0]);
        assert_eq!(callees.find(|callee| handlers.contains(callee)), None, "{name} calls its slow path");
    }
}
