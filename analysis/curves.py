"""A metric against a swept number: a line for each design, with its intervals and the band of its timer's range."""

import math

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from analysis import captions, findings, style, text
from analysis.caveats import caveats
from analysis.labels import label_lines
from analysis.language import say
from analysis.metrics import RELATIVE, Metric
from analysis.results import Point, SweptKey
from analysis.study import Study

MOST_TICKS = 13
Placed = list[tuple[float, Point]]


class SweepAxis:
    """Logarithmic when the values span decades, with a place of its own for zero."""

    def __init__(self, labels: dict[float, str]) -> None:
        self.labels = dict(sorted(labels.items()))
        positive = [value for value in self.labels if value > 0]
        self.is_log = len(positive) > 1 and min(self.labels) >= 0 and positive[-1] / positive[0] >= 10
        self.gap = math.log10(positive[-1] / positive[0]) / 5 if self.is_log else 0.0
        self.zero_at = math.log10(positive[0]) - self.gap if self.is_log and 0 in self.labels else None

    def position(self, value: float) -> float:
        if value == 0 and self.zero_at is not None:
            return self.zero_at
        return math.log10(value) if self.is_log else value

    def draw(self, axes: Axes, label: str) -> None:
        width = self.position(max(self.labels)) - self.position(min(self.labels))
        ticks: dict[float, str] = {}
        for value in [max(self.labels), *self.labels]:
            if all(abs(self.position(value) - tick) >= width / MOST_TICKS for tick in ticks):
                ticks[self.position(value)] = text.spaced(self.labels[value])
        axes.set_xticks(list(ticks), list(ticks.values()))
        axes.set_xlim(min(ticks) - 0.04 * width, min(ticks) + 1.04 * width)
        axes.set_xlabel(label + say(" (log scale)") * self.is_log)
        if self.zero_at is not None:
            axes.text(self.zero_at + self.gap / 2, 0, "//", transform=axes.get_xaxis_transform(), ha="center",
                      va="center", bbox={"facecolor": "white", "edgecolor": "none", "pad": 1})


def draw_line(axes: Axes, metric: Metric, placed: Placed, look: dict[str, object]) -> Line2D:
    known = [(x, point, spread) for x, point in placed if (spread := metric.spread(point))]
    measured = [(x, spread) for x, _, spread in known]
    xs = [x for x, _ in measured]
    bands = [metric.band(point) or (spread.mean, spread.mean) for _, point, spread in known]
    axes.fill_between(xs, [low for low, _ in bands], [high for _, high in bands], color=look["color"], alpha=0.16,
                      linewidth=0)
    # A wide interval runs off the plot, and does not squash it.
    whiskers = [[(x, spread.low), (x, spread.high)] for x, spread in measured]
    axes.add_collection(LineCollection(whiskers, colors=look["color"], linewidths=1.5), autolim=False)
    doubtful = [(x, spread.mean) for x, point, spread in known if point.has_too_few_timeouts]
    for place in doubtful:
        axes.annotate("?", place, xytext=(5, 5), textcoords="offset points", color=look["color"], fontweight="bold")
    # Markers on an axis stay whole. An empty line, unclipped, would upset the layout.
    return axes.plot(xs, [spread.mean for _, spread in measured], clip_on=not xs, linewidth=2.5, ms=7, **look)[0]


def mark_failures(axes: Axes, placed: Placed, colour: object, row: int) -> None:
    """Each line has a row of crosses above the plot, where they cannot be taken for data."""
    for x, point in placed:
        if point.unfinished:
            count = f"{len(point.unfinished)}/{len(point.rows)}"
            axes.annotate(f"✖ {captions.failures_of(point) if len(placed) < 7 else count}", (x, 1),
                          xycoords=axes.get_xaxis_transform(), xytext=(0, 4 + 14 * row), textcoords="offset points",
                          ha="center", fontsize=10.5, fontweight="bold", color=colour)


def scale_heights(axes: Axes, metric: Metric, scale: str) -> None:
    heights = [height for line in axes.lines for height in line.get_ydata()]
    is_wide = metric.unit == "time" and max(heights, default=0) > 20 * min(heights, default=0)
    is_log = min(heights, default=0) > 0 and (scale == "log" or is_wide and not scale)
    if is_log:
        axes.set_yscale("log")
    else:
        axes.set_ylim(bottom=0, top=max(1.04 * axes.get_ylim()[1], 1.05 if metric is RELATIVE else 0))
    style.mark_values(axes.yaxis, metric)
    axes.set_ylabel(metric.label + (say(" (log scale)") if is_log else ""))
    axes.grid(True)


def subtitle(study: Study, metric: Metric) -> str:
    if metric is not RELATIVE:
        return text.capital(study.subject(metric))
    keys = [swept for swept in study.results.sweep if swept.baseline is not None]
    if all(swept.is_loss_rate and swept.baseline_number == 0 for swept in keys):
        return say("Throughput against the same design's loss-free run with the same seed")
    return say("Throughput against the same design's run at {place} with the same seed",
               place=", ".join(f"{swept.key} = {swept.baseline}" for swept in keys))


def curves(study: Study, swept: SweptKey, metric: Metric, name: str, scale: str = "") -> style.Chart:
    """`scale` is the metric's: the swept values choose their own."""
    def paint(figure: Figure) -> None:
        axes = figure.add_subplot()
        axis = SweepAxis({float(value): label for value, label in study.values_of(swept).items()})
        axis.draw(axes, captions.axis_label(swept, study.points))
        named = []
        failing_lines = 0
        for line in study.lines:
            look = style.look(study, line[0], [other[0] for other in study.lines])
            placed = [(axis.position(x), point) for point in line if (x := study.x(point)) is not None]
            if not placed:  # The key varies another design, so this one is a level to compare with.
                placed = [(axis.position(value), line[0]) for value in (min(axis.labels), max(axis.labels))]
                look["marker"] = ""
            mark_failures(axes, placed, look["color"], failing_lines)
            failing_lines += any(point.unfinished for point in line)
            label = text.wrap(study.name(line[0]), 28) + captions.line_note(study, line)
            named.append((draw_line(axes, metric, placed, look), label))
        scale_heights(axes, metric, scale)
        label_lines(axes, named)

    notes = captions.seeds(study.points, has_whiskers=True)
    if any(point.unfinished for point in study.points):
        notes.append(say("✖ counts the runs that did not finish"))
    return style.Chart(name, findings.along_sweep(study, metric), subtitle(study, metric),
                       captions.footer(study.points, *notes), paint, is_answer=True, quoted=tuple(study.focus),
                       caveats=caveats(study, metric, study.focus))
