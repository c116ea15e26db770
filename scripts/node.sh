#!/usr/bin/env bash
# node.sh build|test|lint|package: the npm package, which is built in $BUILD/node.
source "$(dirname "$0")/common.sh"

TOOLS=$CACHE/node/lib/node_modules
export TENON_TYPESCRIPT=$TOOLS/typescript

build() {
  scripts/install-packages.sh library
  # Debian's packages would clash with a Node from elsewhere, which brings its own headers and npm.
  local program
  program=$(command -v node || true)
  if [[ ! -f $(dirname "$(realpath -m "${program:-/}")")/../include/node/node_api.h ]] ||
    ! command -v npm >/dev/null; then
    scripts/install-packages.sh node
  fi
  scripts/build.sh "$BUILD" -DTENON_NODE=ON tenon_node
}

# Debian's TypeScript is too old.
install_tools() {
  mkdir -p "$CACHE"
  exec {lock}>"$CACHE/node.lock"
  flock "$lock"
  if [[ ! -f $TOOLS/typescript/bin/tsc || ! -f $TOOLS/eslint/bin/eslint.js ]]; then
    say "Installing TypeScript and ESLint into $CACHE/node"
    rm -rf "$CACHE/node"
    if command -v micromamba >/dev/null; then
      micromamba create --yes --quiet --prefix "$CACHE/node" --override-channels \
        --channel conda-forge --no-deps typescript=5.9 eslint=9
    else
      npm install --global --prefix "$CACHE/node" typescript@5.9 eslint@9
    fi >&2
  fi
  exec {lock}>&-
}

tsc() {
  node "$TOOLS/typescript/bin/tsc" "$@"
}

# A folder outside the checkout, which lasts as long as this script.
enter_project() {
  project=$(mktemp -d)
  trap 'rm -rf "$project"' EXIT
  cd "$project"
  echo '{"private": true, "type": "module"}' >package.json
}

# The tests import the package by its name, so they run from a copy beside a link to it.
run_tests() {
  local root=$PWD status=0
  enter_project
  cp "$root"/tests/node/* "$root"/examples/node/*.ts .
  mkdir node_modules
  ln -s "$BUILD/node" node_modules/libtenon
  (($#)) || set -- *.test.js
  node --test --test-reporter=spec --test-reporter-destination=stdout \
    --test-reporter=tap --test-reporter-destination=results "$@" || status=$?
  awk '$1 == "#" && NF == 3 { count[$2] = $3 }
       END { print count["pass"] + 0 " passed, " count["fail"] + count["cancelled"] " failed" }' \
    results
  return "$status"
}

check_eslint() {
  NODE_PATH=$TOOLS:$TOOLS/eslint/node_modules node "$TOOLS/eslint/bin/eslint.js" \
    --config bindings/node/eslint.config.cjs bindings/node tests/node
}

# The JavaScript and all the declarations, with those that users' compilers pass over.
check_tsc() {
  local root=$PWD
  enter_project
  cp -r "$root"/bindings/node/{lib,types,*.d.ts} "$BUILD/node/generated" .
  sed -i '/^\/\/ @ts-nocheck$/d' generated/schemas.d.ts
  tsc --strict --noEmit --allowJs --checkJs --module nodenext --lib es2022 --noUnusedParameters \
    lib/index.js types/index.d.ts host.d.ts
}

check_package() {
  local root=$PWD
  enter_project
  npm pack --offline --silent "$BUILD/node"
  npm install --offline --silent --no-audit --no-fund ./libtenon-*.tgz
  ldd node_modules/libtenon/native/tenon.node | grep -F "$(pwd -P)/node_modules/libtenon/native/"
  cp "$root/examples/node/train.ts" .
  tsc --strict --module nodenext --target es2022 train.ts
  node train.js | tee output
  grep -Eq '^accuracy (0\.9|1\.0)' output
}

case ${1:-} in
build) build ;;
test) build; install_tools; run_tests "${@:2}" ;;
lint) build; install_tools; run_checks "eslint tsc" "${@:2}" ;;
package) build; install_tools; run_checks package ;;
*)
  echo "usage: node.sh build | test [FILE...] | lint [eslint|tsc] | package" >&2
  exit 2
  ;;
esac
