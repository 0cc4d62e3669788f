#!/usr/bin/env python3
"""The bounds checks that `rustc -O` leaves in index-heavy crates, and what Thimble makes of them.

A check is a branch from which one way can only lead to a panic over an index or a slice. It belongs to a crate if its function's symbol names
that. Both modules go through LLVM's code generator alone, and the two programs run in turn. A time is the median of the
processor times, and its noise is half the range of the middle half.
"""
import re
import sys
import tempfile
from collections import Counter
from itertools import compress
from pathlib import Path

from common import (
    ROOT,
    build_thimble,
    cost,
    optimize,
    parser,
    print_heading,
    print_row,
    run,
)
from runtime import summary

CRATES = ["miniz_oxide", "lz4_flex", "jpeg_decoder", "regex_lite"]
MANIFEST = ROOT / "bench/workloads/crates/Cargo.toml"
TARGET = ROOT / "target/crates"
RUNS = 31

FUNCTION = re.compile(r"^define .*?^}", re.MULTILINE | re.DOTALL)
PANIC = re.compile(r"call .*@\S*(panic_bounds_check|slice_\w*_fail)")
BRANCH = re.compile(r"^  (br i1|switch) ", re.MULTILINE)
LABEL = re.compile(r'label %("[^"]*"|[-\w.$]+)')
REPORTER = """#include <stdio.h>
unsigned long executed_checks;
__attribute__((destructor)) static void report(void) { fprintf(stderr, "%lu\\n", executed_checks); }
"""


def compiled() -> Path:
    run("cargo", "rustc", "--release", "--locked", "--manifest-path", MANIFEST, "--target-dir", TARGET, "--", "--emit=llvm-ir")
    return max(TARGET.glob("release/deps/crates-*.ll"), key=lambda path: path.stat().st_mtime)


def checking_blocks(blocks: list[str]) -> list[bool]:
    """For each block of a function, whether it ends in a check. A panic may lie behind blocks that only lead there."""
    names = [re.split(r":(?: |$)", block.partition("\n")[0])[0] for block in blocks]
    targets = [set(LABEL.findall(block)) for block in blocks]
    failing = {name for name, block in zip(names, blocks) if PANIC.search(block)}
    while more := {name for name, after in zip(names, targets) if after and after <= failing} - failing:
        failing |= more
    return [name not in failing and not after.isdisjoint(failing) for name, after in zip(names, targets)]


def instrument(module: Path) -> tuple[str, Counter[str]]:
    """The module with a count before each check, and how many checks each crate has."""
    checks: Counter[str] = Counter()

    def in_function(function: re.Match[str]) -> str:
        header, blocks = function[0].partition("\n")[0], function[0].split("\n\n")
        for number in compress(range(len(blocks)), checking_blocks(blocks)):
            count = f"  %counted.{number} = atomicrmw add ptr @executed_checks, i64 1 monotonic\n"
            blocks[number] = BRANCH.sub(count + r"\g<0>", blocks[number])
            checks.update(crate for crate in CRATES if crate in header)
        return "\n\n".join(blocks)

    text = FUNCTION.sub(in_function, run("opt-22", "-S", "-strip-debug", module).stdout)
    return text + "@executed_checks = external global i64\n", checks


class Build:
    """One module as a program, and as one that counts."""

    def __init__(self, module: Path, folder: Path) -> None:
        folder.mkdir()
        self.program, self.counter = folder / "program", folder / "counter"
        counting, self.checks = instrument(module)
        (folder / "counter.ll").write_text(counting)
        (folder / "reporter.c").write_text(REPORTER)
        run("clang-22", "-O0", "-w", folder / "counter.ll", folder / "reporter.c", "-lm", "-lgcc_s", "-o", self.counter)
        run("clang-22", "-O3", "-Xclang", "-disable-llvm-passes", "-w", module, "-lm", "-lgcc_s", "-o", self.program)

    def executed(self, crate: str) -> int:
        return int(run(self.counter, crate).stderr)


def measure(crate: str, builds: list[Build]) -> list[str]:
    if len({run(build.program, crate).stdout for build in builds}) != 1:
        sys.exit(f"{crate}: the program prints something else")
    before, after = (build.executed(crate) for build in builds)
    pairs = [[cost(build.program, crate, runs=1).seconds for build in builds] for _ in range(RUNS)]
    return [
        " to ".join(str(build.checks[crate]) for build in builds),
        f"{before / 1e6:.1f} to {after / 1e6:.1f} million",
        f"{1 - after / before:.1%}",
        summary([plain for plain, _ in pairs], 1000, " ms"),
        summary([threaded / plain - 1 for plain, threaded in pairs], 100, "%"),
    ]


def main() -> None:
    parser(__doc__).parse_args()
    build_thimble()
    with tempfile.TemporaryDirectory() as scratch:
        plain, threaded = compiled(), Path(scratch, "threaded.ll")
        optimize(plain, threaded)
        builds = [Build(plain, Path(scratch, "plain")), Build(threaded, Path(scratch, "threaded"))]
        print_heading("crate", "checks left", "checks executed", "gone", "plain build", "change with Thimble")
        for crate in CRATES:
            print_row([crate, *measure(crate, builds)])


if __name__ == "__main__":
    main()
