"""Times the operator rows."""

from collections.abc import Iterator

from .case import BenchmarkError
from .measure import Effort, measure
from .processes import Setting, Worker
from .rows import ROWS
from .timing import Filter, Timing


def operator_timings(
    wanted: Filter, limits: dict[str, float], setting: Setting, effort: Effort
) -> Iterator[Timing]:
    rows = [row for row in ROWS if wanted(row.name)]
    if not rows:
        return
    with (
        Worker("torch", setting) as torch,
        Worker("tenon", setting) as tenon,
        Worker("numpy", setting) as numpy,
    ):
        for row in rows:
            expressions = dict.fromkeys((torch, tenon), row.case.expression)
            if row.numpy:
                expressions[numpy] = row.numpy
            try:
                seconds = measure(row.case, expressions, effort)
            except BenchmarkError as error:
                raise BenchmarkError(f"{row.name}: {error}") from error
            floor = row.work[1] / limits[row.work[0]] if row.work else None
            yield Timing(row.name, seconds, row.target, floor=floor)
