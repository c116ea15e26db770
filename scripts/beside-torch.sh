#!/usr/bin/env bash
# beside-torch.sh MODULE [ARGUMENT...]: runs a Python module that can import tenon and torch.
source "$(dirname "$0")/common.sh"

scripts/install-packages.sh library python
scripts/build.sh "$BUILD" -DTENON_PYTHON=ON
environment=$(scripts/python-env.sh torch)
PYTHONPATH=$BUILD/python exec "$environment/bin/python" -m "$@"
