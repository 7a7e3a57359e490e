//! `migrate-example FROM TO FILE` writes the findings of a file to `report.json`. With a fourth argument it first fixes the file.
//!
//! The playground runs it under WASI, on files in memory.
#![forbid(unsafe_code)]

use std::env;
use std::fs::File;
use std::path::PathBuf;

use anyhow::{Result, bail};
use migrate::{Migration, Pair, Progress, Rule, Selection, Writing};
use semantics::Rules;
use strum::IntoEnumIterator;

struct Unwatched;

impl Progress for Unwatched {
    fn begin(&self, _: &str, _: Option<usize>) {}

    fn step(&self) {}
}

fn main() -> Result<()> {
    let arguments = Vec::from_iter(env::args().skip(1));
    let [from, to, file, fix @ ..] = &arguments[..] else {
        bail!("usage: migrate-example FROM TO FILE [fix]")
    };
    let migration = Migration {
        pair: &Pair::new(Rules::new(from.parse()?, false), Rules::new(to.parse()?, false)),
        paths: &[PathBuf::from(file)],
        selection: &Selection::default(),
        rules: &Vec::from_iter(Rule::iter()),
        includes_possible: false,
        host_globals: &[],
        writing: if fix.is_empty() { Writing::Nothing } else { Writing::Files },
        helper: None,
        program: None,
        shuffles: false,
        progress: &Unwatched,
    };
    Ok(migration.run()?.write_json(&mut File::create("report.json")?)?)
}
