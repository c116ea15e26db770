#!/usr/bin/env bash
# cuda-stand-in.sh [PYTEST ARGUMENT...]: runs the device tests, or those named, through the CUDA back
# end and tests/gpu/stand_in, which needs no GPU.
source "$(dirname "$0")/common.sh"

scripts/build.sh "$BUILD" -DTENON_PYTHON=ON -DTENON_TESTS=ON tenon_python cuda_stand_in
environment=$(scripts/python-env.sh test)

for library in CUDA NVRTC CUBLASLT CUDNN; do
  export "TENON_${library}_LIBRARY=$BUILD/tests/gpu/stand_in/libcuda_stand_in.so"
done
TENON_TEST_DEVICE=cuda PYTHONPATH=$BUILD/python "$environment/bin/python" -m pytest -q \
  "${@:-tests/gpu}"
