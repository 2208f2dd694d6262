#!/usr/bin/env bash
# Compiles the service's messages for the Python client. Run it after changing a .proto file.
# Usage: update-api.sh [OUTPUT]
set -euo pipefail
here=$(dirname "$0")
protoc --proto_path="$here/../../proto" --include_imports \
  --descriptor_set_out="${1:-$here/nsnt/api.binpb}" nsnt/v1/service.proto
