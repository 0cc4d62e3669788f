//! Generated programs are valid and varied, and their inputs are good.

use std::collections::BTreeSet;

use arbitrary::Unstructured;
use thimble_fuzz::{Case, Features, entropy, generator};
use thimble_reference::interpreter::Program;
use thimble_validate::inputs::{Search, choose};
use thimble_word::Opcode;

fn cases(count: u64) -> impl Iterator<Item = Case> {
    (0..count).map(|number| Case::generate(7, number, Features::all()))
}

#[test]
fn most_runs_are_defined_and_most_edges_are_taken() {
    let (mut runs, mut complete_runs, mut with_inputs, mut edges, mut taken) = (0, 0, 0, 0, 0);
    for case in cases(1000) {
        let function = case.module.functions().last().unwrap();
        let chosen = choose(Program::new(&case.module, function), case.seed, Search::default());
        runs += chosen.runs;
        complete_runs += chosen.complete_runs;
        with_inputs += usize::from(!chosen.inputs.is_empty());
        edges += function.blocks().iter().map(|&block| function.outgoing(block).len()).sum::<usize>();
        taken += chosen.edges.len();
    }
    println!("{complete_runs} of {runs} runs are complete; {with_inputs} cases have inputs; {taken} of {edges} edges");
    assert!(complete_runs * 100 >= runs * 80 && with_inputs >= 920 && taken * 100 >= edges * 50);
}

#[test]
fn every_operator_is_generated() {
    let mut missing: BTreeSet<_> = Opcode::all().map(|opcode| format!("{opcode:?}")).collect();
    for case in cases(1000) {
        let function = case.module.functions().last().unwrap();
        for (operator, _) in function.all_instructions().filter_map(|value| function.operation(value)) {
            missing.remove(&format!("{:?}", operator.opcode));
        }
    }
    assert_eq!(missing, BTreeSet::new());
}

#[test]
fn a_feature_that_is_off_never_appears() {
    let signs = [
        (Features::SWITCHES, "switch "),
        (Features::SELECTS, "select "),
        (Features::FLAGS, " nsw "),
        (Features::DIVISION, "div "),
        (Features::INTRINSICS, ".overflow"),
        (Features::MEMORY, "ptr"),
        (Features::POINTERS, " null"),
        (Features::CALLS, "@use"),
        (Features::ASSUMPTIONS, "assume"),
        (Features::ATTRIBUTES, "range"),
        (Features::UNDEF, " undef"),
        (Features::POISON, "freeze"),
        (Features::FLOATS, "float"),
    ];
    for (feature, sign) in signs {
        let appears = |features| {
            let text = |seed| generator::module(&mut Unstructured::new(&entropy(seed, 6000)), features, 0);
            (0..200).any(|seed| text(seed).replace("nonnull", "").contains(sign))
        };
        assert!(appears(Features::all()) && !appears(Features::all() - feature), "{feature}");
    }
}

#[test]
fn any_bytes_give_a_valid_module() {
    let short = (0..300).map(|length| entropy(length, length as usize));
    for bytes in short.chain((0..=255).map(|byte| vec![byte; 3000])) {
        assert!(Case::from_bytes(&bytes).module.function("f0").is_some());
    }
}

#[test]
fn programs_that_are_not_large_are_small() {
    let size =
        |features| (0..200).map(|number| Case::generate(7, number, features).module.to_bytes().len()).sum::<usize>();
    assert!(2 * size(Features::all() - Features::LARGE) < size(Features::all()));
}
