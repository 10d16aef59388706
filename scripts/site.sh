#!/usr/bin/env bash
# Runs Trunk with the given arguments.
set -euo pipefail

export TRUNK_SKIP_VERSION_CHECK=true
# Trunk refuses the usual value of this variable.
unset NO_COLOR

exec trunk "$@"
