#!/usr/bin/env bash
# lint.sh [CHECK...]: formatters, linters, type checkers and the rules of the layout.
source "$(dirname "$0")/common.sh"

# The files that match the patterns and are in git, or would be once added.
sources() {
  local file
  git ls-files --cached --others --exclude-standard -- "$@" | while read -r file; do
    [[ ! -f $file ]] || echo "$file"
  done
}

# Generated headers and compile_commands.json come from a build with every part turned on.
build_everything() {
  scripts/node.sh build
  scripts/install-packages.sh haskell
  scripts/build.sh "$BUILD" -DTENON_{MPI,PYTHON,HASKELL,TESTS}=ON
}

check_clang_format() {
  sources '*.c' '*.cpp' '*.h' '*.inc' | xargs -d '\n' clang-format --dry-run --Werror
}

# The analyser takes nearly all the time, so it follows fewer paths here than in `make check-all`.
check_clang_tidy() {
  local folders
  build_everything
  folders=$(sources '*.c' '*.h' | cut -d/ -f1 | sort -u | paste -sd'|')
  # A file that this build does not compile, such as an included template, has no flags to use.
  sources '*.c' | while read -r file; do
    if grep -qF "\"$PWD/$file\"" "$BUILD/compile_commands.json"; then echo "$file"; fi
  done | xargs -d '\n' -n 1 -P "$JOBS" clang-tidy -p "$BUILD" --quiet \
    --header-filter="^$PWD/($folders)/" --extra-arg=-Wno-unknown-warning-option \
    --extra-arg=-Wno-ignored-optimization-argument --extra-arg=-Xclang \
    --extra-arg=-analyzer-config --extra-arg=-Xclang \
    "--extra-arg=max-nodes=${ANALYSER_NODES:-30000}" 2>&1 |
    { grep -Ev '^[0-9]+ warnings? generated\.$' || true; }
}

check_ruff() {
  "$tools/ruff" check .
  "$tools/ruff" format --check .
}

check_mypy() {
  scripts/build.sh "$BUILD" -DTENON_PYTHON=ON tenon_python # for the generated stubs
  MYPYPATH=$BUILD/python "$tools/mypy"
  # PyTorch is not in this environment, so calls into it go unchecked.
  sources '*.py' ':!bindings/' ':!tests/' | PYTHONPATH=$BUILD/python \
    xargs -d '\n' "$tools/mypy" --config-file= --strict --ignore-missing-imports
}

check_eslint() {
  scripts/node.sh lint eslint
}

check_tsc() {
  scripts/node.sh lint tsc
}

check_hlint() {
  scripts/haskell.sh lint
}

check_shellcheck() {
  sources '*.sh' .ci/run | xargs -d '\n' shellcheck --external-sources --source-path=SCRIPTDIR
}

check_layers() {
  "$tools/python" scripts/check_layers.py
}

check_exports() {
  local symbols
  scripts/build.sh "$BUILD" -DTENON_MPI=ON tenon tenon_mpi
  symbols=$(nm --dynamic --defined-only --format=just-symbols "$BUILD"/libtenon{,_mpi}.so)
  if grep -Ev '^tn_|^$|\.so:$' <<<"$symbols"; then
    echo "The libraries export the symbols above, which do not start with tn_"
    return 1
  fi
}

scripts/install-packages.sh library mpi python test lint
tools=$(scripts/python-env.sh lint)/bin
run_checks "clang-format ruff shellcheck layers exports mypy eslint tsc hlint clang-tidy" "$@"
