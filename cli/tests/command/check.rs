//! `thimble check`, as its users run it.

use crate::common::Scratch;

const BEFORE: &str = "
declare void @work(i32)
define void @f(i32 noundef %x) {
entry:
  %small = icmp ult i32 %x, 10
  br i1 %small, label %first, label %join
first:
  call void @work(i32 1)
  br label %join
join:
  %again = icmp ult i32 %x, 10
  br i1 %again, label %second, label %out
second:
  call void @work(i32 2)
  br label %out
out:
  ret void
}
define internal i8 @g() { ret i8 1 }
define i8 @h() { ret i8 2 }
";

fn counts(scratch: &Scratch) -> [u64; 4] {
    ["identical", "proved", "unknown", "refuted"].map(|key| scratch.statistics()[key].as_u64().unwrap())
}

fn check(code: i32, after: &str) -> (Scratch, String) {
    let scratch = Scratch::new(BEFORE);
    scratch.write("after.ll", after);
    let (listing, _) = scratch.run(code, "thimble check in.ll after.ll --stats stats.json");
    (scratch, listing)
}

#[test]
fn llvms_threading_is_proved() {
    let scratch = Scratch::new(BEFORE);
    let (listing, _) =
        scratch.run(0, "thimble check in.ll --against 'opt-22 -passes=jump-threading' -v --stats stats.json");
    assert_eq!(counts(&scratch), [2, 1, 0, 0]);
    assert!(listing.starts_with("@f: proved"), "{listing}");
}

#[test]
fn a_refutation_shows_the_arguments_the_paths_and_the_difference_and_can_be_run_again() {
    let (scratch, listing) = check(1, &BEFORE.replace("%again = icmp ult", "%again = icmp ule"));
    assert_eq!(counts(&scratch), [2, 0, 0, 1]);
    for part in ["the result calls @work(i32 2)", "arguments: %x = 10", "%join  | %join\n  %out   | %second\n"] {
        assert!(listing.contains(part), "{listing}");
    }
    let again = "thimble check in.ll after.ll --inputs found; thimble run after.ll --input found/0.json";
    assert!(scratch.run(0, again).0.contains("@work(i32 2)\n"));
}

#[test]
fn an_unknown_function_names_the_instructions_and_counts_the_runs() {
    let (scratch, listing) = check(3, &BEFORE.replace("call void @work(i32 2)", "call void @work(i32 2) nounwind"));
    assert_eq!(counts(&scratch), [2, 0, 1, 0]);
    assert!(listing.contains("after, in %second: call void @work(i32 2) nounwind"), "{listing}");
    assert!(scratch.statistics()["functions"][0]["agreeing_runs"].as_u64().unwrap() > 10);
}

#[test]
fn added_removed_and_reordered_functions_are_reported() {
    let (g, h) = ("define internal i8 @g() { ret i8 1 }\n", "define i8 @h() { ret i8 2 }\n");
    let (_, listing) =
        check(0, &format!("{h}{}define internal void @new.1() {{ ret void }}", BEFORE.replace(g, "").replace(h, "")));
    assert!(listing.starts_with("@new.1: added\n@g: removed\nthe functions are in another order\n"), "{listing}");
    let (scratch, listing) = check(3, &BEFORE.replace(h, ""));
    assert!(listing.contains("@h is gone, and other modules may need it"), "{listing}");
    assert_eq!(scratch.statistics()["removed"][0], "h");
}

#[test]
fn a_variable_that_no_function_names_must_not_change_either() {
    let scratch = Scratch::new(format!("@exported = global i8 1{BEFORE}"));
    let (listing, _) = scratch.run(3, "sed 's/global i8 1/global i8 2/' in.ll | thimble check in.ll -");
    assert!(listing.contains("the modules differ: @exported differs"), "{listing}");
}

#[test]
fn one_file_has_a_source_and_a_target() {
    let pair = |flag: &str| {
        format!(
            "define i8 @src(i8 %x) {{ %y = add nsw i8 %x, 1 ret i8 %y }}\ndefine i8 @tgt(i8 %x) {{ %y = add {flag} i8 1, %x ret i8 %y }}"
        )
    };
    Scratch::new(pair("")).run(0, "thimble check in.ll");
    assert!(Scratch::new(pair("nuw")).run(1, "thimble check in.ll").0.contains("%x = -1"));
}

#[test]
fn a_check_of_no_function_settles_nothing() {
    let scratch = Scratch::new("define internal i8 @f() { ret i8 1 }");
    scratch.write("none.ll", "declare void @g()");
    for arguments in ["none.ll none.ll", "in.ll none.ll", "in.ll --against 'sed s/@f/@h/'", "in.ll"] {
        assert!(scratch.run(3, &format!("thimble check {arguments}")).0.contains("no function was compared"));
        assert!(scratch.run(3, &format!("thimble report check {arguments}")).1.contains("no function was compared"));
    }
}

