//! Writes what a driver adds to a module: stubs, the caller's objects and `@drive`.

use thimble_ir::{Function, GlobalKind, Module, Quoted, Shape, Type, Value};
use thimble_reference::interpreter::{Argument, Input, Region};
use thimble_word::mask;

use super::Stub;

const MAX_PRINTED_BYTES: u64 = 256;
/// Drivers do not support values with more elements than this.
const MAX_ELEMENTS: u64 = 64;

/// `%label` identifies a line for the interpreter, as `%name` does for a human reader. `dprintf` is unbuffered, so a
/// crash loses no output.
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

pub(super) struct Writer<'a> {
    module: &'a Module,
    text: String,
    /// Declarations of the symbols that the module defines and the text uses.
    declarations: String,
    labels: Vec<String>,
    values: usize,
}

impl<'a> Writer<'a> {
    /// A writer whose stubs end the program in call number `last_call`, counted from 1.
    pub fn new(module: &'a Module, last_call: Option<usize>) -> Self {
        let calls_left = last_call.map_or(-1, |calls| calls as i64);
        let text = format!("{RUNTIME}@drive.calls_left = internal global i64 {calls_left}\n");
        Self { module, text, declarations: String::new(), labels: Vec::new(), values: 0 }
    }

    /// What is to be joined with the module.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The same for `llvm-link`.
    pub fn as_module(&self) -> String {
        self.declarations.clone() + &self.text.replace("\ndefine internal ", "\ndefine ")
    }

    /// The label that the text prints with this number.
    pub fn label(&self, number: usize) -> Option<&str> {
        self.labels.get(number).map(String::as_str)
    }

    /// Defines a function that must not be called.
    pub fn trap(&mut self, name: &str) {
        self.text += &format!("define internal void @{}() {{\n  unreachable\n}}\n", Quoted(name));
    }

