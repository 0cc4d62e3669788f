#!/usr/bin/env python3
"""The branches and selects that the corpus executes, after Thimble and after LLVM's range and threading passes."""
import statistics
import sys
import tempfile
from pathlib import Path

from common import chosen_programs, optimize, print_heading, print_row, programs, run
from count import count

LLVM_ROUND = ("gvn,jump-threading,correlated-propagation,constraint-elimination,sccp,"
              "dfa-jump-threading,jump-threading,correlated-propagation,adce,simplifycfg")
LLVM_PASSES = f"{LLVM_ROUND},{LLVM_ROUND}"


def measure(module: Path, scratch: Path) -> list[float]:
    ours, theirs = scratch / "ours.ll", scratch / "theirs.ll"
    optimize(module, ours, "--loops", "free")
    run("opt-22", "-S", f"-passes={LLVM_PASSES}", module, "-o", theirs)
    before, after, peer = count(module), count(ours), count(theirs)
    if after.output != before.output:
        sys.exit(f"{module}: the program prints something else")
    return [after.decisions / before.decisions - 1, peer.decisions / before.decisions - 1,
            after.executed / before.executed - 1, after.size / before.size - 1]


def main() -> None:
    modules, rows = programs(chosen_programs(__doc__)), []
    print_heading("program", "decisions executed", "with LLVM's passes", "instructions executed", "size")
    with tempfile.TemporaryDirectory() as scratch:
        for name, module in modules.items():
            rows.append(measure(module, Path(scratch)))
            print_row([name, *(f"{change:+.1%}" for change in rows[-1])])
    print_row(["mean", *(f"{statistics.mean(column):+.1%}" for column in zip(*rows))])


if __name__ == "__main__":
    main()
