//! The pass pipelines of LLVM's `opt`, and the shell commands that run them.
//!
//! ```
//! use thimble_pipeline::OptCommand;
//!
//! let command = OptCommand::parse("opt -S --passes 'sroa,function(gvn<pre>,adce)'").unwrap();
//! let needs_gvn = &mut |command: &OptCommand| command.passes().any(|pass| pass.starts_with("gvn"));
//! assert_eq!(command.shrink(needs_gvn).simplify(needs_gvn).to_string(), "opt -S -passes=gvn");
//! ```

mod command;
mod pipeline;
mod shrink;
mod words;

pub use command::OptCommand;
pub use pipeline::{Pipeline, pass_name};
