//! Applies *shortcuts* (threaded paths and folded branches): copies their paths, removes the edges that they rule out,
//! and repairs SSA form.
//!
//! The shortcuts that begin with the same edge form a trie. Equal subtrees are merged into one *state*, and each
//! reachable state becomes one copy of its block. So paths with a common suffix share their copies, and a state machine
//! gets one copy for each block and next state. An edge that leaves a path may begin another shortcut.

use std::borrow::Cow;

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use thimble_certificate::{Copying, Drop, Proof, Rewrite};
use thimble_ir::{Block, Dominators, Edge, Function, LoopMarks, MetadataKind, Node, Op, Profile, Target, Type, Value};

use crate::marks;
use crate::rounds::Applied;
use crate::ssa::Updater;
use crate::tidy::forget_deleted_values;

/// A block that can take only some of its successors when it is reached along a path.
#[derive(Clone)]
pub(crate) struct Shortcut {
    /// The edges that lead to the block, in order. Their targets are copied. Empty if it holds on every path.
    pub path: Vec<Edge>,
    pub block: Block,
    /// The successors that it can choose, at least one. On a path they all lead along one edge.
    pub successors: SmallVec<[u32; 2]>,
    /// Whether one of those successors closes a cycle, so that the loop's metadata stays.
    pub continues_loop: bool,
    /// Whether the caller has checked that no `!llvm.loop` can end up on the wrong loop. The copier then needs no
    /// dominator tree for that check.
    pub spares_marks: bool,
    /// The fraction of the block's executions that arrive along the path.
    pub share: f64,
    pub proof: Proof,
}

impl Shortcut {
    /// The shortcut for a block that chooses among these successors on every path.
    pub fn everywhere(
        function: &Function,
        dominators: &Dominators,
        block: Block,
        successors: SmallVec<[u32; 2]>,
        proof: Proof,
    ) -> Self {
        let continues_loop = successors
            .iter()
            .any(|&successor| dominators.is_retreating(function, function.successors(block)[successor as usize].edge));
        Self { path: Vec::new(), block, successors, continues_loop, spares_marks: false, share: 1.0, proof }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    block: Block,
    /// The edge that a shortcut which ends here takes.
    decided: Option<Edge>,
    /// For the shortcuts that continue past this block, each next edge with its state, sorted.
    onward: Vec<(Edge, usize)>,
}

/// An original block, or the copy for a state.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Original(Block),
    Copy(usize),
}

struct Automaton<'a> {
    shortcuts: &'a [Shortcut],
    states: Vec<State>,
    /// For each state, the shortcuts that end in it.
    ending: Vec<Vec<usize>>,
    numbers: FxHashMap<State, usize>,
    starts: SecondaryMap<Edge, Option<usize>>,
    /// The shortcuts without a path.
    folds: SecondaryMap<Block, Option<usize>>,
}

/// An edge that has yet to be added to the function, with the inputs of its target's phis.
struct NewEdge {
    from: Place,
    original: Edge,
    to: Place,
    inputs: Vec<Value>,
}

/// Applies shortcuts, and deletes the blocks that cannot be reached then.
pub(crate) fn apply(function: &mut Function, shortcuts: &[Shortcut]) -> Applied {
    let (automaton, loop_marks) = (Automaton::new(function, shortcuts), marks_at_risk(function, shortcuts));
    let (places, edges) = automaton.explore(function);
    let mut copying = Copying::default();
    let mut copy_of_state = vec![None; automaton.states.len()];
    for &place in &places {
        if let Place::Copy(state) = place {
            let original = automaton.states[state].block;
            copying.blocks.push((*copy_of_state[state].insert(copy_block(function, original)), original));
        }
    }
    let block_at = |place: Place| match place {
        Place::Original(block) => block,
        Place::Copy(state) => copy_of_state[state].expect("every state that is reached was copied"),
    };
    let copied_values = pair_values(function, &copying.blocks);
    let plan_of_claim = automaton.claim(&places, block_at, &mut copying.drops);
    automaton.connect(function, &places, &edges, block_at);
    remove_all_but(function, places.iter().map(|&place| block_at(place)));
    if !copying.blocks.is_empty() {
        copying.phis = repair(function, &copied_values);
        lay_out(function, &copying.blocks);
    }
    marks::remove_strays(function, loop_marks, &copying.blocks);
    forget_deleted_values(function);
    Applied { rewrite: Rewrite::Copy(copying), plan_of_claim }
}

