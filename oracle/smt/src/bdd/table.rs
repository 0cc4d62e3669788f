//! Reduced, ordered BDDs. Equal functions are the same BDD.

use rustc_hash::FxHashMap;

/// A Boolean function of the variables.
pub(super) type Bdd = u32;

pub(super) const FALSE: Bdd = 0;
pub(super) const TRUE: Bdd = 1;

/// How many variables a table may have, which bounds the depth of recursion.
const MAX_VARIABLES: usize = 4096;

/// A BDD node: the level of its variable, and its children for a set and a clear bit, which have lower levels.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Test {
    level: u64,
    if_set: Bdd,
    if_clear: Bdd,
}

pub(super) struct Table {
    tests: Vec<Test>,
    numbers: FxHashMap<Test, Bdd>,
    choices: FxHashMap<[Bdd; 3], Bdd>,
    variables: usize,
    most_steps: usize,
}

impl Table {
    pub fn new(most_steps: usize) -> Self {
        let leaves = [FALSE, TRUE].map(|leaf| Test { level: 0, if_set: leaf, if_clear: leaf });
        let (numbers, choices) = (
            FxHashMap::with_capacity_and_hasher(448, <_>::default()),
            FxHashMap::with_capacity_and_hasher(448, <_>::default()),
        );
        Self { tests: leaves.to_vec(), numbers, choices, variables: 0, most_steps }
    }

    /// Whether a limit was passed. Every BDD made since then is meaningless.
    pub fn is_exhausted(&self) -> bool {
        self.choices.len() >= self.most_steps || self.variables > MAX_VARIABLES
    }

    pub fn steps(&self) -> usize {
        self.choices.len()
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
        self.choose(left, right, FALSE)
    }

    pub fn or(&mut self, left: Bdd, right: Bdd) -> Bdd {
        self.choose(left, TRUE, right)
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
        match (condition, then, otherwise) {
            (TRUE, ..) => return then,
            (FALSE, ..) => return otherwise,
            (_, TRUE, FALSE) => return condition,
            _ if then == otherwise => return then,
            _ if self.is_exhausted() => return FALSE,
            _ => {}
        }
        let operands = [condition, then, otherwise];
        if let Some(&known) = self.choices.get(&operands) {
            return known;
        }
        let tests = operands.map(|operand| self.tests[operand as usize]);
        let level = tests[0].level.max(tests[1].level).max(tests[2].level);
        let [first, second, third] = [0, 1, 2].map(|index| {
            if tests[index].level == level {
                (tests[index].if_set, tests[index].if_clear)
            } else {
                (operands[index], operands[index])
            }
        });
        let (if_set, if_clear) = (self.choose(first.0, second.0, third.0), self.choose(first.1, second.1, third.1));
        let result = if if_set == if_clear { if_set } else { self.test(Test { level, if_set, if_clear }) };
        self.choices.insert(operands, result);
        result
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

    fn test(&mut self, test: Test) -> Bdd {
        *self.numbers.entry(test).or_insert_with(|| {
            self.tests.push(test);
            self.tests.len() as Bdd - 1
        })
    }
}
