#!/usr/bin/env bash
# packages.sh [CHECK...]: installs Tenon in each of its forms, outside the checkout, and uses it.
# The check bare-root is slow, and runs only when it is named.
source "$(dirname "$0")/common.sh"

fail() {
  echo "$*" >&2
  return 1
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
  local log
  log=$(mktemp)
  "$@" &>"$log" || { tail -n 60 "$log" && fail "Failed: $*"; }
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# A git repository of the working tree, with what is not yet committed.
repository() {
  local git=(git "--git-dir=$scratch/tenon.git" -c user.name=tenon -c user.email=)
  if [[ ! -d $scratch/tenon.git ]]; then
    git init --quiet --bare --initial-branch=main "$scratch/tenon.git"
    git ls-files -z --cached --others --exclude-standard |
      "${git[@]}" --work-tree=. update-index -z --add --remove --stdin
    "${git[@]}" --work-tree=. commit --quiet --no-gpg-sign --no-verify --message "The working tree"
  fi
  echo "file://$scratch/tenon.git"
}

# Each of these makes its product once, for all the checks.
make_prefix() {
  [[ ! -d $prefix ]] || return 0
  DESTDIR=$scratch/stage quietly cmake --install "$BUILD" --prefix /opt/first
  mv "$scratch/stage/opt/first" "$prefix"
}

make_debs() {
  [[ -d $scratch/debs ]] || quietly cpack --config "$BUILD/CPackConfig.cmake" -B "$scratch/debs"
}

make_wheel() {
  [[ -d $scratch/dist ]] || quietly scripts/wheel.sh "$scratch/dist"
}

# expect_linkage shared|static PROGRAM
expect_linkage() {
  local found=static
  if [[ $(readelf --dynamic "$2") == *'[libtenon.so.0]'* ]]; then found=shared; fi
  [[ $found == "$1" ]] || fail "$2 has the $found library, not the $1 one"
  (($(stat --format=%s "$2") < $(stat -L --format=%s "$BUILD/libtenon.so") / 2)) ||
    fail "$2 has much of the library that it does not use"
}

# build_project FOLDER [OPTION...]: builds the project in tests/install, and runs its programs.
build_project() {
  local folder=$1 language kind
  shift
  quietly cmake -S "$samples" -B "$folder" "$@"
  quietly cmake --build "$folder" --parallel "$JOBS"
  ctest --test-dir "$folder" --no-tests=error --output-on-failure
  for language in c cpp; do
    for kind in shared static; do expect_linkage "$kind" "$folder/${language}_$kind"; done
  done
}

# pip_install ENVIRONMENT REQUIREMENT: into a new environment, where it must then train.
pip_install() {
  python3 -m venv --without-pip "$1"
  quietly "$tools/bin/pip" --python "$1/bin/python" install --no-compile "$2"
  "$1/bin/python" -I "$samples/training_step.py"
  stubs_in "$1"/lib/*/site-packages/tenon | grep '^py\.typed'
  diff <(stubs_in "$BUILD/python/tenon") <(stubs_in "$1"/lib/*/site-packages/tenon)
}

stubs_in() {
  find "$1" '(' -name '*.pyi' -o -name py.typed ')' -printf '%P %s\n' | sort
}

