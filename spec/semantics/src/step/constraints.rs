//! What attributes and metadata do to a value: make it poison, or make behaviour undefined.

use thimble_word::{Bit, Word, resized};

use super::floats;
use crate::value::ill_typed;
use crate::{Attribute, Attributes, Domain, Flag, Parameterized, ScalarOf, Site, Step, Truth, Typed, ValueOf};

/// Applies lists of attributes to a parameter, argument or result, which has the site's result type.
pub fn constrain<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    lists: &[&Attributes],
    value: ValueOf<D>,
) -> Step<D, ValueOf<D>> {
    if lists.iter().all(|list| list.is_empty()) {
        return Ok(value);
    }
    value.try_map(&mut |scalar| {
        let mut scalar = scalar.clone();
        for attribute in lists.iter().flat_map(|list| list.iter()) {
            if let Some(is_broken) = gives_poison(domain, site, &attribute, &scalar)? {
                scalar = scalar.poisoned_if(&is_broken);
            }
        }
        for attribute in lists.iter().flat_map(|list| list.iter()) {
            demand(domain, site, &attribute, &scalar)?;
        }
        Ok(scalar)
    })
}

/// Behaviour is undefined unless a value is well defined.
pub fn decide<D: Domain>(domain: &mut D, scalar: &ScalarOf<D>, otherwise: &'static str) -> Step<D, ()> {
    domain.undefined_if(scalar.poison.or(&domain.is_undef(&scalar.bits)), otherwise)
}

/// The condition under which an attribute makes a value poison, or `None` if it never does.
fn gives_poison<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    attribute: &Attribute,
    scalar: &ScalarOf<D>,
) -> Step<D, Option<Truth<D>>> {
    // If any use of `undef` gives poison, the result is poison, which the other outcomes refine. For these attributes
    // it is enough to test the least and the greatest value.
    let is_convex = match attribute {
        Attribute::Range { intervals, .. } => intervals.len() <= 1,
        _ => matches!(attribute, Attribute::Flag(Flag::NonNull) | Attribute::Align(_)),
    };
    if let Some([least, greatest]) = domain.extremes(scalar).filter(|_| is_convex) {
        let (below, above) =
            (gives_poison(domain, site, attribute, &least)?, gives_poison(domain, site, attribute, &greatest)?);
        return Ok(below.zip(above).map(|(below, above)| below.or(&above)));
    }
    Ok(Some(match attribute {
        Attribute::Flag(Flag::NonNull) => is_null(domain, site, scalar)?,
        Attribute::Align(bytes) => is_misaligned(domain, scalar, *bytes),
        Attribute::Range { width, .. } if *width != scalar.bits.width() => return Err(ill_typed(domain)),
        Attribute::Range { intervals, .. } => within(&domain.number(scalar), intervals).not(),
        Attribute::NoFloatClass(classes) => floats::has_class(domain, site, scalar, *classes)?,
        Attribute::Parameterized(Parameterized::WideRange, _) => return Err(domain.lacks(&"a range of over 128 bits")),
        _ if attribute.role() == crate::Role::Poison => return Err(domain.lacks(&"the meaning of an attribute")),
        _ => return Ok(None),
    }))
}

/// Checks what an attribute requires of the value itself. Promises about a whole call are checked by the code that
/// executes the call.
fn demand<D: Domain>(domain: &mut D, site: &Site<'_>, attribute: &Attribute, scalar: &ScalarOf<D>) -> Step<D, ()> {
    let (bytes, allows_null) = match attribute {
        Attribute::Flag(Flag::NoUndef) => return decide(domain, scalar, "undef or poison where `noundef` forbids it"),
        Attribute::Dereferenceable(bytes) => (*bytes, false),
        Attribute::DereferenceableOrNull(bytes) => (*bytes, true),
        Attribute::Typed(Typed::ByValue | Typed::ByReference | Typed::StructReturn, ty) => {
            (site.types.size(*ty).unwrap_or(0), false)
        }
        Attribute::Flag(_)
        | Attribute::Align(_)
        | Attribute::Range { .. }
        | Attribute::NoFloatClass(_)
        | Attribute::Captures(_)
        | Attribute::Initializes(_)
        | Attribute::Memory(_)
        | Attribute::Denormals(_)
        | Attribute::SingleDenormals(_)
        | Attribute::Typed(Typed::InAlloca | Typed::Preallocated | Typed::ElementType, _)
        | Attribute::Parameterized(..)
        | Attribute::Quoted(..)
        | Attribute::Unknown(..) => return Ok(()),
    };
    if bytes == 0 {
        return Ok(());
    }
    decide(domain, scalar, "undef or poison for a pointer that must be dereferenceable")?;
    let is_excused = if allows_null { is_null(domain, site, scalar)? } else { domain.truth(false) };
    let has_bytes = domain.has_bytes(scalar, bytes, true, site.null_is_valid(site.types.scalar(site.result)));
    domain.undefined_if(has_bytes.or(&is_excused).not(), "a `dereferenceable` pointer to fewer bytes")
}

fn is_null<D: Domain>(domain: &mut D, site: &Site<'_>, pointer: &ScalarOf<D>) -> Step<D, Truth<D>> {
    let ty = site.types.scalar(site.result);
    if !site.types.null_is_zero(ty) {
        return Err(domain.lacks(&"a null that is not 0"));
    }
    let null = ScalarOf::<D>::number(pointer.bits.zero());
    let [address, _] = domain.addresses(thimble_word::Predicate::Eq, [pointer, &null]);
    Ok(resized(&address, domain.address_width(site.types, ty)).is_zero())
}

pub(super) fn is_misaligned<D: Domain>(domain: &mut D, pointer: &ScalarOf<D>, alignment: u64) -> Truth<D> {
    match alignment.max(1).ilog2().min(pointer.bits.width()) {
        0 => domain.truth(false),
        bits => resized(&domain.number(pointer), bits).is_zero().not(),
    }
}

/// Whether a word is in one of some inclusive intervals.
fn within<W: Word>(word: &W, intervals: &[(u128, u128)]) -> W::Bit {
    let constant = |pattern: u128| word.constant(word.width(), pattern);
    intervals.iter().fold(word.truth(false), |found, &(low, high)| {
        found.or(&word.unsigned_less(&constant(low)).or(&constant(high).unsigned_less(word)).not())
    })
}
