//! The `noalias` scopes of an inlined call. Each list is built in LLVM's order, because the result's must equal it.
//!
//! An access gets scopes from three places:
//!
//! 1. The callee's own scopes only hold within one call, so each expansion gets fresh copies of them.
//! 2. A `noalias` parameter becomes a scope that starts at the call. An access has it in `!alias.scope` if all its
//!    pointers are certainly based on such parameters, and in `!noalias` if none can be based on this one.
//! 3. The scopes on the call itself apply to each access in the inlined body.

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_ir::{
    Attachment, AttachmentKind, Block, Constant, Editor, Expression, Form, Function, Inst, Metadata, MetadataKind,
    MetadataNode, Module, Op, Traits, Type, Value,
};
use thimble_semantics::{Captures, Flag, Location, MemoryEffects, ModRef, Special, Typed};
use thimble_word::Opcode;

use super::{Copied, Expansion, Helper};

/// The scopes that an access belongs to, and those that it does not alias.
const KINDS: [MetadataKind; 2] = [MetadataKind::AliasScope, MetadataKind::NoAlias];
type Lists = [Vec<Metadata>; 2];

/// The metadata of a module, with new nodes.
pub struct Nodes<'m> {
    module: &'m Module,
    /// The number of the first new one.
    first: u32,
    new: Vec<MetadataNode>,
}

impl<'m> Nodes<'m> {
    pub fn new(module: &'m Module) -> Self {
        let blank = MetadataNode { is_distinct: false, contents: Metadata::Tuple([].into()) };
        let Metadata::Node(first) = module.editor().add_metadata(&blank) else { unreachable!("it gets a number") };
        Self { module, first, new: Vec::new() }
    }

    pub fn define(&self, editor: &mut Editor) {
        (self.first..).zip(&self.new).for_each(|(number, node)| editor.set_metadata(number, node));
    }

    fn elements(&self, node: &Metadata) -> Option<Vec<Metadata>> {
        match node {
            &Metadata::Node(number) if number >= self.first => {
                Some(self.new.get((number - self.first) as usize)?.contents.elements().to_vec())
            }
            _ => Some(self.module.resolved(node)?.elements().to_vec()),
        }
    }

    /// Adds a node. A distinct node has itself as its first element, as scopes and domains do.
    fn add(&mut self, is_distinct: bool, elements: &[Metadata]) -> Metadata {
        let own = Metadata::Node(self.first + self.new.len() as u32);
        let elements = is_distinct.then(|| own.clone()).into_iter().chain(elements.iter().cloned());
        self.new.push(MetadataNode { is_distinct, contents: Metadata::Tuple(elements.collect()) });
        own
    }

    fn lists(&self, function: &Function, value: Value) -> Option<Lists> {
        let list = |kind| function[value].attachments.get(kind).map_or(Some(Vec::new()), |node| self.elements(node));
        Some([list(KINDS[0])?, list(KINDS[1])?])
    }

    /// The scopes that a call of `llvm.experimental.noalias.scope.decl` declares.
    fn declared(&self, function: &Function, value: Value) -> Option<Vec<Metadata>> {
        let is_declaration = function.special(value) == Some(Special::DeclareScope);
        let Form::Metadata(list) =
            function.expression(*function[value].operands.first().filter(|_| is_declaration)?)?.form
        else {
            return None;
        };
        self.elements(&list)
    }

    /// The copy of a scope, whose domain is copied too.
    fn copy(&mut self, scope: &Metadata, copies: &mut FxHashMap<Metadata, Metadata>) -> Option<Metadata> {
        let [_, domain, name @ ..] = &self.elements(scope)?[..] else { return None };
        if !copies.contains_key(domain) {
            copies.insert(domain.clone(), self.add(true, self.elements(domain)?.get(1..)?));
        }
        let elements = [&[copies[domain].clone()], name].concat();
        Some(copies.entry(scope.clone()).or_insert_with(|| self.add(true, &elements)).clone())
    }
}

