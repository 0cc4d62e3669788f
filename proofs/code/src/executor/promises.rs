//! Checks the attributes that constrain a whole call: which memory it accesses, through which pointers, and which
//! pointers it captures.
//!
//! Each pointer argument starts a *loan*: a tag that every pointer based on it carries. The checks are coarser than
//! LLVM's rules, so they may report too many violations but never too few. A promise that is not listed here is not
//! modelled.

use std::ops::Range;

use thimble_ir::{AttachmentKind, Function, Inst, MetadataKind, Role, Value};
use thimble_semantics::{
    Attribute, Attributes, Captures, Flag, Interface, Location, MemoryEffects, ModRef, Parameterized, Typed,
};
use thimble_word::{Bit, Word};

use super::memory::{Home, Object};
use super::origin::{Origin, Target};
use super::word::is_undef;
use super::{Cause, Datum, Executor, Scalar, Step, Stop, lacks};

/// What may be done with a pointer argument during its call.
pub(super) struct Loan {
    parent: Option<usize>,
    rights: ModRef,
    captures: Captures,
    is_exclusive: bool,
}

/// A call in progress.
pub(super) struct Activation<'m> {
    pub function: &'m Function,
    effects: MemoryEffects,
    /// Objects from this index on were created during the call.
    first_object: Object,
    /// Its caller's objects, if it is a `tail` call.
    barred: Range<Object>,
    loans: Range<usize>,
    /// The objects that a `noalias` argument may point into, and what has been done to them.
    exclusive: Vec<Object>,
    accesses: Vec<Access>,
}

#[derive(PartialEq)]
struct Access {
    object: Object,
    bytes: Range<usize>,
    kind: ModRef,
    /// The `noalias` argument that it is based on.
    through: Option<usize>,
}

/// Whether an attribute is checked here or by [`thimble_semantics::constrain`], or holds of every run that is modelled.
fn is_checked(attribute: &Attribute) -> bool {
    use Flag::*;
    match (attribute.role(), attribute) {
        (_, Attribute::Typed(kind, _)) => matches!(kind, Typed::ByValue | Typed::ByReference | Typed::StructReturn),
        (Role::Poison | Role::Abi | Role::Directive | Role::Hint, _) => true,
        (Role::Undefined, Attribute::Flag(flag)) => matches!(
            flag,
            NoUndef
                | NoAlias
                | ReadOnly
                | ReadNone
                | WriteOnly
                | Writable
                | Returned
                | DeadOnUnwind
                | NoUnwind
                | WillReturn
                | MustProgress
                | NoReturn
                | NoSync
                | NoFree
                | NoRecurse
                | NoCallback
        ),
        (Role::Undefined, _) => matches!(
            attribute,
            Attribute::Dereferenceable(_)
                | Attribute::DereferenceableOrNull(_)
                | Attribute::Captures(_)
                | Attribute::Initializes(_)
                | Attribute::Memory(_)
                | Attribute::Parameterized(Parameterized::DeadOnReturn, _)
        ),
        (Role::Unknown, _) => false,
    }
}

/// Refuses an instruction whose metadata promises more than [`Function::step`] checks.
pub(super) fn check_instruction(function: &Function, value: Value) -> Step<()> {
    use MetadataKind::*;
    let node = &function[value];
    let is_checked = |kind: &AttachmentKind| match (kind.role(), kind, node.inst()) {
        (Role::Hint | Role::Directive, ..) | (_, AttachmentKind::Known(Range), Some(Inst::Call(_))) => true,
        (_, AttachmentKind::Known(kind), Some(Inst::Load(_))) => {
            matches!(kind, Range | NonNull | NoUndef | Align | Dereferenceable | DereferenceableOrNull)
        }
        _ => false,
    };
    let unchecked = node.attachments.iter().find(|attachment| !is_checked(&attachment.kind));
    unchecked.map_or(Ok(()), |attachment| lacks(format_args!("the metadata `!{}`", attachment.kind.name())))
}

