"""The GPT-2 example, on a small random model. The conformance suite runs the real ones."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tiny_gpt2 as tiny

BUILD = Path(os.environ.get("TENON_PROGRAM", Path(__file__).parents[2] / "build/tenon")).parent
PROGRAM = (BUILD / "examples/gpt2").resolve()
MODEL = Path("model")
TEXT = "".join(f"the {n}th café's aaaaa is here\n" for n in range(30))
TRAIN = ("finetune", MODEL, "text", "--batch", 2, "--length", 16, "--lr", 0.01)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny.write(MODEL)
    Path("text").write_text(TEXT)


def run(*words, stdout=subprocess.PIPE):
    words = [word if isinstance(word, bytes) else str(word) for word in words]
    return subprocess.run([PROGRAM, *words], stdout=stdout, stderr=subprocess.PIPE, timeout=120)


def gpt2(*words):
    done = run(*words)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def refusal(*words, status=1):
    done = run(*words)
    assert (done.returncode, done.stdout) == (status, b""), done.stderr.decode()
    return done.stderr.decode()


def tokenize(*words):
    return [int(line) for line in gpt2("tokenize", MODEL, *words).split()]


def traced(*words, model=MODEL):
    text = gpt2("generate", model, *words, "--trace", "trace.npz")
    with np.load("trace.npz") as trace:
        return text, trace["tokens"].tolist(), trace["logits"]


def losses(*words):
    return [float(loss) for loss in re.findall(r"loss (\S+)", gpt2(*words))]


def edit(name, changes):
    """Sets members such as "model.type" in one of the model's JSON files."""
    root = json.loads((MODEL / name).read_text())
    for path, value in changes.items():
        *parents, key = path.split(".")
        node = root
        for parent in parents:
            node = node[parent]
        node[key] = value
    (MODEL / name).write_text(json.dumps(root))


def saved(folder):
    return (Path(folder) / "model.safetensors").read_bytes()


def test_a_gpu_generates_and_trains_as_the_cpu_does():
    gpu = "--device", os.environ.get("TENON_TEST_DEVICE", "webgpu")
    words = "--prompt", "the café", "--tokens", 9, "--greedy"
    (text, tokens, logits), found = traced(*words), traced(*words, *gpu)
    assert (found[0], found[1]) == (text, tokens)
    np.testing.assert_allclose(found[2], logits, atol=1e-4)
    training = *TRAIN, "--steps", 3, "--dropout", 0.1
    assert losses(*training, *gpu) == pytest.approx(losses(*training), abs=2e-3)
    assert "needs --device cpu" in refusal("generate", MODEL, "--weights=int8", *gpu, status=2)


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("", []),
        ("the the", ["t", "he", " the"]),
        ("aaaaaaa", ["aaaa", "aa", "a"]),
        ("a   the  ", ["a", "  ", " the", "  "]),
        ("é's ''s", ["é", "'s", " ", "'", "'", "s"]),
        ("a\r\n<|endoftext|><|", ["a", "\r", "\n", "<|endoftext|>", "<", "|"]),
    ],
)
@pytest.mark.parametrize("pairs", [False, True])
def test_text_is_split_into_words_and_merged_in_order(text, pieces, pairs):
    if pairs:
        edit("tokenizer.json", {"model.merges": [merge.split() for merge in tiny.MERGES]})
    assert [tiny.spelling(token).decode() for token in tokenize("--prompt", text)] == pieces


@pytest.mark.parametrize(("byte", "count"), [("a", 250_000), (" ", 500_000)])
def test_a_word_may_be_a_megabyte_long(byte, count):
    Path("text").write_text(byte * 1_000_000)
    assert len(tokenize("text")) == count


@pytest.mark.parametrize("ending", [b"\r\n", b"\r"])
def test_files_may_have_a_byte_order_mark_and_any_line_ending(ending):
    expected = gpt2("perplexity", MODEL, "text")
    for path in Path("text"), MODEL / "config.json", MODEL / "tokenizer.json":
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", ending))
    assert gpt2("perplexity", MODEL, "text") == expected


def test_text_that_is_not_utf8_is_refused():
    assert "the prompt is not UTF-8" in refusal("generate", MODEL, "--prompt", b"caf\xe9")
    Path("text").write_bytes(b"one\ncaf\xe9\n")
    assert "text is not UTF-8: line 2 has the byte 0xE9" in refusal("perplexity", MODEL, "text")
    Path("text").write_text("one", encoding="utf-16")
    assert "UTF-16" in refusal(*TRAIN)


