"""What the generator keeps for a list of operators. Nothing is compiled here: any_subset.py checks
the libraries that result."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ["TENON_PROGRAM"]).parent
TABLE = sorted(ROOT.glob("ops/**/*.ops"), key=lambda path: ("dialects" in path.parts, path))
CALLERS = [word for path in ROOT.glob("src/**/*.[ch]") for word in ("--caller", path)]


def run(folder, text, *arguments):
    (folder / "list").write_bytes(text if isinstance(text, bytes) else text.encode())
    command = [BUILD / "gen/tenon-gen", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


class Generated:
    def __init__(self, folder, text, callers=()):
        for part in ("generated", "include/tenon", "reference"):
            (folder / part).mkdir(parents=True)
        done = run(folder, text, "--library", ".", "--keep", "list", *callers, *TABLE)
        assert done.returncode == 0, done.stderr
        self.files = {path.name: path.read_text() for path in folder.glob("*/**/*.*")}
        self.names = set(re.findall(r'^    \{"(\S+)", 0x', self.files["registry.c"], re.M))
        self.refusing = self.defined_in("left_out.c")
        self.kept = self.defined_in(".entries.c")

    def find(self, pattern, ending):
        texts = [text for name, text in self.files.items() if name.endswith(ending)]
        return set(re.findall(pattern, "".join(texts)))

    def defined_in(self, ending):
        return self.find(r"const tni_entry tni_entry_(\w+) =", ending)


def mistake(folder, text, table=TABLE):
    done = run(folder, text, "--check", "--keep", "list", *table)
    assert done.returncode == 1
    return done.stderr


def test_a_list_is_read_as_people_type_it(tmp_path):
    typed = "\ufeff# layers\r\n\r\n  gelu,\ttf::erf ;absolute_\u00a0# sin\rgelu\n\n"
    tidy = Generated(tmp_path / "tidy", "nn.functional.gelu\ntf::erf\nabs\n")
    assert Generated(tmp_path / "typed", typed).files == tidy.files
    assert {"nn.functional.gelu", "tf::erf", "abs", "abs_", "absolute"} <= tidy.names
    assert "sin" not in tidy.names


def test_every_unknown_name_is_reported_with_advice(tmp_path):
    assert mistake(
        tmp_path, "add\r\nsigmiod\r\n\r\nTanh tn_max_dim\nfit_gradient"
    ).splitlines() == [
        "list:2: there is no operator 'sigmiod'; did you mean 'sigmoid'?",
        "list:4: there is no operator 'Tanh'; did you mean 'tanh'?",
        "list:4: there is no operator 'tn_max_dim'; did you mean 'max'?",
        "list:5: there is no operator 'fit_gradient'",  # which is private
    ]


def test_a_list_that_cannot_serve_is_refused(tmp_path):
    assert "names no operator" in mistake(tmp_path, "# add\n")
    assert "not text in UTF-8" in mistake(tmp_path, "add".encode("utf-16"))
    core = [path for path in TABLE if "dialects" not in path.parts]
    assert "this build has no dialect 'tf'" in mistake(tmp_path, "tf::erf", core)


def test_gradients_of_every_order_are_kept_and_the_rest_is_absent(tmp_path):
    generated = Generated(tmp_path, "sin")
    assert {"sin", "cos"} <= generated.kept
    for name in ("ops.h", "keywords.h", "c_functions.c", "schemas.c"):
        assert "tn_cos" in generated.files[name]
        assert "tn_tanh" not in generated.files[name]


def test_a_layout_brings_its_code_only_once_something_makes_it(tmp_path):
    def form_count(generated):
        return generated.files["registry.c"].count("    {&tni_entry_")

    dense = Generated(tmp_path / "dense", "linear clone", CALLERS)
    assert not {"as_sparse", "densified", "unpacked"} & dense.kept and not form_count(dense)
    assert "tni_cpu_packed" not in dense.files["products.entries.c"]
    packed = Generated(tmp_path / "packed", "linear clone pack_weight", CALLERS)
    assert "tni_cpu_packed" in packed.files["products.entries.c"] and not form_count(packed)
    sparse = Generated(tmp_path / "sparse", "linear clone to_sparse_csr", CALLERS)
    assert "densified" in sparse.kept and form_count(sparse)


def test_only_the_known_bodies_make_a_layout():
    """gen/closure.c counts on this."""
    making = re.compile(r"(->|\.)layout = TNI_(?!STRIDED)|\btni_(sparse_new|packed_over)\(")
    assert {
        str(path.relative_to(ROOT / "src"))
        for path in ROOT.glob("src/**/*.c")
        if making.search(path.read_text())
    } == {
        "tensor/sparse.c",
        "tensor/packing.c",
        "dispatch/bodies/sparse.c",
        "dispatch/bodies/packed.c",
    }


def called_by(pattern):
    """The entries that the compiler saw those sources of the whole build refer to."""
    objects = list((BUILD / "CMakeFiles/tenon_objects.dir/src").glob(pattern))
    symbols = subprocess.check_output(["nm", "--undefined-only", *objects], text=True)
    return set(re.findall(r"\btni_entry_(\w+)", symbols)) - {"schema", "c_name"}


@pytest.mark.parametrize("name", ["neg", "einsum", "conv2d", "mxnet::Activation"])
def test_a_subset_defines_every_entry_that_it_refers_to(tmp_path, name):
    generated = Generated(tmp_path, name, CALLERS)
    assert name in {each.removeprefix("nn.functional.") for each in generated.names}
    referred = called_by("**/*.o") | generated.find(r"&tni_entry_(\w+)", ".c")
    assert referred <= generated.kept | generated.refusing
    assert called_by("graph/*.o") | called_by("autograd/*.o") <= generated.kept
    assert (called_by("dispatch/bodies/factor.c.o") <= generated.kept) or name != "einsum"
    assert (called_by("mxnet/*.o") <= generated.kept) == name.startswith("mxnet")
    assert "rmsprop_step" in generated.refusing
