//! The options that set limits, and what is said when one is exceeded.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use strum::{EnumIter, IntoEnumIterator, IntoStaticStr};
use vm::{Alarm, Halt, Limits, Lua};

use super::console;
use super::options::Word;

/// How long a script that is waiting for input, or for a command, gets to notice its deadline.
const GRACE: Duration = Duration::from_millis(30);

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, IntoStaticStr)]
pub enum LimitOption {
    #[strum(serialize = "--max-memory")]
    Memory,
    #[strum(serialize = "--max-instructions")]
    Instructions,
    #[strum(serialize = "--timeout")]
    Timeout,
}

impl LimitOption {
    pub fn named(name: Word) -> Option<Self> {
        Self::iter().find(|option| option.name().as_bytes() == name)
    }

    fn name(self) -> &'static str {
        self.into()
    }

    fn apply(self, value: &str, limits: &mut Limits) -> Option<()> {
        let positive = || value.parse::<f64>().ok().filter(|&number| number > 0.0);
        match self {
            Self::Memory => {
                let bytes = parse_size::Config::new().with_binary().parse_size(value).ok()?;
                limits.memory = Some(bytes.try_into().ok().filter(|&bytes| bytes > 0)?);
            }
            Self::Instructions => {
                limits.instructions = Some(positive().filter(|count| count.fract() == 0.0)? as u64)
            }
            Self::Timeout => limits.timeout = Some(Duration::try_from_secs_f64(positive()?).ok()?),
        }
        Some(())
    }

    fn expectation(self) -> &'static str {
        match self {
            Self::Memory => "a size, such as 64M",
            Self::Instructions => "a positive whole number",
            Self::Timeout => "a positive number of seconds",
        }
    }
}

/// The limits of a command line, as they were written.
#[derive(Clone, Debug, Default)]
pub struct Given(pub Vec<(LimitOption, Word)>);

impl Given {
    pub fn parse(&self) -> Result<Limits, String> {
        let mut limits = Limits::default();
        for &(option, value) in &self.0 {
            let value = String::from_utf8_lossy(value);
            let complaint = || format!("'{}' needs {}, not '{value}'", option.name(), option.expectation());
            option.apply(&value, &mut limits).ok_or_else(complaint)?;
        }
        Ok(limits)
    }

    fn mention(&self, option: LimitOption, problem: &str) -> Option<Vec<u8>> {
        let &(_, value) = self.0.iter().rfind(|given| given.0 == option)?;
        Some([format!("{problem} ({} ", option.name()).as_bytes(), value, b")"].concat())
    }

    fn describe(&self, halt: Halt) -> Vec<u8> {
        let option = if halt == Halt::Timeout { LimitOption::Timeout } else { LimitOption::Instructions };
        self.mention(option, halt.into()).unwrap_or_else(|| <&str>::from(halt).into())
    }
}

/// Holds all that the state does from now on, its closing too, to `limits`. The alarm ends the process if a system
/// call keeps the script from noticing its deadline.
pub fn impose(lua: &Lua, limits: Limits, given: &Given, program: Word) -> Option<Alarm> {
    assert!(lua.set_limits(limits), "no code has run yet");
    lua.extension::<RefCell<Given>>().replace(given.clone());
    lua.begin_run();
    let (last_moment, message) =
        (Instant::now().checked_add(limits.timeout?.checked_add(GRACE)?)?, given.describe(Halt::Timeout));
    let give_up = move || {
        console::complain(Some(program), &message);
        std::process::exit(1);
    };
    Alarm::set(last_moment, give_up).ok()
}

/// What to say if the run has been halted.
pub fn describe_halt(lua: &Lua) -> Option<Vec<u8>> {
    Some(lua.extension::<RefCell<Given>>().borrow().describe(lua.halted()?))
}

/// What to add to `message` if it is that of a lack of memory under a limit.
pub fn explain(lua: &Lua, message: &[u8]) -> Option<Vec<u8>> {
    let first_line = message.split(|&byte| byte == b'\n').next()?;
    let given = lua.extension::<RefCell<Given>>().borrow();
    given
        .mention(LimitOption::Memory, "memory limit exceeded")
        .filter(|_| first_line.ends_with(b"not enough memory"))
}
