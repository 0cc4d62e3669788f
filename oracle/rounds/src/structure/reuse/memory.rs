//! Checks what memory holds when a load executes, and whether a load may be moved to an earlier point.
//!
//! The goal "this value refines the bytes at this address" is propagated backward from the load. It is discharged at a
//! store of the value, or at a load that is the value or was replaced by it. It passes over any instruction that does
//! not clobber those bytes. At the start of a block it is phi-translated into each predecessor, and fails if it
//! mentions a non-phi value of the block. A goal that was already seen at the same place is assumed. It then refers to
//! an earlier moment, as does the claim of a replaced load, so this is an induction on time.

use std::cell::OnceCell;

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};
use thimble_certificate::Refutation;
use thimble_ir::{Block, Edge, FunctionTraits, Inst, Op, Role, Traits, Value};
use thimble_symbolic::{Address, Aliases};

use super::Round;
use crate::structure::{Result, require, same_instruction};

/// How many goals one load may raise.
const MAX_GOALS: usize = 4096;
/// How many blocks a load may move up.
const MAX_DISTANCE: usize = 256;
/// How many `getelementptr`s of a moved load's address may be computed anew.
const MAX_COPIED_STEPS: usize = 16;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Goal {
    address: Address,
    value: Value,
}

pub(super) struct Memory<'a> {
    round: &'a Round<'a>,
    aliases: Aliases<'a>,
    /// For each block, its instructions that read or write.
    accesses: Vec<OnceCell<Vec<Value>>>,
}

impl<'a> Memory<'a> {
    pub fn new(round: &'a Round<'a>) -> Self {
        Self { round, aliases: Aliases::new(round.after), accesses: vec![OnceCell::new(); round.after.block_bound()] }
    }

    /// Whether `value` refines what `load` reads.
    pub fn holds(&self, load: Value, value: Value) -> Result<bool> {
        let Round { after: function, positions, dominators, .. } = self.round;
        let Some(address) = self.plain_address(load) else { return Ok(false) };
        let start = positions.before(load);
        let (mut seen, mut pending) =
            (FxHashSet::default(), vec![(start.block, start.position, Goal { address, value })]);
        while let Some((block, position, goal)) = pending.pop() {
            let accesses = self.accesses(block);
            let earlier = &accesses[..accesses.partition_point(|&access| positions.after(access).position <= position)];
            let meets = |access: Value| self.meets(access, load, &goal);
            match earlier.iter().rfind(|&&access| meets(access) || !self.aliases.spares(access, load, &goal.address)) {
                Some(&access) if meets(access) => continue,
                None if block != function.entry() => {}
                _ => return Ok(false),
            }
            for &edge in function.incoming(block).iter().filter(|&&edge| dominators.is_reachable(function.source(edge)))
            {
                let Some(goal) = self.before_edge(&goal, edge) else { return Ok(false) };
                if seen.insert((function.source(edge), goal.clone())) {
                    pending.push((function.source(edge), u32::MAX, goal));
                }
            }
            require(seen.len() <= MAX_GOALS, Refutation::Malformed("a load is too far from its sources"))?;
        }
        Ok(true)
    }

    fn accesses(&self, block: Block) -> &[Value] {
        let function = self.round.after;
        let touches = |value: &Value| function[*value].traits().intersects(Traits::READS | Traits::WRITES);
        self.accesses[block.index()].get_or_init(|| function.code(block).filter(touches).collect())
    }

    fn plain_address(&self, access: Value) -> Option<Address> {
        let (pointer, _) = self.round.after.access(access).filter(|(_, access)| access.plain)?;
        Some(Address::of(self.round.after, pointer))
    }

    fn meets(&self, access: Value, load: Value, goal: &Goal) -> bool {
        let (function, node) = (self.round.after, &self.round.after[access]);
        let gives_value = match node.inst() {
            _ if node.attachments.with_role(Role::Unknown).next().is_some() => false,
            // `!captures` only restricts the copy in memory, so the stored value itself refines that copy.
            Some(Inst::Store(_)) => node.operands[0] == goal.value,
            Some(Inst::Load(_)) => {
                let is_shared = |attachment| function[load].attachments.has(attachment);
                let adds_no_poison = || {
                    node.promise().is_some_and(|it| it.well_defined)
                        || node.attachments.with_role(Role::Poison).all(is_shared)
                };
                self.round.resolved(access) == goal.value && adds_no_poison()
            }
            _ => false,
        };
        gives_value && self.plain_address(access).as_ref() == Some(&goal.address)
    }

