//! `thimble merge` as a user runs it.

use crate::common::Scratch;
use serde_json::{Value, json};

const FAULTY: &str = "--generator 1 --shrink 1 --against \"sed 's/icmp slt/icmp sle/'\"";
/// It changes each function that branches, so that a shard of one case has tested something.
const HARMLESS: &str = "--against \"sed 's/^  br /  freeze i1 true\\n&/'\"";

fn json(scratch: &Scratch, name: &str) -> Value {
    serde_json::from_str(&scratch.read(name)).unwrap()
}

#[test]
fn shards_add_up_to_the_whole_and_keep_the_smallest_of_like_findings() {
    let scratch = Scratch::new("");
    let crashes = "--against 'm=$(cat); case $m in *\" xor \"*) exit 9;; esac; printf %s \"$m\"'";
    for (out, shard) in [("whole", "0/1"), ("shards/even", "0/2"), ("shards/odd", "1/2")] {
        scratch.run(1, &format!("thimble fuzz --seed 3 --cases 16 --shard {shard} --out {out} {crashes}"));
    }
    let said = scratch.run(1, "thimble merge shards/odd shards --out merged").1;
    assert!(said.contains("16 cases") && said.contains("1 finding\n") && !said.contains("shards,"), "{said}");
    let (merged, whole) = (json(&scratch, "merged/merged.json"), json(&scratch, "whole/campaign.json"));
    for key in ["origin", "tally", "coverage", "causes"] {
        assert_eq!(merged[key], whole[key], "{key}");
    }
    assert_eq!(merged["coverage"]["xor"]["failed"], merged["tally"]["failed"]);
    let own = |shard| json(&scratch, &format!("shards/{shard}/campaign.json"))["findings"][0].take();
    let smallest =
        ["even", "odd"].map(own).into_iter().min_by_key(|it| (it["instructions"].as_u64(), it["case"].as_u64()));
    assert_eq!(merged["findings"], json!([smallest]));
    assert!(
        scratch.read(&format!("merged/{}/before.ll", merged["findings"][0]["name"].as_str().unwrap())).contains("xor")
    );
}

#[test]
fn missing_and_unfinished_shards_are_named() {
    let scratch = Scratch::new("");
    let fuzz = |index, cases| {
        scratch.run(0, &format!("thimble fuzz --seed 1 --cases {cases} --shard {index}/6 --out s/{index} {HARMLESS}"))
    };
    for (index, cases) in [(1, 12), (2, 6), (5, 12)] {
        fuzz(index, cases);
    }
    scratch.run(0, "sed -i 's/\"complete\": true/\"complete\": false/' s/5/campaign.json");
    let said = scratch.run(3, "thimble merge s --out s/merged").1;
    assert!(said.contains("of 6 shards, missing: 0,3-4\nof 6 shards, unfinished: 2,5\n"), "{said}");
    assert_eq!(json(&scratch, "s/merged/merged.json")["missing"], json!([[0, 0], [3, 4]]));
    (0..6).for_each(|index| drop(fuzz(index, 12)));
    assert!(scratch.run(0, "thimble merge s --out s/merged").1.starts_with("12 cases"));
}

