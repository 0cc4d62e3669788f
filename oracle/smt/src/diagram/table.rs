//! Reduced, ordered binary decision diagrams. Equal functions are the same diagram.

use rustc_hash::FxHashMap;

/// A Boolean function of the variables.
pub(super) type Diagram = u32;

pub(super) const FALSE: Diagram = 0;
pub(super) const TRUE: Diagram = 1;

/// How many variables a table may have, which bounds the depth of recursion.
const MAX_VARIABLES: usize = 4096;

/// A test of the variable at a level, and what follows if it is set or clear. Their levels are lower.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Test {
    level: u64,
    if_set: Diagram,
    if_clear: Diagram,
}

pub(super) struct Table {
    tests: Vec<Test>,
    numbers: FxHashMap<Test, Diagram>,
    choices: FxHashMap<[Diagram; 3], Diagram>,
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

    /// Whether a limit was passed. Every diagram made since then is meaningless.
    pub fn is_exhausted(&self) -> bool {
        self.choices.len() >= self.most_steps || self.variables > MAX_VARIABLES
    }

    pub fn steps(&self) -> usize {
        self.choices.len()
    }

    /// The variable at a level above 0.
    pub fn variable(&mut self, level: u64) -> Diagram {
        self.variables += 1;
        self.test(Test { level, if_set: TRUE, if_clear: FALSE })
    }

    pub fn not(&mut self, operand: Diagram) -> Diagram {
        self.choose(operand, FALSE, TRUE)
    }

    pub fn and(&mut self, left: Diagram, right: Diagram) -> Diagram {
        self.choose(left, right, FALSE)
    }

    pub fn or(&mut self, left: Diagram, right: Diagram) -> Diagram {
        self.choose(left, TRUE, right)
    }

    pub fn xor(&mut self, left: Diagram, right: Diagram) -> Diagram {
        let (older, newer) = (left.min(right), left.max(right));
        if older == FALSE {
            return newer;
        }
        let negated = self.not(newer);
        self.choose(older, negated, newer)
    }

    /// `then` where `condition` holds, and `otherwise` elsewhere.
    pub fn choose(&mut self, condition: Diagram, then: Diagram, otherwise: Diagram) -> Diagram {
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

    fn test(&mut self, test: Test) -> Diagram {
        *self.numbers.entry(test).or_insert_with(|| {
            self.tests.push(test);
            self.tests.len() as Diagram - 1
        })
    }
}
