//! Makes a command shorter while a test holds of it. The test must hold of the command itself.

use crate::OptCommand;

impl OptCommand {
    /// Drops passes until each that is left is needed. Few of many mostly are, so it starts with long runs of them.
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
            // Those that were refused come first in the next list too, and are not tried again.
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
