//! The checksum of a source file, as recorded in debug information.

use md5::{Digest, Md5};
use sha1::Sha1;
use sha2::Sha256;

/// An MD5, SHA-1 or SHA-256 sum. Its length tells which.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Checksum(Vec<u8>);

impl Checksum {
    /// One in hexadecimal digits.
    pub fn parse(digits: &str) -> Option<Self> {
        hex::decode(digits).ok().map(Self)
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
