//! The forward rows on arcs, for people to read.

use std::fmt;

use thimble_word::Operator;

use crate::{Key, Suite, Table, Totals};

/// A Markdown table of the mean sizes of results: the best, Thimble's and another compiler's.
pub struct Summary<'a> {
    /// Thimble's measurements. An operator that they lack is left out.
    pub own: &'a Table,
    /// The other compiler's.
    pub other: &'a Table,
    /// The heading of its columns.
    pub other_name: &'a str,
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.other_name;
        write_row(out, "operator", &["i4 best", "Thimble", name, "i8 best", "Thimble", name])?;
        writeln!(out, "|{:-<21}|{}", "", "--------:|".repeat(6))?;
        for operator in Operator::all() {
            let keys = [Suite::Arcs4, Suite::Arcs8].map(|suite| Key::new(operator, Key::FORWARD, suite));
            if keys.iter().any(|key| self.own.get(key).is_some()) {
                write_row(out, &operator.to_string(), keys.map(|key| self.cells(&key)).as_flattened())?;
            }
        }
        Ok(())
    }
}

impl Summary<'_> {
    fn cells(&self, key: &Key) -> [String; 3] {
        let (own, other) = (self.own.get(key), self.other.get(key));
        [own.map(Totals::best_mean), own.map(Totals::mean), other.map(Totals::mean)]
            .map(|mean| mean.map_or("-".to_owned(), |mean| format!("{mean:.2}")))
    }
}

fn write_row(out: &mut fmt::Formatter<'_>, label: &str, cells: &[impl fmt::Display]) -> fmt::Result {
    write!(out, "| {label:19} |")?;
    cells.iter().try_for_each(|cell| write!(out, "{cell:>8} |"))?;
    writeln!(out)
}
