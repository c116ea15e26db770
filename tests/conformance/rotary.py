"""Rotary embeddings, against PyTorch's ONNX operator, transformers' Llama and mpmath."""

import random
from functools import partial

import mpmath
import torch
from torch.onnx.ops._impl import rotary_embedding_23

import tenon as tn

from .crossing import describe_call
from .large_cases import FLOATING, check_large
from .runner import Job
from .tally import require

F = tn.nn.functional


def jobs(selection):
    if selection.wants("rotary_embedding", "rotary_tables"):
        yield Job("rotary_embedding", partial(check_random_cases, selection.dtypes))
        yield Job("rotary_tables", check_tables)


def random_case(dtype):
    batch, heads, tokens = random.choice([(1, 1, 1), (2, 3, 5), (3, 4, 150)])
    width = random.choice([2, 7, 22, 64, 81])
    turning = random.choice([2, width // 2 * 2, 0 if width % 2 == 0 else width - 1])
    options = {"interleaved": random.random() < 0.5, "rotary_embedding_dim": turning}
    values = torch.randn(batch, tokens, heads, width, dtype=dtype)
    if random.random() < 0.3:
        values, options["num_heads"] = values.flatten(2), heads
    else:
        values = values.transpose(1, 2)
    values = random.choice([values, values.contiguous(), values.mT.contiguous().mT])
    positions = torch.randint(9, (batch, tokens)) if random.random() < 0.6 else None
    rows = (batch, tokens) if positions is None else (9,)
    tables = [torch.randn(*rows, (turning or width) // 2, dtype=dtype) for _ in range(2)]
    return [*(x.requires_grad_() for x in (values, *tables)), positions], options


def rotate(args, options, side):
    """PyTorch's operator has no gradient, but the Python function inside it has."""
    function = F.rotary_embedding if side.library is tn else rotary_embedding_23._init_fn
    return function(*side.receive(args), **options)


def check_random_cases(dtypes, tally):
    for dtype in (dtype for dtype in dtypes if dtype in FLOATING):
        for _ in range(30):
            args, options = random_case(dtype)
            program = partial(rotate, args, options)
            check_large(tally, dtype, describe_call(args, options), program, second_order=True)


def require_exact_tables(start, width, base):
    tables = F.rotary_tables(3, width, base=base, start=start)
    with mpmath.workdps(40):
        rates = [mpmath.mpf(base) ** (mpmath.mpf(-i) / width) for i in range(0, width, 2)]
        for table, function in zip(tables, (mpmath.cos, mpmath.sin), strict=True):
            exact = [[float(function((start + row) * rate)) for rate in rates] for row in range(3)]
            error = (
                (torch.from_dlpack(table) - torch.tensor(exact, dtype=torch.float64)).abs().max()
            )
            require(error < 2**-24, f"a table is off by {error:.3g}")


def require_llama():
    """transformers computes its angles in float32, so only early positions can be compared."""
    from transformers.models.llama import modeling_llama as llama

    rope = {"rope_type": "default", "rope_theta": 500000.0}
    config = llama.LlamaConfig(hidden_size=192, num_attention_heads=3, rope_parameters=rope)
    query, positions = torch.randn(2, 3, 20, 64), torch.randint(50, (2, 20))
    tables = llama.LlamaRotaryEmbedding(config)(query, positions)
    expected, _ = llama.apply_rotary_pos_emb(query, query, *tables)
    tables = F.rotary_tables(50, 64, base=500000)
    actual = F.rotary_embedding(tn.from_dlpack(query), *tables, tn.from_dlpack(positions))
    torch.testing.assert_close(torch.from_dlpack(actual), expected, rtol=0, atol=2e-5)


def check_tables(tally):
    for case in (0, 64, 1e4), (131_000, 128, 5e5), (10_000_000, 20, 1e6):
        tally.check("values", None, str(case), require_exact_tables, *case)
    tally.check("values", None, "Llama", require_llama)