    /// A goal at the start of a block, as it reads just before an edge into the block is taken.
    fn before_edge(&self, goal: &Goal, edge: Edge) -> Option<Goal> {
        let function = self.round.after;
        let renamed = |value: Value| match function.block_of(value) == Some(function.target(edge)) {
            true => function[value].is_phi().then(|| function.phi_input(value, edge)),
            false => Some(value),
        };
        let Address { base, ref indices, offset } = goal.address;
        let indices = indices.iter().map(|&(index, stride)| Some((renamed(index)?, stride))).collect::<Option<_>>()?;
        let address = Address { base: renamed(base)?, indices, offset }.normalized(function);
        // Such a phi has flags, which can make it poison where its input is not.
        let is_plain = !function[goal.value].is_phi()
            || function.block_of(goal.value) != Some(function.target(edge))
            || function[goal.value].attachments.fast_math().is_empty();
        Some(Goal { address, value: renamed(goal.value).filter(|_| is_plain)? })
    }

    /// Whether the new load `early` has undefined behaviour only if `load` would have it later. It must be the same
    /// instruction, read the same address and the same bytes, and always be followed by `load`.
    pub fn runs_ahead_of(&self, early: Value, load: Value) -> bool {
        let function = self.round.after;
        let is_original = self.round.before.block_of(load).is_some() && function.block_of(load).is_some();

        if !(is_original && function.is_load(load) && same_instruction(&function[load], &function[early])) {
            return false;
        }
        let block = self.round.positions.after(early).block;
        let is_harmless =
            |value: Value| !self.round.before.has_value(value) && !function[value].traits().contains(Traits::WRITES);
        let instructions = function.instructions(block);
        let mut rest = instructions.iter().rev().skip(1).take_while(|&&value| value != early);
        let is_on_edge =
            matches!(function[function.terminator(block)].op, Op::Jump) && rest.all(|&value| is_harmless(value));
        is_on_edge
            && !function.signature().traits.contains(FunctionTraits::SANITIZED)
            && self.way_to(function.target(function.outgoing(block)[0]), load).is_some_and(|way| {
                let (early, late) = (function[early].operands[0], function[load].operands[0]);
                self.is_computed_ahead(early, late, function.outgoing(block)[0], &way)
            })
    }

    /// The blocks from `start` to a load, if they form no cycle, always reach the load and do not clobber its bytes.
    fn way_to(&self, start: Block, load: Value) -> Option<FxHashSet<Block>> {
        let (function, address) = (self.round.after, self.plain_address(load)?);
        let last = function.block_of(load)?;
        let goes_on = |value: Value| match function[value].op {
            Op::Jump | Op::Branch | Op::Switch => true,
            _ => function.lets_loads_pass(value) && self.aliases.spares(value, load, &address),
        };
        // A block is on the stack until it is finished, so meeting an unfinished one closes a cycle.
        let (mut is_finished, mut pending) = (FxHashMap::default(), vec![(start, false)]);
        while let Some((block, is_leaving)) = pending.pop() {
            match is_finished.get(&block) {
                Some(false) if is_leaving => _ = is_finished.insert(block, true),
                Some(true) => {}
                None if is_finished.len() < MAX_DISTANCE
                    && function.code(block).take_while(|&value| value != load).all(goes_on) =>
                {
                    is_finished.insert(block, false);
                    pending.push((block, true));
                    pending
                        .extend(function.successor_blocks(block).filter(|_| block != last).map(|next| (next, false)));
                }
                _ => return None,
            }
        }
        Some(is_finished.into_keys().collect())
    }

    /// Whether `early`, evaluated before `edge`, equals what `late` will be after the blocks of `way` have run.
    fn is_computed_ahead(&self, early: Value, late: Value, edge: Edge, way: &FxHashSet<Block>) -> bool {
        let function = self.round.after;
        let (mut pending, mut steps) = (vec![(early, late)], 0);
        while let Some((early, late)) = pending.pop() {
            let is_same = match function.block_of(late).filter(|block| way.contains(block)) {
                None => early == late,
                Some(block) if function[late].is_phi() => {
                    block == function.target(edge) && function.phi_input(late, edge) == early
                }
                Some(_) => {
                    steps += 1;
                    pending
                        .extend(function[early].operands.iter().copied().zip(function[late].operands.iter().copied()));
                    function.is_gep(late) && same_instruction(&function[late], &function[early])
                }
            };
            if !is_same || steps > MAX_COPIED_STEPS {
                return false;
            }
        }
        true
    }
}
