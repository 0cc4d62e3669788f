//! The interpreter as a domain of [`thimble_semantics::step`].

use std::fmt;

use thimble_ir::{FloatFormat, Type};
use thimble_semantics::{Arithmetic, Call, Domain, Lifetime, ModRef, Site, Storage, Visible, filled};
use thimble_word::{MAX_WIDTH, Operand, Operator, Outcome, Predicate, Word};

use super::machine::Machine;
use super::memory::{Byte, Home, Life, Object};
use super::promises::Borrow;
use super::{Datum, End, Origin, Sample, SampleBit, Scalar, Step, Stop, undef, undefined, unsupported};

impl Domain for Machine<'_> {
    type Word = Sample;
    type Provenance = Origin;
    type Stop = Box<Stop>;

    fn constant(&self, width: u32, pattern: u128) -> Sample {
        Sample::new(width, pattern)
    }

    fn pattern(&self, word: &Sample) -> Option<u128> {
        word.pattern().filter(|_| word.open == 0)
    }

    fn truth(&self, value: bool) -> SampleBit {
        SampleBit::certain(value)
    }

    fn choose(&mut self, width: u32) -> Sample {
        match self.choices.enumerate(width) {
            Some(pattern) => Sample::new(width, pattern),
            None => Sample::new(width, self.choices.pick(u128::MAX)).opened(u128::MAX, false),
        }
    }

    fn unknown(&mut self, width: u32) -> Sample {
        if self.choices.is_on_real_machine {
            Sample::new(width, 0).opened(u128::MAX, false)
        } else {
            self.choose(width)
        }
    }

    fn undefined_if(&mut self, condition: SampleBit, reason: &'static str) -> Step<()> {
        self.doubtful |= condition.is_open() && !condition.holds;
        if condition.holds { undefined(reason) } else { Ok(()) }
    }

    fn lacks(&self, what: &dyn fmt::Display) -> Box<Stop> {
        Box::new(Stop::End(End::Unsupported(what.to_string())))
    }

    fn has_bytes(&mut self, pointer: &Scalar, size: u64, must_live: bool, _: bool) -> SampleBit {
        let found = self.memory.locate(pointer, size).map(|(object, _)| &self.memory[object]);
        let holds = found.is_some_and(|it| !must_live || it.life != Life::Freed && !matches!(it.home, Home::Code(..)));
        SampleBit::new(holds, pointer.bits.open != 0)
    }

    fn may(&self, condition: &SampleBit) -> bool {
        condition.holds || condition.is_open()
    }

    fn undef(&mut self, width: u32) -> Sample {
        Sample::new(width, 0).with_undef(u128::MAX)
    }

    fn is_undef(&self, word: &Sample) -> SampleBit {
        SampleBit::new(word.undef != 0, word.is_loose && word.undef == 0)
    }

    fn number(&mut self, scalar: &Scalar) -> Sample {
        let word = undef::pick(&mut self.choices, &scalar.bits);
        let Some(object) = scalar.provenance.private() else { return word };
        let unknown = !u128::from(self.memory[object].alignment.max(1) - 1);
        word.opened(unknown >> (8 * scalar.provenance.part.unwrap_or(0)), false)
    }

    fn extremes(&self, scalar: &Scalar) -> Option<[Scalar; 2]> {
        let (word, pattern) = (&scalar.bits, scalar.bits.pattern().filter(|_| scalar.bits.undef != 0)?);
        let extreme = |bits| Scalar::number(Sample::new(word.width(), bits).opened(word.open & !word.undef, true));
        Some([pattern & !word.undef, pattern | word.undef].map(extreme))
    }

    fn offset_base(&mut self, pointer: &Scalar) -> Sample {
        undef::pick(&mut self.choices, &pointer.bits)
    }

    fn addresses(&mut self, predicate: Predicate, pointers: [&Scalar; 2]) -> [Sample; 2] {
        let has_object = pointers.iter().any(|pointer| pointer.provenance.object.is_some());
        let is_decided = has_object && self.memory.decides(predicate, pointers);
        pointers.map(|pointer| if is_decided { pointer.bits.clone() } else { self.number(pointer) })
    }

    fn evaluate(&mut self, operator: Operator, operands: &[Operand<Sample>], width: u32) -> Outcome<Sample> {
        undef::operate(operator, operands, width)
    }

    fn freeze(&mut self, scalar: &Scalar) -> Scalar {
        undef::freeze(&mut self.choices, scalar)
    }

    fn approximate(&mut self, word: Sample) -> Sample {
        word.opened(u128::MAX, false)
    }

    fn unchecked(&mut self) {
        self.doubtful = true;
    }

    fn known(&mut self, word: &Sample) -> Step<u128> {
        self.doubtful |= word.open != 0;
        Ok(word.big_or_small())
    }

    fn compute(&mut self, arithmetic: Arithmetic, format: FloatFormat, operands: &[Sample]) -> Step<Sample> {
        let patterns: Vec<_> = operands.iter().map(|operand| (operand.width(), operand.big())).collect();
        let Some(bits) = self.rounded(arithmetic, format, &patterns) else {
            return unsupported("this floating-point operation at these types");
        };
        let open = if arithmetic.is_exact(format) { 0 } else { u128::MAX };
        Ok(Sample::from_big(arithmetic.width(format), bits).opened(open, false).depending_on(operands))
    }

    fn resolve(&mut self, address: Scalar, address_width: u32) -> Step<Scalar> {
        if address.provenance.object.is_some() || address.poison.holds {
            return Ok(address);
        }
        let found = self.memory.nearest(&address.bits, address_width);
        Ok(Scalar {
            provenance: found.map_or_else(Origin::default, |it| Origin { borrow: Borrow::UNKNOWN, ..Origin::of(it) }),
            ..address
        })
    }

    fn allocate(&mut self, storage: Storage, pointer: Type, size: u64, alignment: u64) -> Step<Scalar> {
        let home = if storage == Storage::Stack { Home::Stack } else { Home::Heap };
        let object = self.memory.allocate(home, (self.types, pointer), size, alignment)?;
        self.stack.extend(Some(object).filter(|_| storage == Storage::Stack));
        Ok(self.memory.pointer(object, 0))
    }

    fn allocation_fails(&mut self) -> bool {
        self.input.allocations_may_fail && self.choices.freeze(1) == 1
    }

    fn change(&mut self, pointer: &Scalar, lifetime: Lifetime) -> Step<()> {
        let Some(object) = pointer.provenance.object.filter(|_| !pointer.poison.holds) else { return Ok(()) };
        match lifetime {
            Lifetime::Start => self.set_life(object, Life::Writable),
            Lifetime::End => self.set_life(object, Life::Dormant),
            Lifetime::Release => self.memory.free(object),
            Lifetime::Free => return self.free(pointer, object),
        }
        Ok(())
    }

    fn bytes_behind(&mut self, pointer: &Scalar) -> Step<u64> {
        Ok(self.memory.locate(pointer, 0).map_or(0, |(object, offset)| self.memory[object].size - offset as u64))
    }

    fn read(&mut self, pointer: &Scalar, size: u64) -> Step<Vec<Scalar>> {
        let (object, range) = self.access(pointer, size as usize, ModRef::READ)?;
        Ok(self.memory[object].bytes[range].iter().map(|byte| byte.scalar()).collect())
    }

    fn write(&mut self, pointer: &Scalar, bytes: &[Scalar]) -> Step<()> {
        let (object, range) = self.access(pointer, bytes.len(), ModRef::WRITE)?;
        if self.memory[object].life != Life::Writable {
            return undefined("a write to a constant, or to an alloca outside its lifetime");
        }
        self.memory.contents(object)[range.clone()].iter_mut().zip(bytes).for_each(|(to, byte)| *to = Byte::of(byte));
        self.memory[object].is_written = true;
        self.memory[object].has_links |= bytes.iter().any(|byte| byte.provenance.private().is_some());
        self.promises.note_store(object, range.start, bytes);
        self.burn(bytes.len() as u64 / 16)
    }

    fn show(&mut self, event: Visible<'_, Datum>) -> Step<()> {
        self.show_outside(event)
    }

    fn call(&mut self, site: &Site<'_>, call: &Call, callee: &Scalar, arguments: Vec<Datum>) -> Step<Datum> {
        self.call_address(site, call, callee, arguments)
    }

    fn exception(&mut self, ty: Type, is_cleanup: bool) -> Step<Datum> {
        // Whether any other pad is entered is up to the personality and the exception's type.
        if !is_cleanup {
            self.guess();
        }
        filled(self, self.types, ty, &mut |machine, ty, width| match ty {
            Type::Pointer(_) => machine.new_object(ty, 0),
            _ => Ok(Scalar::number(Sample::new(width.min(MAX_WIDTH), 0).opened(u128::MAX, false))),
        })
    }

    fn unwind(&mut self) -> Box<Stop> {
        Box::new(Stop::Unwinding)
    }
}

