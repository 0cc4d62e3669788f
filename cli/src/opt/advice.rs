//! Tells a user whose module was not threaded how to prepare it, if that is the reason.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use thimble_ir::{Function, FunctionTraits};

use crate::input::is_standard;
use crate::terminal::counted;

/// The names of the functions that are not fit for threading.
#[derive(Default)]
pub struct Unprepared {
    optnone: HashSet<Arc<str>>,
    with_variables_in_memory: HashSet<Arc<str>>,
}

impl Unprepared {
    /// Notes a function, if it is such a one.
    pub fn inspect(&mut self, function: &Function) {
        let name = || function.signature().name.clone();
        if function.signature().traits.contains(FunctionTraits::OPTNONE) {
            self.optnone.insert(name());
        } else if has_variable_in_memory(function) {
            self.with_variables_in_memory.insert(name());
        }
    }
}

/// If functions are `optnone` or keep their variables in memory, a note that says so, with the command that fixes it.
pub fn for_unprepared(functions: &Unprepared, input: &Path) -> Option<String> {
    let (reason, flags) = match (functions.optnone.len(), functions.with_variables_in_memory.len()) {
        (0, 0) => return None,
        (0, count) => (format!("variables are kept in `alloca` in {}", counted(count, "function")), "-passes=sroa"),
        (count, _) => (
            format!("`optnone`, which clang adds at -O0, is on {}", counted(count, "function")),
            "-passes=forceattrs,sroa -force-remove-attribute=optnone",
        ),
    };
    // A leading dash is hidden, so that the command does not parse the name as a flag.
    let is_like_flag = !is_standard(input) && input.as_os_str().as_encoded_bytes().starts_with(b"-");
    let input = if is_like_flag { Path::new(".").join(input) } else { input.to_owned() };
    let input = shlex::try_quote(&input.to_string_lossy()).ok()?.into_owned();
    Some(format!("note: {reason}. This prepares the module:\n  opt-22 -S {flags} {input} -o prepared.ll"))
}

/// Whether some `alloca` is loaded, and has no uses but plain loads, stores to it and lifetime markers.
fn has_variable_in_memory(function: &Function) -> bool {
    let (mut loaded, mut escaped) = (HashSet::new(), HashSet::new());
    for user in function.all_instructions() {
        let node = &function[user];
        if node.is_debug() || function.callee_name(user).is_some_and(|name| name.starts_with("llvm.lifetime.")) {
            continue;
        }
        let mut operands = node.operands.as_slice();
        if let Some((address, _)) = function.access(user).filter(|(_, access)| access.plain) {
            operands = &operands[..operands.len() - 1];
            if function.is_load(user) && function.allocation(address).is_some() {
                loaded.insert(address);
            }
        }
        escaped.extend(operands.iter().filter(|&&operand| function.allocation(operand).is_some()).copied());
    }
    !loaded.is_subset(&escaped)
}
