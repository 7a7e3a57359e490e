//! The compatibility matrix: every official suite and every catalogued difference on every target.

mod markdown;
mod survey;
mod table;
mod terminal;

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::IgnoredAny;
use strum::Display;

use crate::official::Prelude;
pub use survey::{Survey, Target};

/// What a [`Survey`] found. Every list of results has one item for each column, in their order.
#[derive(Debug, Serialize)]
pub struct Matrix {
    /// The interpreters.
    pub columns: Vec<Column>,
    /// The official suites, oldest first.
    pub suites: Vec<SuiteResults>,
    /// The preludes that those suites use.
    pub preludes: BTreeMap<&'static str, &'static Prelude>,
    /// The catalogue.
    pub differences: Vec<DifferenceResults>,
    /// The library functions, by name.
    pub functions: Vec<Function>,
}

/// An interpreter, and how well it follows the reference of its own version.
#[derive(Debug, Serialize)]
pub struct Column {
    /// Its heading: the bare version for Moonphase's targets.
    pub name: String,
    /// The version that it implements.
    pub version: &'static str,
    /// That version, or the dialect of it that it implements.
    pub language: &'static str,
    /// Whether it has run the official suites, if any column has.
    pub runs_suites: bool,
    /// The files of that version's suite that pass.
    pub suite: Score,
    /// The snippets of the catalogue that give the reference's result.
    pub catalogue: Score,
}

/// So many of so many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Score {
    /// The successes.
    pub passed: usize,
    /// The attempts.
    pub total: usize,
}

impl FromIterator<bool> for Score {
    fn from_iter<I: IntoIterator<Item = bool>>(attempts: I) -> Self {
        attempts.into_iter().fold(Self::default(), |score, passed| Self {
            passed: score.passed + usize::from(passed),
            total: score.total + 1,
        })
    }
}

impl std::fmt::Display for Score {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.total == 0 { f.write_str("not run") } else { write!(f, "{}/{}", self.passed, self.total) }
    }
}

/// One release's suite on every interpreter.
#[derive(Debug, Serialize)]
pub struct SuiteResults {
    /// The version that it tests.
    pub version: &'static str,
    /// The files that pass.
    pub scores: Vec<Score>,
    /// Its files.
    pub files: Vec<FileResults>,
}

/// One file on every interpreter.
#[derive(Debug, Serialize)]
pub struct FileResults {
    /// Its name.
    pub name: &'static str,
    /// The names of its preludes.
    pub preludes: &'static [String],
    /// How it fared.
    pub results: Vec<Outcome>,
}

/// How one file fared on one interpreter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "status", rename_all = "kebab-case")]
pub enum Outcome {
    /// It ran to its end.
    Pass,
    /// It did not.
    Fail {
        /// The line at which it stopped, if its error says.
        line: Option<u32>,
        /// The text of that line.
        code: Option<String>,
        /// The error.
        message: String,
    },
    /// It needs PUC-Rio's internal test library, or the interpreter runs no suites, so it was not run.
    NotApplicable,
}

/// One snippet of the catalogue on every interpreter.
#[derive(Debug, Serialize)]
pub struct DifferenceResults {
    /// The heading of its topic.
    pub topic: &'static str,
    /// Its name.
    pub name: &'static str,
    /// What differs.
    pub summary: &'static str,
    /// The snippet.
    pub code: &'static str,
    /// What it gave.
    pub results: Vec<SnippetResult>,
}

/// What a snippet gave on one interpreter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SnippetResult {
    /// The result.
    pub text: String,
    /// The result on the reference of the interpreter's version, if that is another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference: Option<&'static str>,
}

/// A function of the standard libraries.
#[derive(Clone, Debug, Serialize)]
pub struct Function {
    /// Its name, as the manuals write it.
    pub name: &'static str,
    /// Whether each version, oldest first, and each build of LuaJIT has it.
    pub availability: BTreeMap<&'static str, Presence>,
}

/// Whether a version has a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Presence {
    /// It does not.
    No,
    /// Its stock build does, through a deprecated option that `--strict` turns off.
    Compat,
    /// It does.
    Yes,
}

impl Matrix {
    /// The matrix as JSON, with the fields of this type.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("the matrix is plain data") + "\n"
    }

    /// Whether `to_json` has written this.
    pub fn is_json(text: &[u8]) -> bool {
        let fields = serde_json::from_slice::<BTreeMap<String, IgnoredAny>>(text).unwrap_or_default();
        ["columns", "suites", "differences", "functions"].into_iter().all(|name| fields.contains_key(name))
    }

    /// Whether `to_html` has written this.
    pub fn is_html(text: &[u8]) -> bool {
        let text = String::from_utf8_lossy(text);
        text.contains("<title>Lua compatibility matrix</title>") && text.contains(r#"{"columns":["#)
    }

    /// The matrix as one web page that needs no other file. Its snippets link to the playground at that address.
    pub fn to_html(&self, playground: &str) -> String {
        #[derive(Serialize)]
        struct Page<'a> {
            #[serde(flatten)]
            matrix: &'a Matrix,
            playground: &'a str,
        }
        let data =
            serde_json::to_string(&Page { matrix: self, playground }).expect("the matrix is plain data");
        // A `<` can occur only inside a string, where it might otherwise end the script element.
        let data = data.replace('<', "\\u003c");
        include_str!("page/page.html")
            .replace("/* style */", concat!(include_str!("page/theme.css"), include_str!("page/style.css")))
            .replace("/* script */", include_str!("page/script.js"))
            .replace("/* data */", &data)
    }
}
