#!/usr/bin/env bash
# Lints the page of `thimble report`, and tests it in headless Chromium. It needs Node.js 20 or later.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/install.sh

command -v chromium >/dev/null || install_packages chromium fonts-dejavu-core
command -v npm >/dev/null || install_packages nodejs npm
build_thimble

cd cli/page
npm clean-install --ignore-scripts --no-audit --no-fund
npm run lint
npm test
