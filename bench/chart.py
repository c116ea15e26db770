"""The benchmark's chart, in SVG: a bar for each row's speed-up, on a logarithmic scale."""

from html import escape
from math import log2

from .table import format_ratio
from .timing import Timing

WIDTH, ROW_HEIGHT, TOP, LABEL_END, ORIGIN, OCTAVE = 880, 15, 66, 340, 470, 80
TICKS = 0.5, 1, 2, 4, 8, 16
COLOURS = {"met": "#1f7a4d", "at the limit": "#2b6cb0", "missed": "#d9822b", "": "#98a0a8"}


def position(ratio: float) -> float:
    """A bar that would leave the chart stops at its edge, and keeps its label."""
    return ORIGIN + OCTAVE * min(max(log2(ratio), -1.5), 4.5)


def text(x: float, y: float, content: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{escape(content)}</text>'


def box(left: float, top: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{left:.0f}" y="{top}" width="{width:.0f}" height="{height}" fill="{colour}"/>'


def bar(timing: Timing, ratio: float, top: int) -> str:
    left, right = sorted((ORIGIN, position(ratio)))
    mark = box(position(timing.target) - 1, top, 2, 13, "#111") if timing.target else ""
    return (
        text(LABEL_END, top + 10, timing.name.replace("`", ""), "end")
        + box(left, top + 1, max(right - left, 1), 11, COLOURS[timing.verdict])
        + mark
        + text(WIDTH - 8, top + 10, format_ratio(ratio), "end")
    )


def chart(timings: list[Timing], title: str) -> str:
    rows = [(timing, timing.speed_up) for timing in timings if timing.speed_up]
    height = TOP + ROW_HEIGHT * len(rows) + 8
    parts = [box(0, 0, WIDTH, height, "#fff"), text(WIDTH / 2, 18, title, "middle")]
    for at, (verdict, colour) in enumerate([*COLOURS.items(), ("target", "#111")]):
        left, width = 200 + 100 * at, 2 if verdict == "target" else 10
        parts += box(left, 28, width, 10, colour), text(left + 14, 37, verdict or "no target")
    for tick in TICKS:
        parts.append(text(position(tick), TOP - 8, f"{tick}x", "middle"))
        parts.append(box(position(tick), TOP - 4, 1, height - TOP, "#ddd"))
    parts += (bar(*row, TOP + ROW_HEIGHT * at) for at, row in enumerate(rows))
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}"'
        ' font-family="sans-serif" font-size="11">'
    )
    return "\n".join([opening, *parts, "</svg>\n"])
