#!/usr/bin/env python3
"""Plants the bugs of bugs.py in a copy of the source, and prints a table of what finds each.

The copy is built once, in target/planted, and THIMBLE_PLANTED names the one bug that is on. The source itself, and so any
release, never has them.
"""

import argparse
import json
import os
import re
import resource
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from bugs import BUGS, Bug

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "target/planted"
#: The processor time in which the fuzzer must find a bug.
LIMIT_SECONDS = 60
#: The same for the proofs of one operator or group.
PROOF_SECONDS = 300

#: The fuzzer's checks for the parts that `no-solver` does not reach.
CHECKS = {"oracle": "damage", "simulator": "validation"} | {f"linear {part}": "linear" for part in ["rules", "search", "oracle"]}
#: The fuzzer's damage does not reach these parts, so they are left to these tests of thimble-validate.
TESTED_PARTS, TESTS = ("comparison", "proof rules"), ("damage", "validation")

SWITCH_FILE = "spec/word/src/lib.rs"
SWITCH = """
/// Whether the planted bug of this name is on.
pub fn is_planted(name: &str) -> bool {
    static CHOSEN: std::sync::LazyLock<String> =
        std::sync::LazyLock::new(|| std::env::var("THIMBLE_PLANTED").unwrap_or_default());
    *CHOSEN == name
}
"""


def planted_sources() -> dict[str, str]:
    """The new text of each file that changes."""
    sources = {SWITCH_FILE: (ROOT / SWITCH_FILE).read_text() + SWITCH}
    for bug in BUGS:
        text = sources.get(bug.file) or (ROOT / bug.file).read_text()
        if text.count(bug.old) != 1:
            sys.exit(f"bench/planted/bugs.py, {bug.name}: {bug.file} has `{bug.old}` {text.count(bug.old)} times")
        new = bug.new.replace("BUG", f'thimble_word::is_planted("{bug.name}")').replace("OLD", bug.old)
        sources[bug.file] = text.replace(bug.old, new)
    return sources


def build() -> list[str]:
    """Builds the copy, and gives the programs of its tests. A file that is the same as last time keeps its date, so Cargo redoes little."""
    planted = planted_sources()
    listed = subprocess.run(["git", "ls-files"], cwd=ROOT, check=True, capture_output=True, text=True).stdout
    for name in listed.splitlines():
        contents = planted[name].encode() if name in planted else (ROOT / name).read_bytes()
        copy = WORK / "source" / name
        if not copy.exists() or copy.read_bytes() != contents:
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(contents)
    programs = ["-p", "thimble-cli", "--bin", "thimble", "-p", "thimble-fuzz", "--example", "first_failure"]
    tests = ["-p", "thimble-validate", *(f"--test={name}" for name in TESTS)]
    command = ["cargo", "build", *programs, *tests, "--message-format=json-render-diagnostics"]
    built = subprocess.run([*command, "--target-dir", str(WORK)], cwd=WORK / "source", check=True, stdout=subprocess.PIPE)
    messages = map(json.loads, built.stdout.splitlines())
    executables = {it["target"]["name"]: it["executable"] for it in messages if it.get("executable")}
    return [executables[name] for name in TESTS]


def run(bug: Bug | None, seconds: int, program: str, *arguments: str) -> tuple[int, str, float]:
    """Runs a program of the copy for at most this much processor time. Gives its exit code, its output and that time."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start = used()
    done = subprocess.run(
        [str(WORK / "debug" / program), *arguments],
        env=os.environ | {"THIMBLE_PLANTED": bug.name if bug else ""},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds)),
        capture_output=True,
        text=True,
        check=False,
    )
    return done.returncode, done.stdout, used() - start


@dataclass
class Catch:
    """The first failure of a campaign, or of the tests."""

    #: None for a test.
    cases: int | None
    seconds: float
    check: str
    cause: str


def fuzz(bug: Bug | None, seconds: int, checks: str, wanted: str = "") -> Catch | None:
    """The first failure whose cause has the text `wanted`, unless the time is up first."""
    code, output, used = run(bug, seconds, "examples/first_failure", checks, wanted)
    if code == -signal.SIGKILL:
        return None
    if code != 0:
        sys.exit(f"first_failure ended with {code} for {bug.name if bug else 'no bug'}")
    cases, check, cause = output.rstrip().split("\t")
    return Catch(int(cases), used, check, cause)


def test(bug: Bug | None, seconds: int, programs: list[str]) -> Catch | None:
    for program in programs:
        code, output, used = run(bug, seconds, program, "--test-threads=1")
        if failed := re.search(r"^test (\S+) \.\.\. FAILED", output, re.MULTILINE):
            return Catch(None, used, f"test `{failed[1]}`", failed[1])
        if code != 0:
            sys.exit(f"the tests ended with {code} for {bug.name if bug else 'no bug'}")
    return None


def proofs_refute(bug: Bug) -> str:
    if bug.operator is None:
        return ""
    code, _, _ = run(bug, PROOF_SECONDS, "thimble", "prove", bug.operator)
    return {0: "no", 1: "yes"}.get(code, "unsettled")


def row(bug: Bug, found: Catch | None, seconds: int) -> str:
    fuzzer = [found.check, str(found.cases or ""), f"{found.seconds:.1f}"] if found else ["**not found**", "", ""]
    oracle = ""
    if bug.part not in (*CHECKS, *TESTED_PARTS):
        refuted = fuzz(bug, seconds // 4 + 1, "oracle", "is refuted")
        oracle = f"case {refuted.cases}" if refuted else "no"
    return f"| {' | '.join([f'`{bug.name}`', bug.part, bug.mistake, *fuzzer, oracle, proofs_refute(bug)])} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="BUG", help="the bugs to try; all by default")
    parser.add_argument("--check", action="store_true", help="only see that every bug can still be planted")
    parser.add_argument("--seconds", type=int, default=LIMIT_SECONDS, help="the fuzzer's processor time for one bug")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - {bug.name for bug in BUGS}:
        parser.error(f"there is no bug {', '.join(sorted(unknown))}")
    if arguments.check:
        planted_sources()
        return 0
    tests = build()
    if alarm := fuzz(None, arguments.seconds // 4 + 1, "all") or test(None, arguments.seconds, tests):
        sys.exit(f"with no bug on, {alarm.check} fails{f' on case {alarm.cases}' if alarm.cases else ''}: {alarm.cause}")
    print("| bug | part | mistake | check | case | seconds | oracle | proofs |\n|---|---|---|---|--:|--:|---|---|")
    all_found = True
    for bug in (bug for bug in BUGS if bug.name in arguments.names or not arguments.names):
        if bug.part in TESTED_PARTS:
            found = test(bug, arguments.seconds, tests)
        else:
            found = fuzz(bug, arguments.seconds, CHECKS.get(bug.part, "no-solver"))
        all_found &= found is not None
        print(row(bug, found, arguments.seconds), flush=True)
    return 0 if all_found else 1


if __name__ == "__main__":
    sys.exit(main())
