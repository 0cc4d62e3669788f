#!/usr/bin/env python3
"""How long `thimble report opt` takes to write, and headless Chromium to open. Run scripts/test-page.sh once before."""
import json
import statistics
import tempfile
from pathlib import Path

from common import ROOT, THIMBLE, chosen_programs, cost, programs, run

RUNS = 5
MOST_SECONDS = 3


def measure(name: str, module: Path, page: Path) -> float:
    """Prints a row, and gives the time to open the page."""
    writing = cost(THIMBLE, "report", "opt", module, "-o", page, runs=1).seconds
    runs = [json.loads(run("node", ROOT / "cli/page/tests/time.mjs", page).stdout) for _ in range(RUNS)]
    shown, read, first = (statistics.median(times) for times in zip(*runs, strict=True))
    print(f"| {name} | {page.stat().st_size / 1e6:.1f} | {writing:.1f} | {shown:.2f} | {read:.2f} | {first:.2f} |", flush=True)
    return max(shown, read)


def main() -> None:
    modules = programs(chosen_programs(__doc__))
    print("| program | MB | processor seconds to write | seconds to the overview | to read it all | to draw the most threaded function |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        times = [measure(name, module, Path(folder, "report.html")) for name, module in modules.items()]
    if max(times) > MOST_SECONDS:
        raise SystemExit(f"a report takes more than {MOST_SECONDS} seconds to open")


if __name__ == "__main__":
    main()
