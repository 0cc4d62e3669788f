//! `thimble prove --code` and `thimble gate --code`. The manual runs the worked examples.

use crate::common::Scratch;

/// Unsigned intervals of 8 bits.
const INTERVALS: &str = "#include <stdbool.h>\n#include <stdint.h>\n#include <stdlib.h>\n#include <string.h>
typedef struct { uint8_t low, high; } Fact;
const unsigned long thimble_size = sizeof(Fact);
bool thimble_valid(const Fact *f) { return f->low <= f->high; }
bool thimble_holds(const Fact *f, uint8_t x) { return f->low <= x && x <= f->high; }
static const Fact ANY = {0, 255};
";

/// Operators with two operands, of which each case takes one, so that one file holds many cases.
const OPERATORS: &str = "add sub and or xor umin umax smin smax uadd_sat usub_sat sadd_sat ssub_sat add_nuw add_nsw \
                         sub_nuw sub_nsw or_disjoint shl lshr ashr mul udiv urem";

fn scratch(source: &str) -> Scratch {
    let scratch = Scratch::new("");
    scratch.write("in.c", format!("{INTERVALS}{source}"));
    scratch
}

/// Each function's verdict must start with what is expected of it, and contain what follows a `*` in that.
#[track_caller]
fn assert_verdicts(scratch: &Scratch, file: &str, expected: &[(&str, &str)]) {
    let output =
        scratch.shell(&format!("thimble prove --jobs 1 --budget 30 --out out --code {file}")).output().unwrap();
    let (listing, messages) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    let verdicts: Vec<_> = listing.lines().filter(|line| !line.starts_with(' ')).collect();
    assert_eq!(verdicts.len(), expected.len(), "{listing}{messages}");
    let is_right = |(line, (_, expected)): &(&&str, &(&str, &str))| {
        let (start, rest) = expected.split_once('*').unwrap_or((expected, ""));
        line.split_once("  ").unwrap().1.trim().strip_prefix(start).is_some_and(|it| it.contains(rest))
    };
    let wrong: Vec<_> = verdicts.iter().zip(expected).filter(|pair| !is_right(pair)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// Each body runs after `*r = ANY`, which is sound, so only the body can spoil the verdict.
#[track_caller]
fn assert_bodies(helpers: &str, cases: &[(&str, &str)]) {
    let function = |(name, (body, _)): (&str, &(&str, &str))| {
        format!("void thimble_{name}(Fact *r, const Fact *a, const Fact *b) {{ *r = ANY; {body} }}\n")
    };
    let functions: String = OPERATORS.split(' ').zip(cases).map(function).collect();
    assert_verdicts(&scratch(&format!("{helpers}\n{functions}")), "in.c", cases);
}

#[test]
fn undefined_behaviour_is_a_fault_even_if_its_result_is_unused() {
    assert_bodies(
        "static const uint8_t TABLE[200] = {1, 2, 3};",
        &[
            ("(void)(INT32_MAX - 254 + a->high);", "refuted: undefined behaviour at in.c:11*overflow"),
            ("(void)(INT32_MAX - 255 + a->high);", "proved"),
            ("(void)(1u << a->high % 33);", "refuted: undefined behaviour"),
            ("(void)(1u << a->high % 32);", "proved"),
            ("(void)(1 / a->low);", "refuted: undefined behaviour"),
            ("(void)__builtin_clz(a->high);", "refuted: undefined behaviour"),
            ("r->low = TABLE[a->low] & 0;", "refuted: undefined behaviour"),
            ("r->low = TABLE[a->low % 200] > 3;", "proved"),
            ("r->low = TABLE[a->low % 200] > 2;", "refuted: the result does not allow 0"),
            ("r[1] = ANY;", "refuted: undefined behaviour*outside"),
            ("const Fact *p; { Fact inner = ANY; p = &inner; } *r = *p;", "refuted"),
            ("int x; if (a->low) x = 1; if (x) r->low = 0;", "refuted: undefined behaviour*undef"),
            ("int x; if (a->low) x = 1; if (a->low && x) r->low = 0;", "proved"),
            ("uint8_t x; r->low = x ^ x;", "refuted"),
            ("struct { unsigned p : 3, q : 5; } s; s.q = 0; r->low = s.q;", "proved"),
            ("struct { unsigned p : 3, q : 5; } s; s.q = 0; r->low = s.p;", "refuted"),
            ("if (a->low == 77 && b->high == 99) abort();", "refuted: a call of `abort`"),
            ("if (a->low > a->high) abort();", "proved"),
            ("if (a->low == 9) __builtin_unreachable();", "refuted: undefined behaviour"),
        ],
    );
}

#[test]
fn loops_calls_and_memory_are_followed() {
    assert_bodies(
        "static int depth(uint8_t x) { return x ? 1 + depth(x >> 1) : 0; }
         static int zero(void) { return 0; } static int one(void) { return 1; }",
        &[
            ("int n = 0; for (uint8_t x = a->high; x; x >>= 1) n++; r->low = n > 8;", "proved"),
            ("int n = 0; for (uint8_t x = a->high; x; x >>= 1) n++; r->low = n > 7;", "refuted"),
            ("r->low = depth(a->high) > 8;", "proved"),
            ("r->low = depth(a->high) > 7;", "refuted"),
            ("while (a->low == 5) {}", "refuted: an endless loop"),
            ("r->low = (a->low > a->high ? one : zero)();", "proved"),
            ("r->low = (a->low == a->high ? one : zero)();", "refuted"),
            ("uint8_t t[4] = {0}; t[a->low & 3] = 1; r->low = t[~a->low & 3];", "proved"),
            ("uint8_t t[4] = {0}; t[a->low & 3] = 1; r->low = t[b->low & 3];", "refuted"),
            ("Fact t = {1, 1}, *p = a->low & 1 ? &t : r; memcpy(p, &ANY, sizeof t);", "proved"),
            ("Fact t = {1, 1}, *p = a->low & 1 ? r : &t; memset(p, 0, sizeof t);", "refuted"),
            (
                "switch (a->low) { case 1: case 2: r->low = a->low > 2; break; default: r->low = a->low == 2; }",
                "proved",
            ),
        ],
    );
}

#[test]
fn what_is_not_modelled_is_never_proved() {
    assert_bodies(
        "static int calls; __attribute__((weak)) int weak(void) { return 0; }
         static void both(uint8_t *restrict p, uint8_t *restrict q) { *p = 0; *q = 0; }
         __attribute__((const)) static int peek(const Fact *f) { return f->low; }",
        &[
            ("if (calls++ > 5) r->low = 1;", "unknown*`calls`"),
            ("r->low = a->low * 0.001;", "unknown*; tested on"),
            ("if (a->low > a->high) r->low = a->low * 0.5;", "proved"),
            ("r->low = weak();", "unknown*linker"),
            ("((Fact *)a)->low = 0;", "unknown*only to be read"),
            ("r->low = (uintptr_t)a >> 12 == 0x12345;", "unknown"),
            ("both(&r->low, &r->low);", "refuted*noalias"),
            ("(void)peek(a);", "refuted*memory"),
            ("for (uint32_t n = a->high * 4u; n; n--) r->low |= n == 2000;", "unknown*not shown to end"),
        ],
    );
}

#[test]
fn large_objects_use_up_the_budget() {
    let scratch = scratch(
        "static void deep(int n) { char big[1000000]; if (n) deep(n - 1); }
         void thimble_add(Fact *r, const Fact *a, const Fact *b) { *r = ANY; if (a->low == 77 && b->low == 201) deep(20); }
         void thimble_sub(Fact *r, const Fact *a, const Fact *b) {
             char big[20000];
             *r = ANY;
             for (int i = 0; i < 300 && a->low == 77 && b->low == 201; i++) memset(big, 0, sizeof big);
         }",
    );
    assert_verdicts(&scratch, "in.c", &[("", "unknown*a run this long"); 2]);
}

#[test]
fn a_theorem_needs_premises_that_mean_something_and_a_result() {
    let scratch = scratch("void thimble_add(Fact *r, const Fact *a, const Fact *b) { if (a->low != 7) *r = ANY; }");
    assert_verdicts(&scratch, "in.c", &[("", "refuted: asking about the result*undef")]);
    let sound = format!("{INTERVALS}void thimble_add(Fact *r, const Fact *a, const Fact *b) {{ *r = ANY; }}");
    for (old, new, expected) in [
        ("f->low <= f->high;", "0;", "unknown: no input meets its premises"),
        ("x <= f->high;", "x <= f->high && 255 / (f->high ^ 9);", "unknown: on some facts*undefined"),
        ("x <= f->high;", "x <= f->high && (((Fact *)f)->low = 0, 1);", "unknown*only to be read"),
    ] {
        scratch.write("in.c", sound.replace(old, new));
        assert_verdicts(&scratch, "in.c", &[("", expected)]);
    }
}

#[test]
fn llvm_ir_is_judged_with_its_poison_its_promises_and_its_loops() {
    let cases = [
        ("%x = add nuw i8 %v, 1\n%y = or i8 %x, -1", "refuted"),
        ("%x = add i8 %v, 1\n%y = or i8 %x, -1", "proved"),
        ("%x = load i8, ptr %a, !range !{i8 0, i8 9}\n%y = or i8 %x, -1", "refuted"),
        ("%x = load i8, ptr %a, !invariant.load !{}\n%y = or i8 %x, -1", "unknown*invariant.load"),
        ("%x = load i8, ptr %a, align 2\n%y = or i8 %x, -1", "unknown"),
        ("%y = call i8 @all() [\"deopt\"()]", "unknown*bundle"),
        ("%y = call range(i8 0, 9) i8 @all()", "refuted"),
        ("%y = select i1 undef, i8 -1, i8 0", "refuted"),
        (
            "br label %l\nl:\n%i = phi i8 [0, %0], [%j, %l]\n%j = add i8 %i, 1\n%s = lshr i8 %v, %i\n%c = icmp ult i8 %s, 2\n\
             br i1 %c, label %e, label %l\ne:\n%d = icmp eq i8 %j, 3\n%y = select i1 %d, i8 0, i8 -1",
            "refuted",
        ),
        ("%x = call i8 @lose(i8 0)\n%y = or i8 0, -1", "unknown*`returned`"),
        // A cycle with two entries lies in a loop, and is left with a value of the loop's first trip.
        (
            "%odd = icmp eq i8 %v, 77\n%usual = icmp ne i8 %v, 78\nbr label %h\nh:\n%i = phi i8 [0, %0], [-1, %l]\n\
             br i1 %usual, label %q, label %p\np:\n%back = phi i1 [false, %h], [true, %q]\n%trip = or i8 %i, 0\n\
             br i1 %back, label %e, label %q\n\
             q:\nbr i1 %odd, label %p, label %l\nl:\n%first = icmp eq i8 %i, 0\nbr i1 %first, label %h, label %e\n\
             e:\n%y = phi i8 [%trip, %p], [-1, %l]",
            "refuted",
        ),
    ];
    let function = |(name, (body, _)): (&str, &(&str, &str))| {
        format!(
            "define void @thimble_{name}(ptr %r, ptr %a, ptr %b) {{\n%v = load i8, ptr %a\n{body}\nstore i8 %y, ptr %r\nret void\n}}\n"
        )
    };
    let bound = "@thimble_size = constant i64 1\ndefine i8 @all() { ret i8 -1 }\n\
                 define i8 @lose(i8 returned %x) { ret i8 poison }\ndefine i1 @thimble_holds(ptr %f, i8 %x) {\n\
                 %most = load i8, ptr %f\n%c = icmp ule i8 %x, %most\nret i1 %c\n}\n";
    let scratch = Scratch::new(bound.to_owned() + &OPERATORS.split(' ').zip(&cases).map(function).collect::<String>());
    assert_verdicts(&scratch, "in.ll", &cases);
}

#[test]
fn each_kind_of_function_has_its_own_theorem() {
    let source = "bool thimble_holds_i4(const Fact *f, unsigned _BitInt(4) x) { return f->low <= x && x <= f->high; }
        void thimble_trunc_nuw_i4(Fact *r, const Fact *a) { *r = *a; }
        void thimble_trunc_i4(Fact *r, const Fact *a) { *r = *a; }
        void thimble_add_nuw_backward1(Fact *b, const Fact *r, const Fact *a) { if (b->high > r->high) b->high = r->high; }
        void thimble_add_backward1(Fact *b, const Fact *r, const Fact *a) { if (b->high > r->high) b->high = r->high; }
        void thimble_icmp_ule(Fact *a, Fact *b) { if (a->high > b->high) a->high = b->high; }
        void thimble_icmp_sle(Fact *a, Fact *b) { if (a->high > b->high) a->high = b->high; }
        void thimble_icmp_ult_forward(Fact *r, const Fact *a, const Fact *b) { *r = (Fact){a->high < b->low, 1}; }
        void thimble_uadd_with_overflow(Fact *r, const Fact *a, const Fact *b) { *r = (Fact){0, a->low + b->low > 255}; }";
    let expected = ["proved", "refuted"].repeat(4).into_iter().map(|verdict| ("", verdict));
    assert_verdicts(&scratch(source), "in.c", &expected.collect::<Vec<_>>());
}

#[test]
fn a_file_that_breaks_the_contract_is_an_error() {
    let sound = "void thimble_add(Fact *r, const Fact *a, const Fact *b) { *r = ANY; }";
    for (source, arguments, cause) in [
        ("", "", "no transfer function"),
        ("void thimble_add(", "", "does not compile"),
        (&sound.replace("add", "addd"), "", "`thimble_addd` is no name"),
        (&sound.replace("add", "add_exact"), "", "is no name"),
        (&sound.replace("add", "abs"), "", "must be `void thimble_abs(Fact *result, const Fact *a)`"),
        (&sound.replace("add", "zext_i4"), "", "needs `thimble_holds_i4`"),
        (
            &format!("int other(void); {}", sound.replace("ANY;", "ANY; if (a->low == 9) other();")),
            "",
            "can call `other`",
        ),
        (&format!("{sound} static {}", sound.replace("add", "sub")), "", "must not be `static`"),
        (&format!("{sound} static {}", sound.replace("add", "sub")), "-- -w", "must not be `static`"),
        (
            &format!("{sound} inline {}", sound.replace("add", "sub")),
            "",
            "`thimble_sub` must not be `static` or `inline`",
        ),
        (sound, "sub", "no function for `sub`"),
        (sound, "-- -x c++", "needs C linkage"),
    ] {
        let (_, messages) = scratch(source).run(2, &format!("thimble prove --code in.c {arguments}"));
        assert!(messages.contains(cause), "{messages}");
    }
    let odd = scratch("");
    odd.write("in.c", INTERVALS.replace("uint8_t x", "unsigned _BitInt(40) x") + sound);
    let (_, messages) = odd.run(2, "thimble prove --code in.c");
    assert!(messages.contains("a value of 40 bits, which this target passes as 64"), "{messages}");
    let unreached = "int other(void); int unused(void) { return other(); }";
    scratch(&format!("{unreached}{sound}")).run(0, "thimble prove --code in.c");
}

#[test]
fn a_counterexample_is_small_and_runs_natively_and_a_proof_is_exported() {
    let scratch = scratch(
        "void thimble_umax(Fact *r, const Fact *a, const Fact *b) { *r = *a; }
         void thimble_umin(Fact *r, const Fact *a, const Fact *b) { *r = (Fact){0, a->high}; }",
    );
    let (listing, _) = scratch.run(1, "thimble prove --code in.c --out out --emit-smt smt --stats stats.json");
    assert!(
        listing.contains("a = { low = 0, high = 0 }, which allows 0\n    b = { low = 0, high = 1 }, which allows 1"),
        "{listing}"
    );
    assert_eq!(["proved", "unknown", "refuted"].map(|key| scratch.statistics()[key].clone()), [1, 0, 1]);
    let (printed, _) = scratch.run(1, "clang-22 in.c out/umax-main.c -o native || exit 9; ./native");
    assert_eq!(printed, "thimble_holds(result, 0x1) is false after the call\n");
    assert_eq!(scratch.run(0, "for file in smt/umin/*.smt2; do cvc5 $file; done | sort -u").0, "unsat\n");
    scratch.run(0, "thimble prove --code in.c --code in.c --precision umin --emit-smt both");
    assert_eq!(scratch.run(0, "for file in both/umin/*.smt2; do cvc5 $file; done | sort -u").0, "unsat\n");
}

#[test]
fn a_gate_fails_on_a_new_fault_and_on_a_function_that_is_gone() {
    let sound = "void thimble_umin(Fact *r, const Fact *a, const Fact *b) { *r = (Fact){0, a->high}; }\n";
    let scratch = scratch(&format!("{sound}{}", sound.replace("umin", "umax")));
    scratch.run(1, "thimble gate --code in.c --junit gate.xml");
    assert!(scratch.read("gate.xml").contains("tests=\"2\" failures=\"1\""));
    scratch.run(
        0,
        "thimble gate --code in.c --baseline gate.json --update && thimble gate --code in.c --baseline gate.json",
    );
    scratch.write("in.c", format!("{INTERVALS}{}", sound.replace("umin", "umax")));
    assert!(scratch.run(1, "thimble gate --code in.c --baseline gate.json").0.contains("NEW in.c: umin: missing"));
}
