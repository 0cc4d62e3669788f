//! How the result module as a whole uses the address of each global.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_ir::{Fragment, Function, Module, Property, Value};
use thimble_semantics::{CallForm, Captures, Intrinsic, ModRef, Tail};

use super::body::Body;

/// What is done with one address.
#[derive(Default)]
pub(super) struct Address {
    /// Whether it is written through, or has an access that is not plain.
    pub is_written: bool,
    /// Whether it is called indirectly, by `musttail` or with another convention than its own.
    pub has_odd_call: bool,
    /// The functions that call it.
    pub callers: FxHashSet<Arc<str>>,
}

/// The addresses that are never *exposed*, which means compared, or passed where their uses cannot be tracked.
#[derive(Default)]
pub(super) struct Addresses(FxHashMap<Arc<str>, Address>);

impl Addresses {
    pub fn new(module: &Module, original: &Module) -> Self {
        let mut all = Self(module.globals().iter().map(|it| (it.name.clone(), Address::default())).collect());
        for global in module.globals() {
            for property in &global.properties {
                if let Property::Companion(_, constant) = property {
                    constant.for_each_global(&mut |name| all.expose(name));
                }
            }
            if let Some(function) = module.function(&global.name) {
                all.note_body(&Body::new(function, module, original));
            } else if let Some(value) = module.written_value(global) {
                value.for_each_global(&mut |name| all.expose(name));
            } else if global.is_defined {
                // A definition that the reader does not understand may refer to any global.
                let Some(fragments) = module.fragments(&global.name) else { return Self::default() };
                for fragment in fragments {
                    if let Fragment::Global(name) = fragment {
                        all.expose(&name);
                    }
                }
            }
        }
        all
    }

    /// What is done with an address, unless it is exposed.
    pub fn hidden(&self, name: &str) -> Option<&Address> {
        self.0.get(name)
    }

    fn expose(&mut self, name: &str) {
        self.0.remove(name);
    }

    fn note_body(&mut self, body: &Body<'_>) {
        for value in body.constants() {
            let Some(constant) = body.function.expression(value) else { continue };
            let mut named = Vec::new();
            constant.for_each_global(&mut |name| named.push(name.clone()));
            match Body::base(&constant).filter(|_| named.len() == 1) {
                Some(name) => self.note_uses(body, value, name),
                None => named.iter().for_each(|name| self.expose(name)),
            }
        }
    }

    fn note_uses(&mut self, body: &Body<'_>, pointer: Value, name: &str) {
        let function = body.function;
        for touch in body.touches(&[pointer]) {
            let Some(address) = self.0.get_mut(name) else { return };
            let call = function.call(touch.user).filter(|call| !matches!(call.intrinsic, Some(Intrinsic::Special(_))));
            // A callee's parameter attributes may still be unproved, so only known intrinsics are trusted.
            if touch.usage.captures != Captures::NONE || call.is_some_and(|call| touch.operand != call.arguments()) {
                return self.expose(name);
            }
            address.is_written |= touch.usage.access.contains(ModRef::WRITE)
                || function.access(touch.user).is_some_and(|(_, extent)| !extent.plain);
            if call.is_some() {
                address.callers.insert(function.signature().name.clone());
                address.has_odd_call |= !is_regular_call(function, touch.user);
            }
        }
    }
}

/// Whether a call is direct, uses its callee's calling convention, and is neither `musttail` nor to an intrinsic.
pub(super) fn is_regular_call(function: &Function, value: Value) -> bool {
    function.call(value).is_some_and(|call| {
        call.callee.as_ref().is_some_and(|callee| callee.convention == call.site.convention)
            && call.intrinsic.is_none()
            && call.form != CallForm::Call(Some(Tail::Must))
    })
}
