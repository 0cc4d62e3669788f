//! What a call can do, from its own attributes, its callee's and what LLVM defines for an intrinsic.
//!
//! The oracle trusts the result, so whatever is not known to be ruled out is taken to be possible.

use thimble_word::{Flags, Opcode, Operator};

use super::attributes::Behaviour;
use super::body::{Body, Draft};
use crate::verify::{is_intrinsic, operator_fits};
use crate::{Call, Detail, FunctionTraits, Kind, Shape, Traits, Type, ValueAttributes, ValueFlags};

/// A call, as it is written.
pub(super) struct CallSite<'a> {
    pub opcode: &'static str,
    /// The callee's name, if it is a global.
    pub name: Option<&'a str>,
    pub function_type: Type,
    pub arguments: Vec<ValueAttributes>,
    pub result_attributes: ValueAttributes,
    pub behaviour: Behaviour,
    pub has_bundles: bool,
    pub is_assembly: bool,
    pub must_tail: bool,
}

impl CallSite<'_> {
    fn value_flags(&self) -> ValueFlags {
        self.arguments.iter().fold(self.result_attributes.flags, |flags, argument| flags | argument.flags)
    }

    /// The callee's name after `llvm.`.
    fn intrinsic(&self) -> Option<&str> {
        self.name?.strip_prefix("llvm.")
    }

    fn is_unknown(&self) -> bool {
        self.behaviour.contains(Behaviour::UNKNOWN) || self.value_flags().contains(ValueFlags::UNKNOWN)
    }
}

impl Body<'_, '_> {
    pub fn resolve_call(&mut self, mut site: CallSite) -> Draft {
        // Only a declaration can say `speculatable`.
        site.behaviour -= Behaviour::SPECULATABLE;
        // What the call alone says of its callee may be true only where it stands.
        let says_more = site.behaviour.intersects(Behaviour::OTHER_PROMISE | Behaviour::MEMORY)
            || site.arguments.iter().any(|argument| !(argument.flags - ValueFlags::ONLY_POISON).is_empty());
        self.add_callee_attributes(&mut site);
        // `llvm.is.constant` is convergent only so that it is not copied.
        if site.behaviour.contains(Behaviour::CONVERGENT)
            && !site.name.is_some_and(|name| name.starts_with("llvm.is.constant."))
        {
            self.traits |= FunctionTraits::GPU;
        }
        let Some(Shape::Function { result, parameters, variadic }) = self.parser.types.shape(site.function_type) else {
            unreachable!("a call has the type of a function")
        };
        let (kind, mut traits) = self.modelled_call(&site, *result).unwrap_or_else(|| self.other_call(&site, *result));
        if says_more
            || site.arguments.iter().any(ValueAttributes::can_be_undefined)
            || site.behaviour.contains(Behaviour::CONVENTION)
        {
            traits -= Traits::SPECULATABLE;
        }
        if site.must_tail {
            traits = (traits - Traits::PURE) | Traits::BEFORE_RETURN | Traits::EFFECT;
        }
        let fixed_arguments = variadic.then_some(parameters.len());
        let call = Call {
            arguments: site.arguments,
            result: ValueAttributes::default(),
            fixed_arguments,
            limits_memory: site
                .behaviour
                .intersects(Behaviour::LIMITED_MEMORY | Behaviour::NO_READ | Behaviour::NO_WRITE),
            always_returns: site.behaviour.contains(Behaviour::WILL_RETURN),
            never_returns: site.behaviour.contains(Behaviour::NO_RETURN),
        };
        self.result = site.result_attributes;
        Draft { kind, ty: *result, traits, detail: Detail::Call(Box::new(call)) }
    }

