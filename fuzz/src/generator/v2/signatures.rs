//! The entry and exit of a function: its parameters and their attributes, its variables, and its return value.

use std::mem::{replace, take};

use thimble_ir::{Builder, Linkage, Shape, Type, Value};
use thimble_semantics::{Attribute, Attributes, Captures, Flag, FloatClass, Interface, Typed};
use thimble_word::{Opcode, mask};

use super::flow::Draft;
use super::objects::{ARRAY_BYTES, PARAMETER_BYTES, POINTER_BYTES};
use super::types::{Class, LONG};
use super::{Features, Writer};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// It is called with the inputs of the case, which satisfy its attributes.
    EntryPoint,
    /// It is called by generated code.
    Helper,
}

#[derive(Clone)]
pub(super) struct Signature {
    pub role: Role,
    pub result: Type,
    pub parameters: Vec<Type>,
    pub interface: Interface,
}

impl Writer<'_, '_> {
    pub(super) fn draw_signature(&mut self, role: Role) -> Signature {
        let (mut result, is_helper) = (self.palette.usual(), role == Role::Helper);
        let mut parameters = vec![result; if is_helper { 1 } else { 2 }];
        for _ in 0..1 + self.dice.below(2) {
            parameters.push(if is_helper { self.any_type() } else { self.scalar_type() });
        }
        if !is_helper {
            let others = self.palette.widths[1..].iter().map(|&width| Type::Integer(width));
            parameters.extend(others.filter(|ty| !parameters.contains(ty)).collect::<Vec<_>>());
            parameters.extend(vec![self.palette.format.ty(); self.weight(Features::FLOATS, 2)]);
        } else if self.dice.chance(40) {
            result = self.any_type();
        }
        if self.has(Features::MEMORY) {
            parameters.extend(vec![Type::POINTER; self.dice.pick(&[0, 1, 2, 2, 2, 3]) >> usize::from(is_helper)]);
        }
        let shape = Shape::Function { result, parameters: parameters.clone(), variadic: false };
        let mut interface = Interface::plain(self.globals.module.intern(shape), parameters.len());
        for (attributes, &ty) in interface.parameters.iter_mut().zip(&parameters) {
            *attributes = if ty == Type::POINTER { self.pointer_attributes(role) } else { Attributes::default() };
            self.add_promises(attributes, ty, if is_helper { 10 } else { 30 });
        }
        self.add_promises(&mut interface.result, result, 4);
        if self.sometimes(Features::ATTRIBUTES, 40) {
            let own = if is_helper { [Flag::AlwaysInline, Flag::NoInline] } else { [Flag::OptSize, Flag::MinSize] };
            interface.function.set(self.dice.pick(&[Flag::MustProgress, Flag::NoFree, own[0], own[1]]));
        }
        Signature { role, result, parameters, interface }
    }

    /// Adds attributes that constrain the value of a parameter or a result. A value that violates one becomes poison.
    pub(super) fn add_promises(&mut self, attributes: &mut Attributes, ty: Type, percent: usize) {
        if self.sometimes(Features::ATTRIBUTES, 2 * percent) {
            attributes.set(Flag::NoUndef);
        }
        if !self.sometimes(Features::ATTRIBUTES, percent) {
            return;
        }
        match ty {
            Type::Integer(width @ 2..) => {
                let [first, last] = self.interval(width);
                let intervals = if first <= last { vec![(first, last)] } else { vec![(0, last), (first, mask(width))] };
                attributes.set(Attribute::Range { width, intervals: intervals.into() });
            }
            _ if ty == self.palette.format.ty() => {
                let classes = [FloatClass::NAN, FloatClass::INFINITE, FloatClass::NAN | FloatClass::INFINITE];
                attributes.set(Attribute::NoFloatClass(self.dice.pick(&classes)));
            }
            _ => {}
        }
    }

