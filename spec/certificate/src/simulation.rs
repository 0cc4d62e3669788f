//! A certificate that one function refines another which has no handle in common with it, such as another optimizer's
//! result. The checker trusts none of it.
//!
//! The two functions run side by side. A [`CutPoint`] is a place in each, with what holds whenever they are there
//! together. Its steps follow every path on from there, until both return or arrive at a cut point whose invariant then
//! holds. That is induction on the number of arrivals, so loops need no unrolling.

use std::fmt;

use thimble_ir::{AttachmentKind, Edge, Function, MetadataKind, Role, Traits, Type, Value};
use thimble_semantics::{Call, Special, Typed};
use thimble_word::Operator;

/// Whether an instruction calls something other than an intrinsic that has no effect and reads no memory.
///
/// Its result is no function of its operands, as the callee may `freeze` poison. Two such calls may give the same, but
/// need not.
pub fn is_pure_call(function: &Function, value: Value) -> bool {
    function[value].traits() & (Traits::REPEATABLE | Traits::READS) == Traits::REPEATABLE
        && function.call(value).is_some_and(|call| call.intrinsic.is_none())
}

/// Whether an instruction is a `call` of `llvm.assume`, with or without bundles, and has no other effect.
pub fn is_assumption(function: &Function, value: Value) -> bool {
    function.special(value) == Some(Special::Assume) && function[value].traits() == Traits::EFFECT
}

/// Whether an instruction is a call of `llvm.experimental.guard`, which returns only if its first argument is true.
pub fn is_guard(function: &Function, value: Value) -> bool {
    let node = &function[value];
    function.special(value) == Some(Special::Guard)
        && !node.traits().contains(Traits::TERMINATOR)
        && (node.ty, function[node.operands[0]].ty) == (Type::Void, Type::BOOLEAN)
}

/// Whether a call may not return, but otherwise does what it has done before if its operands and memory are the same.
pub fn is_repeated_if_it_returns(function: &Function, value: Value) -> bool {
    let (environment, traits) = (function.signature().environment, function[value].traits());
    let is_plain = |call: &Call| {
        call.intrinsic.is_none()
            && !call.returns_new_object()
            && !call.site.values().any(|it| it.type_of(Typed::ByValue).is_some())
    };
    traits - Traits::READS == Traits::EFFECT
        && function.call(value).is_some_and(is_plain)
        && !(environment.is_strict || environment.is_coroutine || matches!(function[value].ty, Type::Token(_)))
}

/// What an access promises of other accesses; the first needs no scope.
pub const OF_ACCESS: [MetadataKind; 6] = {
    use MetadataKind::*;
    [Tbaa, AliasScope, NoAlias, InvariantLoad, NonTemporal, AccessGroup]
};
/// What a load promises of the value that it reads.
pub const OF_CONTENTS: [MetadataKind; 7] = {
    use MetadataKind::*;
    [NoUndef, Range, NonNull, Align, NoFloatClass, Dereferenceable, DereferenceableOrNull]
};

/// Whether an instruction is a load or a store that either function may run alone: it is neither volatile nor atomic,
/// and has no metadata but what the checker follows.
pub fn is_plain_access(function: &Function, value: Value) -> bool {
    let is_followed = |kind: &AttachmentKind| {
        let is_among = |kinds: &[MetadataKind]| kinds.iter().any(|&it| kind.is(it));
        kind.role() == Role::Hint || is_among(&OF_ACCESS) || function.is_load(value) && is_among(&OF_CONTENTS)
    };
    function.access(value).is_some_and(|(_, access)| access.plain && access.size.is_some_and(|size| size > 0))
        && function[value].attachments.iter().all(|attachment| is_followed(&attachment.kind))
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

    /// The one that this is not.
    pub fn other(self) -> Self {
        Self::BOTH[1 - self as usize]
    }
}

/// The instruction that each function runs next. Neither is a phi or a debug record.
pub type Place = [Value; 2];

/// The whole certificate.
#[derive(Clone, Debug, Default)]
pub struct Simulation {
    /// No two have the same place. The first is where the functions start, and has no invariant.
    pub cut_points: Vec<CutPoint>,
    /// Whether it holds only if no argument, loaded value or result of a call is `undef`.
    pub assumes_defined_inputs: bool,
}

/// A place where the two functions meet.
#[derive(Clone, Debug)]
pub struct CutPoint {
    /// Where.
    pub place: Place,
    /// What holds there. Definitions and dominating tests need not be stated.
    pub invariant: Vec<Statement>,
    /// Why neither function goes on for ever while the other waits here.
    pub rank: Rank,
    /// The tree of paths on, in preorder: after a step that forks, the steps of each of its paths follow in turn.
    pub steps: Vec<Step>,
}

/// What must fall on a path on which only one function moves.
///
/// Such a path may lead to a lower level. On one level it must lower the measure or, if neither end has one, keep the
/// original in a loop that is undefined unless it ends.
#[derive(Clone, Debug, Default)]
pub struct Rank {
    /// The level.
    pub level: u32,
    /// An unsigned integer.
    pub measure: Option<Expr>,
}

/// Something that the original has at a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Name {
    /// A value. If it does not exist there, it is what its computation or its load would give if it ran there.
    Value(Value),
    /// What memory holds where a load or store would go. For a load it is what that would read, so it may rest on the
    /// load's promises of what it does not overlap.
    Contents(Value),
}

/// A computation on what the original has.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    /// A value, or memory.
    Name(Name),
    /// An integer of this width.
    Constant(u32, u128),
    /// An operator, with the width of its result. It is not `freeze`.
    Operation(Operator, u32, Vec<Expr>),
}

