//! Whether an instruction of the result does what one of the original does.

use thimble_certificate::simulation::{Effort, ObstacleKind, Path, Place, Side, Symbol};
use thimble_ir::{Function, Op, Promise, Role, Traits, Type, Value};
use thimble_semantics::{Attribute, Attributes, Flag, Special};
use thimble_word::{Opcode, Predicate};

use crate::SymbolicPath;
use crate::accesses::Access;
use crate::address::Extent;
use crate::assumptions::demanded_bytes;
use crate::comparison::is_of_value;
use crate::objects::Object;
use crate::path::require;

impl SymbolicPath<'_> {
    /// Checks that an instruction of the result refines one of the original, on the operands that each has or had.
    pub(super) fn check_match(
        &self,
        [old, new]: Place,
        operands: [&[Symbol]; 2],
        effort: Effort,
    ) -> Result<(), ObstacleKind> {
        let (context, [before, after]) = (&self.start.context, self.start.context.pair.functions());
        let node = &after[new];
        let may_gain_tail = || context.is_apart_from_frame(Side::After, new);
        let is_same = match (&before[old].op, &node.op) {
            (Op::Return, Op::Return) => operands[0].len() == operands[1].len(),
            (Op::Integer(operator), Op::Integer(same)) => operator == same && before[old].ty.width() == node.ty.width(),
            _ => context.pair.matches([old, new], may_gain_tail) && self.has_same_labels(old, new),
        };
        require(is_same && self.lives_as_long([old, new]), ObstacleKind::Unmatched)?;
        for (number, (&worse, &better)) in operands[0].iter().zip(operands[1]).enumerate() {
            let is_refined = before[before[old].operands[number]].ty == Type::METADATA
                || self.is_as_good([old, new], number, [worse, better], effort)
                || before.call(old).is_some_and(|call| call.arguments() == number && !call.is_assembly)
                    && self.is_same_callee([old, new], [worse, better], effort);
            require(is_refined && self.keeps_constant([old, new], number), ObstacleKind::Operand(number))?;
        }
        if before.allocation(old).is_some() && self.track(Side::After).has_marker(new) {
            context.marked_partners.borrow_mut().insert(old);
        }
        let is_scope = before.special(old) == Some(Special::DeclareScope);
        let is_unique = before.call(old).is_some() && before[old].traits().contains(Traits::NO_COPY) && !is_scope;
        require(!is_unique || *context.partners.borrow_mut().entry(old).or_insert(new) == new, ObstacleKind::Unmatched)
    }

    /// Whether two callees are well defined and equal, which suffices because a call depends only on the address. A
    /// function that only the result declares is excluded, since it could have any attributes. So is a direct call in
    /// the original, since what its callee's declaration requires of the call must not be lost.
    fn is_same_callee(&self, [old, new]: Place, pointers: [Symbol; 2], effort: Effort) -> bool {
        let (world, pair) = (&self.start.context.world, &self.start.context.pair);
        world.pointers_are_addresses
            && pair.functions()[0].callee_name(old).is_none()
            && pair.functions()[1].callee_name(new).is_none_or(|name| pair.has_global(Side::Before, name))
            && self.holds_exactly(self.start.operate(Opcode::ICmp(Predicate::Eq), 1, &pointers), 1, effort)
    }

    /// Whether an operand of the result refines the original's, taking each instruction's attributes into account.
    fn is_as_good(&self, place: Place, number: usize, [worse, better]: [Symbol; 2], effort: Effort) -> bool {
        let [before, after] = self.start.context.pair.functions();
        let gains = gains([before, after], place, number);
        let demands = [0, 1].map(|side| demand([before, after][side], place[side], number));
        let is_demanded = match after[place[1]].op {
            _ if self.pattern(worse).is_some() && worse != better => true,
            Op::Return => !demands[1].is_empty() && demands[1] != demands[0],
            _ => gains.iter().any(|it| matches!(it, Attribute::Flag(Flag::NonNull) | Attribute::Range { .. })),
        };
        let [old, new] = [(worse, &demands[0]), (better, &demands[1])]
            .map(|(symbol, demand)| if is_demanded { self.start.restricted(symbol, demand) } else { symbol });
        let is_kept = |gain: &Attribute| match *gain {
            Attribute::Flag(Flag::NonNull) | Attribute::Range { .. } => !demands[1].is_empty(),
            Attribute::Align(bytes) => self.is_aligned(place[0], number, worse, bytes),
            Attribute::Flag(Flag::NoUndef) => self.is_well_defined(place, number, [worse, better], effort),
            Attribute::Dereferenceable(bytes) => {
                self.is_well_defined(place, number, [worse, better], effort)
                    && self.is_dereferenceable(place[0], number, worse, bytes, effort)
            }
            _ => false,
        };
        self.ask(effort, |inquiry| inquiry.refines(new, old)) && gains.iter().all(is_kept)
    }

    /// An argument of the original, as an access of so many bytes.
    fn argument(&self, old: Value, number: usize, pointer: Symbol, bytes: u64) -> Option<Access> {
        let ty = self.start.context.pair.type_of(Side::Before, self.track(Side::Before).function[old].operands[number]);
        let location =
            matches!(ty, Type::Pointer(_)).then(|| self.start.locate(pointer, ty, Extent::of(Some(bytes))))?;
        Some(Access {
            instruction: old,
            pointer,
            location,
            alignment: 1,
            is_write: false,
            contents: None,
            is_in_scope: false,
        })
    }

    /// Whether an argument of the original is either poison or aligned to `bytes`.
    fn is_aligned(&self, old: Value, number: usize, pointer: Symbol, bytes: u64) -> bool {
        let is_steady = self.start.symbols.borrow()[pointer].is_steady || self.knowledge.has_settled(pointer);
        let known = self.argument(old, number, pointer, 0).filter(|_| is_steady).map(|it| self.alignment(it.location));
        bytes <= known.unwrap_or(1)
    }

    /// A load may read a dead alloca, but a `dereferenceable` pointer may not point to one.
    pub(super) fn may_be_dead_alloca(&self, pointer: Symbol) -> bool {
        let has_marker =
            |it: &Object| matches!(*it, Object::Local(owner) if self.track(Side::Before).has_marker(owner));
        self.objects(pointer).iter().any(has_marker)
    }

    fn is_dereferenceable(&self, old: Value, number: usize, pointer: Symbol, bytes: u64, effort: Effort) -> bool {
        let is_own = |it: &Access| it.instruction == old && it.pointer == pointer;
        self.argument(old, number, pointer, bytes).is_some_and(|access| {
            let is_touched =
                self.witnesses.iter().any(|it| (is_own(it) || it.is_write) && it.location.covers(access.location));
            old == self.place[0] && self.demands_bytes(access.location)
                || self.ask(effort, |inquiry| inquiry.is_settled(pointer))
                    && (is_touched || !self.may_be_dead_alloca(pointer) && self.has_room(&access, effort))
        })
    }

    /// Whether an argument of the result, which refines the original's, is neither `undef` nor poison, even after its
    /// attributes are applied.
    fn is_well_defined(&self, [old, new]: Place, number: usize, [worse, better]: [Symbol; 2], effort: Effort) -> bool {
        let [before, after] = self.start.context.pair.functions();
        let demand = demand(after, new, number);
        let is_harmless = |attribute: Attribute| match attribute {
            Attribute::Flag(Flag::NonNull) | Attribute::Range { .. } => !demand.is_empty(),
            Attribute::Align(bytes) => self.is_aligned(old, number, worse, bytes),
            _ => attribute.role() != Role::Poison,
        };
        let restricted = self.start.restricted(better, &demand);
        let is_address = matches!(before[before[old].operands[number]].ty, Type::Pointer(_));
        stated(before, old, number).is_well_defined()
            || demanded_bytes(before, &stated(before, old, number)) > 0
            || is_address && self.moves_bytes(old)
            || stated(after, new, number).iter().all(is_harmless)
                && self.ask(effort, |inquiry| inquiry.is_settled(worse) && inquiry.is_settled(restricted))
    }

    /// Whether the result's alloca lives at least as long as the original's. A `llvm.lifetime.start` makes an alloca
    /// dead initially, and only static allocas are safe from `llvm.stackrestore`.
    fn lives_as_long(&self, [old, new]: Place) -> bool {
        let [before, after] = Side::BOTH.map(|side| self.track(side));
        (before.begins_dead(old) || !after.begins_dead(new)) && (after.is_static(new) || !before.is_static(old))
    }

    /// Whether a constant operand is preserved where its form matters: a lifetime marker ignores `poison`, and
    /// `llvm.is.constant` is true of a literal. Replacing such an operand by a refining value is not a refinement.
    fn keeps_constant(&self, place: Place, operand: usize) -> bool {
        let [old, new] = Side::BOTH.map(|side| {
            let function = self.track(side).function;
            let value = function[place[side as usize]].operands[operand];
            let is_constant = function.as_constant(value).is_some() && function[value].ty != Type::METADATA;
            is_constant.then(|| self.symbol(side, value))
        });
        let is_fixed = self.track(Side::Before).function[place[0]].traits().contains(Traits::FIXED_OPERANDS);
        !is_fixed || old.is_none() || old == new
    }

    /// Whether the successors of an `indirectbr` or `callbr` match. They are selected by block address, not by
    /// position.
    fn has_same_labels(&self, old: Value, new: Value) -> bool {
        let addresses = |side: Side, terminator: Value| {
            let (track, pair) = (self.track(side), &self.start.context.pair);
            let is_indirect = track.function[terminator].traits().contains(Traits::FIXED_EDGES);
            let successors = track.function.successors(track.block_of(terminator)).iter().filter(move |_| is_indirect);
            successors.map(move |successor| pair.address_number(side, track.function.target(successor.edge)))
        };
        addresses(Side::Before, old).eq(addresses(Side::After, new))
    }
}

