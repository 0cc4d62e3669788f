# Fails a change to an out-of-tree pass plugin after which a result of its lit tests is wrong, or is not proved as it was
# before. Copy it to .github/workflows/.
#
# Fill in THIMBLE_URL and THIMBLE_COMMIT below, and put your own build, plugin and folder of tests in place of these.
# Make the baseline once, and commit it:
#
#   thimble gate --lit test --substitute %plugin=shift.so --baseline lit.json --update
name: plugin

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

# These are written here, as a pull request from a fork gets no repository variables.
env:
  THIMBLE_URL: https://example.com/thimble.git
  THIMBLE_COMMIT: the-full-hash-of-a-commit

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - name: Install LLVM 22 and Z3
        run: |
          curl -fsS https://apt.llvm.org/llvm-snapshot.gpg.key | sudo tee /etc/apt/trusted.gpg.d/llvm.asc >/dev/null
          echo 'deb https://apt.llvm.org/noble/ llvm-toolchain-noble-22 main' | sudo tee /etc/apt/sources.list.d/llvm.list
          sudo apt-get update && sudo apt-get install -y clang-22 llvm-22-dev pkg-config libz3-dev
      - uses: actions/cache@v5
        id: cache
        with:
          path: ~/.cargo/bin/thimble
          key: thimble-ubuntu-24.04-${{ env.THIMBLE_COMMIT }}
      - if: steps.cache.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$THIMBLE_URL" --rev "$THIMBLE_COMMIT" thimble-cli
      - uses: actions/cache@v5
        with:
          path: ~/verdicts
          key: verdicts-${{ env.THIMBLE_COMMIT }}-${{ github.sha }}
          restore-keys: verdicts-${{ env.THIMBLE_COMMIT }}-
      - run: llvm-config-22 --cxxflags | xargs clang++-22 -shared -fPIC shift.cpp -o shift.so
      - run: thimble gate --lit test --substitute %plugin=shift.so --baseline lit.json --cache ~/verdicts --junit lit.xml
      - if: failure()
        uses: actions/upload-artifact@v6
        with:
          name: findings
          path: |
            findings-gate
            lit.xml
