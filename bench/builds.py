#!/usr/bin/env python3
"""Builds Lua with make, and a Rust program with dependencies with cargo, both through `thimble cc`, and runs them."""
import json
import os
import shlex
import sys
import tempfile
from pathlib import Path

import corpus
from common import CORPUS, ROOT, THIMBLE, parser, programs, run

MANIFEST = """[package]
name = "versions"
edition = "2021"
[dependencies]
itoa = "=1.0.15"
semver = "=1.0.26"
[workspace]
"""
MAIN = """fn main() {
    let wanted = semver::VersionReq::parse(">=1.2.3, <3.7").unwrap();
    let versions = (0..1000).map(|n| semver::Version::parse(&format!("{}.{}.{}", n / 100, n / 10 % 10, n % 10)).unwrap());
    println!("{}", itoa::Buffer::new().format(versions.filter(|version| wanted.matches(version)).count()));
}
"""
# From 1.2.3 to 3.6.9.
MATCHING = "247\n"


def build_lua(folder: Path) -> None:
    lua = corpus.PROGRAMS["lua"]
    sources = corpus.crate_root(lua.crate, folder) / lua.folder
    objects = " ".join(f"{source.stem}.o" for source in [lua.driver, *sorted(sources.glob(lua.sources))])
    (folder / "Makefile").write_text(f"VPATH = {lua.driver.parent} {sources}\nLDLIBS = -lm\nlua: {objects}\n"
                                     f"CFLAGS = -O2 {shlex.join([f'-I{sources}', *lua.flags])}\n")
    run("make", "-s", "-C", folder, f"CC={THIMBLE} cc")
    if run(folder / "lua").stdout != (CORPUS / "lua.expected").read_text():
        sys.exit("Lua prints something else")
    print("Lua prints the same")


def build_crate(folder: Path) -> None:
    (folder / "src").mkdir(parents=True)
    (folder / "Cargo.toml").write_text(MANIFEST)
    (folder / "src" / "main.rs").write_text(MAIN)
    os.environ.update(CARGO_PROFILE_RELEASE_LTO="fat", CARGO_PROFILE_RELEASE_CODEGEN_UNITS="1", THIMBLE=str(THIMBLE),
                      RUSTFLAGS=f"-Clinker-plugin-lto -Clinker={ROOT}/scripts/thimble-gcc", THIMBLE_FLAGS=f"--stats {folder}/stats.json")
    if run("cargo", "run", "--release", "--target", "host-tuple", "--manifest-path", folder / "Cargo.toml").stdout != MATCHING:
        sys.exit("the Rust program prints something else")
    statistics = json.loads((folder / "stats.json").read_text())
    print(f"the Rust program prints the right count, with {statistics['threads']} paths threaded")


def main() -> None:
    parser(__doc__).parse_args()
    programs(["lua"])
    with tempfile.TemporaryDirectory() as scratch:
        build_lua(Path(scratch))
        build_crate(Path(scratch, "versions"))


if __name__ == "__main__":
    main()
