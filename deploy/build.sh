#!/usr/bin/env bash
# Installs what the build needs, then builds the given targets (default: all) in build/.
set -euo pipefail
cd "$(dirname "$0")/.."

deploy/install-packages.sh build
cmake -S . -B build -G Ninja --log-level=WARNING -DNSNT_BUILD_TESTS="${NSNT_BUILD_TESTS:-OFF}"
cmake --build build --parallel "$(nproc)" --target "${@:-all}"
