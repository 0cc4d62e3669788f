//! A certificate that one function refines another which has no handle in common with it, such as another optimizer's
//! result. The checker trusts none of it.
//!
//! The two functions run side by side. A [`CutPoint`] is a place in each, with what holds whenever they are there
//! together. Its steps follow every path on from there, until both return or arrive at a cut point whose invariant then
//! holds. That is induction on the number of arrivals, so loops need no unrolling.

use std::fmt;

use thimble_ir::{Edge, Function, Traits, Value};

/// Whether an instruction calls something other than an intrinsic that has no effect and reads no memory.
///
/// Its result is no function of its operands, as the callee may `freeze` poison. Two such calls may give the same, but
/// need not.
pub fn is_pure_call(function: &Function, value: Value) -> bool {
    function[value].traits() & (Traits::REPEATABLE | Traits::READS) == Traits::REPEATABLE
        && function.call(value).is_some_and(|call| call.intrinsic.is_none())
}

/// One of two functions or modules that are compared. As a number, it indexes a pair of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The original.
    Before,
    /// The result.
    After,
}

impl Side {
    /// The original, then the result.
    pub const BOTH: [Self; 2] = [Self::Before, Self::After];
}

/// The instruction that each function runs next. Neither is a phi or a debug record.
pub type Place = [Value; 2];

/// The whole certificate.
#[derive(Clone, Debug, Default)]
pub struct Simulation {
    /// No two have the same place. The first is where the functions start, and has no invariant.
    pub cut_points: Vec<CutPoint>,
}

/// A place where the two functions meet.
#[derive(Clone, Debug)]
pub struct CutPoint {
    /// Where.
    pub place: Place,
    /// What holds there, of values that exist there. Definitions and dominating tests need not be stated.
    pub invariant: Vec<Statement>,
    /// The tree of paths on, in preorder: after a step that forks, the steps of each of its paths follow in turn.
    pub steps: Vec<Step>,
}

/// Part of an invariant. Every value is the original's, but for the first of [`Self::Stands`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Statement {
    /// A value of the result refines this one of the original.
    Stands(Value, Value),
    /// The first value is the second, with all its poison and `undef`.
    Same(Value, Value),
    /// The first value refines the second.
    Refines(Value, Value),
    /// A value is poison, or in one of these inclusive intervals however `undef` is chosen.
    Within(Value, Vec<(u128, u128)>),
}

/// One move of either function, or of both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// One function runs an instruction that nobody can observe. The original ends this path at `unreachable`.
    Run(Side),
    /// Both run the same instruction on the same operands. A terminator forks, or ends the path.
    Both,
    /// The result runs an instruction that the original has run alone since the last effect, once for each such run.
    CatchUp(Value),
    /// The result runs a load ahead of the original, which must repay it before anything that may not return.
    Borrow,
    /// The original runs the load that the result has run ahead as this one.
    Repay(Value),
    /// From here on, a value of the result counts as this one of the original, which it refines.
    Identify(Value, Value),
    /// One function takes a branch or switch. It forks, unless the condition is a constant.
    Fork(Side),
    /// The result takes a branch or switch, along the only edge that it can.
    Follow(Edge),
    /// The original cannot get here without undefined behaviour.
    Impossible,
    /// Both have moved, and are at a cut point whose invariant holds.
    Arrive,
}

/// Why a step or a certificate is not accepted. None shows that the result is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObstacleKind {
    /// The two instructions are not the same, or the result's promises more.
    Unmatched,
    /// The result's operand of this number is not shown to refine the original's.
    Operand(usize),
    /// It is not shown which way the result branches.
    Direction,
    /// The result's instruction is not shown to be defined.
    Undefined,
    /// The place is not shown to be unreachable.
    Reachable,
    /// A cut point's invariant is not shown to hold.
    Invariant,
    /// A loop of the result promises to end, and the original's does not.
    LoopMark,
    /// One function goes round a loop while the other stands still.
    Stalled,
    /// The search has used its budget.
    Budget,
    /// The certificate names something that is not there, or leaves a path open.
    Malformed,
}

impl fmt::Display for ObstacleKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unmatched => write!(out, "the instructions do not match"),
            Self::Operand(number) => write!(out, "operand {number} is not shown to be the same"),
            Self::Direction => {
                write!(out, "the result's branch is not shown to follow the original's, or to be defined")
            }
            Self::Undefined => write!(out, "the result's instruction may be undefined"),
            Self::Reachable => write!(out, "the place is not shown to be unreachable"),
            Self::Invariant => write!(out, "an invariant is not shown to hold"),
            Self::LoopMark => write!(out, "a loop of the result promises to end, and the original's does not"),
            Self::Stalled => write!(out, "one function goes round a loop while the other waits"),
            Self::Budget => write!(out, "the budget ran out"),
            Self::Malformed => write!(out, "the certificate is malformed"),
        }
    }
}

/// Why a proof stops, and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Obstacle {
    /// Where.
    pub place: Place,
    /// What.
    pub kind: ObstacleKind,
}

impl ObstacleKind {
    /// An obstacle of this kind at a place.
    pub fn at(self, place: Place) -> Obstacle {
        Obstacle { place, kind: self }
    }
}

/// How hard a checker tries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// For one of many guesses, most of which are wrong.
    Glance,
    /// For a step that may well not work.
    Quick,
    /// For what the proof cannot do without.
    Thorough,
}

/// What a value is on a path. Two values with one symbol are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(pub u32);

/// A checker that lets a search try steps, one by one. What the search finds must still be checked as a whole.
pub trait Referee {
    /// The state of one path from a cut point.
    type Path: Path;

    /// Starts at a place, assuming an invariant.
    fn start(&self, place: Place, invariant: &[Statement]) -> Result<Self::Path, ObstacleKind>;

    /// How much it has done so far, in units of roughly a microsecond that do not depend on the machine.
    fn work(&self) -> u64;
}

/// What a step leads to.
pub enum Progress<W> {
    /// The path goes on.
    Going,
    /// These paths go on in its place; none if the path has ended.
    Forked(Vec<W>),
}

/// One path on from a cut point.
pub trait Path: Clone {
    /// Where it is.
    fn place(&self) -> Place;

    /// What a value that exists here is.
    fn symbol(&self, side: Side, value: Value) -> Symbol;

    /// The bit pattern of a symbol that is a constant.
    fn pattern(&self, symbol: Symbol) -> Option<u128>;

    /// Takes a step, or else stays as it is. [`Step::Arrive`] does not look at an invariant.
    fn take(&mut self, step: Step, effort: Effort) -> Result<Progress<Self>, ObstacleKind>;

    /// Whether a statement is shown to hold here.
    fn shows(&self, statement: &Statement, effort: Effort) -> bool;

    /// Values of the original that lead here and go against what the last step had to show; `None` for poison.
    fn example(&self) -> Vec<(Value, Option<u128>)>;
}
