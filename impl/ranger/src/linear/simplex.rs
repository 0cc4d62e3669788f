//! Bounds on sums, solved over the rationals by the simplex method of Dutertre and de Moura.
//!
//! Each sum gets its own slack variable, so a constraint is a bound on one unknown, and retracting it costs nothing.
//! The tableau has a row for each basic unknown, with integer coefficients over a common denominator. Non-basic
//! unknowns always have integer values.

use smallvec::{SmallVec, smallvec};

/// How many variables may take part in sums.
const MAX_COLUMNS: usize = 64;
/// Factors stay below this, so that a step of elimination cannot overflow.
pub(super) const MAX_FACTOR: i64 = 1 << 31;
/// Bounds stay below this, so that the value of a row cannot overflow.
pub(super) const MAX_BOUND: i128 = 1 << 88;

/// The index of a variable or a sum.
pub(super) type Unknown = usize;

/// The assertion that set a bound, in the caller's numbering. The bounds of a type have none.
pub(super) type Reason = Option<u32>;

/// Bounds that contradict each other, with their factors: positive for a lower bound, and negative for an upper.
pub(super) type Conflict = Vec<(u32, i128)>;

/// Unknowns with their factors.
type Terms = SmallVec<[(Unknown, i64); 4]>;

/// Why no solution was found.
pub(super) enum Failure {
    Conflict(Conflict),
    /// The numbers or the tableau grew too large, or the fuel ran out.
    Limit,
}

#[derive(Clone, Copy)]
struct Bound {
    limit: i128,
    reason: Reason,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// A variable that does not occur in any sum yet.
    Outside,
    Column(usize),
    Row(usize),
}

#[derive(Clone, Copy)]
struct State {
    /// The current value. For a basic unknown, this is the numerator over its row's denominator.
    value: i128,
    low: Bound,
    high: Bound,
    place: Place,
}

/// `denominator * basic` is the sum of each cell times its column's unknown.
#[derive(Clone)]
struct Row {
    basic: Unknown,
    denominator: i64,
    cells: [i64; MAX_COLUMNS],
}

#[derive(Default)]
pub(super) struct Simplex {
    states: Vec<State>,
    columns: Vec<Unknown>,
    rows: Vec<Row>,
    /// The bounds that unknowns had before they were tightened.
    undo: Vec<(Unknown, Bound, Bound)>,
}

impl Simplex {
    pub fn clear(&mut self) {
        self.states.clear();
        self.columns.clear();
        self.rows.clear();
        self.undo.clear();
    }

    /// Adds a variable. Its limits must include 0.
    pub fn add_variable(&mut self, limits: Option<(i128, i128)>) -> Unknown {
        let (low, high) = limits.unwrap_or((i128::MIN, i128::MAX));
        let bound = |limit| Bound { limit, reason: None };
        self.states.push(State { value: 0, low: bound(low), high: bound(high), place: Place::Outside });
        self.states.len() - 1
    }

    pub fn add_sum(&mut self, terms: &[(Unknown, i64)]) -> Result<Unknown, Failure> {
        let mut row = Row { basic: self.states.len(), denominator: 1, cells: [0; MAX_COLUMNS] };
        for &(variable, factor) in terms {
            if self.states[variable].place == Place::Outside {
                if self.columns.len() == MAX_COLUMNS {
                    return Err(Failure::Limit);
                }
                self.states[variable].place = Place::Column(self.columns.len());
                self.columns.push(variable);
            }
            let factor = Some(factor * row.denominator).filter(|it| it.abs() < MAX_FACTOR).ok_or(Failure::Limit)?;
            match self.states[variable].place {
                Place::Row(other) => row.add(factor, &self.rows[other], self.columns.len())?,
                Place::Column(column) => {
                    row.cells[column] += factor;
                    row.reduce(self.columns.len())?;
                }
                Place::Outside => unreachable!("it was just given a column"),
            }
        }
        let sum = self.add_variable(None);
        self.states[sum].place = Place::Row(self.rows.len());
        self.rows.push(row);
        self.evaluate(self.rows.len() - 1);
        Ok(sum)
    }

