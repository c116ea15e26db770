"""Tiny Llama, Mistral and Mixtral models with random weights, written over Tenon's operators with
each kind of cache. They decode prompts of different lengths together, and must give the logits that
transformers gives for each sequence alone, with no cache."""

import itertools

import torch

import tenon as tn

from .runner import Job
from .tally import require

F = tn.nn.functional
PROMPTS, STEPS = (3, 70, 21), 12
SIZES = {
    "vocab_size": 101,
    "hidden_size": 96,
    "intermediate_size": 80,
    "num_hidden_layers": 2,
    "num_attention_heads": 6,
    "num_key_value_heads": 2,
    "head_dim": 16,
    "initializer_range": 0.15,
}
MODELS = {
    "Llama": {},
    "Mistral": {"sliding_window": 10},
    "Mixtral": {"num_local_experts": 5, "num_experts_per_tok": 2},
}


def jobs(selection):
    if selection.wants("decoders"):
        yield Job("decoders", check_decoders)


class WholeCache:
    """Prompts are padded on the right, and later tokens overwrite the padding."""

    def __init__(self, config):
        sizes = len(PROMPTS), config.num_key_value_heads, max(PROMPTS) + STEPS, config.head_dim
        self.layers = tn.full((config.num_hidden_layers, 2, *sizes), float("nan"))
        self.lengths = tn.zeros(len(PROMPTS), dtype=tn.int64)

    def take(self, runs):
        """The ids and positions of new tokens, and where the last one of each sequence is."""
        counts, most = tn.tensor([len(run) for run in runs]), max(map(len, runs))
        self.start, self.lengths = self.lengths, self.lengths + counts
        ids = tn.tensor([run + [0] * (most - len(run)) for run in runs])
        return ids, self.start[:, None] + tn.arange(most), tn.arange(len(runs)) * most + counts - 1

    def attend(self, layer, query, key, value, window):
        query, key, value = (x.transpose(1, 2) for x in (query, key, value))
        keys = F.kv_cache_write_(self.layers[layer, 0], key, self.start)
        values = F.kv_cache_write_(self.layers[layer, 1], value, self.start)
        lengths = self.start + query.shape[2]
        return F.kv_cache_attention(query, keys, values, lengths, window=window).transpose(1, 2)


