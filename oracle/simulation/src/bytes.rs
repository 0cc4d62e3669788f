//! Memory that is loaded with a different type than it was stored with, and the contents of constant globals.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

use thimble_certificate::simulation::{Side, Symbol};
use thimble_ir::{Expression, Inst, Shape, Type, Types};
use thimble_word::{Opcode, Predicate};

use crate::SymbolicPath;
use crate::address::{Extent, Location};
use crate::comparison::Canonical;
use crate::memory::{Contents, Event, Read, Write};
use crate::objects::Vouched;
use crate::symbol::{Form, Identity, Operands, Sort};
use crate::values::Start;

pub(crate) const BYTE: Type = Type::Integer(8);
/// The most bytes that a value is put together from one by one.
const MAX_JOINED: u64 = 32;
/// The largest value, in bytes, that is split into parts.
const MAX_STORED: u64 = 512;
/// The most entries of a table that is read at an index which is not known.
const MAX_ENTRIES: u64 = 256;

impl Start<'_> {
    /// The size of a type that consists of whole bytes without provenance, and how many of those bytes are not padding.
    fn layout(&self, ty: Type) -> Option<[u32; 2]> {
        let world = &self.context.world;
        world.sort(ty).plain_type().filter(|_| !world.integers_have_origins && world.types.is_size_known(ty))?;
        let bytes = |&scalar: &Type| Some(world.types.scalar_width(scalar).filter(|it| it.is_multiple_of(8))? / 8);
        let filled: u64 = world.scalars(ty)?.iter().map(bytes).sum::<Option<_>>()?;
        Some([world.types.size(ty).filter(|&size| size <= MAX_STORED)? as u32, filled as u32])
    }

    /// Whether a type consists of numbers that fill all its bytes.
    pub fn has_no_padding(&self, ty: Type) -> bool {
        self.layout(ty).is_some_and(|[size, filled]| size == filled)
    }

    /// The type, offset and size of each element of a small vector or aggregate, if all are whole bytes.
    pub fn places(&self, ty: Type) -> Option<Vec<(Type, i64, i64)>> {
        let (world, types) = (&self.context.world, self.context.world.types);
        types.size(ty).filter(|&size| size <= MAX_STORED && types.is_size_known(ty))?;
        let place = |(number, element): (usize, Type)| {
            let (size, is_lane) = (types.size(element).filter(|&size| size > 0)?, types.scalar(ty) != ty);
            let stride = if is_lane {
                (types.scalar_width(element) == Some(8 * size)).then_some(size)
            } else {
                types.stride(element)
            };
            Some((element, types.field_offset(ty, number).unwrap_or(number as u64 * stride?) as i64, size as i64))
        };
        world.elements(ty)?.into_iter().enumerate().map(place).collect()
    }

    /// An element of a vector or an aggregate.
    pub fn element(&self, (ty, whole): (Type, Symbol), number: usize, result: Type) -> Symbol {
        let canonical =
            Canonical::Instruction { inst: Inst::ExtractValue(vec![number as u32]), result, operands: vec![ty] };
        self.stepped(Form::Opaque(Rc::new(canonical), None), self.context.world.sort(result), &[whole])
    }

    /// The part of a vector or an aggregate that has an offset and a type.
    pub fn part_at(&self, whole @ (outer, _): (Type, Symbol), offset: i64, ty: Type) -> Option<Symbol> {
        let has_offset = |&(_, (_, start, size)): &(usize, (Type, i64, i64))| (start..start + size).contains(&offset);
        let (number, (element, start, _)) = self.places(outer)?.into_iter().enumerate().find(has_offset)?;
        let part = self.element(whole, number, element);
        if (element, start) == (ty, offset) { Some(part) } else { self.part_at((element, part), offset - start, ty) }
    }

    /// The bytes that a write of this extent leaves in memory.
    pub fn bytes(&self, contents: Contents, extent: Extent) -> Option<Symbol> {
        match (contents, extent) {
            (Contents::Value(ty, value), _) => {
                let [size, filled] = self.layout(ty)?;
                let padding = (filled < size).then(|| self.make(Form::Undef, Sort::Bytes(size), &[]));
                Some(self.make(
                    Form::Stored,
                    Sort::Bytes(size),
                    &[value].into_iter().chain(padding).collect::<Operands>(),
                ))
            }
            (Contents::Fill(byte), Extent::Bytes(size @ 1..)) if size as u64 <= MAX_STORED => {
                self.joined(&vec![byte; size as usize])
            }
            (Contents::Fill(_) | Contents::Unknown, _) => None,
        }
    }

    /// Concatenates bytes. Each is sampled independently, so no two may be parts of the same sample of a value.
    fn joined(&self, bytes: &[Symbol]) -> Option<Symbol> {
        let is_apart =
            |&byte: &Symbol| self.symbols.borrow()[byte].is_steady || *self.symbols.borrow().form(byte) == Form::Undef;
        bytes.iter().all(is_apart).then(|| self.make(Form::Elements, Sort::Bytes(bytes.len() as u32), bytes))
    }

    /// Whether a symbol is known not to be extracted from a larger value with several samples, whose other parts it
    /// would be correlated with. Each form that is listed makes its own choices, and is no piece of another's bytes.
    fn stands_alone(&self, symbol: Symbol) -> bool {
        let symbols = self.symbols.borrow();
        let form = symbols.form(symbol);
        symbols[symbol].is_steady
            || matches!(
                form,
                Form::Undef | Form::Unknown(_) | Form::Operation(_) | Form::Restricted(_) | Form::Promised(_)
            )
            || matches!(
                form.instruction(),
                Some((Inst::Float(..) | Inst::Gep(_) | Inst::Call(_) | Inst::ExtractElement, ..))
            )
    }

    /// What a load finds at an offset in some bytes.
    pub fn loaded(&self, bytes: Symbol, offset: u32, ty: Type) -> Option<Symbol> {
        let ([size, _], sort) = (self.layout(ty)?, self.symbols.borrow()[bytes].expression.sort);
        matches!(sort, Sort::Bytes(all) if offset.checked_add(size).is_some_and(|end| end <= all))
            .then(|| self.stepped(Form::Loaded(offset), self.context.world.sort(ty), &[bytes]))
    }

    /// The value of a type whose bytes are found one by one.
    pub fn bytewise(&self, ty: Type, byte: impl Fn(u32) -> Option<Symbol>) -> Option<Symbol> {
        let [size, _] = self.layout(ty).filter(|&[size, _]| (2..=MAX_JOINED).contains(&size.into()))?;
        self.loaded(self.joined(&(0..size).map(byte).collect::<Option<Operands>>()?)?, 0, ty)
    }

    /// The value of a type at an offset in a constant.
    fn read_constant(&self, constant: &Expression, offset: u64, ty: Type) -> Option<Symbol> {
        let types = self.context.world.types;
        let (part, offset) = innermost(types, constant, offset, ty)?;
        let whole = || {
            let bytes = self.bytes(Contents::Value(part.ty, self.expression(&part)), Extent::Unknown)?;
            // A load from the padding of a global yields zeros, not `undef`.
            self.loaded(bytes, offset.try_into().ok()?, ty).filter(|&it| self.symbols.borrow()[it].is_steady)
        };
        match part.ty == ty {
            true => Some(self.expression(&part)),
            false if types.element(part.ty, 0).is_none() || types.scalar(part.ty) != part.ty => whole(),
            false => self.bytewise(ty, |number| self.read_constant(&part, offset + u64::from(number), BYTE)),
        }
    }
}

