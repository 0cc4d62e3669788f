//! Gives an input the memory that a function reaches for.
//!
//! The candidate is run and mended until it is defined: a region grows at the end that the run has overstepped, and a
//! pointer that is loaded and followed gets a region of its own. Then numbers are put just where the run loads them.
//!
//! It knowingly misses pointers that are loaded from a global or from a copy, constant offsets beyond [`MAX_BYTES`] and
//! others beyond [`USUAL_BYTES`], and what a run reaches for only after many more steps than others take.

use std::ops::Range;

use thimble_ir::{Function, Type, Value};
use thimble_reference::interpreter::{Argument, Choices, End, Frame, Input, Observer, Program, Region, Run};
use thimble_semantics::Attributes;
use thimble_word::mask;

use super::proposer::{Proposer, REGION_BYTES};

/// An input may always grow to this size. A larger one is slow to run.
const SMALL_BYTES: usize = 1 << 14;
/// It grows past this one only for the function's constant offsets. A run takes some hundred bytes for each of its input.
const USUAL_BYTES: usize = 1 << 18;
/// Three quarters of what the interpreter can hold.
const MAX_BYTES: usize = 12 << 20;
/// How many bytes of large inputs a search may run, for each of its attempts.
const ALLOWANCE_BYTES: usize = 1 << 20;
/// How many regions an input may get for loaded pointers.
const MAX_LINKED: usize = 24;
const MAX_MENDS: usize = 48;
/// Once a run has ended, no other is followed for much longer. Most long ones are loops up to a wild bound.
const SPARE_STEPS: u64 = 4000;
/// A search has the fuel for so many full runs. After that, each gets [`SPARE_STEPS`].
const FULL_RUNS: u64 = 8;
/// How many places of each kind, numbers and pointers, are noted of one run.
const MAX_CELLS: usize = 64;
/// A pointer that is neither null nor in a region, so that it gets one if it is followed.
const LOOSE: u64 = 1 << 12;

/// Mends the candidates of one search.
pub(super) struct Fitter<'m> {
    program: Program<'m>,
    fuel: u64,
    allowance: usize,
    /// The steps of the first run that was defined and ended.
    usual_steps: Option<u64>,
    /// What is left of the fuel for [`FULL_RUNS`].
    steps_left: u64,
    /// The size to which an input may grow.
    most_bytes: usize,
    /// The misses that would have made an input large. One that comes again is no accident of a wild index.
    far: Vec<Range<u64>>,
}

impl<'m> Fitter<'m> {
    pub fn new(program: Program<'m>, fuel: u64, attempts: usize) -> Self {
        let most_bytes = stated_reach(program.function).saturating_mul(4).clamp(USUAL_BYTES, MAX_BYTES);
        Self {
            program,
            fuel,
            allowance: attempts.saturating_mul(most_bytes.min(ALLOWANCE_BYTES)),
            usual_steps: None,
            steps_left: fuel.saturating_mul(FULL_RUNS),
            most_bytes,
            far: Vec::new(),
        }
    }

    /// The fuel for the next candidate.
    pub fn fuel(&self) -> u64 {
        self.fuel.min(self.steps_left.max(SPARE_STEPS))
    }

    /// Charges the search for a run.
    pub fn charge(&mut self, run: &Run) {
        self.steps_left = self.steps_left.saturating_sub(run.steps);
    }

    /// Whether the search has room left to run this input.
    pub fn affords(&self, input: &Input) -> bool {
        size(input) <= self.allowance.max(SMALL_BYTES)
    }

    /// Mends an input, and varies what it loads unless that spoils it.
    pub fn fit(&mut self, input: &mut Input, proposer: &mut Proposer) {
        let (is_complete, loads) = self.mend(input, proposer);
        if loads.numbers.is_empty() && loads.pointers.is_empty() || !self.affords(input) {
            return;
        }
        let mut varied = input.clone();
        plant(&mut varied, &loads, proposer);
        if self.mend(&mut varied, proposer).0 || !is_complete {
            *input = varied;
        }
    }

    /// Mends an input whose arguments are no accident, so that what they miss is granted at once.
    pub fn fit_exactly(&mut self, input: &mut Input, proposer: &mut Proposer) {
        self.far = self.program.run(input, self.fuel).misses;
        self.mend(input, proposer);
    }

