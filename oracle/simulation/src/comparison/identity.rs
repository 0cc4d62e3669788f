//! Whether two bodies are the same, instruction by instruction.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_certificate::simulation::Side;
use thimble_ir::{Attachment, Block, Constant, Fragment, Function, Inst, MetadataKind, Module, Op, Role, Value};

use super::addresses::is_regular_call;
use super::canonical::{Canonical, Modules};
use super::metadata::Matcher;

/// Whether the bodies of two functions differ only in debug information.
pub(super) fn holds(modules: &Modules<'_>, mut matcher: Matcher, names: [&str; 2]) -> bool {
    match Side::BOTH.map(|side| modules[side].function(names[side as usize])) {
        [Some(before), Some(after)] => Bodies::new(modules, matcher, [before, after]).is_some_and(Bodies::are_same),
        [None, None] => are_same_fragments(modules, &mut matcher, names),
        [Some(_), None] | [None, Some(_)] => false,
    }
}

/// The globals that a function's body names.
pub(super) fn globals_named(module: &Module, name: &str) -> Vec<Arc<str>> {
    let Some(function) = module.function(name) else {
        let global = |fragment| if let Fragment::Global(name) = fragment { Some(name) } else { None };
        return module.fragments(name).into_iter().flatten().filter_map(global).collect();
    };
    let code = function.all_instructions().filter(|&value| !function[value].is_debug());
    let operands = code.flat_map(|value| function[value].operands.iter().copied());
    let (mut named, mut seen) = (Vec::new(), FxHashSet::default());
    for operand in operands {
        match function.as_constant(operand).filter(|_| seen.insert(operand)) {
            Some(Constant::Global { name, .. }) => named.push(name.clone()),
            Some(Constant::Other(literal)) => {
                literal.expression().for_each_global(&mut |name| named.push(name.clone()))
            }
            Some(Constant::Integer(_) | Constant::Undef | Constant::Poison | Constant::BlockAddress(_)) | None => {}
        }
    }
    named
}

/// Two functions whose blocks and instructions are paired by their places.
struct Bodies<'a> {
    modules: &'a Modules<'a>,
    matcher: Matcher,
    functions: [&'a Function; 2],
    blocks: FxHashMap<Block, Block>,
    values: FxHashMap<Value, Value>,
}

