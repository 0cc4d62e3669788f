//! Addresses as linear sums, so that two can be compared without a solver.
//!
//! A pointer is a base plus scaled indices plus a constant. The sum is exact whenever the pointer is neither poison nor
//! `undef`, which holds at any defined access. An index that is poison makes the pointer poison, and so does the
//! condition of a `select`.

use rustc_hash::FxHashMap;
use thimble_certificate::simulation::Symbol;
use thimble_ir::{Inst, Model, Type};
use thimble_semantics::{Attributes, Site, Summary};
use thimble_word::{Flags, Opcode, mask, to_signed};

use crate::symbol::{Form, Ranges, Sort, Symbols};
use crate::values::Start;
use crate::world::World;

/// How many operations of one address are taken apart.
const MAX_OPERATIONS: u32 = 64;
/// How many operations deep the bounds of an index are worked out.
const MAX_DEPTH: u32 = 3;
/// The bound on offsets and sizes, which ensures that they never wrap in a 32-bit address.
pub(crate) const NEAR: i64 = 1 << 28;

/// How an index reaches the width of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Extension {
    None,
    Sign,
    Zero,
}

/// An address without its small constant offset.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Anchor {
    pub base: Symbol,
    /// The null pointers of all address spaces have one symbol.
    pub pointer_type: Type,
    /// Each index with its stride, sorted.
    pub indices: Vec<((Symbol, Extension), u64)>,
    /// A constant that is not small.
    pub far: u64,
}

/// How many bytes a [`Location`] has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    Bytes(i64),
    /// The whole object.
    Whole,
    /// An unknown part of the object.
    Unknown,
}

impl Extent {
    pub fn of(size: Option<u64>) -> Self {
        size.filter(|&size| size < NEAR as u64).map_or(Self::Unknown, |size| Self::Bytes(size as i64))
    }
}

/// Some bytes of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Location {
    pub base: Symbol,
    /// The number of an [`Anchor`].
    pub anchor: u32,
    pub offset: i64,
    pub extent: Extent,
}

impl Location {
    /// Its start and end offsets, if `other` has the same anchor.
    pub fn span_beside(self, other: Self) -> Option<[i64; 2]> {
        let Extent::Bytes(size) = self.extent else { return None };
        (self.anchor == other.anchor).then_some([self.offset, self.offset + size])
    }

    /// Whether it is known to have a byte in common with another.
    pub fn overlaps(self, other: Self) -> bool {
        let spans = self.span_beside(other).zip(other.span_beside(self));
        spans.is_some_and(|(one, other)| one[0].max(other[0]) < one[1].min(other[1]))
    }

    /// Whether it has each byte of another.
    pub fn covers(self, other: Self) -> bool {
        let spans = self.span_beside(other).zip(other.span_beside(self));
        (self.extent == Extent::Whole && self.base == other.base)
            || spans.is_some_and(|(outer, inner)| outer[0] <= inner[0] && inner[1] <= outer[1])
    }
}

/// The sums of the pointers on the paths from one cut point.
#[derive(Default)]
pub(crate) struct Addresses {
    anchors: Vec<Anchor>,
    numbers: FxHashMap<Anchor, u32>,
    known: FxHashMap<(Symbol, Type), (u32, i64)>,
    /// The ranges that the invariant states. They may show that an index does not wrap.
    pub ranges: Ranges,
}

impl Addresses {
    pub fn anchor(&self, location: Location) -> &Anchor {
        &self.anchors[location.anchor as usize]
    }
}

