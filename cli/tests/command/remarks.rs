//! What `thimble opt --remarks` says, as LLVM's tools show it.

use crate::common::Scratch;

const MODULE: &str = "
declare void @g(i8)
define void @f(i8 noundef %x) {
entry:
  %low = and i8 %x, 1
  %small = icmp ult i8 %low, 2
  br i1 %small, label %choose, label %done
choose:
  switch i8 %low, label %done [i8 1, label %one  i8 7, label %seven]
one:
  call void @g(i8 1)
  br label %done
seven:
  call void @g(i8 7)
  br label %done
done:
  ret void
}
";

/// The arguments of each remark of a kind, joined as `opt-viewer.py` joins them.
fn sentences(module: &str, flags: &str, kind: &str) -> Vec<String> {
    let scratch = Scratch::new(module);
    scratch.run(0, &format!("thimble opt in.ll {flags} --remarks out.yaml"));
    scratch.run(0, "llvm-remarkutil-22 yaml2bitstream out.yaml -o out.bin");
    let sentence = |remark: &str| {
        let arguments = remark.lines().filter_map(|line| line.strip_prefix("  - ")?.split_once(": '"));
        arguments.map(|(_, value)| value.trim_end_matches('\'')).collect()
    };
    scratch.read("out.yaml").split("--- !").filter(|remark| remark.starts_with(kind)).map(sentence).collect()
}

#[test]
fn vrp_tells_of_each_rewrite() {
    assert_eq!(
        sentences(MODULE, "--passes vrp --no-check", "Passed\nPass: vrp"),
        [
            "replaced %small by true; not checked",
            "pruned the switch of %choose to %done or %one, as %low is none of the cases or 1; not checked",
            "folded the branch of %entry to %choose, as it tests the constant true; not checked",
        ]
    );
    assert!(sentences(MODULE, "--passes vrp", "Passed")[0].starts_with("replaced %small by true; proved from "));
}

#[test]
fn a_thread_is_told_in_a_sentence() {
    let told = sentences(include_str!("../../../examples/correlated.ll"), "--passes thread --no-check", "Passed");
    assert!(
        told.contains(&"threaded %call_foo -> %second to %done, as %b is true; not checked".to_owned()),
        "{told:?}"
    );
}
