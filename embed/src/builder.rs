//! Making a state.

use std::time::Duration;

use semantics::Rules;
use setup::Setup;

use crate::stack::Entrance;
use crate::{Jit, Libraries, Limits, Lua, LuaVersion, Profile, Result};

/// The settings of a state, from [`Lua::builder`]. One builder can make many states, on any thread.
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    version: LuaVersion,
    is_strict: bool,
    profile: Option<Profile>,
    libraries: stdlib::Options,
    limits: Limits,
    jit: Jit,
    panics_are_errors: bool,
    #[cfg(any(feature = "ffi", feature = "c-modules"))]
    pub(crate) foreign: crate::foreign::Foreign,
}

impl Builder {
    pub(crate) fn new(version: LuaVersion) -> Builder {
        Builder {
            version,
            is_strict: false,
            profile: None,
            libraries: stdlib::Options::default(),
            limits: Limits::default(),
            jit: Jit::default(),
            panics_are_errors: false,
            #[cfg(any(feature = "ffi", feature = "c-modules"))]
            foreign: Default::default(),
        }
    }

    /// Turns off the deprecated compatibility options of the version's stock build.
    pub fn strict(self) -> Builder {
        Builder { is_strict: true, ..self }
    }

    /// Makes it a host's own kind of Lua 5.1, whatever version was given. Each needs its feature: `luajit` or `wow`.
    ///
    /// ```
    /// # #[cfg(feature = "wow")] {
    /// use moonphase::{Lua, LuaVersion, Wow};
    ///
    /// let lua = Lua::builder(LuaVersion::V51).profile(Wow { locale: "deDE".into(), ..Wow::default() }).build()?;
    /// assert_eq!(lua.load("format('%2$s %1$s', GetLocale(), strtrim(' in '))").eval::<String>()?, "in deDE");
    /// # }
    /// # Ok::<(), moonphase::Error>(())
    /// ```
    pub fn profile(self, profile: impl Into<Profile>) -> Builder {
        Builder { profile: Some(profile.into()), ..self }
    }

    /// Opens only these libraries, rather than all.
    pub fn libraries(mut self, libraries: Libraries) -> Builder {
        self.libraries.libraries = libraries;
        self
    }

    /// Leaves out every function that reaches files, processes, the environment or native modules, and all of
    /// `debug` but `traceback`. Binary chunks do not load. It sets no limits.
    pub fn sandbox(mut self) -> Builder {
        self.libraries.sandbox = true;
        self
    }

    /// Sets all limits at once.
    pub fn limits(self, limits: Limits) -> Builder {
        Builder { limits, ..self }
    }

    /// Limits the bytes that the state holds. Scripts can catch the error.
    pub fn memory_limit(mut self, bytes: usize) -> Builder {
        self.limits.memory = Some(bytes);
        self
    }

    /// Limits the instructions of each call from the host, and has them [counted](Lua::instruction_count).
    pub fn instruction_limit(mut self, count: u64) -> Builder {
        self.limits.instructions = Some(count);
        self
    }

    /// Limits the time of each call from the host.
    pub fn timeout(mut self, timeout: Duration) -> Builder {
        self.limits.timeout = Some(timeout);
        self
    }

    /// Limits the bytes of each coroutine's stack. A call takes 16 for each of its registers.
    pub fn stack_limit(mut self, bytes: usize) -> Builder {
        self.limits.stack = Some(bytes);
        self
    }

    /// Limits how deeply Lua functions nest in each coroutine. This makes calls slower; a stack limit does not.
    pub fn call_depth_limit(mut self, depth: usize) -> Builder {
        self.limits.call_depth = Some(depth);
        self
    }

    /// Chooses when code is compiled. Without the feature `jit` it never is.
    pub fn jit(self, jit: Jit) -> Builder {
        Builder { jit, ..self }
    }

    /// Turns a panic in a callback into a Lua error, which scripts can catch. Otherwise it resumes in the host.
    pub fn panics_as_errors(self) -> Builder {
        Builder { panics_are_errors: true, ..self }
    }

    /// Makes a state. This fails if its libraries do not fit in its memory, or if it cannot have the C modules that it
    /// asks for.
    pub fn build(&self) -> Result<Lua> {
        let setup = self.setup();
        #[cfg(any(feature = "ffi", feature = "c-modules"))]
        let setup = self.foreign.admit(setup)?;
        let lua = Lua::owning(setup.create().expect("not enough memory for a Lua state"));
        lua.set_limits(self.limits)?;
        lua.enter(|stack| {
            stack.context().libraries.set(self.libraries);
            stack.context().panics_are_errors.set(self.panics_are_errors);
            let opened = vm::native_stack::with_room(|| stack.vm.attempt(0, |vm| setup.open(vm), |_| ()));
            opened.map_err(|(status, _)| stack.failure(status, None))
        })?;
        Ok(lua)
    }

    fn setup(&self) -> Setup {
        let mut setup = match &self.profile {
            Some(profile) => Setup::of_profile(profile.clone()),
            None => Setup::new(Rules::new(self.version, self.is_strict)),
        };
        // C's buffer is not the host's, so a line that waits there would come out of turn.
        setup.rules.library.print_flushes = true;
        Setup { libraries: self.libraries, jit: self.jit, ..setup }
    }
}
