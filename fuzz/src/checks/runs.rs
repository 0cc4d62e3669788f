//! Checks every range and relation against the values that runs actually compute.

use rustc_hash::FxHashMap;
use thimble_ir::{Block, Dominators, Edge, Function, Printer, Value};
use thimble_ranger::Settings;
use thimble_reference::interpreter::{Choices, Frame, Observer};

use super::Compared;
use super::claims::{Analyses, Claim};
use crate::{Case, Failure, Kind};

/// The lengths, in edges, of the paths on which the path solver is queried.
const PATH_LENGTHS: [usize; 4] = [1, 2, 3, 5];
/// How many different paths it is asked about in one function.
const MAX_PATHS: usize = 48;

/// A point in a run at which claims are checked.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Place {
    Definition(Value),
    Edge(Edge),
    /// The last edge is being taken, and the others led to it.
    Path(Vec<Edge>),
}

/// If `is_thorough`, the expensive queries of linear relations are checked too.
pub(super) fn check(case: &Case, is_thorough: bool) -> Compared {
    // The threader uses the ranger's quick settings and `vrp` does not, so both are tested. The dense analysis is slow.
    let quick = Settings::default().quickly().ignoring_loops(case.seed & 8 == 0);
    let settings = if case.seed & 1 == 0 { Settings::default() } else { quick };
    let with_dense = case.seed & 6 == 0;
    super::each_function(case, |function| {
        let dominators = Dominators::new(function);
        Watch::new(function, Analyses::new(function, &dominators, settings, with_dense).thorough(is_thorough)).run(case)
    })
}

/// Checks the runs of one function against the analyses' claims. A point's claims are computed when it is first
/// reached.
struct Watch<'f> {
    function: &'f Function,
    analyses: Analyses<'f>,
    claims: FxHashMap<Place, Vec<Claim>>,
    paths: usize,
    /// For each call in progress, the edges that it has taken.
    histories: Vec<Vec<Edge>>,
    compared: usize,
    failure: Option<Failure>,
}

impl<'f> Watch<'f> {
    fn new(function: &'f Function, analyses: Analyses<'f>) -> Self {
        Self {
            function,
            analyses,
            claims: FxHashMap::default(),
            paths: 0,
            histories: Vec::new(),
            compared: 0,
            failure: None,
        }
    }

    fn run(mut self, case: &Case) -> Compared {
        for trial in &case.trials {
            let run = case.program(trial).observe(&trial.input, case.fuel, Choices::random(case.seed), &mut self);
            // An analysis may assume that behaviour is defined, and so that no branch depends on `undef`.
            if let Some(failure) = self.failure.take().filter(|_| run.end.is_complete() && !run.doubtful) {
                return Err(Box::new(Failure { trial: Some(trial.clone()), ..failure }));
            }
        }
        Ok(self.compared)
    }

    fn is_watching(&self, frame: &Frame) -> bool {
        std::ptr::eq(frame.function, self.function) && self.failure.is_none()
    }

    fn visit(&mut self, frame: &Frame, place: Place) {
        let claims = self.claims.entry(place.clone()).or_insert_with(|| match &place {
            Place::Definition(value) => self.analyses.at_definition(*value),
            Place::Edge(edge) => self.analyses.on_edge(*edge),
            Place::Path(edges) => {
                self.paths += 1;
                self.analyses.after_path(&edges[..edges.len() - 1], edges[edges.len() - 1])
            }
        });
        self.compared += claims.len();
        if let Some((query, statement)) = claims.iter().find(|(_, statement)| !statement.allows(frame)) {
            let place = match &place {
                Place::Definition(_) => "at its definition".to_owned(),
                Place::Edge(edge) => format!("on {}", route(self.function, &[*edge])),
                Place::Path(edges) => format!("on the last edge of {}", route(self.function, edges)),
            };
            let detail = format!(
                "in @{}, {place}, {query} says that {}",
                self.function.signature().name,
                statement.describe(frame)
            );
            self.failure.get_or_insert(Failure::new(Kind::Disagreement, format!("a run contradicts {query}"), detail));
        }
    }
}

impl Observer for Watch<'_> {
    fn value(&mut self, frame: &Frame, value: Value) {
        if self.is_watching(frame) {
            self.visit(frame, Place::Definition(value));
        }
    }

    fn block(&mut self, frame: &Frame, block: Block) {
        if block == frame.function.entry() {
            self.histories.truncate(frame.depth);
            self.histories.push(Vec::new());
        }
    }

    fn edge(&mut self, frame: &Frame, edge: Edge) {
        if !self.is_watching(frame) {
            return;
        }
        self.visit(frame, Place::Edge(edge));
        self.histories[frame.depth].push(edge);
        for length in PATH_LENGTHS {
            let history = &self.histories[frame.depth];
            let Some(start) = history.len().checked_sub(length + 1) else { break };
            let place = Place::Path(history[start..].to_vec());
            // The threader asks only about paths that lead to a branch.
            let is_wanted = self.function.condition(self.function.source(edge)).is_some() && self.paths < MAX_PATHS;
            if is_wanted || self.claims.contains_key(&place) {
                self.visit(frame, place);
            }
        }
    }
}

/// The blocks that some edges pass, as the IR names them.
pub(super) fn route(function: &Function, edges: &[Edge]) -> String {
    let printer = Printer::new(function);
    let first = edges.first().map(|&edge| function.source(edge));
    let blocks = first.into_iter().chain(edges.iter().map(|&edge| function.target(edge)));
    blocks.map(|block| printer.block(block).to_string()).collect::<Vec<_>>().join(" -> ")
}
