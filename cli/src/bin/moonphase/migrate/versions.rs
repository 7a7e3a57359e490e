//! The two versions of a migration, as options.

use anyhow::{Result, ensure};
use migrate::Pair;
use semantics::{Dialect, LuaVersion, Rules};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Version {
    Release(LuaVersion),
    Dialect(Dialect),
}

pub fn version(text: &str) -> Result<Version, &'static str> {
    let version = text.parse().map(Version::Release).or_else(|_| text.parse().map(Version::Dialect));
    version.map_err(|_| "expected 5.1, 5.2, 5.3, 5.4, 5.5, luajit, luajit-5.2 or wow")
}

impl Version {
    fn name(self) -> &'static str {
        match self {
            Self::Release(version) => version.into(),
            Self::Dialect(dialect) => dialect.into(),
        }
    }

    fn rules(self, strict: bool) -> Rules {
        match self {
            Self::Release(version) => Rules::new(version, strict),
            Self::Dialect(dialect) => Rules::of_dialect(dialect),
        }
    }
}

#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Versions {
    #[arg(long, value_parser = version)]
    pub from: Version,
    #[arg(long, value_parser = version)]
    pub to: Version,
    #[arg(long)]
    pub strict: bool,
}

impl Versions {
    pub fn pair(self) -> Result<Pair> {
        let Self { from, to, strict } = self;
        ensure!(from != to || strict, "--from and --to are the same version");
        ensure!(!strict || matches!(to, Version::Release(_)), "{} has no strict build", to.name());
        Ok(Pair::new(from.rules(false), to.rules(strict)))
    }

    /// The options that give them to another process.
    pub fn arguments(self) -> impl Iterator<Item = &'static str> {
        ["--from", self.from.name(), "--to", self.to.name()]
            .into_iter()
            .chain(self.strict.then_some("--strict"))
    }
}
