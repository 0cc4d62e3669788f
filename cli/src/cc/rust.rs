//! Links the output of `rustc -Clinker-plugin-lto`, which is bitcode in place of object files.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;

use super::driver::Driver;
use super::job::Job;
use super::{Build, Step};
use crate::input::is_bitcode;
use crate::outcome::Failure;

/// How a module is compiled. The code suits a shared library as well as a program.
const FLAGS: [&str; 6] = ["-O2", "-fPIC", "-ffunction-sections", "-fdata-sections", "-Wno-override-module", "-c"];
/// The intrinsics of control-flow integrity and of whole-program devirtualization, which only link-time optimization
/// lowers. Bitcode holds the names of functions as plain text.
const TYPE_TESTS: &[u8] = b"llvm.type.";

/// Whether a job links bitcode modules that all come from rustc and can be compiled separately. Any other bitcode is
/// left for the linker to optimize.
pub fn is_whole_program(job: &Job) -> bool {
    let stands_alone = |path: &OsStr| {
        path.as_bytes().ends_with(b".rcgu.o")
            && fs::read(path).is_ok_and(|bytes| !bytes.windows(TYPE_TESTS.len()).any(|text| text == TYPE_TESTS))
    };
    let mut modules = job.inputs().filter(|word| is_bitcode_object(word)).peekable();
    !job.reads("-plugin".as_ref()) && modules.peek().is_some() && modules.all(stands_alone)
}

/// Compiles each module, and links the object files in their place.
pub fn link(job: &Job, driver: &Driver<'_>, build: &mut Build) -> Result<(), Failure> {
    let target = format!("--target={}", driver.triple(build)?);
    let mut words = Vec::new();
    // No bitcode remains for the linker's plug-in, which may not even be installed.
    for word in job.words.iter().filter(|word| !word.as_bytes().starts_with(b"-plugin-opt=")) {
        let is_module = is_bitcode_object(word) && job.reads(word);
        words.push(if is_module { compile(word, &target, build)? } else { word.clone() });
    }
    Job { program: job.program.clone(), words }.run(build)
}

fn compile(module: &OsStr, target: &str, build: &mut Build) -> Result<OsString, Failure> {
    let object = build.new_file("o").into_os_string();
    let mut words: Vec<OsString> = FLAGS.into_iter().chain([target, "-x", "ir"]).map(Into::into).collect();
    words.extend([module.into(), "-o".into(), object.clone()]);
    let driver = Driver::new(&words);
    for job in &driver.jobs(build)? {
        Step::plan(job, build).run(job, &driver, build)?;
    }
    Ok(object)
}

fn is_bitcode_object(path: &OsStr) -> bool {
    let mut magic = [0; 4];
    path.as_bytes().ends_with(b".o")
        && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && is_bitcode(&magic)
}