    pub fn stub(&mut self, number: usize, name: &str, stub: &Stub) -> Option<()> {
        let (result, mut body) = (self.type_name(stub.result)?, String::new());
        let parameters =
            stub.parameters.iter().zip(0..).map(|(&ty, index)| Some(format!("{} %a{index}", self.type_name(ty)?)));
        let parameters: Vec<_> =
            parameters.chain(stub.is_variadic.then(|| Some("...".to_owned()))).collect::<Option<_>>()?;
        if !stub.is_pure {
            body = stub
                .parameters
                .iter()
                .zip(0..)
                .map(|(&ty, index)| self.print(name, ty, &format!("%a{index}")))
                .collect();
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
        if stub.result == Type::Void {
            return Some("  ret void\n".to_owned());
        }
        let constant = |&pattern: &u128| {
            self.constant(stub.result, &Argument::Integer(pattern), &mut 0, &|address| {
                Some(if address == 0 { "null" } else { "@drive.object" }.into())
            })
        };
        let results: Vec<_> = stub.results.iter().map(constant).collect::<Option<_>>()?;
        if stub.is_pure || results.len() < 2 {
            return Some(format!("  ret {}\n", constant(stub.results.first().unwrap_or(&0))?));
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

    pub fn entry(&mut self, function: &Function, input: &Input, prints_memory: bool) -> Option<()> {
        input.regions.iter().enumerate().for_each(|(number, region)| self.region(number, region, input));
        let argument = |(&parameter, argument): (&Value, &Argument)| {
            let ty = function[parameter].ty;
            let pointer = |address| if address == 0 { Some("null".to_owned()) } else { region_pointer(address, input) };
            self.constant(ty, argument, &mut 0, &pointer)
        };
        let arguments: Vec<_> =
            function.parameters().iter().zip(&input.arguments).map(argument).collect::<Option<_>>()?;
        let (name, ty) = (Quoted(&function.signature().name), function.signature().result);
        let assignment = if ty == Type::Void { "" } else { "%result = " };
        let types = function.parameters().iter().map(|&parameter| self.type_name(function[parameter].ty));
        let (result, types) = (self.type_name(ty)?, types.collect::<Option<Vec<_>>>()?);
        self.declarations += &format!("declare {result} @{name}({})\n", types.join(", "));
        let mut body = format!("  {assignment}call {result} @{name}({})\n", arguments.join(", "));
        body += &self.print("result", ty, "%result");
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
        self.declarations.extend(variables.clone().map(|it| format!("@{} = external global i8\n", Quoted(&it.name))));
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

    /// The instructions that print the numbers in a value. Pointers differ from run to run, and are left out.
    fn print(&mut self, label: &str, ty: Type, value: &str) -> String {
        let types = self.module.types();
        if let Type::Integer(width) = ty {
            return self.print_integer(label, width, value);
        } else if let Some(format) = types.float_format(ty) {
            let (bits, width) = (self.fresh(), format.width());
            let cast = format!("  {bits} = bitcast {} {value} to i{width}\n", format.name());
            return cast + &self.print_integer(label, width, &bits);
        }
        let (name, mut lines) = (types.display(ty), String::new());
        let (opcode, index_type) =
            if types.scalar(ty) == ty { ("extractvalue", "") } else { ("extractelement", "i32 ") };
        for (index, element) in self.elements(ty).into_iter().flatten().enumerate() {
            let part = self.fresh();
            lines += &format!("  {part} = {opcode} {name} {value}, {index_type}{index}\n");
            lines += &self.print(&format!("{label}.{index}"), element, &part);
        }
        lines
    }

    /// The instructions that print an integer, 64 bits to a line.
    fn print_integer(&mut self, label: &str, width: u32, value: &str) -> String {
        let number = self.labels.len();
        let shown = label.replace(|letter: char| !letter.is_ascii_graphic() || "\"\\".contains(letter), "?");
        self.text += &format!("@drive.label{number} = private constant [{} x i8] c\"{shown}\\00\"\n", shown.len() + 1);
        self.labels.push(shown);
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

    /// The types of the elements of a small vector, array or structure.
    fn elements(&self, ty: Type) -> Option<Vec<Type>> {
        match *self.module.types().shape(ty)? {
            Shape::Array { length, element } | Shape::Vector { length, element, scalable: false } => {
                (length <= MAX_ELEMENTS).then(|| vec![element; length as usize])
            }
            Shape::Structure { ref fields, packed: false } => Some(fields.clone()),
            _ => None,
        }
    }

    /// Prints a typed constant from the scalars of `argument`, skipping the first `written`. `pointer` gives the
    /// constant for an address.
    fn constant(
        &self,
        ty: Type,
        argument: &Argument,
        written: &mut usize,
        pointer: &dyn Fn(u64) -> Option<String>,
    ) -> Option<String> {
        let is_scalar =
            matches!(ty, Type::Integer(_) | Type::Pointer(_)) || self.module.types().float_format(ty).is_some();
        let pattern = match argument.scalar(*written) {
            &Argument::Integer(pattern) => pattern,
            undefined if is_scalar => {
                *written += 1;
                return Some(format!("{} {undefined}", self.type_name(ty)?));
            }
            _ => 0,
        };
        *written += usize::from(is_scalar);
        let (name, low_bits) = (self.type_name(ty)?, |width: u32| pattern & mask(width));
        let [open, close] = match (ty, self.module.types().shape(ty)) {
            (Type::Integer(width), _) => return Some(format!("{name} {}", low_bits(width))),
            (Type::Pointer(_), _) => return Some(format!("{name} {}", pointer(pattern as u64)?)),
            (_, Some(Shape::Float(format))) => {
                return Some(format!("{name} bitcast (i{} {} to {name})", format.width(), low_bits(format.width())));
            }
            (_, Some(Shape::Vector { .. })) => ['<', '>'],
            (_, Some(Shape::Array { .. })) => ['[', ']'],
            _ => ['{', '}'],
        };
        let elements = self.elements(ty)?.into_iter().map(|element| self.constant(element, argument, written, pointer));
        Some(format!("{name} {open}{}{close}", elements.collect::<Option<Vec<_>>>()?.join(", ")))
    }

    /// Returns `None` for a type that drivers do not support, or for a named type, which the harness would have to
    /// define.
    fn type_name(&self, ty: Type) -> Option<String> {
        let is_scalar = matches!(ty, Type::Void | Type::Integer(_) | Type::POINTER)
            || self.module.types().float_format(ty).is_some();
        let is_driven = is_scalar || self.elements(ty)?.into_iter().all(|element| self.type_name(element).is_some());
        Some(self.module.types().display(ty).to_string()).filter(|name| is_driven && !name.contains('%'))
    }
}

/// A constant for an address in one of the input's regions.
fn region_pointer(address: u64, input: &Input) -> Option<String> {
    let (number, offset) = input.region_at(address)?;
    Some(format!("getelementptr (i8, ptr @drive.region{number}, i64 {offset})"))
}
