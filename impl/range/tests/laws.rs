//! Tests the lattice laws on ranges that are simple enough for every result to be exact, and the weaker laws that hold
//! for other ranges.

mod common;

use common::*;
use proptest::prelude::*;
use thimble_range::Range;
use thimble_word::mask;

/// Three ranges of one width. Any expression over them has at most 16 intervals.
fn simple_ranges() -> impl Strategy<Value = [Range; 3]> {
    let ends = || prop::collection::vec((pattern(), pattern()), 0..=5);
    (width(), [ends(), ends(), ends()]).prop_map(|(width, lists)| {
        let cut = |(one, other): (u128, u128)| (one & mask(width), other & mask(width));
        let ordered = |(one, other): (u128, u128)| (one.min(other), one.max(other));
        lists.map(|list| Range::from_intervals(width, list.into_iter().map(cut).map(ordered)))
    })
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn joins_and_meets_commute_and_associate([a, b, c] in simple_ranges()) {
        for operation in [Range::union, Range::intersect] {
            prop_assert_eq!(operation(&a, &b), operation(&b, &a));
            prop_assert_eq!(operation(&operation(&a, &b), &c), operation(&a, &operation(&b, &c)));
        }
    }

    #[test]
    fn they_distribute_over_each_other([a, b, c] in simple_ranges()) {
        prop_assert_eq!(a.intersect(&b.union(&c)), a.intersect(&b).union(&a.intersect(&c)));
        prop_assert_eq!(a.union(&b.intersect(&c)), a.union(&b).intersect(&a.union(&c)));
    }

    #[test]
    fn they_are_monotone([a, b, c] in simple_ranges()) {
        let smaller = a.intersect(&b);
        prop_assert!(smaller.union(&c).is_subset_of(&a.union(&c)));
        prop_assert!(smaller.intersect(&c).is_subset_of(&a.intersect(&c)));
    }

    #[test]
    fn any_ranges_absorb_and_have_bounds(width in width(), samples in [sample(), sample()]) {
        let [a, b] = samples.map(|sample| sample.range(width));
        prop_assert_eq!(&a.intersect(&a.union(&b)), &a);
        prop_assert_eq!(&a.union(&a.intersect(&b)), &a);
        prop_assert_eq!(&a.union(&Range::empty(width)), &a);
        prop_assert_eq!(&a.intersect(&Range::full(width)), &a);
        prop_assert!(a.union(&Range::full(width)).is_full() && a.intersect(&Range::empty(width)).is_empty());
    }

    #[test]
    fn inclusion_is_the_order_of_any_ranges(width in width(), samples in [sample(), sample()]) {
        let [a, b] = samples.map(|sample| sample.range(width));
        let (smaller, larger) = (a.intersect(&b), a.union(&b));
        prop_assert!(smaller.is_subset_of(&a) && a.is_subset_of(&larger) && smaller.is_subset_of(&larger));
        prop_assert_eq!(a.is_subset_of(&b), larger == b);
        prop_assert_eq!(a.is_subset_of(&smaller), a == smaller);
    }
}
