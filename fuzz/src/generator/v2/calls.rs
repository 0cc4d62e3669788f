//! Calls and invokes of external functions, and the internal functions for the inliner.

use thimble_ir::{Inst, Linkage, Shape, Type, Value};
use thimble_semantics::{
    Attribute, Attributes, Call, CallForm, Captures, Flag, Interface, Location, MemoryEffects, ModRef, Typed,
};
use thimble_word::{Opcode, Predicate};

use super::objects::{Object, POINTER_BYTES};
use super::signatures::{Role, Signature};
use super::types::{Class, INT};
use super::{Features, Writer};

/// An internal function.
pub(super) struct Helper {
    name: String,
    signature: Signature,
    pub is_called: bool,
}

/// The attributes of a function that always returns and accesses only this memory.
fn harmless(location: Location, access: ModRef) -> Attributes {
    let memory = Attribute::Memory(MemoryEffects::NONE.with(location, access));
    [Flag::NoUnwind.into(), Flag::WillReturn.into(), memory].into_iter().collect()
}

impl Writer<'_, '_> {
    /// A call without attributes, and its operands.
    fn plain_call(&mut self, name: &str, result: Type, arguments: &[Value]) -> (Call, Vec<Value>) {
        let parameters = arguments.iter().map(|&argument| self.ty(argument)).collect();
        let ty = self.builder.intern(Shape::Function { result, parameters, variadic: false });
        (Call::new(Interface::plain(ty, arguments.len())), [arguments, &[self.address_of(name)]].concat())
    }

    pub(super) fn call_with(
        &mut self,
        name: &str,
        result: Type,
        arguments: &[Value],
        edit: impl FnOnce(&mut Call),
    ) -> Value {
        let (mut call, operands) = self.plain_call(name, result, arguments);
        edit(&mut call);
        self.builder.instruction(Inst::Call(Box::new(call)), result, &operands)
    }

    /// Calls an external function of one argument, whose declaration gets attributes from `promise`.
    fn call_declared(&mut self, name: &str, result: Type, argument: Value, promise: fn(&mut Interface)) -> Value {
        let name = format!("{name}.{}", self.mangled(self.ty(argument)));
        let (call, operands) = self.plain_call(&name, result, &[argument]);
        self.globals.declare(&name, || {
            let mut interface = call.site.clone();
            promise(&mut interface);
            interface
        });
        self.builder.instruction(Inst::Call(Box::new(call)), result, &operands)
    }

    /// Makes a value observable with a call that blocks few optimizations.
    pub(super) fn call_observer(&mut self, value: Value) {
        let value = if self.ty(value) == Type::POINTER { self.pointer_test(value) } else { value };
        self.call_declared("show", Type::Void, value, |it| {
            it.function = harmless(Location::Inaccessible, ModRef::all())
        });
    }

    /// A call that may do anything, or one that is passed an object.
    pub(super) fn external_call(&mut self) {
        if self.sometimes(Features::MEMORY, 30) {
            let object = self.object();
            return self.call_on(object);
        }
        let ty = self.scalar_type();
        let argument = self.operand(ty);
        self.call_declared("use", Type::Void, argument, |_| {});
    }

    /// Passes an object to a function that may capture it, or to one that only reads or writes it.
    pub(super) fn call_on(&mut self, object: Object) {
        fn only(interface: &mut Interface, access: ModRef) {
            interface.function = harmless(Location::Argument, access);
            interface.parameters[0].set(Attribute::Captures(Captures::NONE));
        }
        match self.dice.below(4) {
            0 | 1 if object.may_escape => _ = self.call_declared("use", Type::Void, object.address, |_| {}),
            0..3 if object.is_writable => {
                _ = self.call_declared("write", Type::Void, object.address, |it| only(it, ModRef::all()))
            }
            _ => {
                let promise = |it: &mut Interface| {
                    it.parameters[0] =
                        [Flag::ReadOnly.into(), Attribute::Captures(Captures::NONE)].into_iter().collect()
                };
                self.call_declared("read", Type::Void, object.address, promise);
            }
        }
    }

    pub(super) fn external_result(&mut self) -> Value {
        let ty = self.integer_type();
        if self.dice.chance(35) {
            let argument = self.value(ty);
            return self
                .call_declared("pure", ty, argument, |it| it.function = harmless(Location::Other, ModRef::empty()));
        }
        let mut promises = Attributes::default();
        self.add_promises(&mut promises, ty, 25);
        self.call_with(&format!("get.{}", self.mangled(ty)), ty, &[], |call| call.site.result = promises)
    }

