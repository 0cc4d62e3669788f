#!/usr/bin/env python3
"""What ten times the size costs on each shape of shapes.py, under the default pipeline.

Linear code measures up to 16, because of caches; quadratic code measures 100. Exits 1 above 25.
"""
import sys
import tempfile
from pathlib import Path

import shapes
from common import THIMBLE, build_thimble, cost, parser, print_heading, print_row

LIMIT = 25
# Below this many seconds, starting the process is most of the time.
SHORTEST = 0.02
# The larger size of each shape, without the oracle. With it, the sizes are a tenth.
SIZES = {name: 20_000 for name in shapes.SHAPES} | {"small_functions": 100_000}


def measure(shape: str, size: int, flags: list[str], source: Path) -> tuple[str, float]:
    costs = []
    for units in (size // 10, size):
        source.write_text(shapes.module(shape, units))
        costs.append(cost(THIMBLE, "opt", source, "--jobs", "1", *flags, runs=1))
    small, large = costs
    factor = max(large.seconds / max(small.seconds, SHORTEST), large.megabytes / small.megabytes)
    return f"{large.seconds:.2f} s, {large.megabytes:.0f} MB (x {factor:.1f})", factor


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("names", nargs="*", metavar="SHAPE", help=f"{', '.join(SIZES)}; all by default")
    names = arguments.parse_args().names
    if unknown := set(names) - set(SIZES):
        arguments.error(f"there is no shape {min(unknown)}")
    build_thimble()
    print_heading("shape", "size", "unchecked", "checked, at a tenth of the size")
    worst = 0.0
    with tempfile.TemporaryDirectory() as scratch:
        for shape in names or SIZES:
            size, source = SIZES[shape], Path(scratch, "shape.ll")
            results = [measure(shape, size, ["--no-check"], source), measure(shape, size // 10, [], source)]
            print_row([shape, size, *(cell for cell, _ in results)])
            worst = max(worst, *(factor for _, factor in results))
    sys.exit(worst > LIMIT)


if __name__ == "__main__":
    main()
