//! Finds the single programs that do worst in each group, which a mean would hide.

use std::collections::BTreeMap;

use super::programs::{Group, Program, set_name};
use super::row::Row;
use super::table::{Table, or_dash};

const HEADINGS: [&str; 4] = ["against LuaJIT", "against no-jit", "against PUC-Lua", "compiler MiB"];

/// The worst so far in one column.
struct Record {
    /// The greater, the worse.
    badness: f64,
    cell: String,
}

/// A record for each of [`HEADINGS`], by group and by whether its programs are held out.
#[derive(Default)]
pub struct Worst(BTreeMap<(Group, bool), [Option<Record>; 4]>);

impl Worst {
    pub fn add(&mut self, program: &Program, row: &Row) {
        let culprit = format!("{} {}", program.short_name(), row.language);
        let speeds = [row.speed_against_luajit(), row.speed_against_no_jit(), row.speed_against_puc()];
        let speeds = speeds.map(|speed| {
            speed.map(|speed| Record { badness: -speed.wall, cell: format!("{culprit}: {:.2}", speed.wall) })
        });
        let memory = row
            .compiler_mebibytes()
            .map(|size| Record { badness: size, cell: format!("{culprit}: {size:5.1}") });

        let records = self.0.entry((program.group, program.held_out)).or_default();
        for (record, candidate) in records.iter_mut().zip(speeds.into_iter().chain([memory])) {
            let Some(candidate) = candidate else { continue };
            if record.as_ref().is_none_or(|record| candidate.badness > record.badness) {
                *record = Some(candidate);
            }
        }
    }

    pub fn print(&self) {
        let rows = self.rows();
        let width = |column: usize| rows.iter().map(|cells| cells[column].len()).max().unwrap_or(0);
        let headings = ["worst program, by wall time"].into_iter().chain(HEADINGS).enumerate();
        let table = Table::start(headings.map(|(column, heading)| (heading.into(), width(column))));
        rows.into_iter().for_each(|cells| table.print(cells));
    }

    fn rows(&self) -> Vec<Vec<String>> {
        let rows = self.0.iter().map(|(&(group, held_out), records)| {
            let cells =
                records.iter().map(|record| or_dash(record.as_ref().map(|record| record.cell.clone())));
            [format!("{group}, {}", set_name(held_out))].into_iter().chain(cells).collect()
        });
        rows.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::super::programs::Work;
    use super::*;

    #[test]
    fn each_column_has_its_own_worst_program() {
        let mut worst = Worst::default();
        for (name, costs) in [
            ("kernels/slow", [(8.0, 1.0), (4.0, 5.0), (12.0, 4.0), (1.0, 1.0)]),
            ("kernels/large", [(8.0, 1.0), (2.0, 20.0), (1.0, 4.0), (2.0, 1.0)]),
        ] {
            let work = Work::SelfTimed(name.into());
            let program = Program { name: name.into(), group: Group::Kernels, held_out: false, work };
            worst.add(&program, &Row::example(costs));
        }
        assert_eq!(
            worst.rows(),
            [["kernels, tuned", "slow 5.4: 0.25", "large 5.4: 0.50", "slow 5.4: 2.00", "large 5.4:  16.0"]]
        );
    }
}
