"""What a metric shows, in sentences. The first can be a chart's title, and the rest qualify it."""

from itertools import combinations, groupby, permutations

from analysis import captions, text
from analysis.language import listed, say
from analysis.metrics import RELATIVE, Metric
from analysis.results import Point
from analysis.study import CLEAR_GAP, Study


def difference(first: float, second: float) -> str:
    if min(first, second) <= 0:
        return ""
    if max(first, second) >= 2 * min(first, second):
        ratio = text.number(float(f"{max(first, second) / min(first, second):.2g}"))
        return say(" ({ratio}× apart)", ratio=ratio)
    change = text.number(float(f"{100 * abs(second / first - 1):.2g}"))
    return say(" ({change}% more)", change=change) if second > first else say(" ({change}% less)", change=change)


def located(study: Study, points: list[Point], sentence: str) -> str:
    place = study.place(points)
    return say("At {place}, {sentence}", place=place, sentence=sentence) if place else text.capital(sentence)


def rivals_of(study: Study, best: Point, behind: list[Point], first: Point) -> list[Point]:
    """What to set the best against. The first design is usually the one to improve on, so it is not passed over."""
    if first not in behind or study.gap([best, first]) < CLEAR_GAP:
        return behind[-1:]
    is_far_worse = study.gap([first, behind[-1]]) > 0.25 and study.metric.beats(first, behind[-1])
    return [first, behind[-1]] if is_far_worse else [first]


def compare(study: Study, metric: Metric, points: list[Point]) -> list[str]:
    means = metric.means(points)
    names = {point: study.quoted(point, points) for point in points}
    failures = [say("{name} does not always finish: {failures}", name=names[point],
                    failures=captions.failures_of(point)) for point in points if point.unfinished and point in means]
    stuck = listed((f"{names[point]} ({captions.failures_of(point)})"
                    for point in points if point.unfinished and point not in means), 3)
    if not means and len(points) == 1:
        return [say("'{job}' does not finish: {failures}", job=study.job, failures=captions.failures_of(points[0]))]
    if not means:
        return [located(study, points, say("'{job}' does not finish with {names}", job=study.job, names=stuck))]

    def value(point: Point) -> str:
        low, high = metric.band(point) or (0, 0)
        # Other units would make a title too long; the caveats give their bands.
        has_band = metric is RELATIVE and high > low * (1 + CLEAR_GAP)
        return metric.stated(means[point]) + (say(" ({range})", range=span(metric, [low, high])) if has_band else "")

    def each(some: list[Point]) -> str:
        return listed((say("{value} with {name}", value=value(point), name=names[point]) for point in some), 6)

    best, *rest = means
    behind = [point for point in rest if metric.beats(best, point)]
    level = [point for point in rest if point not in behind]
    words = {"subject": study.subject(metric), "best": names[best], "value": value(best)}
    rivals = rivals_of(study, best, behind, points[0])
    if len(rivals) == 2:
        lead = say("{subject} is {values}", **words, values=each([best, *rivals]))
    elif rivals:
        lead = say("{subject} is {value} with {best}, against {other} with {last}{difference}", **words,
                   other=value(rivals[0]), last=names[rivals[0]],
                   difference="" if metric is RELATIVE else difference(means[best], means[rivals[0]]))
    elif level and len({metric.stated(mean) for mean in means.values()}) == 1:
        lead, level = say("{subject} is {value} in each case", **words), []
    elif level:
        lead = say("{subject} shows no clear winner: {range}", **words, range=span(metric, list(means.values())))
    elif len(points) > 1:
        lead = say("{subject} is {value} with {best}", **words)
    else:
        lead = say("{subject} is {value}", **words)

    leads = [lead]
    if sum(bool(point.unfinished) for point in points if point not in means) > max(2, len(means)):
        leads.insert(0, say("'{job}' finishes only with {names}", job=study.job,
                            names=listed(names[point] for point in means)))
    elif stuck:
        leads.insert(0, say("'{job}' does not finish with {names}", job=study.job, names=stuck))
    notes = [located(study, points, leads[0]), *map(text.capital, leads[1:])]
    if others := [point for point in behind if point not in rivals]:
        notes.append(say("It is {values}", values=each(others)))
    if level:
        notes.append(say("The gap between {names} is inside its 95% interval, or under 1%",
                         names=listed(names[point] for point in [best, *level])))
    return notes + failures


