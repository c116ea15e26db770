"""examples/gpt2 with transformers: `generate DIR PROMPT TOKENS` or `finetune DIR FILE STEPS`."""

import sys
import time
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

BATCH, LENGTH, LEARNING_RATE = 4, 128, 5e-5


def generate(model: Any, tokenizer: Any, prompt: str, count: int) -> None:
    """A bare loop, which is faster than `model.generate`."""
    tokens = tokenizer.encode(prompt)
    model(torch.tensor([tokens[:8]]))  # pages the weights in, as the example's loading does
    new, cache, times = tokens[:], None, [time.perf_counter()]
    for _ in range(count):
        output = model(torch.tensor([new]), past_key_values=cache, logits_to_keep=1)
        new, cache = [int(output.logits[0, -1].argmax())], output.past_key_values
        tokens += new
        times.append(time.perf_counter())
    print(tokenizer.decode(tokens))
    print(f"prompt: {len(tokens) - count} tokens in {times[1] - times[0]:.3f} s", file=sys.stderr)
    print(f"decoding: {count - 1} tokens in {times[-1] - times[1]:.3f} s", file=sys.stderr)


def finetune(model: Any, tokenizer: Any, path: str, steps: int) -> None:
    """Without dropout, since the model is in evaluation mode."""
    windows = torch.tensor(tokenizer.encode(Path(path).read_text())).unfold(0, LENGTH + 1, LENGTH)
    batches = windows[torch.arange(steps * BATCH) * (2**31 - 1) % len(windows)].split(BATCH)
    optimiser = torch.optim.AdamW(model.parameters(), LEARNING_RATE, weight_decay=0, fused=True)
    for step, batch in enumerate(batches, 1):
        started = time.perf_counter()
        logits = model(batch[:, :-1], use_cache=False).logits
        loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), batch[:, 1:].flatten())
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimiser.step()
        optimiser.zero_grad()
        print(f"step {step}/{steps}  loss {loss.item():.4f}  {time.perf_counter() - started:.3f} s")


def main(command: str, folder: str, text: str, count: str) -> None:
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    job = {"generate": generate, "finetune": finetune}[command]
    with torch.inference_mode(job is generate):
        job(model, AutoTokenizer.from_pretrained(folder), text, int(count))


if __name__ == "__main__":
    main(*sys.argv[1:])