fn marks_at_risk(function: &Function, shortcuts: &[Shortcut]) -> Option<LoopMarks> {
    let is_in_doubt = shortcuts.iter().any(|shortcut| !shortcut.spares_marks);
    let dominators = (is_in_doubt && function.has_loop_marks()).then(|| function.dominators())?;
    let edges = shortcuts.iter().flat_map(|shortcut| &shortcut.path);
    marks::at_risk(function, &dominators, edges.map(|&edge| function.target(edge)))
}

impl<'a> Automaton<'a> {
    fn new(function: &Function, shortcuts: &'a [Shortcut]) -> Self {
        let mut automaton = Self {
            shortcuts,
            states: Vec::new(),
            ending: Vec::new(),
            numbers: FxHashMap::default(),
            starts: SecondaryMap::new(),
            folds: SecondaryMap::new(),
        };
        let (folds, mut threads): (Vec<usize>, Vec<usize>) =
            (0..shortcuts.len()).partition(|&number| shortcuts[number].path.is_empty());
        folds.into_iter().for_each(|number| automaton.folds[shortcuts[number].block] = Some(number));
        threads.sort_by_key(|&number| &shortcuts[number].path);
        for (edge, state) in automaton.branch_out(function, &threads, 0) {
            automaton.starts[edge] = Some(state);
        }
        automaton
    }

    /// Groups sorted shortcuts by their edge at index `step`, and returns each such edge with the state that it enters.
    fn branch_out(&mut self, function: &Function, numbers: &[usize], step: usize) -> Vec<(Edge, usize)> {
        let shortcuts = self.shortcuts;
        let edge = |number: usize| shortcuts[number].path[step];
        let groups = numbers.chunk_by(|&first, &second| edge(first) == edge(second));
        groups.map(|group| (edge(group[0]), self.state(function, group, step))).collect()
    }

    fn state(&mut self, function: &Function, group: &[usize], step: usize) -> usize {
        let first = &self.shortcuts[group[0]];
        let block = function.target(first.path[step]);
        let ends = first.path.len() == step + 1;
        let decided = ends.then(|| function.successors(block)[first.successors[0] as usize].edge);
        let state = State { block, decided, onward: self.branch_out(function, &group[usize::from(ends)..], step + 1) };
        let number = *self.numbers.entry(state).or_insert_with_key(|state| {
            self.states.push(state.clone());
            self.ending.push(Vec::new());
            self.states.len() - 1
        });
        self.ending[number].extend(ends.then_some(group[0]));
        number
    }

    fn original(&self, place: Place) -> Block {
        match place {
            Place::Original(block) => block,
            Place::Copy(state) => self.states[state].block,
        }
    }

    /// The shortcuts that determine which successors a place keeps. They all agree.
    fn deciding(&self, place: Place) -> &[usize] {
        match place {
            Place::Copy(state) if !self.ending[state].is_empty() => &self.ending[state],
            _ => self.folds[self.original(place)].as_slice(),
        }
    }

