//! Symbolic expressions for the values of both functions. They are hash-consed, so equal expressions are one symbol.
//!
//! A symbol stands for a set of *samples*: the values that one use can observe. It has several if it depends on
//! `undef`. As in LLVM, the operands of an operation are sampled independently.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use thimble_certificate::simulation::Symbol;
use thimble_ir::{Inst, POINTER_WIDTH, Type, Value};
use thimble_semantics::{Attributes, Cast, FloatIntrinsic, GepFlags, Intrinsic};
use thimble_word::{MachineWord, Opcode, Operand, Operator, evaluate};

use crate::comparison::Canonical;

/// An expression with more nodes than this is taken to be arbitrary, unless a goal is about its parts.
const MAX_SIZE: u32 = 32;
/// The size limit for a condition. It is higher because a condition is useless unless it is unfolded.
const MAX_CONDITION_SIZE: u32 = 160;
/// How many leaves of a stepped symbol's operands are recorded, in order to find related assumptions.
const MAX_STEPPED_LEAVES: usize = 8;

/// Inclusive intervals of bit patterns.
pub(crate) type Intervals = Rc<[(u128, u128)]>;
/// For some symbols, intervals that hold each sample that is not poison.
pub(crate) type Ranges = FxHashMap<Symbol, Intervals>;
pub(crate) type Operands = SmallVec<[Symbol; 3]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sort {
    Integer(u32),
    Pointer,
    /// A float, or a small vector or aggregate of floats and integers. Each of its scalars has bits and poison of its own.
    Lanes(Type),
    /// So many bytes of memory.
    Bytes(u32),
    /// An unmodelled value. All that is tracked is whether it equals another one, and whether it is entirely poison.
    Other,
}

impl Sort {
    /// The width of an integer or an address. Other sorts get one bit, since no goal compares more than two such
    /// values.
    pub fn width(self) -> u32 {
        match self {
            Self::Integer(width) => width,
            Self::Pointer => POINTER_WIDTH,
            Self::Lanes(_) | Self::Bytes(_) | Self::Other => 1,
        }
    }

