//! Reads a module and optimizes its functions, either all in memory or one at a time.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::Path;

use thimble_ir::{Function, Module, Rewritten};
use thimble_passes::{Refuted, Report};

use super::advice::Unprepared;
use super::schedule::{self, Optimized};
use crate::input;
use crate::outcome::Failure;

/// An optimized module.
pub struct Run {
    product: Product,
    /// In the module's order.
    pub functions: Vec<Optimized>,
    /// Complete only if nothing was threaded.
    pub unprepared: Unprepared,
}

enum Product {
    Whole(Module),
    Printed(Rewritten),
}

impl Run {
    /// Reads the whole module first, so that several jobs can share its functions.
    pub fn after_reading(
        path: &Path,
        jobs: Option<NonZeroUsize>,
        optimize: impl Fn(&mut Function) -> Result<Report, Box<Refuted>> + Sync,
    ) -> Result<Self, Failure> {
        let (mut module, mut unprepared) = (input::read_module(path)?, Unprepared::default());
        let results = schedule::run(module.functions_mut(), jobs, optimize)?;
        if results.iter().all(|result| result.as_ref().is_ok_and(|report| report.threads == 0)) {
            module.functions().iter().for_each(|function| unprepared.inspect(function));
        }
        let functions = module.functions().iter().zip(results).map(|(it, result)| Optimized::new(it, result)).collect();
        Ok(Self { product: Product::Whole(module), functions, unprepared })
    }

    /// Optimizes each function as soon as it is read, and keeps only its text.
    pub fn while_reading(
        path: &Path,
        optimize: impl Fn(&mut Function) -> Result<Report, Box<Refuted>>,
    ) -> Result<Self, Failure> {
        let (mut has_threads, mut unprepared) = (false, Unprepared::default());
        let inspect = |function: &Function, report: &Report| {
            has_threads |= report.threads > 0;
            if !has_threads {
                unprepared.inspect(function);
            }
        };
        let (rewritten, functions) =
            input::read_with(path, |source| schedule::run_while_reading(source, optimize, inspect))?;
        Ok(Self { product: Product::Printed(rewritten), functions, unprepared })
    }

    /// The module. It has its functions only [`Self::after_reading`].
    pub fn module(&self) -> &Module {
        match &self.product {
            Product::Whole(module) => module,
            Product::Printed(rewritten) => rewritten.outline(),
        }
    }

    /// Writes the optimized module.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        match &self.product {
            Product::Whole(module) => module.write(out),
            Product::Printed(rewritten) => rewritten.write(out),
        }
    }
}
