//! Commands as users type them. Expanding one runs LLVM's `opt`.

use thimble_pipeline::{OptCommand, Pipeline, pass_name};

fn parsed(text: &str) -> OptCommand {
    OptCommand::parse(text).unwrap_or_else(|| panic!("no opt in {text}"))
}

#[test]
fn only_the_pipeline_of_a_command_changes() {
    let commands = [
        ("opt-22 -S -passes=a,b -x", "opt-22 -S -passes=b -x"),
        ("opt --passes 'a,f<x;y>(g(b<p=1;q>))' 2>>log", "opt -passes='f<x;y>(g(b<p=1;q>))' 2>>log"),
        (r#""my dir/opt" -p "a,"b\<c\>"#, r#""my dir/opt" -passes='b<c>'"#),
        (
            "cd 'a;b'; X=$(y | z) timeout 5 ${OPT} -passes=a,b|cat # opt -O2",
            "cd 'a;b'; X=$(y | z) timeout 5 ${OPT} -passes=b|cat # opt -O2",
        ),
        (
            "opt -O2 | opt -load-pass-plugin=./p.so -passes=b",
            "opt -passes=verify | opt -load-pass-plugin=./p.so -passes=b",
        ),
        ("(opt -passes=c -passes=a,b) | opt -passes=verify", "(opt -passes=b ) | opt -passes=verify"),
    ];
    for (text, without_first) in commands {
        assert_eq!(parsed(text).keeping(|number| number > 0).to_string(), without_first);
    }
}

#[test]
fn other_commands_have_no_passes() {
    let commands = [
        "thimble opt - --passes thread",
        "timeout 5 thimble opt - --passes thread",
        "wasm-opt -O2",
        "./my-pass | opt -passes=verify",
        "echo 'opt -O2'",
        "opt -passes='a",
        "opt -passes='f(a'",
        "opt -O2 <<END",
        "> x",
    ];
    commands.into_iter().for_each(|text| assert_eq!(OptCommand::parse(text), None, "{text}"));
}

#[test]
fn a_pass_is_blamed_unasked_only_if_nothing_else_runs() {
    assert_eq!(parsed("opt -S -passes='loop(licm<x>)'").sole_pass().map(pass_name), Some("licm"));
    for text in ["opt -O2", "opt -passes=a,b", "opt -passes=a | sed s/a/b/", "opt -passes=$ALL", "opt -S"] {
        assert_eq!(parsed(text).sole_pass(), None, "{text}");
    }
}

#[test]
fn bad_pipelines_are_refused() {
    for text in ["", "a,,b", "f(a", "a)", "f(a)b", "a<b", "a>", &"f(".repeat(100_000)] {
        assert!(text.parse::<Pipeline>().is_err(), "{text:.20}");
    }
}

#[test]
fn llvm_spells_out_levels_and_adaptors() {
    let level = parsed("opt-22 -S -O2").expand();
    assert!(level.passes().count() > 80 && level.passes().any(|pass| pass_name(pass) == "loop-vectorize"));
    let in_pipe = parsed("P='default<O2>'; cat | opt-22 --passes \"$P\" 2>&1 | false").expand();
    assert!(in_pipe.passes().eq(level.passes()));
    // Without its adaptors, this list would not be valid once `sroa` is gone.
    let nested = parsed("opt-22 -passes=sroa,loop-deletion,adce").expand().keeping(|number| number > 0);
    assert_eq!(nested.to_string(), "opt-22 -passes='function(loop(loop-deletion),adce)'");
    let unknown = parsed("opt-22 -passes='mine,default<O1>'").expand();
    assert!(unknown.passes().next() == Some("mine") && unknown.passes().count() > 50);
}

#[test]
fn shrinking_keeps_just_what_is_needed() {
    let filler = |count| vec!["x<y>"; count].join(",");
    let command = parsed(&format!("opt -passes='{},f<o>(a<p;q;r>,{},g(b)),{}'", filler(40), filler(40), filler(40)));
    let mut tests = 0;
    let holds = &mut |command: &OptCommand| {
        tests += 1;
        ["q", "g(b)"].iter().all(|part| command.to_string().contains(part))
    };
    assert_eq!(command.shrink(holds).simplify(holds).to_string(), "opt -passes='a<q>,g(b)'");
    assert!(tests < 60, "{tests}");
}