impl Start<'_> {
    /// The location of `extent` bytes that start at a pointer.
    pub fn locate(&self, pointer: Symbol, pointer_type: Type, extent: Extent) -> Location {
        let Addresses { anchors, numbers, known, ranges } = &mut *self.addresses.borrow_mut();
        let &mut (anchor, offset) = known.entry((pointer, pointer_type)).or_insert_with(|| {
            let (anchor, offset) = Sum::of(&self.symbols.borrow(), ranges, &self.context.world, pointer, pointer_type);
            let number = *numbers.entry(anchor).or_insert_with_key(|anchor| {
                anchors.push(anchor.clone());
                anchors.len() as u32 - 1
            });
            (number, offset)
        });
        Location { base: anchors[anchor as usize].base, anchor, offset, extent }
    }

    /// How far the second location is above the first, as an integer of an address's width. Both have one base.
    pub fn distance(&self, first: Location, second: Location) -> Option<(Symbol, u32)> {
        let [from, to] = [first, second].map(|location| self.addresses.borrow().anchor(location).clone());
        let width = self.context.world.types.address_width(from.pointer_type);
        (from.base == to.base && from.pointer_type == to.pointer_type && (32..=64).contains(&width)).then_some(())?;
        let negated = from.indices.iter().map(|&(index, stride)| (index, stride.wrapping_neg()));
        let constant = to.far.wrapping_sub(from.far).wrapping_add_signed(second.offset - first.offset);
        let add = |total: Symbol, ((index, extension), stride): ((Symbol, Extension), u64)| {
            let wide = match extension {
                Extension::None => index,
                Extension::Sign => self.operate(Opcode::SExt, width, &[index]),
                Extension::Zero => self.operate(Opcode::ZExt, width, &[index]),
            };
            // A product with few bits set is easier for a BDD.
            let stride = to_signed(u128::from(stride) & mask(width), width);
            let scaled = self.operate(Opcode::Mul, width, &[wide, self.integer(width, stride.unsigned_abs())]);
            self.operate(if stride < 0 { Opcode::Sub } else { Opcode::Add }, width, &[total, scaled])
        };
        let indices = gathered(negated.chain(to.indices).collect(), width);
        Some((indices.into_iter().fold(self.integer(width, constant.into()), add), width))
    }
}

/// Whether two pointers are the same sum.
pub(crate) fn are_same_sum(symbols: &Symbols, ranges: &Ranges, world: &World<'_>, pointers: [Symbol; 2]) -> bool {
    let [one, other] = pointers.map(|pointer| Sum::of(symbols, ranges, world, pointer, Type::POINTER));
    one == other
}

/// Whether a `getelementptr` moves a pointer by a constant, within the bytes that its object is known to have.
pub(crate) fn stays_within_object(symbols: &Symbols, world: &World<'_>, step: Symbol) -> bool {
    let ((anchor, offset), base) =
        (Sum::of(symbols, &Ranges::default(), world, step, Type::POINTER), symbols[step].expression.operands[0]);
    let Form::Unknown(object) = symbols.form(base) else { return false };
    (anchor.base, anchor.indices.len(), anchor.far) == (base, 0, 0)
        && !object.may_lack_bytes
        && u64::try_from(offset).is_ok_and(|offset| offset < object.bytes)
}

/// For each index of a `getelementptr` that is not the constant 0, the stride that it has or the offset of its field.
pub(crate) fn strides(symbols: &Symbols, world: &World<'_>, step: Symbol) -> Option<Vec<u64>> {
    let Some((Inst::Gep(gep), ..)) = symbols.form(step).instruction() else { return None };
    let (types, mut ty, mut strides) = (world.types, gep.source, Vec::new());
    for (number, &index) in symbols[step].expression.operands[1..].iter().enumerate() {
        let pattern = symbols.pattern(index);
        let field = if number == 0 { None } else { Some(u64::try_from(pattern.unwrap_or(0)).ok()?) };
        let offset = field.and_then(|field| types.field_offset(ty, field as usize));
        ty = field.map_or(Some(ty), |field| types.element(ty, field))?;
        if pattern != Some(0) {
            strides.push(offset.or_else(|| types.stride(ty)).filter(|_| types.is_size_known(ty))?);
        }
    }
    Some(strides)
}

