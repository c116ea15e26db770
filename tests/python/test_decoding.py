"""The inference operators with symbolic sizes and named axes."""

import pytest

import tenon as tn
from tenon.errors import ShapeError

F = tn.nn.functional
past, t = tn.symbol("past"), tn.symbol("t")


def test_a_step_of_decoding_is_inferred():
    def step(query, key, cache):
        tables = F.rotary_tables(t, 64, start=past)
        cache = F.kv_cache_write_(cache, F.rotary_embedding(key, *tables), past)
        return F.kv_cache_attention(F.rotary_embedding(query, *tables), cache, cache, past + t)

    specs = "f32[b,heads=8,t,64]", "f32[b,shared=2,t,64]", "bf16[b,shared=2,capacity,64]"
    assert tn.infer(step, *specs) == "f32[b,heads=8,t,64]"


def test_paged_attention_is_inferred():
    def step(query, key, cache, slots, table, lengths):
        cache = F.paged_cache_write_(cache, key, slots)
        return F.paged_attention(query, cache, cache, table, lengths, offs=lengths)

    specs = "f16[t,8,d]", "f16[t,2,d]", "f16[blocks,2,16,d]", "i32[t]", "i32[b,most]", "i64[b]"
    assert tn.infer(step, *specs) == "f16[t,8,d]"


def test_a_mixture_of_experts_is_inferred():
    def layer(x, logits, matrices):
        weights, experts = F.moe_gate(logits, 2)
        rows, offs, places = F.moe_dispatch(x, experts, matrices.shape[0])
        return rows, F.moe_combine(F.grouped_mm(rows, matrices, offs=offs), places, weights)

    specs = "f32[b,t,d]", "f32[b,t,e]", "f32[e,d,h]"
    assert tn.infer(layer, *specs) == ("f32[2*b*t,d]", "f32[b,t,h]")


@pytest.mark.parametrize("options", [{}, {"top_k": 50, "top_p": 0.9}, {"temperature": 0}])
@pytest.mark.parametrize("logits", ["bf16[b,vocabulary]", "bf16[b,vocabulary=99]"])
def test_sampling_is_inferred(logits, options):
    assert tn.infer(F.sample, logits, **options) == "i64[b]"
    assert tn.infer(F.filter_logits, logits, **options) == logits


def test_axes_in_the_wrong_order_are_caught_by_name():
    cache = "f32[b,heads=4,capacity=4,64]"
    with pytest.raises(ShapeError, match="axis heads is not axis t"):
        tn.infer(F.kv_cache_write_, cache, "f32[b,t=4,heads=4,64]", 0)


def test_heads_that_came_from_a_transpose_go_back_without_a_copy():
    query, cache = tn.randn(2, 5, 4, 8).transpose(1, 2), tn.randn(2, 2, 9, 8)
    turned = F.rotary_embedding(query, *F.rotary_tables(5, 8))
    assert F.kv_cache_attention(turned, cache, cache, 7).transpose(1, 2).is_contiguous()
