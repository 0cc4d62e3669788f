//! A map from the numbers in `%12` or `!12`, which are dense in real modules but need not be.

use std::collections::BTreeMap;

/// For how many numbers the dense part makes room at once.
const GROWTH: u64 = 256;

#[derive(Clone, Debug, Default)]
pub(crate) struct Numbered {
    /// Numbers below this are kept in `dense`. It is in proportion to the text, which bounds the memory.
    dense_limit: u64,
    dense: Vec<Option<u32>>,
    sparse: BTreeMap<u64, u32>,
}

impl Numbered {
    /// An empty map for the numbers in a text of this length.
    pub fn for_text(length: usize) -> Self {
        Self { dense_limit: length as u64 / 8, ..Self::default() }
    }

    #[inline]
    pub fn get(&self, number: u64) -> Option<u32> {
        if number < self.dense_limit { *self.dense.get(number as usize)? } else { self.sparse.get(&number).copied() }
    }

    /// Inserts `value` and returns `None` if the number is new. Otherwise it keeps and returns the old value.
    #[inline]
    pub fn insert_if_new(&mut self, number: u64, value: u32) -> Option<u32> {
        match usize::try_from(number).ok().and_then(|index| self.dense.get_mut(index)) {
            Some(Some(old)) => Some(*old),
            Some(place) => place.replace(value),
            None => self.insert_beyond_dense(number, value),
        }
    }

    #[cold]
    fn insert_beyond_dense(&mut self, number: u64, value: u32) -> Option<u32> {
        if number >= self.dense_limit {
            return self.get(number).or_else(|| self.sparse.insert(number, value));
        }
        self.dense.resize((number + GROWTH).min(self.dense_limit) as usize, None);
        self.dense[number as usize].replace(value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (u64, u32)> {
        let dense = (0..).zip(&self.dense).filter_map(|(number, value)| Some((number, (*value)?)));
        dense.chain(self.sparse.iter().map(|(&number, &value)| (number, value)))
    }
}
