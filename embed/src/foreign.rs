//! Letting scripts reach C, which a program must ask for in so many words.

use setup::{CAccess, Setup};

use crate::{Builder, Result};
#[cfg(feature = "c-modules")]
use crate::{Lua, LuaVersion};

/// The ways into C that a builder has been told to open.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Foreign {
    access: CAccess,
    #[cfg(feature = "c-modules")]
    has_modules: bool,
}

impl Default for Foreign {
    fn default() -> Foreign {
        Foreign {
            access: CAccess { enable_modules: |_, _| (), open_luajit: |_| Ok(()) },
            #[cfg(feature = "c-modules")]
            has_modules: false,
        }
    }
}

impl Foreign {
    pub fn admit(&self, setup: Setup) -> Result<Setup> {
        #[cfg(feature = "c-modules")]
        if self.has_modules && !setup.libraries.sandbox {
            // Versions give their functions the same names, and a process has one of each name.
            static VERSION: std::sync::OnceLock<LuaVersion> = std::sync::OnceLock::new();
            let version = *VERSION.get_or_init(|| setup.rules.version);
            if version != setup.rules.version {
                return Err(crate::Error::misuse(format_args!(
                    "this process loads the C modules of Lua {version}"
                )));
            }
        }
        Ok(Setup { c_access: Some(self.access), ..setup })
    }
}

impl Builder {
    /// Lets a state with a profile of LuaJIT require `ffi`, unless it is a sandbox. It needs the feature `ffi`.
    ///
    /// # Safety
    /// Scripts can then read and write any memory and call any function, so they must be trusted as the program's own
    /// `unsafe` code is. With the feature `send`, so must their use of C from whatever thread runs the state.
    #[cfg(feature = "ffi")]
    pub unsafe fn ffi(mut self) -> Builder {
        self.foreign.access.open_luajit = ffi::open;
        self
    }

    /// Lets `require` and `package.loadlib` load C modules, unless the state is a sandbox. All such states of a process
    /// must have one version.
    ///
    /// It needs the feature `c-modules`, and a build script that calls `moonphase_build::export_c_api`.
    ///
    /// # Safety
    /// Scripts can then run the code of any library, so both must be trusted as the program's own `unsafe` code is. With
    /// the feature `send`, the modules must work on whatever thread runs the state.
    #[cfg(feature = "c-modules")]
    pub unsafe fn c_modules(mut self) -> Builder {
        self.foreign.access.enable_modules = capi::enable;
        self.foreign.has_modules = true;
        self
    }
}

#[cfg(feature = "c-modules")]
impl Lua {
    /// As [`Lua::new`], with [C modules](Builder::c_modules).
    ///
    /// # Safety
    /// As for `c_modules`.
    ///
    /// # Panics
    /// If the process has a state with the C modules of another version.
    pub unsafe fn unsafe_new(version: LuaVersion) -> Lua {
        // SAFETY: the caller's promise.
        unsafe { Lua::builder(version).c_modules() }.build().expect("the state can be made")
    }
}
