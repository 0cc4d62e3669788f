//! The names and signatures by which a module provides its facts (abstract values) and its transfer functions.

mod names;

use std::sync::Arc;

use thimble_ir::{Form, Global, GlobalKind, Module, POINTER_WIDTH, Shape, Type};
use thimble_semantics::{Attribute, Convention};
use thimble_word::{Opcode, Operator};

use self::names::{Direction, Name, PREFIX};
use crate::debug::{self, Field};

/// No fact is larger.
const MAX_FACT_BYTES: u64 = 1024;

/// Why a module cannot be judged.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(crate) String);

fn error<T>(message: impl ToString) -> Result<T, Error> {
    Err(Error(message.to_string()))
}

/// The user's facts about values of one width.
#[derive(Debug)]
pub(crate) struct FactType {
    pub width: u32,
    pub size: u64,
    pub holds: String,
    pub valid: Option<String>,
    /// The fields are only used to display a fact, and to split it into variables.
    pub fields: Vec<Field>,
}

impl FactType {
    /// The largest alignment that a type of its size can need.
    pub fn alignment(&self) -> u64 {
        1 << self.size.trailing_zeros()
    }
}

/// One argument of a transfer function: a fact about an operand, or about the result.
#[derive(Clone, Debug)]
pub(crate) struct Slot {
    /// The number of the operand.
    pub operand: Option<usize>,
    pub fact: Arc<FactType>,
    /// Whether the caller provides the fact, and whether the function writes it.
    pub is_given: bool,
    pub is_written: bool,
}

impl Slot {
    pub fn name(&self) -> &'static str {
        self.operand.map_or("result", |number| ["a", "b", "c"][number])
    }
}

/// One of the user's transfer functions.
#[derive(Clone, Debug)]
pub struct Transfer {
    pub(crate) symbol: Arc<str>,
    pub(crate) operator: Operator,
    pub(crate) operand_widths: Vec<u32>,
    pub(crate) result_width: u32,
    /// Whether the theorem covers only the operands for which the result is true.
    pub(crate) is_on_true_edge: bool,
    pub(crate) slots: Vec<Slot>,
}

impl Transfer {
    /// Its name without `thimble_`, such as `sub_nuw`.
    pub fn name(&self) -> &str {
        &self.symbol[PREFIX.len()..]
    }

    /// Whether a word of the command line asks for it: by its name, or by LLVM's name of its operator.
    pub fn is_named(&self, word: &str) -> bool {
        [&*self.symbol, self.name(), self.operator.opcode.name()]
            .iter()
            .any(|it| it.replace('.', "_") == word.replace('.', "_"))
    }
}

pub(crate) struct Contract {
    pub transfers: Vec<Transfer>,
}

impl Contract {
    pub fn read(module: &Module) -> Result<Self, Error> {
        let layout = module.types().data_layout();
        if layout.big_endian || [layout.pointer_width(0), layout.index_width(0)] != [POINTER_WIDTH.into(); 2] {
            return error("the target must be little-endian, with pointers of 64 bits");
        } else if let Some(part) = layout.unknown_part() {
            return error(format_args!("`{part}` in the data layout is not known"));
        }
        let mut named = Vec::new();
        for global in module.globals() {
            named.extend(names::of(global)?.map(|name| (global, name)));
        }
        let main = Arc::new(fact_type(module, None, None)?);
        let mut facts = vec![main.clone()];
        for (global, name) in &named {
            match *name {
                Name::Holds(Some(width)) if width != main.width => {
                    facts.push(Arc::new(fact_type(module, Some(width), Some(main.size))?));
                }
                Name::Holds(Some(width)) | Name::Valid(Some(width)) | Name::Size(Some(width))
                    if width == main.width =>
                {
                    return error(format_args!(
                        "`{}` is about the main width, so it must have no `_i{width}`",
                        global.name
                    ));
                }
                Name::Valid(Some(width)) | Name::Size(Some(width)) => {
                    _ = defined(module, &names::at("holds", Some(width)))?
                }
                _ => {}
            }
        }
        let mut transfers = Vec::new();
        for (global, name) in named {
            if let Name::Transfer { operator, direction, other_width } = name {
                let transfer = transfer(&global.name, (operator, direction, other_width), &facts)?;
                check_transfer(module, global, &transfer)?;
                transfers.push(transfer);
            }
        }
        if transfers.is_empty() {
            return error("there is no transfer function, such as `thimble_add`");
        }
        Ok(Self { transfers })
    }
}

