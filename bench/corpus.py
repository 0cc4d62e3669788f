#!/usr/bin/env python3
"""Builds real programs as single LLVM modules, in three forms each.

NAME.inlined.ll  inlined and in SSA form; LLVM's threading and range passes have not run
NAME.O2.ll       what LLVM's whole -O2 pipeline leaves
NAME.debug.ll    as inlined, with debug info (small programs only)
NAME.expected    what the program prints

Needs clang-22, llvm-22 and cargo. The C sources come from pinned crates.
"""
import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from count import build_and_run

WORKLOADS = Path(__file__).resolve().parent / "workloads"
CLEAN = "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg"
PREPARE = f"function(lower-expect,{CLEAN}),cgscc(inline,function({CLEAN})),globaldce"


@dataclass(frozen=True)
class Program:
    driver: Path
    crate: str = ""  # name@version
    folder: str = ""
    sources: str = ""  # globs below folder, separated by spaces
    flags: tuple[str, ...] = ()  # {folder} stands for the folder of the sources
    debug: bool = True


PROGRAMS = {
    "zlib": Program(WORKLOADS / "zlib.c", "libz-sys@1.1.33", "src/zlib", "[a-fi-z]*.c"),
    "bzip2": Program(WORKLOADS / "bzip2.c", "bzip2-sys@0.1.13", "bzip2-1.0.8",
                     "blocksort.c bzlib.c *compress.c *table.c huffman.c", ("-DBZ_NO_STDIO",)),
    "lua": Program(WORKLOADS / "lua.c", "lua-src@551.1.1", "lua-5.4.9", "*.c", ("-Dluai_makeseed(L)=1u",)),
    "sqlite": Program(WORKLOADS / "sqlite.c", "libsqlite3-sys@0.41.0", "sqlite3", "sqlite3.c",
                      ("-DSQLITE_THREADSAFE=0", "-DSQLITE_OMIT_LOAD_EXTENSION"), debug=False),
    "pcre2": Program(WORKLOADS / "pcre2.c", "pcre2-sys@0.2.10", "upstream/src",
                     "pcre2_[a-ik-t]*.c pcre2_jit_compile.c pcre2_ucd.c pcre2_[vx]*.c",
                     ("-DPCRE2_CODE_UNIT_WIDTH=8", "-DHAVE_CONFIG_H", "-DPCRE2_STATIC", "-DSUPPORT_UNICODE", "-I{folder}/../include"),
                     debug=False),
    "stl": Program(WORKLOADS / "stl.cpp", flags=("-std=c++17",)),
    "rust": Program(WORKLOADS / "rust.rs"),
}


def run(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout


def crate_root(crate: str, scratch: Path) -> Path:
    name, version = crate.split("@")
    manifest = scratch / "Cargo.toml"
    manifest.write_text('[package]\nname="sources"\nedition="2021"\n[lib]\npath="lib.rs"\n[workspace]\n'
                        f'[dependencies]\n{name}={{version="={version}",default-features=false}}\n')
    packages = json.loads(run("cargo", "metadata", "-q", "--format-version=1", "--manifest-path", manifest))["packages"]
    return next(Path(p["manifest_path"]).parent for p in packages if p["name"] == name)


def unoptimized(program: Program, scratch: Path, debug: list[str]) -> Path:
    linked = scratch / "linked.ll"
    if program.driver.suffix == ".rs":
        run("rustc", "--edition=2021", "-O", "-Cno-prepopulate-passes", "-Ccodegen-units=1", "-Cprefer-dynamic",
            "--emit=llvm-ir", *debug, program.driver, "-o", linked)
        return linked
    folder = crate_root(program.crate, scratch) / program.folder if program.crate else WORKLOADS
    sources = [path for glob in program.sources.split() for path in sorted(folder.glob(glob))]
    units = []
    for index, source in enumerate([program.driver, *sources]):
        units.append(scratch / f"{index}.bc")
        run("clang-22", "-O2", "-w", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c", *debug,
            *(flag.format(folder=folder) for flag in program.flags),
            f"-I{folder}", f"-I{WORKLOADS}", source, "-o", units[-1])
    run("llvm-link-22", "-S", *units, "-o", linked)
    return linked


def build(name: str, program: Program, out: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        module = unoptimized(program, scratch, [])
        run("opt-22", "-S", f"-passes={PREPARE}", module, "-o", out / f"{name}.inlined.ll")
        run("opt-22", "-S", "-O2", module, "-o", out / f"{name}.O2.ll")
        if program.debug:
            run("opt-22", "-S", f"-passes={PREPARE}", unoptimized(program, scratch, ["-g"]), "-o", out / f"{name}.debug.ll")
    (out / f"{name}.expected").write_text(build_and_run((out / f"{name}.O2.ll").read_text()).stdout)


def build_missing(out: Path, names: list[str]) -> None:
    """Builds the named programs, or all, unless they are there."""
    if unknown := set(names) - set(PROGRAMS):
        sys.exit(f"there is no program {min(unknown)}; the programs are {', '.join(PROGRAMS)}")
    out.mkdir(parents=True, exist_ok=True)
    for name in names or PROGRAMS:
        if not (out / f"{name}.expected").exists():
            print(f"building {name}", file=sys.stderr)
            build(name, PROGRAMS[name], out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, metavar="OUT_DIR")
    parser.add_argument("names", nargs="*", metavar="PROGRAM", help=f"{', '.join(PROGRAMS)}; all by default")
    arguments = parser.parse_args()
    build_missing(arguments.out, arguments.names)


if __name__ == "__main__":
    main()
