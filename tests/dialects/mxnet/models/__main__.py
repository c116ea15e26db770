"""Runs every check of whole models, or those whose names match the arguments."""

import os
import sys
import tempfile
import time
import traceback
import warnings
from fnmatch import fnmatchcase

import mxnet as mx
import numpy as np

from . import control_flow, files, inference, operators, training

CHECKS = inference.CHECKS | training.CHECKS | control_flow.CHECKS | files.CHECKS | operators.CHECKS


def passes(name):
    mx.random.seed(0)
    np.random.seed(0)
    start, home = time.monotonic(), os.getcwd()
    with tempfile.TemporaryDirectory() as folder, mx.name.NameManager():
        os.chdir(folder)
        try:
            remark = CHECKS[name]()
        except Exception:
            print(f"FAIL {name}\n{traceback.format_exc(-3)}", flush=True)
            return False
        finally:
            os.chdir(home)
    print(f"ok   {name} ({time.monotonic() - start:.1f} s) {remark or ''}", flush=True)
    return True


def main(patterns):
    warnings.simplefilter("ignore")
    # MXNet would otherwise fuse layers even across one that is an output, and so change that one.
    os.environ["MXNET_SUBGRAPH_BACKEND"] = "NONE"
    names = [n for n in CHECKS if any(fnmatchcase(f"mxnet.{n}", p) for p in patterns or "*")]
    if not names:
        sys.exit(f"no check matches {patterns}; there are {[f'mxnet.{n}' for n in CHECKS]}")
    passed = sum(map(passes, names))
    print(f"{passed} passed, {len(names) - passed} failed")
    return int(passed < len(names))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
