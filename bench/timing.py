"""The outcome of one row of the benchmark."""

from collections.abc import Callable
from dataclasses import dataclass

Filter = Callable[[str], bool]  # whether a row of that name is wanted

SHARE_THAT_MEETS = 0.85  # of the machine's limit, which stands in for a row's target


@dataclass(frozen=True)
class Timing:
    name: str
    seconds: dict[str, float]  # medians, by library
    target: float | None = None  # speed over the peer's
    peer: str = "torch"
    floor: float | None = None  # the seconds that the work takes at the machine's limit
    budget: float | None = None  # a target in seconds

    @property
    def speed_up(self) -> float | None:
        theirs = self.seconds.get(self.peer)
        return theirs / self.seconds["tenon"] if theirs else None

    @property
    def share_of_limit(self) -> float | None:
        return self.floor / self.seconds["tenon"] if self.floor else None

    @property
    def verdict(self) -> str:
        if self.budget:
            return "met" if self.seconds["tenon"] < self.budget else "missed"
        if not self.target or not self.speed_up:
            return ""
        if self.speed_up >= self.target:
            return "met"
        return "at the limit" if (self.share_of_limit or 0) >= SHARE_THAT_MEETS else "missed"
