#!/usr/bin/env bash
# Installs what is missing, builds the fuzzer, and fuzzes each reader in turn. Fails on a finding.
# Usage: scripts/fuzz.sh [SECONDS] [READER...]
# The default is 600 seconds for each of config, model, encog, safetensors, checkpoint, idx and cifar.
set -euo pipefail
cd "$(dirname "$0")/.."
build=build/fuzz
seconds=600
if [[ ${1:-} =~ ^[1-9][0-9]*$ ]]; then
  seconds=$1
  shift
fi

scripts/install-packages.sh build fuzz
cmake -B "$build" -DCMAKE_CXX_COMPILER=clang++-22 -DCLCNN_FUZZ=ON -DCLCNN_TESTS=OFF -DCMAKE_UNITY_BUILD=ON >/dev/null
cmake --build "$build" --parallel "$(nproc)" --target clcnn_fuzz

readers=("$@")
if ((${#readers[@]} == 0)); then mapfile -t readers < <("$build/clcnn_fuzz"); fi

# Mutations draw on the words that the readers' sources quote, and on numbers at the edges of their types.
{
  grep -rhoE '"[A-Za-z0-9_]{2,40}"' src/network src/layers src/formats/*.cpp | sort -u
  printf '"%s"\n' -1 65536 16777216 1073741824 2147483647 4294967296 9223372036854775807 1e-320 1e38 1e308 nan
} >"$build/words.dict"

failed=()
for reader in "${readers[@]}"; do
  corpus=$build/corpus/$reader
  findings=$build/findings/$reader
  mkdir -p "$corpus" "$findings"
  # No input this small has a reason to be slow, or to ask for much memory.
  CLCNN_FUZZ_READER=$reader CLCNN_FUZZ_SEEDS=$corpus "$build/clcnn_fuzz" "$corpus" \
    -max_total_time="$seconds" -timeout=5 -malloc_limit_mb=64 -rss_limit_mb=1024 \
    -dict="$build/words.dict" -artifact_prefix="$findings/" -print_final_stats=1 || failed+=("$reader")
done
if ((${#failed[@]} > 0)); then
  echo "Fuzzing failed: ${failed[*]}. The inputs are in $build/findings/" >&2
  exit 1
fi
echo "Nothing found in: ${readers[*]}"
