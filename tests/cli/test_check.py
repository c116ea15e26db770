"""`tenon check`: right gradients pass, wrong ones fail, and the rest is said plainly."""

import math
import re
from pathlib import Path

import pytest


def pointwise(params, forward, *clauses, dtypes="floating"):
    lines = ["kind pointwise", f"dtypes {dtypes} -> promote", f"forward {forward}", *clauses]
    return f"op f({params}) -> Tensor {{\n" + "\n".join(lines) + "\n}\n"


def composite(params, *clauses, results="Tensor"):
    return f"op f({params}) -> {results} {{\nkind composite\n" + "\n".join(clauses) + "\n}\n"


def unary(forward, backward=None, *clauses, **options):
    written = [f"backward x: {backward}"] if backward else []
    return pointwise("x: Tensor", forward, *written, *clauses, **options)


def check(tenon, text, *words, status=0):
    Path("own.ops").write_text(text)
    (report,) = tenon.json("check", "own.ops", *words, status=status)["files"][0]["operators"]
    return report


def messages(report, kind):
    return " ".join(remark["message"] for remark in report[kind])


XY = "x: Tensor, y: Tensor"
ALONG = "x: Tensor, dim: Dim = -1, keepdim: bool = false"

RIGHT = {
    "short form": "op f(x: Tensor, *, beta: Scalar = 1) -> Tensor = x * sigmoid(beta * x)",
    "kinks": unary("abs(x) + clamp(x, -1, 2)", "grad * (sign(x) + (x > -1 && x < 2))"),
    "jumps": unary("x * floor(x)", "grad * floor(x)"),
    "poles": unary("tan(3 * x)", "3 * grad * (1 + result * result)"),
    "narrow domain": unary("acosh(x) * sqrt(1.5 - x)"),
    "negative domain": unary("log(-x - 1)", "grad / (x + 1)"),
    "overflow": unary("exp(exp(x))", "grad * result * exp(x)"),
    "cancellation": unary("(1 - cos(x)) / (x * x)"),
    "tiny": unary("1e-9 * sin(x)", "1e-9 * grad * cos(x)"),
    "fast": unary("sin(1000 * x)", "1000 * grad * cos(1000 * x)"),
    "swallowed steps": pointwise(XY, "sin(exp(x) + y)"),
    "branch cuts": unary("sqrt(x)", "grad * conj(0.5 / result)", dtypes="inexact"),
    "only complex": unary("x * x", "2 * grad * conj(x)", dtypes="complex"),
    "matrices": composite(
        XY,
        "forward matmul(x, y)",
        "backward x: matmul(grad, mH(y))",
        "backward y: matmul(mH(x), grad)",
        'check x.ndim > 1 && y.ndim > 1, "expected matrices"',
    ),
    "indices": "op f(x: Tensor, i: Tensor, dim: Dim = 0) -> Tensor = exp(index_select(x, dim, i))",
    "lists": "op f(parts: Tensor[], mask: Mask) -> Tensor = where(mask, prod(stack(parts), 0), 0)",
    "symmetric": "op f(tensor: Tensor) -> Tensor = sum(log(diagonal(linalg.cholesky(tensor))))",
    "a reduction": "op f(x: Tensor, dim: Dim[]? = none, keepdim: bool = false) -> Tensor {\n"
    "kind reduction\ndtypes floating -> promote\nmap x * x\ninit 0\ncombine a + b\n"
    "finish sqrt(total / count)\n}",
    "distinct indices": "op f(x: Tensor, i: Tensor, y: Tensor) -> Tensor = scatter(x, 0, i, y * y)",
    "random": "op f(x: Tensor) -> Tensor = x * x * rand_like(x)",
    "several results": composite(
        "x: Tensor", "forward (exp(x), argmax(x))", results="(a: Tensor, b: Tensor)"
    ),
}

