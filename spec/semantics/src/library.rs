//! The C library, as far as LLVM knows it.
//!
//! LLVM folds, deletes and rewrites calls by their names. The functions here are modelled. Any other name that LLVM
//! knows is only [recognized](is_known), so that a run which calls it cannot serve as a counterexample.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use thimble_word::{Bit, Flags, Opcode, Operator, Word, resized};

use crate::keywords;
use crate::step::{copy, displaced, fill, read_bytes};
use crate::value::scalar_width;
use crate::{Domain, Inst, Lifetime, Scalar, ScalarOf, Site, Step, Storage, Type, Value, ValueOf, decide, step};

/// The alignment that `malloc` gives.
const FUNDAMENTAL_ALIGNMENT: u64 = 16;

keywords! {
    /// The functions that have a meaning.
    pub enum Function {
        Malloc = "malloc", Calloc = "calloc", Realloc = "realloc", Free = "free", New = "_Znwm", NewArray = "_Znam",
        Delete = "_ZdlPv", DeleteArray = "_ZdaPv", DeleteSized = "_ZdlPvm", DeleteArraySized = "_ZdaPvm",
        MemCopy = "memcpy", MemMove = "memmove", MemSet = "memset", MemCompare = "memcmp", ByteCompare = "bcmp",
        MemFind = "memchr", Length = "strlen", BoundedLength = "strnlen", Compare = "strcmp", BoundedCompare = "strncmp",
        Find = "strchr", Copy = "strcpy", CopyToEnd = "stpcpy", Append = "strcat",
        Abs = "abs", LongAbs = "labs", LongLongAbs = "llabs",
    }
}

/// Whether LLVM knows a function of this name.
pub fn is_known(name: &str) -> bool {
    static NAMES: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| include_str!("library/names.txt").split_whitespace().collect());
    NAMES.contains(name)
}

/// Runs a function. `None` if the call does not have its type.
pub fn call<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    function: Function,
    arguments: &[ValueOf<D>],
) -> Option<Step<D, ValueOf<D>>> {
    let shape: String = site.operands[..arguments.len()].iter().chain([&site.result]).map(letter).collect();
    let scalars: Vec<_> = arguments.iter().flat_map(Value::scalars).collect();
    (shape == function.shape()).then(|| function.run(domain, site, &scalars))
}

fn letter(ty: &Type) -> char {
    match ty {
        Type::Void => 'v',
        Type::Integer(8..=64) => 'i',
        Type::Pointer(_) => 'p',
        Type::Integer(_) | Type::Token(_) | Type::Other(_) => '?',
    }
}