impl Machine<'_> {
    /// The bytes that an access touches, after checking every promise about them.
    fn access(&mut self, pointer: &Scalar, size: usize, kind: ModRef) -> Step<(Object, std::ops::Range<usize>)> {
        let Some((object, offset)) = self.memory.locate(pointer, size as u64) else {
            return undefined("an access outside any live object");
        };
        self.check_access(pointer.provenance.borrow, object, offset..offset + size, kind)?;
        self.demand.iter_mut().for_each(|demand| demand.touch(object, offset..offset + size));
        Ok((object, offset..offset + size))
    }

    /// A lifetime marker.
    pub(super) fn set_life(&mut self, object: Object, life: Life) {
        if self.memory[object].home == Home::Stack && self.memory[object].life != Life::Freed {
            self.check_scopes(object, 0..self.memory[object].size as usize, ModRef::WRITE);
            self.memory[object].life = life;
            self.memory.contents(object).fill(if life == Life::Dormant { Byte::poison() } else { Byte::undef() });
        } else {
            // Before LLVM 22 a marker may name any memory, and makes that poison.
            self.doubtful = true;
        }
    }

    fn free(&mut self, pointer: &Scalar, object: Object) -> Step<()> {
        let is_start = self.memory.locate(pointer, 0).is_some_and(|(_, offset)| offset == 0);
        let is_writable = self.memory[object].life == Life::Writable;
        if !is_start || !is_writable || !matches!(self.memory[object].home, Home::Heap | Home::Region(_)) {
            return undefined("a free of what `malloc` did not give");
        }
        self.check_free(pointer.provenance.borrow, object)?;
        self.memory.free(object);
        Ok(())
    }
}
