#!/usr/bin/env bash
# Writes to dist/ a wheel of the Python package, both programs and their libraries, for x86-64 Linux
# with glibc 2.28 or later. Needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."

python() { deploy/conda-forge.sh python "$@"; }

rm -rf dist/nsnt-*-linux_x86_64.whl build-wheel/unpacked
python -m pip wheel --no-deps --no-build-isolation --wheel-dir dist \
  --config-settings build-dir=build-wheel .
python -m wheel unpack --dest build-wheel/unpacked dist/nsnt-*-linux_x86_64.whl
python deploy/add-licences.py build-wheel/unpacked/nsnt-*
python -m wheel pack --dest-dir dist build-wheel/unpacked/nsnt-*
python -m wheel tags --remove --platform-tag manylinux_2_28_x86_64 dist/nsnt-*-linux_x86_64.whl