WRONG = {
    "a missing factor": unary("x * x", "grad * x"),
    "a rounded constant": unary("erf(x)", "grad * 1.128 * exp(-x * x)"),
    "no grad": unary("x * x", "2 * x"),
    "grad twice": unary("x * x", "2 * x * grad * grad"),
    "a sign below zero": unary("x * abs(x)", "2 * x * grad"),
    "a distant branch": unary("x > 100 ? 2 * x : x", "grad"),
    "a narrow branch": unary("abs(x - 7) < 0.2 ? 7 : x", "grad"),
    "a flat tail": unary("clamp(x, 0, 6)", "x > 0 ? grad : 0"),
    "a narrow domain": unary("acosh(x) + sqrt(1.5 - x)", "grad / sqrt(x * x - 1)"),
    "tiny": unary("1e-8 * sin(x)", "2e-8 * grad * cos(x)"),
    "zero": unary("sin(x)", "0 * grad"),
    "no conj": unary("x * x", "2 * x * grad", dtypes="inexact"),
    "nan from the other arm": composite(
        "x: Tensor", "forward relu(x)", "backward x: grad * sqrt(x) / sqrt(x)"
    ),
    "a forgotten scalar": pointwise(
        "x: Tensor, *, alpha: Scalar = 1",
        "alpha * x",
        "backward x: grad",
        "example f([1.0]) -> [1]",
    ),
    "a forgotten epsilon": pointwise(
        "x: Tensor, eps: float = 1e-12", "log(x + eps)", "backward x: grad / x"
    ),
    "a forgotten flag": pointwise(
        "x: Tensor, twice: bool = false", "twice ? 2 * x : x", "backward x: grad"
    ),
    "one case of an enum": pointwise(
        'x: Tensor, mode: enum("a", "b", "c") = "a"',
        "x",
        "backward x: grad",
        'case mode == "c" {\nforward -x\nbackward x: grad\n}',
    ),
    "one value of a scalar": pointwise(
        "x: Tensor, p: float = 1",
        "exp(p * x)",
        "case p == 7 {\nforward exp(7 * x)\nbackward x: grad * result\n}",
    ),
    "a forgotten dim": composite(
        ALONG,
        "forward sum(x, dim, keepdim)",
        "backward x: expand_as(keepdim || x.ndim == 0 ? grad : unsqueeze(grad, -1), x)",
    ),
    "a missing transpose": composite(
        "x: Tensor",
        'check x.ndim == 2, "expected a matrix"',
        "forward t(x) * 2",
        "backward x: 2 * grad",
    ),
    "only with create_graph": composite(
        "x: Tensor", "dtypes floating", "forward x * 2", "backward x: recording() ? grad : 2 * grad"
    ),
    "only the second order": composite(
        "x: Tensor", "dtypes floating", "forward x * x * x", "backward x: 3 * grad * x * detach(x)"
    ),
}


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_gradient_passes_to_the_second_order(tenon, name):
    report = check(tenon, RIGHT[name])
    assert report["status"] == "ok" and report["gradients"]
    assert all(found["order"] == 2 and found["points"] > 10 for found in report["gradients"])


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_gradient_fails(tenon, name):
    report = check(tenon, WRONG[name], status=1)
    assert report["status"] == "failed"
    assert re.match("the .*gradient of x is (wrong|not finite)", messages(report, "failures"))


def test_a_failure_shows_the_argument_the_position_and_both_numbers(tenon):
    text = pointwise(XY, "x * sin(y)", "backward x: grad * sin(y)", "backward y: grad * cos(y)",
                     "example f([[1.0, 3.0]], [[0.5, 0.25]])")  # fmt: skip
    report = check(tenon, text, status=1)
    (failure,) = report["failures"]
    assert [found["argument"] for found in report["gradients"]] == ["x"]
    assert (failure["argument"], failure["position"], failure["value"]) == ("y", [0, 1], 0.25)
    assert failure["backward"] == pytest.approx(math.cos(0.25))
    assert failure["differences"] == pytest.approx(3 * math.cos(0.25))
    printed = tenon.run("check", "own.ops").stdout.decode()
    for line in ["f: FAILED", "y[0, 1] = 0.25", "0.96891242", "2.9067373", "0 passed, 1 failed"]:
        assert line in printed


def test_complex_numbers_are_checked_where_they_are_taken(tenon):
    for dtypes, expected in [("floating", ["float64"]), ("inexact", ["float64", "complex128"])]:
        assert check(tenon, unary("sin(x)", dtypes=dtypes))["gradients"][0]["dtypes"] == expected


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (pointwise(XY, "x * y", "backward x: grad * y"), "y has no backward"),
        (unary("x * x", dtypes="float32"), "no call in float64 was accepted"),
        ("op f(x: Tensor) -> Tensor = to(x, float32)", "less precise than float64"),
        (unary("log(-exp(x))"), "no call gave a finite result"),
        (composite("x: Tensor", 'check x.numel == 77, "77 wanted"', "forward x * x"), "77 wanted"),
        (composite(XY, "forward igamma(x, y)"), "no gradient with respect to input"),
    ],
    ids=lambda value: "" if value.startswith("op ") else value,
)
def test_a_gradient_that_cannot_be_checked_is_no_pass_and_no_failure(tenon, text, reason):
    report = check(tenon, text)
    assert report["status"] == "unchecked" and reason in messages(report, "unchecked")


