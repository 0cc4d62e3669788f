//! Vectors and aggregates, and the casts that change no bits. An operation on vectors works lane by lane.

use smallvec::SmallVec;
use thimble_ir::{Detail, Kind, Opaque, Type};
use thimble_word::{Flags, MAX_WIDTH, Opcode, Operator, mask};

use super::calls::is_in_family;
use super::datum::scalar_width;
use super::machine::Machine;
use super::{Datum, Scalar, State, Step, unsupported};

/// An operation on one lane of each operand.
type OnLane<'f, M> = &'f mut dyn FnMut(&mut M, &[Scalar]) -> Step<Scalar>;

impl Machine<'_> {
    /// Applies an operation to scalars, or to each lane of vectors. A scalar among vectors is in every lane.
    pub(super) fn lanewise(&mut self, operands: &[Datum], operation: OnLane<Self>) -> Step<Datum> {
        let mut on_lane = |number: usize| {
            let mut lanes = SmallVec::<[Scalar; 4]>::new();
            for operand in operands {
                lanes.push(match operand {
                    Datum::Elements(all) => all.get(number).unwrap_or(operand).scalar()?,
                    _ => operand.scalar()?,
                });
            }
            operation(self, &lanes).map(Datum::Scalar)
        };
        match operands.iter().find(|operand| matches!(operand, Datum::Elements(_))) {
            Some(vector) => (0..vector.elements()?.len()).map(on_lane).collect::<Step<_>>().map(Datum::Elements),
            None => on_lane(0),
        }
    }

    /// An integer operator with a result of type `ty`; also `select` and `freeze` of any type.
    pub(super) fn operate_on_lanes(&mut self, operator: Operator, operands: &[Datum], ty: Type) -> Step<Datum> {
        match (operator.opcode, operands) {
            (Opcode::Freeze, [operand]) => operand.map(&mut |scalar| Ok(self.freeze(scalar))),
            (Opcode::Select, [Datum::Scalar(condition), then @ Datum::Elements(_), otherwise]) => {
                self.select(*condition, then, otherwise)
            }
            _ => {
                let width = ty.width().map_or_else(|| scalar_width(self.types, self.types.scalar(ty)), Ok)?;
                self.lanewise(operands, &mut |machine, lanes| machine.operate(operator, lanes, width))
            }
        }
    }

    /// An instruction that the reader knows only by its opcode.
    pub(super) fn other(&mut self, opcode: &str, opaque: &Opaque, operands: &[Datum], ty: Type) -> Step<Datum> {
        let poison = |machine: &Self| Datum::filled(machine.types, ty, &mut |_, width| Ok(Scalar::poison(width)));
        let (index, result) = match (opcode, operands) {
            ("extractelement", [vector, index]) => {
                let index = self.pick(index.scalar()?);
                (index, lane_number(index, vector.elements()?).map(|number| extract(vector, &[number])))
            }
            ("insertelement", [vector, lane, index]) => {
                let index = self.pick(index.scalar()?);
                (index, lane_number(index, vector.elements()?).map(|number| insert(vector, &[number], lane)))
            }
            ("shufflevector", [first, second, selector]) => {
                let lanes = [first.scalars(), second.scalars()].concat();
                let width = scalar_width(self.types, self.types.scalar(ty))?;
                let select = |index| lane_number(index, &lanes).map_or(Scalar::poison(width), |n| lanes[n as usize]);
                return selector.map(&mut |index| Ok(select(index)));
            }
            ("fence", _) => return Ok(Datum::Void),
            ("bitcast" | "ptrtoint" | "ptrtoaddr" | "inttoptr", [operand]) => return self.cast(opcode, operand, ty),
            _ => return self.float_instruction(opcode, opaque, operands, ty),
        };
        result.unwrap_or_else(|| poison(self))?.map(&mut |scalar| Ok(scalar.sampled_if(index.state == State::Sampled)))
    }

    /// A cast between pointers and integers, or between types of one size.
    pub(super) fn cast(&mut self, opcode: &str, operand: &Datum, ty: Type) -> Step<Datum> {
        let lane = self.types.scalar(ty);
        let width = scalar_width(self.types, lane)?;
        match (opcode, operand) {
            ("ptrtoint" | "ptrtoaddr" | "inttoptr", _) => {
                operand.map(&mut |scalar| Ok(self.convert_pointer(scalar, lane, width)))
            }
            ("bitcast", Datum::Scalar(_)) if lane == ty => Ok(operand.clone()),
            ("bitcast", _) => {
                let lanes: Vec<_> = operand.scalars().into_iter().map(Scalar::number).collect();
                let mut starts = (0..).step_by(width as usize);
                Datum::filled(self.types, ty, &mut |_, width| Ok(slice(&lanes, starts.next().unwrap_or(0), width)))
            }
            _ => unsupported(opcode),
        }
    }

    /// `llvm.vector.reduce`, with the rest of its name.
    pub(super) fn reduce(&mut self, suffix: &str, vector: &Datum) -> Step<Datum> {
        let named = |opcode: &Opcode| opcode.arity() == 2 && is_in_family(suffix, &format!(".{}", opcode.name()));
        let lanes = vector.scalars();
        let (Some(opcode), Some((&first, rest))) = (Opcode::all().find(named), lanes.split_first()) else {
            return unsupported(format_args!("llvm.vector.reduce{suffix}"));
        };
        rest.iter()
            .try_fold(first, |all, &lane| self.operate(opcode.into(), &[all, lane], all.width))
            .map(Datum::Scalar)
    }
}

