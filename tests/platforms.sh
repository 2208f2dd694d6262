#!/usr/bin/env bash
# Builds and tests this checkout's tracked files on another platform.
# Usage: platforms.sh FOLDER PLATFORM [COMMAND...]
#   debian-12, debian-13  The README's two commands, as a sudo user in a minimal root
#   conda-forge           The tests, with conda-forge's compiler and libraries
#   wheel                 The wheel, and pip's build from a git URL, in a minimal Debian 11
#   arm                   The quick start, the stored models and the core's tests, under emulation
# FOLDER keeps the packages and builds for the next run. A COMMAND runs there in place of the check,
# and PYTEST_ADDOPTS and GTEST_FILTER narrow it. conda-forge and wheel need micromamba. All but
# conda-forge need root and mmdebstrap, and arm needs Linux 6.7.
set -euo pipefail
folder=$(realpath -m "${1:?usage: $0 FOLDER PLATFORM [COMMAND...]}")
platform=${2:?name a platform}
shift 2
cd "$(dirname "$0")/.."

commit=$(git stash create)
commit=${commit:-$(git rev-parse HEAD)}
root=$folder/$platform
home=/home/user
user=user
namespaces=(--mount)
become_user=(setpriv --reuid=user --regid=user --init-groups)
export NSNT_LIBRARIES=$folder/conda-forge/libraries

# Touches only the files that have changed, so that a build there is incremental.
copy_checkout() {
  mkdir -p "$1"
  GIT_INDEX_FILE=$1.index git --work-tree="$1" update-index -q --refresh
  GIT_INDEX_FILE=$1.index git --work-tree="$1" read-tree --reset -u "$commit"
}

# The root gets its packages where this machine does.
# shellcheck disable=SC2016
make_root() {
  if [[ ! -f $root/etc/sudoers.d/user ]]; then
    mkdir -p "$folder"
    mmdebstrap --mode=root --variant=minbase --include=sudo \
      --aptopt="$(apt-config dump --no-empty Acquire | grep -v '^Acquire::IndexTargets')" \
      --customize-hook='chroot "$1" useradd --create-home user' \
      --customize-hook='echo "user ALL=(ALL) NOPASSWD: ALL" > "$1/etc/sudoers.d/user"' \
      "$1" "$root" "$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)"
  fi
  cp /etc/hosts /etc/resolv.conf "$root/etc"
  copy_checkout "$root$home/nsnt"
  chroot "$root" chown -R "$user:" $home
}

# Runs a command in the root's copy. The mounts are private, so they end with it.
# shellcheck disable=SC2016
in_root() {
  unshare "${namespaces[@]}" bash -ec 'for path in /dev /proc /sys; do mount --rbind $path "$0$path"; done
    exec chroot "$0" "$@"' "$root" "${become_user[@]}" \
    env -i --chdir=$home/nsnt HOME=$home USER=$user PATH=/usr/local/bin:/usr/bin:/bin \
    PYTEST_ADDOPTS="${PYTEST_ADDOPTS:-}" GTEST_FILTER="${GTEST_FILTER:-*}" "$@"
}

check_debian() {
  make_root "$1"
  shift
  if (($#)); then in_root "$@"; return; fi
  in_root deploy/quickstart.sh
  in_root tests/run.sh

  # The tests that use outside tools must not take a stray Python from PATH. -S hides every module.
  for name in python python3; do
    install -D /dev/stdin "$root$home/stray/$name" <<<$'#!/bin/sh\nexec /usr/bin/python3 -I -S "$@"'
  done
  mapfile -t users < <(git grep -lE '\b(tool|optional_module)\(|^(from|import) (databases|page_driver)' \
    -- 'tests/*/test_*.py')
  [[ -n ${PYTEST_ADDOPTS:-} ]] ||
    in_root PATH="$home/stray:/usr/bin:/bin" /usr/bin/python3 -m pytest "${users[@]}"
}

check_conda_forge() {
  copy_checkout "$root/nsnt"
  cd "$root/nsnt"
  # Its compiler changes without notice, so a new warning is only shown.
  deploy/conda-forge.sh cmake -S . -B build -G Ninja --log-level=WARNING -DNSNT_WARNINGS_AS_ERRORS=OFF
  if (($#)); then deploy/conda-forge.sh "$@"; return; fi
  deploy/conda-forge.sh cmake --build build
  deploy/conda-forge.sh ctest --test-dir build --parallel "$(nproc)" --output-on-failure
  deploy/install-packages.sh build test
  # These are about Debian's package, and read --help as Debian's CLI11 lays it out.
  /usr/bin/python3 -m pytest --ignore tests/e2e/test_package.py --ignore tests/release
}

check_wheel() {
  make_root bullseye
  [[ -d $root/opt/python ]] || micromamba create --quiet --yes --channel conda-forge \
    --prefix "$root/opt/python" --relocate-prefix /opt/python --always-copy \
    python=3.11 pip grpcio numpy pandas protobuf scikit-learn pyarrow-core onnxruntime
  if (($#)); then in_root "$@"; return; fi

  local source=$folder/conda-forge/nsnt wheels=$root$home/wheels
  copy_checkout "$source"
  rm -rf "$wheels" "$source/dist"
  "$source/deploy/build-wheel.sh"
  install -D --target-directory="$wheels" "$source"/dist/*.whl
  TMPDIR=$folder/conda-forge deploy/conda-forge.sh python -m pip wheel --no-deps --no-cache-dir \
    --no-build-isolation --config-settings build-dir=build-wheel --wheel-dir "$wheels" \
    "git+file://$PWD@$commit"

  for wheel in "$wheels"/*.whl; do
    in_root /opt/python/bin/python tests/installed_wheel.py "${wheel#"$root"}"
  done
}

# Runs a command as in_root does, with qemu for ARM's programs. The machine's own table of
# interpreters is untouched, as a user namespace has its own.
emulated() {
  local namespaces=(--mount --map-root-user)
  in_root sh -ec 'mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
    cat /usr/lib/binfmt.d/qemu-aarch64.conf > /proc/sys/fs/binfmt_misc/register
    exec env "$@"' sh "$@"
}

check_arm() {
  local user=root become_user=() tests=()
  make_root trixie
  in_root dpkg --add-architecture arm64
  in_root PATH=/usr/sbin:/usr/bin deploy/install-packages.sh arm
  in_root CC=aarch64-linux-gnu-gcc CXX=aarch64-linux-gnu-g++ \
    PKG_CONFIG_LIBDIR=/usr/lib/aarch64-linux-gnu/pkgconfig cmake -S . -B build -G Ninja \
    --log-level=WARNING -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64
  if (($#)); then emulated "$@"; return; fi
  for part in tests/core/*/; do tests+=("core_$(basename "$part")_test"); done
  in_root cmake --build build --parallel "$(nproc)" --target nsnt nsnt-server "${tests[@]}"
  emulated NSNT_BIN=build/bin deploy/quickstart.sh
  emulated python3 -m pytest tests/e2e/test_golden.py
  for test in "${tests[@]}"; do emulated "build/tests/$test" --gtest_brief=1; done
}

case $platform in
  debian-12) check_debian bookworm "$@" ;;
  debian-13) check_debian trixie "$@" ;;
  conda-forge | wheel | arm) "check_${platform/-/_}" "$@" ;;
  *) echo "$0: unknown platform $platform" >&2 && exit 2 ;;
esac
