//! Alias analysis: which objects a pointer may point into, and so which bytes an instruction cannot modify.
//!
//! Some rules rely on the original's `noalias` attributes and `!tbaa` tags. Violating those is undefined behaviour only
//! for accesses that really happen, so these rules need a [`Voucher`] for each of the two locations.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};
use thimble_certificate::simulation::{Effort, Side, Symbol};
use thimble_ir::{Constant, GlobalKind, Inst, Op, Traits, Type, Value};
use thimble_semantics::{
    AccessTag, Attributes, Call, Flag, Intrinsic, Location as Kind, ModRef, Ordering, Special, Typed,
};
use thimble_word::{Opcode, mask};

use crate::SymbolicPath;
use crate::address::{Extent, Location};
use crate::sampling::Bound;
use crate::symbol::{Form, Identity, Source, Unknown};

/// A pointer with more sources than this may be based on anything.
const MAX_SOURCES: usize = 32;

/// Evidence that the original accesses a location, or has undefined behaviour before that matters. It holds the `!tbaa`
/// tag of the access, if there is one.
#[derive(Clone, Copy)]
pub(super) struct Voucher<'a>(pub Option<&'a AccessTag>);

/// A location, with its voucher if it has one.
pub(super) type Vouched<'a> = (Location, Option<Voucher<'a>>);

/// What a pointer is based on.
#[derive(Clone, PartialEq)]
pub(super) enum Object {
    /// An alloca or a `byval` copy, which ends with the function.
    Local(Value),
    /// The `noalias` result of a call.
    Allocated(Value),
    /// A `noalias` parameter.
    Exclusive(Value),
    /// Another parameter.
    Given,
    Global(Arc<str>),
    /// A pointer that the original got from memory, a call or an integer. It cannot point to a non-escaping object.
    Foreign,
    Anything,
}

type Objects = SmallVec<[Object; 2]>;

impl Object {
    /// The value that is initially the only pointer to the object. For a `noalias` parameter, this needs a voucher.
    fn owner(&self, is_vouched: bool) -> Option<Value> {
        match *self {
            Self::Local(owner) | Self::Allocated(owner) => Some(owner),
            Self::Exclusive(owner) => is_vouched.then_some(owner),
            Self::Given | Self::Global(_) | Self::Foreign | Self::Anything => None,
        }
    }
}

impl<'a> SymbolicPath<'a> {
    /// What a pointer may be based on.
    pub(super) fn objects(&self, pointer: Symbol) -> Objects {
        let symbols = self.start.symbols.borrow();
        let (mut objects, mut pending, mut visited) = (Objects::new(), SmallVec::<[_; 4]>::from_elem(pointer, 1), 0);
        while let Some(expression) = pending.pop().map(|symbol| &symbols[symbol].expression) {
            visited += 1;
            match &expression.form {
                _ if visited > MAX_SOURCES => return smallvec![Object::Anything],
                Form::Operation(operator) if operator.opcode == Opcode::Select => {
                    pending.extend_from_slice(&expression.operands[1..])
                }
                Form::Restricted(_) | Form::Promised(_) => pending.push(expression.operands[0]),
                form if form.address_flags().is_some() => pending.push(expression.operands[0]),
                Form::Unknown(unknown) => match &unknown.identity {
                    Identity::Numbered(_, Source::Value(value)) => objects.extend(self.objects_of_value(*value)),
                    Identity::Numbered(_, Source::Memory) => objects.push(Object::Foreign),
                    Identity::Global(name) if unknown.intervals[0].0 > 0 => objects.push(Object::Global(name.clone())),
                    _ => objects.push(Object::Anything),
                },
                _ => objects.push(Object::Anything),
            }
        }
        objects
    }

