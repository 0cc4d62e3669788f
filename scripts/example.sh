#!/usr/bin/env bash
# Installs what is missing, builds target/release/thimble and threads a bundled example.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/install.sh

install_build_tools
cargo run --release -- opt examples/correlated.ll "$@"