    /// Its type, if its samples are bits and poison alone.
    pub fn plain_type(self) -> Option<Type> {
        match self {
            Self::Integer(width) => Some(Type::Integer(width)),
            Self::Lanes(ty) => Some(ty),
            Self::Pointer | Self::Bytes(_) | Self::Other => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    /// The bits of an integer, a null pointer or a float.
    Integer(u128),
    Poison,
    /// `undef` in each scalar.
    Undef,
    /// A vector, an aggregate or a row of bytes whose elements are its operands.
    Elements,
    /// The bytes that a store of its first operand leaves. The second has those of the padding, if there is any.
    Stored,
    /// What a load finds at this offset in its operand's bytes.
    Loaded(u32),
    Unknown(Unknown),
    Operation(Operator),
    /// Whether this division is undefined on its operands.
    Traps(Opcode),
    /// Its operand where that is in these intervals, and otherwise poison.
    Restricted(Intervals),
    /// Its operand if that satisfies these attributes, and otherwise poison. The condition may be left unmodelled.
    Promised(Rc<Attributes>),
    /// Whether this many bytes, starting at its operand, lie within one object, whether or not that is alive.
    HasBytes(u64),
    /// The result of the `freeze` of this number.
    Frozen(u32),
    /// An instruction that computes its result from its operands, and from the choice of this number if it makes one.
    Opaque(Rc<Canonical>, Option<u32>),
}

impl Form {
    /// The instruction of an opaque form, with the types of its result and its operands.
    pub fn instruction(&self) -> Option<(&Inst, Type, &[Type])> {
        let Self::Opaque(canonical, _) = self else { return None };
        let Canonical::Instruction { inst, result, operands } = &**canonical else { return None };
        Some((inst, *result, operands))
    }

    /// Whether it is a `select` of any type.
    pub fn is_select(&self) -> bool {
        match (self, self.instruction()) {
            (Self::Operation(operator), _) | (_, Some((Inst::Int(operator), ..))) => operator.opcode == Opcode::Select,
            (_, instruction) => matches!(instruction, Some((Inst::FloatSelect(_), ..))),
        }
    }

    /// The flags of a `getelementptr` that gives one pointer.
    pub fn address_flags(&self) -> Option<GepFlags> {
        if let (Inst::Gep(gep), Type::Pointer(_), _) = self.instruction()? { Some(gep.flags) } else { None }
    }

    /// Whether it is a `getelementptr` that gives one pointer, or a conversion between one and its address.
    pub fn is_about_address(&self) -> bool {
        self.address_flags().is_some()
            || matches!(
                self.instruction(),
                Some(
                    (Inst::Cast(Cast::PointerToInteger | Cast::PointerToAddress), Type::Integer(_), _)
                        | (Inst::Cast(Cast::IntegerToPointer), Type::Pointer(_), _)
                )
            )
    }

    /// Whether it computes an instruction's result by arithmetic on floats, whose formula is large.
    pub fn is_float_arithmetic(&self) -> bool {
        self.instruction().is_some_and(|(inst, ..)| match inst {
            Inst::Float(op, _) => *op != thimble_semantics::FloatOp::Neg,
            Inst::Call(call) => match call.intrinsic {
                Some(Intrinsic::Float(FloatIntrinsic::Abs | FloatIntrinsic::CopySign | FloatIntrinsic::IsClass)) => {
                    false
                }
                intrinsic => matches!(intrinsic, Some(Intrinsic::Float(_) | Intrinsic::Reduce(_))),
            },
            _ => false,
        })
    }

    /// Whether it is an `inbounds` address, which is null only if its base is.
    pub fn is_in_bounds(&self) -> bool {
        self.address_flags().is_some_and(|flags| flags.contains(GepFlags::INBOUNDS))
    }
}

/// An unknown value, with all that is known about it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Unknown {
    pub identity: Identity,
    /// If there are any, it is poison or in one of them.
    pub intervals: Intervals,
    pub can_be_undef: bool,
    pub can_be_poison: bool,
    /// Whether it is an integer that may be based on a pointer.
    pub has_origin: bool,
    /// For a pointer that is not poison, a lower bound on the bytes between it and the end of its object.
    pub bytes: u64,
    /// Whether it may be null instead of having those bytes.
    pub may_lack_bytes: bool,
    /// The known alignment of a pointer.
    pub alignment: u64,
}

/// Where an unknown value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// It is an instance of this value of the original.
    Value(Value),
    Memory,
    Elsewhere,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Identity {
    /// Unlike any other.
    Numbered(u32, Source),
    Global(std::sync::Arc<str>),
    Constant(Rc<Canonical>),
    Block(usize),
    /// An `undef` vector or aggregate.
    Undef,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Expression {
    pub form: Form,
    pub sort: Sort,
    pub operands: Operands,
}

/// An expression, with what follows from it.
pub(crate) struct Entry {
    pub expression: Expression,
    /// Whether it has one sample only, which may be poison.
    pub is_steady: bool,
    /// Whether it may have several although each of its operands has one.
    pub has_own_undef: bool,
    /// Whether it may be based on an object.
    pub has_origin: bool,
    /// Whether its samples are computed from its [`Expression::arguments`] by `step` on lanes, floats or bytes.
    pub is_stepped: bool,
    /// Whether it is stepped, or is computed from a symbol that is.
    pub has_steps: bool,
    /// Whether each of its scalars is known bits or poison.
    pub is_literal: bool,
    size: u32,
    /// The symbols in it that a formula has variables for.
    pub leaves: SmallVec<[Symbol; 4]>,
}

impl Entry {
    /// Whether it is unfolded only at the top of a goal.
    pub fn is_large(&self) -> bool {
        self.size > if self.expression.sort == Sort::Integer(1) { MAX_CONDITION_SIZE } else { MAX_SIZE }
    }
}

impl Expression {
    /// Whether its samples are computed from those of its operands.
    pub fn is_computed(&self) -> bool {
        matches!(
            self.form,
            Form::Operation(_) | Form::Traps(_) | Form::Restricted(_) | Form::Promised(_) | Form::HasBytes(_)
        )
    }

    /// Its operands, without the callee of a call.
    pub fn arguments(&self) -> &[Symbol] {
        match self.form.instruction() {
            Some((Inst::Call(call), ..)) => &self.operands[..call.arguments()],
            _ => &self.operands,
        }
    }

    /// The operands that constrain its samples.
    pub fn telling_operands(&self) -> &[Symbol] {
        match self.form {
            Form::Opaque(..) => &self.operands[..usize::from(self.form.is_in_bounds())],
            Form::Elements | Form::Stored | Form::Loaded(_) => &[],
            _ => &self.operands,
        }
    }
}

pub(crate) struct Symbols {
    integers_have_origins: bool,
    entries: Vec<Entry>,
    numbers: FxHashMap<Expression, Symbol>,
}

impl std::ops::Index<Symbol> for Symbols {
    type Output = Entry;

    fn index(&self, symbol: Symbol) -> &Entry {
        &self.entries[symbol.0 as usize]
    }
}

impl Symbols {
    pub fn new(integers_have_origins: bool) -> Self {
        Self { integers_have_origins, entries: Vec::new(), numbers: FxHashMap::default() }
    }

    /// A number that no symbol has been made with.
    pub fn unused_number(&self) -> u32 {
        self.entries.len() as u32
    }

    pub fn form(&self, symbol: Symbol) -> &Form {
        &self[symbol].expression.form
    }

    pub fn pattern(&self, symbol: Symbol) -> Option<u128> {
        if let Form::Integer(pattern) = *self.form(symbol) { Some(pattern) } else { None }
    }

    pub fn make(&mut self, form: Form, sort: Sort, operands: &[Symbol]) -> Symbol {
        let expression = Expression { form, sort, operands: operands.into() };
        if let Some(symbol) = self.numbers.get(&expression).copied().or_else(|| self.folded(&expression)) {
            return symbol;
        }
        let symbol = Symbol(self.unused_number());
        let are_operands_steady = operands.iter().all(|&operand| self[operand].is_steady);
        let is_stepped = self.is_stepped(&expression);
        let has_own_undef = match &expression.form {
            Form::Undef => true,
            form @ Form::Opaque(..) => !is_stepped && !keeps_steady(form),
            Form::Unknown(unknown) => unknown.can_be_undef,
            Form::Integer(_)
            | Form::Poison
            | Form::Elements
            | Form::Stored
            | Form::Loaded(_)
            | Form::Operation(_)
            | Form::Traps(_)
            | Form::Restricted(_)
            | Form::Promised(_)
            | Form::HasBytes(_)
            | Form::Frozen(_) => false,
        };
        let is_steady = !has_own_undef && (are_operands_steady || matches!(expression.form, Form::Frozen(_)));
        let (mut size, mut leaves) = (1, SmallVec::new());
        leaves.extend((!expression.is_computed() && !matches!(expression.form, Form::Integer(_))).then_some(symbol));
        for &operand in expression.telling_operands() {
            size += if self[operand].is_large() { 1 } else { self[operand].size };
            for leaf in self.leaves_of_operand(operand) {
                leaves.extend((!leaves.contains(&leaf)).then_some(leaf));
            }
        }
        if is_stepped {
            let inner = expression.arguments().iter().flat_map(|&it| &self[it].leaves);
            leaves.extend(inner.copied().filter(|&it| !self[it].is_literal).take(MAX_STEPPED_LEAVES));
        }
        let has_steps = is_stepped || expression.is_computed() && operands.iter().any(|&it| self[it].has_steps);
        let is_literal = matches!(expression.form, Form::Integer(_) | Form::Poison | Form::Elements)
            && operands.iter().all(|&operand| self[operand].is_literal);
        let has_origin = self.has_origin(&expression);
        self.numbers.insert(expression.clone(), symbol);
        self.entries.push(Entry {
            expression,
            is_steady,
            has_own_undef,
            has_origin,
            is_stepped,
            has_steps,
            is_literal,
            size,
            leaves,
        });
        symbol
    }

    fn is_stepped(&self, expression: &Expression) -> bool {
        let is_plain = |sort: Sort| sort.plain_type().is_some() || matches!(sort, Sort::Bytes(_));
        let has_step = match &expression.form {
            Form::Elements | Form::Stored | Form::Loaded(_) => true,
            Form::Opaque(canonical, _) => match &**canonical {
                // An `undef` mask element yields poison, which a sample of the mask would not show.
                Canonical::Instruction { inst: Inst::ShuffleVector, .. } => self[expression.operands[2]].is_steady,
                Canonical::Instruction { inst, .. } => only_computes(inst),
                Canonical::Phi(..) => true,
                Canonical::Constant(_) => false,
            },
            _ => false,
        };
        has_step
            && !self.integers_have_origins
            && is_plain(expression.sort)
            && expression.arguments().iter().all(|&operand| is_plain(self[operand].expression.sort))
    }

    fn has_origin(&self, Expression { form, sort, operands }: &Expression) -> bool {
        match (form, sort) {
            (_, Sort::Pointer) => true,
            (_, Sort::Integer(1)) => false,
            (Form::Unknown(unknown), _) => unknown.has_origin,
            _ if matches!(form.instruction(), Some((Inst::Cast(Cast::PointerToAddress), ..))) => false,
            _ => self.integers_have_origins && operands.iter().any(|&operand| self[operand].has_origin),
        }
    }

    /// Some symbols, and all that they are made of.
    pub fn parts(&self, tops: &[Symbol]) -> FxHashSet<Symbol> {
        self.parts_down_to(tops, |_| false)
    }

    /// The subexpressions of some symbols, without including or descending into those for which `stops` holds.
    pub fn parts_down_to(&self, tops: &[Symbol], stops: impl Fn(Symbol) -> bool) -> FxHashSet<Symbol> {
        let (mut pending, mut seen) = (tops.to_vec(), FxHashSet::default());
        while let Some(symbol) = pending.pop() {
            if !stops(symbol) && seen.insert(symbol) {
                pending.extend(&self[symbol].expression.operands);
            }
        }
        seen
    }

    /// Whether the elements of a vector or an aggregate vary independently, so that mixing samples gives another
    /// sample.
    pub fn has_independent_elements(&self, symbol: Symbol) -> bool {
        // Each `insertvalue` of a scalar takes a sample of its own.
        let without_last_field = |&it: &Symbol| match self.form(it).instruction()? {
            (Inst::InsertValue(_), _, types) if types[1].width().is_some() => Some(self[it].expression.operands[0]),
            _ => None,
        };
        std::iter::successors(Some(symbol), without_last_field)
            .take(MAX_SIZE as usize)
            .any(|it| self[it].is_steady || matches!(self.form(it), Form::Undef | Form::Poison | Form::Elements))
    }

    /// Whether a symbol is poison or `undef`, or an address at an offset from one.
    pub fn is_never_settled(&self, symbol: Symbol) -> bool {
        let base = |&it: &Symbol| self.form(it).address_flags().map(|_| self[it].expression.operands[0]);
        std::iter::successors(Some(symbol), base)
            .take(MAX_SIZE as usize)
            .any(|it| matches!(self.form(it), Form::Undef | Form::Poison))
    }

    /// The leaves that a symbol brings into a formula, unless it is at the top of a goal.
    pub fn leaves_of_operand(&self, symbol: Symbol) -> SmallVec<[Symbol; 4]> {
        if self[symbol].is_large() { [symbol].into_iter().collect() } else { self[symbol].leaves.clone() }
    }

    /// The field that an `extractvalue` reads, if an `insertvalue` or a constant has put it there.
    fn inserted(&self, mut aggregate: Symbol, mut indices: &[u32]) -> Option<Symbol> {
        while let Some((&first, rest)) = indices.split_first() {
            let Expression { form, operands, .. } = &self[aggregate].expression;
            (aggregate, indices) = match form.instruction() {
                Some((Inst::InsertValue(place), ..)) => match indices.strip_prefix(&place[..]) {
                    Some(inner) => (operands[1], inner),
                    None => (!place.starts_with(indices)).then_some((operands[0], indices))?,
                },
                _ => (*operands.get(first as usize).filter(|_| *form == Form::Elements)?, rest),
            };
        }
        Some(aggregate)
    }

    /// Whether an operation gives its first operand, whatever its flags.
    fn is_identity(&self, opcode: Opcode, operands: &[Symbol], sort: Sort) -> bool {
        use Opcode::*;
        match (opcode, operands.get(1).and_then(|&it| self.pattern(it))) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, Some(0)) => true,
            // In `i1`, 1 is -1.
            (Mul | UDiv | SDiv, Some(1)) => sort.width() > 1,
            _ => false,
        }
    }

