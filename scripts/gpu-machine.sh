#!/usr/bin/env bash
# Builds, checks and benchmarks on a machine with an NVIDIA GPU and no network.
#
#   gpu-machine.sh pack         on Debian with a network: gathers what that machine may lack into
#                               gpu-pack/, which must then travel with the checkout
#   gpu-machine.sh [PART...]    there: any of build, test, sanitize and bench, or all four
#
# It needs CMake, ninja, gcc, CUDA and, as `python3` or PYTHON, Python 3.12 with its headers and
# PyTorch. Its C library must be no older than that of the machine that packed.
source "$(dirname "$0")/common.sh"

PACK=$PWD/gpu-pack/pack.tar.gz
MOST_PACK_BYTES=50000000
folder=$BUILD/gpu-machine
root=$folder/pack
python=${PYTHON:-python3}

# Copies into $1 the libraries that the other arguments load, but for those that come with gcc.
copy_needed_libraries() {
  local target=$1
  shift
  ldd "$@" | awk '$2 == "=>" { print $3 }' | sort -u |
    { grep -Ev '/lib(c|m|gcc_s|gomp|stdc\+\+)\.so' || true; } |
    xargs -r cp --dereference --force -t "$target"
}

# pack_module NAME PACKAGE: the headers and the library of pkg-config's NAME, and a file for it.
pack_module() {
  local link library soname
  dpkg --listfiles "$2" | grep '\.h$' | xargs cp -t "$stage/include"
  read -r link _ < <(pkg-config --libs-only-l "$1")
  library=$(pkg-config --variable=libdir "$1")/lib${link#-l}.so
  soname=$(objdump -p "$library" | awk '$1 == "SONAME" { print $2 }')
  cp --dereference "$library" "$stage/lib/$soname"
  ln -s "$soname" "$stage/lib/lib${link#-l}.so"
  copy_needed_libraries "$stage/lib" "$library"
  cat >"$stage/lib/pkgconfig/$1.pc" <<EOF
Name: $1
Description: packed
Version: $(pkg-config --modversion "$1")
Cflags: -I\${pcfiledir}/../../include
Libs: -L\${pcfiledir}/.. $link
EOF
}

download() {
  local target=$1
  shift
  "$(scripts/python-env.sh test)/bin/python" -m pip install --quiet --disable-pip-version-check \
    --root-user-action ignore --no-compile --only-binary :all: --python-version 3.12 \
    --target "$target" "$@"
}

pack() {
  scripts/install-packages.sh library python
  stage=$(mktemp -d)
  trap 'rm -rf "$stage"' EXIT
  mkdir -p "$stage"/{bin,include,lib/pkgconfig} "$(dirname "$PACK")"
  pack_module jansson libjansson-dev
  pack_module libzip libzip-dev
  pack_module openblas libopenblas-openmp-dev
  pack_module sleef libsleef-dev
  pack_module zlib zlib1g-dev
  pack_module libturbojpeg libturbojpeg0-dev
  pack_module libpcre2-8 libpcre2-dev
  dpkg --listfiles liblapacke-dev | grep '\.h$' | xargs cp -t "$stage/include"
  dpkg --listfiles liblapacke-dev | grep '/liblapacke\.a$' | xargs cp -t "$stage/lib"
  cp --dereference "$(command -v pkg-config)" "$stage/bin"
  copy_needed_libraries "$stage/bin" "$stage/bin/pkg-config"
  download "$stage/python" pytest pytest-xdist mpmath
  download "$stage/numpy" 'numpy>=2'
  tar -C "$stage" -czf "$PACK" .
  local bytes
  bytes=$(stat --format=%s "$PACK")
  echo "$PACK has $bytes bytes, and may have $MOST_PACK_BYTES"
  ((bytes <= MOST_PACK_BYTES))
}

unpack() {
  if [[ ! -f $PACK ]]; then
    echo "There is no $PACK. Run '$0 pack' on a machine with a network, and bring it." >&2
    return 1
  fi
  mkdir -p "$root"
  tar -C "$root" -xzf "$PACK"
  export PYTHONPATH=$folder/python:$root/python PYTHONUNBUFFERED=1
  "$python" -c 'import numpy' 2>/dev/null || PYTHONPATH+=:$root/numpy
}

# The CPU only gives the expected values here, so it does without oneDNN. The old kind of search path
# serves the packed libraries' own needs too, and leaves those of Python and PyTorch alone.
configure() {
  local linking="-Wl,--disable-new-dtags,-rpath,$root/lib"
  LD_LIBRARY_PATH=$root/bin${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} PKG_CONFIG_PATH='' \
    PKG_CONFIG_LIBDIR=$root/lib/pkgconfig cmake -S . -B "$folder" -G Ninja --log-level=WARNING \
    -DTENON_PYTHON=ON -DTENON_ONEDNN=OFF -DTENON_IMAGES=OFF -DCMAKE_PREFIX_PATH="$root" \
    -DPKG_CONFIG_EXECUTABLE="$root/bin/pkg-config" -DPython_EXECUTABLE="$(command -v "$python")" \
    -DCMAKE_{EXE,SHARED,MODULE}_LINKER_FLAGS="$linking"
}

check_build() {
  configure
  cmake --build "$folder" --parallel "$JOBS" --target tenon_python | tail -n 40
  "$python" -c 'import tenon; print(tenon.cuda.get_device_name())'
}

# device_tests [WRAPPER...] -- [PYTEST ARGUMENT...]. Those that are left out need no GPU, but do need
# WebGPU, the stand-in or a data set.
device_tests() {
  local wrapper=()
  while [[ $1 != -- ]]; do
    wrapper+=("$1")
    shift
  done
  shift
  TENON_TEST_DEVICE=cuda OMP_NUM_THREADS=1 PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 "${wrapper[@]}" \
    "$python" -m pytest -q --tb=short -p xdist -n "$JOBS" --ignore tests/gpu/abi \
    --ignore-glob 'tests/gpu/test_cuda_*' --ignore tests/gpu/test_emit.py \
    -k "not fashion_mnist" "$@" tests/gpu
}

check_test() {
  device_tests --
}

# The table's examples are most of the tests, and add no kind of kernel.
check_sanitize() {
  device_tests compute-sanitizer --target-processes all --error-exitcode 1 --report-api-errors no \
    -- --ignore tests/gpu/test_table.py --ignore tests/gpu/test_large.py
}

check_bench() {
  "$python" -m bench.gpu
}

if [[ ${1:-} == pack ]]; then
  pack
else
  unpack
  run_checks "build test sanitize bench" "$@"
fi
