//! What a pass tells a checker about one round of rewriting. The checker trusts none of it.
//!
//! A round makes one kind of [`Rewrite`]. The function after it is an edited clone of the function before, so a block
//! or value that stays has the same handle in both. Every fact and proof speaks of the function *before*, except in
//! a [`Rewrite::Reuse`].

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
    /// Nothing was found wrong, but these claims could not be settled. They are numbered as the rewrite lists them.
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
    /// This block of the function after is not what the rewrite makes of the function before.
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
    /// This block of the function before must not be copied, removed or entered another way.
    Hazard(Block),
    /// This block of the function after lost an edge, and can be reached in a way that no proof covers.
    Uncovered(Block),
    /// This new branch of the function after may test undef or poison where the function before is defined.
    UndefinedBranch(Value),
    /// This block of the function after has an `!irr_loop`, or an `!llvm.loop` that did not speak of its whole loop before.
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
    /// What its proofs rest on.
    pub facts: Vec<Fact>,
}

/// The kinds of round.
#[derive(Clone, Debug)]
pub enum Rewrite {
    /// Blocks were copied, edges were led to copies or dropped, and unreachable blocks were deleted.
    Copy(Copying),
    /// The graph is the same. Operands were replaced, and instructions without effect were added or deleted.
    /// Each replacement is a claim.
    Replace(Vec<Replacement>),
    /// Blocks were appended to their only predecessors, and edges were led past empty blocks.
    Merge,
    /// The reverse of [`Self::Merge`]: blocks were cut in two, and edges were led through new empty blocks.
    Split,
    /// Selects became phis, under their own handles, behind new branches on their conditions.
    Unfold,
    /// The reverse of [`Self::Unfold`]: blocks without effect were moved above the branches that guarded them.
    Speculate(Vec<Region>),
    /// Instructions that began both sides of a branch were moved above it. Each pair names the one from the side for
    /// true, which stays, and its twin, which is gone. The pairs of one branch are adjacent and in order.
    Hoist(Vec<(Value, Value)>),
    /// Values were replaced by equal ones that are computed earlier, and branches on constants became jumps.
    Reuse(Reuse),
}

/// The steps of [`Rewrite::Reuse`]. No instruction was deleted; phis, addresses and moved loads may have been added,
/// in new blocks on edges too.
#[derive(Clone, Debug, Default)]
pub struct Reuse {
    /// The claims: each instruction that was replaced, with the value of the function after that stands for it.
    pub replaced: Vec<(Value, Value)>,
    /// Each new load, with the load of the function before that it runs ahead of.
    pub moved: Vec<(Value, Value)>,
    /// More claims, numbered after the others: why branches on what is no constant became jumps.
    pub decisions: Vec<Decision>,
}

/// A claim that the condition which a block has lost is a constant at its end.
///
/// Its proof, and the certificate's facts, speak of the function *after*, where equal values have one name.
#[derive(Clone, Debug)]
pub struct Decision {
    /// The block.
    pub block: Block,
    /// The constant.
    pub pattern: u128,
    /// Why the condition, or what replaced it, is that or poison.
    pub proof: Proof,
}

/// One step of [`Rewrite::Speculate`].
#[derive(Clone, Debug)]
pub struct Region {
    /// The block that ended in the first branch. It now does the work of all.
    pub head: Block,
    /// The blocks that are gone, each after its predecessors.
    pub blocks: Vec<Block>,
    /// Those of their phis that are still needed, each with the value of the function after that stands for it.
    pub phis: Vec<(Value, Value)>,
}

/// The steps of [`Rewrite::Copy`].
#[derive(Clone, Debug, Default)]
pub struct Copying {
    /// Each new block, with its original. Their instructions correspond in order.
    pub blocks: Vec<(Block, Block)>,
    /// Each phi that SSA repair added, with the original value whose copies it joins.
    pub phis: Vec<(Value, Value)>,
    /// The claims: why the blocks that lost edges do not need them.
    pub drops: Vec<Drop>,
}

/// A claim that a block, when it is reached along a path, takes one of the edges that it kept.
///
/// The drops of one block must together cover every way to it in the function after.
#[derive(Clone, Debug)]
pub struct Drop {
    /// The block, in the function after.
    pub block: Block,
    /// The edges of the function before that lead to its original, the last first. Empty for any path.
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
    /// The old value is a select, and its condition is poison or chooses the new one, or its other arm gives way.
    Chosen(Proof),
    /// The old value is a phi that reads nothing but the new one and itself.
    OnlyInput,
    /// Both are phis of one block that read the same values.
    SameInputs,
    /// The new value is the same operator on the same operands, with no flag that the old one lacks.
    SameOperation,
}

/// Something that holds whenever a point is reached, or else a value that it names is poison.
#[derive(Clone, Debug)]
pub struct Fact {
    /// Where it holds.
    pub point: Point,
    /// What holds.
    pub statement: Statement,
    /// Why. It may use facts of dominating points, and lower-numbered ones of its own. Beyond an edge of a
    /// [`Proof::Cases`] it may use any fact that dominates that edge, itself included: that is induction.
    pub proof: Proof,
}

/// What a fact says.
#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    /// A value lies in one of some intervals, and has some bits.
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
    /// A sum of values is not negative, or is a multiple of a constant. It names the values that may be poison itself.
    Linear(linear::Invariant),
    /// The point is never reached.
    Unreachable,
}

/// An argument for a goal at a point.
#[derive(Clone, Debug)]
pub enum Proof {
    /// The goal follows from these premises. Each is used at every stage of the way where it is known to hold.
    From(Vec<Premise>),
    /// The goal holds however this dominating block was last entered.
    Cases {
        /// The block.
        join: Block,
        /// A proof for each of its edges from a reachable block.
        cases: Vec<(Edge, Proof)>,
    },
    /// To deny the goal leads to a contradiction in linear arithmetic.
    Linear(linear::Derivation),
}

/// Something that a proof may assume where it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Premise {
    /// A value is what its instruction computed, without undefined behaviour, and what its attributes promise.
    Definition(Value),
    /// An edge was taken, so its source's condition was well defined and selected it.
    Taken(Edge),
    /// A load, a store or a call has run without undefined behaviour.
    Executed(Value),
    /// The fact of this number.
    Fact(usize),
}
