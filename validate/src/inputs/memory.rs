//! Gives an input the memory that a function accesses.
//!
//! Most of it is created on demand during a single run. The rest is repaired (*mended*) between runs: bytes before a
//! pointer or far beyond it, and an object in place of a null pointer that is dereferenced.
//!
//! Known gaps: pointers that are loaded from a copy, constant offsets beyond [`MAX_BYTES`], other offsets beyond
//! [`USUAL_BYTES`], and memory that a run only accesses after many more steps than other runs take.

use std::ops::Range;

use thimble_ir::{Function, Type, Value};
use thimble_reference::interpreter::{Argument, Choices, End, Frame, Input, Observer, Program, Region, Run, Source};
use thimble_semantics::Attributes;

use super::halt_before_failure;
use super::numbers::Dictionary;
use super::proposer::REGION_BYTES;
use super::stock::{Addresses, Draft, LOOSE, Stock, Temper};

/// An input may always grow to this size. A larger one is slow to run.
const SMALL_BYTES: usize = 1 << 14;
/// An input exceeds this size only for the function's constant offsets. A run needs a few hundred bytes per input byte.
const USUAL_BYTES: usize = 1 << 18;
/// Three quarters of what the interpreter can hold.
const MAX_BYTES: usize = 12 << 20;
/// How many bytes of large inputs a search may run, for each of its attempts.
const ALLOWANCE_BYTES: usize = 1 << 20;
const MAX_MENDS: usize = 16;
/// The least fuel that a run gets once the fuel for full runs is used up. Most long runs loop up to an extreme bound.
const SPARE_STEPS: u64 = 4000;
/// A search has the fuel for this many full runs. After that, each run gets [`SPARE_STEPS`].
const FULL_RUNS: u64 = 8;

/// Completes the candidates of one search.
pub(super) struct Fitter<'m> {
    program: Program<'m>,
    pub dictionary: Dictionary,
    /// What its runs have cost, in units of roughly a microsecond.
    pub work: u64,
    addresses: Addresses,
    fuel: u64,
    allowance: usize,
    /// What is left of the fuel for [`FULL_RUNS`].
    steps_left: u64,
    /// The size to which an input may grow.
    most_bytes: usize,
    /// The out-of-bounds accesses that would have made an input large. One that recurs is not due to a random index.
    far: Vec<Range<u64>>,
}

impl<'m> Fitter<'m> {
    pub fn new(program: Program<'m>, dictionary: Dictionary, fuel: u64, attempts: usize) -> Self {
        let most_bytes = stated_reach(program.function).saturating_mul(4).clamp(USUAL_BYTES, MAX_BYTES);
        Self {
            program,
            dictionary,
            work: 0,
            addresses: Addresses::default(),
            fuel,
            allowance: attempts.saturating_mul(most_bytes.min(ALLOWANCE_BYTES)),
            steps_left: fuel.saturating_mul(FULL_RUNS),
            most_bytes,
            far: Vec::new(),
        }
    }

    /// The fuel for the next run.
    fn fuel(&self) -> u64 {
        self.fuel.min(self.steps_left.max(SPARE_STEPS))
    }

    fn charge(&mut self, run: &Run, input: &Input) {
        self.steps_left = self.steps_left.saturating_sub(run.steps);
        self.work += work_of(run, input);
        if is_large(input) {
            self.allowance = self.allowance.saturating_sub(size(input));
        }
    }

    /// Whether the search has room left to run this input.
    pub fn affords(&self, input: &Input) -> bool {
        size(input) <= self.allowance.max(SMALL_BYTES)
    }

