//! Decides formulas: by constant folding, by a BDD, or else by Z3.
//!
//! Z3 gets a new context for each formula and a budget in its own resource units, never in seconds. So an answer
//! depends on the formula alone, and not on the machine's load or on earlier queries. Those units barely count
//! bit-blasting, so a formula that is too large to bit-blast only gets word-level simplification.

#[cfg(test)]
mod tests;

use rustc_hash::FxHashMap;
use z3::ast::{BV, Bool};
use z3::{Config, Params, SatResult, Tactic};

use super::bdd::{self, Attempt};
use super::memo::Memo;
use super::term::{Binary, Node, Query, Shape, TRUTH, Term, Terms, Truth};
use super::{merge, size, witness};

/// About half a second of Z3's work. An ordinary obligation takes a hundredth of it.
const DEFAULT_BUDGET: u32 = 1_500_000;

/// The most gates that are bit-blasted. Z3 4.8 takes half a gigabyte for so many, and Z3 5 half as much.
const MAX_GATES: u64 = 150_000;
/// This many gates are bit-blasted even beyond [`Solver::work_limit`]. That is enough for one 64-bit division, which a
/// counterexample may need.
const FEW_GATES: u64 = 40_000;
/// What each gate counts as in [`Solver::work`].
const WORK_PER_GATE: u64 = 4;

/// What starting Z3 counts as in [`Solver::work`], and what using up its budget does.
const Z3_WORK: [u64; 2] = [20_000, 500_000];
/// How many BDD steps count as one unit of work.
const STEPS_PER_WORK: usize = 16;
/// How many evaluated nodes count as one unit of work.
const NODES_PER_WORK: usize = 256;
/// The work that is charged per node for merging equal terms.
const WORK_PER_MERGED_NODE: u64 = 2;
/// How many steps a BDD may take for each node of a long formula, such as a huge switch gives. Z3 is slow on those.
const STEPS_PER_NODE: usize = 64;

/// Whether a formula has a solution.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    /// It has none.
    Impossible,
    /// It has one.
    Possible,
    /// The budget ran out.
    Unknown,
}

/// What may be spent on one formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// A BDD of at most this many steps.
    Bdd(usize),
    /// As large a BDD as pays, and then Z3.
    BddThenZ3,
}

/// Which solver decides the obligations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// A BDD where one is small enough, which is many times faster; otherwise Z3.
    #[default]
    BddsFirst,
    /// Z3 alone. It shares one context between obligations, so near its budget a verdict may depend on earlier ones.
    Z3Only,
    /// Both, to test the BDDs: it panics if one proves what Z3 refutes.
    CrossChecked,
}

/// How many obligations were settled in each way.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Tally {
    /// By folding constants, or as equal to an earlier one.
    pub immediate: usize,
    /// By a BDD.
    pub by_bdd: usize,
    /// By Z3, or not at all.
    pub by_z3: usize,
}

/// Decides formulas, and remembers its answers.
pub struct Solver {
    /// How many of its resource units Z3 gets for each formula.
    pub budget: u32,
    /// Which solver decides.
    pub method: Method,
    /// How the formulas so far were decided.
    pub tally: Tally,
    /// What has been done so far, in units of roughly a microsecond.
    pub work: u64,
    /// No large formula is bit-blasted if that would take [`Self::work`] beyond this.
    pub work_limit: u64,
    answers: FxHashMap<Query, Answer>,
    /// The formulas that a BDD left undecided and that Z3 was not asked about, with the step limit that was tried.
    undecided: FxHashMap<Query, usize>,
}

impl Default for Solver {
    fn default() -> Self {
        Self {
            budget: DEFAULT_BUDGET,
            method: Method::default(),
            tally: Tally::default(),
            work: 0,
            work_limit: u64::MAX,
            answers: FxHashMap::default(),
            undecided: FxHashMap::default(),
        }
    }
}