    /// What any dynamic instance of a value of the original may be based on.
    fn objects_of_value(&self, pointer: Value) -> Objects {
        let function = self.track(Side::Before).function;
        let (mut objects, mut pending, mut seen) =
            (Objects::new(), SmallVec::<[_; 4]>::from_elem(pointer, 1), FxHashSet::default());
        while let Some(value) = pending.pop() {
            let (node, attributes) = (&function[value], function.parameter_attributes(value));
            let sources = match &node.op {
                Op::Phi => &node.operands[..],
                Op::Integer(operator) if operator.opcode == Opcode::Select => &node.operands[1..],
                _ => &node.operands[..usize::from(function.is_gep(value))],
            };
            pending.extend(sources.iter().copied().filter(|&source| seen.insert(source)));
            objects.push(match (function.as_constant(value), attributes) {
                _ if seen.len() > MAX_SOURCES => return smallvec![Object::Anything],
                _ if !sources.is_empty() => continue,
                (Some(Constant::Global { name, non_null: true }), _) => Object::Global(name.clone()),
                (_, Some(attributes)) if attributes.type_of(Typed::ByValue).is_some() => Object::Local(value),
                (_, Some(attributes)) if attributes.has(Flag::NoAlias) => Object::Exclusive(value),
                (_, Some(_)) => Object::Given,
                _ if function.allocation(value).is_some() => Object::Local(value),
                _ if function.owns(value) => Object::Allocated(value),
                _ => Object::Foreign,
            });
        }
        objects
    }

