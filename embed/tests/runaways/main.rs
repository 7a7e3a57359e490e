//! Every runaway script stops, and leaves its state usable. How promptly is for the benchmark `runaways` to show.

mod catalogue;

use std::time::Duration;

use catalogue::{AFTERWARDS, Runaway, runaways};
use moonphase::{Builder, ErrorKind, Jit, Limits};

const MEMORY: usize = 32 << 20;

fn check(runaway: &Runaway, limit: impl FnOnce(Builder) -> Builder, halt: ErrorKind) {
    let lua = runaway.state(|builder| limit(builder.memory_limit(MEMORY)));
    let Err(error) = lua.load(&runaway.code).exec() else { panic!("{runaway} has ended") };
    assert!(error.kind() == halt || error.message().ends_with("not enough memory"), "{runaway}: {error:?}");
    assert!(lua.used_memory() <= MEMORY + MEMORY / 32, "{runaway} holds {} bytes", lua.used_memory());

    // A hook that the script has set is still there.
    lua.remove_hook();
    let limits = lua.limits();
    lua.set_limits(Limits { timeout: Some(Duration::from_secs(60)), ..limits }).unwrap();
    assert_eq!(
        lua.load(AFTERWARDS).eval::<String>().map_err(|error| format!("{runaway}: {error}")).unwrap(),
        "sum 6"
    );
    // Its finalizers run as the state closes.
    lua.set_limits(limits).unwrap();
}

#[test]
fn a_deadline_stops_each() {
    for runaway in runaways() {
        check(&runaway, |builder| builder.timeout(Duration::from_millis(15)), ErrorKind::Timeout);
    }
}

#[test]
fn an_instruction_limit_stops_each() {
    // An instruction on a long string takes long, and counts as one.
    let has_slow_instructions =
        |name: &str| name.starts_with("long-") || matches!(name, "many-varargs" | "emptied-table");
    for runaway in
        runaways().iter().filter(|runaway| runaway.jit != Jit::Eager && !has_slow_instructions(&runaway.name))
    {
        check(runaway, |builder| builder.instruction_limit(1_000_000), ErrorKind::InstructionLimit);
    }
}

#[test]
fn memory_that_waits_for_finalizers_comes_back() {
    for runaway in runaways().iter().filter(|runaway| runaway.name == "many-finalizers") {
        check(runaway, |builder| builder, ErrorKind::Memory);
    }
}
