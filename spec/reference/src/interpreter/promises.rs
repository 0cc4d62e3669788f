//! Checks the attributes that constrain a whole call: which memory it accesses, through which pointers, and which
//! pointers it captures.
//!
//! When a call makes such a promise, each pointer argument starts a *borrow*: a tag that every pointer based on it
//! carries. A violation is undefined behaviour. Where the Language Reference does not go that far, the run is only
//! marked as doubtful.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use thimble_ir::MetadataKind;
use thimble_semantics::{
    AccessTag, Attribute, Attributes, Captured, Captures, Flag, Interface, Location, MemoryEffects, ModRef,
    Parameterized, Role,
};

use super::machine::Machine;
use super::memory::{Byte, Home, Life, Object};
use super::{Datum, Origin, Scalar, Step, undefined};

/// The largest offset up to which `initializes` is tracked.
const MAX_INITIALIZED: i64 = 1 << 12;

/// The most recent argument that a pointer is based on, numbered from 1. The default means none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Borrow(u32);

impl Borrow {
    /// The borrow of a pointer that was made from an integer, and so may be based on any argument.
    pub const UNKNOWN: Self = Self(u32::MAX);
}

/// The place of a byte: its object and its offset.
type Cell = (Object, usize);

struct Loan {
    parent: Borrow,
    /// The accesses allowed through it: during its call, by its attributes, and afterwards, by what the call may
    /// capture.
    rights: ModRef,
    captures: Captures,
    is_exclusive: bool,
    no_free: bool,
    dies_on_return: bool,
    /// The offsets that `initializes` promises to write before reading, and that are not written yet.
    uninitialized: FxHashSet<usize>,
}

/// An active call whose promises about memory are being checked.
struct Watch {
    depth: usize,
    memory: MemoryEffects,
    no_free: bool,
    /// Objects from this index on were created during the call.
    first_object: u32,
    /// The objects of its caller's allocas, if it is a `tail` call.
    barred: Range<u32>,
    borrows: Range<u32>,
    /// The objects that a `noalias` argument points into.
    exclusive: SmallVec<[Object; 2]>,
    /// For each accessed byte of those objects: whether it was written, and through which borrows of this call, if any.
    touched: FxHashMap<Cell, (bool, SmallVec<[Borrow; 2]>)>,
    /// Where it has stored one of its borrows, or written through one that dies on return.
    stored: FxHashSet<Cell>,
    dying: FxHashSet<Cell>,
}

#[derive(Default)]
pub(super) struct Promises {
    loans: Vec<Loan>,
    watches: Vec<Watch>,
    /// For each eight bytes of an object, the accesses with `!tbaa` tags that have touched some of them.
    typed: FxHashMap<(Object, usize), SmallVec<[TypedAccess; 2]>>,
}

/// The reads, or the writes, that have touched some of eight bytes under one tag.
struct TypedAccess {
    tag: AccessTag,
    is_write: bool,
    /// A bit for each byte.
    bytes: u8,
}

impl Promises {
    /// A borrow and those that it is based on, the latest first.
    fn chain(&self, borrow: Borrow) -> impl Iterator<Item = (Borrow, &Loan)> {
        let loan = |borrow: Borrow| Some((borrow, self.loans.get((borrow.0 as usize).checked_sub(1)?)?));
        std::iter::successors(loan(borrow), move |(_, child)| loan(child.parent))
    }

    fn lend(&mut self, pointer: &mut Scalar, attributes: &Attributes, uninitialized: FxHashSet<usize>) {
        self.loans.push(Loan {
            parent: pointer.provenance.borrow,
            rights: attributes.rights(),
            captures: attributes.captures(),
            is_exclusive: attributes.has(Flag::NoAlias),
            no_free: attributes.has(Flag::NoFree),
            dies_on_return: attributes.has_parameterized(Parameterized::DeadOnReturn),
            uninitialized,
        });
        pointer.provenance.borrow = Borrow(self.loans.len() as u32);
    }

    /// The copy of a pointer that a store with `!captures` leaves.
    pub fn limited(&mut self, mut pointer: Scalar, captured: Captured) -> Scalar {
        self.lend(&mut pointer, Attributes::NONE, FxHashSet::default());
        self.loans.last_mut().expect("it was just lent").rights = captured.rights();
        pointer
    }

    /// The accesses that an external function may make through a pointer, and whether it may capture the pointer.
    pub fn leeway(&self, borrow: Borrow) -> (ModRef, bool) {
        let narrow =
            |(rights, keeps), (_, loan): (_, &Loan)| (rights & loan.rights, keeps && loan.captures.other.is_all());
        self.chain(borrow).fold((ModRef::all(), true), narrow)
    }

