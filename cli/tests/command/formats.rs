//! Opens a sample of each stored format. The samples are what a release wrote, and are never edited.

use std::path::Path;

use crate::common::Scratch;
use thimble_fuzz::campaign::Record;
use thimble_fuzz::{Finding, Stored};
use thimble_proofs::precision::Table;
use thimble_validate::Trial;

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples");
const FAULTY: &str = "sed 's/icmp slt/icmp ult/'";

fn scratch() -> Scratch {
    let scratch = Scratch::new("");
    scratch.run(0, &format!("cp -r '{SAMPLES}'/. ."));
    scratch
}

/// Whether a file keeps all its contents when it is read and written back.
fn opens_whole<T: Stored>(name: &str) -> bool {
    fn contains(new: &serde_json::Value, old: &serde_json::Value) -> bool {
        match old {
            serde_json::Value::Object(keys) => keys.iter().all(|(key, old)| contains(&new[key], old)),
            serde_json::Value::Array(items) => items.iter().enumerate().all(|(index, old)| contains(&new[index], old)),
            _ => new == old,
        }
    }
    let path = Path::new(SAMPLES).join(name);
    let [old, new] = [std::fs::read_to_string(&path).unwrap(), T::load(&path).unwrap().to_json()];
    contains(&serde_json::from_str(&new).unwrap(), &serde_json::from_str(&old).unwrap())
}

#[test]
fn a_campaign_and_its_finding_open() {
    assert!(opens_whole::<Record>("campaign-1/campaign.json"));
    assert!(opens_whole::<Finding>("campaign-1/wrong-result-9/finding.json"));
    assert!(opens_whole::<Trial>("campaign-1/wrong-result-9/input.json"));
    assert!(opens_whole::<Trial>("input-2/input.json"));
    let scratch = scratch();
    scratch.run(1, "thimble merge campaign-1 --out again");
    scratch.run(1, "thimble report campaign campaign-1");
    assert!(scratch.read("again/merged.json").contains("wrong-result-9"));
    let run =
        |file: &str| scratch.run(0, &format!("cd campaign-1/wrong-result-9; thimble run {file} --input input.json")).0;
    assert_ne!(run("before.ll"), run("after.ll"));
}

#[test]
fn a_baseline_still_knows_its_failures() {
    let scratch = scratch();
    scratch.run(0, &format!("thimble gate --against \"{FAULTY}\" --baseline baseline-1.json"));
    scratch.run(1, &format!("thimble gate --against \"{FAULTY}\" --seed 1 --cases 30"));
}

#[test]
fn a_baseline_keeps_its_generator_until_it_is_given_another() {
    let (scratch, gate) = (scratch(), format!("thimble gate --against \"{FAULTY}\" --baseline baseline-1.json"));
    assert!(scratch.run(2, &format!("{gate} --generator 2")).1.contains("is for generator 1"));
    for (flags, version) in [("", 1), ("--generator 2", 2), ("", 2)] {
        scratch.run(0, &format!("{gate} --update {flags} && {gate}"));
        assert!(scratch.read("baseline-1.json").contains(&format!("\"generator\": {version},")));
    }
}

#[test]
fn statistics_can_be_compared() {
    let scratch = scratch();
    let (rows, _) = scratch.run(0, "thimble opt story.ll --passes none --stats none.json -o /dev/null; thimble compare statistics-1.json none.json");
    assert!(rows.contains("2 -> 0") && rows.contains("correlated"), "{rows}");
}

#[test]
fn a_table_of_precision_opens() {
    let text = scratch().read("precision-1.tsv");
    assert_eq!(text.parse::<Table>().unwrap().to_string(), text);
}

#[test]
fn a_later_version_is_refused() {
    let scratch = scratch();
    scratch.write("later.json", scratch.read("baseline-1.json").replace("\"format\": 1", "\"format\": 2"));
    assert!(scratch.run(2, "thimble gate --against cat --baseline later.json").1.contains("format 2"));
}

#[test]
fn files_open_with_a_byte_order_mark_and_crlf() {
    let scratch = scratch();
    for name in ["baseline-1.json", "campaign-1/campaign.json", "campaign-1/wrong-result-9/input.json"] {
        scratch.write(name, as_on_windows(&scratch.read(name)));
    }
    scratch.run(0, &format!("thimble gate --against \"{FAULTY}\" --baseline baseline-1.json"));
    scratch.run(1, "thimble report campaign campaign-1");
    let table = scratch.read("precision-1.tsv");
    assert_eq!(as_on_windows(&table).parse::<Table>().unwrap().to_string(), table);
}

