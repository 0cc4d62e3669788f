//! The modules that `thimble check` compares.

use thimble_fuzz::External;
use thimble_ir::Module;
use thimble_validate::Pairing;

use super::Question;
use crate::input::{self, display_name, is_standard, read_module};
use crate::outcome::Failure;

/// An original and a result, or one module that has both.
pub struct Sources {
    before: Module,
    after: Option<Module>,
    /// What messages call the original.
    name: String,
}

impl Sources {
    /// Reads the files, and runs the optimizer if there is one.
    pub fn read(question: &Question) -> Result<Self, Failure> {
        let path = question.before.as_deref().expect("the flags require it");
        if is_standard(path) && question.after.as_deref().is_some_and(is_standard) {
            return Err(Failure::new("only one of BEFORE and AFTER can be standard input"));
        }
        let before = read_module(path)?;
        let after = match (&question.after, &question.against) {
            (Some(path), _) => Some(read_module(path)?),
            (_, Some(command)) => {
                let mut optimizer = External::new(command, question.timeout);
                optimizer.to_text = input::to_text;
                Some(
                    optimizer
                        .run(&before)
                        .map_err(|cause| Failure::new(format_args!("the command failed: {cause}")))?,
                )
            }
            _ => None,
        };
        Ok(Self { before, after, name: display_name(path) })
    }

    pub fn modules(&self) -> [&Module; 2] {
        [&self.before, self.after.as_ref().unwrap_or(&self.before)]
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn has_two_modules(&self) -> bool {
        self.after.is_some()
    }

    pub(super) fn pairing(&self) -> Pairing {
        if self.has_two_modules() { Pairing::of_modules(self.modules()) } else { Pairing::within(&self.before) }
    }
}
