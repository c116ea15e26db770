"""Samples of Ascend's cache writes, expert routing, CAME stages and fused operators."""

import numpy as np

from ...sampling import call, values_only


def _longs(*values):
    return np.array(values, np.int64)


def _wide(make, shape, low, high):
    """Statistics stay in float32 beside float16 data."""
    return make(shape, low, high).astype(np.promote_types(make.dtype, np.float32))


def _cache_layout(cache):
    """seq_len_axis, new_max_seq_len and cur_max_seq_len, which only restate the cache's shape."""
    return _longs(cache.ndim - 2), _longs(cache.shape[-2]), _longs(cache.shape[-2])


def decoder_kv_cache(make):
    for cache, update, starts in (
        (make((3, 2, 5, 4)), make((3, 2, 1, 4)), _longs(0, 4, 2)),
        (make((4, 2, 5, 3)), make((4, 2, 1, 3)), _longs(-1, 3, 5, 11)),
        (make((2, 6, 4)), make((2, 1, 4)), _longs(5, 0)),
        (make((2, 1, 6, 2)), make((2, 1, 2, 2)), _longs(4, 1)),
        (make.ids((2, 4, 3), -9, 9, np.int8), make.ids((2, 1, 3), 10, 99, np.int8), _longs(1, 3)),
    ):
        batch_index = np.arange(len(cache), dtype=np.int64)
        yield values_only(cache, update, starts, batch_index, *_cache_layout(cache))


def prompt_kv_cache(make):
    for cache_shape, update_shape, starts, rows, options in (
        ((2, 2, 4, 3), (2, 2, 4, 3), (0, 0), (0, 1), {}),
        ((4, 2, 6, 3), (2, 2, 3, 3), (0, 3), (3, 1), {}),
        ((3, 5, 4), (2, 2, 4), (1, 0), (2, 0), {"align_mode": "RIGHT"}),
        ((4, 1, 5, 2), (5, 1, 2, 2), (0, -1, 4, 2, 0), (-1, 0, 1, 2, 4), {"align_mode": "LEFT"}),
    ):
        cache = make(cache_shape)
        places = (_longs(*starts), _longs(*rows))
        yield values_only(cache, make(update_shape), *places, *_cache_layout(cache), **options)


def kv_cache_scatter_update(make):
    yield values_only(make((2, 3, 5, 4)), _longs(4, 0), make((2, 3, 1, 4)), -2)
    yield values_only(make((2, 3, 4, 5)), _longs(1, 3), make((2, 3, 4, 1)), -1, "update")
    yield values_only(make((3, 2, 6, 2)), _longs(0, 3, 1), make((3, 2, 3, 2)), -2, "update")
    yield values_only(make((1, 2, 3, 6)), np.int32([2]), make((1, 2, 3, 2)), -1, "none")


def reshape_and_cache(make):
    for tokens, cache, slots in (
        ((2, 2, 6), (3, 4, 2, 3), [5, 0, 11, 6]),
        ((3, 1, 4), (4, 2, 1, 4), [7, -1, 2]),
        ((3, 2, 4), (2, 3, 2, 4), [3, 4, 1]),
    ):
        yield values_only(make(tokens), make(tokens), make(cache), make(cache), np.int32(slots))


def top_k_router(make):
    yield values_only(make.ids((2, 6, 2), 0, 3), 3, 3)
    yield values_only(make.ids((1, 5, 1), 0, 4, np.int64), 5, 4)
    yield values_only(make.ids((3, 4, 3), 0, 2), 1, 5)


def moe_finalize_routing(make):
    for tokens, choices, experts, width in ((3, 2, 4, 5), (4, 1, 2, 3), (1, 3, 3, 2)):
        expanded, shape = make((tokens * choices, width)), (tokens, width)
        rows = make.random.permutation(tokens * choices).astype(np.int32)
        routing = (
            make((experts, width)),
            make((tokens, choices), 0, 1),
            rows,
            make.ids((tokens, choices), 0, experts),
        )
        yield values_only(expanded, make(shape), None, *routing)
        yield values_only(expanded, make(shape), make(shape), *routing)
    yield values_only(make((3, 2)), make((3, 2)), expanded_row_idx=np.int32([2, 0, 1]))


_MATRICES = ((3, 4), (1, 5), (6, 1))


def _came_sums(make, rows, columns):
    return [_wide(make, (count,), 1, 5) for count in (rows, columns, 1)]


def _came_means(make, rows, columns):
    return [make((count,), 0.5, 2) for count in (rows, columns)]


def came_part1(make):
    for shape, eps in zip(_MATRICES, (1e-30, 0.25, 0.0), strict=True):
        yield values_only(make(shape), eps)


def came_part2(make):
    for shape in _MATRICES:
        sum_r = _wide(make, (1,), 4, 9)
        for beta2, *shard in (
            (0.75,),
            (0.0,),
            (0.5, sum_r),
            (0.25, None, [7, 9]),
            (0.875, sum_r, [12, 5]),
        ):
            yield values_only(
                make(shape), *_came_sums(make, *shape), *_came_means(make, *shape), beta2, *shard
            )


def came_part3(make):
    for shape in _MATRICES:
        large, small = _wide(make, (1,), 50, 90), _wide(make, (1,), 0.5, 1)
        yield values_only(make(shape), make(shape), 0.125, 0.75, 1.0, large)
        yield values_only(make(shape), make(shape), 0.0, 0.5, 2.0, small, None, True)
        yield values_only(make(shape), make(shape), 1e-16, 0.875, 0.5, large, [6, 8], True)


def came_part4(make):
    for shape in _MATRICES:
        for sum_r, shard in (
            (None, ()),
            (_wide(make, (1,), 4, 9), ()),
            (_wide(make, (1,), 4, 9), ([12, 5],)),
        ):
            state = (make(shape), make(shape), *_came_means(make, *shape))
            rates = (_wide(make, (1,), 0.1, 0.5), _wide(make, (1,), 0.1, 0.5))
            yield values_only(*state, *rates, 0.75, sum_r, *_came_sums(make, *shape), *shard)


def add_layer_norm(make):
    for shape, options in (
        ((3, 5), {}),
        ((2, 3, 4), {"additionalOut": True}),
        ((6,), {"epsilon": 0.25}),
        ((2, 1, 2, 7), {"epsilon": 0.0, "additionalOut": True}),
    ):
        yield call(make(shape), make(shape), make(shape[-1:]), make(shape[-1:]), **options)


def resize_d(make):
    yield values_only(make((1, 2, 1, 3)), [6], [2.0])
    for width, size in ((4, 7), (7, 3), (1, 3), (5, 1), (4, 4)):
        for mode in ("align_corners", "half_pixel"):
            yield values_only(make((2, 3, 1, width)), [size], [size / width], mode)


SAMPLES = {
    "AddLayerNormV2": add_layer_norm,
    "ApplyCamePart1": came_part1,
    "ApplyCamePart2": came_part2,
    "ApplyCamePart3": came_part3,
    "ApplyCamePart4": came_part4,
    "DecoderKVCache": decoder_kv_cache,
    "KVCacheScatterUpdate": kv_cache_scatter_update,
    "MoeFinalizeRouting": moe_finalize_routing,
    "PromptKVCache": prompt_kv_cache,
    "ReshapeAndCache": reshape_and_cache,
    "ResizeD": resize_d,
    "TopKRouter": top_k_router,
}