    /// The memory effects that the active calls allow an external function. Argument memory is not restricted, because
    /// its arguments may be any of their pointers.
    pub fn memory(&self) -> MemoryEffects {
        self.watches
            .iter()
            .fold(MemoryEffects::ANY, |all, it| all.and(it.memory.with(Location::Argument, ModRef::all())))
    }

    /// Whether an active call has promised anything about memory.
    pub fn is_watching(&self) -> bool {
        !self.watches.is_empty()
    }

    /// Whether an active call restricts access to an object, by a `noalias` argument or by being a `tail` call.
    pub fn guards(&self, object: Object) -> bool {
        self.watches.iter().any(|watch| watch.exclusive.contains(&object) || watch.barred.contains(&object.index))
    }

    pub fn note_store(&mut self, object: Object, offset: usize, bytes: &[Scalar]) {
        let holding = (offset..).zip(bytes).filter(|(_, byte)| byte.provenance.borrow != Borrow::default());
        for (offset, _) in holding {
            self.watches.iter_mut().for_each(|watch| _ = watch.stored.insert((object, offset)));
        }
    }
}

/// Whether a promise is checked here or by [`thimble_semantics::constrain`], or is one that no run can break.
fn is_checked(attribute: &Attribute) -> bool {
    use Flag::*;
    match attribute {
        Attribute::Flag(flag) => matches!(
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
                | Speculatable
                | Builtin
        ),
        Attribute::Parameterized(kind, _) => matches!(kind, Parameterized::DeadOnReturn | Parameterized::VscaleRange),
        _ => matches!(
            attribute,
            Attribute::Dereferenceable(_)
                | Attribute::DereferenceableOrNull(_)
                | Attribute::Captures(_)
                | Attribute::Initializes(_)
                | Attribute::Memory(_)
        ),
    }
}

/// Whether a function makes a promise that is not checked.
pub(super) fn has_unchecked(interface: &Interface) -> bool {
    let mut all = interface.values().chain([&interface.function]).flat_map(Attributes::iter);
    all.any(|attribute| matches!(attribute.role(), Role::Undefined | Role::Unknown) && !is_checked(&attribute))
}

fn binds_pointer(attributes: &Attributes) -> bool {
    attributes.iter().any(|it| {
        it.role() == Role::Undefined && !matches!(it, Attribute::Flag(Flag::NoUndef) | Attribute::Dereferenceable(_))
    })
}

