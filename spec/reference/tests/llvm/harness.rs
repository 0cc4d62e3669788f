//! Has LLVM compute many small functions at once, and compares its answers with the interpreter's.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::Write as _;
use std::process::Command;

use thimble_ir::{Form, Function, Module};
use thimble_reference::interpreter::{Choices, Datum, End, Input, Judgement, Program, Unjudged, judge};
use thimble_word::Word;

use crate::constants::Ty;

const FUEL: u64 = 10_000;
/// How many runs search for choices that reproduce LLVM's answer: if that answer is allowed anyway, and if it is not.
const TRIES: u64 = 50;
const EARNEST_TRIES: u64 = 10_000;

/// Instructions that compute `%r` from the operands `$0`, `$1` and so on.
#[derive(Clone)]
pub struct Case {
    pub result: Ty,
    pub body: String,
    pub operands: Vec<(Ty, String)>,
    /// What LLVM is asked in place of the body: the same with its flags spelled out, as the folder may ignore those.
    pub spelled_out: Option<String>,
    /// Whether LLVM may give a value where we give poison, `undef` or undefined behaviour.
    pub may_be_refined: bool,
    /// Those of the function.
    pub attributes: &'static str,
}

impl Case {
    pub fn new(result: &Ty, body: impl Into<String>, operands: Vec<(Ty, String)>) -> Self {
        let (result, body) = (result.clone(), body.into());
        Self { result, body, operands, spelled_out: None, may_be_refined: false, attributes: "" }
    }

    pub fn refinable(self) -> Self {
        Self { may_be_refined: true, ..self }
    }

    fn function(&self, number: usize, body: &str) -> String {
        let Self { result, attributes, .. } = self;
        let body = substituted(body, self.operands.iter().map(|(_, constant)| constant.clone()));
        format!("define {result} @f{number}() {attributes} {{\n{body}\nret {result} %r\n}}\n")
    }
}

fn substituted(body: &str, operands: impl Iterator<Item = String>) -> String {
    operands.enumerate().fold(body.to_owned(), |body, (number, operand)| body.replace(&format!("${number}"), &operand))
}

fn run_tool(tool: &str, options: &[&str], module: &str) -> String {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(module.as_bytes()).unwrap();
    let output = Command::new(tool).args(options).arg(file.path()).output().unwrap_or_else(|e| panic!("{tool}: {e}"));
    assert!(output.status.success(), "{tool}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn optimized(passes: &str, module: &str) -> Module {
    Module::parse(run_tool("opt-22", &["-S", &format!("-passes={passes}")], module)).unwrap()
}

/// The cases as LLVM prints them, with the declarations of their intrinsics.
fn originals(prelude: &str, cases: &[Case]) -> Module {
    let functions: String = cases.iter().enumerate().map(|(number, case)| case.function(number, &case.body)).collect();
    optimized("verify", &format!("{prelude}\n{functions}"))
}

fn program(module: &Module, number: usize) -> Program<'_> {
    Program::named(module, &format!("f{number}")).unwrap()
}

/// Compares the cases with what some passes fold them to. At least `floor` cases must give exactly LLVM's bits.
pub fn hold_against_folder(prelude: &str, passes: &str, cases: &[Case], floor: usize) {
    let asked = |(number, case): (usize, &Case)| case.function(number, case.spelled_out.as_ref().unwrap_or(&case.body));
    let folded = optimized(passes, &format!("{prelude}\n{}", cases.iter().enumerate().map(asked).collect::<String>()));
    let is_folded = |&number: &usize| returns_literal(program(&folded, number).function);
    compare(cases, (0..cases.len()).filter(is_folded), [&originals(prelude, cases), &folded], floor);
}

/// Whether a function leaves nothing to compute, not even in a constant expression.
fn returns_literal(function: &Function) -> bool {
    let [only] = function.all_instructions().collect::<Vec<_>>()[..] else { return false };
    let result = function[only].operands.first().and_then(|&result| function.expression(result));
    result.is_some_and(|result| !matches!(result.form, Form::Operation { .. }))
}

/// The same for what `lli` computes on this machine. The results are scalars or vectors.
pub fn hold_against_lli(prelude: &str, cases: &[Case], floor: usize) {
    let originals = originals(prelude, cases);
    let returns =
        |&number: &usize| matches!(program(&originals, number).run(&Input::default(), FUEL).end, End::Returned(_));
    let numbers: Vec<_> = (0..cases.len()).filter(returns).collect();
    let printed = run_tool("lli-22", &["-O0"], &printer(prelude, numbers.iter().map(|&number| &cases[number])));
    assert_eq!(printed.lines().count(), numbers.len());
    let answer = |(&number, digits): (&usize, &str)| {
        let (result, bits) = (&cases[number].result, num_bigint::BigUint::parse_bytes(digits.as_bytes(), 16).unwrap());
        let bits = format!("i{} {bits}", result.width());
        format!("define {result} @f{number}() {{ %r = bitcast {bits} to {result}  ret {result} %r }}\n")
    };
    let answers = optimized("instsimplify", &numbers.iter().zip(printed.lines()).map(answer).collect::<String>());
    let cases: Vec<_> = cases.iter().cloned().map(Case::refinable).collect();
    compare(&cases, numbers.into_iter(), [&originals, &answers], floor);
}