    /// Tells whether the run of the mended input is defined and ends, and what it loads.
    fn mend(&mut self, input: &mut Input, proposer: &mut Proposer) -> (bool, Loads) {
        // A run that survives a miss has computed poison, which hides a wrong value. But it shows a wrong `inbounds`.
        let (wants_no_miss, mut mends) = (proposer.dice.chance(70), 0);
        loop {
            let mut loads = Loads::default();
            let fuel = self.usual_steps.map_or(self.fuel(), |steps| self.fuel().min(2 * steps + SPARE_STEPS));
            let run = self.program.observe(input, fuel, Choices::random(0), &mut loads);
            self.charge(&run);
            if is_large(input) {
                self.allowance = self.allowance.saturating_sub(size(input));
            }
            let is_undefined = matches!(run.end, End::Undefined(_));
            let may_grow = is_undefined || wants_no_miss && run.end.is_complete();
            let is_mended = mends < MAX_MENDS
                && (may_grow && run.misses.iter().any(|miss| self.grow(input, miss, proposer))
                    || is_undefined && self.ends_at_pointer(&run) && link(input, &loads, proposer));
            if !is_mended {
                self.usual_steps = self.usual_steps.or(run.end.is_complete().then_some(run.steps));
                return (run.end.is_complete(), loads);
            }
            mends += 1;
        }
    }

    fn ends_at_pointer(&self, run: &Run) -> bool {
        let Some((name, value)) = &run.place else { return false };
        let own = Some(self.program.function).filter(|function| function.signature().name == *name);
        own.or_else(|| self.program.module.function(name)).is_some_and(|function| {
            function[*value].operands.iter().any(|&operand| matches!(function[operand].ty, Type::Pointer(_)))
        })
    }

    /// Makes the nearest region cover these addresses, if that is affordable.
    fn grow(&mut self, input: &mut Input, miss: &Range<u64>, proposer: &mut Proposer) -> bool {
        let distance = |&number: &usize| miss.start.abs_diff(Region::address(number));
        let Some(number) = (0..input.regions.len()).min_by_key(distance) else { return false };
        let (start, length) = (Region::address(number), input.regions[number].bytes.len() as u64);
        let lacking = [start.saturating_sub(miss.start), miss.end.saturating_sub(start + length)];
        if lacking == [0, 0] || lacking.iter().any(|&bytes| bytes > MAX_BYTES as u64) {
            return false;
        }
        // Doubling follows a loop in few steps. What is added in front must keep the pointers aligned.
        let added = |bytes: u64, unit| if bytes == 0 { 0 } else { bytes.max(length).next_multiple_of(unit) as usize };
        let (front, back) = (added(lacking[0], self.alignment()), added(lacking[1], 8));
        if !self.permits(size(input) + front + back, miss) {
            return false;
        }
        relocate(input, number, front as u64);
        let bytes = &mut input.regions[number].bytes;
        bytes.splice(..0, proposer.filler(front));
        bytes.extend(proposer.filler(back));
        true
    }

    fn permits(&mut self, size: usize, miss: &Range<u64>) -> bool {
        if size > SMALL_BYTES && !self.far.contains(miss) {
            self.far.push(miss.clone());
            return false;
        }
        size <= self.allowance.clamp(SMALL_BYTES, self.most_bytes)
    }

    fn alignment(&self) -> u64 {
        let parameters = self.program.function.signature().interface.parameters.iter();
        parameters.map(Attributes::alignment).fold(REGION_BYTES, u64::max)
    }
}

/// The largest distance from a pointer that a function states, in a `getelementptr` or of a parameter.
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

/// Moves each pointer into a region, among the arguments and in memory, by `shift` bytes.
fn relocate(input: &mut Input, number: usize, shift: u64) {
    let start = Region::address(number);
    let addresses = start..=start + input.regions[number].bytes.len() as u64;
    for argument in &mut input.arguments {
        if let Argument::Integer(pattern) = argument
            && u64::try_from(*pattern).is_ok_and(|address| addresses.contains(&address))
        {
            *pattern += u128::from(shift);
        }
    }
    for Region { bytes, .. } in input.regions.iter_mut().filter(|_| shift > 0) {
        for offset in 0..bytes.len() {
            if let Some(word) = bytes[offset..].first_chunk_mut()
                && addresses.contains(&u64::from_le_bytes(*word))
            {
                *word = (u64::from_le_bytes(*word) + shift).to_le_bytes();
            }
        }
    }
}