def test_an_example_shows_arguments_that_cannot_be_guessed(tenon):
    clauses = ['check x.numel == 11, "11 wanted"', "forward x * x * k", "backward x: 2 * grad * x"]
    text = composite("x: Tensor, k: float = 1", *clauses, f"example f({[0.5] * 11})")
    assert "k=" in check(tenon, text, status=1)["failures"][0]["call"]


@pytest.mark.parametrize(
    ("text", "kind", "words"),
    [
        (unary("sin(x)", None, "backward none"), "notes", "x is declared to have no gradient"),
        ("op f(x: Tensor) -> Tensor = x > 0", "notes", "not floating-point"),
        ("op f(n: Size) -> Tensor = ones([n])", "notes", "takes no tensor"),
        (unary("floor(x)", "0 * grad"), "notes", "is zero at all"),
        (composite(XY, "forward x * detach(y)"), "warnings", "gradient of y is absent"),
        (unary("relu(x) - relu(-x)", None, "example f([0.0])"), "warnings", "exactly this point"),
    ],
    ids=lambda value: "" if value.startswith("op ") else value,
)
def test_what_may_be_meant_is_only_remarked_on(tenon, text, kind, words):
    report = check(tenon, text)
    assert report["status"] == "ok" and words in messages(report, kind)


def test_a_backward_that_never_runs_fails(tenon):
    text = composite("x: Tensor", "forward sum(x)", "backward x: reshape(grad, [7, 7])")
    assert "although the call works" in messages(check(tenon, text, status=1), "failures")


@pytest.mark.parametrize(
    ("example", "failure"),
    [
        ("f([1.0, -20.0]) -> [2.7183, 0.0]", None),
        ("f([1.0, 20.0]) -> [2.718281828, 4.8517e+08]", None),
        ("f([nan, inf]) -> [nan, inf]", None),
        ("f([[0.0, 1.0]]) -> [[1, 2.72]]", {"position": [0, 1], "expected": 2.72}),
        ("f([-20.0]) -> [3.1e-9]", {"position": [0]}),
        ("f([1.0]) -> [nan]", {"position": [0]}),
        ("f([0.0]) -> [[1.0]]", {"expected": [1, 1], "got": [1]}),
        ("f([0]) -> [1.0]", {"call": "f([0]) -> [1.0]"}),
    ],
)
def test_examples_must_give_their_values_as_far_as_they_are_written(tenon, example, failure):
    text = unary("exp(x)", None, "backward none", f"example {example}")
    report = check(tenon, text, status=1 if failure else 0)
    assert report["examples"] == {"run": 1, "matched": 0 if failure else 1}
    assert not failure or failure.items() <= report["failures"][0].items()


def test_integers_in_examples_are_compared_exactly(tenon):
    results = "(a: Tensor, b: Tensor)"
    example = "example f([9007199254740993]) -> ([9007199254740993], [-9007199254740992])"
    report = check(
        tenon, composite("x: Tensor", "forward (x, -x)", example, results=results), status=1
    )
    assert report["failures"][0]["argument"] == "b"


def test_a_mistake_in_one_file_is_shown_and_the_others_are_checked(tenon):
    Path("bad.ops").write_text("op g(x: Tensor) -> Tensor = sigmod(x)\n")
    Path("good.ops").write_text("private op h(x: Tensor) -> Tensor = -x\n" + unary("sin(x)"))
    done = tenon.run("check", "bad.ops", "missing.ops", "good.ops")
    assert done.returncode == 1
    errors = done.stderr.decode()
    assert errors.startswith("bad.ops:1:29: ") and "^" in errors and "missing.ops" in errors
    assert "f: ok\n" in done.stdout.decode() and done.stdout.endswith(b"1 passed, 2 failed\n")
    assert tenon.json("check", "bad.ops", status=1)["files"][0]["error"] in errors


def test_the_arguments_depend_only_on_the_seed(tenon):
    text = WRONG["a missing factor"]
    first = check(tenon, text, status=1)
    assert first == check(tenon, text, status=1) != check(tenon, text, "--seed=1", status=1)
