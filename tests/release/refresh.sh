#!/usr/bin/env bash
# Stores the protos and the surface of a release, which later builds must keep.
# Usage: refresh.sh [CHECKOUT]   where CHECKOUT, by default this one, is built in its build/.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
release=$(realpath "${1:-$here/../..}")
buf=${NSNT_TOOLS:?must name the prefix that holds buf}/bin/buf

surface=$(NSNT_BIN=$release/build/bin PYTHONPATH=$here/../e2e \
  /usr/bin/python3 "$here/surface.py" "$release/client/python")
"$buf" build "$release/proto" --exclude-source-info --output "$here/protos.binpb"
echo "$surface" > "$here/surface.txt"
