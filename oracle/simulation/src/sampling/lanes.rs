//! Samples of floats, vectors, aggregates and bytes, by the steps of [`thimble_semantics`].

use std::convert::Infallible;

use thimble_certificate::simulation::Symbol;
use thimble_ir::{Inst, Type};
use thimble_semantics::{Attributes, Site, constrain, flagged, read_value, step, write_value};
use thimble_symbolic::{Sample, Symbolic};

use super::{Datum, Pick, Sampler};
use crate::comparison::Canonical;
use crate::symbol::{Form, Sort};
use crate::unfolding::Shuffles;

/// Once a formula has so many terms, further steps are taken to be arbitrary.
const MAX_TERMS: usize = 20_000;

impl<'t> Sampler<'_, 't> {
    /// A sample of a sort, whose scalars are made from their widths.
    pub(super) fn filled(&self, sort: Sort, make: &dyn Fn(u32) -> Sample<'t>) -> Datum<'t> {
        match sort {
            Sort::Integer(_) | Sort::Pointer | Sort::Other => make(sort.width()).into(),
            Sort::Bytes(size) => (0..size).map(|_| make(8).into()).collect(),
            Sort::Lanes(ty) => match (self.world.types.float_format(ty), self.world.elements(ty)) {
                (Some(format), _) => make(format.width()).into(),
                (_, elements) => {
                    elements.into_iter().flatten().map(|it| self.filled(self.world.sort(it), make)).collect()
                }
            },
        }
    }

    /// The sample of a symbol without unknowns in which each free choice is zero.
    pub(crate) fn plainest(mut self, symbol: Symbol) -> Datum<'t> {
        let sample = self.top(symbol, Pick::Any);
        each(&sample, |it| self.freedom.plainest(it))
    }

    /// A sample of a symbol, computed by `step`. Returns `None` if terms cannot express the operation.
    pub(super) fn step(&mut self, symbol: Symbol, pick: Pick) -> Option<Datum<'t>> {
        let entry = &self.symbols[symbol];
        let is_shuffle = matches!(entry.expression.form.instruction(), Some((Inst::ShuffleVector, ..)));
        let first = self.step_once(symbol, pick)?;
        let matters = is_shuffle && !entry.is_steady;
        self.has_shuffled |= matters;
        let is_apart = matters
            && match self.unfolding.shuffles {
                Shuffles::Either => matches!(pick, Pick::Any),
                Shuffles::Joint => false,
                Shuffles::Apart => matches!(pick, Pick::Any | Pick::Mixed),
            };
        let (Datum::Elements(lanes), true) = (&first, is_apart) else { return Some(first) };
        let lane = |number: usize| match number {
            0 => Some(lanes[0].clone()),
            _ => Some(Datum::Scalar(**self.step_once(symbol, pick)?.scalars().get(number)?)),
        };
        (0..lanes.len()).map(lane).collect()
    }

    /// A sample of floats or lanes, with poison wherever it breaks some promises.
    pub(super) fn constrained(&self, sort: Sort, promises: &Attributes, sample: Datum<'t>) -> Option<Datum<'t>> {
        let Sort::Lanes(result) = sort else { return None };
        let site = Site { types: self.world.types, environment: self.world.environment, result, operands: &[] };
        constrain(&mut Symbolic::new(self.terms), &site, &[promises], sample).ok()
    }

    fn step_once(&mut self, symbol: Symbol, pick: Pick) -> Option<Datum<'t>> {
        let (expression, types) = (&self.symbols[symbol].expression, self.world.types);
        (self.terms.size() < MAX_TERMS).then_some(())?;
        let mark = self.mark();
        let mut operands: Vec<_> = expression.arguments().iter().map(|&it| self.sample(it, pick)).collect();
        let bytes = |datum: &Datum<'t>| datum.scalars().into_iter().copied().collect::<Vec<_>>();
        let site = |result: Type, operands| Site { types, environment: self.world.environment, result, operands };
        let (mut domain, is_chooser) = (Symbolic::new(self.terms), self.unfolding.choosers.free.contains(&symbol));
        domain.is_neutral = self.unfolding.choosers.neutral.contains(&symbol);
        domain.is_exact = is_chooser || domain.is_neutral;
        let result = match &expression.form {
            Form::Elements => Ok(operands.into_iter().collect()),
            Form::Stored => {
                let ty = self.symbols[expression.operands[0]].expression.sort.plain_type()?;
                let mut bytes =
                    bytes(&operands.get(1).cloned().unwrap_or_else(|| self.constant(expression.sort, 0, true)));
                write_value(&mut domain, types, ty, &operands[0], &mut bytes).ok()?;
                Ok(bytes.into_iter().map(Datum::Scalar).collect())
            }
            &Form::Loaded(offset) => {
                read_value(&mut domain, types, expression.sort.plain_type()?, &bytes(&operands[0])[offset as usize..])
            }
            Form::Opaque(canonical, _) => match &**canonical {
                Canonical::Instruction { inst, result, operands: types } => {
                    // The step of an intrinsic does not look at its callee.
                    operands.resize(types.len(), Datum::Void);
                    step(&mut domain, &site(*result, types), inst, &operands)
                }
                &Canonical::Phi(flags, ty) => flagged(&mut domain, &site(ty, &[]), flags, operands.swap_remove(0)),
                Canonical::Constant(_) => return None,
            },
            _ => return None,
        };
        if is_chooser {
            self.freedom.add_choices(symbol, &domain.choices);
        }
        if domain.hides_operands {
            self.hide(expression.arguments());
        }
        // A choice that is not free may also differ from one sample of the operands to the next.
        if domain.hides_operands || !is_chooser && !domain.choices.is_empty() {
            self.pin_since(mark);
        }
        self.assert(domain.lemmas);
        result.ok().filter(|result| has_shape_of(result, &self.constant(expression.sort, 0, false)))
    }
}

/// Whether two samples have the same shape. This needs a check because an intrinsic may be declared with any types.
fn has_shape_of(one: &Datum<'_>, other: &Datum<'_>) -> bool {
    use thimble_word::Word;
    match (one, other) {
        (Datum::Scalar(one), Datum::Scalar(other)) => one.bits.width() == other.bits.width(),
        (Datum::Elements(one), Datum::Elements(other)) => {
            one.len() == other.len() && one.iter().zip(other.iter()).all(|(one, other)| has_shape_of(one, other))
        }
        (Datum::Scalar(_) | Datum::Elements(_) | Datum::Void, _) => false,
    }
}

/// The sample of an integer or a pointer.
pub(super) fn scalar<'t>(datum: &Datum<'t>) -> Sample<'t> {
    let Datum::Scalar(sample) = datum else { unreachable!("it is an integer or a pointer") };
    *sample
}

/// A sample with each scalar changed.
pub(super) fn each<'t>(datum: &Datum<'t>, mut change: impl FnMut(Sample<'t>) -> Sample<'t>) -> Datum<'t> {
    let Ok(changed) = datum.try_map::<Infallible>(&mut |&sample| Ok(change(sample)));
    changed
}

/// Two samples of one sort, combined scalar by scalar.
pub(super) fn merged<'t>(
    one: &Datum<'t>,
    other: &Datum<'t>,
    merge: impl Fn(Sample<'t>, Sample<'t>) -> Sample<'t>,
) -> Datum<'t> {
    let mut others = other.scalars().into_iter();
    each(one, |scalar| merge(scalar, *others.next().expect("both have one sort")))
}
