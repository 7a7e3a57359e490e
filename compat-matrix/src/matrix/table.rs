//! The tables and groupings that the terminal and Markdown forms of the matrix share.

use std::fmt;

use super::{DifferenceResults, Function, Matrix, Outcome, SnippetResult, SuiteResults};
use crate::VersionSet;
use crate::versions::group;

/// Rows of cells, of which the first row holds the headings. It displays as aligned Markdown.
pub struct Table(Vec<Vec<String>>);

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |column: usize| self.0.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<_> = (0..self.0[0].len()).map(width).collect();
        let rule = widths.iter().map(|&width| "-".repeat(width)).collect();
        for row in [&self.0[0], &rule].into_iter().chain(&self.0[1..]) {
            for (cell, &width) in row.iter().zip(&widths) {
                write!(f, "| {cell:width$} ")?;
            }
            writeln!(f, "|")?;
        }
        Ok(())
    }
}

fn row(first: impl ToString, rest: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    [first.to_string()].into_iter().chain(rest.into_iter().map(|cell| cell.to_string())).collect()
}

impl Matrix {
    fn headings(&self, first: &str) -> Vec<String> {
        row(first, self.columns.iter().map(|column| &column.name))
    }

    /// Those of `cells` that are in the columns of interpreters that run the suites.
    fn of_suite_runners<T>(&self, cells: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        self.columns.iter().zip(cells).filter(|(column, _)| column.runs_suites).map(|(_, cell)| cell)
    }

    fn suite_headings(&self, first: &str) -> Vec<String> {
        row(first, self.of_suite_runners(&self.columns).map(|column| &column.name))
    }

    /// How well each interpreter follows its own reference.
    pub(super) fn scores_table(&self) -> Table {
        Table(vec![
            self.headings("Target"),
            row("Files of its own suite that pass", self.columns.iter().map(|column| column.suite)),
            row("Snippets with the reference's result", self.columns.iter().map(|column| column.catalogue)),
        ])
    }

    /// How many files of each suite pass on each interpreter.
    pub(super) fn suites_table(&self) -> Table {
        let rows = self.suites.iter().map(|suite| row(suite.version, self.of_suite_runners(&suite.scores)));
        Table([self.suite_headings("Suite")].into_iter().chain(rows).collect())
    }

    pub(super) fn files_table(&self, suite: &SuiteResults) -> Table {
        let mut rows = vec![[self.suite_headings("File"), vec!["Preludes".into()]].concat()];
        for file in &suite.files {
            let cells = self.of_suite_runners(&file.results).map(|outcome| match outcome {
                Outcome::Pass => "pass".into(),
                Outcome::Fail { line: Some(line), .. } => format!("line {line}"),
                Outcome::Fail { line: None, .. } => "fails".into(),
                Outcome::NotApplicable => "n/a".into(),
            });
            rows.push(row(file.name, cells.chain([file.preludes.join(", ")])));
        }
        Table(rows)
    }

    /// Each distinct result of a snippet, with a label that names the interpreters that gave it.
    pub(super) fn distinct_results(&self, difference: &DifferenceResults) -> Vec<(String, String)> {
        let groups = group(self.columns.iter().map(|column| column.name.as_str()).zip(&difference.results));
        let describe = |result: &SnippetResult| match (result.text.as_str(), result.reference) {
            (text, Some(reference)) => format!("{text}\n(but the reference gives: {reference})"),
            ("", None) => "(an empty line, or nothing)".into(),
            (text, None) => text.into(),
        };
        groups.into_iter().map(|(names, result)| (label(&names), describe(result))).collect()
    }
}

/// `names`, with those that are versions written as spans.
fn label(names: &[&str]) -> String {
    let versions: VersionSet = names.iter().filter_map(|name| name.parse().ok()).collect();
    let others = names.iter().filter(|name| name.parse::<VersionSet>().is_err()).map(|&name| name.to_owned());
    let parts = Some(versions.to_string()).filter(|spans| !spans.is_empty()).into_iter().chain(others);
    parts.collect::<Vec<_>>().join(", ")
}

/// Which versions have each of `functions`, which is not empty.
pub fn functions_table(functions: &[Function]) -> Table {
    let rows = functions.iter().map(|function| row(function.name, function.availability.values()));
    Table([row("Function", functions[0].availability.keys())].into_iter().chain(rows).collect())
}

/// Labelled texts as two aligned columns, each line starting with `margin`.
pub fn two_columns(margin: &str, pairs: &[(String, String)]) -> String {
    let width = pairs.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
    let lines = pairs.iter().flat_map(|(label, text)| {
        let labels = [label.as_str()].into_iter().chain(std::iter::repeat(""));
        labels.zip(text.lines()).map(|(label, line)| format!("{margin}{label:width$}  {line}\n"))
    });
    lines.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_align() {
        let table = Table(vec![row("File", ["5.1"]), row("gc.lua", ["n/a"])]);
        assert_eq!(table.to_string(), "| File   | 5.1 |\n| ------ | --- |\n| gc.lua | n/a |\n");
    }

    #[test]
    fn labels_join_versions_and_keep_other_names() {
        assert_eq!(label(&["5.1", "5.2", "5.4", "luajit"]), "5.1-5.2 5.4, luajit");
        assert_eq!(label(&["luajit"]), "luajit");
    }
}