    fn kept_edges<'f>(&self, function: &'f Function, place: Place) -> Cow<'f, [Edge]> {
        let block = self.original(place);
        let Some(&number) = self.deciding(place).first() else { return function.outgoing(block).into() };
        let successors = self.shortcuts[number].successors.iter();
        let mut edges: Vec<_> =
            successors.map(|&successor| function.successors(block)[successor as usize].edge).collect();
        edges.sort_unstable();
        edges.dedup();
        edges.into()
    }

    fn next(&self, function: &Function, from: Place, edge: Edge) -> Place {
        let onward = match from {
            Place::Copy(state) => self.states[state].onward.as_slice(),
            Place::Original(_) => &[],
        };
        let going_on = onward.binary_search_by_key(&edge, |&(edge, _)| edge).ok().map(|index| onward[index].1);
        going_on.or(self.starts[edge]).map_or(Place::Original(function.target(edge)), Place::Copy)
    }

    /// The places that can be reached, and the new edges between them.
    fn explore(&self, function: &Function) -> (Vec<Place>, Vec<NewEdge>) {
        let index = |place: Place| match place {
            Place::Original(block) => block.index(),
            Place::Copy(state) => function.block_bound() + state,
        };
        let mut seen = vec![false; function.block_bound() + self.states.len()];
        let (mut places, mut edges) = (vec![Place::Original(function.entry())], Vec::new());
        let mut next = 0;
        while let Some(&from) = places.get(next) {
            for &original in self.kept_edges(function, from).iter() {
                let to = self.next(function, from, original);
                if !std::mem::replace(&mut seen[index(to)], true) {
                    places.push(to);
                }
                if !matches!((from, to), (Place::Original(_), Place::Original(_))) {
                    let phis = function.phis(function.target(original));
                    edges.push(NewEdge {
                        from,
                        original,
                        to,
                        inputs: phis.iter().map(|&phi| function.phi_input(phi, original)).collect(),
                    });
                }
            }
            next += 1;
        }
        (places, edges)
    }

    /// Adds a claim to the certificate for each place that loses successors, and returns the shortcut for each claim.
    fn claim(&self, places: &[Place], block_at: impl Fn(Place) -> Block, drops: &mut Vec<Drop>) -> Vec<usize> {
        let mut plan_of_claim = Vec::new();
        for &place in places {
            for &number in self.deciding(place) {
                let Shortcut { path, proof, .. } = &self.shortcuts[number];
                drops.push(Drop {
                    block: block_at(place),
                    path: path.iter().rev().copied().collect(),
                    proof: proof.clone(),
                });
                plan_of_claim.push(number);
            }
        }
        plan_of_claim
    }

    fn connect(&self, function: &mut Function, places: &[Place], edges: &[NewEdge], block_at: impl Fn(Place) -> Block) {
        // Compute all new terminators before changing any of them.
        let changed =
            places.iter().filter(|&&place| matches!(place, Place::Copy(_)) || !self.deciding(place).is_empty());
        let endings: Vec<_> = changed.map(|&place| (place, self.ending_of(function, place, &block_at))).collect();
        self.take_flow_off_originals(function, places);
        for (place, (node, targets, profile)) in endings {
            let terminator = function.terminator(block_at(place));
            *function.node_mut(terminator) = node;
            function.set_targets(block_at(place), &targets, profile);
        }
        for new in edges {
            let (from, to) = (block_at(new.from), block_at(new.to));
            let edge = if matches!(new.from, Place::Original(_)) && self.deciding(new.from).is_empty() {
                function.redirect(new.original, to);
                new.original
            } else {
                function.edge_between(from, to).expect("the labels were just set")
            };
            for (index, &input) in new.inputs.iter().enumerate() {
                function.set_phi_input(function.instructions(to)[index], edge, input);
            }
        }
    }

    /// The new terminator of a place, with its successors and profile.
    fn ending_of(
        &self,
        function: &Function,
        place: Place,
        block_at: impl Fn(Place) -> Block,
    ) -> (Node, Vec<Target>, Profile) {
        let block = self.original(place);
        let (terminator, successors) = (&function[function.terminator(block)], function.successors(block));
        let target = |number: u32| {
            let successor = successors[number as usize];
            Target {
                block: block_at(self.next(function, place, successor.edge)),
                case: successor.case,
                weight: successor.weight,
            }
        };
        let Some(shortcut) = self.deciding(place).first().map(|&number| &self.shortcuts[number]) else {
            return (terminator.clone(), (0..successors.len() as u32).map(target).collect(), function.profile(block));
        };
        let mut targets: Vec<Target> = shortcut.successors.iter().copied().map(target).collect();
        let attachments = terminator
            .attachments
            .filtered(|kind| kind.is(MetadataKind::Debug) || (kind.is(MetadataKind::Loop) && shortcut.continues_loop));
        if targets.iter().all(|other| other.block == targets[0].block) {
            return (
                Node { attachments, ..Node::new(Op::Jump, Type::Void, &[]) },
                vec![targets[0].block.into()],
                Profile::None,
            );
        }
        // If the default is gone, the first case that is left stands in for it.
        targets[0].case = 0;
        (Node { attachments, ..terminator.clone() }, targets, function.profile(block))
    }

    /// Subtracts the flow along each shortcut from the branch weight of its successor in the original block.
    fn take_flow_off_originals(&self, function: &mut Function, places: &[Place]) {
        let mut totals = FxHashMap::default();
        for &place in places {
            for shortcut in self.deciding(place).iter().map(|&number| &self.shortcuts[number]) {
                let (block, successor) = (shortcut.block, shortcut.successors[0] as usize);
                if function.profile(block) == Profile::Measured && !shortcut.path.is_empty() {
                    let successors = function.successors(block);
                    let total: f64 = *totals
                        .entry(block)
                        .or_insert_with(|| successors.iter().map(|successor| f64::from(successor.weight)).sum());
                    function.set_weight(
                        block,
                        successor,
                        successors[successor].weight.saturating_sub((total * shortcut.share).round() as u32),
                    );
                }
            }
        }
    }
}

