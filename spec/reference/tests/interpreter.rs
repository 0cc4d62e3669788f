//! The interpreter and the judge, on small functions whose meaning the LangRef fixes.

use std::fs;
use std::path::Path;

use thimble_ir::{Block, Edge, Module, Value};
use thimble_reference::interpreter::{Argument, Choices, End, Frame, Input, Judgement, Observer, Program, judge};

const PRELUDE: &str = r#"
@cell = global i32 7
@link = global ptr getelementptr (i8, ptr @text, i64 1)
@text = private constant [3 x i8] c"abc"
declare void @use(i32)
declare void @keep(ptr)
declare void @peek(ptr) memory(argmem: readwrite)
declare i32 @pure(i32) memory(none) nounwind willreturn
declare i32 @echo(i32, i32 returned)
declare void @llvm.assume(i1)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare i8 @llvm.vector.reduce.add.v2i8(<2 x i8>)
define internal i32 @twice(i32 noundef range(i32 0, 9) %x) { %y = add i32 %x, %x  ret i32 %y }
"#;

/// A loop whose state takes too long to repeat.
const COUNTING: &str = "e: br label %a  a: %i = phi i64 [0, %e], [%j, %a]  %j = add i64 %i, 1  br label %a";

fn module(body: &str) -> Module {
    Module::parse(format!("{PRELUDE}define i32 @f(i32 %x) {{\n{body}\n}}")).unwrap_or_else(|e| panic!("{body}: {e}"))
}

fn start(module: &Module) -> Program<'_> {
    Program::named(module, "f").unwrap()
}

fn input(program: Program) -> Input {
    let globals = program.visible_globals();
    Input { arguments: vec![Argument::Integer(5)], globals, answers: vec![3], ..Input::default() }
}

#[test]
fn runs_end_as_the_language_reference_says() {
    let cases = [
        ("%y = shl i32 %x, 32  ret i32 %y", "returns poison"),
        ("%y = and i32 undef, 6  ret i32 %y", "returns i32 0x0 with undef in 0x6"),
        ("%y = add nuw i32 undef, 1  ret i32 %y", "returns poison"),
        ("%y = udiv i32 1, undef  ret i32 %y", "division"),
        ("%y = select i1 true, i32 %x, i32 poison  ret i32 %y", "returns i32 5"),
        ("%f = freeze i32 undef  %y = sub i32 %f, %f  ret i32 %y", "returns i32 0"),
        ("br i1 undef, label %a, label %a  a: ret i32 0", "a branch on undef"),
        ("call void @llvm.assume(i1 false)  ret i32 0", "an assumption is false"),
        ("%y = call i32 @twice(i32 %x)  ret i32 %y", "returns i32 10"),
        ("%y = call i32 @twice(i32 9)  ret i32 %y", "noundef"),
        ("%y = load i32, ptr @cell, !range !{i32 0, i32 7}  ret i32 %y", "returns poison"),
        ("%y = load i32, ptr null  ret i32 %y", "outside any live object"),
        ("%y = load i32, ptr @text, align 1  ret i32 %y", "outside any live object"),
        ("store i8 0, ptr @text  ret i32 0", "a write to a constant"),
        ("%p = getelementptr i8, ptr @cell, i64 1  store i16 0, ptr %p  ret i32 0", "misaligned"),
        ("%p = getelementptr inbounds i8, ptr @cell, i64 5  store i8 0, ptr %p  ret i32 0", "undef or poison"),
        ("%p = load ptr, ptr @link  %b = load i8, ptr %p  %y = zext i8 %b to i32  ret i32 %y", "returns i32 98"),
        ("%s = alloca i32  store i8 1, ptr %s  %y = load i32, ptr %s  ret i32 %y", "0x1 with undef in 0xffffff00"),
        ("%s = alloca i32  store i32 1, ptr %s  call void @llvm.lifetime.start.p0(ptr %s)  ret i32 0", "lifetime"),
        (
            "call void @llvm.memset.p0.i64(ptr @cell, i8 1, i64 2, i1 false)  %y = load i32, ptr @cell  ret i32 %y",
            "returns i32 257",
        ),
        ("%c = fcmp oeq float -0.0, 0.0  %y = zext i1 %c to i32  ret i32 %y", "returns i32 1"),
        ("%d = fadd float 1.0, 1.0  %y = bitcast float %d to i32  ret i32 %y", "returns i32 1073741824"),
        ("%y = fptoui double -1.0 to i32  ret i32 %y", "returns poison"),
        (
            "%v = add nuw <2 x i16> <i16 1, i16 2>, splat (i16 1)  %y = bitcast <2 x i16> %v to i32  ret i32 %y",
            "196610",
        ),
        (
            "%b = call i8 @llvm.vector.reduce.add.v2i8(<2 x i8> <i8 3, i8 4>)  %y = zext i8 %b to i32  ret i32 %y",
            "i32 7",
        ),
        ("indirectbr ptr blockaddress(@f, %b), [label %a, label %b]  a: ret i32 1  b: ret i32 2", "returns i32 2"),
        ("br label %a  a: br label %a", "for ever"),
        (COUNTING, "out of fuel"),
        ("%y = call i32 @f(i32 %x)  ret i32 %y", "a deeper stack"),
        ("%y = atomicrmw add ptr @cell, i32 1 seq_cst  ret i32 %y", "returns i32 7"),
    ];
    for (body, expected) in cases {
        let module = module(body);
        let end = start(&module).run(&input(start(&module)), 1000).end.to_string();
        assert!(end.contains(expected), "{body}: {end}");
    }
}

