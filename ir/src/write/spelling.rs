//! The text of instructions, constants and attributes that were made in code, and so have no source.

use std::fmt::{Display, Write};

use thimble_semantics::{
    Access, Atomic, Attribute, Attributes, Call, CallForm, Captured, Convention, FastMath, FloatFormat, Funclet,
    GepFlags, Inst, Interface, Location, MemoryEffects, ModRef, Shape, Site, Type, Types,
};
use thimble_word::{Opcode, mask, to_signed};

use crate::{Derivation, Expression, Form, Piece, Quoted, Template, name};

/// Items with commas between them.
pub(crate) fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The words that are not empty, with spaces between them.
pub(super) fn words(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let words: Vec<_> = words.into_iter().filter(|word| !word.as_ref().is_empty()).collect();
    words.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(" ")
}

fn only_if(holds: bool, word: &str) -> &str {
    if holds { word } else { "" }
}

/// An instruction, with holes for its operands and labels.
pub(crate) fn spell(inst: &Inst, site: &Site<'_>) -> Template {
    let typed = |number: usize| {
        let ty = site.operands.get(number).copied().unwrap_or(Type::Void);
        format!("{} {}", site.types.display(ty), Piece::Operand(number))
    };
    let (all, result) = (listed((0..site.operands.len()).map(typed)), site.types.display(site.result));
    let labels = |range: std::ops::Range<usize>| listed(range.map(|number| format!("label {}", Piece::Label(number))));
    let (head, pair) = (head(inst), format!("{}, {}", typed(0), Piece::Operand(1)));
    Template::new(match inst {
        _ if is_conversion(inst) => format!("{head} {all} to {result}"),
        Inst::Int(operator) if operator.opcode.arity() == 2 => format!("{head} {pair}"),
        Inst::Float(..) | Inst::FloatCompare(..) if site.operands.len() == 2 => format!("{head} {pair}"),
        Inst::Int(_)
        | Inst::Float(..)
        | Inst::FloatCompare(..)
        | Inst::FloatSelect(_)
        | Inst::Cast(_)
        | Inst::ExtractElement
        | Inst::InsertElement
        | Inst::ShuffleVector
        | Inst::Resume => format!("{head} {all}"),
        Inst::Gep(gep) => format!("{head} {}, {all}", site.types.display(gep.source)),
        Inst::ExtractValue(indices) | Inst::InsertValue(indices) => format!("{head} {all}, {}", listed(indices)),
        Inst::Alloca(alloca) => {
            let space =
                site.types.address_space(site.result).filter(|&space| space != 0).map(|it| format!("addrspace({it})"));
            let (count, alignment) =
                (Some(all).filter(|all| !all.is_empty()), alloca.alignment.map(|it| format!("align {it}")));
            let element = format!("{head} {}", site.types.display(alloca.element));
            listed([Some(element), count, alignment, space].into_iter().flatten())
        }
        Inst::Load(access) => format!("{head} {result}, {all}{}", suffix(access, "")),
        Inst::Store(access) | Inst::Update(_, access) => format!("{head} {all}{}", suffix(access, "")),
        Inst::CompareExchange { access, failure, .. } => format!("{head} {all}{}", suffix(access, failure.name())),
        Inst::Fence(atomic) => format!("{head} {}", ordering(atomic)),
        Inst::VariableArgument => format!("{head} {all}, {result}"),
        Inst::Call(call) => {
            let destinations = match call.form {
                CallForm::Call(_) => String::new(),
                CallForm::Invoke => format!("to {} unwind {}", labels(0..1), labels(1..2)),
                CallForm::Branch(indirect) => format!("to {} [{}]", labels(0..1), labels(1..1 + indirect)),
            };
            words([head, spell_call(call, site, typed), destinations])
        }
        Inst::LandingPad { is_cleanup, clauses } => {
            let clauses =
                words((0..).zip(clauses).map(|(number, clause)| format!("{} {}", clause.name(), typed(number))));
            words([&head, &result.to_string(), only_if(*is_cleanup, "cleanup"), &clauses])
        }
        Inst::IndirectBranch(successors) => format!("{head} {all}, [{}]", labels(0..*successors)),
        Inst::WideSwitch(cases) => {
            let ty = site.types.display(site.operands.first().copied().unwrap_or(Type::Void));
            let cases =
                words((1..).zip(cases).map(|(number, case)| format!("{ty} {case}, {}", labels(number..number + 1))));
            format!("{head} {all}, {} [ {cases} ]", labels(0..1))
        }
        &Inst::Funclet { opcode, successors, unwinds_to_caller } => {
            let (token, handlers) = (Piece::Operand(0), successors.saturating_sub(usize::from(!unwinds_to_caller)));
            let unwind = if unwinds_to_caller { "to caller".to_owned() } else { labels(handlers..successors) };
            match opcode {
                Funclet::CatchSwitch => format!("{head} within {token} [{}] unwind {unwind}", labels(0..handlers)),
                Funclet::CatchPad | Funclet::CleanupPad => {
                    format!("{head} within {token} [{}]", listed((1..site.operands.len()).map(typed)))
                }
                Funclet::CatchReturn => format!("{head} from {token} to {}", labels(0..1)),
                Funclet::CleanupReturn => format!("{head} from {token} unwind {unwind}"),
            }
        }
    })
}

