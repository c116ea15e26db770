#!/usr/bin/env bash
# Runs the C tests, plain and under ASan and UBSan, then the Python tests, compiles the CUDA kernels,
# tests the other bindings, and prints one total.
source "$(dirname "$0")/common.sh"

scripts/install-packages.sh library mpi dataset python test
scripts/build.sh "$BUILD" -DTENON_MPI=ON -DTENON_PYTHON=ON -DTENON_TESTS=ON
scripts/build.sh "$BUILD/sanitize" -DTENON_MPI=ON -DTENON_TESTS=ON -DTENON_SANITIZE=ON \
  -DTENON_INSTALL=OFF
environment=$(scripts/python-env.sh test)

TENON_WGPU_LIBRARY=$(scripts/wgpu-library.sh)
export TENON_WGPU_LIBRARY
scripts/cuda-toolkit.sh >/dev/null

results=$BUILD/results
rm -rf "$results"
mkdir -p "$results/kernels"
status=0

# The cases are counted from each program's output, so none of that may be cut off.
run_c_tests() {
  ctest --test-dir "$1" --output-junit "$2" --parallel "$JOBS" --no-tests=error --output-on-failure \
    --test-output-size-passed 100000000 --test-output-size-failed 100000000 --timeout 600
}

say "C tests"
run_c_tests "$BUILD" "$results/c.xml" || status=1

say "C tests under ASan and UBSan"
ASAN_OPTIONS=allocator_may_return_null=1 UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 \
  LSAN_OPTIONS=suppressions=$PWD/tests/gpu/driver_leaks.txt \
  run_c_tests "$BUILD/sanitize" "$results/sanitize.xml" || status=1

# run_pytest NAME PATH...
run_pytest() {
  PYTHONPATH=$BUILD/python TENON_PROGRAM=$BUILD/tenon "$environment/bin/python" -m pytest -q \
    -p no:cacheprovider --junit-xml "$results/$1.xml" "${@:2}"
}

# Compiling shaders for the table takes about as long as all the rest.
say "Python tests, and beside them the table on a GPU"
export TENON_GPU_SOURCES=$results/kernels
run_pytest gpu tests/gpu/test_table.py &>"$results/gpu.log" &
run_pytest python tests/{python,reference,cli,dist,gpu,small} --ignore tests/gpu/test_table.py || status=1
wait $! || status=1
cat "$results/gpu.log"

say "The CUDA twins of the kernels that those ran"
run_pytest cuda tests/gpu/compile_all.py || status=1

say "The bindings for Node.js and Haskell"
passed=0
failed=0
scripts/node.sh build # so that only one of the two runs apt
add_totals "scripts/"{haskell,node}".sh test"

add_total "$environment/bin/python" scripts/count_tests.py \
  "$results"/{c,sanitize,python,gpu,cuda}.xml
echo "$passed passed, $failed failed"
((status == 0 && failed == 0))
