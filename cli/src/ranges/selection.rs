//! Finds the function and the blocks that the user named, or says why there are none.

use thimble_ir::{Block, Function, Module, Printer};

use crate::input::name_from;
use crate::outcome::Failure;

/// How many blocks a path may have. Each block adds a layer to the path solver, which every later query must search.
const MAX_PATH: usize = 64;
/// How many names a message offers.
const MAX_OFFERED: usize = 10;

/// The function of this name, or without a name all that are understood.
pub fn functions<'a>(module: &'a Module, file: &str, name: Option<&str>) -> Result<Vec<&'a Function>, Failure> {
    let Some(name) = name else { return Ok(module.functions().iter().collect()) };
    module.function(name).map(|function| vec![function]).ok_or_else(|| {
        Failure::new(match module.untouchable().iter().find(|function| &*function.name == name) {
            Some(function) => format!("@{name} in {file} cannot be analysed: {}", function.reason),
            None if module.global(name).is_some() => format!("@{name} has no function body in {file}"),
            None => format!("{file} has no function @{name}; it defines {}", names(module.functions())),
        })
    })
}

/// The blocks with these labels in the one function chosen, if each leads to the next.
pub fn path<'a>(chosen: &[&'a Function], file: &str, labels: &[String]) -> Result<(&'a Function, Vec<Block>), Failure> {
    let &[function] = chosen else {
        let names = names(chosen.iter().copied());
        return Err(Failure::new(format_args!("--path needs --function, because {file} defines {names}")));
    };
    if labels.len() > MAX_PATH {
        return Err(Failure::new(format_args!("--path has {} blocks, and may have {MAX_PATH}", labels.len())));
    }
    let printer = Printer::new(function);
    let blocks: Vec<Block> = labels.iter().map(|label| block(function, &printer, label)).collect::<Result<_, _>>()?;
    if let Some(step) = blocks.windows(2).find(|step| function.edge_between(step[0], step[1]).is_none()) {
        let [from, to] = [step[0], step[1]].map(|block| printer.block(block));
        let successors = offer(function.successor_blocks(step[0]).map(|block| printer.block(block).to_string()));
        return Err(Failure::new(format_args!("--path is no path: {from} leads to {successors}, not to {to}")));
    }
    Ok((function, blocks))
}

fn block(function: &Function, printer: &Printer<'_>, label: &str) -> Result<Block, Failure> {
    let (label, blocks) = (name_from(label, '%'), function.blocks().iter().copied());
    blocks.clone().find(|&block| name_from(&printer.block(block).to_string(), '%') == label).ok_or_else(|| {
        let labels = offer(blocks.map(|block| printer.block(block).to_string()));
        Failure::new(format_args!("@{} has no block %{label}; it has {labels}", function.signature().name))
    })
}

fn names<'a>(functions: impl IntoIterator<Item = &'a Function>) -> String {
    offer(functions.into_iter().map(|function| format!("@{}", function.signature().name)))
}

fn offer(mut names: impl Iterator<Item = String>) -> String {
    let first = names.by_ref().take(MAX_OFFERED).collect::<Vec<_>>().join(", ");
    match names.count() {
        _ if first.is_empty() => "none".to_owned(),
        0 => first,
        more => format!("{first} and {more} more"),
    }
}
