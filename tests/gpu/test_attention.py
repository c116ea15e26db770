"""Attention, caches of keys and values, and rotary embeddings."""

import math

import pytest

import tenon as tn
import tenon.nn.functional as F

from .harness import DEVICE, FLOATS, assert_close, assert_matches_cpu, placed, random

PLAIN = ["contiguous"]


def operands(*shapes, dtype=tn.float32):
    return [random(*shape, dtype=dtype, seed=seed) for seed, shape in enumerate(shapes)]


def attention(**options):
    return lambda *inputs: F.scaled_dot_product_attention(*inputs, **options)


def assert_same_error(function, *inputs):
    with pytest.raises((IndexError, ValueError, RuntimeError)) as expected:
        function(*inputs)
    there = [placed(x) for x in inputs]
    with pytest.raises(expected.type) as actual:
        function(*there)
    assert str(actual.value).replace(f" on {DEVICE}", "") == str(expected.value)
    assert_close(there[0], inputs[0])


@pytest.mark.parametrize(
    ("shapes", "options"),
    [
        ([(5, 3), (7, 3), (7, 4)], {"scale": 0.7}),
        ([(2, 1, 5, 3), (3, 7, 3), (7, 4)], {}),
        ([(2, 6, 5, 3), (2, 2, 7, 3), (2, 2, 7, 3)], {"enable_gqa": True, "is_causal": True}),
        ([(6, 5, 3), (2, 7, 3), (3, 7, 4)], {"enable_gqa": True}),
        ([(2, 300, 3), (2, 270, 3), (2, 270, 4)], {"is_causal": True, "dropout_p": 0.3}),
        ([(2, 3), (9001, 3), (9001, 4)], {}),
        ([(5, 3), (7, 3), (7, 4)], {"dropout_p": 1.0}),
        ([(5, 3), (0, 3), (0, 4)], {}),
        ([(5, 0), (7, 0), (7, 4)], {}),
        ([(5, 3), (7, 3), (7, 0)], {}),
        ([(0, 5, 3), (7, 3), (7, 4)], {}),
    ],
    ids=str,
)
def test_attention(shapes, options):
    layouts = ["scattered"] if options.get("enable_gqa") else PLAIN
    assert_matches_cpu(attention(**options), *operands(*shapes), layouts=layouts)


@pytest.mark.parametrize("shape", [(2, 260, 9), (260, 9), (2, 1, 9), (260, 1), ()], ids=str)
def test_a_mask_that_is_added(shape):
    inputs = operands((2, 260, 3), (2, 9, 3), (2, 9, 4), shape)
    assert_matches_cpu(attention(is_causal=True), *inputs, layouts=PLAIN, terms=260)


def test_a_query_that_sees_nothing_gives_zeros():
    inputs, seen = operands((5, 3), (7, 3), (7, 4)), random(5, 7, dtype=tn.bool)
    seen[2] = False
    for mask in (seen, tn.where(seen, 0, -math.inf), tn.where(seen, 0, tn.finfo(tn.float32).min)):
        assert_matches_cpu(attention(), *inputs, mask, layouts=PLAIN)


def test_a_score_that_is_not_a_number_spoils_its_row():
    query, key, value = operands((5, 3), (7, 3), (7, 4))
    query[1, 0] = math.nan
    assert_matches_cpu(attention(), query, key, value, layouts=PLAIN, gradients=False)


@pytest.mark.parametrize("dtype", FLOATS[1:], ids=str)
def test_attention_of_each_dtype(dtype):
    inputs = operands((2, 5, 3), (2, 7, 3), (2, 7, 4), dtype=dtype)
    assert_matches_cpu(attention(is_causal=True), *inputs, layouts=PLAIN)


def test_a_second_derivative_drops_the_same_weights():
    def slopes(*inputs):
        output = F.scaled_dot_product_attention(*inputs, dropout_p=0.4)
        return tn.autograd.grad(output.sum(), inputs, create_graph=True)

    assert_matches_cpu(slopes, *operands((2, 37, 3), (2, 7, 3), (2, 7, 4)), layouts=PLAIN)


def caches(capacity, lengths, value_width=5, dtype=tn.float32):
    keys, values = operands((2, 2, capacity, 11), (2, 2, capacity, value_width), dtype=dtype)
    for sequence, length in enumerate(lengths):
        keys[sequence, :, length:] = values[sequence, :, length:] = math.nan
    return keys, values