impl Expansion<'_> {
    /// Gives the copy of a callee its scopes. `block` ends where the call was.
    pub(super) fn add_scopes(&mut self, call: Value, block: Block, copy: &Copied<'_>) -> Option<()> {
        let (callee, keeps_own) = (copy.callee, self.are_all_declared(copy.callee)?);
        let parameters = self.declare_parameters(block, callee);
        // If a call has a scope in both of its lists, its accesses may still alias each other, so they inherit nothing.
        let inherited =
            self.nodes.lists(&self.function, call).filter(|[own, apart]| !own.iter().any(|it| apart.contains(it)));
        let (inherited, mut copies) = (inherited.unwrap_or_default(), FxHashMap::default());
        for (original, value) in copy.instructions() {
            let mut copied = |nodes: &mut Nodes<'_>, list: &[Metadata]| -> Option<Vec<_>> {
                list.iter().map(|scope| nodes.copy(scope, &mut copies)).collect()
            };
            if callee.special(original) == Some(Special::DeclareScope) {
                let scopes = self.nodes.declared(callee, original)?;
                let scopes = copied(&mut self.nodes, &scopes)?;
                self.function.node_mut(value).operands[0] = self.list_argument(&scopes);
            }
            let own = if keeps_own { self.nodes.lists(callee, original)? } else { Lists::default() };
            let implied = implied_scopes(callee, original, &parameters);
            let is_access =
                callee.call(original).is_some() || callee[original].traits().intersects(Traits::READS | Traits::WRITES);
            let mut attachments = callee[original].attachments.filtered(|kind| !KINDS.iter().any(|&it| kind.is(it)));
            for (side, kind) in KINDS.into_iter().enumerate().filter(|_| is_access) {
                let list =
                    [copied(&mut self.nodes, &own[side])?, implied[side].clone(), inherited[side].clone()].concat();
                if !list.is_empty() {
                    let node = self.nodes.add(false, &list);
                    attachments = attachments.with(Attachment { kind: AttachmentKind::Known(kind), node });
                }
            }
            self.function.node_mut(value).attachments = attachments;
        }
        Some(())
    }

    /// Whether the callee declares each scope that separates its accesses. An undeclared scope would span all
    /// iterations of a loop around the call.
    fn are_all_declared(&self, callee: &Function) -> Option<bool> {
        let (mut used, mut declared) = ([FxHashSet::default(), FxHashSet::default()], FxHashSet::default());
        for value in callee.all_instructions() {
            used.iter_mut().zip(self.nodes.lists(callee, value)?).for_each(|(used, list)| used.extend(list));
            declared.extend(self.nodes.declared(callee, value).unwrap_or_default());
        }
        Some(used[0].intersection(&used[1]).all(|scope| declared.contains(scope)))
    }

    /// Starts a scope for each `noalias` parameter that is used. It has the name that LLVM gives it.
    fn declare_parameters(&mut self, block: Block, callee: &Function) -> Vec<Parameter> {
        let is_exclusive =
            |it: &thimble_semantics::Attributes| it.has(Flag::NoAlias) && it.type_of(Typed::ByValue).is_none();
        let is_used = |parameter: &Value| callee.all_instructions().any(|it| callee[it].operands.contains(parameter));
        let parameters =
            callee.parameters().iter().filter(|&&it| callee.parameter_attributes(it).is_some_and(is_exclusive));
        let name = &callee.signature().name;
        let domain = self.nodes.add(true, &[Metadata::Text(name.clone())]);
        let declare = |(number, &value): (usize, &Value)| {
            let label = callee[value]
                .name
                .as_ref()
                .map_or(format!("{name}: argument {number}"), |own| format!("{name}: %{own}"));
            let scope = self.nodes.add(true, &[domain.clone(), Metadata::Text(label.into())]);
            let argument = self.list_argument(std::slice::from_ref(&scope));
            let declaration = self.helper(Helper::DeclareScope, &[argument], &[]);
            self.function.insert(block, self.function.instructions(block).len(), &[declaration]);
            Parameter { value, scope, after_capture: after_capture(callee, value) }
        };
        parameters.filter(|it| is_used(it)).enumerate().map(declare).collect()
    }

    fn list_argument(&mut self, scopes: &[Metadata]) -> Value {
        let form = Form::Metadata(self.nodes.add(false, scopes));
        self.function.literal(Expression { ty: Type::METADATA, form })
    }
}

/// A `noalias` parameter of a callee.
struct Parameter {
    value: Value,
    scope: Metadata,
    /// The instructions that may execute after a pointer that is based on it has been captured.
    after_capture: FxHashSet<Value>,
}