impl Function {
    /// A letter for each parameter and for the result.
    fn shape(self) -> &'static str {
        use Function::*;
        match self {
            Malloc | New | NewArray => "ip",
            Calloc => "iip",
            Realloc | Find => "pip",
            Free | Delete | DeleteArray => "pv",
            DeleteSized | DeleteArraySized => "piv",
            MemCopy | MemMove => "ppip",
            MemSet | MemFind => "piip",
            MemCompare | ByteCompare | BoundedCompare => "ppii",
            Length => "pi",
            BoundedLength => "pii",
            Compare => "ppi",
            Copy | CopyToEnd | Append => "ppp",
            Abs | LongAbs | LongLongAbs => "ii",
        }
    }

    fn run<D: Domain>(self, domain: &mut D, site: &Site<'_>, arguments: &[&ScalarOf<D>]) -> Step<D, ValueOf<D>> {
        use Function::*;
        let (first, last) = (arguments[0], arguments[arguments.len() - 1]);
        let width = site.result.width().unwrap_or(64);
        let result = match self {
            Malloc | Calloc | Realloc if domain.allocation_fails() => {
                Scalar::number(domain.constant(scalar_width(domain, site.types, site.result)?, 0))
            }
            Malloc | New | NewArray => size(domain, first).and_then(|size| allocate(domain, site, size))?,
            Calloc => {
                let bytes = size(domain, first)?.saturating_mul(size(domain, last)?);
                let object = allocate(domain, site, bytes)?;
                fill(domain, [&object, &integer(domain, 8, 0), &integer(domain, 64, bytes)]).map(|()| object)?
            }
            Realloc => reallocate(domain, site, first, last)?,
            Free | Delete | DeleteArray | DeleteSized | DeleteArraySized => {
                return free(domain, first).map(|()| Value::Void);
            }
            MemCopy | MemMove => copy(domain, [first, arguments[1], last], self == MemMove).map(|()| first.clone())?,
            MemSet => {
                let byte = low_byte(domain, arguments[1]);
                fill(domain, [first, &byte, last]).map(|()| first.clone())?
            }
            MemCompare | ByteCompare | Compare | BoundedCompare => self.compare(domain, arguments, width)?,
            Length | BoundedLength => {
                let bound = if self == Length { u64::MAX } else { size(domain, last)? };
                let length = scan(domain, first, bound, |byte| byte == 0)?.0.len();
                integer(domain, width, length as u64)
            }
            MemFind | Find => self.find(domain, arguments)?,
            Copy | CopyToEnd | Append => self.copy_string(domain, first, last)?,
            Abs | LongAbs | LongLongAbs => {
                let abs = Inst::Int(Operator { opcode: Opcode::Abs, flags: Flags::EDGE_POISON });
                return step(domain, &Site { operands: &site.operands[..1], ..*site }, &abs, &[first.clone().into()]);
            }
        };
        Ok(result.into())
    }

    /// Only the sign of the result is specified, and for `bcmp` only whether it is zero.
    fn compare<D: Domain>(self, domain: &mut D, arguments: &[&ScalarOf<D>], width: u32) -> Step<D, ScalarOf<D>> {
        let bound = arguments.get(2).map_or(Ok(u64::MAX), |bound| size(domain, bound))?;
        let is_text = matches!(self, Self::Compare | Self::BoundedCompare);
        let mut bytes = |pointer| scan(domain, pointer, bound, |byte| is_text && byte == 0).map(|(bytes, _)| bytes);
        let order = bytes(arguments[0])?.cmp(&bytes(arguments[1])?);
        let zero = domain.constant(width, 0);
        let bits = match order {
            std::cmp::Ordering::Equal => zero,
            _ if self == Self::ByteCompare => some_bit(domain, width, width).or(&domain.approximate(zero)),
            std::cmp::Ordering::Less => domain.approximate(zero.all_ones()).or(&zero.signed_min()),
            std::cmp::Ordering::Greater => {
                some_bit(domain, width, width - 1).or(&domain.approximate(zero.clone())).and(&zero.signed_min().not())
            }
        };
        Ok(Scalar::number(bits))
    }

    fn find<D: Domain>(self, domain: &mut D, arguments: &[&ScalarOf<D>]) -> Step<D, ScalarOf<D>> {
        let bound = arguments.get(2).map_or(Ok(u64::MAX), |bound| size(domain, bound))?;
        let wanted = size(domain, arguments[1])? as u8;
        let (passed, last) =
            scan(domain, arguments[0], bound, |byte| byte == wanted || self == Self::Find && byte == 0)?;
        let null = Scalar::number(arguments[0].bits.zero());
        Ok(if last == Some(wanted) { displaced(domain, arguments[0], passed.len() as u64) } else { null })
    }

    fn copy_string<D: Domain>(self, domain: &mut D, to: &ScalarOf<D>, from: &ScalarOf<D>) -> Step<D, ScalarOf<D>> {
        let start = if self == Self::Append { text(domain, to)?.len() as u64 } else { 0 };
        let length = text(domain, from)?.len() as u64;
        copy(domain, [&displaced(domain, to, start), from, &integer(domain, 64, length + 1)], false)?;
        Ok(displaced(domain, to, if self == Self::CopyToEnd { length } else { 0 }))
    }
}

