//! Program points between instructions, and the search for the nearest dominating point among a set of them.

use cranelift_entity::EntityRef;

use super::Dominators;
use crate::{Block, Function, Value};

/// A place in a block, between two instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Point {
    /// The block.
    pub block: Block,
    /// How many of its instructions have run. Phis do not count: they have all run at position 0.
    pub position: u32,
}

impl Point {
    /// Just after a block's phis.
    pub fn start(block: Block) -> Self {
        Self { block, position: 0 }
    }

    /// Where a block's terminator is about to choose an edge.
    pub fn end(block: Block) -> Self {
        Self { block, position: u32::MAX }
    }
}

/// Where each instruction of a function stands.
pub struct Positions {
    after: Vec<Point>,
}

impl Positions {
    /// Numbers the instructions of a function.
    pub fn new(function: &Function) -> Self {
        Self::in_blocks(function, function.blocks())
    }

    /// Numbers only the instructions of some blocks. The others seem to stand at the start of the function.
    pub fn in_blocks(function: &Function, blocks: &[Block]) -> Self {
        let mut after = vec![Point::start(function.entry()); function.value_bound()];
        for &block in blocks {
            let (phis, body) = function.instructions(block).split_at(function.phis(block).len());
            phis.iter().for_each(|phi| after[phi.index()] = Point::start(block));
            body.iter().zip(1..).for_each(|(value, position)| after[value.index()] = Point { block, position });
        }
        Self { after }
    }

    /// The first point where a value exists. For a parameter or a constant that is the start of the function.
    #[inline]
    pub fn after(&self, value: Value) -> Point {
        self.after[value.index()]
    }

    /// The point where an instruction other than a phi reads its operands.
    #[inline]
    pub fn before(&self, value: Value) -> Point {
        let after = self.after(value);
        Point { position: after.position.saturating_sub(1), ..after }
    }
}

/// Items attached to program points. Each is in scope wherever its point dominates.
pub struct Scopes<T> {
    /// Sorted by their points in dominator-tree preorder, each with the index of the nearest item that dominates it.
    items: Vec<(Point, T, Option<u32>)>,
    /// The nearest dominating item for all points from each key up to the next key.
    spans: Vec<(u64, Option<u32>)>,
}

impl<T> Scopes<T> {
    /// Arranges items at reachable points. Of several at one point, a later one is the nearer.
    pub fn new(dominators: &Dominators, items: impl IntoIterator<Item = (Point, T)>) -> Self {
        let mut items: Vec<_> = items.into_iter().map(|(point, item)| (point, item, None)).collect();
        items.sort_by_key(|item| key(dominators, item.0));
        let mut spans = Vec::with_capacity(2 * items.len());
        let mut open: Option<u32> = None;
        for index in 0..=items.len() {
            let start = items.get(index).map_or(u64::MAX, |item| key(dominators, item.0));
            while let Some(inner) = open {
                let (point, _, outer) = items[inner as usize];
                let end = u64::from(dominators.places[point.block.index()].end) << 32;
                if end > start {
                    break;
                }
                open = outer;
                spans.push((end, open));
            }
            if let Some(item) = items.get_mut(index) {
                item.2 = open.replace(index as u32);
                spans.push((start, open));
            }
        }
        Self { items, spans }
    }

    /// The number of the nearest item whose point dominates `point`.
    #[inline]
    pub fn nearest(&self, dominators: &Dominators, point: Point) -> Option<usize> {
        let key = key(dominators, point);
        let span = self.spans.partition_point(|span| span.0 <= key).checked_sub(1)?;
        self.spans[span].1.map(|index| index as usize)
    }

    /// The index of the nearest item that dominates the item with this index.
    #[inline]
    pub fn above(&self, index: usize) -> Option<usize> {
        self.items[index].2.map(|index| index as usize)
    }

    /// The items in scope at a point, nearest first.
    pub fn visible(&self, dominators: &Dominators, point: Point) -> impl Iterator<Item = &T> {
        std::iter::successors(self.nearest(dominators, point), |&index| self.above(index)).map(|index| self.item(index))
    }

    /// The item of this number.
    #[inline]
    pub fn item(&self, index: usize) -> &T {
        &self.items[index].1
    }

    /// The point of the item of this number.
    #[inline]
    pub fn point(&self, index: usize) -> Point {
        self.items[index].0
    }

    /// How many items there are. They are numbered from 0.
    pub fn count(&self) -> usize {
        self.items.len()
    }
}

#[inline]
fn key(dominators: &Dominators, point: Point) -> u64 {
    (u64::from(dominators.places[point.block.index()].first) << 32) | u64::from(point.position)
}
