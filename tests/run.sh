#!/usr/bin/env bash
# Installs what is missing, builds everything and runs the tests.
# NSNT_DATA names a folder of real tables and NSNT_TOOLS a prefix with outside clients; tests that
# need either say so and skip without it.
set -euo pipefail
cd "$(dirname "$0")/.."

deploy/install-packages.sh build test
NSNT_BUILD_TESTS=ON deploy/build.sh
ctest --test-dir build --parallel "$(nproc)" --output-on-failure
# Debian's Python modules belong to Debian's own interpreter.
/usr/bin/python3 -m pytest
