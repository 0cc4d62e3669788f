//! Local search for values of the variables that satisfy some conditions. It starts from their values in the run.
//!
//! A move picks a false condition, and propagates the value that it needs down through one operand after another until
//! it reaches a variable. This answers most queries in microseconds, and changes little of the input.

use thimble_reference::interpreter::Region;

use super::graph::{Id, Nodes, Op};
use super::inverse::{Random, inverse};
use super::variables::Solution;
use crate::inputs::stock::LOOSE;

/// How far into a region a pointer may be moved.
const MAX_OFFSET: u64 = 1 << 12;
/// How many visits of a node count as one unit of work.
const VISITS_PER_WORK: u64 = 96;

pub(super) struct Assignment<'a> {
    nodes: &'a Nodes,
    values: Vec<u128>,
    /// What must hold.
    pub roots: Vec<Id>,
    /// The nodes that the roots depend on, in topological order. Only their values are kept up to date.
    cone: Vec<Id>,
    is_in_cone: Vec<bool>,
    /// The nodes that the latest move has changed, and what they were.
    changed: Vec<(Id, u128)>,
    is_changed: Vec<bool>,
    visits: u64,
}

impl<'a> Assignment<'a> {
    pub fn new(nodes: &'a Nodes) -> Self {
        let (values, flags) = (nodes.values.clone(), vec![false; nodes.list.len()]);
        let (roots, cone, changed, visits) = (Vec::new(), Vec::new(), Vec::new(), values.len() as u64 / 8);
        Self { nodes, values, roots, cone, is_in_cone: flags.clone(), changed, is_changed: flags, visits }
    }

    /// What it has cost, in units of roughly a microsecond.
    pub fn work(&self) -> u64 {
        1 + self.visits / VISITS_PER_WORK
    }

    /// Whether a truth value holds, as of the last [`Self::refresh`].
    pub fn holds(&self, id: Id) -> bool {
        self.values[id as usize] == 1
    }

    /// Adds to what must hold. All values must be fresh.
    pub fn require(&mut self, roots: &[Id]) {
        self.roots.extend(roots);
        let mut pending = roots.to_vec();
        while let Some(id) = pending.pop() {
            if !self.nodes.is_constant(id) && !std::mem::replace(&mut self.is_in_cone[id as usize], true) {
                self.cone.push(id);
                pending.extend(self.nodes[id].operands());
            }
        }
        self.cone.sort_unstable();
        self.visits += 2 * self.cone.len() as u64;
    }

    /// Brings the values outside the cone up to date.
    pub fn refresh(&mut self) {
        for id in 0..self.values.len() as Id {
            let differs = |operand: &Id| self.values[*operand as usize] != self.nodes.values[*operand as usize];
            match self.nodes[id].operands() {
                [] => {}
                operands if operands.iter().any(differs) => self.values[id as usize] = self.computed(id),
                _ => self.values[id as usize] = self.nodes.values[id as usize],
            }
        }
        self.visits += self.values.len() as u64;
    }

    /// The variables that differ from those of the run.
    pub fn solution(&self) -> Solution {
        let is_new = |&id: &Id| {
            self.nodes[id].operands().is_empty() && self.values[id as usize] != self.nodes.values[id as usize]
        };
        self.cone.iter().copied().filter(is_new).map(|id| (id, self.values[id as usize])).collect()
    }

    /// Adopts a solution, and then reverts the changes in it that are not needed.
    pub fn adopt(&mut self, solution: &Solution) {
        self.solution().into_iter().for_each(|(id, _)| self.assign(id, self.nodes.values[id as usize]));
        solution.iter().for_each(|&(id, pattern)| self.assign(id, pattern));
        self.minimize();
    }

    /// Tries so many moves to make all roots hold.
    pub fn satisfy(&mut self, moves: usize, random: &mut Random) -> bool {
        let mut broken = self.broken();
        for _ in 0..moves {
            if broken.is_empty() {
                break;
            }
            let Some((variable, pattern)) = self.propagate(random.pick(&broken), random) else { continue };
            self.assign(variable, pattern);
            let now = self.broken();
            if now.len() <= broken.len() || random.below(4) == 0 { broken = now } else { self.undo() }
        }
        if broken.is_empty() {
            self.minimize();
        }
        broken.is_empty()
    }

    fn minimize(&mut self) {
        let solution = self.solution();
        for &(id, _) in solution.iter().filter(|_| solution.len() > 1) {
            self.assign(id, self.nodes.values[id as usize]);
            if !self.broken().is_empty() {
                self.undo();
            }
        }
    }

    fn broken(&self) -> Vec<Id> {
        self.roots.iter().copied().filter(|&root| !self.holds(root)).collect()
    }

    /// A variable and a value for it, which bring a root nearer to holding.
    fn propagate(&mut self, root: Id, random: &mut Random) -> Option<(Id, u128)> {
        let (mut id, mut wanted) = (root, 1);
        // Two versions of a computation usually diverge where some intermediate value is at a boundary.
        if random.below(5) == 0 && !self.cone.is_empty() {
            id = random.pick(&self.cone);
            wanted = random.edge(self.nodes[id].width);
        }
        loop {
            let (node, mut values) = (&self.nodes[id], [0; 3]);
            if let Op::Variable { is_pointer, .. } = node.op {
                return Some((id, if is_pointer { address(wanted as u64, random).into() } else { wanted }));
            }
            let operands = node.operands();
            values.iter_mut().zip(operands).for_each(|(value, &operand)| *value = self.values[operand as usize]);
            self.visits += 8;
            let first = random.below(operands.len().max(1));
            let numbers = (0..operands.len()).map(|turn| (first + turn) % operands.len());
            (id, wanted) = numbers.filter(|&number| !self.nodes.is_constant(operands[number])).find_map(|number| {
                let pattern = inverse(self.nodes, node, values, number, wanted, random);
                (pattern != values[number]).then_some((operands[number], pattern))
            })?;
        }
    }

    fn computed(&self, id: Id) -> u128 {
        let node = &self.nodes[id];
        self.nodes.evaluate(node, |number| self.values[node.operands()[number] as usize])
    }

    fn assign(&mut self, variable: Id, pattern: u128) {
        self.changed.drain(..).for_each(|(id, _)| self.is_changed[id as usize] = false);
        self.change(variable, pattern);
        for place in self.cone.partition_point(|&id| id <= variable)..self.cone.len() {
            let id = self.cone[place];
            self.visits += 1;
            if self.nodes[id].operands().iter().any(|&operand| self.is_changed[operand as usize]) {
                self.visits += if matches!(self.nodes[id].op, Op::Float { .. }) { 32 } else { 1 };
                self.change(id, self.computed(id));
            }
        }
    }

    fn change(&mut self, id: Id, pattern: u128) {
        let old = std::mem::replace(&mut self.values[id as usize], pattern);
        if old != pattern {
            self.is_changed[id as usize] = true;
            self.changed.push((id, old));
        }
    }

    fn undo(&mut self) {
        self.changed.iter().for_each(|&(id, old)| self.values[id as usize] = old);
    }
}

/// The nearest valid address to the wanted one: null, an address in a region, or the placeholder for a new region.
fn address(wanted: u64, random: &mut Random) -> u64 {
    let is_in_region = Region::near(wanted).is_some_and(|it| wanted.wrapping_sub(Region::address(it)) <= MAX_OFFSET);
    match wanted {
        0 => 0,
        _ if is_in_region => wanted.next_multiple_of(random.pick(&[1, 8, 8])),
        _ => LOOSE,
    }
}
