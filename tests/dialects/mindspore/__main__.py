"""real|rendered [PATTERN...]: compares the operators that MindSpore runs on a CPU with MindSpore,
or the others with their renderings. Full runs of both leave the coverage in BUILD/reference."""

import importlib
import sys

side, *patterns = sys.argv[1:]
# Before Tenon, because MindSpore's kernels load only beside its own libdnnl.so.2.
reference = importlib.import_module(f"{__package__}.{side}")
sys.exit(importlib.import_module(f"{__package__}.checking").main(side, reference, patterns))
