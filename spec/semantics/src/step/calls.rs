//! What happens around a call: the attributes of its arguments and result, and the copies of `byval`.

use smallvec::SmallVec;

use super::{accesses, constrain, decide, displaced, flagged, intrinsics};
use crate::value::ill_typed;
use crate::{
    Assumption, Attribute, Attributes, Call, CallForm, Domain, Flag, Lifetime, Scalar, Site, Step, Storage, Type,
    Typed, ValueOf,
};

pub(super) fn call<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    call: &Call,
    operands: &[ValueOf<D>],
) -> Step<D, ValueOf<D>> {
    let callee = operands.get(call.arguments()).ok_or_else(|| ill_typed(domain))?;
    let arguments = constrain_arguments(domain, site, call, &operands[..call.arguments()])?;
    if call.is_assembly || matches!(call.form, CallForm::Branch(_)) {
        return Err(domain.lacks(&"inline assembly"));
    }
    if call.has_unknown() {
        domain.unchecked();
    }
    for (assumption, numbers) in call.assumptions() {
        match assumption.zip(operands.get(numbers.clone())) {
            Some((assumption, operands)) => assume(domain, site, assumption, &site.operands[numbers], operands)?,
            None => domain.unchecked(),
        }
    }
    let result = match call.intrinsic {
        Some(intrinsic) if !intrinsics::traps(intrinsic) => intrinsics::run(domain, site, call, intrinsic, &arguments)?,
        _ => {
            let result = run_function(domain, site, call, callee, arguments)?;
            flagged(domain, site, call.fast_math, result)?
        }
    };
    domain.undefined_if(domain.truth(call.has(Flag::NoReturn)), "a `noreturn` call returns")?;
    constrain(domain, site, &call.interfaces().map(|it| &it.result).collect::<SmallVec<[_; 2]>>(), result)
}

/// A bundle of `llvm.assume`, with its operands and their types.
#[inline(never)]
fn assume<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    assumption: Assumption,
    types: &[Type],
    operands: &[ValueOf<D>],
) -> Step<D, ()> {
    if assumption == Assumption::Ignored {
        return Ok(());
    }
    let (mut subject, mut numbers) = (operands[0].clone(), SmallVec::<[u64; 2]>::new());
    for operand in &operands[1..] {
        let scalar = operand.scalar(domain)?;
        decide(domain, scalar, "an assumption of undef or poison")?;
        numbers.push(domain.known(&scalar.bits)?.try_into().unwrap_or(u64::MAX));
    }
    let attribute = match (assumption, &numbers[..], types[0]) {
        (Assumption::NoUndef, ..) => Flag::NoUndef.into(),
        (Assumption::NonNull, _, Type::Pointer(_)) => Flag::NonNull.into(),
        (Assumption::Dereferenceable, &[bytes], Type::Pointer(_)) if bytes > 0 => Attribute::Dereferenceable(bytes),
        (Assumption::Aligned, &[bytes, ref offset @ ..], Type::Pointer(_)) if bytes.is_power_of_two() => {
            subject =
                displaced(domain, subject.scalar(domain)?, offset.first().map_or(0, |it| it.wrapping_neg())).into();
            Attribute::Align(bytes)
        }
        _ => {
            domain.unchecked();
            return Ok(());
        }
    };
    constrain(domain, &site.giving(types[0]), &[&[attribute, Flag::NoUndef.into()].into_iter().collect()], subject)
        .map(drop)
}

// This is separate from `call` to keep that function's stack frame small, as an interpreter recurses through it.
#[inline(never)]
fn constrain_arguments<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    call: &Call,
    arguments: &[ValueOf<D>],
) -> Step<D, Vec<ValueOf<D>>> {
    let constrained = |(number, argument): (usize, &ValueOf<D>)| {
        let lists: SmallVec<[_; 2]> = call.interfaces().map(|it| it.parameter(number)).collect();
        constrain(domain, &site.giving(site.operands[number]), &lists, argument.clone())
    };
    arguments.iter().enumerate().map(constrained).collect()
}

fn run_function<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    call: &Call,
    callee: &ValueOf<D>,
    mut arguments: Vec<ValueOf<D>>,
) -> Step<D, ValueOf<D>> {
    let mut copies = Vec::new();
    for (number, argument) in arguments.iter_mut().enumerate() {
        if let Some(copy) =
            pass_by_value(domain, &site.giving(site.operands[number]), call.site.parameter(number), argument)?
        {
            *argument = copy.clone();
            copies.push(copy);
        }
    }
    let result = domain.call(site, call, callee.scalar(domain)?, arguments)?;
    for copy in copies {
        domain.change(copy.scalar(domain)?, Lifetime::Release)?;
    }
    Ok(result)
}

/// The address of the copy that a callee gets in place of an argument of the site's result type, if that is `byval`.
pub fn pass_by_value<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    attributes: &Attributes,
    argument: &ValueOf<D>,
) -> Step<D, Option<ValueOf<D>>> {
    let Some(ty) = attributes.type_of(Typed::ByValue) else { return Ok(None) };
    let size = site.types.stride(ty).ok_or_else(|| domain.lacks(&"a type without a size"))?;
    let alignment = Some(attributes.alignment()).filter(|&it| it > 0).or(site.types.alignment(ty)).unwrap_or(1);
    let copy = domain.allocate(Storage::Stack, site.result, size, alignment)?;
    let size = Scalar::number(domain.constant(64, size.into()));
    accesses::copy(domain, [&copy, argument.scalar(domain)?, &size], true)?;
    Ok(Some(copy.into()))
}
