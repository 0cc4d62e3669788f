//! The output of a kernel. Its answer is the union of the intervals that it emits.

use super::{Interval, KernelWord};

/// A consumer of intervals. Any closure that takes an [`Interval`] is a sink.
pub trait Sink<W: KernelWord>: Sized {
    /// Adds `interval`, which may be empty.
    fn emit(&mut self, interval: Interval<W>);

    /// Adds every value of the width of `like`.
    #[inline]
    fn all(&mut self, like: W) {
        self.emit(Interval::full(like));
    }

    /// Adds the values from `first` up to `last`, wrapping around if `last` is below `first`.
    #[inline]
    fn arc(&mut self, first: W, last: W) {
        if first.at_most(last) {
            self.emit(Interval::new(first, last));
        } else {
            self.emit(Interval::up_to(last));
            self.emit(Interval::at_least(first));
        }
    }

    /// A sink that passes on only the values in `limit`.
    #[inline]
    fn within(&mut self, limit: Interval<W>) -> impl Sink<W> {
        move |interval: Interval<W>| self.emit(interval.clip(limit))
    }

    /// A sink that takes magnitudes, and passes on the values of that sign.
    #[inline]
    fn signed(&mut self, negative: bool) -> impl Sink<W> {
        move |magnitudes: Interval<W>| {
            if !negative {
                self.emit(magnitudes);
            } else if !magnitudes.is_empty() {
                self.arc(magnitudes.high.neg(), magnitudes.low.neg());
            }
        }
    }

    /// A sink that passes on each value with its bits flipped, if `flip` is set.
    #[inline]
    fn flipped_if(&mut self, flip: bool) -> impl Sink<W> {
        move |interval: Interval<W>| self.emit(if flip { interval.flipped() } else { interval })
    }
}

impl<W: KernelWord, F: FnMut(Interval<W>)> Sink<W> for F {
    #[inline]
    fn emit(&mut self, interval: Interval<W>) {
        self(interval);
    }
}
