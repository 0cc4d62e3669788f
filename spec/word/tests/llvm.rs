//! Tests the semantics of each operator against LLVM 22's constant folder, on edge values, random ones and poison.
//!
//! The folder ignores the flags of instructions, which it is allowed to do. So each flag's condition is written out
//! here in IR, following the Language Reference, and folded too. The folder gives poison for undefined behaviour, so
//! the test does not distinguish the two.

use std::io::Write;
use std::process::Command;

use thimble_precision::{Random, Signature};
use thimble_word::{Flags, MachineWord, Opcode, Operand, Operator, evaluate, mask, to_signed};

/// An operator with its operands. `None` is poison.
struct Case {
    signature: Signature,
    values: Vec<Option<u128>>,
}

fn edge_values(width: u32) -> Vec<Option<u128>> {
    let (top, sign) = (mask(width), 1 << (width - 1));
    let edges = [0, 1, 2, u128::from(width) - 1, width.into(), sign - 1, sign, top - 1, top];
    let mut values: Vec<_> = edges.into_iter().map(|value| Some(value & top)).chain([None]).collect();
    values.sort_unstable();
    values.dedup();
    values
}

fn cases(signature: &Signature, random: &mut Random) -> Vec<Case> {
    let widths = &signature.operand_widths;
    let mut rows = widths.iter().fold(vec![Vec::new()], |rows, &width| {
        let edges = edge_values(width);
        rows.iter().flat_map(|row| edges.iter().map(move |&value| [&row[..], &[value]].concat())).collect()
    });
    rows.extend((0..30).map(|_| widths.iter().map(|&width| Some(random.pattern(width))).collect()));
    rows.into_iter().map(|values| Case { signature: signature.clone(), values }).collect()
}

fn constant(width: u32, value: Option<u128>) -> String {
    match value {
        None => "poison".to_owned(),
        Some(value) if width == 1 => (value == 1).to_string(),
        Some(value) => to_signed(value, width).to_string(),
    }
}

impl Case {
    /// As LLVM prints a constant.
    fn expected(&self) -> String {
        let Signature { operator, ref operand_widths, result_width } = self.signature;
        let operand = |(&width, value): (&u32, &Option<u128>)| Operand {
            value: MachineWord::new(width, value.unwrap_or(0)),
            poison: value.is_none(),
        };
        let outcome =
            evaluate(operator, &operand_widths.iter().zip(&self.values).map(operand).collect::<Vec<_>>(), result_width);
        constant(result_width, (!outcome.poison && !outcome.undefined).then(|| outcome.value.pattern()))
    }

    /// At one bit, -1 divided by -1 overflows. The folder treats it as a division by one, which undefined behaviour
    /// allows.
    fn is_refined(&self) -> bool {
        let is_signed_division = matches!(self.signature.operator.opcode, Opcode::SDiv | Opcode::SRem);
        is_signed_division && self.signature.result_width == 1 && self.values == [Some(1), Some(1)]
    }

    fn operand(&self, index: usize) -> String {
        constant(self.signature.operand_widths[index], self.values[index])
    }

    /// Defines `%name` as the result, with `flags` on it if it is an instruction.
    fn operation(&self, name: &str, flags: Flags) -> String {
        use Opcode::*;
        let Signature { operator, ref operand_widths, result_width } = self.signature;
        let typed = |index: usize| format!("i{} {}", operand_widths[index], self.operand(index));
        let all = (0..operand_widths.len()).map(typed).collect::<Vec<_>>().join(", ");
        let (spelled, intrinsic) = (Operator { flags, ..operator }, operator.opcode.name());
        let edge = operator.flags.contains(Flags::EDGE_POISON);
        match operator.opcode {
            Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | And | Or | Xor | ICmp(_) => {
                format!("%{name} = {spelled} {}, {}\n", typed(0), self.operand(1))
            }
            Trunc | ZExt | SExt => format!("%{name} = {spelled} {all} to i{result_width}\n"),
            Select => format!("%{name} = select {all}\n"),
            Abs | Ctlz | Cttz => format!("%{name} = call i{result_width} @llvm.{intrinsic}({all}, i1 {edge})\n"),
            Overflows(_) => {
                let pair = format!("{{i{}, i1}}", operand_widths[0]);
                format!(
                    "%{name}.pair = call {pair} @llvm.{intrinsic}({all})\n%{name} = extractvalue {pair} %{name}.pair, 1\n"
                )
            }
            _ => format!("%{name} = call i{result_width} @llvm.{intrinsic}({all})\n"),
        }
    }

