//! Reduces a command while a predicate still holds for it. The predicate must hold for the initial command.

use crate::OptCommand;

impl OptCommand {
    /// Removes passes until each remaining one is needed. Usually only a few are, so it starts by removing long runs.
    pub fn shrink(&self, holds: &mut dyn FnMut(&Self) -> bool) -> Self {
        let mut kept: Vec<usize> = (0..self.passes().count()).collect();
        let with = |kept: &[usize]| self.keeping(|number| kept.binary_search(&number).is_ok());
        // The last pass is the likeliest to be enough.
        if kept.len() > 2 && holds(&with(&kept[kept.len() - 1..])) {
            kept.drain(..kept.len() - 1);
        }
        let mut length = kept.len().div_ceil(2);
        while length > 0 {
            let (count, mut start) = (kept.len(), 0);
            while start < kept.len() {
                let fewer = [&kept[..start], &kept[kept.len().min(start + length)..]].concat();
                if holds(&with(&fewer)) { kept = fewer } else { start += length }
            }
            length = if length == 1 && kept.len() < count { 1 } else { length / 2 };
        }
        with(&kept)
    }

    /// Drops the adaptors and parameters that are not needed.
    pub fn simplify(&self, holds: &mut dyn FnMut(&Self) -> bool) -> Self {
        let mut command = self.clone();
        for index in 0..self.stages.len() {
            // Simplifications that were rejected also come first in the next list, so they are skipped.
            let mut refused = 0;
            while let Some(pipeline) = command.stages[index].pipeline.simplifications().into_iter().nth(refused) {
                let mut simpler = command.clone();
                simpler.stages[index].pipeline = pipeline;
                if holds(&simpler) { command = simpler } else { refused += 1 }
            }
        }
        command
    }
}
