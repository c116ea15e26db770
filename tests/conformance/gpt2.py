"""The GPT-2 example must agree with transformers, on real models and on small unusual ones."""

import math
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from itertools import zip_longest
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch.nn.functional import cross_entropy
from torch.nn.utils import parametrize

from .runner import Job
from .tally import require

ROOT = Path(__file__).parents[2]
PROGRAM = Path(os.environ.get("BUILD", ROOT / "build")) / "examples/gpt2"
MODELS = "distilbert/distilgpt2", "openai-community/gpt2"
TEXT = Path("/usr/share/common-licenses/GPL-2")
TOLERANCE = 1e-3
DIVERGENCES = {"bf16": 0.003, "int8": 0.003, "int4": 0.2}  # Kullback-Leibler, in nats a token
PROMPTS = (
    "The lighthouse keeper opened the door, and",
    "def median(values):\n    ",
    "In 1871, the town's 4,200 people",
    "Q: Why is the sea salty?\nA:",
    "Größe, naïveté и 東京の天気 🙂 are words that",
)
GPU_TOKENS = 16
STEPS, BATCH, LENGTH = 20, 2, 16
WORDS = """
    the The THE don't I'LL we've he'd 'tis 's 'm 're \u2019s 12 3.14159 ½ ² Ⅷ ٣٤ x_y --> ... $
    naïve e\u0301 Привет 東京 ひらがな 한국어 مرحبا हिन्दी ไทย 🙂 👩\u200d👧 🇳🇴 \U0001d518
    <|endoftext|> <|end <| <a>
"""
PIECES = [
    *WORDS.split(),
    *["<a><b>", "\r\n", "\n\n", "    ", "a" * 37, "=" * 70],
    *" " * 12,
    *"\t\n\v\f\r\x1c\x1f\x7f\x85\xa0\xad\u1680\u180e\u2003\u200b\u2028\u2029\u202f\u3000\ufeff",
]
UNUSUAL = {
    "plain": {},
    "untied": {"tie_word_embeddings": False, "n_inner": 24, "activation_function": "relu"},
    "unscaled": {"scale_attn_weights": False, "activation_function": "gelu"},
    "by depth": {"scale_attn_by_inverse_layer_idx": True, "activation_function": "silu"},
    "float16": {"layer_norm_epsilon": 0.1, "activation_function": "gelu_fast"},
    "bfloat16": {"activation_function": "gelu_pytorch_tanh"},
    "float64": {"reorder_and_upcast_attn": True},
    "shards": {},
    "pickle": {},
}
# A child's peak counts what it was forked from, so a small process must start the program.
PRINT_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def jobs(selection):
    if selection.wants("gpt2", "gpt2.tokenizer"):
        yield Job("gpt2.tokenizer", partial(in_scratch, check_tokenizers, MODELS[0]))
    if selection.wants("gpt2", "gpt2.unusual"):
        yield Job("gpt2.unusual", partial(in_scratch, check_unusual_models, MODELS[0]))
    for model in MODELS:
        for part, check in ("generate", check_generation), ("finetune", check_training):
            name = f"gpt2.{part}.{model.partition('/')[2]}"
            if selection.wants("gpt2", name):
                yield Job(name, partial(in_scratch, check, model))


def in_scratch(check, model, tally):
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    command = [ROOT / "scripts/model.sh", model, "tokenizer.json"]
    folder = Path(subprocess.check_output(command, text=True).strip())
    with tempfile.TemporaryDirectory() as scratch:
        check(tally, folder, Path(scratch))


def gpt2(*words, under=()):
    done = subprocess.run([*under, PROGRAM, *map(str, words)], capture_output=True)
    require(done.returncode == 0, f"status {done.returncode}: {done.stderr.decode()}")
    return done.stdout.decode()


def losses_in(output):
    return torch.tensor([float(loss) for loss in re.findall(r"loss (\S+)", output)])


def tokenizer_of(folder):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(folder)


def model_of(folder, **options):
    from transformers import AutoModelForCausalLM

    return AutoModelForCausalLM.from_pretrained(folder, **{"dtype": torch.float32, **options})


def require_close(what, found, expected):
    require(found.shape == expected.shape, f"{what}: {found.shape}, not {expected.shape}")
    error = (found - expected).abs().max().item()
    require(error <= TOLERANCE, f"{what}: off by {error:.3g}")


def corpus():
    def any_character():
        # These blocks have not changed between the two libraries' versions of Unicode.
        return chr(random.choice([random.randrange(1, 0x800), random.randrange(0x3000, 0x9FFF)]))

    parts = (
        random.choice(PIECES) if random.random() < 0.9 else any_character() for _ in range(20000)
    )
    return "".join(parts)


