//! The certificate that a pass gives a checker to justify one round of rewriting. The checker trusts none of it.
//!
//! A round makes one kind of [`Rewrite`]. The function after it is an edited clone of the function before, so a block
//! or value that survives has the same handle in both. Every fact and proof is about the function *before*, except in a
//! [`Rewrite::Reuse`].

pub mod linear;
pub mod simulation;

use std::fmt;

use thimble_ir::{Block, Edge, Function, Point, Value};
use thimble_word::Relation;

/// Judges rewrites. Passes know the oracle only through this trait.
pub trait Checker {
    /// Whether the certificate shows that `after` refines `before`.
    fn check(&mut self, before: &Function, after: &Function, certificate: &Certificate) -> Verdict;
}

/// What a checker found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The function after refines the function before.
    Proved,
    /// Nothing was refuted, but these claims were not proved. They are numbered as the rewrite lists them.
    Unknown(Vec<usize>),
    /// The certificate is wrong, or the function after differs in a way that it does not declare.
    Refuted(Refutation),
}

/// Why a rewrite was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refutation {
    /// The function after is not valid IR.
    Invalid(String),
    /// The certificate names something that does not exist, or does not exist there.
    Malformed(&'static str),
    /// The signature or the entry differs.
    ChangedInterface,
    /// This block of the function after is not what the declared rewrite produces from the function before.
    ChangedBlock(Block),
    /// This instruction of the function after differs from its original, or has none.
    ChangedInstruction(Value),
    /// This instruction of the function before is gone, and has an effect.
    LostInstruction(Value),
    /// An instruction of the function after reads the wrong value, or an outdated copy of the right one.
    WrongOperand {
        /// The instruction.
        user: Value,
        /// What it reads.
        operand: Value,
    },
    /// This block of the function before must not be copied, removed or entered through a different edge.
    Hazard(Block),
    /// This block of the function after lost an edge, and can be reached in a way that no proof covers.
    Uncovered(Block),
    /// This new branch of the function after may test undef or poison where the function before is defined.
    UndefinedBranch(Value),
    /// This block of the function after has an `!irr_loop`, or an `!llvm.loop` that did not apply to the whole of its
    /// loop before.
    StrayLoopMark(Block),
    /// The claim of this number does not follow from its premises.
    FalseClaim(usize),
    /// The fact of this number does not follow from its premises.
    FalseFact(usize),
}

impl fmt::Display for Refutation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(cause) => write!(out, "the result is not valid IR: {cause}"),
            Self::Malformed(cause) => write!(out, "the certificate is malformed: {cause}"),
            Self::ChangedInterface => write!(out, "the signature or the entry block changed"),
            Self::ChangedBlock(block) => write!(out, "block {block} changed in a way that no step declares"),
            Self::ChangedInstruction(value) => write!(out, "instruction {value} differs from its original"),
            Self::LostInstruction(value) => write!(out, "instruction {value} has an effect and is gone"),
            Self::WrongOperand { user, operand } => write!(out, "instruction {user} must not read {operand}"),
            Self::Hazard(block) => write!(out, "block {block} must not be copied, removed or entered another way"),
            Self::Uncovered(block) => write!(out, "block {block} lost an edge, and no proof covers some way to it"),
            Self::UndefinedBranch(branch) => write!(out, "branch {branch} may test undef or poison"),
            Self::StrayLoopMark(latch) => write!(out, "block {latch} has the metadata of another loop"),
            Self::FalseClaim(number) => write!(out, "claim {number} does not follow from its premises"),
            Self::FalseFact(number) => write!(out, "fact {number} does not follow from its premises"),
        }
    }
}

/// One round of rewriting, and why it is right.
#[derive(Clone, Debug)]
pub struct Certificate {
    /// What was done.
    pub rewrite: Rewrite,
    /// The facts that its proofs use.
    pub facts: Vec<Fact>,
}

/// The kinds of round.
#[derive(Clone, Debug)]
pub enum Rewrite {
    /// Blocks were copied, edges were redirected to copies or dropped, and unreachable blocks were deleted.
    Copy(Copying),
    /// The CFG is unchanged. Operands were replaced, and instructions without side effects were added or deleted. Each
    /// replacement is a claim.
    Replace(Vec<Replacement>),
    /// Blocks were appended to their only predecessors, and edges were redirected around empty blocks.
    Merge,
    /// The reverse of [`Self::Merge`]: blocks were split in two, and edges were split by new empty blocks.
    Split,
    /// Selects were turned into branches on their conditions and phis. Each phi has the handle of its select.
    Unfold,
    /// The reverse of [`Self::Unfold`]: blocks without effect were moved above the branches that guarded them.
    Speculate(Vec<Region>),
    /// Identical instructions at the start of both successors of a branch were hoisted above it. Each pair names the
    /// one from the true successor, which is kept, and the one from the false successor, which is deleted. The pairs of
    /// one branch are adjacent and in order.
    Hoist(Vec<(Value, Value)>),
    /// Values were replaced by equal ones that are computed earlier, and branches on constants became jumps.
    Reuse(Reuse),
}