fn is_conversion(inst: &Inst) -> bool {
    match inst {
        Inst::Int(operator) => matches!(operator.opcode, Opcode::Trunc | Opcode::ZExt | Opcode::SExt),
        Inst::Float(op, _) => *op > thimble_semantics::FloatOp::Neg,
        _ => matches!(inst, Inst::Cast(_)),
    }
}

/// An instruction's opcode with the keywords that follow it.
fn head(inst: &Inst) -> String {
    let opcode = inst.opcode();
    let marks = |access: &Access, is_said: bool| {
        let is_elementwise = access.atomic.as_ref().is_some_and(|atomic| atomic.is_elementwise);
        let atomic = only_if(is_said && access.atomic.is_some(), "atomic");
        words([atomic, only_if(access.is_volatile, "volatile"), only_if(is_elementwise, "elementwise")])
    };
    match inst {
        Inst::Int(operator) => operator.to_string(),
        Inst::FloatSelect(flags) | Inst::Float(_, flags) => words([opcode, &spell_fast_math(*flags)]),
        Inst::FloatCompare(predicate, flags) => words([opcode, &spell_fast_math(*flags), predicate.name()]),
        Inst::Gep(gep) => {
            let signed = if gep.flags.contains(GepFlags::INBOUNDS) {
                "inbounds"
            } else {
                only_if(gep.flags.contains(GepFlags::NUSW), "nusw")
            };
            words([opcode, signed, only_if(gep.flags.contains(GepFlags::NUW), "nuw")])
        }
        Inst::Alloca(it) => {
            words([opcode, only_if(it.holds_arguments, "inalloca"), only_if(it.is_swift_error, "swifterror")])
        }
        Inst::Load(access) | Inst::Store(access) => words([opcode, &marks(access, true)]),
        Inst::Update(update, access) => words([opcode, &marks(access, false), update.name()]),
        Inst::CompareExchange { access, is_weak, .. } => {
            words([opcode, only_if(*is_weak, "weak"), &marks(access, false)])
        }
        Inst::Call(call) => {
            let tail = if let CallForm::Call(Some(tail)) = call.form { tail.name() } else { "" };
            words([tail, opcode, &spell_fast_math(call.fast_math)])
        }
        _ => opcode.to_owned(),
    }
}

pub(crate) fn spell_fast_math(flags: FastMath) -> String {
    if flags.contains(FastMath::FAST) {
        return words(["fast", only_if(flags.contains(FastMath::NNEG), "nneg")]);
    }
    words(flags.iter_names().map(|(name, _)| name.to_lowercase()))
}

fn ordering(atomic: &Atomic) -> String {
    words([
        &atomic.scope.as_ref().map(|scope| format!("syncscope(\"{scope}\")")).unwrap_or_default(),
        atomic.ordering.name(),
    ])
}

fn suffix(access: &Access, failure: &str) -> String {
    let orderings = access.atomic.as_ref().map(|atomic| format!(" {}", words([&ordering(atomic), failure])));
    orderings.unwrap_or_default() + &access.alignment.map(|bytes| format!(", align {bytes}")).unwrap_or_default()
}

/// From the calling convention to the bundles.
fn spell_call(call: &Call, site: &Site<'_>, typed: impl Fn(usize) -> String) -> String {
    let (types, interface, callee) = (site.types, &call.site, call.arguments());
    let is_variadic = matches!(types.shape(interface.ty), Some(Shape::Function { variadic: true, .. }));
    let space = site.operands.get(callee).and_then(|&ty| types.address_space(ty));
    let space =
        space.filter(|&space| space != types.data_layout().program_address_space).map(|it| format!("addrspace({it})"));
    let mut next = callee + 1;
    let bundles = listed(call.bundles.iter().map(|bundle| {
        next += bundle.operands;
        format!("\"{}\"({})", bundle.tag, listed((next - bundle.operands..next).map(&typed)))
    }));
    let passes_on = is_variadic && call.form == CallForm::Call(Some(thimble_semantics::Tail::Must));
    words([
        spell_convention(&interface.convention).to_owned(),
        spell_attributes(types, &interface.result),
        space.unwrap_or_default(),
        types.display(if is_variadic { interface.ty } else { site.result }).to_string(),
        format!("{}({})", Piece::Operand(callee), spell_parameters(types, interface, site.operands, passes_on)),
        spell_attributes(types, &interface.function),
        if bundles.is_empty() { bundles } else { format!("[ {bundles} ]") },
    ])
}

