//! A simple inliner that is used to validate the inlining done by any other optimizer.
//!
//! It inlines (*expands*) calls in the *original*, and the result must then be proved to refine that. So it is trusted
//! for one thing: whichever calls it is told to expand, the expanded function refines the function as it was. It may
//! therefore drop any attribute or metadata that is only a promise, and it refuses anything that it does not
//! understand. Which calls the optimizer has inlined is a guess, and a wrong guess only makes the proof fail.

mod callee;
mod copy;
mod guess;
mod scopes;

use thimble_ir::{Block, Constant, Expression, Form, Function, Global, Inst, Module, Node, Op, Shape, Type, Value};
use thimble_semantics::{Alloca, Attribute, Attributes, Call, CallForm, Flag, Interface, Intrinsic, Tail, Typed};

use self::callee::is_personality;
use self::copy::{Copied, Pad, jump, split};
pub use self::guess::expansions;
use self::scopes::Nodes;

/// A function in which calls are being expanded.
struct Expansion<'m> {
    /// The original module, in which the function types of [`Helper`] are interned.
    module: &'m Module,
    function: Function,
    header: Global,
    nodes: Nodes<'m>,
}

/// The intrinsics that an expansion calls.
#[derive(Clone, Copy)]
enum Helper {
    Start,
    End,
    Copy,
    DeclareScope,
}

impl Helper {
    const ALL: [Self; 4] = [Self::Start, Self::End, Self::Copy, Self::DeclareScope];

    fn describe(self) -> (&'static str, Shape) {
        let (name, parameters): (_, &[_]) = match self {
            Self::Start => ("llvm.lifetime.start.p0", &[Type::POINTER]),
            Self::End => ("llvm.lifetime.end.p0", &[Type::POINTER]),
            Self::Copy => ("llvm.memcpy.p0.p0.i64", &[Type::POINTER, Type::POINTER, Type::Integer(64), Type::BOOLEAN]),
            Self::DeclareScope => ("llvm.experimental.noalias.scope.decl", &[Type::METADATA]),
        };
        (name, Shape::Function { result: Type::Void, parameters: parameters.to_vec(), variadic: false })
    }
}

/// A copy of a module with the types interned that an [`Expansion`] needs.
fn prepared(module: &Module) -> Module {
    let mut module = module.clone();
    Helper::ALL.iter().for_each(|helper| _ = module.intern(helper.describe().1));
    module
}

impl<'m> Expansion<'m> {
    fn new(module: &'m Module, name: &str) -> Option<Self> {
        let (function, header) = (module.function(name)?.clone(), module.global(name)?.clone());
        Some(Self { module, function, header, nodes: Nodes::new(module) })
    }

    /// The module with the expanded function, parsed again so that nothing in it is stale.
    fn finish(self) -> Option<Module> {
        let mut module = self.module.clone();
        let own = module.functions_mut().iter_mut().find(|it| it.signature().name == self.header.name)?;
        *own = self.function;
        let mut editor = module.editor();
        self.nodes.define(&mut editor);
        if module.global(&self.header.name) != Some(&self.header) {
            editor.set_global(&self.header);
        }
        editor.finish().ok()
    }

    /// Replaces a call by the body of its callee. If this returns `None`, the expansion must be discarded.
    fn expand(&mut self, call: Value) -> Option<()> {
        let (callee, site) = (self.callee(call)?, self.function.call(call)?.clone());
        self.inherit(callee)?;
        let block = self.function.block_of(call)?;
        let rest = split(&mut self.function, call)?;
        let pad = if site.form == CallForm::Invoke { Some(Pad::take(&mut self.function, rest)) } else { None };
        let (mut copy, arguments) = (Copied::new(&mut self.function, callee), self.function[call].operands.clone());
        let mut locals = copy.hoist_allocas(&mut self.function);
        let mut prologue = Vec::new();
        for (number, (&parameter, mut argument)) in callee.parameters().iter().zip(arguments).enumerate() {
            if callee.signature().interface.parameter(number).type_of(Typed::ByValue).is_some() {
                let attributes = [site.site.parameter(number), callee.signature().interface.parameter(number)];
                argument = self.pass_by_value(argument, attributes, &mut prologue)?;
                locals.push(argument);
            }
            copy.values.insert(parameter, argument);
        }
        // The callee's allocas are fresh in each call and die when it returns, so they get lifetime markers.
        let starts: Vec<_> = locals.iter().map(|&local| self.helper(Helper::Start, &[local], &[])).collect();
        self.function.insert(copy.blocks[&callee.entry()], 0, &[starts, prologue].concat());
        copy.connect(&mut self.function);
        self.add_scopes(call, block, &copy)?;
        let has_copies = site.site.parameters.iter().any(|it| it.type_of(Typed::ByValue).is_some());
        self.return_to(rest, call, &copy, &locals);
        for (original, inner) in copy.instructions().filter(|&(original, _)| callee.call(original).is_some()) {
            // `tail` says that the callee's frame is not accessed. That extends to the caller's frame only if the
            // inlined call was `tail` too.
            let keeps_tail = site.form == CallForm::Call(Some(Tail::May)) && !has_copies;
            self.adapt_call(inner, callee.call(original)?.clone(), keeps_tail, site.has(Flag::NoUnwind), pad.as_ref())?;
        }
        jump(&mut self.function, block, copy.blocks[&callee.entry()]);
        Some(())
    }

