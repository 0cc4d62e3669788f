//! Floating-point instructions and intrinsics, their fast-math flags, and denormal modes.

use crate::constants::{BFLOAT, DOUBLE, FLOAT, FLOATS, FP128, HALF, Source, Ty, X86_FP80};
use crate::harness::{Case, hold_against_folder, hold_against_lli};
use crate::integers::{call, if_kept};

const BINARY: [&str; 5] = ["fadd", "fsub", "fmul", "fdiv", "frem"];
const PREDICATES: [&str; 16] =
    ["false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true"];
const INTRINSICS: [(&str, usize); 19] = [
    ("fabs", 1),
    ("sqrt", 1),
    ("floor", 1),
    ("ceil", 1),
    ("trunc", 1),
    ("rint", 1),
    ("nearbyint", 1),
    ("round", 1),
    ("roundeven", 1),
    ("canonicalize", 1),
    ("copysign", 2),
    ("minnum", 2),
    ("maxnum", 2),
    ("minimum", 2),
    ("maximum", 2),
    ("minimumnum", 2),
    ("maximumnum", 2),
    ("fma", 3),
    ("fmuladd", 3),
];

/// One case of each operation at a type.
fn operations(source: &mut Source, ty: &Ty) -> Vec<Case> {
    let (boolean, classes, mut cases) = (ty.with_lanes(Ty::Int(1)), source.below(1024), Vec::new());
    let mut add =
        |result: &Ty, body: String, types: &[&Ty]| cases.push(Case::new(result, body, source.operands(types)));
    BINARY.iter().for_each(|name| add(ty, format!("%r = {name} {ty} $0, $1"), &[ty, ty]));
    PREDICATES.iter().for_each(|name| add(&boolean, format!("%r = fcmp {name} {ty} $0, $1"), &[ty, ty]));
    INTRINSICS.iter().for_each(|&(name, arity)| add(ty, call(ty, name, ty, arity, ""), &vec![ty; arity]));
    add(ty, format!("%r = fneg {ty} $0"), &[ty]);
    add(&boolean, call(&boolean, "is.fpclass", ty, 1, &format!(", i32 {classes}")), &[ty]);
    let exponent = ty.with_lanes(Ty::Int(32));
    add(ty, call(ty, "ldexp", ty, 1, &format!(", {exponent} $1")), &[ty, &exponent]);
    cases
}

/// One case of each conversion between a type and some others.
fn conversions(source: &mut Source, ty: &Ty, floats: &[Ty], widths: &[u32]) -> Vec<Case> {
    let mut cases = Vec::new();
    let mut add = |to: &Ty, body: String, from: &Ty| cases.push(Case::new(to, body, source.operands(&[from])));
    for other in floats.iter().map(|it| ty.with_lanes(it.clone())).filter(|it| it.width() != ty.width()) {
        let name = if other.width() < ty.width() { "fptrunc" } else { "fpext" };
        add(&other, format!("%r = {name} {ty} $0 to {other}"), ty);
    }
    for integer in widths.iter().map(|&width| ty.with_lanes(Ty::Int(width))) {
        for sign in ["s", "u"] {
            add(&integer, format!("%r = fpto{sign}i {ty} $0 to {integer}"), ty);
            add(&integer, call(&integer, &format!("fpto{sign}i.sat"), ty, 1, ""), ty);
            add(ty, format!("%r = {sign}itofp {integer} $0 to {ty}"), &integer);
        }
    }
    cases
}

#[test]
fn floats_are_folded_as_we_compute_them() {
    let (mut source, mut cases) = (Source::new(4, false), Vec::new());
    for ty in FLOATS.iter().chain(&[FLOAT.vector(3)]).cycle().take(7 * 30) {
        cases.extend(operations(&mut source, ty));
        cases.extend(conversions(&mut source, ty, &FLOATS, &[1, 8, 64, 128, 200]));
    }
    hold_against_folder("", "instsimplify", &cases, 14000);
}

#[test]
fn floats_are_run_as_we_compute_them() {
    let (mut source, mut cases) = (Source::new(5, false), Vec::new());
    let types = [HALF, FLOAT, DOUBLE, X86_FP80, FP128];
    for ty in types.iter().cycle().take(5 * 12) {
        cases.extend(operations(&mut source, ty));
        cases.extend(conversions(&mut source, ty, &types[1..], &[8, 64]));
    }
    // The code generator cannot do these for the two widest formats.
    let is_wide = |case: &Case| case.operands[0].0.width() > 64;
    cases.retain(|case| !(is_wide(case) && ["fpclass", "minimum", "maximum"].iter().any(|it| case.body.contains(it))));
    hold_against_lli("", &cases, 3200);
}

