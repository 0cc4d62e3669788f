//! Straight-line code: arithmetic, intrinsics, selects, calls, assumptions and assignments.

use thimble_word::{Flags, Opcode, Overflow, Predicate};

use super::values::{BOOLEAN, Operand, Type};
use super::{Features, Generator};

type Statement<'a, 'data> = fn(&mut Generator<'a, 'data>);

impl Generator<'_, '_> {
    /// Up to `most` statements.
    pub(super) fn statements(&mut self, most: usize) {
        for _ in 0..self.dice.below(most + 1) {
            let statements: [(usize, Statement); 6] = [
                (10, Self::assignment),
                (1, Self::rotation),
                (self.weight(Features::MEMORY, 4), Self::store),
                (self.weight(Features::MEMORY | Features::POINTERS, 1), Self::link),
                (self.weight(Features::CALLS, 3), Self::external_call),
                (self.weight(Features::ASSUMPTIONS, 1), Self::assumption),
            ];
            self.dice.weighted(&statements)(self);
        }
    }

    pub(super) fn assignment(&mut self) {
        let variable = self.dice.pick(&self.draft.assignable);
        let old = self.draft.scope.variables[variable];
        self.draft.scope.variables[variable] = match self.dice.below(10) {
            0..2 => self.ill_defined(old.ty, 35).unwrap_or_else(|| self.constant(old.ty)),
            2 => self.value(old.ty),
            3..6 if matches!(old.ty, Type::Integer(2..)) => self.derive(old),
            _ => self.expression(old.ty),
        };
    }

    /// Swaps two variables, so that their phis feed each other.
    fn rotation(&mut self) {
        let [first, second] = [(); 2].map(|()| self.dice.pick(&self.draft.assignable));
        let variables = &mut self.draft.scope.variables;
        if variables[first].ty == variables[second].ty {
            variables.swap(first, second);
        }
    }

    /// A new value of any type.
    pub(super) fn expression(&mut self, ty: Type) -> Operand {
        if self.sometimes(Features::SELECTS, 20) {
            let (condition, if_true) = (self.condition(), self.operand(ty));
            let if_false = self.ill_defined(ty, 15).unwrap_or_else(|| self.operand(ty));
            return self.select(condition, if_true, if_false);
        }
        let result = match ty {
            Type::Pointer | Type::Cursor => return self.pointer(),
            Type::Float => self.integer_value(),
            BOOLEAN => self.condition(),
            Type::Integer(_) => self.integer_expression(ty),
        };
        let result = self.convert(result, ty);
        if self.sometimes(Features::POISON, 15) { self.freeze(result) } else { result }
    }

    /// An integer, most often of type `ty`.
    fn integer_expression(&mut self, ty: Type) -> Operand {
        type Maker<'a, 'data> = fn(&mut Generator<'a, 'data>, Operand) -> Operand;
        let makers: [(usize, Maker); 10] = [
            (7, Self::arithmetic),
            (2, Self::shift),
            (2, |this, _| {
                let ty = this.any_type();
                this.value(ty)
            }),
            (self.weight(Features::DIVISION, 4), Self::division),
            (self.weight(Features::INTRINSICS, 5), Self::intrinsic),
            (self.weight(Features::INTRINSICS, 1), |this, _| this.with_overflow().0),
            (self.weight(Features::MEMORY, 8), |this, _| this.load()),
            (self.weight(Features::MEMORY, 1), Self::table_entry),
            (self.weight(Features::CALLS, 3), Self::external_result),
            (if self.helper.is_some() { 8 } else { 0 }, Self::helper_result),
        ];
        let operand = self.value(ty);
        self.dice.weighted(&makers)(self, operand)
    }

    /// A value whose range follows from that of an integer.
    pub(super) fn derive(&mut self, value: Operand) -> Operand {
        match self.dice.below(6) {
            0 => self.shift(value),
            1 if self.has(Features::INTRINSICS) => self.intrinsic(value),
            2 if self.has(Features::DIVISION) => self.division(value),
            _ => self.arithmetic(value),
        }
    }

