//! Prints measurements: a row for each program as it ends, then geometric means, then the worst programs.

use std::collections::BTreeMap;
use std::fmt;

use super::programs::{Group, Program, set_name};
use super::row::{Clocks, Language, MIB, Row};
use super::table::{Table, or_dash, speed_cell};
use super::worst::Worst;
use crate::mode::Mode;

const NAME_WIDTH: usize = 52;
const SPEED_WIDTH: usize = "10.00 (10.00)".len();

/// Which programs a mean covers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Scope {
    /// The five groups of whole programs in plain Lua.
    All,
    /// Those of them that are like applications.
    Applications,
    Group(Group),
}

impl Scope {
    fn containing(group: Group) -> Vec<Self> {
        let own = Self::Group(group);
        match group {
            Group::Objects | Group::Libraries | Group::Programs => vec![own, Self::Applications, Self::All],
            Group::Kernels | Group::Features => vec![own, Self::All],
            Group::Ffi | Group::Modules | Group::Operations => vec![own],
            Group::Footprint | Group::Pauses => Vec::new(),
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => f.write_str("all"),
            Self::Applications => f.write_str("objects + libraries + programs"),
            Self::Group(group) => group.fmt(f),
        }
    }
}

/// The columns of ratios that a report has.
struct Columns<'a> {
    modes: &'a [Mode],
    has_luajit: bool,
}

/// A value for each column. LuaJIT's are `None` for a program that it cannot run.
#[derive(Clone, Debug, PartialEq)]
struct Ratios {
    speeds: Vec<Option<Clocks>>,
    sizes: Vec<Option<f64>>,
}

impl Columns<'_> {
    fn has_no_jit(&self) -> bool {
        self.modes[1..].contains(&Mode::NoJit)
    }

    /// Starts a table whose ratios follow the columns `facts`.
    fn start_table(&self, subject: &str, facts: &[&str]) -> Table {
        let contestants =
            || self.modes.iter().map(Mode::to_string).chain(self.has_luajit.then(|| "LuaJIT".into()));
        let rivals = [self.has_luajit.then_some("LuaJIT"), self.has_no_jit().then_some("no-jit")];
        let duels = rivals.into_iter().flatten().map(|rival| format!("{} / {rival}", self.modes[0]));

        let mut columns = vec![(subject.into(), NAME_WIDTH), ("Lua".into(), 0)];
        columns.extend(facts.iter().map(|&fact| (fact.into(), 0)));
        columns.extend(contestants().chain(duels).map(|heading| (heading, SPEED_WIDTH)));
        columns.extend(contestants().map(|name| (format!("memory {name}"), 0)));
        Table::start(columns)
    }

    fn ratios(&self, row: &Row) -> Ratios {
        let contestants =
            || row.moonphase.iter().copied().map(Some).chain(self.has_luajit.then_some(row.luajit));
        let speeds = contestants()
            .map(|cost| Some(cost?.speed_against(row.reference)))
            .chain(self.has_luajit.then(|| row.speed_against_luajit()))
            .chain(self.has_no_jit().then(|| row.speed_against_no_jit()));
        let sizes = contestants().map(|cost| Some(cost?.peak_bytes / row.reference.peak_bytes));
        Ratios { speeds: speeds.collect(), sizes: sizes.collect() }
    }
}

impl Ratios {
    /// The geometric mean of what each column has.
    fn mean(rows: &[Self]) -> Self {
        let speed = |column: usize| {
            let speeds = || rows.iter().filter_map(|row| row.speeds[column]);
            Some(Clocks {
                wall: geometric_mean(speeds().map(|speed| speed.wall))?,
                processor: geometric_mean(speeds().map(|speed| speed.processor))?,
            })
        };
        let size = |column: usize| geometric_mean(rows.iter().filter_map(|row| row.sizes[column]));
        Self {
            speeds: (0..rows[0].speeds.len()).map(speed).collect(),
            sizes: (0..rows[0].sizes.len()).map(size).collect(),
        }
    }

    fn cells(&self) -> impl Iterator<Item = String> {
        let speeds = self.speeds.iter().map(|speed| speed.map(speed_cell));
        let sizes = self.sizes.iter().map(|size| size.map(|size| format!("{size:.2}")));
        speeds.chain(sizes).map(or_dash)
    }
}

pub struct Report<'a> {
    columns: Columns<'a>,
    programs: Table,
    /// The rows that each mean covers. The flag is set for the held-out programs.
    means: BTreeMap<(Language, Scope, bool), Vec<Ratios>>,
    worst: Worst,
}

impl<'a> Report<'a> {
    pub fn start(modes: &'a [Mode], has_luajit: bool) -> Self {
        println!(
            "Speed as a multiple of the reference's, by wall time and in brackets by processor time (more is"
        );
        println!(
            "better), then peak memory likewise (less is better). The reference is PUC-Lua, or LuaJIT for ffi.\n"
        );
        let columns = Columns { modes, has_luajit };
        let programs = columns.start_table("program", &["reference ms", "reference MiB", "compiler MiB"]);
        Self { columns, programs, means: BTreeMap::new(), worst: Worst::default() }
    }

    pub fn add(&mut self, program: &Program, row: &Row) {
        let ratios = self.columns.ratios(row);
        let facts = [
            program.name.clone(),
            row.language.to_string(),
            format!("{:.2}", row.reference.seconds.wall * 1e3),
            format!("{:.1}", row.reference.peak_bytes / MIB),
            or_dash(row.compiler_mebibytes().map(|size| format!("{size:.1}"))),
        ];
        self.programs.print(facts.into_iter().chain(ratios.cells()));
        for scope in Scope::containing(program.group) {
            self.means.entry((row.language, scope, program.held_out)).or_default().push(ratios.clone());
        }
        self.worst.add(program, row);
    }

    pub fn finish(self) {
        if !self.means.is_empty() {
            println!();
            self.print_means();
        }
        println!();
        self.worst.print();
    }

    fn print_means(&self) {
        let table = self.columns.start_table("geometric mean", &["programs"]);
        for (&(language, scope, held_out), rows) in &self.means {
            let facts =
                [format!("{scope}, {}", set_name(held_out)), language.to_string(), rows.len().to_string()];
            table.print(facts.into_iter().chain(Ratios::mean(rows).cells()));
        }
    }
}

fn geometric_mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let logarithms: Vec<_> = values.map(f64::ln).collect();
    (!logarithms.is_empty()).then(|| (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn speed_is_inverse_time_and_memory_is_not() {
        let columns = Columns { modes: &[Mode::Default, Mode::NoJit], has_luajit: true };
        let row = Row::example([(8.0, 10.0), (1.0, 5.0), (4.0, 2.0), (2.0, 20.0)]);
        let cells: Vec<_> = columns.ratios(&row).cells().collect();
        assert_eq!(cells[..5], ["8.00 (4.00)", "2.00 (2.00)", "4.00 (4.00)", "2.00 (1.00)", "4.00 (2.00)"]);
        assert_eq!(cells[5..], ["0.50", "0.20", "2.00"]);
    }

    #[test]
    fn a_gain_and_an_equal_loss_cancel() {
        let rows = [Some(4.0), None, Some(0.25)].map(|size| Ratios { speeds: Vec::new(), sizes: vec![size] });
        assert!((Ratios::mean(&rows).sizes[0].unwrap() - 1.0).abs() < 1e-12);
    }
}
