//! Small C functions drawn from a seed, and what LLVM makes of them.

use std::io::Write;
use std::process::{Command, Stdio};

use thimble_validate::dice::Dice;

use crate::text::{Listing, expand, names};

/// How many functions share one run of the compiler, and so a target and a pass.
const FUNCTIONS: usize = 20;

const PRELUDE: &str = "
typedef unsigned char byte; typedef long long wide;
typedef int ints __attribute__((vector_size(16))); typedef float floats __attribute__((vector_size(8)));
struct record { char tag; int count; short parts[3]; wide total; int *link; };
struct pair { short low; int high; };
int counter = `0 3 -7`; short flags[4] = {1, 2, `3 9`, 4}; extern int shared; struct record state;
static int hidden = `5 64`; static volatile int port; _Atomic int turn;
const int table[4] = {`7 0`, -1, 300, 12}; const double scale = `0.5 3.0`; int *const first = &counter;
static const struct pair bounds = {`2 -2`, 100};
int ask(int); void tell(int); byte narrow(signed char); double measure(double); float weigh(float);
int *find(int *); void fill(int *, int); void keep(void *); void pass(struct record);
int peek(const int *) __attribute__((pure)); int mix(int) __attribute__((const)); _Noreturn void quit(int);
int twice(int n) { return n * 2 + `0 1`; }
int bump(int *at) { return ++*at; }
int *next(int *at) { return at + 1; }
double half(double z) { return z / 2; }
int spoil(struct record copy) { return copy.count += 3; }
";

/// The possible parameters. A function gets those that its body uses.
const PARAMETERS: [&str; 19] = [
    "int a",
    "int b",
    "unsigned u",
    "unsigned v",
    "wide l",
    "signed char c",
    "byte d",
    "double x",
    "double y",
    "float f",
    "int *p",
    "int *q",
    "int **h",
    "char *m",
    "struct record *s",
    "struct record t",
    "struct pair *e",
    "ints w",
    "floats g",
];

const STATEMENTS: &[&str] = &[
    "r += a `+ - * & | ^` `b 1 7 100`;",
    "r ^= u `+ - * |` `v 1 12 255`;",
    "r ^= `u a` `<< >>` `1 3 (v&7)`;",
    "r ^= `u a` `/ %` `3 4 10`;",
    "r ^= (`byte short`)(`l u` + `1 0 9`);",
    "r += `c d` `+ *` `d 3`;",
    "r += `a u l` `< > <= ==` `b 0 10`;",
    "r = a `< >` b ? a : b;",
    "if (a `< >` `0 9`) r = `b 4`; if (a > `3 20`) r ^= u;",
    "switch (u & 7) { case 0: r = a; break; case 1: case 5: r = 9; break; default: r++; }",
    "r ^= __builtin_`popcount bswap32`(u);",
    "r += x `< > == !=` `y 0.0 1.5`;",
    "r ^= `*p p[1] p[u&3] p[-1] *m **h`;",
    "`*p p[2] *q *m` = `a r 0`;",
    "*p = a; *q = `b 1`; r ^= *p;",
    "r ^= *p; *q = 2; r ^= *p;",
    "if (p) r ^= *p;",
    "r += p `== <` q;",
    "*h = `p p+1 0 &counter`;",
    "keep(`p m` `+ -` `a l 1 9000`);",
    "*h = `p q` `+ -` `c l 2`;",
    "*h = p; *m = 1; **h `= ^=` a;",
    "keep(`*h p+a m+l s->link &s->total`);",
    "r ^= `s->count s->tag s->parts[1] s->total t.count state.count e->high`;",
    "`s->count s->parts[u&1] s->total state.total t.count e->high` = `a 6`;",
    "*s = `state t`;",
    "__builtin_`memcpy memmove`(p, q, `4 12`);",
    "__builtin_memset(`p m`, `0 d`, `3 8`);",
    "{ int local[2] = {a, 2}; fill(local, `1 b`); r ^= local[`0 1`]; }",
    "r ^= `counter shared hidden flags[u&3] table[u&3] table[d] *first bounds.high`;",
    "`counter shared hidden flags[u&3] flags[3]` `= ^=` `a 1`;",
    "r ^= `port turn`;",
    "`port turn` = `a 1`;",
    "*(volatile int *)p `= |=` a;",
    "r ^= __atomic_fetch_add(p, a, `0 2 5`);",
    "r ^= __atomic_load_n(p, `2 5`);",
    "__atomic_store_n(p, a, `3 5`);",
    "r ^= `ask mix twice narrow`(`a r u 3`);",
    "tell(`a r c u+1`);",
    "if (a `< ==` `0 b`) `tell quit`(b);",
    "r ^= `peek bump`(`p q &counter`);",
    "fill(`p q find(p) next(p) &shared`, a);",
    "pass(`*s t state`);",
    "r ^= spoil(`*s state`);",
    "*(double *)m = `measure half`(x `+ *` `y scale`);",
    "r ^= (w `+ * >>` `w 3`)[`0 3`];",
    "*(ints *)p `= +=` w;",
    "for (int i = 0; i < (a & 3); i++) `r p[i] counter` ^= `i b *q`;",
    "for (byte i = d & 7; i != 8; i += `1 2`) r ^= 1;",
    "for (unsigned i = u & 3; i; i--) tell(i);",
];

