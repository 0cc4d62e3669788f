#!/usr/bin/env python3
"""Checks that random C programs print the same checksum after Thimble's checked pipeline.

Needs Debian's csmith and libcsmith-dev. Odd seeds run with --loops free. A program that takes too long as it is does not count.
"""
import itertools
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from common import build_thimble, optimize, parser, run
from corpus import PREPARE

SECONDS = 1.0


def checksum(module: Path, seconds: float) -> str | None:
    try:
        return subprocess.run(["lli-22", "-O0", module], capture_output=True, text=True, timeout=seconds, check=True).stdout
    except subprocess.TimeoutExpired:
        return None


def test(seed: int) -> dict[str, int] | None:
    source, before, after = Path("program.c"), Path("before.ll"), Path("after.ll")
    run("csmith", "--seed", seed, "--max-funcs", 4, "--output", source)
    run("clang-22", "-O2", "-w", "-Xclang", "-disable-llvm-passes", "-I/usr/include/csmith", "-S", "-emit-llvm", source, "-o", before)
    run("opt-22", "-S", f"-passes={PREPARE}", before, "-o", before)
    if (expected := checksum(before, SECONDS)) is None:
        return None
    statistics = optimize(before, after, "--jobs", "1", "--loops", "free" if seed % 2 else "keep")
    if checksum(after, 60 * SECONDS) != expected:
        sys.exit(f"seed {seed}: the checksum differs")
    return {"programs": 1, **{key: statistics[key] for key in ("threads", "proved", "unknown")}}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("count", nargs="?", type=int, default=500, help="how many programs; %(default)s by default")
    count, totals = arguments.parse_args().count, Counter[str]()
    if count < 1:
        arguments.error("the count must be at least 1")
    build_thimble()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)  # csmith leaves a file in the working folder
        for counts in itertools.islice(filter(None, map(test, itertools.count(1))), count):
            totals.update(counts)
    print("the same checksums:", ", ".join(f"{number} {key}" for key, number in totals.items()))


if __name__ == "__main__":
    main()