    /// Emits an `invoke`. Its landing pad is either a shared one that resumes unwinding, or its own, after which the
    /// function continues.
    pub(super) fn invoke(&mut self) {
        let (ty, is_shared) = (self.palette.usual(), self.dice.chance(35));
        let helper = (0..self.helpers.len()).next_back().filter(|_| self.dice.chance(50));
        let (mut call, operands, ty) = match helper {
            Some(helper) => self.helper_call(helper),
            None => {
                let argument = self.operand(ty);
                let (call, operands) = self.plain_call(&format!("try.{}", self.mangled(ty)), ty, &[argument]);
                (call, operands, ty)
            }
        };
        call.form = CallForm::Invoke;
        let shared = if is_shared { self.draft.shared_pad.take() } else { None };
        let mut pad = shared
            .unwrap_or_else(|| if is_shared { self.label("cleanup").without_variables() } else { self.label("pad") });
        let (mut normal, mut join) = (self.label("normal"), self.label("join"));
        let successors = [self.edge(&mut normal), self.edge(&mut pad)];
        let result = self.builder.terminator(Inst::Call(Box::new(call)), ty, &operands, &successors);
        self.draft.has_invoke = true;
        if is_shared {
            self.draft.shared_pad = Some(pad);
        } else {
            self.begin(pad);
            self.landing_pad();
            self.assignment();
            self.jump(&mut join);
        }
        self.begin(normal);
        self.keep(result);
        if join.is_reached() {
            self.fall_into(join);
        }
    }

    /// The pad is a cleanup, because only a cleanup is entered for every exception.
    fn landing_pad(&mut self) -> Value {
        let ty = self.builder.intern(Shape::Structure { fields: vec![Type::POINTER, INT], packed: false });
        self.builder.instruction(Inst::LandingPad { is_cleanup: true, clauses: Vec::new() }, ty, &[])
    }

    pub(super) fn end_shared_pad(&mut self) {
        let Some(pad) = self.draft.shared_pad.take() else { return };
        self.begin(pad);
        self.draft.assignable.clear();
        let exception = self.landing_pad();
        if self.dice.chance(70) {
            let value = self.integer_value();
            self.show(value);
        }
        self.builder.terminator(Inst::Resume, Type::Void, &[exception], &[]);
    }

    /// Writes an internal function, which later ones may call.
    pub(super) fn helper(&mut self) {
        let (name, signature) = (format!("h{}.{}", self.number, self.helpers.len()), self.draw_signature(Role::Helper));
        self.begin_function(&name, &signature);
        if self.sometimes(Features::MEMORY, 60) {
            self.sequence();
        }
        let has_copy = signature.interface.parameters.iter().any(|it| it.type_of(Typed::ByValue).is_some());
        if self.dice.chance(15) && !has_copy && self.class(signature.result) != Class::Aggregate {
            self.end_recursively(&name, &signature);
        } else {
            if self.dice.chance(50) {
                self.constructs(1);
            } else {
                self.draft.exits.push(self.label("end"));
                self.flag_then_test();
                self.close_exit();
            }
            self.end_function(&signature);
        }
        self.helpers.push(Helper { name, signature, is_called: false });
    }

    /// Ends a function with a recursive call, which recurses until the low bits of its first argument are zero.
    fn end_recursively(&mut self, name: &str, signature: &Signature) {
        let mut arguments = self.builder.function().parameters().to_vec();
        let (depth, zero) = (self.with_number(Opcode::And, arguments[0], 3), self.integer_like(arguments[0], 0));
        let (is_last, mut last, mut deeper) =
            (self.icmp(Predicate::Eq, depth, zero), self.label("last"), self.label("deeper"));
        self.branch(is_last, &mut last, &mut deeper);
        self.begin(deeper);
        arguments[0] = self.with_number(Opcode::Add, arguments[0], -1);
        arguments[1] = self.derive(arguments[1]);
        let own = self.value(signature.result);
        let mut result = self.builder.call(name, signature.result, &arguments);
        if self.dice.chance(70) {
            result = self.mix(result, own);
        }
        self.builder.ret(Some(result));
        self.begin(last);
        let result = self.operand(signature.result);
        self.builder.ret(Some(result));
        self.end_shared_pad();
        self.finish_function(Linkage::Internal);
    }

    /// A call of a helper, its operands and the type of its result.
    fn helper_call(&mut self, helper: usize) -> (Call, Vec<Value>, Type) {
        self.helpers[helper].is_called = true;
        let (name, signature) = (self.helpers[helper].name.clone(), self.helpers[helper].signature.clone());
        let fits = |object: &Object| object.may_escape && object.bytes >= POINTER_BYTES;
        let argument = |&ty| if ty == Type::POINTER { self.object_that(fits).address } else { self.operand(ty) };
        let arguments: Vec<_> = signature.parameters.iter().map(argument).collect();
        let (mut call, operands) = self.plain_call(&name, signature.result, &arguments);
        for (given, expected) in call.site.parameters.iter_mut().zip(&signature.interface.parameters) {
            if expected.type_of(Typed::ByValue).is_some() {
                *given = expected.clone();
            }
        }
        self.add_promises(&mut call.site.result, signature.result, 10);
        (call, operands, signature.result)
    }

    pub(super) fn call_helper(&mut self, helper: usize) -> Value {
        let (call, operands, result) = self.helper_call(helper);
        self.builder.instruction(Inst::Call(Box::new(call)), result, &operands)
    }
}