    /// Defines `%kept` as whether `%plain`, the result without flags, keeps the promise of `flag`.
    fn promise(&self, flag: Flags) -> String {
        let (opcode, width) = (self.signature.operator.opcode, self.signature.operand_widths[0]);
        let (a, b) = (self.operand(0), self.operand(self.values.len() - 1));
        let (extend, wide) = (if flag == Flags::NSW { "sext" } else { "zext" }, 2 * width);
        let (narrow, name) = (self.signature.result_width, opcode.name());
        let extend_second = if opcode == Opcode::Shl { "zext" } else { extend };
        match (flag, opcode) {
            (_, Opcode::Trunc) => format!(
                "%kept.back = {extend} i{narrow} %plain to i{width}\n%kept = icmp eq i{width} %kept.back, {a}\n"
            ),
            (Flags::NUW | Flags::NSW, _) => format!(
                "%kept.a = {extend} i{width} {a} to i{wide}\n%kept.b = {extend_second} i{width} {b} to i{wide}\n\
                 %kept.exact = {name} i{wide} %kept.a, %kept.b\n%kept.found = {extend} i{width} %plain to i{wide}\n\
                 %kept = icmp eq i{wide} %kept.exact, %kept.found\n"
            ),
            (Flags::EXACT, Opcode::UDiv | Opcode::SDiv) => {
                format!("%kept.back = mul i{width} %plain, {b}\n%kept = icmp eq i{width} %kept.back, {a}\n")
            }
            (Flags::EXACT, _) => format!(
                "%kept.zeros = call i{width} @llvm.cttz(i{width} {a}, i1 false)\n%kept = icmp uge i{width} %kept.zeros, {b}\n"
            ),
            (Flags::DISJOINT, _) => {
                format!("%kept.xor = xor i{width} {a}, {b}\n%kept = icmp eq i{width} %kept.xor, %plain\n")
            }
            (Flags::NNEG, _) => format!("%kept = icmp sge i{width} {a}, 0\n"),
            _ => format!("%kept.xor = xor i{width} {a}, {b}\n%kept = icmp sge i{width} %kept.xor, 0\n"),
        }
    }

    /// Instructions that hand to `@use` the result with flags, the one without, and whether each promise is kept.
    fn instructions(&self, number: usize) -> String {
        let (flags, width) = (self.signature.operator.flags - Flags::EDGE_POISON, self.signature.result_width);
        let mut text = self.operation("flagged", flags) + &self.operation("plain", Flags::empty());
        let mut arguments = format!("i{width} %flagged, i{width} %plain");
        for (name, flag) in flags.iter_names() {
            text += &self.promise(flag).replace("%kept", &format!("%{name}"));
            arguments += &format!(", i1 %{name}");
        }
        format!("{text}call void (...) @use({arguments})\n").replace('%', &format!("%case{number}."))
    }
}

/// What each call of `@use` is given, once LLVM has folded `body`.
fn fold(body: &str) -> Vec<Vec<String>> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    write!(file, "declare void @use(...)\ndefine void @cases() {{\n{body}ret void\n}}\n").unwrap();
    let output =
        Command::new("opt-22").args(["-S", "-passes=instsimplify"]).arg(file.path()).output().expect("opt-22 runs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    let calls = text.lines().filter_map(|line| line.strip_prefix("  call void (...) @use(")?.strip_suffix(')'));
    calls.map(|call| call.split(", ").map(|typed| typed.split_once(' ').unwrap().1.to_owned()).collect()).collect()
}

#[test]
fn every_operator_means_what_llvm_folds_it_to() {
    let (mut random, mut differences) = (Random::new(1), Vec::new());
    for width in [1, 2, 3, 8, 16, 33, 64, 128] {
        let signatures = Operator::all().filter_map(|operator| Signature::of(operator, width));
        let cases: Vec<_> = signatures.flat_map(|signature| cases(&signature, &mut random)).collect();
        let folded =
            fold(&cases.iter().enumerate().map(|(number, case)| case.instructions(number)).collect::<String>());
        assert_eq!(folded.len(), cases.len());
        for (case, folded) in cases.iter().zip(&folded) {
            let [flagged, plain, promises @ ..] = &folded[..] else { panic!("{folded:?}") };
            let meant = if promises.iter().all(|kept| kept == "true") { plain } else { "poison" };
            let agrees = case.expected() == meant && (meant == "poison" || flagged == meant);
            if agrees == case.is_refined() {
                let operation = case.operation("result", case.signature.operator.flags);
                differences.push(format!("{operation}  means {}, and LLVM gives {folded:?}", case.expected()));
            }
        }
    }
    assert!(differences.is_empty(), "{} differences:\n{}", differences.len(), differences.join("\n"));
}
