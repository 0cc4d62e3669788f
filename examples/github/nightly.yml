# A new campaign each night, in shards, with one report at the end. Copy it to .github/workflows/.
#
# Fill in THIMBLE_URL and THIMBLE_COMMIT below, and put your own build and command in place of `make` and
# `my-pass`.
name: nightly campaign

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  THIMBLE_URL: https://example.com/thimble.git
  THIMBLE_COMMIT: the-full-hash-of-a-commit

jobs:
  # All shards must test the same optimizer with the same Thimble.
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: sudo apt-get update && sudo apt-get install -y pkg-config libz3-dev
      - run: cargo install --locked --git "$THIMBLE_URL" --rev "$THIMBLE_COMMIT" --root tools thimble-cli
      - run: make && cp my-pass tools/bin/
      - uses: actions/upload-artifact@v6
        with:
          name: tools
          path: tools/bin

  fuzz:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3, 4, 5, 6, 7]
    env:
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: tools
      - run: sudo apt-get update && sudo apt-get install -y libz3-4 && chmod +x thimble my-pass
      # Exit code 1 is for findings, which the last job reports.
      - run: |
          ./thimble fuzz --against ./my-pass --seed "$GITHUB_RUN_ID" --shard "$SHARD" --time 3600 --out shard ||
            [ $? -eq 1 ]
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: shard-${{ matrix.shard }}
          path: shard
          overwrite: true

  merge:
    needs: [build, fuzz]
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: tools
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: shards
      - run: sudo apt-get update && sudo apt-get install -y libz3-4 && chmod +x thimble
      # It fails if there are findings, or if a shard is missing or unfinished.
      - run: |
          status=0
          ./thimble merge shards --out merged || status=$?
          [ $status -eq 2 ] || ./thimble report campaign merged -o merged/report.html || status=$?
          exit $status
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: findings
          path: merged
          overwrite: true
