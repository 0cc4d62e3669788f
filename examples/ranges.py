#!/usr/bin/env python3
"""Transfer functions for `thimble prove --against`. That for `udiv` is sound; that for `urem` has a bug to find.

    thimble prove udiv urem --against 'python3 examples/ranges.py'
"""
import sys


def unsigned_bounds(operand: str) -> tuple[int, int]:
    """The least and greatest values of an operand such as `i4:14..2`, which wraps."""
    width, ends = operand.removeprefix("i").split(":")
    first, last = map(int, ends.split(".."))
    return (first, last) if first <= last else (0, 2 ** int(width) - 1)


def answer(question: str) -> str:
    opcode, flags, _result_type, *operands = question.split()
    if opcode not in ("udiv", "urem") or flags != "-":
        return "unsupported"
    (a_low, a_high), (b_low, b_high) = map(unsigned_bounds, operands)
    if b_high == 0:
        return "empty"
    if opcode == "udiv":
        return f"{a_low // b_high}..{a_high // max(b_low, 1)}"
    return f"0..{min(a_high, max(b_low, 1) - 1)}"


def main() -> None:
    sys.stdin.readline()
    print("thimble-ranges 1", flush=True)
    for question in sys.stdin:
        print(answer(question), flush=True)


if __name__ == "__main__":
    main()