    /// The attributes of the original's parameter that is the base of a location, if the base is one.
    pub(super) fn parameter_under(&self, location: Location) -> Option<&'a Attributes> {
        let Form::Unknown(unknown) = self.start.symbols.borrow().form(location.base).clone() else { return None };
        let Identity::Numbered(_, Source::Value(value)) = unknown.identity else { return None };
        self.track(Side::Before).function.parameter_attributes(value)
    }

    /// Whether two pointers cannot alias, judging by the objects that they are based on.
    pub(super) fn are_strangers(&self, first: Symbol, second: Symbol, is_vouched: bool) -> bool {
        let excludes = |one: &Object, other: &Object| match (one, one.owner(is_vouched), other) {
            (Object::Global(name), _, Object::Global(other)) => name != other,
            (_, None, _) | (_, _, Object::Anything) => false,
            (_, Some(owner), Object::Foreign) => self.start.context.aliases.is_out_of_reach(owner, &[]),
            (_, Some(_), _) => one != other,
        };
        let (ones, others) = (self.objects(first), self.objects(second));
        ones.iter().all(|one| others.iter().all(|other| excludes(one, other) || excludes(other, one)))
            || self.outgrows(first, &others)
            || self.outgrows(second, &ones)
    }

    /// Whether a pointer is known to have more bytes than each of some objects has in all.
    fn outgrows(&self, pointer: Symbol, objects: &[Object]) -> bool {
        let symbols = self.start.symbols.borrow();
        let &Form::Unknown(Unknown { bytes: bytes @ 1.., may_lack_bytes: false, .. }) = symbols.form(pointer) else {
            return false;
        };
        let size = |object: &Object| match object {
            Object::Global(name) => self.start.context.pair.final_size(name),
            _ => None,
        };
        objects.iter().all(|object| size(object).is_some_and(|size| size < bytes))
    }

    /// Whether a write to the first location leaves the second alone.
    pub(super) fn are_apart(&self, (written, writer): Vouched<'_>, (kept, voucher): Vouched<'_>) -> bool {
        self.charge(1);
        if let Some((written, kept)) = written.span_beside(kept).zip(kept.span_beside(written)) {
            return written[1] <= kept[0] || kept[1] <= written[0];
        }
        let vouchers = writer.zip(voucher);
        are_of_other_types(writer, voucher)
            || self.are_strangers(written.base, kept.base, vouchers.is_some())
            || self.is_never_written(kept, voucher)
            || self.are_far_apart(written, kept, vouchers.is_some())
    }

    /// Whether the indices of two locations with one base keep them apart.
    fn are_far_apart(&self, first: Location, second: Location, is_vouched: bool) -> bool {
        let (Extent::Bytes(first_size), Extent::Bytes(second_size)) = (first.extent, second.extent) else {
            return false;
        };
        self.start.distance(first, second).is_some_and(|(symbol, width)| {
            let intervals = [(first_size as u128, mask(width) + 1 - second_size.max(1) as u128)].into();
            self.ask(Effort::Glance, |inquiry| inquiry.holds(Bound { symbol, intervals, allows_poison: is_vouched }))
        })
    }

    pub(super) fn is_constant(&self, location: Location) -> bool {
        self.is_never_written(location, None)
    }

    fn is_never_written(&self, location: Location, voucher: Option<Voucher<'_>>) -> bool {
        self.objects(location.base).iter().all(|object| match object {
            Object::Global(name) => {
                self.start.context.pair.global(name).is_some_and(|(_, global)| global.kind == GlobalKind::Constant)
            }
            Object::Exclusive(owner) => voucher.is_some() && self.track(Side::Before).function.is_never_written(*owner),
            Object::Local(_) | Object::Allocated(_) | Object::Given | Object::Foreign | Object::Anything => false,
        })
    }

    /// Whether a location is inaccessible both to an instruction of the original and to other threads.
    pub(super) fn is_hidden_from(&self, instruction: Value, (location, voucher): Vouched<'_>) -> bool {
        let node = &self.track(Side::Before).function[instruction];
        let is_hidden = |owner: Value| self.start.context.aliases.is_out_of_reach(owner, &node.operands);
        // `setjmp` may return a second time, after any write that the function has made in between.
        !node.traits().contains(Traits::NO_COPY)
            && self.objects(location.base).iter().all(|object| object.owner(voucher.is_some()).is_some_and(is_hidden))
    }

    /// Whether an instruction of the original, which ran on some operands, has left a location as it was.
    pub(super) fn is_spared_by(&self, (instruction, operands): (Value, &[Symbol]), kept: Vouched<'_>) -> bool {
        self.charge(1);
        let is_store = self.track(Side::Before).function.access(instruction).is_some_and(|(_, access)| access.plain);
        is_store && are_of_other_types(Some(self.own_voucher(instruction)), kept.1)
            || self.is_hidden_from(instruction, kept)
            || self.is_write_protected_from(instruction, kept.0)
            || self.is_never_written(kept.0, kept.1)
            || self.touches_only_strangers(instruction, operands, kept.0, ModRef::WRITE)
            || self.only_accesses_stranger(instruction, operands, kept.0)
    }

    /// Whether a location is in the stack frame, and a call has no pointer through which it may write there. Either the
    /// call cannot access the frame at all, or the object never escapes and the call gets it only as `readonly`.
    fn is_write_protected_from(&self, instruction: Value, location: Location) -> bool {
        let (context, function) = (&self.start.context, self.track(Side::Before).function);
        let is_plain =
            |call: &&Call| call.intrinsic.is_none() && !function[instruction].traits().contains(Traits::NO_COPY);
        let Some(call) = function.call(instruction).filter(is_plain) else { return false };
        let may_write =
            |number: usize| number >= call.arguments() || !call.argument_is(number, |it| it.has(Flag::ReadOnly));
        let operands = function[instruction].operands.iter().enumerate();
        let written: SmallVec<[Value; 4]> = operands.filter(|it| may_write(it.0)).map(|it| *it.1).collect();
        self.objects(location.base).iter().all(|object| {
            matches!(*object, Object::Local(owner) if context.aliases.is_out_of_reach(owner, &written)
                || context.is_apart_from_frame(Side::Before, instruction))
        })
    }

    /// Whether an instruction is a volatile or unordered access of another object. The further effects that it may have
    /// are on state that no load can read.
    fn only_accesses_stranger(&self, instruction: Value, operands: &[Symbol], location: Location) -> bool {
        let (Some(Inst::Load(access)) | Some(Inst::Store(access))) =
            self.track(Side::Before).function[instruction].inst()
        else {
            return false;
        };
        access.atomic.as_ref().is_none_or(|atomic| atomic.ordering == Ordering::Unordered)
            && self.are_strangers(operands[operands.len() - 1], location.base, false)
    }

    /// Whether a call's accesses of kind `how` only go through arguments that cannot alias a location.
    pub(super) fn touches_only_strangers(
        &self,
        value: Value,
        operands: &[Symbol],
        location: Location,
        how: ModRef,
    ) -> bool {
        let function = self.track(Side::Before).function;
        let Some(call) = function.call(value) else { return false };
        let is_plain = call.bundles.is_empty()
            && !call.has(Flag::StrictFloat)
            && !function[value].traits().intersects(Traits::NO_COPY | Traits::FIXED_OPERANDS | Traits::BEFORE_RETURN)
            && matches!(
                call.intrinsic,
                None | Some(Intrinsic::Special(Special::MemCopy | Special::MemMove | Special::MemSet))
            );
        let elsewhere = call.memory().with(Kind::Argument, ModRef::empty()).with(Kind::Inaccessible, ModRef::empty());
        let is_harmless = |number: usize| match function[function[value].operands[number]].ty {
            Type::Integer(_) => true,
            Type::Pointer(_) => {
                let is_copied = call.argument_is(number, |it| it.type_of(Typed::ByValue).is_some());
                let is_idle = !call.memory().at(Kind::Argument).intersects(how);
                (is_idle && !is_copied) || self.are_strangers(operands[number], location.base, false)
            }
            _ => {
                let ty = self.start.context.pair.type_of(Side::Before, function[value].operands[number]);
                self.start.context.world.has_only_numbers(ty)
            }
        };
        is_plain && !elsewhere.anywhere().intersects(how) && (0..call.arguments()).all(is_harmless)
    }

    /// Whether the object of a base pointer cannot have been freed. A load from a dead alloca merely yields poison.
    pub(super) fn is_never_freed(&self, base: Symbol) -> bool {
        let track = self.track(Side::Before);
        let is_kept = |parameter: Value| {
            let attributes = track.function.parameter_attributes(parameter);
            attributes.is_some_and(|it| it.dereferenceable().max(it.dereferenceable_or_null()) > 0)
                && !self.start.context.may_be_freed(parameter)
        };
        let Form::Unknown(unknown) = self.start.symbols.borrow().form(base).clone() else { return false };
        match (unknown.identity, &self.objects(base)[..]) {
            (Identity::Global(_), [Object::Global(_)]) => true,
            (_, &[Object::Local(owner)]) => {
                track.function.allocation(owner).is_none() || track.outlives_restores(owner)
            }
            (Identity::Numbered(_, Source::Value(parameter)), _) => is_kept(parameter),
            _ => false,
        }
    }
}

