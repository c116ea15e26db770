"""Samples of Ascend's fused attention and rotary embedding."""

from functools import partial

import numpy as np

from ...sampling import call, values_only
from .ascend_products import int8s, packed

# Stands for the 2048 x 2048 triangle that sparse modes 2 to 4 take.
_TRIANGLE = np.triu(np.ones((8, 8), bool), 1)


def _laid_out(x, layout):
    """From (B, N, S, D)."""
    order = {"BNSD": (0, 1, 2, 3), "SBH": (2, 0, 1, 3)}.get(layout, (0, 2, 1, 3))
    x = np.ascontiguousarray(x.transpose(order))
    if layout == "TND":
        return x[0]
    return x.reshape(*x.shape[:2], -1) if "H" in layout else x


def _mask(make, shape, dtype=bool):
    """Random, but for the diagonal, which leaves every query a key."""
    return ((make.random.random(shape) < 0.4) & ~np.eye(*shape[-2:], dtype=bool)).astype(dtype)


def _band(rows, columns, before, after):
    return ~np.triu(np.tri(rows, columns, after, dtype=bool), -before)


def _training_cases(make):
    """Yields q, k and v as (B, N, S, D), the options, and all that those hide from each query."""

    def case(batch=2, heads=2, kv_heads=2, rows=3, columns=5, hidden=None, **options):
        q = make((batch, heads, rows, 4), -1, 1)
        k, v = (make((batch, kv_heads, columns, 4), -1, 1) for _ in range(2))
        if hidden is None:
            hidden = options.get("attn_mask", np.zeros((rows, columns))).astype(bool)
        return q, k, v, {"head_num": heads, **options}, hidden

    yield case()
    yield case(1, 1, 1, 1, 1, pre_tokens=0, next_tokens=0)
    yield case(pre_tokens=0, next_tokens=0)
    for layout in ("BSH", "BNSD", "SBH", "BSND"):
        yield case(heads=4, input_layout=layout, scale_value=0.5, real_shift=make((2, 4, 3, 5)))
    yield case(kv_heads=1, real_shift=make((1, 2, 3, 5)), scale_value=0.25)
    for shape, dtype in (((3, 5), bool), ((2, 1, 3, 5), np.uint8), ((2, 2, 3, 5), bool)):
        yield case(attn_mask=_mask(make, shape, dtype))
    mask = _mask(make, (4, 6))
    window = {"rows": 4, "columns": 6, "pre_tokens": 1, "next_tokens": 2}
    yield case(attn_mask=mask, hidden=mask | _band(4, 6, 1, 2), **window)
    yield case(attn_mask=mask, sparse_mode=1, **window)
    yield case(attn_mask=_TRIANGLE, sparse_mode=2, hidden=_band(4, 6, 4, 0), **window)
    yield case(attn_mask=_TRIANGLE, sparse_mode=2, hidden=_band(6, 5, 6, 0), rows=6)
    yield case(attn_mask=_TRIANGLE, sparse_mode=3, hidden=_band(4, 6, 4, 2), **window)
    yield case(attn_mask=_TRIANGLE, sparse_mode=4, hidden=_band(4, 6, -1, 4), **window)
    prefixed = _band(3, 5, 3, 2) & (np.arange(5) >= np.reshape([4, 2], (2, 1, 1, 1)))
    yield case(attn_mask=prefixed, sparse_mode=5, prefix=[4, 2])
    drop_mask = make.ids((2, 2, 3, 2), 0, 256, np.uint8)
    yield case(columns=16, drop_mask=drop_mask, keep_prob=0.75, input_layout="BNSD")

    packing = {"batch": 1, "rows": 5, "columns": 8, "input_layout": "TND"}
    packing |= {"actual_seq_qlen": [2, 5], "actual_seq_kvlen": [4, 8]}

    def apart(first, second):
        hidden = np.ones((5, 8), bool)
        hidden[:2, :4], hidden[2:, 4:] = first, second
        return hidden

    yield case(hidden=apart(False, False), heads=4, **packing)
    packing |= {"attn_mask": _TRIANGLE, "next_tokens": 0}
    yield case(hidden=apart(_band(2, 4, 2, 0), _band(3, 4, 3, 0)), sparse_mode=2, **packing)
    packing |= {"drop_mask": make.ids((5,), 0, 256, np.uint8), "keep_prob": 0.5}
    yield case(hidden=apart(_band(2, 4, 2, 2), _band(3, 4, 3, 1)), sparse_mode=3, **packing)


def flash_attention_score(make):
    for q, k, v, options, _ in _training_cases(make):
        layout = options.get("input_layout", "BSH")
        yield call(*(_laid_out(x, layout) for x in (q, k, v)), **options)


