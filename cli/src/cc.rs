//! `thimble cc`: stands in for clang, and sends each file through clang, Thimble and clang again.
//!
//! Clang's driver says which jobs a command line stands for, so no flag has to be understood here. Each job that turns
//! source into code is cut in two, at the IR. Bitcode on a link line, as rustc leaves it, is optimized too.

mod listing;

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use self::listing::{Job, Listing};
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
/// The flags for a compilation database, which the driver writes itself, but not when it only lists its jobs.
const DATABASE: [&str; 2] = ["-MJ", "-gen-cdb-fragment-path"];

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
    let leave_to_clang = |build: &Build, words| execute(build.clang().args(words)).map(|()| Status::Done);
    if arguments.words.iter().any(|word| word == "-###") {
        return leave_to_clang(&build, &arguments.words);
    }
    let words = build.with_bitcode_compiled(&arguments.words)?;
    let Some(listed) = build.ask_driver("-###", &words)? else { return leave_to_clang(&build, &words) };
    let Listing { jobs, warnings } =
        Listing::parse(&listed).ok_or_else(|| Failure::new("the jobs that `clang -###` lists cannot be read"))?;
    let Some(compilation) = jobs.iter().find(|job| is_compilation(job)) else { return leave_to_clang(&build, &words) };
    if compilation.iter().any(|word| word == "-v") {
        say(String::from_utf8_lossy(&listed).trim_end());
    } else {
        warnings.iter().for_each(say);
    }
    if words.iter().any(|word| DATABASE.iter().any(|flag| word.as_encoded_bytes().starts_with(flag.as_bytes()))) {
        build.ask_driver("-fdriver-only", &words)?.ok_or_else(|| Failure::new("clang cannot write its database"))?;
    }
    for job in &jobs {
        if is_compilation(job) { build.compile(job)? } else { execute(Command::new(&job[0]).args(&job[1..]))? }
    }
    Ok(Status::Done)
}

fn is_compilation(job: &Job) -> bool {
    job.get(1).is_some_and(|word| word == "-cc1") && job.iter().any(|word| is_emitting(word))
}

fn is_emitting(word: &OsStr) -> bool {
    EMITTING.iter().any(|action| word == *action)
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

    /// What the driver says in a mode in which it runs no job, unless it refuses the arguments.
    fn ask_driver(&self, mode: &str, words: &[OsString]) -> Result<Option<Vec<u8>>, Failure> {
        let output = self.clang().arg(mode).args(words).stdin(Stdio::null()).output();
        let output = output.map_err(|error| cannot_run(&self.clang, &error))?;
        Ok(output.status.success().then_some(output.stderr))
    }

    fn new_file(&mut self, extension: &str) -> PathBuf {
        self.files += 1;
        self.scratch.path().join(format!("{}.{extension}", self.files))
    }

    /// Runs a `clang -cc1` job, which ends in `-x LANGUAGE FILE`. Of several actions or outputs it heeds the last.
    fn compile(&mut self, job: &[OsString]) -> Result<(), Failure> {
        let ([clang, flags @ .., _, _, source], module) = (job, self.new_file("bc")) else {
            return Err(Failure::new("clang listed a job without an input"));
        };
        let front = job[1..].iter().filter(|word| !is_emitting(word));
        execute(Command::new(clang).args(front).args(["-emit-llvm-bc", "-disable-llvm-passes", "-o"]).arg(&module))?;
        let optimized = self.optimize(&module, source)?;
        // A module is named after its file, and sanitizers store that name, so a temporary one would differ each time.
        let optimized = File::open(&optimized)
            .map_err(|error| Failure::new(format_args!("cannot read {}: {error}", optimized.display())))?;
        execute(Command::new(clang).args(flags).args(["-Wno-unknown-warning-option", "-x", "ir", "-"]).stdin(optimized))
    }

    /// The same arguments, with an object file in place of each one that is bitcode.
    fn with_bitcode_compiled(&mut self, words: &[OsString]) -> Result<Vec<OsString>, Failure> {
        let mut compiled = words.to_vec();
        if words.iter().any(|word| ["-c", "-S", "-E"].iter().any(|flag| word == flag)) {
            return Ok(compiled);
        }
        for (number, word) in words.iter().enumerate().filter(|&(number, _)| number == 0 || words[number - 1] != "-o") {
            if is_bitcode_object(Path::new(word)) {
                let (optimized, object) = (self.optimize(Path::new(word), word)?, self.new_file("o"));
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

    fn optimize(&mut self, module: &Path, source: &OsStr) -> Result<PathBuf, Failure> {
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
        say(format_args!("error: Thimble failed on {}", source.display()));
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