    fn arithmetic(&mut self, left: Operand) -> Operand {
        let operator = match self.dice.below(12) {
            0..4 => self.flagged("add", &["add nsw", "add nsw", "add nuw", "add nuw nsw"]),
            4..6 => self.flagged("sub", &["sub nsw", "sub nsw", "sub nsw", "sub nuw"]),
            6 => self.flagged("mul", &["mul nsw", "mul nuw"]),
            7..9 => "and",
            9 => self.flagged("or", &["or", "or disjoint"]),
            _ => "xor",
        };
        let right = self.ill_defined(left.ty, 2).unwrap_or_else(|| self.operand(left.ty));
        if self.dice.chance(15) { self.binary(operator, right, left) } else { self.binary(operator, left, right) }
    }

    pub(super) fn binary(&mut self, operator: &str, left: Operand, right: Operand) -> Operand {
        self.define(left.ty, format_args!("{operator} {}, {right}", left.typed()))
    }

    fn shift(&mut self, value: Operand) -> Operand {
        let operator = match self.dice.below(3) {
            0 => self.flagged("shl", &["shl nsw", "shl nuw"]),
            1 => self.flagged("lshr", &["lshr", "lshr exact"]),
            _ => self.flagged("ashr", &["ashr", "ashr exact"]),
        };
        let width = value.width() as usize;
        let count = match self.dice.below(10) {
            0..5 => value.like(self.dice.below(width.min(4)) as i128),
            5..7 => value.like(self.dice.below(width) as i128),
            7 if self.has(Features::FLAGS) => self.value(value.ty),
            _ => {
                let count = self.value(value.ty);
                self.binary("and", count, value.like((1 << width.ilog2()) - 1))
            }
        };
        self.binary(operator, value, count)
    }

    fn division(&mut self, dividend: Operand) -> Operand {
        let divisor = match self.dice.below(3) {
            0 | 1 => dividend.like(self.dice.pick(&[2, 3, 4, 5, 7, 10, -2, -3])),
            _ => {
                let value = self.value(dividend.ty);
                self.binary("or", value, value.like(1))
            }
        };
        self.divide(dividend, divisor)
    }

    pub(super) fn divide(&mut self, dividend: Operand, divisor: Operand) -> Operand {
        let operator = match self.dice.below(4) {
            0 => self.flagged("udiv", &["udiv", "udiv exact"]),
            1 => self.flagged("sdiv", &["sdiv", "sdiv exact"]),
            2 => "urem",
            _ => "srem",
        };
        self.binary(operator, dividend, divisor)
    }

    fn intrinsic(&mut self, first: Operand) -> Operand {
        use Opcode::*;
        let all = [
            SMin, SMax, UMin, UMax, SMin, SMax, UMin, UMax, Abs, Abs, Ctlz, Cttz, Ctpop, Bswap, BitReverse, Fshl, Fshr,
            SCmp, UCmp, UAddSat, SAddSat, USubSat, SSubSat,
        ];
        let (ty, mut opcode) = (first.ty, self.dice.pick(&all));
        if opcode == Bswap && !first.width().is_multiple_of(16) {
            opcode = BitReverse;
        }
        let mut arguments = vec![first];
        arguments.extend((1..opcode.arity()).map(|_| self.operand(ty)));
        if opcode.allowed_flags().contains(Flags::EDGE_POISON) {
            arguments.push(Operand::integer(1, self.sometimes(Features::FLAGS, 40).into()));
        }
        let compared = if matches!(opcode, SCmp | UCmp) { format!(".{ty}") } else { String::new() };
        let call = self.call(&ty.to_string(), &format!("llvm.{}.{ty}{compared}", opcode.name()), &arguments, "");
        self.define(ty, format_args!("call {call}"))
    }

