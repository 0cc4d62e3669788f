//! Objects and their bytes.
//!
//! Each object has a fictitious constant address, so that offsets fold to constants. No program can observe it: where
//! an address is used as a number, a symbolic address replaces it.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use thimble_ir::POINTER_WIDTH;
use thimble_semantics::{Domain, ModRef, Provenance};
use thimble_smt::{Term, Terms, Truth};
use thimble_word::{Bit, Predicate, Word};

use super::lanes::{self, Lane, Lanes};
use super::origin::{Origin, Part, Target};
use super::word::Symbol;
use super::{Cause, Executor, Scalar, Step, lacks};

/// No object is larger.
pub(super) const MAX_OBJECT_BYTES: u64 = 1 << 20;
/// The limit on the possible positions of an access at a symbolic offset.
const MAX_PLACES: u64 = 1 << 12;

/// An object, by its number. A later one has a greater number.
pub(super) type Object = usize;

/// Where an object lives.
#[derive(Clone, PartialEq)]
pub(super) enum Home {
    Caller,
    Stack,
    Constant,
    /// A global variable, whose contents are unknown, as anything may have written it.
    Variable(Arc<str>),
    Function(Arc<str>),
}

/// The properties of an object that are the same on every path.
pub(super) struct Layout<'t> {
    pub home: Home,
    pub size: u64,
    pub is_writable: bool,
    /// The address that it really has, of which only the alignment is known.
    real_address: Term<'t>,
    /// What a constant holds.
    pub fixed: Option<Rc<Contents<'t>>>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Byte<'t> {
    lane: Lane<'t>,
    undef: Option<Term<'t>>,
    poison: Truth<'t>,
    origin: Origin<'t>,
}

#[derive(Clone)]
pub(super) struct Contents<'t> {
    pub bytes: Vec<Byte<'t>>,
    /// Whether it is within its lifetime.
    pub is_alive: Truth<'t>,
}

/// The objects of one path, except globals and freed objects.
pub(super) type Memory<'t> = BTreeMap<Object, Rc<Contents<'t>>>;

impl<'t> Byte<'t> {
    pub fn of(scalar: &Scalar<'t>) -> Self {
        let lane = scalar.bits.lanes().expect("a byte has 8 bits")[0];
        Self { lane, undef: scalar.bits.undef(), poison: scalar.poison, origin: scalar.provenance.clone() }
    }

    fn scalar(&self, terms: &'t Terms) -> Scalar<'t> {
        let bits = Symbol::of_lanes(terms, &[self.lane]).with_undef(self.undef);
        Scalar { bits, poison: self.poison, provenance: self.origin.clone() }
    }

    pub fn is_poison(&self) -> Truth<'t> {
        self.poison
    }
}

/// The bytes of `then` where a condition holds, and else those of `otherwise`.
fn select<'t>(condition: Truth<'t>, then: &[Byte<'t>], otherwise: &[Byte<'t>]) -> Vec<Byte<'t>> {
    if let Some(holds) = condition.known() {
        return if holds { then } else { otherwise }.to_vec();
    }
    let [first, second] = [then, otherwise].map(|bytes| bytes.iter().map(|byte| byte.lane).collect::<Lanes<'t>>());
    let mask = |byte: &Byte<'t>| byte.undef.unwrap_or_else(|| condition.term().constant(8, 0));
    let byte = |(lane, (then, otherwise)): (Lane<'t>, (&Byte<'t>, &Byte<'t>))| Byte {
        lane,
        undef: then.undef.or(otherwise.undef).map(|_| Term::select(&condition, &mask(then), &mask(otherwise))),
        poison: condition.choose(then.poison, otherwise.poison),
        origin: Origin::select(&condition, &then.origin, &otherwise.origin),
    };
    lanes::select(condition, &first, &second).into_iter().zip(then.iter().zip(otherwise)).map(byte).collect()
}

/// The memory of one path where a condition holds, and else that of another.
pub(super) fn merge<'t>(condition: Truth<'t>, then: &Memory<'t>, otherwise: &Memory<'t>) -> Memory<'t> {
    let merged = |object: &Object| {
        let contents = match (then.get(object), otherwise.get(object)) {
            (Some(then), Some(otherwise)) if Rc::ptr_eq(then, otherwise) => return (*object, then.clone()),
            (Some(then), Some(otherwise)) => Contents {
                bytes: select(condition, &then.bytes, &otherwise.bytes),
                is_alive: condition.choose(then.is_alive, otherwise.is_alive),
            },
            (Some(only), None) => Contents { is_alive: only.is_alive.and(&condition), ..Contents::clone(only) },
            (None, Some(only)) => Contents { is_alive: only.is_alive.and(&condition.not()), ..Contents::clone(only) },
            (None, None) => unreachable!("one of the two has the object"),
        };
        (*object, Rc::new(contents))
    };
    then.keys().chain(otherwise.keys().filter(|object| !then.contains_key(object))).map(merged).collect()
}

