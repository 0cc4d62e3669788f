//! What moves the lanes of vectors and the elements of aggregates, reductions, and bitcasts.

use crate::constants::{DOUBLE, FLOAT, FP128, HALF, Source, Ty, X86_FP80};
use crate::harness::{Case, hold_against_folder, hold_against_lli};
use crate::integers::call;

/// One case of each operation on vectors of so many lanes.
fn vector_operations(source: &mut Source, lane: &Ty, lanes: u32) -> Vec<Case> {
    let (ty, index, half, mut cases) = (&lane.vector(lanes), &Ty::Int(3), &lane.vector(lanes / 2), Vec::new());
    let mask: Vec<_> = (0..5).map(|_| source.below(2 * lanes + 1)).collect();
    let mask = mask.iter().map(|&it| if it < 2 * lanes { format!("i32 {it}") } else { "i32 poison".to_owned() });
    let (mask, start) = (mask.collect::<Vec<_>>().join(", "), lanes / 2 * source.below(2));
    let mut add =
        |result: &Ty, body: String, types: &[&Ty]| cases.push(Case::new(result, body, source.operands(types)));
    add(lane, format!("%r = extractelement {ty} $0, {index} $1"), &[ty, index]);
    add(ty, format!("%r = insertelement {ty} $0, {lane} $1, {index} $2"), &[ty, lane, index]);
    add(&lane.vector(5), format!("%r = shufflevector {ty} $0, {ty} $1, <5 x i32> <{mask}>"), &[ty, ty]);
    add(ty, call(ty, "vector.reverse", ty, 1, ""), &[ty]);
    add(half, call(half, "vector.extract", ty, 1, &format!(", i64 {start}")), &[ty]);
    add(ty, call(ty, "vector.insert", ty, 1, &format!(", {half} $1, i64 {start}")), &[ty, half]);
    let reductions: &[_] = if let Ty::Int(_) = lane {
        add(ty, call(ty, "stepvector", ty, 0, ""), &[]);
        &["add", "mul", "and", "or", "xor", "smax", "smin", "umax", "umin"]
    } else {
        for name in ["vector.reduce.fadd", "vector.reduce.fmul"] {
            add(lane, call(lane, name, lane, 1, &format!(", {ty} $1")), &[lane, ty]);
        }
        &["fmax", "fmin", "fmaximum", "fminimum"]
    };
    reductions.iter().for_each(|name| add(lane, call(lane, &format!("vector.reduce.{name}"), ty, 1, ""), &[ty]));
    cases
}

#[test]
fn vectors_are_folded_as_we_compute_them() {
    let (mut source, lanes) = (Source::new(10, true), [Ty::Int(8), Ty::Int(33), Ty::Int(130), HALF, DOUBLE]);
    let types = lanes.iter().cycle().zip([2, 4, 6].into_iter().cycle()).take(15 * 8);
    // The folder gives `undef` where a mask is poison.
    let loosen = |case: Case| Case { may_be_refined: case.body.contains("i32 poison"), ..case };
    let cases: Vec<_> =
        types.flat_map(|(lane, lanes)| vector_operations(&mut source, lane, lanes)).map(loosen).collect();
    hold_against_folder("", "instcombine<no-verify-fixpoint>", &cases, 1000);
}

#[test]
fn vectors_are_run_as_we_compute_them() {
    let (mut source, lanes) = (Source::new(11, false), [Ty::Int(8), Ty::Int(32), FLOAT, DOUBLE]);
    let cases: Vec<_> =
        lanes.iter().cycle().take(4 * 15).flat_map(|lane| vector_operations(&mut source, lane, 4)).collect();
    hold_against_lli("", &cases, 750);
}

#[test]
fn aggregates_are_folded_as_we_compute_them() {
    let (mut source, mut cases) = (Source::new(12, true), Vec::new());
    for _ in 0..300 {
        let ty = Ty::Structure { fields: vec![source.ty(2), source.ty(2)], is_packed: false };
        let (mut part, mut path) = (ty.clone(), String::new());
        while path.is_empty() || matches!(part, Ty::Array(..) | Ty::Structure { .. }) && source.below(4) > 0 {
            let number = source.below(part.parts().len() as u32);
            (part, path) = (part.parts().remove(number as usize), format!("{path}, {number}"));
        }
        let mut add =
            |result: &Ty, body: String, types: &[&Ty]| cases.push(Case::new(result, body, source.operands(types)));
        add(&part, format!("%r = extractvalue {ty} $0{path}"), &[&ty]);
        add(&ty, format!("%r = insertvalue {ty} $0, {part} $1{path}"), &[&ty, &part]);
        add(&ty, format!("%r = select i1 $2, {ty} $0, {ty} $1"), &[&ty, &ty, &Ty::Int(1)]);
    }
    hold_against_folder("", "instsimplify", &cases, 850);
}

#[test]
fn bitcasts_are_folded_as_we_compute_them_in_both_byte_orders() {
    let integers = |total: u32, widths: &[u32]| -> Vec<_> {
        widths.iter().map(|&width| Ty::Int(width).vector(total / width)).chain([Ty::Int(total)]).collect()
    };
    let families = [
        integers(12, &[1, 2, 4, 12]),
        [integers(64, &[1, 8, 32]), vec![DOUBLE, FLOAT.vector(2), HALF.vector(4)]].concat(),
        [integers(80, &[8, 16]), vec![X86_FP80]].concat(),
        [integers(128, &[4, 64]), vec![FP128, DOUBLE.vector(2)]].concat(),
        integers(384, &[8, 48, 192]),
    ];
    for layout in ["e", "E"] {
        let (mut source, mut cases) = (Source::new(13, true), Vec::new());
        for family in families.iter().cycle().take(5 * 120) {
            let (from, to) = (source.pick(family), source.pick(family));
            // Most bits are no canonical `x86_fp80`.
            let (from, to) = if to == X86_FP80 { (to, from) } else { (from, to) };
            let case = Case::new(&to, format!("%r = bitcast {from} $0 to {to}"), source.operands(&[&from]));
            cases.push(Case { may_be_refined: case.operands[0].1.contains("poison"), ..case });
        }
        hold_against_folder(&format!("target datalayout = \"{layout}\""), "instcombine", &cases, 500);
    }
}
