//! Checks the IR reader and writer on arbitrary bytes.

use thimble_ir::{Function, Module, verify};

/// Bytes must give an error, or a module that is valid, is written back unchanged and can be printed and read again.
pub fn read_and_write(bytes: &[u8]) -> Result<(), String> {
    let module = match Module::parse(bytes) {
        Ok(module) => module,
        Err(error) if error.to_string().contains(char::is_control) => return Err(format!("unprintable: {error:?}")),
        Err(_) => return Ok(()),
    };
    if module.to_bytes() != bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes) {
        return Err("a module that was not edited is written differently".to_owned());
    }
    for function in module.functions() {
        verify(function).map_err(|error| format!("the reader accepts invalid IR: {error}"))?;
    }
    // These are read only on demand, and must not panic either.
    module.globals().iter().for_each(|global| drop(module.initializer(global)));
    let (count, printed) = (module.functions().len(), reprinted(module));
    let shown = String::from_utf8_lossy(&printed);
    let again = Module::parse(&*printed).map_err(|error| format!("printed text is not read: {error}\n{shown}"))?;
    if again.functions().len() < count {
        return Err(format!("a printed function is not understood:\n{shown}"));
    }
    Ok(())
}

fn reprinted(mut module: Module) -> Vec<u8> {
    module.functions_mut().iter_mut().for_each(Function::mark_edited);
    module.to_bytes()
}
