//! The domain in which both checkers run [`thimble_semantics::step`]: the solver's terms, without memory.

use thimble_ir::{POINTER_WIDTH, Type, Types};
use thimble_semantics::{Arithmetic, Domain, Environment, FloatFormat, Inst, Provenance, Scalar, Site, Value, step};
use thimble_smt::{Term, Terms, Truth};
use thimble_word::{Bit, Flags, MAX_WIDTH, Opcode, Operand, Operator, Outcome, Overflow, Word, evaluate};

use crate::{bounds, floats};

/// What one use of an integer or a pointer sees.
pub type Sample<'t> = Scalar<Term<'t>, Origin<'t>>;

/// What a value is based on.
#[derive(Clone, Copy, Default)]
pub struct Origin<'t> {
    /// Whether it is based on one distinguished object. That tells two origins apart, and no goal compares more.
    pub is_singled_out: Option<Truth<'t>>,
    /// The start and end addresses of its object, if they are modelled. Without an object, the end is below the start.
    pub bounds: Option<[Term<'t>; 2]>,
}

impl<'t> Provenance<Truth<'t>> for Origin<'t> {
    fn select(condition: &Truth<'t>, then: &Self, otherwise: &Self) -> Self {
        let only_if = |origin: &Self, condition: Truth<'t>| Self {
            is_singled_out: origin.is_singled_out.map(|it| condition.and(&it)),
            bounds: None,
        };
        let bounds = (then.bounds.zip(otherwise.bounds))
            .map(|(then, otherwise)| [0, 1].map(|end| Word::select(condition, &then[end], &otherwise[end])));
        Self { bounds, ..only_if(then, *condition).or(only_if(otherwise, condition.not())) }
    }
}

impl Origin<'_> {
    /// That of an integer which is based on what either is.
    pub fn or(self, other: Self) -> Self {
        let either = self.is_singled_out.into_iter().chain(other.is_singled_out);
        Self { is_singled_out: either.reduce(|one, other| one.or(&other)), bounds: None }
    }
}

/// The error for an instruction that terms cannot model.
#[derive(Debug)]
pub struct Unmodelled;

/// Executes instructions on terms, and collects their undefined behaviour, lemmas and nondeterministic choices.
pub struct Symbolic<'t> {
    terms: &'t Terms,
    /// The condition under which one of the executed instructions has undefined behaviour.
    pub undefined: Truth<'t>,
    /// Facts that the instructions imply anyway, and that save the solver from deriving them.
    pub lemmas: Truth<'t>,
    /// Whether addresses are worked out, which is right only if pointers are addresses of [`POINTER_WIDTH`] bits.
    pub computes_addresses: bool,
    /// The variables for what the steps have chosen. Any values of them give a result that the steps may have.
    pub choices: Vec<Term<'t>>,
    /// Whether the exact result is chosen wherever an approximate one is allowed.
    pub is_exact: bool,
    /// Whether each choice is the one that leaves an operand as it is, so that a NaN is passed on unchanged.
    pub is_neutral: bool,
    /// Whether some fresh variable abstracts a value that may depend on the operands.
    pub hides_operands: bool,
}

impl<'t> Symbolic<'t> {
    /// A domain in which nothing has run.
    pub fn new(terms: &'t Terms) -> Self {
        let [undefined, lemmas] = [false, true].map(|value| terms.truth(value));
        Self {
            terms,
            undefined,
            lemmas,
            computes_addresses: false,
            choices: Vec::new(),
            is_exact: false,
            is_neutral: false,
            hides_operands: false,
        }
    }

    /// The step of an integer operator. A pointer counts as its address.
    pub fn operate(&mut self, types: &Types, operator: Operator, operands: &[Sample<'t>], width: u32) -> Sample<'t> {
        let widths: smallvec::SmallVec<[_; 3]> = operands.iter().map(|it| Type::Integer(it.bits.width())).collect();
        let site = Site { types, environment: Environment::default(), result: Type::Integer(width), operands: &widths };
        self.run(&site, &Inst::Int(operator), operands).expect("an operator on integers is modelled")
    }

    /// The step of an instruction from scalars to a scalar.
    pub fn run(&mut self, site: &Site<'_>, inst: &Inst, operands: &[Sample<'t>]) -> Result<Sample<'t>, Unmodelled> {
        let operands: smallvec::SmallVec<[_; 3]> = operands.iter().copied().map(Value::Scalar).collect();
        step(self, site, inst, &operands)?.scalar(self).copied()
    }
}