    fn add_callee_attributes(&self, site: &mut CallSite) {
        let Some(&index) = site.name.and_then(|name| self.outline.by_name.get(name)) else { return };
        let Some(callee) = &self.outline.prototypes[index] else { return };
        // What forbids something holds even if the types differ.
        site.behaviour |=
            callee.attributes.behaviour & (Behaviour::NO_COPY | Behaviour::CONVERGENT | Behaviour::UNKNOWN);
        if self.outline.globals[index].ty != site.function_type {
            return;
        }
        site.behaviour |= callee.attributes.behaviour;
        site.result_attributes.merge(&callee.result_attributes);
        if callee.attributes.traits.contains(FunctionTraits::NULL_IS_VALID) {
            site.result_attributes.dereferenceable = 0;
        }
        for (argument, parameter) in site.arguments.iter_mut().zip(&callee.parameters) {
            argument.merge(&parameter.attributes);
        }
    }

    /// A call of `llvm.assume` or an integer intrinsic, unless something about it changes what that means.
    fn modelled_call(&self, site: &CallSite, result: Type) -> Option<(Kind, Traits)> {
        let name = site.intrinsic()?;
        let is_altered = site.behaviour.intersects(Behaviour::NO_COPY | Behaviour::NO_RETURN | Behaviour::CONVENTION)
            || site.arguments.iter().any(ValueAttributes::can_poison);
        if site.opcode != "call" || site.has_bundles || site.is_unknown() || is_altered {
            return None;
        }
        let arguments = &self.operands[..site.arguments.len()];
        let types: Vec<_> = arguments.iter().map(|&argument| self.function[argument].ty).collect();
        if name == "assume" && types == [Type::BOOLEAN] && result == Type::Void {
            return Some((Kind::Assume, Traits::EFFECT));
        }
        let name = without_widths(name);
        let opcode = Opcode::all().find(|&opcode| is_intrinsic(opcode) && opcode.name() == name)?;
        let (operands, extra) = types.split_at_checked(opcode.arity())?;
        let flags = match (opcode.allowed_flags().contains(Flags::EDGE_POISON), extra) {
            (false, []) => Flags::empty(),
            (true, [Type::BOOLEAN]) if self.function.as_integer(arguments[1])? == 0 => Flags::empty(),
            (true, [Type::BOOLEAN]) => Flags::EDGE_POISON,
            _ => return None,
        };
        let kind = match (opcode, operands) {
            (Opcode::Overflows(overflow), &[Type::Integer(width), other]) => (other == operands[0]
                && result == Type::overflow_pair(width))
            .then_some(Kind::WithOverflow(overflow))?,
            _ => operator_fits(opcode, result, operands).then_some(Kind::Intrinsic(Operator { opcode, flags }))?,
        };
        Some((kind, Traits::PURE))
    }

    fn other_call(&self, site: &CallSite, result: Type) -> (Kind, Traits) {
        let mut traits = attribute_traits(site);
        if let Some(name) = site.intrinsic() {
            traits = intrinsic_traits(name, site, traits);
        }
        if site.is_assembly || site.is_unknown() {
            traits |= Traits::ANYTHING | Traits::NO_COPY | Traits::FIXED_OPERANDS;
        }
        if site.value_flags().intersects(ValueFlags::SWIFT_ERROR | ValueFlags::PREALLOCATED) {
            traits |= Traits::ANYTHING | Traits::FIXED_OPERANDS;
        }
        let is_fresh = site.result_attributes.flags.contains(ValueFlags::NO_ALIAS)
            || site.arguments.iter().any(|argument| argument.by_value.is_some())
            || matches!(result, Type::Token(_));
        // A coroutine can go on in another thread, where even a call that reads no memory can give another result.
        let varies = is_fresh || self.is_strict || self.traits.contains(FunctionTraits::COROUTINE);
        let others = Traits::WRITES | Traits::EFFECT | Traits::NO_COPY | Traits::FIXED_OPERANDS;
        if site.opcode == "call" && !varies && !traits.intersects(others) {
            traits |= Traits::REPEATABLE;
            traits.set(
                Traits::SPECULATABLE,
                site.behaviour.contains(Behaviour::SPECULATABLE) && !traits.contains(Traits::READS),
            );
        }
        let arguments = site.arguments.len();
        match site.opcode {
            "call" => (Kind::Call { arguments }, traits),
            "invoke" => (Kind::Invoke { arguments }, traits | Traits::TERMINATOR | Traits::EFFECT),
            _ => (
                Kind::Other("callbr"),
                traits | Traits::ANYTHING | Traits::TERMINATOR | Traits::FIXED_EDGES | Traits::NO_COPY,
            ),
        }
    }
}

