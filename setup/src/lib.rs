//! The one way to make a state: its language, its libraries, its compiler, and its access to C.
//!
//! A state that another one makes, through a C module or for a worker thread, follows the same [`Setup`].
#![forbid(unsafe_code)]

use profiles::Profile;
use semantics::Rules;
pub use vm::host::JitMode;
use vm::{Lua, Result};

/// All that is chosen of a state, but for its limits.
#[derive(Clone, Debug)]
pub struct Setup {
    /// Its language.
    pub rules: Rules,
    /// The libraries of its dialect, if it is one.
    pub profile: Option<Profile>,
    /// Which of the standard libraries it has.
    pub libraries: stdlib::Options,
    /// Its tables are traversed in an order that this picks.
    pub shuffle_seed: Option<u64>,
    /// When its code is compiled.
    pub jit: JitMode,
    /// Whether the compiler reports on standard error.
    pub logs_jit: bool,
    /// Whether it prints its graphs there.
    pub dumps_jit: bool,
    /// How it reaches C. In a sandbox it never does.
    pub c_access: Option<CAccess>,
}

/// What is done to each state that a C module makes.
pub type Prepare = Box<dyn Fn(&mut Lua) + Send + Sync>;

/// The ways into C. A program passes them in, so that only one that wants them links libffi and exports the C API.
#[derive(Clone, Copy, Debug)]
pub struct CAccess {
    /// Lets a state load C modules.
    pub enable_modules: fn(&Lua, Prepare),
    /// Lets a state of LuaJIT's dialect require `ffi` and `jit.bcsave`.
    pub open_luajit: fn(&Lua) -> Result<()>,
}

impl Setup {
    /// That of a version, or of a dialect with its default settings.
    pub fn new(rules: Rules) -> Setup {
        Setup {
            rules,
            profile: rules
                .dialect
                .map(|dialect| profiles::of_dialect(dialect).expect("the dialect's feature is on")),
            libraries: stdlib::Options::default(),
            shuffle_seed: None,
            jit: JitMode::default(),
            logs_jit: false,
            dumps_jit: false,
            c_access: None,
        }
    }

    /// That of a profile.
    pub fn of_profile(profile: Profile) -> Setup {
        let rules = profiles::rules(&profile);
        Setup { profile: Some(profile), ..Setup::new(rules) }
    }

    /// A state that has run nothing, so that limits can still be set. None if there is no memory.
    pub fn create(&self) -> Option<vm::OwnedLua> {
        let mut lua = Lua::try_new(self.rules)?;
        self.prepare(&mut lua);
        if let Some(access) = self.allowed_c_access() {
            let setup = self.clone();
            (access.enable_modules)(&lua, Box::new(move |lua| setup.prepare(lua)));
        }
        Some(lua)
    }

    fn prepare(&self, lua: &mut Lua) {
        #[cfg(all(feature = "jit", not(target_family = "wasm")))]
        jit::enable(lua, jit::Options { mode: self.jit, log: self.logs_jit, dump: self.dumps_jit });
        if let Some(seed) = self.shuffle_seed {
            lua.shuffle_traversals(seed);
        }
    }

    /// Opens the libraries of a state from [`create`](Setup::create).
    pub fn open(&self, lua: &mut Lua) -> Result<()> {
        match &self.profile {
            Some(profile) => profiles::open(lua, profile, &self.libraries)?,
            None => stdlib::open(lua, &self.libraries)?,
        }
        match self.allowed_c_access() {
            Some(access) if self.rules.runtime.cdata => (access.open_luajit)(lua),
            _ => Ok(()),
        }
    }

    fn allowed_c_access(&self) -> Option<CAccess> {
        self.c_access.filter(|_| !self.libraries.sandbox)
    }
}
