"""Each operator, as the one node of a graph that MXNet wrote, has MXNet's names for its outputs and
the results of a direct call."""

import mxnet as mx
import numpy as np
from mxnet._ctypes.symbol import _symbol_creator

import tenon as tn

from ...sampling import Maker
from ..operators import Refused
from ..reference import REGISTERED, handle_of, shape_semantics
from ..samples import OPERATORS
from ..sides import as_numpy, in_tenon
from ..storage import tenon_array
from .comparing import FILES

# A graph may not read files, and MXNet crashes on a symbol without outputs.
LEFT_OUT = {"_cvimread", "reset_arrays"}


def exported_names(name, sample):
    """None if MXNet makes no symbol of just these inputs and attributes."""
    inputs = [mx.sym.var(f"input{at}") for at in range(len(sample.args))]
    texts = {key: str(value) for key, value in sample.kwargs.items() if key != "training"}
    try:
        with shape_semantics(name):
            symbol = _symbol_creator(
                handle_of(name), inputs, {}, [*texts], [*texts.values()], "node", False, False
            )
            symbol.save(FILES[0])
    except mx.MXNetError:
        return None
    return symbol.list_outputs()


def fits_a_graph(sample):
    return not isinstance(sample, Refused) and not {"out", "attributes"} & sample.kwargs.keys()


def check_sample(name, sample, names):
    model = tn.mxnet.load(FILES[0])
    # Here a list of results is numbered, even if it has only one.
    if name != "amp_multicast" or len(names) > 1:
        assert model.outputs == names, (name, model.outputs, names)
    assert model.select(*names).outputs == model.outputs, name
    expected = in_tenon(name, sample).results
    tn.manual_seed(0)
    with tn.no_grad():
        model.train(sample.kwargs.get("training", False))
        found = model(**{f"input{at}": tenon_array(x) for at, x in enumerate(sample.args)})
    for ours, direct in zip(found, expected, strict=True):
        np.testing.assert_array_equal(as_numpy(ours), direct, name)


def every_operator():
    checked = set()
    for name in sorted(OPERATORS.keys() & REGISTERED - LEFT_OUT):
        operator = OPERATORS[name]
        dtype = "float32" if "float32" in operator.dtypes else operator.dtypes[0]
        for sample in filter(fits_a_graph, operator.samples(Maker(dtype))):
            if names := exported_names(name, sample):
                check_sample(name, sample, names)
                checked.add(name)
    assert len(checked) > 0.9 * len(OPERATORS), len(checked)
    return f"{len(checked)} operators"


CHECKS = {"every_operator": every_operator}
