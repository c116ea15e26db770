"""Holds `tenon.infer` to the real results of OpInfo's samples, with numbers and with symbols."""

from itertools import count

import tenon as tn

from .crossing import Side, leaves_of
from .tally import MismatchError, first_line, require


def when(condition, *places):
    return places if condition else ()


def of_nonzero(input, as_tuple=False):
    return [(index, 0) for index in range(max(input.ndim, 1) if as_tuple else 1)]


def of_unique(input, *, return_inverse=False, return_counts=False, dim=None, **_):
    along = dim % input.ndim if dim is not None and input.ndim else 0
    return (0, along), *when(return_counts, (1 + return_inverse, 0))


def of_repeat_interleave(input, repeats, dim=None, output_size=None):
    return when(isinstance(repeats, tn.Spec) and output_size is None, (0, dim or 0))


def of_tensor_split(input, cuts, dim=0):
    if not isinstance(cuts, tn.Spec):
        return ()
    return [(index, dim % input.ndim) for index in range(cuts.shape[0] + 1)]


def of_subscript(input, key):
    return when(any(getattr(item, "dtype", None) is tn.bool for item in leaves_of(key)), (0, 0))


def residuals_need_rank(input, b, driver=None):
    return driver in ("gelsd", "gelss") and input.shape[-2] > input.shape[-1]


# Operators with sizes that depend on the data: from the arguments, each (result, axis) that does.
DATA_DEPENDENT = {
    **dict.fromkeys(("allclose", "equal"), lambda *_, **__: [(0, None)]),
    **dict.fromkeys(("argwhere", "bincount", "masked_select"), lambda *_, **__: [(0, 0)]),
    **dict.fromkeys(("unique", "unique_consecutive"), of_unique),
    "__getitem__": of_subscript,
    "linalg.lstsq": lambda *args, **kwargs: when(residuals_need_rank(*args, **kwargs), (1, 0)),
    "nn.functional.one_hot": lambda input, num_classes: when(num_classes == -1, (0, input.ndim)),
    "nonzero": of_nonzero,
    "repeat_interleave": of_repeat_interleave,
    "tensor_split": of_tensor_split,
}

# Calls that inference must refuse, because the data decides how many results or axes there are, or
# is itself the result.
UNKNOWABLE = {
    "item": lambda input: True,
    "linalg.lstsq": lambda *args, **kwargs: (
        residuals_need_rank(*args, **kwargs) and args[0].ndim > 2
    ),
    "tensor_split": lambda input, cuts, dim=0: isinstance(cuts, tn.Spec) and cuts.ndim == 0,
}

REFUSALS = "depends on", "must be known", "no data to read", "must have an axis of size 3"

# With symbols only. A size decides the number of results, of steps or of axes, or picks an axis.
NEED_NUMBERS = {
    *("chunk", "split", "tensor_split", "unbind", "histogramdd"),
    *("linalg.lstsq", "cross"),
}

# With symbols only. A size is multiplied by a float, and rounded as only floats are; or the
# residuals are there only if the matrix is tall.
NOT_EXPRESSIBLE = {
    *(f"nn.functional.{name}" for name in ("interpolate", "upsample_bilinear", "upsample_nearest")),
    "linalg.lstsq",
}

# These ask whether two sizes are equal, and take different symbols to differ, as the manual says.
COMPARE_SIZES = {"linalg.solve", "linalg.solve_ex", "nn.functional.gaussian_nll_loss"}

# With unknown sizes only. The number of axes depends on a size being 1, or equal to another.
RANK_FROM_SIZES = {"squeeze", "cov", "corrcoef", "linalg.solve", "linalg.solve_ex"}


