//! Prints a Markdown table a row at a time.

use super::row::Clocks;

/// The width of each column. The first column is set to the left, and the others to the right.
pub struct Table(Vec<usize>);

impl Table {
    /// Prints the header. Each heading comes with the least width of its column.
    pub fn start(columns: impl IntoIterator<Item = (String, usize)>) -> Self {
        let (headings, widths): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        let table =
            Self(headings.iter().zip(widths).map(|(heading, width)| width.max(heading.len())).collect());
        table.print(headings);
        let rules: String = table.0[1..].iter().map(|width| "-".repeat(width + 1) + ":|").collect();
        println!("|{}|{rules}", "-".repeat(table.0[0] + 2));
        table
    }

    pub fn print(&self, cells: impl IntoIterator<Item = String>) {
        let padded = cells.into_iter().zip(&self.0).enumerate().map(|(index, (cell, &width))| match index {
            0 => format!(" {cell:<width$} |"),
            _ => format!(" {cell:>width$} |"),
        });
        println!("|{}", padded.collect::<String>());
    }
}

/// A speed by wall time, with that by processor time in brackets.
pub fn speed_cell(speed: Clocks) -> String {
    format!("{:.2} ({:.2})", speed.wall, speed.processor)
}

/// The cell for something that may not have been measured.
pub fn or_dash(cell: Option<String>) -> String {
    cell.unwrap_or_else(|| "-".into())
}
