"""A metric across designs: a bar for each, the best first, with a whisker for its interval."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analysis import captions, findings, marks, palette, style, text
from analysis.language import say
from analysis.metrics import WHOLE_RUN, ideal, share_of_line_rate
from analysis.phrases import rough_percent
from analysis.results import Point
from analysis.study import Study

MOST_PANELS = 4


def name_rows(axes: Axes, study: Study, points: list[Point]) -> float:
    """Gives each point a row, and returns the size of type that fits one."""
    def label(point: Point) -> str:
        name = study.legend(point, points)
        if not captions.names_need_timeouts(study, [point]) or not point.counted("timeouts"):
            return text.wrap(name, 60, 1) if len(points) > 8 else text.wrap(name, 30)
        timeout = say(" ({range})", range=captions.timeout_of([point]))
        return text.wrap(name, 60, 1) + timeout if len(points) > 6 else f"{text.wrap(name, 36)}\n{timeout.strip()}"

    font_size = min(14, 260 / len(points))
    axes.set_yticks(range(len(points)), [label(point) for point in points], fontsize=font_size)
    margin = max(0.6, (4 - len(points)) / 2)
    axes.set_ylim(len(points) - 1 + margin, -margin)
    axes.grid(True, axis="x")
    return font_size


def ranked(study: Study, points: list[Point]) -> list[Point]:
    return list(dict.fromkeys([*study.metric.means(points), *points]))


def draw_seeds(axes: Axes, study: Study, point: Point, row: int) -> None:
    """Seeds with the same value are set side by side, so that they can be counted."""
    values = sorted(spread.mean for own in point.rows if (spread := study.metric.of_rows([own])))
    heights = [row + 0.5 * (index * 0.381966 % 1 - 0.5) for index in range(len(values))]
    axes.scatter(values, heights, s=36, color=palette.colour_of(study, point, with_shade=False), edgecolors="white",
                 zorder=3)


def draw_bar(axes: Axes, study: Study, point: Point, row: int, is_brief: bool) -> tuple[float, str]:
    """Returns where it ends, and what to write there."""
    metric, spread = study.metric, study.metric.spread(point)
    if not spread:
        return 0, "" if point.unfinished else say("does not apply")
    colour = palette.colour_of(study, point, with_shade=False)
    axes.barh(row, spread.mean, height=0.6, color=colour, alpha=0.25 if study.question.over_seeds else 1)
    if study.question.over_seeds:
        draw_seeds(axes, study, point, row)
        return spread.most, findings.span(metric, [spread.least, spread.most])
    low, high = metric.band(point) or (spread.mean, spread.mean)
    axes.barh(row, high - low, left=low, height=0.25, color=colour, alpha=0.3)
    axes.plot([spread.low, spread.high], [row, row], color="black", linewidth=1.2)
    words = metric.tick(spread.mean) + "?" * point.has_too_few_timeouts
    if high > 1.05 * low and not is_brief:
        words += say(" ({range})", range=findings.span(metric, [low, high]))
    elif metric.is_speed and ideal(metric, point) and (share := share_of_line_rate(point)) and not is_brief:
        words += say(" ({range})", range=say("{share} of line rate", share=rough_percent(share)))
    return max(spread.high, high), words


def draw_references(axes: Axes, study: Study, points: list[Point]) -> None:
    ideals = [value for point in points if (value := ideal(study.metric, point))]
    # A small message's time on the wire is too short to show.
    if ideals and 0.02 * max(study.metric.means(points).values()) < max(ideals) < 1.05 * min(ideals):
        marks.upright(axes, max(ideals), marks.ideal_name(study))
    for line in study.request.lines:
        if "y" in line:
            marks.upright(axes, line["y"], study.results.translated(line.get("label", "")))


def draw_bars(axes: Axes, study: Study, points: list[Point], font_size: float, is_brief: bool = False) -> None:
    metric, request, means = study.metric, study.request, study.metric.means(points)
    is_wide = metric.unit == "time" and max(means.values(), default=0) > 20 * min(means.values(), default=0) > 0
    is_log = any(means.values()) and (request.scale == "log" if request.scale or request.y_range else
                                      is_wide and not is_brief)
    axes.set_xscale("log" if is_log else "linear")
    for row, point in enumerate(points):
        end, words = draw_bar(axes, study, point, row, is_brief)
        if point.unfinished:
            words = f"{words}  ✖ {captions.failures_of(point)}".strip()
        if request.y_range and end > request.y_range[1]:
            end, words = request.y_range[1], f"▶ {words}"
        elif request.y_range and end < request.y_range[0]:
            end = 0
        axes.annotate(words, (end, row), xycoords="data" if end else axes.get_yaxis_transform(), xytext=(8, 0),
                      textcoords="offset points", va="center", fontsize=font_size, bbox=marks.ON_WHITE | {"alpha": 1},
                      color=palette.ALARM if point.unfinished else "black")
    draw_references(axes, study, points)
    if request.y_range and (request.y_range[0] > 0 or not is_log):
        axes.set_xlim(request.y_range)
    elif not is_log:
        axes.set_xlim(0, (1.3 if is_brief else 1.1) * axes.get_xlim()[1] if any(means.values()) else 1)
    else:
        axes.set_xlim(left=axes.get_xlim()[0] / 4)  # Or the shortest bar would have no length.
    style.mark_values(axes.xaxis, metric)
    axes.set_xlabel(study.results.translated(request.y_label) or metric.label + say(" (log scale)") * is_log)


def bars(study: Study, points: list[Point], name: str, title: str) -> style.Chart:
    points = ranked(study, points)

    def paint(figure: Figure) -> None:
        axes = figure.add_subplot()
        draw_bars(axes, study, points, name_rows(axes, study, points))

    notes = ([say("Each dot is one of {count} seeds, and the bar is their mean", count=captions.seed_count(points))]
             if study.question.over_seeds else captions.seeds(points, has_whiskers=True))
    return style.Chart(name, title, captions.subtitle(study, study.subject(study.metric), points),
                       captions.footer(points, *notes), paint)


def panels(studies: list[Study], name: str, title: str) -> style.Chart:
    """Several questions side by side, with a row for each design."""
    lead = studies[0]
    shown = list({(study.job, study.metric, study.place(study.focus)): study for study in studies}.values())
    rows = ranked(lead, lead.focus)
    order = list(map(lead.name, rows))
    shown = [study for study in shown if sorted(map(study.name, study.focus)) == sorted(order)][:MOST_PANELS]

    def paint(figure: Figure) -> None:
        grid = figure.subplots(1, len(shown), sharey=True, squeeze=False)[0]
        for study, axes in zip(shown, grid):
            points = sorted(study.focus, key=lambda point: order.index(study.name(point)))
            draw_bars(axes, study, points, 12, is_brief=True)
            what = say("the whole run") if study.metric.column in WHOLE_RUN else study.job_name
            axes.set_title(text.wrap(captions.subtitle(study, what, points), 90 // len(shown)), fontsize=13)
            better = say("more is better") if study.metric.more_is_better else say("less is better")
            axes.set_xlabel(f"{text.wrap(study.metric.label, 96 // len(shown))}\n{better}", fontsize=12)
            axes.xaxis.set_major_locator(MaxNLocator(3))
            axes.tick_params(axis="x", labelsize=11)
            axes.grid(True, axis="x")
        grid[0].set_yticks(range(len(order)), [text.wrap(lead.legend(point), 22) for point in rows], fontsize=13)
        grid[0].set_ylim(len(order) - 0.4, -0.8)

    points = [point for study in shown for point in study.focus]
    return style.Chart(name, title, say("Several questions side by side"),
                       captions.footer(points, *captions.seeds(points, has_whiskers=True)), paint)