impl From<Value> for Expr {
    fn from(value: Value) -> Self {
        Self::Name(Name::Value(value))
    }
}

impl Expr {
    /// The names in it, from left to right.
    pub fn names(&self) -> Vec<Name> {
        match self {
            Self::Name(name) => vec![*name],
            Self::Constant(..) => Vec::new(),
            Self::Operation(_, _, operands) => operands.iter().flat_map(Self::names).collect(),
        }
    }
}

/// Part of an invariant. Unless one says otherwise, the result's memory refines the original's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Statement {
    /// A value of the result refines an expression.
    Stands(Value, Expr),
    /// The first is the second, with all its poison and `undef`.
    Same(Name, Expr),
    /// The first refines the second.
    Refines(Expr, Expr),
    /// An expression is poison, or in one of these inclusive intervals however `undef` is chosen.
    Within(Expr, Vec<(u128, u128)>),
    /// An expression is neither poison nor `undef`.
    Defined(Expr),
    /// The original has made this load or store, or one like it, where it would go now; and the object is still there.
    /// After a store, its bytes are also still all poison or all not.
    Accessible(Value),
    /// The two memories may differ where this store of the original would go, or in all of this alloca.
    Differs(Value),
}

/// One move of either function, or of both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// One function runs an instruction that nobody can observe yet. The original ends this path at `unreachable`.
    Run(Side),
    /// Both run the same instruction on the same operands. A terminator forks, or ends the path.
    Both,
    /// The result runs a call that the original has run alone since the last effect, once for each such run.
    Share(Value),
    /// The next access of a function goes where this one of the other function last went, though by another computation.
    Equate(Side, Value),
    /// The original's `freeze` chooses to give this value.
    Choose(Side, Value),
    /// The original runs an instruction on constants, and makes the plainest choice: no flag of it changes the result,
    /// and a NaN is the preferred one.
    Fold,
    /// The original's open choices are such that this value of the result refines this one of its own.
    Resolve(Value, Value),
    /// From here on, a value of the result counts as this one of the original, which it refines.
    Identify(Value, Value),
    /// One function takes a branch or switch. It forks, unless the condition is a constant.
    Fork(Side),
    /// The result takes a branch or switch whose condition may be poison, or runs a division that may be undefined.
    /// That must be ruled out before anything that may not return.
    Venture,
    /// The result takes a branch or switch, along the only edge that it can.
    Follow(Edge),
    /// The original cannot get here without undefined behaviour.
    Impossible,
    /// The two are at a cut point whose invariant holds.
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
    /// This earlier instruction of the result, such as a load, is not shown to be defined.
    Doubt(Value),
    /// What this instruction has written may be seen, and the other function is not shown to have written the same.
    Memory(Side, Value),
    /// The place is not shown to be unreachable.
    Reachable,
    /// A cut point's invariant is not shown to hold.
    Invariant,
    /// A loop of the result promises to end, and the original's does not.
    LoopMark,
    /// The original starts the life of an alloca again, and the result does not.
    Lifetime,
    /// One function goes round a loop while the other stands still, and it is not shown to end.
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
            Self::Doubt(_) => {
                write!(out, "the result runs an instruction that may be undefined where the original is not")
            }
            Self::Memory(Side::Before, _) => write!(out, "the result's memory may lack what the original has written"),
            Self::Memory(Side::After, _) => write!(out, "the original's memory may lack what the result has written"),
            Self::Reachable => write!(out, "the place is not shown to be unreachable"),
            Self::Invariant => write!(out, "an invariant is not shown to hold"),
            Self::LoopMark => write!(out, "a loop of the result promises to end, and the original's does not"),
            Self::Lifetime => write!(out, "the result lacks the start of an alloca's lifetime"),
            Self::Stalled => write!(out, "a loop that only one function has is not shown to end"),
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

/// Which functions have moved on a path, and so what its arrival needs of the [`Rank`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    /// Both have.
    Both,
    /// Only the original has, in a loop that is undefined unless it ends.
    Ending,
    /// Only one has, or neither.
    Stalled,
}

/// One path on from a cut point.
pub trait Path: Clone {
    /// Where it is.
    fn place(&self) -> Place;

    /// What a value that exists here is.
    fn symbol(&self, side: Side, value: Value) -> Symbol;

    /// What an expression is here. `None` if it is malformed, or reads memory of which nothing is known.
    fn evaluate(&self, expr: &Expr) -> Option<Symbol>;

    /// The bit pattern of a symbol that is a constant.
    fn pattern(&self, symbol: Symbol) -> Option<u128>;

    /// A key that two pointers share if they are the same sum of the same parts.
    fn address(&self, pointer: Symbol) -> (u32, i64);

    /// Takes a step, or else stays where it is. [`Step::Arrive`] looks at neither an invariant nor a rank.
    fn take(&mut self, step: Step, effort: Effort) -> Result<Progress<Self>, ObstacleKind>;

    /// Whether a statement is shown to hold here.
    fn shows(&self, statement: &Statement, effort: Effort) -> bool;

    /// The instructions that the result has run, and that are not yet shown to be defined.
    fn doubts(&self) -> Vec<Value>;

    /// The instructions whose writes the other function has not made, but for those that some statements allow.
    fn unmatched_writes(&self, invariant: &[Statement]) -> Vec<(Side, Value)>;

    /// Which functions have moved.
    fn motion(&self) -> Motion;

    /// Whether the second measure is shown to be lower here than the first was at the start.
    fn falls(&self, measures: [&Expr; 2], effort: Effort) -> bool;

    /// Values of the original that lead here and go against the last step or statement; `None` for poison.
    fn example(&self) -> Vec<(Value, Option<u128>)>;
}
