//! Says what to install if Z3 is missing. The linker's own complaint would come last, and name no package.

fn main() {
    println!("cargo::rerun-if-env-changed=Z3_LIBRARY_PATH_OVERRIDE");
    let is_found = pkg_config::Config::new().cargo_metadata(false).probe("z3").is_ok();
    if !is_found && std::env::var_os("Z3_LIBRARY_PATH_OVERRIDE").is_none() {
        println!(
            "cargo::error=Z3 was not found. Install it with `apt-get install libz3-dev pkg-config` or \
             `brew install z3 pkgconf`, or set Z3_LIBRARY_PATH_OVERRIDE to the folder of its library"
        );
    }
}
