//! The types, constants and instructions of two modules, in a form in which equal ones mean the same.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use thimble_certificate::simulation::Side;
use thimble_ir::{Expression, Form, Function, Inst, Module, Shape, Type, Types, Value};
use thimble_semantics::{CallForm, Cast, FastMath, Intrinsic, Tail};

use super::addresses::Addresses;
use super::linking::module_flag;
use super::respelling::respelled;

/// A constant, or an instruction without its operands and metadata. Its types are those of [`Modules::types`].
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) enum Canonical {
    Constant(Expression),
    /// A call says nothing here of its callee, which is compared as an operand.
    Instruction {
        inst: Inst,
        result: Type,
        operands: Vec<Type>,
    },
    /// A phi with fast-math flags, as an operation on its input.
    Phi(FastMath, Type),
}

impl Canonical {
    /// Whether `new` is the same, but for promises that it has lost.
    pub fn allows(&self, new: &Self) -> bool {
        match (self, new) {
            (
                Self::Instruction { inst, result, operands },
                Self::Instruction { inst: new, result: same, operands: alike },
            ) => (result, operands) == (same, alike) && new.refines(inst, |_| false),
            (Self::Phi(flags, ty), Self::Phi(kept, same)) => ty == same && flags.contains(*kept),
            _ => self == new,
        }
    }
}

/// For each function, the labels that a `blockaddress` names, numbered by their first appearance.
type Labels = FxHashMap<Arc<str>, FxHashMap<Arc<str>, usize>>;

/// An original module and a result, with one table for the types of both.
pub(super) struct Modules<'m> {
    modules: [Cow<'m, Module>; 2],
    /// Types by their structure alone, in the original's data layout.
    pub types: Types,
    imports: [Box<dyn Fn(Type) -> Type + Send + Sync>; 2],
    labels: [Labels; 2],
    /// Whether the loader may replace a definition that is not bound within its module.
    pub may_interpose: bool,
    addresses: OnceLock<Addresses>,
}

impl std::ops::Index<Side> for Modules<'_> {
    type Output = Module;

    fn index(&self, side: Side) -> &Module {
        &self.modules[side as usize]
    }
}

