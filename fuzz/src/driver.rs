//! Turns a module into a self-contained program that `lli` can run, with one trial as its input.
//!
//! The function `@drive` calls the function under test and prints its result. Each external function becomes a stub
//! that prints its arguments and returns what it returned in the interpreter. Stubs write no memory and `lli` cannot
//! observe poison, so the finished programs are interpreted again to check that they still show a difference.

mod writer;

use std::collections::BTreeMap;

use thimble_ir::{Editor, Global, GlobalKind, Linkage, Marker, Module, Property, Shape, Traits, Type, Value};
use thimble_reference::interpreter::{Choices, End, Frame, Input, Observer, Program};
use thimble_report::Harness;
use thimble_semantics::Flag;
use thimble_validate::Trial;

use self::writer::Writer;

/// What to put before the name of a driver's file to run it.
pub const COMMAND: &str = "lli-22 -O0 --entry-function=drive";

const FUEL: u64 = 2_000_000;

/// A self-contained program.
#[derive(Clone, Debug)]
pub struct Driver {
    /// Its text.
    pub text: String,
    /// What it prints.
    pub lines: Vec<Line>,
    /// How it ends in the interpreter.
    pub end: End,
    /// What was added to the module, as a module of its own.
    harness: String,
}

/// A line that a driver prints: a label, a space and a number.
#[derive(Clone, Debug)]
pub struct Line {
    label: String,

    /// The number, unless it is poison or only one of several allowed values.
    pub number: Option<i64>,
}

impl Driver {
    /// Builds a driver for each version of a module, the original first. Returns `None` if that is not possible, or if
    /// the path that one of them takes is uncertain.
    pub fn for_versions<const N: usize>(
        versions: [&Module; N],
        trial: &Trial,
        prints_memory: bool,
    ) -> Option<[Self; N]> {
        let mut stubs = Stubs::default();
        versions.iter().for_each(|module| stubs.declare_callees(module));
        let original = Program::named(versions.first()?, &trial.function)?;
        let run = original.observe(&trial.input, FUEL, Choices::always(0), &mut stubs);
        let calls = run.events.iter().filter(|event| !event.name.starts_with("volatile ")).count();
        let mut writer = Writer::new(original.module, (run.end == End::Halted).then_some(calls));
        stubs.0.iter().enumerate().try_for_each(|(number, (name, stub))| writer.stub(number, name, stub))?;
        // A function that is referenced but never called, such as a personality function, needs a definition too.
        let is_named_only = |it: &&Global| {
            it.kind == GlobalKind::Function
                && !it.is_defined
                && !is_provided(&it.name)
                && !stubs.0.contains_key(&*it.name)
        };
        original.module.globals().iter().filter(is_named_only).for_each(|function| writer.trap(&function.name));
        writer.entry(original.function, &trial.input, prints_memory)?;
        let drivers: Option<Vec<_>> = versions.iter().map(|module| Self::link(module, &writer)).collect();
        drivers?.try_into().ok()
    }

    /// Drivers whose output differs, if there are any.
    pub fn showing(before: &Module, after: &Module, trial: &Trial) -> Option<[Self; 2]> {
        let mut pairs =
            [false, true].into_iter().filter_map(|memory| Self::for_versions([before, after], trial, memory));
        pairs.find(|[before, after]| before.end.is_complete() && before.differs_from(after))
    }

    /// What a test needs in order to compare another version with this one. `wrong` is the version that differs.
    pub fn harness(&self, wrong: &Self) -> Harness {
        let lines = self.lines.iter().map(|line| (line.label.clone(), line.number)).collect();
        Harness { text: self.harness.clone(), lines, may_be_endless: !wrong.end.is_complete() }
    }

    fn differs_from(&self, after: &Self) -> bool {
        let conflict = |(old, new): (&Line, &Line)| {
            old.label != new.label || old.number.zip(new.number).is_some_and(|(old, new)| old != new)
        };
        self.lines.iter().zip(&after.lines).any(conflict)
            || after.lines.len() > self.lines.len()
            || after.end.is_complete() && after.lines.len() < self.lines.len()
            || matches!(after.end, End::OutOfFuel | End::Endless)
    }

    fn link(module: &Module, writer: &Writer) -> Option<Self> {
        let mut editor = module.editor();
        // The interpreter treats the address of an externally visible variable as a known number.
        let is_visible = |it: &&Global| it.kind == GlobalKind::Variable && it.linkage == Linkage::External;
        for mut variable in module.globals().iter().filter(is_visible).filter(|it| it.is_defined).cloned() {
            variable.linkage = Linkage::Internal;
            variable
                .properties
                .retain(|it| !matches!(it, Property::Marker(Marker::Hidden | Marker::Protected | Marker::DllExport)));
            editor.set_global(&variable);
        }
        editor.join(Editor::parse(writer.text()).ok()?);
        editor.remove_unused();
        let linked = editor.finish().ok()?;
        linked.globals().iter().all(|global| global.is_defined || is_provided(&global.name)).then_some(())?;
        let run = Program::named(&linked, "drive")?.run(&Input::default(), FUEL);
        let lines = run.events.iter().filter_map(|event| {
            let ((number, is_certain), (place, _)) = event.pattern(3).zip(event.pattern(4))?;
            Some(Line { label: writer.label(place as usize)?.to_owned(), number: is_certain.then_some(number as i64) })
        });
        let (lines, harness) = (lines.collect(), writer.as_module());
        (!run.doubtful).then(|| Self { text: linked.to_string(), lines, end: run.end, harness })
    }
}

/// Whether `lli` has a function without a stub.
fn is_provided(name: &str) -> bool {
    name.starts_with("llvm.") || ["dprintf", "_Exit"].contains(&name)
}

/// The external functions, by name.
#[derive(Default)]
struct Stubs(BTreeMap<String, Stub>);

struct Stub {
    result: Type,
    parameters: Vec<Type>,
    is_variadic: bool,
    /// A compiler may remove or duplicate calls of a pure function, so its stub must neither print nor count calls.
    is_pure: bool,
    /// What it returned, call by call.
    results: Vec<u128>,
}

impl Stubs {
    fn declare_callees(&mut self, module: &Module) {
        let is_external =
            |name: &str| !name.starts_with("llvm.") && module.global(name).is_some_and(|global| !global.is_defined);
        for function in module.functions() {
            for value in function.all_instructions() {
                let (Some(name), Some(call)) = (function.callee_name(value), function.call(value)) else { continue };
                let node = &function[value];
                let Some(Shape::Function { parameters, variadic, .. }) = function.types().shape(call.site.ty) else {
                    continue;
                };
                if is_external(name) {
                    self.0.entry(name.to_string()).or_insert_with(|| Stub {
                        result: node.ty,
                        parameters: parameters.clone(),
                        is_variadic: *variadic,
                        is_pure: !node.traits().contains(Traits::WRITES) && !call.has(Flag::NoReturn),
                        results: Vec::new(),
                    });
                }
            }
        }
    }
}

impl Observer for Stubs {
    fn value(&mut self, frame: &Frame, value: Value) {
        if let Some(stub) = frame.function.callee_name(value).and_then(|name| self.0.get_mut(&**name)) {
            stub.results.push(frame.pattern(value).unwrap_or(0));
        }
    }
}