impl SymbolicPath<'_> {
    /// The value of a load, if all of it or some of its elements are known. Unknown elements are recorded as new reads.
    pub(super) fn find(&mut self, side: Side, wanted @ (whole, voucher): Vouched<'_>, ty: Type) -> Option<Symbol> {
        if let found @ Some(_) = self.look_up(side, wanted, ty) {
            return found;
        }
        let is_own = |write: &Write<'_>| write.owner == Some(Side::Before) && !self.are_apart(write.vouched(), wanted);
        if side == Side::Before && self.has_open_choices() && self.unshared().any(is_own) {
            self.settle_all_choices();
        }
        let located =
            |(ty, offset, size)| (Location { offset: whole.offset + offset, extent: Extent::Bytes(size), ..whole }, ty);
        let places: Vec<_> = self.start.places(ty)?.into_iter().map(located).collect();
        let known: Vec<_> = places.iter().map(|&(location, ty)| self.look_up(side, (location, voucher), ty)).collect();
        known.iter().any(Option::is_some).then_some(())?;
        (side == Side::After || known.iter().flatten().all(|&it| self.start.stands_alone(it))).then_some(())?;
        let mut elements = Operands::new();
        for ((location, ty), known) in places.into_iter().zip(known) {
            let contents = known.unwrap_or_else(|| self.start.contents(ty));
            // What the result finds may be only something that its bytes refine, and a `Read` must be exact.
            if known.is_none() || side == Side::Before {
                self.history.push(Event::Read(Read { location, ty, contents, reader: side, premise: None }));
            }
            elements.push(contents);
        }
        Some(self.start.make(Form::Elements, self.start.context.world.sort(ty), &elements))
    }

    fn global_under(&self, location: Location) -> Option<Arc<str>> {
        let Form::Unknown(unknown) = self.start.symbols.borrow().form(location.base).clone() else { return None };
        if let Identity::Global(name) = unknown.identity { Some(name) } else { None }
    }

    /// What the constant variable that a location is in holds.
    fn variable(&self, location: Location) -> Option<Rc<Expression>> {
        self.start.context.pair.constant_contents(&self.global_under(location)?)
    }

    /// What a constant variable holds at a known offset.
    pub(super) fn constant_contents(&self, location: Location, ty: Type) -> Option<Symbol> {
        let anchor = self.start.addresses.borrow().anchor(location).clone();
        let offset = u64::try_from(location.offset).ok().filter(|_| anchor.indices.is_empty() && anchor.far == 0)?;
        self.start.read_constant(&*self.variable(location)?, offset, ty)
    }

    /// Models a load at an unknown offset from a table that only the result uses, as a chain of selects over its
    /// entries.
    pub(super) fn table_entry(&self, location: Location, ty: Type) -> Option<Symbol> {
        let start = &self.start;
        self.global_under(location).filter(|name| !self.track(Side::Before).names(name))?;
        let (table, types, sort) = (self.variable(location)?, start.context.world.types, start.context.world.sort(ty));
        let stride = types.stride(ty).filter(|_| matches!(sort, Sort::Integer(_) | Sort::Pointer))?;
        let entries = types.size(table.ty)?.checked_div(stride).filter(|&entries| entries <= MAX_ENTRIES)?;
        let pointer_type = start.addresses.borrow().anchor(location).pointer_type;
        let (offset, width) = start.distance(start.locate(location.base, pointer_type, Extent::Unknown), location)?;
        (0..entries).try_fold(start.contents(ty), |otherwise, number| {
            let place = start.integer(width, (number * stride).into());
            let is_it = start.operate(Opcode::ICmp(Predicate::Eq), 1, &[offset, place]);
            let entry = start.read_constant(&table, number * stride, ty)?;
            Some(start.make(Form::Operation(Opcode::Select.into()), sort, &[is_it, entry, otherwise]))
        })
    }
}

