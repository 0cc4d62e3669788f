//! Addresses and memory, under layouts of both byte orders and of several pointer widths.

use crate::constants::{Source, Ty};
use crate::harness::{Case, hold_against_folder, hold_against_lli};
use crate::integers::if_kept;

/// Each with the width of its pointers, and of their indices.
const LAYOUTS: [(&str, u32, u32); 5] = [
    ("e-i64:64-i128:128", 64, 64),
    ("E-i64:64", 64, 64),
    ("e-p:32:32-f64:32:64-v128:64", 32, 32),
    ("E-p:32:32-i64:64-a:0:32", 32, 32),
    ("e-p:64:64:64:32-i16:32", 64, 32),
];
const SIMPLIFY: &str = "instcombine<no-verify-fixpoint>";
const FORWARD: &str = "sroa,instcombine<no-verify-fixpoint>,gvn,instcombine<no-verify-fixpoint>";

fn prelude(layout: &str) -> String {
    format!("target datalayout = \"{layout}\"\n")
}

/// A `getelementptr` on `%p` into a random type, with indices of random widths.
fn element_address(source: &mut Source) -> String {
    let index = |source: &mut Source| {
        let ty = Ty::Int(source.pick(&[8, 32, 64, 70]));
        format!(", {ty} {}", source.constant(&ty))
    };
    let mut ty = source.ty(3);
    let mut text = format!("getelementptr {ty}, ptr %p{}", index(source));
    while matches!(ty, Ty::Array(..) | Ty::Structure { .. }) && source.below(5) > 0 {
        let number = source.below(ty.parts().len() as u32);
        text += &if let Ty::Array(..) = ty { index(source) } else { format!(", i32 {number}") };
        ty = ty.parts().remove(number as usize);
    }
    text
}

fn addresses(source: &mut Source) -> Vec<Case> {
    let [from, to] = [(); 2].map(|()| Ty::Int(source.pick(&[16, 32, 64, 100])));
    let pointer = format!("%p = inttoptr {from} $0 to ptr");
    let predicate = source.pick(&["eq", "ne", "ult", "uge", "slt", "sge"]);
    let moved = format!("{pointer}\n%q = {}\n%r = ptrtoint ptr %q to {to}", element_address(source));
    let compared = format!("{pointer}\n%q = inttoptr {from} $1 to ptr\n%r = icmp {predicate} ptr %p, %q");
    vec![
        Case::new(&to, format!("{pointer}\n%r = ptrtoint ptr %p to {to}"), source.operands(&[&from])),
        Case::new(&to, moved, source.operands(&[&from])),
        Case::new(&Ty::Int(1), compared, source.operands(&[&from, &from])),
    ]
}

#[test]
fn addresses_are_folded_as_we_compute_them() {
    for (layout, width, index_width) in LAYOUTS {
        let mut source = Source::new(14, false);
        let mut cases: Vec<_> = (0..150).flat_map(|_| addresses(&mut source)).collect();
        // Of a pointer that has more bits than its address, `icmp` sees the address and `ptrtoint` all. The folder errs in both.
        cases
            .retain(|case| width == index_width || !case.body.contains("icmp") && !case.body.contains("inttoptr i100"));
        hold_against_folder(&prelude(layout), SIMPLIFY, &cases, 240);
    }
}

#[test]
fn addresses_are_run_as_we_compute_them() {
    let mut source = Source::new(15, false);
    let cases: Vec<_> = (0..100).flat_map(|_| addresses(&mut source)).collect();
    hold_against_lli(
        &prelude("e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"),
        &cases,
        290,
    );
}

#[test]
fn getelementptr_gives_poison_where_its_flags_are_broken() {
    for (layout, width, _) in &LAYOUTS[1..3] {
        let (mut source, mut cases, ty, wide) = (Source::new(16, false), Vec::new(), Ty::Int(*width), Ty::Int(200));
        for (flag, extend) in [("nuw", "zext"), ("nusw", "sext")].into_iter().cycle().take(400) {
            let stride = source.pick(&[1, 3, 8]);
            let body = format!(
                "%p = inttoptr {ty} $0 to ptr\n%q = getelementptr {flag} [{stride} x i8], ptr %p, {ty} $1\n\
                 %r = ptrtoint ptr %q to {ty}"
            );
            let spelled_out = format!(
                "%bytes = mul {ty} $1, {stride}\n%plain = add {ty} $0, %bytes\n\
                 %index = {extend} {ty} $1 to {wide}\n%exact = mul {wide} %index, {stride}\n\
                 %found = {extend} {ty} %bytes to {wide}\n%scales = icmp eq {wide} %exact, %found\n\
                 %base = zext {ty} $0 to {wide}\n%sum = add {wide} %base, %exact\n%end = zext {ty} %plain to {wide}\n\
                 %adds = icmp eq {wide} %sum, %end\n%kept = and i1 %scales, %adds\n{}",
                if_kept(&ty)
            );
            cases.push(Case { spelled_out: Some(spelled_out), ..Case::new(&ty, body, source.operands(&[&ty, &ty])) });
        }
        hold_against_folder(&prelude(layout), "instsimplify", &cases, 230);
    }
}

