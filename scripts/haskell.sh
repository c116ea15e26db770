#!/usr/bin/env bash
# haskell.sh build|test|lint|bench|example: the Haskell package, against the library in $BUILD.
source "$(dirname "$0")/common.sh"

folder=$BUILD/haskell
export PKG_CONFIG_PATH=$folder/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
export LC_ALL=C.UTF-8

# Nothing comes from Hackage, and the user's own settings for cabal are left alone.
run_cabal() {
  (cd "$folder" && CABAL_DIR=$folder/cabal cabal "$1" --offline --jobs="$JOBS" "${@:2}")
}

build() {
  scripts/install-packages.sh library haskell
  scripts/build.sh "$BUILD" -DTENON_HASKELL=ON tenon_haskell tenon_cli
  mkdir -p "$folder/cabal"
  : >>"$folder/cabal/config"
  cat >"$folder/cabal.project.new" <<EOF
packages: tenon "$PWD/examples/haskell"
library-vanilla: False
shared: True
executable-dynamic: True
package tenon
  ghc-options: -Werror +RTS -A128m -RTS
package tenon-example
  ghc-options: -Werror
EOF
  cmake -E copy_if_different "$folder"/cabal.project{.new,}
  run_cabal build all >&2
  ghc=(ghc -package-env - -package-db "$folder/dist-newstyle/packagedb/ghc-$(ghc --numeric-version)"
    -package tenon -dynamic -Wall -Werror +RTS -A128m -RTS)
}

# compile NAME FILE [FLAG...]: makes the program $folder/NAME/run.
compile() {
  mkdir -p "$folder/$1"
  "${ghc[@]}" --make -v0 -threaded -rtsopts -outputdir "$folder/$1" -o "$folder/$1/run" "${@:2}"
}

example() {
  run_cabal run -v0 spiral
}

test_example() {
  example && echo "1 passed, 0 failed"
}

test_table() {
  mkdir -p "$folder/table"
  "$BUILD/tenon" ops --json | python3 tests/haskell/write_examples.py "$folder/table" &&
    compile table "$folder/table/Main.hs" -itests/haskell -i"$folder/table" -j"$JOBS" &&
    (cd "$folder/table" && ./run)
}

# With so large a nursery, only the package's own measures can keep memory bounded. A call that
# blocked the collector would hang its test.
test_behaviour() {
  compile behaviour tests/haskell/Main.hs -itests/haskell &&
    timeout 300 "$folder/behaviour/run" +RTS -N2 -A8m
}

test_types() {
  python3 tests/haskell/check_types.py "${ghc[@]}"
}

# Bash ignores -e inside a command whose status is tested, so each step chains its own commands.
run_tests() {
  local passed=0 failed=0 step
  scripts/install-packages.sh python
  for step in "${@}"; do
    say "Haskell: $step"
    add_total "test_$step"
  done
  echo "$passed passed, $failed failed"
  ((failed == 0))
}

case ${1:-} in
build) build ;;
example)
  build
  example
  ;;
test)
  build
  steps=("${@:2}")
  (($# > 1)) || steps=(example behaviour types table)
  run_tests "${steps[@]}"
  ;;
lint)
  scripts/install-packages.sh haskell hlint
  hlint {bindings,tests,examples}/haskell bench/haskell
  ;;
bench)
  build
  compile bench bench/haskell/Calls.hs -O
  "$folder/bench/run"
  ;;
*)
  echo "usage: $0 build | test [example|behaviour|types|table]... | lint | bench | example" >&2
  exit 2
  ;;
esac
