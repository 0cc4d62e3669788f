//! The edits ("trims") that each remove one annotation from a module: an attribute, a flag or a target line.

use std::collections::BTreeMap;
use std::sync::Arc;

use thimble_ir::{
    AttachmentKind, Expression, Form, Function, Global, Inst, Marker, Module, Op, Property, Role, Symbol, Value,
};
use thimble_semantics::{Attribute, Attributes, CallForm, FastMath, Flag, GepFlags, Interface, Tail};
use thimble_word::Flags;

const MARKERS: [Marker; 3] = [Marker::DsoLocal, Marker::UnnamedAddress, Marker::LocalUnnamedAddress];

pub(super) enum Trim {
    Line(Symbol),
    Property(Arc<str>, Property),
    /// Removes a metadata attachment from an instruction of the function with this index.
    Attachment(usize, Value, AttachmentKind),
    /// Removes an attribute from a function. Its calls must match its ABI, so they lose an ABI attribute too.
    Header(Arc<str>, Statement),
    /// Removes a flag or attribute from an instruction of the function with this index.
    Instruction(usize, Value, Decoration),
}

/// An attribute, or a group of attributes, of a function or a call.
#[derive(Clone)]
pub(super) enum Statement {
    /// All attributes of the function as a whole.
    Group,
    Function(Attribute),
    /// An attribute of the result, which is number 0, or of a parameter.
    Value(usize, Attribute),
}

pub(super) enum Decoration {
    Statement(Statement),
    Flag(Flags),
    AddressFlag(GepFlags),
    FastMath(FastMath),
    Volatile,
    Tail,
}

/// All trims that may apply to a module, starting from the end of the module.
pub(super) fn all(module: &Module) -> Vec<Trim> {
    let mut trims = Vec::new();
    for (number, function) in module.functions().iter().enumerate().rev() {
        for value in function.all_instructions() {
            trims.extend(decorations(function, value).into_iter().map(|it| Trim::Instruction(number, value, it)));
            trims.extend(function[value].attachments.iter().map(|it| Trim::Attachment(number, value, it.kind.clone())));
        }
    }
    for global in module.globals().iter().rev() {
        let (name, stated) = (&global.name, global.interface.iter().flat_map(|interface| statements(interface)));
        trims.extend(stated.map(|statement| Trim::Header(name.clone(), statement)));
        let can_go = |it: &&Property| match it {
            Property::Marker(marker) => MARKERS.contains(marker),
            Property::Companion(..) => true,
            Property::Setting(..) | Property::Attribute(_) => false,
        };
        trims.extend(global.properties.iter().filter(can_go).map(|it| Trim::Property(name.clone(), it.clone())));
    }
    let (lines, editor) =
        ([Symbol::NamedNode("llvm.module.flags".into()), Symbol::Triple, Symbol::DataLayout], module.editor());
    trims.extend(lines.into_iter().filter(|line| editor.has(line)).map(Trim::Line));
    trims
}

fn statements(interface: &Interface) -> Vec<Statement> {
    let can_go =
        |it: &Attribute| it.role().can_be_lost() || matches!(it, Attribute::Flag(Flag::ZeroExtend | Flag::SignExtend));
    let mut all = Vec::from_iter((!interface.function.is_empty()).then_some(Statement::Group));
    all.extend(interface.function.iter().map(Statement::Function));
    for (number, attributes) in interface.values().enumerate() {
        all.extend(attributes.iter().filter(can_go).map(|attribute| Statement::Value(number, attribute)));
    }
    all
}

fn decorations(function: &Function, value: Value) -> Vec<Decoration> {
    let mut all = vec![Decoration::Volatile, Decoration::Tail];
    all.extend([GepFlags::NUW, GepFlags::INBOUNDS].map(Decoration::AddressFlag));
    all.extend(FastMath::all().iter().map(Decoration::FastMath));
    all.extend(Flags::all().iter().map(Decoration::Flag));
    all.extend(function.call(value).iter().flat_map(|call| statements(&call.site)).map(Decoration::Statement));
    all.retain(|it| it.taken_from_instruction(function, value).is_some() || !it.operands(function, value).is_empty());
    all
}

impl Statement {
    fn take_from(&self, interface: &mut Interface) {
        let (attributes, unwanted) = match self {
            Self::Group => return interface.function = Attributes::default(),
            Self::Function(attribute) => (Some(&mut interface.function), attribute),
            Self::Value(0, attribute) => (Some(&mut interface.result), attribute),
            Self::Value(number, attribute) => (interface.parameters.get_mut(number - 1), attribute),
        };
        if let Some(attributes) = attributes {
            *attributes = attributes.iter().filter(|it| it != unwanted).collect();
        }
    }
}

