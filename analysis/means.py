"""Means over the seeds, with their 95% intervals. sim/study/means.cpp works out the same for the terminal's table."""

import math
from dataclasses import dataclass

from analysis.tables import Row

PER_TIME = {"goodput_gbps", "algbw_GBps", "busbw_GBps", "relative_throughput", "tokens_per_s", "mfu",
            "tokens_per_s_per_cost"}
PER_WORK = {"time_us", "step_us", "slowdown"}
HOURS_LOST = "gpu_hours_lost_per_day"


@dataclass(frozen=True)
class Spread:
    mean: float
    margin: float  # Half the 95% interval; 0 for one seed, unless it was sampled.
    least: float
    most: float

    @property
    def low(self) -> float:
        return self.mean - self.margin if self.mean < 0 else max(0.0, self.mean - self.margin)

    @property
    def high(self) -> float:
        return self.mean + self.margin


def student_t(degrees_of_freedom: int) -> float:
    """Its 97.5th percentile, by the expansion in 1/n where that is good to 0.2%."""
    n = degrees_of_freedom
    return [12.706, 4.303, 3.182, 2.776][n - 1] if n <= 4 else 1.96 + 2.372 / n + 2.823 / n**2 + 2.556 / n**3


def term(row: Row, column: str) -> tuple[float, float] | None:
    """One seed's part in a ratio of totals."""
    elapsed = float(row.get("elapsed_us") or 0)
    if not row.get(column):
        if row["status"] == "ok":
            return None
        return (elapsed, 0) if column in PER_WORK else (0, elapsed) if column in PER_TIME else None
    value = float(row[column])
    if elapsed and column in PER_WORK:
        return elapsed, elapsed / value
    return (value * elapsed, elapsed) if elapsed and column in PER_TIME else (value, 1)


def mean_hours_lost(rows: list[Row], values: list[float]) -> Spread | None:
    """From the mean slowdown. No run's figure is below 0, so a mean of those would take noise for a loss."""
    if not (slowdown := mean_of(rows, "slowdown")):
        return None
    # The slowest run shows how many GPU-hours a day has.
    hours = max(values) / (1 - 1 / slowdown.most) if slowdown.most > 1 else 0
    return Spread(hours * max(0, 1 - 1 / slowdown.mean), hours * slowdown.margin / slowdown.mean**2, min(values),
                  max(values))


def mean_of(rows: list[Row], column: str) -> Spread | None:
    """A speed is total work over total time, and a time its inverse, so a run that did not finish adds its time and no
    work. There is none if half the runs or more lack the figure."""
    values = [float(row[column]) for row in rows if row.get(column)]
    if 2 * len(values) <= len(rows):
        return None
    if column == HOURS_LOST:
        return mean_hours_lost(rows, values)
    terms = [found for row in rows if (found := term(row, column))]
    total = sum(bottom for _, bottom in terms)
    mean = sum(top for top, _ in terms) / total
    squares, seeds = sum((top - mean * bottom) ** 2 for top, bottom in terms), len(terms)
    margin = student_t(seeds - 1) * math.sqrt(squares * seeds / (seeds - 1)) / total if seeds > 1 else 0
    if column in PER_TIME | PER_WORK:
        # Seeds that happen to agree, or a single one, must not hide the error that sampled fidelity states.
        margin = max(margin, mean * math.hypot(*(float(row.get("time_error") or 0) for row in rows)) / len(rows))
    return Spread(mean, margin, min(values), max(values))
