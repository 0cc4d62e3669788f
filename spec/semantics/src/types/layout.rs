//! The data layout, and the sizes, alignments and offsets that follow from it. All are in bytes unless named a width.

use std::collections::BTreeMap;

use super::{Shape, Type, Types};

/// What `target datalayout` says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    /// Whether the most significant byte has the lowest address.
    pub big_endian: bool,
    /// The address space of functions.
    pub program_address_space: u32,
    /// Whether some pointers have no stable integer value.
    pub has_unstable_pointers: bool,
    /// Whether the module names a target but no layout. LLVM then takes the target's, which is not known here.
    pub is_guessed: bool,
    /// By width.
    integers: BTreeMap<u64, Alignment>,
    floats: BTreeMap<u64, Alignment>,
    vectors: BTreeMap<u64, Alignment>,
    aggregates: Alignment,
    aligns_vectors_as_elements: bool,
    pointers: BTreeMap<u32, PointerLayout>,
    address_spaces: BTreeMap<Box<str>, u32>,
    unknown_part: Option<Box<str>>,
    /// The parts that only the code generator reads.
    directives: BTreeMap<Box<str>, Box<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Alignment {
    abi: u64,
    preferred: u64,
}

impl Alignment {
    const fn both(bytes: u64) -> Self {
        Self { abi: bytes, preferred: bytes }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct PointerLayout {
    width: u64,
    alignment: Alignment,
    index_width: u64,
    null_is_zero: bool,
}

impl Default for DataLayout {
    fn default() -> Self {
        Self {
            big_endian: false,
            program_address_space: 0,
            has_unstable_pointers: false,
            is_guessed: false,
            integers: [(8, 1, 1), (16, 2, 2), (32, 4, 4), (64, 4, 8)]
                .map(|(width, abi, preferred)| (width, Alignment { abi, preferred }))
                .into(),
            floats: BTreeMap::new(),
            vectors: BTreeMap::new(),
            aggregates: Alignment { abi: 1, preferred: 8 },
            pointers: [(
                0,
                PointerLayout { width: 64, alignment: Alignment::both(8), index_width: 64, null_is_zero: true },
            )]
            .into(),
            aligns_vectors_as_elements: false,
            address_spaces: ["A", "G", "P"].map(|name| (name.into(), 0)).into(),
            unknown_part: None,
            directives: BTreeMap::new(),
        }
    }
}

impl DataLayout {
    /// Reads the string of `target datalayout`. `None` if a part that is known is malformed.
    pub fn parse(text: &str) -> Option<Self> {
        let mut layout = Self::default();
        text.split('-').filter(|part| !part.is_empty()).try_for_each(|part| layout.apply(part))?;
        Some(layout)
    }

    fn apply(&mut self, part: &str) -> Option<()> {
        let (letters, numbers) = part.split_at(part.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(part.len()));
        // An address space may have a name in parentheses.
        let fields: Vec<_> = numbers.split(':').map(|field| field.split('(').next().unwrap_or(field)).collect();
        let number = |index: usize| fields.get(index)?.parse::<u32>().ok();
        let width = |index| number(index).map(u64::from).filter(|&width| width > 0);
        let bytes = |index| number(index).map(|bits| u64::from(bits / 8).max(1));
        let alignment = |index| Some(Alignment { abi: bytes(index)?, preferred: bytes(index + 1).or(bytes(index))? });
        match letters {
            "e" | "E" => self.big_endian = letters == "E",
            "P" => self.program_address_space = self.name_address_space(letters, number(0)?),
            "A" | "G" => _ = self.name_address_space(letters, number(0)?),
            "ni" => {
                self.has_unstable_pointers = true;
                self.directives.insert(letters.into(), numbers.into());
            }
            "i" => _ = self.integers.insert(width(0)?, alignment(1)?),
            "f" => _ = self.floats.insert(width(0)?, alignment(1)?),
            "v" => _ = self.vectors.insert(width(0)?, alignment(1)?),
            "ve" => self.aligns_vectors_as_elements = true,
            "a" => self.aggregates = alignment(1)?,
            // The stack's and functions' alignment, mangling and the native widths mean nothing to a program.
            "S" | "s" | "Fi" | "Fn" | "m" | "n" => _ = self.directives.insert(letters.into(), numbers.into()),
            _ => match (letters.strip_prefix('p'), number(0).unwrap_or(0)) {
                // Many inferences assume that null is 0 in the default address space.
                (Some(flags), space) if flags.chars().all(|flag| "uez".contains(flag) || flag == 'o' && space != 0) => {
                    self.has_unstable_pointers |= flags.contains(['u', 'e']);
                    let (index_width, null_is_zero) = (width(4).or(width(1))?, !flags.contains('o'));
                    let pointer =
                        PointerLayout { width: width(1)?, alignment: alignment(2)?, index_width, null_is_zero };
                    self.pointers.insert(space, pointer);
                    if let Some((name, _)) = numbers.split_once('(').and_then(|(_, rest)| rest.split_once(')')) {
                        self.name_address_space(name, space);
                    }
                }
                _ => self.unknown_part = Some(part.into()),
            },
        }
        Some(())
    }

    fn name_address_space(&mut self, name: &str, space: u32) -> u32 {
        self.address_spaces.insert(name.into(), space);
        space
    }

    /// The address space that `addrspace("name")` stands for.
    pub fn named_address_space(&self, name: &[u8]) -> Option<u32> {
        self.address_spaces.get(str::from_utf8(name).ok()?).copied()
    }

    /// A part that is not understood. It may change any size, or what any pointer is.
    pub fn unknown_part(&self) -> Option<&str> {
        self.unknown_part.as_deref()
    }

    fn pointer(&self, address_space: u32) -> PointerLayout {
        *self.pointers.get(&address_space).unwrap_or(&self.pointers[&0])
    }

    /// The width of a pointer, in bits.
    pub fn pointer_width(&self, address_space: u32) -> u64 {
        self.pointer(address_space).width
    }

    /// The width at which `getelementptr` computes, in bits.
    pub fn index_width(&self, address_space: u32) -> u64 {
        self.pointer(address_space).index_width
    }

    fn integer_alignment(&self, width: u64) -> Alignment {
        let entry = self.integers.range(width..).next().or(self.integers.last_key_value());
        entry.map_or(Alignment::both(1), |(_, &alignment)| alignment)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Layout {
    size: u64,
    alignment: Alignment,
    field_offsets: Vec<u64>,
}

impl Types {
    /// The module's data layout.
    pub fn data_layout(&self) -> &DataLayout {
        &self.data_layout
    }

    /// Sets the data layout. Sizes are updated by [`Self::lay_out`].
    pub fn set_data_layout(&mut self, data_layout: DataLayout) {
        self.data_layout = data_layout;
    }

    /// Whether the `null` of a pointer type has no bit set.
    pub fn null_is_zero(&self, pointer: Type) -> bool {
        self.address_space(pointer).is_none_or(|space| self.data_layout.pointer(space).null_is_zero)
    }

    /// How many bytes a store of this type writes, if that is fixed.
    pub fn size(&self, ty: Type) -> Option<u64> {
        match ty {
            Type::Integer(width) => Some(u64::from(width.div_ceil(8))),
            _ => Some(self.layout(ty)?.size),
        }
    }

    /// The alignment that the ABI gives a type.
    pub fn alignment(&self, ty: Type) -> Option<u64> {
        Some(self.alignments(ty)?.abi)
    }

    /// The alignment that LLVM gives an `alloca` that states none.
    pub fn preferred_alignment(&self, ty: Type) -> Option<u64> {
        Some(self.alignments(ty)?.preferred)
    }

    fn alignments(&self, ty: Type) -> Option<Alignment> {
        match ty {
            Type::Integer(width) => Some(self.data_layout.integer_alignment(width.into())),
            _ => Some(self.layout(ty)?.alignment),
        }
    }

    /// Whether the size of a type can be trusted. Only the common integers have the same size on all targets.
    pub fn is_size_known(&self, ty: Type) -> bool {
        !self.data_layout.is_guessed || matches!(ty, Type::Integer(8 | 16 | 32 | 64))
    }

    /// How many of the low bits of a pointer are its address.
    pub fn address_width(&self, pointer: Type) -> u32 {
        self.data_layout.index_width(self.address_space(pointer).unwrap_or(0)) as u32
    }

    /// The distance between two elements of this type in an array, which is also what an `alloca` of it reserves.
    pub fn stride(&self, ty: Type) -> Option<u64> {
        self.size(ty)?.checked_next_multiple_of(self.alignment(ty)?)
    }

    /// Where a structure's field starts.
    pub fn field_offset(&self, ty: Type, field: usize) -> Option<u64> {
        self.layout(ty)?.field_offsets.get(field).copied()
    }

    /// The width in bits of an integer, floating-point number or pointer.
    pub fn scalar_width(&self, ty: Type) -> Option<u64> {
        match (ty, self.shape(ty)) {
            (Type::Integer(width), _) | (_, Some(&(Shape::WideInteger(width) | Shape::Byte(width)))) => {
                Some(width.into())
            }
            (_, Some(Shape::Float(format))) => Some(format.width().into()),
            (_, Some(Shape::Pointer { address_space, .. })) => Some(self.data_layout.pointer_width(*address_space)),
            _ => None,
        }
    }

    fn layout(&self, ty: Type) -> Option<&Layout> {
        self.layouts.get(ty.index()?)?.as_ref()
    }

    /// Lays out every type, each after its parts. A structure that contains itself gets no size.
    pub fn lay_out(&mut self) {
        self.layouts = vec![None; self.entries.len()];
        for index in self.parts_first() {
            self.layouts[index] = self.compute_layout(index);
        }
    }

    pub(super) fn compute_layout(&self, index: usize) -> Option<Layout> {
        let data = &self.data_layout;
        let plain = |width: u64, alignment: Option<Alignment>| {
            let size = width.div_ceil(8);
            let alignment = alignment.or(size.checked_next_power_of_two().map(Alignment::both))?;
            Some(Layout { size, alignment, field_offsets: Vec::new() })
        };
        match *self.shape_at(index) {
            Shape::Pointer { address_space, .. } => {
                plain(data.pointer_width(address_space), Some(data.pointer(address_space).alignment))
            }
            Shape::WideInteger(width) | Shape::Byte(width) => {
                plain(width.into(), Some(data.integer_alignment(width.into())))
            }
            Shape::Float(format) => plain(format.width().into(), data.floats.get(&format.width().into()).copied()),
            Shape::Vector { length, element, scalable: false } => {
                let width = self.scalar_width(element)?.checked_mul(length)?;
                let as_element = self.alignments(element).filter(|_| data.aligns_vectors_as_elements);
                plain(width, data.vectors.get(&width).copied().or(as_element))
            }
            Shape::Array { length, element } => {
                plain(self.stride(element)?.checked_mul(length)?.checked_mul(8)?, Some(self.alignments(element)?))
            }
            Shape::Structure { ref fields, packed } => self.structure_layout(fields, packed),
            Shape::Vector { .. } | Shape::Named(_) | Shape::Function { .. } | Shape::Special(_) => None,
        }
    }

    fn structure_layout(&self, fields: &[Type], packed: bool) -> Option<Layout> {
        let (mut size, mut largest, mut field_offsets) = (0u64, 1, Vec::with_capacity(fields.len()));
        for &field in fields {
            let alignment = if packed { 1 } else { self.alignment(field)? };
            let offset = size.checked_next_multiple_of(alignment)?;
            field_offsets.push(offset);
            (size, largest) = (offset.checked_add(self.stride(field)?)?, largest.max(alignment));
        }
        let Alignment { abi, preferred } = self.data_layout.aggregates;
        let alignment = Alignment { abi: if packed { 1 } else { largest.max(abi) }, preferred: largest.max(preferred) };
        Some(Layout { size: size.checked_next_multiple_of(largest)?, alignment, field_offsets })
    }
}
