"""Chooses the charts from what the scenario varies."""

import re
from collections.abc import Iterator
from pathlib import Path

from matplotlib.figure import Figure

from analysis import captions, style
from analysis.bars import draw_bars
from analysis.curves import draw_curves
from analysis.metrics import RELATIVE, headline_metric
from analysis.results import Point, Results, SweptKey, load_results

MOST_JOBS = 12


def swept_number(results: Results, points: list[Point]) -> SweptKey | None:
    """The key for the x axis: a loss rate if one varies, and otherwise the number with the most values."""
    def distinct(swept: SweptKey) -> int:
        return len({point.values[swept.key] for point in points} - {""})

    varying = [swept for swept in results.sweep if swept.is_numeric and distinct(swept) > 1
               and all(point.values[swept.key] != "inf" for point in points)]
    return max(varying, key=lambda swept: (captions.is_loss_rate(swept), distinct(swept))) if varying else None


def baseline_name(results: Results) -> str:
    keys = [swept for swept in results.sweep if swept.baseline is not None]
    if all(captions.is_loss_rate(swept) and swept.baseline == "0" for swept in keys):
        return "loss-free run"
    return "run at " + ", ".join(f"{swept.key} = {swept.baseline}" for swept in keys)


def charts_of_job(results: Results, job: str) -> Iterator[tuple[str, Figure]]:
    points = [point for point in results.points if point.job == job]
    metric = headline_metric(points)
    subject = f"{metric.label.split(' (')[0]} of '{job}'"
    swept = swept_number(results, points)
    if swept is None:
        figure, axes = style.new_slide(results.title, subject, captions.footer(points, "whiskers"))
        draw_bars(axes, results, points, metric)
        yield metric.name, figure
        return

    subtitles = {metric: subject}
    if not metric.is_time and any(row[RELATIVE.column] for point in points for row in point.rows):
        subtitles[RELATIVE] = f"{subject}, against the same design's {baseline_name(results)} with the same seed"
    for shown, subtitle in subtitles.items():
        figure, axes = style.new_slide(results.title, subtitle, captions.footer(points, "bands"))
        draw_curves(axes, results, points, swept, shown)
        yield shown.name, figure

    # With several jobs in a study, how the designs compare before any loss is a finding of its own.
    loss_free = [point for point in points if point.values[swept.key] == "0"]
    if captions.is_loss_rate(swept) and len(results.jobs) > 1 and len(loss_free) > 1:
        footer = captions.footer(loss_free, "whiskers")
        figure, axes = style.new_slide(results.title, f"{subject}, with no loss", footer)
        draw_bars(axes, results, loss_free, metric)
        yield f"{metric.name}-without-loss", figure


def draw_charts(folder: Path) -> list[Path]:
    results = load_results(folder)
    charts = folder / "charts"
    charts.mkdir(exist_ok=True)
    drawn: list[Path] = []
    for number, job in enumerate(results.jobs[:MOST_JOBS], start=1):
        prefix = job if re.fullmatch(r"[\w-]{1,60}", job) else f"job {number}"
        for name, figure in charts_of_job(results, job):
            drawn += style.save(figure, charts, f"{prefix}-{name}" if len(results.jobs) > 1 else name)
    # The next run into this folder removes these, and only these.
    (charts / ".drawn").write_text("".join(f"{path.name}\n" for path in drawn), encoding="utf-8")
    return drawn