class PagedCache:
    """The tokens of all sequences lie end to end."""

    BLOCK_SIZE, BLOCKS_EACH = 8, 11

    def __init__(self, config):
        self.table = tn.randperm(len(PROMPTS) * self.BLOCKS_EACH).view(len(PROMPTS), -1)
        sizes = self.table.numel(), config.num_key_value_heads, self.BLOCK_SIZE, config.head_dim
        self.layers = tn.full((config.num_hidden_layers, 2, *sizes), float("nan"))
        self.lengths = tn.zeros(len(PROMPTS), dtype=tn.int64)

    def take(self, runs):
        counts = tn.tensor([len(run) for run in runs])
        self.offs, self.lengths = counts.cumsum(0), self.lengths + counts
        owners = tn.repeat_interleave(counts)
        positions = tn.arange(len(owners)) + (self.lengths - self.offs)[owners]
        blocks = self.table[owners, positions // self.BLOCK_SIZE]
        self.slots = blocks * self.BLOCK_SIZE + positions % self.BLOCK_SIZE
        return tn.tensor([list(itertools.chain(*runs))]), positions, self.offs - 1

    def attend(self, layer, query, key, value, window):
        keys = F.paged_cache_write_(self.layers[layer, 0], key[0], self.slots)
        values = F.paged_cache_write_(self.layers[layer, 1], value[0], self.slots)
        steering = self.table, self.lengths
        return F.paged_attention(query[0], keys, values, *steering, offs=self.offs, window=window)


class Decoder:
    def __init__(self, model, cache_kind):
        self.config = config = model.config
        self.weights = {name: tn.from_dlpack(x) for name, x in model.state_dict().items()}
        self.cache = cache_kind(config)
        base = config.rope_parameters["rope_theta"]
        self.tables = F.rotary_tables(max(PROMPTS) + STEPS, config.head_dim, base=base)

    def linear(self, name, x):
        return F.linear(x, self.weights[f"{name}.weight"])

    def norm(self, name, x):
        return F.rms_norm(x, x.shape[-1:], self.weights[f"{name}.weight"], self.config.rms_norm_eps)

    def attention(self, name, x, layer, positions):
        width = self.config.head_dim
        query, key, value = (self.linear(f"{name}.{part}_proj", x) for part in "qkv")
        query, key = (
            F.rotary_embedding(part, *self.tables, positions, num_heads=part.shape[-1] // width)
            for part in (query, key)
        )
        heads = (part.unflatten(-1, (-1, width)) for part in (query, key, value))
        mixed = self.cache.attend(layer, *heads, getattr(self.config, "sliding_window", None))
        return self.linear(f"{name}.o_proj", mixed.reshape(query.shape))

    def feed_forward(self, name, x):
        if f"{name}.gate.weight" not in self.weights:
            gate, up = self.linear(f"{name}.gate_proj", x), self.linear(f"{name}.up_proj", x)
            return self.linear(f"{name}.down_proj", F.silu(gate) * up)
        k = self.config.num_experts_per_tok
        weights, experts = F.moe_gate(self.linear(f"{name}.gate", x), k, renormalize=True)
        rows, offs, places = F.moe_dispatch(x, experts, self.config.num_local_experts)
        both = F.grouped_mm(rows, self.weights[f"{name}.experts.gate_up_proj"].mT, offs=offs)
        gate, up = both.chunk(2, -1)
        down = self.weights[f"{name}.experts.down_proj"].mT
        return F.moe_combine(F.grouped_mm(F.silu(gate) * up, down, offs=offs), places, weights)

    def next_logits(self, runs):
        ids, positions, lasts = self.cache.take(runs)
        x = F.embedding(ids, self.weights["model.embed_tokens.weight"])
        for layer in range(self.config.num_hidden_layers):
            name = f"model.layers.{layer}"
            normed = self.norm(f"{name}.input_layernorm", x)
            x = x + self.attention(f"{name}.self_attn", normed, layer, positions)
            normed = self.norm(f"{name}.post_attention_layernorm", x)
            x = x + self.feed_forward(f"{name}.mlp", normed)
        return self.linear("lm_head", self.norm("model.norm", x.flatten(0, 1)[lasts]))


def require_same_decoding(model, cache_kind):
    decoder = Decoder(model, cache_kind)
    runs = texts = [torch.randint(SIZES["vocab_size"], (count,)).tolist() for count in PROMPTS]
    steps = []
    for _ in range(STEPS):
        steps.append(decoder.next_logits(runs))
        runs = F.sample(steps[-1], temperature=0)[:, None].tolist()
        texts = [text + run for text, run in zip(texts, runs, strict=True)]
    for text, logits in zip(texts, torch.from_dlpack(tn.stack(steps, 1)), strict=True):
        with torch.no_grad():
            expected = model(torch.tensor([text[:-1]]), use_cache=False).logits[0, -STEPS:]
        error = (logits - expected).abs().max()
        require(error < 1e-4, f"the logits are off by {error:.3g}")
        require(expected.argmax(-1).tolist() == text[-STEPS:], "the greedy tokens differ")


def check_decoders(tally):
    import transformers

    for name, options in MODELS.items():
        config = getattr(transformers, f"{name}Config")(**SIZES, **options)
        model = getattr(transformers, f"{name}ForCausalLM")(config).eval()
        for kind in WholeCache, PagedCache:
            tally.check(
                "logits", None, f"{name}, {kind.__name__}", require_same_decoding, model, kind
            )