/// The smallest part of a constant that holds all of a value at an offset, and the offset in that.
fn innermost<'c>(types: &Types, constant: &'c Expression, offset: u64, ty: Type) -> Option<(Cow<'c, Expression>, u64)> {
    use thimble_ir::Form;
    let holds = |outer: Type, offset: u64| Some(offset.checked_add(types.size(ty)?)? <= types.size(outer)?);
    (types.is_size_known(constant.ty) && holds(constant.ty, offset)?).then_some(())?;
    let inner = match types.shape(constant.ty) {
        _ if constant.ty == ty => None,
        Some(&Shape::Array { element, .. }) => {
            types.stride(element).filter(|&it| it > 0).map(|stride| (offset / stride, element, offset % stride))
        }
        Some(Shape::Structure { fields, .. }) => (0..fields.len()).rev().find_map(|number| {
            Some((number as u64, fields[number], offset.checked_sub(types.field_offset(constant.ty, number)?)?))
        }),
        _ => None,
    };
    let Some((number, part, rest)) = inner.filter(|&(_, part, rest)| holds(part, rest) == Some(true)) else {
        return Some((Cow::Borrowed(constant), offset));
    };
    let form = match &constant.form {
        Form::Aggregate(parts) => return innermost(types, parts.get(usize::try_from(number).ok()?)?, rest, ty),
        Form::Bytes(bytes) => Form::Integer((*bytes.get(usize::try_from(number).ok()?)?).into()),
        Form::Zero if matches!(part, Type::Integer(_)) || part == Type::POINTER && types.null_is_zero(part) => {
            Form::Integer(0)
        }
        Form::Zero => Form::Zero,
        _ => return None,
    };
    innermost(types, &Expression { ty: part, form }, rest, ty).map(|(it, rest)| (Cow::Owned(it.into_owned()), rest))
}