#[test]
fn the_judge_refutes_only_what_no_choice_explains() {
    let frozen_bit = "%b = freeze i1 poison  %y = zext i1 %b to i32  ret i32 %y";
    let branch = |condition| format!("{condition}  br i1 %c, label %a, label %b  a: ret i32 1  b: ret i32 2");
    let (narrow, wide, bare) = (
        branch("%f = freeze i8 undef  %c = icmp eq i8 %f, 77"),
        branch("%f = freeze i32 undef  %c = icmp eq i32 %f, 77"),
        branch("%c = icmp eq i8 undef, 77"),
    );
    let escape = |number| format!("%s = alloca i32  store i32 {number}, ptr %s  call void @keep(ptr %s)  ret i32 0");
    let (one, two) = (escape(1), escape(2));
    let moved = format!("%t = alloca i8  {one}");
    let cases = [
        ("ret i32 poison", "ret i32 undef", "Refines"),
        ("ret i32 undef", "ret i32 poison", "Result"),
        ("ret i32 undef", "ret i32 12345", "Refines"),
        ("ret i32 0", "ret i32 undef", "Result"),
        ("%y = and i32 undef, 255  ret i32 %y", "ret i32 200", "Refines"),
        ("%y = and i32 undef, 255  ret i32 %y", "ret i32 256", "Result"),
        ("%y = mul i32 undef, 3  ret i32 %y", "ret i32 12345", "Unsettled"),
        ("%y = shl i32 undef, 1  ret i32 %y", "%y = add i32 undef, undef  ret i32 %y", "Result"),
        (frozen_bit, "ret i32 1", "Refines"),
        (frozen_bit, "ret i32 2", "Result"),
        (frozen_bit, "ret i32 poison", "Result"),
        (&narrow, "ret i32 1", "Refines"),
        (&narrow, "ret i32 3", "Result"),
        (&narrow, &bare, "Undefined"),
        (&wide, "ret i32 1", "Unsettled"),
        (&bare, "ret i32 3", "Unjudged(Undefined)"),
        ("br label %a  a: br label %a", "ret i32 3", "Result"),
        (COUNTING, "ret i32 3", "OutOfFuel"),
        ("ret i32 3", "br label %a  a: br label %a", "Endless"),
        ("call void @use(i32 1)  ret i32 0", "ret i32 0", "Event(0)"),
        ("call void @use(i32 1)  ret i32 0", "call void @use(i32 2)  ret i32 0", "Event(0)"),
        ("%y = call i32 @pure(i32 1)  ret i32 0", "ret i32 0", "Refines"),
        ("%y = call i32 @echo(i32 1, i32 2)  ret i32 %y", "call i32 @echo(i32 1, i32 2)  ret i32 2", "Refines"),
        ("%y = call i32 @echo(i32 1, i32 2)  ret i32 %y", "call i32 @echo(i32 1, i32 2)  ret i32 1", "Result"),
        ("%y = call i32 @pure(i32 returned %x)  ret i32 %y", "ret i32 %x", "Refines"),
        ("store i32 1, ptr @cell  ret i32 0", "ret i32 0", "Memory"),
        ("store volatile i32 7, ptr @cell  ret i32 0", "ret i32 0", "Event(0)"),
        (
            "store i32 1, ptr @cell  call void @use(i32 0)  store i32 2, ptr @cell  ret i32 0",
            "call void @use(i32 0)  store i32 2, ptr @cell  ret i32 0",
            "MemoryAtEvent(0)",
        ),
        (
            "store i32 1, ptr @cell  call void @peek(ptr null)  store i32 2, ptr @cell  ret i32 0",
            "call void @peek(ptr null)  store i32 2, ptr @cell  ret i32 0",
            "Refines",
        ),
        (&one, &moved, "Refines"),
        (&one, &two, "MemoryAtEvent(0)"),
        ("%s = alloca i8  %y = ptrtoint ptr %s to i32  ret i32 %y", "ret i32 64", "Unsettled"),
    ];
    for (before, after, expected) in cases {
        let [old, new] = [before, after].map(module);
        let verdict = match judge(start(&old), start(&new), &input(start(&old)), 1000) {
            Judgement::Refuted(counterexample) => format!("{:?}", counterexample.difference),
            Judgement::Unjudged(reason) if !expected.contains('(') => format!("{reason:?}"),
            other => format!("{other:?}"),
        };
        assert_eq!(verdict, expected, "{before}  =>  {after}");
    }
}

