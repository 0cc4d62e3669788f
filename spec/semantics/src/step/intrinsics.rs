//! What each intrinsic does.

use thimble_word::{Flags, Opcode, Operator, Word, resized};

use super::floats::{self, Operation};
use super::{accesses, decide, integers, pointers, vectors, x86};
use crate::value::{ill_typed, lanewise, parts, scalar_width};
use crate::{
    Call, Domain, FloatIntrinsic, FloatOp, Intrinsic, Lifetime, Reduction, Scalar, ScalarOf, Site, Special, Step,
    Value, ValueOf, Visible,
};

/// Whether an intrinsic ends the program, which is up to the world outside.
pub(super) fn traps(intrinsic: Intrinsic) -> bool {
    matches!(intrinsic, Intrinsic::Special(Special::Trap | Special::UbsanTrap | Special::DebugTrap))
}

pub(super) fn run<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    call: &Call,
    intrinsic: Intrinsic,
    arguments: &[ValueOf<D>],
) -> Step<D, ValueOf<D>> {
    let site = &Site { operands: &site.operands[..arguments.len()], ..*site };
    match intrinsic {
        Intrinsic::Int(opcode) => integer(domain, site, opcode, arguments),
        Intrinsic::Float(operation) => floats::operate(domain, site, operation.into(), call.fast_math, arguments),
        Intrinsic::Reduce(reduction) => reduce(domain, site, call, reduction, arguments),
        Intrinsic::X86(instruction) => x86::run(domain, instruction, arguments),
        Intrinsic::Special(special) => run_special(domain, site, special, arguments),
        Intrinsic::Pinned | Intrinsic::Other => Err(domain.lacks(&"an intrinsic")),
    }
}

fn integer<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    opcode: Opcode,
    arguments: &[ValueOf<D>],
) -> Step<D, ValueOf<D>> {
    let (operands, rest) = arguments.split_at_checked(opcode.arity()).ok_or_else(|| ill_typed(domain))?;
    let Opcode::Overflows(overflow) = opcode else {
        let has_flag = match rest {
            [] => false,
            [Value::Scalar(flag)] if !domain.may(&flag.poison) => domain.known(&flag.bits)? == 1,
            _ => return Err(ill_typed(domain)),
        };
        let flags = if has_flag { Flags::EDGE_POISON } else { Flags::empty() };
        return integers::operate(domain, site, Operator { opcode, flags }, operands);
    };
    // Both fields must come from the same use of the operands. Adding zero performs that use, and removes any `undef`.
    let mut used = |operand: &ValueOf<D>| {
        operand.try_map(&mut |it| Ok(Scalar::number(domain.number(it).add(&it.bits.zero())).poisoned_if(&it.poison)))
    };
    let operands = [used(&operands[0])?, used(&operands[1])?];
    let field = |(number, opcode): (u64, Opcode)| {
        let ty = site.types.element(site.result, number).ok_or_else(|| ill_typed(domain))?;
        integers::operate(domain, &site.giving(ty), opcode.into(), &operands)
    };
    [(0, overflow.wrapping()), (1, opcode)].into_iter().map(field).collect()
}

fn reduce<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    call: &Call,
    reduction: Reduction,
    arguments: &[ValueOf<D>],
) -> Step<D, ValueOf<D>> {
    let operation: Result<Opcode, Operation> = match reduction {
        Reduction::Add => Ok(Opcode::Add),
        Reduction::Mul => Ok(Opcode::Mul),
        Reduction::And => Ok(Opcode::And),
        Reduction::Or => Ok(Opcode::Or),
        Reduction::Xor => Ok(Opcode::Xor),
        Reduction::SMax => Ok(Opcode::SMax),
        Reduction::SMin => Ok(Opcode::SMin),
        Reduction::UMax => Ok(Opcode::UMax),
        Reduction::UMin => Ok(Opcode::UMin),
        Reduction::FloatAdd => Err(FloatOp::Add.into()),
        Reduction::FloatMul => Err(FloatOp::Mul.into()),
        Reduction::FloatMax => Err(FloatIntrinsic::MaxNum.into()),
        Reduction::FloatMin => Err(FloatIntrinsic::MinNum.into()),
        Reduction::FloatMaximum => Err(FloatIntrinsic::Maximum.into()),
        Reduction::FloatMinimum => Err(FloatIntrinsic::Minimum.into()),
    };
    // A sum or a product of floats has a starting value before its vector.
    let mut lanes = arguments.iter().flat_map(Value::scalars).map(|lane| Value::Scalar(lane.clone()));
    let (first, site) =
        (lanes.next().ok_or_else(|| ill_typed(domain))?, &Site { operands: &[site.result; 2], ..*site });
    let result = lanes.try_fold(first, |so_far, lane| match operation {
        Ok(opcode) => integers::operate(domain, site, opcode.into(), &[so_far, lane]),
        Err(operation) => floats::operate(domain, site, operation, call.fast_math, &[so_far, lane]),
    })?;
    floats::flagged(domain, site, call.fast_math, result)
}

