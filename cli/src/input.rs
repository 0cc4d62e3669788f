//! Reads modules from files or standard input, as text or as bitcode.

use std::convert::Infallible;
use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::process::Command;

use thimble_ir::{Cause, MAX_SOURCE_BYTES, Module, ReadError};
use thimble_process::{Ending, capture};

use crate::outcome::Failure;

/// How plain and wrapped bitcode start.
const BITCODE_MAGIC: [&[u8]; 2] = [b"BC\xC0\xDE", b"\xDE\xC0\x17\x0B"];

/// Reads and verifies the module at `path`, or on standard input for `-`.
pub fn read_module(path: &Path) -> Result<Module, Failure> {
    read_with(path, Module::parse)
}

/// The same, with another reader of the module's text.
pub fn read_with<T>(path: &Path, parse: impl FnOnce(Vec<u8>) -> Result<T, ReadError>) -> Result<T, Failure> {
    let name = display_name(path);
    let source =
        to_text(read_file(path)?).map_err(|cause| Failure::new(format_args!("{name} is bitcode, and {cause}")))?;
    parse(source).map_err(|error| Failure::new(format_args!("{name}:{error}")))
}

/// The contents of a module's file, or of standard input for `-`.
pub fn read_file(path: &Path) -> Result<Vec<u8>, Failure> {
    read_bytes(path).map_err(|error| Failure::new(format_args!("cannot read {}: {error}", display_name(path))))
}

/// Disassembles bitcode, and leaves anything else as it is.
pub fn to_text(source: Vec<u8>) -> Result<Vec<u8>, String> {
    if is_bitcode(&source) { disassemble(&source) } else { Ok(source) }
}

/// Whether a file that starts with these bytes is bitcode.
pub fn is_bitcode(start: &[u8]) -> bool {
    BITCODE_MAGIC.iter().any(|magic| start.starts_with(magic))
}

/// Whether a path stands for a standard stream.
pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call an input.
pub fn display_name(path: &Path) -> String {
    if is_standard(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// Reads `--function`.
pub fn parse_function_name(text: &str) -> Result<String, Infallible> {
    Ok(name_from(text, '@'))
}

/// Normalizes a name to the reader's form. It may be given with or without its sigil, quotes and escapes such as `\C3`.
pub fn name_from(text: &str, sigil: char) -> String {
    let text = text.strip_prefix(sigil).unwrap_or(text);
    let inside = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
    // Unquoted digits are the number of an unnamed value.
    if inside.is_none() && text.bytes().all(|byte| byte.is_ascii_digit()) {
        return text.to_owned();
    }
    let declaration = format!("@\"{}\" = external global i8", inside.unwrap_or(text).replace('"', "\\22"));
    Module::parse(declaration).map_or_else(|_| text.to_owned(), |module| module.globals()[0].name.to_string())
}

fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let limit = MAX_SOURCE_BYTES as u64;
    let (reader, length): (Box<dyn Read>, _) = if is_standard(path) {
        (Box::new(io::stdin().lock()), 0)
    } else {
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        (Box::new(file), length)
    };
    if length > limit {
        return Err(io::Error::other(Cause::TooLarge));
    }
    let mut bytes = Vec::with_capacity(length as usize);
    // A stream's length is not known in advance. Reading one byte past the limit lets the reader reject a long one.
    reader.take(limit + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Turns bitcode into text with `$LLVM_DIS`, or else with the first `llvm-dis` that is installed.
fn disassemble(bitcode: &[u8]) -> Result<Vec<u8>, String> {
    let usual = || ["llvm-dis-22", "llvm-dis"].map(OsString::from).into();
    let programs: Vec<_> = env::var_os("LLVM_DIS").map_or_else(usual, |program| vec![program]);
    for program in &programs {
        match capture(Command::new(program).args(["-", "-o", "-"]), bitcode) {
            Ok(run) if run.ending == Ending::Success => return Ok(run.output),
            Ok(run) => return Err(format!("{} cannot read it: {:.500}", program.display(), run.messages.trim())),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(format!("{} cannot be run: {error}", program.display())),
        }
    }
    let tried = programs.join(" or ".as_ref());
    Err(format!(
        "{} was not found. Install LLVM (`apt-get install llvm-22`), or set LLVM_DIS to its path",
        tried.display()
    ))
}
