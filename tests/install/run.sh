#!/usr/bin/env bash
# Installs Schedarium in each of the three ways, outside the checkout, and has each simulate a log.
# Argument: the site's archive. The first installs what is committed, so commit before running it.
set -euo pipefail

checkout=$PWD
archive=$(realpath "$1")
# Unoptimised builds that share their dependencies keep this to a few minutes.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$checkout/target}
work=$(mktemp -d)
trap 'rm -rf "$work"; [ -z "${server:-}" ] || kill "$server"' EXIT

cargo package --locked --no-verify --allow-dirty
crate=$CARGO_TARGET_DIR/package/schedarium-$(cargo pkgid | sed 's/.*[#@]//').crate
cd "$work"
cp "$checkout/tests/samples/swf.txt" log.swf
mkdir crate site

check() {
  "$1/bin/schedarium" run log.swf --json >run.json
  grep -q '"sum_wait_s": 210' run.json
  echo "ok: $1"
}

cargo install --debug --locked --root from-git --git "file://$checkout" --rev "$(git -C "$checkout" rev-parse HEAD)" schedarium
check from-git

tar -xzf "$crate" -C crate --strip-components 1
cargo install --debug --locked --root from-crate --path crate
check from-crate

tar -xzf "$archive" -C site
python3 -u -m http.server --bind 127.0.0.1 0 >server.log 2>&1 &
server=$!
until port=$(grep -oEm1 'port [0-9]+' server.log); do kill -0 "$server"; sleep 0.1; done
node "$checkout/tests/install/site.js" "http://127.0.0.1:${port#port }/site/" log.swf run.json
echo "ok: site"