impl<'m, 't> Executor<'m, 't> {
    /// Starts a call, which becomes the innermost, and creates a loan for each pointer argument.
    pub(super) fn begin_call(
        &mut self,
        function: &'m Function,
        interface: &Interface,
        arguments: &mut [Datum<'t>],
        is_tail: bool,
    ) -> Step<()> {
        let mut attributes = interface.values().chain([&interface.function]).flat_map(Attributes::iter);
        if !attributes.all(|attribute| is_checked(&attribute)) || interface.result.has(Flag::NoAlias) {
            return lacks(format_args!("an attribute of `{}`", function.signature().name));
        }
        let (first_loan, mut exclusive) = (self.loans.len(), Vec::new());
        for (number, argument) in arguments.iter_mut().enumerate() {
            let attributes = interface.parameter(number);
            *argument = argument.try_map(&mut |pointer| self.lend(pointer.clone(), attributes, &mut exclusive))?;
        }
        let (effects, first_object) = (interface.function.memory(), self.layouts.len());
        let caller = self.activations.last().filter(|_| is_tail);
        let barred = caller.map_or(0..0, |caller| caller.first_object..first_object);
        let (loans, accesses) = (first_loan..self.loans.len(), Vec::new());
        self.activations.push(Activation { function, effects, first_object, barred, loans, exclusive, accesses });
        Ok(())
    }

    fn lend(
        &mut self,
        mut pointer: Scalar<'t>,
        attributes: &Attributes,
        exclusive: &mut Vec<Object>,
    ) -> Step<Scalar<'t>> {
        let (rights, captures, is_exclusive) =
            (attributes.rights(), attributes.captures(), attributes.has(Flag::NoAlias));
        for (target, bytes) in self.promised_bytes(&pointer, attributes)? {
            self.poison(target.object, bytes, target.condition);
        }
        for target in &mut pointer.provenance.targets {
            if attributes.has(Flag::Writable) && !self.layouts[target.object].is_writable {
                self.forbid(target.condition, Cause::Undefined("a `writable` pointer to what cannot be written"));
            }
            exclusive.extend(is_exclusive.then_some(target.object));
            self.loans.push(Loan { parent: target.loan, rights, captures, is_exclusive });
            target.loan = Some(self.loans.len() - 1);
        }
        Ok(pointer)
    }

    /// The bytes that `initializes` covers. They are set to poison when the call starts, and must not be poison when it
    /// ends.
    fn promised_bytes(&self, pointer: &Scalar<'t>, attributes: &Attributes) -> Step<Vec<(Target<'t>, Range<usize>)>> {
        let mut promised = Vec::new();
        for attribute in attributes.with_arguments() {
            let Attribute::Initializes(ranges) = attribute else { continue };
            for ((target, offset), &(low, high)) in
                self.targets(pointer).into_iter().flat_map(|it| ranges.iter().map(move |range| (it, range)))
            {
                let at = |distance: i64| offset.pattern()?.checked_add_signed(distance.into());
                let layout = &self.layouts[target.object];
                match at(low).zip(at(high)).filter(|&(_, end)| end <= layout.size.into() && layout.is_writable) {
                    Some((start, end)) => promised.push((target, start as usize..end as usize)),
                    None => return lacks("`initializes` on bytes that are not known"),
                }
            }
        }
        Ok(promised)
    }

