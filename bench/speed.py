#!/usr/bin/env python3
"""Thimble's time and peak memory beside LLVM 22's, from the same run.

usage: speed.py [PROGRAM...]
"""
import os
import re
import statistics
import sys
import time
from pathlib import Path

from common import THIMBLE, cost, optimize, print_heading, print_row, programs, run

UNCHECKED = ("--no-check", "--jobs", "1")
# Each of our passes, with LLVM's passes for the same job and the names under which it times them.
PEERS = {
    "thread": ("jump-threading", "JumpThreadingPass"),
    "vrp": ("correlated-propagation,constraint-elimination,sccp", "CorrelatedValue|ConstraintElimination|SCCPPass"),
    "fre": ("gvn", "GVNPass"),
}
RUNS = 3


def pass_seconds(module: Path, name: str) -> tuple[float, float]:
    """The time in one of our passes and in its peers, each the least of some runs."""
    passes, timed = PEERS[name]
    ours, theirs = [], []
    for _ in range(RUNS):
        ours.append(optimize(module, os.devnull, "--passes", name, *UNCHECKED)["passes"][0]["seconds"])
        lines = run("opt-22", "-disable-output", "-time-passes", f"-passes={passes}", module).stderr.splitlines()
        theirs.append(sum(float(re.findall(r"([\d.]+) \(", line)[-1]) for line in lines if re.search(timed, line)))
    return min(ours), min(theirs)


def measure(module: Path) -> list[tuple[float, float]]:
    peer = cost("opt-22", "-S", "-passes=jump-threading", module, "-o", os.devnull)
    ours = cost(THIMBLE, "opt", module, "--passes", "thread", *UNCHECKED)
    checked = cost(THIMBLE, "opt", module, runs=1)
    seconds = [(ours.seconds, peer.seconds), *(pass_seconds(module, name) for name in PEERS), (checked.seconds, peer.seconds)]
    return [(1000 * mine, 1000 * theirs) for mine, theirs in seconds] + [(ours.megabytes, peer.megabytes)]


def elapsed(module: Path, jobs: int) -> tuple[float, str]:
    start = time.monotonic()
    output = run(THIMBLE, "opt", module, "--jobs", jobs).stdout
    return time.monotonic() - start, output


def main() -> None:
    modules, ratios = programs(sys.argv[1:]), []
    print_heading("Thimble / LLVM", "process, ms", *(f"`{name}`, ms" for name in PEERS), "checked pipeline, ms", "peak, MB")
    for name, module in modules.items():
        pairs = measure(module)
        ratios.append([ours / theirs for ours, theirs in pairs])
        print_row([name, *(f"{ours:.0f} / {theirs:.0f}" for ours, theirs in pairs)])
    print_row(["geometric mean", *(f"{statistics.geometric_mean(column):.2f}" for column in zip(*ratios))])
    if "sqlite" in modules:
        (one, first), (two, second) = elapsed(modules["sqlite"], 1), elapsed(modules["sqlite"], 2)
        if first != second:
            sys.exit("the output depends on the number of jobs")
        print(f"\nOn SQLite two jobs are {one / two:.2f} times as fast as one, with the same output.")


if __name__ == "__main__":
    main()
