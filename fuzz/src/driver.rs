//! Closes a module into a program that `lli` can run, with one trial as its input.
//!
//! The function `@drive` calls the tested one and prints its result. Each external function becomes a stub that prints
//! its arguments and returns what it returned in the interpreter. Stubs write no memory and `lli` sees no poison, so
//! the closed programs are interpreted again, to learn whether they still show a difference.

use std::collections::BTreeMap;

use thimble_ir::{
    Editor, Function, Global, GlobalKind, Linkage, Marker, Module, Property, Quoted, Shape, Traits, Type, Value,
};
use thimble_reference::interpreter::{Argument, Choices, End, Frame, Input, Observer, Program, Region};
use thimble_semantics::Flag;
use thimble_validate::Trial;

/// What to put before the name of a driver's file to run it.
pub const COMMAND: &str = "lli-22 -O0 --entry-function=drive";

const FUEL: u64 = 2_000_000;
const MAX_PRINTED_BYTES: u64 = 256;

/// `%label` tells the interpreter what `%name` tells a reader. `dprintf` has no buffer that a crash could lose.
const RUNTIME: &str = r#"
@drive.format = private constant [9 x i8] c"%s %lld\0A\00"
@drive.object = internal global [128 x i8] zeroinitializer, align 64
declare i32 @dprintf(i32, ptr, ...)
declare void @_Exit(i32) noreturn

define internal void @drive.print(ptr %name, i32 %label, i64 %number) {
  %length = call i32 (i32, ptr, ...) @dprintf(i32 1, ptr @drive.format, ptr %name, i64 %number, i32 %label)
  ret void
}

define internal void @drive.count() {
  %old = load i64, ptr @drive.calls_left
  %new = sub i64 %old, 1
  store i64 %new, ptr @drive.calls_left
  %is_last = icmp eq i64 %new, 0
  br i1 %is_last, label %halt, label %return
halt:
  call void @_Exit(i32 0)
  unreachable
return:
  ret void
}
"#;

/// A closed program.
#[derive(Clone, Debug)]
pub struct Driver {
    /// Its text.
    pub text: String,
    /// What it prints.
    pub lines: Vec<Line>,
    /// How it ends in the interpreter.
    pub end: End,
}

/// A line that a driver prints: a label, a space and a number.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    label: u128,
    /// The number, unless it is poison or one among others.
    pub number: Option<i64>,
}

impl Driver {
    /// Closes each version of a module, the original first. `None` if that cannot be done, or if the path that one takes
    /// is in doubt.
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
        let mut writer = Writer { module: original.module, text: RUNTIME.to_owned(), labels: 0, values: 0 };
        let calls_left = if run.end == End::Halted { calls as i64 } else { -1 };
        writer.text += &format!("@drive.calls_left = internal global i64 {calls_left}\n");
        stubs.0.iter().enumerate().try_for_each(|(number, (name, stub))| writer.stub(number, name, stub))?;
        writer.entry(original.function, &trial.input, prints_memory)?;
        let drivers: Option<Vec<_>> = versions.iter().map(|module| Self::link(module, &writer.text)).collect();
        drivers?.try_into().ok()
    }

    /// Drivers whose output differs, if there are any.
    pub fn showing(before: &Module, after: &Module, trial: &Trial) -> Option<[Self; 2]> {
        let mut pairs =
            [false, true].into_iter().filter_map(|memory| Self::for_versions([before, after], trial, memory));
        pairs.find(|[before, after]| before.end.is_complete() && before.differs_from(after))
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

    fn link(module: &Module, driver: &str) -> Option<Self> {
        let mut editor = module.editor();
        // The interpreter takes the address of a visible variable for a known number.
        let is_visible = |it: &&Global| it.kind == GlobalKind::Variable && it.linkage == Linkage::External;
        for mut variable in module.globals().iter().filter(is_visible).filter(|it| it.is_defined).cloned() {
            variable.linkage = Linkage::Internal;
            variable
                .properties
                .retain(|it| !matches!(it, Property::Marker(Marker::Hidden | Marker::Protected | Marker::DllExport)));
            editor.set_global(&variable);
        }
        editor.join(Editor::parse(driver).ok()?);
        editor.remove_unused();
        let linked = editor.finish().ok()?;
        let is_there = |name: &str| name.starts_with("llvm.") || ["dprintf", "_Exit"].contains(&name);
        linked.globals().iter().all(|global| global.is_defined || is_there(&global.name)).then_some(())?;
        let run = Program::named(&linked, "drive")?.run(&Input::default(), FUEL);
        let lines = run.events.iter().filter_map(|event| {
            let ((number, is_certain), (label, _)) = event.pattern(3).zip(event.pattern(4))?;
            Some(Line { label, number: is_certain.then_some(number as i64) })
        });
        (!run.doubtful).then(|| Self { text: linked.to_string(), lines: lines.collect(), end: run.end })
    }
}