def same_tokens(folder, encode, text):
    found, expected = [*map(int, gpt2("tokenize", folder, "--prompt", text).split())], encode(text)
    at = next((i for i, (a, b) in enumerate(zip_longest(found, expected)) if a != b), 0)
    require(found == expected, f"token {at} on: {found[at : at + 5]}, not {expected[at : at + 5]}")


def check_tokenizers(tally, folder, scratch):
    from tokenizers import AddedToken, Tokenizer

    tokenizer = tokenizer_of(folder)
    for index, text in enumerate([TEXT.read_text(), *PROMPTS, *(corpus() for _ in range(5))]):
        tally.check("tokens", None, f"text {index}", same_tokens, folder, tokenizer.encode, text)

    # Saved again, the merges are pairs.
    changed = Tokenizer.from_file(str(folder / "tokenizer.json"))
    changed.pre_tokenizer.add_prefix_space = True
    changed.add_tokens(["<a>", "<a><b>", "東京", "    ", AddedToken("b>t", normalized=False)])
    changed.save(str(scratch / "tokenizer.json"))
    for text in "", " ", "a", "<a><b>the", corpus():
        case = f"added tokens and prefix space, {text[:9]!r}"
        tally.check(
            "tokens", None, case, same_tokens, scratch, lambda t: changed.encode(t).ids, text
        )


