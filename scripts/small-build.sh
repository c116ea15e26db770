#!/usr/bin/env bash
# small-build.sh [example | subsets]: the builds of docs/small-builds.md, beside a whole one.
source "$(dirname "$0")/common.sh"

MOST_BYTES=1500000
UNCOUNTED='^(ld-linux.*|libc|libm|libgomp|libz|libopenblas|libsleef)\.so'
SUBSETS=(
  softplus
  einsum
  conv2d
  "mxnet::Activation;tf::segment_sum"
  "to_sparse_csr;pack_weight;linear"
)

# test_build FOLDER FILE...
test_build() {
  PYTHONPATH=$1/python TENON_PROGRAM=$1/tenon TENON_WHOLE_BUILD=$BUILD \
    "$environment/bin/python" -m pytest -q -p no:cacheprovider "${@:2}"
}

# stripped_bytes FILE
stripped_bytes() {
  strip -o "$scratch/stripped" "$1"
  stat --format %s "$scratch/stripped"
}

# Prints the size of a program and of each library that it needs and that counts, then their sum.
measure() {
  local name path bytes total
  total=$(stripped_bytes "$1")
  echo "$total $(basename "$1")"
  for name in $(objdump --private-headers "$1" | awk '$1 == "NEEDED" { print $2 }'); do
    [[ ! $name =~ $UNCOUNTED ]] || continue
    path=$(ldd "$1" | awk -v name="$name" '$1 == name { print $3 }')
    bytes=$(stat --dereference --format %s "$path")
    echo "$bytes $name"
    total=$((total + bytes))
  done
  echo "$total bytes in all, which must be under $MOST_BYTES"
  ((total < MOST_BYTES))
}

# train PROGRAM NAME: leaves what it prints, without the times, and its last checkpoint.
train() {
  "$1" --checkpoint "$scratch/$2.safetensors" | tee "$scratch/printed"
  sed 's/ *[0-9.]* s$//' "$scratch/printed" >"$scratch/$2.txt"
}

check_example() {
  local folder=$BUILD/small
  local program=$folder/examples/fashion_mnist_static
  scripts/build.sh "$folder" -DTENON_OPERATORS_FILE=examples/fashion_mnist.operators \
    -DTENON_{ONEDNN,IMAGES,GPU,ZIP,COMPLEX,HALF,TUNE_ALL_DTYPES}=OFF \
    -DCMAKE_C_FLAGS=-fno-asynchronous-unwind-tables -DTENON_PYTHON=ON -DTENON_WERROR=ON \
    all fashion_mnist_static
  echo "$(stripped_bytes "$folder/libtenon.so") libtenon.so, for comparison"
  measure "$program"

  train "$program" small
  train "$BUILD/examples/fashion_mnist" whole
  awk '/^test accuracy/ { reached = $3 >= 0.87 } END { exit !reached }' "$scratch/small.txt"
  # With the baseline alone, the whole build gives its products to oneDNN, which rounds otherwise.
  if PYTHONPATH=$BUILD/python python3 -c 'import tenon; exit(tenon.isa() == "baseline")'; then
    diff "$scratch"/{small,whole}.txt
    cmp "$scratch"/{small,whole}.safetensors
  fi
  test_build "$folder" tests/small/{any_subset,smallest}.py
}

# tenon-aot links the static library.
check_subsets() {
  local folder=$BUILD/subset operators
  for operators in "${SUBSETS[@]}"; do
    say "$operators"
    scripts/build.sh "$folder" "-DTENON_OPERATORS=$operators" -DTENON_PYTHON=ON -DTENON_WERROR=ON \
      all tenon-aot
    test_build "$folder" tests/small/any_subset.py
  done
}

scripts/install-packages.sh library dataset python test
environment=$(scripts/python-env.sh test)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
scripts/build.sh "$BUILD" -DTENON_PYTHON=ON fashion_mnist tenon_cli tenon_python
run_checks "example subsets" "$@"
