//! The shrinking steps for everything outside function bodies: globals and attributes.

use thimble_ir::Symbol;

use super::trim::{self, Trimmed};
use super::{Attempt, Shrinker};

impl Shrinker<'_> {
    /// Drops the globals, declarations, types and metadata that no body needs, and the comments between them.
    pub(super) fn drop_unused(&mut self) {
        let mut editor = self.case.module.editor();
        editor.remove_unused();
        let smaller = editor.to_bytes();
        if smaller != self.case.module.to_bytes() {
            let mut trials = self.case.trials.clone();
            for trial in &mut trials {
                trial.input.globals.retain(|name| editor.has(&Symbol::Global(name.clone())));
            }
            self.attempt_with(smaller, trials);
        }
    }

    /// Drops attributes, flags, and the lines that describe the module.
    pub(super) fn drop_attributes(&mut self) {
        // The trims refer to the handles of this copy, which reparsing the text would change.
        let mut kept = Trimmed::new(self.case.module.clone());
        self.in_runs(&trim::all(&self.case.module), |this, trims| {
            let mut smaller = kept.clone();
            if trims.iter().filter(|trim| smaller.apply(trim)).count() == 0 {
                return Attempt::Needless;
            }
            let attempt = this.attempt(smaller.to_bytes());
            if attempt == Attempt::Kept {
                kept = smaller;
            }
            attempt
        });
    }
}
