//! Estimates how often blocks and edges run per call of a function, from branch weights or else from the CFG.

use cranelift_entity::EntityRef;
use thimble_ir::{Block, Dominators, Edge, Function, LoopNest, Op, Profile};

/// The assumed trip count of a loop.
const TRIPS: f64 = 8.0;
/// Without weights, an edge that ends in `unreachable` or unwinds is this much less likely than another.
const COLD: f64 = 1.0 / 1024.0;
/// Keeps the frequencies in deep loop nests finite.
const MAX_FREQUENCY: f64 = 1e12;

pub(crate) struct Frequencies {
    blocks: Vec<f64>,
    probabilities: Vec<f64>,
}

impl Frequencies {
    pub fn new(function: &Function, dominators: &Dominators, loops: &LoopNest) -> Self {
        let mut frequencies =
            Self { blocks: vec![0.0; function.block_bound()], probabilities: vec![0.0; function.edge_bound()] };
        let doomed = doomed_blocks(function, dominators);
        // What flows into each block from outside the loops that it heads.
        let mut inflow = vec![0.0; function.block_bound()];
        inflow[function.entry().index()] = 1.0;
        for &block in dominators.reverse_postorder() {
            let trips = if loops.is_header(block) { TRIPS } else { 1.0 };
            frequencies.blocks[block.index()] = MAX_FREQUENCY.min(inflow[block.index()] * trips);
            frequencies.share_out(function, block, |edge| guessed_weight(function, loops, &doomed, edge));
            for &edge in function.outgoing(block).iter().filter(|&&edge| !dominators.is_retreating(function, edge)) {
                let flow = frequencies.of_edge(function, edge);
                // The flow out of a loop cannot exceed the flow into it.
                let left = loops.innermost(block).filter(|&header| !loops.contains(header, function.target(edge)));
                inflow[function.target(edge).index()] += left.map_or(flow, |header| flow.min(inflow[header.index()]));
            }
        }
        frequencies
    }

    fn share_out(&mut self, function: &Function, block: Block, guess: impl Fn(Edge) -> f64) {
        if let [only] = function.outgoing(block) {
            self.probabilities[only.index()] = 1.0;
            return;
        }
        let successors = function.successors(block);
        let is_weighted =
            function.profile(block) != Profile::None && successors.iter().any(|successor| successor.weight > 0);
        let stated = |edge: Edge| {
            function
                .successor_numbers(edge)
                .iter()
                .map(|&successor| f64::from(successors[successor as usize].weight))
                .sum()
        };
        let edges = function.outgoing(block);
        for &edge in edges {
            self.probabilities[edge.index()] = if is_weighted { stated(edge) } else { guess(edge) };
        }
        let total: f64 = edges.iter().map(|edge| self.probabilities[edge.index()]).sum();
        edges.iter().for_each(|edge| self.probabilities[edge.index()] /= total);
    }

    pub fn of_block(&self, block: Block) -> f64 {
        self.blocks[block.index()]
    }

    pub fn of_edge(&self, function: &Function, edge: Edge) -> f64 {
        self.of_block(function.source(edge)) * self.probability(edge)
    }

    /// How likely an edge is, once its source runs.
    pub fn probability(&self, edge: Edge) -> f64 {
        self.probabilities[edge.index()]
    }
}

fn guessed_weight(function: &Function, loops: &LoopNest, doomed: &[bool], edge: Edge) -> f64 {
    let (source, target) = (function.source(edge), function.target(edge));
    if doomed[target.index()] {
        COLD
    } else if loops.innermost(source).is_some_and(|header| !loops.contains(header, target)) {
        1.0 / (TRIPS - 1.0)
    } else {
        1.0
    }
}

/// The blocks that handle an exception, or from which every way ends in `unreachable`.
fn doomed_blocks(function: &Function, dominators: &Dominators) -> Vec<bool> {
    let mut doomed = vec![false; function.block_bound()];
    for &block in dominators.reverse_postorder().iter().rev() {
        doomed[block.index()] = match function[function.terminator(block)].op {
            Op::Unreachable => true,
            _ if function.is_pad(block) => true,
            _ => {
                !function.outgoing(block).is_empty()
                    && function.successor_blocks(block).all(|next| doomed[next.index()])
            }
        };
    }
    doomed
}
