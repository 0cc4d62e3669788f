//! `Validator` on small pairs, each right result beside its near misses.

mod certificates;
mod comparison;

use thimble_certificate::simulation::Simulation;
use thimble_ir::Module;
use thimble_validate::{Validator, Verdict};

const PAIRS: [&str; 3] =
    [include_str!("../pairs/control.ll"), include_str!("../pairs/values.ll"), include_str!("../pairs/memory.ll")];

/// The near misses that no run can show wrong: the interpreter does not model what they break, cannot try every
/// choice of `undef`, or never sees the original end.
const BEYOND_RUNS: [&str; 7] =
    ["bad_ends.3", "bad_unique.1", "bad_twice.1", "bad_attribute.3", "bad_origin.1", "bad_guard.2", "bad_scope.1"];

/// Each function whose name has a prefix, after its original.
fn pairs(module: &Module, prefix: &str) -> Vec<[String; 2]> {
    let names = module.functions().iter().map(|function| function.signature().name.to_string());
    names.filter_map(|name| Some([format!("src_{}", name.strip_prefix(prefix)?.split('.').next()?), name])).collect()
}

fn verdict(module: &Module, [old, new]: &[String; 2]) -> Verdict {
    Validator::new(module, module).verdict([old, new]).unwrap()
}

fn proofs() -> impl Iterator<Item = (Module, [String; 2], Simulation)> {
    PAIRS.into_iter().map(|text| Module::parse(text).unwrap()).flat_map(|module| {
        pairs(&module, "tgt_").into_iter().map(move |names| match verdict(&module, &names) {
            Verdict::Proved(simulation) => (module.clone(), names, simulation),
            other => panic!("{names:?}: {other:?}"),
        })
    })
}

#[test]
fn right_results_are_proved() {
    assert_eq!(proofs().count(), 20);
}

#[test]
fn near_misses_are_refuted_or_else_unknown() {
    let mut unknown = Vec::new();
    for module in PAIRS.map(|text| Module::parse(text).unwrap()) {
        for names in pairs(&module, "bad_") {
            match verdict(&module, &names) {
                Verdict::Refuted(_) => {}
                Verdict::Unknown(_) => unknown.push(names[1].clone()),
                other => panic!("{names:?}: {other:?}"),
            }
        }
    }
    assert_eq!(unknown, BEYOND_RUNS);
}

#[test]
fn a_loop_that_goes_wrong_on_trip_1000_is_refuted_there() {
    let module = Module::parse(PAIRS[0]).unwrap();
    let Verdict::Refuted(divergence) = verdict(&module, &["src_count", "bad_count.1"].map(String::from)) else {
        panic!()
    };
    assert!(divergence.paths[1].len() + divergence.omitted[1] > 2000, "{divergence:?}");
}

#[test]
fn fine_print_decides_what_is_proved() {
    assert_only_right_results_are_proved(include_str!("../pairs/fine_print.ll"), [7, 19]);
}

#[test]
fn calls_without_effects_may_be_merged_but_not_repeated() {
    assert_only_right_results_are_proved(include_str!("../pairs/calls.ll"), [4, 6]);
}

#[test]
fn float_operations_may_be_moved_or_merged_but_not_repeated() {
    assert_only_right_results_are_proved(include_str!("../pairs/choices.ll"), [4, 3]);
}

#[test]
fn equal_values_stand_for_each_other_only_with_one_origin() {
    assert_only_right_results_are_proved(include_str!("../pairs/provenance.ll"), [3, 4]);
}

#[test]
fn stores_may_be_dropped_merged_and_moved_where_nobody_sees_it() {
    assert_only_right_results_are_proved(include_str!("../pairs/stores.ll"), [14, 19]);
}

#[test]
fn loads_may_be_reused_and_moved_where_they_are_defined() {
    assert_only_right_results_are_proved(include_str!("../pairs/loads.ll"), [6, 13]);
}

#[test]
fn loops_may_be_rewritten_if_both_end_alike() {
    assert_only_right_results_are_proved(include_str!("../pairs/loops.ll"), [7, 7]);
}