    /// Completes a draft, and gives its run. The observer sees each run that this takes.
    pub fn fit(&mut self, draft: &mut Draft, mut temper: Temper, observer: &mut dyn Observer) -> Run {
        let mut mends = 0;
        loop {
            let outline = |input: &Input| (input.regions.len(), size(input));
            let before = outline(&draft.input);
            let (run, last_null) = self.run_on_demand(draft, temper, observer);
            let is_undefined = matches!(run.end, End::Undefined(_));
            let has_written = !draft.input.calls_keep_memory && !run.events.is_empty();
            // What external calls overwrite depends on which objects exist, so the run is stale if those have changed.
            let is_stale = has_written && outline(&draft.input) != before;
            if has_written && (is_stale && mends > 0 || is_undefined && self.ends_at_pointer(&run)) {
                draft.input.calls_keep_memory = true;
            } else if !is_stale && (mends >= MAX_MENDS || !self.mend(draft, &run, temper, last_null)) {
                return run;
            }
            temper = Temper { redrawn: 0, keeps_all: false, is_tight: temper.is_tight && !is_undefined, ..temper };
            mends += 1;
        }
    }

    /// Makes the last external call of a failed run halt the program, if it can, and returns the input's run after
    /// that.
    pub fn cut_short(&mut self, input: &mut Input, run: Run, observer: &mut dyn Observer) -> Run {
        if !halt_before_failure(&run, input) {
            return run;
        }
        let run = self.program.observe(input, self.fuel, Choices::always(0), observer);
        self.charge(&run, input);
        run
    }

    fn run_on_demand(
        &mut self,
        draft: &mut Draft,
        temper: Temper,
        observer: &mut dyn Observer,
    ) -> (Run, Option<Source>) {
        let (fuel, room) =
            (self.fuel(), if temper.is_tight { 0 } else { SMALL_BYTES.saturating_sub(size(&draft.input)) });
        let mut stock = Stock {
            settled: &mut draft.settled,
            dictionary: &self.dictionary,
            addresses: &mut self.addresses,
            temper,
            // A large input must still have room for new fields.
            room: if is_large(&draft.input) { SMALL_BYTES / 4 } else { room } as u64,
            askers: Vec::new(),
            last_null: None,
        };
        let run = self.program.complete(&mut draft.input, fuel, &mut stock, observer);
        let last_null = stock.last_null;
        self.charge(&run, &draft.input);
        (run, last_null)
    }

    /// Repairs a draft by growing a region or replacing a null pointer. Returns whether to run it again.
    fn mend(&mut self, draft: &mut Draft, run: &Run, temper: Temper, last_null: Option<Source>) -> bool {
        let is_undefined = matches!(run.end, End::Undefined(_));
        if temper.is_tight {
            return is_undefined && self.ends_at_pointer(run);
        }
        // Repair even a run that survived an out-of-bounds address: it computed poison, which hides wrong values.
        if (is_undefined || run.end.is_complete()) && run.misses.iter().any(|miss| self.grow(draft, miss)) {
            return true;
        }
        let followed = last_null.filter(|_| is_undefined && run.misses.is_empty() && self.ends_at_pointer(run));
        followed.inspect(|&source| draft.set(source, 8, LOOSE.into())).is_some()
    }

    fn ends_at_pointer(&self, run: &Run) -> bool {
        let Some((name, value)) = &run.place else { return false };
        let own = Some(self.program.function).filter(|function| function.signature().name == *name);
        own.or_else(|| self.program.module.function(name)).is_some_and(|function| {
            function[*value].operands.iter().any(|&operand| matches!(function[operand].ty, Type::Pointer(_)))
        })
    }

