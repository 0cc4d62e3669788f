//! The settings of one search. Most proofs need only the first, which is many times faster than the others.

use thimble_certificate::simulation::Effort;

#[derive(Clone, Copy)]
pub(crate) struct Strategy {
    /// Whether only the values that a change depends on get ranges.
    pub is_focused: bool,
    /// Whether branches that look alike must be taken together. They may look alike by chance.
    pub trusts_twins: bool,
    /// Whether an invariant starts from every value and location that is at hand, and gives up a value's last partner
    /// only after asking the solver.
    pub is_thorough: bool,
}

impl Strategy {
    pub const FIRST: Self = Self { is_focused: true, trusts_twins: true, is_thorough: false };

    pub const LATER: [Self; 3] = [
        Self { is_focused: false, trusts_twins: false, is_thorough: false },
        Self { is_focused: false, trusts_twins: true, is_thorough: true },
        Self { is_focused: false, trusts_twins: false, is_thorough: true },
    ];

    /// The effort for showing that an edge is not taken.
    pub fn pruning(self) -> Effort {
        if self.is_thorough { Effort::Thorough } else { Effort::Quick }
    }

    /// The effort for one of many guesses.
    pub fn guessing(self) -> Effort {
        if self.is_thorough { Effort::Quick } else { Effort::Glance }
    }
}
