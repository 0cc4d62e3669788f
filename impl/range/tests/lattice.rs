//! Tests the lattice against plain sets: exhaustively at 3 and 4 bits, and on fragmented samples that force it to
//! coarsen.

mod common;

use common::*;
use proptest::prelude::*;
use thimble_range::Range;
use thimble_word::{mask, to_signed};

#[test]
fn every_set_of_four_bits_reads_back() {
    for (set, range) in all_sets(4).iter().enumerate() {
        let members: Vec<u128> = (0..16).filter(|value| set >> value & 1 == 1).collect();
        assert!((0..20).all(|value| range.contains(value) == members.contains(&value)));
        assert_eq!(range.values(members.len()).as_ref(), Some(&members));
        assert!(members.is_empty() || range.values(members.len() - 1).is_none());
        assert_eq!(range.known_ones(), members.iter().fold(15, |ones, value| ones & value));
        assert_eq!(range.known_zeros(), members.iter().fold(15, |zeros, value| zeros & !value));
        assert_eq!(range.unsigned_bounds(), members.first().copied().zip(members.last().copied()));
        let signed = members.iter().map(|&value| to_signed(value, 4));
        assert_eq!(range.signed_bounds(), signed.clone().min().zip(signed.max()));
        assert_eq!((range.is_empty(), range.is_full()), (members.is_empty(), members.len() == 16));
        assert_eq!(range.as_constant(), members.first().copied().filter(|_| members.len() == 1));
        assert_eq!(&Range::from_intervals(4, range.runs()), range);
    }
}

/// Comparing with `==` also shows that each set has only one representation.
#[test]
fn operations_on_three_bits_are_those_of_sets() {
    let sets = all_sets(3);
    for (left, a) in sets.iter().enumerate() {
        for (right, b) in sets.iter().enumerate() {
            assert_eq!(a.intersect(b), sets[left & right]);
            assert_eq!(a.intersects(b), left & right != 0);
            assert_eq!(a.union(b), sets[left | right]);
            assert_eq!(a.is_subset_of(b), left & !right == 0);
            assert_eq!(a.without(&b.members().collect::<Vec<_>>()), sets[left & !right]);
        }
        for (zeros, ones) in (0..64).map(|both| (both / 8, both % 8)) {
            let kept = a.members().filter(|value| value & zeros == 0 && value & ones == ones);
            assert_eq!(a.with_bits(zeros, ones), of_values(3, kept));
        }
    }
}

#[test]
fn the_named_ranges_are_canonical() {
    for width in [1, 8, 64, 65, 128] {
        assert_eq!(Range::full(width), Range::from_intervals(width, [(1, mask(width)), (0, 0)]));
        assert_eq!(Range::empty(width), Range::constant(width, 1).without(&[1, 1]));
        assert_eq!(Range::constant(width, 1), Range::from_arc(width, 1, 1));
    }
    assert!(size_of::<Option<Range>>() <= 56);
}

#[test]
fn coarsening_fills_the_narrowest_gaps() {
    let squares = of_values(16, (1..=18).map(|root| root * root));
    assert_eq!(squares.intervals().len(), Range::MAX_INTERVALS);
    assert_eq!(squares.intervals().take(2).collect::<Vec<_>>(), [(1, 9), (16, 16)]);
}

#[test]
fn ranges_print_their_members() {
    assert_eq!(Range::from_intervals(8, [(0, 5), (7, 7), (253, 255)]).to_string(), "[0, 5] 7 [-3, -1]");
    assert_eq!(of_values(8, [0, 2, 4]).to_string(), "0 2 4");
    assert_eq!(Range::from_intervals(8, [(0, 99)]).with_bits(2, 1).to_string(), "[1, 97] with bits 0x3 = 0x1");
    assert_eq!(
        format!("{:?} {:?} {:?}", Range::full(8), Range::empty(8), Range::boolean(true)),
        "i8 full i8 empty i1 1"
    );
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_join_holds_its_inputs_in_any_order(width in width(), samples in [sample(), sample(), sample()]) {
        let [a, b, c] = samples.map(|sample| sample.range(width));
        let joined = Range::union_all(width, [&a, &b, &c]);
        prop_assert!([&a, &b, &c].iter().all(|input| input.is_subset_of(&joined)));
        prop_assert!(joined.intervals().len() <= Range::MAX_INTERVALS);
        prop_assert_eq!(&joined, &Range::union_all(width, [&c, &a, &b, &a]));
        prop_assert_eq!(joined.union(&a), joined);
    }

    #[test]
    fn a_meet_only_shrinks(removed in [prop::collection::btree_set(0..256u128, 0..40), prop::collection::btree_set(0..256u128, 0..40)]) {
        let [first, second] = removed.map(Vec::from_iter);
        let (a, b) = (Range::full(8).without(&first), Range::full(8).without(&second));
        for met in [a.intersect(&b), a.without(&second)] {
            prop_assert!(met.intervals().len() <= Range::MAX_INTERVALS);
            prop_assert!(met.members().all(|value| a.contains(value)));
            prop_assert!(a.members().all(|value| second.contains(&value) || met.contains(value)));
        }
    }

    #[test]
    fn wide_meets_keep_a_common_member(width in width(), a in sample(), b in sample()) {
        let member = a.member(width);
        let (a, b) = (a.range(width), b.around(width, member));
        prop_assert!(a.intersects(&b) && a.intersect(&b).contains(member) && a.intersect(&b).is_subset_of(&a));
    }
}
