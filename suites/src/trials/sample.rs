//! A seeded sample of the tests, for builds that are too slow to take them all.

use std::collections::{BTreeMap, HashSet};
use std::env;

use anyhow::{Context, Result};

use crate::random::Random;

/// Each script runs only a few times, on versions and in modes that the seed picks.
pub struct Sample {
    runs_per_script: usize,
    seed: String,
}

impl Sample {
    /// The sample that `LUA_SAMPLE` asks for, as `COUNT:SEED`.
    pub fn from_environment() -> Result<Option<Self>> {
        let Ok(text) = env::var("LUA_SAMPLE") else { return Ok(None) };
        Self::parse(&text).context("LUA_SAMPLE is a count, a colon and a seed, such as 2:first").map(Some)
    }

    fn parse(text: &str) -> Option<Self> {
        let (count, seed) = text.split_once(':')?;
        Some(Self { runs_per_script: count.parse().ok().filter(|&count| count > 0)?, seed: seed.into() })
    }

    /// Picks among tests named `KIND/VERSION/SCRIPT/MODE`. The picks for one script do not depend on the others.
    pub fn pick<'a>(&self, tests: impl IntoIterator<Item = &'a str>) -> HashSet<String> {
        let mut scripts = BTreeMap::<_, Vec<_>>::new();
        for test in tests {
            let parts: Vec<_> = test.split('/').collect();
            if let [kind, _version, script @ .., _mode] = &parts[..] {
                scripts.entry((*kind, script.to_vec())).or_default().push(test);
            }
        }
        let picks = scripts.into_values().flat_map(|mut tests| {
            tests.sort_by_cached_key(|test| self.rank(test));
            tests.into_iter().take(self.runs_per_script)
        });
        picks.map(str::to_owned).collect()
    }

    fn rank(&self, test: &str) -> usize {
        let mix = |state: usize, byte: u8| Random::new(state as u64 ^ u64::from(byte)).below(usize::MAX);
        self.seed.bytes().chain(test.bytes()).fold(0, mix)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn picks(sample: &str, scripts: &[&str]) -> HashSet<String> {
        let mut tests = Vec::new();
        for script in scripts {
            for version in 1..=5 {
                tests.extend(["default", "no-jit"].map(|mode| format!("case/5.{version}/{script}/{mode}")));
            }
        }
        Sample::parse(sample).unwrap().pick(tests.iter().map(String::as_str))
    }

    #[test]
    fn each_script_keeps_its_own_picks() {
        let alone = picks("3:seed", &["a/b"]);
        let together = picks("3:seed", &["a/a", "a/b", "c"]);
        assert_eq!((alone.len(), together.len()), (3, 9));
        assert!(alone.is_subset(&together));
        assert_ne!(picks("3:other", &["a/a", "a/b", "c"]), together);
    }

    #[test]
    fn an_empty_sample_is_refused() {
        assert!(["0:seed", "2", ""].into_iter().all(|text| Sample::parse(text).is_none()));
    }
}
