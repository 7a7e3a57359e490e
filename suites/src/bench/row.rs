//! What was measured for one program, and the ratios that follow from it.

use std::fmt;

use semantics::LuaVersion;

pub const MIB: f64 = (1 << 20) as f64;

/// A time, or a ratio of times, by both clocks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clocks {
    /// From the start of the process to its end.
    pub wall: f64,
    /// What all of its threads used.
    pub processor: f64,
}

/// What a run took, or the median of several.
#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: Clocks,
    pub peak_bytes: f64,
}

impl Cost {
    /// How many times as fast as `other` this is.
    pub fn speed_against(self, other: Self) -> Clocks {
        Clocks {
            wall: other.seconds.wall / self.seconds.wall,
            processor: other.seconds.processor / self.seconds.processor,
        }
    }
}

/// What Moonphase runs a program as.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Language {
    Lua(LuaVersion),
    /// The profile `luajit`.
    LuaJit,
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Lua(version) => version.fmt(f),
            Self::LuaJit => f.write_str("JIT"),
        }
    }
}

/// The costs of one program in one language.
pub struct Row {
    pub language: Language,
    /// PUC-Lua's cost, or LuaJIT's where the language is its own.
    pub reference: Cost,
    /// One for each mode. The first is the one that is compared with the rivals.
    pub moonphase: Vec<Cost>,
    /// That of `no-jit`, if it is among the later modes.
    pub no_jit: Option<Cost>,
    pub luajit: Option<Cost>,
}

impl Row {
    pub fn speed_against_puc(&self) -> Option<Clocks> {
        (self.language != Language::LuaJit).then(|| self.moonphase[0].speed_against(self.reference))
    }

    pub fn speed_against_luajit(&self) -> Option<Clocks> {
        Some(self.moonphase[0].speed_against(self.luajit?))
    }

    pub fn speed_against_no_jit(&self) -> Option<Clocks> {
        Some(self.moonphase[0].speed_against(self.no_jit?))
    }

    /// How much higher the peak of memory is with the compiler than without.
    pub fn compiler_mebibytes(&self) -> Option<f64> {
        Some((self.moonphase[0].peak_bytes - self.no_jit?.peak_bytes) / MIB)
    }
}

#[cfg(test)]
impl Row {
    /// A row of 5.4 from seconds and MiB, for PUC-Lua, the default mode, `no-jit` and LuaJIT. Processor time is wall
    /// time, but for the default mode, which keeps two cores busy.
    pub fn example(costs: [(f64, f64); 4]) -> Self {
        let [reference, mut default, no_jit, luajit] = costs.map(|(wall, mebibytes)| Cost {
            seconds: Clocks { wall, processor: wall },
            peak_bytes: mebibytes * MIB,
        });
        default.seconds.processor *= 2.0;
        Self {
            language: Language::Lua(LuaVersion::V54),
            reference,
            moonphase: vec![default, no_jit],
            no_jit: Some(no_jit),
            luajit: Some(luajit),
        }
    }
}