#[test]
fn arithmetic_may_be_said_in_other_words() {
    assert_only_right_results_are_proved(include_str!("../pairs/arithmetic.ll"), [4, 5]);
}

#[test]
fn floats_and_vectors_are_compared_lane_by_lane() {
    assert_only_right_results_are_proved(include_str!("../pairs/lanes.ll"), [15, 16]);
}

#[test]
fn memory_may_be_read_and_written_as_other_types() {
    assert_only_right_results_are_proved(include_str!("../pairs/bytes.ll"), [9, 9]);
}

#[test]
fn the_result_may_rely_on_what_the_original_demands() {
    assert_only_right_results_are_proved(include_str!("../pairs/demands.ll"), [9, 13]);
}

#[test]
fn the_original_chooses_once_and_only_what_is_its_to_choose() {
    assert_only_right_results_are_proved(include_str!("../pairs/freedom.ll"), [2, 11]);
}

#[test]
fn an_allocation_may_be_removed_if_nothing_sees_it() {
    assert_only_right_results_are_proved(include_str!("../pairs/heap.ll"), [4, 12]);
}

#[test]
fn one_function_may_copy_memory_alone() {
    assert_only_right_results_are_proved(include_str!("../pairs/transfers.ll"), [6, 12]);
}

#[test]
fn the_original_may_use_any_sample_that_the_result_does() {
    assert_only_right_results_are_proved(include_str!("../pairs/samples.ll"), [12, 11]);
}

#[test]
fn undefined_behaviour_counts_before_a_call_only_if_that_returns() {
    assert_only_right_results_are_proved(include_str!("../pairs/foresight.ll"), [2, 4]);
}

#[test]
fn an_address_may_be_respelled_if_its_flags_hold() {
    assert_only_right_results_are_proved(include_str!("../pairs/addresses.ll"), [6, 11]);
}

#[test]
fn only_spellings_of_one_value_share_a_normal_form() {
    assert_only_right_results_are_proved(include_str!("../pairs/normal_forms.ll"), [12, 24]);
}

#[test]
fn a_computation_may_move_through_a_phi() {
    assert_only_right_results_are_proved(include_str!("../pairs/phis.ll"), [4, 4]);
}

#[test]
fn a_loop_with_a_constant_trip_count_may_be_rotated_or_lose_its_back_edge() {
    assert_only_right_results_are_proved(include_str!("../pairs/trips.ll"), [2, 2]);
}

#[test]
fn a_load_in_a_loop_of_the_result_is_not_always_that_of_a_rotated_loop() {
    assert_only_right_results_are_proved(include_str!("../pairs/reading_loops.ll"), [2, 2]);
}

#[test]
fn unwritten_memory_stays_undef_and_a_branch_must_not_depend_on_undef() {
    assert_only_right_results_are_proved(include_str!("../pairs/undef.ll"), [5, 5]);
}

#[test]
fn ranges_bits_and_counters_justify_a_change() {
    assert_only_right_results_are_proved(include_str!("../pairs/facts.ll"), [8, 11]);
}

#[test]
fn a_negation_may_move_where_arithmetic_is_symmetric() {
    assert_only_right_results_are_proved(include_str!("../pairs/signs.ll"), [11, 12]);
}

#[test]
fn wide_products_and_quotients_may_be_rewritten() {
    assert_only_right_results_are_proved(include_str!("../pairs/products.ll"), [4, 5]);
}

#[test]
fn an_invariant_keeps_what_the_code_after_its_loop_needs() {
    assert_only_right_results_are_proved(include_str!("../pairs/across_loops.ll"), [4, 3]);
}

#[test]
fn an_invariant_follows_the_counters_of_its_loop() {
    assert_only_right_results_are_proved(include_str!("../pairs/counters.ll"), [5, 7]);
}

#[test]
fn a_call_changes_an_alloca_only_through_a_pointer_to_it() {
    assert_only_right_results_are_proved(include_str!("../pairs/frame.ll"), [4, 5]);
}

