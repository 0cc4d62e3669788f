//! Integer instructions and intrinsics, on scalars of any width and on vectors.

use crate::constants::{Source, Ty};
use crate::harness::{Case, hold_against_folder, hold_against_lli};

const BINARY: [&str; 23] = [
    "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor", "icmp eq",
    "icmp ne", "icmp ult", "icmp ule", "icmp ugt", "icmp uge", "icmp slt", "icmp sle", "icmp sgt", "icmp sge",
];
const INTRINSICS: [(&str, usize); 15] = [
    ("ctpop", 1),
    ("bitreverse", 1),
    ("bswap", 1),
    ("smin", 2),
    ("smax", 2),
    ("umin", 2),
    ("umax", 2),
    ("uadd.sat", 2),
    ("usub.sat", 2),
    ("sadd.sat", 2),
    ("ssub.sat", 2),
    ("ushl.sat", 2),
    ("sshl.sat", 2),
    ("fshl", 3),
    ("fshr", 3),
];

/// `%r = call`, with so many operands of one type and then `more`.
pub fn call(result: &Ty, name: &str, ty: &Ty, arity: usize, more: &str) -> String {
    let operands: Vec<_> = (0..arity).map(|number| format!("{ty} ${number}")).collect();
    format!("%r = call {result} @llvm.{name}({}{more})", operands.join(", "))
}

/// One case of each operation at a type.
fn cases(source: &mut Source, ty: &Ty) -> Vec<Case> {
    let (width, boolean, mut cases) = (ty.lane().width(), ty.with_lanes(Ty::Int(1)), Vec::new());
    let mut add =
        |result: &Ty, body: String, types: &[&Ty]| cases.push(Case::new(result, body, source.operands(types)));
    for name in BINARY {
        add(if name.starts_with("icmp") { &boolean } else { ty }, format!("%r = {name} {ty} $0, $1"), &[ty, ty]);
    }
    for (name, arity) in INTRINSICS.into_iter().filter(|&(name, _)| name != "bswap" || width % 16 == 0) {
        add(ty, call(ty, name, ty, arity, ""), &vec![ty; arity]);
    }
    for name in ["abs", "ctlz", "cttz"] {
        ["false", "true"].iter().for_each(|edge| add(ty, call(ty, name, ty, 1, &format!(", i1 {edge}")), &[ty]));
    }
    for name in ["uadd", "sadd", "usub", "ssub", "umul", "smul"] {
        let pair = format!("{{ {ty}, {boolean} }}");
        let call = format!("%pair = call {pair} @llvm.{name}.with.overflow({ty} $0, {ty} $1)");
        add(ty, format!("{call}\n%r = extractvalue {pair} %pair, 0"), &[ty, ty]);
        add(&boolean, format!("{call}\n%r = extractvalue {pair} %pair, 1"), &[ty, ty]);
    }
    let (wider, order) = (ty.with_lanes(Ty::Int(width + 67)), ty.with_lanes(Ty::Int(8)));
    ["scmp", "ucmp"].iter().for_each(|name| add(&order, call(&order, name, ty, 2, ""), &[ty, ty]));
    ["zext", "sext"].iter().for_each(|name| add(&wider, format!("%r = {name} {ty} $0 to {wider}"), &[ty]));
    add(ty, format!("%r = trunc {wider} $0 to {ty}"), &[&wider]);
    add(ty, format!("%r = select {boolean} $2, {ty} $0, {ty} $1"), &[ty, ty, &boolean]);
    add(ty, format!("%r = select i1 $2, {ty} $0, {ty} $1"), &[ty, ty, &Ty::Int(1)]);
    cases
}

#[test]
fn integers_are_folded_as_we_compute_them() {
    let scalars = [2, 8, 33, 64, 128, 129, 192, 256, 1000].map(Ty::Int);
    let vectors = [Ty::Int(3).vector(3), Ty::Int(16).vector(4), Ty::Int(144).vector(2)];
    let mut source = Source::new(1, true);
    let types = scalars.iter().chain(&vectors).cycle().take(12 * 12);
    // The folder takes a poison operand of an intrinsic for any value.
    let loosen = |case: Case| Case {
        may_be_refined: case.body.contains("@llvm") && case.operands.iter().any(|(_, it)| it.contains("poison")),
        ..case
    };
    let cases: Vec<_> = types.flat_map(|ty| cases(&mut source, ty)).map(loosen).collect();
    hold_against_folder("", "instsimplify", &cases, 7400);
}

