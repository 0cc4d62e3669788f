//! DOT as Graphviz reads it, and the files of `thimble report`. `page/tests` has what a browser makes of those.

use crate::common::Scratch;
use serde_json::Value;

const STORY: &str = include_str!("../samples/story.ll");
const MARKUP: &str = include_str!("../samples/markup.ll");

/// What Graphviz draws for the one graph that a command writes.
fn drawn(scratch: &Scratch, command: &str) -> Value {
    serde_json::from_str(&scratch.run(0, &format!("{command} >out.dot && dot -Tjson out.dot")).0).unwrap()
}

fn lines(object: &Value) -> Vec<&str> {
    object["_ldraw_"].as_array().into_iter().flatten().filter_map(|step| step["text"].as_str()).collect()
}

fn nodes(graph: &Value) -> impl Iterator<Item = &Value> {
    graph["objects"].as_array().unwrap().iter().filter(|object| object["shape"] == "box")
}

#[test]
fn opt_draws_both_sides_and_marks_the_thread() {
    let scratch = Scratch::new(STORY);
    let graph = drawn(&scratch, "thimble opt in.ll --passes thread -o drawn.ll --dot -");
    let marked: Vec<_> = nodes(&graph).filter(|node| node["penwidth"].is_string()).map(|node| lines(node)[0]).collect();
    assert_eq!(marked, ["%call_foo:", "%second:", "%done:", "%call_foo:", "%done:"]);
    assert_eq!(graph["edges"].as_array().unwrap().iter().filter(|edge| edge["penwidth"].is_string()).count(), 3);
    assert_eq!(scratch.run(0, "thimble opt in.ll --passes thread").0, scratch.read("drawn.ll"));
}

#[test]
fn ranges_draws_what_is_known_in_blocks_and_along_a_path() {
    let scratch = Scratch::new(STORY);
    let graph = drawn(&scratch, "thimble ranges in.ll --dot --function threaded");
    assert!(nodes(&graph).any(|node| lines(node).contains(&"  ; %x is [20, 2147483646]")));
    let graph = drawn(&scratch, "thimble ranges in.ll --dot --function simplified --path entry,loop,loop");
    let last = lines(nodes(&graph).nth(2).unwrap());
    assert!(last.contains(&"  %next = add i32 %i, 1  ; 2") && last.contains(&"  ; to %done: never taken"), "{last:?}");
}

#[test]
fn names_stay_text_in_dot() {
    let scratch = Scratch::new(MARKUP);
    let listing = scratch.run(0, "thimble ranges in.ll").0;
    let graph = drawn(&scratch, "thimble ranges in.ll --dot");
    assert!(listing.starts_with(&format!("=== {} ===", lines(&graph)[0])), "{:?}", lines(&graph));
    assert_eq!(nodes(&graph).count(), 5);
    for lines in nodes(&graph).map(lines) {
        assert!(listing.contains(&lines[0][1..]) && listing.contains(lines[lines.len() - 1]), "{lines:?}");
    }
}

#[test]
fn a_report_is_the_same_on_any_number_of_jobs() {
    let scratch = Scratch::new(STORY);
    scratch.run(0, "thimble report opt in.ll -j 1 && thimble report opt in.ll -j 3 -o - | cmp - report.html");
}

#[test]
fn a_file_is_quoted_only_with_its_checksum_or_by_request() {
    let scratch = Scratch::new("");
    let is_quoted = |fields: &str, flags: &str| {
        scratch.write("in.ll", STORY.replace(r#"directory: """#, &format!(r#"directory: ""{fields}"#)));
        let unpack =
            "grep -oE 'H4sI[A-Za-z0-9+/=]+' report.html | while read -r it; do echo $it | base64 -d | gunzip; done";
        let page = scratch.run(0, &format!("thimble report opt in.ll {flags} && {unpack}")).0;
        assert!(page.contains("story.c:2"));
        page.contains("confidential")
    };
    for kind in ["MD5", "SHA1", "SHA256"] {
        scratch.write("story.c", "\nconfidential\n");
        let sum = scratch.run(0, &format!("{}sum story.c | cut -d ' ' -f 1", kind.to_lowercase())).0;
        let fields = format!(r#", checksumkind: CSK_{kind}, checksum: "{}""#, sum.trim());
        assert!(is_quoted(&fields, ""), "{kind}");
        scratch.write("story.c", "other\nconfidential\n");
        assert!(!is_quoted(&fields, ""), "{kind}");
    }
    assert!(!is_quoted("", "") && is_quoted("", "--source ."));
}

#[test]
fn bad_input_leaves_no_old_report() {
    let scratch = Scratch::new(STORY);
    scratch.write("bad.ll", "define");
    let refusals = [
        ("opt bad.ll", "bad.ll:1"),
        ("opt in.ll --function absent", "no function @absent"),
        ("opt in.ll --source absent", "is no folder"),
        ("check in.ll absent.ll", "cannot read absent.ll"),
        ("campaign .", "no campaign"),
    ];
    for (arguments, message) in refusals {
        let said = scratch.run(2, &format!("echo stale > report.html; thimble report {arguments}")).1;
        assert!(said.contains(message) && !scratch.path("report.html").exists(), "{said}");
    }
}

#[test]
fn merged_shards_of_format_1_are_read() {
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/merged");
    let said = Scratch::new("").run(1, &format!("thimble report campaign '{sample}'")).1;
    assert!(said.starts_with("8 cases") && said.contains("1 finding\n") && said.contains("missing: 2"), "{said}");
}
