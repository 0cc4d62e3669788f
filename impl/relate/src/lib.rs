//! Finds a [`Simulation`] between a function and what any optimizer made of it, with no help from the optimizer.
//!
//! It runs the two side by side under a [`Referee`], which accepts or refuses each step, and reads no names. Where they
//! are in step after a join it makes a cut point. A cut point's invariant is whatever has held on every arrival so far: which
//! values stand for which, what memory holds, and ranges. Nothing here is trusted; a wrong guess only loses the proof.
//!
//! | module | job |
//! |---|---|
//! | `survey` | what kind of instruction is next, and which values matter there |
//! | `focus` | the values that what has changed rests on |
//! | `twins` | the branches that have stayed where they were |
//! | `accesses` | which loads and stores go to one place |
//! | `allocas` | which allocas the result lacks |
//! | `counters` | the counters of loops, their bounds, and what falls |
//! | `path` | the choice of steps from one cut point to the next |
//! | `ranges` | the ranges that a path has learned |
//! | `candidates` | what an invariant may speak of |
//! | `invariant` | what has held on every arrival at a cut point |
//! | `search` | the cut points, explored until no invariant changes |

mod accesses;
mod allocas;
mod candidates;
mod counters;
mod focus;
mod invariant;
mod path;
mod ranges;
mod search;
mod survey;
mod twins;

use thimble_certificate::simulation::{Obstacle, Referee, Simulation};
use thimble_ir::Function;
use thimble_ranger::{Ranger, Settings};

use self::focus::Focus;
use self::ranges::Ranges;
use self::search::{Scene, Search};
use self::survey::Survey;

/// Why no certificate was found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ObstacleOnPath<W> {
    /// What the referee would not accept.
    pub obstacle: Obstacle,
    /// The path that is stuck there, whose example may be an input that goes wrong.
    pub path: Option<W>,
}

/// Looks for a certificate that the second function refines the first, until the referee has done `budget` work.
pub fn relate<R: Referee>(
    functions: [&Function; 2],
    referee: &R,
    budget: u64,
) -> Result<Simulation, ObstacleOnPath<R::Path>> {
    let surveys = functions.map(Survey::new);
    let scene = Scene::new(&surveys);
    let ranger = Ranger::new(functions[0], &surveys[0].dominators, Settings::default());
    let search = |focus: &Focus| Search::new(&scene, referee, Ranges::new(functions[0], &ranger, focus), budget).run();
    // Most proofs need the ranges of few values, and are many times quicker without the others.
    search(&Focus::on_changes(functions)).or_else(|stuck| search(&Focus::Everything).map_err(|_| stuck))
}
