#!/usr/bin/env python3
"""The processor time of `thimble check`, as a multiple of the time that `opt` takes to make the change.

Without a name it takes only zlib, because a whole pipeline takes minutes.
"""
import json
import resource
import subprocess
import tempfile
from pathlib import Path

from common import THIMBLE, chosen_programs, cost, print_heading, print_row, programs

PASSES = ("jump-threading", "instcombine<no-verify-fixpoint>", "gvn")
PIPELINE = "default<O2>"
FLAGS = ("--defined-inputs", "--budget", "2")


def check(*arguments: object) -> tuple[float, str]:
    """The time of a run, with that of the programs that it starts, and how many of the changes it proves."""
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start, command = spent(), [str(word) for word in (THIMBLE, "check", *arguments, *FLAGS, "--stats", "-")]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode not in (0, 1, 3):
        raise SystemExit(f"{' '.join(command)}: {result.stderr}")
    counts = json.loads(result.stdout)
    return spent() - start, f"{counts['proved']} of {counts['proved'] + counts['unknown'] + counts['refuted']}"


def main() -> None:
    modules = programs(chosen_programs(__doc__) or ["zlib"])
    print_heading("program", "passes", "`opt`, s", "`check`, s", "times `opt`", "proved")
    with tempfile.TemporaryDirectory() as scratch:
        after = Path(scratch) / "after.ll"
        for name, module in modules.items():
            for passes in (*PASSES, PIPELINE):
                optimize = ("opt-22", "-S", f"-passes={passes}", module, "-o", after)
                peer = cost(*optimize).seconds
                seconds, proved = check(module, "--pipeline", passes) if passes == PIPELINE else check(module, after)
                print_row([name, f"`{passes}`", f"{peer:.2f}", f"{seconds:.1f}", f"{seconds / peer:.0f}", proved])


if __name__ == "__main__":
    main()