/// `width` bits of the lanes laid end to end, from bit `start` on.
fn slice(lanes: &[Scalar], start: u32, width: u32) -> Scalar {
    let mut result = Scalar::new(width, 0);
    for (lane, position) in
        lanes.iter().zip((0u32..).step_by(lanes.first().map_or(MAX_WIDTH, |lane| lane.width) as usize))
    {
        if position < start + width && start < position + lane.width {
            let shifted = |bits: u128| bits >> start.saturating_sub(position) << position.saturating_sub(start);
            result.pattern |= shifted(lane.pattern) & mask(width);
            result.undef |= shifted(lane.undef) & mask(width);
            result.state = result.state.max(lane.state);
        }
    }
    result.sampled_if(result.state != State::Exact)
}

fn lane_number<T>(index: Scalar, lanes: &[T]) -> Option<u32> {
    (!index.is_poison() && index.undef == 0 && index.pattern < lanes.len() as u128).then_some(index.pattern as u32)
}

/// `extractvalue`.
pub(super) fn extract(aggregate: &Datum, indices: &[u32]) -> Step<Datum> {
    let Some((&first, rest)) = indices.split_first() else { return Ok(aggregate.clone()) };
    match aggregate.elements()?.get(first as usize) {
        Some(element) => extract(element, rest),
        None => unsupported("an index beyond an aggregate"),
    }
}

/// `insertvalue`.
pub(super) fn insert(aggregate: &Datum, indices: &[u32], value: &Datum) -> Step<Datum> {
    let Some((&first, rest)) = indices.split_first() else { return Ok(value.clone()) };
    let changed = insert(&extract(aggregate, &[first])?, rest, value)?;
    let mut elements = aggregate.elements()?.to_vec();
    elements[first as usize] = changed;
    Ok(Datum::Elements(elements.into()))
}

/// The integer operator of an instruction on vectors, which the reader keeps as text.
pub(super) fn written_operator(opaque: &Opaque) -> Step<Operator> {
    let is_written = |opcode: &Opcode| match (*opcode, &opaque.detail) {
        (Opcode::ICmp(predicate), Detail::Predicate(written)) => predicate.name() == *written,
        _ => opaque.kind == Kind::Other(opcode.name()) && opaque.detail == Detail::None,
    };
    let has_float_flags = opaque.text.keywords().any(super::floats::is_fast_math_flag);
    let Some(opcode) = Opcode::all().find(is_written).filter(|_| !has_float_flags) else {
        return unsupported("a select with fast-math flags");
    };
    let flags = opaque.text.keywords().filter_map(|keyword| Flags::from_name(&keyword.to_ascii_uppercase())).collect();
    Ok(Operator { opcode, flags })
}
