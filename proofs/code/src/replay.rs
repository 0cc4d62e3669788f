//! Runs a theorem on one input in the interpreter. Nothing is refuted without such a run.
//!
//! A driver in LLVM IR evaluates the premises, calls the function and evaluates the conclusions, so a fact that is left
//! uninitialized stays uninitialized when it is checked.

use std::fmt::Write;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use thimble_ir::{Block, Function, GlobalKind, Module, Value};
use thimble_reference::interpreter::{Argument, Choices, Datum, End, Frame, Input, Observer, Program, Region, Run};
use thimble_semantics::{Flag, library};

use crate::contract::{Error, FactType, Slot, Transfer};
use crate::debug;
use crate::inputs::Inputs;

/// How many instructions one run may take.
const FUEL: u64 = 300_000;

/// A fact as a function has left it. A byte that is `undef` or poison has no value.
pub(crate) type Written = Vec<Option<u8>>;

/// Its bytes, with zero for those that have no value.
pub(crate) fn filled(written: &Written) -> Vec<u8> {
    written.iter().map(|byte| byte.unwrap_or(0)).collect()
}

/// What a run shows.
pub(crate) struct Replay {
    pub outcome: Outcome,
    /// For each slot that is written, if the function has returned. Those slots come first.
    pub written: Vec<Written>,
    pub steps: u64,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Outcome {
    /// The input does not meet the premises.
    Excluded,
    Holds,
    Fails(Fault),
    /// It has reached a function without a body.
    NoBody(String),
    /// The run shows nothing.
    Inconclusive,
}

/// How a theorem fails. A number is that of a slot.
#[derive(Clone, PartialEq)]
pub(crate) enum Fault {
    Invalid(usize),
    Misses(usize),
    /// The function does not return, for this reason.
    InFunction(String),
    /// `thimble_valid` or `thimble_holds` does not return on a fact that the function wrote.
    InConclusion(usize, String),
}

fn driver_name(transfer: &Transfer) -> String {
    format!("thimble.replay.{}", transfer.name())
}

/// The module with a driver for each function.
pub(crate) fn with_drivers(module: &Module, transfers: &[Transfer]) -> Result<Module, Error> {
    let mut source = module.to_bytes();
    transfers.iter().for_each(|transfer| source.extend(driver(module, transfer).bytes()));
    Module::parse(source).map_err(|error| Error(format!("its functions cannot be called: {error}")))
}

/// The driver takes a fact and a value for each slot. Each of its checks has a block that is named after it, so the
/// last such block that ran identifies the check that failed.
fn driver(module: &Module, transfer: &Transfer) -> String {
    let slots = || transfer.slots.iter().enumerate();
    let list = |item: &dyn Fn(usize, &FactType) -> String| {
        slots().map(|(number, slot)| item(number, &slot.fact)).collect::<Vec<_>>().join(", ")
    };
    let parameters = list(&|number, fact| format!("ptr %given{number}, i{} %value{number}", fact.width));
    let mut text = format!("\ndefine void @{}({parameters}) {{\n", driver_name(transfer));
    let mut line = |line: String| writeln!(text, "{line}").expect("a string takes any text");
    let ask = |stage: &str, number: usize, fact: &FactType| {
        let value = format!(", i{} %value{number}", fact.width);
        let questions = fact.valid.iter().map(|valid| ("valid", valid, "")).chain([("holds", &fact.holds, &*value)]);
        let question = |(part, function, value): (&str, &String, &str)| {
            let result = module.function(function).map_or(thimble_ir::Type::BOOLEAN, |it| it.signature().result);
            let (ty, name) = (module.types().display(result), format!("{stage}.{part}.{number}"));
            format!(
                "br label %{name}\n{name}:\n%{name}.answer = call {ty} @{function}(ptr %fact{number}{value})\n\
                 %{name}.no = icmp eq {ty} %{name}.answer, 0\nbr i1 %{name}.no, label %end, label %next.{name}\nnext.{name}:\n"
            )
        };
        questions.map(question).collect::<String>()
    };
    for (number, slot) in slots() {
        let (size, alignment) = (slot.fact.size, slot.fact.alignment());
        line(format!("%fact{number} = alloca [{size} x i8], align {alignment}"));
        if slot.is_given {
            line(format!("%bytes{number} = load [{size} x i8], ptr %given{number}"));
            line(format!("store [{size} x i8] %bytes{number}, ptr %fact{number}"));
        }
    }
    slots().filter(|(_, slot)| slot.is_given).for_each(|(number, slot)| line(ask("premise", number, &slot.fact)));
    line(format!("br label %call\ncall:\ncall void @{}({})", transfer.symbol, list(&|it, _| format!("ptr %fact{it}"))));
    let written = || slots().filter(|(_, slot)| slot.is_written);
    for (number, Slot { fact, .. }) in written() {
        let ty = format!("[{} x i8]", fact.size);
        line(format!("%left{number} = load {ty}, ptr %fact{number}"));
        (0..fact.size)
            .for_each(|byte| line(format!("%written.{number}.{byte} = extractvalue {ty} %left{number}, {byte}")));
    }
    written().for_each(|(number, slot)| line(ask("conclusion", number, &slot.fact)));
    text + "br label %done\ndone:\nret void\nend:\nret void\n}\n"
}

/// Follows a run of a driver.
struct Watcher<'m> {
    module: &'m Module,
    /// The driver's latest block that asks or calls something.
    stage: Arc<str>,
    written: Vec<Written>,
    /// A function without a body that has returned.
    guessed: Option<String>,
    /// Whether the run has referred to a global variable, whose contents at the time of a real call are unknown.
    has_state: bool,
    seen: FxHashSet<(*const Function, Block)>,
}

