//! Recomputes the information that instructions cache about their context.
//!
//! An instruction's summary depends on its callee, its metadata and its constant operands. A pass only ever weakens a
//! function's promises relative to that summary. Any other edit may invalidate the summary, so code that checks an
//! edited function refreshes it first.

use std::borrow::Cow;
use std::sync::Arc;

use thimble_semantics::{Attributes, Inst, Intrinsic, Promise, Summary};

use crate::read::{as_attribute, speaks_of_result};
use crate::{
    AttachmentKind, Constant, Form, Function, FunctionTraits, Literal, Module, Node, Op, Opaque, Signature, Type,
    Types, Value,
};

impl Module {
    /// The module with every edited function as it would be read from its text, but under the same handles.
    pub fn refreshed(&self) -> Cow<'_, Self> {
        let mut module = Cow::Borrowed(self);
        let edited = || self.functions().iter().enumerate().filter(|(_, function)| !self.has_source_of(function));
        for (number, function) in edited() {
            let contents = &mut module.to_mut().contents;
            let map = Arc::make_mut(&mut contents.types).adopt(function.types());
            contents.functions[number].move_to(contents.types.clone(), &map);
            contents.functions[number].set_access_tags(contents.access_tags.clone());
            contents.functions[number].mark_edited();
        }
        for (number, _) in edited() {
            let mut function = module.functions()[number].clone();
            function.rebuild(|function, value| function.refreshed(value, Some(&module), &|ty| ty));
            let shown =
                function.all_instructions().filter_map(|value| function[value].inst()).map(FunctionTraits::shown_by);
            let traits = shown.fold(function.signature().traits, FunctionTraits::union);
            function.set_signature(Signature { traits, ..function.signature().clone() });
            module.to_mut().contents.functions[number] = function;
        }
        module
    }
}

impl Function {
    /// Moves it to another table of types. `map` translates each of its types to that table.
    pub(crate) fn move_to(&mut self, types: Arc<Types>, map: &impl Fn(Type) -> Type) {
        let old = self.signature();
        let signature =
            Signature::new(old.name.clone(), Arc::new(old.interface.map_types(map)), &types, old.text.clone());
        self.set_signature(Signature { traits: old.traits, ..signature });
        self.set_types(types);
        self.rebuild(|function, value| function.refreshed(value, None, map));
    }

    /// A node with its types mapped and its cached information recomputed from its operands, its metadata and, if
    /// given, its module.
    pub(crate) fn refreshed(&self, value: Value, module: Option<&Module>, map: &impl Fn(Type) -> Type) -> Node {
        let (node, ty) = (&self[value], map(self[value].ty));
        let op = match &node.op {
            Op::Opaque(opaque) => Op::Opaque(Arc::new(self.refreshed_opaque(value, opaque, module, map))),
            Op::Constant(constant) => Op::Constant(Arc::new(match &**constant {
                Constant::Other(it) => {
                    Constant::Other(Arc::new(Literal::read(it.expression().map_types(map), it.text())))
                }
                Constant::Global { name, .. } if module.is_some() => {
                    let has_object =
                        module.and_then(|module| module.global(name)).is_some_and(|global| global.has_object());
                    Constant::Global {
                        name: name.clone(),
                        non_null: has_object && !self.site(ty, &[]).null_is_valid(ty),
                    }
                }
                other => other.clone(),
            })),
            Op::Parameter(_) => {
                let attributes = self.parameter_attributes(value).unwrap_or(Attributes::NONE);
                Op::Parameter(Arc::new(Promise::of(attributes, &self.site(ty, &[]))))
            }
            other => other.clone(),
        };
        Node { op, ty, ..node.clone() }
    }

    fn refreshed_opaque(
        &self,
        value: Value,
        opaque: &Opaque,
        module: Option<&Module>,
        map: &impl Fn(Type) -> Type,
    ) -> Opaque {
        let (node, mut inst) = (&self[value], opaque.inst().map_types(map));
        if let (Inst::Call(call), Some(module)) = (&mut inst, module) {
            let (name, callee) =
                (self.callee_name(value), self.callee(value).and_then(|callee| self.expression(callee)));
            call.callee = name.and_then(|name| module.interface(name)).cloned();
            call.intrinsic = name.and_then(|name| Intrinsic::named(name));
            call.is_assembly = callee.is_some_and(|callee| matches!(callee.form, Form::Assembly { .. }));
        }
        let types: Vec<_> = opaque.operand_types().iter().map(|&ty| map(ty)).collect();
        let site = self.site(map(node.ty), &types);
        let stated = node.attachments.iter().filter_map(|attachment| {
            let AttachmentKind::Known(kind) = attachment.kind else { return None };
            let contents =
                || module.and_then(|module| module.resolved(&attachment.node)).unwrap_or(attachment.node.clone());
            speaks_of_result(kind, &inst).then(|| as_attribute(kind, &contents(), site.types.scalar(site.result)))
        });
        let metadata: Attributes = stated.collect();
        let summary = Summary::of(&inst, &site, &metadata, &|number| self.as_integer(*node.operands.get(number)?));
        Opaque::new(inst, &site, metadata, summary, opaque.text.clone())
    }
}
