//! The functions whose rules are proved, by theorem.

mod floats;

use thimble_certificate::linear::Clause;
use thimble_ir::{Module, Node, Op, Type, Value};
use thimble_word::{Opcode, Operator, Overflow};

use super::{Sample, edges, prove};
use crate::claims::{OPERAND_NAMES, operand_size, result_size};
use crate::theorem::Theorem;
use crate::widths::{Domain, Shape, Widths};

/// No rule speaks of wider integers.
const MAX_WIDTH: u32 = 64;
/// The widths at which operands are constants.
const WIDTHS_OF_CONSTANTS: [u32; 7] = [1, 2, 3, 4, 8, 32, 64];

type Samples = Box<dyn Fn(&[u32]) -> Vec<Sample> + Send + Sync>;

/// Those of the groups `linear` and `floats`.
pub(crate) fn theorems() -> impl Iterator<Item = Theorem> {
    let theorem = |group, (name, samples): (String, Samples)| {
        Theorem::new(group, name, move |widths: Widths, record| {
            let widths: Vec<u32> = widths.list().filter(|&width| width <= MAX_WIDTH).collect();
            prove(&samples(&widths), Clause::of, record)
        })
    };
    let integers = of_integers().into_iter().map(move |it| theorem("linear", it));
    integers.chain(floats::all().into_iter().map(move |it| theorem("floats", it)))
}

fn of_integers() -> Vec<(String, Samples)> {
    let mut all: Vec<(String, Samples)> = Vec::new();
    for operator in Operator::all() {
        all.push((format!("{operator}: linear rules"), Box::new(move |widths| of_operator(operator, widths, false))));
        if operator.opcode.arity() == 2 && !matches!(operator.opcode, Opcode::SCmp | Opcode::UCmp)
            || operator.opcode == Opcode::Select
        {
            let samples = move |_: &[u32]| of_operator(operator, &WIDTHS_OF_CONSTANTS, true);
            all.push((format!("{operator}: linear rules, listed constants"), Box::new(samples)));
        }
    }
    for flags in ["", "nuw", "nusw", "nusw nuw", "inbounds", "inbounds nuw"] {
        let name = format!("{}: linear rules, listed types", format!("getelementptr {flags}").trim_end());
        all.push((
            name,
            Box::new(move |_| [8, 32, 64].into_iter().flat_map(|width| addresses(flags, width)).collect()),
        ));
    }
    let by_width = |sample: fn(u32) -> Sample| Box::new(move |all: &[u32]| all.iter().map(|&it| sample(it)).collect());
    all.push((
        "ptrtoint: linear rules".to_owned(),
        by_width(|it| parsed("ptr %a", &format!("ptrtoint ptr %a to i{it}"), it)),
    ));
    all.push(("calls, phis and branches: linear rules".to_owned(), by_width(control)));
    all.push(("facts, denials and cuts: listed statements".to_owned(), by_width(facts)));
    all.push(("switch: linear rules, listed labels".to_owned(), Box::new(|_| switches())));
    all
}

/// An operator on parameters, or else with each of some constants for one operand.
pub(super) fn of_operator(operator: Operator, widths: &[u32], with_constants: bool) -> Vec<Sample> {
    let (opcode, mut samples) = (operator.opcode, Vec::new());
    let is_wanted = |shape: &Shape| widths.contains(&shape.main) && shape.second.is_none_or(|it| widths.contains(&it));
    for shape in Domain::of(opcode).shapes(Widths::All).into_iter().filter(is_wanted) {
        let types: Vec<u32> = (0..opcode.arity()).map(|index| shape.width(operand_size(opcode, index))).collect();
        let parameters: Vec<_> =
            types.iter().zip(OPERAND_NAMES).map(|(width, name)| format!("i{width} %{name}")).collect();
        let positions = if with_constants { (0..types.len()).map(Some).collect() } else { vec![None] };
        for position in positions {
            let blank = parsed(&parameters.join(", "), "", shape.main);
            let mut function = blank.function;
            let mut forms = vec![function.parameters().to_vec()];
            if let Some(index) = position {
                let constants =
                    edges(types[index]).into_iter().map(|it| function.integer(Type::Integer(types[index]), it));
                forms = constants.map(|it| [&forms[0][..index], &[it], &forms[0][index + 1..]].concat()).collect();
            }
            let result = Type::Integer(shape.width(result_size(opcode)));
            let node = |operands: &Vec<Value>| function.create(Node::new(Op::Integer(operator), result, operands));
            let values: Vec<Value> = forms.iter().map(node).collect();
            function.insert(function.entry(), 0, &values);
            let is_hard = with_constants && multiplies(opcode);
            samples.push(Sample { function, shape, is_hard, ..blank });
        }
    }
    samples
}

