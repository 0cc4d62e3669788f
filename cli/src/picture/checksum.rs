//! The checksum that debug information has of a source file.

use md5::{Digest, Md5};
use sha1::Sha1;
use sha2::Sha256;
use thimble_ir::Module;

/// An MD5, SHA-1 or SHA-256 sum. Its length tells which.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Checksum(Vec<u8>);

impl Checksum {
    /// That of the file which a `!dbg` node is in.
    pub fn of_location(module: &Module, node: &str) -> Option<Self> {
        let text = |node: &str| str::from_utf8(module.metadata(node.strip_prefix('!')?.parse().ok()?)?).ok();
        let file = text(field(text(field(text(node)?, "scope")?)?, "file")?)?;
        hex::decode(field(file, "checksum")?.trim_matches('"')).ok().map(Self)
    }

    pub fn matches(&self, contents: &[u8]) -> bool {
        match self.0.len() {
            16 => Md5::digest(contents)[..] == self.0,
            20 => Sha1::digest(contents)[..] == self.0,
            32 => Sha256::digest(contents)[..] == self.0,
            _ => false,
        }
    }
}

/// The value of a field that has no comma in it, in a node such as `!DIFile(checksum: "00ff")`.
fn field<'a>(node: &'a str, name: &str) -> Option<&'a str> {
    // LLVM escapes a quote as `\22`, so each one starts or ends a string.
    let mut is_in_string = false;
    let ends_field = |character| {
        is_in_string ^= character == '"';
        !is_in_string && matches!(character, '(' | ',' | ')')
    };
    node.split(ends_field).find_map(|field| field.trim().strip_prefix(name)?.strip_prefix(':')).map(str::trim)
}