impl Observer for Watcher<'_> {
    fn block(&mut self, frame: &Frame, block: Block) {
        let function = frame.function;
        if frame.depth == 0 {
            let name = function.block_name(block).filter(|name| !name.starts_with("next") && &***name != "end");
            self.stage = name.unwrap_or(&self.stage).clone();
        } else if self.seen.insert((function, block)) {
            let operands = function.code(block).flat_map(|value| &function[value].operands);
            let mut globals = Vec::new();
            operands
                .filter_map(|&it| function.expression(it))
                .for_each(|it| it.for_each_global(&mut |name| globals.push(name.clone())));
            self.has_state |= leads_to_variable(self.module, globals);
        }
    }

    fn value(&mut self, frame: &Frame, value: Value) {
        let function = frame.function;
        let name = function[value].name.as_deref().filter(|_| frame.depth == 0);
        if let Some(slot) =
            name.and_then(|name| name.strip_prefix("written.")?.split('.').next()?.parse::<usize>().ok())
        {
            self.written.resize(self.written.len().max(slot + 1), Vec::new());
            self.written[slot].push(frame.certain(value).map(|byte| byte as u8));
        } else if let Some(name) = function.callee_name(value).filter(|name| has_no_body(self.module, name)) {
            self.guessed.get_or_insert_with(|| name.to_string());
        }
    }
}

/// Whether one of some globals, or one that they point to, is data that is not a known constant.
fn leads_to_variable(module: &Module, mut pending: Vec<Arc<str>>) -> bool {
    let mut seen = FxHashSet::default();
    while let Some(name) = pending.pop() {
        let Some(global) = module.global(&name).filter(|it| it.kind != GlobalKind::Function && seen.insert(name))
        else {
            continue;
        };
        match module.initializer(global).filter(|_| global.kind != GlobalKind::Variable) {
            Some(value) => value.for_each_global(&mut |name| pending.push(name.clone())),
            None => return true,
        }
    }
    false
}

fn has_no_body(module: &Module, name: &str) -> bool {
    module.global(name).is_some_and(|global| !global.is_defined)
        && !name.starts_with("llvm.")
        && library::Function::named(name.as_bytes()).is_none()
}

