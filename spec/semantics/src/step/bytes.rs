//! Values as bytes, and as other values of the same size.
//!
//! A scalar or a vector is one long integer. Its first lane, or its first byte, is the least significant on a
//! little-endian target and the most significant on a big-endian one.

use smallvec::SmallVec;
use thimble_word::{Bit, Word, resized};

use crate::value::{ill_typed, parts, scalar_width};
use crate::{Domain, Provenance, Scalar, ScalarOf, Shape, Site, Step, Type, Types, Value, ValueOf};

type Pieces<D> = SmallVec<[ScalarOf<D>; 1]>;

pub(super) fn bitcast<D: Domain>(domain: &mut D, site: &Site<'_>, value: &ValueOf<D>) -> Step<D, ValueOf<D>> {
    let (width, count) = lanes(domain, site.types, site.result)?;
    let scalars = value.scalars();
    if scalars.iter().map(|scalar| u64::from(scalar.bits.width())).sum::<u64>() != u64::from(width) * count as u64 {
        return Err(ill_typed(domain));
    }
    let result = gathered(site.types, site.result, recut(domain, site.types, scalars, width, count));
    super::floats::check_encoding(domain, site, &result).map(|()| result)
}

/// Puts a value of type `ty` at the start of `bytes`. Padding is left as it is.
pub fn write_value<D: Domain>(
    domain: &mut D,
    types: &Types,
    ty: Type,
    value: &ValueOf<D>,
    bytes: &mut [ScalarOf<D>],
) -> Step<D, ()> {
    if let Some(parts) = fields(domain, types, ty)? {
        let mut pairs = parts.into_iter().zip(value.elements(domain)?);
        return pairs.try_for_each(|((part, at), element)| {
            write_value(domain, types, part, element, &mut bytes[at as usize..])
        });
    }
    let (width, count) = lanes(domain, types, ty)?;
    let size = (width as usize * count).div_ceil(8);
    if value.scalars().len() != count || value.scalars().iter().any(|lane| lane.bits.width() != width) {
        return Err(ill_typed(domain));
    }
    bytes.iter_mut().zip(recut(domain, types, value.scalars(), 8, size)).for_each(|(to, byte)| *to = byte);
    Ok(())
}

/// The value of type `ty` that starts at the first of `bytes`.
pub fn read_value<D: Domain>(domain: &mut D, types: &Types, ty: Type, bytes: &[ScalarOf<D>]) -> Step<D, ValueOf<D>> {
    if let Some(parts) = fields(domain, types, ty)? {
        return parts.into_iter().map(|(part, at)| read_value(domain, types, part, &bytes[at as usize..])).collect();
    }
    let (width, count) = lanes(domain, types, ty)?;
    let mut scalars =
        recut(domain, types, bytes[..(width as usize * count).div_ceil(8)].iter().collect(), width, count);
    if let lane @ Type::Pointer(_) = types.scalar(ty) {
        let address_width = domain.address_width(types, lane);
        scalars = scalars.into_iter().map(|address| domain.resolve(address, address_width)).collect::<Step<D, _>>()?;
    }
    Ok(gathered(types, ty, scalars))
}

/// The parts of a structure or an array.
fn fields<D: Domain>(domain: &D, types: &Types, ty: Type) -> Step<D, Option<crate::value::Parts>> {
    Ok(parts(domain, types, ty)?.filter(|_| types.scalar(ty) == ty))
}

/// The width and the number of the lanes of a vector, or of a scalar as one lane.
fn lanes<D: Domain>(domain: &D, types: &Types, ty: Type) -> Step<D, (u32, usize)> {
    Ok((scalar_width(domain, types, ty)?, parts(domain, types, ty)?.map_or(1, |lanes| lanes.len())))
}

fn gathered<S>(types: &Types, ty: Type, scalars: impl IntoIterator<Item = S>) -> Value<S> {
    let mut values = scalars.into_iter().map(Value::Scalar);
    if matches!(types.shape(ty), Some(Shape::Vector { .. })) {
        values.collect()
    } else {
        values.next().unwrap_or(Value::Void)
    }
}

/// Joins pieces of one width into an integer, and splits that into `count` pieces of `width` bits. Missing bits are
/// `undef`.
fn recut<D: Domain>(
    domain: &mut D,
    types: &Types,
    mut pieces: SmallVec<[&ScalarOf<D>; 4]>,
    width: u32,
    count: usize,
) -> Pieces<D> {
    let is_big_endian = types.data_layout().big_endian;
    if is_big_endian {
        pieces.reverse();
    }
    let mut result: Pieces<D> =
        (0..count as u32).map(|number| bits_at(domain, &pieces, number * width, width)).collect();
    if is_big_endian {
        result.reverse();
    }
    result
}

/// Extracts `width` bits, starting at `low`, from the concatenation of the pieces. The result is poison if any piece
/// that it overlaps is.
fn bits_at<D: Domain>(domain: &mut D, pieces: &[&ScalarOf<D>], low: u32, width: u32) -> ScalarOf<D> {
    let size = pieces[0].bits.width();
    let (first, end) = (low / size, (low + width).div_ceil(size));
    let touched = &pieces[first as usize..pieces.len().min(end as usize)];
    let provenance = match (size, width) {
        _ if size == width => return touched[0].clone(),
        (_, 8) if size.is_multiple_of(8) => Some(touched[0].provenance.byte(low % size / 8)),
        (8, _) if width.is_multiple_of(8) => {
            Provenance::of_bytes(&touched.iter().map(|byte| &byte.provenance).collect::<SmallVec<[_; 8]>>())
        }
        _ => None,
    };
    let (mut bits, mut poison) = (None::<D::Word>, domain.truth(false));
    for number in first..end {
        let mut part = match pieces.get(number as usize) {
            Some(piece) if provenance.is_some() => piece.bits.clone(),
            Some(piece) => domain.number(piece),
            None => domain.undef(size),
        };
        let start = number * size;
        if start < low {
            part = part.lshr(&domain.constant(size, (low - start).into()));
        }
        part = resized(&part, width);
        if start > low {
            part = part.shl(&domain.constant(width, (start - low).into()));
        }
        bits = Some(bits.map_or_else(|| part.clone(), |bits| bits.or(&part)));
    }
    touched.iter().for_each(|piece| poison = poison.or(&piece.poison));
    Scalar { bits: bits.expect("no scalar is empty"), poison, provenance: provenance.unwrap_or_default() }
}