/// Whether the tags of two accesses promise that they do not overlap.
fn are_of_other_types(one: Option<Voucher<'_>>, other: Option<Voucher<'_>>) -> bool {
    one.and_then(|it| it.0).zip(other.and_then(|it| it.0)).is_some_and(|(one, other)| one.excludes(other))
}

impl crate::Context<'_> {
    /// Whether an instruction of the original may free an object that it can reach, or let another thread do so.
    pub(super) fn may_free(&self, instruction: Value) -> bool {
        let function = self.tracks[0].function;
        let is_careful = |call: &Call| call.has(Flag::NoFree) && call.has(Flag::NoSync);
        function[instruction].traits().contains(Traits::WRITES)
            && !function.access(instruction).is_some_and(|(_, access)| access.plain)
            && function.overwritten(instruction).is_none()
            && !function.call(instruction).is_some_and(|call| call.intrinsic.is_none() && is_careful(call))
    }

    /// Whether the result may add a store to an alloca without violating an invariance promise or causing a data race.
    pub(super) fn is_scratch(&self, alloca: Value) -> bool {
        let function = self.tracks[0].function;
        let find =
            || function.all_instructions().filter(|&it| self.pair.promises_invariance(Side::Before, it)).collect();
        let is_elsewhere = |&access: &Value| self.aliases.is_out_of_reach(alloca, &function[access].operands);
        function.allocation(alloca).is_some()
            && self.aliases.is_out_of_reach(alloca, &[])
            && self.invariant_accesses.get_or_init(find).iter().all(is_elsewhere)
    }

    /// Whether the function may free what a parameter points to. Freeing a `noalias` object counts as writing it.
    fn may_be_freed(&self, parameter: Value) -> bool {
        let function = self.tracks[0].function;
        let reaches = |it: Value| !self.aliases.is_out_of_reach(parameter, &function[it].operands);
        let find = || {
            !function.is_never_written(parameter)
                && function.all_instructions().any(|it| self.may_free(it) && reaches(it))
        };
        *self.freed.borrow_mut().entry(parameter).or_insert_with(find)
    }
}
