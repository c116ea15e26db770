"""Ascend's fused attention for training and for inference, and its rotary embedding."""

import math
from itertools import pairwise

import torch

from .products import _int8, _plus, _scale

_UNBOUNDED = 2**31 - 1
_STATISTIC_COPIES = 8  # one 32-byte block of float32


def _to_heads(x, layout, width):
    """(B, N, S, D) in float64; packed TND sequences make one batch item."""
    x = x.double()
    if layout == "BNSD":
        return x
    if layout == "BSND":
        return x.transpose(1, 2)
    if layout == "TND":
        return x.transpose(0, 1)[None]
    if layout == "BSH":
        return x.unflatten(2, (-1, width)).transpose(1, 2)
    if layout == "SBH":
        return x.unflatten(2, (-1, width)).permute(1, 2, 0, 3)
    raise ValueError(f"unknown input_layout {layout}")


def _from_heads(x, layout):
    order = {"BNSD": (0, 1, 2, 3), "SBH": (2, 0, 1, 3)}.get(layout, (0, 2, 1, 3))
    x = x.permute(order)
    if layout == "TND":
        return x[0]
    return x.flatten(2) if "H" in layout else x


def _width(query, layout, heads):
    return query.shape[-1] // heads if "H" in layout else query.shape[-1]


