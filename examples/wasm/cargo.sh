#!/usr/bin/env bash
# Runs a cargo command for WebAssembly, with Debian's compiler and crates. If CARGO names another cargo, that
# uses its own. Usage: examples/wasm/cargo.sh COMMAND CRATE_FOLDER [FLAG...]
set -euo pipefail
here="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"
home="${OUT:-$here/../../build/wasm}/cargo"

if [[ -z ${CARGO:-} ]]; then
  export PATH="/usr/bin:$PATH" CARGO_HOME="$home" CARGO_NET_OFFLINE=true
  mkdir -p "$home"
  printf '%s\n' 'source.crates-io.replace-with = "debian"' 'source.debian.directory = "/usr/share/cargo/registry"' \
    >"$home/config.toml"
fi
exec "${CARGO:-cargo}" "$1" --quiet --target wasm32-unknown-unknown --target-dir "$home/target" \
  --manifest-path "$2/Cargo.toml" "${@:3}"
