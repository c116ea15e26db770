"""A small random GPT-2 with its tokenizer, and the same mathematics in NumPy."""

import json

import numpy as np

import tenon as tn

MERGES = ["Ġ t", "h e", "Ġt he", "a a", "aa aa", "Ġ Ġ", "' s", "Ã ©"]
END = 256 + len(MERGES)
LAYERS, HEADS, WIDTH, CONTEXT = 2, 4, 64, 300
CONFIG = {
    "model_type": "gpt2",
    "vocab_size": END + 1,
    "n_positions": CONTEXT,
    "n_embd": WIDTH,
    "n_layer": LAYERS,
    "n_head": HEADS,
    "bos_token_id": END,
    "eos_token_id": None,
}


def tokenizer():
    """Each byte is the token of its own number."""
    spare = iter(range(256, 512))
    visible = {*range(33, 127), *range(161, 256)} - {173}
    names = [chr(byte if byte in visible else next(spare)) for byte in range(256)]
    names += [merge.replace(" ", "") for merge in MERGES]
    return {
        "added_tokens": [{"id": END, "content": "<|endoftext|>", "special": True}],
        "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False},
        "model": {"vocab": {name: i for i, name in enumerate(names)}, "merges": list(MERGES)},
    }


def spelling(token):
    merged = [b" t", b"he", b" the", b"aa", b"aaaa", b"  ", b"'s", "é".encode(), b"<|endoftext|>"]
    return bytes([token]) if token < 256 else merged[token - 256]


def weights():
    shapes = {"wte.weight": (END + 1, WIDTH), "wpe.weight": (CONTEXT, WIDTH)}
    layers = {"ln_f": (WIDTH,)}
    for i in range(LAYERS):
        layers |= {f"h.{i}.ln_1": (WIDTH,), f"h.{i}.ln_2": (WIDTH,)}
        layers |= {f"h.{i}.attn.c_attn": (WIDTH, 3 * WIDTH), f"h.{i}.attn.c_proj": (WIDTH, WIDTH)}
        layers |= {f"h.{i}.mlp.c_fc": (WIDTH, 4 * WIDTH), f"h.{i}.mlp.c_proj": (4 * WIDTH, WIDTH)}
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[-1:]}
    random = np.random.default_rng(0)
    return {
        name: np.float32(random.normal("ln_" in name and "weight" in name, 0.1, shape))
        for name, shape in shapes.items()
    }


def save_weights(folder, arrays):
    tn.save({name: tn.from_dlpack(a) for name, a in arrays.items()}, folder / "model.safetensors")


def load_weights(folder):
    tensors = tn.load(folder / "model.safetensors")
    return {name.removeprefix("transformer."): t.numpy() for name, t in tensors.items()}


def write(folder):
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(CONFIG))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer()))
    save_weights(folder, weights())


def log_softmax(x):
    return x - np.logaddexp.reduce(x, -1, keepdims=True)


def logits(w, tokens):
    def linear(name, x):
        return x @ w[f"{name}.weight"] + w[f"{name}.bias"]

    def norm(name, x):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return x * w[f"{name}.weight"] + w[f"{name}.bias"]

    time = len(tokens)
    x = np.float64(w["wte.weight"][tokens]) + w["wpe.weight"][:time]
    for h in (f"h.{i}" for i in range(LAYERS)):
        parts = linear(f"{h}.attn.c_attn", norm(f"{h}.ln_1", x)).reshape(time, 3, HEADS, -1)
        q, k, v = parts.transpose(1, 2, 0, 3)
        scores = np.where(np.tri(time), q @ k.mT / np.sqrt(WIDTH / HEADS), -np.inf)
        mixed = np.exp(log_softmax(scores)) @ v
        x = x + linear(f"{h}.attn.c_proj", mixed.transpose(1, 0, 2).reshape(time, -1))
        u = linear(f"{h}.mlp.c_fc", norm(f"{h}.ln_2", x))
        u = u / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (u + 0.044715 * u**3)))
        x = x + linear(f"{h}.mlp.c_proj", u)
    return norm("ln_f", x) @ w["wte.weight"].T


def losses(w, window):
    """Of each token of `window` but the first."""
    return -log_softmax(logits(w, window[:-1]))[np.arange(len(window) - 1), window[1:]]