def span(metric: Metric, values: list[float]) -> str:
    low, high = metric.stated(min(values)), metric.stated(max(values))
    return low if low == high else say("{low} to {high}", low=low, high=high)


def trend(study: Study, metric: Metric, line: list[Point]) -> list[str]:
    """How one line moves along the x axis."""
    means = metric.means(line)
    if len(means) < len(line):
        return compare(study, metric, line)

    def at(point: Point) -> str:
        return say("{value} at {place}", value=metric.stated(means[point]), place=study.place([point]))

    first, last, best = line[0], line[-1], next(iter(means))
    words = {"subject": text.capital(study.subject(metric)), "first": at(first), "last": at(last)}
    if metric.beats(best, first) and metric.beats(best, last):
        return [say("{subject} is best in between: {best}, against {first} and {last}", **words, best=at(best))]
    if metric.beats(first, last) or metric.beats(last, first):
        return [say("{subject} rises from {first} to {last}", **words) if means[last] > means[first] else
                say("{subject} falls from {first} to {last}", **words)]
    return [say("{subject} shows no clear trend: {range}", **words, range=span(metric, list(means.values())))]


def crossover(study: Study, metric: Metric) -> list[str]:
    """The first two lines between which the lead changes hands exactly once, by enough to matter."""
    for pair in combinations(study.lines, 2):
        wins = []
        for column in study.columns.values():
            for one, other in permutations([point for point in column if point in pair[0] + pair[1]], 2):
                if metric.beats(one, other):
                    is_top = not any(metric.beats(rival, one) for rival in column)
                    wins.append((study.quoted(one), study.place(column), is_top * study.gap([one, other])))
        streaks = [list(streak) for _, streak in groupby(wins, key=lambda win: win[0])]
        if len(streaks) == 2 and all(max(gap for _, _, gap in streak) >= CLEAR_GAP for streak in streaks):
            (early, until, _), (late, since, _) = streaks[0][-1], streaks[1][0]
            return [say("{subject}: {early} beats {late} at {until}, but loses at {since}", early=early, late=late,
                        until=until, since=since, subject=text.capital(study.subject(metric)))]
    return []


def along_sweep(study: Study, metric: Metric) -> list[str]:
    if len(study.lines) == 1:
        return trend(study, metric, study.lines[0])
    if not (study.swept and study.swept.is_loss_rate):
        return crossover(study, metric) + compare(study, metric, study.focus)
    # A small gap without loss is not worth stating. A wide one is, or the reader would put it down to the loss.
    loss_free = study.columns.get(0, [])
    has_head_start = metric is not RELATIVE and loss_free != study.focus and study.gap(loss_free) >= CLEAR_GAP
    return compare(study, metric, study.focus) + (compare(study, metric, loss_free)[:1] if has_head_start else [])


def extremes(study: Study, what: str, values: dict[Point, float], unit: Metric) -> str:
    """For the detailed charts, which describe the runs that they show and rank no designs."""
    low, high = min(values, key=values.__getitem__), max(values, key=values.__getitem__)
    points = list(values)
    if len(points) == 1 < len(study.focus):
        return located(study, points, say("{what} {value} with {name}", what=what, value=unit.stated(values[high]),
                                          name=study.quoted(high)))
    if unit.stated(values[low]) == unit.stated(values[high]):
        return located(study, points, say("{what} {value}", what=what, value=unit.stated(values[high])))
    return located(study, points, say(
        "{what} {high} with {first}, and {low} with {second}", what=what, high=unit.stated(values[high]),
        first=study.quoted(high, points), low=unit.stated(values[low]), second=study.quoted(low, points)))
