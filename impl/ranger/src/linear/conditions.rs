//! Indexes the conditions that test each value, and decides which comparisons are worth a search.

use std::cell::OnceCell;

use cranelift_entity::EntityRef;
use smallvec::{SmallVec, smallvec};
use thimble_certificate::linear::floats::{FloatOperation, format_of};
use thimble_certificate::linear::width_of;
use thimble_ir::{Block, Constant, Edge, Function, Inst, Model, Point, Scopes, Value};
use thimble_word::Opcode;

use crate::Ranger;

/// How many of the values that a condition is computed from count as tested by it, nearest first.
const MAX_TESTED: usize = 12;
/// How many values of a comparison's backward slice are examined to decide whether it is worth a search.
const MAX_JUDGED: usize = 24;
/// How many dominators above an edge into a join contribute their conditions.
const MAX_DISTANCE: usize = 4;
/// A join with more incoming edges than this does not count as a test.
const MAX_WAYS: usize = 3;

type Chain = SmallVec<[Value; MAX_TESTED]>;

/// What shows that a condition had some outcome.
#[derive(Clone, Copy)]
pub(super) enum Test {
    Edge(Edge),
    Assume(Value),
    /// Each edge into this block is guarded by some test.
    Join(Block),
}

struct Entry {
    point: Point,
    test: Test,
    /// Whether the condition depends on several leaves, which are values that are not computed from others.
    relates: bool,
}

pub(super) struct Conditions<'r> {
    ranger: &'r Ranger<'r>,
    entries: Vec<Entry>,
    /// Each tested value with the number of an entry, sorted.
    tested: Vec<(Value, u32)>,
    scopes: Vec<OnceCell<Box<Scopes<u32>>>>,
}

/// The operands that a number is computed from. A phi has none.
pub(super) fn sources(function: &Function, value: Value) -> &[Value] {
    match (function.operation(value), function[value].inst()) {
        (Some((operator, _)), _) if operator.opcode == Opcode::Freeze => &[],
        (Some((_, operands)), _) => operands,
        (None, Some(Inst::Gep(_))) => &function[value].operands,
        (None, Some(Inst::Cast(_))) if function[function[value].operands[0]].ty.width().is_some() => {
            &function[value].operands
        }
        (None, _) => FloatOperation::of(function, value).map_or(&[], |operation| operation.operands),
    }
}

/// An edge into a join, followed by the nearest edges that every path from the join's immediate dominator to that edge
/// takes.
pub(super) fn tests_on_way_in<'r>(ranger: &'r Ranger<'r>, edge: Edge) -> impl Iterator<Item = Edge> {
    let (function, dominators) = (ranger.function, ranger.dominators);
    let above = std::iter::successors(Some(function.source(edge)), |&block| dominators.parent(block));
    let between =
        above.take_while(move |&block| Some(block) != dominators.parent(function.target(edge))).take(MAX_DISTANCE);
    [edge].into_iter().chain(between.filter_map(|block| ranger.sites.sole_entry(block)))
}

/// A condition and the values that it is computed from, nearest first.
fn chain(function: &Function, condition: Value) -> Chain {
    let (mut chain, mut next): (Chain, _) = (smallvec![condition], 0);
    while let Some(&value) = chain.get(next) {
        for &source in sources(function, value) {
            if function.as_constant(source).is_none() && chain.len() < MAX_TESTED && !chain.contains(&source) {
                chain.push(source);
            }
        }
        next += 1;
    }
    chain
}

impl<'r> Conditions<'r> {
    pub fn new(ranger: &'r Ranger<'r>) -> Self {
        let function = ranger.function;
        let scopes = std::iter::repeat_with(OnceCell::new).take(function.value_bound()).collect();
        let mut conditions = Self { ranger, entries: Vec::new(), tested: Vec::new(), scopes };
        for &block in ranger.blocks.iter() {
            if let Some(edge) = ranger.sites.sole_entry(block)
                && let Some(condition) = function.condition(function.source(edge))
            {
                conditions.add(&chain(function, condition), Point::start(block), Test::Edge(edge));
            } else if ranger.sites.is_plain_join(block) && !ranger.sites.heads_cycle(block) {
                conditions.add_join(block);
            }
            for &call in
                function.instructions(block).iter().filter(|&&it| matches!(function[it].model(), Model::Assume))
            {
                conditions.add(
                    &chain(function, function[call].operands[0]),
                    ranger.positions.after(call),
                    Test::Assume(call),
                );
            }
        }
        conditions.tested.sort_unstable();
        conditions
    }