impl<'t> Domain for Symbolic<'t> {
    type Word = Term<'t>;
    type Provenance = Origin<'t>;
    type Stop = Unmodelled;

    fn constant(&self, width: u32, pattern: u128) -> Term<'t> {
        self.terms.constant(width, pattern)
    }

    fn truth(&self, value: bool) -> Truth<'t> {
        self.terms.truth(value)
    }

    fn pattern(&self, word: &Term<'t>) -> Option<u128> {
        word.pattern()
    }

    fn choose(&mut self, width: u32) -> Term<'t> {
        self.choices.push(self.terms.variable(width));
        self.choices[self.choices.len() - 1]
    }

    fn choose_whether(&mut self, neutral: Truth<'t>) -> Truth<'t> {
        if self.is_neutral { neutral } else { self.choose(1).is_zero().not() }
    }

    fn unknown(&mut self, width: u32) -> Term<'t> {
        self.hides_operands = true;
        self.terms.variable(width)
    }

    fn may(&self, condition: &Truth<'t>) -> bool {
        condition.known() != Some(false)
    }

    /// Only the exact result is known to be allowed, so any other is an unknown value and not a free choice.
    fn approximate(&mut self, word: Term<'t>) -> Term<'t> {
        if self.is_exact { word } else { self.unknown(word.width()) }
    }

    /// An operation that has no circuit yields an unknown value, unless its operands are constants.
    fn compute(
        &mut self,
        arithmetic: Arithmetic,
        format: FloatFormat,
        operands: &[Term<'t>],
    ) -> Result<Term<'t>, Unmodelled> {
        let width = arithmetic.width(format);
        if width > MAX_WIDTH || !arithmetic.is_exact(format) {
            return Err(Unmodelled);
        }
        let known: Option<Vec<_>> = operands.iter().map(|it| Some((it.width(), it.pattern()?))).collect();
        let result = match known {
            Some(patterns) => arithmetic.on_patterns(format, &patterns).map(|bits| self.constant(width, bits)),
            None => {
                let known: Vec<_> = operands.iter().map(|it| it.pattern()).collect();
                floats::compute_with_constants(arithmetic, format, operands, &known)
            }
        };
        Ok(result.unwrap_or_else(|| self.unknown(width)))
    }

    fn undefined_if(&mut self, condition: Truth<'t>, _: &'static str) -> Result<(), Unmodelled> {
        self.undefined = self.undefined.or(&condition);
        Ok(())
    }

    fn lacks(&self, _: &dyn std::fmt::Display) -> Unmodelled {
        Unmodelled
    }

    /// No object is at null or spans half of the address space. The caller must check that the object is still alive.
    fn has_bytes(&mut self, pointer: &Sample<'t>, size: u64, _: bool, null_is_valid: bool) -> Truth<'t> {
        let avoids_null = |address: &Term<'t>| self.terms.truth(null_is_valid).or(&address.is_zero().not());
        let (address, Some([start, end])) = (pointer.bits, pointer.provenance.bounds) else {
            return self.terms.unknown_truth().and(&avoids_null(&pointer.bits));
        };
        let is_short = end.sub(&address).unsigned_less(&self.constant(address.width(), size.into()));
        let is_outside = address.unsigned_less(&start).or(&end.unsigned_less(&address));
        let is_outside = if size == 0 { is_outside } else { is_outside.or(&is_short) };
        is_outside.or(&end.sub(&start).is_negative()).not().and(&avoids_null(&start))
    }

    fn address_width(&self, _: &Types, _: Type) -> u32 {
        POINTER_WIDTH
    }

    fn coarsen(&mut self, word: Term<'t>) -> Term<'t> {
        if self.computes_addresses { word } else { self.unknown(word.width()) }
    }

    fn evaluate(&mut self, operator: Operator, operands: &[Operand<Term<'t>>], width: u32) -> Outcome<Term<'t>> {
        let (outcome, opcode) = (evaluate(operator, operands, width), operator.opcode);
        let is_checked_product = opcode == Opcode::Mul && operator.flags.contains(Flags::NUW);
        if is_checked_product || opcode == Opcode::Overflows(Overflow::UMul) {
            self.lemmas = self.lemmas.and(&bounds::of_product(&operands[0].value, &operands[1].value));
        }
        if opcode.is_division() {
            let (dividend, divisor) = (operands[0].value, operands[1].value);
            let holds = bounds::of_division(opcode, &dividend, &divisor, &outcome.value, divisor.pattern().is_some());
            self.lemmas = self.lemmas.and(&outcome.undefined.or(&holds));
        }
        outcome
    }
}
