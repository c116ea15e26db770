#!/usr/bin/env bash
# Prints the path of wgpu-native: TENON_WGPU_LIBRARY, or else the library in PyPI's wgpu wheel.
source "$(dirname "$0")/common.sh"

scripts/install-packages.sh python webgpu
if [[ -n ${TENON_WGPU_LIBRARY:-} ]]; then
  echo "$TENON_WGPU_LIBRARY"
else
  find "$(scripts/python-env.sh test)" -name 'libwgpu_native*.so' -print -quit
fi