/// Runs a function's theorem on an input.
pub(crate) fn replay(module: &Module, transfer: &Transfer, inputs: &Inputs, input: &[u128]) -> Replay {
    let (counts, values) = inputs.values(transfer, input);
    if !counts {
        return Replay { outcome: Outcome::Excluded, written: Vec::new(), steps: 1 };
    }
    let facts: Vec<_> = (0..values.len()).map(|slot| (inputs.bytes(input, slot), Some(values[slot]))).collect();
    let (stage, written, guessed, has_state, seen) = Default::default();
    let mut watcher = Watcher { module, stage, written, guessed, has_state, seen };
    let program = Program::named(module, &driver_name(transfer)).expect("each function has a driver");
    let run = program.observe(&call_with(facts), FUEL, Choices::random(0), &mut watcher);
    Replay { outcome: watcher.judge(&run), written: watcher.written, steps: run.steps }
}

/// The input that passes each fact by its address, with its value after it if it has one.
fn call_with(facts: Vec<(Vec<u8>, Option<u128>)>) -> Input {
    let mut input = Input::default();
    for (number, (bytes, value)) in facts.into_iter().enumerate() {
        input.arguments.extend([Region::address(number).into()].into_iter().chain(value).map(Argument::Integer));
        input.regions.push(Region { bytes, exclusive: true });
    }
    input
}

/// Whether a fact is valid and allows a value, if the interpreter can tell.
pub(crate) fn allows(module: &Module, ty: &FactType, bytes: &[u8], value: u128) -> Option<bool> {
    let ask = |name: &str, value| match Program::named(module, name)?
        .run(&call_with(vec![(bytes.to_vec(), value)]), FUEL)
        .end
    {
        End::Returned(Datum::Scalar(answer)) if !answer.poison.holds => Some(answer.bits.pattern()? != 0),
        _ => None,
    };
    Some(ty.valid.as_ref().map_or(Some(true), |valid| ask(valid, None))? && ask(&ty.holds, Some(value))?)
}

impl Watcher<'_> {
    fn judge(&self, run: &Run) -> Outcome {
        let exits = |name: &str| self.module.interface(name).is_some_and(|it| it.function.has(Flag::NoReturn));
        let outside =
            run.events.iter().map(|event| &*event.name).find(|name| has_no_body(self.module, name) && !exits(name));
        if self.has_state {
            return Outcome::Inconclusive;
        } else if let Some(name) = self.guessed.as_deref().or(outside) {
            return Outcome::NoBody(name.to_owned());
        }
        let parts: Vec<_> = self.stage.split('.').collect();
        let slot = parts.last().and_then(|number| number.parse().ok()).unwrap_or(0);
        match (&parts[..], &run.end, self.failure(run)) {
            (["premise", ..], End::Returned(_), _) => Outcome::Excluded,
            (["done"], ..) => Outcome::Holds,
            (["call"], _, Some(failure)) => Outcome::Fails(Fault::InFunction(failure)),
            (["conclusion", ..], _, Some(failure)) => Outcome::Fails(Fault::InConclusion(slot, failure)),
            (["conclusion", "valid", _], End::Returned(_), _) => Outcome::Fails(Fault::Invalid(slot)),
            (["conclusion", "holds", _], End::Returned(_), _) => Outcome::Fails(Fault::Misses(slot)),
            _ => Outcome::Inconclusive,
        }
    }

    /// What has kept a run from returning, if that is the program's fault.
    fn failure(&self, run: &Run) -> Option<String> {
        let (function, value) = run.place.as_ref()?;
        let place = (self.module.function(function)?, *value);
        let location = if function.starts_with("thimble.") {
            "in its answer".to_owned()
        } else {
            debug::location(self.module, place)
        };
        match (&run.end, run.events.last().map(|event| &*event.name)) {
            (End::Undefined(reason), _) => Some(format!("undefined behaviour {location}: {reason}")),
            (End::Endless, _) => Some(format!("an endless loop {location}")),
            (End::Halted, Some("llvm.ubsantrap")) => {
                let message =
                    debug::trap_message(self.module, place).unwrap_or("a check of the sanitizer fails".to_owned());
                Some(format!("undefined behaviour {location}: {message}"))
            }
            (End::Halted, Some(name)) => Some(format!("a call of `{name}` {location}, which does not return")),
            _ => None,
        }
    }
}
