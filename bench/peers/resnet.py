"""examples/resnet in timm or ONNX Runtime: `torch|onnxruntime DIR INPUT.npy LOGITS.npy PASSES`."""

import io
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import timm
import torch


def in_torch(model: Any, images: Any) -> Callable[[], Any]:
    """With the channels last, which is PyTorch's faster layout."""
    model = model.to(memory_format=torch.channels_last)
    return lambda: model(torch.from_numpy(images)).numpy()


def in_onnxruntime(model: Any, images: Any) -> Callable[[], Any]:
    import onnxruntime

    torch.set_num_threads(1)  # or its idle threads would spin beside ONNX Runtime's
    graph = io.BytesIO()
    torch.onnx.export(model, (torch.from_numpy(images),), graph, input_names=["x"], dynamo=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ["OMP_NUM_THREADS"])
    session = onnxruntime.InferenceSession(graph.getvalue(), options)
    return lambda: session.run(None, {"x": images})[0]


def main(library: str, folder: str, source: str, destination: str, passes: str) -> None:
    torch.set_grad_enabled(False)
    model = timm.create_model(f"local-dir:{folder}", pretrained=True).eval()
    forward = {"torch": in_torch, "onnxruntime": in_onnxruntime}[library](model, np.load(source))
    for _ in range(int(passes)):
        started = time.perf_counter()
        logits = forward()
        print(f"pass: {time.perf_counter() - started:.6f} s", file=sys.stderr)
    np.save(destination, logits)


if __name__ == "__main__":
    main(*sys.argv[1:])
