//! The matrix as plain text. The scores come last, where they stay on the screen.

use std::fmt::{self, Write};

use super::table::{functions_table, two_columns};
use super::{Matrix, Outcome};

impl Matrix {
    /// The matrix for reading in a terminal.
    pub fn to_text(&self) -> String {
        fmt::from_fn(|f| self.write_text(f)).to_string()
    }

    fn write_text(&self, out: &mut impl Write) -> fmt::Result {
        if !self.functions.is_empty() {
            writeln!(
                out,
                "LIBRARY FUNCTIONS (compat: --strict removes it)\n\n{}",
                functions_table(&self.functions)
            )?;
        }
        for topic in self.differences.chunk_by(|a, b| a.topic == b.topic) {
            writeln!(out, "DIFFERENCES: {}\n", topic[0].topic)?;
            for difference in topic {
                writeln!(out, "{}: {}", difference.name, difference.summary)?;
                difference.code.lines().try_for_each(|line| writeln!(out, "  > {line}"))?;
                writeln!(out, "{}", two_columns("  ", &self.distinct_results(difference)))?;
            }
        }
        if !self.suites.is_empty() {
            self.write_text_suites(out)?;
        }
        write!(out, "SCORES\n\n{}", self.scores_table())
    }

    fn write_text_suites(&self, out: &mut impl Write) -> fmt::Result {
        for suite in &self.suites {
            let legend = "line N: where it first fails; n/a: needs PUC-Rio's internal test library";
            writeln!(out, "THE {} SUITE ({legend})\n\n{}", suite.version, self.files_table(suite))?;
        }
        let preludes: Vec<_> =
            self.preludes.iter().map(|(&name, prelude)| (name.into(), prelude.reason.clone())).collect();
        writeln!(out, "PRELUDES\n\n{}", two_columns("", &preludes))?;
        let faults = self.conformance_faults();
        if !faults.is_empty() {
            writeln!(out, "FAILURES IN A TARGET'S OWN SUITE\n\n{}", two_columns("", &faults))?;
        }
        writeln!(out, "FILES THAT PASS\n\n{}", self.suites_table())
    }

    fn conformance_faults(&self) -> Vec<(String, String)> {
        let mut faults = Vec::new();
        for (i, column) in self.columns.iter().enumerate() {
            let own_suite = self.suites.iter().filter(|suite| suite.version == column.version);
            for file in own_suite.flat_map(|suite| &suite.files) {
                if let Outcome::Fail { message, .. } = &file.results[i] {
                    faults.push((format!("{} {}", column.name, file.name), message.clone()));
                }
            }
        }
        faults
    }
}
