//! Executes a module's functions symbolically, along all paths at once.
//!
//! It is a domain of [`thimble_semantics::step`], and adds control flow, memory and the attributes that constrain a
//! call. Paths are merged where they meet, and loops are unrolled.
//!
//! Whatever may go wrong becomes an [`Obligation`]: undefined behaviour, a call that does not return, a loop that is
//! not unrolled further, and anything that is not modelled. The one invariant is that **on an input for which no
//! obligation's condition holds, the call returns, with the result and the memory that are computed here.** So a
//! condition may be an over-approximation, which can prevent a proof but never gives a false one.

mod calls;
mod constants;
mod control;
mod domain;
mod lanes;
mod memory;
mod origin;
mod promises;
mod word;

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use thimble_ir::{Function, Module, Value};
use thimble_semantics::{Domain, decide};
use thimble_smt::{Term, Terms, Truth};
use thimble_word::{Bit, Word};

use self::control::{Guard, Outline};
use self::memory::{Home, Layout, Memory, Object};
use self::origin::Origin;
use self::promises::{Activation, Loan};
pub(crate) use self::word::Symbol;
use crate::unrolling::Guide;

/// How many instructions are run for one theorem, and how many terms are made.
const MAX_STEPS: u64 = 300_000;
const MAX_TERMS: usize = 400_000;
/// Allocating, copying or accessing this many bytes counts as one instruction.
const BYTES_PER_STEP: usize = 16;

type Scalar<'t> = thimble_semantics::Scalar<Symbol<'t>, Origin<'t>>;
type Datum<'t> = thimble_semantics::Value<Scalar<'t>>;
type Step<T> = Result<T, Stop>;

/// An instruction, in its function.
pub(crate) type Place<'m> = (&'m Function, Value);

/// A failure that must be proved impossible.
pub(crate) struct Obligation<'m, 't> {
    /// The condition under which it happens.
    pub condition: Truth<'t>,
    pub cause: Cause,
    pub place: Option<Place<'m>>,
}

/// Why a path does not come to its end.
#[derive(Clone, Debug)]
pub(crate) enum Cause {
    Undefined(&'static str),
    /// It calls a function that does not return, such as `abort`.
    Exits(Arc<str>),
    /// It calls a function that has no body.
    NoBody(Arc<str>),
    /// It needs something that is not modelled.
    Lacks(String),
    /// A loop or a recursion continues beyond the point to which it is unrolled.
    Unfinished,
}

/// Why a step has no result.
pub(crate) enum Stop {
    /// The path fails here.
    Fails(Cause),
    /// The path has ended, and obligations cover all of it.
    Ended,
}

/// A fact in memory.
#[derive(Clone, Copy)]
pub(crate) struct Fact(Object);

/// The state of a symbolic run.
pub(crate) struct Executor<'m, 't> {
    /// The obligations found since the caller last took them.
    pub obligations: Vec<Obligation<'m, 't>>,
    /// Decides how far to unroll. Soundness does not depend on it.
    pub guide: Guide<'t>,
    module: &'m Module,
    terms: &'t Terms,
    /// The path condition of the current path, and its memory.
    guard: Guard<'t>,
    memory: Memory<'t>,
    place: Option<Place<'m>>,
    layouts: Vec<Layout<'t>>,
    globals: FxHashMap<Arc<str>, Object>,
    outlines: FxHashMap<Arc<str>, Rc<Outline>>,
    activations: Vec<Activation<'m>>,
    loans: Vec<Loan>,
    steps: u64,
}

impl<'m, 't> Executor<'m, 't> {
    pub fn new(module: &'m Module, terms: &'t Terms, guide: Guide<'t>) -> Self {
        let (obligations, memory, place, layouts, globals, outlines, activations, loans) = Default::default();
        let (guard, steps) = (Guard::always(terms), 0);
        Self {
            obligations,
            guide,
            module,
            terms,
            guard,
            memory,
            place,
            layouts,
            globals,
            outlines,
            activations,
            loans,
            steps,
        }
    }

    /// A new fact of `size` bytes. It starts with these words, and the rest is uninitialized.
    pub fn fact(&mut self, size: u64, alignment: u64, words: &[Term<'t>]) -> Fact {
        let object = self.create(Home::Caller, size, alignment);
        self.fill_with_words(object, words);
        Fact(object)
    }

    /// Calls a transfer function, which may write the facts that are marked.
    pub fn transfer(&mut self, name: &str, facts: &[(Fact, bool)]) {
        facts.iter().for_each(|&(Fact(object), is_written)| self.layouts[object].is_writable = is_written);
        let arguments = facts.iter().map(|&(Fact(object), _)| self.pointer(object).into()).collect();
        self.start(name, arguments, |_, _| Ok(()));
        facts.iter().for_each(|&(Fact(object), _)| self.layouts[object].is_writable = false);
    }

    /// What `thimble_valid` says of a fact, or `thimble_holds` of a fact and a value. Neither may write it.
    pub fn ask(&mut self, name: &str, Fact(object): Fact, value: Option<Term<'t>>) -> Truth<'t> {
        let value = value.map(|value| Scalar::number(value.into()));
        let arguments = [self.pointer(object)].into_iter().chain(value).map(Into::into).collect();
        let answer = self.start(name, arguments, |executor, result| {
            let result = result.scalar(executor)?;
            decide(executor, result, "an answer that is undef or poison")?;
            Ok(executor.number(result).is_zero().not())
        });
        answer.unwrap_or(self.terms.truth(false))
    }

    /// Runs a function from outside the module, and reads its result if any path returns.
    fn start<T>(
        &mut self,
        name: &str,
        arguments: Vec<Datum<'t>>,
        read: impl FnOnce(&mut Self, Datum<'t>) -> Step<T>,
    ) -> Option<T> {
        let before = self.memory.clone();
        (self.guard, self.place) = (Guard::always(self.terms), None);
        let result = self.call_from_outside(name, arguments).and_then(|result| read(self, result));
        let result = self.settle(result);
        if result.is_none() {
            self.memory = before;
        }
        result
    }

    /// Adds an obligation that the condition does not hold on the current path.
    fn forbid(&mut self, condition: Truth<'t>, cause: Cause) {
        let condition = self.guard.holds().and(&condition);
        if condition.known() != Some(false) {
            self.obligations.push(Obligation { condition, cause, place: self.place });
        }
    }

    /// Unwraps the result of the current path. If the path failed, adds an obligation that it is never taken.
    fn settle<T>(&mut self, result: Step<T>) -> Option<T> {
        match result {
            Ok(result) => return Some(result),
            Err(Stop::Fails(cause)) => self.forbid(self.terms.truth(true), cause),
            Err(Stop::Ended) => {}
        }
        None
    }

    fn count_bytes(&mut self, bytes: usize) {
        self.steps += (bytes / BYTES_PER_STEP) as u64;
    }

    fn count_step(&mut self) -> Step<()> {
        self.steps += 1;
        self.check_budget()
    }

    fn check_budget(&self) -> Step<()> {
        if self.steps > MAX_STEPS || self.terms.size() > MAX_TERMS { lacks("a run this long") } else { Ok(()) }
    }
}

fn lacks<T>(what: impl ToString) -> Step<T> {
    Err(Stop::Fails(Cause::Lacks(what.to_string())))
}