    /// Makes the nearest region cover these addresses, if that is affordable.
    fn grow(&mut self, draft: &mut Draft, miss: &Range<u64>) -> bool {
        let Some(number) = Region::near(miss.start).filter(|&it| it < draft.input.regions.len()) else { return false };
        let (start, length) = (Region::address(number), draft.input.regions[number].bytes.len() as u64);
        let lacking = [start.saturating_sub(miss.start), miss.end.saturating_sub(start + length)];
        if lacking == [0, 0] || lacking.iter().any(|&bytes| bytes > MAX_BYTES as u64) {
            return false;
        }
        // Doubling keeps up with a loop in few repairs. Bytes added at the front must keep the pointers aligned.
        let added = |bytes: u64, unit| {
            if bytes == 0 { 0 } else { bytes.max(length.min(SMALL_BYTES as u64 / 4)).next_multiple_of(unit) as usize }
        };
        let (front, back) = (added(lacking[0], self.alignment()), added(lacking[1], 8));
        if !self.permits(size(&draft.input), front + back, miss) {
            return false;
        }
        if front > 0 {
            relocate(draft, number, front as u64);
        }
        let bytes = &mut draft.input.regions[number].bytes;
        bytes.splice(..0, std::iter::repeat_n(0, front));
        bytes.resize(bytes.len() + back, 0);
        true
    }

    fn permits(&mut self, size: usize, added: usize, miss: &Range<u64>) -> bool {
        let is_stated = || {
            self.program.function.all_instructions().any(|value| {
                let offset = self.program.function.offset(value).map(|offset| offset.bytes.unsigned_abs());
                offset.is_some_and(|offset| {
                    offset.abs_diff(added as u64) <= SMALL_BYTES as u64 && offset > SMALL_BYTES as u64 / 2
                })
            })
        };
        if size + added > SMALL_BYTES && !is_stated() && !self.far.contains(miss) {
            self.far.push(miss.clone());
            return false;
        }
        size + added <= self.allowance.clamp(SMALL_BYTES, self.most_bytes)
    }

    fn alignment(&self) -> u64 {
        let parameters = self.program.function.signature().interface.parameters.iter();
        parameters.map(Attributes::alignment).fold(REGION_BYTES, u64::max)
    }
}

/// What a run has cost, in units of roughly a microsecond.
pub(super) fn work_of(run: &Run, input: &Input) -> u64 {
    10 + run.steps / 3 + size(input) as u64 / 64
}

/// The largest constant offset in a `getelementptr` of a function, or pointee size in its parameter attributes.
fn stated_reach(function: &Function) -> usize {
    let offsets = function.all_instructions().filter_map(|value| Some(function.offset(value)?.bytes.unsigned_abs()));
    let sizes = function.signature().interface.parameters.iter().map(|it| it.pointee_size(function.types()));
    offsets.chain(sizes).filter(|&bytes| bytes <= MAX_BYTES as u64).max().unwrap_or(0) as usize
}

/// Whether an input is slow to run, so that a search can try few like it.
pub(super) fn is_large(input: &Input) -> bool {
    size(input) > SMALL_BYTES
}

fn size(input: &Input) -> usize {
    input.regions.iter().map(|region| region.bytes.len()).sum()
}

/// Shifts every pointer into a region, and every settled address in it, by `shift` bytes.
fn relocate(Draft { input, settled }: &mut Draft, number: usize, shift: u64) {
    let start = Region::address(number);
    let addresses = start..=start + input.regions[number].bytes.len() as u64;
    let moved = |address: u64| if addresses.contains(&address) { address + shift } else { address };
    for argument in input.arguments.iter_mut().chain(input.replies.values_mut()) {
        if let Argument::Integer(pattern) = argument {
            *pattern = u64::try_from(*pattern).map_or(*pattern, |address| moved(address).into());
        }
    }
    for source in std::mem::take(settled) {
        let Source::Memory(address) = source else {
            settled.insert(source);
            continue;
        };
        if let Some(word) = input.bytes_from_mut(address).and_then(|bytes| bytes.first_chunk_mut()) {
            *word = moved(u64::from_le_bytes(*word)).to_le_bytes();
        }
        settled.insert(Source::Memory(moved(address)));
    }
}

/// The address that a `load` has just read, if it is among those of the regions.
pub(crate) fn loaded_from(frame: &Frame, value: Value) -> Option<u64> {
    let address = frame.pattern(frame.function.access(value)?.0)? as u64;
    (Region::address(0)..Region::address(usize::from(u16::MAX))).contains(&address).then_some(address)
}
