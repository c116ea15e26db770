#!/usr/bin/env bash
# Prints the folders that hold CUDA's and cuDNN's headers and libraries, one a line: CUDA_HOME if it
# has them all, or else those of NVIDIA's wheels, which this installs.
source "$(dirname "$0")/common.sh"

toolkit=${CUDA_HOME:-/usr/local/cuda}
if ls "$toolkit"/include/{cuda,nvrtc,cublasLt,cudnn}.h &>/dev/null; then
  echo "$toolkit"
else
  scripts/install-packages.sh python
  ls -d "$(scripts/python-env.sh cuda)"/lib/python*/site-packages/nvidia/{cu13,cudnn}
fi
