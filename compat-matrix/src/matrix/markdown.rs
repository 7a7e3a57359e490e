//! The matrix as a Markdown page. It holds no time, path or address, so equal results give equal text.

use std::fmt::{self, Write};

use super::Matrix;
use super::table::{functions_table, two_columns};

const INTRODUCTION: &str = "\
# Compatibility matrix

What differs between Lua 5.1 to 5.5 and the two builds of LuaJIT, found by running code on each target.
`moonphase matrix --markdown FILE` writes this page, and `--html FILE` writes one that can be searched and filtered by
two versions.
";

const SUITES: &str = "\
## Official suites

How many files of each release's suite pass on each target. The diagonal is conformance; the rest shows
where releases part. Below, `line N` is where a file first fails, and `n/a` marks a file that needs
PUC-Rio's internal test library, without which it proves nothing.
";

const PRELUDES: &str = "\
### Preludes

The files run unedited. A prelude runs before a file only where the reference interpreter itself fails without it,
or where a check needs an operation to be slow.
";

const DIFFERENCES: &str = "\
## Differences

Each snippet ran as `example.lua`. Under it are its results.
";

const FUNCTIONS: &str = "\
## Library functions

From the tables that register them. `compat` marks a deprecated option of the stock build, which `--strict` turns off.
";

impl Matrix {
    /// The matrix as a page of documentation.
    pub fn to_markdown(&self) -> String {
        fmt::from_fn(|f| self.write_markdown(f)).to_string()
    }

    /// Whether `to_markdown` has written this.
    pub fn is_markdown(text: &[u8]) -> bool {
        let text = String::from_utf8_lossy(text);
        text.starts_with("# Compatibility matrix") && text.contains("`moonphase matrix --markdown FILE`")
    }

    fn write_markdown(&self, out: &mut impl Write) -> fmt::Result {
        write!(out, "{INTRODUCTION}\n{}", self.scores_table())?;
        if !self.suites.is_empty() {
            write!(out, "\n{SUITES}\n{}", self.suites_table())?;
            for suite in &self.suites {
                write!(out, "\n### The {} suite\n\n{}", suite.version, self.files_table(suite))?;
            }
            write!(out, "\n{PRELUDES}")?;
            for (name, prelude) in &self.preludes {
                writeln!(
                    out,
                    "\n**{name}**: {}\n\n```lua\n{}\n```",
                    prelude.reason,
                    prelude.code.trim_end()
                )?;
            }
        }
        if !self.differences.is_empty() {
            write!(out, "\n{DIFFERENCES}")?;
        }
        for topic in self.differences.chunk_by(|a, b| a.topic == b.topic) {
            writeln!(out, "\n### {}", topic[0].topic)?;
            for difference in topic {
                let (name, summary, code) = (difference.name, difference.summary, difference.code);
                let results = two_columns("--> ", &self.distinct_results(difference));
                writeln!(out, "\n**{name}**: {summary}\n\n```lua\n{code}\n{results}```")?;
            }
        }
        if !self.functions.is_empty() {
            write!(out, "\n{FUNCTIONS}\n{}", functions_table(&self.functions))?;
        }
        Ok(())
    }
}