    fn add(&mut self, values: &[Value], point: Point, test: Test) {
        let leaves = values.iter().filter(|&&value| sources(self.ranger.function, value).is_empty()).count();
        self.tested.extend(values.iter().map(|&value| (value, self.entries.len() as u32)));
        self.entries.push(Entry { point, test, relates: leaves > 1 });
    }

    /// Records a join as a test of those values that its immediate dominator tests and that are tested again on the way
    /// to an incoming edge. The join also shows that a tested address is not poison, and so has not wrapped.
    fn add_join(&mut self, join: Block) -> Option<()> {
        let (ranger, function) = (self.ranger, self.ranger.function);
        let first = function
            .condition(ranger.dominators.parent(join)?)
            .filter(|_| function.incoming(join).len() <= MAX_WAYS)?;
        let tests = function.incoming(join).iter().flat_map(|&edge| tests_on_way_in(ranger, edge));
        let later = tests.filter_map(|edge| function.condition(function.source(edge))).filter(|&it| it != first);
        let again: SmallVec<[Value; 16]> = later.flat_map(|condition| chain(function, condition)).collect();
        let mut values = chain(function, first);
        values.retain(|value| again.contains(value) || function.is_gep(*value));
        (!values.is_empty()).then(|| self.add(&values, Point::start(join), Test::Join(join)))
    }

    fn entries_of(&self, value: Value) -> impl Iterator<Item = u32> {
        let first = self.tested.partition_point(|&(tested, _)| tested < value);
        self.tested[first..].iter().take_while(move |&&(tested, _)| tested == value).map(|&(_, entry)| entry)
    }

    fn visible(&self, value: Value, point: Point) -> SmallVec<[&Entry; 8]> {
        let (dominators, entry) = (self.ranger.dominators, |number: u32| &self.entries[number as usize]);
        // For a few tests, a linear scan is faster than building an index. They are in reverse postorder.
        if self.entries_of(value).nth(8).is_none() {
            let mut found: SmallVec<[_; 8]> =
                self.entries_of(value).map(entry).filter(|it| dominators.point_dominates(it.point, point)).collect();
            found.reverse();
            return found;
        }
        let arrange = || Box::new(Scopes::new(dominators, self.entries_of(value).map(|it| (entry(it).point, it))));
        self.scopes[value.index()]
            .get_or_init(arrange)
            .visible(dominators, point)
            .take(8)
            .map(|&it| entry(it))
            .collect()
    }

    /// The nearest tests of a value that dominate a point, nearest first.
    pub fn at(&self, value: Value, point: Point) -> impl Iterator<Item = Test> {
        self.visible(value, point).into_iter().map(|entry| entry.test)
    }