impl<'a> Bodies<'a> {
    /// `None` unless they have as many blocks, and each block as many instructions.
    fn new(modules: &'a Modules<'a>, matcher: Matcher, functions @ [before, after]: [&'a Function; 2]) -> Option<Self> {
        let lengths = |function: &'a Function| function.blocks().iter().map(|&block| function.code(block).count());
        lengths(before).eq(lengths(after)).then_some(())?;
        let [old, new] = functions.map(|function| function.parameters().iter().copied().chain(code(function)));
        let blocks = before.blocks().iter().copied().zip(after.blocks().iter().copied()).collect();
        Some(Self { modules, matcher, functions, blocks, values: old.zip(new).collect() })
    }

    fn are_same(mut self) -> bool {
        let [before, after] = self.functions;
        before.blocks().iter().all(|&block| self.is_same_block(block))
            && code(before).zip(code(after)).all(|(old, new)| self.are_same_instruction(old, new))
    }

    fn is_same_block(&self, old: Block) -> bool {
        let ([before, after], new) = (self.functions, self.blocks[&old]);
        let address = |side: Side, block| {
            let function = self.functions[side as usize];
            function
                .address_label(block)
                .map(|label| self.modules.label_number(side, &function.signature().name, label))
        };
        let given = before.successors(old).iter().map(|it| (self.blocks[&before.target(it.edge)], it.case, it.weight));
        given.eq(after.successors(new).iter().map(|it| (after.target(it.edge), it.case, it.weight)))
            && before.block_name(old) == after.block_name(new)
            && address(Side::Before, old) == address(Side::After, new)
    }

    fn are_same_instruction(&mut self, old: Value, new: Value) -> bool {
        let ([before, after], modules) = (self.functions, self.modules);
        let (given, kept) = (&before[old], &after[new]);
        let is_same_op = match (&given.op, &kept.op) {
            (Op::Opaque(_), Op::Opaque(_)) => are_same_opaque(modules, self.functions, [old, new]),
            (given, kept) => given == kept,
        };
        let counts = |it: &Attachment| !it.kind.is(MetadataKind::Debug) && !it.kind.is(MetadataKind::AssignId);
        is_same_op
            && given.name == kept.name
            && modules.import(Side::Before)(given.ty) == modules.import(Side::After)(kept.ty)
            && given.operands.len() == kept.operands.len()
            && self.matcher.difference(modules, [&given.attachments, &kept.attachments], counts).is_none()
            && self.have_same_operands(old, new)
    }

    fn have_same_operands(&mut self, old: Value, new: Value) -> bool {
        let [before, after] = self.functions;
        let Some(block) = before.block_of(old).filter(|_| before[old].is_phi()) else {
            return before[old]
                .operands
                .iter()
                .zip(&after[new].operands)
                .all(|(&old, &new)| self.are_same_value(old, new));
        };
        let inputs: FxHashMap<_, _> = after
            .incoming(self.blocks[&block])
            .iter()
            .map(|&edge| (after.source(edge), after.phi_input(new, edge)))
            .collect();
        before.incoming(block).iter().all(|&edge| {
            let input = inputs.get(&self.blocks[&before.source(edge)]);
            input.is_some_and(|&input| self.are_same_value(before.phi_input(old, edge), input))
        })
    }

    fn are_same_value(&mut self, old: Value, new: Value) -> bool {
        let [before, after] = self.functions;
        self.values.get(&old) == Some(&new)
            || match (before.as_constant(old), after.as_constant(new)) {
                (Some(Constant::BlockAddress(given)), Some(Constant::BlockAddress(kept))) => {
                    self.blocks[given] == *kept
                }
                _ => (before.expression(old).zip(after.expression(new)))
                    .is_some_and(|(old, new)| self.matcher.are_same_constant(self.modules, [&old, &new])),
            }
    }
}

/// Whether two opaque instructions are the same. Calls that have their callees' conventions may differ in those, which
/// are compared with the callees.
fn are_same_opaque(modules: &Modules<'_>, [before, after]: [&Function; 2], [old, new]: [Value; 2]) -> bool {
    let mut both = [modules.canonical(Side::Before, before, old), modules.canonical(Side::After, after, new)];
    for canonical in both.iter_mut().filter(|_| is_regular_call(before, old) && is_regular_call(after, new)) {
        if let Canonical::Instruction { inst: Inst::Call(call), .. } = canonical {
            call.site.convention = Default::default();
        }
    }
    both[0] == both[1]
}

fn code(function: &Function) -> impl Iterator<Item = Value> {
    function.blocks().iter().flat_map(|&block| function.code(block))
}

/// Whether two bodies that are not understood have the same tokens, and name the same things by them.
fn are_same_fragments(modules: &Modules<'_>, matcher: &mut Matcher, names: [&str; 2]) -> bool {
    let [old, new] = Side::BOTH.map(|side| modules[side].fragments(names[side as usize]));
    let [old_labels, new_labels] = Side::BOTH.map(|side| modules[side].addressed_labels(names[side as usize]));
    let [from_old, from_new] = Side::BOTH.map(|side| modules.import(side));
    let mut are_same = |pair: (&Fragment, &Fragment)| match pair {
        (Fragment::Token(_) | Fragment::Global(_), _) => pair.0 == pair.1,
        (Fragment::Type(name, old), Fragment::Type(same, new)) => name == same && from_old(*old) == from_new(*new),
        (Fragment::Attributes(old), Fragment::Attributes(new)) => old.map_types(&from_old) == new.map_types(&from_new),
        (Fragment::Metadata(old), Fragment::Metadata(new)) => matcher.are_equal(modules, [old, new], Role::Hint),
        (Fragment::Type(..) | Fragment::Attributes(_) | Fragment::Metadata(_), _) => false,
    };
    old_labels == new_labels
        && old.zip(new).is_some_and(|(old, new)| old.len() == new.len() && old.iter().zip(&new).all(&mut are_same))
}