/// Gives a region to each loaded pointer that leads nowhere, or else to the last that was null. Some become null, so
/// that lists end. Tells whether anything has changed.
fn link(input: &mut Input, loads: &Loads, proposer: &mut Proposer) -> bool {
    let is_from_input = |input: &mut Input, &(address, pointer): &(u64, u64)| {
        bytes_at(input, address, 8).is_some_and(|bytes| *bytes == pointer.to_le_bytes())
    };
    let mut cells = loads.pointers.clone();
    cells.retain(|cell| is_from_input(input, cell) && bytes_at(input, cell.1, 0).is_none());
    let (null, loose): (Vec<_>, Vec<_>) = cells.into_iter().partition(|&(_, pointer)| pointer == 0);
    let most = proposer.pointer_parameters().len() + MAX_LINKED;
    let chosen = if loose.is_empty() { &null[null.len().saturating_sub(1)..] } else { &loose };
    let mut has_changed = false;
    for &(address, old) in chosen {
        let mut new = 0;
        if input.regions.len() < most && (old == 0 || proposer.dice.chance(70)) {
            new = Region::address(input.regions.len());
            input.regions.push(Region { bytes: proposer.filler(REGION_BYTES as usize), exclusive: false });
        }
        store(input, address, 8, new.into());
        has_changed |= new != old;
    }
    has_changed
}

/// Puts new values in a few of the places that a run loads from, or in most.
fn plant(input: &mut Input, loads: &Loads, proposer: &mut Proposer) {
    let cells = loads.numbers.len() + loads.pointers.len();
    for _ in 0..if proposer.dice.chance(30) { cells } else { 1 + proposer.dice.below(2) } {
        let cell = proposer.dice.below(cells);
        if let Some(&(address, ty, width)) = loads.numbers.get(cell) {
            store(input, address, width.div_ceil(8) as usize, proposer.loaded_number(ty, width) & mask(width));
        } else {
            let other = proposer.dice.below(input.regions.len());
            let shared = if proposer.may_share(&input.regions[other]) { Region::address(other) } else { LOOSE };
            store(
                input,
                loads.pointers[cell - loads.numbers.len()].0,
                8,
                proposer.dice.pick(&[0, LOOSE, shared]).into(),
            );
        }
    }
}

fn store(input: &mut Input, address: u64, length: usize, pattern: u128) {
    if let Some(bytes) = bytes_at(input, address, length) {
        bytes.copy_from_slice(&pattern.to_le_bytes()[..length]);
    }
}

fn bytes_at(input: &mut Input, address: u64, length: usize) -> Option<&mut [u8]> {
    input.regions.iter_mut().enumerate().find_map(|(number, region)| {
        let offset = usize::try_from(address.checked_sub(Region::address(number))?).ok()?;
        region.bytes.get_mut(offset..)?.get_mut(..length)
    })
}

/// The places in regions that a run loads from, each once and in order.
#[derive(Default)]
struct Loads {
    /// The address, the type and its width.
    numbers: Vec<(u64, Type, u32)>,
    /// The address, and the pointer that was there.
    pointers: Vec<(u64, u64)>,
}

impl Observer for Loads {
    fn value(&mut self, frame: &Frame, value: Value) {
        let (node, types) = (&frame.function[value], frame.function.types());
        if matches!(node.ty, Type::Pointer(_)) {
            // A pointer may be loaded as an integer, and converted.
            let integer = node.operands.first().filter(|&&it| frame.function[it].ty == Type::Integer(64));
            let cell = loaded_from(frame, integer.copied().unwrap_or(value)).zip(frame.pattern(value));
            note(&mut self.pointers, cell.map(|(address, pointer)| (address, pointer as u64)));
        } else if let Some(address) = loaded_from(frame, value) {
            let width = types.scalar_width(node.ty).filter(|&width| width <= u128::BITS.into());
            note(&mut self.numbers, width.map(|width| (address, node.ty, width as u32)));
        }
    }
}

/// The address that a `load` has just read, if it is among those of the regions.
pub(crate) fn loaded_from(frame: &Frame, value: Value) -> Option<u64> {
    let address = frame.pattern(frame.function.access(value)?.0)? as u64;
    (Region::address(0)..Region::address(usize::from(u16::MAX))).contains(&address).then_some(address)
}

fn note<T: PartialEq>(cells: &mut Vec<T>, cell: Option<T>) {
    let is_new = |cell: &T| cells.len() < MAX_CELLS && !cells.contains(cell);
    let cell = cell.filter(is_new);
    cells.extend(cell);
}
