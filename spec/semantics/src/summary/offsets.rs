//! A `getelementptr` as a sum of bytes.

use thimble_word::to_signed;

use crate::{Gep, Shape, Site};

/// What a `getelementptr` adds to its base.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Offset {
    /// The bytes that its constant indices add.
    pub bytes: i64,
    /// For each other index, its number among the operands and the bytes that one step of it adds.
    pub strides: Vec<(usize, i64)>,
}

impl Offset {
    /// `None` unless it is exact at the width at which the target computes addresses.
    pub(super) fn of(gep: &Gep, site: &Site<'_>, constant: &dyn Fn(usize) -> Option<u128>) -> Option<Self> {
        let types = site.types;
        let index_width = Some(types.address_width(site.result)).filter(|&width| width <= 64)?;
        let fitted = |number: i128| (to_signed(number as u128, index_width) == number).then_some(number as i64);
        let (mut offset, mut ty) = (Self { bytes: 0, strides: Vec::new() }, gep.source);
        for (number, index) in site.operands.iter().enumerate().skip(1) {
            let bytes = match types.shape(ty) {
                Some(Shape::Structure { .. }) if number > 1 => {
                    let field = u64::try_from(constant(number)?).ok()?;
                    let bytes = types.field_offset(ty, field as usize).filter(|_| types.is_size_known(ty))?;
                    ty = types.element(ty, field)?;
                    i128::from(bytes)
                }
                // Lanes need not be as far apart as an array's elements.
                Some(Shape::Vector { .. }) if number > 1 => return None,
                _ => {
                    ty = if number > 1 { types.element(ty, 0)? } else { ty };
                    let stride = fitted(types.stride(ty).filter(|_| types.is_size_known(ty))?.into())?;
                    let width = index.width()?;
                    match constant(number) {
                        Some(pattern) => i128::from(fitted(to_signed(pattern, width))?) * i128::from(stride),
                        None if width > index_width => return None,
                        None => {
                            offset.strides.push((number, stride));
                            0
                        }
                    }
                }
            };
            offset.bytes = fitted(i128::from(offset.bytes) + bytes)?;
        }
        Some(offset)
    }
}