    /// Checks what the innermost call has promised of its return.
    pub(super) fn end_call(&mut self, interface: &Interface, arguments: &[Datum<'t>], result: &Datum<'t>) -> Step<()> {
        if interface.function.has(Flag::NoReturn) {
            return Err(Stop::Fails(Cause::Undefined("a `noreturn` function returns")));
        }
        let own = self.activations.last().map_or(0..0, |activation| activation.loans.clone());
        for target in result.scalars().into_iter().flat_map(|scalar| &scalar.provenance.targets) {
            if self.chain(target).any(|loan| own.contains(&loan) && !self.loans[loan].captures.returned.is_all()) {
                self.forbid(target.condition, Cause::Undefined("a pointer is returned that must not be captured"));
            }
        }
        for (attributes, argument) in interface.parameters.iter().zip(arguments) {
            match (attributes.has(Flag::Returned), argument, result) {
                (true, Datum::Scalar(argument), Datum::Scalar(result))
                    if argument.bits.width() == result.bits.width() =>
                {
                    let is_spoilt = argument.poison.or(&result.poison).or(&is_undef(&result.bits));
                    let differs = argument.bits.equals(&result.bits).not().or(&is_spoilt);
                    self.forbid(differs, Cause::Undefined("a function does not return its `returned` argument"));
                }
                (true, ..) => return lacks("`returned` on such an argument"),
                (false, ..) => {}
            }
            argument.scalars().into_iter().try_for_each(|pointer| self.take_back(pointer, attributes))?;
        }
        Ok(())
    }

    /// Checks `initializes` and applies `dead_on_return`, at the end of a call.
    fn take_back(&mut self, pointer: &Scalar<'t>, attributes: &Attributes) -> Step<()> {
        for (target, bytes) in self.promised_bytes(pointer, attributes)? {
            let bytes = self.contents(target.object).map_or(&[][..], |contents| &contents.bytes[bytes]);
            let is_left = self.terms.any(bytes.iter().map(|byte| byte.is_poison()));
            self.forbid(
                target.condition.and(&is_left),
                Cause::Undefined("bytes are not written despite `initializes`"),
            );
        }
        if attributes.has_parameterized(Parameterized::DeadOnReturn) {
            pointer.provenance.targets.iter().for_each(|it| self.poison(it.object, 0..usize::MAX, it.condition));
        }
        Ok(())
    }

    /// The loans that an address is based on, the latest first.
    fn chain(&self, target: &Target<'t>) -> impl Iterator<Item = usize> + use<'_, 'm, 't> {
        std::iter::successors(target.loan, |&loan| self.loans[loan].parent)
    }

    /// Checks an access against what each call in progress has promised.
    pub(super) fn check_access(&mut self, target: Target<'t>, bytes: Range<usize>, kind: ModRef) {
        let (object, chain) = (target.object, self.chain(&target).collect::<Vec<_>>());
        let (home, mut is_breach) = (&self.layouts[object].home, false);
        for activation in &mut self.activations {
            let own = chain.iter().copied().find(|loan| activation.loans.contains(loan));
            let allowed = activation.effects.at(if own.is_some() { Location::Argument } else { Location::Other });
            let is_free = object >= activation.first_object || *home == Home::Constant;
            is_breach |= own.is_some_and(|loan| !self.loans[loan].rights.contains(kind))
                || !is_free && !allowed.contains(kind)
                || *home == Home::Stack && activation.barred.contains(&object);
            if activation.exclusive.contains(&object) {
                let through = own.filter(|&loan| self.loans[loan].is_exclusive);
                let access = Access { object, bytes: bytes.clone(), kind, through };
                is_breach |= activation.accesses.iter().any(|earlier| earlier.conflicts_with(&access));
                activation.accesses.extend((!activation.accesses.contains(&access)).then_some(access));
            }
        }
        if is_breach {
            self.forbid(target.condition, Cause::Undefined("an access that an attribute such as `noalias` rules out"));
        }
    }

    /// Checks that no pointer which a call must not capture is stored in an object that outlives that call.
    pub(super) fn check_store(&mut self, stored: &Origin<'t>, object: Object) {
        for target in &stored.targets {
            let outlives =
                |loan| self.activations.iter().any(|it| it.loans.contains(&loan) && object < it.first_object);
            if self.chain(target).any(|loan| !self.loans[loan].captures.other.is_all() && outlives(loan)) {
                self.forbid(target.condition, Cause::Undefined("a pointer is stored that must not be captured"));
            }
        }
    }
}

impl Access {
    fn conflicts_with(&self, other: &Self) -> bool {
        self.object == other.object
            && self.through != other.through
            && (self.kind | other.kind).contains(ModRef::WRITE)
            && self.bytes.start < other.bytes.end
            && other.bytes.start < self.bytes.end
    }
}
