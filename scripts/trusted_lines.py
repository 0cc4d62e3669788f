#!/usr/bin/env python3
"""Counts the lines that a verdict rests on, and writes the table in docs/reference/trust.md."""

import argparse
import re
import sys
from fnmatch import fnmatch
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DOCUMENT = ROOT / "docs/reference/trust.md"
HEADER = "| part | files | lines | `prove` | `opt` | `check` | `prove --code` |\n|---|---|--:|:-:|:-:|:-:|:-:|\n"
COMMANDS = ["prove", "opt", "check", "code"]

# Each part, with its files and the commands that trust it. A file counts for the first part that names it.
PARTS = [
    ("the meaning of integer operators", ["spec/word/src/*"], COMMANDS),
    ("the meaning of all else", ["spec/semantics/src/*"], ["opt", "check", "code"]),
    ("the reader and the writer", ["ir/src/read*", "ir/src/write*"], ["opt", "check", "code"]),
    ("functions, graphs and the verifier", ["ir/src/*"], ["opt", "check", "code"]),
    ("certificates", ["spec/certificate/src/*"], ["opt", "check"]),
    ("the rewriting of terms", ["oracle/smt/src/term/*"], ["check", "code"]),
    ("lemmas and encodings", [f"oracle/smt/src/{name}*" for name in ["lemmas", "smtlib", "prover"]], ["code"]),
    ("terms, BDDs and the solver", ["oracle/smt/src/*"], COMMANDS),
    ("what both checkers share", ["oracle/symbolic/src/*"], ["opt", "check"]),
    ("the checker of rounds", ["oracle/rounds/src/*"], ["opt"]),
    ("the comparison of modules", ["oracle/simulation/src/comparison*"], ["check"]),
    ("the checker of simulations", ["oracle/simulation/src/*"], ["check"]),
    ("the interpreter, for *refuted*", ["spec/reference/src/interpreter*"], ["check", "code"]),
    ("from proofs and runs to verdicts", ["validate/src/*"], ["check"]),
    ("the steps of a pipeline, and inlining", ["steps/src/*"], ["check"]),
    ("the theorems, and symbolic words", ["proofs/src/*"], ["prove"]),
    ("the executor, and theorems about code", ["proofs/code/src/*"], ["code"]),
    ("the driver and the storage of ranges", ["impl/range/src/*"], ["prove"]),
]
# These are proved, or only guess.
UNTRUSTED = ["impl/range/src/kernel/*", "validate/src/inputs*", "validate/src/dice.rs", "*/tests.rs"]
UNTRUSTED += ["steps/src/inline/guess.rs", "steps/src/lit/*", "steps/src/compiler/*"]
UNTRUSTED += [f"proofs/code/src/{name}.rs" for name in ["debug", "native", "search", "show", "unrolling"]]


def count(patterns: list[str], seen: set[Path]) -> int:
    """The lines of the files that are not seen yet, to the nearest hundred."""
    names = {path.relative_to(ROOT) for pattern in patterns for path in (ROOT / pattern.split("/src/")[0]).rglob("*.rs")}
    files = {name for name in names - seen if matches(name, patterns) and not matches(name, UNTRUSTED)}
    if not files:
        sys.exit(f"no file matches {patterns}")
    seen |= files
    return round(sum((ROOT / name).read_bytes().count(b"\n") for name in files), -2)


def matches(name: Path, patterns: list[str]) -> bool:
    return any(fnmatch(str(name), pattern) for pattern in patterns)


def row(cells: list[str]) -> str:
    return "| " + " | ".join(cells) + " |\n"


def table() -> str:
    seen: set[Path] = set()
    text, totals = HEADER, dict.fromkeys(["all", *COMMANDS], 0)
    for part, patterns, commands in PARTS:
        lines = count(patterns, seen)
        for key in ["all", *commands]:
            totals[key] += lines
        files = ", ".join(f"`{pattern.removesuffix('/*')}`" for pattern in patterns)
        text += row([part, files, f"{lines:,}", *("yes" if command in commands else "" for command in COMMANDS)])
    return text + row(["in all", "", *(f"{total:,}" for total in totals.values())])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if the table is out of date")
    is_check = parser.parse_args().check
    old = DOCUMENT.read_text(encoding="utf-8")
    new, found = re.subn(re.escape(HEADER) + r"(\|.*\n)*", lambda _: table(), old)
    if found != 1:
        sys.exit("docs/reference/trust.md must have the table once")
    if not is_check:
        DOCUMENT.write_text(new, encoding="utf-8")
    elif new != old:
        sys.exit("The count of trusted lines is out of date. Run scripts/trusted_lines.py.")


if __name__ == "__main__":
    main()