    /// Whether relations might decide a condition that ranges do not. Some of its values must be related to others, and
    /// none may be so unconstrained that it alone can make the condition true or false.
    pub fn is_promising(&self, condition: Value, point: Point) -> bool {
        let function = self.ranger.function;
        let mut slice = Slice { function, values: smallvec![Seen::new(condition, point)] };
        let (mut next, mut is_tied) = (0, false);
        while let Some(&Seen { value, point, .. }) = slice.values.get(next) {
            let tests = self.visible(value, point);
            slice.values[next].is_bound |= !tests.is_empty();
            // The ranger knows nothing of floats.
            is_tied |= tests.iter().any(|test| test.relates) || format_of(function, value).is_some();
            match function.block_of(value).filter(|_| function[value].is_phi()) {
                Some(block) => {
                    let edges = function.incoming(block).iter().take(MAX_JUDGED);
                    for &edge in edges.filter(|&&edge| self.ranger.dominators.is_reachable(function.source(edge))) {
                        // The condition of an edge into a join dominates no point, so it has to be checked for here.
                        let (input, source) = (function.phi_input(value, edge), function.source(edge));
                        let is_tested =
                            function.condition(source).is_some_and(|it| chain(function, it).contains(&input));
                        is_tied |= slice.reach(Seen { is_bound: is_tested, ..Seen::new(input, Point::end(source)) });
                    }
                }
                None => sources(function, value).iter().for_each(|&it| is_tied |= slice.reach(Seen::new(it, point))),
            }
            next += 1;
        }
        // The initial value of another phi of the loop may bound this one, if the two advance in step.
        let homes = slice
            .values
            .iter()
            .filter(|seen| function[seen.value].is_phi())
            .filter_map(|seen| function.block_of(seen.value));
        for header in homes.filter(|&block| self.ranger.sites.heads_cycle(block)).collect::<SmallVec<[Block; 4]>>() {
            let others = function.instructions(header).iter().take(MAX_JUDGED).take_while(|&&it| function[it].is_phi());
            for &phi in others {
                if slice.values.iter().all(|seen| seen.value != phi) {
                    let inputs = &function[phi].operands[..function[phi].operands.len().min(MAX_JUDGED)];
                    slice.values.iter_mut().for_each(|seen| seen.is_bound |= inputs.contains(&seen.value));
                }
            }
        }
        is_tied && !slice.is_free(condition, 0)
    }
}

#[derive(Clone, Copy)]
struct Seen {
    value: Value,
    point: Point,
    /// Whether the value is constrained: it is tested, or used twice.
    is_bound: bool,
}

impl Seen {
    fn new(value: Value, point: Point) -> Self {
        Self { value, point, is_bound: false }
    }
}

/// The backward slice of a condition.
struct Slice<'f> {
    function: &'f Function,
    values: SmallVec<[Seen; MAX_JUDGED]>,
}

impl Slice<'_> {
    /// Adds a value, and tells whether it was there already.
    fn reach(&mut self, seen: Seen) -> bool {
        if let Some(earlier) = self.values.iter_mut().find(|earlier| earlier.value == seen.value) {
            // A loop phi is always used again to compute its next value, so that use does not constrain it.
            earlier.is_bound |= !self.function[seen.value].is_phi();
            return true;
        }
        if self.function.as_constant(seen.value).is_none_or(|it| matches!(it, Constant::Global { .. }))
            && self.values.len() < MAX_JUDGED
        {
            self.values.push(seen);
        }
        false
    }

    /// Whether a value is nearly unconstrained, whatever the other values are.
    fn is_free(&self, value: Value, from: usize) -> bool {
        let function = self.function;
        let Some(index) = self.values.iter().position(|seen| seen.value == value).filter(|&index| index >= from) else {
            return false;
        };
        let is_free = |&source: &Value| self.is_free(source, index + 1);
        let operands = sources(function, value);
        match function.operation(value).map(|(operator, _)| operator.opcode) {
            _ if width_of(function, value).is_none() && format_of(function, value).is_none() => true,
            _ if self.values[index].is_bound => false,
            _ if function[value].is_phi() => function[value].operands.iter().take(MAX_JUDGED).any(is_free),
            _ if operands.is_empty() => true,
            // An absolute value, a square root or a conversion has a restricted result for any operand.
            None if format_of(function, value).is_some() && (operands.len() == 1 || function.call(value).is_some()) => {
                false
            }
            Some(Opcode::Select) => operands[1..].iter().any(is_free),
            Some(
                Opcode::ZExt | Opcode::SExt | Opcode::And | Opcode::URem | Opcode::SRem | Opcode::UMin | Opcode::SMin,
            ) => false,
            Some(Opcode::UMax | Opcode::SMax | Opcode::USubSat | Opcode::Ctlz | Opcode::Cttz | Opcode::Ctpop) => false,
            _ => operands.iter().any(is_free),
        }
    }
}