class Probe:
    """Stands in for an operator, and infers its first call in Tenon before it makes that."""

    def __init__(self, name, bind):
        self.name = name
        self.inner_bind = bind
        self.call = None  # the function, with specs for the tensors among its arguments
        self.inferred = None  # the results, or an exception
        self.real = None  # the results, with specs for tensors

    def bind(self, library):
        function = self.inner_bind(library)
        if library is not tn:
            return function

        def probed(*args, **kwargs):
            if self.call is not None:
                return function(*args, **kwargs)
            self.call = function, *map_tensors(tn.Spec, (args, kwargs))
            self.inferred = attempt(function, args, kwargs)
            results = function(*args, **kwargs)
            self.real = leaves_of(map_tensors(tn.Spec, results))
            return results

        return probed

    def allows(self, table):
        _, args, kwargs = self.call
        return table[self.name](*args, **kwargs) if self.name in table else ()

    def check(self, dtype, text, tally, with_symbols):
        if self.real is None:
            return  # Both libraries refuse the sample, or it cannot cross to Tenon.
        tally.check("inference", dtype, text, self.judge_numbers, tally)
        if with_symbols:
            tally.check("shared symbols", dtype, text, self.judge_symbols, False, tally)
            tally.check("unknown sizes", dtype, text, self.judge_unknowns)
        if with_symbols and self.name not in COMPARE_SIZES:
            tally.check("distinct symbols", dtype, text, self.judge_symbols, True, tally)

    def judge_numbers(self, tally):
        tally.inferred["numbers", self.compare(self.inferred, {})] += 1

    def judge_symbols(self, distinct, tally):
        """Every size above 1 is a symbol: one for each axis, or one for each value."""
        function, *arguments = self.call
        values, fresh = {}, count()

        def axis(size):
            if size < 2:
                return str(size)
            name = f"a{next(fresh)}" if distinct else f"n{size}"
            values[name] = size
            return f"({name})"

        def with_symbols(spec):
            return text_of(spec.dtype, map(axis, spec.shape))

        args, kwargs = map_tensors(with_symbols, arguments, tn.Spec)
        if values:
            outcome = self.compare(attempt(function, args, kwargs), values)
            tally.inferred["symbols", outcome] += 1

    def judge_unknowns(self):
        """With every size above 1 unknown, what is still said must be right."""
        function, *arguments = self.call

        def with_unknowns(spec):
            return text_of(spec.dtype, ("?" if size > 1 else str(size) for size in spec.shape))

        inferred = attempt(function, *map_tensors(with_unknowns, arguments, tn.Spec))
        if isinstance(inferred, Exception):
            may_refuse = self.name in NEED_NUMBERS | RANK_FROM_SIZES or self.allows(UNKNOWABLE)
            require(may_refuse and is_refusal(inferred), f"inference raised {first_line(inferred)}")
            return
        for guess, real in zip(leaves_of(inferred), self.real, strict=True):
            unknown_axes(guess, real, {})

    def compare(self, inferred, values):
        """Raises, or says how the inferred results agree with the real ones."""
        if isinstance(inferred, Exception):
            says_so = is_refusal(inferred)
            if says_so and self.allows(UNKNOWABLE):
                return "data"
            if says_so and values and self.name in NEED_NUMBERS:
                return "refused"
            raise MismatchError(f"inference raised {first_line(inferred)}")
        inferred = leaves_of(inferred)
        require(len(inferred) == len(self.real), f"inferred {len(inferred)} results")
        unknown = set()
        for index, (guess, real) in enumerate(zip(inferred, self.real, strict=True)):
            unknown |= {(index, axis) for axis in unknown_axes(guess, real, values)}
        if not unknown:
            return "exact"
        if unknown <= set(self.allows(DATA_DEPENDENT)):
            return "data"
        if values and self.name in NOT_EXPRESSIBLE:
            return "unknown"
        raise MismatchError(f"inferred {', '.join(map(str, inferred))}, needlessly unknown")


class SymbolicSide(Side):
    """Gives Tenon tensors on the meta device, with a symbol for each size above 1."""

    def receive_tensor(self, original, whole_storage):
        tensor = super().receive_tensor(original, whole_storage)
        axes = (f"(n{size})" if size > 1 else str(size) for size in tensor.shape)
        return tn.from_spec(text_of(tensor.dtype, axes), requires_grad=tensor.requires_grad)


