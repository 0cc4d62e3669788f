//! A plain inliner, by which the inlining of any other is proved.
//!
//! It expands calls in the *original*, and the result must then be proved to refine that. So it is trusted to do one
//! thing: whichever calls it is told to expand, the function refines what it was. It may therefore lose any promise, and
//! it refuses whatever it does not know. Which calls the optimizer has expanded is a guess, and a wrong one proves nothing.

mod guess;
mod scopes;

use rustc_hash::FxHashMap;
use thimble_ir::{
    Block, Companion, Constant, Expression, Form, Function, FunctionTraits, Global, Inst, Marker, Module, Node, Op,
    Profile, Property, Role, Setting, Shape, Target, Type, Value,
};
use thimble_semantics::{
    Alloca, Attribute, Attributes, Call, CallForm, Flag, Interface, Intrinsic, MemoryEffects, Parameterized, Special,
    Tail, Typed,
};

pub use self::guess::expansions;
use self::scopes::Nodes;

/// What a callee may ask of a pass, if its caller asks the same.
const PLAIN: FunctionTraits = FunctionTraits::OPTSIZE
    .union(FunctionTraits::MINSIZE)
    .union(FunctionTraits::NULL_IS_VALID)
    .union(FunctionTraits::SANITIZED);

/// A function in which calls are being expanded.
struct Expansion<'m> {
    /// The original, which has the types of [`Helper`].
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

/// A copy of a module that an [`Expansion`] can be made in.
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

    /// The module with the function as it is by now, read anew so that nothing in it is stale.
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

    /// The function that a call is certain to run, if its body means the same in the place of the call.
    fn callee(&self, call: Value) -> Option<&'m Function> {
        let (site, name) = (self.function.call(call)?, self.function.callee_name(call)?);
        let (header, callee) = (self.module.global(name)?, self.module.function(name)?);
        let (own, theirs) = (self.function.signature(), callee.signature());
        // These may be promises, such as `"no-nans-fp-math"`, so the caller may have none that the callee lacks either.
        let is_quoted = |it: &Attribute| matches!(it, Attribute::Quoted(..));
        let is_shared = |it: Attribute| is_dispensable(&it) || own.interface.function.iter().any(|own| own == it);
        let values = || [&site.site, &*theirs.interface].into_iter().flat_map(Interface::values);
        let copies = |it: &Interface| Vec::from_iter(it.parameters.iter().map(|it| it.type_of(Typed::ByValue)));
        let is_plain = !header.linkage.is_interposable()
            && (header.linkage.is_local() || header.has(Marker::DsoLocal) || !has_interposition(self.module))
            && header.properties.iter().all(|property| self.can_inherit(property))
            && matches!(site.form, CallForm::Invoke | CallForm::Call(None | Some(Tail::May | Tail::Never)))
            && site.bundles.is_empty()
            && (site.site.ty, &site.site.convention) == (theirs.interface.ty, &theirs.interface.convention)
            && matches!(callee.types().shape(site.site.ty), Some(Shape::Function { variadic: false, .. }))
            && copies(&site.site) == copies(&theirs.interface)
            && PLAIN.contains(theirs.traits)
            && own.environment == theirs.environment
            && site.site.function.iter().chain(theirs.interface.function.iter()).all(is_shared)
            && own.interface.function.iter().filter(is_quoted).eq(theirs.interface.function.iter().filter(is_quoted))
            && values().flat_map(Attributes::iter).all(|attribute| is_of_plain_value(&attribute))
            && !callee.blocks().iter().any(|&block| callee.is_address_taken(block))
            && callee.all_instructions().all(|value| can_move(callee, value, site.form));
        is_plain.then_some(callee)
    }

    fn can_inherit(&self, property: &Property) -> bool {
        match property {
            Property::Marker(_) | Property::Setting(Setting::Comdat | Setting::Section, _) => true,
            Property::Companion(Companion::Personality, _) => {
                self.header.properties.iter().find(|own| is_personality(own)).is_none_or(|own| own == property)
            }
            Property::Setting(..) | Property::Companion(..) | Property::Attribute(_) => false,
        }
    }

    /// Puts the body of the callee in the place of a call. After `None`, the expansion is of no use.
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
        // The callee's variables are new in each call, and are gone when it returns.
        let starts: Vec<_> = locals.iter().map(|&local| self.helper(Helper::Start, &[local], &[])).collect();
        self.function.insert(copy.blocks[&callee.entry()], 0, &[starts, prologue].concat());
        copy.connect(&mut self.function);
        self.add_scopes(call, block, &copy)?;
        let has_copies = site.site.parameters.iter().any(|it| it.type_of(Typed::ByValue).is_some());
        self.return_to(rest, call, &copy, &locals);
        for (original, inner) in copy.instructions().filter(|&(original, _)| callee.call(original).is_some()) {
            // What `tail` says of the callee's frame holds of the caller's only if the call has said so too.
            let keeps_tail = site.form == CallForm::Call(Some(Tail::May)) && !has_copies;
            self.adapt_call(inner, callee.call(original)?.clone(), keeps_tail, site.has(Flag::NoUnwind), pad.as_ref())?;
        }
        jump(&mut self.function, block, copy.blocks[&callee.entry()]);
        Some(())
    }

    /// Gives the caller the callee's personality, and takes `mustprogress` from it unless the callee has that too.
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

    /// A variable for the copy of a `byval` argument, which `prologue` gets an instruction to fill.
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

    /// Turns each `ret` of a copy into a jump to the rest of the caller, and the call's uses into uses of what is returned.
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

    /// Makes a call of the callee's fit its new place: an exception that has left the callee goes to `pad`, or is
    /// undefined if the expanded call was `nounwind`.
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

    /// A call that is in no block yet, whose first arguments have these alignments.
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

