//! What `--jit-log` and `--jit-dump` show.

use std::io::Write;
use std::time::Duration;

use vm::tier::{ExitKind, ExitRecord, MachineCode, SiteRef, Unit, View};

use crate::Refusal;
use crate::analysis::Function;
use crate::graph::{Graph, Printer};

fn report(line: std::fmt::Arguments) {
    _ = writeln!(std::io::stderr(), "jit: {line}");
}

fn place(vm: &View<'_>, (proto, number): SiteRef) -> String {
    let source = frontends::short_source(proto.source(), vm.rules());
    format!("{}:{}", String::from_utf8_lossy(&source), proto.compiled().line(number).unwrap_or(0))
}

fn places(vm: &View<'_>, sites: &[SiteRef]) -> String {
    let mut places: Vec<_> = sites.iter().map(|&site| place(vm, site)).collect();
    places.dedup();
    places.join(", ")
}

fn name(vm: &View<'_>, unit: &Unit) -> String {
    let kind = match unit.start {
        None => "function",
        Some(start) if Function::of(unit.proto, &vm.rules().runtime).end_of_loop(start).is_some() => "loop",
        Some(_) => "resume",
    };
    format!("{kind} at {}", place(vm, (unit.proto, unit.start.unwrap_or(0))))
}

pub fn dump(vm: &View<'_>, unit: &Unit, pass: &str, graph: &Graph) {
    report(format_args!("{} after {pass}\n{}", name(vm, unit), Printer::new(graph, vm)));
}

pub fn left_often(vm: &View<'_>, unit: &Unit, exit: &ExitRecord) {
    let reason = match exit.kind {
        ExitKind::Guard if exit.current_revision() != exit.revision => "new types, shapes or paths",
        ExitKind::Hoisted => "a check moved out of the loop fails",
        ExitKind::LoopEntry => "a variable enters the loop with another type",
        ExitKind::Range => "a number outgrows an integer",
        ExitKind::Pinned => "something that was expected to stay has changed",
        ExitKind::Counter => "a loop does not count between small whole numbers",
        ExitKind::Bounds => "a loop goes beyond an array, or its elements differ in type",
        ExitKind::Long => "a loop has too many turns to go without a poll",
        ExitKind::Frequent => "a call has become worth inlining",
        ExitKind::Closure => "another closure runs it",
        _ => "a case that has no fast path",
    };
    report(format_args!("leaving {} at {}: {reason}", name(vm, unit), places(vm, &exit.sites)));
}

/// Reports finished code, and names it in the file where `perf` looks for such names.
pub fn compiled(vm: &View<'_>, unit: &Unit, outcome: &Result<MachineCode, Refusal>, time: Duration) {
    let name = name(vm, unit);
    let (address, size) = match outcome {
        Ok(code) => (code.entry, code.size),
        Err(Refusal(reason)) => return report(format_args!("interpreting {name}: {reason}")),
    };
    let take = unit.generation + 1;
    report(format_args!("compiled {name}, take {take}, {size} bytes in {:.3} ms", time.as_secs_f64() * 1e3));
    if let Some(details) = unit.details.get().filter(|details| !details.general_sites.is_empty()) {
        report(format_args!("{name} has no fast path at {}", places(vm, &details.general_sites)));
    }
    if cfg!(target_os = "linux") {
        name_for_perf(&name, address, size);
    }
}

fn name_for_perf(name: &str, address: usize, size: usize) {
    static PERF_MAP: std::sync::OnceLock<Option<std::fs::File>> = std::sync::OnceLock::new();
    let create = || std::fs::File::create_new(format!("/tmp/perf-{}.map", std::process::id())).ok();
    if let Some(mut file) = PERF_MAP.get_or_init(create).as_ref() {
        _ = file.write_all(format!("{address:x} {size:x} {}\n", name.escape_debug()).as_bytes());
    }
}
