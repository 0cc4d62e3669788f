//! `thimble cc`: stands in for clang, and sends each file through clang, Thimble and clang again.
//!
//! Clang's driver says which jobs a command line stands for, so no flag has to be understood here. Each job that turns
//! source into code is cut in two, at the IR. Bitcode on a link line, as rustc leaves it, is optimized too.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::input::is_bitcode;
use crate::outcome::{Failure, Outcome, Status};
use crate::terminal::say;

/// Inlines and puts variables into SSA form, but neither threads nor uses ranges. The calls that
/// `-finstrument-functions` asks for go in first, or inlined functions would lack them.
const PREPARE: &str = "-passes=function(ee-instrument),\
    function(lower-expect,sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg),\
    cgscc(inline,function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg)),globaldce";
/// The actions of `clang -cc1` that end in code.
const EMITTING: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];

const EXAMPLES: &str = "Examples:
  make CC=\"thimble cc\"
  THIMBLE_FLAGS=--no-check thimble cc -O2 program.c -o program";

/// The arguments of `thimble cc`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Clang's arguments
    #[arg(value_name = "ARG", trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

/// Runs `thimble cc`.
pub fn run(arguments: &Arguments) -> Outcome {
    let mut build = Build::new()?;
    let words = build.with_bitcode_compiled(&arguments.words)?;
    let listing = build.clang().arg("-###").args(&words).stdin(Stdio::null()).output();
    let listing = listing.map_err(|error| cannot_run(&build.clang, &error))?;
    let text = String::from_utf8(listing.stderr).map_err(|_| Failure::new("an argument is not UTF-8"))?;
    let jobs: Vec<Vec<String>> = text.lines().filter(|line| line.starts_with(" \"")).filter_map(shlex::split).collect();
    if !listing.status.success() || !jobs.iter().any(|job| is_compilation(job)) {
        return execute(build.clang().args(&words)).map(|()| Status::Done);
    }
    text.lines().filter(|line| !line.starts_with(' ') && line.contains(": warning: ")).for_each(say);
    for job in &jobs {
        if is_compilation(job) { build.compile(job)? } else { execute(Command::new(&job[0]).args(&job[1..]))? }
    }
    Ok(Status::Done)
}

fn is_compilation(job: &[String]) -> bool {
    job.get(1).is_some_and(|word| word == "-cc1") && job.iter().any(|word| EMITTING.contains(&word.as_str()))
}

struct Build {
    clang: OsString,
    opt: OsString,
    flags: Vec<String>,
    scratch: TempDir,
    files: usize,
}

impl Build {
    fn new() -> Result<Self, Failure> {
        let program = |variable: &str, usual: &str| env::var_os(variable).unwrap_or_else(|| usual.into());
        let flags = shlex::split(&env::var("THIMBLE_FLAGS").unwrap_or_default());
        Ok(Self {
            clang: program("THIMBLE_CLANG", "clang-22"),
            opt: program("THIMBLE_OPT", "opt-22"),
            flags: flags.ok_or_else(|| Failure::new("THIMBLE_FLAGS has a quote that is not closed"))?,
            scratch: tempfile::tempdir().map_err(|error| Failure::new(format_args!("no temporary folder: {error}")))?,
            files: 0,
        })
    }

    /// The driver, with its temporary files where they go when the build ends.
    fn clang(&self) -> Command {
        let mut command = Command::new(&self.clang);
        command.env("TMPDIR", self.scratch.path());
        command
    }

    fn new_file(&mut self, extension: &str) -> PathBuf {
        self.files += 1;
        self.scratch.path().join(format!("{}.{extension}", self.files))
    }

    /// Runs a `clang -cc1` job, which ends in `-x LANGUAGE FILE`. Of several actions or outputs it heeds the last.
    fn compile(&mut self, job: &[String]) -> Result<(), Failure> {
        let ([clang, flags @ .., _, _, _], module) = (job, self.new_file("bc")) else {
            return Err(Failure::new("clang listed a job without an input"));
        };
        let is_action = |word: &&String| EMITTING.contains(&word.as_str());
        let front = job[1..].iter().filter(|word| !is_action(word));
        execute(Command::new(clang).args(front).args(["-emit-llvm-bc", "-disable-llvm-passes", "-o"]).arg(&module))?;
        let optimized = self.optimize(&module, &job[job.len() - 1])?;
        execute(Command::new(clang).args(flags).args(["-x", "ir"]).arg(optimized))
    }

    /// The same arguments, with an object file in place of each one that is bitcode.
    fn with_bitcode_compiled(&mut self, words: &[OsString]) -> Result<Vec<OsString>, Failure> {
        let mut compiled = words.to_vec();
        if words.iter().any(|word| ["-c", "-S", "-E"].iter().any(|flag| word == flag)) {
            return Ok(compiled);
        }
        for (number, word) in words.iter().enumerate().filter(|&(number, _)| number == 0 || words[number - 1] != "-o") {
            if is_bitcode_object(Path::new(word)) {
                let (optimized, object) =
                    (self.optimize(Path::new(word), &word.to_string_lossy())?, self.new_file("o"));
                let flags = ["-O2", "-fPIC", "-ffunction-sections", "-fdata-sections", "-Wno-override-module", "-c"];
                execute(self.clang().args(flags).arg(optimized).arg("-o").arg(&object))?;
                compiled[number] = object.into();
            }
        }
        // No bitcode is left for the linker's plug-in, which need not be there.
        if compiled != words {
            compiled.retain(|word| !word.as_encoded_bytes().starts_with(b"-Wl,-plugin-opt"));
        }
        Ok(compiled)
    }

    fn optimize(&mut self, module: &Path, source: &str) -> Result<PathBuf, Failure> {
        let text = self.new_file("ll");
        execute(Command::new(&self.opt).args(["-S", PREPARE]).arg(module).arg("-o").arg(&text))?;
        let thimble = env::current_exe().map_err(|error| cannot_run("thimble".as_ref(), &error))?;
        let mut command = Command::new(&thimble);
        command.arg("opt").arg(&text).arg("-o").arg(&text).args(&self.flags).stdout(Stdio::inherit());
        // Configure scripts take anything on standard error for a complaint, so the summary is shown only on failure.
        let output = command.output().map_err(|error| cannot_run(thimble.as_os_str(), &error))?;
        if output.status.success() {
            return Ok(text);
        }
        say(String::from_utf8_lossy(&output.stderr).trim_end());
        say(format_args!("error: Thimble failed on {source}"));
        Err(Failure::Stage(output.status))
    }
}

fn is_bitcode_object(path: &Path) -> bool {
    let mut magic = [0; 4];
    path.extension().is_some_and(|extension| extension == "o")
        && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && is_bitcode(&magic)
}

fn execute(command: &mut Command) -> Result<(), Failure> {
    let status = command.status().map_err(|error| cannot_run(command.get_program(), &error))?;
    if status.success() { Ok(()) } else { Err(Failure::Stage(status)) }
}

fn cannot_run(program: &OsStr, error: &std::io::Error) -> Failure {
    let advice = "Install clang-22 and llvm-22, or set THIMBLE_CLANG and THIMBLE_OPT";
    Failure::new(format_args!("cannot run {}: {error}. {advice}", program.display()))
}