/// The body of a callee in its caller.
struct Copied<'m> {
    callee: &'m Function,
    blocks: FxHashMap<Block, Block>,
    values: FxHashMap<Value, Value>,
}

impl<'m> Copied<'m> {
    /// Copies the blocks and the instructions, which have neither successors nor operands yet.
    fn new(function: &mut Function, callee: &'m Function) -> Self {
        let mut copy = Self { callee, blocks: FxHashMap::default(), values: FxHashMap::default() };
        for &block in callee.blocks() {
            let new = function.add_block(None);
            copy.blocks.insert(block, new);
            for value in callee.code(block) {
                let node = Node { operands: Default::default(), name: None, ..callee[value].clone() };
                copy.values.insert(value, function.append(new, node));
            }
        }
        copy
    }

    /// Each instruction of the callee with its copy.
    fn instructions(&self) -> impl Iterator<Item = (Value, Value)> {
        self.callee.blocks().iter().flat_map(|&block| self.callee.code(block)).map(|value| (value, self.values[&value]))
    }

    /// Moves the variables to the caller's entry, and gives those whose lifetime the callee does not start itself.
    fn hoist_allocas(&self, function: &mut Function) -> Vec<Value> {
        let callee = self.callee;
        let allocas: Vec<_> =
            self.instructions().filter(|&(original, _)| callee.allocation(original).is_some()).collect();
        let copies: Vec<_> = allocas.iter().map(|&(_, copy)| copy).collect();
        let entry = self.blocks[&callee.entry()];
        let others: Vec<_> = function.take_instructions(entry).into_iter().filter(|it| !copies.contains(it)).collect();
        function.insert(entry, 0, &others);
        function.insert(function.entry(), 0, &copies);
        let starts =
            || callee.all_instructions().filter(|&value| callee.special(value) == Some(Special::LifetimeStart));
        allocas
            .into_iter()
            .filter(|(it, _)| !starts().any(|start| callee[start].operands.contains(it)))
            .map(|it| it.1)
            .collect()
    }

    /// Gives the copies their successors and operands. The parameters must have values by now.
    fn connect(&self, function: &mut Function) {
        let callee = self.callee;
        let mapped = |function: &mut Function, value: Value| match callee.as_constant(value) {
            Some(constant) => function.constant(callee[value].ty, constant.clone()),
            None => self.values[&value],
        };
        for &block in callee.blocks() {
            let targets = callee.targets(block).into_iter().map(|it| Target { block: self.blocks[&it.block], ..it });
            function.set_targets(self.blocks[&block], &Vec::from_iter(targets), callee.profile(block));
        }
        for (original, copy) in self.instructions() {
            let operands: Vec<_> = callee[original].operands.iter().map(|&it| mapped(function, it)).collect();
            if !callee[original].is_phi() {
                function.node_mut(copy).operands = operands.into();
                continue;
            }
            let block = callee.block_of(original).expect("it was placed");
            for (source, input) in callee.predecessors(block).zip(operands) {
                let edge = function.edge_between(self.blocks[&source], self.blocks[&block]).expect("it was copied");
                function.set_phi_input(copy, edge, input);
            }
        }
    }
}

/// Where an `invoke` has unwound to, and what the phis there have read from it.
struct Pad {
    block: Block,
    inputs: Vec<(Value, Value)>,
}

impl Pad {
    /// Leaves an empty block, which has the successors of an `invoke`, with a jump to the first.
    fn take(function: &mut Function, rest: Block) -> Self {
        let [normal, unwind] = [0, 1].map(|number| function.successors(rest)[number].edge);
        let block = function.target(unwind);
        let inputs = function.phis(block).iter().map(|&phi| (phi, function.phi_input(phi, unwind))).collect();
        jump(function, rest, function.target(normal));
        Self { block, inputs }
    }

    /// Makes a call the end of its block, with the successors of an `invoke`.
    fn guard(&self, function: &mut Function, call: Value) -> Option<()> {
        let (block, rest) = (function.block_of(call)?, split(function, call)?);
        function.insert(block, function.instructions(block).len(), &[call]);
        function.set_targets(block, &[rest.into(), self.block.into()], Profile::None);
        let edge = function.edge_between(block, self.block)?;
        self.inputs.iter().for_each(|&(phi, input)| function.set_phi_input(phi, edge, input));
        Some(())
    }
}

