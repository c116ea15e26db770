"""The generator cannot see the operators that a binding calls by name, so each lists its own."""

import re
from pathlib import Path

import pytest

BINDINGS = Path(__file__).parents[2] / "bindings"
NAME = re.compile(r'\b(?:call[ (]|tn_op_find\()"([^"]+)"')


@pytest.mark.parametrize("language", ["node", "haskell"])
def test_a_binding_lists_the_operators_that_it_calls(language):
    folder = BINDINGS / language
    sources = [path for path in folder.rglob("*") if path.suffix in (".c", ".hs", ".js")]
    lines = [line for path in sources for line in path.read_text().splitlines()]
    called = {name for line in lines if not line.startswith("--") for name in NAME.findall(line)}
    listed = re.sub(r"#.*", "", (folder / "needed.operators").read_text()).split()
    assert called == set(listed)
