"""Holds every operator to the rules of named axes. Which axes are one is learnt from PyTorch's
sizes (axis_probing.py), or from Tenon's without names where there is no OpInfo.

Select it as "names", or one operator as "names.matmul". --reference takes every sample."""

import itertools
import random
from dataclasses import dataclass
from functools import cache, cached_property, partial

import torch
from torch.testing._internal.common_methods_invocations import op_db

import tenon as tn

from .axis_exceptions import excusing
from .axis_probing import Probe, replacing, tensors_in
from .crossing import Side, describe_call, leaves_of
from .examples import decode
from .opinfo import UNINITIALISED, job_name, samples_of
from .runner import Job
from .spellings import names_of, spellings_of
from .tally import MismatchError, NotComparableError, first_line, require

SAMPLES_PER_OPERATOR = 24
MISSHAPEN_PER_OPERATOR = 4
MOST_ELEMENTS = 20_000  # in the tensors of a sample
OPERATORS_PER_JOB = 40  # a process for each would cost more than its checks
DTYPES = torch.float64, torch.complex128, torch.float32, torch.int64, torch.bool
SCHEMAS = {op["name"]: op for op in tn.schema()["ops"]}


class NamingSide(Side):
    """`names` is by the id of a tensor."""

    def __init__(self, names):
        super().__init__(tn)
        self.names = names

    def receive_tensor(self, original, whole_storage):
        tensor = super().receive_tensor(original, whole_storage)
        if not any(self.names.get(id(original), ())):
            return tensor
        named = tensor.detach().named(*self.names[id(original)])
        return named.detach().requires_grad_(original.requires_grad)


@dataclass
class Outcome:
    results: list
    inputs: list  # the tracked ones
    written: set  # the positions of results that are arguments

    @cached_property
    def gradients(self):
        """Those of the first order, plain and recorded, and of the second, until one fails."""
        found = []
        try:
            found.append(self.pull_back(self.results, create_graph=False))
            found.append(self.pull_back(self.results, create_graph=True))
            found.append(self.pull_back(found[-1], create_graph=False))
        except tn.TenonError as error:
            return found, error
        return found, None

    def pull_back(self, outputs, create_graph):
        tracked = [x for x in outputs if x is not None and x.requires_grad]
        if not tracked or not self.inputs:
            return [None] * len(self.inputs)
        upstream = [x.detach() for x in tracked]
        return tn.autograd.grad(
            tracked, self.inputs, upstream, True, create_graph, allow_unused=True
        )


def require_same_values(what, tensors, expected, initialised=True):
    require(len(tensors) == len(expected), f"names change the number of {what}s")
    for index, pair in enumerate(zip(tensors, expected, strict=True)):
        if pair[0] is None or pair[1] is None:
            require(pair[0] is pair[1], f"names change whether there is a {what} {index}")
            continue
        a, b = (torch.from_dlpack(x.to_dense().detach()) for x in pair)
        same = a.shape == b.shape and a.dtype == b.dtype
        same = same and (not initialised or torch.allclose(a, b, 0, 0, equal_nan=True))
        require(same, f"names change {what} {index}")


