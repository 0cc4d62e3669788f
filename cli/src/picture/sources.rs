//! The lines of a program's source that debug information names.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::Serialize;
use thimble_ir::{Block, Function, Module, Value};

/// Generated sources have lines of any length.
const MAX_LINE: usize = 300;

#[derive(Clone, PartialEq, Serialize)]
pub struct SourceLine {
    /// The file and the line's number.
    pub place: String,
    /// Empty if the file is not there.
    pub text: String,
}

/// Finds the lines for one module. It reads no file outside its folder, since a report is made to be passed on.
pub struct SourceLines<'a> {
    module: &'a Module,
    folder: Option<PathBuf>,
    files: Mutex<HashMap<String, Arc<[String]>>>,
}

impl<'a> SourceLines<'a> {
    pub fn new(module: &'a Module, folder: &Path) -> Self {
        Self { module, folder: folder.canonicalize().ok(), files: Mutex::default() }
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
        self.of_node(function[value].attachments.get("dbg")?)
    }

    /// The line of a `!dbg` node.
    pub fn of_node(&self, node: &str) -> Option<SourceLine> {
        let location = self.module.location(node)?;
        let index = usize::try_from(location.line.checked_sub(1)?).ok()?;
        let mut files = self.files.lock().expect("reading a file does not panic");
        let lines = files.entry(location.file.clone()).or_insert_with_key(|file| self.read(file).unwrap_or_default());
        let text = lines.get(index).cloned().unwrap_or_default();
        Some(SourceLine { place: format!("{}:{}", location.file, location.line), text })
    }

    fn read(&self, file: &str) -> Option<Arc<[String]>> {
        let folder = self.folder.as_ref()?;
        let path = folder.join(file).canonicalize().ok().filter(|path| path.starts_with(folder) && path.is_file())?;
        let bytes = fs::read(path).ok()?;
        Some(String::from_utf8_lossy(&bytes).lines().map(|line| format!("{:.MAX_LINE$}", line.trim())).collect())
    }
}
