//! A certificate that one function refines another with which it shares no handles, as when it comes from another
//! optimizer. The checker trusts none of it.
//!
//! The two functions are executed side by side. A [`CutPoint`] is a position in each, with an invariant that holds
//! whenever both are there together. Its steps cover every path from there, until both functions return or arrive at a
//! cut point, whose invariant must then hold. This is induction on the number of arrivals, so loops need no unrolling.

use std::fmt;

use thimble_ir::{AttachmentKind, Edge, Function, MetadataKind, Role, Traits, Type, Value};
use thimble_semantics::{Attribute, Call, CallForm, Convention, Flag, Intrinsic, Special, Tail, Typed};
use thimble_word::Operator;

/// Whether an instruction is a call, not of an intrinsic, that has no effect and reads no memory.
///
/// Its result is not a function of its operands, because the callee may `freeze` poison. Two such calls may return the
/// same value, but need not.
pub fn is_pure_call(function: &Function, value: Value) -> bool {
    function[value].traits() & (Traits::REPEATABLE | Traits::READS) == Traits::REPEATABLE
        && function.call(value).is_some_and(|call| call.intrinsic.is_none())
}

/// Whether the result of an opaque instruction follows from its operands, its attributes and its choices.
pub fn is_computation(function: &Function, value: Value) -> bool {
    let traits = function[value].traits();
    // An attribute of the result, such as the `range` of a vector, keeps such a call from being repeatable.
    let only_computes = |call: &Call| call.intrinsic.is_some_and(Intrinsic::only_computes);
    let is_repeatable = traits.contains(Traits::REPEATABLE)
        || traits.contains(Traits::SPECULATABLE) && function.call(value).is_some_and(only_computes);
    is_repeatable && !traits.contains(Traits::READS) && !is_pure_call(function, value)
}

/// The value that a phi always equals, because all its other inputs are the phi itself.
pub fn sole_input(function: &Function, phi: Value) -> Option<Value> {
    let node = Some(&function[phi]).filter(|node| node.is_phi() && node.attachments.fast_math().is_empty())?;
    let mut inputs = node.operands.iter().copied().filter(|&input| input != phi);
    inputs.next().filter(|&first| inputs.all(|input| input == first))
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

/// Whether a call may fail to return, but otherwise behaves like an earlier one with the same operands and memory.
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

/// What a call does to the heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeapCall {
    /// `malloc`.
    Allocate,
    /// `calloc`.
    AllocateZeroed,
    /// `free`.
    Free,
}

/// What an instruction does to the heap, if it is a plain call with the name and the type of such a C function.
pub fn heap_call(function: &Function, value: Value) -> Option<HeapCall> {
    let (call, node) = (function.call(value)?, &function[value]);
    let types: Vec<_> = node.operands[..call.arguments()].iter().map(|&operand| function[operand].ty).collect();
    let kind = match (&**function.callee_name(value)?, &types[..], node.ty) {
        ("malloc", [Type::Integer(_)], Type::POINTER) => HeapCall::Allocate,
        ("calloc", [Type::Integer(_), Type::Integer(_)], Type::POINTER) => HeapCall::AllocateZeroed,
        ("free", [Type::POINTER], Type::Void) => HeapCall::Free,
        _ => return None,
    };
    let forbids = |it: Attribute| matches!(it, Attribute::Quoted(key, _) if key.starts_with("no-builtin"));
    let mut interfaces = call.interfaces().chain([&*function.signature().interface]);
    let is_plain = matches!(call.form, CallForm::Call(None | Some(Tail::May)))
        && call.bundles.is_empty()
        && call.interfaces().all(|it| it.convention == Convention::C)
        && call.callee.as_ref().is_some_and(|callee| call.site.agrees_with(callee))
        && !(call.has_unknown() || call.has(Flag::NoReturn) || call.has(Flag::NoBuiltin))
        && !interfaces.any(|it| it.function.iter().any(forbids));
    is_plain.then_some(kind)
}

