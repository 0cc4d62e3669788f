//! Findings name their pass, and are ready to file. The faulty optimizer is LLVM's `opt` with `sed` after some passes.

use crate::common::Scratch;
use serde_json::Value;

/// `reassociate` is often wrong, and `sink` only in function 5. `bdce` is wrong only after `mem2reg`.
const OPT: &str = r#"#!/bin/sh
edit=
case $* in *print-pipeline*) exec opt-22 "$@";; esac
case $* in *reassociate* | *-O2*) edit='s/icmp slt/icmp sge/;';; esac
case $* in *sink*) edit="$edit"'/@f5(/,/^}/s/^  ret .*/  unreachable/;';; esac
case $* in *mem2reg*bdce*) edit="$edit"'s/ = udiv/ = urem/';; esac
opt-22 -S | sed "$edit"
"#;

const MODULE: &str = "define i1 @f(i32 %x, i32 %y) {
  %q = udiv i32 %x, 3
  %s = add i32 %q, %y
  %c = icmp slt i32 %s, 7
  ret i1 %c
}
";

const LIT_CONFIG: &str = "import lit.formats, os
config.test_format = lit.formats.ShTest()
config.suffixes = ['.ll']
config.environment['PATH'] = os.environ['PATH']
";

fn scratch() -> Scratch {
    let scratch = Scratch::new(MODULE);
    scratch.write("opt-faulty", OPT);
    scratch.run(0, "chmod +x opt-faulty");
    scratch
}

fn json(scratch: &Scratch, name: &str) -> Value {
    serde_json::from_str(&scratch.read(name)).unwrap()
}