class Sample:
    """One call. Names are given as a dict by axis, which is (tensor, dim)."""

    def __init__(self, name, bind, oracle, args, kwargs):
        self.name, self.bind, self.oracle = name, bind, oracle
        self.arguments = args, kwargs
        self.tensors = tensors_in(self.arguments)
        self.text = describe_call(args, kwargs)
        self.initialised = name not in UNINITIALISED

    def call(self, side, arguments):
        args, kwargs = side.receive(arguments, self.name.startswith("as_strided"))
        results = leaves_of(self.bind(side.library)(*args, **kwargs))
        return [result for result in results if isinstance(result, side.library.Tensor)]

    def shapes_of(self, arguments):
        """PyTorch leaves some sizes unchecked and then crashes, so Tenon may refuse them first."""
        results = self.call(Side(tn), arguments)
        if self.oracle is torch:
            results = self.call(Side(torch), arguments)
        return [tuple(result.shape) for result in results]

    def run(self, names, arguments=None):
        side = NamingSide(
            {
                id(tensor): [names.get((index, dim)) for dim in range(tensor.ndim)]
                for index, tensor in enumerate(self.tensors)
            }
        )
        tn.manual_seed(0)
        results = self.call(side, arguments or self.arguments)
        crossed = side.crossed.values()
        written = {i for i, result in enumerate(results) if any(result is x for _, x in crossed)}
        return Outcome(results, [x for given, x in crossed if given.requires_grad], written)

    @cached_property
    def unnamed(self):
        return self.run({})

    def accept(self, names, arguments=None):
        try:
            outcome = self.run(names, arguments)
        except tn.TenonError as error:
            raise MismatchError(f"refused: {first_line(error)}") from error
        require_same_values("result", outcome.results, self.unnamed.results, self.initialised)
        return outcome

    def check_unaffected(self, names):
        """Names that fit change no value, of results or of gradients, and gradients have them."""
        outcome = self.accept(names)
        (orders, error), (expected, _) = outcome.gradients, self.unnamed.gradients
        require(len(orders) >= len(expected), f"backward pass {len(orders)} failed: {error}")
        for gradients, plain in zip(orders, expected, strict=False):
            require_same_values("gradient", gradients, plain, self.initialised)
            for gradient, x in zip(gradients, outcome.inputs, strict=True):
                if gradient is not None:
                    require(gradient.names == x.names, f"{x.names} gets {gradient.names}")

    def places_of_name(self, axes):
        results = self.accept(dict.fromkeys(axes, "this")).results
        return {(i, d) for i, x in enumerate(results) for d, name in enumerate(x.names) if name}

    def check_carried(self, strand, axes):
        """A result that has the axis twice, as a Gram matrix does, may name only one. An
        argument that is written to keeps the names that it had."""
        places = self.places_of_name(axes)
        for result in {result for result, _ in strand.same} - self.unnamed.written:
            wanted = {axis for axis in strand.same if axis[0] == result}
            require(wanted & places, f"the name of {sorted(axes)} misses {sorted(wanted)}")

    def check_confined(self, axes, moved, foreign):
        """The name reaches only sizes that depend on the axis, or else stays in its place, as on an
        axis that is cut to a given size. `moved` is None if nothing is known."""
        shapes = [x.shape for x in self.unnamed.results]
        for result, dim in self.places_of_name(axes) - (moved or set()):
            shifts = (0, *(len(shapes[result]) - self.tensors[t].ndim for t, _ in axes))
            stays = any(dim == d + shift for _, d in axes for shift in shifts)
            related = (result, dim) not in foreign and (moved is None or stays)
            require(related, f"the name of {sorted(axes)} strays to {(result, dim)}")

    def check_refused(self, first, second):
        """Of a square matrix, it is enough that one axis is tied."""
        for a, b in itertools.product(first, second):
            try:
                self.run({a: "this", b: "that"})
            except tn.TenonError as error:
                shown = "this" in str(error) and "that" in str(error)
                require(shown, f"the message lacks a name: {error}")
                return
        raise MismatchError(f"{first} and {second} may have different names")

    def check_same_verdict(self):
        """A call that may be wrong anyway gets the same answer with one name on all its axes, and
        is not stopped earlier by a rule for names."""
        axes = [(t, d) for t, tensor in enumerate(self.tensors) for d in range(tensor.ndim)]
        verdicts = []
        for names in {}, dict.fromkeys(axes, "this"):
            try:
                verdicts.append([x.shape for x in self.run(names).results])
            except tn.TenonError as error:
                verdicts.append(str(error).replace("this=", ""))
            except (TypeError, AttributeError) as error:
                raise NotComparableError("in names, the binding refuses the arguments") from error
        require(verdicts[0] == verdicts[1], f"{verdicts[1]}; without names, {verdicts[0]}")

    def misshapen(self):
        """The same call with one tensor of another rank."""
        for x in self.tensors:
            for other in x[None], *([x[0]] if x.ndim and len(x) else []):
                arguments = replacing(self.arguments, {id(x): other.detach()})
                yield Sample(self.name, self.bind, self.oracle, *arguments)

    def check_dim_by_name(self, key):
        """`key` is the position or keyword of a dim, which counts the axes of the first tensor."""
        names = [f"axis{dim}" for dim in range(self.tensors[0].ndim)]
        args, kwargs = list(self.arguments[0]), dict(self.arguments[1])
        holder = args if isinstance(key, int) else kwargs
        dims = holder[key]
        if not all(-len(names) <= dim < len(names) for dim in leaves_of(dims)):
            raise NotComparableError("in names, a dim is no axis of the first tensor")
        holder[key] = names[dims] if isinstance(dims, int) else [names[dim] for dim in dims]
        self.accept({(0, dim): name for dim, name in enumerate(names)}, (args, kwargs))


@cache
def dim_keys(name):
    """The keywords and positions at which some overload has a dim."""
    keys = set()
    for overload in SCHEMAS[name]["overloads"] if name in SCHEMAS else []:
        for position, param in enumerate(overload["params"]):
            if "Dim" in param["type"]:
                keys |= {param["name"]} if param["keyword_only"] else {param["name"], position}
    return keys


def by_tensor(axes):
    return [list(group) for _, group in itertools.groupby(sorted(axes), lambda axis: axis[0])]


def names_for(strands):
    """A name for each, but one for all that go into the same result axis, as in `cat`."""
    names = {}
    for strand in strands:
        kin = next(
            s for s in strands if s is strand or (s.moved or set()) & (strand.moved or set())
        )
        names |= dict.fromkeys(strand.axes, names.get(min(kin.axes), f"strand{len(names)}"))
    return names


