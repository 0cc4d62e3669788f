#!/usr/bin/env python3
"""Prints an LLVM module of a shape that tends to make threaders superlinear.

It has about SIZE repeated units, so its text grows linearly.
"""
import argparse
from collections.abc import Iterator


def live_values(n: int) -> Iterator[str]:
    """Threadable diamonds whose values all stay live to the end: SSA repair (LLVM PR16756's kind)."""
    for i in range(n):
        yield f"b{i}:\n  %c{i} = call i1 @flip()\n  br i1 %c{i}, label %t{i}, label %j{i}"
        yield f"t{i}:\n  call void @work(i32 {i})\n  br label %j{i}"
        yield f"j{i}:\n  %p{i} = phi i1 [ true, %t{i} ], [ false, %b{i} ]\n  %v{i} = call i32 @next()"
        yield f"  %w{i} = call i32 @next()\n  br i1 %p{i}, label %u{i}, label %b{i + 1}"
        yield f"u{i}:\n  call void @work(i32 %v{i})\n  br label %b{i + 1}"
    yield f"b{n}:"
    yield from (f"  call void @work(i32 %v{i})\n  call void @work(i32 %w{i})" for i in range(n))
    yield "  ret i32 0"


def ladder(n: int) -> Iterator[str]:
    """One value tested in every block: the range-on-entry cache."""
    for i in range(n):
        yield f"b{i}:\n  %c{i} = icmp eq i32 %x, {3 * i}\n  br i1 %c{i}, label %t{i}, label %b{i + 1}"
        yield f"t{i}:\n  call void @work(i32 {i})\n  br label %b{i + 1}"
    yield f"b{n}:\n  ret i32 0"


def far_tests(n: int) -> Iterator[str]:
    """Many values, all defined first and each tested far away: values times blocks."""
    yield "start:"
    yield from (f"  %v{i} = call i32 @next()" for i in range(n))
    yield "  br label %b0"
    for i in range(n):
        yield f"b{i}:\n  %c{i} = icmp ult i32 %v{i}, 100\n  br i1 %c{i}, label %t{i}, label %b{i + 1}"
        yield f"t{i}:\n  call void @work(i32 %v{i})\n  br label %b{i + 1}"
    yield f"b{n}:\n  ret i32 0"


def chain(n: int) -> Iterator[str]:
    """One long chain of definitions with shared operands: recursion depth."""
    yield "start:\n  %v0 = and i32 %x, 255\n  %v1 = add i32 %v0, 1"
    yield from (f"  %v{i} = {('add', 'xor', 'and', 'or')[i % 4]} i32 %v{i - 1}, %v{i - 2}" for i in range(2, n + 2))
    yield f"  %c = icmp eq i32 %v{n + 1}, 7\n  br i1 %c, label %t, label %end"
    yield "t:\n  call void @work(i32 0)\n  br label %end\nend:\n  ret i32 0"


def phi_chain(n: int) -> Iterator[str]:
    """A counter carried through diamonds: 2^n paths lead to each test."""
    yield "start:\n  %v0 = and i32 %x, 1\n  br label %b0"
    for i in range(n):
        yield f"b{i}:" + (f"\n  %v{i} = phi i32 [ %a{i - 1}, %t{i - 1} ], [ %v{i - 1}, %b{i - 1} ]" if i else "")
        yield f"  %n{i} = call i32 @next()\n  %c{i} = icmp ult i32 %v{i}, %n{i}\n  br i1 %c{i}, label %t{i}, label %b{i + 1}"
        yield f"t{i}:\n  call void @work(i32 {i})\n  %a{i} = add i32 %v{i}, {2 * i + 1}\n  br label %b{i + 1}"
    yield f"b{n}:\n  ret i32 0"


