#!/usr/bin/env bash
# Installs the npm packages of tests/package-lock.json into tests/node_modules, unless they are there.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"

if ! cmp --silent package-lock.json node_modules/.installed-lock; then
  echo "Installing the npm packages of tests/package.json."
  # Debian's npm 9.2 cannot read the overrides in package.json.
  npx --yes npm@10.9.2 ci --ignore-scripts --no-audit --no-fund
  cp package-lock.json node_modules/.installed-lock
fi
