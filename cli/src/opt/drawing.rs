//! `--dot`: the graphs of each changed function before and after, with its threads marked.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use thimble_certificate::{Certificate, Checker};
use thimble_ir::{Function, Module, Quoted};

use crate::picture::dot;
use crate::picture::threads::{History, Witness};

/// The history of each function that was changed, by its name.
#[derive(Default)]
pub struct Drawing(Mutex<HashMap<Arc<str>, History>>);

impl Drawing {
    /// Runs an optimizer, and records the rounds that its checker proves. Without a checker, no threads are recorded.
    pub fn watch<T>(
        &self,
        function: &mut Function,
        checker: Option<&mut dyn Checker>,
        optimize: impl FnOnce(&mut Function, Option<&mut dyn Checker>) -> T,
    ) -> T {
        let mut history = History::new(function);
        let see = |before: &Function, after: &Function, it: &Certificate| history.enter(before, after, it);
        let mut witness = checker.map(|checker| Witness(checker, see));
        let result = optimize(function, witness.as_mut().map(|witness| witness as &mut dyn Checker));
        if function.is_edited() {
            self.0.lock().expect("inserting does not panic").insert(function.signature().name.clone(), history);
        }
        result
    }

    /// Writes a `digraph` for each, in the module's order.
    pub fn write(&self, out: &mut impl Write, module: &Module) -> io::Result<()> {
        let histories = self.0.lock().expect("inserting does not panic");
        module.functions().iter().try_for_each(|function| {
            let name = &function.signature().name;
            let Some(history) = histories.get(name) else { return Ok(()) };
            dot::write(out, &format!("@{}", Quoted(name)), &history.graphs(function, None))
        })
    }
}