#[test]
fn external_calls_write_shared_memory_and_may_not_return() {
    let verdicts = |before, after, vary: fn(&mut Input, u64)| {
        let [old, new] = [before, after].map(module);
        let is_refuted = |number| {
            let mut input = input(start(&old));
            vary(&mut input, number);
            matches!(judge(start(&old), start(&new), &input, 100), Judgement::Refuted(_))
        };
        (0..32).filter(|&number| is_refuted(number)).count()
    };
    let late_load = "call void @use(i32 0)  %y = load i32, ptr @cell  ret i32 %y";
    let early_load = "%y = load i32, ptr @cell  call void @use(i32 0)  ret i32 %y";
    assert!(verdicts(late_load, early_load, |input, number| input.seed = number) > 0);
    let late_division = "call void @use(i32 0)  %y = udiv i32 1, 0  ret i32 %y";
    let early_division = "%y = udiv i32 1, 0  call void @use(i32 0)  ret i32 %y";
    assert_eq!(verdicts(late_division, early_division, |input, number| input.halt_at = Some(number as usize)), 1);
}

#[test]
fn the_observer_sees_phis_assigned_at_once() {
    struct Log(Vec<String>);
    impl Observer for Log {
        fn edge(&mut self, frame: &Frame, edge: Edge) {
            self.0.push(format!("to {}", frame.function.block_name(frame.function.target(edge)).unwrap()));
        }
        fn value(&mut self, frame: &Frame, value: Value) {
            self.0.push(format!("{}={}", frame.function[value].name.as_ref().unwrap(), frame.pattern(value).unwrap()));
        }
        fn block(&mut self, frame: &Frame, block: Block) {
            self.0.push(format!("{}:", frame.function.block_name(block).unwrap()));
        }
    }
    let module = module(
        "e: br label %h
         h: %a = phi i1 [true, %e], [%b, %h]  %b = phi i1 [false, %e], [%a, %h]  br i1 %a, label %h, label %z
         z: ret i32 0",
    );
    let mut log = Log(Vec::new());
    start(&module).observe(&input(start(&module)), 100, Choices::always(0), &mut log);
    assert_eq!(log.0.join(" "), "x=5 e: to h a=1 b=0 h: to h a=0 b=1 h: to z z:");
}