/// Takes an instruction out of its block, and gives a new block with all that came after it.
fn split(function: &mut Function, value: Value) -> Option<Block> {
    let (block, rest) = (function.block_of(value)?, function.add_block(None));
    let all = function.take_instructions(block);
    let place = all.iter().position(|&other| other == value)?;
    function.insert(block, 0, &all[..place]);
    function.insert(rest, 0, &all[place + 1..]);
    function.move_outgoing(block, rest);
    Some(rest)
}

fn jump(function: &mut Function, block: Block, target: Block) {
    function.append(block, Node::new(Op::Jump, Type::Void, &[]));
    function.set_targets(block, &[target.into()], Profile::None);
}

/// Whether an instruction means the same in the frame of a caller, whose call has this form.
fn can_move(callee: &Function, value: Value, form: CallForm) -> bool {
    let Some(inst) = callee[value].inst() else { return true };
    match inst {
        Inst::Alloca(alloca) => {
            let is_static = callee[value].operands.iter().all(|&count| callee.as_integer(count).is_some());
            is_static
                && callee.block_of(value) == Some(callee.entry())
                && callee[value].ty == Type::POINTER
                && !alloca.holds_arguments
        }
        Inst::Call(call) => {
            let is_free = match call.intrinsic {
                None | Some(Intrinsic::Int(_) | Intrinsic::Float(_) | Intrinsic::Reduce(_) | Intrinsic::X86(_)) => true,
                Some(Intrinsic::Special(it)) => {
                    ![Special::LocalEscape, Special::Deoptimize, Special::Guard].contains(&it)
                }
                // That leaves out those that look at the frame, such as `llvm.returnaddress`.
                Some(Intrinsic::Other) => call.has(Flag::Speculatable) && call.memory() == MemoryEffects::NONE,
                Some(Intrinsic::Pinned) => false,
            };
            let has_plain_bundles =
                call.bundles.is_empty() || call.intrinsic == Some(Intrinsic::Special(Special::Assume));
            is_free
                && has_plain_bundles
                && matches!(call.form, CallForm::Invoke | CallForm::Call(None | Some(Tail::May | Tail::Never)))
                && !call.forbids(Flag::ReturnsTwice)
                && !call.forbids(Flag::NoDuplicate)
        }
        Inst::LandingPad { .. } | Inst::Resume => form != CallForm::Invoke,
        Inst::IndirectBranch(_) | Inst::Funclet { .. } => false,
        Inst::Int(_)
        | Inst::FloatSelect(_)
        | Inst::Float(..)
        | Inst::FloatCompare(..)
        | Inst::Cast(_)
        | Inst::Gep(_)
        | Inst::ExtractValue(_)
        | Inst::InsertValue(_)
        | Inst::ExtractElement
        | Inst::InsertElement
        | Inst::ShuffleVector
        | Inst::Load(_)
        | Inst::Store(_)
        | Inst::Update(..)
        | Inst::CompareExchange { .. }
        | Inst::Fence(_)
        | Inst::VariableArgument
        | Inst::WideSwitch(_) => true,
    }
}

/// Whether code may be taken out of a function with this attribute into one without.
fn is_dispensable(attribute: &Attribute) -> bool {
    match attribute.role() {
        Role::Poison | Role::Undefined | Role::Hint => true,
        Role::Directive => {
            matches!(attribute, Attribute::Flag(Flag::AlwaysInline | Flag::OptSize | Flag::MinSize | Flag::NonLazyBind))
                || matches!(attribute, Attribute::Parameterized(Parameterized::UnwindTable, _))
        }
        Role::Abi | Role::Unknown => false,
    }
}

/// Whether a value with this attribute arrives as it was passed, or else as a copy.
fn is_of_plain_value(attribute: &Attribute) -> bool {
    match attribute.role() {
        Role::Poison | Role::Undefined | Role::Hint => true,
        Role::Abi => {
            matches!(attribute, Attribute::Flag(Flag::ZeroExtend | Flag::SignExtend | Flag::InRegister))
                || matches!(attribute, Attribute::Typed(Typed::ByValue | Typed::StructReturn, _))
        }
        Role::Directive | Role::Unknown => false,
    }
}

fn is_personality(property: &Property) -> bool {
    matches!(property, Property::Companion(Companion::Personality, _))
}

/// Whether the loader may replace a function that is not `dso_local`.
fn has_interposition(module: &Module) -> bool {
    let is_it = |flag| {
        module
            .resolved(flag)
            .is_none_or(|it| it.elements().iter().any(|it| it.as_text() == Some("SemanticInterposition")))
    };
    let lists: Vec<_> =
        module.named_metadata().filter(|(name, _)| &***name == "llvm.module.flags").map(|it| it.1).collect();
    lists.iter().any(|list| list.as_ref().is_none_or(|list| list.elements().iter().any(is_it)))
}
