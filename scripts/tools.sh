#!/usr/bin/env bash
# Installs what is missing of the named tools, each by the cheapest route, into a cache that every
# checkout shares. The Makefile puts "$SCHEDARIUM_TOOLS/bin" first on PATH.
set -euo pipefail

TRUNK_VERSION=0.21.14
BINARYEN_VERSION=121
WASM_BINDGEN_VERSION=$(sed -n 's/^wasm-bindgen = "=\(.*\)"/\1/p' Cargo.toml)
tools=${SCHEDARIUM_TOOLS:?run this through make}
mkdir -p "$tools/bin"

has() { type -P "$1" >/dev/null; }
has_version() { has "$1" && "$1" --version 2>/dev/null | grep -qwF "$2"; }

# Arguments: the program, and its conda-forge package.
from_conda() {
  has micromamba && micromamba create -qy -p "$tools/conda-$1" -c conda-forge "$2" &&
    ln -sf "$tools/conda-$1/bin/$1" "$tools/bin/$1"
}

# These tools run for seconds, so an unoptimised build saves more time than it costs.
from_cargo() {
  CARGO_PROFILE_DEV_DEBUG=false cargo install --debug --locked --force --root "$tools" "$@"
}

web() {
  [ -d "$(rustc --print sysroot)/lib/rustlib/wasm32-unknown-unknown" ] || rustup target add wasm32-unknown-unknown
  has_version trunk "$TRUNK_VERSION" || from_conda trunk "trunk=$TRUNK_VERSION" ||
    from_cargo "trunk@$TRUNK_VERSION" --no-default-features --features rustls
  has_version wasm-bindgen "$WASM_BINDGEN_VERSION" || from_cargo "wasm-bindgen-cli@$WASM_BINDGEN_VERSION"
  # wasm-opt only makes the site smaller, and the build goes on without it.
  has_version wasm-opt "$BINARYEN_VERSION" || from_conda wasm-opt "binaryen=$BINARYEN_VERSION" || true
}

apt_install() {
  has apt-get || return 1
  local sudo=
  [ "$(id -u)" = 0 ] || sudo=sudo
  $sudo apt-get update -qq && $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qqy "$@"
}

node_packages() {
  if ! has npm; then
    from_conda node "nodejs>=20" && ln -sf "$tools"/conda-node/bin/{npm,npx} "$tools/bin/" || apt_install nodejs npm
  fi
  [ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --no-audit --no-fund
}

browser() {
  node_packages
  [ -n "${CHROMIUM:-}" ] || has chromium || has chromium-browser || has google-chrome && return
  if [ "$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release; then
    apt_install chromium
  else
    npx playwright install chromium || apt_install chromium
  fi
}

fuzzer() {
  has cargo-fuzz || from_cargo cargo-fuzz
}

firefox() {
  node_packages
  [ -n "${FIREFOX:-}" ] || has firefox || has firefox-esr || apt_install firefox-esr
}

linters() {
  cargo clippy --version >/dev/null 2>&1 && cargo fmt --version >/dev/null 2>&1 || rustup component add clippy rustfmt
  node_packages
}

for tool in "$@"; do "$tool"; done
