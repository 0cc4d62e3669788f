//! The settings of one search. Most proofs need only the first, which is many times faster than the others.

use thimble_certificate::simulation::Effort;

use crate::focus::Scope;

/// The work that a hasty strategy may take however small the function is.
const LEAST_ALLOWANCE: u64 = 10_000;

#[derive(Clone, Copy)]
pub(crate) struct Strategy {
    pub scope: Scope,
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
    /// The hasty strategies, to try first, each with the work that it may take for a function of so many instructions.
    pub fn hasty(has_same_branches: bool, size: u64) -> [(Self, u64); 2] {
        let allowance = |per_instruction: u64| LEAST_ALLOWANCE + per_instruction * size;
        [(Scope::Nothing, allowance(150)), (Scope::Edits, allowance(400))]
            .map(|(scope, work)| (Self { scope, ..Self::quick(has_same_branches) }, work))
    }

    /// The other strategies, to try in turn.
    pub fn patient(has_same_branches: bool) -> impl Iterator<Item = Self> {
        let quick = Self::quick(has_same_branches);
        let thorough = Self { is_thorough: true, ..quick };
        [
            Self { scope: Scope::Changes, ..quick },
            Self { twins: Pairing::None, ..quick },
            thorough,
            Self { twins: Pairing::None, ..thorough },
        ]
        .into_iter()
        .chain(has_same_branches.then_some(Self { anticipates: true, ..thorough }))
    }

    fn quick(has_same_branches: bool) -> Self {
        let twins = if has_same_branches { Pairing::All } else { Pairing::Alike };
        Self { scope: Scope::Everything, twins, is_thorough: false, anticipates: false }
    }

    /// Whether it makes few guesses, and gives up at the first obstacle.
    pub fn is_hasty(self) -> bool {
        matches!(self.scope, Scope::Nothing | Scope::Edits)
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
