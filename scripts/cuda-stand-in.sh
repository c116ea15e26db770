#!/usr/bin/env bash
# cuda-stand-in.sh [PYTEST ARGUMENT...]: runs the device tests, or those named, through the CUDA back
# end and tests/gpu/stand_in, which needs no GPU. A library that is set to `none` stays so.
source "$(dirname "$0")/common.sh"

scripts/build.sh "$BUILD" -DTENON_PYTHON=ON -DTENON_TESTS=ON tenon_python cuda_stand_in \
  fashion_mnist
environment=$(scripts/python-env.sh test)

for library in CUDA NVRTC CUBLASLT CUDNN; do
  variable=TENON_${library}_LIBRARY
  [[ ${!variable:-} == none ]] || export "$variable=$BUILD/tests/gpu/stand_in/libcuda_stand_in.so"
done
TENON_TEST_DEVICE=cuda PYTHONPATH=$BUILD/python TENON_PROGRAM=$BUILD/tenon \
  "$environment/bin/python" -m pytest -q --ignore tests/gpu/test_emit.py "${@:-tests/gpu}"