/// The steps of [`Rewrite::Reuse`]. No instruction was deleted; phis, addresses and moved loads may have been added,
/// in new blocks on edges too.
#[derive(Clone, Debug, Default)]
pub struct Reuse {
    /// The claims: each instruction that was replaced, with its replacement in the function after.
    pub replaced: Vec<(Value, Value)>,
    /// Each new load, paired with the later load of the function before that it anticipates.
    pub moved: Vec<(Value, Value)>,
    /// Further claims, numbered after the others. They justify turning branches on non-constant conditions into jumps.
    pub decisions: Vec<Decision>,
}

/// A claim that the condition of a branch which was turned into a jump is constant at the end of its block.
///
/// Its proof, and the certificate's facts, are about the function *after*, where equal values have one name.
#[derive(Clone, Debug)]
pub struct Decision {
    /// The block.
    pub block: Block,
    /// The constant.
    pub pattern: u128,
    /// The proof that the condition, or the value that replaced it, is that constant or poison.
    pub proof: Proof,
}

/// One step of [`Rewrite::Speculate`].
#[derive(Clone, Debug)]
pub struct Region {
    /// The block that ended in the first branch. It now holds the instructions of the whole region.
    pub head: Block,
    /// The blocks that are gone, each after its predecessors.
    pub blocks: Vec<Block>,
    /// The phis of those blocks that are still needed, each with its replacement in the function after.
    pub phis: Vec<(Value, Value)>,
}

/// The steps of [`Rewrite::Copy`].
#[derive(Clone, Debug, Default)]
pub struct Copying {
    /// Each new block, with its original. Their instructions correspond in order.
    pub blocks: Vec<(Block, Block)>,
    /// Each phi that SSA repair added, with the original value whose copies it merges.
    pub phis: Vec<(Value, Value)>,
    /// The claims: why the blocks that lost edges do not need them.
    pub drops: Vec<Drop>,
}

/// A claim that a block, when it is reached along a given path, takes one of the edges that it kept.
///
/// The drops of one block must together cover every path to it in the function after.
#[derive(Clone, Debug)]
pub struct Drop {
    /// The block, in the function after.
    pub block: Block,
    /// The edges of the function before that lead to the block's original, in reverse order. Empty means any path.
    pub path: Vec<Edge>,
    /// Why the claim holds at the end of that path.
    pub proof: Proof,
}

/// A claim that one value may be read in place of another.
#[derive(Clone, Debug)]
pub struct Replacement {
    /// The value of the function before.
    pub old: Value,
    /// The value of the function after. It may be replaced in turn.
    pub new: Value,
    /// The one instruction and operand number that this is for, or `None` for any use.
    pub only: Option<(Value, usize)>,
    /// Why it is right.
    pub reason: Reason,
}

/// Why a value may be replaced.
#[derive(Clone, Debug)]
pub enum Reason {
    /// The old value is poison, or the new one is well defined and equal to it.
    Equal(Proof),
    /// The old value is a select and the new one is one of its arms. Either the condition is poison or selects that
    /// arm, or that arm refines the other, as it does if the other is poison.
    Chosen(Proof),
    /// The old value is a phi that reads nothing but the new one and itself.
    OnlyInput,
    /// Both are phis of one block that read the same values.
    SameInputs,
    /// The new value is the same operator on the same operands, with no flag that the old one lacks.
    SameOperation,
}

/// A statement that holds whenever a program point is reached, unless a value that it names is poison.
#[derive(Clone, Debug)]
pub struct Fact {
    /// Where it holds.
    pub point: Point,
    /// What holds.
    pub statement: Statement,
    /// The proof. It may use the facts of dominating points, and lower-numbered facts of the same point. In the case
    /// for an edge of a [`Proof::Cases`] it may use any fact that dominates that edge, including this one, which makes
    /// it a proof by induction.
    pub proof: Proof,
}

/// What a fact says.
#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    /// A value lies in one of these intervals, and has these known bits.
    Within {
        /// The value.
        value: Value,
        /// Inclusive intervals of bit patterns.
        intervals: Vec<(u128, u128)>,
        /// The bits that are clear.
        zeros: u128,
        /// The bits that are set.
        ones: u128,
    },
    /// The left value stands in a relation to the right.
    Related(Value, Relation, Value),
    /// A sum of values is non-negative, or is a multiple of a constant. The invariant has its own list of the values
    /// that may be poison.
    Linear(linear::Invariant),
    /// The point is never reached.
    Unreachable,
}

/// A proof of a goal at a program point.
#[derive(Clone, Debug)]
pub enum Proof {
    /// The goal follows from these premises. Each is used at every stage of the path at which it is known to hold.
    From(Vec<Premise>),
    /// A case split: the goal holds whichever edge last entered this dominating block.
    Cases {
        /// The block.
        join: Block,
        /// A proof for each of its edges from a reachable block.
        cases: Vec<(Edge, Proof)>,
    },
    /// The negation of the goal leads to a contradiction in linear arithmetic.
    Linear(linear::Derivation),
}

/// Something that a proof may assume where it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Premise {
    /// A value equals what its instruction computed, that instruction had no undefined behaviour, and the value's
    /// attributes hold.
    Definition(Value),
    /// An edge was taken, so its source's condition was well defined and selected it.
    Taken(Edge),
    /// A load, a store or a call has run without undefined behaviour.
    Executed(Value),
    /// The fact of this number.
    Fact(usize),
}