/// The metadata by which an access makes promises about other accesses. Only the first kind needs no scope.
pub const OF_ACCESS: [MetadataKind; 6] = {
    use MetadataKind::*;
    [Tbaa, AliasScope, NoAlias, InvariantLoad, NonTemporal, AccessGroup]
};
/// What a load promises of the value that it reads.
pub const OF_CONTENTS: [MetadataKind; 7] = {
    use MetadataKind::*;
    [NoUndef, Range, NonNull, Align, NoFloatClass, Dereferenceable, DereferenceableOrNull]
};

/// Whether an instruction is a load or a store that either function may execute without the other: it is neither
/// volatile nor atomic, and has only metadata that the checker models.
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
    /// What holds there. Definitions and the conditions of dominating branches need not be stated.
    pub invariant: Vec<Statement>,
    /// The termination argument: why neither function can run for ever while the other waits here.
    pub rank: Rank,
    /// The tree of paths from here, in preorder: a step that forks is followed by the steps of each of its paths in
    /// turn.
    pub steps: Vec<Step>,
}

/// A ranking function, which must decrease along a path on which only one function advances.
///
/// Such a path may lead to a lower level. Within one level it must decrease the measure or, if neither end has a
/// measure, keep the original in a loop that has undefined behaviour unless it terminates.
#[derive(Clone, Debug, Default)]
pub struct Rank {
    /// The level.
    pub level: u32,
    /// An unsigned integer.
    pub measure: Option<Expr>,
}

/// A value or memory location of the original, at a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Name {
    /// A value. If it is not available at the place, it stands for what its instruction, which may be a load, would
    /// produce there.
    Value(Value),
    /// The contents of memory at the address of a load or store. For a load this is what it would read, so it may
    /// depend on the load's promises about aliasing.
    Contents(Value),
}

/// An expression over the original's values and memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    /// A value, or memory.
    Name(Name),
    /// An integer of this width.
    Constant(u32, u128),
    /// `undef`, of the type that this load or store accesses. Memory holds it until it is first written.
    Undef(Value),
    /// An operator, with the width of its result. It is not `freeze`.
    Operation(Operator, u32, Vec<Expr>),
    /// A pointer plus a 64-bit number of bytes, as a `getelementptr` without flags.
    Displaced(Box<[Expr; 2]>),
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
            Self::Constant(..) | Self::Undef(_) => Vec::new(),
            Self::Operation(_, _, operands) => operands.iter().flat_map(Self::names).collect(),
            Self::Displaced(operands) => operands.iter().flat_map(Self::names).collect(),
        }
    }
}

/// Part of an invariant. Unless one says otherwise, the result's memory refines the original's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Statement {
    /// A value of the result refines an expression.
    Stands(Value, Expr),
    /// The name equals the expression exactly, including poison and `undef`.
    Same(Name, Expr),
    /// The first refines the second.
    Refines(Expr, Expr),
    /// An expression is poison, or in one of these inclusive intervals however `undef` is chosen.
    Within(Expr, Vec<(u128, u128)>),
    /// An expression is neither poison nor `undef`.
    Defined(Expr),
    /// The original has already executed this load or store, or one like it, at the address that it would use now, and
    /// the object is still live. For a store, its bytes are also still either all poison or all not poison.
    Accessible(Value),
    /// The two memories may differ at the address of this store of the original, or anywhere in this alloca.
    Differs(Value),
}

