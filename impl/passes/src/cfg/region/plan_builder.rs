//! Works out what one region would be as a single block, and what that would save.
//!
//! The paths through a region form a decision tree. The value of each phi, and the choice of the exit, is a function of
//! the path, and folding the tree gives its formula. So the result depends only on what the region computes, and not on
//! its empty blocks or the placement of its comparisons.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use thimble_ir::{Block, Edge, Function, Value};

use super::{Exit, Plan, Planner};
use crate::cfg::cost;
use crate::cfg::formula::{Formulas, Id, Step};

type Path = SmallVec<[Edge; 8]>;

enum Tree {
    /// A path from the head to an exit, and how likely it is.
    Leaf(Path, f64),
    /// A condition, and the numbers of the trees for true and false.
    Fork(Value, [usize; 2]),
}

pub(super) struct PlanBuilder<'a> {
    planner: &'a Planner<'a>,
    function: &'a Function,
    head: Block,
    blocks: &'a [Block],
    exits: SmallVec<[Block; 2]>,
    /// The nodes of the decision tree, in postorder.
    trees: Vec<Tree>,
    formulas: Formulas<'a>,
    /// The expected cost of executing the region before it is flattened.
    old_cost: f64,
}

impl<'a> PlanBuilder<'a> {
    /// `None` if there are more than two exits.
    pub fn new(planner: &'a Planner<'a>, head: Block, blocks: &'a [Block]) -> Option<Self> {
        let function = planner.function;
        let mut exits = SmallVec::new();
        for next in [&head].into_iter().chain(blocks).flat_map(|&block| function.successor_blocks(block)) {
            if !blocks.contains(&next) && !exits.contains(&next) {
                (exits.len() < 2).then(|| exits.push(next))?;
            }
        }
        let formulas = Formulas::new(function, blocks);
        Some(Self { planner, function, head, blocks, exits, trees: Vec::new(), formulas, old_cost: 0.0 })
    }

    /// `None` if no path reaches some exit or phi, or if a phi is read outside the region.
    pub fn finish(mut self) -> Option<Plan> {
        let function = self.function;
        self.grow(self.head, &mut Path::new(), 1.0);
        let condition = if self.exits.len() == 2 { Some(self.exit_condition()?) } else { None };
        let exits = self.exits.clone().into_iter().map(|block| self.exit(block)).collect::<Option<Vec<_>>>()?;
        let (mut needed, mut moved) = (self.read_outside()?, Vec::new());
        let mut spelled = 0;
        // Visit users before their operands, so that an instruction used only by the old branches and phis is dropped.
        for value in self.blocks.iter().rev().flat_map(|&block| body(function, block).rev()) {
            self.note_operands(&mut spelled, &mut needed);
            if needed.contains(&value) && function[value].is_phi() {
                moved.push((value, Some(self.step_for_phi(value)?)));
            } else if needed.contains(&value) {
                needed.extend(&function[value].operands);
                moved.push((value, None));
            }
        }
        self.note_operands(&mut spelled, &mut needed);
        moved.reverse();
        let saving = self.old_cost + self.cost_of_dropped_condition(&needed) - self.new_cost(&moved, &exits);
        let Self { head, blocks, formulas, .. } = self;
        Some(Plan { head, blocks: blocks.to_vec(), steps: formulas.steps, moved, condition, exits, saving })
    }

    /// Adds the tree of the paths that go on from a block, and the cost of their branches and instructions.
    fn grow(&mut self, block: Block, path: &mut Path, probability: f64) -> usize {
        let function = self.function;
        let successors = function.successors(block);
        let condition = function.condition(block).map(|condition| resolve(function, path, condition));
        let likelihood = self.planner.frequencies.probability(successors[0].edge);
        self.old_cost += condition.map_or(0.0, |_| probability * self.cost_of_branch(likelihood));
        let Some(condition) = condition.filter(|_| function.outgoing(block).len() == 2) else {
            return self.follow(successors[0].edge, path, probability);
        };
        if let Some(pattern) = function.as_integer(condition) {
            return self.follow(successors[usize::from(pattern == 0)].edge, path, probability);
        }
        let if_true = self.follow(successors[0].edge, path, probability * likelihood);
        let if_false = self.follow(successors[1].edge, path, probability * (1.0 - likelihood));
        self.trees.push(Tree::Fork(condition, [if_true, if_false]));
        self.trees.len() - 1
    }

    fn follow(&mut self, edge: Edge, path: &mut Path, probability: f64) -> usize {
        let target = self.function.target(edge);
        path.push(edge);
        let tree = if self.blocks.contains(&target) {
            self.old_cost += probability * self.cost_of(body(self.function, target));
            self.grow(target, path, probability)
        } else {
            self.trees.push(Tree::Leaf(path.clone(), probability));
            self.trees.len() - 1
        };
        path.pop();
        tree
    }

