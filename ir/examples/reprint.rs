//! Reads a module from standard input and prints every function anew, as if each had been edited.

use std::error::Error;
use std::io::{self, BufWriter, Read, Write};

use thimble_ir::{Function, Module};

fn main() -> Result<(), Box<dyn Error>> {
    let mut source = Vec::new();
    io::stdin().read_to_end(&mut source)?;
    let mut module = Module::parse(source).map_err(|error| error.to_string())?;
    for function in module.untouchable() {
        eprintln!("@{} is copied: {}", function.name, function.reason);
    }
    module.functions_mut().iter_mut().for_each(Function::mark_edited);
    let mut out = BufWriter::new(io::stdout().lock());
    module.write(&mut out)?;
    Ok(out.flush()?)
}