impl Solver {
    /// Whether a formula has a solution.
    pub fn solve(&mut self, query: Query) -> Answer {
        let known = match query[..] {
            [Node { shape: Shape::Constant(value), .. }] => {
                Some(if value == 0 { Answer::Impossible } else { Answer::Possible })
            }
            _ => self.answers.get(&query).copied(),
        };
        self.tally.immediate += usize::from(known.is_some());
        known.unwrap_or_else(|| {
            let answer = self.decide(&query);
            self.answers.insert(query, answer);
            answer
        })
    }

    /// Whether an engine proves a formula unsatisfiable. Most formulas here are satisfiable, so cheap checks filter
    /// those out before Z3 is asked.
    pub fn is_impossible(&mut self, formula: Truth<'_>, engine: Engine) -> bool {
        let query = formula.term().terms().query(formula);
        self.work += query.len() as u64;
        if let Some(&answer) = self.answers.get(&query) {
            return answer == Answer::Impossible;
        }
        let steps = match engine {
            Engine::Bdd(steps) => steps,
            Engine::BddThenZ3 => bdd::MAX_STEPS,
        };
        if self.undecided.get(&query).is_some_and(|&tried| tried >= steps) {
            return false;
        }
        let answer = match self.screen(&query, steps) {
            Answer::Unknown if engine == Engine::BddThenZ3 => {
                self.consult_z3(&formula.term().terms().query(merge::with_congruence(merge::merged(formula))))
            }
            Answer::Unknown => {
                self.undecided.insert(query, steps);
                return false;
            }
            answer => answer,
        };
        *self.answers.entry(query).or_insert(answer) == Answer::Impossible
    }

    /// The values of some terms in a solution of a formula, if Z3 finds one. A term that it does not name has none.
    pub fn model(&mut self, terms: &Terms, formula: Truth<'_>, wanted: &[Term<'_>]) -> Option<Vec<Option<u128>>> {
        let ((query, places), budget) = (terms.query_with(formula, wanted), self.budget);
        let depth = self.pay_for(&query);
        self.work += Z3_WORK[0];
        z3::with_z3_config(&Config::new(), || {
            let (solver, translation) = pose(&query, depth, budget);
            let model = (solver.check() == SatResult::Sat).then(|| solver.get_model())??;
            Some(places.iter().map(|&place| translation.value(place?, &model)).collect())
        })
    }

    /// As [`Self::search_and_draw`], but the answer is remembered with the work that it took.
    fn screen(&mut self, query: &Query, most_steps: usize) -> Answer {
        static ANSWERS: Memo<(usize, Method), (Answer, u64)> = Memo::new();
        let (earlier, limit) = (self.work, (most_steps, self.method));
        let (answer, work) = ANSWERS.get(query, &limit).unwrap_or_else(|| {
            let found = (self.search_and_draw(query, most_steps), self.work - earlier);
            ANSWERS.put(query, limit, found);
            found
        });
        self.work = earlier + work;
        answer
    }

    /// Looks for a solution by local search, and then builds the BDD of the formula after merging its equal terms.
    fn search_and_draw(&mut self, query: &Query, most_steps: usize) -> Answer {
        self.work += (query.len() * witness::TRIES / NODES_PER_WORK) as u64;
        if witness::has_solution(query) {
            return Answer::Possible;
        }
        self.work += query.len() as u64 * WORK_PER_MERGED_NODE;
        let terms = Terms::default();
        let merged = merge::merged(terms.build(query));
        match self.draw_rewritten(merged, most_steps) {
            Answer::Unknown => match merge::with_congruence(merged) {
                informed if informed == merged => Answer::Unknown,
                informed => self.draw_rewritten(informed, most_steps),
            },
            answer => answer,
        }
    }

    fn draw_rewritten(&mut self, formula: Truth<'_>, most_steps: usize) -> Answer {
        let terms = Terms::rewriting();
        let rewritten = terms.build(&formula.term().terms().query(formula));
        match self.draw(&terms.query(rewritten), most_steps) {
            Attempt { is_impossible: true, .. } => Answer::Impossible,
            Attempt { is_exact: true, .. } => Answer::Possible,
            _ => Answer::Unknown,
        }
    }

    fn draw(&mut self, query: &Query, most_steps: usize) -> Attempt {
        let (attempt, budget) = (bdd::attempt(query, most_steps), self.budget);
        let is_checked = attempt.is_impossible && self.method == Method::CrossChecked;
        assert!(
            !is_checked || ask_z3(query, Depth::Bits, budget) != Answer::Possible,
            "a BDD proved what Z3 refutes: {query:?}"
        );
        self.work += (attempt.steps / STEPS_PER_WORK) as u64;
        self.tally.by_bdd += usize::from(attempt.is_impossible);
        attempt
    }

    fn decide(&mut self, query: &Query) -> Answer {
        let steps = bdd::MAX_STEPS.max(STEPS_PER_NODE * query.len());
        let is_impossible = self.method != Method::Z3Only && self.draw(query, steps).is_impossible;
        if is_impossible { Answer::Impossible } else { self.consult_z3(query) }
    }

    fn consult_z3(&mut self, query: &Query) -> Answer {
        let (depth, budget) = (self.pay_for(query), self.budget);
        self.tally.by_z3 += 1;
        let answer = match self.method {
            Method::BddsFirst => ask_z3_afresh(query, depth, budget),
            Method::Z3Only | Method::CrossChecked => ask_z3(query, depth, budget),
        };
        self.work += Z3_WORK[usize::from(answer == Answer::Unknown && depth == Depth::Bits)];
        answer
    }

    /// Charges for bit-blasting a formula, if that can be afforded.
    fn pay_for(&mut self, query: &Query) -> Depth {
        let gates = size::gates(query);
        let affordable = self.work_limit.saturating_sub(self.work) / WORK_PER_GATE;
        if gates > affordable.clamp(FEW_GATES, MAX_GATES) {
            return Depth::Words;
        }
        self.work += gates * WORK_PER_GATE;
        Depth::Bits
    }
}

