//! Generated programs are valid and varied, and their inputs are good.

use std::collections::BTreeSet;
use std::process::Command;

use arbitrary::Unstructured;
use thimble_fuzz::generator::Version;
use thimble_fuzz::{Case, Features, Generator, Outcome, entropy, instruction_count};
use thimble_ir::Module;
use thimble_reference::interpreter::Program;
use thimble_semantics::{FloatIntrinsic, FloatOp, Intrinsic, Reduction};
use thimble_validate::dice::digest;
use thimble_validate::inputs::{Search, choose};
use thimble_word::Opcode;

fn cases(count: u64) -> impl Iterator<Item = Case> {
    (0..count).map(|number| Case::generate(7, number, Features::all()))
}

fn module(generator: &Generator, number: u64) -> Module {
    generator.module(&mut Unstructured::new(&entropy(number, 16 << 10)), number).0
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
fn the_modules_of_version_2_are_those_that_stored_baselines_name() {
    let generator = Generator::new(Version::Two, Features::all());
    let bytes: Vec<_> = (0..500).flat_map(|number| generator.case(1, number).module.to_bytes()).collect();
    assert_eq!(digest(&bytes), 2415094413853260392);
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
fn most_cases_are_judged_and_most_edges_are_taken() {
    let (mut judged, mut edges, mut taken) = (0, 0, 0);
    for case in cases(400) {
        let function = case.module.functions().last().unwrap();
        judged += usize::from(matches!(case.compare(&case.module), Outcome::Passed { changed: false }));
        edges += function.blocks().iter().map(|&block| function.outgoing(block).len()).sum::<usize>();
        taken += choose(Program::new(&case.module, function), case.seed, Search::default()).edges.len();
    }
    assert!(
        judged >= 360 && taken * 100 >= edges * 50,
        "{judged} cases are judged; {taken} of {edges} edges are taken"
    );
}

#[test]
fn every_operator_is_generated_and_llvm_takes_the_modules() {
    let integers = Opcode::all().map(|opcode| match opcode {
        Opcode::ICmp(predicate) => format!("icmp {} ", predicate.name()),
        _ if Intrinsic::has_opcode(opcode) => format!("@llvm.{}.", opcode.name()),
        _ => format!("= {} ", opcode.name()),
    });
    let floats = FloatOp::ALL.iter().map(|operation| format!("= {} ", operation.name()));
    let intrinsics = FloatIntrinsic::ALL.iter().map(|intrinsic| format!("@llvm.{}.", intrinsic.name()));
    let reductions = Reduction::ALL.iter().map(|reduction| format!("@llvm.vector.reduce.{}.", reduction.name()));
    let mut missing: BTreeSet<_> = integers.chain(floats).chain(intrinsics).chain(reductions).collect();
    let usual = Generator::default();
    let generators = [usual, usual.with_percent(Features::all(), 90)];
    for batch in 0..32 {
        let mut modules = (0..32).map(|number| module(&generators[number % 2], 32 * batch + number as u64).editor());
        let mut joined = modules.next().unwrap();
        modules.for_each(|next| joined.join(next));
        let run = thimble_process::capture(
            Command::new("opt-22").args(["-passes=verify", "-disable-output"]),
            &joined.to_bytes(),
        );
        assert_eq!(run.unwrap().messages, "", "in batch {batch}");
        let text = String::from_utf8(joined.to_bytes()).unwrap();
        missing.retain(|sign| !text.contains(sign));
    }
    assert_eq!(missing, BTreeSet::new());
}

#[test]
fn a_feature_that_is_off_never_appears() {
    let signs = [
        (Features::LOOPS, "%loop"),
        (Features::IRREDUCIBLE, "%side"),
        (Features::SWITCHES, "switch "),
        (Features::SELECTS, "select "),
        (Features::WIDTHS, "double"),
        (Features::FLAGS, " nsw "),
        (Features::DIVISION, " udiv "),
        (Features::INTRINSICS, ".overflow"),
        (Features::MEMORY, "load "),
        (Features::POINTERS, " null"),
        (Features::CALLS, "@use"),
        (Features::ASSUMPTIONS, "assume"),
        (Features::ATTRIBUTES, "range"),
        (Features::UNDEF, " undef"),
        (Features::POISON, "freeze"),
        (Features::FLOATS, "float"),
        (Features::FASTMATH, " nsz "),
        (Features::VECTORS, "<"),
        (Features::AGGREGATES, "insertvalue"),
        (Features::COPIES, "llvm.mem"),
        (Features::LIFETIMES, "lifetime"),
        (Features::ALIASING, "!tbaa"),
        (Features::ALIASING, "noalias"),
        (Features::ATOMICS, "volatile"),
        (Features::ATOMICS, "atomic"),
        (Features::EXCEPTIONS, "invoke"),
        (Features::HINTS, "!llvm.loop"),
        (Features::CALLEES, "define internal"),
    ];
    for (feature, sign) in signs {
        let appears = |features| {
            let generator = Generator::new(Version::LATEST, features).with_percent(features, 80);
            let has_sign = |line: &str| !line.contains(" c\"") && line.replace("nonnull", "").contains(sign);
            (0..60).any(|number| module(&generator, number).to_string().lines().any(has_sign))
        };
        assert!(appears(Features::all()) && !appears(Features::all() - feature), "{feature}");
    }
}

#[test]
fn any_bytes_give_a_valid_module() {
    let short = (0..200).map(|length| entropy(length, 3 * length as usize));
    for bytes in short.chain((0..=255).map(|byte| vec![byte; 3000])) {
        assert!(Case::from_bytes(&bytes).module.function("f0").is_some());
    }
}

#[test]
fn programs_that_are_not_large_are_smaller() {
    let size = |percent| {
        let generator = Generator::default().with_percent(Features::LARGE, percent);
        (0..100).map(|number| instruction_count(&module(&generator, number))).sum::<usize>()
    };
    assert!(4 * size(0) < 3 * size(100));
}

#[test]
fn a_new_flag_or_predicate_counts_as_a_change() {
    let module = |flag, predicate| {
        let body =
            format!("%q = getelementptr {flag} i8, ptr %p, i64 1\n%c = fcmp {predicate} float 1.0, 2.0\nret i1 %c");
        Module::parse(format!("define i1 @f(ptr %p) {{\n{body}\n}}")).unwrap()
    };
    let case = Case::new(module("", "olt"), 1, Search::default());
    for (after, is_changed) in [(module("", "olt"), false), (module("nuw", "olt"), true), (module("", "ole"), true)] {
        assert!(matches!(case.compare(&after), Outcome::Passed { changed } if changed == is_changed), "{after}");
    }
}