    /// A simpler symbol with the same samples.
    fn folded(&mut self, Expression { form, sort, operands }: &Expression) -> Option<Symbol> {
        if let Some((Inst::ExtractValue(indices), ..)) = form.instruction() {
            return self.inserted(operands[0], indices);
        }
        if matches!(form.instruction(), Some((Inst::Cast(Cast::Bit), result, &[operand])) if result == operand) {
            return Some(operands[0]);
        }
        if *form == Form::Elements && operands.iter().all(|&it| *self.form(it) == Form::Poison) {
            return Some(self.make(Form::Poison, *sort, &[]));
        }
        if let Form::Restricted(intervals) = form {
            let is_inside = |pattern| intervals.iter().any(|&(low, high)| (low..=high).contains(&pattern));
            let is_kept = is_inside(self.pattern(operands[0])?);
            return Some(if is_kept { operands[0] } else { self.make(Form::Poison, *sort, &[]) });
        }
        let Form::Operation(operator) = *form else { return None };
        let strict = if operator.opcode == Opcode::Select { &operands[..1] } else { operands };
        if strict.iter().any(|&it| *self.form(it) == Form::Poison) && !operator.opcode.is_division() {
            return Some(self.make(Form::Poison, *sort, &[]));
        }
        if operator.opcode == Opcode::Select {
            return self.pattern(operands[0]).map(|pattern| operands[if pattern == 1 { 1 } else { 2 }]);
        }
        if self.is_identity(operator.opcode, operands, *sort) {
            return Some(operands[0]);
        }
        let word =
            |&operand: &Symbol| Some(MachineWord::new(self[operand].expression.sort.width(), self.pattern(operand)?));
        let words: SmallVec<[_; 3]> =
            operands.iter().map(|operand| word(operand).map(Operand::defined)).collect::<Option<_>>()?;
        let outcome = evaluate(operator, &words, sort.width());
        let form = if outcome.poison { Form::Poison } else { Form::Integer(outcome.value.pattern()) };
        (!outcome.undefined).then(|| self.make(form, *sort, &[]))
    }
}

/// Whether an opaque form is known not to introduce `undef`. Its nondeterministic choices are part of the form.
fn keeps_steady(form: &Form) -> bool {
    form.is_about_address()
        || form.instruction().is_some_and(|(inst, ..)| {
            matches!(inst, Inst::ExtractValue(_) | Inst::InsertValue(_) | Inst::FloatCompare(..) | Inst::Float(..))
        })
}

/// Whether the step of an instruction needs nothing but the bits and the poison of its operands.
fn only_computes(inst: &Inst) -> bool {
    match inst {
        Inst::Int(operator) => operator.opcode != Opcode::Freeze,
        Inst::Call(call) => call.bundles.is_empty() && call.intrinsic.is_some_and(Intrinsic::only_computes),
        _ => matches!(
            inst,
            Inst::FloatSelect(_)
                | Inst::Float(..)
                | Inst::FloatCompare(..)
                | Inst::Cast(Cast::Bit)
                | Inst::ExtractValue(_)
                | Inst::InsertValue(_)
                | Inst::ExtractElement
                | Inst::InsertElement
                | Inst::ShuffleVector
        ),
    }
}
