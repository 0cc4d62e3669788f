//! Why a module was refused, or a function left untouched.

use super::{MAX_NESTING, MAX_SOURCE_BYTES};
use crate::VerifyError;

/// A module that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {cause}")]
#[non_exhaustive]
pub struct ReadError {
    /// The line, from 1.
    pub line: usize,
    /// The column, in characters from 1.
    pub column: usize,
    /// What is wrong there.
    pub cause: Cause,
}

/// What is wrong with a module. Whatever it quotes is cut to a length that fits a message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says it")]
pub enum Cause {
    #[error("the file is empty: it holds no LLVM IR")]
    Empty,
    #[error("the file is larger than the limit of {} GiB", MAX_SOURCE_BYTES >> 30)]
    TooLarge,
    #[error("types or constants nest deeper than the limit of {MAX_NESTING} levels")]
    TooDeep,
    #[error("this is not LLVM IR in ASCII or UTF-8: it starts with {0}; `clang -S -emit-llvm` makes IR from C or C++")]
    NotIr(String),
    #[error(
        "this is a dump between passes, and not a module; `-print-module-scope` prints whole modules, and each \
         goes into a file of its own without its `***` line"
    )]
    Dump,
    #[error(
        "{0} is used but never defined; `-print-module-scope` or `llvm-extract` keeps the types that a function needs"
    )]
    UndefinedType(String),
    #[error("expected {expected}, but the file ends; it may be cut off")]
    CutOff { expected: String },
    #[error("expected {expected}, found {found}")]
    Unexpected { expected: String, found: String },
    #[error("{0} is used but never defined")]
    Undefined(String),
    #[error("{0} is defined twice")]
    Redefined(String),
    #[error("{name} is out of order: the next unnamed value or block must be number {least} or above")]
    OutOfOrder { name: String, least: u64 },
    #[error("{name} has type {actual}, but is used as {expected}")]
    WrongType { name: String, actual: String, expected: String },
    #[error("the phi has no value for its predecessor {0}")]
    PhiLacksEdge(String),
    #[error("the phi names {0}, which is no predecessor of its block")]
    PhiHasNoSuchEdge(String),
    #[error("the phi needs one entry for each edge from {0}, all with the same value")]
    PhiDisagrees(String),
    #[error("{0}")]
    Malformed(&'static str),
    #[error("{0}")]
    Invalid(VerifyError),
}

/// Why the reader leaves a function as it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says it")]
pub enum Reason {
    #[error("unknown opcode {0}")]
    UnknownOpcode(String),
    #[error("unknown type or keyword {0}")]
    UnknownType(String),
    #[error("unknown constant {0}")]
    UnknownConstant(String),
    #[error("the data layout has the unknown part {0}")]
    UnknownLayout(String),
    #[error("the module has `uselistorder` directives")]
    UseListOrder,
    #[error("a local value or block is passed as metadata or as a label")]
    IndirectUse,
    #[error("a phi or select has a target's own type")]
    TargetType,
}

/// Why reading stopped, and at which byte.
#[derive(Debug)]
pub(crate) enum Stop {
    Invalid(usize, Cause),
    Unsupported(usize, Reason),
}

pub(crate) type Result<T> = std::result::Result<T, Box<Stop>>;

#[cold]
pub(crate) fn invalid<T>(offset: usize, cause: Cause) -> Result<T> {
    Err(Box::new(Stop::Invalid(offset, cause)))
}

#[cold]
pub(crate) fn unsupported<T>(offset: usize, reason: Reason) -> Result<T> {
    Err(Box::new(Stop::Unsupported(offset, reason)))
}

impl Stop {
    /// The error for a stop outside any function, or for an invalid function.
    pub fn locate(self, source: &[u8]) -> ReadError {
        let (offset, cause) = match self {
            Self::Invalid(offset, cause) => (offset, cause),
            Self::Unsupported(offset, reason) => {
                (offset, Cause::Unexpected { expected: "IR that Thimble knows".into(), found: reason.to_string() })
            }
        };
        let before = &source[..offset];
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1);
        let line = 1 + memchr::memchr_iter(b'\n', before).count();
        let column = 1 + before[line_start..].iter().filter(|&&byte| byte & 0xC0 != 0x80).count();
        ReadError { line, column, cause }
    }
}

/// A piece of the source, made short and printable for a message.
pub(crate) fn excerpt(text: &[u8]) -> String {
    const LONGEST: usize = 80;
    let shown = String::from_utf8_lossy(&text[..text.len().min(LONGEST)]).replace(char::is_control, "\u{FFFD}");
    format!("`{shown}{}`", if text.len() > LONGEST { "..." } else { "" })
}