/// Sorts the indices and merges equal ones by adding their strides.
fn gathered(mut indices: Vec<((Symbol, Extension), u64)>, width: u32) -> Vec<((Symbol, Extension), u64)> {
    indices.sort_unstable();
    let total = |run: &[(_, u64)]| run.iter().fold(0, |sum: u64, it| sum.wrapping_add(it.1)) & mask(width) as u64;
    let runs = indices.chunk_by(|one, other| one.0 == other.0);
    runs.map(|run| (run[0].0, total(run))).filter(|&(_, stride)| stride != 0).collect()
}

/// An address that is being taken apart.
struct Sum<'a> {
    symbols: &'a Symbols,
    ranges: &'a Ranges,
    width: u32,
    indices: Vec<((Symbol, Extension), u64)>,
    constant: u64,
    operations: u32,
}

impl<'a> Sum<'a> {
    fn of(
        symbols: &'a Symbols,
        ranges: &'a Ranges,
        world: &World<'_>,
        mut base: Symbol,
        pointer_type: Type,
    ) -> (Anchor, i64) {
        let width = world.types.address_width(pointer_type);
        let mut sum = Self { symbols, ranges, width, indices: Vec::new(), constant: 0, operations: 0 };
        while (32..=64).contains(&width)
            && let Some(inner) = sum.step(world, base)
        {
            base = inner;
        }
        let (indices, constant) =
            (gathered(sum.indices, width.min(64)), u128::from(sum.constant) & mask(width.min(64)));
        let offset = Some(to_signed(constant, width.min(64)) as i64).filter(|it| (1 - NEAR..NEAR).contains(it));
        let far = if offset.is_some() { 0 } else { constant as u64 };
        (Anchor { base, pointer_type, indices, far }, offset.unwrap_or(0))
    }

    /// Adds the offset of a pointer from its base operand to the sum, and returns that operand.
    fn step(&mut self, world: &World<'_>, pointer: Symbol) -> Option<Symbol> {
        let expression = &self.symbols[pointer].expression;
        if matches!(expression.form, Form::Restricted(_) | Form::Promised(_)) {
            return Some(expression.operands[0]);
        }
        self.operations += 1;
        (self.operations < MAX_OPERATIONS).then_some(())?;
        if expression.form == Form::Operation(Opcode::Select.into()) {
            return Some(expression.operands[1]).filter(|&arm| arm == expression.operands[2]);
        }
        let (inst, result, operands) = expression.form.instruction()?;
        let site = Site { types: world.types, environment: world.environment, result, operands };
        let constant = |number: usize| self.symbols.pattern(expression.operands[number]);
        let Model::Address(Some(offset)) = Summary::of(inst, &site, Attributes::NONE, &constant).model else {
            return None;
        };
        self.constant = self.constant.wrapping_add_signed(offset.bytes);
        for (number, stride) in offset.strides {
            let is_narrow = operands[number].width() < Some(self.width);
            self.add(
                expression.operands[number],
                if is_narrow { Extension::Sign } else { Extension::None },
                stride as u64,
            );
        }
        Some(expression.operands[0])
    }

    fn add(&mut self, index: Symbol, extension: Extension, stride: u64) {
        self.operations += 1;
        if let Some(constant) = self.extended(index, extension) {
            self.constant = self.constant.wrapping_add(constant.wrapping_mul(stride));
        } else if self.operations >= MAX_OPERATIONS || self.add_parts(index, extension, stride).is_none() {
            self.indices.push(((index, extension), stride));
        }
    }

    fn extended(&self, index: Symbol, extension: Extension) -> Option<u64> {
        let (pattern, width) = (self.symbols.pattern(index)?, self.symbols[index].expression.sort.width());
        Some(if extension == Extension::Sign { to_signed(pattern, width) as u64 } else { pattern as u64 })
    }