def judge_symbolic_gradients(name, program):
    """Checks that a program runs forward and backward without data wherever it does with data."""

    def run(side):
        results = leaves_of(program(side))
        outputs = [result for result in results if getattr(result, "requires_grad", False)]
        inputs = [tensor for _, tensor in side.crossed.values() if tensor.requires_grad]
        if not outputs or not inputs:
            return []
        weights = [tn.ones_like(output) for output in outputs]
        grads = tn.autograd.grad(outputs, inputs, weights, allow_unused=True)
        return [pair for pair in zip(grads, inputs, strict=True) if pair[0] is not None]

    side = SymbolicSide(tn)
    try:
        pairs = run(side)
    except tn.TenonError as error:
        if name in NEED_NUMBERS and is_refusal(error):
            return
        if name == "to" and "cannot be on cpu" in str(error):
            return
        try:
            run(Side(tn))
        except tn.TenonError:
            return
        raise MismatchError(f"on the meta device, Tenon raised {first_line(error)}") from error
    values = {f"n{size}": size for original, _ in side.crossed.values() for size in original.shape}
    for pair in pairs:
        grad, tensor = (tn.Spec(each).substitute(**values) for each in pair)
        require(grad == tensor, f"{tensor} has the gradient {grad}")


def is_refusal(error):
    """Whether inference says that it cannot tell, and not that the call is wrong."""
    return any(words in str(error) for words in REFUSALS)


def text_of(dtype, axes):
    return f"{str(dtype).removeprefix('tenon.')}[{','.join(axes)}]"


def map_tensors(function, value, kind=tn.Tensor):
    if isinstance(value, dict):
        return {key: map_tensors(function, item, kind) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [map_tensors(function, item, kind) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return function(value) if isinstance(value, kind) else value


def attempt(function, args, kwargs):
    try:
        return tn.infer(function, *args, **kwargs)
    except tn.TenonError as error:
        return error


def unknown_axes(guess, real, values):
    """Requires that all that is known is right. A result that is a number has the one axis None."""
    problem = f"inferred {guess}{f' with {values}' if values else ''}, but the result is {real}"
    if isinstance(real, tn.Spec):
        require(isinstance(guess, tn.Spec), problem)
        require((guess.dtype, guess.names) == (real.dtype, real.names), problem)
        pairs = enumerate(zip(guess.shape, real.shape, strict=True))
    else:
        pairs = [(None, (guess, real))]
    unknown = []
    for axis, (size, actual) in pairs:
        if isinstance(size, tn.SymInt) and size.is_unknown:
            unknown.append(axis)
        else:
            number = size.substitute(**values) if isinstance(size, tn.SymInt) else size
            require(type(number) is type(actual) and number == actual, problem)
    return unknown


def summary(counts_by_name):
    """The lines of the report, from the counts of each OpInfo."""

    def total(key):
        return sum(counts[key] for counts in counts_by_name.values())

    def names(*keys):
        return {name for name, counts in counts_by_name.items() if any(map(counts.get, keys))}

    exact, data = ("numbers", "exact"), ("numbers", "data")
    if names(exact, data):
        yield (
            f"inference: {total(exact)} samples of {len(names(exact, data))} names exact, and "
            f"{total(data)} up to what depends on data, in {' '.join(sorted(names(data)))}"
        )
    keys = [("symbols", outcome) for outcome in ("exact", "data", "unknown", "refused")]
    if names(*keys):
        yield (
            f"with symbols: {total(keys[0])} calls exact; {len(names(*keys) - names(*keys[1:]))} "
            f"of {len(names(*keys))} names always are, {len(names(keys[1]))} depend on data, "
            f"{len(names(keys[2]))} give an unknown size and {len(names(keys[3]))} need a number"
        )
