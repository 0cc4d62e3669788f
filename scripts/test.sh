#!/usr/bin/env bash
# Installs what is missing and runs the tests of the whole workspace. Arguments go to `cargo test`.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/install.sh

install_build_tools
install_referees
# The benchmarks have no tests, and their harness is slow to build.
cargo test --workspace --exclude thimble-bench "$@"
