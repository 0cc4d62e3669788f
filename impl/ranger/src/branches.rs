//! Relates the values of a branch or switch condition to the edges that they select.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use thimble_certificate::Premise;
use thimble_ir::{Block, Edge, Op, Point, Value};
use thimble_range::Range;
use thimble_word::Relation;

use crate::implications::{Link, LinkKind};
use crate::sites::dependencies;
use crate::view::View;
use crate::{Known, Ranger, Related, Why};

/// The successors that a branch or switch can take.
#[derive(Clone, Debug)]
pub struct Choices {
    /// Their numbers, in ascending order. The list is empty if the block cannot be left.
    pub successors: SmallVec<[u32; 2]>,
    /// The evidence that no other successor is taken.
    pub why: Why,
}

/// For each switch that has been queried, its sorted case values with their successor numbers.
#[derive(Default)]
pub(crate) struct Switches(RefCell<FxHashMap<Block, Cases>>);

type Cases = Rc<[(u128, u32)]>;

impl Ranger<'_> {
    fn cases(&self, block: Block) -> Cases {
        let sorted = || {
            let numbered = self.function.successors(block).iter().zip(0..).skip(1);
            let mut cases: Vec<_> = numbered.map(|(successor, number)| (successor.case, number)).collect();
            cases.sort_unstable();
            cases.into()
        };
        self.switches.0.borrow_mut().entry(block).or_insert_with(sorted).clone()
    }

    /// Removes a successor of a two-way branch if solving backward from its edge leads to a contradiction.
    pub(crate) fn without_contradictions(&self, block: Block, choices: Choices) -> Choices {
        if choices.successors.len() == 2 && !self.is_switch(block) {
            for (successor, other) in self.function.successors(block).iter().zip([1, 0]) {
                if let Some(why) = self.contradiction(successor.edge) {
                    return Choices { successors: smallvec::smallvec![other], why };
                }
            }
        }
        choices
    }

    /// The evidence that the condition of an edge's source block cannot select that edge, if there is any.
    pub(crate) fn contradiction(&self, edge: Edge) -> Option<Why> {
        let (function, block) = (self.function, self.function.source(edge));
        let condition = function.condition(block)?;
        // If the condition's operands are not computed from other values, forward evaluation is exact, and its result
        // is needed anyway.
        let is_plain =
            dependencies(function, condition).iter().all(|&operand| dependencies(function, operand).is_empty());
        match function.successor_numbers(edge) {
            &[successor] if is_plain && !self.is_switch(block) => {
                let Known { range, why } = self.range_at(condition, Point::end(block));
                let taken = || self.evidence.citing(Premise::Taken(edge), why);
                (!range.contains((successor == 0).into())).then(taken)
            }
            _ => self.implications(edge).contradiction,
        }
    }

    fn is_switch(&self, block: Block) -> bool {
        matches!(self.function[self.function.terminator(block)].op, Op::Switch)
    }
}

impl View<'_> {
    /// The values of the condition that select an edge, and whether that range is an over-approximation: it may be
    /// unable to exclude every case that leads elsewhere.
    pub fn selecting(self, edge: Edge, condition: Value) -> (Known, bool) {
        let function = self.ranger.function;
        let (block, numbers) = (function.source(edge), function.successor_numbers(edge));
        let (successors, width) = (function.successors(block), self.ranger.width(condition));
        if !self.ranger.is_switch(block) {
            return (
                Known::plainly(if numbers.len() == 2 { Range::full(1) } else { Range::boolean(numbers[0] == 0) }),
                false,
            );
        }
        if numbers[0] != 0 {
            let cases = numbers.iter().map(|&number| successors[number as usize].case);
            return (Known::plainly(Range::from_intervals(width, cases.map(|case| (case, case)))), false);
        }
        let cases = self.ranger.cases(block);
        let elsewhere: Vec<u128> =
            cases.iter().filter(|case| successors[case.1 as usize].edge != edge).map(|case| case.0).collect();
        let known = self.range(condition);
        let range = known.range.without(&elsewhere);
        let leaves_cases_in = elsewhere.iter().any(|&case| range.contains(case));
        (Known { range, ..known }, leaves_cases_in)
    }

    /// The relation `value != constant`, if a switch on `value` has taken its default edge and not the case for
    /// `constant`.
    pub fn excluded_case(self, value: Value, constant: Value) -> Option<Related> {
        let pattern = self.ranger.function.as_integer(constant)?;
        Some(Related { relation: !Relation::EQUAL, why: self.why_excluded(&self.links(value), pattern)? })
    }

    /// The evidence that a value with these links is not `pattern`, if one of them is a default edge that excludes it.
    fn why_excluded(self, links: &[Link], pattern: u128) -> Option<Why> {
        let function = self.ranger.function;
        links.iter().find_map(|link| {
            let LinkKind::Default(edge) = link.kind else { return None };
            let cases = self.ranger.cases(function.source(edge));
            let (_, successor) = cases[cases.binary_search_by_key(&pattern, |case| case.0).ok()?];
            let leads_elsewhere = function.successors(function.source(edge))[successor as usize].edge != edge;
            leads_elsewhere.then_some(link.why)
        })
    }

    /// The successors that a block can take. With `one_edge`, returns `None` unless they all share one edge.
    pub fn choices(self, block: Block, one_edge: bool) -> Option<Choices> {
        let condition = self.ranger.function.condition(block).expect("the block ends in a branch or a switch");
        let Known { range, mut why } = self.range(condition);
        let successors = if self.ranger.is_switch(block) {
            self.switch_choices(block, &range, one_edge, &mut why)?
        } else {
            match [true, false].map(|outcome| range.contains(outcome.into())) {
                [true, true] => SmallVec::from_buf([0, 1]),
                [true, false] => smallvec![0],
                [false, true] => smallvec![1],
                [false, false] => SmallVec::new(),
            }
        };
        (!one_edge || self.lead_along_one_edge(block, &successors)).then_some(Choices { successors, why })
    }

    fn lead_along_one_edge(self, block: Block, numbers: &[u32]) -> bool {
        let edge = |number: u32| self.ranger.function.successors(block)[number as usize].edge;
        numbers.iter().all(|&number| edge(number) == edge(numbers[0]))
    }

    /// Like [`Self::choices`], for a switch. Adds to `why` each earlier default edge that rules out a case.
    fn switch_choices(self, block: Block, range: &Range, one_edge: bool, why: &mut Why) -> Option<SmallVec<[u32; 2]>> {
        let (cases, links) = (self.ranger.cases(block), self.links(self.ranger.function.condition(block)?));
        let (mut successors, mut in_range, mut cited) = (SmallVec::new(), 0, SmallVec::<[Why; 2]>::new());
        for (low, high) in range.intervals() {
            let inside = cases[cases.partition_point(|case| case.0 < low)..].iter().take_while(|case| case.0 <= high);
            for &(case, successor) in inside.filter(|case| range.contains(case.0)) {
                in_range += 1;
                if let Some(default) = self.why_excluded(&links, case) {
                    if !cited.contains(&default) {
                        cited.push(default);
                        *why = self.ranger.both(*why, default);
                    }
                    continue;
                }
                successors.push(successor);
                if one_edge && !self.lead_along_one_edge(block, &[successors[0], successor]) {
                    return None;
                }
            }
        }
        if range.values(in_range).is_none() {
            successors.push(0);
        }
        successors.sort_unstable();
        Some(successors)
    }
}