fn spell_parameters(types: &Types, interface: &Interface, parameters: &[Type], is_variadic: bool) -> String {
    let parameter = |(number, (attributes, &ty))| {
        words([types.display(ty).to_string(), spell_attributes(types, attributes), Piece::Operand(number).to_string()])
    };
    let named = interface.parameters.iter().zip(parameters).enumerate().map(parameter);
    listed(named.chain(is_variadic.then(|| "...".to_owned())))
}

/// A function from its calling convention to its attributes, with a hole for each parameter's name.
pub(crate) fn spell_prototype(types: &Types, name: &str, interface: &Interface) -> String {
    let Some(Shape::Function { result, parameters, variadic }) = types.shape(interface.ty) else {
        return String::new();
    };
    words([
        spell_convention(&interface.convention).to_owned(),
        spell_attributes(types, &interface.result),
        format!(
            "{} @{}({})",
            types.display(*result),
            Quoted(name),
            spell_parameters(types, interface, parameters, *variadic)
        ),
        spell_attributes(types, &interface.function),
    ])
}

/// A calling convention as LLVM writes it, which is nothing for C's.
pub fn spell_convention(convention: &Convention) -> &str {
    match convention {
        Convention::C => "",
        Convention::Fast => "fastcc",
        Convention::Other(name) => name,
    }
}

pub(super) fn spell_attributes(types: &Types, attributes: &Attributes) -> String {
    words(attributes.iter().map(|attribute| spell_attribute(types, &attribute)))
}

/// An attribute as LLVM writes it.
pub fn spell_attribute(types: &Types, attribute: &Attribute) -> String {
    match attribute {
        Attribute::Flag(flag) => flag.name().to_owned(),
        Attribute::Align(bytes) => format!("align {bytes}"),
        Attribute::Dereferenceable(bytes) => format!("dereferenceable({bytes})"),
        Attribute::DereferenceableOrNull(bytes) => format!("dereferenceable_or_null({bytes})"),
        Attribute::Range { width, intervals } => {
            // Of two intervals, the first is the part that has wrapped.
            let (low, high) =
                intervals.last().zip(intervals.first()).map_or((0, 0), |(a, b)| (a.0, b.1.wrapping_add(1)));
            format!("range(i{width} {}, {})", to_signed(low, *width), to_signed(high & mask(*width), *width))
        }
        Attribute::NoFloatClass(classes) => format!("nofpclass({})", classes.bits()),
        Attribute::Captures(captures) if captures.returned == captures.other => {
            format!("captures({})", parts(captures.other))
        }
        Attribute::Captures(captures) if captures.other.is_empty() => {
            format!("captures(ret: {})", parts(captures.returned))
        }
        Attribute::Captures(captures) => {
            format!("captures({}, ret: {})", parts(captures.other), parts(captures.returned))
        }
        Attribute::Initializes(ranges) => {
            format!("initializes({})", listed(ranges.iter().map(|range| format!("{range:?}"))))
        }
        Attribute::Memory(effects) => spell_memory(*effects),
        Attribute::Denormals(it) => format!("\"denormal-fp-math\"=\"{},{}\"", it.output.name(), it.input.name()),
        Attribute::SingleDenormals(it) => {
            format!("\"denormal-fp-math-f32\"=\"{},{}\"", it.output.name(), it.input.name())
        }
        Attribute::Typed(kind, ty) => format!("{}({})", kind.name(), types.display(*ty)),
        Attribute::Parameterized(kind, arguments) => format!("{}{arguments}", kind.name()),
        Attribute::Quoted(key, value) if value.is_empty() => format!("\"{key}\""),
        Attribute::Quoted(key, value) => format!("\"{key}\"=\"{value}\""),
        Attribute::Unknown(word, arguments) => format!("{word}{arguments}"),
    }
}

