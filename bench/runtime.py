#!/usr/bin/env python3
"""Each program's run time after LLVM's -O2, with and without Thimble before that.

The two builds run in turn. A figure is the median of the processor times, and its noise is half the range of the middle half.
"""
import statistics
import sys
import tempfile
from pathlib import Path

from common import (
    CORPUS,
    chosen_programs,
    cost,
    optimize,
    print_heading,
    print_row,
    programs,
    run,
)
from count import libraries

RUNS = 15


def build(name: str, module: Path, executable: Path) -> Path:
    run("clang-22", "-O2", "-w", module, *libraries(module.read_text()), "-o", executable)
    if run(executable).stdout != (CORPUS / f"{name}.expected").read_text():
        sys.exit(f"{name}: the program prints something else")
    return executable


def summary(samples: list[float], scale: float, unit: str) -> str:
    low, median, high = (scale * quartile for quartile in statistics.quantiles(samples))
    return f"{median:.1f} ± {(high - low) / 2:.1f}{unit}"


def measure(name: str, module: Path, scratch: Path) -> list[str]:
    optimize(module, scratch / "threaded.ll")
    builds = [build(name, module, scratch / "plain"), build(name, scratch / "threaded.ll", scratch / "threaded")]
    pairs = [[cost(executable, runs=1).seconds for executable in builds] for _ in range(RUNS)]
    changes = [threaded / plain - 1 for plain, threaded in pairs]
    return [*(summary(list(times), 1000, " ms") for times in zip(*pairs)), summary(changes, 100, "%")]


def main() -> None:
    modules = programs(chosen_programs(__doc__))
    print_heading("program", "-O2", "Thimble, then -O2", "change")
    with tempfile.TemporaryDirectory() as scratch:
        for name, module in modules.items():
            print_row([name, *measure(name, module, Path(scratch))])


if __name__ == "__main__":
    main()