#[test]
fn some_targets_give_a_nan_any_payload() {
    let pair = "define i32 @src_nan() { ret i32 0 }
        define i32 @tgt_nan() { %a = fdiv float 0.0, 0.0  %i = bitcast float %a to i32  %r = and i32 %i, 2  ret i32 %r }";
    assert_only_right_results_are_proved(&format!("target triple = \"x86_64\" {pair}"), [1, 0]);
    assert_only_right_results_are_proved(&format!("target triple = \"wasm32\" {}", pair.replace("tgt", "bad")), [0, 1]);
}

#[test]
fn a_call_may_change_its_form_and_a_guard_tells_its_condition() {
    assert_only_right_results_are_proved(include_str!("../pairs/tails.ll"), [7, 14]);
}

#[test]
fn a_proof_says_whether_it_takes_the_inputs_to_be_defined() {
    let assumption = |result: &str, inputs_are_defined: bool| {
        let text = format!(
            "define i8 @src(i8 %a) {{ %r = shl i8 %a, 1  ret i8 %r }}  define i8 @tgt(i8 %a) {{ {result}  ret i8 %r }}"
        );
        let module = Module::parse(text).unwrap();
        match Validator::new(&module, &module)
            .with_defined_inputs(inputs_are_defined)
            .verdict_without_runs(["src", "tgt"])
        {
            Some(Verdict::Proved(simulation)) => Some(simulation.assumes_defined_inputs),
            _ => None,
        }
    };
    assert_eq!([false, true].map(|it| assumption("%r = add i8 %a, %a", it)), [None, Some(true)]);
    assert_eq!([false, true].map(|it| assumption("%r = mul i8 %a, 2", it)), [Some(false); 2]);
    assert_eq!(
        assumption("%zero = sub i8 undef, undef  %twice = add i8 %a, %a  %r = add i8 %twice, %zero", true),
        None
    );
}

/// `counts` says how many right results there are, and how many wrong ones.
fn assert_only_right_results_are_proved(text: &str, counts: [usize; 2]) {
    let module = Module::parse(text).unwrap();
    let validator = Validator::new(&module, &module);
    let verdict = |[old, new]: &[String; 2]| validator.verdict_without_runs([old, new]).unwrap();
    let [right, wrong] = ["tgt_", "bad_"].map(|prefix| pairs(&module, prefix));
    assert_eq!([right.len(), wrong.len()], counts);
    let unproved = right.iter().filter(|names| !matches!(verdict(names), Verdict::Proved(_)));
    let accepted = wrong.iter().filter(|names| !matches!(verdict(names), Verdict::Unknown(_)));
    let misjudged: Vec<_> = unproved.chain(accepted).collect();
    assert!(misjudged.is_empty(), "{misjudged:?}");
}

fn is_proved(texts: [&str; 2]) -> bool {
    let [before, after] = texts.map(|text| Module::parse(text).unwrap());
    let verdict = Validator::new(&before, &after).verdict_without_runs(["f", "f"]).unwrap();
    matches!(verdict, Verdict::Proved(_) | Verdict::Identical)
}

#[test]
fn an_alignment_may_be_left_out_only_where_the_default_is_known() {
    let store = |ty: &str, alignment: &str| {
        format!("define void @f(ptr %p) {{ store {ty} poison, ptr %p{alignment}  ret void }}")
    };
    assert!(is_proved([&store("i32", ", align 4"), &store("i32", "")]));
    assert!(!is_proved([&store("<vscale x 4 x i32>", ", align 1"), &store("<vscale x 4 x i32>", "")]));
    let alloca = |ty: &str, alignment: &str| {
        format!(
            "declare void @use(ptr)  define void @f() {{ %p = alloca {ty}{alignment}  call void @use(ptr %p)  ret void }}"
        )
    };
    assert!(is_proved([&alloca("i32", ""), &alloca("i32", ", align 4")]));
    assert!(!is_proved([&alloca("<vscale x 4 x i32>", ""), &alloca("<vscale x 4 x i32>", ", align 1")]));
}