@torch.no_grad()
def same_generation(folder, scratch, model, tokenizer, prompt, count):
    trace = scratch / "trace.safetensors"
    text = gpt2(
        "generate", folder, "--prompt", prompt, "--tokens", count, "--greedy", "--trace", trace
    )
    found = load_file(trace)
    tokens = found["tokens"]
    start = tokenizer.encode(prompt)
    logits = model(tokens[None]).logits[0]
    require_close("the prompt's logits", found["logits"][: len(start)], logits[: len(start)])
    # In a few later rows the model magnifies any rounding into a shift of all the logits, so that
    # transformers itself is 2e-3 from its float64 result. No probability depends on such a shift.
    require_close("log-probabilities", found["logits"].log_softmax(-1), logits.log_softmax(-1))
    shifted = int(((found["logits"] - logits).abs().amax(-1) > TOLERANCE).sum())
    require(shifted <= len(tokens) // 10, f"the logits of {shifted} rows are off")
    # If each token is the likeliest after those before it, greedy search gives them all.
    expected = start + logits[len(start) - 1 : -1].argmax(-1).tolist()
    require(tokens.tolist() == expected, f"tokens {tokens.tolist()}, not {expected}")
    require(len(tokens) == len(start) + count, f"only {len(tokens) - len(start)} tokens")
    require(text == tokenizer.decode(expected) + "\n", f"the text is {text!r}")


@torch.no_grad()
def log_probabilities(folder, scratch, model, prompt, weights):
    """The example's and transformers'."""
    trace = scratch / "trace.safetensors"
    words = ["--prompt", prompt, "--tokens", 0, "--weights", weights, "--trace", trace]
    gpt2("generate", folder, *words)
    found = load_file(trace)
    return found["logits"].log_softmax(-1), model(found["tokens"][None]).logits[0].log_softmax(-1)


def same_over_a_long_prompt(*sides):
    """Among hundreds of rows, a few are shifted as in `same_generation`."""
    require_close("log-probabilities", *log_probabilities(*sides, TEXT.read_text()[:1500], "f32"))


def loss_of(model, windows):
    return cross_entropy(model(windows[:, :-1]).logits.flatten(0, 1), windows[:, 1:].flatten())


@torch.no_grad()
def same_perplexity(folder, scratch, model, tokenizer, characters):
    text = TEXT.read_text()[:characters]
    (scratch / "text").write_text(text)
    tokens = torch.tensor(tokenizer.encode(text))
    length = model.config.n_positions
    windows = [tokens[at : at + length + 1] for at in range(0, len(tokens) - 1, length)]
    loss = sum(loss_of(model, w[None]) * (len(w) - 1) for w in windows) / (len(tokens) - 1)
    output = gpt2("perplexity", folder, scratch / "text")
    require_close("loss on a text", losses_in(output)[0], loss)
    require(math.isclose(float(output.split()[1]), loss.exp(), rel_tol=1e-4), output)


def near_with_narrow_weights(folder, scratch, model, weights):
    found, expected = log_probabilities(folder, scratch, model, " ".join(PROMPTS), weights)
    divergence = (expected.exp() * (expected - found)).sum(-1).mean()
    require(divergence < DIVERGENCES[weights], f"the predictions diverge by {divergence:.2g} nats")


def small_enough(folder):
    prompt = " very" * 1016  # which all but fills the context
    output = gpt2("generate", folder, "--prompt", prompt, under=[sys.executable, "-c", PRINT_PEAK])
    ratio = int(output.split()[-1]) * 1024 / (folder / "model.safetensors").stat().st_size
    require(ratio < 1.3, f"peak RSS is {ratio:.2f} times the file")


def same_on_webgpu(folder):
    words = "generate", folder, "--prompt", PROMPTS[0], "--tokens", GPU_TOKENS, "--greedy"
    library = subprocess.check_output(ROOT / "scripts/wgpu-library.sh", text=True).strip()
    found = gpt2(*words, "--device", "webgpu", under=("env", f"TENON_WGPU_LIBRARY={library}"))
    require(found == gpt2(*words), f"the text is {found!r}")


def check_generation(tally, folder, scratch):
    sides = folder, scratch, model_of(folder), tokenizer_of(folder)
    for prompt in PROMPTS:
        tally.check("greedy", None, repr(prompt), same_generation, *sides, prompt, 64)
    tally.check("webgpu", None, "", same_on_webgpu, folder)
    tally.check("long prompt", None, "", same_over_a_long_prompt, *sides[:3])
    tally.check("perplexity", None, "", same_perplexity, *sides, 4500)
    for weights in DIVERGENCES:
        tally.check("narrow", None, weights, near_with_narrow_weights, *sides[:3], weights)
    tally.check("memory", None, "", small_enough, folder)


class Adapter(torch.nn.Module):
    def __init__(self, down, up):
        super().__init__()
        self.down, self.up = torch.nn.Parameter(down.clone()), torch.nn.Parameter(up.clone())

    def forward(self, weight):
        return weight + (self.up @ self.down).T


def add_adapters(model, checkpoint):
    """They start from the example's random numbers."""
    model.requires_grad_(False)
    start = load_file(checkpoint)
    for name, layer in list(model.named_modules()):
        if name.endswith(("c_attn", "c_proj", "c_fc")):
            down, up = (start[f"{name}.weight.{part}"] for part in ("down", "up"))
            parametrize.register_parametrization(layer, "weight", Adapter(down, up))


def same_training(folder, scratch, rank, rate):
    output, checkpoint = scratch / "output", scratch / "checkpoint"
    words = ["finetune", folder, TEXT, "--output", output, "--batch", BATCH, "--length", LENGTH]
    words += ["--dropout", 0, "--lr", rate, "--weight-decay", 0.1]
    model = model_of(folder)  # which is in evaluation mode, and so has no dropout
    if rank:
        words += ["--lora", rank]
        gpt2(*words, "--steps", 0, "--checkpoint", checkpoint)
        add_adapters(model, checkpoint)
    found = losses_in(gpt2(*words, "--steps", STEPS))

    windows = torch.tensor(tokenizer_of(output).encode(TEXT.read_text())).unfold(
        0, LENGTH + 1, LENGTH
    )
    batches = windows[torch.arange(STEPS * BATCH) * (2**31 - 1) % len(windows)].split(BATCH)
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(trained, lr=rate, weight_decay=0.1, fused=True)
    expected = []
    for batch in batches:
        loss = loss_of(model, batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, 1)
        optimiser.step()
        optimiser.zero_grad()
        expected.append(loss.item())
    require_close(f"losses at rank {rank}", found, torch.tensor(expected))

    saved, report = model_of(output, dtype="auto", output_loading_info=True)
    require(not any(report.values()), f"transformers reports {report}")
    require(saved.dtype == torch.float32, f"transformers loads the weights as {saved.dtype}")
    with torch.no_grad():
        require_close("loss once saved", loss_of(saved, batches[0]), loss_of(model, batches[0]))
    same_generation(output, scratch, saved, tokenizer_of(output), PROMPTS[0], 4)


def check_training(tally, folder, scratch):
    tally.check("whole", None, "", same_training, folder, scratch, 0, 5e-5)
    tally.check("lora", None, "", same_training, folder, scratch, 4, 5e-4)


def write_unusual_model(name, folder, source):
    from transformers import GPT2Config, GPT2LMHeadModel

    sizes = {"n_embd": 12, "n_head": 3, "n_layer": 3, "n_positions": 40}
    model = GPT2LMHeadModel(GPT2Config(**sizes, **UNUSUAL[name]))
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    model.to(getattr(torch, name, torch.float32))
    model.save_pretrained(folder, max_shard_size="10KB" if name == "shards" else "1GB")
    shutil.copy(source / "tokenizer.json", folder)
    if name == "plain":
        tokenizer_of(source).save_pretrained(folder)
    if name == "pickle":
        (folder / "model.safetensors").unlink()
        torch.save(model.state_dict(), folder / "pytorch_model.bin")


def check_unusual_models(tally, source, scratch):
    tokenizer = tokenizer_of(source)
    for name in UNUSUAL:
        folder = scratch / name
        write_unusual_model(name, folder, source)
        sides = folder, scratch, model_of(folder), tokenizer
        tally.check("greedy", None, name, same_generation, *sides, PROMPTS[0], 16)
        if name in ("untied", "by depth", "bfloat16"):
            tally.check("training", None, name, same_training, folder, scratch, 0, 1e-3)