    /// The signed bounds of an integer, unless it is poison. It may have wrapped to get there.
    fn bounds(&self, index: Symbol, depth: u32) -> Option<[i128; 2]> {
        let largest = mask(self.width_of(index)?) >> 1;
        match self.ranges.get(&index).map(|it| &it[..]) {
            Some(&[(low, high)]) if high <= largest => Some([low as i128, high as i128]),
            _ => self.bounds_without_wrapping(index, depth),
        }
    }

    fn width_of(&self, index: Symbol) -> Option<u32> {
        if let Sort::Integer(width @ ..=64) = self.symbols[index].expression.sort { Some(width) } else { None }
    }

    /// The signed bounds of a constant, a masked integer, or a sum that its operands' bounds keep from wrapping.
    fn bounds_without_wrapping(&self, index: Symbol, depth: u32) -> Option<[i128; 2]> {
        let (expression, width) = (&self.symbols[index].expression, self.width_of(index)?);
        let of = |number: usize| self.bounds(expression.operands[number], depth.checked_sub(1)?);
        let [low, high] = match expression.form {
            Form::Integer(pattern) => [to_signed(pattern, width); 2],
            Form::Operation(operator) => match operator.opcode {
                Opcode::And => [0, of(1).filter(|&[low, _]| low >= 0)?[1]],
                Opcode::Add => of(0).zip(of(1)).map(|(left, right)| [left[0] + right[0], left[1] + right[1]])?,
                Opcode::Sub => of(0).zip(of(1)).map(|(left, right)| [left[0] - right[1], left[1] - right[0]])?,
                _ => return None,
            },
            _ => return None,
        };
        (-(1 << (width - 1)) <= low && high < 1 << (width - 1)).then_some([low, high])
    }

    /// Replaces an index by its operands in the sum, if its flags let the extension distribute over the operation.
    fn add_parts(&mut self, index: Symbol, extension: Extension, stride: u64) -> Option<()> {
        let expression = &self.symbols[index].expression;
        let operands = &expression.operands;
        let operator = match expression.form {
            Form::Operation(operator) => operator,
            Form::Restricted(_) => {
                self.add(operands[0], extension, stride);
                return Some(());
            }
            _ => return None,
        };
        let is_natural = |it: Symbol| self.bounds(it, MAX_DEPTH).is_some_and(|[low, _]| low >= 0);
        let is_exact = match extension {
            Extension::None => true,
            Extension::Sign => {
                operator.flags.contains(Flags::NSW) || self.bounds_without_wrapping(index, MAX_DEPTH).is_some()
            }
            Extension::Zero => operator.flags.contains(Flags::NUW),
        };
        let parts: &[(usize, Extension, u64)] = match operator.opcode {
            Opcode::And if self.symbols.pattern(operands[1]) == Some(0) => &[],
            Opcode::Or if operator.flags.contains(Flags::DISJOINT) => &[(0, extension, 1), (1, extension, 1)],
            Opcode::Add if is_exact => &[(0, extension, 1), (1, extension, 1)],
            Opcode::Sub if is_exact => &[(0, extension, 1), (1, extension, u64::MAX)],
            Opcode::Mul if is_exact => &[(0, extension, self.extended(operands[1], extension)?)],
            Opcode::Shl if is_exact => {
                &[(0, extension, 1u64.checked_shl(self.symbols.pattern(operands[1])?.try_into().ok()?)?)]
            }
            Opcode::SExt if extension != Extension::Zero => &[(0, Extension::Sign, 1)],
            Opcode::ZExt if operator.flags.contains(Flags::NNEG) || is_natural(operands[0]) => {
                &[(0, Extension::Sign, 1)]
            }
            Opcode::ZExt => &[(0, Extension::Zero, 1)],
            _ => return None,
        };
        for &(number, extension, factor) in parts {
            self.add(operands[number], extension, stride.wrapping_mul(factor));
        }
        Some(())
    }
}
