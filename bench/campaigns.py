#!/usr/bin/env python3
"""Fuzzes the passes of LLVM 22 one after another, and adds up the processor time of each.

Each campaign has one job and a folder of its own in --out, where its findings are. To use more processors, start the
script several times with other seeds. The less mature passes and the whole pipelines get more cases.
"""
import json
import resource
import shlex
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from common import ROOT, THIMBLE, build_thimble, parser, print_heading, print_row

X86 = "-mtriple=x86_64-unknown-linux-gnu -mcpu=x86-64-v3"
ARM = "-mtriple=aarch64-unknown-linux-gnu"
COMBINE = "instcombine<no-verify-fixpoint>"
ROTATE = "loop(loop-rotate)"
# The passes over nests and dependences want the form that the early pipeline leaves.
CANONICAL = f"sroa,early-cse,simplifycfg,{COMBINE},loop-mssa(loop-rotate,licm),simplifycfg,loop(indvars),{COMBINE}"
CFG = "switch-to-lookup;switch-to-arithmetic;switch-range-to-icmp;forward-switch-cond;hoist-common-insts;sink-common-insts"


class Target(NamedTuple):
    passes: str
    weight: int = 1  # in units of --cases
    flags: str = ""
    without: str = ""


def alone(names: str, weight: int = 1, flags: str = "", pattern: str = "{}") -> dict[str, Target]:
    return {name.partition("<")[0]: Target(pattern.format(name), weight, flags) for name in names.split()}


TARGETS = {
    "O2": Target("default<O2>", 4),
    "O2-x86": Target("default<O2>", 4, X86),
    "O3-x86": Target("default<O3>", 3, X86),
    "O3-arm": Target("default<O3>", 2, ARM),
    "Oz": Target("default<Oz>"),
    **alone(f"newgvn gvn-sink gvn-hoist attributor dfa-jump-threading constraint-elimination {COMBINE}", 3),
    **alone("slp-vectorizer", 3, f"{X86} -slp-threshold=-100"),
    **alone("vector-combine aggressive-instcombine", 3, X86),
    **alone("nary-reassociate slsr separate-const-offset-from-gep<lower-gep> float2int load-store-vectorizer", 2, X86),
    **alone("scalarizer<load-store> memcpyopt dse gvn reassociate instsimplify", 2),
    **alone(f"simplifycfg<{CFG}>", 2, X86),
    # A forced width allows any order of floating-point operations.
    "loop-vectorize-forced": Target(f"{ROTATE},loop-vectorize", 3, "-force-vector-width=2 -force-vector-interleave=2", "floats"),
    "loop-vectorize-folded": Target(f"{CANONICAL},loop-vectorize", 2, f"{X86} -force-vector-width=4 "
                                    "-prefer-predicate-over-epilogue=predicate-else-scalar-epilogue", "floats"),
    "loop-vectorize": Target(f"{CANONICAL},loop-vectorize", 2, X86),
    "loop-interchange": Target(f"{CANONICAL},loop(loop-interchange)", 2, "-loop-interchange-profitabilities=ignore"),
    "loop-unroll-and-jam": Target(f"{CANONICAL},loop(loop-unroll-and-jam)", 2, "-allow-unroll-and-jam -unroll-and-jam-count=2"),
    "loop-distribute": Target(f"{CANONICAL},loop-distribute", 1, "-enable-loop-distribute"),
    "loop-fusion": Target(f"{CANONICAL},loop-simplify,loop-fusion", 2),
    "irce": Target(f"{ROTATE},irce", 2, "-irce-skip-profitability-checks -irce-allow-narrow-latch"),
    "loop-bound-split": Target(f"{ROTATE},loop(loop-bound-split)"),
    "structurizecfg": Target("lower-invoke,simplifycfg,lower-switch,mergereturn,fix-irreducible,unify-loop-exits,structurizecfg",
                             without="exceptions"),
    **alone("loop-flatten loop-idiom indvars loop-reduce", 2, X86, ROTATE + ",loop({})"),
    **alone("simple-loop-unswitch<nontrivial> licm", 2, "", "loop-mssa({})"),
    **alone("loop-predication loop-versioning-licm loop-deletion loop-instsimplify loop-simplifycfg loop-rotate loop-term-fold "
            "loop-unroll-full canon-freeze", 1, "", ROTATE + ",loop({})"),
    "lnicm": Target(f"{ROTATE},loop-mssa(lnicm)"),
    **alone("loop-unroll<O3;runtime;partial;peeling> loop-load-elim loop-versioning loop-sink", 1, X86, ROTATE + ",{}"),
    **alone("sroa early-cse<memssa> sccp ipsccp bdce adce correlated-propagation jump-threading tailcallelim sink mldst-motion "
            "callsite-splitting speculative-execution flatten-cfg infer-alignment move-auto-init inline function-attrs "
            "argpromotion deadargelim globalopt mem2reg lower-switch"),
    **alone("div-rem-pairs consthoist mergeicmps scalarize-masked-mem-intrin expand-reductions", 1, X86),
}


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fuzz(name: str, out: Path, seed: int, cases: int, limit: int) -> None:
    """Runs one campaign, and adds a line about it to the log."""
    target, folder, start = TARGETS[name], out / f"{name}-{seed}", children_seconds()
    against = f"opt-22 -S -passes={shlex.quote(target.passes)} {target.flags}".strip()
    command = ["timeout", "--signal=INT", "--kill-after=120", limit * target.weight, THIMBLE, "fuzz", "--jobs", 1, "--seed", seed,
               "--cases", cases * target.weight, "--shrink", 4, "--timeout", 30, "--out", folder, "--against", against,
               *(["--without", target.without] if target.without else [])]
    with (out / f"{folder.name}.log").open("w") as log:
        subprocess.run([str(word) for word in command], stdout=log, stderr=log, check=False)
    record = json.loads((folder / "campaign.json").read_text())
    line = {"name": name, "seconds": children_seconds() - start, "cases": record["tally"]["cases"], "findings": len(record["findings"])}
    with (out / "log.jsonl").open("a") as log:
        print(json.dumps(line), file=log)


