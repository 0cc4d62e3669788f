//! Derives solver goals for an input on which two runs that agree on the current input would differ.
//!
//! An expression that both runs have cannot distinguish them. So each goal is about an expression that only one has.

use rustc_hash::FxHashSet;
use thimble_word::{Bit, Word};

use super::graph::{Graph, Id, Nodes};
use super::trace::{Condition, Output, Role, Site, Trace};

/// How many of the points at which two expressions diverge become goals.
const MAX_CORES: usize = 3;

/// A question for the solver.
pub(super) struct Goal {
    /// A small condition that every solution must satisfy.
    pub core: Id,
    /// Further conditions that a solution should satisfy.
    pub rest: Vec<Id>,
    /// For each run, how many of its first path conditions should keep holding.
    pub context: [usize; 2],
    /// The side and the instruction that it is about.
    pub origin: (usize, Site),
}

/// The goals for a run of the original and one of the result.
pub(super) fn differences(graph: &Graph, traces: [&Trace; 2]) -> Vec<Goal> {
    let mut goals = Goals { graph, traces, found: Vec::new(), visited: FxHashSet::default() };
    let known = traces.map(|trace| trace.conditions.iter().map(|it| it.id).collect::<FxHashSet<_>>());
    goals.of_branches(&known);
    let mut pairs: Vec<_> =
        traces[1].keys.iter().filter_map(|(key, &new)| Some((new, *traces[0].keys.get(key)?))).collect();
    pairs.sort_unstable();
    pairs.into_iter().for_each(|(new, old)| goals.of_outputs(traces[0].outputs[old], traces[1].outputs[new]));
    for (number, &Condition { id, role, site }) in traces[1].conditions.iter().enumerate() {
        if role == Role::Defined && !known[0].contains(&id) {
            goals.break_condition(id, [traces[0].conditions.len(), number], (1, site));
        }
    }
    goals.found
}

struct Goals<'a> {
    graph: &'a Graph,
    traces: [&'a Trace; 2],
    found: Vec<Goal>,
    /// The pairs that [`Self::cores`] has met for the present goal.
    visited: FxHashSet<[Id; 2]>,
}

impl Goals<'_> {
    fn break_condition(&mut self, id: Id, context: [usize; 2], origin: (usize, Site)) {
        self.found.push(Goal { core: self.graph.truth(id).not().0.id(), rest: Vec::new(), context, origin });
    }

    /// Adds goals for the branch conditions that only one run has. Between two shared conditions, they are paired up if
    /// both runs have equally many, and are otherwise negated one by one.
    fn of_branches(&mut self, known: &[FxHashSet<Id>; 2]) {
        let mut branches = self
            .traces
            .map(|trace| trace.conditions.iter().enumerate().filter(|(_, it)| it.role == Role::Branch).peekable());
        while branches.iter_mut().any(|rest| rest.peek().is_some()) {
            let gaps = [0, 1].map(|side| {
                let own = || branches[side].next_if(|(_, it)| !known[1 - side].contains(&it.id));
                std::iter::from_fn(own).collect::<Vec<_>>()
            });
            let ends = [0, 1].map(|side| branches[side].next().map_or(self.traces[side].conditions.len(), |it| it.0));
            if gaps[0].len() == gaps[1].len() {
                for (&(first, old), &(second, new)) in gaps[0].iter().zip(&gaps[1]) {
                    self.of_pair([old.id, new.id], &[], [first, second], new.site);
                }
            }
            for side in (0..2).filter(|_| gaps[0].len() != gaps[1].len()) {
                for &(number, condition) in &gaps[side] {
                    let context = if side == 0 { [number, ends[1]] } else { [ends[0], number] };
                    self.break_condition(condition.id, context, (side, condition.site));
                }
            }
        }
    }

    fn of_outputs(&mut self, old: Output, new: Output) {
        if (old.bits, old.poison) == (new.bits, new.poison) {
            return;
        }
        let (is_defined, context) = (self.graph.truth(old.poison).not().0.id(), [old.conditions, new.conditions]);
        if old.poison != new.poison {
            let (nodes, mut seen) = (self.graph.nodes(), FxHashSet::default());
            nodes.disjuncts(old.poison, |id| seen.insert(id));
            let causes = nodes.disjuncts(new.poison, |id| seen.insert(id)).into_iter().rev().take(MAX_CORES);
            self.found.extend(causes.map(|core| Goal { core, rest: vec![is_defined], context, origin: (1, new.site) }));
        }
        self.of_pair([old.bits, new.bits], &[is_defined], context, new.site);
    }

    /// Asks that two expressions differ.
    fn of_pair(&mut self, pair: [Id; 2], also: &[Id], context: [usize; 2], site: Site) {
        let graph = self.graph;
        let differ = |[old, new]: [Id; 2]| match [old, new].map(|id| graph.expression(id)) {
            [old, new] if old.width() == 1 => old.xor(&new).id(),
            [old, new] => old.equals(&new).not().0.id(),
        };
        if pair[0] == pair[1] || graph.nodes()[pair[0]].width != graph.nodes()[pair[1]].width {
            return;
        }
        let cores = self.cores(&graph.nodes(), pair);
        for core in cores {
            let rest = also.iter().copied().chain([differ(pair)]).collect();
            self.found.push(Goal { core: differ(core), rest, context, origin: (1, site) });
        }
    }

    /// The innermost pairs of parts that are equal in this run but are built differently. Two expressions differ only if
    /// one of those does.
    fn cores(&mut self, nodes: &Nodes, pair: [Id; 2]) -> Vec<[Id; 2]> {
        let is_like = |[old, new]: [Id; 2]| {
            nodes[old].width == nodes[new].width && nodes.values[old as usize] == nodes.values[new as usize]
        };
        let (mut cores, mut pending) = (Vec::new(), Vec::from_iter(is_like(pair).then_some(pair)));
        self.visited.clear();
        while let Some(pair @ [old, new]) = pending.pop().filter(|_| cores.len() < MAX_CORES) {
            if old == new || !self.visited.insert(pair) {
                continue;
            }
            let mut parts: Vec<_> =
                nodes[old].operands().iter().zip(nodes[new].operands()).map(|(&old, &new)| [old, new]).collect();
            if let [[a, b], [c, d]] = parts[..]
                && nodes[old].op.is_commutative()
                && (a == d || b == c || !is_like([a, b]))
            {
                parts = vec![[a, d], [c, b]];
            }
            let is_alike = nodes[old].op == nodes[new].op && parts.iter().all(|&part| is_like(part));
            if is_alike { pending.extend(parts) } else { cores.push(pair) }
        }
        cores
    }
}
