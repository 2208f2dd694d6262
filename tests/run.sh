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
# Debian has the oldest libraries that the Python client supports, and the prefix has current ones.
if [[ -n ${NSNT_TOOLS:-} ]]; then
  "$NSNT_TOOLS/bin/python" -m pytest tests/e2e/test_python_*.py -k 'not installed'
fi
