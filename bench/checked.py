#!/usr/bin/env python3
"""The share of the functions that each of LLVM's passes changes which `thimble check` proves."""
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from common import THIMBLE, chosen_programs, print_heading, print_row, programs, run

PASSES = ("jump-threading", "dfa-jump-threading", "correlated-propagation", "constraint-elimination", "simplifycfg")
# The corpus has been through simplifycfg, so that gets what the passes before it in LLVM's pipeline leave.
PREPARED = {"simplifycfg": "jump-threading,correlated-propagation"}


def verdicts(module: Path, name: str, scratch: Path) -> Counter[str]:
    before, after = scratch / "before.ll", scratch / "after.ll"
    run("opt-22", "-S", f"-passes={PREPARED.get(name, 'verify')}", module, "-o", before)
    run("opt-22", "-S", f"-passes={name}", before, "-o", after)
    start = time.monotonic()
    result = subprocess.run([THIMBLE, "check", before, after, "--stats", "-"], capture_output=True, text=True, check=False)
    if result.returncode not in (0, 1, 3):
        sys.exit(f"{module}, {name}: {result.stderr}")
    statistics = json.loads(result.stdout)
    counts = Counter({key: statistics[key] for key in ("proved", "unknown", "refuted")})
    print(f"{module.name}, {name}: {dict(counts)} in {time.monotonic() - start:.1f} s", file=sys.stderr)
    return counts


def main() -> None:
    modules = programs(chosen_programs(__doc__))
    print_heading("pass", "changed", "proved", "unknown", "refuted", "share proved")
    with tempfile.TemporaryDirectory() as scratch:
        for name in PASSES:
            total = sum((verdicts(module, name, Path(scratch)) for module in modules.values()), Counter[str]())
            share = f"{total['proved'] / total.total():.1%}" if total else ""
            print_row([f"`{name}`", total.total(), total["proved"], total["unknown"], total["refuted"], share])


if __name__ == "__main__":
    main()
