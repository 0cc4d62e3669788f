//! The transfer functions, with caches of their latest results.
//!
//! Programs apply the same few operators to the same few ranges, and a look-up costs a tenth of a kernel. The functions
//! are pure, so a cache changes no answer, and all rangers on a thread share it.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use smallvec::SmallVec;
use thimble_range::Range;
use thimble_word::{Operator, Relation};

/// How many results of each function are kept.
const SLOTS: usize = 1024;

thread_local! {
    static FORWARD: Results<Range> = Results::new();
    static BACKWARD: Results<Range> = Results::new();
    static RELATIONS: Results<Relation> = Results::new();
}

/// As [`thimble_range::forward`].
pub(crate) fn forward(operator: Operator, operands: &[&Range], width: u32) -> Range {
    let compute = || thimble_range::forward(operator, operands, width);
    FORWARD.with(|results| results.get_or_compute((operator, width as usize), operands, compute))
}

/// As [`thimble_range::backward`].
pub(crate) fn backward(operator: Operator, index: usize, result: &Range, operands: &[&Range]) -> Range {
    let compute = || thimble_range::backward(operator, index, result, operands);
    let mut ranges = [result; 4];
    ranges.iter_mut().zip(operands).for_each(|(place, operand)| *place = operand);
    BACKWARD.with(|results| results.get_or_compute((operator, index), &ranges[..=operands.len()], compute))
}

/// As [`thimble_range::relation_to_operand`].
pub(crate) fn relation_to_operand(operator: Operator, index: usize, operands: &[&Range]) -> Relation {
    let compute = || thimble_range::relation_to_operand(operator, index, operands);
    RELATIONS.with(|results| results.get_or_compute((operator, index), operands, compute))
}

/// A direct-mapped cache: the arguments of a call choose one slot, where its result replaces what was there.
struct Results<T>(RefCell<Vec<Option<Box<Entry<T>>>>>);

/// The arguments that are not ranges: an operator, and a width or the index of an operand.
type Key = (Operator, usize);

#[derive(Clone)]
struct Entry<T> {
    key: Key,
    ranges: SmallVec<[Range; 3]>,
    result: T,
}

impl<T: Clone> Results<T> {
    fn new() -> Self {
        Self(RefCell::new(vec![None; SLOTS]))
    }

    #[inline]
    fn get_or_compute(&self, key: Key, ranges: &[&Range], compute: impl FnOnce() -> T) -> T {
        let mut hasher = FxHasher::default();
        key.hash(&mut hasher);
        ranges.iter().for_each(|range| range.hash(&mut hasher));
        match &mut self.0.borrow_mut()[hasher.finish() as usize % SLOTS] {
            Some(entry) if entry.key == key && entry.ranges.iter().eq(ranges.iter().copied()) => entry.result.clone(),
            slot => {
                let ranges = ranges.iter().copied().cloned().collect();
                slot.insert(Box::new(Entry { key, ranges, result: compute() })).result.clone()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use thimble_word::Opcode;

    use super::*;

    #[test]
    fn no_result_differs_when_calls_compete_for_slots() {
        let ranges: Vec<Range> = (0..48).map(|end| Range::from_arc(8, 5 * end, 7 * end % 256)).collect();
        let pairs = || ranges.iter().flat_map(|left| ranges.iter().map(move |right| [left, right]));
        assert!(pairs().count() > SLOTS);
        for operands in pairs() {
            // Each operator comes twice, so that it is also answered from the cache.
            for operator in [Opcode::Sub, Opcode::And, Opcode::Sub, Opcode::And].map(Operator::from) {
                assert_eq!(forward(operator, &operands, 8), thimble_range::forward(operator, &operands, 8));
                for (index, result) in [(0, &ranges[3]), (1, &ranges[3]), (1, &ranges[9])] {
                    let narrowed = thimble_range::backward(operator, index, result, &operands);
                    assert_eq!(backward(operator, index, result, &operands), narrowed);
                    let relation = thimble_range::relation_to_operand(operator, index, &operands);
                    assert_eq!(relation_to_operand(operator, index, &operands), relation);
                }
            }
        }
    }
}