fn as_on_windows(text: &str) -> String {
    format!("\u{FEFF}{}", text.replace('\n', "\r\n"))
}

#[test]
fn a_baseline_is_updated_through_its_link() {
    let scratch = scratch();
    scratch.run(0, "ln -s baseline-1.json link.json");
    scratch.run(0, &format!("thimble gate --against \"{FAULTY}\" --baseline link.json --update --cases 29"));
    assert!(scratch.path("link.json").is_symlink() && scratch.read("baseline-1.json").contains("\"cases\": 29"));
}

#[test]
fn a_report_shows_a_finding_whose_module_cannot_be_read() {
    let scratch = scratch();
    scratch.write("campaign-1/wrong-result-9/before.ll", "what the reader crashed on");
    scratch.run(1, "thimble report campaign campaign-1");
    scratch.run(1, "rm -r campaign-1/wrong-result-9; thimble report campaign campaign-1");
}

#[test]
fn a_campaign_without_an_identity_resumes_and_keeps_its_findings() {
    let scratch = scratch();
    scratch.run(1, &format!("thimble fuzz --against \"{FAULTY}\" --cases 60 --out campaign-1"));
    assert!(scratch.read("campaign-1/campaign.json").contains("\"identity\""));
    scratch.run(0, &format!("diff -r campaign-1/wrong-result-9 '{SAMPLES}/campaign-1/wrong-result-9'"));
}

#[test]
fn a_campaign_on_a_corpus_resumes_with_the_functions_that_it_began_with() {
    let scratch = scratch();
    let fuzz = "cd corpus-1; thimble fuzz --seed 1 --cases 40 --corpus corpus --against \"sed 's/add nsw/add/'\"";
    assert!(scratch.run(0, &format!("{fuzz} --out fresh")).1.contains("4 functions to mutate"));
    for shard in 0..2 {
        let said = scratch.run(0, &format!("{fuzz} --shard {shard}/2 --out shard-{shard}")).1;
        assert!(said.contains("2 functions to mutate") && said.contains("after 5 cases"), "{said}");
    }
    scratch.run(0, "thimble merge corpus-1/shard-0 corpus-1/shard-1 --out joined");
    let merged: serde_json::Value = serde_json::from_str(&scratch.read("joined/merged.json")).unwrap();
    // What the release that stored the shards counts in these 40 cases.
    let counts = ["add", "icmp", "ret"].map(|name| merged["coverage"][name]["cases"].as_u64().unwrap());
    assert_eq!((counts, merged["tally"]["changed"].as_u64()), ([15, 17, 40], Some(8)));
    scratch.run(2, &format!("sed -i 's/, 7/, 8/' corpus-1/corpus/names.ll; {fuzz} --shard 0/2 --out shard-0"));
}

#[test]
fn a_campaign_that_passed_over_results_that_cannot_be_run_is_judged_again() {
    let scratch = scratch();
    let fuzz = "cd lenient-1; thimble fuzz --cases 12 --shrink 1 --against 'sed -f pass.sed' --out campaign";
    scratch.run(1, fuzz);
    let record = Record::load(&scratch.path("lenient-1/campaign/campaign.json")).unwrap();
    let kinds: Vec<_> = record.findings.iter().map(|finding| finding.kind.name()).collect();
    assert_eq!((record.tally.cases, kinds), (12, vec!["wrong-result", "unrunnable"]));
    scratch.run(1, fuzz);
    scratch.run(0, &format!("diff -r -x campaign.json -x 'unrunnable-*' lenient-1 '{SAMPLES}/lenient-1'"));
}

#[test]
fn an_input_of_format_2_means_what_it_did() {
    let scratch = Scratch::new(include_str!("../samples/input-2/in.ll"));
    scratch.write("input.json", include_str!("../samples/input-2/input.json"));
    let printed = scratch.run(0, "thimble run in.ll --input input.json").0;
    assert!(printed.contains("@use(i32 4320)") && printed.contains("does not return"), "{printed}");
}