/// A program that prints the bits of each result on a line. Operands are passed to a function, so that none is folded.
fn printer<'a>(prelude: &str, cases: impl Iterator<Item = &'a Case>) -> String {
    let (mut functions, mut calls) = (BTreeMap::new(), String::new());
    for case in cases {
        let (result, width, words) = (&case.result, case.result.width(), case.result.width().div_ceil(64));
        let parameters: Vec<_> =
            (0..).zip(&case.operands).map(|(number, (ty, _))| format!("{ty} %p{number}")).collect();
        let body = substituted(&case.body, (0..parameters.len()).map(|number| format!("%p{number}")));
        let mut text = format!("({}) {{\n{body}\n%bits = bitcast {result} %r to i{width}\n", parameters.join(", "));
        writeln!(text, "%padded = zext i{width} %bits to i{}", 64 * words + 64).unwrap();
        for word in (0..words).rev() {
            let padded = format!("i{}", 64 * words + 64);
            writeln!(text, "%high{word} = lshr {padded} %padded, {}", 64 * word).unwrap();
            writeln!(text, "%word{word} = trunc {padded} %high{word} to i64").unwrap();
            writeln!(text, "call i32 (ptr, ...) @printf(ptr @digits, i64 %word{word})").unwrap();
        }
        let count = functions.len();
        let number = *functions.entry(text + "call i32 @putchar(i32 10)\nret void\n}\n").or_insert(count);
        let arguments: Vec<_> = case.operands.iter().map(|(ty, constant)| format!("{ty} {constant}")).collect();
        writeln!(calls, "call void @print{number}({})", arguments.join(", ")).unwrap();
    }
    let functions: String =
        functions.iter().map(|(text, number)| format!("define void @print{number}{text}")).collect();
    format!(
        "{prelude}\n@digits = constant [8 x i8] c\"%016llx\\00\"\ndeclare i32 @printf(ptr, ...)\n\
         declare i32 @putchar(i32)\n{functions}define i32 @main() {{\n{calls}ret i32 0\n}}\n"
    )
}

fn compare(cases: &[Case], numbers: impl Iterator<Item = usize>, modules: [&Module; 2], floor: usize) {
    let (mut equal, mut differences) = (0, Vec::new());
    for number in numbers {
        let [ours, theirs] = modules.map(|module| program(module, number));
        match agreement(ours, theirs, cases[number].may_be_refined) {
            Ok(is_equal) => equal += usize::from(is_equal),
            Err(fault) => {
                let [ours, theirs] = [ours, theirs].map(|it| it.run(&Input::default(), FUEL).end);
                let function = cases[number].function(number, &cases[number].body);
                differences.push(format!("{function}  {fault}: it {ours}, and LLVM's {theirs}"));
            }
        }
    }
    assert!(differences.is_empty(), "{} differences:\n{}", differences.len(), differences.join("\n"));
    println!("{equal} of {} cases give LLVM's bits", cases.len());
    assert!(equal >= floor, "only {equal} of {} cases give LLVM's bits", cases.len());
}

/// Whether a run of ours gives LLVM's bits, unless the two disagree.
fn agreement(ours: Program, theirs: Program, may_be_refined: bool) -> Result<bool, &'static str> {
    let input = Input::default();
    let End::Returned(answer) = theirs.run(&input, FUEL).end else { return Err("LLVM's answer is no value") };
    let gives_answer = |seed| match ours.observe(&input, FUEL, Choices::random(seed), &mut ()).end {
        End::Returned(result) => has_bits_of(&result, &answer),
        _ => false,
    };
    match judge(ours, theirs, &input, FUEL) {
        Judgement::Refines if may_be_refined || !adds_poison(theirs, ours) => Ok((0..TRIES).any(gives_answer)),
        Judgement::Refines => Err("we allow more"),
        Judgement::Unjudged(Unjudged::Unsettled) if (0..EARNEST_TRIES).any(gives_answer) => Ok(true),
        Judgement::Unjudged(Unjudged::Unsettled) => Err("no choice gives LLVM's answer"),
        // The folder gives poison for undefined behaviour.
        Judgement::Unjudged(Unjudged::Undefined)
            if may_be_refined || answer.scalars().iter().any(|it| it.poison.holds) =>
        {
            Ok(false)
        }
        Judgement::Unjudged(_) => Err("we have no answer"),
        Judgement::Refuted(_) => Err("we do not allow LLVM's answer"),
    }
}

/// Whether `after` has poison where `before` has none. Where LLVM may choose, it need not choose as we do.
fn adds_poison(before: Program, after: Program) -> bool {
    let [End::Returned(old), End::Returned(new)] = [before, after].map(|it| it.run(&Input::default(), FUEL).end) else {
        return true;
    };
    old.scalars().iter().zip(new.scalars()).any(|(old, new)| new.poison.holds && !old.poison.holds)
}

/// Whether two values have the same bits, and not only poison.
fn has_bits_of(ours: &Datum, theirs: &Datum) -> bool {
    let (ours, theirs) = (ours.scalars(), theirs.scalars());
    let mut pairs = ours.iter().zip(&theirs).filter(|(ours, _)| !ours.poison.holds).peekable();
    pairs.peek().is_some() && pairs.all(|(ours, theirs)| ours.bits.equals(&theirs.bits).holds)
}