check_program() {
  local page command line
  make_prefix
  diff <(echo 'tensor([11, 12])') <("$prefix/bin/tenon" call add '[1, 2]' 10)
  ldd "$prefix/bin/tenon" | grep -F "libtenon.so.0 => $prefix/"
  if grep -rlF -e "$PWD/" -e "$BUILD/" -e /opt/first "$prefix" --include=*.{pc,cmake}; then
    fail "The files above name a folder of the build"
  fi

  page=$(groff -man -ww -Tascii -P-cbou "$prefix/share/man/man1/tenon.1" 2>"$scratch/warnings")
  [[ ! -s $scratch/warnings ]] || fail "$(<"$scratch/warnings")"
  for command in "" $("$prefix/bin/tenon" --help | sed -En '/^commands:/,/^$/s/^  (\S+).*/\1/p'); do
    "$prefix/bin/tenon" help ${command:+"$command"} | sed -E "/^(commands|options|'tenon COMMAND)/d
      s/^usage://" | while read -r line; do
      [[ ${page//[[:space:]]/} == *"${line//[[:space:]]/}"* ]] || fail "The man page lacks: $line"
    done
  done
}

check_pkg_config() {
  local compiler kind shared static mpi
  make_prefix
  cd "$samples"
  PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name tenon.pc)")
  LD_LIBRARY_PATH=$(pkg-config --variable=libdir "$PKG_CONFIG_PATH/tenon.pc")
  export PKG_CONFIG_PATH LD_LIBRARY_PATH
  diff <(echo "tenon $(pkg-config --modversion tenon)") <("$prefix/bin/tenon" --version)
  read -ra shared < <(pkg-config --cflags --libs tenon)
  read -ra static < <(pkg-config --cflags --libs --static tenon)
  static=("-Wl,--as-needed" -l:libtenon.a "${static[@]}")
  read -ra mpi < <(pkg-config --cflags --libs tenon-mpi)

  for compiler in "cc -std=c11 training_step.c" "c++ -std=c++11 training_step.cpp"; do
    read -ra compiler <<<"$compiler -Wall -Wextra -pedantic -Werror"
    "${compiler[@]}" "${shared[@]}" -o shared
    "${compiler[@]}" "${static[@]}" -o static
    for kind in shared static; do
      expect_linkage "$kind" "$kind"
      "./$kind"
    done
  done
  cc one_rank.c "${mpi[@]}" -o one_rank
  ./one_rank
}

check_find_package() {
  make_prefix
  build_project "$scratch/found" -G Ninja "-DCMAKE_PREFIX_PATH=$prefix"
  if grep -F -e "$PWD/" -e "$BUILD/" "$scratch/found/build.ninja"; then
    fail "The installed package still needs the checkout"
  fi
}

# Make, unlike Ninja, compiles in Tenon's own build folder, which the compiler cache needs.
check_fetch_content() {
  local folder=$scratch/parent
  build_project "$folder" -G "Unix Makefiles" -DCMAKE_RULE_MESSAGES=OFF "${options[@]}" \
    "-DREPOSITORY=$(repository)"
  [[ ! -e $folder/compile_commands.json && ! -e $folder/CPackConfig.cmake ]] ||
    fail "Tenon has left files in the parent's build folder"
  quietly cmake --install "$folder" --prefix "$folder/prefix"
  diff <(echo bin/c_static) <(find "$folder/prefix" ! -type d -printf '%P\n')
}

check_deb() {
  local package debs
  for package in tenon tenon-mpi; do
    if dpkg-query --status "$package" &>/dev/null; then
      fail "The package $package is installed, and this check would remove it"
    fi
  done
  make_debs
  cd "$scratch"
  debs=(debs/tenon_*.deb debs/tenon-mpi_*.deb)
  dpkg-deb --raw-extract "${debs[0]}" deb
  grep -x 'activate-noawait ldconfig' deb/DEBIAN/triggers
  grep '^Depends:' deb/DEBIAN/control | grep libsleef | grep libopenblas0-openmp | grep -v mpi
  gzip --test deb/usr/share/man/man1/tenon.1.gz
  if find deb -type f -exec file {} + | grep 'not stripped'; then fail "Symbols are left"; fi

  trap 'quietly as_root dpkg --purge tenon-mpi tenon' EXIT
  quietly as_root dpkg --install "${debs[@]}"
  /sbin/ldconfig --print-cache | grep -F libtenon.so.0
  /usr/bin/tenon call neg 1
  cc "$samples/training_step.c" -ltenon -o from_deb
  ./from_deb
}

check_wheel() {
  local site loaded torch order
  make_wheel
  pip_install "$scratch/wheel" "$(echo "$scratch"/dist/*manylinux*.whl)"
  site=$(echo "$scratch"/wheel/lib/*/site-packages)

  # These are among the libraries that PEP 600's policies count on every system to have.
  local everywhere='linux-vdso|ld-linux[^.]*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z)'
  loaded=$(ldd "$site/tenon/_core.abi3.so")
  if grep -vF "=> $site/" <<<"$loaded" | grep -Ev "[/[:space:]]($everywhere)\.so"; then
    fail "The wheel takes the libraries above from the system"
  fi
  grep -qF 'Apache' "$site"/libtenon-*.dist-info/licenses/libdnnl*/copyright

  torch=$(scripts/python-env.sh torch)
  for order in "tenon numpy torch" "torch numpy tenon"; do
    PYTHONPATH=$site timeout 300 "$torch/bin/python" "$samples/beside_torch.py" "$order"
  done
}

check_git_url() {
  pip_install "$scratch/git" "git+$(repository)"
}

# In a new Debian with only Python, the wheel must work. Then apt installs the .deb there.
check_bare_root() {
  local root=$scratch/root mirror release
  scripts/install-packages.sh bare-root
  make_wheel
  make_debs
  release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  # shellcheck disable=SC2016 # apt expands it
  mirror=$(apt-get indextargets --format '$(REPO_URI)' "Codename: $release" | sed -n 1p)
  trap 'as_root rm -rf --one-file-system "$scratch/root"' EXIT
  quietly as_root debootstrap --variant=minbase --include=python3 "$release" "$root" "$mirror"
  if find "$root/usr/lib" | grep -E 'lib(gomp|dnnl|openblas|sleef|jansson|zip|png)'; then
    fail "The new root already has the libraries above"
  fi

  cc "$samples/training_step.c" "-I$PWD/include" "-I$BUILD/include" "-L$BUILD" -ltenon \
    -o "$root/tmp/training_step"
  cp "$samples/training_step.py" "$scratch"/dist/*.whl "$scratch"/debs/tenon_*.deb "$root/tmp"
  as_root chroot "$root" env -i PATH=/usr/sbin:/usr/bin sh -ec '
    python3 -m zipfile --extract /tmp/*.whl /usr/lib/python3/dist-packages
    python3 -I /tmp/training_step.py'
  quietly as_root chroot "$root" env TMPDIR=/tmp DEBIAN_FRONTEND=noninteractive sh -ec '
    apt-get update
    apt-get install --yes --no-install-recommends /tmp/tenon_*.deb'
  as_root chroot "$root" sh -ec 'tenon info; /tmp/training_step'
}

scripts/install-packages.sh library mpi python packaging
tools=$(scripts/python-env.sh packaging)
scripts/build.sh "$BUILD" -DTENON_MPI=ON -DTENON_PYTHON=ON tenon_installable tenon_python

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
prefix=$scratch/prefix
samples=$scratch/samples
cp -r tests/install "$samples"
cp scripts/samples/training_step.py "$samples"

# pip and FetchContent each build a copy of the source. They take their objects from ccache, which
# must see the same compiler, flags and relative paths as it did for $BUILD.
read -ra options <<<"${CMAKE_OPTIONS:-}"
CC=$(sed -n 's/^CMAKE_C_COMPILER:[A-Z]*=//p' "$BUILD/CMakeCache.txt")
export CC CMAKE_ARGS=${CMAKE_OPTIONS:-} CMAKE_C_COMPILER_LAUNCHER=ccache SKBUILD_BUILD_DIR=build
export TMPDIR=$scratch CCACHE_BASEDIR=$scratch CMAKE_BUILD_PARALLEL_LEVEL=$JOBS

quick=(program pkg-config find-package deb wheel git-url fetch-content)
run_checks "${quick[*]} bare-root" "${@:-${quick[@]}}"