#[test]
fn loads_from_constants_are_folded_as_we_compute_them() {
    for (layout, ..) in LAYOUTS {
        let (mut source, mut cases, mut globals) = (Source::new(17, false), Vec::new(), prelude(layout));
        for number in 0..60 {
            let ty =
                Ty::Structure { fields: vec![source.ty(2), source.ty(2), Ty::Int(8).vector(32)], is_packed: false };
            globals += &format!("@g{number} = constant {ty} {}\n", source.constant(&ty));
            for _ in 0..5 {
                let (offset, depth) = (source.below(20), source.below(2));
                let loaded = source.ty(depth);
                let body =
                    format!("%p = getelementptr i8, ptr @g{number}, i32 {offset}\n%r = load {loaded}, ptr %p, align 1");
                // A load may run past the end.
                cases.push(Case::new(&loaded, body, Vec::new()).refinable());
            }
        }
        hold_against_folder(&globals, SIMPLIFY, &cases, 250);
    }
}

/// Some stores and transfers within 32 bytes, and a load of some of those.
fn stores(source: &mut Source) -> Case {
    let bytes = Ty::Int(256);
    let mut body = format!("%m = alloca [32 x i8]\nstore {bytes} {}, ptr %m, align 1\n", source.constant(&bytes));
    for step in 0..=source.below(3) {
        let (to, from, length) = (source.below(16), source.below(16), source.below(9));
        body += &format!(
            "%to{step} = getelementptr i8, ptr %m, i32 {to}\n%from{step} = getelementptr i8, ptr %m, i32 {from}\n"
        );
        let stored = if source.below(4) == 0 { Ty::Int(16).vector(3) } else { source.ty(0) };
        body += &match source.below(5) {
            0 => format!("call void @llvm.memset(ptr %to{step}, i8 {from}, i32 {length}, i1 false)\n"),
            1 => format!("call void @llvm.memmove(ptr %to{step}, ptr %from{step}, i32 {length}, i1 false)\n"),
            2 => format!("call void @llvm.memcpy(ptr %to{step}, ptr %from{step}, i32 {length}, i1 false)\n"),
            _ => format!("store {stored} {}, ptr %to{step}, align 1\n", source.constant(&stored)),
        };
    }
    let (loaded, offset) = (source.ty(0), source.below(16));
    body += &format!("%p = getelementptr i8, ptr %m, i32 {offset}\n%r = load {loaded}, ptr %p, align 1");
    // A `memcpy` may overlap.
    Case { may_be_refined: body.contains("memcpy"), ..Case::new(&loaded, body, Vec::new()) }
}

#[test]
fn stores_are_forwarded_as_we_compute_them() {
    for (layout, ..) in LAYOUTS {
        let mut source = Source::new(18, false);
        hold_against_folder(&prelude(layout), FORWARD, &(0..200).map(|_| stores(&mut source)).collect::<Vec<_>>(), 110);
    }
}

#[test]
fn atomic_updates_and_masked_accesses_are_run_as_we_compute_them() {
    let integer = "xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat".split(' ');
    let float = "fadd fsub fmaximum fminimum".split(' ').map(|name| (name, crate::constants::FLOAT));
    let updates: Vec<_> = integer.map(|name| (name, Ty::Int(8))).chain(float).collect();
    let (mut source, mut cases) = (Source::new(19, false), Vec::new());
    let (byte, vector, mask) = (Ty::Int(8), Ty::Int(16).vector(4), Ty::Int(1).vector(4));
    for _ in 0..15 {
        let mut add = |operation: String, types: &[&Ty]| {
            let (ty, last) = (types[0], if operation.starts_with("%r") { "%unused" } else { "%r" });
            let body = format!("%m = alloca {ty}\nstore {ty} $0, ptr %m\n{operation}\n{last} = load {ty}, ptr %m");
            cases.push(Case::new(ty, body, source.operands(types)));
        };
        updates
            .iter()
            .for_each(|(name, ty)| add(format!("%old = atomicrmw {name} ptr %m, {ty} $1 seq_cst"), &[ty, ty]));
        add("%old = cmpxchg ptr %m, i8 $1, i8 $2 seq_cst seq_cst".to_owned(), &[&byte; 3]);
        let (types, lanes) =
            ([&vector, &vector, &mask], "%lanes = getelementptr i16, ptr %m, <4 x i8> <i8 3, i8 0, i8 3, i8 1>");
        add(format!("%r = call {vector} @llvm.masked.load(ptr align 2 %m, {mask} $2, {vector} $1)"), &types);
        add(format!("call void @llvm.masked.store({vector} $1, ptr align 2 %m, {mask} $2)"), &types);
        add(
            format!("{lanes}\ncall void @llvm.masked.scatter({vector} $1, <4 x ptr> align 2 %lanes, {mask} $2)"),
            &types,
        );
        let gather = format!("call {vector} @llvm.masked.gather(<4 x ptr> align 2 %lanes, {mask} $2, {vector} $1)");
        add(format!("{lanes}\n%gathered = {gather}\nstore {vector} %gathered, ptr %m"), &types);
    }
    hold_against_lli("", &cases, 350);
}
