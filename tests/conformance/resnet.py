"""The ResNet example must give timm's logits, from a tensor and from a photograph."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import torch

from .runner import Job
from .tally import require

PROGRAM = Path(os.environ.get("BUILD", "build")) / "examples/resnet"
PHOTO = "/usr/share/matplotlib/mpl-data/sample_data/grace_hopper.jpg"
TOLERANCE = 1e-3


def jobs(selection):
    if selection.wants("resnet"):
        yield Job("resnet", check_pretrained)
        yield Job("resnet.deeper", check_deeper)


def classify(folder, image, scratch):
    """The logits, and the classes that were printed."""
    logits = scratch / "logits.npy"
    done = subprocess.run(
        [PROGRAM, folder, image, "--logits", logits], capture_output=True, text=True, timeout=300
    )
    require(done.returncode == 0, done.stderr)
    classes = [int(line.split()[2]) for line in done.stdout.splitlines()]
    return torch.from_numpy(np.load(logits)), classes


def compare_on_tensor(model, folder, images, scratch):
    np.save(scratch / "input.npy", images.numpy())
    logits, classes = classify(folder, scratch / "input.npy", scratch)
    with torch.no_grad():
        expected = model(images)
    gap = (logits - expected).abs().max().item()
    require(gap <= TOLERANCE, f"the logits are up to {gap:.1e} from timm's")
    require(classes == expected[0].topk(5).indices.tolist(), f"printed the classes {classes}")


def compare_on_photo(model, prepare, folder, path, scratch):
    """Pillow resizes with weights of another precision, so a pixel may differ by a level."""
    from PIL import Image

    logits, classes = classify(folder, path, scratch)
    with torch.no_grad():
        expected = model(prepare(Image.open(path).convert("RGB"))[None])
    gap = (logits - expected).abs().max().item()
    require(gap <= 0.05, f"the logits are up to {gap:.1e} from timm's")
    require(classes[0] == expected.argmax().item(), f"printed the classes {classes}")


def photos(scratch):
    """One photograph, as different programs would save it."""
    from PIL import Image

    photo = Image.open(PHOTO)
    forms = {
        "grey": (photo.convert("L"), {}),
        "progressive": (photo, {"progressive": True, "subsampling": 0}),
        "wide": (photo.crop((0, 50, 511, 333)), {}),
        "small": (photo.resize((97, 130)), {"quality": 95}),
    }
    yield PHOTO
    for name, (image, options) in forms.items():
        image.save(scratch / f"{name}.JPG", "JPEG", **options)
        yield scratch / f"{name}.JPG"


def check_pretrained(tally):
    import timm
    from PIL import Image

    subprocess.run(["scripts/install-packages.sh", "photo"], check=True)
    folder = subprocess.check_output(
        ["scripts/model.sh", "timm/resnet18.a1_in1k"], text=True
    ).strip()
    model = timm.create_model(f"local-dir:{folder}", pretrained=True).eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        photo = prepare(Image.open(PHOTO))[None]
        for images in photo, torch.randn(1, 3, 224, 224), torch.randn(1, 3, 97, 301):
            case = str(list(images.shape))
            tally.check("logits", None, case, compare_on_tensor, model, folder, images, scratch)
        for path in photos(scratch):
            case = Path(path).name
            tally.check(
                "photo", None, case, compare_on_photo, model, prepare, folder, path, scratch
            )


def check_deeper(tally):
    import timm

    for architecture in "resnet34", "resnet50":
        model = timm.create_model(architecture, num_classes=7, zero_init_last=False)
        for layer in model.modules():
            layer.momentum = 1.0  # so that one batch sets the running statistics
        model(torch.randn(8, 3, 64, 64))
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            config = {"architecture": architecture, "pretrained_cfg": model.pretrained_cfg}
            (folder / "config.json").write_text(json.dumps(config))
            torch.save(model.state_dict(), folder / "pytorch_model.bin")
            images = torch.randn(1, 3, 64, 64)
            tally.check(
                "logits",
                None,
                architecture,
                compare_on_tensor,
                model.eval(),
                folder,
                images,
                folder,
            )
