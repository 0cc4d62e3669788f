//! A function that is reasoned about.

use std::cell::OnceCell;

use thimble_ir::{Definedness, Dominators, Function, Point, Positions, Provenance, Value};

/// A function, with the checker's own analyses of it.
pub struct Subject<'a> {
    /// The function.
    pub function: &'a Function,
    /// Its dominator tree.
    pub dominators: Dominators,
    positions: OnceCell<Positions>,
    definedness: OnceCell<Definedness>,
    /// What its pointers are based on.
    pub provenance: Provenance,
}

impl<'a> Subject<'a> {
    /// Analyses a function, for the most part on demand.
    pub fn new(function: &'a Function) -> Self {
        Self {
            function,
            dominators: Dominators::new(function),
            positions: OnceCell::new(),
            definedness: OnceCell::new(),
            provenance: Provenance::default(),
        }
    }

    /// Where each instruction is in its block.
    pub fn positions(&self) -> &Positions {
        self.positions.get_or_init(|| Positions::new(self.function))
    }

    /// Which values may be `undef` or poison.
    pub fn definedness(&self) -> &Definedness {
        self.definedness.get_or_init(|| Definedness::new(self.function))
    }

    /// Whether every path to a point has computed a value.
    pub fn exists_at(&self, value: Value, point: Point) -> bool {
        self.function.has_value(value) && self.dominators.point_dominates(self.positions().after(value), point)
    }

    /// Whether a value exists at a point, and is an integer or a pointer.
    pub fn is_modelled_at(&self, value: Value, point: Point) -> bool {
        self.exists_at(value, point) && self.function[value].ty.width().is_some()
    }
}