/// What the attributes of a call leave possible.
fn attribute_traits(site: &CallSite) -> Traits {
    let behaviour = site.behaviour;
    let mut traits = Traits::ANYTHING;
    if !site.has_bundles && !behaviour.contains(Behaviour::STRICT_FLOAT) {
        let copies = site.arguments.iter().any(|argument| argument.by_value.is_some());
        traits.set(Traits::READS, !behaviour.contains(Behaviour::NO_READ) || copies);
        traits.set(Traits::WRITES, !behaviour.contains(Behaviour::NO_WRITE));
        let returns = behaviour.contains(Behaviour::NO_UNWIND | Behaviour::WILL_RETURN)
            && !behaviour.contains(Behaviour::NO_RETURN);
        // LLVM counts a volatile or ordered access as a write, and `nosync` rules both out.
        let may_synchronize = traits.contains(Traits::WRITES) && !behaviour.contains(Behaviour::NO_SYNC);
        traits.set(Traits::EFFECT, !returns || may_synchronize);
    }
    if behaviour.contains(Behaviour::NO_COPY) {
        traits |= Traits::NO_COPY | Traits::EFFECT;
    }
    traits
}

/// Corrects `declared` by what LLVM defines for an intrinsic, whatever its declaration says.
fn intrinsic_traits(name: &str, site: &CallSite, declared: Traits) -> Traits {
    let is = |families: &[&str]| {
        families
            .iter()
            .any(|family| name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
    };
    let hint = (declared & Traits::NO_COPY) | Traits::EFFECT;
    if is(&["lifetime"]) {
        hint | Traits::WRITES | Traits::FIXED_OPERANDS
    } else if is(&["assume", "sideeffect", "pseudoprobe", "fake.use"]) {
        hint
    } else if is(&["experimental.noalias.scope.decl"]) {
        hint | Traits::NO_COPY
    } else if is(&["experimental.deoptimize"]) {
        declared | Traits::ANYTHING | Traits::BEFORE_RETURN
    } else if is(&[
        "localescape",
        "gcroot",
        "stackprotector",
        "call.preallocated",
        "callbr",
        "experimental.convergence",
        "eh.sjlj",
    ]) {
        Traits::ANYTHING | Traits::NO_COPY | Traits::FIXED_OPERANDS
    } else if is(&["is.constant", "objectsize"]) {
        declared | Traits::FIXED_OPERANDS
    } else if is(&["memcpy", "memmove", "memset", "trap", "ubsantrap", "debugtrap", "experimental.guard"]) {
        declared | Traits::EFFECT
    } else if is(&["expect"]) || is_integer_intrinsic(name) {
        declared
    } else if !site.behaviour.contains(Behaviour::NO_UNWIND) {
        // LLVM did not print this declaration, so it may lack a `convergent` or `noduplicate` that LLVM would add.
        declared | Traits::NO_COPY
    } else if declared.contains(Traits::WRITES)
        && !site.behaviour.intersects(Behaviour::LIMITED_MEMORY | Behaviour::WILL_RETURN)
    {
        // Intrinsics need not say that they return twice, or that they touch the frame.
        declared | Traits::NO_COPY
    } else {
        declared
    }
}

fn is_integer_intrinsic(name: &str) -> bool {
    Opcode::all().any(|opcode| is_intrinsic(opcode) && opcode.name() == without_widths(name))
}

/// An intrinsic's name without the integer types at its end.
fn without_widths(mut name: &str) -> &str {
    while let Some((rest, width)) = name.rsplit_once(".i")
        && crate::name::is_number(width)
    {
        name = rest;
    }
    name
}