/// The attributes of an argument, from both the call site and the callee.
fn stated(function: &Function, call: Value, number: usize) -> Attributes {
    let interfaces =
        function.call(call).filter(|call| number < call.arguments()).into_iter().flat_map(|it| it.interfaces());
    interfaces.fold(Attributes::default(), |all, it| all.and(it.parameter(number)))
}

/// The attributes about an argument's value that the result's call has and the original's does not imply.
fn gains([before, after]: [&Function; 2], [old, new]: Place, number: usize) -> Vec<Attribute> {
    let Some(kept) = after.call(new).map(|call| call.site.parameter(number)).filter(|it| !it.is_empty()) else {
        return Vec::new();
    };
    let given = stated(before, old, number);
    kept.iter().filter(|it| is_of_value(it) && !given.implies(it)).collect()
}

/// The intervals outside which `range` or `nonnull` makes an argument or a returned value poison, if there are any.
fn demand(function: &Function, instruction: Value, number: usize) -> Vec<(u128, u128)> {
    if function[instruction].op == Op::Return {
        return function.signature().promise.intervals.clone();
    }
    let is_demand = |it: &Attribute| matches!(it, Attribute::Flag(Flag::NonNull) | Attribute::Range { .. });
    let stated = stated(function, instruction, number);
    let demands =
        stated.iter().filter(is_demand).fold(Attributes::default(), |all, it| all.and(&[it].into_iter().collect()));
    Promise::of(&demands, &function.site(function[function[instruction].operands[number]].ty, &[])).intervals
}