/// A new block with the same instructions, which still read the original values. It has no edges.
fn copy_block(function: &mut Function, original: Block) -> Block {
    let copy = function.add_block(function.block_name(original).cloned());
    for index in 0..function.instructions(original).len() {
        let node = &function[function.instructions(original)[index]];
        let operands = if node.is_phi() { &[] } else { &node.operands[..] };
        let (name, attachments) = (node.name.clone(), node.attachments.clone());
        function.append(copy, Node { name, attachments, ..Node::new(node.op.clone(), node.ty, operands) });
    }
    copy
}

/// Each copied instruction that has a result, with its original.
fn pair_values(function: &Function, blocks: &[(Block, Block)]) -> Vec<(Value, Value)> {
    let pairs = blocks
        .iter()
        .flat_map(|&(copy, original)| function.instructions(copy).iter().zip(function.instructions(original)));
    pairs.map(|(&copy, &original)| (copy, original)).filter(|&(copy, _)| function[copy].ty != Type::Void).collect()
}

/// Deletes all other blocks. One whose address is taken stays, as a lone `unreachable`.
fn remove_all_but(function: &mut Function, kept: impl Iterator<Item = Block>) {
    let mut is_kept = vec![false; function.block_bound()];
    kept.for_each(|block| is_kept[block.index()] = true);
    let others = function.blocks().iter().filter(|block| !is_kept[block.index()]);
    let (emptied, removed): (Vec<Block>, Vec<Block>) = others.partition(|&&block| function.is_address_taken(block));
    for block in emptied {
        function.take_instructions(block);
        function.set_targets(block, &[], Profile::None);
        function.append(block, Node::new(Op::Unreachable, Type::Void, &[]));
    }
    function.remove_blocks(&removed);
}

/// Repairs SSA form, so that each use of a copied value gets its reaching definition. Returns the new phis, each with
/// its original value.
fn repair(function: &mut Function, copied_values: &[(Value, Value)]) -> Vec<(Value, Value)> {
    let (mut updater, mut originals) = (Updater::default(), FxHashMap::default());
    let mut variable_of = vec![None; function.value_bound()];
    for &(copy, original) in copied_values {
        let variable = *variable_of[original.index()].get_or_insert_with(|| {
            let variable = updater.declare(function[original].ty, function[original].name.clone());
            function.block_of(original).inspect(|&block| updater.define(variable, block, original));
            originals.insert(variable, original);
            variable
        });
        updater.define(variable, function.block_of(copy).expect("a copy is made only if it is reached"), copy);
    }
    function.all_instructions().for_each(|user| {
        for (number, operand) in function[user].operands.iter().enumerate() {
            variable_of[operand.index()].inspect(|&variable| updater.read(variable, user, number));
        }
    });
    let dominators = function.dominators();
    updater.finish(function, &dominators).into_iter().map(|(phi, variable)| (phi, originals[&variable])).collect()
}

/// Places each copy just after one of its predecessors in the block order.
fn lay_out(function: &mut Function, copies: &[(Block, Block)]) {
    let mut ranks = vec![0; function.block_bound()];
    for (rank, block) in function.blocks().iter().enumerate() {
        ranks[block.index()] = rank;
    }
    for &(copy, _) in copies {
        let earliest = function.predecessors(copy).map(|block| ranks[block.index()]).min();
        ranks[copy.index()] = earliest.unwrap_or(ranks[copy.index()]);
    }
    function.sort_blocks(|block| ranks[block.index()]);
}
