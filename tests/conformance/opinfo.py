"""Runs the samples of PyTorch's OpInfo database, one job for each OpInfo that Tenon offers."""

from dataclasses import replace
from functools import partial

import torch
from torch.testing._internal.common_methods_invocations import op_db

from .crossing import Side, describe_call, leaves_of
from .factorisations import RECONSTRUCTIONS, well_posed_binder
from .gradients import differentiated
from .inference import Probe, judge_symbolic_gradients
from .judging import Rules, agreement, judge, judge_error
from .runner import Job, seed_all
from .spellings import names_of, spellings_of
from .tally import MismatchError, NotComparableError

GRADIENT_ORDERS = {torch.float32: (1,), torch.float64: (1, 2), torch.complex128: (1, 2)}

UNINITIALISED = {
    *("empty", "empty_like", "empty_strided", "empty_permuted", "new_empty", "new_empty_strided"),
    *("resize_", "resize_as_"),
}

# Operators that make one draw for a whole channel, and how many axes surely tell channels apart.
DRAWN_AXES = {
    "nn.functional.dropout2d": 2,
    "nn.functional.dropout3d": 1,
    "nn.functional.feature_alpha_dropout": 2,
}

# Operators whose last result indexes the input: the position of `dim`, and its default.
INDEXING = {
    **dict.fromkeys(("argmax", "argmin", "max", "min", "median", "nanmedian"), (1, None)),
    **dict.fromkeys(("sort", "argsort", "mode", "cummax", "cummin"), (1, -1)),
    **dict.fromkeys(("topk", "kthvalue"), (2, -1)),
}


def job_name(info):
    return ".".join(filter(None, (info.name, info.variant_test_name)))


def jobs(selection):
    for info in op_db:
        spellings = spellings_of(info)
        if spellings and selection.wants(job_name(info), *names_of(info)):
            yield Job(job_name(info), partial(check_operator, info, spellings, selection))


def is_random(info):
    """OpInfos wrap each random operator in a function that reseeds it."""
    used = getattr(getattr(info.op, "__code__", None), "co_names", ())
    return "wrapper_set_seed" in used and info.name != "item"


def values_at(source, dim, indices):
    if dim is None or source.ndim == 0:
        return source.flatten()[indices]
    if indices.ndim == source.ndim:
        return source.gather(dim, indices)
    return source.gather(dim, indices.unsqueeze(dim)).squeeze(dim)


def is_mixed(info, kwargs):
    """PyTorch's cov sums `aweights` in their own dtype, whatever that of its input."""
    weights = kwargs.get("aweights") if info.name == "cov" else None
    return weights is not None and weights.dtype != torch.float64


def rules_for(info, args, kwargs):
    if info.name == "nn.functional.multi_head_attention_forward":
        # Its results are no independent draws, so laws.py checks the weights that it drops.
        return Rules(uninitialised=kwargs["training"])
    picker = None
    if info.name in INDEXING and info.variant_test_name not in ("binary", "reduction_no_dim"):
        position, default = INDEXING[info.name]
        dim = args[position] if position < len(args) else kwargs.get("dim", default)
        if (dim is not None or info.name.startswith("arg")) and not kwargs.get("stable"):
            picker = partial(values_at, args[0].detach(), dim)
    return Rules(
        random=is_random(info),
        drawn_axes=DRAWN_AXES.get(info.name),
        uninitialised=info.name in UNINITIALISED,
        strides=info.name == "contiguous" or "memory_format" in kwargs,
        values_at=picker,
        mixed=is_mixed(info, kwargs),
        reconstruct=RECONSTRUCTIONS.get(info.name),
    )


class Case:
    """One sample, and the programs that can be made of it."""

    def __init__(self, info, sample):
        self.args = sample.input, *sample.args
        self.kwargs = sample.kwargs
        self.text = describe_call(self.args, self.kwargs)
        self.whole_storage = info.name.startswith("as_strided")
        self.takes_method = isinstance(sample.input, torch.Tensor)

    def call(self, spelling, on_copy=False, **extra):
        def program(side):
            args, kwargs = side.receive((self.args, self.kwargs | extra), self.whole_storage)
            if on_copy:
                args = args[0].clone(), *args[1:]
            result = spelling.bind(side.library)(*args, **kwargs)
            return (result, result is args[0]) if spelling.kind == "in-place" else result

        return program

    def judge_out(self, spelling, rules, strided):
        try:
            results = self.call(spelling)(Side(torch))
        except NotComparableError:
            raise
        except Exception as error:
            raise NotComparableError("PyTorch has no result to size `out` by") from error
        if isinstance(results, bool):
            raise NotComparableError("the result is no tensor, although its OpInfo offers `out`")
        if self.kwargs.get("as_tuple"):
            raise NotComparableError("PyTorch takes no `out` beside `as_tuple`")
        if isinstance(results, torch.Tensor):
            out = stale_like(results, strided)
        else:
            out = tuple(stale_like(result, strided) for result in leaves_of(results))
        try:
            return judge(self.call(spelling, out=out), rules)
        except MismatchError:
            if rules.random or fills_out(self.call(spelling, out=out), out, results):
                raise
        return judge(partial(self.call_then_copy, spelling, out), rules)

    def call_then_copy(self, spelling, out, side):
        """What `out=` means, for the few operators in which PyTorch itself fails to do that."""
        if side.library is not torch:
            return self.call(spelling, out=out)(side)
        result = self.call(spelling)(side)
        return side.receive(out).copy_(result)