def machine(n: int) -> Iterator[str]:
    """A switch in a loop whose every case picks the next state."""
    arms = ", ".join(f"[ {(i + 1) % n}, %s{i} ], [ {(7 * i + 3) % n}, %r{i} ]" for i in range(n))
    yield "start:\n  br label %head\nhead:\n  %state = phi i32 [ 0, %start ], [ %next, %latch ]"
    yield "  switch i32 %state, label %end [\n" + "".join(f"    i32 {i}, label %s{i}\n" for i in range(n)) + "  ]"
    for i in range(n):
        yield f"s{i}:\n  %c{i} = call i1 @flip()\n  br i1 %c{i}, label %latch, label %r{i}"
        yield f"r{i}:\n  call void @work(i32 {i})\n  br label %latch"
    yield f"latch:\n  %next = phi i32 {arms}\n  %more = call i1 @flip()\n  br i1 %more, label %head, label %end"
    yield "end:\n  ret i32 0"


def nest(n: int) -> Iterator[str]:
    """Counted loops nested n deep."""
    yield "start:\n  br label %h0"
    for i in range(n):
        yield f"h{i}:\n  %i{i} = phi i32 [ 0, %{f'h{i - 1}' if i else 'start'} ], [ %n{i}, %l{i} ]"
        yield f"  %c{i} = icmp slt i32 %i{i}, %x\n  br i1 %c{i}, label %h{i + 1}, label %{f'l{i - 1}' if i else 'end'}"
        yield f"l{i}:\n  %n{i} = add nsw i32 %i{i}, 1\n  br label %h{i}"
    yield f"h{n}:\n  call void @work(i32 0)\n  br label %l{n - 1}\nend:\n  ret i32 0"


def relations(n: int) -> Iterator[str]:
    """An ascending chain of values: transitive closure."""
    yield "start:\n  %v0 = call i32 @next()\n  br label %b0"
    for i in range(n):
        yield f"b{i}:\n  %v{i + 1} = call i32 @next()\n  %c{i} = icmp slt i32 %v{i}, %v{i + 1}"
        yield f"  br i1 %c{i}, label %b{i + 1}, label %end"
    yield f"b{n}:\n  call void @work(i32 0)\n  br label %end\nend:\n  ret i32 0"


def huge_switch(n: int) -> Iterator[str]:
    """Two switches on one value, each with n cases."""
    for level in range(2):
        cases = "".join(f"    i32 {3 * i}, label %s{level}.{i}\n" for i in range(n))
        yield f"b{level}:\n  switch i32 %x, label %b{level + 1} [\n{cases}  ]"
        yield from (f"s{level}.{i}:\n  call void @work(i32 {i})\n  br label %b{level + 1}" for i in range(n))
    yield "b2:\n  ret i32 0"


def wide_phi(n: int) -> Iterator[str]:
    """One phi with n constant inputs, which decide the branch after it."""
    for i in range(n):
        yield f"b{i}:\n  %c{i} = call i1 @flip()\n  br i1 %c{i}, label %join, label %b{i + 1}"
    inputs = ", ".join(f"[ {i * 7 % 1000}, %b{i} ]" for i in range(n))
    yield f"b{n}:\n  ret i32 0\njoin:\n  %v = phi i32 {inputs}\n  %low = icmp ult i32 %v, 500"
    yield "  br i1 %low, label %t, label %end\nt:\n  call void @work(i32 %v)\n  br label %end\nend:\n  ret i32 %v"


def small_functions(n: int) -> Iterator[str]:
    """n functions with one thread each: the fixed cost of a function."""
    for i in range(n):
        yield from live_values(1)
        yield f"}}\ndefine i32 @f{i}(i32 %x) {{"
    yield "  ret i32 0"


SHAPES = {shape.__name__: shape for shape in (live_values, ladder, far_tests, chain, phi_chain, machine, nest, relations,
                                              huge_switch, wide_phi, small_functions)}


def module(shape: str, size: int) -> str:
    header = ["declare i1 @flip()", "declare i32 @next()", "declare void @work(i32)", f"define i32 @{shape}(i32 %x) {{"]
    return "\n".join([*header, *SHAPES[shape](size), "}", ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("size", type=int, metavar="SIZE")
    arguments = parser.parse_args()
    print(module(arguments.shape, arguments.size), end="")


if __name__ == "__main__":
    main()
