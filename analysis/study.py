"""One job across designs and sweep: what varies, and which few cases deserve a closer look."""

import math
from functools import cached_property

from analysis import text
from analysis.language import say
from analysis.metrics import WHOLE_RUN, Metric, headline_metric
from analysis.results import Point, Results, Row, SweptKey

# The loss rate that is usually quoted for a bad link.
USUAL_LOSS = 0.001
CLEAR_GAP = 0.05


def short_name(swept: SweptKey) -> str:
    *path, last = swept.key.split(".")
    return path[-1] if path and last in ("kind", "enabled") else last


def setting(swept: SweptKey, point: Point, between: str = " ") -> str:
    value = text.spaced(point.labels[swept.key])
    if not swept.is_loss_rate:
        return short_name(swept) + between + value
    return say("zero loss") if point.values[swept.key] == "0" else say("{rate} loss", rate=value)


class Study:
    def __init__(self, results: Results, job: str, metric: Metric | None = None, x: str = "") -> None:
        self.results = results
        self.job = job
        self.points = [point for point in results.points if point.job == job]
        self.metric = metric or headline_metric(self.points)
        self.varying = [swept for swept in results.sweep if len(self.values_of(swept)) > 1]
        # The x axis: a loss rate if one varies, and otherwise the number with the most values.
        numbers = [swept for swept in self.varying if swept.is_numeric and "inf" not in self.values_of(swept)]
        self.swept = max((swept for swept in numbers if x in ("", swept.key)), default=None,
                         key=lambda swept: (swept.is_loss_rate, len(self.values_of(swept))))

    def values_of(self, swept: SweptKey) -> dict[str, str]:
        """Each value with its label. A key that varies one design alone is empty for the others."""
        return {point.values[swept.key]: point.labels[swept.key] for point in self.points if point.values[swept.key]}

    def subject(self, metric: Metric) -> str:
        several = len(self.results.jobs) > 1 and metric.column not in WHOLE_RUN
        return say("{metric} of '{job}'", metric=metric.name, job=self.job) if several else metric.name

    def variant(self, point: Point) -> str:
        """What sets the point's line apart from its design's other lines."""
        return ", ".join(setting(swept, point) for swept in self.varying
                         if point.values[swept.key] and not (self.swept and swept.line == self.swept.line))

    def name(self, point: Point, among: list[Point] | None = None) -> str:
        """Its line's name, and its place on the line if the others are elsewhere."""
        parts = [point.design if len(self.results.designs) > 1 else "", self.variant(point)]
        if self.swept and self.x(point) is not None and len({self.x(other) for other in among or []} - {None}) > 1:
            parts.append(setting(self.swept, point))
        return ", ".join(filter(None, parts)) or (self.job if point.design == "default" else point.design)

    def quoted(self, point: Point, among: list[Point] | None = None) -> str:
        """Its name inside a sentence, where several words, or a common one, would read as part of it."""
        name = self.name(point, among)
        return f"“{name}”" if " " in name or name.islower() else name

    def x(self, point: Point) -> float | None:
        return float(point.values[self.swept.key]) if self.swept and point.values[self.swept.key] else None

    def place(self, points: list[Point]) -> str:
        """Such as "0.1% loss", if the points are all there."""
        places = {setting(self.swept, point, " = ") for point in points if self.swept and self.x(point) is not None}
        return places.pop() if len(places) == 1 else ""

    @cached_property
    def lines(self) -> list[list[Point]]:
        lines: dict[tuple[str, str], list[Point]] = {}
        for point in self.points:
            lines.setdefault((point.design, self.variant(point)), []).append(point)
        return [sorted(line, key=lambda point: self.x(point) or 0) for line in lines.values()]

    @cached_property
    def columns(self) -> dict[float, list[Point]]:
        """The points at each x. A design that the key does not vary is at all of them."""
        xs = sorted({x for point in self.points if (x := self.x(point)) is not None})
        return {x: [point for point in self.points if self.x(point) in (x, None)] for x in xs}

    def gap(self, points: list[Point]) -> float:
        """From the best to the worst, as a share of the larger; 1 if only some finish."""
        means = self.metric.means(points).values()
        if not any(means):
            return 0
        return 1 - min(means) / max(means) if len(means) == len(points) else 1

    def has_a_leader(self, points: list[Point]) -> bool:
        """Whether the best is well ahead of any other, and by more than the scatter of the seeds."""
        best = next(iter(self.metric.means(points)), None)
        return any(best and self.metric.beats(best, other) and self.gap([best, other]) >= CLEAR_GAP for other in points)

    @cached_property
    def focus(self) -> list[Point]:
        """The cases that the answer quotes, and that the detailed charts show."""
        if not self.swept:
            return self.points
        if len(self.lines) == 1:
            line = self.lines[0]
            notable = [line[0], line[-1], *list(self.metric.means(line))[:1]]
            return [point for point in line if point in notable]
        clear = [x for x, column in self.columns.items() if x > 0 and self.has_a_leader(column)]
        if self.swept.is_loss_rate and clear:
            return self.columns[min(clear, key=lambda x: abs(math.log(x / USUAL_LOSS)))]
        return max(reversed(self.columns.values()),
                   key=lambda column: (self.has_a_leader(column), round(self.gap(column), 2)))

    def few(self, most: int) -> list[Point]:
        """Of the focus: the pair that the answer compares, the worst, and then the others in order."""
        ranked = list(self.metric.means(self.focus))
        ranked += [point for point in self.focus if point not in ranked]
        reference = self.focus[0] if self.gap([ranked[0], self.focus[0]]) >= CLEAR_GAP else ranked[-1]
        chosen = list(dict.fromkeys([reference, ranked[0], ranked[-1], *self.focus]))[:most]
        return [point for point in self.focus if point in chosen]

    @cached_property
    def diagnosis(self) -> dict[Point, list[Row]]:
        rows = self.results.read("diagnosis.csv", self.points, every_seed=True)
        return {point: [row for row in own if row["job"] in ("", self.job)] for point, own in rows.items()}
