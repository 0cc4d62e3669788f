//! Turns the user's file into a module: C and C++ through clang, and LLVM IR as it is.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use serde::Deserialize;
use thimble_code::Subject;
use thimble_ir::Module;
use thimble_process::{Ending, capture};

use crate::input::{display_name, read_module};
use crate::outcome::Failure;

/// The sanitizer checks for undefined behaviour that the IR alone would not show, or would show only if the result were
/// used. Each check becomes a trap.
const CHECKS: &str = "signed-integer-overflow,shift,integer-divide-by-zero,array-bounds,builtin,return,vla-bound";

/// These come after the user's flags, because no optimizer may run: it would assume that there is no undefined
/// behaviour. The last flag makes clang mark where each local variable's lifetime ends.
const FLAGS: [&str; 6] = [
    "-fsanitize-trap=undefined",
    "-O0",
    "-Xclang",
    "-disable-llvm-passes",
    "-Xclang",
    "-fsanitize-address-use-after-scope",
];

/// What to print: the module, or the declarations that have the contract's prefix.
const TO_IR: [&str; 6] = ["-S", "-emit-llvm", "-g", "-fstandalone-debug", "-o", "-"];
const TO_DECLARATIONS: [&str; 6] =
    ["-fsyntax-only", "-w", "-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=thimble_"];

/// Reads the transfer functions of a file. `flags` are for clang.
pub fn read(path: &Path, flags: &[OsString]) -> Result<Subject, Failure> {
    let name = display_name(path);
    let module = match path.extension().and_then(|extension| extension.to_str()) {
        Some("c" | "i" | "cc" | "cpp" | "cxx" | "c++" | "C" | "ii") => compile(path, flags)?,
        Some("rs") => {
            return Err(Failure::new(format_args!("{name} must be compiled first, with `rustc --emit=llvm-ir`")));
        }
        _ if flags.is_empty() => read_module(path)?,
        _ => {
            return Err(Failure::new(format_args!(
                "the flags after `--` are for clang, but {name} is not named as C or C++"
            )));
        }
    };
    Subject::new(&module).map_err(|error| Failure::new(format_args!("{name}: {error}")))
}

fn compile(path: &Path, flags: &[OsString]) -> Result<Module, Failure> {
    let name = path.display();
    let module = Module::parse(clang(path, flags, &TO_IR)?)
        .map_err(|error| Failure::new(format_args!("cannot read what clang made of {name}: {error}")))?;
    // Clang omits an unused `static` or `inline` function from the module, so it would silently go unproved.
    for declaration in serde_json::Deserializer::from_slice(&clang(path, flags, &TO_DECLARATIONS)?).into_iter() {
        let Declaration { name: function, mangled_name, inner } = declaration
            .map_err(|error| Failure::new(format_args!("cannot read the declarations of {name}: {error}")))?;
        let is_meant = function.starts_with("thimble_") && inner.iter().any(|part| part.kind == "CompoundStmt");
        if is_meant && module.global(&function).or(module.global(&mangled_name)).is_none() {
            return Err(Failure::new(format_args!("{name}: `{function}` must not be `static` or `inline`")));
        }
    }
    Ok(module)
}

/// A node of clang's syntax tree.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Declaration {
    name: String,
    mangled_name: String,
    inner: Vec<Part>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Part {
    kind: String,
}

/// What clang prints of a file, with the user's flags and those that say what is wanted.
fn clang(path: &Path, flags: &[OsString], wanted: &[&str]) -> Result<Vec<u8>, Failure> {
    let clang = env::var_os("THIMBLE_CLANG").unwrap_or_else(|| "clang-22".into());
    // Clang would take a name that starts with a dash for a flag.
    let file =
        if path.as_os_str().as_encoded_bytes().starts_with(b"-") { Path::new(".").join(path) } else { path.to_owned() };
    let mut command = Command::new(&clang);
    command.arg(format!("-fsanitize={CHECKS}")).args(flags).args(FLAGS).args(wanted).arg(file);
    let run = capture(&mut command, &[]).map_err(|error| {
        Failure::new(format_args!("cannot run {}: {error}. Install clang-22, or set THIMBLE_CLANG", clang.display()))
    })?;
    if run.ending != Ending::Success {
        return Err(Failure::new(format_args!("{} does not compile:\n{}", path.display(), run.messages.trim_end())));
    }
    Ok(run.output)
}
