#!/usr/bin/env bash
# Runs Trunk with the given arguments. Trunk uses any wasm-opt on PATH, and versions before 119
# silently leave a dead page, so with none or an old one it gets a copy of the page that skips it.
set -euo pipefail

export TRUNK_SKIP_VERSION_CHECK=true
# Trunk refuses the usual value of this variable.
unset NO_COLOR

page=index.html
version=$(wasm-opt --version 2>/dev/null | grep -oE '[0-9]+' | head -n 1 || true)
if [ "${version:-0}" -lt 119 ]; then
  page=.index-unoptimised.html
  sed -E 's/data-wasm-opt="[^"]*"/data-wasm-opt="0"/' index.html >"$page"
fi
exec trunk "$1" "$page" "${@:2}"
