#!/usr/bin/env python3
"""Thimble's time and peak memory beside LLVM 22's, from the same run."""
import os
import re
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from common import (
    THIMBLE,
    chosen_programs,
    cost,
    optimize,
    print_heading,
    print_row,
    programs,
    run,
)

UNCHECKED = ("--no-check", "--jobs", "1")
# Each of our passes, with LLVM's passes for the same job and the names under which it times them.
PEERS = {
    "thread": ("jump-threading", "JumpThreadingPass"),
    "vrp": ("correlated-propagation,constraint-elimination,sccp", "CorrelatedValue|ConstraintElimination|SCCPPass"),
    "fre": ("gvn", "GVNPass"),
}
PAIRS = 7


def in_turn(first: Callable[[], float], second: Callable[[], float]) -> tuple[float, float]:
    """The pair of runs with the median ratio. A shared machine's speed drifts, and neighbouring runs drift together."""
    return sorted(((first(), second()) for _ in range(PAIRS)), key=lambda pair: pair[0] / pair[1])[PAIRS // 2]


def pass_seconds(module: Path, name: str) -> tuple[float, float]:
    """The time in one of our passes and in its peers."""
    passes, timed = PEERS[name]

    def theirs() -> float:
        lines = run("opt-22", "-disable-output", "-time-passes", f"-passes={passes}", module).stderr.splitlines()
        return sum(float(re.findall(r"([\d.]+) \(", line)[-1]) for line in lines if re.search(timed, line))

    return in_turn(lambda: optimize(module, os.devnull, "--passes", name, *UNCHECKED)["passes"][0]["seconds"], theirs)


def measure(module: Path) -> list[tuple[float, float]]:
    peer = partial(cost, "opt-22", "-S", "-passes=jump-threading", module, "-o", os.devnull, runs=1)
    checked = partial(cost, THIMBLE, "opt", module, runs=1)
    threading = partial(checked, "--passes", "thread", *UNCHECKED)
    seconds = [
        in_turn(lambda: threading().seconds, lambda: peer().seconds),
        *(pass_seconds(module, name) for name in PEERS),
        in_turn(lambda: checked().seconds, lambda: peer().seconds),
    ]
    return [(1000 * mine, 1000 * theirs) for mine, theirs in seconds] + [(threading().megabytes, peer().megabytes)]


def gain_of_two_jobs(module: Path) -> float:
    outputs = set()

    def elapsed(jobs: int) -> float:
        start = time.monotonic()
        output = run(THIMBLE, "opt", module, "--jobs", jobs).stdout
        seconds = time.monotonic() - start
        outputs.add(output)
        return seconds

    one, two = in_turn(partial(elapsed, 1), partial(elapsed, 2))
    if len(outputs) > 1:
        sys.exit("the output depends on the number of jobs")
    return one / two


def main() -> None:
    modules, ratios = programs(chosen_programs(__doc__)), []
    print_heading("Thimble / LLVM", "process, ms", *(f"`{name}`, ms" for name in PEERS), "checked pipeline, ms", "peak, MB")
    for name, module in modules.items():
        pairs = measure(module)
        ratios.append([ours / theirs for ours, theirs in pairs])
        print_row([name, *(f"{ours:.0f} / {theirs:.0f}" for ours, theirs in pairs)])
    print_row(["geometric mean", *(f"{statistics.geometric_mean(column):.2f}" for column in zip(*ratios))])
    if "sqlite" in modules:
        gain = gain_of_two_jobs(modules["sqlite"])
        print(f"\nOn SQLite two jobs are {gain:.2f} times as fast as one, with the same output.")


if __name__ == "__main__":
    main()
