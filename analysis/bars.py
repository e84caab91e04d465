"""A metric across designs: a bar for each, with a whisker over the seeds."""

import textwrap

from matplotlib.axes import Axes

from analysis import captions, style
from analysis.metrics import Metric
from analysis.results import Point, Results


def name_of(point: Point, varying: list[str], compact: bool) -> str:
    name = ", ".join([point.design, *(f"{key.split('.')[-1]} {captions.spaced(point.labels[key])}"
                                      for key in varying if point.labels[key])])
    timeout = f"({captions.timeout_of([point])})"
    return f"{textwrap.shorten(name, 60)} {timeout}" if compact else f"{textwrap.fill(name, 36)}\n{timeout}"


def draw_bars(axes: Axes, results: Results, points: list[Point], metric: Metric) -> None:
    varying = [swept.key for swept in results.sweep if len({point.values[swept.key] for point in points}) > 1]
    compact = len(points) > 8
    font_size = min(13, 300 / len(points))
    for row, point in enumerate(points):
        spread = metric.spread(point)
        notes = [captions.failures_of(point)] if point.unfinished else []
        if spread and spread.high > 0:
            axes.barh(row, spread.median, height=0.6, color=style.colour(results.designs.index(point.design)))
            axes.plot([spread.low, spread.high], [row, row], color="black", linewidth=1.2)
            notes.insert(0, f"{spread.median:,.0f}" if spread.median >= 100 else f"{spread.median:.3g}")
        axes.annotate("; ".join(notes), (spread.high if spread else 0, row), xytext=(6, 0),
                      textcoords="offset points", va="center", fontsize=font_size)
    axes.set_yticks(range(len(points)), [name_of(point, varying, compact) for point in points], fontsize=font_size)
    margin = max(0.6, (4 - len(points)) / 2)
    axes.set_ylim(len(points) - 1 + margin, -margin)
    axes.set_xlim(0, max(axes.get_xlim()[1], 1e-9) * 1.12)
    axes.set_xlabel(metric.label)
    axes.grid(True, axis="x")
