//! Calls: of the module's functions, also through pointers, and of the C library.

use std::sync::Arc;

use thimble_ir::Function;
use thimble_semantics::{Call, CallForm, Flag, Interface, Site, Tail, constrain, decide, library};
use thimble_word::{Bit, Word};

use super::constants::is_modelled;
use super::control::Arrival;
use super::memory::Home;
use super::{Cause, Datum, Executor, Scalar, Step, Stop, lacks};

/// How deep calls may nest.
const MAX_DEPTH: usize = 300;

impl<'m, 't> Executor<'m, 't> {
    pub(super) fn call_from_outside(&mut self, name: &str, arguments: Vec<Datum<'t>>) -> Step<Datum<'t>> {
        let function = self.body(&name.into())?;
        self.enter(function, &function.signature().interface, arguments, false)
    }

    /// Calls each function that a pointer may be, and merges what they give.
    pub(super) fn call_address(
        &mut self,
        site: &Site<'_>,
        call: &Call,
        callee: &Scalar<'t>,
        arguments: Vec<Datum<'t>>,
    ) -> Step<Datum<'t>> {
        decide(self, callee, "a call of undef or poison")?;
        let (before, place) = (self.arrival(Vec::new()), self.place);
        let (mut returned, mut is_function) = (Vec::new(), self.terms.truth(false));
        for (target, offset) in self.targets(callee) {
            let Home::Function(name) = self.layouts[target.object].home.clone() else { continue };
            let is_it = target.condition.and(&offset.is_zero());
            is_function = is_function.or(&is_it);
            (self.guard, self.memory, self.place) = (before.guard.clone().and(is_it), before.memory.clone(), place);
            let result = self.call_named(site, call, &name, arguments.clone());
            returned.extend(self.settle(result).map(|result| self.arrival(vec![result])));
        }
        (self.guard, self.place) = (before.guard, place);
        self.forbid(is_function.not(), Cause::Undefined("a call of an address that has no code"));
        let mut end = Arrival::merged(returned).ok_or(Stop::Ended)?;
        self.memory = end.memory;
        Ok(end.values.remove(0))
    }

    fn call_named(
        &mut self,
        site: &Site<'_>,
        call: &Call,
        name: &Arc<str>,
        arguments: Vec<Datum<'t>>,
    ) -> Step<Datum<'t>> {
        let Some(stated) = self.module.interface(name).filter(|stated| call.site.agrees_with(stated)) else {
            return lacks(format_args!("a call of `{name}` that does not match its type"));
        };
        if self.module.global(name).is_some_and(|global| global.is_defined) {
            let is_tail = matches!(call.form, CallForm::Call(Some(Tail::May | Tail::Must)));
            return self.enter(self.body(name)?, &call.site.and(stated), arguments, is_tail);
        } else if call.intrinsic.is_some() || call.has(Flag::NoReturn) {
            return Err(Stop::Fails(Cause::Exits(name.clone())));
        }
        // For an indirect call, the callee's attributes have not been applied.
        let known = library::Function::named(name.as_bytes()).filter(|_| call.callee.is_some());
        let result = known.and_then(|function| library::call(self, site, function, &arguments));
        result.unwrap_or_else(|| Err(Stop::Fails(Cause::NoBody(name.clone()))))
    }

    fn body(&self, name: &Arc<str>) -> Step<&'m Function> {
        match (self.module.function(name), self.module.global(name)) {
            (Some(function), Some(global)) if !global.linkage.is_interposable() => Ok(function),
            (Some(_), _) => lacks(format_args!("`{name}`, which the linker may replace")),
            (None, _) => lacks(format_args!("the body of `{name}`, which cannot be read")),
        }
    }

    /// Runs a function until it returns. `interface` combines those of the callee and the call site.
    fn enter(
        &mut self,
        function: &'m Function,
        interface: &Interface,
        mut arguments: Vec<Datum<'t>>,
        is_tail: bool,
    ) -> Step<Datum<'t>> {
        let running = self.activations.iter().filter(|it| std::ptr::eq(it.function, function)).count();
        if running > 0 && interface.function.has(Flag::NoRecurse) {
            return Err(Stop::Fails(Cause::Undefined("a `norecurse` function is entered again")));
        } else if self.activations.len() == MAX_DEPTH || running > 0 && !self.guide.goes_on(self.guard.holds(), running)
        {
            return Err(Stop::Fails(Cause::Unfinished));
        }
        for ((&parameter, attributes), argument) in
            function.parameters().iter().zip(&interface.parameters).zip(&mut arguments)
        {
            let site = function.site(function[parameter].ty, &[]);
            if !is_modelled(site.types, site.result) {
                return lacks(format_args!("the type {}", site.types.display(site.result)));
            }
            *argument = constrain(self, &site, &[attributes], argument.clone())?;
        }
        let first_object = self.layouts.len();
        self.begin_call(function, interface, &mut arguments, is_tail)?;
        let result = self.run_body(function, arguments.clone());
        let result = result.and_then(|result| {
            let site = function.site(function.signature().result, &[]);
            let result = constrain(self, &site, &[&interface.result], result)?;
            self.end_call(interface, &arguments, &result).map(|()| result)
        });
        self.activations.pop();
        self.memory.split_off(&first_object);
        result
    }
}