/// One move of either function, or of both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// One function executes an instruction that has no observable effect yet. If the original reaches `unreachable`,
    /// this ends the path.
    Run(Side),
    /// Both run the same instruction on the same operands. A terminator forks, or ends the path.
    Both,
    /// The result executes a call that the original has executed alone since the last effect, and gets the same value.
    /// Each execution by the original can be matched only once.
    Share(Value),
    /// One function's next access has the same address as the latest execution of this access of the other function,
    /// although the address is computed differently.
    Equate(Side, Value),
    /// The original's `freeze` chooses to give this value.
    Choose(Side, Value),
    /// The original's `freeze` chooses to give its operand, computed without flags from what the result has frozen.
    PushFreeze,
    /// The original executes an instruction on constants, and resolves its nondeterminism in the simplest way: no flag
    /// changes the result, and a NaN is the preferred NaN.
    Fold,
    /// The original executes an instruction with nondeterministic choices of its own, which stay pending.
    ChooseAfresh,
    /// Resolves the original's pending choices so that this value of the result refines this value of the original.
    Resolve(Value, Value),
    /// From here on, a value of the result is treated as this value of the original, which it refines.
    Identify(Value, Value),
    /// A lemma: this integer of the original is poison, or lies between these bounds, which may wrap. Later formulas
    /// can then do without its definition.
    Lemma(Value, u128, u128),
    /// Assumes that the instructions which the original is certain to reach next have no undefined behaviour.
    Foresee,
    /// One function takes a branch or switch. It forks, unless the condition is a constant.
    Fork(Side),
    /// The result takes a branch or switch whose condition may be poison, or executes a division that may be undefined.
    /// The undefined behaviour must be ruled out later, before any instruction that may not return.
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
    /// What this instruction wrote may be observed, and the other function is not shown to have written the same.
    Memory(Side, Value),
    /// The place is not shown to be unreachable.
    Reachable,
    /// A cut point's invariant is not shown to hold.
    Invariant,
    /// A loop of the result promises to end, and the original's does not.
    LoopMark,
    /// The original restarts the lifetime of an alloca, and the result does not.
    Lifetime,
    /// One function iterates a loop while the other waits, and the loop is not shown to terminate.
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

/// How much work a checker spends on a question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// For one of many guesses, most of which are wrong.
    Glance,
    /// For a step that may well not work.
    Quick,
    /// For what the proof cannot do without.
    Thorough,
}

/// The symbolic value of an SSA value on a path. Two values with the same symbol are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(pub u32);

/// A checker that lets a search try steps one at a time. The certificate that the search finds must still be checked as
/// a whole.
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

/// Which functions have advanced on a path. This decides what the [`Rank`] must satisfy when the path arrives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    /// Both have.
    Both,
    /// Only the original has, in a loop that has undefined behaviour unless it terminates.
    Ending,
    /// Only one has, or neither.
    Stalled,
}

/// One path that starts at a cut point.
pub trait Path: Clone {
    /// Where it is.
    fn place(&self) -> Place;

    /// The symbol of a value that is available here.
    fn symbol(&self, side: Side, value: Value) -> Symbol;

    /// The symbol of an expression here. `None` if it is malformed, or reads memory of which nothing is known.
    fn evaluate(&self, expr: &Expr) -> Option<Symbol>;

    /// The bit pattern of a symbol that is a constant.
    fn pattern(&self, symbol: Symbol) -> Option<u128>;

    /// A key that is equal for two pointers if they are the same sum of the same terms.
    fn address(&self, pointer: Symbol) -> (u32, i64);

    /// Takes a step, and leaves the path in place if that fails. [`Step::Arrive`] checks neither an invariant nor a
    /// rank.
    fn take(&mut self, step: Step, effort: Effort) -> Result<Progress<Self>, ObstacleKind>;

    /// Whether a statement is shown to hold here.
    fn shows(&self, statement: &Statement, effort: Effort) -> bool;

    /// The instructions that the result has run, and that are not yet shown to be defined.
    fn doubts(&self) -> Vec<Value>;

    /// The instructions whose writes the other function has not matched, except those that `invariant` allows.
    fn unmatched_writes(&self, invariant: &[Statement]) -> Vec<(Side, Value)>;

    /// Which functions have moved.
    fn motion(&self) -> Motion;

    /// Whether the second measure is shown to be lower here than the first was at the start.
    fn falls(&self, measures: [&Expr; 2], effort: Effort) -> bool;

    /// A counterexample to the last step or statement: values of the original that lead here. `None` stands for poison.
    fn example(&self) -> Vec<(Value, Option<u128>)>;
}
