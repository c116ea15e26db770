"""The rows that are whole programs. Tenon's and its peers' take turns, and must agree."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np

from .case import BenchmarkError
from .processes import Setting
from .timing import Filter, Timing

ROOT = Path(__file__).parents[1]
TEXT = Path("/usr/share/common-licenses/GPL-2")
REQUIRED_ACCURACY = 0.87
TOLERANCE = 1e-3  # of losses and logits
PROMPT_CHARACTERS, NEW_TOKENS, STEPS, PASSES = 760, 65, 4, 40
TIME_IMPORT = """
import importlib, sys, time
started = time.perf_counter()
importlib.import_module(sys.argv[1])
print(time.perf_counter() - started, "s")
print(open("/proc/self/status").read())
"""

Command = list[str | int | Path]
Outputs = dict[str, list[str]]  # of each round, by library


def peer(module: str, *arguments: str | int | Path) -> Command:
    return [sys.executable, "-m", f"bench.peers.{module}", *arguments]


def model_folder(*words: str) -> str:
    return subprocess.check_output([ROOT / "scripts/model.sh", *words], text=True).strip()


def numbers(pattern: str, output: str) -> list[float]:
    return [float(number) for number in re.findall(pattern, output, re.MULTILINE)]


def medians(pattern: str, outputs: Outputs, warm_up: int = 0) -> dict[str, float]:
    return {
        library: median(number for text in rounds for number in numbers(pattern, text)[warm_up:])
        for library, rounds in outputs.items()
    }


def require(holds: bool, problem: str) -> None:
    if not holds:
        raise BenchmarkError(problem)


@dataclass(frozen=True)
class Programs:
    build: Path
    setting: Setting
    rounds: int
    scratch: Path

    def by_turns(self, **commands: Command) -> Outputs:
        outputs: Outputs = {library: [] for library in commands}
        for _ in range(self.rounds):
            for library, command in commands.items():
                outputs[library].append(self.setting.output_of(*command))
        return outputs

    def small_add(self) -> Iterator[Timing]:
        outputs = self.by_turns(tenon=[self.build / "bench/bench_small_add"])
        yield Timing("add, 8 floats, from C", medians(r"^(\S+)$", outputs), budget=80e-9)

    def start_up(self) -> Iterator[Timing]:
        python: Command = [sys.executable, "-c", TIME_IMPORT]
        self.setting.output_of(*python, "tenon")  # which leaves the bytecode
        outputs = self.by_turns(**{name: [*python, name] for name in ("tenon", "torch", "numpy")})
        sizes = medians(r"^VmRSS:\s+(\d+) kB", outputs)
        ours, theirs = (sizes[library] * 1024 / 1e6 for library in ("tenon", "torch"))
        name = f"import, in {ours:.0f} MB against {theirs:.0f}"
        yield Timing(name, medians(r"^(\S+) s$", outputs), budget=0.04)

    def epoch(self) -> Iterator[Timing]:
        outputs = self.by_turns(
            tenon=[self.build / "examples/fashion_mnist"],
            torch=peer("fashion_mnist"),
            fused=peer("fashion_mnist", "--fused"),
        )
        worst = min(medians(r"accuracy (\S+)", outputs).values())
        require(worst >= REQUIRED_ACCURACY, f"training reached an accuracy of only {worst}")
        tenon, plain, fused = medians(r"(\S+) s$", outputs).values()
        yield Timing("Fashion-MNIST epoch", {"tenon": tenon, "torch": plain}, 3)
        yield Timing("Fashion-MNIST epoch, against fused AdamW", {"tenon": tenon, "torch": fused})

    def fine_tuning(self) -> Iterator[Timing]:
        folder = model_folder("openai-community/gpt2", "tokenizer.json")
        options: Command = ["--steps", STEPS, "--dropout", 0, "--output", self.scratch / "tuned"]
        outputs = self.by_turns(
            tenon=[self.build / "examples/gpt2", "finetune", folder, TEXT, *options],
            torch=peer("gpt2", "finetune", folder, TEXT, STEPS),
        )
        ours, theirs = (numbers(r"loss (\S+)", rounds[0]) for rounds in outputs.values())
        require(np.allclose(ours, theirs, 0, TOLERANCE), f"the losses are {ours}, not {theirs}")
        yield Timing("GPT-2 fine-tuning step, 4 x 128", medians(r"(\S+) s$", outputs, 1), 2)

    def generation(self) -> Iterator[Timing]:
        folder = model_folder("openai-community/gpt2", "tokenizer.json")
        prompt = TEXT.read_text()[:PROMPT_CHARACTERS]
        program: Command = [self.build / "examples/gpt2", "generate", folder, "--greedy"]
        program += ["--prompt", prompt, "--tokens", NEW_TOKENS]
        outputs = self.by_turns(
            tenon=program,
            torch=peer("gpt2", "generate", folder, prompt, NEW_TOKENS),
            int8=[*program, "--weights", "int8"],
        )
        text = outputs["tenon"][0].partition("prompt: ")[0]
        require(outputs["torch"][0].startswith(text), f"transformers does not write {text!r}")
        length = medians(r"^prompt: (\d+)", outputs)["tenon"]
        seconds = medians(r"^prompt: .* in (\S+) s", outputs)
        yield Timing(f"GPT-2 prompt, {length:.0f} tokens", seconds, 2)
        counts = medians(r"^decoding: (\d+)", outputs)
        seconds = medians(r"^decoding: .* in (\S+) s", outputs)
        tenon, torch, int8 = (seconds[library] / counts[library] for library in outputs)
        yield Timing("GPT-2 decoding, a token", {"tenon": tenon, "torch": torch}, 1.5)
        yield Timing("GPT-2 decoding, int8 against f32", {"tenon": int8, "torch": torch}, 4)

    def resnet(self) -> Iterator[Timing]:
        folder, image = model_folder("timm/resnet18.a1_in1k"), self.scratch / "image.npy"
        np.save(image, np.random.default_rng(0).standard_normal((1, 3, 224, 224), np.float32))
        peers = "torch", "onnxruntime"
        paths = {name: self.scratch / f"{name}.npy" for name in ("tenon", *peers)}
        options: Command = ["--logits", paths["tenon"], "--repeat", PASSES]
        outputs = self.by_turns(
            tenon=[self.build / "examples/resnet", folder, image, *options],
            **{name: peer("resnet", name, folder, image, paths[name], PASSES) for name in peers},
        )
        for name, path in paths.items():
            gap = abs(np.load(path) - np.load(paths["torch"])).max()
            require(gap <= TOLERANCE, f"{name}'s logits are up to {gap:.1e} from timm's")
        seconds = medians(r"^pass: (\S+) s", outputs, 5)
        yield Timing("ResNet-18, batch 1", seconds, 1.5)
        yield Timing("ResNet-18, against ONNX Runtime", seconds, 0.9, "onnxruntime")


def program_timings(wanted: Filter, build: Path, setting: Setting, rounds: int) -> Iterator[Timing]:
    with tempfile.TemporaryDirectory() as scratch:
        programs = Programs(build, setting, rounds, Path(scratch))
        for words, job in (
            ("Fashion-MNIST epoch", programs.epoch),
            ("GPT-2 fine-tuning step", programs.fine_tuning),
            ("GPT-2 prompt and decoding", programs.generation),
            ("ResNet-18", programs.resnet),
            ("import", programs.start_up),
            ("add, 8 floats, from C", programs.small_add),
        ):
            if wanted(words):
                yield from job()
