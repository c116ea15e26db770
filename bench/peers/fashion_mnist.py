"""examples/fashion_mnist.c as a PyTorch user would write it, with the same output."""

import argparse
import gzip
import time
from pathlib import Path

import torch
from torch import nn

FOLDER = Path("/usr/share/datasets/fashion-mnist")
PIXELS, HIDDEN, CLASSES, BATCH, EPOCHS, LEARNING_RATE = 784, 256, 10, 128, 6, 2e-3


def read_idx(name: str, header_bytes: int) -> torch.Tensor:
    data = bytearray(gzip.decompress((FOLDER / name).read_bytes()))
    return torch.frombuffer(data, dtype=torch.uint8, offset=header_bytes)


def load(split: str) -> tuple[torch.Tensor, torch.Tensor]:
    images = read_idx(f"{split}-images-idx3-ubyte.gz", 16).reshape(-1, PIXELS) / 255
    return images, read_idx(f"{split}-labels-idx1-ubyte.gz", 8).long()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fused", action="store_true", help="use AdamW(fused=True)")
    fused = parser.parse_args().fused
    images, labels = load("train")
    torch.manual_seed(0)
    net = nn.Sequential(nn.Linear(PIXELS, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, CLASSES))
    optimiser = torch.optim.AdamW(net.parameters(), fused=fused or None)

    for epoch in range(EPOCHS):
        started = time.perf_counter()
        total_loss = 0.0
        for step, rows in enumerate(torch.randperm(len(images)).split(BATCH)):
            done = step * BATCH / len(images)
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - (epoch + done) / EPOCHS)
            logits = net(images.index_select(0, rows))
            loss = nn.functional.cross_entropy(logits, labels.index_select(0, rows))
            loss.backward()
            optimiser.step()
            optimiser.zero_grad()
            total_loss += len(rows) * loss.item()
        seconds = time.perf_counter() - started
        print(f"epoch {epoch + 1}/{EPOCHS}  loss {total_loss / len(images):.4f}  {seconds:.3f} s")

    images, labels = load("t10k")
    with torch.no_grad():
        print(f"test accuracy {(net(images).argmax(1) == labels).float().mean():.3f}")


if __name__ == "__main__":
    main()