@pytest.mark.parametrize(
    ("tokens", "lengths", "options"),
    [
        (1, [9, 9], {}),
        (3, [9, 3], {"window": 4, "scale": 0.4}),
        (2, [0, 7], {"is_causal": False}),
        (1, [700, 5], {}),
        (16, [1100, 16], {"window": 1050}),
        (20, [31, 31], {}),
        (260, [300, 260], {"window": 30}),
        (20, [0, 7], {"is_causal": False}),
    ],
    ids=str,
)
@pytest.mark.parametrize("masked", [False, True])
def test_attention_to_a_cache(tokens, lengths, options, masked):
    def attend(query, keys, values, counts, mask=None):
        counts = lengths[0] if lengths[0] == lengths[1] else counts
        return F.kv_cache_attention(query, keys, values, counts, attn_mask=mask, **options)

    capacity = max(lengths) + 2
    inputs = random(2, 4, tokens, 11), *caches(capacity, lengths), tn.tensor(lengths)
    masks = [random(2, 1, tokens, capacity - 1, dtype=tn.bool)] * masked
    layouts = ["scattered"] if tokens == 3 else PLAIN
    assert_matches_cpu(attend, *inputs, *masks, layouts=layouts, gradients=False)


@pytest.mark.parametrize("dtype", FLOATS[1:], ids=str)
def test_a_cache_of_another_dtype_with_wide_values(dtype):
    keys, values = caches(9, [9, 9], 300, dtype)
    assert_matches_cpu(
        lambda q, k, v, mask: F.kv_cache_attention(q, k, v, 8, attn_mask=mask),
        *(random(2, 1, 11), keys[0], values[0], random(9)),
        layouts=PLAIN,
        gradients=False,
    )


@pytest.mark.parametrize("window", [None, 4])
def test_paged_attention(window):
    def attend(query, keys, values, table, lengths, offs, mask):
        options = {"offs": offs, "attn_mask": mask, "window": window}
        return F.paged_attention(query, keys, values, table, lengths, **options)

    table = tn.tensor([[-1 if window else 4, 0, 2], [-1, -1, -1], [3, 1, 99]], dtype=tn.int32)
    steering = table, tn.tensor([9, 0, 5]), tn.tensor([2, 2, 6])
    inputs = operands((6, 4, 11), (5, 2, 3, 11), (5, 2, 3, 5))
    assert_matches_cpu(attend, *inputs, *steering, random(6, 1, 9), gradients=False)
    assert_same_error(attend, *inputs, table + 3, *steering[1:], random(6, 1, 9))


@pytest.mark.parametrize("dtype", [tn.float32, tn.bfloat16], ids=str)
def test_writing_to_a_cache(dtype):
    cache, tokens = random(3, 2, 7, 5, dtype=dtype), random(3, 2, 2, 5)
    write = F.kv_cache_write_
    assert_matches_cpu(lambda cache, x: write(cache, x, 5), cache, tokens, gradients=False)
    assert_matches_cpu(write, cache, tokens, tn.tensor([0, 5, 3]), gradients=False)
    slots = tn.tensor([20, -1, 3, 20, 7])
    assert_matches_cpu(F.paged_cache_write_, cache, random(5, 2, 5), slots, gradients=False)


def test_places_out_of_range_are_refused_and_nothing_is_written():
    cache = random(3, 2, 7, 5)
    assert_same_error(F.kv_cache_write_, cache, random(3, 2, 2, 5), tn.tensor([0, 6, 3]))
    assert_same_error(F.paged_cache_write_, cache, random(2, 2, 5), tn.tensor([0, 21]))
    for lengths in ([2, 8, 2], [2, 1, 2]):
        assert_same_error(
            F.kv_cache_attention, random(3, 2, 2, 5), cache, cache, tn.tensor(lengths)
        )


@pytest.mark.parametrize("interleaved", [False, True])
@pytest.mark.parametrize("shape", [(2, 3, 5, 9), (2, 5, 18), (0, 3, 5, 9)], ids=str)
def test_rotary_embedding(shape, interleaved):
    def turn(x, cosines, sines, ids):
        options = {"interleaved": interleaved, "num_heads": 2 * (x.ndim == 3)}
        return F.rotary_embedding(x, cosines, sines, ids, rotary_embedding_dim=6, **options)

    inputs = operands(shape, (5, 3), (5, 3))
    assert_matches_cpu(lambda *inputs: turn(*inputs, None), *inputs, layouts=["scattered"])
    ids = tn.tensor([[4, 0, 1, 1, 3]])
    assert_matches_cpu(turn, *inputs, ids, layouts=PLAIN, gradients=False)


def test_rotary_tables_are_exact_at_long_positions():
    tables = F.rotary_tables(3, 8, start=1000001, device=DEVICE)
    for actual, expected in zip(tables, F.rotary_tables(3, 8, start=1000001), strict=True):
        assert actual.device.type == DEVICE
        assert_close(actual, expected)
