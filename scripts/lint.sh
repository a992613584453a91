#!/usr/bin/env bash
# Checks formatting and runs the linters, on the whole project or on the named files and folders.
# Usage: scripts/lint.sh [PATH...]
set -euo pipefail
cd "$(dirname "$0")/.."
paths=("$@")
build=build/lint

# The files that git does not ignore and whose names match a pattern.
matching() {
  git ls-files --cached --others --exclude-standard -- "${paths[@]}" | while read -r file; do
    if [[ $file =~ $1 && -f $file ]]; then echo "$file"; fi
  done
}

check_format() {
  matching '\.(cpp|h|cl)$' | xargs -r -d '\n' clang-format-22 --dry-run --Werror
}

check_shell() {
  matching '\.sh$|^\.ci/run$' | xargs -r -d '\n' shellcheck
}

check_python() {
  local files tools=$build/python
  mapfile -t files < <(matching '\.py$')
  if ((${#files[@]} == 0)); then return 0; fi
  if [[ ! -x $tools/bin/mypy ]]; then
    python3 -m venv "$tools" && "$tools/bin/pip" install --quiet ruff==0.17.9 mypy==2.5.0 || return
  fi
  "$tools/bin/ruff" check --no-cache "${files[@]}" &&
    "$tools/bin/ruff" format --no-cache --diff --quiet "${files[@]}" &&
    "$tools/bin/mypy" --cache-dir "$build/mypy" --disallow-untyped-defs --ignore-missing-imports "${files[@]}"
}

# The units that hold the chosen sources, largest first. Nearly all of clang-tidy's time goes on library
# headers, so a folder, which a unity build makes one unit, costs little more than a file.
cpp_units() {
  local unit sources
  sources=$(matching '\.cpp$')
  if [[ -z $sources ]]; then return 0; fi
  sed -nE 's/^ *"file": "(.*)",?$/\1/p' "$build/compile_commands.json" | while read -r unit; do
    if [[ $unit == *.cpp ]]; then
      if grep -qF "$sources" <<<"$unit"; then echo "1 $unit"; fi
    elif grep -qF "$sources" "$unit"; then
      wc -l "$unit"
    fi
  done | sort -rn | cut -d ' ' -f 2-
}

check_cpp() {
  # Compiler warnings are the build's job.
  cpp_units | xargs -r -d '\n' -n 1 -P "$(nproc)" clang-tidy-22 -p "$build" --quiet --extra-arg=-w
}

scripts/install-packages.sh build mpi lint
cmake -B "$build" -DCLCNN_TESTS=ON -DCMAKE_UNITY_BUILD=ON >/dev/null
cmake --build "$build" --target clcnn_embedded_kernels >/dev/null

failed=()
check_format || failed+=(clang-format)
check_shell || failed+=(shellcheck)
check_python || failed+=(ruff/mypy)
check_cpp || failed+=(clang-tidy)
if ((${#failed[@]} > 0)); then
  echo "Lint failed: ${failed[*]}" >&2
  exit 1
fi
echo "Lint passed"
