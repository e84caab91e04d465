"""A metric against a swept number: a line for each design, with a band over the seeds."""

import math
import textwrap

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter

from analysis import captions, style
from analysis.metrics import RELATIVE, Metric
from analysis.results import Point, Results, SweptKey

LINE_STYLES = ["-", "--", "-.", (0, (5, 1, 1, 1, 1, 1))]
MOST_TICKS = 12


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
        for value, text in self.labels.items():
            if not ticks or self.position(value) - max(ticks) >= width / (MOST_TICKS + 2):
                ticks[self.position(value)] = captions.spaced(text)
        axes.set_xticks(list(ticks), list(ticks.values()))
        axes.set_xlim(min(ticks) - 0.04 * width, min(ticks) + 1.04 * width)
        axes.set_xlabel(label + (" (log scale)" if self.is_log else ""))
        if self.zero_at is not None:
            axes.text(self.zero_at + self.gap / 2, 0, "//", transform=axes.get_xaxis_transform(), ha="center",
                      va="center", bbox={"facecolor": "white", "edgecolor": "none", "pad": 1})


def split_into_series(results: Results, points: list[Point], swept: SweptKey) -> dict[tuple[str, str], list[Point]]:
    """By design, and by the values of any other key that varies."""
    others = [other.key for other in results.sweep
              if other.line != swept.line and len({point.values[other.key] for point in points}) > 1]
    series: dict[tuple[str, str], list[Point]] = {}
    for point in points:
        variant = ", ".join(f"{key.split('.')[-1]} {captions.spaced(point.labels[key])}"
                            for key in others if point.labels[key])
        series.setdefault((point.design, variant), []).append(point)
    return series


def draw_series(axes: Axes, metric: Metric, placed: list[tuple[float, Point]], look: dict[str, object]) -> None:
    measured = [(x, spread) for x, point in placed if (spread := metric.spread(point))]
    xs = [x for x, _ in measured]
    axes.fill_between(xs, [spread.low for _, spread in measured], [spread.high for _, spread in measured],
                      color=look["color"], alpha=0.16, linewidth=0)
    axes.plot(xs, [spread.median for _, spread in measured], clip_on=False, **look)


def mark_failures(axes: Axes, placed: list[tuple[float, Point]], look: dict[str, object], row: int) -> None:
    """Each series has a row of crosses above the plot, where they cannot be taken for data."""
    for x, point in placed:
        if point.unfinished:
            axes.annotate(f"✖ {captions.failures_of(point)}", (x, 1), xycoords=axes.get_xaxis_transform(),
                          xytext=(0, 4 + 14 * row), textcoords="offset points", ha="center", fontsize=10.5,
                          fontweight="bold", color=look["color"])


def scale_heights(axes: Axes, metric: Metric) -> None:
    heights = [height for line in axes.lines for height in line.get_ydata()]
    if metric.is_time and heights and max(heights) > 20 * min(heights) > 0:
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    else:
        axes.set_ylim(bottom=0, top=max(axes.get_ylim()[1], 105 if metric is RELATIVE else 0))
    axes.set_ylabel(metric.label)
    axes.grid(True)


def draw_curves(axes: Axes, results: Results, points: list[Point], swept: SweptKey, metric: Metric) -> None:
    axis = SweepAxis({float(point.values[swept.key]): point.labels[swept.key]
                      for point in points if point.values[swept.key]})
    axis.draw(axes, captions.axis_label(swept, points))
    series = split_into_series(results, points, swept)
    variants = list(dict.fromkeys(variant for _, variant in series))
    legend: list[Line2D] = []
    failing_series = 0
    for (design, variant), own in series.items():
        # With one design, the colours are free to tell the variants apart.
        alone = len(results.designs) == 1
        index = variants.index(variant) if alone else results.designs.index(design)
        line_style = "-" if alone else LINE_STYLES[variants.index(variant) % len(LINE_STYLES)]
        look: dict[str, object] = {"color": style.colour(index), "linestyle": line_style, "linewidth": 2.5,
                                   "marker": style.marker(variants.index(variant) if variant else index), "ms": 7}
        placed = [(axis.position(float(point.values[swept.key])), point) for point in own if point.values[swept.key]]
        if not placed:  # The key varies another design, so this one is a level to compare with.
            placed = [(axis.position(value), own[0]) for value in (min(axis.labels), max(axis.labels))]
            look["marker"] = ""
        placed.sort(key=lambda entry: entry[0])
        draw_series(axes, metric, placed, look)
        mark_failures(axes, placed, look, failing_series)
        failing_series += any(point.unfinished for point in own)
        name = ", ".join(filter(None, ["" if alone and variant else design, variant]))
        legend.append(Line2D([], [], label=f"{textwrap.fill(name, 28)}\n({captions.timeout_of(own)})", **look))
    scale_heights(axes, metric)
    axes.legend(handles=legend, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, handlelength=3.2,
                labelspacing=1 if len(legend) < 8 else 0.3, fontsize=13 if len(legend) < 8 else 9)
