#!/usr/bin/env bash
# Checks formatting and scripts, lints JavaScript, Python, Ruby, PHP, Go and Rust, and runs clang-tidy on source and
# tests. It needs the build that tests/run.sh makes, and micromamba. Arguments go to clang-tidy.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

deploy/dependencies.sh lint
tests/node_tools.sh
files '*.c' '*.h' '*.cpp' '*.hpp' | xargs -0 "$(command -v clang-format-16 || echo clang-format-19)" --dry-run --Werror
if git grep -nE 'as_kind<|(get|get_if|holds_alternative)<\w+Plan>' -- daemon ':!*/kinds/*'; then
  echo "Only the files in folders called kinds may ask which kind a workload is. Read its traits." >&2
  exit 1
fi
files '*.sh' .ci/run | xargs -0 shellcheck --external-sources
# Debian has no linter for either service.
[[ -x build/linters/bin/check-jsonschema ]] ||
  micromamba create --yes --quiet --prefix "$PWD/build/linters" --channel conda-forge actionlint check-jsonschema
build/linters/bin/actionlint deploy/ci/github.yml
build/linters/bin/check-jsonschema --builtin-schema vendor.gitlab-ci deploy/ci/gitlab.yml
files '*.py' | xargs -0 flake8 --max-line-length 110
files 'daemon/*.py' | xargs -0 mypy --strict --python-version 3.9 --cache-dir build/mypy --no-error-summary
files '*.rb' '*.ru' | xargs -0 rubocop --config tests/rubocop.yml --cache false --format quiet
files '*.php' | xargs -0 phpcs -q --standard=PSR12
files '*.go' | xargs -0 gofmt -l | (! grep .)
files '*.go' | xargs -0 -n 1 go vet
tools=tests/node_modules/.bin
files '*.js' '*.cjs' '*.mjs' '*.ts' '*.css' | xargs -0 "$tools/prettier" --print-width 110 --log-level warn --check
files '*.js' '*.cjs' '*.mjs' | xargs -0 "$tools/eslint" --config tests/eslint.config.mjs --max-warnings 0
"$tools/tsc" --project tests/tsconfig.json
"$tools/tsc" --project tests/tsconfig.node.json
files '*.rs' | xargs -0 /usr/bin/rustfmt --check --edition 2021 --config max_width=110,use_small_heuristics=Max
for feature in slabs counting; do
  examples/wasm/cargo.sh clippy examples/wasm/rust-parser --features "$feature" -- --deny warnings
done
examples/wasm/cargo.sh clippy workloads/wasm/rust -- --deny warnings
tests/tidy.sh "$@"
echo "Formatting, shellcheck, actionlint, flake8, mypy, rubocop, phpcs, go vet, eslint, tsc, clippy and clang-tidy are clean."