#[test]
fn a_pair_of_doubles_is_folded_as_we_allow() {
    let (mut source, mut cases) = (Source::new(6, false), Vec::new());
    let pair = "%a = fpext double $0 to ppc_fp128\n%b = fpext double $1 to ppc_fp128";
    for predicate in PREDICATES.iter().cycle().take(16 * 8) {
        for operation in ["fneg ppc_fp128 %a", "call ppc_fp128 @llvm.fabs(ppc_fp128 %a)", "fadd ppc_fp128 %a, %b"] {
            let body = format!("{pair}\n%c = {operation}\n%r = fcmp {predicate} ppc_fp128 %c, %b");
            cases.push(Case::new(&Ty::Int(1), body, source.operands(&[&DOUBLE, &DOUBLE])));
        }
    }
    hold_against_folder("", "instsimplify", &cases, 350);
}

#[test]
fn nnan_and_ninf_give_poison_for_operands_and_results() {
    let (mut source, mut cases) = (Source::new(7, false), Vec::new());
    for ty in [HALF, DOUBLE, FLOAT.vector(2)].iter().cycle().take(3 * 40) {
        let boolean = ty.with_lanes(Ty::Int(1));
        for (flag, classes) in [("nnan", 0x3fc), ("ninf", 0x1fb)] {
            let test = |name, value| format!("%{name} = call {boolean} @llvm.is.fpclass({ty} {value}, i32 {classes})");
            let tests = [test("a", "$0"), test("b", "$1"), test("c", "%plain")].join("\n");
            let instructions = BINARY.map(|name| format!("{name} {flag} {ty} $0, $1"));
            let intrinsics =
                ["minimumnum", "copysign"].map(|name| format!("call {flag} {ty} @llvm.{name}({ty} $0, {ty} $1)"));
            for operation in instructions.iter().chain(&intrinsics) {
                let (plain, kept) = (operation.replace(flag, ""), if_kept(ty));
                let spelled_out = format!(
                    "%plain = {plain}\n{tests}\n%d = and {boolean} %a, %b\n%kept = and {boolean} %c, %d\n{kept}"
                );
                let case = Case::new(ty, format!("%r = {operation}"), source.operands(&[ty, ty]));
                cases.push(Case { spelled_out: Some(spelled_out), ..case });
            }
        }
    }
    hold_against_folder("", "instsimplify", &cases, 1500);
}

#[test]
fn fast_math_flags_allow_what_llvm_makes_of_them() {
    let (mut source, mut cases) = (Source::new(8, true), Vec::new());
    for ty in [BFLOAT, FLOAT, DOUBLE.vector(2)].iter().cycle().take(3 * 20) {
        for mut case in operations(&mut source, ty).into_iter().filter(|case| !case.body.contains("fpclass")) {
            let flags = source.pick(&["nnan", "ninf", "nsz", "nnan nsz", "arcp", "contract", "afn", "reassoc", "fast"]);
            let opcode = case.body.split(' ').nth(2).unwrap();
            case.body = case.body.replacen(opcode, &format!("{opcode} {flags}"), 1);
            cases.push(case.refinable());
        }
    }
    hold_against_folder("", "instcombine<no-verify-fixpoint>", &cases, 2000);
}

#[test]
fn denormal_modes_allow_what_llvm_makes_of_them() {
    let modes = [
        r#""denormal-fp-math"="preserve-sign,preserve-sign""#,
        r#""denormal-fp-math"="positive-zero,positive-zero""#,
        r#""denormal-fp-math"="preserve-sign,ieee""#,
        r#""denormal-fp-math"="ieee,positive-zero""#,
        r#""denormal-fp-math"="dynamic,dynamic""#,
        r#""denormal-fp-math"="positive-zero" "denormal-fp-math-f32"="ieee,preserve-sign""#,
    ];
    let (mut source, mut cases) = (Source::new(9, false), Vec::new());
    for attributes in modes.into_iter().cycle().take(6 * 5) {
        for (ty, fraction_width) in [(FLOAT, 23), (DOUBLE, 52)] {
            for mut case in operations(&mut source, &ty) {
                // A denormal number, or a normal one that is nearly so.
                let bits = source.random.uniform(1) << (ty.width() - 1) | source.random.pattern(fraction_width + 1);
                case.operands[0].1 = format!("bitcast (i{} {bits} to {ty})", ty.width());
                cases.push(Case { attributes, ..case });
            }
        }
    }
    hold_against_folder("", "instsimplify", &cases, 2300);
}
