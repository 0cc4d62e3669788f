//! The checks that each command makes before it reads or writes: no output is also an input or another output, each
//! output is writable, and no result of an earlier run remains to be mistaken for this run's.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::{check_writable, descriptor, remove, resolve};
use crate::input::is_standard;
use crate::outcome::Failure;

/// All that a command reads and writes. Each method takes a `Some(path)`, an optional flag or a list.
#[derive(Default)]
#[must_use = "nothing is checked before `claim`"]
pub struct Files {
    files: Vec<NamedFile>,
    folders: Vec<Folder>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Input,
    /// An input that the product may replace.
    Original,
    /// A word of a shell command.
    Mentioned,
    Product,
    Result,
    /// Standard output, when the command prints to it without being told to by a flag.
    Listing,
}

struct NamedFile {
    role: Role,
    /// What messages call it.
    name: String,
    path: PathBuf,
    /// Without links; for a standard stream, the file that it is redirected to.
    resolved: PathBuf,
    identity: Option<Identity>,
    is_standard_output: bool,
}

/// Identifies a file regardless of its name. A device or a pipe has no identity, because writing to it destroys
/// nothing.
#[derive(PartialEq)]
enum Identity {
    Existing { device: u64, inode: u64 },
    New(PathBuf),
}

struct Folder {
    path: PathBuf,
    uses: fn(&Path) -> bool,
}

impl Files {
    /// Files that are read; `-` is standard input.
    pub fn inputs(self, paths: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        self.with(Role::Input, paths)
    }

    /// An input that a product may replace, for a command that is documented to work in place.
    pub fn original(self, path: &Path) -> Self {
        self.with(Role::Original, [path])
    }

    /// Shell commands that are run. The files that they name, such as a script, count as inputs.
    pub fn commands(self, commands: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let words = commands.into_iter().flat_map(|command| possible_paths(command.as_ref()));
        self.with(Role::Mentioned, words.filter(|word| Path::new(word).is_file()))
    }

    /// Outputs that stay as they were if the command fails, such as a module or a baseline.
    pub fn products(self, paths: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        self.with(Role::Product, paths)
    }

    /// Outputs that describe one run, such as statistics or a report. Those of an earlier run are removed.
    pub fn results(self, paths: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        self.with(Role::Result, paths)
    }

    /// The command prints to standard output.
    pub fn listing(self) -> Self {
        self.with(Role::Listing, ["-"])
    }

    /// Folders in which the command reads or writes the files that `uses` accepts, by their paths within the folder.
    pub fn folders(mut self, paths: impl IntoIterator<Item: AsRef<Path>>, uses: fn(&Path) -> bool) -> Self {
        self.folders.extend(paths.into_iter().map(|path| Folder { path: path.as_ref().to_owned(), uses }));
        self
    }

    /// Fails, without changing any file, if an output clashes with another file. Otherwise removes the earlier results,
    /// and fails if an output cannot be written, so that a long run is not wasted.
    pub fn claim(self) -> Result<(), Failure> {
        self.refuse_clashes()?;
        // Modules are never removed. A flag whose value was forgotten takes the input module as its value, and a module
        // cannot be mistaken for a stale result anyway.
        let is_module = |path: &Path| path.extension().is_some_and(|extension| extension == "ll" || extension == "bc");
        let stale = self.files.iter().filter(|file| file.role == Role::Result && !is_module(&file.path));
        stale.map(|file| remove(&file.path)).fold(Ok(()), Result::and)?;
        self.files.iter().filter(|file| file.role.is_output()).try_for_each(|file| check_writable(&file.path))
    }

    fn with(mut self, role: Role, paths: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        self.files.extend(paths.into_iter().map(|path| NamedFile::new(role, path.as_ref())));
        self
    }

    fn refuse_clashes(&self) -> Result<(), Failure> {
        for (number, output) in self.files.iter().enumerate().filter(|(_, file)| file.role.is_output()) {
            let mut others = self.files.iter().enumerate().filter(|&(other, _)| other != number);
            if let Some((_, other)) = others.find(|(_, other)| output.clashes_with(other)) {
                let role = if other.role.is_output() { "another output" } else { "an input" };
                let alias = if other.name == output.name { String::new() } else { format!(" ({})", other.name) };
                return Err(Failure::new(format_args!("cannot write to {}: it is also {role}{alias}", output.name)));
            }
            if let Some(folder) = self.folders.iter().find(|folder| folder.needs(&output.resolved)) {
                let (name, folder) = (&output.name, folder.path.display());
                return Err(Failure::new(format_args!("cannot write to {name}: the folder {folder} needs that name")));
            }
        }
        Ok(())
    }
}

/// The words of a shell command, and their parts: `./pass|cat`, `-load=./pass.so` and `sh -c './pass -x'` name files too.
fn possible_paths(command: &str) -> Vec<String> {
    let words = shlex::split(command).unwrap_or_else(|| vec![command.to_owned()]);
    let is_operator = |letter| "|&;()<>`=,".contains(letter);
    let is_separator = |letter: char| is_operator(letter) || letter.is_whitespace() || "'\"".contains(letter);
    let parts = words.iter().flat_map(|word| word.split(is_operator).chain(word.split(is_separator)));
    words.iter().cloned().chain(parts.map(str::to_owned)).collect()
}

impl Role {
    fn is_output(self) -> bool {
        match self {
            Self::Product | Self::Result | Self::Listing => true,
            Self::Input | Self::Original | Self::Mentioned => false,
        }
    }
}

impl NamedFile {
    fn new(role: Role, path: &Path) -> Self {
        let (name, file) = match (is_standard(path), role.is_output()) {
            (true, true) => ("standard output".to_owned(), Path::new("/dev/stdout")),
            (true, false) => ("standard input".to_owned(), Path::new("/dev/stdin")),
            (false, _) => (path.display().to_string(), path),
        };
        let resolved = resolve(file);
        let identity = match fs::metadata(file) {
            Ok(it) => it.is_file().then(|| Identity::Existing { device: it.dev(), inode: it.ino() }),
            Err(_) => Some(Identity::New(resolved.clone())),
        };
        let is_standard_output = role.is_output() && (is_standard(path) || descriptor(path) == Some(1));
        Self { role, name, path: path.to_owned(), resolved, identity, is_standard_output }
    }

    /// Whether writing this output would spoil the other file.
    fn clashes_with(&self, other: &Self) -> bool {
        if self.is_standard_output && other.is_standard_output {
            // A command that prints a listing decides itself what `--stats -` does to it.
            return self.role != Role::Listing && other.role != Role::Listing;
        }
        let is_allowed = match (self.role, other.role) {
            (Role::Product, Role::Original) => !self.is_standard_output && descriptor(&self.path).is_none(),
            // It may be a log that the command appends to.
            (Role::Listing, Role::Mentioned) => true,
            _ => false,
        };
        !is_allowed && self.identity.is_some() && self.identity == other.identity
    }
}

impl Folder {
    /// Whether a file at this resolved path would keep the folder from being created, or be one of the folder's own
    /// files.
    fn needs(&self, file: &Path) -> bool {
        let folder = resolve(&self.path);
        folder.starts_with(file) || file.strip_prefix(&folder).is_ok_and(self.uses)
    }
}
