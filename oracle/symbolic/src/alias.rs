//! Alias analysis: which bytes an instruction cannot modify.
//!
//! An address is a base plus scaled indices plus a constant. Every SSA value denotes its latest instance at the same
//! moment, so two addresses that differ only in the constant are exactly that far apart. An access through an undef or
//! poison address is undefined behaviour, so those cases can be ignored. The other rules are LLVM's, and each is
//! sufficient on its own:
//!
//! - An address reaches only the object that its base points to, and different objects do not overlap.
//! - An object that the function owns can only be reached by pointers derived from it, unless one of those escapes.
//! - Accesses whose `!tbaa` tags are unrelated do not overlap, or behaviour is undefined.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use thimble_ir::{Constant, Function, Op, Traits, Type, Value};
use thimble_word::{Opcode, Operator, to_signed};

/// Through how many `getelementptr`s an address is followed.
const MAX_STEPS: usize = 256;

/// A pointer as a base, scaled indices and a constant.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Address {
    /// The pointer that it is computed from.
    pub base: Value,
    /// Each index with its stride, sorted.
    pub indices: SmallVec<[(Value, i64); 2]>,
    /// In bytes.
    pub offset: i64,
}

impl Address {
    /// The address that a pointer has.
    pub fn of(function: &Function, pointer: Value) -> Self {
        Self { base: pointer, indices: SmallVec::new(), offset: 0 }.normalized(function)
    }

    /// The same address in one spelling: without constant indices and, unless that takes too many steps, with a base
    /// that is no `getelementptr`.
    pub fn normalized(self, function: &Function) -> Self {
        let mut address = self.clone().unfolded(function).unwrap_or(self);
        address.indices.retain(|&mut (index, stride)| {
            let Some((pattern, width)) = function.as_integer(index).zip(function[index].ty.width()) else {
                return true;
            };
            address.offset = address.offset.wrapping_add((to_signed(pattern, width) as i64).wrapping_mul(stride));
            false
        });
        address.indices.sort_unstable();
        address
    }

    fn unfolded(mut self, function: &Function) -> Option<Self> {
        for _ in 0..MAX_STEPS {
            let node = &function[self.base];
            let Some(offset) = function.offset(self.base) else { return Some(self) };
            self.offset = self.offset.wrapping_add(offset.bytes);
            self.indices.extend(offset.strides.iter().map(|&(number, stride)| (node.operands[number], stride)));
            self.base = node.operands[0];
        }
        None
    }
}

/// Tells which writes leave which bytes alone.
pub struct Aliases<'a> {
    function: &'a Function,
    /// Each pointer with each of its users, sorted.
    uses: OnceCell<Vec<(Value, Value)>>,
    /// For each owned object, the pointers derived from it, or `None` if one of them escapes.
    derived: RefCell<FxHashMap<Value, Option<Rc<FxHashSet<Value>>>>>,
}

impl<'a> Aliases<'a> {
    /// The aliases of a function, which are found on demand.
    pub fn new(function: &'a Function) -> Self {
        Self { function, uses: OnceCell::new(), derived: RefCell::default() }
    }

    /// Whether `writer` cannot clobber the bytes that `load` will read, which are at `address` when `writer` runs.
    pub fn spares(&self, writer: Value, load: Value, address: &Address) -> bool {
        let (function, traits) = (self.function, self.function[writer].traits());
        if !traits.contains(Traits::WRITES) || function.is_never_written(address.base) {
            return true;
        }
        let stored = function.access(writer).filter(|(_, access)| access.plain);
        let Some((pointer, size)) =
            stored.map(|(pointer, access)| (pointer, access.size)).or(function.overwritten(writer))
        else {
            // `setjmp` may return a second time, after any write that the function has made in between.
            return !traits.contains(Traits::NO_COPY) && self.is_out_of_reach(address.base, &function[writer].operands);
        };
        let written = Address::of(function, pointer);
        let sizes = size.zip(function.access(load).and_then(|(_, access)| access.size));
        sizes.is_some_and(|(written_size, size)| self.are_apart(&written, written_size, address, size))
            || (stored.is_some() && self.have_unrelated_tags(writer, load))
            || self.are_different_objects(written.base, address.base)
            || self.is_out_of_reach(address.base, &[written.base])
            || self.is_out_of_reach(written.base, &[address.base])
    }

