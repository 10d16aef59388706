#!/usr/bin/env bash
# Makes the site's two programs smaller, and splits the worker. The site works without either, so each
# step is left out if its tools are missing. Binaryen before version 119 silently leaves a dead page.
set -euo pipefail

site=${TRUNK_STAGING_DIR:?Trunk runs this}
is_recent() { [ "$("$1" --version 2>/dev/null | grep -oE '[0-9]+' | head -n 1)" -ge 119 ] 2>/dev/null; }
# In the order of their names, like functions stand together, and compress better. The lowest addresses
# are the far end of the stack.
optimise() { wasm-opt --low-memory-unused "${@:2}" --reorder-functions-by-name "$site/$1" -o "$site/$1"; }

is_recent wasm-opt || exit 0
optimise app_bg.wasm -Oz
if is_recent wasm-split && type -P node >/dev/null; then
  node scripts/data.js "$site"
  # Inlining would draw the parts' code into their callers.
  optimise worker_bg.wasm -Os --skip-pass=inlining-optimizing --debuginfo
  node scripts/split.js "$site"
else
  optimise worker_bg.wasm -Os
fi
