//! Generated programs are valid and varied, and their inputs are good.

use std::collections::BTreeSet;

use arbitrary::Unstructured;
use thimble_fuzz::generator::Version;
use thimble_fuzz::{Case, Features, Generator, entropy};
use thimble_reference::interpreter::Program;
use thimble_validate::dice::digest;
use thimble_validate::inputs::{Search, choose};
use thimble_word::Opcode;

fn cases(count: u64) -> impl Iterator<Item = Case> {
    (0..count).map(|number| Case::generate(7, number, Features::all()))
}

#[test]
fn the_cases_of_version_1_are_those_that_stored_baselines_name() {
    let of_cases = |features| {
        let mut bytes = Vec::new();
        for case in (0..500).map(|number| Generator::new(Version::One, features).case(1, number)) {
            bytes.extend(case.module.to_bytes());
            for input in case.trials.iter().map(|trial| &trial.input) {
                bytes.extend(format!("{:?}", (&input.arguments, &input.answers, input.seed, input.halt_at)).bytes());
                bytes.extend(input.regions.iter().flat_map(|region| &region.bytes));
            }
        }
        digest(&bytes)
    };
    let some = Features::all() - Features::LARGE - Features::UNDEF - Features::SWITCHES;
    assert_eq!([of_cases(Features::all()), of_cases(some)], [5251127284229697173, 8405773808251211577]);
}

#[test]
fn the_features_of_a_case_follow_their_chances() {
    let generator = Generator::new(Version::LATEST, Features::all() - Features::UNDEF)
        .with_percent(Features::UNDEF | Features::VECTORS, 100)
        .with_percent(Features::FLAGS, 0);
    for number in 0..50 {
        let features = generator.case(1, number).features;
        assert_eq!(features, generator.features_of(1, number));
        assert_eq!(features & (Features::UNDEF | Features::VECTORS | Features::FLAGS), Features::VECTORS);
    }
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
            let module =
                |seed| Generator::new(Version::One, features).module(&mut Unstructured::new(&entropy(seed, 6000)), 0).0;
            let text = |seed| String::from_utf8(module(seed).to_bytes()).unwrap();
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
