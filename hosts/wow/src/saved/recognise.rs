//! Telling saved variables from other files of the same name.

use frontends::{Constant, Instruction, LoadError, LoadOptions};
use moonphase::Lua;
use semantics::{Dialect, Rules};

use super::read;

/// What a text turns out to be.
pub enum Contents {
    /// It only computes values, and assigns these globals.
    Data(Vec<String>),
    /// It defines or calls a function.
    Code,
    /// It does not compile.
    Unknown,
}

/// For a text that is not in the game's layout. It may have been edited by hand.
pub fn by_compiling(mut text: &[u8]) -> Contents {
    let rules = Rules::of_dialect(Dialect::Wow);
    let Ok(chunk) = frontends::load(&mut text, &LoadOptions::new(&rules, b"=")) else {
        return Contents::Unknown;
    };
    let main = &chunk.protos[chunk.main as usize];
    let mut names = Vec::new();
    for position in 0..main.code.len() {
        match chunk.decode(main, position) {
            Instruction::Call { .. } | Instruction::TailCall { .. } | Instruction::Closure { .. } => {
                return Contents::Code;
            }
            Instruction::SetGlobal { name, .. }
                if let Constant::Str(name) = main.constants[name as usize] =>
            {
                names.push(String::from_utf8_lossy(chunk.string(name)).into_owned());
            }
            _ => {}
        }
    }
    Contents::Data(names)
}

/// Why the game would fail to load it. The game compiles the file, and so has the compiler's limits.
pub fn refusal_of_game(mut text: &[u8]) -> Option<String> {
    let rules = Rules::of_dialect(Dialect::Wow);
    frontends::load(&mut text, &LoadOptions::new(&rules, b"=saved variables")).err().and_then(|error| {
        match error {
            LoadError::Syntax(message) | LoadError::Runtime(message) => {
                Some(String::from_utf8_lossy(&message).into_owned())
            }
            LoadError::Memory | LoadError::Read => None,
        }
    })
}

/// Whether it is data that assigns a variable.
pub fn is_saved_variables(lua: &Lua, text: &[u8]) -> bool {
    let text = text.strip_prefix(crate::paths::BYTE_ORDER_MARK).unwrap_or(text);
    match read::in_layout_of_game(lua, text) {
        Some(variables) => !variables.is_empty() || text.trim_ascii().is_empty(),
        None => matches!(by_compiling(text), Contents::Data(names) if !names.is_empty()),
    }
}
