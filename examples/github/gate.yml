# Fails a change that makes an optimizer miscompile what it did not before. Copy it to .github/workflows/.
#
# Set the repository variables THIMBLE_URL and THIMBLE_COMMIT, and put your own build and command in place of `make` and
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

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      THIMBLE_URL: ${{ vars.THIMBLE_URL }}
      THIMBLE_COMMIT: ${{ vars.THIMBLE_COMMIT }}
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y pkg-config libz3-dev
      - uses: actions/cache@v4
        id: cache
        with:
          path: ~/.cargo/bin/thimble
          key: thimble-ubuntu-24.04-${{ vars.THIMBLE_COMMIT }}
      - if: steps.cache.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$THIMBLE_URL" --rev "$THIMBLE_COMMIT" thimble-cli
      - run: make
      - run: thimble gate --against ./my-pass --baseline gate.json --junit gate.xml --out findings-gate
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: findings
          path: |
            findings-gate
            gate.xml