fn defined<'m>(module: &'m Module, name: &str) -> Result<&'m Global, Error> {
    let found = module.global(name).filter(|global| global.is_defined);
    found.ok_or_else(|| {
        Error(format!("`{name}` is not defined. It must not be `static`, and in C++ it needs `extern \"C\"`"))
    })
}

/// The result and parameter types of a function that has the C calling convention and passes nothing by value in
/// memory.
fn signature<'m>(module: &'m Module, global: &Global) -> Option<(Type, &'m [Type])> {
    let interface =
        global.interface.as_ref().filter(|it| global.kind == GlobalKind::Function && it.convention == Convention::C)?;
    let is_plain = !interface.values().flat_map(|it| it.with_arguments()).any(|it| matches!(it, Attribute::Typed(..)));
    match module.types().shape(interface.ty)? {
        Shape::Function { result, parameters, variadic: false } if is_plain => Some((*result, parameters)),
        _ => None,
    }
}

fn fact_type(module: &Module, other_width: Option<u32>, main_size: Option<u64>) -> Result<FactType, Error> {
    let [size, holds, valid] = ["size", "holds", "valid"].map(|name| names::at(name, other_width));
    let size = match main_size {
        Some(main_size) if module.global(&size).is_none() => main_size,
        _ => read_size(module, &size)?,
    };
    let width = match signature(module, defined(module, &holds)?) {
        Some((Type::Integer(_), &[Type::POINTER, Type::Integer(width)]))
            if other_width.is_none_or(|it| it == width) =>
        {
            width
        }
        _ => {
            let bits = other_width.map_or("N".to_owned(), |width| width.to_string());
            return error(format_args!("`{holds}` must be `bool {holds}(const Fact *, uint{bits}_t value)`"));
        }
    };
    if let Some(meant) = debug::odd_width(module, &holds).filter(|&meant| meant != u64::from(width)) {
        return error(format_args!(
            "`{holds}` takes a value of {meant} bits, which this target passes as {width}. Such a width needs LLVM IR"
        ));
    }
    let valid = module.global(&valid).map(|_| valid);
    if let Some(valid) = &valid
        && !matches!(signature(module, defined(module, valid)?), Some((Type::Integer(_), [Type::POINTER])))
    {
        return error(format_args!("`{valid}` must be `bool {valid}(const Fact *)`"));
    }
    let described = debug::pointee(module, &holds);
    if let Some(bytes) = described.as_ref().map(|it| it.size).filter(|&bytes| bytes > size) {
        return error(format_args!(
            "`{holds}` takes a fact of {bytes} bytes, but the size that is given for it is {size}"
        ));
    }
    let fields = described.map(|it| it.fields).filter(|it| !it.is_empty()).unwrap_or_else(|| debug::words(size, width));
    Ok(FactType { width, size, holds, valid, fields })
}

fn read_size(module: &Module, name: &str) -> Result<u64, Error> {
    let mut value = module.initializer(defined(module, name)?);
    while let Some(Form::Aggregate(parts)) = value.as_ref().map(|it| &it.form) {
        value = parts.first().filter(|_| parts.len() == 1).cloned();
    }
    let size = match value.map(|it| it.form) {
        Some(Form::Integer(size)) => u64::try_from(size).ok(),
        // Rust writes a static as its bytes.
        Some(Form::Bytes(bytes)) => bytes.try_into().ok().map(u64::from_le_bytes),
        _ => None,
    };
    let size = size.filter(|size| (1..=MAX_FACT_BYTES).contains(size));
    size.ok_or_else(|| Error(format!("`{name}` must be an integer from 1 to {MAX_FACT_BYTES}: `sizeof(Fact)`")))
}

