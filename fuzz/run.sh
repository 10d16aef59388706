#!/usr/bin/env bash
# Arguments: the seconds for each target, then the targets (all by default).
# The corpus and any failing input are kept under fuzz/target.
set -euo pipefail

seconds=$1
shift
[ $# -gt 0 ] || set -- import link
# The fuzzers get the versions that the product is built with.
cp Cargo.lock fuzz/Cargo.lock
corpus=fuzz/target/corpus
mkdir -p $corpus/{import,link}

cp tests/samples/* $corpus/import
cp tests/scenarios/* tests/samples/scenario.toml $corpus/link
split -l 1 tests/links.txt $corpus/link/link-
echo '{"inputs":[{"file":{"name":"a","bytes":1,"fingerprint":"0"}}],"runs":[{"set":{"load":"2"}}]}' >$corpus/link/json
# A form feed parts the files that are opened together.
while read -r first second; do
  { cat tests/samples/"$first".*; printf '\f'; cat tests/samples/"$second".*; } >"$corpus/import/$first+$second"
done <<'PAIRS'
sacct slurm-conf
openb-pods openb-nodes
kubectl-pods kubectl-nodes
kubernetes-objects kueue-queues
wf-gpu-dag vm-results
pool-tasks pool-workers
site-profiles site-waits
PAIRS

for target in "$@"; do
  # The code is all safe Rust, so it needs no sanitizer, and thus no nightly compiler.
  CARGO_PROFILE_DEV_OPT_LEVEL=1 CARGO_PROFILE_DEV_DEBUG=line-tables-only \
    cargo fuzz run --dev --sanitizer none --codegen-units 16 "$target" "$corpus/$target" -- \
    -max_total_time="$seconds" -timeout=20 -rss_limit_mb=2048 -artifact_prefix=fuzz/target/
done
