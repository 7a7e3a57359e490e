//! What the targets share. The first byte of an input picks the version.

use std::cell::RefCell;
use std::collections::HashMap;

use moonphase::LuaVersion::{V51, V52, V53, V54, V55};
use moonphase::{ErrorKind, Function, Libraries, Lua, LuaVersion, Result, Variadic};

const VERSIONS: [LuaVersion; 5] = [V51, V52, V53, V54, V55];

/// Separates the strings of an input.
const SEPARATOR: u8 = 0x1f;

/// A state with limits and without files, and the rest of the input.
pub fn state(input: &[u8]) -> Option<(Lua, &[u8])> {
    let (&choice, rest) = input.split_first()?;
    let version = VERSIONS[usize::from(choice) % VERSIONS.len()];
    let libraries = Libraries::all() - Libraries::IO - Libraries::OS - Libraries::PACKAGE - Libraries::DEBUG;
    let builder = Lua::builder(version).libraries(libraries).memory_limit(8 << 20).instruction_limit(20_000);
    let lua = builder.build().unwrap();
    lua.load("print, warn, dofile, loadfile = type, type").exec().unwrap();
    Some((lua, rest))
}

/// Compiles a chunk and runs it. What has compiled must also load from its own dump, and dump the same again.
pub fn load_and_run(lua: &Lua, chunk: &[u8]) {
    let Ok(main) = lua.load(chunk).into_function() else { return };
    let dump = main.dump(false).unwrap();
    match lua.load(&dump).into_function() {
        Ok(again) => assert!(again.dump(false).unwrap() == dump, "a chunk changes as it is loaded"),
        Err(error) => assert!(error.kind() != ErrorKind::Syntax, "a dump does not load: {error}"),
    }
    _ = main.call::<()>((1, "two"));
}

/// Runs `script` on the strings of the input. A wrong result is for the script to report, with `wrong(why)`.
/// Making a state takes far longer than such a run, so each version has one for all inputs.
pub fn run_on_strings(script: &str, input: &[u8]) {
    thread_local!(static STATES: RefCell<HashMap<usize, (Lua, Function)>> = RefCell::default());
    let Some((&choice, strings)) = input.split_first() else { return };
    let (lua, main) = STATES.with_borrow_mut(|states| {
        let start = || {
            let (lua, _) = state(input).unwrap();
            let wrong = lua.create_function(|_, why: String| -> Result<()> { panic!("{why}") }).unwrap();
            lua.globals().set("wrong", wrong).unwrap();
            (lua.clone(), lua.load(script).into_function().unwrap())
        };
        states.entry(usize::from(choice) % VERSIONS.len()).or_insert_with(start).clone()
    });
    let strings = strings.split(|&byte| byte == SEPARATOR).take(16).map(|text| lua.create_string(text));
    if let Err(error) = main.call::<()>(strings.collect::<Result<Variadic<_>>>().unwrap()) {
        assert!(matches!(error.kind(), ErrorKind::InstructionLimit | ErrorKind::Memory), "{error:?}");
    }
}
