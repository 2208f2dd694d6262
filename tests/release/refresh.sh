#!/usr/bin/env bash
# Stores the protos and the surface of a release, which later builds must keep. Needs buf.
# Usage: refresh.sh [CHECKOUT]   where CHECKOUT, by default this one, is built in its build/.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
release=$(realpath "${1:-$here/../..}")
PATH=$PATH${NSNT_TOOLS:+:$NSNT_TOOLS/bin}

surface=$(NSNT_BIN=$release/build/bin PYTHONPATH=$here/../e2e \
  /usr/bin/python3 "$here/surface.py" "$release/client/python")
buf build "$release/proto" --exclude-source-info --output "$here/protos.binpb"
echo "$surface" > "$here/surface.txt"
