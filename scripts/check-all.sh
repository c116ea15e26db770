#!/usr/bin/env bash
# check-all.sh [CHECK...]: the slow builds, each in a folder of its own.
source "$(dirname "$0")/common.sh"

# build_and_test NAME [-DOPTION=VALUE...]
build_and_test() {
  local folder=$BUILD/$1
  shift
  scripts/build.sh "$folder" -DTENON_TESTS=ON -DTENON_WERROR=ON "$@"
  ctest --test-dir "$folder" --parallel "$JOBS" --no-tests=error --output-on-failure
}

build_and_test_with_python() {
  local environment
  build_and_test "$@" -DTENON_PYTHON=ON
  environment=$(scripts/python-env.sh test)
  PYTHONPATH=$BUILD/$1/python "$environment/bin/python" -m pytest -q tests/python
}

check_clang() {
  scripts/install-packages.sh clang mpi
  build_and_test_with_python clang -DCMAKE_C_COMPILER=clang -DTENON_MPI=ON
}

check_no_onednn() {
  build_and_test_with_python no-onednn -DTENON_ONEDNN=OFF -DTENON_IMAGES=OFF
  if readelf --dynamic "$BUILD/no-onednn/libtenon.so" | grep -E 'dnnl|jpeg|png'; then
    echo "The library still links oneDNN or an image library"
    return 1
  fi
}

# For a processor without AVX-512, this is the only run of that code. GCC 12 crashes on the emulated
# vectors, so Clang builds it.
check_avx512() {
  scripts/install-packages.sh clang simde
  build_and_test avx512 -DCMAKE_C_COMPILER=clang -DTENON_EMULATE_AVX512=ON
}

# Follows docs/adding-an-operator.md in a copy of the tree: one table file changes, and nothing else.
check_new_operator() {
  elsewhere=$(mktemp -d)
  trap 'rm -rf "$elsewhere"' EXIT
  git ls-files -z | xargs -0 cp --parents -t "$elsewhere"
  cd "$elsewhere"
  sed -n '/^.\{3\}ops$/,/^}/p' docs/adding-an-operator.md | tail -n +2 >>ops/activations.ops
  scripts/build.sh build -DTENON_PYTHON=ON -DTENON_TESTS=ON test_table tenon_cli tenon_python
  build/tests/test_table squareplus
  build/tenon ops --json | grep -c '^{"name":"squareplus"'
  gcc -std=c11 -Wall -Wextra -pedantic -Werror -Iinclude -Ibuild/include \
    -xc scripts/samples/new_operator.c.in -Lbuild -Wl,-rpath,build -ltenon -o build/new_operator
  build/new_operator
  PYTHONPATH=build/python python3 scripts/samples/new_operator.py
}