    fn are_apart(&self, first: &Address, first_size: u64, second: &Address, second_size: u64) -> bool {
        let types = self.function.types();
        let Some(space) = types.address_space(self.function[first.base].ty) else { return false };
        // Addresses wrap at the width of an index.
        let modulus = 1i128 << types.data_layout().index_width(space).min(64);
        let distance = (i128::from(second.offset) - i128::from(first.offset)).rem_euclid(modulus);
        (first.base, &first.indices) == (second.base, &second.indices)
            && (i128::from(first_size)..=modulus - i128::from(second_size)).contains(&distance)
    }

    fn have_unrelated_tags(&self, first: Value, second: Value) -> bool {
        let tags = self.function.access_tag(first).zip(self.function.access_tag(second));
        tags.is_some_and(|(first, second)| first.excludes(second))
    }

    fn are_different_objects(&self, first: Value, second: Value) -> bool {
        let global = |value: Value| match self.function.as_constant(value) {
            Some(Constant::Global { name, non_null: true }) => Some(name),
            _ => None,
        };
        let is_given = |value: Value| matches!(self.function[value].op, Op::Parameter(_)) || global(value).is_some();
        let is_apart = |owned, other| self.function.owns(owned) && (self.function.owns(other) || is_given(other));
        global(first).zip(global(second)).is_some_and(|(one, other)| one != other)
            || (first != second && (is_apart(first, second) || is_apart(second, first)))
    }

    /// Whether `object` is an owned one that none of these values, and nothing in memory, can point to.
    pub fn is_out_of_reach(&self, object: Value, values: &[Value]) -> bool {
        self.function.owns(object) && {
            let mut table = self.derived.borrow_mut();
            let derived = table.entry(object).or_insert_with(|| self.derived_from(object).map(Rc::new));
            derived.as_ref().is_some_and(|derived| !values.iter().any(|value| derived.contains(value)))
        }
    }

    /// The pointers that are derived from some objects, and the instructions through which one of them escapes.
    pub fn spread(&self, objects: Vec<Value>) -> (FxHashSet<Value>, FxHashSet<Value>) {
        let uses = self.uses.get_or_init(|| pointer_uses(self.function));
        let (mut derived, mut escapes) = (FxHashSet::from_iter(objects.iter().copied()), FxHashSet::default());
        let mut pending = objects;
        while let Some(pointer) = pending.pop() {
            let first = uses.partition_point(|&(used, _)| used < pointer);
            for &(_, user) in uses[first..].iter().take_while(|&&(used, _)| used == pointer) {
                if !self.passes_on(user) {
                    escapes.extend((!self.keeps_no_copy(user, pointer)).then_some(user));
                } else if derived.insert(user) {
                    pending.push(user);
                }
            }
        }
        (derived, escapes)
    }

    fn derived_from(&self, object: Value) -> Option<FxHashSet<Value>> {
        let (derived, escapes) = self.spread(vec![object]);
        escapes.is_empty().then_some(derived)
    }

    fn passes_on(&self, user: Value) -> bool {
        match &self.function[user].op {
            Op::Phi | Op::Integer(Operator { opcode: Opcode::Select, .. }) => true,
            _ => self.function.is_gep(user),
        }
    }

    fn keeps_no_copy(&self, user: Value, pointer: Value) -> bool {
        let (function, node) = (self.function, &self.function[user]);
        let is_harmless = |number: usize| match (function.access(user), function.call(user)) {
            (Some((_, access)), _) => access.plain && number + 1 == node.operands.len(),
            (_, Some(call)) => call.leaves_no_copy(number) || function.overwritten(user).is_some(),
            _ => matches!(node.op, Op::Debug(_) | Op::Integer(Operator { opcode: Opcode::ICmp(_), .. })),
        };
        (0..node.operands.len()).all(|number| node.operands[number] != pointer || is_harmless(number))
    }
}

fn pointer_uses(function: &Function) -> Vec<(Value, Value)> {
    let operands = |user: Value| function[user].operands.iter().map(move |&operand| (operand, user));
    let mut uses: Vec<_> = function.all_instructions().flat_map(operands).collect();
    uses.retain(|&(operand, _)| matches!(function[operand].ty, Type::Pointer(_)));
    uses.sort_unstable();
    uses.dedup();
    uses
}