#[test]
fn each_source_and_target_needs_its_partner() {
    let check = |code, others: &[(&str, u8)]| {
        let functions = [("src", 0), ("tgt", 0), ("helper", 0)].iter().chain(others);
        let module: String = functions.map(|(name, it)| format!("define i8 @{name}() {{ ret i8 {it} }}\n")).collect();
        Scratch::new(module).run(code, "thimble check in.ll").0
    };
    for (name, partner) in [("src2", "tgt2"), ("tgt2", "src2"), ("x_src", "x_tgt"), ("x_tgt", "x_src")] {
        assert!(check(3, &[(name, 0)]).starts_with(&format!("@{name}: not checked, as @{partner} is not defined")));
        check(0, &[(name, 1), (partner, 1)]);
        check(1, &[(name, 1), (partner, 2), ("tgt3", 0)]);
    }
    check(1, &[("src_size_src", 1), ("src_size_tgt", 2)]);
}

#[test]
fn no_agreeing_run_comes_with_its_reason() {
    let examples = [
        ("%y = udiv i8 %x, 0", "s/udiv i8 %x, 0/urem i8 1, %x/; s/%x)/%x) speculatable/", "the original has undefined"),
        ("%y = add i8 %x, 0", r#"s/%y = .*/%y = call i8 asm "", "=r,0"(i8 %x)/"#, "the result needs what"),
        ("%y = add i8 %x, 0", "s/%x)/%x, i8 %z)/", "the two take or return different types"),
    ];
    for (body, edit, reason) in examples {
        let scratch = Scratch::new(format!("define i8 @f(i8 %x) {{\n{body}\nret i8 %y\n}}"));
        let (listing, _) = scratch.run(3, &format!("sed '{edit}' in.ll | thimble check in.ll -"));
        assert!(listing.contains(&format!("0 runs agreed: {reason}")), "{listing}");
    }
}

#[test]
fn a_function_is_named_in_any_spelling() {
    let scratch = Scratch::new(r#"define i8 @"caf\C3\A9"() { ret i8 1 }"#);
    for command in ["check in.ll in.ll", "run in.ll", "ranges in.ll", "report opt in.ll", "report check in.ll in.ll"] {
        for name in [r"caf\C3\A9", r#"@"caf\c3\a9""#, "café"] {
            scratch.run(0, &format!("thimble {command} --function '{name}'"));
        }
    }
}

#[test]
fn a_refutation_shows_what_was_loaded_and_can_be_run_again() {
    let body = "%q = getelementptr i8, ptr %p, i64 400  %v = load i32, ptr %q  %c = icmp slt i32 %v, 5  ret i1 %c";
    let scratch = Scratch::new(format!("define i1 @f(ptr %p) {{ {body} }}"));
    let (listing, _) = scratch.run(1, "thimble check in.ll --against 'sed s/slt/ult/' --inputs found");
    assert!(
        ["400", "464"].iter().any(|at| listing.contains(&format!("loaded from object 0 + {at}: i32 -"))),
        "{listing}"
    );
    assert_eq!(scratch.run(0, "thimble run in.ll --input found/0.json").0, "@f returns i1 true\n");
}

#[test]
fn bad_input_gets_exit_2_and_its_cause() {
    let scratch = Scratch::new(BEFORE);
    scratch.write("cut.ll", &BEFORE[..120]);
    let lines = [
        ("thimble check in.ll cut.ll", "cut.ll:"),
        ("thimble check missing.ll in.ll", "cannot read missing.ll"),
        ("thimble check - - <in.ll", "only one of"),
        ("thimble check in.ll in.ll --function k", "@k is not defined"),
        ("thimble check in.ll --against 'echo no >&2; false'", "no"),
        ("thimble check in.ll --against 'sleep 60' --timeout 0.1", "did not end"),
    ];
    for (line, cause) in lines {
        let (_, message) = scratch.run(2, line);
        assert!(message.contains(cause), "{line}: {message}");
    }
}

#[test]
fn a_campaign_can_ask_for_proofs() {
    // The attribute does not affect any run of the interpreter, but nothing justifies it, so no proof exists.
    let scratch = Scratch::new("");
    scratch.write("promise.sh", r"sed 's/^\( *call void @[a-z].*)\)$/\1 nofree/'");
    let campaign = "thimble fuzz --against 'sh promise.sh' --cases 6 --jobs 1";
    scratch.run(3, &format!("{campaign} --out runs"));
    scratch.run(1, &format!("{campaign} --out proofs --prove"));
    assert!(scratch.run(0, "ls proofs").0.contains("unproved"));
    scratch.run(3, "thimble fuzz --against cat --cases 6 --prove --out same");
}