fn multiplies(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Mul | UDiv | SDiv | URem | SRem | Shl | Overflows(Overflow::UMul | Overflow::SMul))
}

/// A function of these lines, which declares the intrinsics that it calls.
pub(super) fn parsed(parameters: &str, body: &str, width: u32) -> Sample {
    let mut declarations: Vec<String> = body.lines().filter_map(declaration).collect();
    declarations.sort();
    declarations.dedup();
    let text = format!("{}define void @f({parameters}) {{\nentry:\n{body}\nret void\n}}\n", declarations.concat());
    let module = Module::parse(text.as_str()).unwrap_or_else(|error| panic!("a sample is bad IR: {error}\n{text}"));
    let (function, shape) = (module.functions()[0].clone(), Shape { main: width, second: None });
    Sample { function, shape, images: Vec::new(), has_facts: false, is_hard: false }
}

/// That of the callee of a line, if it is a call.
fn declaration(line: &str) -> Option<String> {
    let (before, (name, arguments)) = line.split_once(" @").and_then(|it| Some((it.0, it.1.split_once('(')?)))?;
    let result = before.find('{').map_or(before.rsplit(' ').next()?, |start| &before[start..]);
    let types: Vec<&str> = arguments.split(", ").filter_map(|argument| argument.split(' ').next()).collect();
    Some(format!("declare {result} @{name}({})\n", types.join(", ")))
}

fn addresses(flags: &str, width: u32) -> [Sample; 5] {
    let forms = [
        format!("i8, ptr %a, i{width} %b"),
        format!("[6 x i16], ptr %a, i{width} %b"),
        format!("i32, ptr %a, i{width} -3"),
        format!("{{ i8, i32 }}, ptr %a, i{width} %b, i32 1"),
        format!("[3 x i32], ptr %a, i{width} %b, i{width} %c"),
    ];
    let parameters = format!("ptr %a, i{width} %b, i{width} %c");
    forms.map(|form| Sample { is_hard: true, ..parsed(&parameters, &format!("getelementptr {flags} {form}"), width) })
}

fn control(width: u32) -> Sample {
    let ty = format!("i{width}");
    let body = format!(
        "call range({ty} 0, -1) {ty} @llvm.umin.{ty}({ty} %a, {ty} %b)
         call noundef range({ty} -1, {}) {ty} @llvm.smax.{ty}({ty} %a, {ty} %b)
         %pair = call {{ {ty}, i1 }} @llvm.sadd.with.overflow.{ty}({ty} %a, {ty} %b)
         extractvalue {{ {ty}, i1 }} %pair, 0
         extractvalue {{ {ty}, i1 }} %pair, 1
         call void @llvm.assume(i1 %c)
         br i1 %c, label %next, label %done
         next:
         phi {ty} [ %a, %entry ]
         br label %done
         done:",
        u32::from(width > 1),
    );
    parsed(&format!("{ty} %a, {ty} %b, i1 %c"), &body, width)
}

fn facts(width: u32) -> Sample {
    Sample { has_facts: true, ..parsed(&format!("i{width} %a, i{width} %b"), "", width) }
}

/// Few labels and many, which share their targets with each other and with the default.
fn switches() -> Vec<Sample> {
    let sample = |(width, count): (u32, i32)| {
        let target = |label: i32| ["done", "one", "other", "other"][label as usize % 4];
        let labels =
            (0..count).map(|it| format!(" i{width} {}, label %{}", 3 * it - 4, target(it))).collect::<String>();
        let body = format!("switch i{width} %a, label %done [{labels} ]\none:\nret void\nother:\nret void\ndone:");
        parsed(&format!("i{width} %a"), &body, width)
    };
    [8, 32, 64].into_iter().flat_map(|width| [(width, 4), (width, 24)]).map(sample).collect()
}