impl Decoration {
    /// The instruction without this decoration, or `None` if it does not have it.
    fn taken_from(&self, old: &Inst) -> Option<Inst> {
        let mut new = old.clone();
        match (self, &mut new) {
            (Self::Statement(statement), Inst::Call(call)) => statement.take_from(&mut call.site),
            (Self::Flag(flag), Inst::Int(operator)) => operator.flags -= *flag,
            (Self::AddressFlag(flag), Inst::Gep(gep)) => gep.flags -= *flag,
            (Self::FastMath(flag), Inst::Float(_, flags) | Inst::FloatCompare(_, flags) | Inst::FloatSelect(flags)) => {
                *flags -= *flag
            }
            (Self::FastMath(flag), Inst::Call(call)) => call.fast_math -= *flag,
            (
                Self::Volatile,
                Inst::Load(access)
                | Inst::Store(access)
                | Inst::Update(_, access)
                | Inst::CompareExchange { access, .. },
            ) => access.is_volatile = false,
            (Self::Tail, Inst::Call(call)) if call.form == CallForm::Call(Some(Tail::May)) => {
                call.form = CallForm::Call(None)
            }
            _ => {}
        }
        (new != *old).then_some(new)
    }

    fn taken_from_instruction(&self, function: &Function, value: Value) -> Option<Inst> {
        match &function[value].op {
            Op::Integer(operator) => self.taken_from(&Inst::Int(*operator)),
            _ => self.taken_from(function[value].inst()?),
        }
    }

    /// The constant operands that have this decoration: the index of each, and the constant with the decoration
    /// removed.
    fn operands(&self, function: &Function, value: Value) -> Vec<(usize, Expression)> {
        let trimmed = |(number, &operand): (usize, &Value)| {
            let mut constant = function.expression(operand)?;
            let Form::Operation { inst, .. } = &mut constant.form else { return None };
            **inst = self.taken_from(inst)?;
            Some((number, constant))
        };
        function[value].operands.iter().enumerate().filter_map(trimmed).collect()
    }

    /// Removes this decoration, and returns whether the instruction or one of its constants had it.
    fn take_from(&self, function: &mut Function, value: Value) -> bool {
        let (inst, operands) = (self.taken_from_instruction(function, value), self.operands(function, value));
        let had_it = inst.is_some() || !operands.is_empty();
        for (number, constant) in operands {
            function.node_mut(value).operands[number] = function.literal(constant);
        }
        if let Some(inst) = inst {
            function.node_mut(value).op = function.node(inst, function[value].ty, &function[value].operands).op;
        }
        had_it
    }
}

/// A module with some trims made.
#[derive(Clone)]
pub(super) struct Trimmed {
    module: Module,
    changed: BTreeMap<Arc<str>, Global>,
    removed: Vec<Symbol>,
}

impl Trimmed {
    pub fn new(module: Module) -> Self {
        Self { module, changed: BTreeMap::new(), removed: Vec::new() }
    }

    /// Applies a trim. Returns false if an earlier trim has already removed the same thing.
    pub fn apply(&mut self, trim: &Trim) -> bool {
        match trim {
            Trim::Line(symbol) => {
                self.removed.push(symbol.clone());
                true
            }
            Trim::Property(name, property) => self.change(name, |global| global.properties.retain(|it| it != property)),
            Trim::Attachment(function, value, kind) => {
                let attachments = &mut self.module.functions_mut()[*function].node_mut(*value).attachments;
                *attachments = attachments.filtered(|own| own != kind);
                true
            }
            Trim::Header(name, statement) => {
                if matches!(statement, Statement::Value(_, attribute) if attribute.role() == Role::Abi) {
                    self.take_from_calls(name, &Decoration::Statement(statement.clone()));
                }
                self.change(name, |global| {
                    global.interface.iter_mut().for_each(|interface| statement.take_from(Arc::make_mut(interface)))
                })
            }
            Trim::Instruction(function, value, decoration) => {
                decoration.take_from(&mut self.module.functions_mut()[*function], *value)
            }
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut editor = self.module.editor();
        self.changed.values().for_each(|global| editor.set_global(global));
        self.removed.iter().for_each(|symbol| editor.remove(symbol));
        editor.to_bytes()
    }

    fn change(&mut self, name: &Arc<str>, change: impl FnOnce(&mut Global)) -> bool {
        let Some(old) = self.changed.get(name).or(self.module.global(name)) else { return false };
        let mut new = old.clone();
        change(&mut new);
        let differs = new != *old;
        self.changed.extend(differs.then(|| (name.clone(), new)));
        differs
    }

    fn take_from_calls(&mut self, callee: &Arc<str>, decoration: &Decoration) {
        for function in self.module.functions_mut() {
            let calls = function.all_instructions().filter(|&value| function.callee_name(value) == Some(callee));
            for call in calls.collect::<Vec<_>>() {
                decoration.take_from(function, call);
            }
        }
    }
}
