//! On-demand ranges and relations for the values of one function.
//!
//! A [`Ranger`] answers queries about a value at a point, on an edge or along a [`Path`]. It computes only what an
//! answer needs, and caches it. An answer means "one of these values, or poison", and comes with a [`Why`] that
//! [`Ranger::certify`] turns into proofs for a checker.
//!
//! | module | job |
//! |---|---|
//! | `sites` | where each value can be narrowed; imports and exports |
//! | `cache`, `entries` | the cache (the *tables*), filled without deep recursion; how its entries are computed |
//! | `cycles` | the ranges of loop phis, by widening and narrowing |
//! | `view` | what is known at one point: the cache plus a stack of temporary assumptions (*layers*) |
//! | `fold`, `solve` | forward evaluation of a definition; backward solving from a condition |
//! | `transfer` | the transfer functions, with caches of their latest results |
//! | `relations`, `scaling`, `induction` | relations between two values; through arithmetic; through joins and loops |
//! | `linear` | [`Relations`] among several values, for the conditions that the other modules cannot decide |
//!
//! Answers depend only on the function, never on earlier queries. When a budget runs out, the answer is a wider range.

mod branches;
mod cache;
mod cycles;
mod entries;
mod evidence;
mod fold;
mod implications;
mod induction;
mod linear;
mod path;
mod relations;
mod scaling;
mod sites;
mod solve;
mod transfer;
mod view;
mod widen;

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};

pub use branches::Choices;
use cranelift_entity::EntityRef;
pub use evidence::{Argument, Known, Related, Why};
pub use linear::{FloatRange, Relations, spell_invariant};
pub use path::Path;
pub use sites::{dependencies, exports, imports};
use thimble_certificate::{Fact, Proof};
use thimble_ir::{Block, Definedness, Dominators, Edge, Function, Point, Positions, Value};
pub use thimble_range::Range;
use thimble_word::Opcode;

use crate::view::View;

/// How a ranger works.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// Keep the evidence for each answer, so that it can be certified.
    pub record: bool,
    /// Fill the cache faster and less precisely, for a client that queries paths. Each entry is then computed only from
    /// its operands' entries, every edge into a phi counts as executable, and widening tries few thresholds.
    pub quick: bool,
    /// Save more time by giving loop phis the full range.
    pub ignores_loops: bool,
}

impl Settings {
    /// The same settings, keeping evidence or not.
    pub fn recording(self, record: bool) -> Self {
        Self { record, ..self }
    }

    /// The same settings, in quick mode.
    pub fn quickly(self) -> Self {
        Self { quick: true, ..self }
    }

    /// The same settings, solving loops or not.
    pub fn ignoring_loops(self, ignores_loops: bool) -> Self {
        Self { ignores_loops, ..self }
    }
}

/// The analysis of one function, which must be valid.
///
/// Every query takes an integer or pointer value that exists at a reachable point, and panics on any other.
pub struct Ranger<'f> {
    function: &'f Function,
    dominators: &'f Dominators,
    settings: Settings,
    /// The blocks that queries can depend on, in reverse postorder.
    blocks: Cow<'f, [Block]>,
    /// Whether it was made for queries about any block.
    is_whole: bool,
    positions: Positions,
    definedness: OnceCell<Definedness>,
    sites: sites::Sites,
    switches: branches::Switches,
    cache: cache::Cache,
    cycles: cycles::Cycles,
    evidence: evidence::Evidence,
    cut_short: Cell<bool>,
}

impl<'f> Ranger<'f> {
    /// Indexes a function's branches. No range is computed yet.
    pub fn new(function: &'f Function, dominators: &'f Dominators, settings: Settings) -> Self {
        Self::over(function, dominators, settings, dominators.reverse_postorder().into())
    }

