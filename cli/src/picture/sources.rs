//! The lines of a program's source that debug information names.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::Serialize;
use thimble_ir::{Block, Function, Metadata, MetadataKind, Module, Value};

use super::checksum::Checksum;

/// Generated sources have lines of any length.
const MAX_LINE: usize = 300;

#[derive(Clone, PartialEq, Serialize)]
pub struct SourceLine {
    /// The file and the line's number.
    pub place: String,
    /// Empty if the file is not there, or may not be quoted.
    pub text: String,
}

/// Looks up the source lines of one module. Reports are meant to be shared, and a module can name any file, so no file
/// outside the folder is read. Unless the user chose the folder, a checksum must also show that the module was compiled
/// from the file.
pub struct SourceLines<'a> {
    module: &'a Module,
    folder: Option<PathBuf>,
    needs_checksums: bool,
    files: Mutex<HashMap<SourceFile, Arc<[String]>>>,
}

#[derive(PartialEq, Eq, Hash)]
struct SourceFile {
    name: String,
    checksum: Option<Checksum>,
}

impl<'a> SourceLines<'a> {
    /// Looks in the folder that the user chose, or else in the current one.
    pub fn new(module: &'a Module, chosen: Option<&Path>) -> Self {
        let folder = chosen.unwrap_or(Path::new(".")).canonicalize().ok();
        Self { module, folder, needs_checksums: chosen.is_none(), files: Mutex::default() }
    }

    /// The lines of a block's instructions, each once.
    pub fn of_block(&self, function: &Function, block: Block) -> Vec<SourceLine> {
        let mut lines = Vec::new();
        for line in function.code(block).filter_map(|value| self.of_value(function, value)) {
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
        lines
    }

    pub fn of_value(&self, function: &Function, value: Value) -> Option<SourceLine> {
        self.of_node(function[value].attachments.get(MetadataKind::Debug)?)
    }

    /// The line of a `!dbg` node.
    pub fn of_node(&self, node: &Metadata) -> Option<SourceLine> {
        let location = self.module.location(node)?;
        let index = usize::try_from(location.line.checked_sub(1)?).ok()?;
        let file = SourceFile {
            name: location.file.clone(),
            checksum: location.checksum.as_deref().and_then(Checksum::parse),
        };
        let mut files = self.files.lock().expect("reading a file does not panic");
        let lines = files.entry(file).or_insert_with_key(|file| self.read(file).unwrap_or_default());
        let text = lines.get(index).cloned().unwrap_or_default();
        Some(SourceLine { place: format!("{}:{}", location.file, location.line), text })
    }

    fn read(&self, file: &SourceFile) -> Option<Arc<[String]>> {
        let folder = self.folder.as_ref()?;
        let path =
            folder.join(&file.name).canonicalize().ok().filter(|path| path.starts_with(folder) && path.is_file())?;
        let is_source = |bytes: &Vec<u8>| file.checksum.as_ref().is_some_and(|checksum| checksum.matches(bytes));
        let bytes = fs::read(path).ok().filter(|bytes| !self.needs_checksums || is_source(bytes))?;
        Some(String::from_utf8_lossy(&bytes).lines().map(|line| format!("{:.MAX_LINE$}", line.trim())).collect())
    }
}
