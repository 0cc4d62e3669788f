//! Reduced, ordered BDDs. Equal functions are the same BDD.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

/// A Boolean function of the variables.
pub(super) type Bdd = u32;

pub(super) const FALSE: Bdd = 0;
pub(super) const TRUE: Bdd = 1;

/// How many variables a table may have, which bounds the depth of recursion.
const MAX_VARIABLES: usize = 4096;

/// The first size of the two hash tables. It is a power of two, and stays one.
const FIRST_PLACES: usize = 1024;

/// A BDD node: the level of its variable, and its children for a set and a clear bit, which have lower levels.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Test {
    level: u64,
    if_set: Bdd,
    if_clear: Bdd,
}

/// The operands of a call of [`Table::choose`], and its result.
type Choice = ((Bdd, Bdd, Bdd), Bdd);

pub(super) struct Table {
    tests: Vec<Test>,
    /// The unique table: each node at or after the place of its hash, and [`FALSE`] in a free place.
    places: Vec<Bdd>,
    /// The computed table. An entry replaces any other of its hash, which then has to be computed again.
    choices: Vec<Choice>,
    variables: usize,
    steps: usize,
    most_steps: usize,
}

impl Table {
    pub fn new(most_steps: usize) -> Self {
        let tests = [FALSE, TRUE].map(|leaf| Test { level: 0, if_set: leaf, if_clear: leaf }).to_vec();
        let (places, choices) = (vec![FALSE; FIRST_PLACES], vec![Choice::default(); FIRST_PLACES]);
        Self { tests, places, choices, variables: 0, steps: 0, most_steps }
    }

    /// Whether a limit was passed. Every BDD made since then is meaningless.
    pub fn is_exhausted(&self) -> bool {
        self.steps >= self.most_steps || self.variables > MAX_VARIABLES
    }

    pub fn steps(&self) -> usize {
        self.steps
    }

    /// The variable at a level above 0.
    pub fn variable(&mut self, level: u64) -> Bdd {
        self.variables += 1;
        self.test(Test { level, if_set: TRUE, if_clear: FALSE })
    }

    pub fn not(&mut self, operand: Bdd) -> Bdd {
        self.choose(operand, FALSE, TRUE)
    }

    pub fn and(&mut self, left: Bdd, right: Bdd) -> Bdd {
        self.choose(left.min(right), left.max(right), FALSE)
    }

    pub fn or(&mut self, left: Bdd, right: Bdd) -> Bdd {
        self.choose(left.min(right), TRUE, left.max(right))
    }

    pub fn xor(&mut self, left: Bdd, right: Bdd) -> Bdd {
        let (older, newer) = (left.min(right), left.max(right));
        if older == FALSE {
            return newer;
        }
        let negated = self.not(newer);
        self.choose(older, negated, newer)
    }

    /// `then` where `condition` holds, and `otherwise` elsewhere.
    pub fn choose(&mut self, condition: Bdd, then: Bdd, otherwise: Bdd) -> Bdd {
        let then = if then == condition { TRUE } else { then };
        let otherwise = if otherwise == condition { FALSE } else { otherwise };
        match (condition, then, otherwise) {
            (TRUE, ..) => return then,
            (FALSE, ..) => return otherwise,
            (_, TRUE, FALSE) => return condition,
            _ if then == otherwise => return then,
            _ if self.is_exhausted() => return FALSE,
            _ => {}
        }
        let hash = hash_of((condition, then, otherwise));
        let (asked, known) = self.choices[hash & (self.choices.len() - 1)];
        if asked == (condition, then, otherwise) {
            return known;
        }
        self.steps += 1;
        let level_of = |operand: Bdd| self.tests[operand as usize].level;
        let level = level_of(condition).max(level_of(then)).max(level_of(otherwise));
        let (first, second, third) =
            (self.split(condition, level), self.split(then, level), self.split(otherwise, level));
        let (if_set, if_clear) = (self.choose(first.0, second.0, third.0), self.choose(first.1, second.1, third.1));
        let result = if if_set == if_clear { if_set } else { self.test(Test { level, if_set, if_clear }) };
        self.remember(hash, ((condition, then, otherwise), result));
        result
    }

    /// What a function is if the variable at a level is set, and if it is clear. It must test none at a higher level.
    fn split(&self, function: Bdd, level: u64) -> (Bdd, Bdd) {
        let test = &self.tests[function as usize];
        if test.level == level { (test.if_set, test.if_clear) } else { (function, function) }
    }

    /// Whether a function holds for some values of the variables at the levels that `is_bound` accepts.
    pub fn exists(&mut self, root: Bdd, is_bound: &dyn Fn(u64) -> bool, known: &mut FxHashMap<Bdd, Bdd>) -> Bdd {
        let Test { level, if_set, if_clear } = self.tests[root as usize];
        if let Some(result) = (level == 0).then_some(root).or_else(|| known.get(&root).copied()) {
            return result;
        }
        let (if_set, if_clear) = (self.exists(if_set, is_bound, known), self.exists(if_clear, is_bound, known));
        let result = if is_bound(level) {
            self.or(if_set, if_clear)
        } else {
            let variable = self.test(Test { level, if_set: TRUE, if_clear: FALSE });
            self.choose(variable, if_set, if_clear)
        };
        known.insert(root, result);
        result
    }

    /// The variables that are set in the least solution of a function that has one.
    pub fn least_solution(&mut self, mut root: Bdd) -> Vec<Bdd> {
        let mut set = Vec::new();
        while root != TRUE {
            let Test { level, if_set, if_clear } = self.tests[root as usize];
            set.extend((if_clear == FALSE).then(|| self.test(Test { level, if_set: TRUE, if_clear: FALSE })));
            root = if if_clear == FALSE { if_set } else { if_clear };
        }
        set
    }

    #[inline]
    fn test(&mut self, test: Test) -> Bdd {
        if 2 * self.tests.len() > self.places.len() {
            self.grow();
        }
        let place = self.find(test);
        if self.places[place] == FALSE {
            self.places[place] = self.tests.len() as Bdd;
            self.tests.push(test);
        }
        self.places[place]
    }

    /// The place of a node, or the free one where it belongs.
    fn find(&self, test: Test) -> usize {
        let mut place = hash_of(test) & (self.places.len() - 1);
        while self.places[place] != FALSE && self.tests[self.places[place] as usize] != test {
            place = (place + 1) & (self.places.len() - 1);
        }
        place
    }

    fn remember(&mut self, hash: usize, choice: Choice) {
        let place = hash & (self.choices.len() - 1);
        self.choices[place] = choice;
    }

    #[cold]
    fn grow(&mut self) {
        self.places = vec![FALSE; 4 * self.places.len()];
        for node in TRUE as usize + 1..self.tests.len() {
            let place = self.find(self.tests[node]);
            self.places[place] = node as Bdd;
        }
        let choices = std::mem::replace(&mut self.choices, vec![Choice::default(); self.places.len() / 2]);
        choices
            .into_iter()
            .filter(|&((condition, ..), _)| condition != FALSE)
            .for_each(|choice| self.remember(hash_of(choice.0), choice));
    }
}

fn hash_of(key: impl std::hash::Hash) -> usize {
    FxBuildHasher.hash_one(key) as usize
}
