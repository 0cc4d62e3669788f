//! Checks SSA repair: every operand must be the most recently executed copy of its original value.
//!
//! The copies of one value and the phis that merge them form a *family*. Different copies can meet at the iterated
//! dominance frontier of their blocks (the *joins*). So an operand is correct if a walk up the dominator tree from its
//! use reaches it before any other member of the family, and before any join that has no phi. The inputs of a merging
//! phi are checked like any other use.
//!
//! A block holds at most one copy of a value, so a copy that precedes its use in the same block is the latest. The
//! joins of a family can extend to the end of the function, so they are only computed if some use is not of that kind.

use std::cell::LazyCell;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use thimble_certificate::Refutation;
use thimble_ir::{Dominators, Frontiers, Function, Point, Positions, Scopes, Value};

use super::{Result, require};

#[derive(Default)]
struct Members {
    phis: Vec<Value>,
    copies: Vec<Value>,
}

pub(super) struct Copies<'a> {
    after: &'a Function,
    dominators: &'a Dominators,
    /// For each instruction of the result, the original that it copies or joins, and whether it joins.
    originals: Vec<Option<(Value, bool)>>,
    /// For each original, how many members its family has.
    sizes: Vec<u32>,
}

impl<'a> Copies<'a> {
    pub fn new(
        before: &Function,
        after: &'a Function,
        dominators: &'a Dominators,
        phis: &[(Value, Value)],
    ) -> Result<Self> {
        let mut copies = Self {
            after,
            dominators,
            originals: vec![None; after.value_bound()],
            sizes: vec![0; before.value_bound()],
        };
        for &(phi, original) in phis {
            let is_plain_phi =
                after.block_of(phi).is_some() && after[phi].is_phi() && after[phi].attachments.iter().next().is_none();
            let is_sound = is_plain_phi && before.block_of(original).is_some() && before[original].ty == after[phi].ty;
            require(is_sound, Refutation::Malformed("a repair is no plain phi, or has no original"))?;
            copies.originals[phi.index()] = Some((original, true));
            copies.sizes[original.index()] += 1;
        }
        Ok(copies)
    }

    pub fn is_repair(&self, value: Value) -> bool {
        self.originals[value.index()].is_some_and(|(_, joins)| joins)
    }

    pub fn pair(&mut self, copy: Value, original: Value) {
        self.originals[copy.index()] = Some((original, false));
        self.sizes[original.index()] += 1;
    }

    /// Checks all operands in reachable blocks, once all their instructions are paired. `expected` gives the original
    /// instruction that an operand stands for, from the user, its original and the operand's number.
    pub fn check_uses(&self, expected: impl Fn(Value, Value, usize) -> Result<Option<Value>>) -> Result {
        let after = self.after;
        let positions = Positions::new(after);
        let (members, frontiers) = (self.members(), LazyCell::new(|| Frontiers::new(after, self.dominators)));
        let mut families = FxHashMap::default();
        for (user, (original, joins)) in self.reachable_code() {
            for (number, &operand) in after[user].operands.iter().enumerate() {
                let Some(point) = self.point_of_use(&positions, user, number) else { continue };
                let Some(wanted) = (if joins { Some(original) } else { expected(user, original, number)? }) else {
                    continue;
                };
                let (is_copy, place) =
                    (self.originals[operand.index()] == Some((wanted, false)), positions.after(operand));
                let is_latest = match members.get(&wanted) {
                    _ if is_copy && place.block == point.block && place.position <= point.position => true,
                    Some(members) => {
                        let family =
                            families.entry(wanted).or_insert_with(|| self.family(members, &positions, &frontiers));
                        family.visible(self.dominators, point).next() == Some(&Some(operand))
                    }
                    // The only copy dominates its uses, as the function is valid.
                    None => is_copy,
                };
                require(is_latest, Refutation::WrongOperand { user, operand })?;
            }
        }
        Ok(())
    }

    fn reachable_code(&self) -> impl Iterator<Item = (Value, (Value, bool))> {
        let values = self.dominators.reverse_postorder().iter().flat_map(|&block| self.after.code(block));
        values.map(|value| (value, self.originals[value.index()].expect("all reachable code is paired")))
    }

    fn point_of_use(&self, positions: &Positions, user: Value, number: usize) -> Option<Point> {
        let point = positions.before(user);
        if !self.after[user].is_phi() {
            return Some(point);
        }
        let source = self.after.source(self.after.incoming(point.block)[number]);
        self.dominators.is_reachable(source).then(|| Point::end(source))
    }

    /// The members of each family that has several.
    fn members(&self) -> FxHashMap<Value, Members> {
        let mut members = FxHashMap::<Value, Members>::default();
        for (value, (original, joins)) in
            self.reachable_code().filter(|(_, (original, _))| self.sizes[original.index()] > 1)
        {
            let Members { phis, copies } = members.entry(original).or_default();
            if joins { phis.push(value) } else { copies.push(value) }
        }
        members
    }

    /// Each member of a family at its point, and `None` at each join.
    fn family(
        &self,
        Members { phis, copies }: &Members,
        positions: &Positions,
        frontiers: &Frontiers,
    ) -> Scopes<Option<Value>> {
        let blocks: Vec<_> = copies.iter().map(|&copy| positions.after(copy).block).collect();
        let joins = frontiers.joins(&blocks).into_iter().map(|join| (Point::start(join), None));
        // At the start of a block, a merging phi shadows the join's `None`, and a copied phi shadows both.
        let members = phis.iter().chain(copies).map(|&member| (positions.after(member), Some(member)));
        Scopes::new(self.dominators, joins.chain(members))
    }
}
