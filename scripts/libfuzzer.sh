#!/usr/bin/env bash
# Builds one of the targets in fuzz/targets with coverage, on stable Rust, and runs it. Further arguments go to libFuzzer:
#     scripts/libfuzzer.sh reader -max_total_time=1200
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/install.sh

name=${1:-}
if [ ! -f "fuzz/targets/$name.rs" ]; then
    echo "usage: $0 TARGET [FLAG...]; the targets are" $(basename -s .rs fuzz/targets/*.rs) >&2
    exit 2
fi
shift
install_build_tools

flags=-Cpasses=sancov-module
for option in level=3 inline-8bit-counters pc-table trace-compares; do
    flags+=" -Cllvm-args=-sanitizer-coverage-$option"
done
# Naming the platform keeps these flags from build scripts, which do not link libFuzzer.
platform=$(rustc --print host-tuple)
RUSTFLAGS=$flags cargo build -p thimble-fuzz --features libfuzzer --bin "libfuzzer-$name" --target "$platform" \
    --target-dir target/libfuzzer

work=target/libfuzzer/$name
# libFuzzer adds to the first folder, and only reads the others.
folders=("$work/corpus")
mkdir -p "$work/corpus"
if [ "$name" = reader ]; then
    folders+=(tests/cases ir/tests/samples)
    # LLVM's keywords, as the reader spells them.
    grep -rhoE '"[a-z_][a-z_.0-9]{2,30}"' ir/src/read | sort -u >"$work/words"
    set -- "-dict=$work/words" "$@"
fi
exec "target/libfuzzer/$platform/debug/libfuzzer-$name" -max_len=4000 -len_control=0 -timeout=60 \
    "-artifact_prefix=$work/" "$@" "${folders[@]}"