fn cases(folder: &str) -> Vec<(String, Module)> {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/cases").join(folder)).unwrap();
    let read = |file: fs::DirEntry| {
        (file.file_name().into_string().unwrap(), Module::parse(fs::read(file.path()).unwrap()).unwrap())
    };
    let cases: Vec<_> = files.map(|file| read(file.unwrap())).collect();
    assert!(!cases.is_empty());
    cases
}

#[test]
fn every_trap_returns_zero_and_no_wrong_rewrite_does() {
    let run = |module| Program::named(module, "main").unwrap().run(&Input::default(), 100_000_000).end;
    let (traps, wrong) = (cases("traps"), cases("wrong"));
    for (name, module) in &traps {
        assert_eq!(run(module).to_string(), "returns i32 0", "{name}");
    }
    for (name, module) in &wrong {
        let end = run(module);
        assert!(matches!(end, End::Undefined(_)) || end.to_string() == "returns i32 1", "{name}: {end}");
    }
}

#[test]
fn the_deepest_calls_fit_the_stack_of_a_worker() {
    let nested = (0..250).map(|level| format!("%t{level} = type {{ %t{} }}\n", level + 1)).collect::<String>();
    let text = nested
        + "%t250 = type { i8 }
           define i32 @f(i32 %x) { %s = alloca %t0  %y = call i32 @g(i32 %x, ptr byval(i8) %s, ptr @g)  ret i32 %y }
           define i32 @g(i32 %x, ptr byval(i8) %p, ptr %next) {
             %last = icmp eq i32 %x, 2  br i1 %last, label %end, label %more
             more: %less = sub i32 %x, 1  %y = call i32 %next(i32 %less, ptr byval(i8) %p, ptr %next)  ret i32 %y
             end: store %t0 zeroinitializer, ptr %p  %all = load %t0, ptr %p  ret i32 0 }";
    let module = Module::parse(text).unwrap();
    let run = |depth| {
        let input = Input { arguments: vec![Argument::Integer(depth)], ..Input::default() };
        start(&module).run(&input, 10_000).end.to_string()
    };
    let worker = std::thread::Builder::new().stack_size(2 << 20);
    let ends = std::thread::scope(|scope| worker.spawn_scoped(scope, || [400, 401].map(run)).unwrap().join().unwrap());
    assert_eq!(ends, ["returns i32 0", "needs what the interpreter lacks: a deeper stack"]);
}

#[test]
fn a_value_of_a_vast_type_is_not_made() {
    let chain = |levels: usize, fields: usize| {
        let level = |n: usize| format!("%t{n} = type {{ {} }}\n", vec![format!("%t{}", n + 1); fields].join(", "));
        (0..levels).map(level).collect::<String>() + &format!("%t{levels} = type {{}}\n")
    };
    for types in [chain(50_000, 1), chain(22, 2), "%t0 = type { [2048 x [2048 x {}]] }".to_owned()] {
        let body = "define void @f() { %a = alloca %t0  store %t0 zeroinitializer, ptr %a  ret void }";
        let module = Module::parse(types + body).unwrap();
        let end = start(&module).run(&Input::default(), 100).end.to_string();
        assert!(end.contains("a very large or scalable aggregate"), "{end}");
    }
}