impl<'m> Modules<'m> {
    pub fn new([before, after]: [&'m Module; 2]) -> Self {
        let original = match respelled(before, after) {
            Cow::Borrowed(module) => module.refreshed(),
            Cow::Owned(module) => Cow::Owned(module.refreshed().into_owned()),
        };
        let (modules, mut types) = ([original, after.refreshed()], Types::starting());
        let imports = modules.each_ref().map(|module| Box::new(types.import(module.types())) as Box<_>);
        types.set_data_layout(modules[0].types().data_layout().clone());
        types.lay_out();
        let labels = modules.each_ref().map(|module| number_labels(module));
        let mut flags = modules.iter().filter_map(|module| module_flag(module, "SemanticInterposition"));
        let may_interpose = flags.any(|flag| flag.as_integer() != Some(0));
        Self { modules, types, imports, labels, may_interpose, addresses: OnceLock::new() }
    }

    /// What the result does with the addresses of its globals.
    pub fn addresses(&self) -> &Addresses {
        self.addresses.get_or_init(|| Addresses::new(&self[Side::After], &self[Side::Before]))
    }

    /// What gives the common type for each of one module's.
    pub fn import(&self, side: Side) -> impl Fn(Type) -> Type {
        &self.imports[side as usize]
    }

    /// The number that both modules give the address of a function's block.
    pub fn label_number(&self, side: Side, function: &str, label: &str) -> Option<usize> {
        self.labels[side as usize].get(function)?.get(label).copied()
    }

    /// An opaque instruction or a phi with flags, or a constant that is not the address of one of the function's blocks.
    pub fn canonical(&self, side: Side, function: &Function, value: Value) -> Canonical {
        let (node, import) = (&function[value], self.import(side));
        if let Some(opaque) = node.opaque() {
            let mut inst = opaque.inst().map_types(&import);
            if let Inst::Call(call) = &mut inst {
                call.callee = None;
                // `tail` has no meaning on an intrinsic that only computes a value.
                if call.form == CallForm::Call(Some(Tail::May)) && call.intrinsic.is_some_and(Intrinsic::only_computes)
                {
                    call.form = CallForm::Call(None);
                }
            }
            let operands = opaque.operand_types().iter().map(|&ty| import(ty)).collect();
            return Canonical::Instruction { inst, result: import(node.ty), operands };
        }
        match function.expression(value) {
            Some(expression) => Canonical::Constant(self.constant(side, &expression)),
            None => Canonical::Phi(node.attachments.fast_math(), import(node.ty)),
        }
    }

    /// A constant in its shortest form.
    pub fn constant(&self, side: Side, expression: &Expression) -> Expression {
        let Expression { ty, form } = expression.map_parts(&self.import(side), &mut |part| self.constant(side, part));
        let form = match form {
            Form::BlockAddress { function, label } => {
                let number = self.label_number(side, &function, &label);
                Form::BlockAddress {
                    function,
                    label: number.map_or_else(|| format!("%{label}"), |it| it.to_string()).into(),
                }
            }
            Form::Operation { inst, mut operands, in_range: None } if changes_nothing(&inst, ty, &operands) => {
                operands.swap_remove(0).form
            }
            Form::Zero if self.types.float_format(ty).is_some() => Form::Float(0),
            Form::Bytes(bytes) if bytes.iter().all(|&byte| byte == 0) => Form::Zero,
            Form::Splat(element) => uniform(std::slice::from_ref(&element)).unwrap_or(Form::Splat(element)),
            Form::Aggregate(elements) => uniform(&elements).unwrap_or_else(|| self.packed(ty, elements)),
            other => other,
        };
        Expression { ty, form }
    }

    /// A vector of equal elements as a splat, and an array of bytes as a string.
    fn packed(&self, ty: Type, mut elements: Vec<Expression>) -> Form {
        let byte = |element: &Expression| match (element.ty, &element.form) {
            (Type::Integer(8), &Form::Integer(pattern)) => Some(pattern as u8),
            _ => None,
        };
        match self.types.shape(ty) {
            Some(Shape::Vector { .. }) if elements.iter().all(|it| *it == elements[0]) => {
                Form::Splat(Box::new(elements.swap_remove(0)))
            }
            Some(Shape::Array { .. }) => {
                elements.iter().map(byte).collect::<Option<_>>().map_or(Form::Aggregate(elements), Form::Bytes)
            }
            _ => Form::Aggregate(elements),
        }
    }
}

/// Whether an operation gives its first operand: a `bitcast` to its own type, or a `getelementptr` by zeros.
fn changes_nothing(inst: &Inst, ty: Type, operands: &[Expression]) -> bool {
    matches!(inst, Inst::Gep(_) | Inst::Cast(Cast::Bit))
        && operands
            .split_first()
            .is_some_and(|(first, rest)| first.ty == ty && rest.iter().all(|it| it.form == Form::Integer(0)))
}

/// The single constant (`zeroinitializer`, `undef` or `poison`) that stands for all these elements, if there is one.
fn uniform(elements: &[Expression]) -> Option<Form> {
    let all = |form: Form| elements.iter().all(|element| element.form == form).then_some(form);
    let is_zero = |element: &Expression| matches!(element.form, Form::Integer(0) | Form::Float(0) | Form::Zero);
    elements.iter().all(is_zero).then_some(Form::Zero).or_else(|| all(Form::Undef)).or_else(|| all(Form::Poison))
}

fn number_labels(module: &Module) -> Labels {
    let mut functions = Labels::default();
    for global in module.globals().iter().filter(|global| global.is_defined) {
        for label in module.addressed_labels(&global.name) {
            let labels = functions.entry(global.name.clone()).or_default();
            let number = labels.len();
            labels.entry(label.clone()).or_insert(number);
        }
    }
    functions
}
