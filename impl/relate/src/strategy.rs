//! The settings of one search. Most proofs need only the first, which is many times faster than the others.

use thimble_certificate::simulation::Effort;

#[derive(Clone, Copy)]
pub(crate) struct Strategy {
    /// Whether only the values that a change depends on get ranges.
    pub is_focused: bool,
    pub twins: Pairing,
    /// Whether an invariant starts from every value and location that is at hand, and gives up a value's last partner
    /// only after asking the solver.
    pub is_thorough: bool,
    /// Whether a phi of the result may stand for any later computation on the original's phis. So many guesses can
    /// crowd out the right one.
    pub anticipates: bool,
}

/// Which branches of the two functions must be taken together.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pairing {
    /// Each with the other function's next, as after a pass that preserves the CFG.
    All,
    /// Those that look alike. They may look alike by chance.
    Alike,
    None,
}

impl Strategy {
    /// The strategies to try in turn.
    pub fn all(has_same_branches: bool) -> impl Iterator<Item = Self> {
        let twins = if has_same_branches { Pairing::All } else { Pairing::Alike };
        let quick = Self { is_focused: false, twins, is_thorough: false, anticipates: false };
        let thorough = Self { is_thorough: true, ..quick };
        [
            Self { is_focused: true, ..quick },
            Self { twins: Pairing::None, ..quick },
            thorough,
            Self { twins: Pairing::None, ..thorough },
        ]
        .into_iter()
        .chain(has_same_branches.then_some(Self { anticipates: true, ..thorough }))
    }

    pub fn trusts_twins(self) -> bool {
        self.twins != Pairing::None
    }

    /// The effort for showing that an edge is not taken.
    pub fn pruning(self) -> Effort {
        if self.is_thorough { Effort::Thorough } else { Effort::Quick }
    }

    /// The effort for one of many guesses.
    pub fn guessing(self) -> Effort {
        if self.is_thorough { Effort::Quick } else { Effort::Glance }
    }
}
