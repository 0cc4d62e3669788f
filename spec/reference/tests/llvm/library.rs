//! The functions of the C library that have a meaning.

use crate::constants::{Source, Ty};
use crate::harness::{Case, hold_against_folder, hold_against_lli};

const TEXTS: [&str; 8] = ["", "a", "ab", "abc", "abd", "b\\FFa", "ab\\00c", "\\80bcabca"];
const DECLARATIONS: &str = "
declare ptr @malloc(i64)  declare ptr @calloc(i64, i64)  declare ptr @realloc(ptr, i64)  declare void @free(ptr)
declare ptr @memcpy(ptr, ptr, i64)  declare ptr @memmove(ptr, ptr, i64)  declare ptr @memset(ptr, i32, i64)
declare i32 @memcmp(ptr, ptr, i64)  declare i32 @bcmp(ptr, ptr, i64)  declare ptr @memchr(ptr, i32, i64)
declare i64 @strlen(ptr)  declare i64 @strnlen(ptr, i64)  declare ptr @strchr(ptr, i32)
declare i32 @strcmp(ptr, ptr)  declare i32 @strncmp(ptr, ptr, i64)
declare ptr @strcpy(ptr, ptr)  declare ptr @stpcpy(ptr, ptr)  declare ptr @strcat(ptr, ptr)
declare i32 @abs(i32)  declare i64 @labs(i64)  declare i64 @llabs(i64)
";

/// The declarations, and each text in eight bytes.
fn prelude() -> String {
    let global = |(number, text): (usize, &&str)| {
        let padding = "\\00".repeat(8 + 2 * text.matches('\\').count() - text.len());
        format!("@text{number} = constant [8 x i8] c\"{text}{padding}\", align 8\n")
    };
    TEXTS.iter().enumerate().map(global).chain([DECLARATIONS.to_owned()]).collect()
}

/// One case of each function.
fn cases(source: &mut Source) -> Vec<Case> {
    let [a, b] = [(); 2].map(|()| format!("ptr @text{}", source.below(8)));
    let (size, byte) = (format!("i64 {}", source.below(9)), format!("i32 {}", source.pick(&[0, 97, 99, 355, -1, 128])));
    let (int, long, mut cases) = (Ty::Int(32), Ty::Int(64), Vec::new());
    let mut add = |result: &Ty, body: String| cases.push(Case::new(result, body, Vec::new()));
    add(&long, format!("%r = call i64 @strlen({a})"));
    add(&long, format!("%r = call i64 @strnlen({a}, {size})"));
    for call in [format!("strcmp({a}, {b})"), format!("strncmp({a}, {b}, {size})"), format!("memcmp({a}, {b}, {size})")]
    {
        add(&int, format!("%order = call i32 @{call}\n%r = call i32 @llvm.scmp(i32 %order, i32 0)"));
    }
    add(&Ty::Int(1), format!("%order = call i32 @bcmp({a}, {b}, {size})\n%r = icmp eq i32 %order, 0"));
    let distance = |from: &str| {
        format!("%end = ptrtoint ptr %p to i64\n%start = ptrtoint {from} to i64\n%far = sub i64 %end, %start")
    };
    for call in [format!("strchr({a}, {byte})"), format!("memchr({a}, {byte}, {size})")] {
        let result = "%none = icmp eq ptr %p, null\n%r = select i1 %none, i64 -1, i64 %far";
        add(&long, format!("%p = call ptr @{call}\n{}\n{result}", distance(&a)));
    }
    let buffer = format!("%m = alloca [16 x i8], align 8\n%first = load i64, {b}\nstore i64 %first, ptr %m");
    let writes = ["strcpy", "stpcpy", "strcat"].map(|name| format!("{name}(ptr %m, {a})")).into_iter();
    let moves = ["memcpy", "memmove"].map(|name| format!("{name}(ptr %m, {a}, {size})"));
    for call in writes.chain(moves).chain([format!("memset(ptr %m, {byte}, {size})")]) {
        add(&long, format!("{buffer}\n%p = call ptr @{call}\n%r = load i64, ptr %m"));
        add(&long, format!("{buffer}\n%p = call ptr @{call}\n{}\n%r = and i64 %far, 7", distance("ptr %m")));
    }
    let finish = "%r = load i64, ptr %p\ncall void @free(ptr %p)";
    add(&long, format!("%p = call ptr @calloc(i64 4, i64 2)\ncall ptr @memcpy(ptr %p, {a}, {size})\n{finish}"));
    let old = format!("%old = call ptr @malloc(i64 8)\ncall ptr @memcpy(ptr %old, {a}, i64 8)");
    add(&long, format!("{old}\n%p = call ptr @realloc(ptr %old, i64 100)\n{finish}"));
    for (name, ty) in [("abs", &int), ("labs", &long), ("llabs", &long)] {
        cases.push(Case::new(ty, format!("%r = call {ty} @{name}({ty} $0)"), source.operands(&[ty])).refinable());
    }
    cases
}

#[test]
fn the_library_is_folded_as_we_compute_it() {
    let mut source = Source::new(20, false);
    let cases: Vec<_> = (0..40).flat_map(|_| cases(&mut source)).collect();
    let target = "target triple = \"x86_64-unknown-linux-gnu\"\n";
    hold_against_folder(&(target.to_owned() + &prelude()), "default<O1>", &cases, 850);
}

#[test]
fn the_library_is_run_as_we_compute_it() {
    let mut source = Source::new(21, false);
    hold_against_lli(&prelude(), &(0..20).flat_map(|_| cases(&mut source)).collect::<Vec<_>>(), 480);
}
