"""The benchmark's table, in Markdown."""

from .measure import format_seconds
from .timing import Timing


def format_ratio(ratio: float | None) -> str:
    if not ratio:
        return ""
    return f"{ratio:.2f}x" if ratio < 10 else f"{ratio:.0f}x"


def heading(other_settings: list[str]) -> str:
    titles = ["Tenon", "PyTorch", "NumPy or ORT", "speed-up", *other_settings, "of limit", "target"]
    return f"| row | {' | '.join(titles)} | |\n| --- |{' ---: |' * len(titles)} --- |"


def line(timing: Timing, other_settings: list[Timing | None]) -> str:
    seconds = timing.seconds
    times = seconds["tenon"], seconds.get("torch"), seconds.get("numpy", seconds.get("onnxruntime"))
    target = f"{timing.target:g}x" if timing.target else ""
    cells = [
        timing.name,
        *(format_seconds(time) if time else "" for time in times),
        *(format_ratio(each.speed_up) if each else "" for each in (timing, *other_settings)),
        f"{timing.share_of_limit:.0%}" if timing.share_of_limit else "",
        format_seconds(timing.budget) if timing.budget else target,
        timing.verdict,
    ]
    return f"| {' | '.join(cells)} |"
