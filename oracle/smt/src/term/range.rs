//! The least and the greatest signed value that a term can have, from its shape alone.

use thimble_word::{Word, mask, to_signed};

use super::{Binary, Node, Shape, TRUTH, Term};

/// Both ends are included.
pub(super) type Range = (i128, i128);

fn full(width: u32) -> Range {
    (to_signed(1 << (width - 1), width), (mask(width) >> 1) as i128)
}

impl Term<'_> {
    pub(super) fn range(self) -> Range {
        self.terms.ranges.as_ref().map_or_else(|| full(self.width()), |ranges| ranges.borrow()[self.id as usize])
    }

    /// The greatest value that it can have as an unsigned number.
    pub fn most(self) -> u128 {
        let (low, high) = self.range();
        if low >= 0 || high < 0 { high as u128 & mask(self.width()) } else { mask(self.width()) }
    }

    pub(super) fn least(self) -> u128 {
        let (low, high) = self.range();
        if low >= 0 || high < 0 { low as u128 & mask(self.width()) } else { 0 }
    }

    /// The range of a signed sum, difference or product, if that cannot wrap.
    pub(super) fn exact_range(self, binary: Binary, other: Self) -> Option<Range> {
        let ((a, b), (c, d)) = (self.range(), other.range());
        let (low, high) = match binary {
            Binary::Add => (a.checked_add(c)?, b.checked_add(d)?),
            Binary::Sub => (a.checked_sub(d)?, b.checked_sub(c)?),
            Binary::Mul => {
                let corners = [a.checked_mul(c)?, a.checked_mul(d)?, b.checked_mul(c)?, b.checked_mul(d)?];
                (corners.into_iter().min()?, corners.into_iter().max()?)
            }
            _ => return None,
        };
        let (least, most) = full(self.width());
        (least <= low && high <= most).then_some((low, high))
    }

    /// The range of a new node, whose operands have theirs.
    pub(super) fn find_range(self) -> Range {
        let Node { shape, width } = self.node();
        if width == TRUTH {
            return (0, 1);
        }
        let (least, most) = full(width);
        let up_to = |bound: u128| (bound <= most as u128).then_some((0, bound as i128));
        let found = match shape {
            Shape::Constant(pattern) => Some((to_signed(pattern, width), to_signed(pattern, width))),
            Shape::Variable(_) | Shape::Not(_) => None,
            Shape::Select(_, then, otherwise) => {
                let (then, otherwise) = (self.at(then).range(), self.at(otherwise).range());
                Some((then.0.min(otherwise.0), then.1.max(otherwise.1)))
            }
            Shape::Resize(operand) => up_to(self.at(operand).most()),
            Shape::SignExtend(operand) => Some(self.at(operand).range()),
            Shape::Binary(binary, left, right) => {
                let (left, right) = (self.at(left), self.at(right));
                match binary {
                    Binary::Add | Binary::Sub | Binary::Mul => left.exact_range(binary, right),
                    Binary::UDiv => left.most().checked_div(right.least()).and_then(up_to),
                    Binary::URem if right.least() > 0 => up_to(left.most().min(right.most() - 1)),
                    Binary::URem => up_to(left.most()),
                    Binary::LShr => up_to(left.most() >> right.least().min(127)),
                    Binary::Shl if right.most() < left.most().leading_zeros().min(127).into() => {
                        up_to(left.most() << right.most())
                    }
                    Binary::And => up_to(left.most().min(right.most())),
                    Binary::Or | Binary::Xor => up_to(u128::MAX >> (left.most() | right.most() | 1).leading_zeros()),
                    _ => None,
                }
            }
        };
        found.unwrap_or((least, most))
    }
}