def _saved_by_forward(q, k, v, options, hidden):
    """The softmax_max, softmax_sum and attention_out that belong to a training case."""
    q, k, v = (np.repeat(x.astype(float), q.shape[1] // x.shape[1], 1) for x in (q, k, v))
    scores = (q @ k.swapaxes(2, 3) + options.get("real_shift", 0)) * options.get("scale_value", 1)
    scores = np.where(hidden, -np.inf, scores)
    peak = scores.max(3, keepdims=True)
    total = np.exp(scores - peak).sum(3, keepdims=True)
    weights = np.exp(scores - peak) / total
    query_ends = options.get("actual_seq_qlen", [q.shape[2]])[:-1]
    key_ends = options.get("actual_seq_kvlen", [k.shape[2]])[:-1]
    if "drop_mask" in options:
        bits = np.unpackbits(options["drop_mask"], bitorder="little")
        for i, rows in enumerate(np.split(weights, query_ends, 2)):
            block = np.split(rows, key_ends, 3)[i]
            block *= bits[: block.size].reshape(block.shape) / options["keep_prob"]
            bits = bits[block.size :]
    shape = (q.shape[2], q.shape[1], 8) if "actual_seq_qlen" in options else (*q.shape[:3], 8)
    statistics = [
        np.concatenate(np.split(x, query_ends, 2), None).repeat(8).reshape(shape)
        for x in (peak, total)
    ]
    return *statistics, weights @ v


def flash_attention_score_grad(make):
    renamed = {"real_shift": "pse_shift", "attn_mask": "atten_mask"}
    wide = np.promote_types(make.dtype, np.float32)
    for q, k, v, options, hidden in _training_cases(make):
        peak, total, out = _saved_by_forward(q, k, v, options, hidden)
        layout = options.get("input_layout", "BSH")
        options = {renamed.get(name, name): value for name, value in options.items()}
        options |= {"softmax_max": peak.astype(wide), "softmax_sum": total.astype(wide)}
        options["attention_in"] = _laid_out(make.of(out), layout)
        if "atten_mask" in options:
            options |= {"softmax_in": make.of([0]), "inner_precise": 0}
        operands = (_laid_out(x, layout) for x in (q, k, v, make(q.shape, -1, 1)))
        yield values_only(*operands, **options)


def _inference(make, rows=3, columns=5, heads=2, kv_heads=2, integers="", **options):
    """A batch of two. `integers` names those of q, k and v that are int8."""
    layout = options.get("input_layout", "BSH").split("_")[0]
    shapes = {
        "q": (2, heads, rows, 4),
        "k": (2, kv_heads, columns, 4),
        "v": (2, kv_heads, columns, 4),
    }
    q, k, v = (
        _laid_out(int8s(make, shape) if name in integers else make(shape, -1, 1), layout)
        for name, shape in shapes.items()
    )
    if heads != 1:
        options["num_heads"] = heads
    if kv_heads != heads:
        options["num_key_value_heads"] = kv_heads
    return values_only(q, [k], [v], **options)


def _prompts(make):
    case = partial(_inference, make)
    yield case(heads=1, kv_heads=1)
    for layout in ("BSH", "BNSD", "BSND", "BNSD_BSND"):
        yield case(heads=4, input_layout=layout, scale_value=0.5, softmax_lse_flag=True)
    for batch in (1, 2):
        yield case(pse_shift=make((batch, 2, 3, 5)), scale_value=0.25, inner_precise=0)
    for shape, dtype in (
        ((3, 5), bool),
        ((2, 3, 5), np.int8),
        ((1, 3, 5), bool),
        ((2, 1, 3, 5), np.uint8),
    ):
        yield case(attn_mask=_mask(make, shape, dtype), softmax_lse_flag=True)
    window = {"rows": 4, "columns": 6, "pre_tokens": 1, "next_tokens": 2}
    lengths = {"actual_seq_lengths": [3, 2], "actual_seq_lengths_kv": [4, 5]}
    yield case(**window)
    for mode in range(5):
        mask = _mask(make, (4, 6)) if mode < 2 else _TRIANGLE
        yield case(attn_mask=mask, sparse_mode=mode, **window)
        yield case(attn_mask=mask, sparse_mode=mode, **window, **lengths)
    yield case(actual_seq_lengths=np.int64([2]), actual_seq_lengths_kv=np.int64([3]))
    padding = {"query_padding_size": np.int64([1]), "kv_padding_size": np.int64([1])}
    yield case(4, 6, **lengths, **padding)
    yield case(4, 6, attn_mask=_TRIANGLE, sparse_mode=3, **lengths, **padding)
    # Queries that see no key.
    yield case(5, 3, attn_mask=_TRIANGLE, sparse_mode=3)
    for precision in (2, 3):
        mask = _mask(make, (3, 5))
        mask[1] = True
        yield case(attn_mask=mask, sparse_mode=1, inner_precise=precision)


def _decoding_steps(make):
    case = partial(_inference, make, 1)
    yield case(kv_heads=1, softmax_lse_flag=True)
    yield case(pse_shift=make((2, 2, 1, 5)), scale_value=0.5, actual_seq_lengths_kv=[5, 2])
    for shape in ((2, 5), (2, 1, 5), (2, 1, 1, 5)):
        yield case(attn_mask=_mask(make, (2, 5)).reshape(shape), pre_tokens=0, next_tokens=0)
    outside = np.array([[1, 0, 0, 0, 1], [1, 1, 0, 0, 1]], bool)
    yield case(attn_mask=outside, actual_seq_lengths_kv=[3, 2], kv_padding_size=np.int64([1]))
    keys, values = ([make((1, length, 8), -1, 1) for length in (3, 5)] for _ in range(2))
    yield values_only(make((2, 1, 8)), keys, values, num_heads=2)
    paging = {"block_table": np.int32([[3, 0, 4], [1, 2, 0]]), "block_size": 3}
    paging |= {"actual_seq_lengths_kv": [8, 4], "num_heads": 4, "num_key_value_heads": 2}
    for layout, query, pages in (
        ("BSH", (2, 1, 16), (5, 3, 8)),
        ("BNSD", (2, 4, 1, 4), (5, 3, 8)),
        ("BNSD", (2, 4, 1, 4), (5, 2, 3, 4)),
    ):
        yield values_only(
            make(query, -1, 1), [make(pages)], [make(pages)], input_layout=layout, **paging
        )


def _quantised_inference(make):
    case = partial(_inference, make)
    for rows, layout, shape in (
        (1, "BSH", (2,)),
        (3, "BSH", (2, 8)),
        (1, "BNSD", (2, 2, 1, 4)),
        (1, "BSND", (2, 2, 4)),
    ):
        options = {"heads": 4, "integers": "kv", "input_layout": layout}
        options["antiquant_scale"] = make(shape, 0.03, 0.1)
        yield case(rows, **options)
        yield case(rows, antiquant_offset=make(shape), **options)
    scale, offset = (make((2, 2, 5), *ends).astype(np.float32) for ends in ((0.03, 0.1), (-3, 3)))
    yield case(1, integers="kv", antiquant_scale=scale, antiquant_offset=offset, antiquant_mode=1)
    yield case(1, quant_scale2=np.float32([20]))
    for layout, shape in (("BSH", (8,)), ("BNSD", (1, 2, 1, 4)), ("BSND", (2, 4))):
        scale, offset = (make(shape, *ends).astype(np.float32) for ends in ((10, 30), (-3, 3)))
        yield case(2, input_layout=layout, quant_scale2=scale, quant_offset2=offset)
    for form in (np.asarray, packed):
        options = {"integers": "qkv", "scale_value": 0.5, "quant_scale1": np.float32([64])}
        options |= {
            "dequant_scale1": form(np.float32([1 / 32])),
            "dequant_scale2": form(np.float32([1 / 128])),
        }
        yield case(2, **options)
        yield case(2, quant_scale2=np.float32([16]), quant_offset2=np.float32([17 / 16]), **options)


def fused_infer_attention_score(make):
    yield from _prompts(make)
    yield from _decoding_steps(make)
    yield from _quantised_inference(make)


def paged_attention(make, alibi=False):
    for query, heads, cache, lengths, scale in (
        ((2, 2, 4), 2, (6, 3, 2, 4), [7, 3], 0.5),
        ((3, 1, 12), 4, (9, 2, 2, 3), [1, 6, 4], 0.25),
        ((1, 3, 2), 3, (4, 4, 1, 2), [5], 1.0),
    ):
        tokens = len(lengths)
        tables = make.random.permutation(cache[0])[: tokens * 3].reshape(tokens, 3).astype(np.int32)
        cached = (make(cache, -1, 1), make(cache), tables, np.int32(lengths))
        mask = [make((tokens, heads, 1, 3 * cache[1]))] if alibi else []
        yield values_only(make(query, -1, 1), *cached, *mask, heads, scale, cache[2])


def apply_rotary_pos_emb(make):
    for query, key, width, positions in (
        ((2, 3, 8), (2, 3, 4), 4, [1, 2, 3]),
        ((3, 1, 12), (3, 1, 12), 6, [4, 0, 2]),
        ((1, 2, 3, 4), (1, 2, 1, 4), 4, [0, 1]),
    ):
        for cos_format in range(4):
            angles = make((5 if cos_format < 2 else query[0] * query[1], width // 2))
            angles = angles.repeat(2, 1) if cos_format % 2 else np.tile(angles, 2)
            options = {"cos_format": cos_format} if cos_format else {}
            tables = (np.cos(angles), np.sin(angles), np.int32(positions))
            yield values_only(make(query), make(key), *tables, **options)


def with_reserved(samples):
    """`padding_mask` is to be refused, and `inner_precise` to change nothing."""

    def extended(make):
        first, *rest = samples(make)
        yield from (first, *rest)
        yield values_only(*first.args, **first.kwargs, padding_mask=make((2,)))
        yield values_only(*first.args, **first.kwargs | {"inner_precise": 2})

    return extended


SAMPLES = {
    "ApplyRotaryPosEmb": apply_rotary_pos_emb,
    "FlashAttentionScore": with_reserved(flash_attention_score),
    "FlashAttentionScoreGrad": with_reserved(flash_attention_score_grad),
    "FusedInferAttentionScore": fused_infer_attention_score,
    "PagedAttention": paged_attention,
    "PagedAttentionMask": partial(paged_attention, alibi=True),
}
