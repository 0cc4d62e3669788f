//! The executor as a domain of [`thimble_semantics::step`].

use std::fmt::Display;

use thimble_ir::Type;
use thimble_semantics::{Call, Domain, Lifetime, Site, Storage};
use thimble_smt::Truth;
use thimble_word::{Predicate, Word};

use super::memory::{Home, MAX_OBJECT_BYTES};
use super::origin::Origin;
use super::word::{self, Symbol};
use super::{Cause, Datum, Executor, Scalar, Step, Stop, lacks};

impl<'t> Domain for Executor<'_, 't> {
    type Word = Symbol<'t>;
    type Provenance = Origin<'t>;
    type Stop = Stop;

    fn constant(&self, width: u32, pattern: u128) -> Symbol<'t> {
        self.terms.constant(width, pattern).into()
    }

    fn pattern(&self, word: &Symbol<'t>) -> Option<u128> {
        word.term().pattern().filter(|_| word.undef().is_none())
    }

    fn truth(&self, value: bool) -> Truth<'t> {
        self.terms.truth(value)
    }

    fn choose(&mut self, width: u32) -> Symbol<'t> {
        self.terms.variable(width).into()
    }

    fn undefined_if(&mut self, condition: Truth<'t>, reason: &'static str) -> Step<()> {
        if condition.known() == Some(true) {
            return Err(Stop::Fails(Cause::Undefined(reason)));
        }
        self.forbid(condition, Cause::Undefined(reason));
        Ok(())
    }

    fn lacks(&self, what: &dyn Display) -> Stop {
        Stop::Fails(Cause::Lacks(what.to_string()))
    }

    fn has_bytes(&mut self, pointer: &Scalar<'t>, size: u64, must_live: bool, _: bool) -> Truth<'t> {
        self.is_inside(pointer, size, must_live)
    }

    fn may(&self, condition: &Truth<'t>) -> bool {
        condition.known() != Some(false)
    }

    fn undef(&mut self, width: u32) -> Symbol<'t> {
        let zero = self.terms.constant(width, 0);
        Symbol::from(zero).with_undef(Some(zero.all_ones()))
    }

    fn is_undef(&self, word: &Symbol<'t>) -> Truth<'t> {
        word::is_undef(word)
    }

    fn number(&mut self, scalar: &Scalar<'t>) -> Symbol<'t> {
        let is_address = !scalar.provenance.targets.is_empty();
        let bits = if is_address { self.real_bits(scalar).into() } else { scalar.bits.clone() };
        let Some(mask) = scalar.bits.undef() else { return bits };
        let chosen = bits.term().and(&mask.not()).or(&self.terms.variable(mask.width()).and(&mask));
        Symbol::from(chosen).with_undef(Some(mask))
    }

    fn addresses(&mut self, predicate: Predicate, pointers: [&Scalar<'t>; 2]) -> [Symbol<'t>; 2] {
        let are_alike = self.compare_alike(predicate, pointers);
        pointers.map(|pointer| Symbol::select(&are_alike, &pointer.bits, &self.number(pointer)))
    }

    fn unchecked(&mut self) {
        self.forbid(self.truth(true), Cause::Lacks("an operand bundle, or an attribute that is not known".to_owned()));
    }

    /// A number that is not based on a pointer has no object here, so each access through it fails.
    fn resolve(&mut self, address: Scalar<'t>, _: u32) -> Step<Scalar<'t>> {
        Ok(address)
    }

    fn allocate(&mut self, storage: Storage, pointer: Type, size: u64, alignment: u64) -> Step<Scalar<'t>> {
        match storage {
            Storage::Heap => lacks("memory on the heap"),
            Storage::Stack if size > MAX_OBJECT_BYTES || pointer != Type::POINTER => lacks("such an `alloca`"),
            Storage::Stack => {
                let object = self.create(Home::Stack, size, alignment);
                Ok(self.pointer(object))
            }
        }
    }

    fn change(&mut self, pointer: &Scalar<'t>, lifetime: Lifetime) -> Step<()> {
        let object = match self.targets(pointer)[..] {
            [(target, offset)] if target.condition.known() == Some(true) && offset.pattern() == Some(0) => {
                target.object
            }
            _ => return lacks("a lifetime that is not that of one `alloca`"),
        };
        match lifetime {
            _ if self.layouts[object].home != Home::Stack || !self.memory.contains_key(&object) => {
                return lacks("a lifetime that is not that of one `alloca`");
            }
            Lifetime::Start | Lifetime::End => self.reset(object, lifetime == Lifetime::Start),
            Lifetime::Release => drop(self.memory.remove(&object)),
            Lifetime::Free => return lacks("memory on the heap"),
        }
        Ok(())
    }

    fn bytes_behind(&mut self, pointer: &Scalar<'t>) -> Step<u64> {
        match self.targets(pointer)[..] {
            [(target, offset)] if target.condition.known() == Some(true) => {
                Ok(self.layouts[target.object].size.saturating_sub(self.known(&offset.into())? as u64))
            }
            _ => lacks("a string at an unknown address"),
        }
    }

    fn read(&mut self, pointer: &Scalar<'t>, size: u64) -> Step<Vec<Scalar<'t>>> {
        self.read_bytes(pointer, size)
    }

    fn write(&mut self, pointer: &Scalar<'t>, bytes: &[Scalar<'t>]) -> Step<()> {
        self.write_bytes(pointer, bytes)
    }

    fn call(
        &mut self,
        site: &Site<'_>,
        call: &Call,
        callee: &Scalar<'t>,
        arguments: Vec<Datum<'t>>,
    ) -> Step<Datum<'t>> {
        self.call_address(site, call, callee, arguments)
    }
}
