//! The values of two functions that run side by side, as expressions. Equal expressions are one symbol.
//!
//! A symbol stands for a set of *samples*: what one use of the value can see. It has several if `undef` went into it.
//! The operands of an operation are sampled independently, as LLVM has it.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use thimble_certificate::simulation::Symbol;
use thimble_ir::{Inst, POINTER_WIDTH, Type, Value};
use thimble_semantics::{Attributes, Cast, GepFlags};
use thimble_word::{MachineWord, Opcode, Operand, Operator, evaluate};

use crate::comparison::Canonical;

/// An expression with more nodes than this is taken to be arbitrary, unless a goal is about its parts.
const MAX_SIZE: u32 = 32;
/// The same for a condition, which tells nothing unless it is unfolded.
const MAX_CONDITION_SIZE: u32 = 160;

/// Inclusive intervals of bit patterns.
pub(crate) type Intervals = Rc<[(u128, u128)]>;
pub(crate) type Operands = SmallVec<[Symbol; 3]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sort {
    Integer(u32),
    Pointer,
    /// Nothing is known of such a value but whether it is another one, or poison all over.
    Other,
}

impl Sort {
    pub fn of(ty: Type) -> Self {
        match ty {
            Type::Integer(width) => Self::Integer(width),
            Type::Pointer(_) => Self::Pointer,
            _ => Self::Other,
        }
    }

    /// One bit is enough to tell two other values apart, and no goal compares more than two.
    pub fn width(self) -> u32 {
        match self {
            Self::Integer(width) => width,
            Self::Pointer => POINTER_WIDTH,
            Self::Other => 1,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    Integer(u128),
    Poison,
    /// A scalar `undef`.
    Undef,
    Unknown(Unknown),
    Operation(Operator),
    /// Whether this division is undefined on its operands.
    Traps(Opcode),
    /// Its operand where that is in these intervals, and otherwise poison.
    Restricted(Intervals),
    /// Its operand where that keeps these promises, and otherwise poison. Which it is stays open.
    Promised(Rc<Attributes>),
    /// Whether so many bytes from its operand on lie in one object, be that alive or not.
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

    /// The flags of a `getelementptr` that gives one pointer.
    pub fn address_flags(&self) -> Option<GepFlags> {
        if let (Inst::Gep(gep), Type::Pointer(_), _) = self.instruction()? { Some(gep.flags) } else { None }
    }

    /// Whether it is a `getelementptr` that gives one pointer, or the address of one as an integer.
    pub fn is_about_address(&self) -> bool {
        self.address_flags().is_some()
            || matches!(
                self.instruction(),
                Some((Inst::Cast(Cast::PointerToInteger | Cast::PointerToAddress), Type::Integer(_), _))
            )
    }

    /// Whether it is an `inbounds` address, which is null only if its base is.
    pub fn is_in_bounds(&self) -> bool {
        self.address_flags().is_some_and(|flags| flags.contains(GepFlags::INBOUNDS))
    }
}

/// A value of which no more is known than this.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Unknown {
    pub identity: Identity,
    /// If there are any, it is poison or in one of them.
    pub intervals: Intervals,
    pub can_be_undef: bool,
    pub can_be_poison: bool,
    /// Whether it is an integer that may be based on a pointer.
    pub has_origin: bool,
    /// For a pointer that is not poison, how many bytes its object has from there on, at least.
    pub bytes: u64,
    /// And what its address is a multiple of.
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
    /// Whether it may be based on an object.
    pub has_origin: bool,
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

    /// The operands that say something of its samples.
    pub fn telling_operands(&self) -> &[Symbol] {
        match self.form {
            Form::Opaque(..) => &self.operands[..usize::from(self.form.is_in_bounds())],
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
        let is_steady = match &expression.form {
            Form::Undef => false,
            form @ Form::Opaque(..) => are_operands_steady && keeps_steady(form),
            Form::Unknown(unknown) => !unknown.can_be_undef,
            Form::Frozen(_) => true,
            _ => are_operands_steady,
        };
        let (mut size, mut leaves) = (1, SmallVec::new());
        leaves.extend((!expression.is_computed() && !matches!(expression.form, Form::Integer(_))).then_some(symbol));
        for &operand in expression.telling_operands() {
            size += if self[operand].is_large() { 1 } else { self[operand].size };
            for leaf in self.leaves_of_operand(operand) {
                leaves.extend((!leaves.contains(&leaf)).then_some(leaf));
            }
        }
        self.numbers.insert(expression.clone(), symbol);
        self.entries.push(Entry { has_origin: self.has_origin(&expression), expression, is_steady, size, leaves });
        symbol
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

    /// The leaves that a symbol brings into a formula, unless it is at the top of a goal.
    pub fn leaves_of_operand(&self, symbol: Symbol) -> SmallVec<[Symbol; 4]> {
        if self[symbol].is_large() { [symbol].into_iter().collect() } else { self[symbol].leaves.clone() }
    }

    /// The field that an `extractvalue` reads, if an `insertvalue` has put it there.
    fn inserted(&mut self, mut aggregate: Symbol, indices: &[u32]) -> Option<Symbol> {
        loop {
            let Expression { form, operands, .. } = &self[aggregate].expression;
            let (Inst::InsertValue(place), ..) = form.instruction()? else { return None };
            if place == indices {
                return Some(operands[1]);
            }
            place.iter().zip(indices).any(|(one, other)| one != other).then_some(())?;
            aggregate = operands[0];
        }
    }

    /// A simpler symbol with the same samples.
    fn folded(&mut self, Expression { form, sort, operands }: &Expression) -> Option<Symbol> {
        if let Some((Inst::ExtractValue(indices), ..)) = form.instruction() {
            return self.inserted(operands[0], indices);
        }
        if let Form::Restricted(intervals) = form {
            let is_inside = |pattern| intervals.iter().any(|&(low, high)| (low..=high).contains(&pattern));
            return self.pattern(operands[0]).is_some_and(is_inside).then_some(operands[0]);
        }
        let Form::Operation(operator) = *form else { return None };
        if operator.opcode == Opcode::Select {
            return self.pattern(operands[0]).map(|pattern| operands[if pattern == 1 { 1 } else { 2 }]);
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

/// Whether an opaque form is known to make no `undef` of its own. What it chooses is part of the form.
fn keeps_steady(form: &Form) -> bool {
    form.is_about_address()
        || form.instruction().is_some_and(|(inst, ..)| {
            matches!(inst, Inst::ExtractValue(_) | Inst::InsertValue(_) | Inst::FloatCompare(..) | Inst::Float(..))
        })
}
