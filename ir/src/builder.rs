//! Makes functions in code, for tests, generators and compilers that embed Thimble.
//!
//! [`Builder::new`] takes the sizes of LLVM's default data layout, in which a pointer has 64 bits.
//! [`Builder::for_module`] takes a module's types and layout.

use std::sync::Arc;

use thimble_semantics::{Access, Alloca, Attributes, Call, Inst, Interface, Intrinsic, Shape, Summary};
use thimble_word::{Flags, Opcode, Operator, Overflow, Predicate, mask};

use crate::write::{spell, spell_prototype};
use crate::{
    Attachment, Block, Constant, Expression, Form, Function, FunctionTraits, Literal, Module, Node, Op, Opaque,
    Profile, Promise, Signature, Target, Template, Type, Types, Value, VerifyError, name, verify,
};

/// Adds instructions to the end of one block at a time.
///
/// ```
/// use thimble_ir::{Builder, Type};
/// use thimble_word::Opcode;
///
/// let mut builder = Builder::new("double", Type::Integer(32), &[Type::Integer(32)]);
/// let x = builder.parameter(0);
/// let sum = builder.binary(Opcode::Add, x, x);
/// builder.ret(Some(sum));
/// assert!(builder.finish()?.to_string().contains("%1 = add i32 %0, %0"));
/// # Ok::<(), thimble_ir::VerifyError>(())
/// ```
pub struct Builder {
    function: Function,
    current: Block,
    inputs: Vec<(Value, Block, Value)>,
}

impl Builder {
    /// Starts a function, at its entry block.
    pub fn new(name: &str, result: Type, parameters: &[Type]) -> Self {
        let mut types = Types::clone(&Types::standard());
        let ty = types.intern(Shape::Function { result, parameters: parameters.to_vec(), variadic: false });
        Self::start(Arc::new(types), name, Interface::plain(ty, parameters.len()))
    }

    /// Starts a function with any type, convention and attributes, for a module that has their types.
    pub fn for_module(module: &Module, name: &str, interface: Interface) -> Self {
        Self::start(module.contents.types.clone(), name, interface)
    }

    fn start(types: Arc<Types>, name: &str, interface: Interface) -> Self {
        let (name, interface) = (spelled(name), Arc::new(interface));
        let text = Template::new(format!("define {}", spell_prototype(&types, &name, &interface)));
        let mut function = Function::new(Signature::new(name, interface.clone(), &types, text));
        function.set_types(types.clone());
        if let Some(Shape::Function { parameters, .. }) = types.shape(interface.ty) {
            for (number, &ty) in parameters.iter().enumerate() {
                let promise = Promise::of(interface.parameter(number), &function.site(ty, &[]));
                function.add_parameter(Node::new(Op::Parameter(Arc::new(promise)), ty, &[]));
            }
        }
        let current = function.add_block(Some("entry".into()));
        Self { function, current, inputs: Vec::new() }
    }

    /// Verifies the function and gives it. A phi reads poison on an edge for which it was given no input.
    pub fn finish(mut self) -> Result<Function, VerifyError> {
        for (phi, from, input) in self.inputs {
            let edge = self.function.block_of(phi).and_then(|block| self.function.edge_between(from, block));
            let edge =
                edge.filter(|_| self.function[phi].is_phi()).ok_or(VerifyError::PhiArity { instruction: phi })?;
            self.function.set_phi_input(phi, edge, input);
        }
        verify(&self.function)?;
        Ok(self.function)
    }

    /// The function so far.
    pub fn function(&self) -> &Function {
        &self.function
    }

    /// A parameter, by its number.
    pub fn parameter(&self, number: usize) -> Value {
        self.function.parameters()[number]
    }

    /// Names a parameter or an instruction. The name need not be unique.
    pub fn name(&mut self, value: Value, name: &str) -> Value {
        self.function.node_mut(value).name = (!name.is_empty()).then(|| spelled(name));
        value
    }

