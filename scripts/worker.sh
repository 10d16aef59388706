#!/usr/bin/env bash
# Builds the worker into the site. Trunk cannot give it another level of optimisation than the page's,
# and at the page's it would simulate a third slower.
set -euo pipefail

# The linker leaves each table of data apart, under its name, for scripts/data.js.
cargo rustc --locked --profile web --config 'profile.web.package.schedarium.opt-level="s"' \
  --target wasm32-unknown-unknown --features worker --bin worker -- -C link-arg=--no-merge-data-segments
wasm-bindgen --target no-modules --no-typescript --out-dir "${TRUNK_STAGING_DIR:?Trunk runs this}" \
  "${CARGO_TARGET_DIR:-target}/wasm32-unknown-unknown/web/worker.wasm"
