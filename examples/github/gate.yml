# Fails a change that makes an optimizer miscompile what it did not before. Copy it to .github/workflows/.
#
# Fill in THIMBLE_URL and THIMBLE_COMMIT below, and put your own build and command in place of `make` and
# `./my-pass`. Make the baseline once, and commit it:
#
#   thimble gate --against ./my-pass --baseline gate.json --update
name: gate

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
      - run: sudo apt-get update && sudo apt-get install -y pkg-config libz3-dev
      - uses: actions/cache@v5
        id: cache
        with:
          path: ~/.cargo/bin/thimble
          key: thimble-ubuntu-24.04-${{ env.THIMBLE_COMMIT }}
      - if: steps.cache.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$THIMBLE_URL" --rev "$THIMBLE_COMMIT" thimble-cli
      - run: make
      - run: thimble gate --against ./my-pass --baseline gate.json --junit gate.xml --out findings-gate
      - if: failure()
        uses: actions/upload-artifact@v6
        with:
          name: findings
          path: |
            findings-gate
            gate.xml
