#!/usr/bin/env bash
# Builds with sanitizers, in build-address/ or build-thread/, and runs tests under them.
#   sanitize.sh address          the whole suite under ASan and UBSan
#   sanitize.sh thread           the store and training under TSan, which cannot see into gRPC
#   sanitize.sh fuzz [SECONDS]   the libFuzzer targets side by side, for ten minutes by default
set -euo pipefail
cd "$(dirname "$0")/.."
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
export UBSAN_OPTIONS=print_stacktrace=1

# build FOLDER SANITIZERS TARGET...
build() {
  deploy/install-packages.sh build test sanitize
  CC=clang-19 CXX=clang++-19 cmake -S . -B "$1" -G Ninja --log-level=WARNING \
    -DNSNT_SANITIZE="$2" -DNSNT_WARNINGS_AS_ERRORS=OFF
  cmake --build "$1" --parallel "$jobs" --target "${@:3}"
}

# The suite and the fuzzers share one build.
build_address() { build build-address address,undefined,fuzzer-no-link "$@"; }

# write_seeds FOLDER
write_seeds() {
  local call type message count=0
  while read -r call type message; do
    [[ $call == "#" ]] && continue
    { printf %s "$call"; protoc -I proto --encode="nsnt.v1.$type" nsnt/v1/service.proto <<<"$message"; } \
      >"$1/request_fuzz/seed$((++count))"
  done <tests/fuzz/request_seeds.txt
  cp tests/golden/*.nsnt "$1/model_file_fuzz/"
  printf '\0\7a,b,c,y\n1.5,n,2024-01-31,u\n"1,200",y,1/2/2024,v\n' >"$1/table_reader_fuzz/seed"
}

fuzz() {
  local targets=(model_file_fuzz table_reader_fuzz request_fuzz) corpus=build-address/corpus
  local target failed=0
  local -A runs
  build_address "${targets[@]}"
  mkdir -p "${targets[@]/#/$corpus/}"
  write_seeds "$corpus"
  for target in "${targets[@]}"; do
    "build-address/tests/$target" "$corpus/$target" -max_total_time="$1" -timeout=60 \
      -close_fd_mask=2 -artifact_prefix="$corpus/$target-" 2>"$corpus/$target.log" &
    runs[$target]=$!
  done
  for target in "${targets[@]}"; do
    wait "${runs[$target]}" || failed=1
    echo "$target: $(tail -n 1 "$corpus/$target.log")"
  done
  return $failed
}

case ${1:-} in
  address)
    build_address all
    ctest --test-dir build-address --parallel "$jobs" --output-on-failure
    NSNT_BIN=build-address/bin /usr/bin/python3 -m pytest
    ;;
  thread)
    build build-thread thread server_test core_train_test
    build-thread/tests/server_test
    build-thread/tests/core_train_test
    ;;
  fuzz) fuzz "${2:-600}" ;;
  *)
    echo "usage: $0 address | thread | fuzz [SECONDS]" >&2
    exit 2
    ;;
esac
