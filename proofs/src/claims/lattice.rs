//! The claims about the lattice's own kernels. Those that a meet uses must be exact, or a meet could enlarge a set.

use thimble_range::kernel::{Bits, Interval, KernelWord};
use thimble_word::Bit;

use super::{Case, Claim, Note, Size, covers, implies, same};
use crate::widths::Domain;

#[derive(Clone, Copy)]
pub(crate) enum LatticeClaim {
    Intersection,
    Coarsening,
    Union,
    Removal,
    SignSplit,
    BitsMeet,
    BitsJoin,
    BitsOfInterval,
    FirstWithBits,
    SnapKeeps,
    SnapTightens,
}

impl LatticeClaim {
    pub(crate) const ALL: [(Self, &str); 11] = [
        (Self::Intersection, "intersection is exact"),
        (Self::Coarsening, "coarsening loses nothing"),
        (Self::Union, "union is the hull less the gap"),
        (Self::Removal, "removing a point is exact"),
        (Self::SignSplit, "splitting by sign is exact"),
        (Self::BitsMeet, "the meet of bits is exact"),
        (Self::BitsJoin, "the join of bits loses nothing"),
        (Self::BitsOfInterval, "an interval has its leading bits"),
        (Self::FirstWithBits, "the next value with some bits is the least"),
        (Self::SnapKeeps, "snapping an interval to bits loses nothing"),
        (Self::SnapTightens, "a snapped interval ends on members"),
    ];
}

impl Claim for LatticeClaim {
    fn domain(&self) -> Domain {
        Domain::Any
    }

    fn holds<W: KernelWord>(&self, case: &mut dyn Case<W>) -> W::Bit {
        let x = case.value("x", Size::Main);
        let [a, b] = ["a", "b"].map(|name| case.interval(name, Size::Main));
        let [p, q] = ["p", "q"].map(|name| case.bits(name, Size::Main));
        case.note("x", Note::Value(x));
        case.note("the first operand is", Note::Set(&[a], Some(p)));
        case.note("the second is", Note::Set(&[b], Some(q)));
        match self {
            Self::Intersection => exactly(&[a.intersect(b)], x, a.contains(x).and(&b.contains(x))),
            Self::Coarsening => implies(covers([a, b], x), a.hull(b).contains(x)),
            Self::Union => {
                case.assume(b.low.unsigned_less(&a.low).not());
                exactly(&[a.gap(b)], x, a.hull(b).contains(x).and(&covers([a, b], x).not()))
            }
            Self::Removal => exactly(&a.without(b.low), x, a.contains(x).and(&x.equals(&b.low).not())),
            Self::SignSplit => {
                let [positive, negative] = a.split_by_sign();
                let part = |part, sign: W::Bit| exactly(&[part], x, a.contains(x).and(&sign));
                part(positive, x.is_negative().not()).and(&part(negative, x.is_negative()))
            }
            Self::BitsMeet => {
                let met = p.meet(q);
                // Known bits that are not contradictory have a member: the value with only the known ones set.
                let inhabited = if met.is_contradictory() { met.contains(x).not() } else { met.contains(met.ones) };
                same(met.contains(x), p.contains(x).and(&q.contains(x))).and(&inhabited)
            }
            Self::BitsJoin => implies(p.contains(x).or(&q.contains(x)), p.join(q).contains(x)),
            Self::BitsOfInterval => implies(a.contains(x), Bits::of_interval(a).contains(x)),
            Self::FirstWithBits => {
                case.assume(p.contains(p.ones));
                let (from, found) = (Interval::at_least(a.low), p.first_from(a.low));
                let is_member = |value: W| from.contains(value).and(&p.contains(value));
                implies(is_member(x), covers(found.map(Interval::at_least), x))
                    .and(&found.map_or(x.truth(true), is_member))
            }
            Self::SnapKeeps => {
                case.assume(a.contains(x).and(&p.contains(x)));
                covers(p.snap(a), x)
            }
            Self::SnapTightens => {
                case.assume(p.contains(p.ones));
                p.snap(a).map_or(x.truth(true), |Interval { low, high }| {
                    a.contains(low)
                        .and(&p.contains(low))
                        .and(&Interval::up_to(a.high).contains(high))
                        .and(&p.contains(high))
                })
            }
        }
    }
}

/// Whether `parts` are not empty, and hold `x` just when it is `expected`.
fn exactly<W: KernelWord>(parts: &[Option<Interval<W>>], x: W, expected: W::Bit) -> W::Bit {
    let parts = parts.iter().flatten().copied();
    parts.clone().fold(same(covers(parts, x), expected), |holds, part| holds.and(&part.contains(part.low)))
}
