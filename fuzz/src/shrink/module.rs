//! The steps that shrink what lies around the bodies: other functions, globals, parameters and attributes.

use thimble_ir::{GlobalKind, Symbol};

use super::edit::used_values;
use super::trim::{self, Trimmed};
use super::{Attempt, Shrinker};

impl Shrinker<'_> {
    /// Keeps one body if that is enough, and else drops the functions that nothing calls.
    pub(super) fn drop_functions(&mut self) {
        let globals = self.case.module.globals().iter().rev();
        let bodies = globals.filter(|global| global.kind == GlobalKind::Function && global.is_defined);
        let bodies: Vec<_> = bodies.map(|global| Symbol::Global(global.name.clone())).collect();
        if bodies.len() < 2 {
            return;
        }
        let mut kept = self.case.module.editor();
        self.in_runs(&bodies, |this, dropped| {
            let mut smaller = kept.clone();
            dropped.iter().for_each(|body| smaller.remove(body));
            smaller.remove_unused();
            let attempt = this.attempt(smaller.to_bytes());
            if attempt == Attempt::Kept {
                kept = smaller;
            }
            attempt
        });
        let module = self.case.module.clone();
        if module.functions().len() + module.untouchable().len() > 1 {
            let alone = |function| self.attempt(module.extract(function)) == Attempt::Kept;
            module.functions().iter().any(alone);
        }
    }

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

    /// Drops the unused parameters of functions that nothing calls.
    pub(super) fn drop_parameters(&mut self) {
        for index in 0..self.case.module.functions().len() {
            let function = self.case.module.functions()[index].clone();
            let (name, used) = (&function.signature().name, used_values(&function));
            for (number, _) in function.parameters().iter().enumerate().rev().filter(|(_, one)| !used.contains(one)) {
                let mut editor = self.case.module.editor();
                if editor.is_used(&Symbol::Global(name.clone())) {
                    break;
                }
                editor.remove_parameter(self.case.module.global(name).expect("a function is a global"), number);
                let mut trials = self.case.trials.clone();
                for trial in trials.iter_mut().filter(|trial| trial.function == *name) {
                    trial.input.arguments.remove(number);
                }
                self.attempt_with(editor.to_bytes(), trials);
            }
        }
    }

    /// Drops attributes, flags, and the lines that describe the module.
    pub(super) fn drop_attributes(&mut self) {
        // The trims name the handles of this copy, which reading the text again would change.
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
