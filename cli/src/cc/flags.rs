//! The flags of `clang -cc1` under which a compilation can be split in two. With any other flag, clang alone compiles
//! the file.
//!
//! A flag belongs here if its whole effect is either captured in the optimized IR or applied in code generation from
//! that IR. This excludes link-time optimization and features that depend on it, offloading, plug-ins, files that
//! record the whole compilation, and the sanitizers that detect what Thimble assumes cannot happen.
//!
//! Each list is a string of words. A word that ends in `*` matches any flag with that prefix, and one that ends in `:`
//! takes the next argument as its value.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

const LANGUAGES: &str = "c c++ cpp-output c++-cpp-output ir";
/// The supported architectures. GPU and BPF code must keep the form that clang's pipeline has given it.
const ARCHITECTURES: &str = "x86_64* i386 i486 i586 i686 aarch64* arm* thumb* riscv* powerpc* ppc* s390x loongarch* \
    mips* sparc* wasm*";
/// The sanitizers whose checks are ordinary code once clang's pipeline has run.
const SANITIZERS: &str = "address leak thread safe-stack shadow-call-stack alignment array-bounds bool builtin enum \
    float-cast-overflow float-divide-by-zero function implicit-* integer-divide-by-zero local-bounds nonnull-attribute \
    null nullability-* object-size pointer-overflow return returns-nonnull-attribute shift-base shift-exponent \
    signed-integer-overflow unreachable unsigned-integer-overflow unsigned-shift-base vla-bound vptr";
/// The values of `-mllvm`.
const LLVM_OPTIONS: &str =
    "-x86-asm-syntax=* -generate-type-units -generate-arange-section -treat-scalable-fixed-error-as-warning";

/// The flags that are not passed to code generation: the preprocessor's, and those that enable or silence output.
const FRONT: &str = "-D: -U: -I: -F: -D* -U* -I* -F* -include: -include-pch: -imacros: -idirafter: -iquote: -isystem: \
    -isysroot: -iframework: -iprefix: -iwithprefix: -iwithprefixbefore: -iwithsysroot: -ivfsoverlay: -c-isystem: \
    -cxx-isystem: -internal-isystem: -internal-externc-isystem: -internal-iframework: -nostdsysteminc -nostdinc++ \
    -nobuiltininc -undef --embed-dir=* --system-header-prefix=* --no-system-header-prefix=* -source-date-epoch: \
    -dependency-file: -MT: -MQ: -MP -MV -sys-header-deps -module-file-deps -H -v -W* -w -pedantic -pedantic-errors";