/// The values of one key in a list of a record, in order and each once.
fn listed(record: &Value, list: &str, key: &str) -> Vec<String> {
    let values = record[list].as_array().unwrap().iter().map(|it| it[key].as_str().unwrap_or("none").to_owned());
    values.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

#[test]
fn reduce_keeps_the_passes_that_a_failure_needs() {
    let scratch = scratch();
    let commands = [
        ("./opt-faulty -O2", "./opt-faulty -passes=reassociate", Some("reassociate")),
        (
            "./opt-faulty --passes 'adce,mem2reg,dse,bdce,dce' | cat",
            "./opt-faulty -passes='mem2reg,bdce' | cat",
            Some("bdce"),
        ),
        ("opt-22 -S -passes=adce,dse | sed s/udiv/urem/", "opt-22 -S -passes=verify | sed s/udiv/urem/", None),
        ("sed s/udiv/urem/", "sed s/udiv/urem/", None),
    ];
    for (number, (command, shortest, pass)) in commands.into_iter().enumerate() {
        scratch.run(0, &format!("thimble reduce in.ll --timeout 100 --out {number} --against \"{command}\""));
        let finding = json(&scratch, &format!("{number}/wrong-result-reduced-0/finding.json"));
        assert_eq!((finding["command"].as_str(), finding["pass"].as_str()), (Some(shortest), pass));
    }
}

#[test]
fn a_frequent_bug_does_not_hide_a_rare_one_in_another_pass() {
    let scratch = scratch();
    let fuzz = "thimble fuzz --generator 1 --seed 1 --cases 24 --shrink 1 --timeout 100";
    scratch.run(1, &format!("{fuzz} --out out --against './opt-faulty -passes=sink,adce,reassociate,dse'"));
    let record = json(&scratch, "out/campaign.json");
    assert_eq!(listed(&record, "findings", "pass"), ["reassociate", "sink"]);
    assert_eq!(
        listed(&record, "findings", "command"),
        ["./opt-faulty -passes=reassociate", "./opt-faulty -passes=sink"]
    );
    assert_eq!(listed(&record, "causes", "pass"), ["reassociate", "sink"]);
}

#[test]
fn passes_take_turns_whatever_the_shards() {
    let scratch = Scratch::new("");
    let fuzz =
        "thimble fuzz --seed 1 --timeout 100 --against 'opt-22 -S' --each-pass 'sroa,function(adce,simplifycfg)'";
    let said = scratch.run(3, &format!("{fuzz} --cases 64 --out whole")).1;
    assert!(said.contains("too little of function(adce,simplifycfg) was tested: no case was run"), "{said}");
    scratch.run(0, &format!("{fuzz} --cases 140 --out whole"));
    (0..3).for_each(|shard| drop(scratch.run(0, &format!("{fuzz} --cases 140 --shard {shard}/3 --out s/{shard}"))));
    scratch.run(0, "thimble merge s --out merged");
    let turns = json(&scratch, "whole/campaign.json")["turns"].take();
    assert_eq!((&turns, &turns["sroa"]["cases"]), (&json(&scratch, "merged/merged.json")["turns"], &76.into()));
    let refusals = [
        ("'opt-22 -S' --each-pass sroa,nonsense", "with `nonsense`"),
        ("'opt-22 -O2' --each-pass sroa", "no passes yet"),
    ];
    for (flags, message) in refusals {
        assert!(scratch.run(2, &format!("thimble fuzz --out bad --against {flags}")).1.contains(message), "{flags}");
    }
}

#[test]
fn campaigns_with_different_commands_merge() {
    let scratch = Scratch::new("");
    let fuzz = "thimble fuzz --generator 1 --seed 1 --cases 10 --shrink 1";
    for predicate in ["sge", "ult"] {
        scratch.run(1, &format!("{fuzz} --out all/{predicate} --against 'sed s/slt/{predicate}/'"));
    }
    scratch.run(1, "thimble merge all --out merged");
    scratch.run(3, &format!("{fuzz} --shard 1/2 --out all/idle --against cat"));
    let said = scratch.run(1, "thimble merge all --out merged").1;
    assert!(said.starts_with("25 cases") && said.contains("cat: of 2 shards, missing: 0"), "{said}");
    let merged = json(&scratch, "merged/merged.json");
    assert_eq!(listed(&merged, "findings", "command"), ["sed s/slt/sge/", "sed s/slt/ult/"]);
    for name in listed(&merged, "findings", "name") {
        assert_eq!(json(&scratch, &format!("merged/{name}/finding.json"))["name"], name);
    }
    scratch.run(1, "thimble report campaign merged");
    assert!(scratch.run(2, "thimble merge all/sge --out merged").1.contains("another campaign"));
}

#[test]
fn a_lit_test_fails_until_the_bug_is_fixed() {
    let scratch = Scratch::new(
        "@g = global i8 0\ndeclare void @use(<2 x float>)\ndefine { i8, i1 } @f(i8 %x, <2 x float> %v) {\n  %y = add i8 %x, 1\n  \
         store i8 %y, ptr @g\n  %w = fneg <2 x float> %v\n  call void @use(<2 x float> %w)\n  ret { i8, i1 } zeroinitializer\n}\n",
    );
    scratch.write("lit.cfg", LIT_CONFIG);
    let faults = [
        ("sed 's/ = add / = sub /'", "runs the result with lli"),
        ("sed 's/fneg/freeze/'", "runs the result with lli"),
        ("sed 's/ = add i8/ = add nuw i8/' | llvm-as-22", "only refuses the one wrong result"),
        ("awk '/ = add /{exit 1} {print}'", "crashes"),
    ];
    for (number, (fault, scope)) in faults.into_iter().enumerate() {
        scratch.write("pass", fault);
        scratch.run(0, &format!("thimble reduce in.ll --out {number} --against \"sh '$PWD/pass'\""));
        let issue = scratch.run(0, &format!("cat {number}/*/issue.md")).0;
        let parts = [scope, "< before.ll", "define ", "; RUN: ", "thimble 0."];
        assert!(parts.iter().all(|part| issue.contains(part)), "{issue}");
        assert_eq!(["Expected", "Actual", "arguments: "].map(|part| issue.contains(part)), [number < 3; 3], "{issue}");
        let lit = format!("PATH=$(llvm-config-22 --bindir):$PATH; lit -v {number}/*/test.ll");
        assert!(scratch.run(1, &lit).0.contains("FAIL: "), "{fault}");
        scratch.write("pass", "llvm-as-22");
        scratch.run(0, &lit);
    }
}

#[test]
fn a_pass_that_only_feeds_a_faulty_program_is_not_blamed() {
    let scratch = Scratch::new("define i8 @f(i8 %x) {\n  %r = mul i8 %x, 4\n  ret i8 %r\n}\n");
    scratch.run(0, "thimble reduce in.ll --out out --against 'opt-22 -S -passes=instcombine | sed s/shl/lshr/'");
    assert_eq!(json(&scratch, "out/wrong-result-reduced-0/finding.json")["pass"].as_str(), None);
}

#[test]
fn the_mutants_of_one_function_are_blamed_apart() {
    let scratch = scratch();
    scratch.run(0, "mkdir corpus && cp in.ll corpus");
    let fuzz = "thimble fuzz --seed 1 --cases 24 --shrink 1 --timeout 100 --corpus corpus --out out";
    scratch.run(1, &format!("{fuzz} --against './opt-faulty -passes=dce,reassociate,adce'"));
    assert_eq!(listed(&json(&scratch, "out/campaign.json"), "causes", "pass"), ["reassociate"]);
}

#[test]
fn lit_takes_nothing_in_a_module_for_a_directive() {
    let scratch = Scratch::new(MODULE.replace("@f(", "@\"RUN: false CHECK: never WRONG: never #\"("));
    scratch.write("lit.cfg", LIT_CONFIG);
    scratch.write("pass", "sed s/udiv/urem/");
    scratch.run(0, "mkdir corpus && cp in.ll corpus");
    scratch.run(1, "thimble fuzz --seed 1 --cases 4 --shrink 1 --corpus corpus --out out --against \"sh '$PWD/pass'\"");
    let lit = "PATH=$(llvm-config-22 --bindir):$PATH; lit -v out/*/test.ll";
    assert!(scratch.run(1, lit).0.contains("FAIL: "));
    scratch.write("pass", "cat");
    scratch.run(0, lit);
}

#[test]
fn a_hang_that_needs_many_functions_is_a_finding() {
    let scratch = Scratch::new("");
    scratch.write("pass", "cat >module.$$; [ $(grep -c ^define module.$$) -lt 12 ] || exec sleep 100; cat module.$$");
    scratch.run(1, "thimble fuzz --generator 1 --seed 1 --cases 12 --jobs 1 --timeout 1 --out out --against 'sh pass'");
    assert_eq!(listed(&json(&scratch, "out/campaign.json"), "causes", "kind"), ["hang"]);
}

#[test]
fn a_campaign_that_judges_none_of_the_changes_does_not_pass() {
    let undefined = "define float @u(float %x) {\n  %r = fadd float %x, 1.0\n  unreachable\n}\n";
    let scratch =
        Scratch::new((0..4).map(|it| MODULE.replace("@f", &format!("@f{it}"))).collect::<String>() + undefined);
    scratch.run(0, "mkdir corpus && cp in.ll corpus");
    let (out, errors) = scratch.run(3, "thimble fuzz --seed 1 --cases 60 --corpus corpus --against 'sed s/fadd/fsub/'");
    assert!((out + &errors).contains("most cases that the optimizer changed were not judged"));
}
