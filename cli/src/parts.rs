//! The parts that a build may lack, and what is said to a user who asks for one of them.

/// A feature of this crate that not every system can have.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    feature: &'static str,
    is_built: bool,
    /// The system that it needs, if that is not this one.
    missing_system: Option<&'static str>,
}

const LINUX: Option<&str> = if cfg!(target_os = "linux") { None } else { Some("Linux") };
const UNIX: Option<&str> = if cfg!(unix) { None } else { Some("Linux or macOS") };
const NATIVE: Option<&str> =
    if cfg!(target_family = "wasm") { Some("Linux, macOS or Windows") } else { None };

/// The debugger.
pub const DEBUGGER: Part = Part { feature: "debugger", is_built: cfg!(has_debugger), missing_system: UNIX };
/// LuaJIT's `ffi`.
pub const FFI: Part = Part { feature: "ffi", is_built: cfg!(has_ffi), missing_system: LINUX };
/// The headers and libraries for hosts that are written in C.
pub const C_LIBRARIES: Part =
    Part { feature: "c-libraries", is_built: cfg!(has_c_libraries), missing_system: LINUX };
/// The server of the playground.
pub const PLAYGROUND: Part =
    Part { feature: "playground", is_built: cfg!(has_playground), missing_system: NATIVE };
/// The server, and the profile `openresty`.
pub const SERVER: Part = Part { feature: "server", is_built: cfg!(has_server), missing_system: LINUX };

impl Part {
    /// Whether this build has it.
    pub fn is_built(self) -> bool {
        self.is_built
    }

    /// Why `subject`, which needs the part, cannot be had.
    pub fn absence(self, subject: &str) -> String {
        match self.missing_system {
            Some(system) => format!("{subject} needs {system}"),
            None => format!("{subject} is not in this build, which lacks the feature '{}'", self.feature),
        }
    }
}
