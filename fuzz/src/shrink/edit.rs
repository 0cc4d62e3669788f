//! The edits that make a function simpler. They may break dominance; the reader refuses such a result.

use rustc_hash::FxHashSet;
use thimble_ir::{
    Attachments, Block, Dominators, Expression, Form, Function, Inst, Node, Op, Profile, Target, Type, Value,
};
use thimble_semantics::CallForm;

/// A change to a function.
#[derive(Clone, Debug)]
pub(crate) enum Edit {
    /// The first block jumps to this successor.
    Jump(Block, Block),
    /// The block's terminator becomes a return.
    Return(Block),
    /// The block's `invoke` becomes a call and a jump.
    Call(Block),
    /// The block's switch loses this case.
    DropCase(Block, u128),
    /// An unused instruction is deleted.
    Delete(Value),
    /// An instruction is deleted, and its uses are replaced.
    Replace(Value, Substitute),
    /// An instruction reads something else in place of this operand.
    Read(Value, Value, Substitute),
    /// The block is merged into its only predecessor.
    Merge(Block),
    /// The block holds only a jump, and its predecessors are redirected to the jump's target.
    Bypass(Block),
    /// An instruction loses its flags and metadata.
    Strip(Value),
}

/// What takes the place of a value.
#[derive(Clone, Debug)]
pub(crate) enum Substitute {
    Pattern(u128),
    Constant(Expression),
    Value(Value),
}

impl Substitute {
    fn of_type(&self, function: &mut Function, ty: Type) -> Option<Value> {
        match *self {
            Self::Constant(ref constant) => Some(function.literal(constant.clone())),
            Self::Value(value) => function.has_value(value).then_some(value),
            Self::Pattern(pattern) if ty.width().is_some() => Some(function.integer(ty, pattern)),
            Self::Pattern(_) => Some(function.literal(Expression { ty, form: Form::Zero })),
        }
    }
}

impl Edit {
    /// Makes the edit, and removes what it leaves unreachable or unused. False if it does not apply any more.
    pub fn apply(&self, function: &mut Function) -> bool {
        let was_used = used_values(function);
        let applies = self.change(function).is_some();
        if applies {
            remove_unreachable(function);
            remove_orphans(function, &was_used);
        }
        applies
    }

    fn change(&self, function: &mut Function) -> Option<()> {
        match *self {
            Self::Jump(block, _)
            | Self::Return(block)
            | Self::Call(block)
            | Self::DropCase(block, _)
            | Self::Merge(block)
            | Self::Bypass(block) => function.has_block(block).then_some(())?,
            Self::Delete(value) | Self::Replace(value, _) | Self::Read(value, ..) | Self::Strip(value) => {
                function.block_of(value).map(drop)?
            }
        }
        match *self {
            Self::Jump(block, target) => {
                function.edge_between(block, target).filter(|_| function.successors(block).len() > 1)?;
                end_with(function, block, Node::new(Op::Jump, Type::Void, &[]), &[target.into()]);
            }
            Self::Return(block) => return_from(function, block)?,
            Self::Call(block) => call_in_place_of_invoke(function, block)?,
            Self::DropCase(block, case) => {
                let mut targets = function.targets(block);
                targets.remove(1 + targets.iter().skip(1).position(|target| target.case == case)?);
                function.set_targets(block, &targets, Profile::None);
            }
            Self::Delete(value) => delete(function, value),
            Self::Replace(value, ref substitute) => {
                let new = substitute.of_type(function, function[value].ty)?;
                function.map_operands(|operand| if operand == value { new } else { operand });
                delete(function, value);
            }
            Self::Read(user, old, ref substitute) => {
                let new = substitute.of_type(function, function[old].ty)?;
                *function.node_mut(user).operands.iter_mut().find(|operand| **operand == old)? = new;
            }
            Self::Merge(block) => merge(function, block)?,
            Self::Bypass(block) => bypass(function, block)?,
            Self::Strip(value) => {
                let node = function.node_mut(value);
                node.attachments = Attachments::default();
                if let Op::Integer(operator) = &mut node.op {
                    *operator = operator.opcode.into();
                }
            }
        }
        Some(())
    }
}

fn delete(function: &mut Function, value: Value) {
    if let Some(block) = function.block_of(value) {
        function.retain_instructions(block, |other| other != value);
    }
}

fn end_with(function: &mut Function, block: Block, terminator: Node, targets: &[Target]) {
    delete(function, function.terminator(block));
    function.append(block, terminator);
    function.set_targets(block, targets, Profile::None);
}