fn run_special<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    special: Special,
    arguments: &[ValueOf<D>],
) -> Step<D, ValueOf<D>> {
    let argument = |domain: &D, number: usize| arguments.get(number).ok_or_else(|| ill_typed(domain));
    let void = |()| Value::Void;
    match special {
        Special::Assume => assume(domain, argument(domain, 0)?.scalar(domain)?).map(void),
        Special::Expect | Special::ExpectWithProbability | Special::ThreadLocalAddress => argument(domain, 0).cloned(),
        Special::LifetimeStart | Special::LifetimeEnd => {
            let lifetime = if special == Special::LifetimeStart { Lifetime::Start } else { Lifetime::End };
            let pointer = argument(domain, arguments.len().wrapping_sub(1))?.scalar(domain)?;
            domain.change(pointer, lifetime).map(void)
        }
        Special::MemCopy | Special::MemCopyInline | Special::MemMove | Special::MemSet | Special::MemSetInline => {
            transfer(domain, special, arguments).map(void)
        }
        Special::MaskedLoad | Special::MaskedGather | Special::MaskedStore | Special::MaskedScatter => {
            masked(domain, site, matches!(special, Special::MaskedStore | Special::MaskedScatter), arguments)
        }
        Special::VectorReverse => Ok(argument(domain, 0)?.elements(domain)?.iter().rev().cloned().collect()),
        Special::VectorExtract => {
            let length = parts(domain, site.types, site.result)?.map_or(0, |lanes| lanes.len());
            vectors::subvector(domain, argument(domain, 0)?, argument(domain, 1)?, length, None)
        }
        Special::VectorInsert => {
            let (part, start) = (argument(domain, 1)?, argument(domain, 2)?);
            vectors::subvector(domain, &arguments[0], start, part.elements(domain)?.len(), Some(part))
        }
        Special::StepVector => {
            let (lanes, width) =
                (parts(domain, site.types, site.result)?, scalar_width(domain, site.types, site.result)?);
            let lane = |number| Scalar::number(resized(&domain.constant(64, number as u128), width)).into();
            Ok((0..lanes.map_or(0, |lanes| lanes.len())).map(lane).collect())
        }
        Special::CountZeroLanes => count_zero_lanes(domain, site, arguments),
        Special::UShlSat | Special::SShlSat => lanewise(domain, arguments, |domain, lanes| {
            integers::shift_saturating(domain, lanes, special == Special::SShlSat)
        }),
        Special::PointerMask => lanewise(domain, arguments, pointers::mask),
        Special::IsConstant => Ok(Scalar::number(domain.unknown(1)).into()),
        Special::DoNothing
        | Special::SideEffect
        | Special::PseudoProbe
        | Special::FakeUse
        | Special::Prefetch
        | Special::DeclareScope => Ok(Value::Void),
        Special::Trap
        | Special::UbsanTrap
        | Special::DebugTrap
        | Special::ObjectSize
        | Special::LocalEscape
        | Special::Deoptimize
        | Special::Guard => Err(domain.lacks(&format_args!("llvm.{}", special.name()))),
    }
}

/// How many lanes come before the first that is not zero.
fn count_zero_lanes<D: Domain>(domain: &mut D, site: &Site<'_>, arguments: &[ValueOf<D>]) -> Step<D, ValueOf<D>> {
    let [vector, Value::Scalar(has_flag)] = arguments else { return Err(ill_typed(domain)) };
    let (lanes, width) = (vector.scalars(), scalar_width(domain, site.types, site.result)?);
    if width <= lanes.len().max(1).ilog2() {
        return Err(domain.lacks(&"a count of lanes that its type cannot hold"));
    }
    let is_poison = domain.known(&has_flag.bits)? == 1;
    let count = |domain: &D, number: usize| Scalar::number(resized(&domain.constant(64, number as u128), width));
    let mut result = count(domain, lanes.len()).poisoned_if(&domain.truth(is_poison));
    for (number, lane) in lanes.iter().enumerate().rev() {
        let is_zero = domain.number(lane).is_zero();
        result = Scalar::select(&is_zero, &result, &count(domain, number));
    }
    Ok(lanes.iter().fold(result, |result, lane| result.poisoned_if(&lane.poison)).into())
}

fn assume<D: Domain>(domain: &mut D, condition: &ScalarOf<D>) -> Step<D, ()> {
    decide(domain, condition, "an assumption of undef or poison")?;
    let is_false = domain.number(condition).is_zero();
    domain.undefined_if(is_false, "an assumption is false")
}

fn transfer<D: Domain>(domain: &mut D, special: Special, arguments: &[ValueOf<D>]) -> Step<D, ()> {
    let [Value::Scalar(to), Value::Scalar(source), Value::Scalar(size), between @ .., Value::Scalar(is_volatile)] =
        arguments
    else {
        return Err(ill_typed(domain));
    };
    // LLVM still reads the form that has an alignment before the last argument.
    match between {
        [] => {}
        [Value::Scalar(alignment)] if matches!(domain.pattern(&alignment.bits), Some(0 | 1)) => {}
        _ => domain.unchecked(),
    }
    // A transfer of no bytes does nothing, even if it is volatile.
    if domain.known(&is_volatile.bits)? == 1 && domain.pattern(&size.bits) != Some(0) {
        domain.show(Visible::VolatileTransfer)?;
    }
    match special {
        Special::MemSet | Special::MemSetInline => accesses::fill(domain, [to, source, size]),
        _ => accesses::copy(domain, [to, source, size], special == Special::MemMove),
    }
}

/// Before LLVM 22 these have an alignment after the address, which is not checked.
fn masked<D: Domain>(domain: &mut D, site: &Site<'_>, is_store: bool, arguments: &[ValueOf<D>]) -> Step<D, ValueOf<D>> {
    let numbers = match (is_store, arguments.len()) {
        (false, count @ 3..=4) => [0, count - 2, count - 1],
        (true, count @ 3..=4) => [1, count - 1, 0],
        _ => return Err(ill_typed(domain)),
    };
    if arguments.len() == 4 {
        domain.unchecked();
    }
    let types = [numbers[2], numbers[0]].map(|number| site.types.scalar(site.operands[number]));
    accesses::masked(domain, site, types.into(), numbers.map(|number| &arguments[number]), is_store)
}
