//! What a function does with a pointer, and with all that it derives from it.

use rustc_hash::FxHashSet;
use thimble_ir::{Inst, Op, Value};
use thimble_semantics::{
    Access, Captured, Captures, Cast, Flag, Interface, Location, ModRef, Ordering, Special, Type, Typed,
};
use thimble_word::{Opcode, Predicate};

use super::{Body, is_beyond, may_order};

/// What is done with a pointer.
#[derive(Clone, Copy)]
pub(crate) struct Usage {
    /// What is done through it where it can be followed.
    pub access: ModRef,
    /// What may be done through the copies that cannot be followed, such as those in memory.
    pub escaped: ModRef,
    /// What may be learned or kept of it.
    pub captures: Captures,
    /// Whether it may be freed.
    pub is_freed: bool,
    /// Whether an access through it may be volatile or ordered, which `memory` counts as a read and a write.
    pub is_ordered: bool,
}

/// One use of a pointer, by the operand of this number.
pub(crate) struct Touch {
    pub user: Value,
    pub operand: usize,
    pub usage: Usage,
}

impl Usage {
    const NONE: Self = Self {
        access: ModRef::empty(),
        escaped: ModRef::empty(),
        captures: Captures::NONE,
        is_freed: false,
        is_ordered: false,
    };
    const ANY: Self = Self { escaped: ModRef::all(), captures: Captures::ALL, is_freed: true, ..Self::NONE };

    fn learning(other: Captured) -> Self {
        Self { captures: Captures { other, ..Captures::NONE }, ..Self::NONE }
    }

    /// The usage by one access. A volatile access exposes its address, and even a volatile load may modify memory.
    fn accessing(access: ModRef, manner: &Access) -> Self {
        let is_ordered = is_beyond(manner, Ordering::Unordered);
        match manner.is_volatile {
            true => Self { access: ModRef::all(), is_ordered, ..Self::learning(Captured::ADDRESS) },
            false => Self { access, is_ordered, ..Self::NONE },
        }
    }

    fn or(self, other: Self) -> Self {
        let (one, two) = (self.captures, other.captures);
        Self {
            access: self.access | other.access,
            escaped: self.escaped | other.escaped,
            captures: Captures { returned: one.returned | two.returned, other: one.other | two.other },
            is_freed: self.is_freed || other.is_freed,
            is_ordered: self.is_ordered || other.is_ordered,
        }
    }
}