# Builds the example as a project of its own, which has no build type. Then its generated headers,
# and those of the tests' awkward names, must be clean in both languages.
check_own_operators() {
  local compiler generated
  scripts/install-packages.sh clang
  elsewhere=$(mktemp -d)
  trap 'rm -rf "$elsewhere"' EXIT
  cp examples/own_operators/* tests/dispatch/module/awkward.ops "$elsewhere"
  sed -i "s|\.\./\.\.|\"$PWD\"|" "$elsewhere/CMakeLists.txt"
  echo 'tenon_add_operators(awkward SHARED PREFIX own FILES awkward.ops)' >>"$elsewhere/CMakeLists.txt"
  generated=$elsewhere/build
  cmake -S "$elsewhere" -B "$generated" -G Ninja --log-level=WARNING
  cmake --build "$generated" --parallel "$JOBS"
  "$generated/own_operators" | grep -F 'rms = tensor([3.5355])'

  for compiler in "gcc -xc -std=c11" "clang -xc -std=c11" \
    "g++ -xc++ -std=c++11" "clang++ -xc++ -std=c++11"; do
    read -ra compiler <<<"$compiler"
    "${compiler[@]}" -Wall -Wextra -pedantic -Werror -Iinclude "-I$generated/tenon/include" \
      "-I$generated/awkward.tenon/include" scripts/samples/own_operators.c.in -o "$generated/sample" \
      "-L$generated" "-L$generated/tenon" "-Wl,-rpath,$generated:$generated/tenon" -lawkward -ltenon
    "$generated/sample"
  done

  # An edit reaches the program, and a mistake stops the build.
  sed -i 's|sqrt(total / count)|total|' "$elsewhere/my.ops"
  cmake --build "$generated" --parallel "$JOBS"
  "$generated/own_operators" | grep -F 'rms = tensor([25.'
  sed -i 's|sigmoid(|sigmod(|' "$elsewhere/my.ops"
  if cmake --build "$generated" >"$elsewhere/log" 2>&1; then return 1; fi
  grep -A2 "my.ops:2:.*sigmoid" "$elsewhere/log" | grep -F '^'
}

# With the dialects left out, the core must still be whole.
check_no_dialects() {
  local folder=$BUILD/no-dialects
  scripts/build.sh "$folder" -DTENON_DIALECT_TF=OFF -DTENON_DIALECT_MINDSPORE=OFF \
    -DTENON_DIALECT_MXNET=OFF -DTENON_TESTS=ON test_table tenon_cli
  "$folder/tests/test_table"
  if "$folder/tenon" ops | grep -F ::; then
    echo "The library still has the operators above"
    return 1
  fi
}

check_cuda_stand_in() {
  scripts/cuda-stand-in.sh
  TENON_CUBLASLT_LIBRARY=none TENON_CUDNN_LIBRARY=none \
    scripts/cuda-stand-in.sh tests/gpu/test_{products,convolution}.py
}

check_analysis() {
  ANALYSER_NODES=225000 scripts/lint.sh clang-tidy
}

check_packages() {
  scripts/packages.sh
  scripts/packages.sh bare-root
  scripts/node.sh package
}

check_small() {
  scripts/small-build.sh
}

check_headers() {
  local compiler header name generated=$BUILD/include
  scripts/install-packages.sh clang
  scripts/build.sh "$BUILD" tenon
  local strict=(-Wall -Wextra -pedantic -Werror -Iinclude "-I$generated")
  local linking=("-L$BUILD" "-Wl,-rpath,$BUILD" -ltenon -lm -o "$BUILD/header-sample")

  for compiler in "gcc -xc -std=c11" "clang -xc -std=c11" \
    "g++ -xc++ -std=c++11" "clang++ -xc++ -std=c++11"; do
    read -ra compiler <<<"$compiler"
    for header in include/tenon/*.h "$generated"/tenon/*.h; do
      name=tenon/$(basename "$header")
      printf '#include <%s>\nint main(void) { return 0; }\n' "$name" |
        "${compiler[@]}" "${strict[@]}" -fsyntax-only -
    done
    "${compiler[@]}" "${strict[@]}" scripts/samples/either_language.c "${linking[@]}"
    "$BUILD/header-sample"
  done
  for compiler in gcc clang; do
    "$compiler" -std=c11 "${strict[@]}" -fsyntax-only examples/fashion_mnist.c
  done
}

check_aarch64() {
  scripts/install-packages.sh aarch64
  TENON_AARCH64_ROOT=$(scripts/aarch64-root.sh)
  export TENON_AARCH64_ROOT
  build_and_test aarch64 -DCMAKE_TOOLCHAIN_FILE="$PWD/scripts/aarch64.cmake" -DTENON_ONEDNN=OFF
}

scripts/install-packages.sh library dataset python test
TENON_WGPU_LIBRARY=$(scripts/wgpu-library.sh)
export TENON_WGPU_LIBRARY
run_checks "headers analysis clang no-onednn no-dialects small avx512 new-operator own-operators \
cuda-stand-in packages aarch64" "$@"