#[test]
fn integers_are_run_as_we_compute_them() {
    let types = [Ty::Int(7), Ty::Int(64), Ty::Int(256), Ty::Int(16).vector(4)];
    let mut source = Source::new(2, false);
    let cases: Vec<_> = types.iter().cycle().take(4 * 8).flat_map(|ty| cases(&mut source, ty)).collect();
    hold_against_lli("", &cases, 1800);
}

/// Instructions that compute `%kept`, whether a flag's promise holds of `%plain`.
fn promise(name: &str, flag: &str, ty: &Ty) -> String {
    let wide = ty.with_lanes(Ty::Int(2 * ty.lane().width()));
    let extend = if flag == "nuw" { "zext" } else { "sext" };
    match (name, flag) {
        ("shl", _) => format!(
            "%back = {} {ty} %plain, $1\n%kept = icmp eq {ty} %back, $0",
            if flag == "nuw" { "lshr" } else { "ashr" }
        ),
        (_, "nuw" | "nsw") => format!(
            "%a = {extend} {ty} $0 to {wide}\n%b = {extend} {ty} $1 to {wide}\n%exact = {name} {wide} %a, %b\n\
             %found = {extend} {ty} %plain to {wide}\n%kept = icmp eq {wide} %exact, %found"
        ),
        ("udiv" | "sdiv", _) => format!("%back = mul {ty} %plain, $1\n%kept = icmp eq {ty} %back, $0"),
        (_, "exact") => format!("%back = shl {ty} %plain, $1\n%kept = icmp eq {ty} %back, $0"),
        (_, "disjoint") => format!("%both = and {ty} $0, $1\n%kept = icmp eq {ty} %both, zeroinitializer"),
        _ => format!("%both = xor {ty} $0, $1\n%kept = icmp sge {ty} %both, zeroinitializer"),
    }
}

/// `%r` is `%plain` if `%kept`, and else poison.
pub fn if_kept(result: &Ty) -> String {
    format!("%r = select {} %kept, {result} %plain, {result} poison", result.with_lanes(Ty::Int(1)))
}

#[test]
fn flags_give_poison_where_their_promise_is_broken() {
    let wrapping = ["add", "sub", "mul", "shl"].into_iter().flat_map(|name| [(name, "nuw"), (name, "nsw")]);
    let exact = ["udiv", "sdiv", "lshr", "ashr"].map(|name| (name, "exact"));
    let flagged: Vec<_> = wrapping.chain(exact).chain([("or", "disjoint"), ("icmp", "samesign")]).collect();
    let (mut source, mut cases) = (Source::new(3, false), Vec::new());
    for ty in [Ty::Int(9), Ty::Int(129), Ty::Int(200), Ty::Int(5).vector(3)].iter().cycle().take(4 * 40) {
        let wide = ty.with_lanes(Ty::Int(ty.lane().width() + 3));
        let mut add = |result: &Ty, types: &[&Ty], operation: String, flag: &str, promise: String| {
            let spelled_out = format!("%plain = {}\n{promise}\n{}", operation.replace(flag, ""), if_kept(result));
            let case = Case::new(result, format!("%r = {operation}"), source.operands(types));
            cases.push(Case { spelled_out: Some(spelled_out), ..case });
        };
        for &(name, flag) in &flagged {
            let (result, predicate) =
                if name == "icmp" { (ty.with_lanes(Ty::Int(1)), "ult") } else { (ty.clone(), "") };
            add(&result, &[ty, ty], format!("{name} {flag} {predicate} {ty} $0, $1"), flag, promise(name, flag, ty));
        }
        for (flag, extend) in [("nuw", "zext"), ("nsw", "sext")] {
            let promise = format!("%back = {extend} {ty} %plain to {wide}\n%kept = icmp eq {wide} %back, $0");
            add(ty, &[&wide], format!("trunc {flag} {wide} $0 to {ty}"), flag, promise);
        }
        let is_positive = format!("%kept = icmp sge {ty} $0, zeroinitializer");
        add(&wide, &[ty], format!("zext nneg {ty} $0 to {wide}"), "nneg", is_positive.clone());
        let float = ty.with_lanes(crate::constants::DOUBLE);
        add(&float, &[ty], format!("uitofp nneg {ty} $0 to {float}"), "nneg", is_positive);
    }
    hold_against_folder("", "instsimplify", &cases, 1500);
}