    /// Gives the caller the callee's personality, and drops its `mustprogress` unless the callee must make progress
    /// too.
    fn inherit(&mut self, callee: &Function) -> Option<()> {
        let personality = self.module.global(&callee.signature().name)?.properties.iter().find(|it| is_personality(it));
        let is_missing = !self.header.properties.iter().any(is_personality);
        self.header.properties.extend(personality.filter(|_| is_missing).cloned());
        let attributes = &callee.signature().interface.function;
        if !attributes.has(Flag::MustProgress) && !attributes.has(Flag::WillReturn) {
            let interface = std::sync::Arc::make_mut(self.header.interface.as_mut()?);
            interface.function = interface.function.iter().filter(|it| *it != Flag::MustProgress.into()).collect();
        }
        Some(())
    }

    /// Creates an alloca for the copy of a `byval` argument, and adds the `memcpy` that fills it to `prologue`.
    fn pass_by_value(
        &mut self,
        argument: Value,
        [site, parameter]: [&Attributes; 2],
        prologue: &mut Vec<Value>,
    ) -> Option<Value> {
        let (element, types) = (parameter.type_of(Typed::ByValue)?, self.module.types());
        let (size, alignment) = (types.size(element)?, types.preferred_alignment(element)?.max(parameter.alignment()));
        (self.function[argument].ty == Type::POINTER).then_some(())?;
        let alloca = Alloca { element, alignment: Some(alignment), holds_arguments: false, is_swift_error: false };
        let local = self.function.create(self.function.node(Inst::Alloca(alloca), Type::POINTER, &[]));
        self.function.insert(self.function.entry(), 0, &[local]);
        let operands = [
            local,
            argument,
            self.function.integer(Type::Integer(64), size.into()),
            self.function.integer(Type::BOOLEAN, 0),
        ];
        prologue.push(self.helper(Helper::Copy, &operands, &[alignment, site.alignment()]));
        Some(local)
    }

    /// Turns each copied `ret` into a jump to the rest of the caller, and replaces the call by the returned value.
    fn return_to(&mut self, rest: Block, call: Value, copy: &Copied<'_>, locals: &[Value]) {
        let returns: Vec<_> =
            copy.instructions().map(|it| it.1).filter(|&it| self.function[it].op == Op::Return).collect();
        let ty = self.function[call].ty;
        let phi = (ty != Type::Void && !returns.is_empty()).then(|| self.function.create(Node::new(Op::Phi, ty, &[])));
        self.function.insert(rest, 0, phi.as_slice());
        for exit in returns {
            let (block, returned) =
                (self.function.block_of(exit).expect("it was placed"), self.function[exit].operands.clone());
            self.function.retain_instructions(block, |value| value != exit);
            let ends: Vec<_> = locals.iter().map(|&local| self.helper(Helper::End, &[local], &[])).collect();
            self.function.insert(block, self.function.instructions(block).len(), &ends);
            jump(&mut self.function, block, rest);
            let edge = self.function.outgoing(block)[0];
            phi.into_iter().for_each(|phi| self.function.set_phi_input(phi, edge, returned[0]));
        }
        if ty != Type::Void {
            let result = phi.unwrap_or_else(|| self.function.constant(ty, Constant::Poison));
            self.function.map_operands(|value| if value == call { result } else { value });
        }
    }

    /// Adapts a call that was copied from the callee. An exception that would have left the callee now goes to `pad`,
    /// or is undefined behaviour if the inlined call was `nounwind`.
    fn adapt_call(
        &mut self,
        value: Value,
        mut call: Call,
        keeps_tail: bool,
        never_unwinds: bool,
        pad: Option<&Pad>,
    ) -> Option<()> {
        if call.form == CallForm::Invoke {
            return Some(());
        }
        if call.form == CallForm::Call(Some(Tail::May)) && !keeps_tail {
            call.form = CallForm::Call(None);
        }
        if never_unwinds && !call.has(Flag::NoUnwind) {
            call.site.function.set(Flag::NoUnwind);
        }
        if let Some(pad) = pad.filter(|_| !call.has(Flag::NoUnwind)) {
            (call.intrinsic.is_none() && !call.is_assembly).then_some(())?;
            call.form = CallForm::Invoke;
            pad.guard(&mut self.function, value)?;
        }
        let old = &self.function[value];
        self.function.node_mut(value).op = self.function.node(Inst::Call(Box::new(call)), old.ty, &old.operands).op;
        Some(())
    }

    /// Creates an unplaced call of an intrinsic, whose first arguments have these alignments.
    fn helper(&mut self, helper: Helper, arguments: &[Value], alignments: &[u64]) -> Value {
        let (name, shape) = helper.describe();
        let mut site = Interface::plain(self.module.types().find(&shape).expect("it is prepared"), arguments.len());
        site.parameters.iter_mut().zip(alignments).for_each(|(it, &bytes)| it.set(Attribute::Align(bytes)));
        let call = Call { intrinsic: Intrinsic::named(name), ..Call::new(site) };
        let callee = self.function.literal(Expression { ty: Type::POINTER, form: Form::Global(name.into()) });
        self.function.create(self.function.node(
            Inst::Call(Box::new(call)),
            Type::Void,
            &[arguments, &[callee]].concat(),
        ))
    }
}
