"""What the benchmarks share: the binary, the corpus, and how a process is measured."""
import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import corpus

ROOT = Path(__file__).resolve().parent.parent
CORPUS = Path(os.environ.get("THIMBLE_CORPUS", ROOT / "target" / "corpus"))
THIMBLE = Path(os.environ.get("THIMBLE", ROOT / "target" / "release" / "thimble"))


class Cost(NamedTuple):
    seconds: float  # of processor time
    megabytes: float  # at the peak


def run(*command: object) -> subprocess.CompletedProcess[str]:
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    if result.returncode:
        raise SystemExit(f"exit {result.returncode} from {' '.join(result.args)}\n{result.stderr[-2000:]}")
    return result


def build_thimble() -> None:
    if "THIMBLE" not in os.environ:
        subprocess.run(["cargo", "build", "--release"], cwd=ROOT, check=True)


def parser(description: str) -> argparse.ArgumentParser:
    """A parser whose `--help` shows a script's description as it is written."""
    return argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)


def chosen_programs(description: str) -> list[str]:
    """The arguments of a script that takes only the names of programs."""
    arguments = parser(description)
    arguments.add_argument("names", nargs="*", metavar="PROGRAM", help=f"{', '.join(corpus.PROGRAMS)}; all by default")
    return list(arguments.parse_args().names)


def programs(names: list[str]) -> dict[str, Path]:
    """The named programs, or all, as inlined modules. Builds what is missing."""
    corpus.build_missing(CORPUS, names)
    build_thimble()
    return {name: CORPUS / f"{name}.inlined.ll" for name in names or corpus.PROGRAMS}


def cost(*command: object, runs: int = 3) -> Cost:
    """The least of some runs."""
    costs = []
    for _ in range(runs):
        with tempfile.NamedTemporaryFile("r") as peak:  # a direct child would inherit this process's peak
            words = ["/usr/bin/time", "-f", "%M", "-o", peak.name, *map(str, command)]
            child = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            _, status, usage = os.wait4(child.pid, 0)
            if status:
                raise SystemExit(f"{' '.join(words[5:])}: {peak.readline().strip()}")
            costs.append(Cost(usage.ru_utime + usage.ru_stime, int(peak.read()) / 1024))
    return min(costs)


def optimize(module: Path, out: Path | str, *flags: str) -> Any:
    """Runs `thimble opt`, and returns its statistics."""
    return json.loads(run(THIMBLE, "opt", module, "-o", out, "--stats", "-", *flags).stdout)


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*titles: str) -> None:
    print_row(titles)
    print("|---|" + "--:|" * (len(titles) - 1))