/// What a call of `puts`, `putchar` or `printf` prints, in the cases in which LLVM replaces one by another.
pub fn printed<D: Domain>(domain: &mut D, name: &str, arguments: &[ValueOf<D>]) -> Step<D, Option<Vec<u8>>> {
    let scalars: Vec<_> = arguments.iter().flat_map(Value::scalars).collect();
    let (format, mut rest) = match (name, &scalars[..]) {
        ("puts", [_]) => (b"%s\n".to_vec(), scalars.iter()),
        ("putchar", [_]) => (b"%c".to_vec(), scalars.iter()),
        ("printf", [format, ..]) => (text(domain, format)?, scalars[1..].iter()),
        _ => return Ok(None),
    };
    let (mut output, mut format) = (Vec::new(), format.into_iter());
    while let Some(byte) = format.next() {
        match if byte == b'%' { format.next().map(Err) } else { Some(Ok(byte)) } {
            Some(Ok(byte) | Err(byte @ b'%')) => output.push(byte),
            Some(Err(conversion @ (b's' | b'c'))) => match rest.next() {
                Some(argument) if conversion == b's' => output.extend(text(domain, argument)?),
                Some(argument) => output.push(size(domain, argument)? as u8),
                None => return Ok(None),
            },
            Some(Err(_)) | None => return Ok(None),
        }
    }
    Ok(Some(output))
}

fn integer<D: Domain>(domain: &D, width: u32, number: u64) -> ScalarOf<D> {
    Scalar::number(resized(&domain.constant(64, number.into()), width))
}

/// A word with any one of its `low` bits set. Choosing the bit is how a run shows that a number is not zero.
fn some_bit<D: Domain>(domain: &mut D, width: u32, low: u32) -> D::Word {
    let place = resized(&domain.choose(width.next_power_of_two().ilog2()), width);
    place.one().shl(&place.urem(&domain.constant(width, low.into())))
}

fn low_byte<D: Domain>(domain: &mut D, scalar: &ScalarOf<D>) -> ScalarOf<D> {
    Scalar::number(resized(&domain.number(scalar), 8)).poisoned_if(&scalar.poison)
}

/// A number that decides what a function does. C does not say what that is for poison.
fn size<D: Domain>(domain: &mut D, scalar: &ScalarOf<D>) -> Step<D, u64> {
    if domain.may(&scalar.poison) {
        return Err(domain.lacks(&"the C library on poison"));
    }
    let bits = domain.number(scalar);
    Ok(domain.known(&bits)? as u64)
}

fn allocate<D: Domain>(domain: &mut D, site: &Site<'_>, size: u64) -> Step<D, ScalarOf<D>> {
    domain.allocate(Storage::Heap, site.result, size, FUNDAMENTAL_ALIGNMENT)
}

/// Frees an object unless the pointer is null.
fn free<D: Domain>(domain: &mut D, pointer: &ScalarOf<D>) -> Step<D, ()> {
    decide(domain, pointer, "a free of undef or poison")?;
    if domain.pattern(&pointer.bits) == Some(0) {
        return Ok(());
    }
    let is_live = domain.has_bytes(pointer, 0, true, true);
    domain.undefined_if(is_live.not(), "a free of no live object")?;
    domain.change(pointer, Lifetime::Free)
}

fn reallocate<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    old: &ScalarOf<D>,
    bytes: &ScalarOf<D>,
) -> Step<D, ScalarOf<D>> {
    let bytes = size(domain, bytes)?;
    if bytes == 0 {
        return Err(domain.lacks(&"a realloc to no bytes"));
    }
    let new = allocate(domain, site, bytes)?;
    let kept = domain.bytes_behind(old)?.min(bytes);
    copy(domain, [&new, old, &integer(domain, 64, kept)], true)?;
    free(domain, old).map(|()| new)
}

/// The bytes of a string, without its terminating null.
fn text<D: Domain>(domain: &mut D, pointer: &ScalarOf<D>) -> Step<D, Vec<u8>> {
    scan(domain, pointer, u64::MAX, |byte| byte == 0).map(|(bytes, _)| bytes)
}

/// The bytes before the first that `ends`, and that one, among at most `bound`.
fn scan<D: Domain>(
    domain: &mut D,
    pointer: &ScalarOf<D>,
    bound: u64,
    ends: impl Fn(u8) -> bool,
) -> Step<D, (Vec<u8>, Option<u8>)> {
    let mut bytes = Vec::new();
    for offset in 0..bound {
        let byte = read_bytes(domain, &displaced(domain, pointer, offset), 1)?.remove(0);
        match size(domain, &byte)? as u8 {
            byte if ends(byte) => return Ok((bytes, Some(byte))),
            byte => bytes.push(byte),
        }
    }
    Ok((bytes, None))
}
