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

# add_total COMMAND...: runs it, and adds its last line `N passed, N failed` to $passed and $failed.
# One that fails without saying so counts as a failure too.
add_total() {
  local log total step_passed step_failed status=0
  log=$(mktemp)
  "$@" 2>&1 | tee "$log" || status=$?
  total=$(grep -E '^[0-9]+ passed, [0-9]+ failed$' "$log" | tail -n 1 || true)
  rm -f "$log"
  read -r step_passed _ step_failed _ <<<"${total:-0 passed, 1 failed}"
  if ((status && !step_failed)); then step_failed=1; fi
  passed=$((passed + step_passed))
  failed=$((failed + step_failed))
}

# add_totals 'COMMAND'...: the same for several that each keep one core busy, $JOBS at a time. Their
# outputs are shown in order once all have ended.
add_totals() {
  local logs number=0 command
  logs=$(mktemp -d)
  for command in "$@"; do
    while (($(jobs -pr | wc -l) >= JOBS)); do wait -n || true; done
    number=$((number + 1))
    { bash -c "$command" &>"$logs/$number" || touch "$logs/$number.failed"; } &
  done
  wait
  for number in $(seq $#); do
    add_total show_log "$logs/$number"
  done
  rm -r "$logs"
}

show_log() {
  cat "$1"
  [[ ! -e $1.failed ]]
}
