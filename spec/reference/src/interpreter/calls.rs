//! Executes calls: of the entry function, of functions in the module, of the C library, and of external functions.

use std::sync::Arc;

use thimble_ir::{Function, Quoted, Type, Value};
use thimble_semantics::{
    Attributes, Call, CallForm, Flag, Interface, Role, Site, Tail, constrain, decide, filled, library, pass_by_value,
};

use super::machine::Machine;
use super::memory::Home;
use super::promises::has_unchecked;
use super::scopes::CallScopes;
use super::{Argument, Datum, Frame, Origin, Region, Sample, SampleBit, Scalar, Step, Stop, undefined, unsupported};

/// Calls nest on the interpreter's native stack, which is 2 MiB in a thread.
const MAX_CALL_DEPTH: usize = 400;

/// A call in progress.
pub(super) struct Activation<'a> {
    pub function: &'a Function,
    /// The interface of the callee, combined with that of the call site.
    pub interface: Arc<Interface>,
    /// Whether it was called by an `invoke`.
    pub is_invoked: bool,
    /// How many objects there were when it began.
    pub first_object: u32,
    pub scopes: CallScopes,
}

impl<'a> Machine<'a> {
    pub(super) fn start(&mut self) -> Step<Datum> {
        let (function, input) = (self.program.function, self.input);
        if input.arguments.len() != function.parameters().len() {
            return unsupported("an argument for each parameter");
        }
        self.set_up_outside()?;
        let interface = &function.signature().interface;
        let mut arguments = Vec::new();
        for ((&parameter, attributes), argument) in
            function.parameters().iter().zip(&interface.parameters).zip(&input.arguments)
        {
            let site = function.site(function[parameter].ty, &[]);
            let given = self.given(argument, site.result)?;
            arguments.push(pass_by_value(self, &site, attributes, &given)?.unwrap_or(given));
        }
        self.enter(function, interface.clone(), arguments, CallForm::Call(None))
    }

    /// The value of some type that an input states.
    pub(super) fn given(&mut self, argument: &Argument, ty: Type) -> Step<Datum> {
        let mut count = 0;
        filled(self, self.types, ty, &mut |machine, ty, width| {
            count += 1;
            machine.given_scalar(argument.scalar(count - 1), ty, width)
        })
    }

    /// An input identifies a position in a region by the address that it would have with 64-bit pointers.
    fn given_scalar(&mut self, argument: &Argument, ty: Type, width: u32) -> Step<Scalar> {
        let pattern = match *argument {
            Argument::Integer(pattern) => pattern,
            Argument::Undef => return Ok(Scalar::number(Sample::new(width, 0).with_undef(u128::MAX))),
            Argument::Poison => return Ok(Scalar::number(Sample::new(width, 0)).poisoned_if(&SampleBit::certain(true))),
            Argument::Scalars(_) => return unsupported("a scalar in place of a list in a list"),
        };
        let number = Region::near(pattern as u64);
        match (ty, number.and_then(|number| self.outside.regions.get(number))) {
            (Type::Pointer(_), Some(region)) if 8 * u32::from(region.pointer_bytes) != width => {
                unsupported("pointer arguments of two widths")
            }
            (Type::Pointer(_), Some(&region)) => {
                Ok(self.memory.pointer(region, (pattern as u64).wrapping_sub(Region::address(number.unwrap_or(0)))))
            }
            (Type::Pointer(_), None) => {
                let bits = Sample::new(width, pattern);
                let object = self.memory.nearest(&bits, self.types.address_width(ty));
                Ok(Scalar { provenance: object.map_or_else(Origin::default, Origin::of), ..Scalar::number(bits) })
            }
            _ => Ok(Scalar::number(Sample::new(width, pattern))),
        }
    }

    /// Whether a call in progress has made a promise.
    pub(super) fn is_promised(&self, flag: Flag) -> bool {
        self.activations.iter().any(|activation| activation.interface.function.has(flag))
    }

    /// Runs a function to its return.
    fn enter(
        &mut self,
        function: &'a Function,
        interface: Arc<Interface>,
        arguments: Vec<Datum>,
        form: CallForm,
    ) -> Step<Datum> {
        let allocas = self.stack.len();
        let mut frame = self.open_frame(function, &interface, arguments, form)?;
        let result = self.run_body(&mut frame);
        match result {
            Err(stop) if matches!(*stop, Stop::End(_)) => Err(stop),
            _ => {
                self.stack.drain(allocas..).for_each(|alloca| self.memory.free(alloca));
                self.close_frame(&frame, &interface, result)
            }
        }
    }

