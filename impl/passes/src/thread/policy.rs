//! Which blocks may be copied, and why a path is refused.

use std::cell::OnceCell;
use std::fmt;

use cranelift_entity::EntityRef;
use thimble_ir::{Block, Dominators, Function, LoopNest};

use crate::Loops;

/// The reason why a path was not threaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Refusal {
    Hazard,
    LoopShape,
    TooCostly,
    TooCold,
    OverBudget,
    Speculated,
    OutOfFuel,
}

impl Refusal {
    pub fn name(self) -> &'static str {
        match self {
            Self::Hazard => "Hazard",
            Self::LoopShape => "LoopShape",
            Self::TooCostly => "TooCostly",
            Self::TooCold => "TooCold",
            Self::OverBudget => "OverBudget",
            Self::Speculated => "Speculated",
            Self::OutOfFuel => "OutOfFuel",
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Hazard => "the path has a block that must not be copied, or an edge that cannot be moved",
            Self::LoopShape => "the path would change the shape of a loop, and loops are to be kept",
            Self::TooCostly => "the path is too long to copy",
            Self::TooCold => "the path runs too seldom for its size",
            Self::OverBudget => "the function has grown as much as it may",
            Self::Speculated => "speculation removes the branch without a copy",
            Self::OutOfFuel => "the search has taken as long as it may in this function",
        })
    }
}

pub(super) struct Policy<'a> {
    function: &'a Function,
    /// The blocks whose copies would change a loop's shape, when that matters.
    shapes_a_loop: Vec<bool>,
    /// The loops, if their shape matters.
    kept_loops: Option<&'a LoopNest>,
    /// These two are computed for a block when a path first reaches it.
    can_copy: Vec<OnceCell<bool>>,
    stays_in_loop: Vec<OnceCell<bool>>,
}

impl<'a> Policy<'a> {
    pub fn new(function: &'a Function, dominators: &Dominators, nest: &'a LoopNest, loops: Loops) -> Self {
        let mut shapes_a_loop = vec![false; function.block_bound()];
        if loops == Loops::Keep {
            // In reverse postorder, an irreducible cycle lies between the ends of its retreating edges. None of those
            // blocks is copied.
            let mut irreducible_until = None;
            for &block in dominators.reverse_postorder() {
                if function.incoming(block).len() > 1 {
                    let closing =
                        dominators.entries(function, block).filter(|&edge| dominators.is_retreating(function, edge));
                    irreducible_until =
                        irreducible_until.max(closing.map(|edge| dominators.rank(function.source(edge))).max());
                }
                shapes_a_loop[block.index()] =
                    nest.is_header(block) || irreducible_until >= Some(dominators.rank(block));
            }
            around_perfect_nests(function, nest).for_each(|block| shapes_a_loop[block.index()] = true);
        }
        let unknown = || vec![OnceCell::new(); function.block_bound()];
        let kept_loops = (loops == Loops::Keep).then_some(nest);
        Self { function, shapes_a_loop, kept_loops, can_copy: unknown(), stays_in_loop: unknown() }
    }

    /// Whether a block's branch may be duplicated or split. That must not add an exit to a loop whose shape is kept.
    pub fn may_split_test(&self, block: Block) -> bool {
        let stays =
            |nest: &LoopNest| *self.stays_in_loop[block.index()].get_or_init(|| !nest.is_exiting(self.function, block));
        self.kept_loops.is_none_or(stays)
    }

    /// Why a block must not be copied on a path to `branch`, if it must not.
    pub fn objection(&self, block: Block, branch: Block) -> Option<Refusal> {
        if self.shapes_a_loop[block.index()] || (block != branch && !self.may_split_test(block)) {
            Some(Refusal::LoopShape)
        } else {
            (!self.can_copy[block.index()].get_or_init(|| self.function.can_copy(block))).then_some(Refusal::Hazard)
        }
    }
}

/// The blocks that belong directly to the outer loop of a perfect nest. Such a loop contains exactly one other, and
/// branches only to exit or to skip the inner loop.
fn around_perfect_nests(function: &Function, nest: &LoopNest) -> impl Iterator<Item = Block> {
    let (mut inner_loops, mut tests) = (vec![0; function.block_bound()], vec![0; function.block_bound()]);
    for &block in function.blocks() {
        if let Some(header) = nest.innermost(block) {
            tests[header.index()] += function.outgoing(block).len() - 1;
            nest.outer(header).filter(|_| block == header).inspect(|outer| inner_loops[outer.index()] += 1);
        }
    }
    let is_perfect = move |header: Block| inner_loops[header.index()] == 1 && tests[header.index()] <= 2;
    function.blocks().iter().copied().filter(move |&block| nest.innermost(block).is_some_and(&is_perfect))
}
