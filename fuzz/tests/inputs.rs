//! The input search gives a pointer argument the memory that the function reaches for.

use thimble_fuzz::{Case, Features, Outcome, Stored};
use thimble_ir::Module;
use thimble_validate::inputs::Search;

/// Ways from the arguments to an address `%q`.
const WAYS: [&str; 12] = [
    "%q = getelementptr i8, ptr %p, i64 16",
    "%q = getelementptr i8, ptr %p, i64 64",
    "%q = getelementptr inbounds i32, ptr %p, i64 100000",
    "%q = getelementptr inbounds i8, ptr %p, i64 -4",
    "%q = getelementptr i32, ptr %p, i64 -20000",
    "%j = add i64 %i, 500  %q = getelementptr inbounds [9 x i32], ptr %p, i64 %j, i64 3",
    "%q = load ptr, ptr %p",
    "%n = load i64, ptr %p  %r = inttoptr i64 %n to ptr  %q = getelementptr i8, ptr %r, i64 128",
    "%a = getelementptr i8, ptr %p, i64 200  %b = load ptr, ptr %a  %d = getelementptr inbounds i8, ptr %b, i64 -80
     %e = load ptr, ptr %d  %q = getelementptr inbounds i8, ptr %e, i64 1000",
    "%q = call ptr @far(ptr %p)",
    "%m = alloca [300 x i32]  call void @llvm.memcpy.p0.p0.i64(ptr %m, ptr %p, i64 1200, i1 false)
     %q = getelementptr i32, ptr %p, i64 299",
    "br label %walk
     walk: %node = phi ptr [%p, %entry], [%next, %walk]  %link = getelementptr i8, ptr %node, i64 72
     %next = load ptr, ptr %link  %end = icmp eq ptr %next, null  br i1 %end, label %last, label %walk
     last: %q = getelementptr i8, ptr %node, i64 96",
];

fn module(way: &str, predicate: &str) -> Module {
    Module::parse(format!(
        "declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
         define internal ptr @far(ptr dereferenceable(9000) %p) {{ %q = getelementptr i8, ptr %p, i64 8000  ret ptr %q }}
         define i1 @f(ptr %p, i64 %i) {{ entry: {way}  %v = load i32, ptr %q  %c = icmp {predicate} i32 %v, 5  ret i1 %c }}"
    ))
    .unwrap()
}

#[test]
fn a_wrong_test_of_a_loaded_value_is_found() {
    for (way, seed) in WAYS.into_iter().flat_map(|way| (0..5).map(move |seed| (way, seed))) {
        let case = Case::new(module(way, "slt"), seed, Search { wanted: 32, attempts: 64, ..Search::default() });
        assert!(matches!(case.compare(&module(way, "ult")), Outcome::Failed(_)), "seed {seed}: {way}");
        assert!(matches!(case.compare(&module(way, "slt")), Outcome::Passed { .. }), "seed {seed}: {way}");
    }
}

#[test]
fn no_loaded_pointer_leads_to_a_noalias_argument() {
    let module = |result| {
        let body = "%q = load ptr, ptr %p  store i8 1, ptr %p  store i8 2, ptr %q  %v = load i8, ptr %p";
        Module::parse(format!("define i8 @f(ptr noalias %p) {{ {body}  ret i8 {result} }}")).unwrap()
    };
    let case = Case::new(module("%v"), 0, Search { wanted: 64, attempts: 64, ..Search::default() });
    assert!(matches!(case.compare(&module("1")), Outcome::Passed { .. }));
}

/// Baselines name generated cases by their numbers alone.
#[test]
fn the_inputs_of_generated_cases_stay_the_same() {
    let trials = (0..300).flat_map(|number| Case::generate(1, number, Features::all()).trials);
    let bytes = trials.flat_map(|trial| trial.to_json().into_bytes());
    assert_eq!(bytes.fold(0u64, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into())), 16767205562607009919);
}
