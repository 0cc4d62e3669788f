//! The promises that a declaration may gain because it has the name and the type of a function of the C library.

use std::sync::LazyLock;

use thimble_ir::{Global, Module, Role, Shape, Type, Types};
use thimble_semantics::{Attribute, Attributes, Flag, Interface};

/// Groups of functions, each with its declaration. The width of an integer or a float does not count.
const FUNCTIONS: &[(&str, &str)] = &[
    ("strlen", "i64 @(SOURCE) READS"),
    ("strnlen", "i64 @(SOURCE, i64) READS"),
    ("strcmp strspn strcspn", "i64 @(SOURCE, SOURCE) READS"),
    ("strncmp memcmp bcmp", "i32 @(SOURCE, SOURCE, i64) READS"),
    ("strchr strrchr", "ptr @(ptr readonly, i32) READS"),
    ("memchr", "ptr @(ptr readonly, i32, i64) READS"),
    ("strstr strpbrk", "ptr @(ptr readonly, SOURCE) READS"),
    ("strcoll strcasecmp", "i32 @(SOURCE, SOURCE) LEAF memory(read)"),
    ("atoi atol atoll", "i64 @(SOURCE) LEAF memory(read)"),
    ("strcpy", "ptr @(ptr noalias returned writeonly, SOURCE noalias) LEAF memory(argmem: readwrite)"),
    ("strcat", "ptr @(ptr noalias returned, SOURCE noalias) LEAF memory(argmem: readwrite)"),
    ("strncpy memcpy", "ptr @(ptr noalias returned writeonly, SOURCE noalias, i64) LEAF memory(argmem: readwrite)"),
    ("strtod strtof", "double @(ptr readonly, LENT) LEAF"),
    ("strtol strtoul strtoll strtoull", "i64 @(ptr readonly, LENT, i32) LEAF"),
    ("sin cos tan asin acos atan sinh cosh tanh exp exp2 log log2 log10 sqrt", "double @(double) MATH"),
    ("sinf cosf tanf expf logf sqrtf", "float @(float) MATH"),
    ("atan2 fmod pow atan2f fmodf powf", "double @(double, double) MATH"),
    ("ldexp ldexpf", "double @(double, i32) MATH"),
    ("frexp frexpf", "double @(double, LENT) LEAF memory(argmem: write)"),
    (
        "malloc",
        "noalias noundef ptr @(INT) HEAP nofree allockind(\"alloc,uninitialized\") allocsize(0) \
         memory(inaccessiblemem: readwrite)",
    ),
    (
        "calloc",
        "noalias noundef ptr @(INT, INT) HEAP nofree allockind(\"alloc,zeroed\") allocsize(0,1) \
         memory(inaccessiblemem: readwrite)",
    ),
    ("realloc", "noalias noundef ptr @(LENT allocptr, INT) HEAP FREES allockind(\"realloc\") allocsize(1)"),
    ("free", "void @(LENT noundef allocptr) HEAP FREES allockind(\"free\")"),
    ("abort _ZSt9terminatev", "void @() nofree noreturn"),
    ("exit", "void @(i32) nofree noreturn"),
    ("__cxa_throw", "void @(ptr, ptr, ptr) noreturn"),
    ("__cxa_guard_acquire", "i32 @(ptr) nofree"),
    ("__cxa_guard_release __cxa_guard_abort", "void @(ptr) nofree"),
    ("getenv", "noundef ptr @(TEXT) QUIET memory(read)"),
    ("ferror", "noundef i32 @(OBJECT) QUIET memory(read)"),
    ("clearerr rewind", "void @(OBJECT) QUIET"),
    ("fclose feof fflush getc fgetc ftell fileno", "noundef i32 @(OBJECT) QUIET"),
    ("mktime", "noundef i64 @(OBJECT) QUIET willreturn"),
    ("putchar", "noundef i32 @(INT) QUIET"),
    ("puts remove rmdir unlink", "noundef i32 @(TEXT) QUIET"),
    ("access mkdir", "noundef i32 @(TEXT, INT) QUIET"),
    ("rename utimes", "noundef i32 @(TEXT, TEXT) QUIET"),
    ("fopen fopen64", "noalias noundef ptr @(TEXT, TEXT) QUIET"),
    ("fputc putc ungetc fstat fstat64", "noundef i32 @(INT, OBJECT) QUIET"),
    ("fputs stat stat64 lstat lstat64", "noundef i32 @(TEXT, OBJECT) QUIET"),
    ("gettimeofday", "noundef i32 @(OBJECT, OBJECT) QUIET"),
    ("readlink", "noundef i64 @(TEXT, OBJECT, INT) QUIET"),
    ("fseek", "noundef i32 @(OBJECT, INT, INT) QUIET"),
    ("setvbuf", "noundef i32 @(OBJECT, ptr noundef, INT, INT) QUIET"),
    ("fgets", "noundef ptr @(ptr noundef writeonly, INT, OBJECT) QUIET"),
    ("fread", "noundef i64 @(OBJECT writeonly, INT, INT, OBJECT) QUIET"),
    ("fwrite", "noundef i64 @(TEXT, INT, INT, OBJECT) QUIET"),
    ("printf", "noundef i32 @(TEXT, ...) QUIET"),
    ("fprintf", "noundef i32 @(OBJECT, TEXT, ...) QUIET"),
    ("sprintf", "noundef i32 @(OBJECT noalias writeonly, TEXT, ...) QUIET"),
    ("snprintf", "noundef i32 @(OBJECT noalias writeonly, INT, TEXT, ...) QUIET"),
    // A thread may be cancelled in these, which unwinds.
    ("open open64", "noundef i32 @(TEXT, INT, ...) nofree"),
    ("read", "noundef i64 @(INT, OBJECT, INT) nofree"),
    ("write", "noundef i64 @(INT, TEXT, INT) nofree"),
    ("system", "noundef i32 @(TEXT) nofree"),
];

