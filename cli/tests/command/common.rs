//! Runs the binary in a folder of its own.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use tempfile::TempDir;

/// A folder to work in, with `in.ll`.
pub struct Scratch(pub TempDir);

impl Scratch {
    pub fn new(module: impl AsRef<[u8]>) -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        scratch.write("in.ll", module);
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn statistics(&self) -> serde_json::Value {
        serde_json::from_str(&self.read("stats.json")).unwrap()
    }

    /// A shell command in the folder, in which `thimble` is the binary under test.
    pub fn shell(&self, line: &str) -> Command {
        let mut command = Command::new("sh");
        command.arg("-c").arg(format!("thimble() {{ \"$THIMBLE\" \"$@\"; }}; {line}"));
        command.env("THIMBLE", env!("CARGO_BIN_EXE_thimble")).env_remove("LLVM_DIS").current_dir(self.0.path());
        command
    }

    /// Runs a command that must exit with `code`. Gives its standard output and error.
    #[track_caller]
    pub fn run(&self, code: i32, line: &str) -> (String, String) {
        let Output { status, stdout, stderr } = self.shell(line).output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(status.code(), Some(code), "{line}: {stderr}");
        (stdout, stderr)
    }
}
