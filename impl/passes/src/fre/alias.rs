//! Whether a write can change the bytes that a load reads.
//!
//! It cannot if the two are at different constant offsets from one address, if their bases are different objects, if
//! one object is private and the other pointer is not derived from it, or if their `!tbaa` tags are unrelated.
//! An object is *owned* if it is an alloca or a `noalias` parameter or result, and *private* if no pointer to it is
//! ever stored, or given to a call that may keep it. Where in the function that happens is not looked at.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use thimble_ir::{AccessTag, Constant, Dominators, Function, Op, Traits, Type, Value};
use thimble_word::{Opcode, mask, to_signed};

use super::numbers::Numbers;

/// An address that is a chain of more `getelementptr`s than this is not decomposed.
const MAX_STEPS: usize = 32;

/// A base, plus each index times its stride, plus a constant. All values are leaders.
#[derive(Clone, PartialEq)]
pub(super) struct Location {
    base: Value,
    offset: i64,
    indices: SmallVec<[(Value, i64); 1]>,
}

impl Location {
    pub fn of(function: &Function, numbers: &Numbers, pointer: Value) -> Self {
        let whole = Self { base: numbers.leader(pointer), offset: 0, indices: SmallVec::new() };
        let mut location = whole.clone();
        for _ in 0..MAX_STEPS {
            let node = &function[location.base];
            let Some(offset) = function.offset(location.base) else {
                return location;
            };
            location.offset = location.offset.wrapping_add(offset.bytes);
            for &(number, stride) in &offset.strides {
                location.add(function, numbers.leader(node.operands[number]), stride);
            }
            location.base = numbers.leader(node.operands[0]);
        }
        whole
    }

    /// The values that it is computed from.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        std::iter::once(self.base).chain(self.indices.iter().map(|&(index, _)| index))
    }

    /// This location, with each of its values replaced through `rename`.
    pub fn renamed(&self, function: &Function, numbers: &Numbers, rename: impl Fn(Value) -> Value) -> Self {
        let mut location = Self::of(function, numbers, rename(self.base));
        location.offset = location.offset.wrapping_add(self.offset);
        for &(index, stride) in &self.indices {
            location.add(function, numbers.leader(rename(index)), stride);
        }
        location
    }

    fn add(&mut self, function: &Function, index: Value, stride: i64) {
        if let Some((pattern, width)) = function.as_integer(index).zip(function[index].ty.width()) {
            self.offset = self.offset.wrapping_add(stride.wrapping_mul(to_signed(pattern, width) as i64));
        } else {
            self.indices.insert(self.indices.partition_point(|&other| other < (index, stride)), (index, stride));
        }
    }
}

/// The bytes that an instruction touches.
#[derive(Clone)]
pub(super) struct Bytes {
    pub location: Location,
    pub size: Option<u64>,
    pub tag: Option<AccessTag>,
}

pub(super) struct Aliases {
    /// For each pointer, the owned object that it may be derived from. This is reliable for all private objects.
    owners: Vec<Option<Value>>,
    has_escaped: Vec<bool>,
}

impl Aliases {
    pub fn new(function: &Function, dominators: &Dominators) -> Self {
        let bound = function.value_bound();
        let mut aliases = Self { owners: vec![None; bound], has_escaped: vec![false; bound] };
        let instructions = dominators.reverse_postorder().iter().flat_map(|&block| function.instructions(block));
        let pointers = function.parameters().iter().chain(instructions);
        for &pointer in pointers.filter(|&&value| matches!(function[value].ty, Type::Pointer(_))) {
            aliases.owners[pointer.index()] = if derives(function, pointer) {
                function[pointer].operands.iter().find_map(|&operand| aliases.owner(operand))
            } else {
                function.owns(pointer).then_some(pointer)
            };
        }
        for user in function.all_instructions() {
            for (number, &operand) in function[user].operands.iter().enumerate() {
                if let Some(owner) = aliases.owner(operand)
                    && !(derives(function, user) && aliases.owner(user) == Some(owner))
                    && may_keep(function, user, number)
                {
                    aliases.has_escaped[owner.index()] = true;
                }
            }
        }
        aliases
    }

    /// Whether writing some bytes may change others.
    pub fn may_overlap(&self, function: &Function, written: &Bytes, read: &Bytes) -> bool {
        let (first, second) = (&written.location, &read.location);
        // If the addresses decide the question, they take precedence over `!tbaa`, so that simple type punning works as
        // intended.
        if first.base == second.base && first.indices == second.indices {
            return !are_apart(function, written, read);
        }
        !(self.are_different_objects(function, first.base, second.base)
            || written.tag.as_ref().zip(read.tag.as_ref()).is_some_and(|(first, second)| first.excludes(second))
            || function.is_never_written(second.base))
    }

    /// Whether an instruction that may write any memory that it can reach may change these bytes.
    pub fn may_reach(&self, function: &Function, writer: Value, read: &Bytes) -> bool {
        let (base, node) = (read.location.base, &function[writer]);
        let is_handed = || node.operands.iter().any(|&operand| self.owner(operand) == Some(base));
        let may_return_twice = node.traits().contains(Traits::NO_COPY);
        (!self.is_private(base) || may_return_twice || is_handed()) && !function.is_never_written(base)
    }

    fn owner(&self, pointer: Value) -> Option<Value> {
        self.owners.get(pointer.index()).copied().flatten()
    }

    fn is_private(&self, pointer: Value) -> bool {
        self.owner(pointer) == Some(pointer) && !self.has_escaped[pointer.index()]
    }

    fn are_different_objects(&self, function: &Function, first: Value, second: Value) -> bool {
        let is_global = |value| matches!(function.as_constant(value), Some(Constant::Global { non_null: true, .. }));
        let is_root = |value| self.owner(value) == Some(value);
        let excludes = |object: Value, other: Value| {
            let is_known = || is_root(other) || is_global(other) || matches!(function[other].op, Op::Parameter(_));
            is_root(object) && (is_known() || (self.is_private(object) && self.owner(other) != Some(object)))
        };
        let are_globals = || is_global(first) && is_global(second) && function[first].op != function[second].op;
        first != second && (excludes(first, second) || excludes(second, first) || are_globals())
    }
}

fn are_apart(function: &Function, first: &Bytes, second: &Bytes) -> bool {
    let types = function.types();
    let space = types.address_space(function[first.location.base].ty);
    let (Some(space), Some(first_size), Some(second_size)) = (space, first.size, second.size) else { return false };
    let width = types.data_layout().index_width(space).min(64) as u32;
    let ahead = |from: &Bytes, to: &Bytes| to.location.offset.wrapping_sub(from.location.offset) as u128 & mask(width);
    ahead(first, second) >= first_size.max(1).into() && ahead(second, first) >= second_size.max(1).into()
}

/// Whether a pointer points into the object of one of its operands.
fn derives(function: &Function, pointer: Value) -> bool {
    match &function[pointer].op {
        Op::Phi => true,
        Op::Integer(operator) => operator.opcode == Opcode::Select,
        Op::Opaque(_) => function.is_gep(pointer),
        _ => false,
    }
}

/// Whether an instruction may capture its operand at index `number`.
fn may_keep(function: &Function, user: Value, number: usize) -> bool {
    if let Some(call) = function.call(user) {
        return !call.leaves_no_copy(number);
    }
    match &function[user].op {
        Op::Debug(_) => false,
        Op::Integer(operator) => !matches!(operator.opcode, Opcode::ICmp(_)),
        _ => {
            function.access(user).is_none_or(|(_, access)| !access.plain || number + 1 < function[user].operands.len())
        }
    }
}