    fn pointer_attributes(&mut self, role: Role) -> Attributes {
        let mut attributes = Attributes::default();
        if self.sometimes(Features::ALIASING, 45) {
            attributes.set(Flag::NoAlias);
        }
        if !self.sometimes(Features::ATTRIBUTES, 70) {
            return attributes;
        }
        match (self.dice.below(6), role) {
            (0, _) => attributes.set(Flag::NonNull),
            (1, _) => attributes.set(Flag::ReadOnly),
            (2, _) => attributes.set(Attribute::Captures(Captures::NONE)),
            (3, Role::Helper) => {
                let copied = self.globals.module.intern(Shape::Array { length: POINTER_BYTES / 8, element: LONG });
                attributes = [Attribute::Typed(Typed::ByValue, copied), Attribute::Align(8)].into_iter().collect();
            }
            _ => {
                let is_array = role == Role::EntryPoint && self.has(Features::ARRAYS);
                attributes.set(Attribute::Dereferenceable(if is_array { ARRAY_BYTES } else { POINTER_BYTES }));
                attributes.set(Attribute::Align(8));
            }
        }
        attributes
    }

    /// Begins the entry block, with the allocas and the variables. The first variable has the type of the result.
    pub(super) fn begin_function(&mut self, name: &str, signature: &Signature) {
        self.builder = Builder::for_module(&self.globals.module, name, signature.interface.clone());
        self.draft = Draft { layout: vec![self.builder.current_block()], ..Draft::default() };
        let bytes = if signature.role == Role::Helper { POINTER_BYTES } else { PARAMETER_BYTES };
        for (number, attributes) in signature.interface.parameters.iter().enumerate() {
            match self.builder.parameter(number) {
                pointer if self.ty(pointer) == Type::POINTER => self.add_parameter_object(pointer, attributes, bytes),
                value => _ = self.remember(value),
            }
        }
        self.allocas();
        let mut types = vec![signature.result, self.palette.usual()];
        types.extend((0..self.dice.below(3)).map(|_| self.any_type()));
        if self.sometimes(Features::MEMORY | Features::POINTERS, 70) {
            types.push(Type::POINTER);
        }
        for ty in types {
            let initial = if self.dice.chance(50) { self.constant(ty) } else { self.value(ty) };
            let variable = self.new_variable(initial);
            self.draft.assignable.push(variable);
        }
    }

    /// Returns the first variable. The others are observed or mixed into it, so that little of the function is dead.
    pub(super) fn end_function(&mut self, signature: &Signature) {
        self.show_allocas();
        let variables = self.draft.scope.variables.clone();
        let mut result = variables[0];
        for &variable in &variables[1..] {
            let can_mix = self.class(signature.result) != Class::Aggregate;
            let is_shown = signature.role == Role::EntryPoint && self.dice.chance(50) && self.show(variable);
            if can_mix && !is_shown && self.dice.chance(85) {
                result = self.mix(result, variable);
            }
        }
        self.builder.ret(Some(result));
        self.end_shared_pad();
        self.finish_function(if signature.role == Role::Helper { Linkage::Internal } else { Linkage::External });
    }

    /// A value of the type of `first` that depends on both.
    pub(super) fn mix(&mut self, first: Value, second: Value) -> Value {
        let second = self.convert(second, self.ty(first));
        match self.class(self.ty(first)) {
            Class::Float => self.float_sum(first, second),
            _ => {
                let opcode = self.dice.pick(&[Opcode::Add, Opcode::Xor, Opcode::Sub]);
                self.binary(opcode, first, second)
            }
        }
    }

    /// Names the values, so that they keep their names while the case shrinks, and adds the function to the module.
    pub(super) fn finish_function(&mut self, linkage: Linkage) {
        let function = self.builder.function();
        let instructions = self.draft.layout.iter().flat_map(|&block| function.instructions(block));
        let all = function.parameters().iter().chain(instructions).copied();
        let named: Vec<_> = all.filter(|&value| function[value].ty != Type::Void).collect();
        for (number, value) in named.into_iter().enumerate() {
            self.builder.name(value, &format!("v{number}"));
        }
        let idle = Builder::for_module(&self.globals.module, "", Interface::plain(Type::Void, 0));
        let mut function = replace(&mut self.builder, idle).finish().expect("the generator makes valid functions");
        let Draft { layout, has_invoke, .. } = take(&mut self.draft);
        function.sort_blocks(|block| layout.iter().position(|&begun| begun == block));
        self.globals.add_function(function, linkage, has_invoke);
    }
}
