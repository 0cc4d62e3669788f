//! The SMT-LIB text that symbolic words write, and the branches of the current run.
//!
//! Each distinct term has one name, `tN`, so equal computations on different paths are shared. Names are bound by
//! `let`, since Z3 takes quadratic time to read a chain of `define-fun`.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::{self, Write};

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_word::Bit;

use super::Query;

/// A run with more branches than this is assumed to be in a loop that never ends on symbolic words.
const MAX_BRANCHES: usize = 256;

/// Why a claim cannot be encoded. It unwinds out of the kernel, which has no other way to stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum GiveUp {
    #[error("it needs bit-vectors")]
    NeedsVectors,
    #[error("it needs integers")]
    NeedsIntegers,
    #[error("it panics")]
    Panics,
    #[error("it has too many paths")]
    TooManyPaths,
    #[error("it states a premise after a branch")]
    LatePremise,
}

impl GiveUp {
    pub(crate) fn now(self) -> ! {
        std::panic::resume_unwind(Box::new(self))
    }
}

/// The name of a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Term(u32);

const FALSE: Term = Term(0);
const TRUE: Term = Term(1);

impl fmt::Display for Term {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            FALSE => out.write_str("false"),
            TRUE => out.write_str("true"),
            Term(index) => write!(out, "t{index}"),
        }
    }
}

/// An application of an operation that the solver knows only through lemmas.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Application {
    Product(Term, Term),
    Power(Term),
    CountOnes { width: u32, word: Term, count: Term },
}

/// Whether the solver sees the definitions of abstracted operations.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Functions {
    /// It sees only lemmas, which are assumed.
    Abstract,
    /// It sees the definitions, and the lemmas are part of the claim. For comparing words on constants.
    Defined,
}

pub(crate) struct Script {
    functions: Functions,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    text: String,
    commands: FxHashSet<String>,
    terms: FxHashMap<String, Term>,
    /// The text of each term, from `t2` on.
    definitions: Vec<String>,
    /// From `(not x)` to `x`.
    negated: FxHashMap<Term, Term>,
    variables: Vec<(String, u32)>,
    facts: BTreeSet<Term>,
    /// The branch decisions that this run must start with.
    plan: Vec<bool>,
    branches: Vec<(Term, bool)>,
    applications: BTreeSet<Application>,
}

impl Script {
    pub(crate) fn new(functions: Functions) -> Self {
        Self { functions, state: RefCell::default() }
    }

    /// Adds a command, unless it is there already.
    pub(crate) fn command(&self, command: String) {
        let mut state = self.state.borrow_mut();
        if !state.commands.contains(&command) {
            writeln!(state.text, "{command}").expect("a string takes any text");
            state.commands.insert(command);
        }
    }

    /// Declares or defines a function, as [`Functions`] says.
    pub(crate) fn function(&self, name: &str, parameters: &[&str], sort: &str, body: impl FnOnce() -> String) {
        let list = |item: &dyn Fn(&&str) -> String| parameters.iter().map(item).collect::<Vec<_>>().join(" ");
        self.command(match self.functions {
            Functions::Abstract => format!("(declare-fun {name} ({}) {sort})", list(&|_| sort.to_owned())),
            Functions::Defined => {
                format!("(define-fun {name} ({}) {sort} {})", list(&|name| format!("({name} {sort})")), body())
            }
        });
    }

    /// An input of the claim.
    pub(crate) fn variable(&self, name: &str, width: u32, sort: &str) -> Term {
        self.command(format!("(declare-const {name} {sort})"));
        let variable = (name.to_owned(), width);
        if !self.state.borrow().variables.contains(&variable) {
            self.state.borrow_mut().variables.push(variable);
        }
        self.term(name.to_owned())
    }

    pub(crate) fn term(&self, text: String) -> Term {
        let State { terms, definitions, .. } = &mut *self.state.borrow_mut();
        *terms.entry(text).or_insert_with_key(|text| {
            definitions.push(text.clone());
            Term(definitions.len() as u32 + 1)
        })
    }

    /// The text that a word's term stands for.
    pub(crate) fn definition(&self, Term(index): Term) -> String {
        self.state.borrow().definitions[index as usize - 2].clone()
    }

