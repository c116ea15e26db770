# shellcheck shell=bash
# Sourced by the other scripts, which then run from the root of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

BUILD=$(realpath -m "${BUILD:-build}")
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/tenon
JOBS=$(env -u OMP_NUM_THREADS nproc)
export BUILD CACHE JOBS

say() {
  echo "== $*" >&2
}

# run_checks 'ALL NAMES' [NAME...]: runs the function check_NAME for each name, or for all of them.
# A check stops at its first failing command, and the others still run.
run_checks() {
  local known=$1 name status passed=0 failing=()
  shift
  local names=("$@")
  (($#)) || read -ra names <<<"$known"
  for name in "${names[@]}"; do
    if [[ " $known " != *" $name "* ]]; then
      echo "There is no check named $name. The checks are: $known" >&2
      return 2
    fi
  done
  for name in "${names[@]}"; do
    say "$name"
    # Bash ignores -e inside a command whose status is tested, so the status is read afterwards.
    set +e
    (
      set -e
      "check_${name//-/_}"
    )
    status=$?
    set -e
    if ((status)); then failing+=("$name"); else passed=$((passed + 1)); fi
  done
  ((${#failing[@]} == 0)) || echo "Failing: ${failing[*]}"
  echo "$passed passed, ${#failing[@]} failed"
  ((${#failing[@]} == 0))
}
