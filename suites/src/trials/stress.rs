//! What changes for the tests when `MOONPHASE_STRESS` is set.

use std::env;

use anyhow::Result;

/// The name of the mode, without its period.
pub fn mode() -> Option<String> {
    let value = env::var("MOONPHASE_STRESS").ok()?;
    value.split('=').next().map(str::to_owned)
}

/// Under this kind of stress no script is expected to reach its end.
pub fn fails_allocations() -> bool {
    mode().is_some_and(|mode| mode == "fail")
}

/// Whether a failure is of a kind that nothing excuses.
pub fn is_crash(error: &anyhow::Error) -> bool {
    let report = format!("{error:#}");
    ["signal: ", "panicked", "timed out"].iter().any(|sign| report.contains(sign))
}

/// Lets every failure of a script pass but a crash.
pub fn only_crashes(error: anyhow::Error) -> Result<()> {
    if is_crash(&error) || error.is::<crate::needs::Unavailable>() { Err(error) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use anyhow::anyhow;

    use super::*;
    use crate::needs::Unavailable;

    #[test]
    fn a_crash_or_an_unmet_need_is_no_pass() {
        assert!(only_crashes(anyhow!("not enough memory")).is_ok());
        assert!(only_crashes(anyhow!("signal: 11 (SIGSEGV)")).is_err());
        assert!(only_crashes(Unavailable("no suites".into()).into()).is_err());
    }
}