    /// Adds an empty block. Its name need not be unique; with an empty one it is numbered.
    pub fn block(&mut self, name: &str) -> Block {
        self.function.add_block((!name.is_empty()).then(|| spelled(name)))
    }

    /// The block that instructions go to.
    pub fn current_block(&self) -> Block {
        self.current
    }

    /// Makes instructions go to `block`.
    pub fn switch_to(&mut self, block: Block) {
        self.current = block;
    }

    /// The integer that has the low bits of `pattern`, or `null` for a pointer type and 0.
    pub fn integer(&mut self, ty: Type, pattern: u128) -> Value {
        self.function.integer(ty, pattern & ty.width().map_or(0, mask))
    }

    /// Any constant.
    pub fn constant(&mut self, ty: Type, constant: Constant) -> Value {
        self.function.constant(ty, constant)
    }

    /// The type of this shape.
    pub fn intern(&mut self, shape: Shape) -> Type {
        self.function.intern(shape)
    }

    /// Any constant, by its structure.
    pub fn expression(&mut self, expression: Expression) -> Value {
        self.function.literal(expression)
    }

    /// Any instruction that ends no block, with a result of type `ty`.
    pub fn instruction(&mut self, inst: Inst, ty: Type, operands: &[Value]) -> Value {
        let node = self.function.node(inst, ty, operands);
        self.append(node)
    }

    /// Any instruction that ends a block, with its successors.
    pub fn terminator(&mut self, inst: Inst, ty: Type, operands: &[Value], successors: &[Block]) -> Value {
        let value = self.instruction(inst, ty, operands);
        self.function.set_targets(
            self.current,
            &successors.iter().map(|&it| it.into()).collect::<Vec<_>>(),
            Profile::None,
        );
        value
    }

    /// Gives an instruction a piece of metadata, in place of any of its kind.
    pub fn attach(&mut self, instruction: Value, attachment: Attachment) {
        let attachments = self.function[instruction].attachments.with(attachment);
        self.function.node_mut(instruction).attachments = attachments;
        *self.function.node_mut(instruction) = self.function.refreshed(instruction, None, &|ty| ty);
    }

    /// Any operator, as an instruction or as a call of an intrinsic, with a result of type `ty`.
    pub fn operate(&mut self, operator: impl Into<Operator>, ty: Type, operands: &[Value]) -> Value {
        let operator = operator.into();
        if let (Opcode::Overflows(overflow), &[left, right]) = (operator.opcode, operands) {
            return self.with_overflow(overflow, left, right).1;
        }
        let node = self.function.operator_node(operator, ty, operands);
        self.append(node)
    }

    /// An operator whose two operands and result have one type.
    pub fn binary(&mut self, operator: impl Into<Operator>, left: Value, right: Value) -> Value {
        self.operate(operator, self.function[left].ty, &[left, right])
    }

    /// `icmp`.
    pub fn compare(&mut self, predicate: Predicate, left: Value, right: Value) -> Value {
        self.operate(Opcode::ICmp(predicate), Type::BOOLEAN, &[left, right])
    }

