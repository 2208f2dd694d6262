#!/usr/bin/env bash
# Proves the README's two commands on a minimal Debian 12, as a sudo user, with this checkout's
# tracked files. Then repeats the tests that use outside tools, with a stray Python on PATH.
# Needs root, mmdebstrap, and apt's lists for Debian 12: the root gets its packages where this machine does.
# Usage: fresh-machine.sh FOLDER [COMMAND...]
# FOLDER keeps the root, so a later run reuses its packages and its build. A COMMAND replaces the proof.
set -euo pipefail
root=$(realpath -m "${1:?usage: $0 FOLDER [COMMAND...]}")/root
shift
cd "$(dirname "$0")/.."

make_root() {
  local sources options
  # shellcheck disable=SC2016
  sources=$(apt-get indextargets --format 'deb $(REPO_URI) $(CODENAME) main' \
    'Origin: Debian' 'Identifier: Packages' | grep -E ' bookworm(-updates|-security)? ' | sort -u) ||
    { echo "apt knows no source of Debian 12; run apt-get update" >&2 && exit 1; }
  options=$(apt-config dump --no-empty Acquire | grep -v '^Acquire::IndexTargets')
  mkdir -p "${root%/*}"
  # shellcheck disable=SC2016
  mmdebstrap --mode=root --variant=minbase --include=sudo --aptopt="$options" \
    --customize-hook='chroot "$1" useradd --create-home user' \
    --customize-hook='echo "user ALL=(ALL) NOPASSWD: ALL" > "$1/etc/sudoers.d/user"' \
    bookworm "$root" - <<<"$sources"
}

# Runs a command in the copy. The mounts are private, so they end with it.
as_user() {
  # shellcheck disable=SC2016
  unshare --mount bash -ec 'for path in /dev /proc /sys; do mount --rbind $path "$0$path"; done
    exec chroot "$0" "$@"' "$root" setpriv --reuid=user --regid=user --init-groups \
    env -i --chdir="$copy" HOME=/home/user USER=user PATH=/usr/local/bin:/usr/bin:/bin "$@"
}

[[ -f $root/etc/sudoers.d/user ]] || make_root
cp /etc/hosts /etc/resolv.conf "$root/etc"

copy=/home/user/nsnt
mkdir -p "$root$copy"
find "$root$copy" -mindepth 1 -maxdepth 1 ! -name build -exec rm -rf {} +
git ls-files -z | tar --create --null --files-from=- | tar --extract --directory="$root$copy"
chroot "$root" chown -R user: "$copy"

if (($#)); then
  as_user "$@"
  exit
fi

as_user deploy/quickstart.sh
as_user tests/run.sh

stray=/home/user/stray
mkdir -p "$root$stray"
for name in python python3; do
  # -S hides every installed module.
  install /dev/stdin "$root$stray/$name" <<<$'#!/bin/sh\nexec /usr/bin/python3 -I -S "$@"'
done
mapfile -t users < <(git grep -lE '\b(tool|optional_module)\(|^(from|import) (databases|page_driver)' \
  -- 'tests/*/test_*.py')
as_user PATH="$stray:/usr/bin:/bin" /usr/bin/python3 -m pytest "${users[@]}"
