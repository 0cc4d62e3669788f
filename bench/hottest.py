#!/usr/bin/env python3
"""Lists where a program still decides most after Thimble, beside what LLVM's passes leave in the same functions."""
import re
import tempfile
from collections import Counter
from pathlib import Path

from common import optimize, parser, print_heading, print_row, programs, run
from corpus import PROGRAMS
from count import build_and_run
from decisions import LLVM_PASSES

ROWS = 15
DECISION = re.compile(r"  (br i1 |switch |%\S+ = (select |(and|or) (disjoint )?i1 ))")
REPORTER = """
@hot_format = constant [9 x i8] c"hot %lu\\0A\\00"
define void @hot_report() {{
entry:
  br label %print
print:
  %i = phi i64 [ 0, %entry ], [ %next, %print ]
  %place = getelementptr i64, ptr @hot_counts, i64 %i
  %count = load i64, ptr %place
  call i32 (i32, ptr, ...) @dprintf(i32 2, ptr @hot_format, i64 %count)
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, {count}
  br i1 %more, label %print, label %done
done:
  ret void
}}
declare i32 @dprintf(i32, ptr, ...)
@hot_counts = global [{count} x i64] zeroinitializer
@hot_at_exit = global ptr @hot_report, section ".fini_array"
"""


def profile(module: Path) -> Counter[tuple[str, str]]:
    """How often each decision runs, by its function and its line."""
    lines, function = [], ""
    sites: list[tuple[str, str]] = []
    for line in run("opt-22", "-S", "-strip-debug", module).stdout.splitlines():
        if line.startswith("define "):
            function = line.split("@")[1].split("(")[0]
        if DECISION.match(line):
            place = f"getelementptr (i64, ptr @hot_counts, i64 {len(sites)})"
            lines.append(f"  %hot.{len(sites)} = atomicrmw add ptr {place}, i64 1 monotonic")
            sites.append((function, line.split(", !")[0].strip()))
        lines.append(line)
    printed = build_and_run("\n".join(lines) + REPORTER.format(count=len(sites))).stderr
    return Counter(dict(zip(sites, map(int, re.findall(r"hot (\d+)", printed)))))


def by_function(sites: Counter[tuple[str, str]]) -> Counter[str]:
    totals = Counter[str]()
    for (function, _), runs in sites.items():
        totals[function] += runs
    return totals


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("program", choices=PROGRAMS)
    [module] = programs([arguments.parse_args().program]).values()
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch, "ours.ll"), Path(scratch, "theirs.ll")
        optimize(module, ours, "--loops", "free", "--no-check")
        run("opt-22", "-S", f"-passes={LLVM_PASSES}", module, "-o", theirs)
        sites, peer = profile(ours), by_function(profile(theirs))
    print_heading("function", "decision", "runs")
    for (function, line), runs in sites.most_common(ROWS):
        print_row([function[:60], line[:90], runs])
    print()
    print_heading("function", "decisions beyond LLVM's")
    for function, excess in (by_function(sites) - peer).most_common(ROWS):
        print_row([function[:60], excess])


if __name__ == "__main__":
    main()
