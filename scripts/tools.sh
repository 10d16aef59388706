#!/usr/bin/env bash
# Installs what is missing of the named tools, each by the cheapest route, into a cache that every
# checkout shares. The Makefile puts "$SCHEDARIUM_TOOLS/bin" first on PATH.
set -euo pipefail

TRUNK_VERSION=0.21.14
BINARYEN_VERSION=121
PYTHON_PACKAGES=(ruff==0.17.8 mypy==2.5.0 maturin==1.17.1 pytest==9.2.0 numpy==2.4.6 pandas==3.1.2 gymnasium==1.4.0)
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

# These tools run for seconds, so an unoptimised build saves more time than it costs. It stays out
# of the project's build folder, which it would lock.
from_cargo() {
  env -u CARGO_BUILD_BUILD_DIR CARGO_PROFILE_DEV_DEBUG=false cargo install --debug --locked --force --root "$tools" "$@"
}

install_wasm() {
  [ -d "$(rustc --print sysroot)/lib/rustlib/wasm32-unknown-unknown" ] || rustup target add wasm32-unknown-unknown
}

install_web() {
  has_version trunk "$TRUNK_VERSION" || from_conda trunk "trunk=$TRUNK_VERSION" ||
    from_cargo "trunk@$TRUNK_VERSION" --no-default-features --features rustls
  has_version wasm-bindgen "$WASM_BINDGEN_VERSION" || from_cargo "wasm-bindgen-cli@$WASM_BINDGEN_VERSION"
  # Binaryen only makes the site smaller, and the build goes on without it.
  has_version wasm-opt "$BINARYEN_VERSION" && has_version wasm-split "$BINARYEN_VERSION" || {
    from_conda wasm-opt "binaryen=$BINARYEN_VERSION" && ln -sf "$tools/conda-wasm-opt/bin/wasm-split" "$tools/bin/"
  } || true
}

apt_install() {
  has apt-get || return 1
  local sudo=
  [ "$(id -u)" = 0 ] || sudo=sudo
  $sudo apt-get update -qq && $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qqy "$@"
}

install_node() {
  if ! has npm; then
    from_conda node "nodejs>=20" && ln -sf "$tools"/conda-node/bin/{npm,npx} "$tools/bin/" || apt_install nodejs npm
  fi
  [ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --no-audit --no-fund
}

install_browser() {
  [ -n "${CHROMIUM:-}" ] || has chromium || has chromium-browser || has google-chrome && return
  if [ "$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release; then
    apt_install chromium
  else
    npx playwright install chromium || apt_install chromium
  fi
}

install_fuzzer() {
  has cargo-fuzz || from_cargo cargo-fuzz
}

install_firefox() {
  [ -n "${FIREFOX:-}" ] || has firefox || has firefox-esr || apt_install firefox-esr
}

install_webkit() {
  has WebKitWebDriver && has xvfb-run || apt_install --no-install-recommends webkit2gtk-driver xvfb xauth
}

install_clippy() {
  cargo clippy --version >/dev/null 2>&1 && cargo fmt --version >/dev/null 2>&1 || rustup component add clippy rustfmt
}

install_python() {
  [ -x "$tools/python/bin/pip" ] || python3 -m venv "$tools/python" ||
    { apt_install python3-venv && python3 -m venv "$tools/python"; }
  "$tools/python/bin/pip" install --quiet --disable-pip-version-check "${PYTHON_PACKAGES[@]}"
  ln -sf "$tools"/python/bin/{ruff,mypy} "$tools/bin/"
}

for tool in "$@"; do "install_$tool"; done
