//! Places in the program's source, from debug metadata.

use super::lexer::{Lexeme, decimal, group_end, tokens};
use crate::{Metadata, Module, name};

/// A place in the source that a module was compiled from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The file, as the compiler was given it.
    pub file: String,
    /// The checksum of that file, in hexadecimal digits.
    pub checksum: Option<String>,
    /// The line, from 1; 0 for code that belongs to none.
    pub line: u64,
    /// The column, from 1; 0 if it is not known.
    pub column: u64,
}

impl Module {
    /// The place that a `!dbg` attachment, such as `!12`, stands for.
    pub fn location(&self, node: &Metadata) -> Option<Location> {
        let node = node.to_string();
        let location = self.node_text(node.as_bytes())?;
        let scope = self.node_text(field(location, "scope")?)?;
        let file = self.node_text(field(scope, "file")?)?;
        let string = |name| {
            let [b'"', text @ .., b'"'] = field(file, name)? else { return None };
            Some(String::from_utf8_lossy(&name::unescape(text)).into_owned())
        };
        let number = |name| field(location, name).and_then(decimal).unwrap_or(0);
        Some(Location {
            file: string("filename")?,
            checksum: string("checksum"),
            line: number("line"),
            column: number("column"),
        })
    }

    /// The text of a node that is given by its number or in full.
    fn node_text<'a>(&'a self, node: &'a [u8]) -> Option<&'a [u8]> {
        decimal(node.strip_prefix(b"!")?).map_or(Some(node), |number| self.metadata_text(number))
    }

    /// The source of the node `!number`, after the `=`.
    fn metadata_text(&self, number: u64) -> Option<&[u8]> {
        let start = self.contents.outline.metadata.get(number)? as usize;
        let last = tokens(&self.source, start)
            .find(|token| matches!(token.kind, Lexeme::Mark(b'(' | b'{') | Lexeme::String | Lexeme::MetadataNumber))?;
        let is_group = matches!(last.kind, Lexeme::Mark(_));
        Some(&self.source[start..if is_group { group_end(&self.source, last.start, [], drop)? } else { last.end }])
    }
}

/// The first token of a field of a node such as `!DIFile(filename: "a.c")`.
fn field<'a>(node: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let mut tokens = tokens(node, 0);
    tokens.find(|token| token.kind == Lexeme::Label && token.bare(node) == name.as_bytes())?;
    Some(tokens.next()?.text(node))
}