/// What the words in capitals stand for. Each uses only those after it.
const ABBREVIATIONS: [(&str, &str); 11] = [
    ("TEXT", "SOURCE noundef"),
    ("OBJECT", "LENT noundef"),
    ("SOURCE", "LENT readonly"),
    ("LENT", "ptr captures(none)"),
    ("INT", "i32 noundef"),
    ("READS", "LEAF memory(argmem: read)"),
    ("MATH", "LEAF memory(errnomem: write)"),
    ("LEAF", "QUIET nocallback willreturn"),
    ("QUIET", "nofree nounwind"),
    ("HEAP", "nounwind willreturn \"alloc-family\"=\"malloc\""),
    ("FREES", "memory(argmem: readwrite, inaccessiblemem: readwrite)"),
];

static LIBRARY: LazyLock<Module> = LazyLock::new(|| {
    let declare = |&(names, text): &(&'static str, &'static str)| {
        names.split(' ').map(move |name| format!("declare {}\n", text.replace('@', &format!("@{name}"))))
    };
    let text: String = FUNCTIONS.iter().flat_map(declare).collect();
    Module::parse(ABBREVIATIONS.iter().fold(text, |text, (short, long)| text.replace(short, long)))
        .expect("it is valid")
});

/// The original's declaration of a function, plus those of the result's attributes that hold for the C library function
/// of that name.
pub(super) fn completed(types: &Types, old: &Global, mut given: Interface, stated: &Interface) -> Interface {
    let forbids = |it: &Attribute| matches!(it, Attribute::Quoted(key, _) if key.starts_with("no-builtin"));
    let is_own = old.is_defined || given.function.has(Flag::NoBuiltin) || given.function.iter().any(|it| forbids(&it));
    if is_own || given == *stated {
        return given;
    }
    let has_its_type = |known: &&_| kinds(LIBRARY.types(), known) == kinds(types, &given);
    if let Some(known) = LIBRARY.interface(&old.name).map(|it| &**it).filter(has_its_type) {
        complete(&mut given.function, &known.function, &stated.function);
        // The library's result is well defined, but the declaration's own `nonnull` or `range` may make it poison.
        let holds = |it: &Attribute| *it != Flag::NoUndef.into() || !stated.result.has_role(Role::Poison);
        complete(&mut given.result, &known.result.iter().filter(holds).collect(), &stated.result);
        for (number, given) in given.parameters.iter_mut().enumerate() {
            complete(given, known.parameter(number), stated.parameter(number));
        }
    }
    given
}

fn complete(given: &mut Attributes, known: &Attributes, stated: &Attributes) {
    let memory = Attribute::Memory(given.memory().and(known.memory()));
    given.extend(stated.iter().filter(|it| known.implies(it) || memory.implies(it)));
}

/// A letter for the result and for each parameter, and whether there may be more.
fn kinds(types: &Types, interface: &Interface) -> Option<(String, bool)> {
    let Shape::Function { result, parameters, variadic } = types.shape(interface.ty)? else { return None };
    let letter = |&ty: &Type| match ty {
        Type::Void => 'v',
        Type::Integer(_) => 'i',
        Type::Pointer(_) => 'p',
        Type::Other(_) if types.float_format(ty).is_some() => 'f',
        Type::Token(_) | Type::Other(_) => '?',
    };
    Some(([result].into_iter().chain(parameters).map(letter).collect(), *variadic))
}
