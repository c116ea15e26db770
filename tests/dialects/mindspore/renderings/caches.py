"""Writes into key and value caches, and the routing of tokens to and from experts."""

import torch


def _write_run(row, update, start):
    """Both layouts of a cache's row, (N, S, D) and (S, H), have the sequence second to last."""
    if 0 <= start <= row.shape[-2] - update.shape[-2]:
        row.narrow(-2, start, update.shape[-2]).copy_(update)


def DecoderKVCache(
    cache, update, valid_seq_len, batch_index, seq_len_axis, new_max_seq_len, cur_max_seq_len
):
    """The cache is a ring, and a negative position leaves its row alone."""
    for b, start in enumerate(valid_seq_len.tolist()):
        if start >= 0:
            _write_run(cache[b], update[b], start % cache.shape[-2])
    return cache


def PromptKVCache(
    cache,
    update,
    valid_seq_len,
    batch_index,
    seq_len_axis,
    new_max_seq_len,
    cur_max_seq_len,
    align_mode="LEFT",
):
    if align_mode.upper() not in ("LEFT", "RIGHT"):
        raise ValueError("align_mode must be LEFT or RIGHT")
    for i, b in enumerate(batch_index.tolist()):
        if 0 <= b < len(cache):
            _write_run(cache[b], update[i], int(valid_seq_len[i]))
    return cache


def KVCacheScatterUpdate(var, indices, updates, axis, reduce="none"):
    if reduce.lower() not in ("none", "update"):
        raise ValueError("reduce must be none or update")
    if axis % var.ndim == 0:
        raise ValueError("axis must not be the batch's")
    for b, start in enumerate(indices.tolist()):
        if not 0 <= start <= var.shape[axis] - updates.shape[axis]:
            raise ValueError("indices place the update outside var")
        var.narrow(axis, start, updates.shape[axis])[b] = updates[b]
    return var


def ReshapeAndCache(key, value, key_cache, value_cache, slot_mapping):
    for tokens, cache in ((key, key_cache), (value, value_cache)):
        tokens = tokens.reshape(len(slot_mapping), *cache.shape[2:])
        for token, slot in zip(tokens, slot_mapping.tolist(), strict=True):
            if slot >= 0:
                cache[divmod(slot, cache.shape[1])] = token
    return key.clone()


def TopKRouter(input, capacity, expert_num):
    """Tokens and seats count from 1: 0 is an empty seat, and seat 0 takes an expert's overflow."""
    groups, tokens, choices = input.shape
    dispatch = input.new_zeros(groups, expert_num, capacity)
    combine = torch.zeros_like(input)
    for group in range(groups):
        taken = [0] * expert_num
        for token in range(tokens):
            for choice in range(choices):
                expert = int(input[group, token, choice])
                if not 0 <= expert < expert_num:
                    raise ValueError("input names an expert that does not exist")
                seat = 0
                if taken[expert] < capacity:
                    dispatch[group, expert, taken[expert]] = token + 1
                    taken[expert] += 1
                    seat = taken[expert]
                combine[group, token, choice] = expert * (capacity + 1) + seat
    return dispatch, combine


def MoeFinalizeRouting(
    expanded_x, x1, x2=None, bias=None, scales=None, expanded_row_idx=None, expanded_expert_idx=None
):
    if expanded_row_idx is None or (bias is not None and expanded_expert_idx is None):
        raise ValueError("expanded_row_idx is required, and expanded_expert_idx with a bias")
    y = x1.double() if x2 is None else x1.double() + x2.double()
    for k, rows in enumerate(expanded_row_idx.reshape(-1, len(x1))):
        term = expanded_x.double()[rows.long()]
        if bias is not None:
            term = term + bias.double()[expanded_expert_idx[:, k].long()]
        if scales is not None:
            term = term * scales.double()[:, k, None]
        y = y + term
    return y.to(expanded_x.dtype)
