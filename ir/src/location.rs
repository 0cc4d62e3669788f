//! Places in the program's source, from debug metadata.

use crate::read::lexer::{Lexeme, decimal, tokens};
use crate::{Module, name};

/// A place in the source that a module was compiled from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The file, as the compiler was given it.
    pub file: String,
    /// The line, from 1; 0 for code that belongs to none.
    pub line: u64,
    /// The column, from 1; 0 if it is not known.
    pub column: u64,
}

impl Module {
    /// The place that a `!dbg` attachment, such as `!12`, stands for.
    pub fn location(&self, node: &str) -> Option<Location> {
        let location = self.resolved(node.as_bytes())?;
        let scope = self.resolved(field(location, "scope")?)?;
        let file = self.resolved(field(scope, "file")?)?;
        let [b'"', file @ .., b'"'] = field(file, "filename")? else { return None };
        let number = |name| field(location, name).and_then(decimal).unwrap_or(0);
        let file = String::from_utf8_lossy(&name::unescape(file)).into_owned();
        Some(Location { file, line: number("line"), column: number("column") })
    }

    /// The text of a node that is given by its number or in full.
    fn resolved<'a>(&'a self, node: &'a [u8]) -> Option<&'a [u8]> {
        decimal(node.strip_prefix(b"!")?).map_or(Some(node), |number| self.metadata(number))
    }
}

/// The first token of a field of a node such as `!DIFile(filename: "a.c")`.
fn field<'a>(node: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let mut tokens = tokens(node, 0);
    tokens.find(|token| token.kind == Lexeme::Label && token.bare(node) == name.as_bytes())?;
    Some(tokens.next()?.text(node))
}