#[test]
fn what_is_not_of_one_campaign_is_refused() {
    let scratch = Scratch::new("");
    for (out, flags) in [("first", "1 --shard 0/2"), ("seed", "2 --shard 1/2"), ("count", "1 --shard 1/3")] {
        scratch.run(0, &format!("thimble fuzz --cases 2 --out {out} {HARMLESS} --seed {flags}"));
    }
    let edits = [
        ("version", "s/\"generator\": \"/&9/; s,0/2,1/2,"),
        ("twin", ""),
        ("format", "s/\"format\": 1/\"format\": 99/"),
        ("cut", "$d"),
    ];
    for (out, edit) in edits {
        scratch.run(0, &format!("cp -r first {out} && sed -i '{edit}' {out}/campaign.json"));
    }
    scratch.run(0, "mkdir empty");
    let refusals = [
        ("seed", "the seed `2`"),
        ("count", "the shard count"),
        ("version", "generator 9"),
        ("twin", "both shard 0/2"),
        ("format", "format 99"),
        ("cut", "is no record of a campaign"),
        ("empty", "no campaign.json"),
        ("absent", "cannot read absent"),
    ];
    for (other, message) in refusals {
        let said = scratch.run(2, &format!("thimble merge first {other} --out merged")).1;
        assert!(said.contains(message) && !scratch.path("merged").exists(), "{said}");
    }
    assert!(scratch.run(2, "thimble merge first --out seed").1.contains("holds a campaign"));
    scratch.run(3, "thimble merge first --out merged");
    assert!(scratch.run(2, "thimble merge seed --out merged").1.contains("another campaign"));
}

#[test]
fn merging_again_loses_no_finding() {
    let scratch = Scratch::new("");
    scratch.run(1, &format!("thimble fuzz --seed 1 --cases 40 --shard 0/2 --out even {FAULTY}"));
    scratch.run(3, &format!("thimble fuzz --seed 1 --cases 1 --shard 1/2 --out odd {FAULTY}"));
    scratch.run(1, "thimble merge even odd --out merged");
    let record = scratch.read("merged/merged.json");
    assert!(scratch.run(2, "thimble merge odd --out merged").1.contains("findings that these shards lack"));
    scratch.run(0, "sed -i 's,\"name\": \",&../,' even/campaign.json");
    assert!(scratch.run(2, "thimble merge even odd --out merged").1.contains("bad name"));
    assert_eq!(scratch.read("merged/merged.json"), record);
}

#[test]
fn a_merge_grows_by_a_shard_that_had_more_time() {
    let scratch = Scratch::new("");
    scratch.run(0, &format!("thimble fuzz --seed 1 --cases 2 {HARMLESS} --shard 1/2 --out s/1"));
    scratch.run(3, "thimble merge s --out merged");
    scratch.run(0, &format!("thimble fuzz --seed 1 --cases 2 {HARMLESS} --shard 0/2 --out s/0 --timeout 9"));
    scratch.run(0, "thimble merge s --out merged");
}

#[test]
fn a_campaign_does_not_overwrite_a_merge() {
    let scratch = Scratch::new("");
    scratch
        .run(0, &format!("thimble fuzz --seed 1 --cases 2 {HARMLESS} --out whole && thimble merge whole --out merged"));
    assert!(
        scratch.run(2, &format!("thimble fuzz --cases 2 {HARMLESS} --out merged")).1.contains("holds merged shards")
    );
}

#[test]
fn resuming_restores_a_finding_that_was_lost() {
    let scratch = Scratch::new("");
    let fuzz = format!("thimble fuzz --seed 1 --cases 40 --shard 0/2 --out even {FAULTY}");
    scratch.run(1, &fuzz);
    scratch.run(0, "mkdir lost && mv even/*-* lost");
    let said = scratch.run(2, "thimble merge even --out merged").1;
    assert!(said.contains("resume") && !scratch.path("merged").exists(), "{said}");
    scratch.run(1, &fuzz);
    scratch.run(0, "diff -r -x campaign.json lost even");
    scratch.run(1, "thimble merge even --out merged");
}

#[test]
fn a_finding_of_another_campaign_is_not_replaced_by_its_namesake() {
    let scratch = Scratch::new("");
    scratch.run(1, &format!("thimble fuzz --seed 1 --cases 10 --out first {FAULTY}"));
    scratch.run(1, &format!("thimble fuzz --seed 1 --cases 10 --out second {}", FAULTY.replace("sed", "sed -e")));
    scratch.run(0, "mkdir kept && cp -r first/*-* kept");
    assert!(scratch.run(2, "thimble merge second --out kept").1.contains("would be replaced"));
    scratch.run(0, "diff -r -x campaign.json first kept");
}