fn parts(mut captured: Captured) -> String {
    let mut names = Vec::new();
    for (name, part) in Captured::NAMES {
        if captured.contains(part) {
            captured -= part;
            names.push(name);
        }
    }
    if names.is_empty() { "none".to_owned() } else { listed(names) }
}

fn spell_memory(effects: MemoryEffects) -> String {
    let access = |access: ModRef| ["none", "read", "write", "readwrite"][usize::from(access.bits())];
    let usual = effects.at(Location::Other);
    let exceptions = Location::ALL.iter().filter(|&&location| effects.at(location) != usual);
    let exceptions = exceptions.map(|&location| format!("{}: {}", location.name(), access(effects.at(location))));
    let usual = (!usual.is_empty() || effects == MemoryEffects::NONE).then(|| access(usual).to_owned());
    format!("memory({})", listed(usual.into_iter().chain(exceptions)))
}

/// A constant as LLVM writes it, without its type.
pub fn spell_constant(types: &Types, expression: &Expression) -> String {
    let typed = |operand: &Expression| format!("{} {}", types.display(operand.ty), spell_constant(types, operand));
    let (ty, operands) = (expression.ty, listed(expression.operands().iter().map(typed)));
    match &expression.form {
        Form::Integer(pattern) => match ty {
            Type::BOOLEAN => (*pattern == 1).to_string(),
            Type::Integer(width) => to_signed(*pattern, width).to_string(),
            _ => "null".to_owned(),
        },
        Form::Wide(pattern) => pattern.to_string(),
        Form::Float(bits) => spell_float(types.float_format(ty).unwrap_or(FloatFormat::Double), *bits),
        Form::Zero => if ty == Type::TOKEN { "none" } else { "zeroinitializer" }.to_owned(),
        Form::Null => "null".to_owned(),
        Form::Undef => "undef".to_owned(),
        Form::Poison => "poison".to_owned(),
        Form::Global(name) => format!("@{}", Quoted(name)),
        Form::BlockAddress { function, label } => format!("blockaddress(@{}, %{})", Quoted(function), Quoted(label)),
        Form::Bytes(bytes) => format!("c\"{}\"", name::escape(bytes)),
        Form::Aggregate(_) => match types.shape(ty) {
            Some(Shape::Array { .. }) => format!("[{operands}]"),
            Some(Shape::Vector { .. }) => format!("<{operands}>"),
            Some(Shape::Structure { packed: true, .. }) => format!("<{{ {operands} }}>"),
            _ => format!("{{ {operands} }}"),
        },
        Form::Splat(_) => format!("splat ({operands})"),
        Form::Operation { inst, in_range, .. } => {
            let mut text = head(inst);
            in_range.iter().filter(|(low, high)| low < high).for_each(|range| _ = write!(text, " inrange{range:?}"));
            match &**inst {
                Inst::Gep(gep) => format!("{text} ({}, {operands})", types.display(gep.source)),
                inst if is_conversion(inst) => format!("{text} ({operands} to {})", types.display(ty)),
                _ => format!("{text} ({operands})"),
            }
        }
        Form::Derived(Derivation::Signed, _) => format!("ptrauth ({operands})"),
        Form::Derived(derivation, from) => {
            format!("{} {}", derivation.name(), listed(from.iter().map(|it| spell_constant(types, it))))
        }
        Form::Assembly { flags, strings: [code, constraints] } => {
            words(["asm", &words(flags.iter().map(|flag| flag.name())), &format!("\"{code}\", \"{constraints}\"")])
        }
        Form::Metadata(metadata) => metadata.to_string(),
    }
}

/// The hexadecimal spelling that every version of LLVM reads. A `float` is written as the `double` of the same value.
fn spell_float(format: FloatFormat, bits: u128) -> String {
    match format {
        FloatFormat::Half => format!("0xH{bits:04X}"),
        FloatFormat::BFloat => format!("0xR{bits:04X}"),
        // A conversion by the processor could change a NaN's bits.
        FloatFormat::Float if f32::from_bits(bits as u32).is_nan() => {
            format!("0x{:016X}", bits >> 31 << 63 | 0x7FF << 52 | (bits & 0x7F_FFFF) << 29)
        }
        FloatFormat::Float => format!("0x{:016X}", f64::from(f32::from_bits(bits as u32)).to_bits()),
        FloatFormat::Double => format!("0x{bits:016X}"),
        FloatFormat::X86Fp80 => format!("0xK{bits:020X}"),
        FloatFormat::Fp128 => format!("0xL{:032X}", bits.rotate_left(64)),
        FloatFormat::PpcFp128 => format!("0xM{:032X}", bits.rotate_left(64)),
    }
}