def fills_out(program, out, result):
    """Whether PyTorch, unless it refuses, leaves its one result in the elements of `out`."""
    side = Side(torch)
    try:
        program(side)
    except Exception:
        return True
    if not isinstance(out, torch.Tensor):
        return True
    memory = side.memories[out.untyped_storage(), out.dtype]
    return agreement(memory.as_strided(out.shape, out.stride(), out.storage_offset()), result).all()


def stale_like(tensor, strided):
    """A tensor to write to, full of a value that shows where nothing was written."""
    if strided:
        return torch.full((*tensor.shape, 2), 77, dtype=tensor.dtype)[..., 1]
    return torch.full(tensor.shape, 77, dtype=tensor.dtype)


def layouts_of(info, sample):
    """The sample as it is and, if that differs, with gaps between its elements."""
    plain = Case(info, sample)
    if plain.whole_storage:  # It would read the gaps, or past the end.
        return [plain]
    try:
        gapped = Case(info, sample.noncontiguous())
    except RuntimeError:  # Sparse tensors have no such form.
        return [plain]
    return [plain] if gapped.text == plain.text else [plain, gapped]


def samples_of(info, source, dtype, requires_grad=False):
    seed_all(f"{job_name(info)} {dtype}")
    return list(source("cpu", dtype, requires_grad, set_seed=False))


def check_operator(info, spellings, selection, tally):
    main = spellings[0]
    for dtype in selection.dtypes:
        if not info.supports_dtype(dtype, "cpu"):
            continue
        for sample in samples_of(info, info.sample_inputs, dtype):
            check_values(info, spellings, dtype, sample, tally)
        if info.supports_autograd and dtype in info.supported_backward_dtypes("cpu"):
            for sample in samples_of(info, info.sample_inputs, dtype, requires_grad=True):
                check_gradients(info, spellings, dtype, sample, tally)
        if selection.reference and info.reference_inputs_func:
            for sample in samples_of(info, info.reference_inputs, dtype):
                case = Case(info, sample)
                rules = rules_for(info, case.args, case.kwargs)
                tally.check("reference", dtype, case.text, judge, case.call(main), rules)
    if info.error_inputs_func:
        seed_all(job_name(info))
        for error_input in info.error_inputs("cpu", set_seed=False):
            case = Case(info, error_input.sample_input)
            tally.check("error", None, case.text, judge_error, case.call(main))


def symbolic_dtype(info):
    """The one dtype in which sizes are also replaced with symbols."""
    usual = torch.float32, torch.int64, torch.complex64, torch.bool
    return next((dtype for dtype in usual if info.supports_dtype(dtype, "cpu")), None)


def check_values(info, spellings, dtype, sample, tally):
    with_symbols = dtype == symbolic_dtype(info)
    for gapped, case in enumerate(layouts_of(info, sample)):
        rules = rules_for(info, case.args, case.kwargs)
        for spelling in spellings:
            if spelling.kind != "function" and not case.takes_method:
                continue
            # Aliases and methods only reach the same kernels by another name, without `inplace`.
            is_repeat = spelling.is_alias or spelling.kind == "method"
            if is_repeat and spelling is not spellings[0] and (gapped or "inplace" in case.kwargs):
                continue
            probe = Probe(info.name, spelling.bind)
            is_probed = spelling is spellings[0] and not gapped
            program = case.call(replace(spelling, bind=probe.bind) if is_probed else spelling)
            tally.check(spelling.label, dtype, case.text, judge, program, rules)
            probe.check(dtype, case.text, tally, with_symbols)
        if info.supports_out and not spellings[0].is_alias and "out" not in case.kwargs:
            tally.check("out=", dtype, case.text, case.judge_out, spellings[0], rules, gapped)


def check_gradients(info, spellings, dtype, sample, tally):
    orders = [o for o in GRADIENT_ORDERS.get(dtype, ()) if o == 1 or info.supports_gradgrad]
    if not orders:
        return
    rules = Rules(
        random=is_random(info),
        drawn_axes=DRAWN_AXES.get(info.name),
        mixed=is_mixed(info, sample.kwargs),
    )
    plain, *gapped = layouts_of(info, sample)
    main = replace(spellings[0], bind=well_posed_binder(info.name, spellings[0].bind))

    def check(form, case, program, order):
        tally.check(form, dtype, case.text, judge, differentiated(program, order), rules)

    for order in orders:
        form = "gradient" if order == 1 else "second gradient"
        check(form, plain, plain.call(main), order)
    if dtype == torch.float32:
        call = plain.call(main)
        tally.check("meta gradient", dtype, plain.text, judge_symbolic_gradients, info.name, call)
    if dtype != torch.float64:
        return
    for case in gapped:
        check("gradient", case, case.call(main), 1)
    if info.supports_inplace_autograd and plain.takes_method and not sample.broadcasts_input:
        for spelling in spellings:
            if spelling.kind == "in-place" and not spelling.is_alias:
                check("in-place gradient", plain, plain.call(spelling, on_copy=True), 1)
