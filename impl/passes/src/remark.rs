//! Notes on what a pass did and did not do.

pub(crate) mod rewrites;

use thimble_ir::{Block, Function, Metadata, MetadataKind};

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
    /// The block that it is about, in the function as it then was.
    pub block: Option<Block>,
    /// The `!dbg` node of the instruction that it is about.
    pub location: Option<Metadata>,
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

/// The block of a remark, if it has one, and the `!dbg` node of its terminator.
pub(crate) type Place = Option<(Block, Option<Metadata>)>;

pub(crate) fn location_of(function: &Function, block: Block) -> Place {
    Some((block, function[function.terminator(block)].attachments.get(MetadataKind::Debug).cloned()))
}