impl Machine<'_> {
    /// Marks the run as doubtful if an argument points to what cannot be written, although an attribute may imply that
    /// it can.
    pub(super) fn check_writable(&mut self, interface: &Interface, arguments: &[Datum]) {
        let allows_constants = |attribute: Attribute| match attribute {
            Attribute::Flag(flag) => {
                use Flag::*;
                matches!(flag, NoUndef | NonNull | NoAlias | NoFree | ReadOnly | ReadNone | Returned)
            }
            _ => matches!(
                attribute,
                Attribute::Align(_)
                    | Attribute::Dereferenceable(_)
                    | Attribute::DereferenceableOrNull(_)
                    | Attribute::Captures(_)
            ),
        };
        for (argument, attributes) in arguments.iter().zip(&interface.parameters) {
            let Datum::Scalar(Scalar { provenance: Origin { object: Some(object), .. }, .. }) = argument else {
                continue;
            };
            self.doubtful |= match self.memory[*object].life {
                Life::Writable => false,
                Life::Constant => !attributes.iter().all(allows_constants),
                Life::Dormant | Life::Freed => attributes.has(Flag::Writable),
            };
        }
    }

    /// Starts to watch a call, if it promises anything about memory. `barred` has the allocas that it must not touch.
    pub(super) fn watch(&mut self, interface: &Interface, arguments: &mut [Datum], barred: Range<u32>) {
        let (memory, no_free) = (interface.function.memory(), interface.function.has(Flag::NoFree));
        if memory == MemoryEffects::ANY
            && !no_free
            && barred.is_empty()
            && !interface.parameters.iter().any(binds_pointer)
        {
            return;
        }
        let (first, mut exclusive) = (self.promises.loans.len() as u32 + 1, SmallVec::new());
        for (number, argument) in arguments.iter_mut().enumerate() {
            let attributes = interface.parameter(number);
            let lent = argument.try_map(&mut |pointer| {
                let mut pointer = pointer.clone();
                if let Some(object) = pointer.provenance.object {
                    exclusive.extend(attributes.has(Flag::NoAlias).then_some(object));
                    let uninitialized = self.promised_bytes(attributes, &pointer);
                    self.promises.lend(&mut pointer, attributes, uninitialized);
                }
                Ok::<_, std::convert::Infallible>(pointer)
            });
            let Ok(lent) = lent;
            *argument = lent;
        }
        let (borrows, first_object) =
            (first..self.promises.loans.len() as u32 + 1, self.memory.allocations.len() as u32);
        let (depth, (touched, stored, dying)) = (self.activations.len(), Default::default());
        self.promises.watches.push(Watch {
            depth,
            memory,
            no_free,
            first_object,
            barred,
            borrows,
            exclusive,
            touched,
            stored,
            dying,
        });
    }

    /// The offsets that `initializes` speaks of.
    fn promised_bytes(&mut self, attributes: &Attributes, pointer: &Scalar) -> FxHashSet<usize> {
        let stated =
            |it: &Attribute| if let Attribute::Initializes(ranges) = it { ranges.to_vec() } else { Vec::new() };
        let ranges: Vec<_> = attributes.with_arguments().iter().flat_map(stated).collect();
        let start =
            (!ranges.is_empty()).then(|| self.memory.locate(pointer, 0)).flatten().map(|(_, offset)| offset as i64);
        let is_followed =
            start.is_some() && ranges.iter().all(|&(low, high)| -MAX_INITIALIZED < low && high < MAX_INITIALIZED);
        self.doubtful |= !ranges.is_empty() && !is_followed;
        let offsets = ranges.into_iter().filter(|_| is_followed).flat_map(|(low, high)| low..high);
        offsets.map(|offset| (offset + start.unwrap_or(0)) as usize).collect()
    }

    /// Stops checking the innermost call, if it was being checked. `result` is `None` if the call unwinds.
    pub(super) fn stop_watching(&mut self, result: Option<&Datum>) -> Step<()> {
        let depth = self.activations.len();
        let Some(watch) = self.promises.watches.pop_if(|watch| watch.depth == depth) else { return Ok(()) };
        let returned = result
            .into_iter()
            .flat_map(Datum::scalars)
            .filter(|it| !it.poison.holds)
            .map(|it| (it.provenance.borrow, true));
        let outliving = watch.stored.iter().filter(|&&(object, _)| self.memory[object].life != Life::Freed);
        let stored = outliving.map(|&(object, offset)| (self.memory[object].bytes[offset].origin.borrow, false));
        for (borrow, is_returned) in returned.chain(stored).collect::<Vec<_>>() {
            let Some((_, loan)) = self.promises.chain(borrow).find(|(it, _)| watch.borrows.contains(&it.0)) else {
                continue;
            };
            let allowed = if is_returned { loan.captures.returned } else { loan.captures.other };
            if allowed.is_empty() {
                return undefined("a pointer outlives a call that promises not to capture it");
            }
            self.doubtful |= !allowed.is_all();
        }
        for loan in &mut self.promises.loans[watch.borrows.start as usize - 1..watch.borrows.end as usize - 1] {
            self.doubtful |= result.is_none() || !loan.uninitialized.is_empty();
            let rights = (loan.captures.returned | loan.captures.other).rights();
            *loan = Loan {
                rights,
                captures: Captures::ALL,
                is_exclusive: false,
                no_free: false,
                dies_on_return: false,
                uninitialized: FxHashSet::default(),
                ..*loan
            };
        }
        for (object, offset) in watch.dying {
            self.memory.contents(object).get_mut(offset).into_iter().for_each(|byte| *byte = Byte::poison());
        }
        Ok(())
    }

    /// Checks an access against every promise that is in force.
    pub(super) fn check_access(
        &mut self,
        borrow: Borrow,
        object: Object,
        bytes: Range<usize>,
        kind: ModRef,
    ) -> Step<()> {
        self.check_tag(object, bytes.clone(), kind);
        self.check_scopes(object, bytes.clone(), kind);
        let chain: SmallVec<[Borrow; 4]> = self.promises.chain(borrow).map(|(borrow, _)| borrow).collect();
        for &borrow in &chain {
            let loan = &mut self.promises.loans[borrow.0 as usize - 1];
            match (loan.rights.contains(kind), kind) {
                (true, ModRef::WRITE) => bytes.clone().for_each(|offset| _ = loan.uninitialized.remove(&offset)),
                (true, _) => self.doubtful |= bytes.clone().any(|offset| loan.uninitialized.contains(&offset)),
                // `writeonly` allows a read of what the call has written itself.
                (false, ModRef::READ) if !loan.rights.is_empty() => self.doubtful = true,
                (false, _) => return undefined("an access through a pointer that has no right to it"),
            }
        }
        for number in 0..self.promises.watches.len() {
            let own = chain.iter().copied().find(|it| self.promises.watches[number].borrows.contains(&it.0));
            let is_traced =
                chain.last().map_or(borrow, |last| self.promises.loans[last.0 as usize - 1].parent) != Borrow::UNKNOWN;
            self.check_effects(number, own.is_some(), is_traced, object, kind)?;
            self.check_exclusion(number, own, is_traced, object, bytes.clone(), kind)?;
        }
        Ok(())
    }

    /// Checks an access against `memory` and `tail`.
    fn check_effects(
        &mut self,
        number: usize,
        is_argument: bool,
        is_traced: bool,
        object: Object,
        kind: ModRef,
    ) -> Step<()> {
        let watch = &self.promises.watches[number];
        if watch.barred.contains(&object.index) && self.memory[object].home == Home::Stack {
            return undefined("a `tail` call touches an alloca of its caller");
        }
        let is_made_inside =
            object.index >= watch.first_object && matches!(self.memory[object].home, Home::Stack | Home::Heap);
        let allowed = watch.memory.at(if is_argument { Location::Argument } else { Location::Other });
        if allowed.contains(kind) || is_made_inside || self.memory[object].life == Life::Constant {
            return Ok(());
        }
        // Any pointer may point to `errno`, and a function that may write may also read back what it has written.
        let perhaps =
            watch.memory.at(Location::Errno) | if is_traced { allowed } else { watch.memory.at(Location::Argument) };
        self.doubtful = true;
        match perhaps.intersects(kind | ModRef::WRITE) {
            true => Ok(()),
            false => undefined("an access that the function's `memory` attribute rules out"),
        }
    }

    /// Checks an access against `noalias`, and records writes for `dead_on_return`.
    fn check_exclusion(
        &mut self,
        number: usize,
        own: Option<Borrow>,
        is_traced: bool,
        object: Object,
        bytes: Range<usize>,
        kind: ModRef,
    ) -> Step<()> {
        let (loans, watch) = (&self.promises.loans, &mut self.promises.watches[number]);
        let loan = |borrow: &Borrow| &loans[borrow.0 as usize - 1];
        if kind == ModRef::WRITE && own.as_ref().is_some_and(|it| loan(it).dies_on_return) {
            watch.dying.extend(bytes.clone().map(|offset| (object, offset)));
        }
        if !watch.exclusive.contains(&object) {
            return Ok(());
        }
        if own.is_none() && !is_traced {
            self.doubtful = true;
            return Ok(());
        }
        let class = own.filter(|it| loan(it).is_exclusive).unwrap_or_default();
        for offset in bytes {
            let (is_written, classes) = watch.touched.entry((object, offset)).or_default();
            *is_written |= kind == ModRef::WRITE;
            classes.extend((!classes.contains(&class)).then_some(class));
            if *is_written && classes.len() > 1 {
                return undefined(
                    "bytes that are written are touched both through a `noalias` pointer and through another",
                );
            }
        }
        Ok(())
    }

    /// In C a store may change the effective type of memory, so accesses with conflicting `!tbaa` tags only make the
    /// run doubtful. So does a tag that the reader does not understand, because an optimizer may rely on it.
    fn check_tag(&mut self, object: Object, bytes: Range<usize>, kind: ModRef) {
        let Some((function, access)) = self.place.filter(|_| !self.doubtful) else { return };
        let Some(tag) = function.access_tag(access) else {
            self.doubtful = function[access].attachments.get(MetadataKind::Tbaa).is_some();
            return;
        };
        let is_write = kind == ModRef::WRITE;
        for word in bytes.start / 8..bytes.end.div_ceil(8) {
            let touched = (0..8).filter(|byte| bytes.contains(&(8 * word + byte))).map(|byte| 1 << byte).sum::<u8>();
            let earlier = self.promises.typed.entry((object, word)).or_default();
            let conflicts =
                |it: &TypedAccess| it.bytes & touched != 0 && (it.is_write || is_write) && it.tag.excludes(tag);
            self.doubtful |= earlier.iter().any(conflicts);
            match earlier.iter_mut().find(|it| it.is_write == is_write && it.tag == *tag) {
                Some(same) => same.bytes |= touched,
                None => earlier.push(TypedAccess { tag: tag.clone(), is_write, bytes: touched }),
            }
        }
    }

    /// A `free` is a write to the whole object, and breaks `nofree`.
    pub(super) fn check_free(&mut self, borrow: Borrow, object: Object) -> Step<()> {
        let is_kept = |watch: &Watch| watch.no_free && object.index < watch.first_object;
        if self.promises.watches.iter().any(is_kept) || self.promises.chain(borrow).any(|(_, loan)| loan.no_free) {
            return undefined("a free where `nofree` forbids it");
        }
        self.check_access(borrow, object, 0..self.memory[object].size as usize, ModRef::WRITE)
    }
}