    /// `select`.
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.operate(Opcode::Select, self.function[if_true].ty, &[condition, if_true, if_false])
    }

    /// A `with.overflow` intrinsic on two integers; gives its wrapped result and its flag.
    pub fn with_overflow(&mut self, overflow: Overflow, left: Value, right: Value) -> (Value, Value) {
        let ty = self.function[left].ty;
        let width = ty.width().unwrap_or(1);
        let pair = Type::overflow_pair(width);
        let name = format!("llvm.{}.i{width}", Opcode::Overflows(overflow).name());
        let node = self.function.call_node(&name, pair, &[left, right], &[Type::Integer(width); 2]);
        let call = self.append(node);
        let mut field = |index, ty| self.instruction(Inst::ExtractValue(vec![index]), ty, &[call]);
        (field(0, ty), field(1, Type::BOOLEAN))
    }

    /// A phi, after those that the block has. Give it its inputs with [`Self::add_input`].
    pub fn phi(&mut self, ty: Type) -> Value {
        let edges = self.function.incoming(self.current).len();
        let poison = self.function.constant(ty, Constant::Poison);
        let phi = self.function.create(Node::new(Op::Phi, ty, &vec![poison; edges]));
        self.function.insert(self.current, self.function.phis(self.current).len(), &[phi]);
        phi
    }

    /// Sets what a phi reads when its block is entered from `from`. That edge need not exist yet.
    pub fn add_input(&mut self, phi: Value, from: Block, input: Value) {
        self.inputs.push((phi, from, input));
    }

    /// A call of a function that may do anything.
    pub fn call(&mut self, callee: &str, result: Type, arguments: &[Value]) -> Value {
        let types: Vec<_> = arguments.iter().map(|&argument| self.function[argument].ty).collect();
        let node = self.function.call_node(callee, result, arguments, &types);
        self.append(node)
    }

    /// A call of `llvm.assume`.
    pub fn assume(&mut self, condition: Value) {
        let node = self.function.call_node("llvm.assume", Type::Void, &[condition], &[Type::BOOLEAN]);
        self.append(node);
    }

    /// An `alloca` of one element.
    pub fn alloca(&mut self, element: Type) -> Value {
        let alignment = self.function.types().alignment(element).or(Some(1));
        self.instruction(
            Inst::Alloca(Alloca { element, alignment, holds_arguments: false, is_swift_error: false }),
            Type::POINTER,
            &[],
        )
    }

    /// A plain `load` from an address that is aligned for `ty`.
    pub fn load(&mut self, ty: Type, address: Value) -> Value {
        let node = self.function.node_expecting(Inst::Load(self.plain(ty)), ty, &[address], &[Type::POINTER]);
        self.append(node)
    }

    /// A plain `store` to an address that is aligned for the value's type.
    pub fn store(&mut self, value: Value, address: Value) -> Value {
        let ty = self.function[value].ty;
        let node = self.function.node_expecting(
            Inst::Store(self.plain(ty)),
            Type::Void,
            &[value, address],
            &[ty, Type::POINTER],
        );
        self.append(node)
    }

    fn plain(&self, ty: Type) -> Access {
        Access { alignment: self.function.types().alignment(ty).or(Some(1)), ..Access::default() }
    }

    /// `br label`.
    pub fn jump(&mut self, target: Block) {
        self.terminate(Op::Jump, None, &[target.into()]);
    }

    /// `br i1`.
    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        self.terminate(Op::Branch, Some(condition), &[if_true.into(), if_false.into()]);
    }

    /// `switch`, with each case's bit pattern and target.
    pub fn switch(&mut self, tested: Value, default: Block, cases: &[(u128, Block)]) {
        let cases = cases.iter().map(|&(case, block)| Target { block, case, weight: 0 });
        self.terminate(Op::Switch, Some(tested), &std::iter::once(default.into()).chain(cases).collect::<Vec<_>>());
    }

    /// `ret`.
    pub fn ret(&mut self, value: Option<Value>) {
        self.terminate(Op::Return, value, &[]);
    }

    /// `unreachable`.
    pub fn unreachable(&mut self) {
        self.terminate(Op::Unreachable, None, &[]);
    }

    fn terminate(&mut self, op: Op, operand: Option<Value>, targets: &[Target]) {
        self.append(Node::new(op, Type::Void, operand.as_slice()));
        self.function.set_targets(self.current, targets, Profile::None);
    }

    fn append(&mut self, node: Node) -> Value {
        if let Some(traits) = node.inst().map(FunctionTraits::shown_by).filter(|traits| !traits.is_empty()) {
            let signature = self.function.signature().clone();
            self.function.set_signature(Signature { traits: signature.traits | traits, ..signature });
        }
        self.function.append(self.current, node)
    }
}