/// The type of a function's result, and its last statement.
const ENDINGS: &[(&str, &str)] = &[
    ("int", "return r;"),
    ("int", "return r `+ ^ |` `a u 1`;"),
    ("void", "`counter *q` = r;"),
    ("`byte short _Bool`", "return r;"),
    ("wide", "return `(unsigned)r r` `+ *` l;"),
    ("int *", "return r & 1 ? `p 0 *h` : `p q+1 p+a find(q) next(p) &counter s->link`;"),
    ("int *", "counter = r; return `p p+1 p+u *h find(p)`;"),
    ("double", "return `x r f -x` `+ - * /` `y 2.0 scale measure(y) half(x) *(double*)m`;"),
    ("float", "return r ? `f x weigh(f)` : f `* +` `f 0.5f`;"),
    ("double", "tell(r); return __builtin_`fabs sqrt floor`(x) * y + `x 1`;"),
    ("ints", "return w `+ - * |` r;"),
    ("floats", "tell(r); return g `+ * /` `g f`;"),
    ("struct `pair record`", "RESULT made = {r, a}; return made;"),
];

const CLANG: &str = "-x c - -S -emit-llvm -o - -w -O1 -Xclang -disable-llvm-passes -fno-discard-value-names \
    -fno-math-errno --target=`x86_64 x86_64 aarch64 i686 powerpc64`-linux-gnu -std=`c99 c11` -f`wrapv no-wrapv` \
    -f`wrapv wrapv no-wrapv`-pointer \
    -f`strict no-strict`-aliasing -f`delete delete delete no-delete`-null-pointer-checks \
    -Xclang -`enable no-enable`-noundef-analysis";
const PREPARATION: &str = "-S -passes=function(sroa,`verify verify simplifycfg`),\
    `verify verify cgscc(function-attrs)`";
const OPTIMIZATION: &str = "-S -passes=`instcombine<no-verify-fixpoint> instcombine<no-verify-fixpoint> early-cse gvn \
    instsimplify reassociate`,`simplifycfg jump-threading,correlated-propagation sccp,adce loop(loop-rotate) loop-mssa(licm)`";
/// The passes that some batches get instead, so that damaged attributes appear among correctly inferred ones.
const INFERENCE: &str = "-S -passes=`verify globalopt`,cgscc(function-attrs),rpo-function-attrs";

/// The text of a module before and after a pass, and the function from which everything else in it is reachable.
pub struct Optimized {
    pub name: String,
    pub texts: [String; 2],
}

pub fn batch(dice: &mut Dice) -> Vec<Optimized> {
    let names: Vec<_> = (0..FUNCTIONS).map(|number| format!("f{number}")).collect();
    let source = names.iter().fold(expand(PRELUDE, dice), |source, name| source + &function(name, dice));
    let optimization = if dice.chance(25) { INFERENCE } else { OPTIMIZATION };
    let mut run = |program, arguments, input: &str| {
        let arguments = expand(arguments, dice);
        filter(program, &arguments, input).unwrap_or_else(|error| panic!("{program} {arguments}: {error}"))
    };
    let compiled = run("clang-22", CLANG, &source);
    let before = run("opt-22", PREPARATION, &compiled);
    let after = run("opt-22", optimization, &before);
    let listings = [before, after].map(|text| Listing::new(&text));
    names.into_iter().map(|name| Optimized { texts: listings.each_ref().map(|it| it.extract(&name)), name }).collect()
}

fn function(name: &str, dice: &mut Dice) -> String {
    let (result, ending) = dice.pick(ENDINGS);
    let statements: String = (0..=dice.below(3)).map(|_| dice.pick(STATEMENTS)).collect();
    let result = expand(result, dice);
    let body = expand(&(statements + ending), dice).replace("RESULT", &result);
    let is_named =
        |parameter: &&str| names(&body.replace(['.', '%'], " ")).any(|it| Some(it) == names(parameter).last());
    let parameters: Vec<_> = PARAMETERS.into_iter().filter(is_named).collect();
    let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
    format!("{result} {name}({parameters}) {{ int r = 1; {body} }}\n")
}

/// The output of one of LLVM's tools, or else its error message. They read all input first, so the pipes cannot block.
pub fn filter(program: &str, arguments: &str, input: &str) -> Result<String, String> {
    let mut command = Command::new(program);
    command.args(arguments.split(' ')).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("{program}: {error}"));
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}
