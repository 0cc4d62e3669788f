//! Makes functions in code, for tests, generators and compilers that embed Thimble.
//!
//! It knows the types that every module has: integers, `ptr` and the floating-point formats. It takes the sizes of
//! LLVM's default data layout, in which a pointer has 64 bits.

use std::sync::Arc;

use thimble_word::{Flags, Opcode, Operator, Overflow, Predicate, mask};

use crate::verify::is_intrinsic;
use crate::{
    Access, Allocation, Block, Call, Constant, Detail, Function, FunctionTraits, Kind, Node, Op, Opaque, POINTER_WIDTH,
    Piece, Profile, Promise, Quoted, Signature, Target, Template, Traits, Type, Types, Value, ValueAttributes,
    VerifyError, name, verify,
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
        let (types, name) = (Types::standard(), spelled(name));
        let text = format!("define {} @{}({})", types.display(result), Quoted(&name), typed_holes(&types, parameters));
        let mut function = Function::new(Signature {
            name,
            result,
            promise: Promise::default(),
            traits: FunctionTraits::empty(),
            text: Template::new(text),
            parameters: vec![ValueAttributes::default(); parameters.len()],
            result_attributes: ValueAttributes::default(),
        });
        for &ty in parameters {
            function.add_parameter(Node::new(Op::Parameter(Arc::default()), ty, &[]));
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
        let mut node = self.function.call_node(&name, pair, &[left, right], Kind::WithOverflow(overflow), Traits::PURE);
        expect_types(&mut node, &[Type::Integer(width); 2]);
        let call = self.append(node);
        let mut field = |index, ty| {
            let text = format!("extractvalue {}, {index}", self.function.typed_holes(&[call]));
            self.append(self.function.opaque_node(
                text,
                Kind::ExtractValue(vec![index]),
                Traits::PURE,
                Detail::None,
                ty,
                &[call],
            ))
        };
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
        let (kind, traits) = (Kind::Call { arguments: arguments.len() }, Traits::ANYTHING);
        let node = self.function.call_node(callee, result, arguments, kind, traits);
        self.append(node)
    }

    /// A call of `llvm.assume`.
    pub fn assume(&mut self, condition: Value) {
        let mut node = self.function.call_node("llvm.assume", Type::Void, &[condition], Kind::Assume, Traits::EFFECT);
        expect_types(&mut node, &[Type::BOOLEAN]);
        self.append(node);
    }

    /// An `alloca` of one element.
    pub fn alloca(&mut self, element: Type) -> Value {
        let types = self.function.types();
        let alignment = types.alignment(element).unwrap_or(1);
        let text = format!("alloca {}, align {alignment}", types.display(element));
        let detail = Detail::Allocation(Allocation { element, size: types.stride(element), alignment });
        let mut node = self.function.opaque_node(text, Kind::Alloca, Traits::NO_COPY, detail, Type::POINTER, &[]);
        opaque_mut(&mut node).promise = Promise { intervals: vec![(1, mask(POINTER_WIDTH))], well_defined: true };
        self.append(node)
    }

    /// A plain `load` from an address that is aligned for `ty`.
    pub fn load(&mut self, ty: Type, address: Value) -> Value {
        let start = format!("load {}, ptr {}", self.function.types().display(ty), Piece::Operand(0));
        self.access(start, Kind::Load, ty, &[address])
    }

    /// A plain `store` to an address that is aligned for the value's type.
    pub fn store(&mut self, value: Value, address: Value) -> Value {
        let start = format!("store {}, ptr {}", self.function.typed_holes(&[value]), Piece::Operand(1));
        self.access(start, Kind::Store, self.function[value].ty, &[value, address])
    }

    fn access(&mut self, start: String, kind: Kind, ty: Type, operands: &[Value]) -> Value {
        let types = self.function.types();
        let access = Access { size: types.size(ty), alignment: types.alignment(ty).unwrap_or(1), plain: true };
        let (traits, result, expected) = match kind {
            Kind::Load => (Traits::READS | Traits::REPEATABLE, ty, &[Type::POINTER][..]),
            _ => (Traits::WRITES, Type::Void, &[ty, Type::POINTER][..]),
        };
        let (text, traits) = (format!("{start}, align {}", access.alignment), traits | Traits::NEEDS_NON_NULL);
        let mut node = self.function.opaque_node(text, kind, traits, Detail::Access(access), result, operands);
        expect_types(&mut node, expected);
        self.append(node)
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
        self.function.append(self.current, node)
    }
}

impl Function {
    /// The node for an operator: an instruction, or a call if LLVM has it only as an intrinsic, which the writer declares
    /// if the module does not. For the flag of a `with.overflow` intrinsic or for unfit types, it does not verify.
    pub fn operator_node(&mut self, operator: Operator, ty: Type, operands: &[Value]) -> Node {
        let Operator { opcode, flags } = operator;
        let types: Vec<_> = operands.iter().map(|&operand| self[operand].ty).collect();
        if !is_intrinsic(opcode)
            || !crate::verify::operator_fits(opcode, ty, &types)
            || !opcode.allowed_flags().contains(flags)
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
        self.call_node(&name, ty, &arguments, Kind::Intrinsic(operator), Traits::PURE)
    }

    fn call_node(&mut self, callee: &str, result: Type, arguments: &[Value], kind: Kind, traits: Traits) -> Node {
        // Whatever is called cannot be null, but the module may declare it `extern_weak`.
        let callee = self.constant(Type::POINTER, Constant::Global { name: spelled(callee), non_null: false });
        let hole = Piece::Operand(arguments.len());
        let text = format!("call {} {hole}({})", self.types().display(result), self.typed_holes(arguments));
        let attributes = ValueAttributes::default();
        let call = Call {
            arguments: vec![attributes.clone(); arguments.len()],
            result: attributes,
            fixed_arguments: None,
            limits_memory: false,
            always_returns: false,
            never_returns: false,
        };
        self.opaque_node(text, kind, traits, Detail::Call(Box::new(call)), result, &[arguments, &[callee]].concat())
    }

    fn opaque_node(
        &self,
        text: String,
        kind: Kind,
        traits: Traits,
        detail: Detail,
        ty: Type,
        operands: &[Value],
    ) -> Node {
        let operand_types = operands.iter().map(|&operand| self[operand].ty).collect();
        let opaque =
            Opaque { text: Template::new(text), kind, traits, promise: Promise::default(), detail, operand_types };
        Node::new(Op::Opaque(Arc::new(opaque)), ty, operands)
    }

    fn typed_holes(&self, operands: &[Value]) -> String {
        typed_holes(self.types(), &operands.iter().map(|&operand| self[operand].ty).collect::<Vec<_>>())
    }
}

/// `i32 <0>, ptr <1>`.
fn typed_holes(table: &Types, types: &[Type]) -> String {
    let hole = |(number, &ty)| format!("{} {}", table.display(ty), Piece::Operand(number));
    types.iter().enumerate().map(hole).collect::<Vec<_>>().join(", ")
}

fn opaque_mut(node: &mut Node) -> &mut Opaque {
    match &mut node.op {
        Op::Opaque(opaque) => Arc::make_mut(opaque),
        _ => unreachable!("the node was just made opaque"),
    }
}

/// Makes the verifier demand these types of a node's first operands.
fn expect_types(node: &mut Node, types: &[Type]) {
    opaque_mut(node).operand_types[..types.len()].copy_from_slice(types);
}

fn spelled(name: &str) -> Arc<str> {
    name::of_bytes(name.as_bytes()).into()
}