impl<'t> Executor<'_, 't> {
    /// A new object, which is uninitialized if it belongs to a path.
    pub(super) fn create(&mut self, home: Home, size: u64, alignment: u64) -> Object {
        let (object, is_writable) = (self.layouts.len(), home == Home::Stack);
        let low_bits = self.terms.constant(POINTER_WIDTH, alignment.max(1).ilog2().into());
        let real_address = self.terms.variable(POINTER_WIDTH).shl(&low_bits);
        let is_on_path = matches!(home, Home::Caller | Home::Stack);
        self.layouts.push(Layout { home, size, is_writable, real_address, fixed: None });
        if is_on_path {
            self.reset(object, true);
        }
        object
    }

    /// So many bytes of `undef`.
    pub(super) fn blank(&mut self, size: u64) -> Vec<Byte<'t>> {
        self.count_bytes(size as usize);
        vec![Byte::of(&Scalar::number(self.undef(8))); size as usize]
    }

    /// Starts or ends an object's lifetime, which wipes it.
    pub(super) fn reset(&mut self, object: Object, is_alive: bool) {
        let bytes = self.blank(self.layouts[object].size);
        self.memory.insert(object, Rc::new(Contents { bytes, is_alive: self.terms.truth(is_alive) }));
    }

    pub(super) fn fill_with_words(&mut self, object: Object, words: &[Term<'t>]) {
        let poison = self.terms.truth(false);
        let new = words.iter().flat_map(|&word| lanes::split(word));
        for (byte, lane) in self.bytes_mut(object).iter_mut().zip(new) {
            *byte = Byte { lane, undef: None, poison, origin: Origin::default() };
        }
    }

    /// Makes the bytes of an object in a range poison, where a condition holds.
    pub(super) fn poison(&mut self, object: Object, range: std::ops::Range<usize>, condition: Truth<'t>) {
        for byte in self.bytes_mut(object).iter_mut().take(range.end).skip(range.start) {
            byte.poison = byte.poison.or(&condition);
        }
    }

    fn bytes_mut(&mut self, object: Object) -> &mut [Byte<'t>] {
        let shared = self.memory.get(&object).filter(|contents| Rc::strong_count(contents) > 1);
        self.count_bytes(shared.map_or(0, |contents| contents.bytes.len()));
        self.memory.get_mut(&object).map_or(&mut [], |contents| &mut Rc::make_mut(contents).bytes)
    }

    pub(super) fn contents(&self, object: Object) -> Option<&Rc<Contents<'t>>> {
        self.layouts[object].fixed.as_ref().or_else(|| self.memory.get(&object))
    }

    fn address(&self, object: Object) -> Term<'t> {
        self.terms.constant(POINTER_WIDTH, (object as u128 + 1) << 32)
    }

    pub(super) fn pointer(&self, object: Object) -> Scalar<'t> {
        let target = Target { condition: self.terms.truth(true), object, loan: None };
        let provenance = Origin { targets: [target].into(), part: Part::Whole };
        Scalar { provenance, ..Scalar::number(self.address(object).into()) }
    }

    /// The objects that a pointer may be based on, with its offset in each.
    pub(super) fn targets(&self, pointer: &Scalar<'t>) -> Vec<(Target<'t>, Term<'t>)> {
        let is_address = pointer.provenance.part == Part::Whole && pointer.bits.width() == POINTER_WIDTH;
        let targets = pointer.provenance.targets.iter().filter(|_| is_address);
        targets.map(|&target| (target, pointer.bits.term().sub(&self.address(target.object)))).collect()
    }

    /// Whether so many bytes from a pointer on lie in an object that `accepts` takes.
    fn lies_in(&self, pointer: &Scalar<'t>, size: u64, accepts: impl Fn(Object) -> Truth<'t>) -> Truth<'t> {
        self.terms.any(self.targets(pointer).into_iter().filter_map(|(target, offset)| {
            let last = self.terms.constant(POINTER_WIDTH, self.layouts[target.object].size.checked_sub(size)?.into());
            Some(target.condition.and(&accepts(target.object)).and(&last.unsigned_less(&offset).not()))
        }))
    }

    fn is_alive(&self, object: Object) -> Truth<'t> {
        let is_variable = matches!(self.layouts[object].home, Home::Variable(_));
        self.contents(object).map_or(self.terms.truth(is_variable), |contents| contents.is_alive)
    }

    pub(super) fn is_inside(&self, pointer: &Scalar<'t>, size: u64, must_live: bool) -> Truth<'t> {
        self.lies_in(pointer, size, |object| if must_live { self.is_alive(object) } else { self.terms.truth(true) })
    }

    /// The bits that a value really has, if it may be an address.
    pub(super) fn real_bits(&self, scalar: &Scalar<'t>) -> Term<'t> {
        let targets = self.targets(scalar);
        if targets.is_empty() {
            return self.terms.variable(scalar.bits.width());
        }
        targets.into_iter().fold(scalar.bits.term(), |rest, (target, offset)| {
            Term::select(&target.condition, &self.layouts[target.object].real_address.add(&offset), &rest)
        })
    }

    /// Whether comparing the fictitious addresses of two pointers gives the right answer, wherever their objects really
    /// are.
    pub(super) fn compare_alike(&self, predicate: Predicate, [left, right]: [&Scalar<'t>; 2]) -> Truth<'t> {
        use Predicate::*;
        let never = self.terms.truth(false);
        let is_inside = |pointer| self.is_inside(pointer, 0, false);
        let in_one =
            left.provenance.shares_object(&right.provenance, never).and(&is_inside(left)).and(&is_inside(right));
        // Equal constants may share an address, and so may objects that do not live at the same time.
        let is_unique = |object: Object| self.memory.get(&object).map_or(never, |contents| contents.is_alive);
        let is_null = |it: &Scalar<'t>| if it.provenance.targets.is_empty() { it.bits.is_zero() } else { never };
        match predicate {
            Eq | Ne => self.terms.any([
                in_one,
                self.lies_in(left, 1, is_unique).and(&self.lies_in(right, 1, is_unique)),
                is_inside(left).and(&is_null(right)),
                is_inside(right).and(&is_null(left)),
            ]),
            Ult | Ule | Ugt | Uge => in_one,
            Slt | Sle | Sgt | Sge => never,
        }
    }

    /// The possible positions of an access that is known to be in bounds, each with its condition.
    fn places(&mut self, pointer: &Scalar<'t>, size: u64, kind: ModRef) -> Step<Vec<(Truth<'t>, Object, usize)>> {
        let mut places = Vec::new();
        for (target, offset) in self.targets(pointer) {
            let layout = &self.layouts[target.object];
            let problem = match &layout.home {
                Home::Variable(name) => Some(format!("the global variable `{name}`, which is not constant")),
                Home::Caller if kind == ModRef::WRITE && !layout.is_writable => {
                    Some("a write to a fact that is only to be read".to_owned())
                }
                _ if kind == ModRef::WRITE && !layout.is_writable => Some("a write to a constant".to_owned()),
                _ => None,
            };
            if let Some(problem) = problem {
                self.forbid(target.condition, Cause::Lacks(problem));
                continue;
            }
            let Some(last) = layout.size.checked_sub(size).filter(|_| self.contents(target.object).is_some()) else {
                continue;
            };
            let starts = possible_offsets(offset, last)?;
            let (Some(&first), Some(&last)) = (starts.first(), starts.last()) else { continue };
            self.check_access(target, first..last + size as usize, kind);
            let is_at = |start: usize| offset.equals(&offset.constant(POINTER_WIDTH, start as u128));
            places.extend(starts.into_iter().map(|start| (target.condition.and(&is_at(start)), target.object, start)));
        }
        self.count_bytes(places.len() * size as usize);
        self.check_budget().map(|()| places)
    }

    pub(super) fn read_bytes(&mut self, pointer: &Scalar<'t>, size: u64) -> Step<Vec<Scalar<'t>>> {
        let mut found: Option<Vec<Byte<'t>>> = None;
        for (condition, object, start) in self.places(pointer, size, ModRef::READ)? {
            let here = &self.contents(object).expect("a place is in an object").bytes[start..start + size as usize];
            found = Some(found.map_or_else(|| here.to_vec(), |elsewhere| select(condition, here, &elsewhere)));
        }
        let Some(found) = found else { return lacks("a read from no object whose contents are known") };
        Ok(found.iter().map(|byte| byte.scalar(self.terms)).collect())
    }

    pub(super) fn write_bytes(&mut self, pointer: &Scalar<'t>, scalars: &[Scalar<'t>]) -> Step<()> {
        let new: Vec<_> = scalars.iter().map(Byte::of).collect();
        for (condition, object, start) in self.places(pointer, new.len() as u64, ModRef::WRITE)? {
            scalars.iter().for_each(|byte| self.check_store(&byte.provenance, object));
            let old = &mut self.bytes_mut(object)[start..start + new.len()];
            old.clone_from_slice(&select(condition, &new, old));
        }
        Ok(())
    }
}

/// The values up to `last` that an offset may have.
fn possible_offsets(offset: Term<'_>, last: u64) -> Step<Vec<usize>> {
    if let Some(known) = offset.pattern() {
        return Ok((known <= last.into()).then_some(known as usize).into_iter().collect());
    }
    let low_bits = (1..=6).map_while(|bits| Some((offset.truncate(bits).pattern()? as usize, 1 << bits)));
    let (first, stride) = low_bits.last().unwrap_or((0, 1));
    if last / stride > MAX_PLACES {
        return lacks("an unknown index into so large an object");
    }
    Ok((first..=last as usize).step_by(stride as usize).collect())
}
