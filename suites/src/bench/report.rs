//! Prints measurements as Markdown tables: a row for each program as it ends, then geometric means.

use std::collections::BTreeMap;

use semantics::LuaVersion;

use super::measure::Row;
use super::programs::{Group, Program};
use crate::mode::Mode;

const NAME_WIDTH: usize = 52;
const MIB: f64 = (1 << 20) as f64;

/// Which programs a mean covers. `None` is the four groups of whole programs; the flag is set for the held-out ones.
type Scope = (LuaVersion, Option<Group>, bool);

pub struct Report {
    /// The headings of the ratios, in the order of [`ratios`].
    headings: Vec<String>,
    has_luajit: bool,
    scopes: BTreeMap<Scope, Vec<Vec<Option<f64>>>>,
}

impl Report {
    pub fn start(modes: &[Mode], has_luajit: bool) -> Self {
        let contestants: Vec<_> =
            modes.iter().map(Mode::to_string).chain(has_luajit.then(|| "LuaJIT".into())).collect();
        let mut headings = contestants.clone();
        headings.extend(has_luajit.then(|| format!("{} / LuaJIT", modes[0])));
        headings.extend(contestants.iter().map(|name| format!("memory {name}")));

        println!(
            "Speed as a multiple of PUC-Lua's (more is better), then peak memory likewise (less is better).\n"
        );
        let report = Self { headings, has_luajit, scopes: BTreeMap::new() };
        report.print_header("program", &["PUC-Lua ms", "PUC-Lua MiB"]);
        report
    }

    pub fn add(&mut self, program: &Program, row: Row) {
        let ratios = ratios(&row, self.has_luajit);
        let (milliseconds, mebibytes) = (row.reference.seconds * 1e3, row.reference.peak_bytes / MIB);
        self.print_row(
            &program.name,
            row.version,
            &format!("{milliseconds:10.2} | {mebibytes:11.1}"),
            &ratios,
        );
        let groups: &[_] = match program.group {
            Group::Footprint | Group::Pauses => &[],
            Group::Modules | Group::Operations => &[Some(program.group)],
            _ => &[Some(program.group), None],
        };
        for &group in groups {
            self.scopes.entry((row.version, group, program.held_out)).or_default().push(ratios.clone());
        }
    }

    pub fn finish(self) {
        if self.scopes.is_empty() {
            return;
        }
        println!();
        self.print_header("geometric mean", &["programs"]);
        for (&(version, group, held_out), rows) in &self.scopes {
            let group = group.map_or("all".into(), |group| group.to_string());
            let name = format!("{group}, {}", if held_out { "held out" } else { "tuned" });
            self.print_row(&name, version, &format!("{:8}", rows.len()), &geometric_means(rows));
        }
    }

    fn print_header(&self, subject: &str, facts: &[&str]) {
        let headings: Vec<_> =
            facts.iter().copied().chain(self.headings.iter().map(String::as_str)).collect();
        let rules: String = headings.iter().map(|heading| "-".repeat(heading.len() + 1) + ":|").collect();
        println!("| {subject:NAME_WIDTH$} | Lua | {} |", headings.join(" | "));
        println!("|{}|-----|{rules}", "-".repeat(NAME_WIDTH + 2));
    }

    fn print_row(&self, name: &str, version: LuaVersion, facts: &str, ratios: &[Option<f64>]) {
        let cells = ratios.iter().zip(&self.headings).map(|(ratio, heading)| {
            format!(" {:>1$} |", ratio.map_or("-".into(), |ratio| format!("{ratio:.2}")), heading.len())
        });
        println!("| {name:NAME_WIDTH$} | {version} | {facts} |{}", cells.collect::<String>());
    }
}

/// LuaJIT's are `None` for a program that it cannot run.
fn ratios(row: &Row, has_luajit: bool) -> Vec<Option<f64>> {
    let luajit = has_luajit.then_some(row.luajit);
    let contestants = || row.moonphase.iter().copied().map(Some).chain(luajit);
    let speeds = contestants().map(|cost| Some(row.reference.seconds / cost?.seconds));
    let over_luajit = luajit.map(|cost| Some(cost?.seconds / row.moonphase[0].seconds));
    let sizes = contestants().map(|cost| Some(cost?.peak_bytes / row.reference.peak_bytes));
    speeds.chain(over_luajit).chain(sizes).collect()
}

/// The geometric mean of what each column has.
fn geometric_means(rows: &[Vec<Option<f64>>]) -> Vec<Option<f64>> {
    let mean = |column: usize| {
        let logarithms: Vec<_> = rows.iter().filter_map(|row| Some(row[column]?.ln())).collect();
        (!logarithms.is_empty()).then(|| (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp())
    };
    (0..rows[0].len()).map(mean).collect()
}

#[cfg(test)]
mod tests {
    use super::super::measure::Cost;
    use super::*;

    #[test]
    fn speed_is_inverse_time_and_memory_is_not() {
        let cost = |seconds, peak_bytes| Cost { seconds, peak_bytes };
        let (reference, moonphase, luajit) = (cost(8.0, 10.0), vec![cost(1.0, 5.0)], Some(cost(2.0, 20.0)));
        assert_eq!(
            ratios(&Row { version: LuaVersion::V54, reference, moonphase, luajit }, true),
            [8.0, 4.0, 2.0, 0.5, 2.0].map(Some)
        );
    }

    #[test]
    fn a_gain_and_an_equal_loss_cancel() {
        assert!(
            (geometric_means(&[vec![Some(4.0)], vec![None], vec![Some(0.25)]])[0].unwrap() - 1.0).abs()
                < 1e-12
        );
    }
}
