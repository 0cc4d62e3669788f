//! Searches for a [`Simulation`] between a function (the *original*) and any optimizer's output for it (the *result*),
//! with no help from the optimizer.
//!
//! It executes the two side by side under a [`Referee`], which accepts or refuses each step, and it ignores the names
//! in the IR. It places a cut point wherever the two are at corresponding positions after a join. A cut point's
//! invariant is whatever has held on every arrival so far: which values refine which, what memory holds, and ranges.
//! Nothing here is trusted, so a wrong guess can only make the proof fail.
//!
//! | module | job |
//! |---|---|
//! | `survey` | classifies instructions, and finds the values that are relevant at each |
//! | `focus` | the values that the changed instructions depend on |
//! | `twins` | the branches that the optimizer has left in place |
//! | `accesses` | which loads and stores have the same address |
//! | `allocas` | which allocas the result lacks |
//! | `counters` | loop counters, their bounds and closed forms, and candidate ranking functions |
//! | `path` | the choice of steps from one cut point to the next |
//! | `ranges` | the ranges that are known on one path |
//! | `candidates` | the values and memory contents that an invariant may mention |
//! | `invariant` | what has held on every arrival at a cut point |
//! | `strategy` | the settings of each attempt, from cheap to thorough |
//! | `search` | explores the cut points until no invariant changes |

mod accesses;
mod allocas;
mod candidates;
mod counters;
mod focus;
mod invariant;
mod path;
mod ranges;
mod search;
mod strategy;
mod survey;
mod twins;

use thimble_certificate::simulation::{Obstacle, Referee, Simulation};
use thimble_ir::Function;
use thimble_ranger::{Ranger, Settings};

use self::focus::Focus;
use self::ranges::Ranges;
use self::search::{Scene, Search};
use self::strategy::Strategy;
use self::survey::Survey;

/// A hasty search may take the budget divided by this.
const HASTY_SHARE: u64 = 4;

/// Why no certificate was found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ObstacleOnPath<W> {
    /// What the referee would not accept.
    pub obstacle: Obstacle,
    /// The path that is stuck there. Its example may be an input on which the result is wrong.
    pub path: Option<W>,
}

/// Looks for a certificate that the second function refines the first, until the referee has done `budget` work.
/// Two hasty searches come first, whose work is limited on its own.
pub fn relate<R: Referee>(
    functions: [&Function; 2],
    referee: &R,
    budget: u64,
) -> Result<Simulation, ObstacleOnPath<R::Path>> {
    let surveys = functions.map(Survey::new);
    let ranger = Ranger::new(functions[0], &surveys[0].dominators, Settings::default());
    let search = |scene: Scene<'_>, most_work: u64| {
        let focus = Focus::new(functions, scene.strategy.scope);
        Search::new(&scene, referee, Ranges::new(functions[0], &ranger, &focus), most_work).run()
    };
    let (has_same_branches, size) = (twins::has_same_branches(&surveys), functions[0].all_instructions().count());
    let hastily = |(strategy, allowance): (Strategy, u64)| {
        let scene = Some(Scene::new(&surveys, strategy)).filter(|scene| !scene.lacks_ranges())?;
        search(scene, referee.work() + allowance.min(budget / HASTY_SHARE)).ok()
    };
    if let Some(simulation) = Strategy::hasty(has_same_branches, size as u64).into_iter().find_map(hastily) {
        return Ok(simulation);
    }
    let (mut strategies, budget) = (Strategy::patient(has_same_branches), budget.saturating_add(referee.work()));
    let patiently = |strategy| search(Scene::new(&surveys, strategy), budget);
    let first = patiently(strategies.next().expect("there is one"));
    let mut later = strategies.take_while(|_| referee.work() <= budget);
    first.or_else(|stuck| later.find_map(|strategy| patiently(strategy).ok()).ok_or(stuck))
}