impl Body<'_> {
    /// All that is done with some pointers.
    pub fn usage(&self, roots: &[Value]) -> Usage {
        self.touches(roots).iter().fold(Usage::NONE, |all, touch| all.or(touch.usage))
    }

    /// Each use of some pointers, or of one that is derived from them.
    pub fn touches(&self, roots: &[Value]) -> Vec<Touch> {
        // Comparing an offset pointer with null amounts to comparing its root with an arbitrary address.
        let mut pending: Vec<_> = roots.iter().map(|&root| (root, false)).collect();
        let (mut seen, mut touches) = (FxHashSet::from_iter(pending.iter().copied()), Vec::new());
        while let Some((pointer, is_moved)) = pending.pop() {
            for (user, operand) in self.uses(pointer) {
                let (mut usage, is_derived) = self.use_by(user, operand);
                if is_moved && usage.captures.other.contains(Captured::ADDRESS_IS_NULL) {
                    usage.captures.other |= Captured::ADDRESS;
                }
                touches.push(Touch { user, operand, usage });
                let stays = self.function[user].is_phi()
                    || self.arms(user).is_some()
                    || self.function.inbounds_base(user).is_some();
                let derived = (user, is_moved || !stays);
                pending.extend((is_derived && seen.insert(derived)).then_some(derived));
            }
        }
        touches
    }

    /// Whether the result of an instruction is only ever a pointer that is based on such operands as this one.
    pub(super) fn passes_on(&self, user: Value, operand: usize) -> bool {
        let node = &self.function[user];
        match (&node.op, node.inst()) {
            (Op::Phi, _) => true,
            (Op::Integer(operator), _) => operator.opcode == Opcode::Select && operand > 0,
            (_, Some(Inst::Gep(_) | Inst::Cast(Cast::AddressSpace))) => operand == 0,
            (_, Some(Inst::Cast(Cast::Bit))) => matches!(node.ty, Type::Pointer(_)),
            _ => {
                let special = self.function.special(user);
                operand == 0 && matches!(special, Some(Special::PointerMask | Special::ThreadLocalAddress))
            }
        }
    }

    /// What an instruction does with an operand, and whether its result may be based on that.
    fn use_by(&self, user: Value, operand: usize) -> (Usage, bool) {
        let node = &self.function[user];
        if self.passes_on(user, operand) {
            return (Usage::NONE, true);
        }
        let usage = match (&node.op, node.inst(), operand) {
            (_, Some(Inst::Call(_)), _) => return self.use_by_call(user, &self.calls[&user], operand),
            (_, Some(Inst::Load(manner)), 0) => Usage::accessing(ModRef::READ, manner),
            (_, Some(Inst::Store(manner)), 1) => Usage::accessing(ModRef::WRITE, manner),
            (_, Some(Inst::Update(_, manner) | Inst::CompareExchange { access: manner, .. }), 0) => {
                Usage::accessing(ModRef::all(), manner)
            }
            // An index may be a value that a call has derived from the pointer.
            (_, Some(Inst::Gep(_)), _) => return (Usage::learning(Captured::ADDRESS), true),
            (_, Some(Inst::Cast(Cast::PointerToAddress)), _) => Usage::learning(Captured::ADDRESS),
            (Op::Return, ..) => {
                Usage { captures: Captures { returned: Captured::all(), ..Captures::NONE }, ..Usage::NONE }
            }
            (Op::Integer(operator), ..) => {
                let is_null = |other: usize| self.function.as_integer(node.operands[other]) == Some(0);
                match operator.opcode {
                    Opcode::ICmp(Predicate::Eq | Predicate::Ne) if is_null(1 - operand) => {
                        Usage::learning(Captured::ADDRESS_IS_NULL)
                    }
                    Opcode::ICmp(_) => Usage::learning(Captured::ADDRESS),
                    Opcode::Freeze => return (Usage::NONE, true),
                    _ => Usage::ANY,
                }
            }
            _ => Usage::ANY,
        };
        (usage, false)
    }

    fn use_by_call(&self, call: Value, known: &Interface, operand: usize) -> (Usage, bool) {
        let (attributes, memory) = (known.parameter(operand), known.function.memory());
        let (arguments, node) = (known.parameters.len(), &self.function[call]);
        if operand == arguments || attributes.type_of(Typed::ByValue).is_some() {
            return (Usage { access: ModRef::READ, ..Usage::NONE }, false);
        }
        if self.function.special(call) == Some(Special::Assume) {
            return (Usage::NONE, false);
        }
        // Attributes speak only of arguments that are pointers, and not of those in a bundle or an aggregate.
        if operand > arguments || !matches!(self.function[node.operands[operand]].ty, Type::Pointer(_)) {
            return (Usage::ANY, false);
        }
        // A call that neither writes nor unwinds can leak the pointer only through its return value.
        let is_sealed = !memory.anywhere().contains(ModRef::WRITE) && known.function.has(Flag::NoUnwind);
        let is_mute = is_sealed && known.function.has(Flag::WillReturn) && node.ty == Type::Void;
        let Captures { returned, other } = if is_mute { Captures::NONE } else { attributes.captures() };
        let kept = other.rights();
        let access = attributes.rights() & (memory.at(Location::Argument) | (kept & memory.at(Location::Other)));
        let may_free =
            access.contains(ModRef::WRITE) && !attributes.has(Flag::NoFree) && !known.function.has(Flag::NoFree);
        let escaped = if is_sealed { ModRef::empty() } else { kept };
        let is_freed = may_free || escaped.contains(ModRef::WRITE);
        // Track the result if it may permit an access that escaped copies do not. Otherwise count it as a capture.
        let is_followed = !escaped.contains(returned.rights() | kept);
        let learned = if is_followed { other } else { other | returned };
        (Usage { access, escaped, is_freed, is_ordered: may_order(known), ..Usage::learning(learned) }, is_followed)
    }
}