/// The widths of an operator's operands and of its result.
fn widths(opcode: Opcode, main: u32, other: Option<u32>) -> Result<(Vec<u32>, u32), &'static str> {
    let (operand, result) = match (opcode, other) {
        (_, Some(other)) if other == main => return Err("its second width must differ from that of `thimble_holds`"),
        (Opcode::Trunc, Some(other)) => (main.max(other), main.min(other)),
        (Opcode::ZExt | Opcode::SExt, Some(other)) => (main.min(other), main.max(other)),
        (Opcode::Trunc | Opcode::ZExt | Opcode::SExt, None) => {
            return Err("a cast must name its second width, as `thimble_zext_i32` does");
        }
        (Opcode::SCmp | Opcode::UCmp, _) if other.unwrap_or(main) < 2 => return Err("its result needs 2 bits"),
        (Opcode::SCmp | Opcode::UCmp, _) => (main, other.unwrap_or(main)),
        (_, Some(_)) => return Err("only a cast, `scmp` and `ucmp` have a second width"),
        (Opcode::Bswap, _) if !main.is_multiple_of(16) => return Err("`bswap` needs an even number of bytes"),
        (Opcode::Select, _) => return Ok((vec![1, main, main], main)),
        (Opcode::ICmp(_) | Opcode::Overflows(_), _) => (main, 1),
        _ => (main, main),
    };
    Ok((vec![operand; opcode.arity()], result))
}

fn transfer(
    symbol: &Arc<str>,
    (operator, direction, other_width): (Operator, Direction, Option<u32>),
    facts: &[Arc<FactType>],
) -> Result<Transfer, Error> {
    let (operand_widths, result_width) =
        widths(operator.opcode, facts[0].width, other_width).map_err(|cause| Error(format!("`{symbol}`: {cause}")))?;
    let slot = |(operand, is_given, is_written): (Option<usize>, bool, bool)| {
        let width = operand.map_or(result_width, |number| operand_widths[number]);
        // If the module has no fact type for `i1`, the main fact type describes truth values, as the numbers 0 and 1.
        match facts
            .iter()
            .find(|fact| fact.width == width)
            .or(facts.first().filter(|_| width == 1 && other_width.is_none()))
        {
            Some(fact) => Ok(Slot { operand, fact: fact.clone(), is_given, is_written }),
            None => error(format_args!("`{symbol}` needs `{}`", names::at("holds", Some(width)))),
        }
    };
    let operands = (0..operand_widths.len()).map(|number| (Some(number), true, false));
    let roles: Vec<_> = match direction {
        Direction::Forward => [(None, false, true)].into_iter().chain(operands).collect(),
        Direction::Backward(own) => {
            let others = operands.filter(|&(number, ..)| number != Some(own));
            [(Some(own), true, true), (None, true, false)].into_iter().chain(others).collect()
        }
        Direction::TrueEdge => vec![(Some(0), true, true), (Some(1), true, true)],
    };
    let slots = roles.into_iter().map(slot).collect::<Result<_, _>>()?;
    let (symbol, is_on_true_edge) = (symbol.clone(), direction == Direction::TrueEdge);
    Ok(Transfer { symbol, operator, operand_widths, result_width, is_on_true_edge, slots })
}

fn check_transfer(module: &Module, global: &Global, transfer: &Transfer) -> Result<(), Error> {
    let name = &defined(module, &global.name)?.name;
    if signature(module, global) == Some((Type::Void, &vec![Type::POINTER; transfer.slots.len()])) {
        return Ok(());
    }
    let parameter = |slot: &Slot| format!("{}Fact *{}", if slot.is_written { "" } else { "const " }, slot.name());
    let parameters: Vec<_> = transfer.slots.iter().map(parameter).collect();
    error(format_args!("`{name}` must be `void {name}({})`", parameters.join(", ")))
}