    #[inline(never)]
    fn open_frame(
        &mut self,
        function: &'a Function,
        interface: &Arc<Interface>,
        mut arguments: Vec<Datum>,
        form: CallForm,
    ) -> Step<Frame<'a>> {
        let is_running =
            |it: &Activation<'_>| std::ptr::eq(it.function, function) && it.interface.function.has(Flag::NoRecurse);
        if self.activations.len() == MAX_CALL_DEPTH {
            return unsupported("a deeper stack");
        } else if self.activations.iter().any(is_running) {
            return undefined("a `norecurse` function is entered again");
        }
        self.doubtful |= has_unchecked(interface);
        self.check_writable(interface, &arguments);
        for ((&parameter, attributes), argument) in
            function.parameters().iter().zip(&interface.parameters).zip(&mut arguments)
        {
            *argument = constrain(self, &function.site(function[parameter].ty, &[]), &[attributes], argument.clone())?;
        }
        let (depth, first_object) = (self.activations.len(), self.memory.allocations.len() as u32);
        // The copies of `byval` arguments are the caller's newest objects, and even a `tail` callee may access them.
        let copies =
            interface.parameters.iter().filter(|it| it.type_of(thimble_semantics::Typed::ByValue).is_some()).count();
        let caller = self.activations.last().filter(|_| matches!(form, CallForm::Call(Some(Tail::May | Tail::Must))));
        let barred = caller.map_or(0..0, |caller| caller.first_object..first_object - copies as u32);
        self.activations.push(Activation {
            function,
            interface: interface.clone(),
            is_invoked: form == CallForm::Invoke,
            first_object,
            scopes: CallScopes::new(self.steps),
        });
        self.watch(interface, &mut arguments, barred);
        let mut frame = Frame { function, depth, values: vec![Datum::Void; function.value_bound()] };
        function.parameters().iter().zip(arguments).for_each(|(&parameter, argument)| frame.set(parameter, argument));
        self.observer.enter(&frame);
        function.parameters().iter().for_each(|&parameter| self.observer.value(&frame, parameter));
        Ok(frame)
    }

    /// Checks what a function has promised of how it ends: with a result, or by unwinding.
    #[inline(never)]
    fn close_frame(&mut self, frame: &Frame<'a>, interface: &Interface, result: Step<Datum>) -> Step<Datum> {
        let function = frame.function;
        let result = match result {
            Ok(_) if interface.function.has(Flag::NoReturn) => return undefined("a `noreturn` function returns"),
            Err(_) if interface.function.has(Flag::NoUnwind) => return undefined("a `nounwind` function unwinds"),
            Ok(result) => {
                Ok(constrain(self, &function.site(function.signature().result, &[]), &[&interface.result], result)?)
            }
            unwinding => unwinding,
        };
        self.stop_watching(result.as_ref().ok())?;
        let first_object = self.activations.pop().expect("the call is in progress").first_object;
        if let Ok(Datum::Scalar(result)) = &result {
            let is_old = result.provenance.object.is_some_and(|object| object.index < first_object);
            self.doubtful |= interface.result.has(Flag::NoAlias) && is_old;
            let returned =
                function.parameters().iter().zip(&interface.parameters).find(|(_, it)| it.has(Flag::Returned));
            returned.map_or(Ok(()), |(&parameter, _)| self.check_returned(frame, parameter, result))?;
        }
        result
    }

    fn check_returned(&mut self, frame: &Frame<'a>, parameter: Value, result: &Scalar) -> Step<()> {
        match frame.certain(parameter).zip(super::datum::certain(result)) {
            Some((argument, result)) if argument != result => {
                undefined("a function does not return its `returned` argument")
            }
            found => {
                self.doubtful |= found.is_none();
                Ok(())
            }
        }
    }

    /// The function at an address, and the label if it is the address of a block.
    pub(super) fn code_at(&mut self, address: &Scalar) -> Step<(Arc<str>, Option<Arc<str>>)> {
        decide(self, address, "a jump to undef or poison")?;
        self.doubtful |= address.bits.open != 0;
        match self.memory.locate(address, 1).map(|(object, _)| &self.memory[object].home) {
            Some(Home::Code(function, label)) => Ok((function.clone(), label.clone())),
            _ => undefined("a jump to an address that has no code"),
        }
    }

    /// The index of the region that starts at an address, if the input lets it be called as an external function.
    fn callable_region(&mut self, address: &Scalar) -> Option<usize> {
        let (object, offset) = self.memory.locate(address, 0)?;
        let (&Home::Region(number), 0, Some(_)) = (&self.memory[object].home, offset, super::datum::certain(address))
        else {
            return None;
        };
        self.demand.iter_mut().for_each(|demand| demand.make_callable(number));
        (self.demand.is_some() || self.input.callable.contains(&number)).then_some(number)
    }

    pub(super) fn call_address(
        &mut self,
        site: &Site<'_>,
        call: &Call,
        callee: &Scalar,
        arguments: Vec<Datum>,
    ) -> Step<Datum> {
        if let Some(number) = self.callable_region(callee) {
            return self.call_declared(site, call, &format!("object {number}").into(), &call.site, arguments);
        }
        let (name, None) = self.code_at(callee)? else { return undefined("a call of a block") };
        let (module, first) = (self.program.module, self.program.function);
        let body = Some(first).filter(|first| first.signature().name == name).or(module.function(&name));
        let stated = body.map(|body| &body.signature().interface).or(module.interface(&name));
        let interface = self.joint_interface(call, stated)?;
        let global = module.global(&name);
        match body {
            Some(body) => {
                // LLVM may treat it as the library function of that name, whatever its body does.
                if library::is_known(&name) && global.is_some_and(|global| !global.linkage.is_local()) {
                    self.guess();
                }
                self.enter(body, interface, arguments, call.form)
            }
            None if global.is_some_and(|global| global.is_defined) => {
                unsupported(format_args!("the body of @{}", Quoted(&name)))
            }
            None => self.call_declared(site, call, &name, &interface, arguments),
        }
    }

    /// Combines the interface of a call site with that of the function that it actually calls.
    #[inline(never)]
    fn joint_interface(&mut self, call: &Call, stated: Option<&Arc<Interface>>) -> Step<Arc<Interface>> {
        let Some(stated) = stated else { return Ok(Arc::new(call.site.clone())) };
        if stated.convention != call.site.convention {
            return undefined("a call whose calling convention is not its callee's");
        } else if stated.ty != call.site.ty {
            return unsupported("a call whose type is not its callee's");
        }
        self.doubtful |= !call.site.agrees_with(stated);
        let adds_nothing = call.site.parameters.len() == stated.parameters.len()
            && call.site.values().chain([&call.site.function]).all(Attributes::is_empty);
        Ok(match call.callee {
            _ if adds_nothing => stated.clone(),
            Some(_) => Arc::new(call.site.and(stated)),
            None => Arc::new(within_callee(&call.site, stated).and(stated)),
        })
    }

    #[inline(never)]
    fn call_declared(
        &mut self,
        site: &Site<'_>,
        call: &Call,
        name: &Arc<str>,
        interface: &Interface,
        mut arguments: Vec<Datum>,
    ) -> Step<Datum> {
        // For an indirect call, the callee's attributes have not been applied yet.
        let is_heeded = call.callee.is_some();
        for (number, argument) in arguments.iter_mut().enumerate().filter(|_| !is_heeded) {
            *argument =
                constrain(self, &site.giving(site.operands[number]), &[interface.parameter(number)], argument.clone())?;
        }
        self.check_writable(interface, &arguments);
        let meaning =
            library::Function::named(name.as_bytes()).and_then(|it| library::call(self, site, it, &arguments));
        let result = match meaning {
            Some(result) => result?,
            None => self.call_outside(site, call, name, interface, arguments)?,
        };
        if is_heeded { Ok(result) } else { constrain(self, site, &[&interface.result], result) }
    }
}

/// The attributes of an indirect call that are combined with its callee's. The call checks its arguments before the
/// callee can make them poison, and can make the result poison only after the callee has checked it.
fn within_callee(site: &Interface, callee: &Interface) -> Interface {
    let mut site = site.clone();
    site.result = site.result.iter().filter(|it| it.role() != Role::Poison).collect();
    for (own, _) in site.parameters.iter_mut().zip(&callee.parameters).filter(|(_, it)| it.may_make_poison()) {
        *own = own.iter().filter(|it| !it.forbids_poison()).collect();
    }
    site
}