    /// A ranger that is asked only about these blocks, and about paths to them. If it ignores loops, those paths must
    /// not cross a retreating edge, and it indexes only the blocks that lie on them. It then panics on a query that
    /// follows relations around loops, as [`Self::relation_at`] does.
    pub fn for_blocks(function: &'f Function, dominators: &'f Dominators, settings: Settings, asked: &[Block]) -> Self {
        if !settings.ignores_loops {
            return Self::new(function, dominators, settings);
        }
        Self {
            is_whole: false,
            ..Self::over(function, dominators, settings, ancestors(function, dominators, asked).into())
        }
    }

    fn over(function: &'f Function, dominators: &'f Dominators, settings: Settings, blocks: Cow<'f, [Block]>) -> Self {
        Self {
            function,
            dominators,
            settings,
            positions: Positions::in_blocks(function, &blocks),
            definedness: OnceCell::new(),
            sites: sites::Sites::new(function, dominators, &blocks, settings.quick),
            blocks,
            is_whole: true,
            switches: branches::Switches::default(),
            cache: cache::Cache::new(function),
            cycles: if settings.ignores_loops {
                cycles::Cycles::default()
            } else {
                cycles::Cycles::new(function, dominators)
            },
            evidence: evidence::Evidence::new(settings.record),
            cut_short: Cell::new(false),
        }
    }

    /// The range of a value at its definition, which holds everywhere.
    pub fn range_of(&self, value: Value) -> Known {
        self.defined(value)
    }

    /// The range of a value at a point.
    pub fn range_at(&self, value: Value, point: Point) -> Known {
        View::at(self, point).range(value)
    }

    /// The range of a value when an edge is taken. It is empty if the edge cannot be.
    pub fn range_on_edge(&self, value: Value, edge: Edge) -> Known {
        let implications = self.implications(edge);
        View::at(self, Point::end(self.function.source(edge))).assuming(&implications).range(value)
    }

    /// The relation between two values of one type at a point, using everything known, including loop invariants.
    pub fn relation_at(&self, left: Value, right: Value, point: Point) -> Related {
        View::at(self, point).thorough_relation(left, right)
    }

    /// The relation between two values at a point, using only the conditions that compared them. If the relation is not
    /// trivial, `right` is poison there only if `left` is.
    pub fn tested_relation(&self, left: Value, right: Value, point: Point) -> Related {
        View::at(self, point).links(left).iter().fold(Related::UNKNOWN, |related, link| match link.kind {
            implications::LinkKind::Related(relation, other) if other == right => {
                self.evidence.meet_related(related, Related { relation, why: link.why })
            }
            _ => related,
        })
    }

    /// The range of an instruction's result, using the loop invariants that relate its operands. This costs more than
    /// [`Self::range_of`], and is not cached.
    pub fn thorough_range_of(&self, value: Value) -> Known {
        let known = self.defined(value);
        View::at(self, self.positions.before(value)).sharpen(value, known)
    }

    /// The values that the tests on the way to a point have compared with this one.
    pub fn compared_with(&self, value: Value, point: Point) -> Vec<Value> {
        View::at(self, point).links(value).iter().filter_map(|link| link.other()).collect()
    }

    /// The edges that a block's branch or switch can take.
    pub fn choices(&self, block: Block) -> Choices {
        let choices = View::at(self, Point::end(block)).choices(block, false).expect("any number of edges is allowed");
        self.without_contradictions(block, choices)
    }

    /// Whether the conditions on the way to a block show that it never runs. A quick ranger always returns false.
    pub fn is_unreachable(&self, block: Block) -> bool {
        !self.settings.quick && self.why_unreachable(block).is_some()
    }

    /// An operand that always equals the operation's result, unless the result is poison.
    pub fn unchanged_operand(&self, value: Value) -> Option<(Value, Why)> {
        View::at(self, self.positions.before(value)).unchanged_operand(value)
    }

    /// Whether the overflow flag is known for the `with.overflow` call whose first field is `field`.
    pub fn is_overflow_known(&self, field: Value) -> bool {
        View::at(self, self.positions.before(field)).is_overflow_known(field)
    }

