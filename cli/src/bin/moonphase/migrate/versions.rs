//! The two versions of a migration, as options.

use anyhow::{Result, ensure};
use compat_matrix::Language;
use migrate::Pair;
use semantics::Rules;

#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Versions {
    #[arg(long)]
    pub from: Language,
    #[arg(long)]
    pub to: Language,
    #[arg(long)]
    pub strict: bool,
}

impl Versions {
    pub fn pair(self) -> Result<Pair> {
        let Self { from, to, strict } = self;
        ensure!(from != to || strict, "--from and --to are the same version");
        ensure!(!strict || matches!(to, Language::Version(_)), "{to} has no strict build");
        Ok(Pair::new(from.rules(), if strict { Rules::new(to.version(), true) } else { to.rules() }))
    }

    /// The options that give them to another process.
    pub fn arguments(self) -> impl Iterator<Item = &'static str> {
        ["--from", self.from.name(), "--to", self.to.name()]
            .into_iter()
            .chain(self.strict.then_some("--strict"))
    }
}