/// Whether Z3 may bit-blast a formula, or only simplify it at the word level.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Depth {
    Words,
    Bits,
}

/// The version of the Z3 library in use.
pub fn solver_version() -> &'static str {
    // Some builds put the name first.
    z3::full_version().trim_start_matches("Z3 ")
}

/// Asks Z3 in a new context, so that the answer depends on nothing else.
fn ask_z3_afresh(query: &Query, depth: Depth, budget: u32) -> Answer {
    static ANSWERS: Memo<(Depth, u32), Answer> = Memo::new();
    ANSWERS.get(query, &(depth, budget)).unwrap_or_else(|| {
        let answer = z3::with_z3_config(&Config::new(), || ask_z3(query, depth, budget));
        ANSWERS.put(query, (depth, budget), answer);
        answer
    })
}

pub(super) fn ask_z3(query: &Query, depth: Depth, budget: u32) -> Answer {
    match pose(query, depth, budget).0.check() {
        SatResult::Unsat => Answer::Impossible,
        SatResult::Sat => Answer::Possible,
        SatResult::Unknown => Answer::Unknown,
    }
}

fn pose(query: &Query, depth: Depth, budget: u32) -> (z3::Solver, Translation) {
    let solver = match depth {
        Depth::Words => {
            let steps = ["simplify", "propagate-values", "solve-eqs", "simplify"].map(Tactic::new);
            steps.iter().fold(Tactic::create_skip(), |first, next| first.and_then(next)).solver()
        }
        Depth::Bits => z3::Solver::new_for_logic("QF_BV").expect("Z3 knows bit-vectors"),
    };
    let mut parameters = Params::new();
    parameters.set_u32("rlimit", budget);
    solver.set_params(&parameters);
    let mut translation = Translation::default();
    query.iter().for_each(|&node| translation.push(node));
    solver.assert(translation.truth(query.len() as u32 - 1));
    (solver, translation)
}

