//! Checks the threader against the two reference threaders: without cost limits, it must decide each path that either
//! of them decides.

use thimble_ir::{Block, Dominators, Edge, Function};
use thimble_passes::decided_paths;
use thimble_ranger::{Ranger, Settings};
use thimble_reference::paths::{Thread, by_constants, by_enumeration};
use thimble_reference::threader::MAX_LENGTH;

use super::runs::route;
use super::{Compared, require};

pub(super) fn check(function: &Function) -> Compared {
    let dominators = Dominators::new(function);
    // A quick ranger gives up precision for time, which is a cost limit too.
    let ranger = Ranger::new(function, &dominators, Settings::default());
    let decided = decided_paths(function, &dominators, &ranger, MAX_LENGTH);
    let may_copy = |&edge: &Edge| function.can_redirect(edge) && function.can_copy(function.target(edge));
    let mut compared = 0;
    for &block in dominators.reverse_postorder() {
        let plain = [
            ("the constant-only threader", by_constants(function, &dominators, block, MAX_LENGTH)),
            ("enumeration", by_enumeration(function, &dominators, block, MAX_LENGTH)),
        ];
        for (finder, threads) in plain {
            for Thread { path, taken, .. } in threads.into_iter().filter(|thread| thread.path.iter().all(may_copy)) {
                let is_found = decided.iter().any(|(branch, ending)| *branch == block && path.ends_with(ending));
                let is_settled = is_found || is_never_run(function, &ranger, block, &path) || ranger.was_cut_short();
                compared += require(is_settled, &format!("only {finder} decides a path"), || {
                    let route = route(function, &[&path[..], &[taken]].concat());
                    format!("in @{}, the last edge of {route} follows from the others", function.signature().name)
                })?;
            }
        }
    }
    Ok(compared)
}

/// Whether the ranger shows that no run gets past the branch along a path. There is nothing to thread then.
fn is_never_run(function: &Function, ranger: &Ranger<'_>, block: Block, edges: &[Edge]) -> bool {
    (0..=edges.len()).map(|start| &edges[start..]).any(|ending| {
        let mut path = ranger.path_from(ending.first().map_or(block, |&edge| function.source(edge)));
        ending.iter().for_each(|&edge| path.follow(edge));
        path.why_impossible().is_some() || path.decision(block).is_some_and(|decision| decision.successors.is_empty())
    })
}