    /// The bounds of an unknown. The least and the greatest `i128` stand for none.
    #[inline]
    pub fn bounds(&self, unknown: Unknown) -> (i128, i128) {
        (self.states[unknown].low.limit, self.states[unknown].high.limit)
    }

    /// The value of an unknown, rounded down.
    #[inline]
    pub fn value(&self, unknown: Unknown) -> i128 {
        match self.states[unknown] {
            State { value, place: Place::Row(row), .. } if self.rows[row].denominator > 1 => {
                value.div_euclid(self.rows[row].denominator.into())
            }
            State { value, .. } => value,
        }
    }

    /// The height of the undo stack, to return to with [`Self::loosen_to`].
    pub fn height(&self) -> usize {
        self.undo.len()
    }

    pub fn loosen_to(&mut self, height: usize) {
        for (unknown, low, high) in self.undo.drain(height..).rev() {
            (self.states[unknown].low, self.states[unknown].high) = (low, high);
        }
    }

    pub fn tighten(&mut self, unknown: Unknown, low: i128, high: i128, reason: u32) -> Result<(), Failure> {
        let state = &mut self.states[unknown];
        let against = |bound: Bound, side: i128| {
            Failure::Conflict([(reason, side)].into_iter().chain(bound.reason.map(|it| (it, -side))).collect())
        };
        if low > state.high.limit {
            return Err(against(state.high, 1));
        } else if high < state.low.limit {
            return Err(against(state.low, -1));
        }
        self.undo.push((unknown, state.low, state.high));
        if low > state.low.limit {
            state.low = Bound { limit: low, reason: Some(reason) };
        }
        if high < state.high.limit {
            state.high = Bound { limit: high, reason: Some(reason) };
        }
        if !matches!(state.place, Place::Row(_)) {
            let nearest = state.value.clamp(state.low.limit, state.high.limit);
            self.assign(unknown, nearest);
        }
        Ok(())
    }

    /// Sets the value of a non-basic unknown, and updates the basic ones.
    fn assign(&mut self, unknown: Unknown, value: i128) {
        let change = value - std::mem::replace(&mut self.states[unknown].value, value);
        if let (Place::Column(column), true) = (self.states[unknown].place, change != 0) {
            for row in self.rows.iter().filter(|row| row.cells[column] != 0) {
                self.states[row.basic].value += i128::from(row.cells[column]) * change;
            }
        }
    }

    fn evaluate(&mut self, row: usize) {
        let cells = self.rows[row].cells.iter().zip(&self.columns).filter(|(cell, _)| **cell != 0);
        let value = cells.map(|(&cell, &unknown)| i128::from(cell) * self.states[unknown].value).sum();
        self.states[self.rows[row].basic].value = value;
    }

    /// Finds values within all bounds. Bland's rule, which picks the first eligible unknown, prevents cycling.
    pub fn solve(&mut self, fuel: &mut u32) -> Result<(), Failure> {
        while let Some((row, side)) = self.violated_row() {
            *fuel = fuel.checked_sub(1).ok_or(Failure::Limit)?;
            // The bound that limits how far a column's unknown can move the row toward its violated bound.
            let stop = |column: usize| {
                let (state, rises) = (&self.states[self.columns[column]], self.rows[row].cells[column] * side > 0);
                (if rises { state.high } else { state.low }, state.value)
            };
            let columns = (0..self.columns.len()).filter(|&column| self.rows[row].cells[column] != 0);
            let movable = columns.clone().filter(|&column| stop(column).0.limit != stop(column).1);
            let state = self.states[self.rows[row].basic];
            let broken = if side > 0 { state.low } else { state.high };
            let Some(column) = movable.min_by_key(|&column| self.columns[column]) else {
                let mut conflict = Conflict::new();
                conflict.extend(broken.reason.map(|reason| (reason, (side * self.rows[row].denominator).into())));
                let factor = |column: usize| i128::from(-side * self.rows[row].cells[column]);
                conflict.extend(columns.filter_map(|column| Some((stop(column).0.reason?, factor(column)))));
                return Err(Failure::Conflict(conflict));
            };
            self.pivot(row, column, broken.limit)?;
        }
        Ok(())
    }