def _shared(x, heads):
    """Neighbouring query heads share a key or value head."""
    return x.repeat_interleave(heads // x.shape[-3], -3)


def _hidden(rows, columns, mask, sparse_mode, pre_tokens, next_tokens, prefix=None):
    """Which keys a query may not see. Modes 2 to 4 imply their mask's contents."""
    ahead = torch.arange(columns) - torch.arange(rows)[:, None]
    ahead_of_end = ahead - (columns - rows)
    if mask is None:
        if sparse_mode != 0:
            raise ValueError(f"sparse_mode {sparse_mode} needs a mask")
        return torch.zeros(rows, columns, dtype=torch.bool)
    if sparse_mode == 0:
        return mask.bool() | (ahead < -pre_tokens) | (ahead > next_tokens)
    if sparse_mode == 1:
        return mask.bool()
    if sparse_mode == 2:
        return ahead > 0
    if sparse_mode == 3:
        return ahead_of_end > 0
    if sparse_mode == 4:
        return (ahead_of_end < -pre_tokens) | (ahead_of_end > next_tokens)
    if sparse_mode == 5 and prefix is not None:
        past_prefix = torch.arange(columns) >= torch.as_tensor(prefix).reshape(-1, 1, 1, 1)
        return mask.bool() | ((ahead_of_end > 0) & past_prefix)
    raise ValueError(f"sparse_mode {sparse_mode} is reserved, or lacks its prefix")


def _spans(layout, query_ends, key_ends):
    """The rows of the queries and of the keys in each packed sequence."""
    if layout != "TND":
        return [(slice(None), slice(None))]
    if query_ends is None or key_ends is None:
        raise ValueError("TND needs actual_seq_qlen and actual_seq_kvlen")
    rows, columns = (
        [slice(a, b) for a, b in pairwise([0, *map(int, ends)])] for ends in (query_ends, key_ends)
    )
    return list(zip(rows, columns, strict=True))


def _scores(q, k, shift, spans, scale_value, masking):
    """Each sequence's masked scores. The shift is added before the scale applies."""
    result = []
    for rows, columns in spans:
        scores = _plus(q[:, :, rows] @ _shared(k, q.shape[1])[:, :, columns].mT, shift)
        hidden = _hidden(*scores.shape[2:], *masking)
        result.append((scores * scale_value).masked_fill(hidden, -math.inf))
    return result


def _carve(flat, shapes):
    parts = flat.split([math.prod(shape) for shape in shapes])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def _dropout(drop_mask, keep_prob, scores):
    """Each sequence's factors. A set bit keeps, and a byte's lowest bit comes first."""
    if (drop_mask is None) != (keep_prob == 1):
        raise ValueError("drop_mask goes with a keep_prob below 1")
    if drop_mask is None:
        return [1] * len(scores)
    bits = (drop_mask.reshape(-1, 1).long() >> torch.arange(8)) & 1
    return _carve(bits.flatten().double() / keep_prob, [part.shape for part in scores])


def FlashAttentionScore(
    query,
    key,
    value,
    real_shift=None,
    drop_mask=None,
    padding_mask=None,
    attn_mask=None,
    prefix=None,
    actual_seq_qlen=None,
    actual_seq_kvlen=None,
    head_num=None,
    keep_prob=1.0,
    scale_value=1.0,
    pre_tokens=_UNBOUNDED,
    next_tokens=_UNBOUNDED,
    inner_precise=0,
    input_layout="BSH",
    sparse_mode=0,
):
    if padding_mask is not None or head_num is None:
        raise ValueError("padding_mask is reserved, and head_num is required")
    layout = input_layout.upper()
    q, k, v = (_to_heads(x, layout, _width(query, layout, head_num)) for x in (query, key, value))
    spans = _spans(layout, actual_seq_qlen, actual_seq_kvlen)
    masking = (attn_mask, sparse_mode, pre_tokens, next_tokens, prefix)
    scores = _scores(q, k, real_shift, spans, scale_value, masking)
    factors = _dropout(drop_mask, keep_prob, scores)
    peaks, totals, outputs = [], [], []
    for part, factor, (_, columns) in zip(scores, factors, spans, strict=True):
        peak = part.detach().amax(-1, keepdim=True)
        peaks.append(peak.flatten())
        totals.append((part.detach() - peak).exp().sum(-1).flatten())
        outputs.append((part.softmax(-1) * factor) @ _shared(v, head_num)[:, :, columns])
    # Under TND the statistics have the shape (T, N, 8), yet each sequence's lie as (N, S, 8).
    shape = query.shape[:2] if layout == "TND" else q.shape[:3]
    wide = torch.promote_types(query.dtype, torch.float32)
    softmax_max, softmax_sum = (
        torch.stack([torch.cat(parts).reshape(shape)] * _STATISTIC_COPIES, -1).to(wide)
        for parts in (peaks, totals)
    )
    attention_out = _from_heads(torch.cat(outputs, 2), layout).to(query.dtype)
    return softmax_max, softmax_sum, query.new_zeros(1), attention_out


def FlashAttentionScoreGrad(
    query,
    key,
    value,
    dy,
    pse_shift=None,
    drop_mask=None,
    padding_mask=None,
    atten_mask=None,
    softmax_max=None,
    softmax_sum=None,
    softmax_in=None,
    attention_in=None,
    prefix=None,
    actual_seq_qlen=None,
    actual_seq_kvlen=None,
    head_num=None,
    keep_prob=1.0,
    scale_value=1.0,
    pre_tokens=65536,
    next_tokens=65536,
    inner_precise=1,
    input_layout="BSH",
    sparse_mode=0,
):
    if padding_mask is not None:
        raise ValueError("padding_mask is reserved")
    if any(x is None for x in (head_num, softmax_max, softmax_sum, attention_in)):
        raise ValueError("head_num, softmax_max, softmax_sum and attention_in are required")
    layout = input_layout.upper()
    width = _width(query, layout, head_num)
    q, k, v, dout, out = (
        _to_heads(x, layout, width) for x in (query, key, value, dy, attention_in)
    )
    spans = _spans(layout, actual_seq_qlen, actual_seq_kvlen)
    masking = (atten_mask, sparse_mode, pre_tokens, next_tokens, prefix)
    scores = _scores(q, k, pse_shift, spans, scale_value, masking)
    factors = _dropout(drop_mask, keep_prob, scores)
    shapes = [(*part.shape[:3], 1) for part in scores]
    peaks, totals = (
        _carve(x[..., 0].flatten().double(), shapes) for x in (softmax_max, softmax_sum)
    )
    dq, dk, dv, dpse = [], [], [], torch.zeros(0)
    for i, (rows, columns) in enumerate(spans):
        weights = (scores[i] - peaks[i]).exp() / totals[i]
        dweights = dout[:, :, rows] @ _shared(v, head_num)[:, :, columns].mT * factors[i]
        mean = (dout * out)[:, :, rows].sum(-1, keepdim=True)
        dscores = weights * (dweights - mean) * scale_value
        dq.append(dscores @ _shared(k, head_num)[:, :, columns])
        dk.append(dscores.mT @ q[:, :, rows])
        dv.append((weights * factors[i]).mT @ dout[:, :, rows])
        if pse_shift is not None:
            dpse = dscores.sum_to_size(pse_shift.shape)
    dk, dv = (torch.cat(parts, 2).unflatten(1, (k.shape[1], -1)).sum(2) for parts in (dk, dv))
    gradients = [_from_heads(x, layout) for x in (torch.cat(dq, 2), dk, dv)]
    return tuple(x.to(query.dtype) for x in (*gradients, dpse))


def _cached_sequences(tensors, layout, width, block_table):
    """One (N, S, D) for each batch item, from a batch, a list of items or pages."""
    if block_table is None:
        return [item for tensor in tensors for item in _to_heads(tensor, layout, width)]
    pages = _to_heads(tensors[0], "BSH" if tensors[0].ndim == 3 else "BNSD", width)
    return [torch.cat([pages[page] for page in row], 1) for row in block_table.tolist()]


def _antiquantised(x, which, item, scale, offset, per_token):
    """`which` is 0 for keys and 1 for values."""
    if scale is None:
        return x

    def spread(parameter):
        if per_token:
            return parameter[which, item, : x.shape[1], None]
        return parameter[which] if parameter.ndim == 1 else parameter[which].reshape(len(x), 1, -1)

    return (x if offset is None else x + spread(offset).double()) * spread(scale).double()


def _valid(size, lengths, padding, item):
    """The data starts at 0, or with `padding` ends that far before the end."""
    if lengths is None:
        return slice(0, size)
    length = int(lengths[item if len(lengths) > 1 else 0])
    end = length if padding is None else size - max(int(padding), 0)
    return slice(end - length, end)


def _window(tensor, item, rows, columns):
    return tensor[item if len(tensor) > 1 else 0][..., rows, columns]


def FusedInferAttentionScore(
    query,
    key,
    value,
    pse_shift=None,
    attn_mask=None,
    actual_seq_lengths=None,
    actual_seq_lengths_kv=None,
    dequant_scale1=None,
    quant_scale1=None,
    dequant_scale2=None,
    quant_scale2=None,
    quant_offset2=None,
    antiquant_scale=None,
    antiquant_offset=None,
    block_table=None,
    query_padding_size=None,
    kv_padding_size=None,
    num_heads=1,
    scale_value=1.0,
    pre_tokens=_UNBOUNDED,
    next_tokens=_UNBOUNDED,
    input_layout="BSH",
    num_key_value_heads=0,
    sparse_mode=0,
    inner_precise=1,
    block_size=0,
    antiquant_mode=0,
    softmax_lse_flag=False,
):
    layouts = input_layout.upper().split("_")
    width = _width(query, layouts[0], num_heads)
    q = _to_heads(query, layouts[0], width)
    keys, values = (_cached_sequences(x, layouts[0], width, block_table) for x in (key, value))
    if q.shape[2] == 1:
        # A decoding step takes its mask as it is, with a row for each batch item.
        actual_seq_lengths, sparse_mode, pre_tokens, next_tokens = None, 0, _UNBOUNDED, _UNBOUNDED
        attn_mask = None if attn_mask is None else attn_mask.reshape(len(attn_mask), 1, -1)
    elif attn_mask is not None and attn_mask.ndim == 2:
        attn_mask = attn_mask[None]
    if sparse_mode == 0 and (query_padding_size is not None or kv_padding_size is not None):
        pre_tokens = next_tokens = _UNBOUNDED
    out = torch.zeros_like(q)
    lse = torch.full_like(q[..., :1], math.inf)
    for item in range(len(q)):
        rows = _valid(q.shape[2], actual_seq_lengths, query_padding_size, item)
        columns = _valid(keys[item].shape[1], actual_seq_lengths_kv, kv_padding_size, item)
        antiquant = (item, antiquant_scale, antiquant_offset, antiquant_mode == 1)
        k, v = (
            _shared(_antiquantised(x[item], which, *antiquant), num_heads)[:, columns]
            for which, x in enumerate((keys, values))
        )
        scores = q[item, :, rows] @ k.mT * scale_value
        if dequant_scale1 is not None:
            scores = scores * _scale(dequant_scale1)
        if pse_shift is not None:
            scores = scores + _window(pse_shift, item, rows, columns).double()
        mask = None if attn_mask is None else _window(attn_mask, item, rows, columns)
        hidden = _hidden(*scores.shape[1:], mask, sparse_mode, pre_tokens, next_tokens)
        scores = scores.masked_fill(hidden, -math.inf)
        blind = hidden.all(-1, keepdim=True)
        weights = scores.softmax(-1).masked_fill(blind, 0)
        if quant_scale1 is not None:
            weights = _int8(weights * quant_scale1.double()).double() * _scale(dequant_scale2)
        out[item, :, rows] = weights @ v
        lse[item, :, rows] = scores.logsumexp(-1, keepdim=True).masked_fill(blind, math.inf)
    dtype = query.dtype if query.is_floating_point() else torch.float16
    if quant_scale2 is None:
        out = out.to(dtype)
    else:
        factor, shift = (
            x if x is None or x.numel() == 1 else x.reshape(num_heads, 1, width)
            for x in (quant_scale2, quant_offset2)
        )
        out = _int8(_plus(out * factor.double(), shift))
    lse = lse if softmax_lse_flag else torch.zeros(1)
    return _from_heads(out, layouts[-1]), lse.to(torch.promote_types(dtype, torch.float32))


def PagedAttentionMask(
    query,
    key_cache,
    value_cache,
    block_tables,
    context_lens,
    alibi_mask,
    head_num,
    scale_value,
    kv_head_num,
):
    outputs = []
    for token, length in enumerate(context_lens.tolist()):
        pages = block_tables[token, : math.ceil(length / key_cache.shape[1])].long()
        k, v = (
            _shared(cache[pages].flatten(0, 1)[:length].double().transpose(0, 1), head_num)
            for cache in (key_cache, value_cache)
        )
        scores = query[token].double().reshape(head_num, 1, -1) @ k.mT * scale_value
        if alibi_mask is not None:
            scores = scores + alibi_mask[token, :, :, :length].double()
        outputs.append(scores.softmax(-1) @ v)
    return torch.stack(outputs).reshape(query.shape).to(query.dtype)


def PagedAttention(
    query, key_cache, value_cache, block_tables, context_lens, head_num, scale_value, kv_head_num
):
    cached = (key_cache, value_cache, block_tables, context_lens)
    return PagedAttentionMask(query, *cached, None, head_num, scale_value, kv_head_num)


def ApplyRotaryPosEmb(query, key, cos, sin, position_ids, cos_format=0):
    """Formats 0 and 1 look positions up in a table, where 2 and 3 bring a row for each token.
    Even formats pair a head's two halves, and odd ones its neighbours."""
    if cos_format not in range(4):
        raise ValueError("cos_format must be 0, 1, 2 or 3")
    batch, length, width = *query.shape[:2], cos.shape[-1]
    if cos_format < 2:
        cos, sin = cos[position_ids.long()], sin[position_ids.long()]
    cos, sin = (table.double().reshape(-1, length, 1, width) for table in (cos, sin))

    def rotate(x):
        heads = x.double().reshape(batch, length, -1, width)
        if cos_format % 2:
            turned = torch.stack([-heads[..., 1::2], heads[..., ::2]], -1).flatten(-2)
        else:
            turned = torch.cat([-heads[..., width // 2 :], heads[..., : width // 2]], -1)
        return (heads * cos + turned * sin).reshape(x.shape).to(x.dtype)

    return rotate(query), rotate(key)