@pytest.mark.parametrize("prompt", ["", "the café", "x" * 270])
def test_logits_are_those_of_the_mathematics(prompt):
    _, tokens, logits = traced("--prompt", prompt, "--tokens", 20, "--greedy")
    assert tokens[:-20] == (tokenize("--prompt", prompt) or [tiny.END])
    np.testing.assert_allclose(logits, tiny.logits(tiny.weights(), tokens), atol=1e-4)
    assert tokens[-20:] == logits[-21:-1].argmax(-1).tolist()


@pytest.mark.parametrize(("weights", "error"), [("bf16", 0.01), ("int8", 0.03), ("int4", 0.4)])
def test_narrow_weights_give_nearly_the_same_logits(weights, error):
    _, tokens, logits = traced("--prompt", TEXT[:50], "--tokens", 8, "--weights", weights)
    expected = tiny.logits(tiny.weights(), tokens)
    assert error / 20 < np.linalg.norm(logits - expected) / np.linalg.norm(expected) < error


@pytest.mark.parametrize("seed", range(4))
def test_the_output_is_whole_characters(seed):
    text, tokens, _ = traced("--prompt", "é", "--tokens", 299, "--top-k", 0, "--seed", seed)
    assert text == b"".join(map(tiny.spelling, tokens)).decode(errors="replace") + "\n"


def test_sampling_follows_its_options():
    def draw(*words):
        return traced("--prompt", "a", *words)[1]

    greedy = draw("--greedy")
    assert len(greedy) == 1 + 64
    assert draw("--seed", 1) == draw("--seed=1") != draw("--seed", 2)
    assert draw() != draw()
    assert draw("--top-k", 1) == draw("--top-p", 0) == draw("--temperature", 0) == greedy


def test_generation_stops_at_an_end_token():
    _, tokens, _ = traced("--prompt", "a", "--seed", 0)
    edit("config.json", {"eos_token_id": [tiny.END + 1, tokens[9]]})
    text, shorter, _ = traced("--prompt", "a", "--seed", 0)
    assert shorter == tokens[: tokens.index(tokens[9], 1) + 1]
    assert text == b"".join(map(tiny.spelling, shorter[:-1])).decode(errors="replace") + "\n"


def test_the_context_bounds_generation():
    generate = ("generate", MODEL, "--prompt")
    assert len(traced("--prompt", "x" * 290)[1]) == tiny.CONTEXT
    assert gpt2(*generate, "x" * 300, "--tokens", 0) == "x" * 300 + "\n"
    assert "leaves room for 10 in a context of 300" in refusal(*generate, "x" * 290, "--tokens", 11)
    assert "the prompt has 300 tokens" in refusal(*generate, "x" * 300)
    edit("config.json", {"bos_token_id": None})
    assert "no bos_token_id" in refusal(*generate, "")


def test_a_full_output_is_an_error():
    with open("/dev/full", "w") as full:
        done = run("generate", MODEL, stdout=full)
    assert done.returncode == 1 and b"cannot write the output" in done.stderr


def test_perplexity_predicts_each_token_once():
    tokens = tokenize("text")
    windows = [tokens[at : at + 101] for at in range(0, len(tokens) - 1, 100)]
    expected = np.concatenate([tiny.losses(tiny.weights(), window) for window in windows]).mean()
    assert losses("perplexity", MODEL, "text", "--length", 100) == pytest.approx([expected])


def test_batches_come_in_the_documented_order():
    tokens = tokenize("text")
    count = (len(tokens) - 1) // 16
    starts = [turn * (2**31 - 1) % count * 16 for turn in range(60)]
    each = [tiny.losses(tiny.weights(), tokens[at : at + 17]) for at in starts]
    found = losses(*TRAIN, "--steps", 30, "--lr", 0, "--dropout", 0)
    assert found == pytest.approx(np.reshape(each, (30, -1)).mean(1), abs=1e-5)


@pytest.mark.parametrize("lora", [(), ("--lora", 3)])
def test_training_lowers_the_loss_and_leaves_the_source_alone(lora):
    source = saved(MODEL)
    gpt2(*TRAIN, *lora, "--steps", 30)
    assert saved(MODEL) == source
    [before], [after] = (
        losses("perplexity", m, "text", "--length", 16) for m in (MODEL, "gpt2-finetuned")
    )
    assert after < before - 1
    old, new = tiny.weights(), tiny.load_weights(Path("gpt2-finetuned"))
    assert old.keys() == new.keys()
    for name in old:
        if not lora:
            assert (old[name] != new[name]).any()
        elif name.startswith("h.") and old[name].ndim == 2:
            assert np.linalg.matrix_rank(new[name] - old[name], tol=1e-4) == 3
        else:
            assert (old[name] == new[name]).all()


