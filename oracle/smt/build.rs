//! Chooses the Z3 to link: the system's or, where that is too old, the one that `scripts/install.sh` has fetched.
//!
//! If there is neither, it says what to install. The linker's own error would only come at the end of the build, and
//! would not name a package.

use std::path::PathBuf;
use std::{env, fs};

/// The oldest Z3 that the `z3` crate supports.
const OLDEST: &str = "4.13.3";

/// A link to the fetched library, out of the way of other programs' builds.
const FETCHED: &str = "/usr/local/lib/thimble/libz3.so";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=Z3_LIBRARY_PATH_OVERRIDE");
    let version = if env::var_os("Z3_LIBRARY_PATH_OVERRIDE").is_some() { Some(String::new()) } else { choose() };
    match version {
        Some(version) => println!("cargo::rustc-env=THIMBLE_Z3_VERSION={version}"),
        None => println!(
            "cargo::error=Z3 was not found. Install it with `apt-get install libz3-dev pkg-config` or \
             `brew install z3 pkgconf`, or set Z3_LIBRARY_PATH_OVERRIDE to the folder of its library"
        ),
    }
}

/// The version of the Z3 that will be linked.
fn choose() -> Option<String> {
    let system = |least: &str| {
        let library = pkg_config::Config::new().cargo_metadata(false).atleast_version(least).probe("z3");
        library.ok().map(|library| library.version)
    };
    system(OLDEST).or_else(link_fetched).or_else(|| system("0"))
}

/// Cargo has the linker search the target folder first, so a linker script there comes before the system's library.
fn link_fetched() -> Option<String> {
    let library = fs::canonicalize(FETCHED).ok()?;
    let version = library.file_name()?.to_str()?.strip_prefix("libz3.so.")?.to_owned();
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    fs::write(folder.join("libz3.so"), format!("INPUT({})\n", library.display())).expect("Cargo's folder is writable");
    println!("cargo::rerun-if-changed={FETCHED}");
    println!("cargo::rustc-link-search=native={}", folder.display());
    Some(version)
}
