#!/usr/bin/env bash
# python-env.sh NAME: makes the Python environment of scripts/requirements/NAME.txt, unless it is up
# to date, and prints its folder. They live in the user's cache, so that checkouts share them.
source "$(dirname "$0")/common.sh"

name=$1
folder=$CACHE/$name
requirements=scripts/requirements/$name.txt

create() {
  say "Making the Python environment $folder"
  rm -rf "$folder"
  if [[ $name == torch ]] && command -v micromamba >/dev/null; then
    # conda-forge's PyTorch is far smaller than PyPI's, which comes with CUDA.
    local blas=mkl
    [[ $(uname -m) == x86_64 ]] || blas=generic
    micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge \
      python=3.12 "pytorch-cpu=2.13.*=cpu_$blas*" "torchvision=*=cpu_*" numpy scipy pytest \
      hypothesis mpmath pip
  else
    python3 -m venv "$folder"
  fi
}

mkdir -p "$CACHE"
exec {lock}>"$folder.lock"
flock "$lock"
# Made anew for other requirements, so that pip's builds never mix with conda's of the same library.
if ! "$folder/bin/python" -m pip --version &>/dev/null ||
  ! cmp -s "$requirements" "$folder/requirements.txt"; then
  create >&2
  say "Installing $requirements into $folder"
  PIP_ROOT_USER_ACTION=ignore "$folder/bin/python" -m pip install --quiet --no-compile \
    --disable-pip-version-check --requirement "$requirements" >&2
  cp "$requirements" "$folder/requirements.txt"
fi
echo "$folder"
