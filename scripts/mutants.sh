#!/usr/bin/env bash
# Mutates the range kernels, and lists the mutants that no test notices. Needs `cargo install cargo-mutants`.
set -euo pipefail
cd "$(dirname "$0")/.."

# A kernel is generic over its word, which has no default value, so the excluded mutants cannot compile.
mutants=(cargo mutants --profile mutants --baseline skip --timeout 600 --package thimble-range
    --file 'impl/range/src/kernel/*' --exclude-re ' with .*(Default::default|::new)\(' --test-package thimble-precision)

# One quick test catches most. Exit codes 2 and 3 mean that some are left, and those face the other tests too.
"${mutants[@]}" --cargo-arg=--test=baseline -- quickest || [[ $? = [23] ]]
"${mutants[@]}" --iterate --test-package thimble-range
