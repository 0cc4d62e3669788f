//! Turns the user's file into a module: C and C++ through clang, and LLVM IR as it is.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use thimble_code::Subject;
use thimble_ir::Module;
use thimble_process::{Ending, capture};

use crate::input::{display_name, read_module};
use crate::outcome::Failure;

/// The undefined behaviour that IR alone would not show, or would show only if the result were used. Each becomes a trap.
const CHECKS: &str = "signed-integer-overflow,shift,integer-divide-by-zero,array-bounds,builtin,return,vla-bound";

/// These come after the user's flags, as no optimizer may run: it would assume that there is no undefined behaviour. The
/// last has clang mark where each local variable's lifetime ends.
const FLAGS: [&str; 9] = [
    "-S",
    "-emit-llvm",
    "-O0",
    "-g",
    "-fstandalone-debug",
    "-Xclang",
    "-disable-llvm-passes",
    "-Xclang",
    "-fsanitize-address-use-after-scope",
];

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
    let (clang, name) = (env::var_os("THIMBLE_CLANG").unwrap_or_else(|| "clang-22".into()), path.display());
    // Clang would take a name that starts with a dash for a flag.
    let file =
        if path.as_os_str().as_encoded_bytes().starts_with(b"-") { Path::new(".").join(path) } else { path.to_owned() };
    let mut command = Command::new(&clang);
    command.arg(format!("-fsanitize={CHECKS}")).args(flags).arg("-fsanitize-trap=undefined").args(FLAGS);
    command.args(["-Wunused-function", "-Wno-error=unused-function"]);
    let run = capture(command.args(["-o", "-"]).arg(file), &[]).map_err(|error| {
        Failure::new(format_args!("cannot run {}: {error}. Install clang-22, or set THIMBLE_CLANG", clang.display()))
    })?;
    if run.ending != Ending::Success {
        return Err(Failure::new(format_args!("{name} does not compile:\n{}", run.messages.trim_end())));
    }
    // Clang leaves an unused `static` function out of the module, where it would go unproved unnoticed.
    if let Some(warning) = run.messages.lines().find(|line| line.contains("unused function 'thimble_")) {
        return Err(Failure::new(format_args!("a function of the contract must not be `static`: {warning}")));
    }
    Module::parse(run.output)
        .map_err(|error| Failure::new(format_args!("cannot read what clang made of {name}: {error}")))
}