/// The external functions, by name.
#[derive(Default)]
struct Stubs(BTreeMap<String, Stub>);

struct Stub {
    result: Type,
    parameters: Vec<Type>,
    is_variadic: bool,
    /// A compiler may drop or repeat a call of it, so it must neither print nor count.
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

/// Writes what is added to each version.
struct Writer<'a> {
    module: &'a Module,
    text: String,
    labels: usize,
    values: usize,
}

impl Writer<'_> {
    fn stub(&mut self, number: usize, name: &str, stub: &Stub) -> Option<()> {
        let (result, mut body) = (self.type_name(stub.result)?, String::new());
        let parameters =
            stub.parameters.iter().zip(0..).map(|(&ty, index)| Some(format!("{} %a{index}", self.type_name(ty)?)));
        let parameters: Vec<_> =
            parameters.chain(stub.is_variadic.then(|| Some("...".to_owned()))).collect::<Option<_>>()?;
        if !stub.is_pure {
            let integers = stub.parameters.iter().zip(0..).filter(|(ty, _)| matches!(ty, Type::Integer(_)));
            body = integers.map(|(&ty, index)| self.print(name, ty, &format!("%a{index}"))).collect();
            if body.is_empty() {
                body = self.print(name, Type::Integer(64), "0");
            }
            body += "  call void @drive.count()\n";
        }
        body += &self.replay(number, stub)?;
        self.text += &format!("define internal {result} @{}({}) {{\n{body}}}\n", Quoted(name), parameters.join(", "));
        Some(())
    }

    /// The end of a stub, which returns its results in turn and then starts again.
    fn replay(&mut self, number: usize, stub: &Stub) -> Option<String> {
        let ty = self.type_name(stub.result)?;
        let constant = |&pattern: &u128| match stub.result {
            Type::Pointer(_) => format!("ptr {}", if pattern == 0 { "null" } else { "@drive.object" }),
            _ => format!("{ty} {pattern}"),
        };
        let results: Vec<_> = stub.results.iter().map(constant).collect();
        if stub.result == Type::Void {
            return Some("  ret void\n".to_owned());
        } else if stub.is_pure || results.len() < 2 {
            return Some(format!("  ret {}\n", constant(stub.results.first().unwrap_or(&0))));
        }
        let (table, turn, count) = (format!("@drive.results{number}"), format!("@drive.turn{number}"), results.len());
        self.text += &format!("{table} = private constant [{count} x {ty}] [{}]\n", results.join(", "));
        self.text += &format!("{turn} = internal global i64 0\n");
        Some(format!(
            "  %turn = load i64, ptr {turn}\n  %next = add i64 %turn, 1\n  store i64 %next, ptr {turn}\n  \
             %index = urem i64 %turn, {count}\n  %place = getelementptr {ty}, ptr {table}, i64 %index\n  \
             %result = load {ty}, ptr %place\n  ret {ty} %result\n"
        ))
    }

    fn entry(&mut self, function: &Function, input: &Input, prints_memory: bool) -> Option<()> {
        input.regions.iter().enumerate().for_each(|(number, region)| self.region(number, region, input));
        let argument = |(&parameter, argument): (&Value, &Argument)| {
            let ty = function[parameter].ty;
            let value = match (*argument, ty) {
                (Argument::Undef, _) => "undef".to_owned(),
                (Argument::Poison, _) => "poison".to_owned(),
                (Argument::Integer(0), Type::Pointer(_)) => "null".to_owned(),
                (Argument::Integer(address), Type::Pointer(_)) => region_pointer(address as u64, input)?,
                (Argument::Integer(pattern), _) => pattern.to_string(),
            };
            Some(format!("{} {value}", self.type_name(ty)?))
        };
        let arguments: Vec<_> =
            function.parameters().iter().zip(&input.arguments).map(argument).collect::<Option<_>>()?;
        let (name, ty) = (Quoted(&function.signature().name), function.signature().result);
        let assignment = if ty == Type::Void { "" } else { "%result = " };
        let mut body = format!("  {assignment}call {} @{name}({})\n", self.type_name(ty)?, arguments.join(", "));
        if matches!(ty, Type::Integer(_)) {
            body += &self.print("result", ty, "%result");
        }
        if prints_memory {
            body += &self.print_memory(input);
        }
        self.text += &format!("define i32 @drive() {{\n{body}  ret i32 0\n}}\n");
        Some(())
    }

    fn region(&mut self, number: usize, region: &Region, input: &Input) {
        let field = |bytes: &[u8]| {
            let word = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
            region_pointer(word, input)
                .map_or(("i64", format!("i64 {word}")), |pointer| ("ptr", format!("ptr {pointer}")))
        };
        let (types, fields): (Vec<_>, Vec<_>) = region.bytes.chunks(8).map(field).unzip();
        let (types, fields) = (types.join(", "), fields.join(", "));
        self.text += &format!("@drive.region{number} = internal global <{{ {types} }}> <{{ {fields} }}>, align 64\n");
    }

    fn print_memory(&mut self, input: &Input) -> String {
        let regions =
            input.regions.iter().zip(0..).map(|(region, n)| (format!("drive.region{n}"), region.bytes.len() as u64));
        let module = self.module;
        let variables =
            input.globals.iter().filter_map(|name| module.global(name)).filter(|one| one.kind == GlobalKind::Variable);
        let variables = variables.map(|global| (global.name.to_string(), module.types().size(global.ty).unwrap_or(0)));
        let mut lines = String::new();
        for (name, size) in regions.chain(variables) {
            for offset in (0..size.min(MAX_PRINTED_BYTES)).step_by(4) {
                let (word, width) = (self.fresh(), 8 * (size - offset).min(4) as u32);
                let address = format!("getelementptr (i8, ptr @{}, i64 {offset})", Quoted(&name));
                lines += &format!("  {word} = load i{width}, ptr {address}, align 1\n");
                lines += &self.print(&format!("{name}+{offset}"), Type::Integer(width), &word);
            }
        }
        lines
    }

    /// The instructions that print an integer, 64 bits to a line.
    fn print(&mut self, label: &str, ty: Type, value: &str) -> String {
        let (number, width) = (self.labels, ty.width().unwrap_or(64));
        self.labels += 1;
        let shown = label.replace(|letter: char| !letter.is_ascii_graphic() || "\"\\".contains(letter), "?");
        self.text += &format!("@drive.label{number} = private constant [{} x i8] c\"{shown}\\00\"\n", shown.len() + 1);
        let mut lines = String::new();
        for shift in (0..width).step_by(64) {
            let (shifted, word) = (self.fresh(), self.fresh());
            let cast = ["sext", "bitcast", "trunc"][(width.cmp(&64) as isize + 1) as usize];
            lines +=
                &format!("  {shifted} = lshr i{width} {value}, {shift}\n  {word} = {cast} i{width} {shifted} to i64\n");
            lines += &format!("  call void @drive.print(ptr @drive.label{number}, i32 {number}, i64 {word})\n");
        }
        lines
    }

    fn fresh(&mut self) -> String {
        self.values += 1;
        format!("%t{}", self.values)
    }

    /// Only integers, pointers and `void` are driven.
    fn type_name(&self, ty: Type) -> Option<String> {
        matches!(ty, Type::Void | Type::Integer(_) | Type::POINTER).then(|| self.module.types().display(ty).to_string())
    }
}

/// A constant for an address in one of the input's regions.
fn region_pointer(address: u64, input: &Input) -> Option<String> {
    input.regions.iter().enumerate().find_map(|(number, region)| {
        let offset =
            address.checked_sub(Region::address(number)).filter(|&offset| offset <= region.bytes.len() as u64)?;
        Some(format!("getelementptr (i8, ptr @drive.region{number}, i64 {offset})"))
    })
}
