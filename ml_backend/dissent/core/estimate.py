"""A figure with its uncertainty, or the reason why there is none."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval. What is undefined is None, and `reason` says why."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    reason: str | None = None

    def describe(self, style: str = ".3f") -> str:
        """Return the figure as people read it."""
        if self.value is None:
            return f"undefined ({self.reason})"
        if self.low is None or self.high is None:
            return f"{self.value:{style}} (no interval: {self.reason})"
        return f"{self.value:{style}} (95% interval {self.low:{style}} to {self.high:{style}})"