    /// The row of the first basic unknown that is out of bounds, with 1 if it must rise and -1 if it must fall.
    fn violated_row(&self) -> Option<(usize, i64)> {
        let side = |(index, row): (usize, &Row)| {
            let State { value, low, high, .. } = &self.states[row.basic];
            let scaled = |bound: &Bound| match row.denominator {
                1 => bound.limit,
                denominator => bound.limit.saturating_mul(denominator.into()),
            };
            let side = i64::from(*value < scaled(low)) - i64::from(*value > scaled(high));
            (side != 0).then_some((index, side))
        };
        self.rows.iter().enumerate().filter_map(side).min_by_key(|&(index, _)| self.rows[index].basic)
    }

    /// Pivots: the column's unknown becomes basic, and the row's unknown becomes non-basic with this value.
    fn pivot(&mut self, index: usize, column: usize, value: i128) -> Result<(), Failure> {
        let (width, entering, row) = (self.columns.len(), self.columns[column], &mut self.rows[index]);
        let (leaving, cell) = (std::mem::replace(&mut row.basic, entering), row.cells[column]);
        row.cells[column] = -std::mem::replace(&mut row.denominator, cell.abs());
        row.cells[..width].iter_mut().for_each(|it| *it *= -cell.signum());
        let solved = row.clone();
        self.columns[column] = leaving;
        self.states[entering].place = Place::Row(index);
        (self.states[leaving].place, self.states[leaving].value) = (Place::Column(column), value);
        for other in 0..self.rows.len() {
            let row = &mut self.rows[other];
            if row.cells[column] != 0 {
                if other != index {
                    let factor = std::mem::take(&mut row.cells[column]);
                    row.add(factor, &solved, width)?;
                }
                self.evaluate(other);
            }
        }
        Ok(())
    }

    /// A sum to branch on, with the floor of its current, fractional value. The sum is an integer in every integer
    /// solution: it is a basic unknown minus the terms of its row that have integer coefficients.
    pub fn fraction(&self) -> Option<(Terms, i128)> {
        let is_fractional =
            |row: &&Row| row.denominator > 1 && self.states[row.basic].value % i128::from(row.denominator) != 0;
        let row = self.rows.iter().filter(is_fractional).min_by_key(|row| (row.denominator, row.basic))?;
        let (mut terms, mut below): (Terms, _) = (smallvec![(row.basic, 1)], self.value(row.basic));
        for (&cell, &unknown) in row.cells.iter().zip(&self.columns) {
            let (low, high) = self.bounds(unknown);
            if cell != 0 && cell % row.denominator == 0 && low != high {
                terms.push((unknown, -cell / row.denominator));
                below -= i128::from(cell / row.denominator) * self.states[unknown].value;
            }
        }
        Some((terms, below))
    }
}

impl Row {
    /// Adds a multiple of another row's unknown to the sum of its cells.
    fn add(&mut self, factor: i64, other: &Self, width: usize) -> Result<(), Failure> {
        self.denominator *= other.denominator;
        for (cell, more) in self.cells[..width].iter_mut().zip(&other.cells) {
            *cell = *cell * other.denominator + factor * more;
        }
        self.reduce(width)
    }

    fn reduce(&mut self, width: usize) -> Result<(), Failure> {
        let (cells, mut divisor) = (&mut self.cells[..width], self.denominator);
        for &cell in cells.iter() {
            let mut rest = cell.abs();
            while rest != 0 && divisor != 1 {
                (divisor, rest) = (rest, divisor % rest);
            }
        }
        if divisor > 1 {
            cells.iter_mut().chain([&mut self.denominator]).for_each(|cell| *cell /= divisor);
        }
        let bits = cells.iter().fold(self.denominator, |bits, cell| bits | cell.abs());
        if bits < MAX_FACTOR { Ok(()) } else { Err(Failure::Limit) }
    }
}