def summarize(out: Path) -> None:
    totals: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for line in map(json.loads, (out / "log.jsonl").read_text().splitlines()):
        for key in ("cases", "seconds", "findings"):
            totals[line["name"]][key] += line[key]
            totals["total"][key] += line[key]
    print_heading("target", "cases", "seconds", "findings")
    for name, total in sorted(totals.items(), key=lambda item: (item[0] == "total", item[0])):
        print_row([name, f"{total['cases']:,.0f}", f"{total['seconds']:,.0f}", f"{total['findings']:.0f}"])


def main() -> None:
    options = parser(__doc__)
    options.add_argument("names", nargs="*", metavar="TARGET", help=f"{', '.join(TARGETS)}; all by default")
    options.add_argument("--out", type=Path, default=ROOT / "target" / "campaigns")
    options.add_argument("--seed", type=int, default=1)
    options.add_argument("--cases", type=int, default=2048, help="for each unit of a target's weight")
    options.add_argument("--limit", type=int, default=300, help="the seconds after which a unit of weight is interrupted")
    options.add_argument("--summary", action="store_true", help="only add up the campaigns that --out has")
    arguments = options.parse_args()
    if unknown := set(arguments.names) - set(TARGETS):
        options.error(f"there is no target {min(unknown)}")
    if not arguments.summary:
        build_thimble()
        arguments.out.mkdir(parents=True, exist_ok=True)
        for name in arguments.names or TARGETS:
            # Each target gets cases of its own.
            seed = arguments.seed * len(TARGETS) + list(TARGETS).index(name)
            fuzz(name, arguments.out, seed, arguments.cases, arguments.limit)
    summarize(arguments.out)


if __name__ == "__main__":
    main()