    /// Gives the wrapped result and the flag.
    pub(super) fn with_overflow(&mut self) -> (Operand, Operand) {
        let left = self.integer_value();
        let (ty, right, overflow) = (left.ty, self.operand(left.ty), self.dice.pick(&Overflow::ALL));
        let (name, pair_type) =
            (format!("llvm.{}.{ty}", Opcode::Overflows(overflow).name()), format!("{{ {ty}, i1 }}"));
        let call = self.call(&pair_type, &name, &[left, right], "");
        let pair = self.define_hidden(ty, format_args!("call {call}"));
        let mut field = |ty, number| self.define(ty, format_args!("extractvalue {pair_type} {pair}, {number}"));
        (field(ty, 0), field(BOOLEAN, 1))
    }

    pub(super) fn select(&mut self, condition: Operand, if_true: Operand, if_false: Operand) -> Operand {
        let instruction = format!("select i1 {condition}, {}, {}", if_true.typed(), if_false.typed());
        let result = self.define_hidden(if_true.ty, format_args!("{instruction}"));
        self.remember(result.nullable(if_true.may_be_null || if_false.may_be_null))
    }

    pub(super) fn freeze(&mut self, value: Operand) -> Operand {
        self.define(value.ty, format_args!("freeze {}", value.typed()))
    }

    /// Declares a function, and gives the text of a call of it after the word `call`.
    pub(super) fn call(&mut self, result: &str, name: &str, arguments: &[Operand], attributes: &str) -> String {
        let list = |show: fn(&Operand) -> String| arguments.iter().map(show).collect::<Vec<_>>().join(", ");
        self.declarations.insert(format!("declare {result} @{name}({}){attributes}", list(|one| one.ty.to_string())));
        format!("{result} @{name}({})", list(|one| one.typed()))
    }

    pub(super) fn external_call(&mut self) {
        let ty = if self.sometimes(Features::MEMORY, 20) { Type::Pointer } else { self.integer_type() };
        let argument = self.operand(ty);
        let call = self.call("void", &format!("use.{ty}"), &[argument], "");
        self.emit(format_args!("call {call}"));
    }

    fn external_result(&mut self, argument: Operand) -> Operand {
        let ty = argument.ty;
        let call = match self.dice.chance(30) {
            true => self.call(&ty.to_string(), &format!("pure.{ty}"), &[argument], " memory(none) nounwind willreturn"),
            false => self.call(&ty.to_string(), &format!("get.{ty}"), &[], ""),
        };
        let defined = if self.sometimes(Features::ATTRIBUTES, 50) { "noundef " } else { "" };
        let range = match self.sometimes(Features::ATTRIBUTES, 30) {
            true => format!("range({}) ", self.interval(argument.width(), "")),
            false => String::new(),
        };
        self.define(ty, format_args!("call {defined}{range}{call}"))
    }

    fn helper_result(&mut self, otherwise: Operand) -> Operand {
        let Some(helper) = self.helper.clone() else { return otherwise };
        let arguments: Vec<_> = helper.parameters.iter().map(|&ty| self.operand(ty).typed()).collect();
        let call = format!("call {} @h{}({})", helper.result, self.number, arguments.join(", "));
        self.define(helper.result, format_args!("{call}"))
    }

    fn assumption(&mut self) {
        let condition = self.likely_condition();
        let call = self.call("void", "llvm.assume", &[condition], "");
        self.emit(format_args!("call {call}"));
    }

    /// A condition that most inputs meet.
    pub(super) fn likely_condition(&mut self) -> Operand {
        let value = self.integer_value();
        let large = (1 << (value.width().min(10) - 1)) - 1 - self.dice.below(2) as i128;
        let (predicate, bound) = match self.dice.below(8) {
            0..2 => (Predicate::Slt, value.like(large)),
            2..4 => (Predicate::Sgt, value.like(-large)),
            4 => (self.dice.pick(&[Predicate::Ule, Predicate::Ult]), value.like(large)),
            5 => (Predicate::Sge, value.like(0)),
            6 => (Predicate::Ne, self.constant(value.ty)),
            _ => (self.dice.pick(&[Predicate::Sle, Predicate::Uge]), self.value(value.ty)),
        };
        self.compare(predicate, value, bound)
    }
}
