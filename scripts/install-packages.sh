#!/usr/bin/env bash
# install-packages.sh GROUP...: installs the Debian packages of those groups that are missing.
source "$(dirname "$0")/common.sh"

declare -A groups=(
  [library]="build-essential cmake ninja-build pkg-config libdnnl-dev libopenblas-openmp-dev
             liblapacke-dev libsleef-dev libjansson-dev libzip-dev zlib1g-dev
             libturbojpeg0-dev libpng-dev libpcre2-dev"
  [haskell]="ghc cabal-install"
  [hlint]="hlint"
  [mpi]="libopenmpi-dev openmpi-bin"
  [download]="curl ca-certificates"
  [dataset]="dataset-fashion-mnist"
  [node]="nodejs npm libnode-dev"
  [photo]="python-matplotlib-data"
  [python]="python3-dev python3-venv ca-certificates"
  [test]="git libcmocka-dev"
  [webgpu]="libvulkan1 mesa-vulkan-drivers"
  [lint]="git clang-format clang-tidy libomp-dev shellcheck"
  [clang]="clang libomp-dev"
  [packaging]="ccache dpkg-dev file git groff-base libopenblas0"
  [bare-root]="debootstrap"
  [simde]="libsimde-dev"
  [aarch64]="gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user"
)

wanted=()
for group in "$@"; do
  read -rd '' -a packages <<<"${groups[$group]}" || true
  wanted+=("${packages[@]}")
done

if ! command -v apt-get >/dev/null; then
  say "This system has no apt. Going on as if it had its own form of: ${wanted[*]}"
  exit 0
fi

missing=()
for package in "${wanted[@]}"; do
  status=$(dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null || true)
  grep -qx installed <<<"$status" || missing+=("$package")
done
((${#missing[@]})) || exit 0

as_root=(env DEBIAN_FRONTEND=noninteractive)
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "Packages are missing, and there is no sudo. As root: apt-get install ${missing[*]}" >&2
    exit 1
  fi
  as_root=(sudo "${as_root[@]}")
fi

say "Installing missing system packages: ${missing[*]}"
# One unreachable source fails the update, although the others may have all that is needed.
"${as_root[@]}" apt-get -qq update >&2 || true
"${as_root[@]}" apt-get -qq -y -o DPkg::Lock::Timeout=300 install --no-install-recommends \
  "${missing[@]}" >&2
