//! Interprets the unoptimized program, to see whether it has undefined behaviour of its own.
//!
//! The interpreter invents the behaviour of other modules. So a run only counts if it uses them for nothing but
//! printing.

use std::fmt;

use thimble_ir::{Function, GlobalKind, MetadataKind, Module, Printer, Quoted, Type, Value};
use thimble_reference::interpreter::{Argument, Choices, End, Frame, Input, Observer, Program, Region};

use super::Unit;
use crate::{Error, Name};

const FUEL: u64 = 20_000_000;
const PRINTERS: [&str; 8] = ["printf", "puts", "putchar", "fprintf", "fputs", "fputc", "fwrite", "fflush"];
const STREAMS: [&str; 2] = ["stdout", "stderr"];

/// Undefined behaviour of a program.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Undefined {
    /// What it is.
    pub reason: &'static str,
    /// The instruction that has it, with its function and its line in the source.
    pub place: String,
    /// The place of the last instruction that produced poison before that.
    pub poison: Option<String>,
}

impl Unit {
    /// Runs `main` without arguments, if this unit defines it, and returns any undefined behaviour that is observed.
    pub fn undefined(&self, all: &[Self]) -> Result<Option<Undefined>, Error> {
        let mut main = None;
        for unit in all {
            let text = unit.optimizer.original(&["-debug-info-kind=line-tables-only", "-dwarf-version=5"])?;
            // A constructor in any unit may prepare what `main` relies on.
            let module = text.and_then(|text| Module::parse(text).ok());
            let Some(module) = module.filter(|it| it.global("llvm.global_ctors").is_none()) else { return Ok(None) };
            main = main.or(std::ptr::eq(unit, self).then_some(module));
        }
        Ok(main.as_ref().and_then(undefined))
    }
}

fn undefined(module: &Module) -> Option<Undefined> {
    let is_foreign = |it: &thimble_ir::Global| match it.is_defined {
        true => it.linkage.is_interposable(),
        false => it.kind != GlobalKind::Function && !STREAMS.contains(&&*it.name),
    };
    let program = Program::named(module, "main")?;
    let mut watch = Watch { module, is_foreign, poison: None, is_made_up: false };
    let run = program.observe(&without_arguments(program.function)?, FUEL, Choices::random(0), &mut watch);
    let End::Undefined(reason) = run.end else { return None };
    let is_real = !watch.is_made_up && run.events.iter().all(|event| PRINTERS.contains(&&*event.name));
    let poison = watch.poison.filter(|_| reason.contains("poison")).and_then(|place| describe(module, &place));
    Some(Undefined { reason, place: describe(module, &run.place.filter(|_| is_real)?)?, poison })
}

/// What `main` gets if the program is called by its name alone.
fn without_arguments(main: &Function) -> Option<Input> {
    let mut input = Input { calls_keep_memory: true, ..Input::default() };
    match main.parameters().iter().map(|&it| main[it].ty).collect::<Vec<_>>()[..] {
        [] => {}
        [Type::Integer(_), Type::POINTER] => {
            let vector = [Region::address(1), 0].map(u64::to_le_bytes).concat();
            input.regions = [vector, b"main\0".to_vec()].map(|bytes| Region { bytes, exclusive: false }).into();
            input.arguments = vec![Argument::Integer(1), Argument::Integer(Region::address(0).into())];
        }
        _ => return None,
    }
    Some(input)
}

fn describe(module: &Module, (name, value): &(Name, Value)) -> Option<String> {
    let function = module.function(name)?;
    let location = function[*value].attachments.get(MetadataKind::Debug).and_then(|node| module.location(node));
    let line = location.map(|it| format!("{}:{}:{}, ", it.file, it.line, it.column)).unwrap_or_default();
    let text = Printer::new(function).instruction(*value).to_string();
    Some(format!("{line}in @{}: `{:.200}`", Quoted(name), text.split(", !").next()?.trim()))
}

struct Watch<'m, F> {
    module: &'m Module,
    /// Whether a global's value may come from another module.
    is_foreign: F,
    poison: Option<(Name, Value)>,
    /// Whether the run has referred to such a global, or has used the return value of a printing function.
    is_made_up: bool,
}

impl<F: Fn(&thimble_ir::Global) -> bool> Observer for Watch<'_, F> {
    fn begin(&mut self, frame: &Frame, value: Value, _: thimble_reference::interpreter::MemoryView<'_>) {
        for &operand in &frame.function[value].operands {
            self.is_made_up |= frame.function.callee_name(operand).is_some_and(|name| PRINTERS.contains(&&**name));
            let mut note = |name: &Name| self.is_made_up |= self.module.global(name).is_some_and(&self.is_foreign);
            frame.function.expression(operand).iter().for_each(|constant| constant.for_each_global(&mut note));
        }
    }

    fn value(&mut self, frame: &Frame, value: Value) {
        let (function, is_poison) = (frame.function, |value| frame.pattern(value).is_none());
        let operands = function.operation(value).map_or(&[][..], |(_, operands)| operands);
        let is_sound = |&operand: &Value| function.as_integer(operand).is_some() || !is_poison(operand);
        if !operands.is_empty()
            && function[value].ty.width().is_some()
            && is_poison(value)
            && operands.iter().all(is_sound)
        {
            self.poison = Some((function.signature().name.clone(), value));
        }
    }
}

impl fmt::Display for Undefined {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "the program itself is undefined when it is run without arguments: {}\n  at {}",
            self.reason, self.place
        )?;
        self.poison.iter().try_for_each(|place| write!(out, "\n  the last poison before that was made at {place}"))
    }
}
