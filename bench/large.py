#!/usr/bin/env python3
"""Threads a very large module, made of copies of SQLite's functions, and has LLVM verify the result."""
import itertools
import re
import tempfile
from pathlib import Path

from common import THIMBLE, cost, parser, programs, run


def write_copies(model: Path, out: Path, size: int) -> None:
    text = model.read_text()
    functions = "\n".join(re.findall(r"^define .*?^}$", text, re.MULTILINE | re.DOTALL))
    with out.open("w") as module:
        module.write(text)
        for copy in itertools.takewhile(lambda _: module.tell() < size, itertools.count()):
            print(re.sub(r"^(define [^@]*@)", rf"\1copy{copy}.", functions, flags=re.MULTILINE), file=module)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("megabytes", nargs="?", type=int, default=500, help="its size; %(default)s by default")
    megabytes, model = arguments.parse_args().megabytes, programs(["sqlite"])["sqlite"]
    with tempfile.TemporaryDirectory() as scratch:
        before, after = Path(scratch, "before.ll"), Path(scratch, "after.ll")
        write_copies(model, before, megabytes << 20)
        spent = cost(THIMBLE, "opt", before, "-o", after, "--passes", "thread", "--jobs", "1", runs=1)
        run("opt-22", "-passes=verify", "-disable-output", after)
        print(f"{before.stat().st_size >> 20} MB threaded and proved in {spent.seconds:.0f} s, with {spent.megabytes:.0f} MB")


if __name__ == "__main__":
    main()
