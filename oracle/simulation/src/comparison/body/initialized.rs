//! Which bytes behind a parameter are written before they are read, and before the function returns.

use rustc_hash::FxHashMap;
use thimble_ir::{Block, Op, Traits, Value};
use thimble_semantics::{Attribute, ModRef, Typed};

use super::Body;
use super::pointers::Touch;

/// Through how many `getelementptr`s an address is followed.
const MAX_STEPS: usize = 64;

/// Half-open ranges of offsets.
type Ranges = Vec<(i64, i64)>;

impl Body<'_> {
    /// Whether `initializes` holds. A forward analysis finds the bytes that some path to each block leaves unwritten.
    pub fn initializes(&self, parameter: Value, promised: &[(i64, i64)]) -> bool {
        let function = self.function;
        let mut touches: FxHashMap<Value, Vec<Touch>> = FxHashMap::default();
        self.touches(&[parameter]).into_iter().for_each(|touch| touches.entry(touch.user).or_default().push(touch));
        let mut arriving: FxHashMap<Block, Ranges> = FxHashMap::from_iter([(function.entry(), promised.to_vec())]);
        for &block in self.dominators.reverse_postorder() {
            let mut unwritten = merged(arriving.remove(&block).unwrap_or_default());
            for value in function.code(block) {
                let touches = touches.get(&value).map_or(&[][..], Vec::as_slice);
                if touches.iter().any(|touch| self.may_see(parameter, touch, &unwritten)) {
                    return false;
                }
                // An `invoke` need not have written when it unwinds.
                if !function[value].traits().contains(Traits::TERMINATOR) {
                    unwritten = touches.iter().fold(unwritten, |rest, it| without(rest, &self.written(parameter, it)));
                }
            }
            // A latch has no more unwritten bytes than its header, but that does not hold in an irreducible cycle.
            let is_irregular = |&edge| {
                self.dominators.is_retreating(function, edge)
                    && !self.dominators.dominates(function.target(edge), block)
            };
            let returns = matches!(function[function.terminator(block)].op, Op::Return);
            if !unwritten.is_empty() && (returns || function.outgoing(block).iter().any(is_irregular)) {
                return false;
            }
            function.successor_blocks(block).for_each(|next| arriving.entry(next).or_default().extend(&unwritten));
        }
        promised.iter().all(|&(low, high)| self.is_near(parameter, low) && self.is_near(parameter, high))
    }

    /// Whether a use may read an unwritten byte, write it atomically, or let something else do so.
    fn may_see(&self, parameter: Value, touch @ Touch { user, operand, usage }: &Touch, unwritten: &Ranges) -> bool {
        let function = self.function;
        let is_plain = function.access(*user).is_some_and(|(_, it)| it.plain) || function.overwritten(*user).is_some();
        if usage.escaped.is_empty() && (usage.access.is_empty() || is_plain && usage.access == ModRef::WRITE) {
            return false;
        }
        let unwritten = without(unwritten.clone(), &self.written(parameter, touch));
        let size = function.access(*user).and_then(|(_, extent)| extent.size).filter(|_| usage.escaped.is_empty());
        match size
            .and_then(|size| self.bytes(parameter, function[*user].operands[*operand], (0, size.try_into().ok()?)))
        {
            Some((low, high)) => unwritten.iter().any(|it| it.0 < high && low < it.1),
            None => !unwritten.is_empty(),
        }
    }

    /// The bytes that a use is sure to write before it reads them.
    fn written(&self, parameter: Value, &Touch { user, operand, usage }: &Touch) -> Ranges {
        let function = self.function;
        let first = |size: Option<u64>| Vec::from_iter(size.and_then(|size| Some((0, size.try_into().ok()?))));
        let ranges = match (function.access(user), function.overwritten(user), self.calls.get(&user)) {
            (Some((_, extent)), ..) if extent.plain && usage.access == ModRef::WRITE => first(extent.size),
            (_, Some((_, size)), _) if operand == 0 => first(size),
            (_, None, Some(known)) if known.parameter(operand).type_of(Typed::ByValue).is_none() => {
                let stated =
                    |it: &Attribute| if let Attribute::Initializes(ranges) = it { ranges.to_vec() } else { Vec::new() };
                known.parameter(operand).with_arguments().iter().flat_map(stated).collect()
            }
            _ => Vec::new(),
        };
        ranges.into_iter().filter_map(|range| self.bytes(parameter, function[user].operands[operand], range)).collect()
    }

    /// A range of offsets from a pointer as one from the parameter, if their distance is fixed.
    fn bytes(&self, parameter: Value, mut pointer: Value, (mut low, mut high): (i64, i64)) -> Option<(i64, i64)> {
        for _ in 0..MAX_STEPS {
            if pointer == parameter {
                return (self.is_near(parameter, low) && self.is_near(parameter, high)).then_some((low, high));
            }
            let offset = self.function.offset(pointer).filter(|offset| offset.strides.is_empty())?;
            (low, high) = (low.checked_add(offset.bytes)?, high.checked_add(offset.bytes)?);
            pointer = self.function[pointer].operands[0];
        }
        None
    }

    /// Whether an offset is so small that no other such offset wraps around to the same address.
    fn is_near(&self, parameter: Value, offset: i64) -> bool {
        let width = self.function.types().address_width(self.function[parameter].ty);
        offset.unsigned_abs() < 1 << (width.clamp(2, 64) - 2)
    }
}

fn merged(mut ranges: Ranges) -> Ranges {
    ranges.sort_unstable();
    ranges.dedup_by(|later, earlier| {
        let overlaps = later.0 <= earlier.1;
        earlier.1 = if overlaps { earlier.1.max(later.1) } else { earlier.1 };
        overlaps
    });
    ranges
}

fn without(ranges: Ranges, removed: &Ranges) -> Ranges {
    removed.iter().filter(|it| it.0 < it.1).fold(ranges, |ranges, &(low, high)| {
        let pieces = ranges.into_iter().flat_map(|it| [(it.0, it.1.min(low)), (it.0.max(high), it.1)]);
        pieces.filter(|it| it.0 < it.1).collect()
    })
}