/// What both stages are given, by topic.
const BOTH: [&str; 7] = [
    // The job.
    "-emit-obj -S -emit-llvm -emit-llvm-bc -emit-llvm-uselists -o: -dumpdir: -main-file-name: -resource-dir: \
    -disable-free -clear-ast-before-backend -disable-llvm-verifier -discard-value-names -fno-temp-file \
    -fno-pch-timestamp -fpch-instantiate-templates",
    // Messages.
    "-R* -fdiagnostics-* -fno-diagnostics-* -fcolor-diagnostics -fansi-escape-codes -fno-caret-diagnostics \
    -fno-show-column -fno-show-source-location -fno-spell-checking -fno-elide-type -ferror-limit: -ftabstop: \
    -fmessage-length=* -fmacro-backtrace-limit=* -ftemplate-backtrace-limit=* -fconstexpr-backtrace-limit=* \
    -fwarn-stack-size=*",
    // The language.
    "-std=* -stdlib=* -pthread -fopenmp -fopenmp-simd -fopenmp-version=* -ffreestanding -fno-builtin* -fgnuc-version=* \
    -fgnu-keywords -fno-gnu-keywords -fgnu89-inline -fms-extensions -fdeclspec -fblocks -ftrigraphs -fno-trigraphs \
    -fdollars-in-identifiers -fno-operator-names -fchar8_t -fno-char8_t -fno-signed-char -fwchar-type=* -fsigned-wchar \
    -fno-signed-wchar -fshort-enums -fpack-struct=* -fmax-type-align=* -fcommon -fconst-strings -fwrapv -fwrapv-pointer \
    -ftrapv -ftrap-function=* -fstrict-enums -fstrict-flex-arrays=* -fno-strict-return -fno-delete-null-pointer-checks \
    -ffinite-loops -fno-finite-loops -relaxed-aliasing -no-pointer-tbaa -no-struct-path-tbaa -flax-vector-conversions=* \
    -fexceptions -fcxx-exceptions -fno-rtti -fcoroutines -fno-threadsafe-statics -fno-use-cxa-atexit -fcheck-new \
    -fsized-deallocation -fno-sized-deallocation -faligned-allocation -fno-aligned-allocation -fno-elide-constructors \
    -fno-assume-sane-operator-new -fno-access-control -ftemplate-depth=* -fconstexpr-depth=* -fconstexpr-steps=* \
    -fbracket-depth: -fdeprecated-macro -fskip-odr-check-in-gmf -fno-implicit-modules -fmodule-file=* \
    -fprebuilt-module-path=* -fclang-abi-compat=* -fmacro-prefix-map=* -ffile-reproducible -fdefine-target-os-macros \
    -fbuiltin-headers-in-system-modules -fencode-extended-block-signature -fregister-global-dtors-with-atexit \
    -fcompatibility-qualified-id-block-type-checking",
    // Optimization, and floating point.
    "-O* -disable-O0-optnone -vectorize-loops -vectorize-slp -funroll-loops -fno-unroll-loops -floop-interchange \
    -fno-loop-interchange -fno-inline -fno-inline-functions -finline-functions -finline-hint-functions \
    -fmerge-all-constants -fno-optimize-sibling-calls -fno-jump-tables -fmath-errno -fno-rounding-math -frounding-math \
    -ffp-contract=* -ffp-exception-behavior=* -ffast-math -ffinite-math-only -funsafe-math-optimizations -fapprox-func \
    -freciprocal-math -fno-signed-zeros -mreassociate -menable-no-infs -menable-no-nans -fdenormal-fp-math* \
    -complex-range=* -fcx-limited-range -ffloat16-excess-precision=* -fbfloat16-excess-precision=*",
    // The target, and the object file.
    "-triple: -target-cpu: -tune-cpu: -target-feature: -target-abi: -target-sdk-version=* -target-linker-version: \
    -mllvm: -mfloat-abi: -msoft-float -mfpmath: -mregparm: -mcmodel=* -mlarge-data-threshold=* -msmall-data-limit: \
    -mrelocation-model: -pic-level: -pic-is-pie -static-define -mframe-pointer=* -mconstructor-aliases -mstackrealign \
    -mstack-alignment=* -mprefer-vector-width=* -mskip-rax-setup -disable-red-zone -no-implicit-float -enable-tlsdesc \
    -ftls-model=* -femulated-tls -funwind-tables=* -exception-model=* -function-alignment: -falign-loops=* \
    -ffunction-sections -fdata-sections -fno-unique-section-names -fno-zero-initialized-in-bss -fno-use-init-array \
    -fno-plt -fvisibility=* -ftype-visibility=* -fvisibility-inlines-hidden* -fsemantic-interposition \
    -fhalf-no-semantic-interposition -fdirect-access-external-data -fno-direct-access-external-data -faddrsig \
    -no-integrated-as -inline-asm=* -fno-verbose-asm -mnoexecstack -mrelax-all -massembler-fatal-warnings \
    -massembler-no-warn -fbinutils-version=* -Qn -Qy",
    // Debug information.
    "-debug-info-kind=* -debug-info-macro -debugger-tuning=* -dwarf-version=* -dwarf-debug-flags: -gdwarf64 \
    -gkey-instructions -gno-column-info -gstrict-dwarf -gpubnames -ggnu-pubnames -gembed-source -gcall-site-info \
    -gsimple-template-names=* -fdebug-compilation-dir=* -fdebug-prefix-map=* -fdwarf2-cfi-asm -fno-dwarf-directory-asm \
    -split-dwarf-file: -split-dwarf-output: -fsplit-dwarf-inlining --compress-debug-sections=* -record-command-line:",
    // Hardening and instrumentation.
    "-stack-protector: -stack-protector-buffer-size: -mstack-protector-guard* -fstack-clash-protection \
    -fcf-protection* -msign-return-address* -mbranch-target-enforce -mguarded-control-stack -mfunction-return=* \
    -fzero-call-used-regs=* -ftrivial-auto-var-init=* -fpatchable-function-entry* -pg -mfentry -finstrument-function* \
    -fsanitize=* -fsanitize-recover=* -fsanitize-trap=* -fsanitize-merge=* -fsanitize-minimal-runtime \
    -fsanitize-ignorelist=* -fsanitize-system-ignorelist=* -fsanitize-address-* -fno-sanitize-address-* \
    -fno-sanitize-memory-param-retval -fcoverage-compilation-dir=* -fcoverage-prefix-map=* -fcoverage-mapping \
    -coverage-notes-file=* -coverage-data-file=* -fprofile-instrument=* -fprofile-instrument-path=* \
    -fprofile-instrument-use=* -fprofile-instrument-use-path=* -fprofile-update=* -fcoverage-mcdc",
];

/// Returns the flags that code generation needs, or an error with the first flag that is not known to be safe.
pub fn for_code_generation<'a>(flags: &'a [OsString], language: &OsStr) -> Result<Vec<&'a OsStr>, String> {
    if find(LANGUAGES, language.as_bytes()).is_none() {
        return Err(format!("the language {}", language.display()));
    }
    let (mut kept, mut rest) = (Vec::new(), flags);
    while let Some(flag) = rest.first() {
        // The flag's value may name the file, so it is dropped to give the same reason for all files.
        let refusal = || flag.to_string_lossy().split('=').take(1).collect::<String>();
        let front = find(FRONT, flag.as_bytes());
        let entry = front.or_else(|| BOTH.iter().find_map(|list| find(list, flag.as_bytes()))).ok_or_else(refusal)?;
        let words;
        (words, rest) = rest.split_at_checked(1 + usize::from(entry.ends_with(':'))).ok_or_else(refusal)?;
        check_value(entry, &words[words.len() - 1].to_string_lossy())?;
        kept.extend(words.iter().filter(|_| front.is_none()).map(OsString::as_os_str));
    }
    Ok(kept)
}

/// Some flags are safe only with some values.
fn check_value(entry: &str, word: &str) -> Result<(), String> {
    let (list, values, name): (_, Vec<_>, _) = match entry {
        "-triple:" => (ARCHITECTURES, word.split('-').take(1).collect(), "the target "),
        "-mllvm:" => (LLVM_OPTIONS, vec![word], "-mllvm "),
        "-fsanitize=*" => (SANITIZERS, word.split(['=', ',']).skip(1).collect(), "-fsanitize="),
        _ => return Ok(()),
    };
    let unknown = values.into_iter().find(|value| find(list, value.as_bytes()).is_none());
    unknown.map_or(Ok(()), |value| Err(format!("{name}{value}")))
}

/// The first entry of a list that matches a word.
fn find(list: &'static str, word: &[u8]) -> Option<&'static str> {
    list.split_ascii_whitespace().find(|entry| match entry.strip_suffix('*') {
        Some(start) => word.starts_with(start.as_bytes()),
        None => word == entry.trim_end_matches(':').as_bytes(),
    })
}
