//! Notes on what a pass did and did not do.

use thimble_ir::{Block, Function};

use crate::Pass;

/// One thing that a pass did, refused or noticed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Remark {
    /// The pass.
    pub pass: Pass,
    /// Whether something was done.
    pub kind: RemarkKind,
    /// A fixed name for what happened, such as `Threaded`.
    pub name: &'static str,
    /// The `!dbg` node of the instruction that it is about, such as `!12`.
    pub location: Option<String>,
    /// Its details, as keys and values.
    pub details: Vec<(&'static str, String)>,
}

/// The kinds of remark, as LLVM's tools know them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RemarkKind {
    /// A rewrite was made.
    Passed,
    /// A rewrite was refused.
    Missed,
    /// An analysis has something to say.
    Analysis,
}

/// The `!dbg` node of a block's terminator.
pub(crate) fn location_of(function: &Function, block: Block) -> Option<String> {
    function[function.terminator(block)].attachments.get("dbg").map(str::to_owned)
}