    /// A formula that equals `on_path` on each path for which that returns `Some`.
    fn fold(&mut self, on_path: impl Fn(&mut Formulas<'a>, &[Edge]) -> Option<Id>) -> Option<Id> {
        let mut results: Vec<Option<Id>> = Vec::with_capacity(self.trees.len());
        for tree in &self.trees {
            results.push(match *tree {
                Tree::Leaf(ref path, _) => on_path(&mut self.formulas, path),
                Tree::Fork(condition, sides) => match sides.map(|side| results[side]) {
                    [Some(if_true), Some(if_false)] => {
                        let condition = self.formulas.tested(condition);
                        Some(self.formulas.choose(condition, if_true, if_false))
                    }
                    [if_true, if_false] => if_true.or(if_false),
                },
            });
        }
        results.pop().flatten()
    }

    /// The step that is true for the first exit. The exits are swapped if that saves a negation.
    fn exit_condition(&mut self) -> Option<usize> {
        let (function, first) = (self.function, self.exits[0]);
        let mut condition = self.fold(|formulas, path| Some(formulas.truth(end(function, path) == first)))?;
        if let Some(inner) = self.formulas.negated(condition) {
            self.exits.swap(0, 1);
            condition = inner;
        }
        self.formulas.as_truth(condition).is_none().then(|| self.formulas.spell(condition))
    }

    fn exit(&mut self, block: Block) -> Option<Exit> {
        let function = self.function;
        let share = |tree: &Tree| match tree {
            Tree::Leaf(path, probability) if end(function, path) == block => *probability,
            _ => 0.0,
        };
        let probability = self.trees.iter().map(share).sum();
        let inputs = function.phis(block).iter().map(|&phi| self.step_for_phi(phi)).collect::<Option<_>>()?;
        Some(Exit { block, probability, inputs })
    }

    /// The step for what a phi of the region or of an exit reads.
    fn step_for_phi(&mut self, phi: Value) -> Option<usize> {
        let function = self.function;
        let formula = self.fold(|formulas, path| {
            let number = path.iter().position(|&edge| function.block_of(phi) == Some(function.target(edge)))?;
            Some(formulas.value(resolve(function, &path[..number], function.phi_input(phi, path[number]))))
        })?;
        Some(self.formulas.spell(formula))
    }

    /// The instructions of the region that are used outside it, or `None` if one of them is a phi.
    fn read_outside(&self) -> Option<FxHashSet<Value>> {
        let function = self.function;
        let mut inner_uses = FxHashMap::<Value, u32>::default();
        for &block in self.blocks {
            let operands = function.code(block).flat_map(|user| function[user].operands.iter().copied());
            let leaving = function.outgoing(block).iter().filter(|&&edge| self.exits.contains(&function.target(edge)));
            let inputs = leaving.flat_map(|&edge| {
                function.phis(function.target(edge)).iter().map(move |&phi| function.phi_input(phi, edge))
            });
            operands.chain(inputs).for_each(|operand| *inner_uses.entry(operand).or_default() += 1);
        }
        let is_read = |value: &Value| self.planner.uses.of(*value) > inner_uses.get(value).copied().unwrap_or(0);
        let read = self.blocks.iter().flat_map(|&block| body(function, block)).filter(is_read);
        read.map(|value| (!function[value].is_phi()).then_some(value)).collect()
    }

    /// Adds to `needed` the values that are used by the steps from index `spelled` on.
    fn note_operands(&self, spelled: &mut usize, needed: &mut FxHashSet<Value>) {
        let steps = &self.formulas.steps;
        let value = |step: &Step| if let Step::Value(value) = *step { Some(value) } else { None };
        needed.extend(steps[std::mem::replace(spelled, steps.len())..].iter().filter_map(value));
    }

    /// What the head's own comparison costs, if nothing will read it.
    fn cost_of_dropped_condition(&self, needed: &FxHashSet<Value>) -> f64 {
        let is_dropped = |&condition: &Value| {
            self.function.block_of(condition) == Some(self.head)
                && self.function.can_speculate(condition)
                && self.planner.uses.of(condition) == 1
                && !needed.contains(&condition)
        };
        self.cost_of(self.function.condition(self.head).into_iter().filter(is_dropped))
    }

    fn new_cost(&self, moved: &[(Value, Option<usize>)], exits: &[Exit]) -> f64 {
        let of_step =
            |step: &Step| if let Step::Apply(opcode, ty, _) = *step { cost::of_operator(opcode, ty) } else { 0.0 };
        let branch = if exits.len() == 2 { self.cost_of_branch(exits[0].probability) } else { 0.0 };
        self.cost_of(moved.iter().map(|&(value, _)| value))
            + self.formulas.steps.iter().map(of_step).sum::<f64>()
            + branch
    }

    fn cost_of(&self, values: impl Iterator<Item = Value>) -> f64 {
        values
            .filter(|&value| !self.function[value].is_phi())
            .map(|value| cost::of_instruction(self.function, value))
            .sum()
    }

    fn cost_of_branch(&self, probability: f64) -> f64 {
        cost::of_branch(probability, self.planner.nest.innermost(self.head).is_some())
    }
}

/// A block's phis and instructions, without its terminator.
fn body(function: &Function, block: Block) -> impl DoubleEndedIterator<Item = Value> {
    function.code(block).filter(move |&value| value != function.terminator(block))
}

fn end(function: &Function, path: &[Edge]) -> Block {
    function.target(path[path.len() - 1])
}

/// Translates a value backward along a path: a phi on the path becomes the input that it takes.
fn resolve(function: &Function, path: &[Edge], value: Value) -> Value {
    path.iter().rev().fold(value, |value, &edge| {
        let is_set_here = function[value].is_phi() && function.block_of(value) == Some(function.target(edge));
        if is_set_here { function.phi_input(value, edge) } else { value }
    })
}