@pytest.mark.parametrize("lora", [(), ("--lora", 3)])
def test_resuming_and_recomputing_change_no_bit(lora):
    whole = losses(*TRAIN, *lora, "--steps", 6, "--output", "whole")
    assert losses(*TRAIN, *lora, "--steps", 6, "--output", "again", "--recompute") == whole
    first = losses(*TRAIN, *lora, "--steps", 3, "--checkpoint", "state")
    rest = losses(*TRAIN, *lora, "--steps", 6, "--resume", "state", "--output", "a/resumed")
    assert first + rest == whole
    assert saved("whole") == saved("again") == saved("a/resumed")
    assert "past --steps" in refusal(*TRAIN, *lora, "--steps", 2, "--resume", "state")
    assert "state" in refusal(*TRAIN, "--lora", 4, "--resume", "state")


def test_a_killed_run_resumes_from_its_last_checkpoint():
    words = [*map(str, TRAIN), "--steps=1000000", "--checkpoint=state", "--checkpoint-every=2"]
    with subprocess.Popen([PROGRAM, *words], stdout=subprocess.PIPE) as process:
        for _ in range(3):
            process.stdout.readline()
        process.kill()
        done = 3 + len(process.stdout.readlines())
    rest = losses(*TRAIN, "--steps", done + 2, "--resume", "state")
    assert 2 <= len(rest) <= 4
    assert rest == losses(*TRAIN, "--steps", done + 2)[-len(rest) :]


@pytest.mark.parametrize(
    "change", ["--seed=1", "--dropout=0", "--clip=0", "--weight-decay=1", "--lr=0.1", "--batch=3"]
)
def test_each_setting_changes_the_training(change):
    assert losses(*TRAIN, "--steps", 3, change) != losses(*TRAIN, "--steps", 3)


def test_the_command_line_sets_the_rate_of_a_resumed_run():
    gpt2(*TRAIN, "--steps", 2, "--checkpoint", "state", "--output", "before")
    gpt2(*TRAIN, "--steps", 4, "--resume", "state", "--output", "after", "--lr", 0)
    assert saved("before") == saved("after")


def test_training_refuses_what_would_lose_work():
    assert "text" in refusal(*TRAIN, "--output", "text")
    assert "text" in refusal(*TRAIN, "--checkpoint", "text/state")
    assert "would replace text" in refusal(*TRAIN, "--checkpoint", "./text")
    for folder in "gpt2-finetuned", "states/":
        assert "is a folder" in refusal(*TRAIN, "--checkpoint", folder)
    # A resumed run would add its adapters to weights that have them already.
    assert "another --output" in refusal(*TRAIN, "--lora=2", "--checkpoint=s", "--output", MODEL)
    assert "missing" in refusal(*TRAIN, "--resume", "missing")
    gpt2(*TRAIN, "--steps", 1)
    assert "would replace the model" in refusal("finetune", "./gpt2-finetuned/", "text")
    before = saved("gpt2-finetuned")
    tiny.save_weights(MODEL, tiny.weights() | {"ln_f.bias": np.full(tiny.WIDTH, np.nan)})
    assert "the loss is" in refusal(*TRAIN)
    assert saved("gpt2-finetuned") == before


def test_the_output_has_the_files_that_transformers_reads():
    unlimited = json.dumps({"model_max_length": int(1e30)})
    (MODEL / "tokenizer_config.json").write_text(unlimited)
    edit("config.json", {"dtype": "bfloat16", "n_inner": None, "attn_pdrop": 0.1})
    gpt2(*TRAIN, "--steps", 1, "--output", "out")
    assert Path("out/tokenizer_config.json").read_text() == unlimited
    config = json.loads((MODEL / "config.json").read_text())
    assert json.loads(Path("out/config.json").read_text()) == config | {"dtype": "float32"}