/// Z3's term for each node so far.
#[derive(Default)]
struct Translation(Vec<Translated>);

enum Translated {
    Truth(Bool),
    Word(BV),
}

impl Translation {
    fn push(&mut self, node: Node) {
        let translated = match node.width {
            TRUTH => Translated::Truth(self.new_truth(node.shape)),
            width => Translated::Word(self.new_word(node.shape, width)),
        };
        self.0.push(translated);
    }

    fn value(&self, id: u32, model: &z3::Model) -> Option<u128> {
        match &self.0[id as usize] {
            Translated::Truth(truth) => model.eval(truth, true)?.as_bool().map(u128::from),
            Translated::Word(word) => {
                let half = |low: u32| model.eval(&word.zero_ext(128).extract(low + 63, low), true)?.as_u64();
                Some(u128::from(half(64)?) << 64 | u128::from(half(0)?))
            }
        }
    }

    fn truth(&self, id: u32) -> &Bool {
        let Translated::Truth(truth) = &self.0[id as usize] else { unreachable!("terms are well sorted") };
        truth
    }

    fn word(&self, id: u32) -> &BV {
        let Translated::Word(word) = &self.0[id as usize] else { unreachable!("terms are well sorted") };
        word
    }

    fn new_truth(&self, shape: Shape) -> Bool {
        match shape {
            Shape::Variable(name) => Bool::new_const(name),
            Shape::Constant(value) => Bool::from_bool(value == 1),
            Shape::Not(operand) => self.truth(operand).not(),
            Shape::Binary(Binary::And, left, right) => Bool::and(&[self.truth(left), self.truth(right)]),
            Shape::Binary(Binary::Equal, left, right) => self.word(left).eq(self.word(right)),
            Shape::Binary(Binary::UnsignedLess, left, right) => self.word(left).bvult(self.word(right)),
            Shape::Binary(Binary::SignedLess, left, right) => self.word(left).bvslt(self.word(right)),
            _ => unreachable!("terms are well sorted"),
        }
    }

    fn new_word(&self, shape: Shape, width: u32) -> BV {
        match shape {
            Shape::Variable(name) => BV::new_const(name, width),
            Shape::Constant(pattern) => BV::from_str(width, &pattern.to_string()).expect("it is a decimal number"),
            Shape::Select(condition, then, otherwise) => {
                self.truth(condition).ite(self.word(then), self.word(otherwise))
            }
            Shape::Resize(operand) => match width.checked_sub(self.word(operand).get_size()) {
                Some(padding) => self.word(operand).zero_ext(padding),
                None => self.word(operand).extract(width - 1, 0),
            },
            Shape::SignExtend(operand) => self.word(operand).sign_ext(width - self.word(operand).get_size()),
            Shape::Binary(binary, left, right) => arithmetic(binary, self.word(left), self.word(right)),
            Shape::Not(_) => unreachable!("terms are well sorted"),
        }
    }
}

fn arithmetic(binary: Binary, left: &BV, right: &BV) -> BV {
    match binary {
        Binary::Add => left.bvadd(right),
        Binary::Sub => left.bvsub(right),
        Binary::Mul => left.bvmul(right),
        Binary::UDiv => left.bvudiv(right),
        Binary::URem => left.bvurem(right),
        Binary::Shl => left.bvshl(right),
        Binary::LShr => left.bvlshr(right),
        Binary::AShr => left.bvashr(right),
        Binary::And => left.bvand(right),
        Binary::Or => left.bvor(right),
        Binary::Xor => left.bvxor(right),
        Binary::Equal | Binary::UnsignedLess | Binary::SignedLess => unreachable!("terms are well sorted"),
    }
}