    pub(crate) fn truth(&self, text: String) -> Truth<'_> {
        Truth { script: self, term: self.term(text) }
    }

    pub(crate) fn literal(&self, value: bool) -> Truth<'_> {
        Truth { script: self, term: if value { TRUE } else { FALSE } }
    }

    /// Records something that holds whatever the inputs: the bounds of a word, or an instance of a lemma.
    pub(crate) fn fact(&self, text: String) {
        let term = self.term(text);
        self.state.borrow_mut().facts.insert(term);
    }

    pub(crate) fn apply(&self, application: Application) {
        self.state.borrow_mut().applications.insert(application);
    }

    /// Returns and clears the applications of this run so far.
    pub(crate) fn take_applications(&self) -> Vec<Application> {
        std::mem::take(&mut self.state.borrow_mut().applications).into_iter().collect()
    }

    pub(crate) fn has_branched(&self) -> bool {
        !self.state.borrow().branches.is_empty()
    }

    /// What holds of the inputs that take this run's branches.
    pub(crate) fn path_condition(&self) -> Truth<'_> {
        let branches = self.state.borrow().branches.clone();
        branches.into_iter().fold(self.literal(true), |condition, (term, answer)| {
            let branch = Truth { script: self, term };
            condition.and(&if answer { branch } else { branch.not() })
        })
    }

    /// Plans the next run, depth first. False if every path has been run.
    pub(crate) fn next_path(&self) -> bool {
        let mut state = self.state.borrow_mut();
        state.plan = state.branches.drain(..).map(|(_, answer)| answer).collect();
        let Some(last) = state.plan.iter().rposition(|&answer| answer) else { return false };
        state.plan.truncate(last);
        state.plan.push(false);
        true
    }

    pub(crate) fn query(&self, premise: Truth<'_>, failure: Truth<'_>) -> Query {
        let state = self.state.borrow();
        let facts: String = state.facts.iter().map(|fact| format!(" {fact}")).collect();
        let (premise, failure) = match self.functions {
            Functions::Abstract => (format!("(and true {premise}{facts})"), failure.to_string()),
            Functions::Defined => (premise.to_string(), format!("(or {failure} (not (and true true{facts})))")),
        };
        let logic = match (state.text.contains("(power"), state.text.contains("declare-fun"), self.functions) {
            _ if state.definitions.iter().any(|text| text.contains("to_fp")) => "QF_BVFP",
            (false, false, _) => "QF_BV",
            (false, true, _) => "QF_UFBV",
            (true, _, Functions::Abstract) => "QF_UFLIA",
            (true, _, Functions::Defined) => "QF_NIA",
        };
        let premises = state.text.clone() + &state.assertion(&premise);
        Query { logic, premises, failure: state.assertion(&failure), variables: state.variables.clone() }
    }
}

impl State {
    /// Asserts `formula`, under one `let` for each depth of the terms that it needs.
    fn assertion(&self, formula: &str) -> String {
        let mut needed = vec![false; self.definitions.len()];
        mentions(formula).for_each(|index| needed[index] = true);
        for index in (0..needed.len()).rev() {
            if needed[index] {
                mentions(&self.definitions[index]).for_each(|operand| needed[operand] = true);
            }
        }
        let (mut depths, mut levels) = (vec![0; needed.len()], Vec::<String>::new());
        for (index, text) in self.definitions.iter().enumerate().filter(|&(index, _)| needed[index]) {
            depths[index] = mentions(text).map(|operand| depths[operand] + 1).max().unwrap_or(0);
            levels.resize(levels.len().max(depths[index] + 1), String::new());
            levels[depths[index]] += &format!("\n  ({} {text})", Term(index as u32 + 2));
        }
        let bindings: String = levels.iter().map(|level| format!(" (let ({level})\n")).collect();
        format!("(assert\n{bindings} {formula}{})\n", ")".repeat(levels.len()))
    }
}

/// The places in `definitions` of the terms that `text` names.
fn mentions(text: &str) -> impl Iterator<Item = usize> {
    text.split([' ', '(', ')']).filter_map(|word| Some(word.strip_prefix('t')?.parse::<usize>().ok()? - 2))
}

/// A symbolic truth value.
#[derive(Clone, Copy)]
pub(crate) struct Truth<'a> {
    script: &'a Script,
    term: Term,
}

impl Truth<'_> {
    /// Decides it on this run: as before if it was already decided, otherwise as the plan says, and otherwise as true.
    pub(crate) fn decide(self) -> bool {
        let mut state = self.script.state.borrow_mut();
        let (term, negated) = state.negated.get(&self.term).map_or((self.term, false), |&inner| (inner, true));
        let earlier =
            [(TRUE, true), (FALSE, false)].iter().chain(&state.branches).find(|branch| branch.0 == term).copied();
        let answer = earlier.map(|branch| branch.1).unwrap_or_else(|| {
            let answer = state.plan.get(state.branches.len()).copied().unwrap_or(true);
            state.branches.push((term, answer));
            answer
        });
        if state.branches.len() > MAX_BRANCHES { GiveUp::TooManyPaths.now() } else { answer != negated }
    }
}

impl PartialEq for Truth<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.term == other.term
    }
}

impl fmt::Display for Truth<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.term.fmt(out)
    }
}

impl Bit for Truth<'_> {
    fn and(&self, other: &Self) -> Self {
        match (self.term, other.term) {
            (FALSE, _) | (_, TRUE) => *self,
            (TRUE, _) | (_, FALSE) => *other,
            _ => self.script.truth(format!("(and {self} {other})")),
        }
    }

    fn or(&self, other: &Self) -> Self {
        match (self.term, other.term) {
            (TRUE, _) | (_, FALSE) => *self,
            (FALSE, _) | (_, TRUE) => *other,
            _ => self.script.truth(format!("(or {self} {other})")),
        }
    }

    fn not(&self) -> Self {
        let inner = self.script.state.borrow().negated.get(&self.term).copied();
        match (self.term, inner) {
            (TRUE | FALSE, _) => self.script.literal(self.term == FALSE),
            (_, Some(term)) => Self { term, ..*self },
            (_, None) => {
                let negation = self.script.truth(format!("(not {self})"));
                self.script.state.borrow_mut().negated.insert(negation.term, self.term);
                negation
            }
        }
    }
}