def test_a_short_text_shortens_only_the_default_window():
    Path("text").write_text("short")
    assert len(losses("finetune", MODEL, "text", "--steps", 2)) == 2
    assert "--length may be at most 4" in refusal(*TRAIN)
    Path("text").write_text("")
    assert "at least two tokens" in refusal(*TRAIN)
    assert "at least two tokens" in refusal("perplexity", MODEL, "text")
    assert "context is 300" in refusal("perplexity", MODEL, "text", "--length", 301)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "usage: gpt2 generate DIR"),
        ("translate model", "no command 'translate'"),
        ("generate", "generate needs DIR"),
        ("finetune model", "finetune needs DIR TEXTFILE"),
        ("generate model hello", "one word too many"),
        ("generate model --lora 4", "generate has no option --lora"),
        ("generate model --prompt", "--prompt needs a value"),
        ("generate model --tokens 1.5", "--tokens takes a whole number"),
        ("generate model --tokens -1", "--tokens takes a whole number"),
        ("generate model --top-p nan", "--top-p takes a number from 0 to 1"),
        ("generate model --greedy=no", "--greedy takes no value"),
        ("generate model --greedy --top-k 3", "--greedy excludes"),
        ("generate model --weights int3", "f32, bf16, int8 or int4"),
        ("finetune model text --checkpoint-every 3", "needs --checkpoint"),
        ("tokenize model text --prompt a", "either"),
    ],
)
def test_mistakes_on_the_command_line_are_named(words, message):
    assert message in refusal(*words.split(), status=2)


def test_help():
    assert "--top-p X" in gpt2("--help") == gpt2("generate", "-h")


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("config.json", {"model_type": "llama"}, 'model_type is "llama"'),
        ("config.json", {"activation_function": "mish"}, 'activation_function is "mish"'),
        ("config.json", {"add_cross_attention": True}, "add_cross_attention is true"),
        ("config.json", {"n_head": 0}, "n_head is 0"),
        ("config.json", {"n_head": None}, "n_head is null"),
        ("config.json", {"layer_norm_epsilon": None}, "layer_norm_epsilon is null"),
        ("config.json", {"activation_function": None}, "activation_function is null"),
        ("config.json", {"n_head": 5}, "multiple of n_head"),
        ("config.json", {"attn_pdrop": "low"}, 'attn_pdrop is "low"'),
        ("config.json", {"n_inner": 100}, "is [64, 256], but config.json makes it [64, 100]"),
        ("config.json", {"n_layer": 3}, "lack transformer.h.2.ln_1.weight"),
        ("config.json", {"n_layer": 1}, "more layers"),
        ("config.json", {"tie_word_embeddings": False}, "lack lm_head.weight"),
        ("config.json", {"vocab_size": 90}, "gives token 97"),
        ("tokenizer.json", {"normalizer": {"type": "NFC"}}, 'normalizer is {"type": "NFC"}'),
        ("tokenizer.json", {"model.type": "Unigram"}, 'model.type is "Unigram"'),
        ("tokenizer.json", {"pre_tokenizer": None}, "pre_tokenizer.type is missing"),
        ("tokenizer.json", {"post_processor": {"type": "Bert"}}, "post_processor.type"),
        ("tokenizer.json", {"model.dropout": 0.5}, "model.dropout is 0.5"),
        ("tokenizer.json", {"model.merges": ["x y"]}, 'a merge is "x y"'),
        ("tokenizer.json", {"model.merges": [["h"]]}, 'a merge is ["h"]'),
        ("tokenizer.json", {"model.vocab.a": -1}, "a token's id is -1"),
        ("tokenizer.json", {"model.vocab": {}, "model.merges": []}, "no token for the byte 0x61"),
        ("tokenizer.json", {"added_tokens": [{"content": "x", "lstrip": True}]}, "lstrip is true"),
    ],
)
def test_what_is_wrong_or_not_implemented_is_named(name, changes, message):
    edit(name, changes)
    assert message in refusal("generate", MODEL, "--prompt", "a")


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_damaged_files_are_named(name):
    path = MODEL / name
    path.write_bytes(path.read_bytes()[:-9])
    assert name in refusal("generate", MODEL)
    path.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n")
    assert "Git LFS" in refusal("generate", MODEL)
    path.write_text("")
    assert "is empty" in refusal("generate", MODEL)
    path.unlink()
    assert "model" in refusal("generate", MODEL)


def test_a_tied_embedding_may_have_either_name_but_one_value():
    expected = gpt2("generate", MODEL, "--greedy")
    weights = tiny.weights()
    table = weights.pop("wte.weight")
    for names in ["lm_head.weight"], ["lm_head.weight", "transformer.wte.weight"]:
        tiny.save_weights(MODEL, weights | {name: table.copy() for name in names})
        assert gpt2("generate", MODEL, "--greedy") == expected
    tiny.save_weights(MODEL, tiny.weights() | {"lm_head.weight": -table})
    assert "tie_word_embeddings" in refusal("generate", MODEL)
    tiny.save_weights(MODEL, weights | {"wte.weight": np.int8(table)})
    assert "is int8, but must be floating" in refusal("generate", MODEL)