fn call_in_place_of_invoke(function: &mut Function, block: Block) -> Option<()> {
    let invoke = function.terminator(block);
    let mut call = function.call(invoke).filter(|call| call.form == CallForm::Invoke)?.clone();
    call.form = CallForm::Call(None);
    let normal = function.targets(block)[0].block;
    function.node_mut(invoke).op =
        function.node(Inst::Call(call.into()), function[invoke].ty, &function[invoke].operands).op;
    function.append(block, Node::new(Op::Jump, Type::Void, &[]));
    function.set_targets(block, &[normal.into()], Profile::None);
    Some(())
}

/// Returns the block's last value of the right type, or else zero.
fn return_from(function: &mut Function, block: Block) -> Option<()> {
    function.outgoing(block).first()?;
    let (ty, (_, body)) = (function.signature().result, function.instructions(block).split_last()?);
    let last = body.iter().copied().rfind(|&value| function[value].ty == ty);
    let result = (ty != Type::Void).then(|| last.or_else(|| Substitute::Pattern(0).of_type(function, ty))).flatten();
    end_with(function, block, Node::new(Op::Return, Type::Void, result.as_slice()), &[]);
    Some(())
}

fn merge(function: &mut Function, block: Block) -> Option<()> {
    let &[edge] = function.incoming(block) else { return None };
    let source = function.source(edge);
    if source == block || function[function.terminator(source)].op != Op::Jump || function.is_address_taken(block) {
        return None;
    }
    for phi in function.phis(block).to_vec() {
        Edit::Replace(phi, Substitute::Value(function[phi].operands[0])).change(function)?;
    }
    delete(function, function.terminator(source));
    let moved = function.take_instructions(block);
    function.insert(source, function.instructions(source).len(), &moved);
    function.set_targets(source, &[], Profile::None);
    function.move_outgoing(block, source);
    function.remove_blocks(&[block]);
    Some(())
}

/// Phis of the successor get the incoming values of this block's phis. Any other use of those makes the edit invalid.
fn bypass(function: &mut Function, block: Block) -> Option<()> {
    let (&[exit], phis) = (function.outgoing(block), function.phis(block).to_vec()) else { return None };
    let target = function.target(exit);
    let is_free = function.predecessors(block).all(|source| function.edge_between(source, target).is_none());
    if function.instructions(block).len() != phis.len() + 1 || function.incoming(block).is_empty() || !is_free {
        return None;
    }
    for edge in function.incoming(block).to_vec() {
        let resolve = |input| if phis.contains(&input) { function.phi_input(input, edge) } else { input };
        let inputs: Vec<_> =
            function.phis(target).iter().map(|&phi| (phi, resolve(function.phi_input(phi, exit)))).collect();
        function.redirect(edge, target);
        inputs.into_iter().for_each(|(phi, input)| function.set_phi_input(phi, edge, input));
    }
    Some(())
}

fn remove_unreachable(function: &mut Function) {
    let dominators = Dominators::new(function);
    let stray: Vec<_> = function.blocks().iter().copied().filter(|&block| !dominators.is_reachable(block)).collect();
    if !stray.iter().any(|&block| function.is_address_taken(block)) {
        function.remove_blocks(&stray);
    }
}

/// Removes the instructions that have lost their last user. Code that was already dead stays, because it may be what
/// triggers the failure.
fn remove_orphans(function: &mut Function, was_used: &FxHashSet<Value>) {
    let is_root =
        |value: &Value| !(function[*value].is_debug() || was_used.contains(value) && function[*value].is_removable());
    let mut pending: Vec<_> = function.all_instructions().filter(is_root).collect();
    let mut live: FxHashSet<_> = pending.iter().copied().collect();
    while let Some(value) = pending.pop() {
        pending.extend(function[value].operands.iter().filter(|&&operand| live.insert(operand)));
    }
    let is_sound = |record: Value| {
        function[record].operands.iter().all(|operand| live.contains(operand) && function.has_value(*operand))
    };
    let records: Vec<_> =
        function.all_instructions().filter(|&value| function[value].is_debug() && is_sound(value)).collect();
    live.extend(records);
    for block in function.blocks().to_vec() {
        function.retain_instructions(block, |value| live.contains(&value));
    }
}

/// The values that an instruction reads.
pub(super) fn used_values(function: &Function) -> FxHashSet<Value> {
    let users = function.all_instructions().filter(|&value| !function[value].is_debug());
    users.flat_map(|value| &function[value].operands).copied().collect()
}

/// Whether each operand is still there, so that the function can be printed.
pub(crate) fn is_closed(function: &Function) -> bool {
    function.all_instructions().flat_map(|value| &function[value].operands).all(|&operand| function.has_value(operand))
}