#[test]
fn a_promise_that_a_later_one_overrides_is_not_believed() {
    let call = |declared: &str, call: &str| {
        format!("declare void @g() nounwind willreturn {declared}  define void @f() {{ {call}  ret void }}")
    };
    let is_dropped = |declared: &str, given: &str| {
        is_proved([&call(declared, &format!("call void @g() {given}")), &call(declared, "")])
    };
    assert!(is_dropped("memory(none)", "memory(readwrite)"));
    assert!(!is_dropped("", "memory(none) memory(readwrite)") && !is_dropped("memory(none) memory(readwrite)", ""));
    let is_zero = |metadata: &str| {
        let nodes = "!0 = !{i8 0, i8 1}  !1 = !{i8 0, i8 9}";
        let before = format!("define i8 @f(ptr %p) {{ %v = load i8, ptr %p, {metadata}  ret i8 %v }}  {nodes}");
        is_proved([&before, "define i8 @f(ptr %p) { ret i8 0 }"])
    };
    assert!(is_zero("!range !0") && !is_zero("!range !0, !range !1"));
}

#[test]
fn a_callee_that_only_the_result_declares_is_not_believed() {
    let declaration = "declare void @abort() speculatable nounwind willreturn memory(none)";
    let after = format!("{declaration}  define void @f() {{ call void @abort()  ret void }}");
    assert!(!is_proved(["define void @f() { ret void }", &after]));
}

#[test]
fn a_callee_promises_nothing_where_it_unwinds() {
    let module = |range: &str, code: u8| {
        format!(
            "declare i32 @personality(...)  declare void @throw()  declare void @report(i8)
             define noundef range(i8 {range}) i8 @g() {{ call void @throw()  unreachable }}
             define void @f() personality ptr @personality {{
               %v = invoke i8 @g() to label %end unwind label %pad
             pad: %caught = landingpad {{ ptr, i32 }} cleanup  call void @report(i8 {code})  br label %end
             end: ret void }}"
        )
    };
    assert!(is_proved([&module("0, 1", 1), &module("5, 6", 1)]));
    assert!(!is_proved([&module("0, 1", 1), &module("5, 6", 2)]));
}

#[test]
fn a_spent_budget_gives_unknown() {
    let module = Module::parse(PAIRS[0]).unwrap();
    let verdict = Validator::new(&module, &module).with_budget(5).verdict(["src_count", "tgt_count"]).unwrap();
    assert!(
        matches!(verdict, Verdict::Unknown(doubt) if doubt.explanation.contains("budget") && doubt.agreeing_runs > 0)
    );
}

/// A loop that loads a value which only its exit uses, after so many stores that no invariant can name them all.
fn with_load_after_stores(in_loop: &str, at_exit: &str) -> Module {
    let store = |n: u32| format!("%a{n} = getelementptr i32, ptr %out, i64 {n}  store i32 {n}, ptr %a{n}\n");
    let stores: String = (0..60).map(store).collect();
    Module::parse(format!(
        "define i16 @f(ptr noundef %out, ptr noundef %table, i32 noundef %bits) {{
         entry: {stores} br label %loop
         loop: %i = phi i32 [ 0, %entry ], [ %j, %more ]
           %entry.at = getelementptr i32, ptr %table, i32 %i
           %field = getelementptr i8, ptr %entry.at, i64 2
           %length = load i8, ptr %entry.at  {in_loop}
           %wide = zext i8 %length to i32  %fits = icmp ule i32 %wide, %bits
           br i1 %fits, label %exit, label %more
         more: %j = add i32 %i, 1  br label %loop
         exit: {at_exit}  ret i16 %code }}"
    ))
    .unwrap()
}

#[test]
fn a_load_may_sink_out_of_a_loop_in_a_long_function() {
    let load = "%code = load i16, ptr %field";
    let before = with_load_after_stores(load, "");
    let verdict = |at_exit: &str| {
        let after = with_load_after_stores("", at_exit);
        Validator::new(&before, &after).with_budget(20_000).verdict(["f", "f"]).unwrap()
    };
    assert!(matches!(verdict(load), Verdict::Proved(_)));
    assert!(!matches!(verdict("%code = load i16, ptr %entry.at"), Verdict::Proved(_)));
}
