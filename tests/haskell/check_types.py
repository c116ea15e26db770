"""check_types.py GHC...: GHC rejects each wrong call for its reason, and accepts it once mended."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

# A call with a hole, what is wrong there, what is right, and part of GHC's message.
CASES = [
    ("T.sum' x ({} := 0)", "#dims", "#dim", "sum: the keyword #dims does not exist"),
    ("T.sum' x ({} := 0)", "#axes", "#dim", "The keywords are #dim #keepdim #dtype #out"),
    ("T.sum' x (#dim := 0, {})", "#dim := 1", "#keepdim := True", "#dim is given twice"),
    ("T.sum' x ((#dim := 0, {}), ())", "#dim := 1", "#out := x", "#dim is given twice"),
    ("T.sum' x {}", "True", "()", "sum: keywords are written (#name := value, ...)"),
    ("T.sum' x (#dim := {})", "x", "[0, -1]", "sum: dim must be [Int] or Nothing but got Tensor"),
    ("T.sum' x (#dim := {})", "0.5", "-1", "No instance for (Fractional Int)"),
    ("T.sum' x (#dim := {})", "[1 :: Double]", "[]", "but got [Double]"),
    ("T.sum' x (#dim := {})", '"time"', 'axis "time"', "but got a String"),
    ("T.sum' x (#dim := {})", "()", "Nothing", "sum: dim must be [Int] or Nothing but got ()"),
    ("T.sum' x (#keepdim := {})", "Just True", "True", "keepdim must be Bool but got Maybe Bool"),
    ("T.sum' x (#keepdim := {})", "1", "False", "No instance for (Num Bool)"),
    ("T.sum' x (#dtype := {})", '"float32"', "Float32", "dtype must be DType or Nothing"),
    ("T.add x {}", '"one"', "1", "add: other must be a number or Tensor but got a String"),
    ("T.add' x x (#alpha := {})", "x", "0.5", "add: alpha must be a number but got Tensor"),
    ("T.add_' x x ({})", "#out := x", "#alpha := 2", "add_: the keyword #out does not exist"),
    ("T.matmul x {}", "True", "x", "Couldn't match expected type Tensor"),
    ("T.exp =<< T.{} x", "relu_", "relu", "Couldn't match type () with Tensor"),
    ("T.exp . {} =<< T.maxDim x 0", "id", "fst", "(Tensor, Tensor)"),
    (
        "F.crossEntropy' x x (#reduction := {})",
        "#average",
        "#mean",
        'must be a label among \'["none", "mean", "sum"] but got the label "average"',
    ),
    ("F.gelu' x (#approximate := {})", '"tanh"', "#tanh", "but got a String"),
    ("F.gelu' x (#approximate := {})", "1", "#none", "approximate must be a label among"),
    ("L.norm' x (#ord := {})", "#frobenius", "#fro", 'but got the label "frobenius"'),
    ("L.norm' x (#ord := {})", "True", "-1 / 0", "or Double or Nothing but got Bool"),
    ('L.eigh\' x (Label @"UPLO" := Label @{})', '"X"', '"U"', 'but got the label "X"'),
    ("T.gradient' x {}", "(#dim := 0, #edge := 1)", "(#dim := 0)", "#edge does not exist"),
    ("TF.reduceSum' x ({} := 0)", "#dim", "#axis", "tf::reduce_sum: the keyword #dim does not"),
    ("MS._ReduceSum' x ({} := True)", "#keepdims", "#keep_dims", "#keepdims does not exist"),
    ("MX._Activation x {}", "#gelu", "#relu", "mxnet::Activation: act_type must be a label among"),
    (
        "MX._FullyConnected' x x {}",
        "(#no_bias := True)",
        "(#no_bias := True, #num_hidden := 3)",
        "mxnet::FullyConnected: the keyword #num_hidden is missing",
    ),
    ("MX._FullyConnected' x x {}", "()", "(#num_hidden := 3)", "#num_hidden is missing"),
    ("MX._FullyConnected{}", " x x", "' x x (#num_hidden := 3)", "MX._FullyConnected'"),
    ("MX._FullyConnected' x x (#num_hidden := {})", "[3]", "3", "num_hidden must be Int"),
]

HEAD = """{{-# LANGUAGE DataKinds, OverloadedLabels, TypeApplications #-}}
module {} where
import Tenon
import qualified Tenon.Linalg as L
import qualified Tenon.MindSpore as MS
import qualified Tenon.MXNet as MX
import qualified Tenon.NN.Functional as F
import qualified Tenon.Ops as T
import qualified Tenon.TF as TF
"""


def check(ghc, modules):
    """Checks modules of calls in one run. Gives its status, and its errors by module."""
    with tempfile.TemporaryDirectory() as folder:
        for name, calls in modules.items():
            lines = [
                f"f{i} :: Tensor -> Tenon ()\nf{i} x = () <$ ({c})\n" for i, c in enumerate(calls)
            ]
            Path(folder, f"{name}.hs").write_text(HEAD.format(name) + "".join(lines))
        flags = ["-v0", "-w", "-fno-code", "-fkeep-going", "-fno-diagnostics-show-caret"]
        run = subprocess.run(
            [*ghc, "--make", *flags, *modules], cwd=folder, capture_output=True, text=True
        )
    errors = dict.fromkeys(modules, "")
    for name, text in re.findall(r"^(\w+)\.hs:(.*?)(?=^\S|\Z)", run.stderr, re.M | re.S):
        errors[name] += " ".join(re.sub("[\u2018\u2019]", "", text).split())
    return run, errors


def main(ghc):
    failures = []
    run, _ = check(ghc, {"Right": [call.format(right) for call, _, right, _ in CASES]})
    if run.returncode:
        failures.append(f"the right calls are rejected:\n{run.stderr}")
    wrong = {f"Wrong{i}": [call.format(wrong)] for i, (call, wrong, _, _) in enumerate(CASES)}
    _, errors = check(ghc, wrong)
    for (name, [call]), (*_, reason) in zip(wrong.items(), CASES, strict=True):
        if reason not in errors[name]:
            failures.append(f"{call}: expected {reason!r}, got {errors[name] or 'no error'}")
    for failure in failures:
        print("FAILED", failure)
    print(f"{len(CASES) + 1 - len(failures)} passed, {len(failures)} failed")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