/// The scope lists that the `noalias` parameters of a function imply for one of its instructions.
fn implied_scopes(function: &Function, value: Value, parameters: &[Parameter]) -> Lists {
    let operands = &function[value].operands;
    let (pointers, is_confined) = match function[value].inst() {
        Some(Inst::Load(_) | Inst::Store(_)) => (Vec::from_iter(operands.last().copied()), true),
        Some(Inst::Call(call)) if call.bundles.is_empty() => {
            let pointers =
                operands[..call.arguments()].iter().filter(|&&it| matches!(function[it].ty, Type::Pointer(_)));
            // A vector or an aggregate may hold pointers too.
            let is_scalar = |&argument: &Value| matches!(function[argument].ty, Type::Integer(_) | Type::Pointer(_));
            let is_confined = call.memory().with(Location::Argument, ModRef::empty()) == MemoryEffects::NONE;
            (pointers.copied().collect(), is_confined && operands[..call.arguments()].iter().all(is_scalar))
        }
        _ => return Lists::default(),
    };
    if parameters.is_empty() {
        return Lists::default();
    }
    let roots = roots(function, pointers);
    // An untracked pointer, such as a loaded one, can only be based on a parameter after that has been captured.
    let is_identified = |&root: &Value| {
        function.allocation(root).is_some() || matches!(function[root].op, Op::Parameter(_) | Op::Constant(_))
    };
    let is_known = is_confined && roots.iter().all(is_identified);
    let is_within = is_confined && roots.iter().all(|root| parameters.iter().any(|it| it.value == *root));
    let within = parameters.iter().filter(|it| is_within && roots.contains(&it.value));
    let apart =
        parameters.iter().filter(|it| !roots.contains(&it.value) && (is_known || !it.after_capture.contains(&value)));
    [within.map(|it| it.scope.clone()).collect(), apart.map(|it| it.scope.clone()).collect()]
}

/// The operands that a pointer is directly based on, if it is a phi, a select or a `getelementptr`.
fn bases(function: &Function, value: Value) -> &[Value] {
    let node = &function[value];
    match node.op {
        _ if !matches!(node.ty, Type::Pointer(_)) => &[],
        Op::Phi => &node.operands,
        Op::Integer(operator) if operator.opcode == Opcode::Select => &node.operands[1..],
        _ if function.is_gep(value) => &node.operands[..1],
        _ => &[],
    }
}

/// The underlying objects of some pointers. `poison` and `undef` are left out, as nothing is accessed through them.
fn roots(function: &Function, mut pending: Vec<Value>) -> FxHashSet<Value> {
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if seen.insert(value) {
            pending.extend(bases(function, value));
        }
    }
    let is_void = |value| matches!(function.as_constant(value), Some(Constant::Poison | Constant::Undef));
    seen.into_iter().filter(|&value| bases(function, value).is_empty() && !is_void(value)).collect()
}

fn after_capture(function: &Function, parameter: Value) -> FxHashSet<Value> {
    let is_based = |value: Value| {
        matches!(function[value].ty, Type::Pointer(_)) && roots(function, vec![value]).contains(&parameter)
    };
    let captures = |user: Value| {
        let mut operands = function[user].operands.iter().enumerate();
        operands.any(|(number, &operand)| !keeps_in_sight(function, user, number) && is_based(operand))
    };
    let (mut after, mut pending, mut seen) = (FxHashSet::default(), Vec::new(), FxHashSet::default());
    for &block in function.blocks() {
        let rest: Vec<_> = function.code(block).skip_while(|&user| !captures(user)).collect();
        pending.extend(function.successor_blocks(block).filter(|_| !rest.is_empty()));
        after.extend(rest);
    }
    while let Some(block) = pending.pop() {
        if seen.insert(block) {
            after.extend(function.code(block));
            pending.extend(function.successor_blocks(block));
        }
    }
    after
}

/// Whether using this operand does not capture it, so that [`bases`] tracks every pointer derived from it.
fn keeps_in_sight(function: &Function, user: Value, number: usize) -> bool {
    let node = &function[user];
    match (&node.op, node.inst()) {
        (_, Some(Inst::Load(access))) => !access.is_volatile,
        (_, Some(Inst::Store(access))) => !access.is_volatile && number == 1,
        (_, Some(Inst::Call(call))) => {
            number < call.arguments() && call.interfaces().any(|it| it.parameter(number).captures() == Captures::NONE)
        }
        (Op::Integer(operator), _) if matches!(operator.opcode, Opcode::ICmp(_)) => true,
        _ => bases(function, user).contains(&node.operands[number]),
    }
}
