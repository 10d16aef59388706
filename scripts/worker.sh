#!/usr/bin/env bash
# Builds the worker into the site. Trunk cannot give it another level of optimisation than the page's,
# and at the page's it would simulate a third slower.
set -euo pipefail

cargo build --locked --profile web --config 'profile.web.package.schedarium.opt-level="s"' \
  --target wasm32-unknown-unknown --features worker --bin worker
wasm-bindgen --target no-modules --no-typescript --out-dir "${TRUNK_STAGING_DIR:?Trunk runs this}" \
  "${CARGO_TARGET_DIR:-target}/wasm32-unknown-unknown/web/worker.wasm"