    /// A path that starts at the end of a block, with no assumption about how the block was reached.
    pub fn path_from(&self, block: Block) -> Path<'_> {
        Path::new(self, block)
    }

    /// Whether anything but this block's own terminator may narrow a value, by testing it or by executing.
    pub fn is_narrowed_outside(&self, value: Value, block: Block) -> bool {
        self.sites.has_cause_outside(value, block)
    }

    /// Whether a test or an instruction on every path to a point may have narrowed a value.
    pub fn is_narrowed_at(&self, value: Value, point: Point) -> bool {
        self.nearest_site(value, point).is_some()
    }

    /// Whether a value's range may be narrower on an edge into a join than at the join's immediate dominator.
    pub fn is_narrowed_on_way_in(&self, value: Value, edge: Edge) -> bool {
        let (source, join) = (self.function.source(edge), self.function.target(edge));
        let nearest = self.last_narrowing(value, Point::end(source));
        nearest.is_some_and(|site| !self.dominators.dominates(site.block, join))
            || self.exports_any(source, |export| export == value)
    }

    /// Whether a block's branch or switch exports a value that satisfies `is_wanted`.
    pub fn exports_any(&self, block: Block, is_wanted: impl Fn(Value) -> bool) -> bool {
        self.sites.exports_of(block).iter().any(|&value| is_wanted(value))
    }

    /// The positions of the function's instructions.
    pub fn positions(&self) -> &Positions {
        &self.positions
    }

    /// Which of the function's values can be undef or poison.
    pub fn definedness(&self) -> &Definedness {
        self.definedness.get_or_init(|| Definedness::new(self.function))
    }

    /// Whether a budget ran out, so that some answer so far may be wider than it could be.
    pub fn was_cut_short(&self) -> bool {
        self.cut_short.get() || self.sites.was_cut_short()
    }

    /// The evidence of two answers together.
    pub fn both(&self, first: Why, second: Why) -> Why {
        self.evidence.both(first, second)
    }

    /// Whether evidence depends on a wide product or quotient, which may be too hard for a bit-vector solver.
    pub fn rests_on_wide_arithmetic(&self, why: Why) -> bool {
        let is_hard = |opcode: Opcode| opcode == Opcode::Mul || opcode.is_division();
        self.evidence.cites_definition(why, |value| {
            self.function
                .operation(value)
                .is_some_and(|(operator, _)| is_hard(operator.opcode) && self.width(value) > 16)
        })
    }

    /// Turns arguments into proofs, in order, with the facts that they rest on. Needs [`Settings::record`].
    pub fn certify<'a>(&self, arguments: impl IntoIterator<Item = &'a Argument>) -> (Vec<Proof>, Vec<Fact>) {
        self.evidence.certify(arguments)
    }

    /// Whether a `freeze` of this operand has no effect. `vrp` removes such a freeze, so a quick ranger does not check.
    fn sees_through_freeze(&self, operand: Value) -> bool {
        !self.settings.quick && self.definedness().is_well_defined(operand)
    }

    fn width(&self, value: Value) -> u32 {
        self.function[value].ty.width().expect("only integers and pointers have ranges")
    }
}

/// These blocks, and those that reach one without a retreating edge, in reverse postorder.
fn ancestors(function: &Function, dominators: &Dominators, blocks: &[Block]) -> Vec<Block> {
    let mut is_ancestor = vec![false; function.block_bound()];
    blocks.iter().for_each(|block| is_ancestor[block.index()] = true);
    let mut ancestors = Vec::with_capacity(function.blocks().len());
    // The source of a retreating edge is marked after the sweep has passed it.
    for &block in dominators.reverse_postorder().iter().rev() {
        if is_ancestor[block.index()] {
            ancestors.push(block);
            function.predecessors(block).for_each(|source| is_ancestor[source.index()] = true);
        }
    }
    ancestors.reverse();
    ancestors
}
