//! The plain threader: find one path that decides a branch, copy it, have that checked, and start again.
//!
//! It has no cost model and does not clean up. Its certificates are of the kind that the fast threader writes.

use thimble_certificate::{Checker, Refutation, Verdict};
use thimble_ir::{Block, Dominators, Function, FunctionTraits};

use crate::copier;
use crate::paths::{Thread, by_enumeration};

/// How many blocks one thread may copy. The number of paths grows exponentially with it.
pub const MAX_LENGTH: usize = 3;
/// How many threads are tried in one function. Each costs a pass over it, and a loop could be peeled for ever.
const MAX_TRIES: usize = 32;

/// What happened to one function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// How many paths were threaded.
    pub threads: usize,
    /// How many branches were decided without a path.
    pub folds: usize,
    /// How many of either the checker could not settle. They were not made.
    pub unknown: usize,
}

/// A rewrite that the checker refuted: a bug in Thimble.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Refuted {
    /// What the checker found.
    pub reason: Refutation,
    /// The function just before the rewrite.
    pub before: Function,
    /// What the rewrite made of it.
    pub after: Function,
}

/// Threads a valid function. With a checker, only rewrites that it proves are made.
pub fn thread(
    function: &mut Function,
    keep_loops: bool,
    mut checker: Option<&mut (dyn Checker + '_)>,
) -> Result<Report, Box<Refuted>> {
    let mut report = Report::default();
    let mut pending = if is_off_limits(function) { Vec::new() } else { function.blocks().to_vec() };
    pending.reverse();
    while report.threads + report.folds + report.unknown < MAX_TRIES
        && let Some(block) = pending.pop()
    {
        let Some(thread) = first_thread(function, block, keep_loops) else { continue };
        let (after, certificate) = copier::apply(function, &thread);
        match checker.as_mut().map_or(Verdict::Proved, |checker| checker.check(function, &after, &certificate)) {
            Verdict::Proved => {
                *function = after;
                *if thread.path.is_empty() { &mut report.folds } else { &mut report.threads } += 1;
                pending.push(block);
            }
            Verdict::Unknown(_) => report.unknown += 1,
            Verdict::Refuted(reason) => return Err(Box::new(Refuted { reason, before: function.clone(), after })),
        }
    }
    Ok(report)
}

fn is_off_limits(function: &Function) -> bool {
    let asks_to_be_left = FunctionTraits::OPTNONE | FunctionTraits::NAKED;
    let cannot_take_copies =
        FunctionTraits::COROUTINE | FunctionTraits::GPU | FunctionTraits::FUNCLETS | FunctionTraits::SWIFT_ERROR;
    function.signature().traits.intersects(asks_to_be_left | cannot_take_copies)
}

fn first_thread(function: &Function, block: Block, keep_loops: bool) -> Option<Thread> {
    function.has_block(block).then(|| function.condition(block))??;
    let dominators = Some(Dominators::new(function)).filter(|dominators| dominators.is_reachable(block))?;
    by_enumeration(function, &dominators, block, MAX_LENGTH).into_iter().find(|thread| {
        thread.path.iter().all(|&edge| {
            let copied = function.target(edge);
            function.can_redirect(edge)
                && function.can_copy(copied)
                && !(keep_loops && may_shape_a_loop(function, &dominators, copied))
        })
    })
}

/// Whether a block is a header or a latch, or some cycle of the function has several entries.
fn may_shape_a_loop(function: &Function, dominators: &Dominators, block: Block) -> bool {
    let edges = dominators.reverse_postorder().iter().flat_map(|&source| function.outgoing(source));
    edges.filter(|&&edge| dominators.is_retreating(function, edge)).any(|&edge| {
        let (latch, header) = (function.source(edge), function.target(edge));
        block == latch || block == header || !dominators.dominates(header, latch)
    })
}