impl Function {
    /// The node for an operator: an instruction, or a call if LLVM has it only as an intrinsic. The writer declares the
    /// intrinsic if the module does not. The node fails verification if the operator is the flag of a `with.overflow`
    /// intrinsic, or if the types do not fit.
    pub fn operator_node(&mut self, operator: Operator, ty: Type, operands: &[Value]) -> Node {
        let Operator { opcode, flags } = operator;
        let types: Vec<_> = operands.iter().map(|&operand| self[operand].ty).collect();
        if !Intrinsic::has_opcode(opcode) || !ty.is_result_of(opcode, &types) || !opcode.allowed_flags().contains(flags)
        {
            return Node::new(Op::Integer(operator), ty, operands);
        }
        let mut name = format!("llvm.{}.{}", opcode.name(), self.types().display(ty));
        if matches!(opcode, Opcode::SCmp | Opcode::UCmp) {
            name = format!("{name}.{}", self.types().display(types[0]));
        }
        let mut arguments = operands.to_vec();
        if opcode.allowed_flags().contains(Flags::EDGE_POISON) {
            arguments.push(self.integer(Type::BOOLEAN, flags.contains(Flags::EDGE_POISON).into()));
        }
        let types: Vec<_> = arguments.iter().map(|&argument| self[argument].ty).collect();
        self.call_node(&name, ty, &arguments, &types)
    }

    /// The node for any instruction, with a result of type `ty`. It must have the operands that its opcode takes.
    pub fn node(&self, inst: Inst, ty: Type, operands: &[Value]) -> Node {
        let types: Vec<_> = operands.iter().map(|&operand| self[operand].ty).collect();
        match inst {
            Inst::Int(operator) if ty.is_result_of(operator.opcode, &types) => {
                Node::new(Op::Integer(operator), ty, operands)
            }
            _ => self.node_expecting(inst, ty, operands, &types),
        }
    }

    /// The value of any constant, by its structure.
    pub fn literal(&mut self, expression: Expression) -> Value {
        let ty = expression.ty;
        let constant = match &expression.form {
            Form::Integer(pattern) => Constant::Integer(*pattern),
            Form::Undef => Constant::Undef,
            Form::Poison => Constant::Poison,
            // It is not known to be non-null, because the module may declare it `extern_weak`.
            Form::Global(name) => Constant::Global { name: name.clone(), non_null: false },
            _ => Constant::Other(Arc::new(Literal::new(self.types(), expression))),
        };
        self.constant(ty, constant)
    }

    /// A node that verifies only if its operands have these types.
    fn node_expecting(&self, inst: Inst, ty: Type, operands: &[Value], types: &[Type]) -> Node {
        let (site, metadata) = (self.site(ty, types), Attributes::default());
        let summary = Summary::of(&inst, &site, &metadata, &|number| self.as_integer(operands[number]));
        let text = spell(&inst, &site);
        Node::new(Op::Opaque(Arc::new(Opaque::new(inst, &site, metadata, summary, text))), ty, operands)
    }

    fn call_node(&mut self, callee: &str, result: Type, arguments: &[Value], types: &[Type]) -> Node {
        let ty = self.intern(Shape::Function { result, parameters: types.to_vec(), variadic: false });
        let call = Call { intrinsic: Intrinsic::named(callee), ..Call::new(Interface::plain(ty, arguments.len())) };
        let callee = self.literal(Expression { ty: Type::POINTER, form: Form::Global(spelled(callee)) });
        let (operands, types) = ([arguments, &[callee]].concat(), [types, &[Type::POINTER]].concat());
        self.node_expecting(Inst::Call(Box::new(call)), result, &operands, &types)
    }
}

fn spelled(name: &str) -> Arc<str> {
    name::of_bytes(name.as_bytes()).into()
}