def checks_of(sample):
    """Each is the rule, a function and its arguments."""
    try:
        probe = Probe(sample.shapes_of, sample.arguments)
    except Exception:
        yield "explains", sample.check_same_verdict
        return
    strands = probe.strands()
    for axes in by_tensor(probe.sizes):
        yield "accepts", sample.check_unaffected, {axis: f"axis{axis[1]}" for axis in axes}
    # Two axes of size 1 may broadcast together, which shows only if they reach a result; and beside
    # an empty axis, any sizes may pass.
    names = names_for([strand for strand in strands if strand.size > 1 or strand.moved])
    filled = all(probe.sizes.values()) and all(all(shape) for shape in probe.shapes)
    if len(by_tensor(names)) > 1 and filled:
        yield "accepts", sample.check_unaffected, names
    known = {axis for strand in strands for axis in strand.same}
    for strand in strands:
        groups = by_tensor(strand.axes)
        if strand.same:
            # Past a square matrix, the sizes cannot tell which of its two axes comes out.
            separately = strand.tied and len(groups) == len(strand.axes)
            for axes in groups if separately else [strand.axes]:
                yield "carries", sample.check_carried, strand, axes
        if strand.size > 1:
            yield "confines", sample.check_confined, strand.axes, strand.moved, known - strand.same
        if strand.tied:
            for first, second in itertools.combinations(groups, 2):
                yield "refuses", sample.check_refused, first, second
    for axis in probe.sizes.keys() - {axis for strand in strands for axis in strand.axes}:
        if probe.sizes[axis] > 1:
            yield "confines", sample.check_confined, {axis}, None, known
    for key, value in *enumerate(sample.arguments[0]), *sample.arguments[1].items():
        if key in dim_keys(sample.name) and {type(dim) for dim in leaves_of(value)} == {int}:
            yield "lookup", sample.check_dim_by_name, key


def is_usable(sample):
    tensors = sample.tensors
    plain = all(x.layout == torch.strided and x.is_cpu for x in tensors)
    return (
        plain and any(x.ndim for x in tensors) and sum(x.numel() for x in tensors) < MOST_ELEMENTS
    )


def spread(items, count):
    """Samples come from nested loops, so even steps through them would miss whole options."""
    return items if len(items) <= count else random.Random(0).sample(items, count)


def opinfo_samples(info, spelling, selection):
    dtypes = [dtype for dtype in DTYPES if dtype in selection.dtypes] or selection.dtypes
    dtype = next((dtype for dtype in dtypes if info.supports_dtype(dtype, "cpu")), None)
    tracked = info.supports_autograd and dtype in info.supported_backward_dtypes("cpu")
    given = samples_of(info, info.sample_inputs, dtype, tracked) if dtype else []
    if not selection.reference:
        # Empty tensors tell little.
        filled = [s for s in given if all(x.numel() for x in tensors_in([s.input, s.args]))]
        given = spread(filled, SAMPLES_PER_OPERATOR)
    if info.error_inputs_func:
        given += [error.sample_input for error in info.error_inputs("cpu", set_seed=False)]
    return [Sample(info.name, spelling.bind, torch, (s.input, *s.args), s.kwargs) for s in given]


def example_samples(name):
    for overload in SCHEMAS[name]["overloads"]:
        written = {param["name"] for param in overload["params"] if param["written"]}
        for example in overload["examples"]:
            kwargs = {key: decode(value) for key, value in example["args"].items()}
            for x in tensors_in([kwargs[key] for key in kwargs.keys() - written]):
                x.requires_grad_(x.is_floating_point() and not written)
            yield Sample(name, lambda library: partial(library.call, name), tn, (), kwargs)


def sources(selection):
    """For each operator, a function that gives its samples."""
    found = {}
    covered = set()
    for info in op_db:
        if spellings := spellings_of(info):
            covered.update(names_of(info))
            found[job_name(info)] = partial(opinfo_samples, info, spellings[0], selection)
    for name in table_names() - covered:
        found[name] = partial(example_samples, name)
    return found


def table_names():
    """Those of the entries themselves, and not their aliases or in-place forms."""
    return {overload["name"] for op in SCHEMAS.values() for overload in op["overloads"]}


def check_operators(operators, whole, tally):
    for name, samples_from in operators:
        with excusing(name, tally, whole) as check:
            samples = list(filter(is_usable, samples_from()))
            for sample in spread(samples, MISSHAPEN_PER_OPERATOR):
                for variant in sample.misshapen():
                    check("explains", variant.text, variant.check_same_verdict)
            for sample in samples:
                for rule, *call in checks_of(sample):
                    check(rule, sample.text, *call)


def jobs(selection):
    chosen = [
        (name, source)
        for name, source in sorted(sources(selection).items())
        if selection.wants("names", f"names.{name}", f"names.{name.removeprefix('nn.functional.')}")
    ]
    for start in range(0, len(chosen), OPERATORS_PER_JOB):
        part = chosen[start : start + OPERATORS_PER_JOB]
        yield Job("names", partial(check_operators, part, torch.float64 in selection.dtypes))
